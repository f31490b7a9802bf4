"""Flips, turns, crops and pads, of one image or of a batch."""

from __future__ import annotations

import functools
from typing import Any

from tfcompat.builders import array, control, math, random
from tfcompat.builders.arguments import renamed
from tfcompat.builders.image.resize import ResizeMethod, resize_images
from tfcompat.builders.image.shapes import checked, is_batch, is_tensor, require, sizes_of
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.static_values import constant_value

_DOWN, _ACROSS = 0, 1
# TensorFlow flips in a cond. Later ops are seeded by the count of nodes, so a select stands in for as many.
_COND_NODES = ("Switch", "switch_t", "switch_f", "pred_id", "Switch_1", "Switch_2")


def _flipped(image: Any, *axes: int) -> Any:
    return array.reverse(image, [axis + is_batch(image) for axis in axes])


def flip_left_right(image: Any) -> Any:
    with name_scope(None, "flip_left_right", [image]):
        return _flipped(checked(image), _ACROSS)


def flip_up_down(image: Any) -> Any:
    with name_scope(None, "flip_up_down", [image]):
        return _flipped(checked(image), _DOWN)


def _random_flip(image: Any, axis: int, seed: Any, name: str) -> Any:
    with name_scope(None, name, [image]):
        image = checked(image)
        if is_batch(image):
            count = array.shape(image)[0]
            draws = random.random_uniform([count], 0, 1.0, seed=seed)
            flips = math.cast(math.round(array.reshape(draws, [count, 1, 1, 1])), image.dtype)
            return flips * _flipped(image, axis) + (1 - flips) * image
        flip = math.less(random.random_uniform([], 0, 1.0, seed=seed), 0.5)
        flip = functools.reduce(array.identity, _COND_NODES, flip)
        return raw.Select(flip, _flipped(image, axis), image, name="Merge")


def random_flip_left_right(image: Any, seed: Any = None) -> Any:
    return _random_flip(image, _ACROSS, seed, "random_flip_left_right")


def random_flip_up_down(image: Any, seed: Any = None) -> Any:
    return _random_flip(image, _DOWN, seed, "random_flip_up_down")


def _transposed(image: Any, name: str | None = None) -> Any:
    return array.transpose(image, [0, 2, 1, 3] if is_batch(image) else [1, 0, 2], name=name)


def transpose(image: Any, name: str | None = None) -> Any:
    with name_scope(name, "transpose", [image]):
        return _transposed(checked(image), name)


def rot90(image: Any, k: Any = 1, name: str | None = None) -> Any:
    """Turns counter-clockwise, `k` times."""
    with name_scope(name, "rot90", [image, k]):
        image, k = checked(image), convert(k, dtypes.int32, "k")
        k.shape.assert_has_rank(0)
        turns = [
            lambda: image,
            lambda: _transposed(_flipped(image, _ACROSS)),
            lambda: _flipped(image, _DOWN, _ACROSS),
            lambda: _flipped(_transposed(image), _ACROSS),
        ]
        known = constant_value(k)
        if known is not None:
            return turns[int(known) % 4]()
        return control.case([(math.equal(k % 4, i), turns[i]) for i in (1, 2, 3)], default=turns[0])


def central_crop(image: Any, central_fraction: float) -> Any:
    with name_scope(None, "central_crop", [image]):
        image = convert(image, name="image")
        if not 0 < central_fraction <= 1:
            raise ValueError(f"central_fraction must be within (0, 1], got {central_fraction}")
        if central_fraction == 1:
            return image
        if image.shape.ndims is None:
            raise ValueError("`image` should be a Tensor whose rank is known to be 3 or 4.")
        image, starts, sizes = checked(image), [], []
        for size in sizes_of(image, image.shape.ndims)[-3:-1]:
            exact = math.cast(size, dtypes.float64) if is_tensor(size) else size
            margin = (exact - exact * central_fraction) / 2
            starts.append(math.cast(margin, dtypes.int32) if is_tensor(size) else int(margin))
            sizes.append(size - starts[-1] * 2)
        batch = is_batch(image)
        result = array.slice(
            image, array.stack([0] * batch + [*starts, 0]), array.stack([-1] * batch + [*sizes, -1])
        )
        return _with_size(result, image, *sizes)


def _with_size(result: Any, image: Any, height: Any, width: Any) -> Any:
    known = [None if is_tensor(size) else size for size in (height, width)]
    result.set_shape([*image.shape[:-3], *known, image.shape[-1]])
    return result


def _as_batch(image: Any) -> tuple[Any, bool]:
    """A checked batch, and whether it was a single image."""
    image = convert(image, name="image")
    if image.shape.ndims not in (None, 3, 4):
        raise ValueError(f"'image' must have either 3 or 4 dimensions, got shape {image.shape}.")
    single = not is_batch(image)
    if single:
        image = array.expand_dims(image, 0)
        image.set_shape([None] * 4)
    return image, single


def _unbatched(image: Any, single: bool) -> Any:
    return array.squeeze(image, [0]) if single else image


def _guarded(image: Any, *conditions: tuple[Any, str]) -> Any:
    asserts = [op for condition in conditions for op in require(*condition)]
    image = checked(image)
    return control.with_dependencies(asserts, image) if asserts else image


def crop_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Any:
    with name_scope(None, "crop_to_bounding_box", [image]):
        image, single = _as_batch(image)
        _, height, width, _ = sizes_of(image, 4)
        image = _guarded(
            image,
            (offset_width >= 0, "offset_width must be >= 0."),
            (offset_height >= 0, "offset_height must be >= 0."),
            (target_width > 0, "target_width must be > 0."),
            (target_height > 0, "target_height must be > 0."),
            (width >= target_width + offset_width, "width must be >= target + offset."),
            (height >= target_height + offset_height, "height must be >= target + offset."),
        )
        result = array.slice(
            image,
            array.stack([0, offset_height, offset_width, 0]),
            array.stack([-1, target_height, target_width, -1]),
        )
        return _unbatched(_with_size(result, image, target_height, target_width), single)


def pad_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Any:
    with name_scope(None, "pad_to_bounding_box", [image]):
        image, single = _as_batch(image)
        _, height, width, _ = sizes_of(image, 4)
        right, below = target_width - offset_width - width, target_height - offset_height - height
        image = _guarded(
            image,
            (offset_height >= 0, "offset_height must be >= 0"),
            (offset_width >= 0, "offset_width must be >= 0"),
            (right >= 0, "width must be <= target - offset"),
            (below >= 0, "height must be <= target - offset"),
        )
        margins = array.reshape(array.stack([0, 0, offset_height, below, offset_width, right, 0, 0]), [4, 2])
        return _unbatched(_with_size(array.pad(image, margins), image, target_height, target_width), single)


def _positive_part(x: Any) -> Any:
    return math.maximum(x, 0) if is_tensor(x) else max(x, 0)


def _fit_target(image: Any, height: Any, width: Any) -> Any:
    return _guarded(
        image, (width > 0, "target_width must be > 0."), (height > 0, "target_height must be > 0.")
    )


def resize_image_with_crop_or_pad(image: Any, target_height: Any, target_width: Any) -> Any:
    with name_scope(None, "resize_image_with_crop_or_pad", [image]):
        image, single = _as_batch(image)
        image, targets = _fit_target(image, target_height, target_width), (target_height, target_width)
        gaps = [target - size for target, size in zip(targets, sizes_of(image, 4)[1:3], strict=True)]
        kept = [target - _positive_part(gap) for target, gap in zip(targets, gaps, strict=True)]
        image = crop_to_bounding_box(image, *[_positive_part(-gap // 2) for gap in gaps], *kept)
        top, left = (_positive_part(gap // 2) for gap in gaps)
        image = pad_to_bounding_box(image, top, left, *targets)
        return _unbatched(control.with_dependencies([], image), single)


def resize_image_with_pad(
    image: Any,
    target_height: Any,
    target_width: Any,
    method: int = ResizeMethod.BILINEAR,
    align_corners: bool = False,
) -> Any:
    """Resizes without distortion, and pads what is left with zeros."""
    with name_scope(None, "resize_image_with_pad", [image]):
        image, single = _as_batch(image)
        image = _fit_target(image, target_height, target_width)
        sizes = math.cast(array.shape(image)[1:3], dtypes.float32)
        targets = math.cast(array.stack([target_height, target_width]), dtypes.float32)
        fitted = sizes / math.reduce_max(sizes / targets)
        top, left = array.unstack(
            math.maximum(math.cast(math.floor((targets - fitted) / 2), dtypes.int32), 0), 2
        )
        resized = resize_images(image, math.cast(math.floor(fitted), dtypes.int32), method, align_corners)
        return _unbatched(pad_to_bounding_box(resized, top, left, target_height, target_width), single)


def crop_and_resize(
    image: Any,
    boxes: Any,
    box_ind: Any = None,
    crop_size: Any = None,
    method: str = "bilinear",
    extrapolation_value: float = 0,
    name: str | None = None,
    box_indices: Any = None,
) -> Any:
    box_ind = renamed(box_indices=box_indices, box_ind=box_ind)
    return raw.CropAndResize(
        image, boxes, box_ind, crop_size, method=method, extrapolation_value=extrapolation_value, name=name
    )


def extract_glimpse(
    input: Any,
    size: Any,
    offsets: Any,
    centered: bool = True,
    normalized: bool = True,
    uniform_noise: bool = True,
    name: str | None = None,
) -> Any:
    return raw.ExtractGlimpse(
        input, size, offsets, centered=centered, normalized=normalized, uniform_noise=uniform_noise, name=name
    )
