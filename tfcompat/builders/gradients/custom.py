"""tf.custom_gradient."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from tfcompat.builders.gradients.api import source_of
from tfcompat.builders.gradients.walk import blocks_gradient, upstream
from tfcompat.framework import context, nest, recording, scopes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.registry import lookup


class _VariableWatcher:
    def __init__(self) -> None:
        self.variables: dict[int, Any] = {}

    def watch_variable(self, variable: Any) -> None:
        if variable.trainable:
            self.variables[id(variable.handle)] = variable

    def record(self, node: Any) -> None:
        pass


def _variable_count() -> int:
    return len(get_default_graph().get_collection_ref(GraphKeys.GLOBAL_VARIABLES))


def _call(f: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if kwargs and not scopes.executing_eagerly_outside_functions():
        raise ValueError(
            "The custom_gradient decorator currently supports keywords arguments only when eager."
        )
    inputs, before = [convert(arg) for arg in args], _variable_count()
    with context.pushed(context.local.tapes, _VariableWatcher()) as watcher:
        result, grad_fn = f(*inputs, **kwargs)
    for made in get_default_graph().get_collection_ref(GraphKeys.GLOBAL_VARIABLES)[before:]:
        if not hasattr(made, "_handle"):
            raise TypeError(
                "All variables used by a function wrapped with @custom_gradient must be `ResourceVariable`s."
                " Make them with `use_resource=True`."
            )
    variables = list(watcher.variables.values())
    spec = inspect.getfullargspec(grad_fn)
    if variables and "variables" not in spec.args + spec.kwonlyargs and not spec.varkw:
        raise TypeError(
            "If using @custom_gradient with a function that uses variables, then grad_fn"
            " must accept a keyword argument 'variables'."
        )
    outputs = [convert(tensor) for tensor in nest.flatten(result)]

    def rule(op: Any, *grads: Any) -> list[Any]:
        given = grads[: len(outputs)]
        input_grads, variable_grads = (
            grad_fn(*given, variables=variables) if variables else (grad_fn(*given), [])
        )
        if len(variable_grads) != len(variables):
            raise ValueError("Must return gradient for each variable from @custom_gradient grad_fn.")
        return [*[None] * len(outputs), *(nest.flatten(input_grads) if inputs else []), *variable_grads]

    rule.takes_slices = True  # type: ignore[attr-defined]
    sources = [*outputs, *inputs, *map(source_of, variables)]
    if context.executing_eagerly():
        with recording.stop_recording():
            passed = raw.IdentityN(sources)
        recording.record(recording.Recorded(lookup("IdentityN"), {"_gradient_rule": rule}, sources, passed))
    else:
        passed = raw.IdentityN(sources)
        passed[0].op.attrs["_gradient_rule"] = rule
    return nest.pack_sequence_as(result, passed[: len(outputs)])


def custom_gradient(f: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(f)
    def decorated(*args: Any, **kwargs: Any) -> Any:
        return _call(f, args, kwargs)

    return decorated


def get_dependent_variables(input_ops: Any, output_ops: Any) -> list[Any]:
    """The trainable variables that gradients of the outputs reach without passing the inputs."""
    stops = {tensor.op for tensor in nest.flatten(input_ops)}
    reached = set(upstream([convert(tensor) for tensor in nest.flatten(output_ops)], stops=stops))
    used = {x.op for op in reached if not blocks_gradient(op) for x in op.inputs} - stops
    return [v for v in scopes.get_collection(GraphKeys.TRAINABLE_VARIABLES) if v.op in used]


def copy_handle_data(source_t: Any, target_t: Any) -> None:
    target_t.content = source_t.content


def grad_pass_through(f: Callable[..., Any]) -> Callable[..., Any]:
    """`f` on the way forward, and the identity on the way back."""

    def backward(*grads: Any, variables: Any = None) -> Any:
        return grads if variables is None else (grads, [None] * len(variables))

    return functools.wraps(f)(custom_gradient(lambda *args, **kwargs: (f(*args, **kwargs), backward)))


def recompute_grad(f: Callable[..., Any]) -> Callable[..., Any]:
    """XLA decides what to keep and what to compute again, and the gradient is the same either way."""
    return f
