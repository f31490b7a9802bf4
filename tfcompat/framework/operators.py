"""Python's operators on tensors and variables."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.framework import context, dtypes, operator_dispatch, specs
from tfcompat.framework.conversion import constant, convert, first_tensor
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import Dimension
from tfcompat.framework.static_values import constant_value
from tfcompat.framework.tensor import EagerTensor, Tensor

Binary = Callable[[Any, Any, str | None], Any]
_TRUE_DIVISION_DTYPES = {1: dtypes.float32, 2: dtypes.float32, 4: dtypes.float64, 8: dtypes.float64}


def _plain(op_type: str) -> Binary:
    return lambda x, y, name: emit(op_type, x, y, name=name)


def add(x: Tensor, y: Tensor, name: str | None) -> Any:
    return emit("Add" if x.dtype.base_dtype is dtypes.string else "AddV2", x, y, name=name)


def _same_dtype(x: Tensor, y: Tensor) -> dtypes.DType:
    if x.dtype.base_dtype is not y.dtype.base_dtype:
        raise TypeError(f"x and y must have the same dtype, got {x.dtype!r} != {y.dtype!r}")
    return x.dtype.base_dtype


def true_divide(x: Tensor, y: Tensor, name: str | None) -> Any:
    if (dtype := _same_dtype(x, y)).is_integer:
        x, y = (raw.Cast(value, DstT=_TRUE_DIVISION_DTYPES[dtype.size]) for value in (x, y))
    return raw.RealDiv(x, y, name=name)


def python2_divide(x: Tensor, y: Tensor, name: str | None) -> Any:
    return emit("FloorDiv" if _same_dtype(x, y).is_integer else "RealDiv", x, y, name=name)


def logical_xor(x: Tensor, y: Tensor, name: str | None) -> Any:
    return raw.LogicalAnd(raw.LogicalOr(x, y), raw.LogicalNot(raw.LogicalAnd(x, y)), name=name)


def _matmul(x: Tensor, y: Tensor, name: str | None) -> Any:
    matrices = all(sizes is not None and len(sizes) <= 2 for sizes in (x.sizes, y.sizes))
    return emit("MatMul" if matrices else "BatchMatMulV2", x, y, name=name)


def absolute(x: Any, name: str | None = None) -> Any:
    with name_scope(name, "Abs", [x]) as scope:
        x = convert(x, name="x")
        if x.dtype.is_complex:
            return raw.ComplexAbs(x, Tout=x.dtype.real_dtype, name=scope)
        return raw.Abs(x, name=scope)


def _power(x: Tensor, y: Tensor, name: str | None) -> Any:
    return raw.Pow(x, y, name=name)


def _by_bits(op_type: str, logical: Binary) -> Binary:
    return lambda x, y, name: emit(op_type, x, y, name=name) if x.dtype.is_integer else logical(x, y, name)


_BINARY: dict[str, Binary] = {
    "add": add,
    "sub": _plain("Sub"),
    "mul": _plain("Mul"),
    "div": python2_divide,
    "truediv": true_divide,
    "floordiv": _plain("FloorDiv"),
    "mod": _plain("FloorMod"),
    "pow": _power,
    "matmul": _matmul,
    "and": _by_bits("BitwiseAnd", _plain("LogicalAnd")),
    "or": _by_bits("BitwiseOr", _plain("LogicalOr")),
    "xor": _by_bits("BitwiseXor", logical_xor),
}
_COMPARISONS = {"lt": "Less", "le": "LessEqual", "gt": "Greater", "ge": "GreaterEqual"}


def _as_it_is(value: Any, error: TypeError) -> Tensor:
    try:
        return convert(value)
    except ValueError:
        raise error from None


def _number(value: float, dtype: Any) -> Tensor:
    return EagerTensor(_frozen(value.hex(), dtype.name), dtype)


@functools.lru_cache(maxsize=256)
def _frozen(number: str, dtype: str) -> np.ndarray:
    """Keyed by text, since 0.0 and -0.0 are equal."""
    return convert(float.fromhex(number), dtype).value  # type: ignore[attr-defined]


def _binary_methods(name: str, build: Binary) -> dict[str, Any]:
    def forward(x: Any, y: Any) -> Any:
        if type(x) is EagerTensor and type(y) in (EagerTensor, float) and context.executing_eagerly():
            if type(y) is EagerTensor or x.dtype.is_floating:  # Nothing to name, and nothing can refuse.
                return build(x, y if type(y) is EagerTensor else _number(y, x.dtype), None)
        if hasattr(y, "dense_shape") and hasattr(type(y), f"__r{name}__"):
            return NotImplemented  # A sparse tensor has its own rules.
        x = convert(x)
        with name_scope(name, values=[x, y]) as scope:
            try:
                y = y if isinstance(y, Tensor) else convert(y, x.dtype, "y")
            except TypeError as error:
                if hasattr(type(y), f"__r{name}__") and not isinstance(
                    y, int | float | complex | list | tuple | np.ndarray
                ):
                    return NotImplemented
                if not context.executing_eagerly() or (context.process.v2_behavior and name != "add"):
                    raise
                y = _as_it_is(y, error)  # Here TensorFlow leaves it to the op to refuse the dtype.
            return build(x, y, scope)

    def reflected(y: Any, x: Any) -> Any:
        y = convert(y)
        with name_scope(name, values=[x, y]) as scope:
            return build(convert(x, y.dtype, "x"), y, scope)

    return {f"__{name}__": forward, f"__r{name}__": reflected}


def _index(value: Any) -> Any:
    if isinstance(value, int | np.integer | Dimension) and not isinstance(value, bool):
        return int(value)
    dtype, rank = getattr(value, "dtype", None), len(getattr(value, "sizes", None) or ())
    if dtype is None or rank or dtypes.as_dtype(dtype).base_dtype not in (dtypes.int32, dtypes.int64):
        raise TypeError(
            "Only integers, slices (`:`), ellipsis (`...`), tf.newaxis (`None`) and scalar tf.int32/tf.int64"
            f" tensors are valid indices, got {value!r}"
        )
    return value


def slice_arguments(key: Any) -> tuple[list[Any], dict[str, int]]:
    """The begin, end and strides of `x[key]`, and its masks."""
    rows = []
    masks = dict.fromkeys(["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"], 0)
    for position, item in enumerate(key if isinstance(key, list | tuple) else [key]):
        bit = 1 << position
        if isinstance(item, slice):
            masks["begin_mask"] |= bit * (item.start is None)
            masks["end_mask"] |= bit * (item.stop is None)
            parts = zip((item.start, item.stop, item.step), (0, 0, 1), strict=True)
            rows.append([absent if part is None else _index(part) for part, absent in parts])
        elif item is Ellipsis or item is None:
            masks["new_axis_mask" if item is None else "ellipsis_mask"] |= bit
            rows.append([0, 0, 1])
        else:
            masks["shrink_axis_mask"] |= bit
            rows.append([_index(item), _index(item) + 1, 1])
    return [[row[column] for row in rows] for column in range(3)], masks


def pack_bounds(bounds: list[Any]) -> list[Tensor]:
    first = first_tensor(bounds)
    dtype = dtypes.int32 if first is None else first.dtype.base_dtype
    return [convert(column, dtype, "stack") for column in bounds]


def boolean_mask(tensor: Any, mask: Any, name: str | None = "boolean_mask", axis: Any = None) -> Any:
    def shape() -> Any:
        if specs.is_known(tensor.sizes):
            return constant(tensor.sizes, dtypes.int32, name="Shape")
        return raw.Shape(tensor)

    with name_scope(name, "boolean_mask", [tensor, mask]):
        tensor, mask = convert(tensor, name="tensor"), convert(mask, name="mask")
        if mask.sizes == ():
            raise ValueError("mask cannot be scalar.")
        if mask.sizes is None:
            raise ValueError("Number of mask dimensions must be specified, even if some of them are None.")
        start = 0 if axis is None else constant_value(axis)
        if start is None:
            raise TypeError("The axis of boolean_mask must be known when the graph is built.")
        start = int(start)
        stop = start + len(mask.sizes)
        static = tensor.shape
        static[start:stop].assert_is_compatible_with(mask.shape)
        count = raw.Prod(shape()[start:stop], [0])
        flat = raw.Reshape(tensor, raw.ConcatV2([shape()[:start], [count], shape()[stop:]], 0, name="concat"))
        flat.set_shape(
            static[:start].concatenate([static[start:stop].num_elements()]).concatenate(static[stop:])
        )
        kept = raw.Squeeze(raw.Where(raw.Reshape(mask, [-1])), squeeze_dims=[1])
        return raw.GatherV2(flat, kept, start)


def get_item(x: Any, key: Any) -> Any:
    x = convert(x)
    if isinstance(key, bool) or (isinstance(key, Tensor | np.ndarray) and key.dtype == np.bool_):
        return boolean_mask(x, key)
    bounds, masks = slice_arguments(key)
    with name_scope("strided_slice", values=[x, *bounds[0], *bounds[1], *bounds[2]]) as scope:
        result = raw.StridedSlice(x, *pack_bounds(bounds), name=scope, **masks)
    result.assign = _refuse_assignment
    return result


def _refuse_assignment(val: Any, name: str | None = None) -> None:
    raise ValueError("Sliced assignment is only supported for variables")


def _comparison(op_type: str) -> Callable[..., Any]:
    # A ragged tensor has its own rules.
    return lambda x, y: NotImplemented if hasattr(y, "row_splits") else emit(op_type, x, y)


METHODS: dict[str, Any] = {
    "__neg__": lambda x: raw.Neg(x),
    "__invert__": lambda x: raw.Invert(x) if x.dtype.is_integer else raw.LogicalNot(x),
    "__abs__": absolute,
    "__getitem__": get_item,
    **{f"__{name}__": _comparison(op_type) for name, op_type in _COMPARISONS.items()},
    **{
        key: method for name, build in _BINARY.items() for key, method in _binary_methods(name, build).items()
    },
}


def add_operators(cls: type) -> None:
    """Gives a class that converts to a tensor each operator that it does not define itself."""
    for name, method in METHODS.items():
        if name not in vars(cls):
            setattr(cls, name, method)


for _name, _method in METHODS.items():
    if _name not in vars(Tensor):
        setattr(Tensor, _name, operator_dispatch.dispatching_operator(_name, _method))
Tensor.OVERLOADABLE_OPERATORS = frozenset([*METHODS, "__eq__", "__ne__"])  # type: ignore[attr-defined]
