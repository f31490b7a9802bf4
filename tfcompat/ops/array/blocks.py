"""Moving blocks of an image into its batch or its depth, and back."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import emit
from tfcompat.framework.locations import unsupported
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Size, Spec
from tfcompat.ops.array.padding import pad
from tfcompat.ops.array.tools import (
    product,
    total,
    vector_entries,
)
from tfcompat.ops.kernel_gradient import gradient_from_kernel


def _divided(size: Size, by: Size, what: str) -> Size:
    if size is None or by is None:
        return None
    if size % by:
        raise ShapeError(f"Dimension size must be evenly divisible by {by} but is {size}, for {what}")
    return size // by


def _check_block_size(block_size: int) -> None:
    if block_size < 2:
        raise ShapeError(f"block_size must be at least 2, got {block_size}")


def _blocks_and_margins(block_shape: Spec, margins: Spec) -> tuple[tuple[Size, ...], list[Size]]:
    blocks = vector_entries(block_shape, "block_shape")
    if blocks is None:
        raise ShapeError("block_shape must have known size")
    specs.merge(margins.shape, (len(blocks), 2))
    entries = margins.integers() or (None,) * (2 * len(blocks))
    if any(n is not None and n < 1 for n in blocks) or any(n is not None and n < 0 for n in entries):
        raise ShapeError("block_shape must be positive, and paddings or crops cannot be negative")
    return blocks, list(map(total, zip(entries[::2], entries[1::2])))


def _to_batch_shape(x: Spec, block_shape: Spec, paddings: Spec) -> Shape:
    blocks, margins = _blocks_and_margins(block_shape, paddings)
    if (shape := specs.with_rank_at_least(x.shape, len(blocks) + 1)) is None:
        return None
    space = [_divided(total([n, m]), b, "a padded size") for n, m, b in zip(shape[1:], margins, blocks)]
    return (product(shape[0], *blocks), *space, *shape[len(blocks) + 1 :])


def _from_batch_shape(x: Spec, block_shape: Spec, crops: Spec) -> Shape:
    blocks, margins = _blocks_and_margins(block_shape, crops)
    if (shape := specs.with_rank_at_least(x.shape, len(blocks) + 1)) is None:
        return None
    space = [total([product(n, b), product(-1, m)]) for n, m, b in zip(shape[1:], margins, blocks)]
    if any(n is not None and n < 0 for n in space):
        raise ShapeError(f"crops leave a negative size: {specs.show(space)}")
    return (_divided(shape[0], product(*blocks), "the batch"), *space, *shape[len(blocks) + 1 :])


def _to_batch(k: Call, x: Array, block_shape: np.ndarray, paddings: np.ndarray) -> Array:
    blocks, count = block_shape.tolist(), len(block_shape)
    batch, rest = len(x), x.shape[count + 1 :]
    if paddings.any():
        x = pad(k, x, [[0, 0], *paddings.tolist(), *[[0, 0]] * len(rest)])
    space = [size // block for size, block in zip(x.shape[1:], blocks)]
    x = x.reshape(batch, *itertools.chain(*zip(space, blocks)), math.prod(rest))
    x = x.transpose(*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count + 2, 2))
    return x.reshape(batch * math.prod(blocks), *space, *rest)


def _from_batch(k: Call, x: Array, block_shape: np.ndarray, crops: np.ndarray) -> Array:
    blocks, count = block_shape.tolist(), len(block_shape)
    batch, space, rest = len(x) // math.prod(blocks), x.shape[1 : count + 1], x.shape[count + 1 :]
    x = x.reshape(*blocks, batch, *space, math.prod(rest))
    x = x.transpose(count, *[axis for i in range(count) for axis in (count + 1 + i, i)], 2 * count + 1)
    x = x.reshape(batch, *map(product, space, blocks), *rest)
    return x[
        (slice(None), *[slice(start, size - end) for size, (start, end) in zip(x.shape[1:], crops.tolist())])
    ]


def _register_batch_op(name: str, margins: str, old_attr: str, rule: Any, kernel: Any) -> None:
    op(
        f"{name}ND",
        f"input: T, block_shape: Tblock_shape, {margins}: T{margins} -> output: T",
        f"T: type; Tblock_shape: index = int32; T{margins}: index = int32",
        shape=rule,
        static=["block_shape", margins],
    )(kernel)

    def square_shape(x: Spec, sizes: Spec, *, block_size: int) -> Shape:
        _check_block_size(block_size)
        blocks = Spec(dtypes.int32, (2,), np.full(2, block_size))
        return rule(Spec(x.dtype, specs.with_rank(x.shape, 4)), blocks, sizes)

    op(
        name,
        f"input: T, {margins}: {old_attr} -> output: T",
        f"T: type; {old_attr}: index = int32; block_size: int",
        shape=square_shape,
        static=[margins],
    )(lambda k, x, sizes, *, block_size: kernel(k, x, np.full(2, block_size), sizes))


_register_batch_op("SpaceToBatch", "paddings", "Tpaddings", _to_batch_shape, _to_batch)
_register_batch_op("BatchToSpace", "crops", "Tidx", _from_batch_shape, _from_batch)


def _depth_shape(x: Spec, block_size: int, data_format: str, to_depth: bool) -> Shape:
    _check_block_size(block_size)
    if data_format == "NCHW_VECT_C":
        raise unsupported("the quantized layout NCHW_VECT_C")
    sizes = dict(zip(data_format, specs.with_rank(x.shape, 4)))
    for axis, factor in {"H": block_size, "W": block_size, "C": block_size**2}.items():
        grows = (axis == "C") == to_depth
        sizes[axis] = product(sizes[axis], factor) if grows else _divided(sizes[axis], factor, f"axis {axis}")
    return tuple(sizes.values())


def _move_depth(x: Array, block: int, data_format: str, to_depth: bool) -> Array:
    x = x.transpose([data_format.index(axis) for axis in "NHWC"])
    n, h, w, c = x.shape
    if to_depth:
        split, joined = (h // block, block, w // block, block, c), (h // block, w // block, c * block**2)
    else:
        split, joined = (h, w, block, block, c // block**2), (h * block, w * block, c // block**2)
    x = x.reshape(n, *split).swapaxes(2, 3).reshape(n, *joined)
    return x.transpose(["NHWC".index(axis) for axis in data_format])


def _register_depth_op(name: str, to_depth: bool) -> None:
    op(
        name,
        "input: T -> output: T",
        "T: type; block_size: int; data_format: 'NHWC'|'NCHW'|'NCHW_VECT_C' = 'NHWC'",
        shape=lambda x, *, block_size, data_format: _depth_shape(x, block_size, data_format, to_depth),
    )(lambda k, x, *, block_size, data_format: _move_depth(x, block_size, data_format, to_depth))


_register_depth_op("SpaceToDepth", True)
_register_depth_op("DepthToSpace", False)

_PAIRS = {"SpaceToBatch": "BatchToSpace", "SpaceToBatchND": "BatchToSpaceND", "SpaceToDepth": "DepthToSpace"}
_INVERSES = _PAIRS | {second: first for first, second in _PAIRS.items()}


@gradient(*_INVERSES)
def _inverse_gradient(node: Any, grad: Any) -> list[Any]:
    _, *rest = node.inputs
    attrs = {name: node.attrs[name] for name in ("block_size", "data_format") if name in node.attrs}
    return [emit(_INVERSES[node.type], grad, *rest, **attrs), *[None] * len(rest)]


def _patches_shape(x: Spec, rank: int, padding: str, **windows: Sequence[int]) -> Shape:
    for name, values in windows.items():
        if len(values) != rank or min(values) < 1:
            raise ShapeError(f"{name} must have {rank} positive entries, got {list(values)}")
        if values[0] != 1 or values[-1] != 1:
            raise unsupported(f"patches across the batch or the depth, as {name} = {list(values)} asks for")
    shape, counts = specs.with_rank(x.shape, rank), []
    for size, length, stride, rate in list(zip(shape, *windows.values()))[1:-1]:
        reach = (length - 1) * rate if padding == "VALID" else 0
        counts.append(None if size is None else -((reach - size) // stride))
    if any(count is not None and count < 0 for count in counts):
        raise ShapeError(f"Negative dimension size: the patches are larger than {specs.show(shape)}")
    return (shape[0], *counts, product(shape[-1], *windows["ksizes"]))


def _patches(k: Call, x: Array, padding: str, **windows: Sequence[int]) -> Array:
    shape: Any = _patches_shape(Spec(dtypes.int32, x.shape), x.ndim, padding, **windows)
    margins, places = [], []
    for size, count, length, stride, rate in list(zip(x.shape, shape, *windows.values()))[1:-1]:
        places.append(np.arange(count)[:, None] * stride + np.arange(length) * rate)
        missing = max(int(places[-1].max(initial=-1)) + 1 - size, 0)
        margins.append([missing // 2, missing - missing // 2])
    x = pad(k, x, [[0, 0], *margins, [0, 0]])
    for axis, indices in enumerate(places):  # Each axis becomes two: the patch, and the place in it.
        x = k.xp.take(x, indices, 2 * axis + 1, mode="clip")
    return x.transpose(0, *range(1, x.ndim - 1, 2), *range(2, x.ndim - 1, 2), x.ndim - 1).reshape(shape)


@op(
    "ExtractImagePatches",
    "images: T -> patches: T",
    "ksizes: list(int); strides: list(int); rates: list(int); T: real; padding: 'SAME'|'VALID'",
    shape=lambda x, *, ksizes, strides, rates, padding: _patches_shape(
        x, 4, padding, ksizes=ksizes, strides=strides, rates=rates
    ),
)
def _image_patches(k: Call, x: Array, *, ksizes: Any, strides: Any, rates: Any, padding: str) -> Array:
    return _patches(k, x, padding, ksizes=ksizes, strides=strides, rates=rates)


@op(
    "ExtractVolumePatches",
    "input: T -> patches: T",
    "ksizes: list(int); strides: list(int); T: real; padding: 'SAME'|'VALID'",
    shape=lambda x, *, ksizes, strides, padding: _patches_shape(
        x, 5, padding, ksizes=ksizes, strides=strides, rates=[1] * 5
    ),
)
def _volume_patches(k: Call, x: Array, *, ksizes: Any, strides: Any, padding: str) -> Array:
    return _patches(k, x, padding, ksizes=ksizes, strides=strides, rates=[1] * 5)


gradient_from_kernel("ExtractImagePatches")
gradient_from_kernel("ExtractVolumePatches")
