"""Resizing with a choice of filter, widened when it shrinks an image so that it does not alias."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.kernel_gradient import gradient_from_kernel


def _lanczos(radius: int) -> tuple[float, Callable[[Any], Any]]:
    return radius, lambda x: np.sinc(x) * np.sinc(x / radius)


def _cubic(b: float, c: float) -> tuple[float, Callable[[Any], Any]]:
    """The two-parameter family of Mitchell and Netravali."""
    near = [12 - 9 * b - 6 * c, -18 + 12 * b + 6 * c, 0, 6 - 2 * b]
    far = [-b - 6 * c, 6 * b + 30 * c, -12 * b - 48 * c, 8 * b + 24 * c]
    return 2, lambda x: np.where(x < 1, np.polyval(near, x), np.polyval(far, x)) / 6


_FILTERS = {
    **{f"lanczos{radius}": _lanczos(radius) for radius in (1, 3, 5)},
    "gaussian": (1.5, lambda x: np.exp(-2 * x * x)),
    "box": (1, lambda x: np.where(x == 0.5, 0.5, x < 0.5)),
    "triangle": (1, lambda x: 1 - x),
    "keyscubic": _cubic(0, 0.5),
    "mitchellcubic": _cubic(1 / 3, 1 / 3),
}


def _weights(old: int, new: int, scale: float, shift: float, kind: str, antialias: bool) -> np.ndarray:
    """How much of each input pixel goes into each output pixel."""
    radius, weigh = _FILTERS[kind]
    centres = ((np.arange(new) + 0.5 - shift) / scale)[:, None]
    distances = np.abs(np.arange(old) + 0.5 - centres) / (max(1 / scale, 1) if antialias else 1)
    weights = np.where((distances < radius) & (centres >= 0) & (centres <= old), weigh(distances), 0)
    sums = weights.sum(1, keepdims=True)
    return (weights / np.where(sums == 0, 1, sums)).astype(np.float32)


def _shape(images: Spec, size: Spec, scale: Spec, translation: Spec) -> Shape:
    batch, _, _, channels = specs.with_rank(images.shape, 4, "the images")
    return (batch, *specs.with_rank(size.as_shape(), 2, "the size"), channels)


@op(
    "ScaleAndTranslate",
    "images: T, size: int32, scale: float32, translation: float32 -> resized_images: float32",
    "T: real; kernel_type: string = 'lanczos3'; antialias: bool = True",
    shape=_shape,
    static=["size", "scale", "translation"],
)
def _scale_and_translate(
    k: Call,
    images: Array,
    size: Array,
    scale: Array,
    translation: Array,
    *,
    kernel_type: str,
    antialias: bool,
) -> Array:
    if kernel_type not in _FILTERS or not (scale > 0).all():
        k.fail(
            f"Needs a scale above zero and a kernel among {sorted(_FILTERS)}, got {scale} and {kernel_type}"
        )
    rows, columns = (
        _weights(images.shape[1 + i], size[i], float(scale[i]), float(translation[i]), kernel_type, antialias)
        for i in range(2)
    )
    options: dict[str, Any] = {"precision": "highest"} if k.traced else {"optimize": True}
    return k.xp.einsum("yh,bhwc,xw->byxc", rows, images.astype(np.float32), columns, **options)


gradient_from_kernel("ScaleAndTranslate")
