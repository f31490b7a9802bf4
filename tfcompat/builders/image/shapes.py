"""Checks that a tensor is an image or a batch of them."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, checks, control
from tfcompat.framework.conversion import convert
from tfcompat.framework.tensor import Tensor


def checked(image: Any, most: int | None = 4) -> Any:
    """The image, which has from 3 to `most` dimensions and is not empty."""
    image = convert(image, name="image")
    rank, asserts = image.shape.ndims, []
    if rank is not None and rank < 3:
        raise ValueError(f"'image' must be at least three-dimensional, got shape {image.shape}.")
    if rank is not None and most is not None and rank > most:
        raise ValueError(f"'image' must have either 3 or 4 dimensions, got shape {image.shape}.")
    if rank is not None and 0 in image.shape.as_list():
        raise ValueError(f"all dims of 'image.shape' must be > 0: {image.shape}")
    if not image.shape.is_fully_defined():
        asserts = [
            checks.assert_positive(array.shape(image), ["all dims of 'image.shape' must be > 0."]),
            checks.assert_greater_equal(
                array.rank(image), 3, message="'image' must be at least three-dimensional."
            ),
        ]
    return control.with_dependencies(asserts, image)


def is_batch(image: Any) -> bool:
    """An image of unknown rank counts as a single one."""
    return image.shape.ndims == 4


def sizes_of(image: Any, rank: int) -> list[Any]:
    """Python integers where they are known, else tensors."""
    known = image.shape.with_rank(rank).as_list()
    if None not in known:
        return known
    found = array.unstack(array.shape(image), rank)
    return [tensor if size is None else size for size, tensor in zip(known, found, strict=True)]


def is_tensor(value: Any) -> bool:
    return isinstance(value, Tensor) or hasattr(value, "initializer")


def require(condition: Any, message: str) -> list[Any]:
    """Raises now if that is possible, and otherwise gives an op that will."""
    if is_tensor(condition):
        return [checks.Assert(condition, [message])]
    if not condition:
        raise ValueError(message)
    return []
