"""If, Case, While, For and Gradient: control flow whose bodies are given as graph functions."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from tfcompat.builders.control.branches import cond as choose
from tfcompat.builders.control.branches import switch_case
from tfcompat.builders.control.loops import while_loop
from tfcompat.framework import context, dtypes, errors, nest
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.locations import unsupported
from tfcompat.framework.operation import Operation
from tfcompat.framework.scopes import control_dependencies, name_scope
from tfcompat.framework.shapes import TensorShape


def _refusal(message: str) -> Exception:
    return errors.InvalidArgumentError(None, None, message)


def _call(function: Callable[..., Any], inputs: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """The results, and what to wait for so that a function without any still runs."""
    result = function(*inputs)
    if isinstance(result, Operation):
        return [], [result]
    return ([] if result is None else nest.flatten(result)), []


def _truth(value: Any) -> Any:
    """A scalar is true unless it is zero or an empty string; any other tensor, unless it is empty."""
    value = convert(value)
    if value.dtype.is_bool and value.sizes == ():
        return value
    flat = raw.Reshape(value, [-1])
    return raw.SelectV2(
        raw.Equal(raw.Rank(value), 0),
        raw.Any(raw.NotEqual(flat, raw.ZerosLike(flat)), [0]),
        raw.Greater(raw.Size(value), 0),
    )


def _finish(done: Any, results: Sequence[Any], scope: str) -> Any:
    """One op, named as TensorFlow's is, gives all the results."""
    with control_dependencies([done]):
        if results:
            return list(raw.IdentityN(list(results), name=scope))
        raw.NoOp(name=scope)
        return []


def _branch(function: Callable[..., Any], inputs: Sequence[Any]) -> list[Any]:
    results, effects = _call(function, inputs)
    with control_dependencies(effects):
        return [raw.Identity(True), *results]


def call_if(cond: Any, inputs: Any, then_branch: Any, else_branch: Any, name: str | None = None) -> Any:
    with name_scope(name, "If", [cond, *inputs]) as scope:
        first, second = (functools.partial(_branch, f, inputs) for f in (then_branch, else_branch))
        done, *results = choose(_truth(cond), first, second, strict=True)
        return _finish(done, results, scope)


def call_case(
    branch_index: Any, input: Any, Tout: Any, branches: Any, output_shapes: Any = (), name: str | None = None
) -> Any:
    """An index that is out of range chooses the last branch."""
    with name_scope(name, "Case", [branch_index, *input]) as scope:
        functions = [functools.partial(_branch, function, input) for function in branches]
        done, *results = nest.flatten(switch_case(convert(branch_index, dtypes.int32), functions))
        if [tensor.dtype.base_dtype for tensor in results] != [dtypes.as_dtype(kind) for kind in Tout]:
            raise _refusal(f"The branches return {[x.dtype.name for x in results]}, but Tout is {Tout}")
        for tensor, shape in zip(results, output_shapes or (), strict=False):
            tensor.set_shape(shape)
        return _finish(done, results, scope)


def _repeat(test: Any, step: Any, first: Any, inputs: Sequence[Any], kind: str, scope: str) -> Any:
    """`step` gives a new counter and `_call`'s pair. The loop variables may change shape."""

    def body(counter: Any, *values: Any) -> list[Any]:
        counter, (results, effects) = step(counter, values)
        if len(results) != len(values):
            raise _refusal(f"{kind} loop body returned {len(results)} arguments. Expected: {len(values)}")
        with control_dependencies(effects):
            return [raw.Identity(counter), *results]

    shapes = [TensorShape([]), *[TensorShape(None)] * len(inputs)]
    done, *results = while_loop(test, body, [first, *inputs], shapes, return_same_structure=True)
    return _finish(done, results, scope)


def call_while(input_: Any, cond: Any, body: Any, name: str | None = None, hostmem: Any = None) -> Any:
    """`hostmem` is a hint for placement."""
    if getattr(cond, "captured_inputs", None):
        raise ValueError("While op 'cond' argument must be a function without implicitly captured inputs.")

    def test(_: Any, *values: Any) -> Any:
        results = _call(cond, values)[0]
        if len(results) != 1:
            raise _refusal(f"Expected a single scalar as the condition, but got {len(results)} tensors.")
        return _truth(results[0])

    with name_scope(name, "While", input_) as scope:
        return _repeat(test, lambda i, values: (i + 1, _call(body, values)), 0, input_, "While", scope)


def call_for(
    start: Any,
    limit: Any,
    delta: Any,
    inputs: Any,
    body: Any,
    name: str | None = None,
    hostmem: Any = None,
    rewrite_with_while: bool | None = None,
) -> Any:
    """It is always a While, so `rewrite_with_while` decides only the default name."""
    with name_scope(name, "While" if rewrite_with_while else "For", [start, limit, delta, *inputs]) as scope:
        bounds: list[Any] = [convert(bound, dtypes.int32) for bound in (start, limit, delta)]
        if any(bound.sizes for bound in bounds):
            raise _refusal(f"Each of start, limit and delta must be a scalar, got {bounds}")
        first, last, stride = bounds = [raw.Reshape(bound, []) for bound in bounds]
        direction: Any = raw.Sign(stride)
        is_valid = raw.LogicalOr(raw.Equal(first, last), raw.Equal(raw.Sign(last - first), direction))
        with control_dependencies([raw.Assert(is_valid, ["Invalid start/limit/delta:", *bounds])]):
            first = raw.Identity(first)
        return _repeat(
            lambda i, *_: (last - i) * direction > 0,
            lambda i, values: (i + stride, _call(body, [i, *values])),
            first,
            inputs,
            "For",
            scope,
        )


def call_gradient(inputs: Any, f: Any, name: str | None = None) -> Any:
    """`inputs` holds the arguments of `f`, then one gradient for each of its results."""
    return _gradient(inputs, len(f.declared_input_types), f, name)


def _gradient(inputs: Any, count: int, f: Any, name: str | None) -> list[Any]:
    from tfcompat.builders.gradients import gradients

    with name_scope(name, "SymbolicGradient", inputs):
        xs = [raw.Identity(x) for x in inputs[:count]]
        grads = gradients(_call(f, xs)[0], xs, list(inputs[count:]), unconnected_gradients="zero")
        return [convert(grad) for grad in grads]


def symbolic_gradient(input: Any, Tout: Any, f: Any, name: str | None = None) -> Any:
    """`Tout` has the dtypes of the arguments of `f`."""
    return _gradient(input, len(Tout), f, name)


def partitioned_call(
    args: Any,
    f: Any,
    tout: Any = None,
    executing_eagerly: bool | None = None,
    config: Any = None,
    executor_type: str | None = None,
) -> Any:
    """`args` ends with what `f` captures. `tout` follows from `f`, and `config` tunes an optimiser."""
    if executor_type not in (None, "", "DEFAULT", "SINGLE_THREADED_EXECUTOR"):
        raise errors.NotFoundError(None, None, f"No executor factory registered for {executor_type}")
    if executing_eagerly not in (None, context.executing_eagerly()):
        raise unsupported("partitioned_call in another mode than the current one")
    args, captured = list(args), list(getattr(f, "captured_inputs", ()))
    count = len(args) - len(captured)
    if count < 0 or any(given is not own for given, own in zip(args[count:], captured, strict=True)):
        raise unsupported("partitioned_call whose last arguments are not the function's `captured_inputs`")
    results, effects = _call(f, args[:count])
    return results or (effects[0] if effects else None)
