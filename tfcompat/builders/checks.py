"""Assertions about values. They stay inside a compiled function, so they cost little."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.builders import math
from tfcompat.builders.arguments import renamed
from tfcompat.framework import context, dtypes, errors
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.locations import user_location
from tfcompat.framework.scopes import control_dependencies, name_scope
from tfcompat.framework.static_values import constant_value
from tfcompat.framework.tensor import Tensor, is_tensor

_RELATIONS = {
    "==": ("Equal", np.equal),
    "!=": ("NotEqual", np.not_equal),
    "<": ("Less", np.less),
    "<=": ("LessEqual", np.less_equal),
    ">": ("Greater", np.greater),
    ">=": ("GreaterEqual", np.greater_equal),
}


def Assert(condition: Any, data: Any, summarize: int | None = None, name: str | None = None) -> Any:
    with name_scope(name, "Assert", [condition, data]):
        for item in data:  # TensorFlow makes these constants twice, and seeds depend on the count of nodes.
            convert(item)
        return raw.Assert(condition, list(data), summarize=summarize, name="Assert")


def describe(x: Any) -> str:
    """How a message refers to a tensor."""
    return f"shape={x.shape} dtype={x.dtype.name}" if context.executing_eagerly() else x.name


def _all(x: Any) -> Any:
    return math.reduce_all(x)


def _assert_relation(relation: str, x: Any, y: Any, data: Any, summarize: int | None) -> Any:
    """Fails at once if both sides are constants that break the relation."""
    op_type, holds = _RELATIONS[relation]
    condition = _all(emit(op_type, x, y))
    sides = constant_value(x), constant_value(y)
    if sides[0] is not None and sides[1] is not None and not holds(*sides).all():
        count = 3 if summarize is None else None if summarize < 0 else summarize
        lines = [_static_text(item, count) for item in data]
        raise errors.InvalidArgumentError(None, None, "\n".join(lines) + user_location().describe("called"))
    return None if context.executing_eagerly() else Assert(condition, data, summarize)


def _static_text(item: Any, count: int | None) -> str:
    value = constant_value(item) if is_tensor(item) else None
    if value is None or not np.ndim(value):
        return str(item if value is None else value)
    return f"{value.ravel()[:count]}{'...' if count is not None and value.size > count else ''}"


def _binary(function_name: str, relation: str) -> Callable[..., Any]:
    def check(
        x: Any,
        y: Any,
        data: Any = None,
        summarize: int | None = None,
        message: str | None = None,
        name: str | None = None,
    ) -> Any:
        with name_scope(name, function_name, [x, y, data]):
            x, y = convert(x, name="x"), convert(y, name="y")
            if data is None:
                data = [f"Condition x {relation} y did not hold element-wise:"]
                data += [f"x ({describe(x)}) = ", x, f"y ({describe(y)}) = ", y]
            return _assert_relation(relation, x, y, data if message is None else [message, *data], summarize)

    check.__name__ = check.__qualname__ = function_name
    return check


def _sign(function_name: str, relation: str) -> Callable[..., Any]:
    def check(
        x: Any,
        data: Any = None,
        summarize: int | None = None,
        message: str | None = None,
        name: str | None = None,
    ) -> Any:
        with name_scope(name, function_name, [x, data]):
            x = convert(x, name="x")
            if data is None:
                data = [
                    message or "",
                    f"Condition x {relation} 0 did not hold element-wise:",
                    f"x ({describe(x)}) = ",
                    x,
                ]
            return _assert_relation(relation, x, convert(0, x.dtype), data, summarize)

    check.__name__ = check.__qualname__ = function_name
    return check


assert_equal = _binary("assert_equal", "==")
assert_none_equal = _binary("assert_none_equal", "!=")
assert_less = _binary("assert_less", "<")
assert_less_equal = _binary("assert_less_equal", "<=")
assert_greater = _binary("assert_greater", ">")
assert_greater_equal = _binary("assert_greater_equal", ">=")
assert_negative = _sign("assert_negative", "<")
assert_non_positive = _sign("assert_non_positive", "<=")
assert_positive = _sign("assert_positive", ">")
assert_non_negative = _sign("assert_non_negative", ">=")


def assert_near(
    x: Any,
    y: Any,
    rtol: Any = None,
    atol: Any = None,
    data: Any = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Any:
    """Both tolerances default to ten times the dtype's machine epsilon."""
    with name_scope(name, "assert_near", [x, y, rtol, atol, data]):
        x = convert(x, name="x")
        y = convert(y, x.dtype, "y")
        real = x.dtype.real_dtype
        rtol, atol = (convert(10 * np.finfo(real.numpy).eps if t is None else t, real) for t in (rtol, atol))
        if data is None:
            data = [message or "", "x and y not equal to tolerance rtol = ", rtol, "atol = ", atol]
            data += [f"x ({describe(x)}) = ", x, f"y ({describe(y)}) = ", y]
        return Assert(_all(abs(x - y) < atol + rtol * abs(y)), data, summarize)


def is_numeric_tensor(tensor: Any) -> bool:
    """TensorFlow counts neither half precision nor the wider unsigned and complex dtypes."""
    names = "float32 float64 int8 int16 int32 int64 uint8 qint8 qint32 quint8 complex64".split()
    return isinstance(tensor, Tensor) and tensor.dtype.name in names


def _is_ordered(x: Any, op_type: str) -> Any:
    flat = raw.Reshape(x, [-1])
    if not is_numeric_tensor(flat):
        raise TypeError(f"Expected x to be numeric, instead found: {flat}")
    return _all(emit(op_type, flat[:-1], flat[1:]))


def is_non_decreasing(x: Any, name: str | None = None) -> Any:
    with name_scope(name, "is_non_decreasing", [x]):
        return _is_ordered(x, "LessEqual")


def is_strictly_increasing(x: Any, name: str | None = None) -> Any:
    with name_scope(name, "is_strictly_increasing", [x]):
        return _is_ordered(x, "Less")


def check_numerics(tensor: Any, message: str, name: str | None = None) -> Any:
    return raw.CheckNumerics(tensor, message=message, name=name)


def verify_tensor_all_finite(
    t: Any = None, msg: Any = None, name: str | None = None, x: Any = None, message: Any = None
) -> Any:
    x, message = renamed(x=x, t=t), renamed(message=message, msg=msg)
    with name_scope(name, "VerifyFinite", [x]):
        x = convert(x, name="x")
        with control_dependencies([check_numerics(x, message)]):
            return raw.Identity(x, name="control_dependency")


def add_check_numerics_ops() -> Any:
    """Checks every float tensor of the default graph, in order, so that the first bad one is reported."""
    if context.executing_eagerly():
        raise RuntimeError("add_check_numerics_ops() is not compatible with eager execution.")
    nodes = get_default_graph().get_operations()
    last: list[Any] = []
    if any(node.type in ("If", "While", "Case", "Switch") for node in nodes):
        raise ValueError(
            "`tf.add_check_numerics_ops() is not compatible with TensorFlow control flow operations"
            " such as `tf.cond()` or `tf.while_loop()`."
        )
    for node in nodes:
        for output in node.outputs:
            if output.dtype in (dtypes.float16, dtypes.float32, dtypes.float64):
                with control_dependencies(last):
                    last = [check_numerics(output, output.name)]
    with control_dependencies(last):
        return raw.NoOp(name="group_deps")
