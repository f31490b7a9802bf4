"""Rotations, shifts and other projective maps. A transform takes an output point to an input point."""

from __future__ import annotations

import functools
from typing import Any

from tfcompat.builders import array, math
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw

# How images of each rank get the axes of batch and channels, and lose them again.
_AXES: dict[int, tuple[Any, Any]] = {2: ((None, ..., None), (0, ..., 0)), 3: (None, 0), 4: (..., ...)}


def _batch(images: Any) -> tuple[Any, Any]:
    images = convert_to_tensor(images)
    if images.shape.ndims not in _AXES:
        raise TypeError(f"Images should have a known rank between 2 and 4, not shape {images.shape}.")
    if images.dtype.base_dtype.name not in ("uint8", "int32", "int64", "float16", "float32", "float64"):
        raise TypeError(f"Invalid dtype {images.dtype}.")
    widen, narrow = _AXES[images.shape.ndims]
    return images[widen], narrow


def _rows(value: Any, rank: int, name: str) -> Any:
    """One value of `rank`, or a batch of them, as a batch."""
    value = convert_to_tensor(value, dtypes.float32, name)
    if value.shape.ndims not in (rank, rank + 1):
        raise TypeError(f"{name} should have rank {rank} or {rank + 1}, not shape {value.shape}.")
    return value[None] if value.shape.ndims == rank else value


def transform(
    images: Any,
    transforms: Any,
    interpolation: str = "NEAREST",
    output_shape: Any = None,
    name: str | None = None,
) -> Any:
    with scopes.name_scope(name, "transform"):
        batch, narrow = _batch(images)
        size = (
            array.shape(batch)[1:3] if output_shape is None else convert_to_tensor(output_shape, dtypes.int32)
        )
        if not size.shape.is_compatible_with([2]):
            raise ValueError("output_shape must be a 1-D Tensor of 2 elements: new_height, new_width")
        moved = raw.ImageProjectiveTransformV3(
            batch, _rows(transforms, 1, "transforms"), size, 0.0, interpolation=interpolation.upper()
        )
        if output_shape is None:
            moved.set_shape(batch.shape)
        return moved[narrow]


def angles_to_projective_transforms(
    angles: Any, image_height: Any, image_width: Any, name: str | None = None
) -> Any:
    """Turns anticlockwise about the centre."""
    with scopes.name_scope(name, "angles_to_projective_transforms"):
        angles = _rows(angles, 0, "angles")
        cos, sin, zero = math.cos(angles), math.sin(angles), array.zeros_like(angles)
        right, bottom = image_width - 1, image_height - 1
        x, y = (right - (cos * right - sin * bottom)) / 2.0, (bottom - (sin * right + cos * bottom)) / 2.0
        return array.stack([cos, -sin, x, sin, cos, y, zero, zero], 1)


def translations_to_projective_transforms(translations: Any, name: str | None = None) -> Any:
    with scopes.name_scope(name, "translations_to_projective_transforms"):
        x, y = array.unstack(_rows(translations, 1, "translations"), 2, 1)
        zero, one = array.zeros_like(x), array.ones_like(x)
        return array.stack([one, zero, -x, zero, one, -y, zero, zero], 1)


def rotate(images: Any, angles: Any, interpolation: str = "NEAREST", name: str | None = None) -> Any:
    with scopes.name_scope(name, "rotate"):
        size = math.cast(array.shape(_batch(images)[0]), dtypes.float32)
        return transform(images, angles_to_projective_transforms(angles, size[1], size[2]), interpolation)


def translate(images: Any, translations: Any, interpolation: str = "NEAREST", name: str | None = None) -> Any:
    with scopes.name_scope(name, "translate"):
        return transform(images, translations_to_projective_transforms(translations), interpolation)


def flat_transforms_to_matrices(transforms: Any) -> Any:
    transforms = convert_to_tensor(transforms)
    if transforms.shape.ndims not in (1, 2):
        raise ValueError(f"Transforms should be 1D or 2D, got: {transforms}")
    flat = array.reshape(transforms, [-1, 8])
    return array.reshape(array.concat([flat, array.ones_like(flat[:, :1])], 1), [-1, 3, 3])


def matrices_to_flat_transforms(transform_matrices: Any) -> Any:
    matrices = convert_to_tensor(transform_matrices)
    if matrices.shape.ndims not in (2, 3):
        raise ValueError(f"Matrices should be 2D or 3D, got: {matrices}")
    flat = array.reshape(matrices, [-1, 9])
    return flat[:, :8] / flat[:, 8:]


def compose_transforms(*transforms: Any) -> Any:
    assert transforms, "transforms cannot be empty"
    with scopes.name_scope("compose_transforms"):
        return matrices_to_flat_transforms(
            functools.reduce(math.matmul, map(flat_transforms_to_matrices, transforms))
        )
