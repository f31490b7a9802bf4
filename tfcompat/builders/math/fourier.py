"""Discrete Fourier transforms over the last one, two or three axes."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.builders import array
from tfcompat.builders.math import sequences
from tfcompat.builders.math.elementwise import named
from tfcompat.framework import context, dtypes, specs
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.static_values import constant_value
from tfcompat.framework.tensor import is_tensor


def _complex(op_type: str) -> Callable[..., Any]:
    def build(input: Any, name: str | None = None) -> Any:
        return emit(op_type, input, name=name)

    return named(build, op_type, op_type.lower())


def _natural_length(x: Any, rank: int, inverse: bool) -> Any:
    if x.sizes is not None and specs.is_known(sizes := x.sizes[-rank:]):
        return constant([*sizes[:-1], max(2 * (sizes[-1] - 1), 0) if inverse else sizes[-1]], dtypes.int32)
    sizes = array.shape(x)[-rank:]
    return array.concat([sizes[:-1], raw.Maximum(2 * (sizes[-1:] - 1), 0)], 0) if inverse else sizes


def _padded(x: Any, length: Any, rank: int, inverse: bool) -> Any:
    """Appends zeros to the axes that are shorter than the transform reads."""
    if x.sizes is not None and 0 in x.sizes:
        return x
    length.shape.assert_is_compatible_with([rank])
    known = constant_value(length)
    if known is not None and x.sizes is not None and specs.is_known(x.sizes[-rank:]):
        needed = [*known[:-1], known[-1] // 2 + 1 if inverse else known[-1]]
        missing = [0] * (len(x.sizes) - rank) + [max(int(n) - m, 0) for n, m in zip(needed, x.sizes[-rank:])]
        return array.pad(x, [[0, n] for n in missing]) if any(missing) else x
    if inverse:
        length = array.concat([length[:-1], length[-1:] // 2 + 1], 0)
    after = array.concat(
        [raw.Fill([array.rank(x) - rank], 0), raw.Maximum(length - array.shape(x)[-rank:], 0)], 0
    )
    padded = array.pad(x, array.stack([array.zeros_like(after), after], axis=1))
    padded.set_shape(x.sizes and x.sizes[:-rank] + (None,) * rank)
    return padded


def precisions(x: Any) -> tuple[Any, Any]:
    """The real and the complex dtype in which to transform `x`. TensorFlow 1 has single precision alone."""
    if context.process.v2_behavior and is_tensor(x) and x.dtype.real_dtype.base_dtype == dtypes.float64:
        return dtypes.float64, dtypes.complex128
    return dtypes.float32, dtypes.complex64


def _real(op_type: str, rank: int, inverse: bool) -> Callable[..., Any]:
    def build(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Any:
        with name_scope(name, op_type.lower(), [input_tensor, fft_length]) as scope:
            real, spectral = precisions(input_tensor)
            x = convert_to_tensor(input_tensor, spectral if inverse else real)
            emit_op = functools.partial(emit, op_type, name=scope, Treal=real, Tcomplex=spectral)
            x.shape.with_rank_at_least(rank)
            if fft_length is None:
                return emit_op(x, _natural_length(x, rank, inverse))
            length = convert_to_tensor(fft_length, dtypes.int32)
            return emit_op(_padded(x, length, rank, inverse), length)

    return named(build, op_type, op_type.lower())


fft = _complex("FFT")
fft2d = _complex("FFT2D")
fft3d = _complex("FFT3D")
ifft = _complex("IFFT")
ifft2d = _complex("IFFT2D")
ifft3d = _complex("IFFT3D")
rfft = _real("RFFT", 1, False)
rfft2d = _real("RFFT2D", 2, False)
rfft3d = _real("RFFT3D", 3, False)
irfft = _real("IRFFT", 1, True)
irfft2d = _real("IRFFT2D", 2, True)
irfft3d = _real("IRFFT3D", 3, True)


def _rolled_by_half(x: Any, axes: Any, sign: int) -> Any:
    x = convert_to_tensor(x)
    rank = array.rank(x)
    axes = sequences.range(rank) if axes is None else constant(np.ravel(axes), dtypes.int32)
    axes = raw.SelectV2(axes < 0, axes + rank, axes)
    return raw.Roll(x, sign * (array.gather(array.shape(x), axes) // 2), axes)


def fftshift(x: Any, axes: Any = None, name: str | None = None) -> Any:
    with name_scope(name, "fftshift"):
        return _rolled_by_half(x, axes, 1)


def ifftshift(x: Any, axes: Any = None, name: str | None = None) -> Any:
    with name_scope(name, "ifftshift"):
        return _rolled_by_half(x, axes, -1)
