"""Crops, boxes and codecs whose signatures TensorFlow 2 changed."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, control
from tfcompat.builders import image as images
from tfcompat.builders.random.seeds import get_seed
from tfcompat.framework import dtypes, errors
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope


def extract_glimpse(
    input: Any,
    size: Any,
    offsets: Any,
    centered: bool = True,
    normalized: bool = True,
    noise: str = "uniform",
    name: str | None = None,
) -> Any:
    if noise not in ("uniform", "gaussian", "zero"):
        raise errors.InvalidArgumentError(
            None, None, f"noise must be uniform, gaussian or zero, not {noise!r}"
        )
    return raw.ExtractGlimpseV2(
        input,
        size,
        offsets,
        centered=centered,
        normalized=normalized,
        uniform_noise=False,
        noise=noise,
        name=name,
    )


def sample_distorted_bounding_box(
    image_size: Any,
    bounding_boxes: Any,
    seed: Any = 0,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = None,
    area_range: Any = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> Any:
    first, second = get_seed(seed) if seed else (0, 0)
    limits = min_object_covered, aspect_ratio_range, area_range, max_attempts
    return images.sample_distorted_bounding_box(
        image_size, bounding_boxes, first, second, *limits, use_image_if_no_bounding_boxes, name
    )


def adjust_jpeg_quality(image: Any, jpeg_quality: Any, dct_method: str = "", name: str | None = None) -> Any:
    with name_scope(name, "adjust_jpeg_quality", [image]):
        image = convert(image, name="image")
        pixels = images.convert_image_dtype(image, dtypes.uint8, saturate=True)
        encoded = raw.EncodeJpegVariableQuality(pixels, jpeg_quality)
        decoded = raw.DecodeJpeg(encoded, channels=image.shape.as_list()[-1], dct_method=dct_method)
        return images.convert_image_dtype(decoded, image.dtype.base_dtype, saturate=True)


def decode_webp(contents: Any, channels: int = 0, dtype: Any = dtypes.uint8, name: str | None = None) -> Any:
    return raw.DecodeWebP(contents, channels=channels, dtype=dtype, name=name)


def non_max_suppression_padded(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = float("-inf"),
    pad_to_max_output_size: bool = False,
    name: str | None = None,
    sorted_input: bool = False,
    canonicalized_coordinates: bool = False,
    tile_size: int = 512,
) -> tuple[Any, Any]:
    """Takes batches too. The last three arguments only spare TensorFlow some work."""

    def select(one: tuple[Any, Any]) -> tuple[Any, Any]:
        limits = max_output_size, iou_threshold, score_threshold, pad_to_max_output_size
        return tuple(images.non_max_suppression_padded(*one, *limits))

    with name_scope(name, "non_max_suppression_padded"):
        boxes, scores = convert(boxes), convert(scores)
        if boxes.shape.rank in (None, 2):
            return select((boxes, scores))
        if not pad_to_max_output_size:
            raise ValueError("'pad_to_max_output_size' must be True for batched input")
        batch, count = array.shape(scores)[:-1], array.shape(scores)[-1]
        rows = array.reshape(boxes, [-1, count, 4]), array.reshape(scores, [-1, count])
        chosen, valid = control.map_fn(select, rows, (dtypes.int32, dtypes.int32))
        return array.reshape(chosen, array.concat([batch, [max_output_size]], 0)), valid
