"""Windows cut out of images: by boxes, by offsets, or at random."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tfcompat.framework import errors, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.backend import lax
from tfcompat.ops.kernel_gradient import gradient_from_kernel
from tfcompat.ops.random import philox
from tfcompat.ops.random.words import WordReader
from tfcompat.ops.strings.tools import host_op


def _window_size(size: Spec) -> tuple[Any, ...]:
    specs.merge(size.shape, (2,))
    return size.as_shape() or (None, None)


def _crops_shape(image: Spec, boxes: Spec, box_ind: Spec, crop_size: Spec) -> Shape:
    _, height, width, depth = specs.with_rank(image.shape, 4, "image")
    (count,) = specs.with_rank(box_ind.shape, 1, "box_ind")
    count = specs.merge_sizes(count, specs.with_rank(specs.merge(boxes.shape, (None, 4)), 2)[0])
    if 0 in (height, width, *_window_size(crop_size)):
        raise ShapeError("image and crop dimensions must be positive")
    return (count, *_window_size(crop_size), depth)


def _sample_places(k: Call, start: Array, stop: Array, size: int, count: int) -> Array:
    """Each step is rounded by hand: a fused multiply-add could push the last row off the image."""

    def single(x: Array) -> Array:
        return lax.reduce_precision(x, 8, 23) if k.traced else x.astype(np.float32).astype(np.float64)

    start, stop = (k.xp.asarray(x, np.float64)[:, None] for x in (start, stop))
    if count == 1:
        return (single(start + stop) * (0.5 * (size - 1))).astype(np.float32)
    step = single(single(single(stop - start) * (size - 1)) / (count - 1))
    return (single(start * (size - 1)) + single(np.arange(count) * step)).astype(np.float32)


@op(
    "CropAndResize",
    "image: T, boxes: float32, box_ind: int32, crop_size: int32 -> crops: float32",
    "T: signed|float16|float32|float64|uint16|uint8; method: 'bilinear'|'nearest' = 'bilinear';"
    " extrapolation_value: float = 0",
    shape=_crops_shape,
    static=["crop_size"],
)
def _crop_and_resize(
    k: Call,
    image: Array,
    boxes: Array,
    box_ind: Array,
    crop_size: Array,
    *,
    method: str,
    extrapolation_value: float,
) -> Array:
    xp, sizes = k.xp, image.shape[1:3]
    named = ((box_ind >= 0) & (box_ind < len(image))).all()
    k.check(named, f"box_index has values outside [0, {len(image)})", error=errors.OutOfRangeError)
    y, x = (_sample_places(k, boxes[:, i], boxes[:, i + 2], sizes[i], int(crop_size[i])) for i in (0, 1))
    y, x = y[:, :, None], x[:, None, :]
    y_inside, x_inside = (y >= 0) & (y <= sizes[0] - 1), (x >= 0) & (x <= sizes[1] - 1)
    y, x = xp.where(y_inside, y, 0), xp.where(x_inside, x, 0)

    def pixels(rows: Array, columns: Array) -> Array:
        found = xp.asarray(image)[box_ind[:, None, None], rows.astype(np.int32), columns.astype(np.int32)]
        return found.astype(np.float32)

    def between(low: Array, high: Array, place: Array) -> Array:
        return low + (high - low) * (place - xp.floor(place))[..., None]

    if method == "nearest":
        crops = pixels(xp.floor(y + 0.5), xp.floor(x + 0.5))
    else:
        top, bottom = (
            between(pixels(row, xp.floor(x)), pixels(row, xp.ceil(x)), x) for row in (xp.floor(y), xp.ceil(y))
        )
        crops = between(top, bottom, y)
    return xp.where((y_inside & x_inside)[..., None], crops, np.float32(extrapolation_value))


gradient_from_kernel("CropAndResize")


def _glimpse_shape(input: Spec, size: Spec, offsets: Spec) -> Shape:
    batch, _, _, depth = specs.with_rank(input.shape, 4)
    return (specs.with_rank(specs.merge(offsets.shape, (batch, 2)), 2)[0], *_window_size(size), depth)


_GLIMPSE = (
    "input: float32, size: int32, offsets: float32 -> glimpse: float32",
    "centered: bool = True; normalized: bool = True; uniform_noise: bool = True; noise: string = 'uniform'",
    _glimpse_shape,
)


@host_op("ExtractGlimpse", *_GLIMPSE)
@host_op("ExtractGlimpseV2", *_GLIMPSE)
def _glimpse(
    k: Call,
    input: Array,
    size: Array,
    offsets: Array,
    *,
    centered: bool,
    normalized: bool,
    uniform_noise: bool,
    noise: str,
) -> Array:
    """What lies outside the image is noise, which takes no seed."""
    extent, generator = np.array(input.shape[1:3], np.float32), np.random.default_rng()
    centers = offsets * extent if normalized else offsets
    centers = centers / 2 + extent / 2 if centered else centers
    corners = centers - size / 2
    if k.op.type == "ExtractGlimpseV2" and not (normalized and centered):
        corners = offsets + extent / 2 if centered else centers
    glimpses = np.zeros((len(input), *size, input.shape[3]), np.float32)
    for image, glimpse, corner in zip(input, glimpses, corners.astype(np.int64), strict=True):
        if uniform_noise or (noise == "uniform" and k.op.type == "ExtractGlimpseV2"):
            glimpse[:] = generator.uniform(image.min(), image.max(), glimpse.shape)
        elif noise != "zero":
            drawn = generator.normal(image.mean((0, 1)), image.std((0, 1)), glimpse.shape)
            glimpse[:] = np.clip(drawn, image.min((0, 1)), image.max((0, 1)))
        part = image[tuple(slice(max(at, 0), max(at + n, 0)) for at, n in zip(corner, size, strict=True))]
        top, left = np.maximum(-corner, 0)
        glimpse[top : top + part.shape[0], left : left + part.shape[1]] = part
    return glimpses


def _random_window(reader: WordReader, height: int, width: int, areas: Any, aspects: Any) -> list[int] | None:
    """Top, left, bottom and right. The arithmetic is single precision, so that seeds give TensorFlow's."""
    single = np.float32
    aspect = reader.float32() * (single(aspects[1]) - single(aspects[0])) + single(aspects[0])
    least, most = (single(share) * single(width) * single(height) for share in areas)

    def across(rows: int) -> int:
        return round(single(rows) * aspect)

    shortest, tallest = (round(np.sqrt(area / aspect)) for area in (least, most))
    if across(tallest) > width:
        tallest = math.floor((width + 0.5 - 1e-7) / float(aspect))
    rows = tallest = min(tallest, height)
    if shortest < tallest:
        rows = shortest + reader.below(tallest - shortest + 1)
    rows += bool(rows * across(rows) < least)
    rows -= bool(rows * across(rows) > most)
    columns = across(rows)
    if not (least <= rows * columns <= most and 0 < rows <= height and 0 < columns <= width):
        return None
    top = reader.below(height - rows) if rows < height else 0
    left = reader.below(width - columns) if columns < width else 0
    return [top, left, top + rows, left + columns]


def _covers(window: list[int], objects: Array, share: Array) -> bool:
    areas = (objects[:, 2:] - objects[:, :2]).prod(1)
    shared = np.maximum(np.minimum(objects[:, 2:], window[2:]) - np.maximum(objects[:, :2], window[:2]), 0)
    return bool(((shared.prod(1)[areas >= 1] / areas[areas >= 1]).astype(np.float32) >= share).any())


def _distorted_shape(image_size: Spec, boxes: Spec, *_: Spec) -> list[Shape]:
    specs.merge(image_size.shape, (3,))
    specs.merge(boxes.shape, (None, None, 4))
    return [(3,), (3,), (1, 1, 4)]


def _distorted_box(k: Call, image_size: Array, boxes: Array, *covered: Array) -> list[Array]:
    attrs, (height, width, _) = k.op.attrs, image_size.tolist()
    share = np.float32(covered[0] if covered else attrs["min_object_covered"])
    areas, aspects, attempts = attrs["area_range"], attrs["aspect_ratio_range"], attrs["max_attempts"]
    if len(areas) != 2 or len(aspects) != 2 or min(*areas, *aspects) <= 0 or max(areas) > 1:
        k.fail(
            f"area_range must be two numbers in (0, 1] and aspect_ratio_range two positive ones,"
            f" got {areas} and {aspects}"
        )
    if share < 0 or attempts < 1 or min(height, width) < 0:
        k.fail("min_object_covered and image_size must not be negative, and max_attempts must be positive")
    if not ((boxes >= 0) & (boxes <= 1)).all():
        k.fail("All bounding box coordinates must be in [0.0, 1.0]")
    if not boxes.size and not attrs["use_image_if_no_bounding_boxes"]:
        k.fail(
            "No bounding boxes provided as input. Set use_image_if_no_bounding_boxes to use the whole image."
        )
    whole, scale = [0, 0, height, width], np.array([height, width] * 2, np.float32)
    objects = (boxes.reshape(-1, 4) * scale).astype(np.int64) if boxes.size else np.array([whole])
    reader = WordReader(philox.seeded(k, covered[1]) if len(covered) > 1 else philox.reserve(k, attempts))
    windows = (_random_window(reader, height, width, areas, aspects) for _ in range(attempts))
    window = next((each for each in windows if each and _covers(each, objects, share)), whole)
    top, left, bottom, right = window
    return [
        np.array([top, left, 0]),
        np.array([bottom - top, right - left, -1]),
        np.array([[window]]) / scale,
    ]


_COVERED = ", min_object_covered: float32"
for _name, _input, _attrs, _options in (
    ("SampleDistortedBoundingBox", "", f"{philox.SEEDS}; min_object_covered: float = 0.1", philox.STATEFUL),
    ("SampleDistortedBoundingBoxV2", _COVERED, philox.SEEDS, philox.STATEFUL),
    ("StatelessSampleDistortedBoundingBox", f"{_COVERED}, seed: Tseed", "Tseed: index", {}),
):
    host_op(
        _name,
        f"image_size: T, bounding_boxes: float32{_input} -> begin: T, size: T, bboxes: float32",
        f"T: signed|uint8; {_attrs}; aspect_ratio_range: list(float) = [0.75, 1.33];"
        " area_range: list(float) = [0.05, 1.0]; max_attempts: int = 100;"
        " use_image_if_no_bounding_boxes: bool = False",
        _distorted_shape,
        **_options,
    )(_distorted_box)
