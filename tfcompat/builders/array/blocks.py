"""Moving blocks of an image into its batch or its depth, and back."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders.arguments import renamed
from tfcompat.builders.array import filling, joining
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.static_values import constant_value


def space_to_batch(
    input: Any, paddings: Any, block_size: Any = None, name: str | None = None, block_shape: Any = None
) -> Any:
    size = renamed(block_shape=block_shape, block_size=block_size)
    result = raw.SpaceToBatchND(input, np.array([size, size], np.int64), paddings, name=name)
    result.set_shape(result.shape.with_rank(4))
    return result


def batch_to_space(
    input: Any, crops: Any, block_size: Any, name: str | None = None, block_shape: Any = None
) -> Any:
    size = renamed(block_shape=block_shape, block_size=block_size)
    result = raw.BatchToSpaceND(input, np.array([size, size], np.int64), crops, name=name)
    result.set_shape(result.shape.with_rank(4))
    return result


def space_to_batch_nd(input: Any, block_shape: Any, paddings: Any, name: str | None = None) -> Any:
    return raw.SpaceToBatchND(input, block_shape, paddings, name=name)


def batch_to_space_nd(input: Any, block_shape: Any, crops: Any, name: str | None = None) -> Any:
    return raw.BatchToSpaceND(input, block_shape, crops, name=name)


def space_to_depth(input: Any, block_size: int, name: str | None = None, data_format: str = "NHWC") -> Any:
    return raw.SpaceToDepth(input, block_size=block_size, data_format=data_format, name=name)


def depth_to_space(input: Any, block_size: int, name: str | None = None, data_format: str = "NHWC") -> Any:
    return raw.DepthToSpace(input, block_size=block_size, data_format=data_format, name=name)


def required_space_to_batch_paddings(
    input_shape: Any, block_shape: Any, base_paddings: Any = None, name: str | None = None
) -> tuple[Any, Any]:
    """The paddings that make each size a multiple of its block, and the crops that undo what they add."""
    with name_scope(name, "required_space_to_batch_paddings", [input_shape, block_shape]):
        sizes = convert(input_shape, dtypes.int32, "input_shape")
        blocks = convert(block_shape, dtypes.int32, "block_shape")
        blocks.shape.assert_is_fully_defined()
        (count,) = blocks.shape.with_rank(1).as_list()
        if not count:
            return filling.zeros([0, 2], dtypes.int32), filling.zeros([0, 2], dtypes.int32)
        sizes.shape.assert_is_compatible_with([count])
        if base_paddings is None:
            base = filling.zeros([count, 2], dtypes.int32)
        else:
            base = convert(base_paddings, dtypes.int32, "base_paddings")
            base.shape.assert_is_compatible_with([count, 2])
        known = [constant_value(x) for x in (sizes, blocks, base)]
        if all(value is not None for value in known):
            sizes, blocks, base = known
        start, end = base[:, 0], base[:, 1]
        extra = -(sizes + start + end) % blocks
        paddings = joining.stack([[start[i], end[i] + extra[i]] for i in range(count)], name="paddings")
        return paddings, joining.stack([[0, extra[i]] for i in range(count)], name="crops")


def extract_image_patches_v2(
    images: Any, sizes: Any, strides: Any, rates: Any, padding: str, name: str | None = None
) -> Any:
    return raw.ExtractImagePatches(
        images, ksizes=sizes, strides=strides, rates=rates, padding=padding, name=name
    )


def extract_image_patches(
    images: Any,
    ksizes: Any = None,
    strides: Any = None,
    rates: Any = None,
    padding: Any = None,
    name: str | None = None,
    sizes: Any = None,
) -> Any:
    return extract_image_patches_v2(
        images, renamed(sizes=sizes, ksizes=ksizes), strides, rates, padding, name
    )


def extract_volume_patches(
    input: Any, ksizes: Any, strides: Any, padding: str, name: str | None = None
) -> Any:
    return raw.ExtractVolumePatches(input, ksizes=ksizes, strides=strides, padding=padding, name=name)
