"""Reversing, rolling and searching along an axis."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.array.tools import (
    replaced,
    vector_entries,
)
from tfcompat.ops.backend import check_indices, jax, jnp


def _reverse_shape(x: Spec, axes: Spec) -> Shape:
    seen = set()
    for axis in vector_entries(axes, "axis") or ():
        if axis is None or x.rank is None:
            continue
        if not -x.rank <= axis < x.rank:
            raise ShapeError(f"axis {axis} is out of valid range [{-x.rank}, {x.rank})")
        if axis % x.rank in seen:
            raise ShapeError(f"axis {axis % x.rank} specified more than once")
        seen.add(axis % x.rank)
    return x.shape


@op(
    "ReverseV2",
    "tensor: T, axis: Tidx -> output: T",
    "Tidx: index = int32; T: type",
    shape=_reverse_shape,
    static=["axis"],
)
def _reverse(k: Call, x: Array, axes: np.ndarray) -> Array:
    return k.xp.flip(x, tuple(axes.tolist())) if axes.size else x


def _flagged_reverse_shape(x: Spec, dims: Spec) -> Shape:
    (rank,) = specs.with_rank(dims.shape, 1, "dims")
    return x.shape if rank is None else specs.with_rank(x.shape, rank)


op("Reverse", "tensor: T, dims: bool -> output: T", "T: type", shape=_flagged_reverse_shape, static=["dims"])(
    lambda k, x, dims: _reverse(k, x, np.flatnonzero(dims))
)
gradient("Reverse", "ReverseV2")(lambda node, grad: [emit(node.type, grad, node.inputs[1]), None])


def _reverse_sequence_shape(x: Spec, lengths: Spec, *, seq_dim: int, batch_dim: int) -> Shape:
    (count,) = specs.with_rank(lengths.shape, 1, "seq_lengths")
    if x.shape is None:
        return None
    for name, axis in (("batch_dim", batch_dim), ("seq_dim", seq_dim)):
        if not 0 <= axis < len(x.shape):
            raise ShapeError(f"{name} must be < input rank and not negative: {axis} vs. {len(x.shape)}")
    return replaced(x.shape, batch_dim, specs.merge_sizes(x.shape[batch_dim], count))


@op(
    "ReverseSequence",
    "input: T, seq_lengths: Tlen -> output: T",
    "seq_dim: int; batch_dim: int = 0; T: type; Tlen: index = int64",
    shape=_reverse_sequence_shape,
)
def _reverse_sequence(k: Call, x: Array, lengths: Array, *, seq_dim: int, batch_dim: int) -> Array:
    if seq_dim == batch_dim:
        k.fail(f"batch_dim == seq_dim == {seq_dim}")
    check_indices(k, lengths, x.shape[seq_dim] + 1, "seq_lengths")
    if not x.size:
        return x
    steps, ends = np.arange(x.shape[seq_dim]), lengths[:, None]
    sources = k.xp.where(steps < ends, ends - 1 - steps, steps)
    moved = k.xp.moveaxis(x, (batch_dim, seq_dim), (0, 1))
    return k.xp.moveaxis(moved[np.arange(len(moved))[:, None], sources], (0, 1), (batch_dim, seq_dim))


@gradient("ReverseSequence")
def _reverse_sequence_gradient(node: Any, grad: Any) -> list[Any]:
    axes = {name: node.attrs[name] for name in ("seq_dim", "batch_dim")}
    return [raw.ReverseSequence(grad, node.inputs[1], **axes), None]


def _roll_shape(x: Spec, shift: Spec, axis: Spec) -> Shape:
    if len(specs.merge(shift.shape, axis.shape) or ()) > 1:
        raise ShapeError("shift and axis must be scalars or vectors")
    return specs.with_rank_at_least(x.shape, 1)


@op(
    "Roll",
    "input: T, shift: Tshift, axis: Taxis -> output: T",
    "T: type; Tshift: index; Taxis: index",
    shape=_roll_shape,
    static=["axis"],
)
def _roll(k: Call, x: Array, shifts: Array, axes: np.ndarray) -> Array:
    for shift, axis in zip(k.entries(shifts.ravel()), axes.ravel().tolist()):
        if not -x.ndim <= axis < x.ndim:
            k.fail(f"axis {axis} is out of range")
        x = k.xp.roll(x, shift % x.shape[axis], axis) if x.size else x
    return x


gradient("Roll")(lambda node, grad: [raw.Roll(grad, -node.inputs[1], node.inputs[2]), None, None])


def _bound_shape(rows: Spec, values: Spec) -> Shape:
    (count, _), (other, width) = specs.with_rank(rows.shape, 2), specs.with_rank(values.shape, 2)
    return specs.merge_sizes(count, other), width


def _search(k: Call, rows: Array, values: Array, side: Any) -> Array:
    if k.traced:
        return jax.vmap(lambda row, wanted: jnp.searchsorted(row, wanted, side))(rows, values)
    return np.reshape([np.searchsorted(*pair, side) for pair in zip(rows, values)], values.shape)  # type: ignore[call-overload]


_BOUND = "sorted_inputs: T, values: T -> output: out_type", "T: type; out_type: index = int32"
op("LowerBound", *_BOUND, shape=_bound_shape)(lambda k, rows, values: _search(k, rows, values, "left"))
op("UpperBound", *_BOUND, shape=_bound_shape)(lambda k, rows, values: _search(k, rows, values, "right"))


def _unravel_shape(indices: Spec, dims: Spec) -> Shape:
    if (indices.rank or 0) > 1:
        raise ShapeError(f"indices must be a scalar or a vector, got shape {specs.show(indices.shape)}")
    return specs.concatenate(specs.with_rank(dims.shape, 1, "dims"), indices.shape)


@op(
    "UnravelIndex",
    "indices: Tidx, dims: Tidx -> output: Tidx",
    "Tidx: index = int32",
    shape=_unravel_shape,
    static=["dims"],
)
def _unravel_index(k: Call, indices: Array, dims: np.ndarray) -> Array:
    sizes = dims.tolist()
    if not sizes or min(sizes) < 1:
        k.fail(f"dims must be positive, got {sizes}")
    # An index past the end wraps around, as in TensorFlow 1.
    steps = [np.int64(math.prod(sizes[axis + 1 :])) for axis in range(len(sizes))]
    return k.xp.stack([indices // step % size for step, size in zip(steps, sizes)])
