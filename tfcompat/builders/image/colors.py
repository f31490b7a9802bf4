"""Conversions between dtypes and colour spaces, and adjustments of colour."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, control, math, random
from tfcompat.builders.image.shapes import checked, require
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope

# A row for each channel of the input.
_RGB_TO_YIQ = [
    [0.299, 0.59590059, 0.2115],
    [0.587, -0.27455667, -0.52273617],
    [0.114, -0.32134392, 0.31119955],
]
_YIQ_TO_RGB = [[1, 1, 1], [0.95598634, -0.27201283, -1.10674021], [0.6208248, -0.64720424, 1.70423049]]
_RGB_TO_YUV = [
    [0.299, -0.14714119, 0.61497538],
    [0.587, -0.28886916, -0.51496512],
    [0.114, 0.43601035, -0.10001026],
]
_YUV_TO_RGB = [[1, 1, 1], [0, -0.394642334, 2.03206185], [1.13988303, -0.58062185, 0]]


def convert_image_dtype(image: Any, dtype: Any, saturate: bool = False, name: str | None = None) -> Any:
    """Floats span [0, 1], and integers [0, their largest value]."""
    image, dtype = convert(image, name="image"), dtypes.as_dtype(dtype)
    source, cast = image.dtype.base_dtype, math.saturate_cast if saturate else math.cast
    if dtype == source:
        return array.identity(image, name=name)
    with name_scope(name, "convert_image", [image]) as scope:
        if source.is_integer and dtype.is_integer:
            old, new = int(source.max) + 1, int(dtype.max) + 1
            if old > new:
                return cast(math.div(image, old // new), dtype, name=scope)
            return math.multiply(cast(image, dtype), new // old, name=scope)
        if source.is_integer:
            return math.multiply(math.cast(image, dtype), 1.0 / source.max, name=scope)
        if dtype.is_integer:
            return cast(math.multiply(image, dtype.max + 0.5), dtype, name=scope)
        return math.cast(image, dtype, name=scope)


def _in_floats(image: Any, change: Callable[[Any], Any], saturate: bool) -> Any:
    image = convert(image, name="image")
    dtype = image.dtype.base_dtype
    floats = (
        image if dtype in (dtypes.float16, dtypes.float32) else convert_image_dtype(image, dtypes.float32)
    )
    return convert_image_dtype(change(floats), dtype, saturate)


def adjust_brightness(image: Any, delta: Any) -> Any:
    with name_scope(None, "adjust_brightness", [image, delta]) as scope:
        return _in_floats(image, lambda x: math.add(x, math.cast(delta, x.dtype), name=scope), True)


def adjust_contrast(images: Any, contrast_factor: Any) -> Any:
    with name_scope(None, "adjust_contrast", [images, contrast_factor]) as scope:
        return _in_floats(images, lambda x: raw.AdjustContrastv2(x, contrast_factor, name=scope), True)


def adjust_gamma(image: Any, gamma: Any = 1, gain: Any = 1) -> Any:
    with name_scope(None, "adjust_gamma", [image, gamma, gain]):
        if asserts := require(gamma >= 0, "Gamma should be a non-negative real number."):
            gamma = control.with_dependencies(asserts, gamma)
        return _in_floats(image, lambda x: gain * x**gamma, True)


def adjust_hue(image: Any, delta: Any, name: str | None = None) -> Any:
    with name_scope(name, "adjust_hue", [image]):
        return _in_floats(image, lambda x: raw.AdjustHue(x, delta), False)


def adjust_saturation(image: Any, saturation_factor: Any, name: str | None = None) -> Any:
    with name_scope(name, "adjust_saturation", [image]):
        return _in_floats(image, lambda x: raw.AdjustSaturation(x, saturation_factor), False)


def adjust_jpeg_quality(image: Any, jpeg_quality: Any, name: str | None = None) -> Any:
    with name_scope(name, "adjust_jpeg_quality", [image]):
        image = convert(image, name="image")
        encoded = raw.EncodeJpegVariableQuality(convert_image_dtype(image, dtypes.uint8), jpeg_quality)
        return convert_image_dtype(raw.DecodeJpeg(encoded), image.dtype.base_dtype)


def _factor(lower: float, upper: float, seed: Any) -> Any:
    require(upper > lower, "upper must be > lower.")
    require(lower >= 0, "lower must be non-negative.")
    return random.random_uniform([], lower, upper, seed=seed)


def _delta(max_delta: float, seed: Any) -> Any:
    require(max_delta >= 0, "max_delta must be non-negative.")
    return random.random_uniform([], -max_delta, max_delta, seed=seed)


def random_brightness(image: Any, max_delta: float, seed: Any = None) -> Any:
    return adjust_brightness(image, _delta(max_delta, seed))


def random_contrast(image: Any, lower: float, upper: float, seed: Any = None) -> Any:
    return adjust_contrast(image, _factor(lower, upper, seed))


def random_hue(image: Any, max_delta: float, seed: Any = None) -> Any:
    require(max_delta <= 0.5, "max_delta must be <= 0.5.")
    return adjust_hue(image, _delta(max_delta, seed))


def random_saturation(image: Any, lower: float, upper: float, seed: Any = None) -> Any:
    return adjust_saturation(image, _factor(lower, upper, seed))


def random_jpeg_quality(image: Any, min_jpeg_quality: int, max_jpeg_quality: int, seed: Any = None) -> Any:
    require(0 <= min_jpeg_quality < max_jpeg_quality <= 100, "The jpeg qualities must rise, within [0, 100].")
    return adjust_jpeg_quality(
        image, random.random_uniform([], min_jpeg_quality, max_jpeg_quality, dtypes.int32, seed)
    )


def per_image_standardization(image: Any) -> Any:
    """As in TensorFlow 1.15, an image of integers comes back as integers, so cast it first."""
    with name_scope(None, "per_image_standardization", [image]) as scope:

        def standardized(floats: Any) -> Any:
            count = math.reduce_prod(array.shape(floats)[-3:])
            mean = math.reduce_mean(floats, [-1, -2, -3], keepdims=True)
            spread = math.reduce_std(floats, [-1, -2, -3], keepdims=True)
            spread = math.maximum(spread, math.rsqrt(math.cast(count, floats.dtype)))
            return math.div(floats - mean, spread, name=scope)

        return _in_floats(checked(image, None), standardized, True)


def rgb_to_grayscale(images: Any, name: str | None = None) -> Any:
    with name_scope(name, "rgb_to_grayscale", [images]) as scope:
        images = convert(images, name="images")
        gray = math.tensordot(convert_image_dtype(images, dtypes.float32), [0.2989, 0.5870, 0.1140], [-1, -1])
        return convert_image_dtype(array.expand_dims(gray, -1), images.dtype.base_dtype, name=scope)


def grayscale_to_rgb(images: Any, name: str | None = None) -> Any:
    with name_scope(name, "grayscale_to_rgb", [images]) as scope:
        images = convert(images, name="images")
        if images.shape.ndims is not None:
            require(
                images.shape.as_list()[-1:] in ([1], [None]),
                "Last dimension of a grayscale image should be size 1.",
            )
        return array.concat([images] * 3, -1, name=scope)


def rgb_to_hsv(images: Any, name: str | None = None) -> Any:
    return raw.RGBToHSV(images, name=name)


def hsv_to_rgb(images: Any, name: str | None = None) -> Any:
    return raw.HSVToRGB(images, name=name)


def _mixed(images: Any, matrix: Any) -> Any:
    images = convert(images, name="images")
    return math.tensordot(images, convert(matrix, images.dtype.base_dtype, "kernel"), [[-1], [0]])


def rgb_to_yiq(images: Any) -> Any:
    return _mixed(images, _RGB_TO_YIQ)


def yiq_to_rgb(images: Any) -> Any:
    return _mixed(images, _YIQ_TO_RGB)


def rgb_to_yuv(images: Any) -> Any:
    return _mixed(images, _RGB_TO_YUV)


def yuv_to_rgb(images: Any) -> Any:
    return _mixed(images, _YUV_TO_RGB)
