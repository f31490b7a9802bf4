"""Resizes images as TensorFlow 1 does: by default, pixel corners at the top left stay in place."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.static_values import constant_value_as_shape


class ResizeMethod:
    BILINEAR = 0
    NEAREST_NEIGHBOR = 1
    BICUBIC = 2
    AREA = 3


# In the order of `ResizeMethod`, under the names that TensorFlow 2 gives the methods.
_OPS = {
    "bilinear": "ResizeBilinear",
    "nearest": "ResizeNearestNeighbor",
    "bicubic": "ResizeBicubic",
    "area": "ResizeArea",
}


def resize_bilinear(
    images: Any,
    size: Any,
    align_corners: bool = False,
    name: str | None = None,
    half_pixel_centers: bool = False,
) -> Any:
    return raw.ResizeBilinear(
        images, size, align_corners=align_corners, half_pixel_centers=half_pixel_centers, name=name
    )


def resize_nearest_neighbor(
    images: Any,
    size: Any,
    align_corners: bool = False,
    name: str | None = None,
    half_pixel_centers: bool = False,
) -> Any:
    """Keeps the dtype, where the other methods give float32."""
    return raw.ResizeNearestNeighbor(
        images, size, align_corners=align_corners, half_pixel_centers=half_pixel_centers, name=name
    )


def resize_bicubic(
    images: Any,
    size: Any,
    align_corners: bool = False,
    name: str | None = None,
    half_pixel_centers: bool = False,
) -> Any:
    return raw.ResizeBicubic(
        images, size, align_corners=align_corners, half_pixel_centers=half_pixel_centers, name=name
    )


def resize_area(images: Any, size: Any, align_corners: bool = False, name: str | None = None) -> Any:
    return raw.ResizeArea(images, size, align_corners=align_corners, name=name)


def _fitted(images: Any, size: Any) -> Any:
    """The largest size within `size` that has the proportions of `images`."""
    current = math.cast(array.shape(images)[1:3], dtypes.float32)
    factor = math.reduce_min(math.cast(size, dtypes.float32) / current)
    return math.cast(math.round(factor * current), dtypes.int32, name="size")


def batch_and_size(images: Any, size: Any, preserve_aspect_ratio: bool) -> tuple[Any, Any, bool]:
    """The images as a batch, their new size, and whether they were one image."""
    images = convert_to_tensor(images, name="images")
    if images.sizes is None:
        raise ValueError("'images' contains no shape.")
    if len(images.sizes) not in (3, 4):
        raise ValueError(f"'images' must have either 3 or 4 dimensions, got shape {images.shape}")
    is_single = len(images.sizes) == 3
    batch = array.expand_dims(images, 0) if is_single else images
    try:
        size = convert_to_tensor(size, dtypes.int32, "size")
    except (TypeError, ValueError):
        raise ValueError(f"'size' must be a 1-D int32 Tensor, got {size!r}") from None
    if not size.shape.is_compatible_with([2]):
        raise ValueError("'size' must be a 1-D Tensor of 2 elements: new_height, new_width")
    if preserve_aspect_ratio:
        size = _fitted(batch, size)
    return batch, size, is_single


def resize_images(
    images: Any,
    size: Any,
    method: Any = ResizeMethod.BILINEAR,
    align_corners: bool = False,
    preserve_aspect_ratio: bool = False,
    name: str | None = None,
) -> Any:
    """Takes one image or a batch. Images that are known to have the size already keep their dtype."""
    op_type = _OPS.get(method) or dict(enumerate(_OPS.values())).get(method)
    if op_type is None:
        raise ValueError(f"Resize method is not implemented: {method!r}")
    with name_scope(name, "resize", [images, size]):
        batch, size, is_single = batch_and_size(images, size, preserve_aspect_ratio)
        wanted = constant_value_as_shape(size)
        if not wanted.is_fully_defined() or tuple(wanted.as_list()) != batch.sizes[1:3]:
            batch = emit(op_type, batch, size, align_corners=align_corners)
        return array.squeeze(batch, [0]) if is_single else batch
