"""Ragged tensors from nested lists, ranges and feeds."""

from __future__ import annotations

import builtins
from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.builders.ragged.tensor import RaggedTensor, make
from tfcompat.builders.ragged.value import RaggedTensorValue
from tfcompat.framework import conversion, dtypes
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.tensor import EagerTensor

_PROMOTION = [dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64]


def _is_list(item: Any) -> bool:
    return isinstance(item, list | tuple) or (
        isinstance(item, np.ndarray | EagerTensor) and len(item.shape) > 0
    )


def _levels(pylist: Any) -> list[list[Any]]:
    """The items at each depth. The last level holds the scalars, or nothing."""
    levels = [[pylist]]
    while lists := [item for item in levels[-1] if _is_list(item)]:
        if len(lists) < len(levels[-1]):
            if any(map(len, lists)):
                raise ValueError("all scalar values must have the same nesting depth")
            raise ValueError("Invalid pylist: empty list nesting is greater than scalar value nesting")
        levels.append(
            [x for item in lists for x in (item.numpy() if isinstance(item, EagerTensor) else item)]
        )
    return levels


def _flattened(pylist: Any, ragged_rank: int | None, inner_shape: Any) -> tuple[list[Any], Any, list[Any]]:
    """The scalars, the shape that they form, and the row splits from the outermost on."""
    if isinstance(pylist, RaggedTensor | RaggedTensorValue):
        raise TypeError("pylist may not be a RaggedTensor or RaggedTensorValue.")
    levels = _levels(pylist)
    rank, scalars = len(levels) - 1, levels[-1]
    if ragged_rank is None:
        ragged_rank = max(rank - 1 - len(inner_shape or ()), int(not scalars and inner_shape is not None))
    if ragged_rank < 0:
        raise ValueError(f"Invalid ragged_rank={ragged_rank}: must be nonnegative")
    if not rank and not ragged_rank and not inner_shape:
        return scalars, (), []
    if scalars and ragged_rank >= rank:
        raise ValueError(f"Invalid pylist: ragged_rank={ragged_rank} needs values at depth {ragged_rank + 1}")
    levels += [[]] * (ragged_rank + 1)
    splits = [np.cumsum([0, *map(len, level)]) for level in levels[1 : ragged_rank + 1]]
    found = [set(map(len, level)) for level in levels[ragged_rank + 1 : rank]]
    if any(len(sizes) > 1 for sizes in found):
        raise ValueError("inner values have inconsistent shape")
    sizes = tuple(each.pop() for each in found)
    if inner_shape is not None:
        if sizes != tuple(inner_shape)[: None if scalars else len(sizes)]:
            raise ValueError(f"inner_shape={inner_shape} does not match the values, whose shape is {sizes}")
        sizes = tuple(inner_shape)
    return scalars, (len(levels[ragged_rank + 1]), *sizes), splits


def constant(
    pylist: Any,
    dtype: Any = None,
    ragged_rank: int | None = None,
    inner_shape: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = dtypes.int64,
) -> Any:
    scalars, shape, nested_splits = _flattened(pylist, ragged_rank, inner_shape)
    with name_scope(name, "RaggedConstant"):
        result = conversion.constant(scalars, dtype, shape, "values")
        for splits in nested_splits[::-1]:
            result = make(result, conversion.constant(splits, row_splits_dtype))
        return result


def constant_value(
    pylist: Any,
    dtype: Any = None,
    ragged_rank: int | None = None,
    inner_shape: Any = None,
    row_splits_dtype: Any = "int64",
) -> Any:
    scalars, shape, splits = _flattened(pylist, ragged_rank, inner_shape)
    values = np.array(scalars, dtype.as_numpy_dtype if isinstance(dtype, dtypes.DType) else dtype).reshape(
        shape
    )
    index_dtype = dtypes.as_dtype(row_splits_dtype).numpy
    return RaggedTensorValue.from_parts([*[each.astype(index_dtype) for each in splits], values])


def placeholder(dtype: Any, ragged_rank: int, value_shape: Any = None, name: str | None = None) -> Any:
    if not ragged_rank:
        return array.placeholder(dtype, value_shape, name)
    with name_scope(name, "RaggedPlaceholder"):
        result = array.placeholder(dtype, TensorShape([None]).concatenate(value_shape), "flat_values")
        for level in reversed(builtins.range(ragged_rank)):
            result = make(result, array.placeholder(dtypes.int64, [None], f"row_splits_{level}"))
        return result


def range(
    starts: Any,
    limits: Any = None,
    deltas: Any = 1,
    dtype: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = dtypes.int64,
) -> Any:
    if limits is None:
        starts, limits = 0, starts
    with name_scope(name, "RaggedRange", [starts, limits, deltas]):
        bounds = [conversion.convert(bound, dtype) for bound in (starts, limits, deltas)]
        if dtype is None:
            if any(bound.dtype not in _PROMOTION for bound in bounds):
                raise TypeError(f"tf.ragged.range takes {_PROMOTION}")
            widest = max((bound.dtype for bound in bounds), key=_PROMOTION.index)
            bounds = [math.cast(bound, widest) for bound in bounds]
        splits, values = raw.RaggedRange(*bounds, Tsplits=row_splits_dtype)
        return make(values, splits)
