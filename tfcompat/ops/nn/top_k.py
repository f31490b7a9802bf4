"""The largest entries along the last axis."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, no_gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.backend import lax
from tfcompat.ops.gradient_tools import shape_of
from tfcompat.ops.nn.precision import widened


def _count(spec: Spec, name: str) -> int | None:
    specs.with_rank(spec.shape, 0, f"`{name}`")
    return spec.integer()


def _top_shape(x: Spec, count: int | None) -> list[Shape]:
    if count is not None and count < 0:
        raise ShapeError(f"Need k >= 0, got {count}")
    shape = specs.with_rank_at_least(x.shape, 1)
    if shape is None:
        return [None, None]
    if count is not None and shape[-1] is not None and shape[-1] < count:
        raise ShapeError(f"input must have last dimension >= k = {count} but is {shape[-1]}")
    return [(*shape[:-1], count)] * 2


def _host_top_indices(keys: np.ndarray, count: int) -> np.ndarray:
    """Selects before sorting, since `count` is usually far below the length of a row."""
    threshold = np.partition(keys, -count, -1)[..., -count, None]
    above, level = keys > threshold, keys == threshold
    chosen = above | (level & (level.cumsum(-1) <= count - above.sum(-1, keepdims=True)))
    # Last first, so that reversing a stable ascending sort puts the first of equal entries first.
    indices = np.nonzero(chosen)[-1].reshape(*keys.shape[:-1], count)[..., ::-1]
    order = np.argsort(np.take_along_axis(keys, indices, -1), -1, kind="stable")
    return np.take_along_axis(indices, order[..., ::-1], -1)


def _top(k: Call, x: Array, count: int) -> list[Array]:
    """Always sorted, which `sorted=False` allows. Equal entries keep their order."""
    if not count or not x.size:
        return [x[..., :count], np.zeros((*x.shape[:-1], count), np.int32)]
    keys = widened(x)
    if keys.dtype.kind == "f":
        # The two zeros are equal, and NaN ranks with infinity whatever its sign.
        keys = k.xp.where(keys == 0, 0, k.xp.where(k.xp.isnan(keys), np.inf, keys))
    indices = lax.top_k(keys, count)[1] if k.traced else _host_top_indices(keys, count)
    return [k.xp.take_along_axis(x, indices, -1), indices]


op(
    "TopKV2",
    "input: T, k: int32 -> values: T, indices: int32",
    "sorted: bool = True; T: real",
    shape=lambda x, count: _top_shape(x, _count(count, "k")),
    static=["k"],
)(lambda k, x, count: _top(k, x, int(count)))
op(
    "TopK",
    "input: T -> values: T, indices: int32",
    "k: int; sorted: bool = True; T: real",
    shape=lambda x, *, k: _top_shape(x, k),
)(lambda call, x, *, k: _top(call, x, k))


@gradient("TopK", "TopKV2")
def _top_gradient(node: Any, grad: Any, _: Any) -> list[Any]:
    x, indices = node.inputs[0], node.outputs[1]
    shape = shape_of(x)
    row_starts = raw.Range(0, raw.Prod(shape[:-1], 0), 1) * shape[-1]
    flat = indices + raw.Reshape(row_starts, raw.ConcatV2([shape[:-1], [1]], 0))
    spread = raw.Reshape(raw.UnsortedSegmentSum(grad, flat, raw.Size(x)), shape)
    return [spread, *[None for _ in node.inputs[1:]]]


def _in_top_shape(predictions: Spec, targets: Spec, *count: Spec) -> Shape:
    if count:
        specs.with_rank(count[0].shape, 0, "`k`")
    rows = specs.with_rank(predictions.shape, 2, "the predictions")[:1]
    return specs.merge(rows, specs.with_rank(targets.shape, 1, "the targets"))


@op(
    "InTopKV2",
    "predictions: float32, targets: T, k: T -> precision: bool",
    "T: index = int32",
    shape=_in_top_shape,
)
def _in_top(k: Call, predictions: Array, targets: Array, count: Array) -> Array:
    """Ties count in the target's favour. A target out of range, or a row that is not finite, gives False."""
    chosen = targets[:, None] == k.xp.arange(predictions.shape[1], dtype=targets.dtype)
    score = k.xp.where(chosen, predictions, 0).sum(1, keepdims=True)
    return chosen.any(1) & k.xp.isfinite(predictions).all(1) & ((predictions > score).sum(1) < count)


op(
    "InTopK",
    "predictions: float32, targets: T -> precision: bool",
    "k: int; T: index = int32",
    shape=_in_top_shape,
)(lambda call, predictions, targets, *, k: _in_top(call, predictions, targets, k))
no_gradient("InTopK", "InTopKV2")


def _nth_shape(x: Spec, n: Spec) -> Shape:
    shape, position = specs.with_rank_at_least(x.shape, 1), _count(n, "n")
    if position is not None and position < 0:
        raise ShapeError(f"Need n >= 0, got {position}")
    if shape is not None and position is not None and shape[-1] is not None and shape[-1] <= position:
        raise ShapeError(f"Input must have last dimension > n = {position} but is {shape[-1]}")
    return shape and shape[:-1]


@op(
    "NthElement",
    "input: T, n: int32 -> values: T",
    "reverse: bool = False; T: real",
    shape=_nth_shape,
    static=["n"],
)
def _nth_element(k: Call, x: Array, n: np.ndarray, *, reverse: bool) -> Array:
    return k.xp.sort(widened(x), -1)[..., -1 - int(n) if reverse else int(n)]


@gradient("NthElement")
def _nth_element_gradient(node: Any, grad: Any) -> list[Any]:
    """Equal entries share the gradient."""
    chosen = raw.Cast(raw.Equal(raw.ExpandDims(node.outputs[0], -1), node.inputs[0]), DstT=grad.dtype)
    return [chosen / raw.Sum(chosen, -1, keep_dims=True) * raw.ExpandDims(grad, -1), None]
