"""Discrete Fourier transforms over the last one, two or three axes."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import dtypes, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.gradient_tools import shape_of
from tfcompat.ops.kernel_gradient import gradient_from_kernel


def _complex_transform(name: str, opposite: str, rank: int, inverse: bool) -> None:
    @op(
        name,
        "input: Tcomplex -> output: Tcomplex",
        "Tcomplex: complex = complex64",
        shape=lambda x: specs.with_rank_at_least(x.shape, rank),
    )
    def kernel(k: Call, x: Array) -> Array:
        transform = k.xp.fft.ifftn if inverse else k.xp.fft.fftn
        return transform(x, axes=tuple(range(-rank, 0))) if x.size else x

    @gradient(name)
    def rule(node: Any, grad: Any) -> list[Any]:
        size = raw.Cast(raw.Prod(shape_of(grad, dtypes.int64)[-rank:], 0), DstT=grad.dtype)
        return [emit(opposite, grad) / size if inverse else emit(opposite, grad) * size]


def _halved(lengths: tuple[Any, ...]) -> tuple[Any, ...]:
    """The sizes of a real signal's spectrum, whose last axis leaves out the mirrored half."""
    return (*lengths[:-1], lengths[-1] and lengths[-1] // 2 + 1)


def _real_transform(name: str, rank: int, inverse: bool) -> None:
    def shape(x: Spec, fft_length: Spec) -> Shape:
        specs.merge(specs.with_rank(fft_length.shape, 1, "fft_length"), (rank,))
        sizes, lengths = specs.with_rank_at_least(x.shape, rank), fft_length.as_shape() or (None,) * rank
        return sizes and sizes[:-rank] + (lengths if inverse else _halved(lengths))

    source, result = ("Tcomplex", "Treal") if inverse else ("Treal", "Tcomplex")

    @op(
        name,
        f"input: {source}, fft_length: int32 -> output: {result}",
        "Treal: float32|float64 = float32; Tcomplex: complex = complex64",
        shape=shape,
        static=["fft_length"],
    )
    def kernel(k: Call, x: Array, fft_length: np.ndarray) -> Array:
        lengths = tuple(fft_length.tolist())
        needed, produced = (_halved(lengths), lengths) if inverse else (lengths, _halved(lengths))
        for axis, least in enumerate(needed, x.ndim - rank):
            if 0 < x.shape[axis] < least:
                k.fail(
                    f"Input dimension {axis} must have length of at least {least} but got: {x.shape[axis]}"
                )
        if not x.size or 0 in lengths:
            return np.zeros(x.shape[:-rank] + produced, k.dtype())
        x = x[(..., *map(slice, needed))]
        return (k.xp.fft.irfftn if inverse else k.xp.fft.rfftn)(x, lengths, tuple(range(-rank, 0)))

    gradient_from_kernel(name)


for _rank, _suffix in enumerate(["", "2D", "3D"], 1):
    _complex_transform(f"FFT{_suffix}", f"IFFT{_suffix}", _rank, False)
    _complex_transform(f"IFFT{_suffix}", f"FFT{_suffix}", _rank, True)
    _real_transform(f"RFFT{_suffix}", _rank, False)
    _real_transform(f"IRFFT{_suffix}", _rank, True)
