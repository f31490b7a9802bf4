"""Hue, saturation and contrast."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, Spec

_HALF_OR_SINGLE = "T: float16|float32 = float32"


def _color_shape(images: Spec, *amount: Spec) -> Shape:
    shape = specs.with_rank_at_least(images.shape, 3 if amount else 1, "images")
    for each in amount:
        specs.with_rank(each.shape, 0, "the amount")
    return shape and (*shape[:-1], specs.merge_sizes(shape[-1], 3))


def _wide(images: Array) -> Array:
    return images.astype(np.float32) if images.dtype.itemsize < 4 else images


def _hue_spread_top(xp: Any, images: Array) -> tuple[Array, Array, Array]:
    """The hue in [0, 1], how far the channels lie apart, and the largest of them."""
    red, green, blue = (images[..., channel] for channel in range(3))
    top = images.max(-1)
    spread = top - images.min(-1)
    unit = 1 / xp.where(spread > 0, spread, 1) * (1 / 6)
    # Not `== top`: XLA may compute a channel twice, with other rounding. The formulas agree at a tie.
    hue = xp.where(green >= blue, unit * (blue - red) + 2 / 6, unit * (red - green) + 4 / 6)
    hue = xp.where(red >= xp.maximum(green, blue), unit * (green - blue), hue)
    return xp.where(hue < 0, hue + 1, hue), spread, top


def _saturation(xp: Any, spread: Array, top: Array) -> Array:
    return xp.where(top > 0, spread / xp.where(top > 0, top, 1), 0)


def _rgb(xp: Any, hue: Array, spread: Array, top: Array) -> Array:
    sixths = hue * 6
    ramps = xp.stack([abs(sixths - 3) - 1, 2 - abs(sixths - 2), 2 - abs(sixths - 4)], -1)
    return top[..., None] - spread[..., None] * (1 - xp.clip(ramps, 0, 1))


@op("RGBToHSV", "images: T -> output: T", "T: floating = float32", shape=_color_shape)
def _rgb_to_hsv(k: Call, images: Array) -> Array:
    hue, spread, top = _hue_spread_top(k.xp, _wide(images))
    return k.xp.stack([hue, _saturation(k.xp, spread, top), top], -1)


@op("HSVToRGB", "images: T -> output: T", "T: floating = float32", shape=_color_shape)
def _hsv_to_rgb(k: Call, images: Array) -> Array:
    images = _wide(images)
    return _rgb(k.xp, images[..., 0], images[..., 1] * images[..., 2], images[..., 2])


@op("AdjustHue", "images: T, delta: float32 -> output: T", _HALF_OR_SINGLE, shape=_color_shape)
def _adjust_hue(k: Call, images: Array, delta: Array) -> Array:
    hue, spread, top = _hue_spread_top(k.xp, _wide(images))
    return _rgb(k.xp, (hue + delta) % 1, spread, top)


@op("AdjustSaturation", "images: T, scale: float32 -> output: T", _HALF_OR_SINGLE, shape=_color_shape)
def _adjust_saturation(k: Call, images: Array, scale: Array) -> Array:
    hue, spread, top = _hue_spread_top(k.xp, _wide(images))
    return _rgb(k.xp, hue, k.xp.clip(_saturation(k.xp, spread, top) * scale, 0, 1) * top, top)


def _contrast_shape(images: Spec, factor: Spec) -> Shape:
    specs.with_rank(factor.shape, 0, "contrast_factor")
    return specs.with_rank_at_least(images.shape, 3, "images")


@op(
    "AdjustContrastv2",
    "images: T, contrast_factor: float32 -> output: T",
    _HALF_OR_SINGLE,
    shape=_contrast_shape,
)
def _adjust_contrast(k: Call, images: Array, factor: Array) -> Array:
    # One axis at a time, since NumPy adds along outer axes in sequence and would lose digits.
    mean = _wide(images).mean(-3, keepdims=True).mean(-2, keepdims=True)
    return (images - mean) * factor + mean


no_gradient("RGBToHSV", "HSVToRGB")
