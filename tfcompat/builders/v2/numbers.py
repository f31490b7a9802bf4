"""Math whose values TensorFlow 2 changed, and the functions that it added."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.builders.v2.signatures import resigned
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope


def _keeping_nan(extreme: Callable[..., Any]) -> Callable[..., Any]:
    """The op passes on only a NaN in `x`."""

    @functools.wraps(extreme)
    def build(x: Any, y: Any, name: str | None = None) -> Any:
        result = extreme(x, y, name)
        if not result.dtype.is_floating or (isinstance(y, int | float) and not np.isnan(y)):
            return result
        y = convert(y, result.dtype)
        return raw.SelectV2(raw.IsNan(y), y, result)

    return build


maximum, minimum = _keeping_nan(math.maximum), _keeping_nan(math.minimum)
segment_mean, segment_sqrt_n, segment_sum = (
    resigned(function, "data indices segment_ids num_segments name sparse_gradient:", sparse_gradient=False)
    for function in (math.sparse_segment_mean, math.sparse_segment_sqrt_n, math.sparse_segment_sum)
)


@functools.wraps(math.sign)
def sign(x: Any, name: str | None = None) -> Any:
    result = math.sign(x, name)
    if not result.dtype.is_floating or hasattr(result, "dense_shape"):
        return result
    return raw.SelectV2(raw.IsNan(x), raw.StopGradient(x), result)


@functools.wraps(math.truncatediv)
def truncatediv(x: Any, y: Any, name: str | None = None) -> Any:
    quotient = math.truncatediv(x, y, name)
    if not quotient.dtype.is_floating:
        return quotient
    return raw.SelectV2(quotient < 0, raw.Ceil(quotient), raw.Floor(quotient))


@functools.wraps(math.angle)
def angle(input: Any, name: str | None = None) -> Any:
    x: Any = convert(input)
    if not x.dtype.is_floating:
        return math.angle(x, name)
    return array.where_v2(x < 0, convert(np.pi, x.dtype), convert(0, x.dtype), name)


@functools.wraps(math.range)
def range(
    start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None, name: str | None = "range"
) -> Any:
    """Each float is computed from its position, so that roundings do not add up."""
    if limit is None:
        start, limit = 0, start
    if dtype is not None:
        start, limit, delta = (
            math.cast(x, dtype) if hasattr(x, "dtype") else x for x in (start, limit, delta)
        )
    summed = math.range(start, limit, delta, dtype, name)
    if not summed.dtype.is_floating:
        return summed
    first, step = (
        math.cast(x if hasattr(x, "dtype") else convert(x, summed.dtype), summed.dtype)
        for x in (start, delta)
    )
    return raw.StopGradient(first + math.cast(math.range(array.size(summed)), summed.dtype) * step)


def reduce_euclidean_norm(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Any:
    x: Any = convert(input_tensor)
    if not x.dtype.is_floating:
        return math.reduce_euclidean_norm(x, axis, keepdims, name)
    return math.sqrt(math.reduce_sum(x * x, axis, keepdims), name)  # The op has no gradient.


@functools.wraps(math.reduce_variance)
def reduce_variance(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Any:
    x = convert(input_tensor)
    if x.dtype.is_integer:
        raise TypeError(f"Input must be either real or complex. Received integer type {x.dtype.name}.")
    if not x.dtype.is_complex:
        return math.reduce_variance(x, axis, keepdims, name)
    deviations = x - math.reduce_mean(x, axis, True)
    return math.reduce_mean(math.real(deviations * math.conj(deviations)), axis, keepdims, name)


@functools.wraps(math.reduce_std)
def reduce_std(input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None) -> Any:
    return math.sqrt(reduce_variance(input_tensor, axis, keepdims), name)


@functools.wraps(math.divide)
def divide(x: Any, y: Any, name: str | None = None) -> Any:
    """Two plain numbers give a tensor."""
    if not hasattr(x, "get_shape") and not hasattr(y, "get_shape"):
        x = convert(x)
    return math.divide(x, y, name)


def xlog1py(x: Any, y: Any, name: str | None = None) -> Any:
    with name_scope(name, "xlog1py", [x, y]):
        x = convert(x, preferred_dtype=getattr(y, "dtype", None))
        y = convert(y, x.dtype)
        is_zero = raw.Equal(x, 0)
        return x * math.log1p(array.where_v2(is_zero & ~(y > -1), convert(0, x.dtype), y))
