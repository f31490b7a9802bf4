"""Image augmentation whose randomness comes from a seed alone."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, checks, math
from tfcompat.builders import image as images
from tfcompat.builders.image.shapes import checked, is_batch, require
from tfcompat.builders.v2.random import stateless_uniform
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import control_dependencies, name_scope


def _delta(max_delta: float, seed: Any) -> Any:
    require(max_delta >= 0, "max_delta must be non-negative.")
    return stateless_uniform([], seed, -max_delta, max_delta)


def _factor(lower: float, upper: float, seed: Any) -> Any:
    require(0 <= lower < upper, "lower must be non-negative, and upper must be > lower.")
    return stateless_uniform([], seed, lower, upper)


def stateless_random_brightness(image: Any, max_delta: float, seed: Any) -> Any:
    return images.adjust_brightness(image, _delta(max_delta, seed))


def stateless_random_contrast(image: Any, lower: float, upper: float, seed: Any) -> Any:
    return images.adjust_contrast(image, _factor(lower, upper, seed))


def stateless_random_hue(image: Any, max_delta: float, seed: Any) -> Any:
    require(max_delta <= 0.5, "max_delta must be <= 0.5.")
    return images.adjust_hue(image, _delta(max_delta, seed))


def stateless_random_saturation(image: Any, lower: float, upper: float, seed: Any = None) -> Any:
    return images.adjust_saturation(image, _factor(lower, upper, seed))


def stateless_random_jpeg_quality(image: Any, min_jpeg_quality: int, max_jpeg_quality: int, seed: Any) -> Any:
    require(0 <= min_jpeg_quality < max_jpeg_quality <= 100, "The jpeg qualities must rise, within [0, 100].")
    quality = stateless_uniform([], seed, min_jpeg_quality, max_jpeg_quality, dtypes.int32)
    return images.adjust_jpeg_quality(image, quality)


def _flip(image: Any, axis: int, seed: Any) -> Any:
    image = checked(image)
    if is_batch(image):
        flips = stateless_uniform(array.shape(image)[:1], seed)[:, None, None, None] > 0.5
    else:
        flips = stateless_uniform([], seed) < 0.5
    return array.where_v2(flips, array.reverse(image, [axis]), image)


def stateless_random_flip_left_right(image: Any, seed: Any) -> Any:
    return _flip(image, -2, seed)


def stateless_random_flip_up_down(image: Any, seed: Any) -> Any:
    return _flip(image, -3, seed)


def stateless_random_crop(value: Any, size: Any, seed: Any, name: str | None = None) -> Any:
    with name_scope(name, "random_crop", [value, size]):
        value, size = convert(value), convert(size, dtypes.int32)
        whole = array.shape(value)
        fits = checks.Assert(math.reduce_all(whole >= size), ["Need value.shape >= size, got ", whole, size])
        with control_dependencies([fits]):
            choices = whole - size + 1
        draws = stateless_uniform(array.shape(whole), seed, 0, dtypes.int32.max, dtypes.int32)
        return array.slice(value, draws % choices, size)


def stateless_sample_distorted_bounding_box(
    image_size: Any,
    bounding_boxes: Any,
    seed: Any,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = None,
    area_range: Any = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> Any:
    return raw.StatelessSampleDistortedBoundingBox(
        image_size,
        bounding_boxes,
        min_object_covered,
        seed,
        aspect_ratio_range=aspect_ratio_range,
        area_range=area_range,
        max_attempts=max_attempts,
        use_image_if_no_bounding_boxes=use_image_if_no_bounding_boxes,
        name=name,
    )
