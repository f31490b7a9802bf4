"""Moments, and other summaries of a tensor's values."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math
from tfcompat.builders.arguments import renamed
from tfcompat.framework import dtypes, specs
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.tensor import is_tensor


def _finished(mean: Any, variance: Any, axes: Any, keepdims: Any, dtype: dtypes.DType) -> tuple[Any, Any]:
    if not keepdims:
        # Squeeze takes its axes as an attr; a sum over axes of length one drops them just as well.
        drop: Any = math.reduce_sum if is_tensor(axes) else array.squeeze
        mean, variance = drop(mean, axes), drop(variance, axes)
    return math.cast(mean, dtype), math.cast(variance, dtype)


def moments(
    x: Any, axes: Any, shift: Any = None, name: str | None = None, keep_dims: Any = None, keepdims: Any = None
) -> tuple[Any, Any]:
    """The mean and the biased variance. They are computed in two passes, so `shift` has no use."""
    keepdims = renamed(keepdims=keepdims, keep_dims=keep_dims)
    with name_scope(name, "moments", [x, axes]):
        x = convert_to_tensor(x, name="x")
        dtype = x.dtype.base_dtype
        if dtype is dtypes.float16:
            x = math.cast(x, dtypes.float32)
        mean = math.reduce_mean(x, axes, keepdims=True, name="mean")
        squares = math.squared_difference(x, array.stop_gradient(mean))
        variance = math.reduce_mean(squares, axes, keepdims=True, name="variance")
        return _finished(mean, variance, axes, keepdims, dtype)


def weighted_moments(
    x: Any,
    axes: Any,
    frequency_weights: Any,
    name: str | None = None,
    keep_dims: Any = None,
    keepdims: Any = None,
) -> tuple[Any, Any]:
    keepdims = renamed(keepdims=keepdims, keep_dims=keep_dims)
    with name_scope(name, "weighted_moments", [x, frequency_weights, axes]):
        x, weights = (
            convert_to_tensor(x, name="x"),
            convert_to_tensor(frequency_weights, name="frequency_weights"),
        )
        dtype = x.dtype.base_dtype
        if dtype is dtypes.float16:
            x = math.cast(x, dtypes.float32)
        weights = math.cast(weights, x.dtype.base_dtype)
        total = math.reduce_sum(weights * x, axes, keepdims=True, name="weighted_input_sum")
        weight = math.reduce_sum(weights + array.zeros_like(x), axes, keepdims=True, name="sum_of_weights")
        inverse = math.reciprocal(weight, name="inv_weight_sum")
        mean = math.multiply(total, inverse)
        squares = weights * math.squared_difference(x, mean)
        variance = math.multiply(
            math.reduce_sum(squares, axes, keepdims=True, name="weighted_distsq"), inverse
        )
        return _finished(mean, variance, axes, keepdims, dtype)


def sufficient_statistics(
    x: Any, axes: Any, shift: Any = None, keep_dims: Any = None, name: str | None = None, keepdims: Any = None
) -> tuple[Any, Any, Any, Any]:
    """The count, the sum and the sum of squares of `x - shift`, and the shift."""
    axes, keepdims = sorted(set(axes)), bool(renamed(keepdims=keepdims, keep_dims=keep_dims))
    with name_scope(name, "sufficient_statistics", [x, shift]):
        x = convert_to_tensor(x, name="x")
        known = specs.size(x.sizes and [x.sizes[axis] for axis in axes])
        if known is None:
            rank = x.shape.ndims or array.rank(x)
            sizes = array.gather(math.cast(array.shape(x), x.dtype), [a + rank if a < 0 else a for a in axes])
            count = math.reduce_prod(sizes, name="count")
        else:
            count = constant(known, x.dtype)
        if shift is None:
            values, squares = x, math.square(x)
        else:
            shift = convert_to_tensor(shift, name="shift")
            values, squares = math.subtract(x, shift), math.squared_difference(x, shift)
        total = math.reduce_sum(values, axes, keepdims=keepdims, name="mean_ss")
        return count, total, math.reduce_sum(squares, axes, keepdims=keepdims, name="var_ss"), shift


def normalize_moments(
    counts: Any, mean_ss: Any, variance_ss: Any, shift: Any, name: str | None = None
) -> Any:
    """The mean and variance from what `sufficient_statistics` gives."""
    with name_scope(name, "normalize", [counts, mean_ss, variance_ss, shift]):
        inverse = math.reciprocal(counts, name="divisor")
        offset = math.multiply(mean_ss, inverse, name="mean" if shift is None else "shifted_mean")
        mean = offset if shift is None else math.add(offset, shift, name="mean")
        return mean, math.subtract(math.multiply(variance_ss, inverse), math.square(offset), name="variance")


def zero_fraction(value: Any, name: str | None = None) -> Any:
    """NaN for an empty tensor."""
    with name_scope(name, "zero_fraction", [value]):
        value = convert_to_tensor(value, name="value")
        zeros = math.reduce_sum(math.cast(math.equal(value, array.zeros([], value.dtype)), dtypes.int64))
        size = array.size(value, out_type=dtypes.int64)
        return array.identity(math.cast(zeros, dtypes.float32) / math.cast(size, dtypes.float32), "fraction")


def l2_loss(t: Any, name: str | None = None) -> Any:
    """Half the sum of squares."""
    return raw.L2Loss(t, name=name)


def top_k(input: Any, k: Any = 1, sorted: bool = True, name: str | None = None) -> Any:
    """Values and indices along the last axis; of equal values, the first comes first."""
    return raw.TopKV2(input, k, sorted=sorted, name=name)


def in_top_k(predictions: Any, targets: Any, k: Any, name: str | None = None) -> Any:
    with name_scope(name, "in_top_k"):
        if not is_tensor(targets):
            targets = convert_to_tensor(targets, name="targets")
        return raw.InTopKV2(predictions, targets, k, name=name)


def nth_element(input: Any, n: Any, reverse: bool = False, name: str | None = None) -> Any:
    return raw.NthElement(input, n, reverse=reverse, name=name)
