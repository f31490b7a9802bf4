"""Discrete cosine transforms of the last axis, scaled as SciPy's are and computed by real FFTs."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.builders.math.fourier import precisions
from tfcompat.builders.signal.sizes import fitted, scalar, size_of
from tfcompat.framework import context
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.scopes import name_scope


def _twiddles(size: Any, sign: int, dtype: Any) -> Any:
    """The phases of a shift by half a sample."""
    positions = math.cast(math.range(size), dtype)
    angles = positions * (sign * np.pi / 2) / math.cast(size, dtype)
    return math.complex(math.cos(angles), math.sin(angles))


def _norms(dtype: Any, size: Any, first: float, others: float) -> Any:
    weights = math.cast(array.one_hot(0, size, first, others), dtype)
    return math.rsqrt(weights * math.cast(size, dtype))


def _first(x: Any, size: Any, is_orthonormal: bool) -> Any:
    return math.real(math.rfft(array.concat([x, x[..., -2:0:-1]], -1)))


def _second(x: Any, size: Any, is_orthonormal: bool) -> Any:
    result = 2 * math.real(math.rfft(x, [2 * size])[..., :size] * _twiddles(size, -1, x.dtype))
    return result * _norms(x.dtype, size, 4.0, 2.0) if is_orthonormal else result


def _third(x: Any, size: Any, is_orthonormal: bool) -> Any:
    if is_orthonormal:
        x *= _norms(x.dtype, size, 1.0, 2.0)
    spectrum = math.cast(x, precisions(x)[1]) * _twiddles(size, 1, x.dtype)
    return math.irfft(spectrum, [2 * size])[..., :size] * math.cast(2 * size, x.dtype)


def _fourth(x: Any, size: Any, is_orthonormal: bool) -> Any:
    result = _second(x, 2 * size, False)[..., 1::2]
    return result * _norms(x.dtype, size, 2.0, 2.0) if is_orthonormal else result


_TRANSFORMS = {1: _first, 2: _second, 3: _third, 4: _fourth}


def dct(
    input: Any, type: int = 2, n: Any = None, axis: int = -1, norm: str | None = None, name: str | None = None
) -> Any:
    if axis != -1:
        raise NotImplementedError(f"A cosine transform works on axis -1 alone, not on {axis}")
    if type not in _TRANSFORMS or (type == 4 and not context.process.v2_behavior):
        raise ValueError(f"The type of a cosine transform is 1, 2, 3 or, in TensorFlow 2, 4; not {type!r}")
    if norm not in (None, "ortho") or (norm and type == 1):
        raise ValueError(f"norm={norm!r} is not available for type {type}; types from 2 on take 'ortho'")
    if n is not None and n < 1:
        raise ValueError(f"n must be positive or None, not {n}")
    with name_scope(name, "dct", [input]):
        x = convert_to_tensor(input) if hasattr(input, "dtype") else input
        x = convert_to_tensor(x, precisions(x)[0])
        x.shape.with_rank_at_least(1)
        if type == 1 and x.sizes is not None and x.sizes[-1] in (0, 1):
            raise ValueError("A cosine transform of type 1 needs at least two samples")
        if n is not None:
            x = fitted(x, scalar(n, "n"))
        result = _TRANSFORMS[type](x, size_of(x, -1), norm is not None)
        result.set_shape(x.shape)
        return result


def idct(
    input: Any, type: int = 2, n: Any = None, axis: int = -1, norm: str | None = None, name: str | None = None
) -> Any:
    """Without `norm`, the result is the inverse only up to a factor."""
    return dct(input, {2: 3, 3: 2}.get(type, type), n, axis, norm, name)
