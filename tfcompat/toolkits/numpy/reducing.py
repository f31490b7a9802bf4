"""Sums, extremes, statistics and products of matrices."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.builders import array as _array
from tfcompat.builders import math as _math
from tfcompat.toolkits.numpy import arranging as _arranging
from tfcompat.toolkits.numpy.promotion import as_bool, asarray, inexact, no_out, promoted, rank


def _widened(a: Any, dtype: Any) -> Any:
    a = asarray(a, dtype)
    return asarray(a, np.int64) if dtype is None and (a.dtype.is_integer or a.dtype.is_bool) else a


def _total(reduce: Callable[..., Any], for_nan: int | None = None) -> Callable[..., Any]:
    def total(a: Any, axis: Any = None, dtype: Any = None, keepdims: Any = None) -> Any:
        a = _widened(a, dtype)
        if for_nan is not None and a.dtype.is_floating:
            a = _arranging.where(_math.is_nan(a), for_nan, a)
        return reduce(a, axis, bool(keepdims))

    return total


sum, prod = _total(_math.reduce_sum), _total(_math.reduce_prod)
nansum, nanprod = _total(_math.reduce_sum, 0), _total(_math.reduce_prod, 1)


def all(a: Any, axis: Any = None, keepdims: Any = None) -> Any:
    return _math.reduce_all(as_bool(a), axis, bool(keepdims))


def any(a: Any, axis: Any = None, keepdims: Any = None) -> Any:
    return _math.reduce_any(as_bool(a), axis, bool(keepdims))


def max(a: Any, axis: Any = None, keepdims: Any = None) -> Any:
    return (any if asarray(a).dtype.is_bool else _math.reduce_max)(asarray(a), axis, bool(keepdims))


def min(a: Any, axis: Any = None, keepdims: Any = None) -> Any:
    return (all if asarray(a).dtype.is_bool else _math.reduce_min)(asarray(a), axis, bool(keepdims))


def amax(a: Any, axis: Any = None, out: Any = None, keepdims: Any = None) -> Any:
    no_out(out)
    return max(a, axis, keepdims)


def amin(a: Any, axis: Any = None, out: Any = None, keepdims: Any = None) -> Any:
    no_out(out)
    return min(a, axis, keepdims)


def ptp(a: Any, axis: Any = None, keepdims: Any = None) -> Any:
    return max(a, axis, keepdims) - min(a, axis, keepdims)


def argmax(a: Any, axis: Any = None) -> Any:
    return _math.argmax(*_arranging._or_flat(_widened(a, None), axis))


def argmin(a: Any, axis: Any = None) -> Any:
    return _math.argmin(*_arranging._or_flat(_widened(a, None), axis))


def cumsum(a: Any, axis: Any = None, dtype: Any = None) -> Any:
    return _math.cumsum(*_arranging._or_flat(_widened(a, dtype), axis))


def cumprod(a: Any, axis: Any = None, dtype: Any = None) -> Any:
    return _math.cumprod(*_arranging._or_flat(_widened(a, dtype), axis))


def count_nonzero(a: Any, axis: Any = None) -> Any:
    return sum(as_bool(a), axis)


def mean(a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: Any = None) -> Any:
    no_out(out)
    return _math.reduce_mean(inexact(a) if dtype is None else asarray(a, dtype), axis, bool(keepdims))


def nanmean(a: Any, axis: Any = None, dtype: Any = None, keepdims: Any = None) -> Any:
    a = inexact(asarray(a, dtype))
    return nansum(a, axis, None, keepdims) / sum(~_math.is_nan(abs(a)), axis, a.dtype, keepdims)


def var(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, ddof: int = 0, keepdims: Any = None
) -> Any:
    no_out(out)
    a = inexact(asarray(a, dtype))
    deviations = a - mean(a, axis, keepdims=True)
    squares = _math.real(deviations * _math.conj(deviations))
    return sum(squares, axis, None, keepdims) / (sum(_array.ones_like(squares), axis, None, keepdims) - ddof)


def std(a: Any, axis: Any = None, keepdims: Any = None) -> Any:
    return _math.sqrt(var(a, axis, keepdims=keepdims))


def average(a: Any, axis: int | None = None, weights: Any = None, returned: bool = False) -> Any:
    a, weights = map(inexact, promoted(a, _array.ones_like(asarray(a)) if weights is None else weights))
    if rank(weights) != rank(a):
        if axis is None or rank(weights) != 1:
            raise ValueError("`weights` must have the shape of `a`, or be a vector along `axis`.")
        weights = _arranging.moveaxis(weights[(..., *[None] * (rank(a) - 1))], 0, axis)
    whole = sum(_array.broadcast_to(weights, _array.shape(a)), axis)
    result = sum(a * weights, axis) / whole
    return (result, whole) if returned else result


def array_equal(a1: Any, a2: Any) -> Any:
    a1, a2 = promoted(a1, a2)
    if not a1.shape.is_compatible_with(a2.shape):
        return asarray(False)
    count = _math.minimum(_array.size(a1), _array.size(a2))
    same = _math.equal(_arranging.ravel(a1)[:count], _arranging.ravel(a2)[:count])
    return all(same) & all(_math.equal(_array.shape(a1), _array.shape(a2)))


def trace(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Any:
    return sum(_arranging.diagonal(a, offset, axis1, axis2), -1, dtype or asarray(a).dtype)


def tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    a, b = promoted(a, b)
    return _math.tensordot(a, b, axes)


def dot(a: Any, b: Any) -> Any:
    a, b = promoted(a, b)
    return tensordot(a, b, [[-1], [-2 if rank(b) > 1 else -1]]) if rank(a) and rank(b) else a * b


def inner(a: Any, b: Any) -> Any:
    a, b = promoted(a, b)
    return tensordot(a, b, [[-1], [-1]]) if rank(a) and rank(b) else a * b


def outer(a: Any, b: Any) -> Any:
    a, b = map(_arranging.ravel, promoted(a, b))
    return a[:, None] * b


def vdot(a: Any, b: Any) -> Any:
    return dot(_math.conj(_arranging.ravel(a)), _arranging.ravel(b))


def matmul(x1: Any, x2: Any) -> Any:
    x1, x2 = promoted(x1, x2)
    return dot(x1, x2) if 1 in (x1.shape.rank, x2.shape.rank) else _math.matmul(x1, x2)


def kron(a: Any, b: Any) -> Any:
    a, b = promoted(a, b)
    count = rank(a) if rank(a) > rank(b) else rank(b)
    a, b = (x[(*[None] * (count - rank(x)), ...)] for x in (a, b))
    whole = a[(*[slice(None), None] * count, ...)] * b[(*[None, slice(None)] * count, ...)]
    return _array.reshape(whole, _array.shape(a) * _array.shape(b))


def cross(a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None) -> Any:
    if axis is not None:
        axisa = axisb = axisc = axis
    sides = [
        _arranging.moveaxis(x, along, -1) for x, along in zip(promoted(a, b), (axisa, axisb), strict=True)
    ]
    lengths = [x.shape.as_list()[-1] for x in sides]
    padded = (_array.pad(x, [[0, 0]] * (rank(x) - 1) + [[0, int(n == 2)]]) for x, n in zip(sides, lengths))
    product = _math.cross(*_arranging.broadcast_arrays(*padded))
    return product[..., 2] if lengths == [2, 2] else _arranging.moveaxis(product, -1, axisc)


def einsum(
    subscripts: str, *operands: Any, dtype: Any = None, casting: str = "safe", optimize: Any = False
) -> Any:
    """The order of the contractions is the op's choice, whatever `optimize` says."""
    if casting not in ("safe", "no"):
        raise ValueError(f"`casting` must be 'safe' or 'no', not {casting!r}.")
    tensors = promoted(*operands) if casting == "safe" else map(asarray, operands)
    return _math.einsum(subscripts, *[asarray(x, dtype) for x in tensors])
