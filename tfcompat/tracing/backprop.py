"""Functions that differentiate functions, from before GradientTape."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from tfcompat.builders.gradients.sums import total
from tfcompat.framework import nest
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.tracing.function import function
from tfcompat.tracing.tape import GradientTape

Function = Callable[..., Any]


def _positions(f: Function, params: Any, count: int) -> Sequence[int]:
    if params is None:
        return range(count)
    if all(isinstance(x, str) for x in params):
        names = list(inspect.signature(f).parameters)
        return [names.index(name) for name in params]
    if all(isinstance(x, int) for x in params):
        return params
    raise ValueError(f"params must be all strings or all integers; got {params}.")


def _returned(f: Function, result: Any) -> Any:
    if result is None:
        raise ValueError(
            "Cannot differentiate a function that returns None; did you forget to return a value from"
            f" {getattr(f, '__name__', f)}?"
        )
    return result


def make_vjp(f: Function, params: Any = None, persistent: bool = True) -> Function:
    """The result gives `f`'s value, and a function from its gradient to those of the arguments."""

    def decorated(*args: Any, **kwds: Any) -> tuple[Any, Function]:
        if kwds:
            raise ValueError("Functions to be differentiated cannot receive keyword arguments.")
        positions, values = _positions(f, params, len(args)), list(args)
        for position in positions:  # A copy, since one tensor may be passed twice.
            values[position] = raw.Identity(convert(values[position]))
        sources = [values[position] for position in sorted(positions)]
        with GradientTape(persistent, watch_accessed_variables=False) as tape:
            tape.watch(sources)
            result = nest.map_structure(raw.Identity, _returned(f, f(*values)))
        return result, lambda dy=None: tape.gradient(result, sources, dy)

    return decorated


def val_and_grad_function(f: Function, params: Any = None) -> Function:
    def decorated(*args: Any, dy: Any = None, **kwds: Any) -> tuple[Any, Any]:
        value, vjp = make_vjp(f, params, persistent=False)(*args, **kwds)
        return value, vjp(dy)

    return decorated


def gradients_function(f: Function, params: Any = None) -> Function:
    both = val_and_grad_function(f, params)
    return lambda *args, **kwds: both(*args, **kwds)[1]


def implicit_val_and_grad(f: Function) -> Function:
    """The result gives `f`'s value, and a (gradient, variable) pair for each trainable variable it reads."""

    def decorated(*args: Any, **kwds: Any) -> tuple[Any, list[Any]]:
        with GradientTape() as tape:
            value = _returned(f, f(*args, **kwds))
        variables = list(tape.watched_variables())
        if not variables:
            raise ValueError("No trainable variables were accessed while the function was being computed.")
        return value, list(zip(tape.gradient(value, variables), variables, strict=True))

    return decorated


def implicit_grad(f: Function) -> Function:
    both = implicit_val_and_grad(f)
    return lambda *args, **kwds: both(*args, **kwds)[1]


def aggregate_indexed_slices_gradients(grads: Sequence[Any]) -> Any:
    return total([grad for grad in grads if grad is not None])


def defun(
    func: Function | None = None,
    input_signature: Any = None,
    autograph: bool = True,
    experimental_autograph_options: Any = None,
    experimental_relax_shapes: bool = False,
) -> Any:
    def decorate(python_function: Function) -> Any:
        traced = function(
            python_function,
            input_signature,
            autograph,
            experimental_autograph_options=experimental_autograph_options,
            experimental_relax_shapes=experimental_relax_shapes,
        )
        traced._always_creates = True
        return traced

    return decorate if func is None else decorate(func)
