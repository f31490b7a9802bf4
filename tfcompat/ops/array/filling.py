"""Tensors made of one or two values."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, no_gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.array.tools import (
    zeros,
)


def _fill_shape(dims: Spec, value: Spec) -> Shape:
    specs.with_rank(dims.shape, 1, "dims")
    specs.with_rank(value.shape, 0, "value")
    return dims.as_shape()


@op(
    "Fill",
    "dims: index_type, value: T -> output: T",
    "T: type; index_type: index = int32",
    shape=_fill_shape,
    static=["dims"],
)
def _fill(k: Call, dims: np.ndarray, value: Array) -> Array:
    return k.xp.full(dims.tolist(), value, value.dtype)


@gradient("Fill")
def _fill_gradient(node: Any, grad: Any) -> list[Any]:
    return [None, raw.Sum(raw.Reshape(grad, [-1]), 0)]


@op("ZerosLike", "x: T -> y: T", "T: type", shape=specs.like_first)
def _zeros_like(k: Call, x: Array) -> Array:
    return zeros(k, x.shape, x.dtype)


@op("OnesLike", "x: T -> y: T", "T: number|bool", shape=specs.like_first)
def _ones_like(k: Call, x: Array) -> Array:
    return k.xp.ones(x.shape, x.dtype)


@op(
    "Empty",
    "shape: int32 -> output: dtype",
    "dtype: type; init: bool = False",
    shape=lambda shape: shape.as_shape(),
    static=["shape"],
)
def _empty(k: Call, shape: np.ndarray) -> Array:
    return zeros(k, shape.tolist(), k.dtype())


def _one_hot_shape(indices: Spec, depth: Spec, on: Spec, off: Spec, *, axis: int) -> Shape:
    for name, scalar in (("depth", depth), ("on_value", on), ("off_value", off)):
        specs.with_rank(scalar.shape, 0, name)
    count = depth.integer()
    if axis < -1 or (count is not None and count < 0):
        raise ShapeError(f"axis must be >= -1 and depth non-negative, got axis {axis} and depth {count}")
    if indices.shape is None:
        return None
    axis = specs.positive_axis(axis, len(indices.shape) + 1)
    return (*indices.shape[:axis], count, *indices.shape[axis:])


@op(
    "OneHot",
    "indices: TI, depth: int32, on_value: T, off_value: T -> output: T",
    "axis: int = -1; T: type; TI: index|uint8 = int64",
    shape=_one_hot_shape,
    static=["depth"],
)
def _one_hot(k: Call, indices: Array, depth: np.ndarray, on: Array, off: Array, *, axis: int) -> Array:
    axis %= indices.ndim + 1
    classes = k.xp.arange(int(depth), dtype=np.int32).reshape([int(depth)] + [1] * (indices.ndim - axis))
    return k.xp.where(k.xp.expand_dims(indices, axis) == classes, on, off)


no_gradient("ZerosLike", "OnesLike", "OneHot")
