"""Reductions over rows that share a segment id."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders.math.elementwise import named
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.scopes import name_scope


def _sorted(op_type: str) -> Callable[..., Any]:
    def build(data: Any, segment_ids: Any, name: str | None = None) -> Any:
        return emit(op_type, data, segment_ids, name=name)

    return named(build, op_type)


def _unsorted(op_type: str) -> Callable[..., Any]:
    def build(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Any:
        return emit(op_type, data, segment_ids, num_segments, name=name)

    return named(build, op_type)


def _sparse(op_type: str) -> Callable[..., Any]:
    def build(
        data: Any, indices: Any, segment_ids: Any, name: str | None = None, num_segments: Any = None
    ) -> Any:
        if num_segments is None:
            return emit(op_type, data, indices, segment_ids, name=name)
        return emit(f"{op_type}WithNumSegments", data, indices, segment_ids, num_segments, name=name)

    return named(build, op_type)


segment_sum = _sorted("SegmentSum")
segment_mean = _sorted("SegmentMean")
segment_prod = _sorted("SegmentProd")
segment_max = _sorted("SegmentMax")
segment_min = _sorted("SegmentMin")
unsorted_segment_sum = _unsorted("UnsortedSegmentSum")
unsorted_segment_prod = _unsorted("UnsortedSegmentProd")
unsorted_segment_max = _unsorted("UnsortedSegmentMax")
unsorted_segment_min = _unsorted("UnsortedSegmentMin")
sparse_segment_sum = _sparse("SparseSegmentSum")
sparse_segment_mean = _sparse("SparseSegmentMean")
sparse_segment_sqrt_n = _sparse("SparseSegmentSqrtN")


def _totals_and_sizes(data: Any, ids: Any, count: Any) -> tuple[Any, Any]:
    """Each segment's sum, and its number of rows (at least 1) shaped to broadcast against that."""
    data, ids = convert_to_tensor(data), convert_to_tensor(ids)
    shape = raw.Shape(ids)
    with name_scope("ones") as scope:
        ones = raw.Fill(shape, constant(1, data.dtype), name=scope)
    sizes = unsorted_segment_sum(ones, ids, count)
    if data.sizes is None or ids.sizes is None:
        target = raw.ConcatV2([raw.Shape(sizes), raw.Fill([raw.Rank(data) - raw.Rank(ids)], 1)], 0)
    else:
        target = [count] + [1] * (len(data.sizes) - len(ids.sizes))
    sizes = raw.Maximum(raw.Reshape(sizes, target), 1)
    return unsorted_segment_sum(data, ids, count), sizes


def unsorted_segment_mean(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Any:
    with name_scope(name, "UnsortedSegmentMean"):
        totals, sizes = _totals_and_sizes(data, segment_ids, num_segments)
        return totals / sizes


def unsorted_segment_sqrt_n(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Any:
    with name_scope(name, "UnsortedSegmentSqrtN"):
        totals, sizes = _totals_and_sizes(data, segment_ids, num_segments)
        return totals / raw.Sqrt(sizes)
