"""Joining tensors along an axis, and taking them apart."""

from __future__ import annotations

import numbers
from typing import Any

from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import Dimension, TensorShape
from tfcompat.framework.tensor import is_tensor


def _check_axis(axis: int, rank: int) -> None:
    if not -rank <= axis < rank:
        raise ValueError(f"axis = {axis} not in [{-rank}, {rank})")


def stack(values: Any, axis: int = 0, name: str | None = "stack") -> Any:
    if axis == 0:
        try:
            return convert(values, name=name)
        except (TypeError, ValueError):
            pass  # Pack says what is wrong.
    sizes = convert(values[0], name=name).sizes
    if sizes is not None:
        _check_axis(axis, len(sizes) + 1)
    return raw.Pack(values, axis=axis, name=name)


def unstack(value: Any, num: int | None = None, axis: int = 0, name: str | None = "unstack") -> Any:
    if num is None:
        value = convert(value)
        if value.sizes is not None:
            _check_axis(axis, len(value.sizes))
            num = value.sizes[axis]
    if num is None:
        raise ValueError(f"Cannot infer num from shape {value.shape}")
    return raw.Unpack(value, num=num, axis=axis, name=name)


def pack(values: Any, axis: int = 0, name: str | None = "pack") -> Any:
    """The name of `stack` before TensorFlow 1.0."""
    return stack(values, axis, name)


def unpack(value: Any, num: int | None = None, axis: int = 0, name: str | None = "unpack") -> Any:
    """The name of `unstack` before TensorFlow 1.0."""
    return unstack(value, num, axis, name)


def parallel_stack(values: Any, name: str | None = "parallel_stack") -> Any:
    with name_scope(name):
        shape = TensorShape([len(values)]).concatenate(convert(values[0]).shape)
        return raw.ParallelConcat([raw.ExpandDims(value, 0) for value in values], shape=shape)


def concat(values: Any, axis: Any, name: str | None = "concat") -> Any:
    if isinstance(values, int) and isinstance(axis, list | tuple):  # The order before TensorFlow 1.0.
        values, axis = axis, values
    if not isinstance(values, list | tuple):
        values = [values]
    if len(values) == 1:
        with name_scope(name, "concat"):
            convert(axis, dtypes.int32, "concat_dim").shape.assert_has_rank(0)
            return raw.Identity(values[0], name=name)
    return raw.ConcatV2(values, axis, name=name)


def split(
    value: Any, num_or_size_splits: Any, axis: Any = 0, num: int | None = None, name: str | None = "split"
) -> Any:
    if isinstance(value, int) and is_tensor(axis):  # The order before TensorFlow 1.0; a scalar has no parts.
        value, axis = axis, value
    sizes = convert(num_or_size_splits)
    if isinstance(num_or_size_splits, numbers.Integral | Dimension):
        return raw.Split(axis, value, num_split=num_or_size_splits, name=name)
    if sizes.sizes == ():
        raise ValueError(f"Rank-0 tensors are not supported as num_or_size_splits: {num_or_size_splits}")
    if num is None and (num := sizes.sizes and sizes.sizes[0]) is None:  # type: ignore[assignment]
        raise ValueError(f"Cannot infer num from shape {num_or_size_splits}")
    return raw.SplitV(value, sizes, axis, num_split=num, name=name)


def dynamic_partition(data: Any, partitions: Any, num_partitions: int, name: str | None = None) -> Any:
    return raw.DynamicPartition(data, partitions, num_partitions=num_partitions, name=name)


def dynamic_stitch(indices: Any, data: Any, name: str | None = None) -> Any:
    return raw.DynamicStitch(indices, data, name=name)


def parallel_dynamic_stitch(indices: Any, data: Any, name: str | None = None) -> Any:
    return raw.ParallelDynamicStitch(indices, data, name=name)
