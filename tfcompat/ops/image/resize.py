"""Resizing on TensorFlow's grids, one axis at a time.

Positions and weights are worked out in NumPy and in single precision, so they round as TensorFlow's do.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.backend import jnp, lax
from tfcompat.ops.gradient_tools import shape_of
from tfcompat.ops.nn.attrs import emit_like
from tfcompat.ops.nn.precision import widened

_CUBIC_STEPS = 1024  # TensorFlow reads cubic weights from a table with this many steps to a pixel.
_MOST_TAPS = 12  # With more, one matrix product is cheaper than a gather for each.
_HALF = np.float32(0.5)


class Grid(NamedTuple):
    """Maps `new_length` new pixels onto `length` old ones."""

    length: int
    new_length: int
    align_corners: bool
    half_pixel_centers: bool

    @property
    def scale(self) -> np.float32:
        shrink = self.align_corners and self.new_length > 1
        return np.float32(self.length - shrink) / np.float32(self.new_length - shrink)

    def positions(self, recentre: bool = True) -> np.ndarray:
        steps = np.arange(self.new_length, dtype=np.float32)
        return (
            (steps + _HALF) * self.scale - _HALF * recentre if self.half_pixel_centers else steps * self.scale
        )

    def clipped(self, indices: np.ndarray) -> np.ndarray:
        return np.clip(indices, 0, self.length - 1).astype(np.int32)


class Taps(NamedTuple):
    """A row for each new pixel: the old pixels that it mixes, and their weights."""

    indices: np.ndarray
    weights: np.ndarray

    def transposed(self, length: int) -> Taps:
        new, tap = np.nonzero(self.weights)
        order = np.argsort(self.indices[new, tap], kind="stable")
        new, tap = new[order], tap[order]
        old = self.indices[new, tap]
        slot = np.arange(len(old)) - np.searchsorted(old, old)
        indices, weights = (np.zeros((length, slot.max(initial=0) + 1), t) for t in (np.int32, np.float32))
        indices[old] = new[
            :, None
        ]  # Spare slots name a pixel that is used anyway, so NaN spreads no further.
        indices[old, slot], weights[old, slot] = new, self.weights[new, tap]
        return Taps(indices, weights)

    def mix(self, k: Call, x: Array, axis: int) -> Array:
        count, taps = self.indices.shape
        if taps > _MOST_TAPS:
            matrix = np.zeros((x.shape[axis], count), x.dtype)
            np.add.at(matrix, (self.indices, np.arange(count)[:, None]), self.weights)
            dot: Any = (
                functools.partial(jnp.tensordot, precision=lax.Precision.HIGHEST)
                if k.traced
                else np.tensordot
            )
            return k.xp.moveaxis(dot(x, matrix, (axis, 0)), -1, axis)
        terms = (_take(k, x, i, axis) * _along(w, axis) for i, w in zip(self.indices.T, self.weights.T))
        return functools.reduce(operator.add, terms)


def _take(k: Call, x: Array, indices: np.ndarray, axis: int) -> Array:
    return k.xp.take(x, indices, axis, mode="clip")


def _along(vector: np.ndarray, axis: int) -> np.ndarray:
    return vector.reshape(-1, *[1] * (3 - axis))


def _nearest(grid: Grid) -> Taps:
    positions = grid.positions(recentre=False).astype(np.float64) + 0.5 * grid.align_corners
    return Taps(grid.clipped(np.floor(positions))[:, None], np.ones((grid.new_length, 1), np.float32))


def _linear(grid: Grid) -> Taps:
    positions = grid.positions()
    fraction = positions - np.floor(positions)
    indices = np.stack([np.floor(positions), np.ceil(positions)], 1)
    return Taps(grid.clipped(indices), np.stack([1 - fraction, fraction], 1))


def _cubic(grid: Grid) -> Taps:
    """Keys' kernel. The older grid repeats the edge pixels; the newer leaves out what lies beyond them."""
    positions, offsets = grid.positions()[:, None], np.arange(-1, 3)
    fraction = np.rint((positions - np.floor(positions)) * _CUBIC_STEPS).astype(np.float64) / _CUBIC_STEPS
    distance, a = abs(fraction - offsets), -0.5 if grid.half_pixel_centers else -0.75
    near, far = np.polyval([a + 2, -a - 3, 0, 1], distance), a * np.polyval([1, -5, 8, -4], distance)
    indices, weights = np.floor(positions) + offsets, np.where(distance <= 1, near, far)
    if grid.half_pixel_centers:
        weights *= indices == grid.clipped(indices)
        weights /= weights.sum(1, keepdims=True)
    return Taps(grid.clipped(indices), weights.astype(np.float32))


def _area(grid: Grid) -> Taps:
    edges = np.arange(grid.new_length + 1, dtype=np.float32)[:, None] * grid.scale
    starts, ends = edges[:-1], edges[1:]
    taps = max(int((np.ceil(ends) - np.floor(starts)).max()), 1)
    pixels = np.floor(starts) + np.arange(taps, dtype=np.float32)
    overlap = np.maximum(np.minimum(pixels + 1, ends) - np.maximum(pixels, starts), 0)
    return Taps(grid.clipped(np.minimum(pixels, np.ceil(ends) - 1)), overlap / grid.scale)


def _grids(k: Call, old: Any, new: Any) -> list[tuple[int, Grid]]:
    """The columns, then the rows."""
    corners, centres = k.op.attrs["align_corners"], k.op.attrs.get("half_pixel_centers", False)
    if corners and centres:
        k.fail("If half_pixel_centers is True, align_corners must be False.")
    if min(new) < 1:
        k.fail(f"output dimensions must be positive, got {specs.show(new)}")
    if min(old) < 1:
        k.fail(f"input image must be of non-zero size, got {specs.show(old)}")
    return [(i + 1, Grid(int(old[i]), int(new[i]), corners, centres)) for i in (1, 0)]


def _resize_nearest(k: Call, x: Array, size: np.ndarray) -> Array:
    for axis, grid in _grids(k, x.shape[1:3], size):
        indices, repeats = _nearest(grid).indices[:, 0], grid.new_length // grid.length
        is_repetition = np.array_equal(indices, np.arange(grid.length).repeat(repeats))
        x = k.xp.repeat(x, repeats, axis) if is_repetition else _take(k, x, indices, axis)
    return x


def _resize_bilinear(k: Call, x: Array, size: np.ndarray) -> Array:
    x, grids = x.astype(np.float32), _grids(k, x.shape[1:3], size)
    if x.shape[1:3] == tuple(size):
        return x
    for axis, grid in grids:
        indices, weights = _linear(grid)
        low, high = (_take(k, x, side, axis) for side in indices.T)
        # Not a weighted sum, which would make a flat area uneven by rounding.
        x = low + (high - low) * _along(weights[:, 1], axis)
    return x


def _mixing(taps: Callable[[Grid], Taps]) -> Callable[..., Array]:
    def kernel(k: Call, x: Array, size: np.ndarray) -> Array:
        x = x.astype(np.float32)
        for axis, grid in _grids(k, x.shape[1:3], size):
            x = taps(grid).mix(k, x, axis)
        return x

    return kernel


def _spread(k: Call, taps: Callable[[Grid], Taps], grad: Array, size: Any) -> Array:
    for axis, grid in reversed(_grids(k, size, grad.shape[1:3])):
        grad = taps(grid).transposed(grid.length).mix(k, grad, axis)
    return grad


def _resized_shape(x: Spec, size: Spec) -> Shape:
    batch, _, _, depth = specs.with_rank(x.shape, 4)
    specs.merge(size.shape, (2,))
    return (batch, *[None if n is None or n < 0 else n for n in size.integers() or (None, None)], depth)


def _original_shape(grad: Spec, image: Spec) -> Shape:
    specs.with_rank(grad.shape, 4, "the gradient")
    return specs.with_rank(image.shape, 4)


_CORNERS = "align_corners: bool = False"
_GRID = f"{_CORNERS}; half_pixel_centers: bool = False"
for _name, _result, _attrs, _kernel in [
    ("ResizeNearestNeighbor", "T", _GRID, _resize_nearest),
    ("ResizeBilinear", "float32", _GRID, _resize_bilinear),
    ("ResizeBicubic", "float32", _GRID, _mixing(_cubic)),
    ("ResizeArea", "float32", _CORNERS, _mixing(_area)),
]:
    op(
        _name,
        f"images: T, size: int32 -> resized_images: {_result}",
        f"T: floating|signed|uint16|uint8; {_attrs}",
        shape=_resized_shape,
        static=["size"],
    )(_kernel)

_TO_ORIGINAL = "grads: float32, original_image: T -> output: T"
op("ResizeBilinearGrad", _TO_ORIGINAL, f"T: floating; {_GRID}", shape=_original_shape)(
    lambda k, grad, image: _spread(k, _linear, grad, image.shape[1:3])
)
op("ResizeBicubicGrad", _TO_ORIGINAL, f"T: floating; {_GRID}", shape=_original_shape)(
    lambda k, grad, image: _spread(k, _cubic, grad, image.shape[1:3])
)
op(
    "ResizeNearestNeighborGrad",
    "grads: T, size: int32 -> output: T",
    f"T: floating|int32|int8|uint8; {_GRID}",
    shape=_resized_shape,
    static=["size"],
)(lambda k, grad, size: _spread(k, _nearest, widened(grad), size))


@gradient("ResizeBilinear", "ResizeBicubic", "ResizeNearestNeighbor")
def _resize_gradient(node: Any, grad: Any) -> list[Any]:
    image = node.inputs[0]
    if not image.dtype.is_floating:
        return [None, None]
    original = shape_of(image)[1:3] if node.type == "ResizeNearestNeighbor" else image
    return [emit_like(node, f"{node.type}Grad", grad, original), None]


@gradient("ResizeBilinearGrad", "ResizeBicubicGrad", "ResizeNearestNeighborGrad")
def _resize_grad_gradient(node: Any, grad: Any) -> list[Any]:
    return [emit_like(node, node.type.removesuffix("Grad"), grad, shape_of(node.inputs[0])[1:3]), None]
