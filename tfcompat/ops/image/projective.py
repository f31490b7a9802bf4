"""Projective transforms of images, which Keras's random rotations, zooms and shifts use."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec


def _reflected(xp: Any, at: Array, size: int) -> Array:
    folded = at % (2 * size)
    return xp.where(folded >= size, 2 * size - 1 - folded, folded)


def _wrapped(xp: Any, at: Array, size: int) -> Array:
    """TensorFlow counts turns in periods of `size - 1`, and then moves by periods of `size`."""
    return at - size * (xp.trunc(at / max(size - 1, 1)) - (at < 0)) * ((at < 0) | (at > size - 1))


_FILL_MODES = {"REFLECT": _reflected, "WRAP": _wrapped, "NEAREST": lambda xp, at, size: at, "CONSTANT": None}


def _shape(
    images: Spec, transforms: Spec, size: Spec, fill_value: Spec, *, interpolation: str, fill_mode: str
) -> Shape:
    if interpolation not in ("NEAREST", "BILINEAR") or fill_mode not in _FILL_MODES:
        raise ShapeError(f"unknown interpolation {interpolation!r} or fill_mode {fill_mode!r}")
    count, _, _, channels = specs.with_rank(images.shape, 4, "images")
    rows, width = specs.with_rank(transforms.shape, 2, "transforms")
    if width not in (None, 8) or (count is not None and rows not in (None, 1, count)):
        raise ShapeError(f"transforms must be num_images x 8 or 1 x 8, got {specs.show(transforms.shape)}")
    specs.with_rank(fill_value.shape, 0, "fill_value")
    return (count, *specs.with_rank(size.as_shape(), 2, "output_shape"), channels)


@op(
    "ImageProjectiveTransformV3",
    "images: dtype, transforms: float32, output_shape: int32, fill_value: float32"
    " -> transformed_images: dtype",
    "dtype: uint8|index|floating; interpolation: string; fill_mode: string = 'CONSTANT'",
    shape=_shape,
    static=["output_shape"],
)
def _transform(
    k: Call,
    images: Array,
    transforms: Array,
    size: np.ndarray,
    fill_value: Array,
    *,
    interpolation: str,
    fill_mode: str,
) -> Array:
    xp, (count, height, width, channels) = k.xp, images.shape
    images, fill = xp.asarray(images), xp.asarray(fill_value).astype(images.dtype)
    if not images.size:
        return xp.full((count, *size.tolist(), channels), fill)
    y, x = np.indices(size.tolist(), np.float32)
    a0, a1, a2, b0, b1, b2, c0, c1 = (transforms[:, i, None, None] for i in range(8))
    depth = c0 * x + c1 * y + 1
    divisor = xp.where(depth == 0, np.float32(1), depth)
    y, x = (b0 * x + b1 * y + b2) / divisor, (a0 * x + a1 * y + a2) / divisor
    if bring_inside := _FILL_MODES[fill_mode]:
        y, x = (xp.clip(bring_inside(xp, at, n), 0, n - 1) for at, n in ((y, height), (x, width)))

    def read(row: Array, column: Array) -> Array:
        inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
        row, column = (xp.where(inside, at, 0).astype(np.int32) for at in (row, column))
        return xp.where(inside[..., None], images[np.arange(count)[:, None, None], row, column], fill)

    if interpolation == "NEAREST":
        values = read(*(xp.trunc(at + xp.copysign(np.float32(0.5), at)) for at in (y, x)))
    else:
        top, left = xp.floor(y), xp.floor(x)
        down, right = (y - top)[..., None], (x - left)[..., None]
        upper, lower = ((1 - right) * read(row, left) + right * read(row, left + 1) for row in (top, top + 1))
        values = (1 - down) * upper + down * lower
    return xp.where((depth == 0)[..., None], fill, values)


@gradient("ImageProjectiveTransformV3")
def _transform_gradient(node: Any, grad: Any) -> list[Any]:
    """As in TensorFlow this is the inverse transform, which only approximates the derivative."""
    images, transforms, *_ = node.inputs
    matrices = raw.Reshape(raw.ConcatV2([transforms, raw.OnesLike(transforms[:, :1])], 1), [-1, 3, 3])
    inverses = raw.Reshape(raw.MatrixInverse(matrices), [-1, 9])
    moved_back = raw.ImageProjectiveTransformV3(
        grad,
        inverses[:, :8] / inverses[:, 8:],
        raw.Shape(images)[1:3],
        0.0,
        interpolation=node.attrs["interpolation"],
        fill_mode=node.attrs["fill_mode"],
    )
    return [moved_back, None, None, None]
