"""tf.image.resize as TensorFlow 2 has it: pixel centres at halves, more filters, and antialiasing."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, image, math
from tfcompat.builders.image.resize import batch_and_size
from tfcompat.builders.v2.signatures import resigned
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.scopes import name_scope

crop_and_resize = resigned(
    image.crop_and_resize, "image boxes box_indices:box_ind crop_size method extrapolation_value name"
)
draw_bounding_boxes = resigned(image.draw_bounding_boxes, "images boxes colors name")


class ResizeMethod:
    BILINEAR = "bilinear"
    NEAREST_NEIGHBOR = "nearest"
    BICUBIC = "bicubic"
    AREA = "area"
    LANCZOS3 = "lanczos3"
    LANCZOS5 = "lanczos5"
    GAUSSIAN = "gaussian"
    MITCHELLCUBIC = "mitchellcubic"


_PLAIN = {"bilinear": "ResizeBilinear", "nearest": "ResizeNearestNeighbor", "bicubic": "ResizeBicubic"}
_FILTERS = {"bilinear": "triangle", "bicubic": "keyscubic"} | {
    name: name for name in ("lanczos3", "lanczos5", "gaussian", "mitchellcubic")
}


def resize(
    images: Any,
    size: Any,
    method: str = ResizeMethod.BILINEAR,
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
    name: str | None = None,
) -> Any:
    with name_scope(name, "resize", [images, size]):
        batch, size, is_single = batch_and_size(images, size, preserve_aspect_ratio)
        if method == "area":
            batch = raw.ResizeArea(batch, size)
        elif method == "nearest" or (method in _PLAIN and not antialias):
            batch = emit(_PLAIN[method], batch, size, half_pixel_centers=True)
        elif method in _FILTERS:
            scale = math.cast(size, dtypes.float32) / math.cast(array.shape(batch)[1:3], dtypes.float32)
            batch = raw.ScaleAndTranslate(
                batch, size, scale, [0.0, 0.0], kernel_type=_FILTERS[method], antialias=antialias
            )
        else:
            raise ValueError(f"Resize method is not implemented: {method}")
        return array.squeeze(batch, [0]) if is_single else batch


def resize_with_pad(
    image: Any,
    target_height: Any,
    target_width: Any,
    method: str = ResizeMethod.BILINEAR,
    antialias: bool = False,
) -> Any:
    with name_scope("resize_image_with_pad"):
        image = convert_to_tensor(image, name="image")
        target = array.stack([target_height, target_width])
        current, wanted = (math.cast(x, dtypes.float32) for x in (array.shape(image)[-3:-1], target))
        fitted = current / math.reduce_max(current / wanted)
        size = math.cast(math.floor(fitted), dtypes.int32)
        before = math.maximum(0, math.cast(math.floor((wanted - fitted) / 2), dtypes.int32))
        widths = (
            [[0, 0]] * (image.shape.rank - 3)
            + [[before[i], (target - size - before)[i]] for i in range(2)]
            + [[0, 0]]
        )
        padded = array.pad(resize(image, size, method, antialias=antialias), widths)
        known = [x if isinstance(x, int) else None for x in (target_height, target_width)]
        padded.set_shape([*image.sizes[:-3], *known, image.sizes[-1]])
        return padded
