"""Data formats, and the geometry of a window that slides over an array."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfcompat.framework.call import Array, Call
from tfcompat.framework.specs import ShapeError, Size, Spec
from tfcompat.framework.static_values import TensorView
from tfcompat.ops.backend import fenced, jnp, lax

Pads = tuple[int, int]


def is_building(x: Spec) -> bool:
    """TensorFlow refuses some shapes while building that its kernels accept."""
    return isinstance(x, TensorView)


def channel_axis(data_format: str, rank: int) -> int:
    return 1 if data_format.startswith("NC") else rank - 1


def other_axes(data_format: str, rank: int) -> tuple[int, ...]:
    """The batch axis, then the spatial ones."""
    return tuple(axis for axis in range(rank) if axis != channel_axis(data_format, rank))


def along_channels(vector: Array, data_format: str, rank: int) -> Array:
    """Shapes one value for each channel so that it broadcasts."""
    return vector.reshape(vector.shape + (1,) * (rank - 1 - channel_axis(data_format, rank)))


def check_steps(rank: int, **settings: Sequence[int]) -> None:
    for name, values in settings.items():
        if len(values) != rank:
            raise ShapeError(f"`{name}` must have {rank} values, but got {len(values)}")
        if min(values) < 1:
            raise ShapeError(f"`{name}` must be > 0, but got {list(values)}")


def output_size(
    length: Size, size: Size, stride: int, dilation: int, pads: Pads | None, *, strict: bool
) -> Size:
    """How many places a window takes along one axis. `pads` is None for SAME padding."""
    if length is None or pads is None:
        return length and -(-length // stride)
    if size is None:
        return None
    length, extent = length + sum(pads), (size - 1) * dilation + 1
    if length >= extent:
        return (length - extent) // stride + 1
    if strict or extent - length >= 2 * stride:
        raise ShapeError(f"Negative dimension size caused by subtracting {extent} from {length}")
    return 0


class Axis(NamedTuple):
    """A window's path along one axis: the first of its `places` starts `before` ahead of the array."""

    length: int
    size: int
    stride: int
    dilation: int
    places: int
    before: int

    @classmethod
    def of(cls, length: int, size: int, stride: int, dilation: int, pads: Pads | None) -> Axis:
        axis = cls(
            length,
            size,
            stride,
            dilation,
            output_size(length, size, stride, dilation, pads, strict=False) or 0,
            0,
        )
        return axis._replace(before=max(axis.after, 0) // 2 if pads is None else pads[0])

    @property
    def span(self) -> int:
        """From the start of the first place to just past the start of the last."""
        return (self.places - 1) * self.stride + 1

    @property
    def after(self) -> int:
        """Negative if the last place stops short of the array's end."""
        return self.span + (self.size - 1) * self.dilation - self.before - self.length

    @property
    def starts(self) -> np.ndarray:
        return np.arange(self.places) * self.stride - self.before


def whole(length: int) -> Axis:
    """An axis that the window does not slide along."""
    return Axis(length, 1, 1, 1, length, 0)


class Window:
    """A tap is one offset within the window. It picks one input for every place."""

    def __init__(self, axes: Iterable[Axis]) -> None:
        self.axes = tuple(axes)
        self.lengths, self.sizes, self.strides, self.dilations, self.counts, _ = zip(*self.axes)
        self.pads = [(axis.before, max(axis.after, 0)) for axis in self.axes]
        self.pooled_axes = tuple(axis for axis, size in enumerate(self.sizes) if size > 1)
        self.tap_count = math.prod(self.sizes)

    @property
    def is_global(self) -> bool:
        """Whether each axis is either left alone or covered whole by one place."""
        return all(a.size == a.stride == 1 or (a.size == a.length and a.places == 1) for a in self.axes)

    def _slices(self) -> Iterator[tuple[slice, ...]]:
        along = [
            [slice(i * a.dilation, i * a.dilation + a.span, a.stride) for i in range(a.size)]
            for a in self.axes
        ]
        return itertools.product(*along)

    def padded(self, k: Call, x: Array, fill: Any) -> Array:
        return k.xp.pad(x, self.pads, constant_values=fill) if any(map(any, self.pads)) else x

    def taps(self, k: Call, x: Array, fill: Any = 0) -> Iterator[Array]:
        """What each tap picks, in row-major order."""
        x = self.padded(k, x, fill)
        for where in self._slices():
            # Indexing with a step would become a gather.
            yield lax.slice(x, *zip(*[(s.start, s.stop, s.step) for s in where])) if k.traced else x[where]

    def spread(self, k: Call, parts: Iterable[Array], dtype: np.dtype) -> Array:
        """The reverse of `taps`: sums each tap's values at the inputs that it picked."""
        if k.traced:
            total = jnp.zeros(self.lengths, dtype)
            for where, part in zip(self._slices(), parts):
                margins = [
                    (s.start - a.before, a.length + a.before - s.stop, a.stride - 1)
                    for s, a in zip(where, self.axes)
                ]
                total = total + lax.pad(part, np.zeros((), dtype), margins)
            return total
        total = np.zeros([n + sum(pads) for n, pads in zip(self.lengths, self.pads)], dtype)
        for where, part in zip(self._slices(), parts):
            total[where] += part
        return total[tuple(slice(a.before, a.before + a.length) for a in self.axes)]

    def grid(self, along: Iterable[np.ndarray]) -> list[np.ndarray]:
        """Shapes one vector for each axis so that they broadcast against each other."""
        rank = len(self.axes)
        return [vector.reshape([-1] + [1] * (rank - 1 - axis)) for axis, vector in enumerate(along)]

    def winners(self, k: Call, taps: Iterator[Array]) -> Array:
        """For each place, the number of the first tap that holds the maximum. Padding never wins."""
        dtype = np.dtype(np.int8 if self.tap_count < 128 else np.int32)
        first_inside = self.grid(
            -(np.minimum(a.starts, 0) // a.dilation) if a.before else np.zeros(1, int) for a in self.axes
        )
        winner = np.ravel_multi_index(first_inside, self.sizes, mode="clip").astype(dtype)
        best = next(taps)
        for number, tap in enumerate(taps, 1):
            winner, best = k.xp.where(tap > best, dtype.type(number), winner), k.xp.maximum(best, tap)
        winner = k.xp.broadcast_to(winner, self.counts)
        # Without the barrier, XLA repeats the whole search in every use of the result.
        return fenced(winner)

    def shares(self, k: Call, winners: Array, grad: Array) -> Iterator[Array]:
        """For each tap, the gradient of the places that it won."""
        return (k.xp.where(winners == number, grad, 0) for number in range(self.tap_count))


def lowest(dtype: np.dtype) -> Any:
    return np.array(np.iinfo(dtype).min if dtype.kind in "iu" else -np.inf, dtype)
