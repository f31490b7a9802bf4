"""Reductions over rows that share a segment id."""

from __future__ import annotations

import math
from typing import Any

import ml_dtypes
import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.backend import Combine, check_indices, scatter
from tfcompat.ops.gradient_tools import like, shape_of
from tfcompat.ops.math.common import extreme, is_integer, masked, truncated_quotient, widened

_COMBINE: dict[str, Combine] = {"Sum": "add", "Prod": "multiply", "Max": "max", "Min": "min"}
_SPARSE_PRODUCT_FROM = 1 << 14  # Elements; below this, building a sparse matrix costs more than it saves.


def _combined(k: Call, rows: Array, ids: Array, count: int, how: Combine, start: Any) -> Array:
    """Combines each row into the result's row `ids[i]`. Rows with a negative id are dropped."""
    shape = (count, *rows.shape[1:])
    if not count or not rows.size:
        return k.xp.full(shape, start, rows.dtype)
    if k.traced:
        return scatter(k, k.xp.full(shape, start, rows.dtype), k.xp.where(ids < 0, count, ids), rows, how)
    if ids.min() < 0:
        rows, ids = rows[ids >= 0], ids[ids >= 0]
    width = math.prod(shape[1:])
    if how == "add" and width > 1 and rows.size >= _SPARSE_PRODUCT_FROM and rows.dtype.kind in "fc":
        from scipy.sparse import csc_array

        picks = csc_array((np.ones(len(ids), rows.dtype), ids, np.arange(len(ids) + 1)), (count, len(ids)))
        return (picks @ rows.reshape(-1, width)).reshape(shape)
    # NumPy's `at` is fast only on vectors.
    places = ids if width == 1 else (ids.astype(np.intp)[:, None] * width + np.arange(width)).ravel()
    return scatter(
        k, np.broadcast_to(rows.dtype.type(start), count * width), places, rows.ravel(), how
    ).reshape(shape)


def _sizes(k: Call, ids: Array, count: int, rows: Array) -> Array:
    """How many rows each segment has, shaped to broadcast against the result."""
    sizes = _combined(k, np.ones(ids.shape, np.int32), ids, count, "add", 0)
    return sizes.reshape(count, *[1] * (rows.ndim - 1))


def _segment_count(count: Spec) -> int | None:
    specs.with_rank(count.shape, 0, "the number of segments")
    value = count.integer()
    if value is not None and value < 0:
        raise ShapeError(f"Cannot specify a negative value for num_segments, got {value}")
    return value


def _unsorted_shape(data: Spec, ids: Spec, count: Spec) -> Shape:
    first = _segment_count(count)
    if data.shape is None or ids.shape is None:
        return None
    if not specs.compatible(data.shape[: len(ids.shape)], ids.shape):
        raise ShapeError(
            f"data.shape = {specs.show(data.shape)} does not start with"
            f" segment_ids.shape = {specs.show(ids.shape)}"
        )
    return (first, *data.shape[len(ids.shape) :])


def _check_below(k: Call, ids: Array, count: int) -> None:
    """A negative id is no error: its row is dropped."""

    def message(values: np.ndarray) -> str:
        place = np.unravel_index(np.argmax(values >= count), values.shape)
        return f"segment_ids[{','.join(map(str, place))}] = {values[place]} is out of range [0, {count})"

    if ids.size:
        k.check((ids < min(count, np.iinfo(ids.dtype).max)).all(), message, ids)


def _unsorted(kind: str, types: str) -> None:
    @op(
        f"UnsortedSegment{kind}",
        "data: T, segment_ids: Tindices, num_segments: Tnumsegments -> output: T",
        f"T: {types}; Tindices: index; Tnumsegments: index = int32",
        shape=_unsorted_shape,
        static=["num_segments"],
    )
    def kernel(k: Call, data: Array, ids: Array, count: np.ndarray) -> Array:
        _check_below(k, ids, int(count))
        start: Any = kind == "Prod"
        if kind in ("Max", "Min"):  # An empty segment gets the most extreme finite value.
            limits = (np.iinfo if is_integer(data) else ml_dtypes.finfo)(data.dtype)
            start = limits.min if kind == "Max" else limits.max
        rows = widened(data).reshape(ids.size, *data.shape[ids.ndim :])
        return _combined(k, rows, ids.ravel(), int(count), _COMBINE[kind], start)


def _reduce_sorted(k: Call, kind: str, rows: Array, ids: Array, count: int) -> Array:
    rows = widened(rows)
    if kind in ("Max", "Min"):
        result = _combined(k, rows, ids, count, _COMBINE[kind], extreme(rows.dtype, kind == "Min"))
        return k.xp.where(_sizes(k, ids, count, rows) > 0, result, 0)
    result = _combined(k, rows, ids, count, _COMBINE.get(kind, "add"), kind == "Prod")
    return result if kind in _COMBINE else _scaled(k, kind, result, ids)


def _scaled(k: Call, kind: str, totals: Array, ids: Array) -> Array:
    sizes = k.xp.maximum(_sizes(k, ids, len(totals), totals), 1)
    if is_integer(totals):
        return truncated_quotient(k, totals, sizes)
    sizes = sizes.astype(totals.dtype)
    return totals / (sizes if kind == "Mean" else k.xp.sqrt(sizes))


def _check_sorted(k: Call, ids: Array) -> None:
    k.check((ids >= 0).all(), "segment ids must be >= 0")
    k.check((ids[1:] >= ids[:-1]).all(), "segment ids are not increasing")


def _implied_count(k: Call, ids: Array) -> int:
    """The last id decides the result's shape, so ids that are not constant move the op to the host."""
    ids = k.concrete(ids)
    _check_sorted(k, ids)
    return max(int(ids.max(initial=-1)) + 1, 0)


def _sorted_shape(data: Spec, ids: Spec) -> Shape:
    specs.with_rank(ids.shape, 1, "segment_ids")
    shape = specs.with_rank_at_least(data.shape, 1, "data")
    return shape and (None, *shape[1:])


def _sorted(kind: str, types: str) -> None:
    @op(
        f"Segment{kind}",
        "data: T, segment_ids: Tindices -> output: T",
        f"T: {types}; Tindices: index",
        shape=_sorted_shape,
    )
    def kernel(k: Call, data: Array, ids: Array) -> Array:
        if len(ids) != len(data):
            k.fail(f"segment_ids should be the same size as dimension 0 of input: {len(ids)} vs. {len(data)}")
        return _reduce_sorted(k, kind, data, ids, _implied_count(k, ids))


for _kind, _types in {"Sum": "number", "Prod": "number", "Max": "real", "Min": "real"}.items():
    _unsorted(_kind, _types)
    _sorted(_kind, _types)
_sorted("Mean", "number")


def _sparse_shape(data: Spec, indices: Spec, ids: Spec, count: Spec | None = None) -> Shape:
    specs.merge(specs.with_rank(indices.shape, 1, "indices"), specs.with_rank(ids.shape, 1, "segment_ids"))
    shape = specs.with_rank_at_least(data.shape, 1, "data")
    first = None if count is None else _segment_count(count)
    return shape and (first, *shape[1:])


def _rows(k: Call, data: Array, indices: Array, what: str) -> Array:
    check_indices(k, indices, len(data), what)
    if not len(data):
        return np.zeros((len(indices), *data.shape[1:]), data.dtype)
    return k.xp.take(data, indices, axis=0, mode="clip")


def _sparse(kind: str, types: str) -> None:
    inputs = "data: T, indices: Tidx, segment_ids: Tsegmentids"
    attrs = f"T: {types}; Tidx: index = int32; Tsegmentids: index = int32"

    def kernel(k: Call, data: Array, indices: Array, ids: Array, count: np.ndarray | None = None) -> Array:
        if count is not None:
            _check_sorted(k, ids)
            k.check((ids < int(count)).all(), f"segment ids must be < num_segments, which is {count}")
        segments = _implied_count(k, ids) if count is None else int(count)
        return _reduce_sorted(k, kind, _rows(k, data, indices, "indices"), ids, segments)

    def backward(k: Call, grad: Array, indices: Array, ids: Array, count: np.ndarray) -> Array:
        check_indices(k, indices, int(count))
        check_indices(k, ids, len(grad), "segment_ids")
        shares = widened(grad) if kind == "Sum" else _scaled(k, kind, widened(grad), ids)
        return _combined(k, _rows(k, shares, ids, "segment_ids"), indices, int(count), "add", 0)

    name = f"SparseSegment{kind}"
    op(name, f"{inputs} -> output: T", attrs, shape=_sparse_shape)(kernel)
    op(
        f"{name}WithNumSegments",
        f"{inputs}, num_segments: Tnumsegments -> output: T",
        f"{attrs}; Tnumsegments: index = int32",
        shape=_sparse_shape,
        static=["num_segments"],
    )(kernel)
    op(
        f"{name}Grad",
        "grad: T, indices: Tidx, segment_ids: Tsegmentids, output_dim0: int32 -> output: T",
        attrs,
        shape=_sparse_shape,
        static=["output_dim0"],
    )(backward)

    @gradient(name, f"{name}WithNumSegments")
    def first_order(node: Any, grad: Any) -> list[Any]:
        data, indices, ids = node.inputs[:3]
        if kind == "Sum":  # TensorFlow 1.15 has no op for this one.
            result = raw.UnsortedSegmentSum(raw.GatherV2(grad, ids, 0), indices, shape_of(data)[0])
        else:
            result = emit(f"{name}Grad", grad, indices, ids, shape_of(data)[0])
        return _for_data(node, result)

    @gradient(f"{name}Grad")
    def second_order(node: Any, grad: Any) -> list[Any]:
        segments, indices, ids, _ = node.inputs
        return _for_data(node, emit(f"{name}WithNumSegments", grad, indices, ids, shape_of(segments)[0]))


_sparse("Sum", "real")
_sparse("Mean", "floating")
_sparse("SqrtN", "floating")


def _for_data(node: Any, grad: Any) -> list[Any]:
    grad.set_shape(node.inputs[0].shape)
    return [grad] + [None] * (len(node.inputs) - 1)


def _spread(node: Any, segments: Any) -> Any:
    """Gives each row its segment's value, and zeros to a row that was dropped."""
    ids = node.inputs[1]
    if not node.type.startswith("Unsorted"):
        return raw.GatherV2(segments, ids, 0)
    rows = raw.GatherV2(segments, raw.Maximum(ids, 0), 0)
    trailing = raw.Fill([raw.Rank(rows) - raw.Rank(ids)], 1)
    return masked(raw.Reshape(ids >= 0, raw.ConcatV2([shape_of(ids), trailing], 0)), rows)


def _regrouped(node: Any, kind: str, rows: Any) -> Any:
    """Reduces other rows over the node's segments."""
    return emit(f"UnsortedSegment{kind}", rows, node.inputs[1], shape_of(node.outputs[0])[0])


@gradient("SegmentSum", "UnsortedSegmentSum")
def _sum_gradient(node: Any, grad: Any) -> list[Any]:
    return _for_data(node, _spread(node, grad))


@gradient("SegmentMean")
def _mean_gradient(node: Any, grad: Any) -> list[Any]:
    sizes = _regrouped(node, "Sum", raw.OnesLike(node.inputs[0]))
    return _for_data(node, _spread(node, raw.DivNoNan(grad, sizes)))


@gradient("SegmentMax", "SegmentMin", "UnsortedSegmentMax", "UnsortedSegmentMin")
def _extremum_gradient(node: Any, grad: Any) -> list[Any]:
    """Ties share the gradient equally."""
    winners = raw.Equal(node.inputs[0], _spread(node, node.outputs[0]))
    ties = _regrouped(node, "Sum", raw.Cast(winners, DstT=grad.dtype))
    return _for_data(node, masked(winners, _spread(node, raw.DivNoNan(grad, ties))))


@gradient("SegmentProd", "UnsortedSegmentProd")
def _product_gradient(node: Any, grad: Any) -> list[Any]:
    data = node.inputs[0]
    is_zero = raw.Equal(data, like(0, data))
    factors = raw.SelectV2(is_zero, like(1, data), data)
    zeros = raw.Cast(is_zero, DstT=data.dtype)
    others_nonzero = raw.Equal(_spread(node, _regrouped(node, "Sum", zeros)), zeros)
    others = _spread(node, _regrouped(node, "Prod", factors)) / factors
    return _for_data(node, _spread(node, grad) * masked(others_nonzero, others))
