"""Initializers for convolutions that keep the norm of their input (Xiao et al., 2018)."""

from __future__ import annotations

import functools
import itertools
import operator
from typing import Any, ClassVar

from tfcompat.builders import array, linalg, math, random
from tfcompat.builders.initializers import Configured, float_dtype, orthonormal_columns
from tfcompat.framework import dtypes
from tfcompat.framework.emit import raw

Taps = dict[tuple[int, ...], Any]  # A matrix for each place in the window.


def _sizes(shape: Any, ranks: tuple[int, ...]) -> list[int]:
    sizes = [int(size) for size in shape]
    if len(sizes) not in ranks:
        raise ValueError(f"The tensor to initialize must have rank {' or '.join(map(str, ranks))}: {sizes}")
    if sizes[-2] > sizes[-1]:
        raise ValueError(f"In_filters cannot be greater than out_filters: {sizes}")
    return sizes


class _Seeded(Configured):
    _settings = ("gain", "seed")

    def __init__(self, gain: Any = 1.0, seed: Any = None, dtype: Any = dtypes.float32) -> None:
        self.gain, self.seed, self.dtype = gain, seed, float_dtype(dtype)


class ConvolutionDeltaOrthogonal(_Seeded):
    """An orthogonal matrix in the middle of the window, and zeros around it."""

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        *window, inputs, outputs = sizes = _sizes(shape, (3, 4, 5))
        dtype = self._dtype(dtype)
        middle = orthonormal_columns(outputs, outputs, dtype, self.seed)[:inputs, :] * math.cast(
            self.gain, dtype
        )
        return raw.ScatterNd([[(size - 1) // 2 for size in window]], array.expand_dims(middle, 0), sizes)


def _convolve(first: Taps, second: Taps) -> Taps:
    result: Taps = {}
    for (here, a), (there, b) in itertools.product(first.items(), second.items()):
        place, term = tuple(map(operator.add, here, there)), math.matmul(a, b)
        result[place] = result[place] + term if place in result else term
    return result


def _stacked(taps: Taps, window: list[int], place: tuple[int, ...] = ()) -> Any:
    if not window:
        return taps[place]
    return array.stack([_stacked(taps, window[1:], (*place, i)) for i in range(window[0])])


class ConvolutionOrthogonal(_Seeded):
    """A product of two-tap filters, each of which splits the channels by a random projection."""

    _spatial_rank: ClassVar[int]
    _projection_tap = 0

    def _next_seed(self) -> Any:
        seed = self.seed
        if seed:
            self.seed += 1
        return seed

    def _two_taps(self, axis: int, size: int, dtype: Any) -> Taps:
        basis = orthonormal_columns(size, size, dtype, self._next_seed())
        chosen = basis * math.cast(random.random_normal([size], seed=self._next_seed()) > 0, dtype)
        projection = math.matmul(chosen, chosen, transpose_b=True)
        rest = linalg.eye(size, dtype=dtype) - projection
        pair = (rest, projection) if self._projection_tap else (projection, rest)
        return {tuple(tap * (i == axis) for i in range(self._spatial_rank)): pair[tap] for tap in (0, 1)}

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        *window, inputs, outputs = _sizes(shape, (self._spatial_rank + 2,))
        if len(set(window)) > 1:
            raise ValueError(f"Kernel sizes must be equal, not {window}.")
        dtype = self._dtype(dtype)
        first = orthonormal_columns(outputs, outputs, dtype, self._next_seed())[:inputs, :]
        axes = list(range(len(window))) * (window[0] - 1)
        filters = [{(0,) * len(window): first}, *[self._two_taps(axis, outputs, dtype) for axis in axes]]
        return _stacked(functools.reduce(_convolve, filters), window) * math.cast(self.gain, dtype)


class ConvolutionOrthogonal1D(ConvolutionOrthogonal):
    _spatial_rank = 1


class ConvolutionOrthogonal2D(ConvolutionOrthogonal):
    _spatial_rank = 2


class ConvolutionOrthogonal3D(ConvolutionOrthogonal):
    _spatial_rank = 3
    _projection_tap = 1
