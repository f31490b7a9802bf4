"""Counts of values in bins."""

from __future__ import annotations

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.backend import scatter


def _bin_count(size: Spec, least: int, what: str) -> Shape:
    specs.with_rank(size.shape, 0, what)
    count = size.integer()
    if count is not None and count < least:
        raise ShapeError(f"{what} ({count}) must be {'positive' if least else 'non-negative'}")
    return (count,)


@op(
    "Bincount",
    "arr: int32, size: int32, weights: T -> bins: T",
    "T: index|float32|float64",
    shape=lambda arr, size, weights: _bin_count(size, 0, "size"),
    static=["size"],
)
def _bincount(k: Call, arr: Array, size: np.ndarray, weights: Array) -> Array:
    """Empty weights count as ones. Values of `size` or more are left out."""
    if weights.size and weights.shape != arr.shape:
        k.fail(f"weights must be empty or have the shape of arr, {specs.show(arr.shape)}")
    k.check((arr >= 0).all(), "Input arr must be non-negative!")
    amounts = weights.ravel() if weights.size else weights.dtype.type(1)
    bins = np.zeros(int(size) + 1, weights.dtype)
    return scatter(k, bins, k.xp.minimum(arr.ravel(), size), amounts, "add")[:-1]


def _histogram_shape(values: Spec, value_range: Spec, nbins: Spec) -> Shape:
    specs.merge(specs.with_rank(value_range.shape, 1, "value_range"), (2,))
    return _bin_count(nbins, 1, "nbins")


@op(
    "HistogramFixedWidth",
    "values: T, value_range: T, nbins: int32 -> out: dtype",
    "T: index|float32|float64; dtype: index = int32",
    shape=_histogram_shape,
    static=["nbins"],
)
def _histogram(k: Call, values: Array, value_range: Array, nbins: np.ndarray) -> Array:
    low, high, count = value_range[0], value_range[1], int(nbins)
    k.check(low < high, "value_range should satisfy value_range[0] < value_range[1], but got {}", value_range)
    k.check(~k.xp.isnan(values).any(), "Histogram values must not contain NaN")
    step = (high - low).astype(np.float64) / count
    offsets = (k.xp.maximum(values.ravel(), low) - low).astype(np.float64)
    bins = k.xp.minimum(offsets / step, count - 1).astype(np.int32)
    return scatter(k, np.zeros(count, k.dtype()), bins, k.dtype().type(1), "add")


@op(
    "Bucketize",
    "input: T -> output: int32",
    "T: index|float32|float64; boundaries: list(float)",
    shape=specs.like_first,
)
def _bucketize(k: Call, x: Array, *, boundaries: tuple[float, ...]) -> Array:
    if list(boundaries) != sorted(boundaries):
        k.fail(f"Expected sorted boundaries, got {list(boundaries)}")
    dtype = np.float64 if x.dtype == np.float64 else np.float32
    return k.xp.searchsorted(np.array(boundaries, dtype), x.astype(dtype), side="right")


no_gradient("Bincount", "HistogramFixedWidth", "Bucketize")
