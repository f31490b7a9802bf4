"""Concatenating, stacking and tiling."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math
from tfcompat.builders.ragged import elementwise, indexing, partitions
from tfcompat.builders.ragged.tensor import (
    RaggedTensor,
    convert_to_tensor_or_ragged_tensor,
    depth_of,
    is_ragged,
    lifted,
    make,
    positive_axis,
    rank_of,
    rows_of,
)
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.static_values import constant_value


def _alike(values: Any, least_depth: int) -> list[Any]:
    """The inputs as tensors with one rank, dtype and number of ragged axes."""
    values = list(values) if isinstance(values, list | tuple) else [values]
    if not values:
        raise ValueError("values may not be empty.")
    hint = next((x.dtype for x in values if isinstance(x, RaggedTensor)), None)
    values = [convert_to_tensor_or_ragged_tensor(x, preferred_dtype=hint) for x in values]
    ranks = {x.shape.ndims for x in values} - {None}
    if len(ranks) > 1:
        raise ValueError(f"All inputs must have the same rank, got {sorted(ranks)}")
    depth = max(*map(depth_of, values), least_depth if min(ranks, default=2) > 1 else 0)
    kinds = {x.row_splits.dtype for x in values if is_ragged(x)}
    dtype = kinds.pop() if len(kinds) == 1 else dtypes.int64
    return [lifted(x, depth, dtype).with_row_splits_dtype(dtype) if depth else x for x in values]


def _concat(values: list[Any], axis: int) -> Any:
    first = values[0]
    if not is_ragged(first):
        return array.concat(values, axis)
    if axis > 1:
        like = elementwise.with_shared_rows(values, 1, "Input tensors have incompatible shapes.")
        return like.with_values(_concat([x.values for x in values], axis - 1))
    lengths = [x.row_lengths() for x in values]
    widths = [x.shape[1:2].num_elements() for x in values]
    dtype = first.row_splits.dtype
    uniform = convert(widths[0], dtype) if len(set(widths)) == 1 and widths[0] is not None else None
    inner = _concat([x.values for x in values], 0)
    joined = make(inner, partitions.splits_from_lengths(array.concat(lengths, 0)), uniform)
    if not axis:
        return joined
    totals = math.add_n(lengths)  # Also refuses inputs with different numbers of rows.
    order = array.reshape(array.transpose(array.reshape(math.range(joined.nrows()), [len(values), -1])), [-1])
    uniform = None if None in widths else convert(sum(widths), dtype)
    return make(indexing.take(joined, order).values, partitions.splits_from_lengths(totals), uniform)


def concat(values: Any, axis: Any, name: str | None = None) -> Any:
    with name_scope(name, "RaggedConcat"):
        values = _alike(values, 0)
        return _concat(values, positive_axis(axis, values[0].shape.ndims))


def _new_ragged_axis(x: Any, axis: int) -> Any:
    """`expand_dims`, after which the sizes of the new axis and of the next may vary."""
    if axis and not is_ragged(x):
        return array.expand_dims(x, axis)
    if axis > 1:
        return x.with_values(_new_ragged_axis(x.values, axis - 1))
    x = lifted(indexing.expand_dims(x, axis), 1)
    return make(x.values, x.row_splits)


def stack(values: Any, axis: int = 0, name: str | None = None) -> Any:
    with name_scope(name, "RaggedConcat"):
        values = _alike(values, 1)
        rank = values[0].shape.ndims
        axis = positive_axis(axis, None if rank is None else rank + 1)
        if rank == 0 or (rank == 1 and axis):
            return array.stack(values, axis)
        return _concat([_new_ragged_axis(x, axis) for x in values], axis)


def stack_dynamic_partitions(data: Any, partitions: Any, num_partitions: Any, name: str | None = None) -> Any:
    with name_scope(name, "RaggedStackDynamicPartitions"):
        data, ids = map(convert_to_tensor_or_ragged_tensor, (data, partitions))
        if not rank_of(ids):
            data, ids = elementwise.with_leading_axis(data), ids[None]
        if depth := rank_of(ids) - 1:
            pair = [lifted(data, depth), lifted(ids, depth)]
            data = elementwise.with_shared_rows(pair, depth, "data and partitions have incompatible shapes")
            data, ids = data.merge_dims(0, depth), pair[1].flat_values
        return _grouped(data, ids, num_partitions)


def _grouped(data: Any, ids: Any, count: Any) -> Any:
    fits = raw.Equal(array.size(ids), rows_of(data, dtypes.int32))
    ids = partitions.checked(ids, fits, "data and partitions have incompatible shapes")
    order = math.argsort(ids, stable=True)
    rows = math.cast(array.gather(ids, order), dtypes.int64)
    return RaggedTensor.from_value_rowids(indexing.take(data, order), rows, count)


def _tile(x: Any, multiples: Any) -> Any:
    """Tiles every axis but the first."""
    if not is_ragged(x):
        return array.tile(x, array.concat([array.ones([1], multiples.dtype), multiples], 0))
    times = math.cast(multiples[0], x.row_splits.dtype)
    rows = array.reshape(
        array.tile(math.range(x.nrows())[:, None], [1, math.cast(times, dtypes.int32)]), [-1]
    )
    values = indexing.take(x.with_values(_tile(x.values, multiples[1:])), rows).values
    uniform = x.uniform_row_length
    return make(values, x.row_splits * times, None if uniform is None else uniform * times)


def tile(x: Any, multiples: Any) -> Any:
    x, multiples = convert_to_tensor_or_ragged_tensor(x), convert(multiples)
    multiples.shape.assert_is_compatible_with([x.shape.ndims])
    inner = _tile(x, multiples[1:])
    if constant_value(multiples[0]) == 1:
        return inner
    return indexing.take(inner, array.tile(math.range(x.nrows()), multiples[:1]))
