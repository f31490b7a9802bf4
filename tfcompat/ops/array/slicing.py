"""Slices and strided slices."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.framework.static_values import known_entries
from tfcompat.ops.array import sliding, strided
from tfcompat.ops.array.tools import (
    vector_entries,
    zeros,
)
from tfcompat.ops.backend import jnp, lax
from tfcompat.ops.gradient_tools import shape_of
from tfcompat.ops.kernel_gradient import gradient_from_kernel

_STRIDED_ATTRS = f"T: type; Index: index; {strided.MASK_ATTRS}"


def _slice_shape(x: Spec, begin: Spec, size: Spec) -> Shape:
    starts, lengths = vector_entries(begin, "begin"), vector_entries(size, "size")
    rank = next((len(known) for known in (starts, lengths, x.shape) if known is not None), None)
    if rank is None:
        return None
    result = []
    columns = [specs.with_rank(column, rank) for column in (x.shape, starts, lengths)]
    for axis, (whole, start, length) in enumerate(zip(*columns)):
        if length is not None and length < -1:
            raise ShapeError(f"Expected size[{axis}] to be non-negative or -1, but got {length}")
        if length == -1:
            length = None if whole is None or start is None else max(whole - start, 0)
        result.append(length)
    return tuple(result)


def _slice_static(node: Any) -> list[str]:
    _, begin, size = node.inputs
    to_the_end = [axis for axis, length in enumerate(known_entries(size) or ()) if length == -1]
    return ["begin", "size"] if strided.is_open(begin, to_the_end) else ["size"]


@op(
    "Slice",
    "input: T, begin: Index, size: Index -> output: T",
    "T: type; Index: index",
    shape=_slice_shape,
    static=_slice_static,
)
def _slice(k: Call, x: Array, begin: Array, size: np.ndarray) -> Array:
    starts, lengths = k.entries(begin), size.tolist()
    for axis, (whole, start, length) in enumerate(zip(x.shape, starts, lengths)):
        if length == -1:
            length = lengths[axis] = whole - int(k.concrete(start))
        message = (
            f"Expected begin[{axis}] and size[{axis}] to stay in [0, {whole}], but got {{}} and {length}"
        )
        if not 0 <= length <= whole or (isinstance(start, int) and not 0 <= start <= whole - length):
            k.fail(message.format(start if isinstance(start, int) else "?"))
        if not isinstance(start, int):
            k.check((start >= 0) & (start <= whole - length), message, start)
    if all(isinstance(start, int) for start in starts):
        return x[(*[slice(start, start + length) for start, length in zip(starts, lengths)], ...)]
    return lax.dynamic_slice(x, [jnp.asarray(start, begin.dtype) for start in starts], lengths)


@gradient("Slice")
def _slice_gradient(node: Any, grad: Any) -> list[Any]:
    # A Pad would need the value of `begin` while tracing, and this does not.
    x, begin, _ = node.inputs
    whole, part = (shape_of(tensor, begin.dtype.base_dtype) for tensor in (x, grad))
    return [raw.StridedSliceGrad(whole, begin, begin + part, raw.OnesLike(whole), grad), None, None]


op(
    "StridedSlice",
    "input: T, begin: Index, end: Index, strides: Index -> output: T",
    _STRIDED_ATTRS,
    shape=strided.slice_shape,
    static=strided.static_bounds,
)(strided.read)


def _masks(node: Any) -> dict[str, int]:
    return {name: node.attrs[name] for name in strided.MASKS}


@gradient("StridedSlice")
def _strided_slice_gradient(node: Any, grad: Any) -> list[Any]:
    x, *bounds = node.inputs
    shape = shape_of(x, bounds[0].dtype.base_dtype)
    return [raw.StridedSliceGrad(shape, *bounds, grad, **_masks(node)), None, None, None]


def written_bounds(node: Any) -> list[str]:
    """The `static` rule of an op that writes a strided slice: steps of 1 need no other known bound."""
    steps = node.inputs[3]
    unit = getattr(getattr(steps, "op", None), "type", "") == "OnesLike" or set(
        known_entries(steps) or [0]
    ) == {1}
    return ["strides"] if unit else strided.static_bounds(node)


@op(
    "StridedSliceGrad",
    "shape: Index, begin: Index, end: Index, strides: Index, dy: T -> output: T",
    _STRIDED_ATTRS,
    shape=lambda shape, *_: shape.as_shape(),
    static=lambda node: ["shape", *written_bounds(node)],
)
def _strided_slice_grad(
    k: Call, shape: np.ndarray, begin: Array, end: Array, strides: Array, dy: Array
) -> Array:
    placed = strided.write(k, zeros(k, shape.tolist(), dy.dtype), begin, end, strides, dy)
    if k.traced and (corner := strided.block_starts(k, placed.shape, begin, end, strides)):
        k.note_origin(placed, sliding.Placed(dy, corner))
    return placed


@gradient("StridedSliceGrad")
def _strided_slice_grad_gradient(node: Any, grad: Any) -> list[Any]:
    return [None, None, None, None, raw.StridedSlice(grad, *node.inputs[1:4], **_masks(node))]


op(
    "TensorStridedSliceUpdate",
    "input: T, begin: Index, end: Index, strides: Index, value: T -> output: T",
    _STRIDED_ATTRS,
    shape=specs.like_first,
    static=written_bounds,
)(strided.write)


@gradient("TensorStridedSliceUpdate")
def _strided_update_gradient(node: Any, grad: Any) -> list[Any]:
    _, *bounds, value = node.inputs
    kept = raw.TensorStridedSliceUpdate(grad, *bounds, raw.ZerosLike(value), **_masks(node))
    return [kept, None, None, None, raw.StridedSlice(grad, *bounds, **_masks(node))]


def _updated_shape(x: Spec, update: Spec, indices: Spec) -> Shape:
    if x.shape is not None:
        specs.merge(indices.shape, (len(x.shape),))
        for whole, part in zip(x.shape, specs.with_rank(update.shape, len(x.shape))):
            if whole is not None and part is not None and part > whole:
                raise ShapeError(f"the update {specs.show(update.shape)} exceeds {specs.show(x.shape)}")
    return x.shape


@op(
    "XlaDynamicUpdateSlice",
    "input: T, update: T, indices: Tindices -> output: T",
    "T: type; Tindices: index",
    shape=_updated_shape,
    on="jax",
)
def _dynamic_update_slice(k: Call, x: Array, update: Array, indices: Array) -> Array:
    """A start that would put part of the update outside is moved until it fits."""
    return lax.dynamic_update_slice(x, update, list(jnp.maximum(indices, 0)))


gradient_from_kernel("XlaDynamicUpdateSlice")
