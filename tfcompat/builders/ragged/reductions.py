"""Reductions over the axes of a ragged tensor, and over segments of its rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.builders.ragged import elementwise, indexing, partitions
from tfcompat.builders.ragged.tensor import (
    convert_to_tensor_or_ragged_tensor,
    is_ragged,
    lifted,
    make,
    positive_axis,
    rank_of,
)
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.static_values import constant_value

Function = Callable[..., Any]


def by_segment(combine: Function, data: Any, segment_ids: Any, num_segments: Any) -> Any:
    """Rows that share a segment are combined column by column, each as far as it reaches."""
    data, ids = map(convert_to_tensor_or_ragged_tensor, (data, segment_ids))
    if not is_ragged(data) and not is_ragged(ids):
        return combine(data, ids, num_segments)
    if rank_of(ids) > 1:
        ids = lifted(ids, 1)
        data = elementwise.with_shared_rows(
            [lifted(data, 1), ids], 1, "segment_ids must have the rows of data"
        )
        return by_segment(combine, data.values, ids.values, num_segments)
    lengths = math.maximum(math.unsorted_segment_max(data.row_lengths(), ids, num_segments), 0)
    splits = partitions.splits_from_lengths(lengths)
    owners = array.gather(ids, data.value_rowids())
    places = array.gather(splits, math.maximum(owners, 0)) + data._columns()
    places = array.where_v2(owners < 0, convert(-1, places.dtype), places)
    return make(by_segment(combine, data.values, places, splits[-1]), splits)


def _reduce_axis(dense: Function, combine: Function, x: Any, axis: int) -> Any:
    if not is_ragged(x):
        return dense(x, axis)
    if not axis:
        return indexing.get_item(by_segment(combine, x, array.zeros_like(x.row_starts()), 1), 0)
    if axis > 1:
        return x.with_values(_reduce_axis(dense, combine, x.values, axis - 1))
    rows = x.shape[:1].num_elements()
    return by_segment(combine, x.values, x.value_rowids(), x.nrows() if rows is None else rows)


def reduce(dense: Function, combine: Function, x: Any, axis: Any = None, keepdims: Any = False) -> Any:
    x = convert_to_tensor_or_ragged_tensor(x)
    if axis is None:
        result = dense(x.flat_values, None)
        return array.reshape(result, [1] * rank_of(x)) if keepdims else result
    known = constant_value(convert(axis, preferred_dtype=dtypes.int32))
    if known is None:
        raise ValueError("axis must be known at graph construction time.")
    rank = x.shape.ndims
    for each in sorted({positive_axis(int(each), rank) for each in np.ravel(known)}, reverse=True):
        x = _reduce_axis(dense, combine, x, each)
        x = indexing.expand_dims(x, each) if keepdims else x
    return x


def _each(function: Function, *operands: Any) -> Any:
    return elementwise.apply(function, *operands) if any(map(is_ragged, operands)) else function(*operands)


def _flat_quotient(total: Any, count: Any, finish: Function = lambda count: count) -> Any:
    """Both were reduced from the same rows, so their values line up."""
    values, counts = (getattr(x, "flat_values", x) for x in (total, count))
    return elementwise.with_flat_values(total, values / finish(counts))


def reduce_sum(x: Any, axis: Any = None, keepdims: Any = False) -> Any:
    return reduce(math.reduce_sum, math.unsorted_segment_sum, x, axis, keepdims)


def reduce_mean(x: Any, axis: Any = None, keepdims: Any = False) -> Any:
    return _flat_quotient(
        reduce_sum(x, axis, keepdims), reduce_sum(_each(array.ones_like, x), axis, keepdims)
    )


def reduce_variance(x: Any, axis: Any = None, keepdims: Any = False) -> Any:
    if dtypes.as_dtype(x.dtype).is_complex:
        raise ValueError("reduce_variance is not supported for RaggedTensors with complex dtypes.")
    squares, mean = reduce_mean(_each(math.square, x), axis, keepdims), reduce_mean(x, axis, keepdims)
    return _each(lambda a, b: math.maximum(a - math.square(b), 0), squares, mean)


def reduce_std(x: Any, axis: Any = None, keepdims: Any = False) -> Any:
    return _each(math.sqrt, reduce_variance(x, axis, keepdims))


def reduce_any(x: Any, axis: Any = None, keepdims: Any = False) -> Any:
    counts = reduce_sum(
        _each(lambda flags: math.cast(convert(flags, dtypes.bool), dtypes.int64), x), axis, keepdims
    )
    return _each(lambda count: count > 0, counts)


def reduce_all(x: Any, axis: Any = None, keepdims: Any = False) -> Any:
    return _each(math.logical_not, reduce_any(_each(math.logical_not, x), axis, keepdims))


def reduce_join(x: Any, axis: Any = None, keepdims: Any = False, separator: str = "") -> Any:
    def dense(values: Any, axis: Any) -> Any:
        if axis is None:
            values, axis = array.reshape(values, [-1]), 0
        return raw.ReduceJoin(values, axis, separator=separator)

    return reduce(
        dense, lambda *given: raw.UnsortedSegmentJoin(*given, separator=separator), x, axis, keepdims
    )


def segment_mean(data: Any, segment_ids: Any, num_segments: Any, finish: Function = lambda n: n) -> Any:
    total, count = (
        by_segment(math.unsorted_segment_sum, x, segment_ids, num_segments)
        for x in (data, _each(array.ones_like, data))
    )
    return _flat_quotient(total, count, finish)


def softmax(logits: Any, axis: Any = None) -> Any:
    axis = -1 if axis is None else axis
    largest = reduce(math.reduce_max, math.unsorted_segment_max, logits, axis, True)
    powers = _each(lambda x, top: math.exp(x - top), logits, largest)
    return _each(math.truediv, powers, reduce_sum(powers, axis, True))
