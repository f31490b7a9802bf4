"""New arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array as _array
from tfcompat.builders import math as _math
from tfcompat.builders.v2 import arrays as _diagonals
from tfcompat.toolkits.numpy.promotion import asarray, inexact, promoted, rank, result_type

asanyarray = ascontiguousarray = asarray


def _sizes(shape: Any) -> Any:
    return _array.reshape(asarray(shape.as_list() if hasattr(shape, "as_list") else shape, np.int32), [-1])


def array(val: Any, dtype: Any = None, copy: bool = True, ndmin: int = 0) -> Any:
    """A tensor never changes, so `copy` cannot matter."""
    x = asarray(val, dtype)
    return x[(None,) * (ndmin - rank(x))] if ndmin and ndmin > rank(x) else x


def copy(a: Any) -> Any:
    return _array.identity(asarray(a))


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    return _array.broadcast_to(asarray(fill_value, dtype), _sizes(shape))


def full_like(
    a: Any, fill_value: Any, dtype: Any = None, order: str = "K", subok: bool = True, shape: Any = None
) -> Any:
    if order != "K" or not subok or shape is not None:
        raise ValueError("`full_like` supports none of `order`, `subok` and `shape`.")
    return full(_array.shape(asarray(a)), fill_value, dtype or asarray(a).dtype)


def zeros(shape: Any, dtype: Any = float) -> Any:
    return full(shape, 0, dtype or float)


def ones(shape: Any, dtype: Any = float) -> Any:
    return full(shape, 1, dtype or float)


def zeros_like(a: Any, dtype: Any = None) -> Any:
    return full_like(a, 0, dtype)


def ones_like(a: Any, dtype: Any = None) -> Any:
    return full_like(a, 1, dtype)


empty, empty_like = zeros, zeros_like


def _offsets(rows: Any, columns: Any) -> Any:
    return _math.range(rows if columns is None else columns) - _math.range(rows)[:, None]


def eye(N: Any, M: Any = None, k: int = 0, dtype: Any = float) -> Any:
    return asarray(_math.equal(_offsets(N, M), k), dtype or float)


def identity(n: Any, dtype: Any = float) -> Any:
    return eye(n, dtype=dtype)


def tri(N: Any, M: Any = None, k: int = 0, dtype: Any = None) -> Any:
    return asarray(_offsets(N, M) <= k, dtype or float)


def _triangle(m: Any, keeps: Any) -> Any:
    m = asarray(m)
    m.shape.with_rank_at_least(2)
    return _array.where_v2(keeps(_offsets(_array.shape(m)[-2], _array.shape(m)[-1])), m, _array.zeros_like(m))


def tril(m: Any, k: int = 0) -> Any:
    return _triangle(m, lambda offsets: offsets <= k)


def triu(m: Any, k: int = 0) -> Any:
    return _triangle(m, lambda offsets: offsets >= k)


def diag(v: Any, k: int = 0) -> Any:
    v = asarray(v)
    if rank(v) not in (1, 2):
        raise ValueError(f"`diag` takes a vector or a matrix, not shape {v.shape}")
    return (_diagonals.diag if rank(v) == 1 else _diagonals.diag_part)(v, k=k)


def diagflat(v: Any, k: int = 0) -> Any:
    return diag(_array.reshape(asarray(v), [-1]), k)


def diag_indices(n: int, ndim: int = 2) -> tuple[Any, ...]:
    return (_math.range(n),) * ndim


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    start, stop = (0, start) if stop is None else (start, stop)
    kind = result_type(dtype) if dtype else result_type(start, stop, step)
    start, stop, step = promoted(start, stop, step)
    count = asarray(_math.maximum(_math.ceil(inexact(stop - start) / inexact(step)), 0), np.int64)
    return asarray(start + asarray(_math.range(count), start.dtype) * step, kind)


def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = float,
    axis: int = 0,
) -> Any:
    if num < 0:
        raise ValueError(f"The number of samples must not be negative, but is {num}.")
    start, stop = (_array.expand_dims(inexact(asarray(x, dtype)), axis) for x in promoted(start, stop))
    gaps = num - 1 if endpoint else num
    step, along = (stop - start) / max(gaps, 1), [1] * max(rank(start), rank(stop))
    along[axis] = num
    places = np.arange(num).reshape(along)
    values = _array.where_v2((places == gaps) & (gaps > 0), stop, start + step * asarray(places, step.dtype))
    values = asarray(_math.floor(values) if dtype and result_type(dtype).is_integer else values, dtype)
    return (values, _array.squeeze(step if gaps > 0 else step * np.nan, axis)) if retstep else values


def logspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    base: Any = 10.0,
    dtype: Any = None,
    axis: int = 0,
) -> Any:
    powers = linspace(start, stop, num, endpoint, dtype=None, axis=axis)
    return asarray(asarray(base, powers.dtype) ** powers, dtype)


def geomspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, dtype: Any = None, axis: int = 0
) -> Any:
    start, stop = map(inexact, promoted(start, stop))
    side = _math.sign(start)
    sizes = logspace(_math.log(start / side), _math.log(stop / side), num, endpoint, np.e, axis=axis)
    return asarray(sizes * _array.expand_dims(side, axis), dtype)


def vander(x: Any, N: int | None = None, increasing: bool = False) -> Any:
    x = asarray(x)
    x.shape.assert_has_rank(1)
    powers = asarray(_math.range(_array.size(x) if N is None else N), x.dtype)
    return x[:, None] ** (powers if increasing else powers[::-1])


def meshgrid(*xi: Any, indexing: str = "xy", sparse: bool = False, copy: bool = True) -> list[Any]:
    if sparse or not copy:
        raise ValueError("`meshgrid` supports neither `sparse=True` nor `copy=False`.")
    return _array.meshgrid(*map(asarray, xi), indexing=indexing)


def ix_(*args: Any) -> list[Any]:
    vectors = [_array.where(x)[:, 0] if x.dtype.is_bool else x for x in map(asarray, args)]
    return [_array.reshape(x, [-1 if j == i else 1 for j in range(len(args))]) for i, x in enumerate(vectors)]
