"""The ways to say which values make up each row, and the conversions between them."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, checks, math
from tfcompat.framework import context, dtypes, errors
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import control_dependencies, name_scope


def as_indices(value: Any, name: str, dtype: Any = None) -> Any:
    """An int32 or int64 vector. Python numbers become int64."""
    keeps = getattr(value, "dtype", None) is not None
    vector = convert(value, name=name, preferred_dtype=None if keeps else dtypes.int64)
    if vector.dtype not in (dtypes.int32, dtypes.int64):
        raise ValueError(f"{name} must have dtype int32 or int64, not {vector.dtype.name}")
    vector.shape.assert_has_rank(1)
    return math.cast(vector, dtype or vector.dtype)


def count(x: Any, dtype: Any, axis: int = 0) -> Any:
    """The size of one axis of a dense tensor."""
    known = None if x.sizes is None else x.sizes[axis]
    return array.shape(x, out_type=dtype)[axis] if known is None else convert(known, dtype)


def checked(result: Any, holds: Any, message: str) -> Any:
    """`result`, which can be computed only if every entry of `holds` is true."""
    if context.executing_eagerly():
        if not holds.numpy().all():
            raise errors.InvalidArgumentError(None, None, message)
        return result
    with control_dependencies([checks.Assert(math.reduce_all(holds), [message])]):
        return array.identity(result)


def checked_same(first: Any, second: Any, message: str) -> Any:
    if first is second:
        return first
    same = raw.Equal(first, math.cast(second, first.dtype), incompatible_shape_error=False)
    same_size = raw.Equal(array.size(first), array.size(second))
    return checked(first, math.logical_and(math.reduce_all(same), same_size), message)


def splits_from_lengths(lengths: Any) -> Any:
    return array.pad(math.cumsum(lengths), [[1, 0]])


def uniform_splits(length: Any, rows: Any) -> Any:
    return math.range(rows + 1) * length


def row_ids(splits: Any, total: Any) -> Any:
    """The row of each of the `total` values."""
    places = math.range(math.cast(total, splits.dtype))
    return raw.UpperBound(splits[None, 1:], places[None], out_type=splits.dtype)[0]


def row_splits_to_segment_ids(splits: Any, name: str | None = None, out_type: Any = None) -> Any:
    with name_scope(name, "RaggedSplitsToSegmentIds", [splits]):
        splits = as_indices(splits, "splits")
        if splits.sizes == (0,):
            raise ValueError("Invalid row_splits: []")
        return math.cast(row_ids(splits, splits[-1]), out_type or splits.dtype)


def segment_count(ids: Any) -> Any:
    return math.maximum(math.reduce_max(ids), -1) + 1


def segment_ids_to_row_splits(
    segment_ids: Any, num_segments: Any = None, out_type: Any = None, name: str | None = None
) -> Any:
    with name_scope(name, "SegmentIdsToRaggedSplits", [segment_ids]):
        ids = as_indices(segment_ids, "segment_ids")
        rows = segment_count(ids) if num_segments is None else convert(num_segments)
        lengths = math.unsorted_segment_sum(array.ones_like(ids), ids, rows)
        return math.cast(splits_from_lengths(lengths), out_type or ids.dtype)
