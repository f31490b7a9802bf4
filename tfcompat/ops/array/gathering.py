"""Reading and writing at indices."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.framework.static_values import evaluate
from tfcompat.ops.array.tools import (
    as_index,
    replaced,
    zeros,
)
from tfcompat.ops.backend import check_indices, scatter
from tfcompat.ops.gradient_tools import shape_of


def _gathered_shape(params: Spec, indices: Spec, axis: int | None, batch_dims: int) -> Shape:
    least, rank = 1 if axis is None else max(axis + 1, -axis), params.rank
    if rank is not None and rank < least:
        raise ShapeError(
            f"Shape must be at least rank {least} but is rank {rank} for params."
            f" Expected axis in the range [{-rank}, {rank}), but got {axis}"
        )
    if params.shape is None or indices.shape is None:
        return None
    if not -len(indices.shape) <= batch_dims <= len(indices.shape):
        raise ShapeError(f"batch_dims = {batch_dims} does not fit indices of rank {len(indices.shape)}")
    batch_dims += len(indices.shape) if batch_dims < 0 else 0
    if axis is None:
        return specs.unknown(len(params.shape) + len(indices.shape) - 1 - batch_dims)
    axis %= len(params.shape)
    if axis < batch_dims:
        raise ShapeError(f"batch_dims ({batch_dims}) must be less than or equal to axis ({axis})")
    specs.merge(params.shape[:batch_dims], indices.shape[:batch_dims])
    return replaced(params.shape, axis, *indices.shape[batch_dims:])


def _take(k: Call, params: Array, indices: Array, axis: int, batch_dims: int) -> Array:
    axis %= params.ndim
    batch_dims += indices.ndim if batch_dims < 0 else 0
    shape = params.shape[:axis] + indices.shape[batch_dims:] + params.shape[axis + 1 :]
    if not math.prod(shape):
        return zeros(k, shape, params.dtype)
    check_indices(k, indices, params.shape[axis])
    if not params.size:  # The check has failed.
        return zeros(k, shape, params.dtype)
    if not batch_dims:
        return k.xp.take(params, indices, axis, mode="clip")
    lined_up = (*indices.shape[:batch_dims], *[1] * (axis - batch_dims), -1, *[1] * (params.ndim - axis - 1))
    options = {"mode": "clip"} if k.traced else {}
    return k.xp.take_along_axis(params, indices.reshape(lined_up), axis, **options).reshape(shape)


@op(
    "GatherV2",
    "params: Tparams, indices: Tindices, axis: Taxis -> output: Tparams",
    "batch_dims: int = 0; Tparams: type; Tindices: index; Taxis: index",
    shape=lambda params, indices, axis, *, batch_dims: _gathered_shape(
        params, indices, axis.integer(), batch_dims
    ),
    static=["axis"],
)
def _gather(k: Call, params: Array, indices: Array, axis: np.ndarray, *, batch_dims: int) -> Array:
    return _take(k, params, indices, axis.item(), batch_dims)


op(
    "Gather",
    "params: Tparams, indices: Tindices -> output: Tparams",
    "validate_indices: bool = True; Tparams: type; Tindices: index",
    shape=lambda params, indices: _gathered_shape(params, indices, 0, 0),
)(lambda k, params, indices: _take(k, params, indices, 0, 0))


def _row_slices(params: Any, indices: Any, grad: Any) -> IndexedSlices:
    shape, count = shape_of(params), raw.Pack([raw.Size(indices)])
    values = raw.Reshape(grad, raw.ConcatV2([count, shape[1:]], 0))
    return IndexedSlices(values, raw.Reshape(indices, count), shape)


def _product(sizes: Any) -> Any:
    return raw.Prod(sizes, 0)


def _summed_along(params: Any, indices: Any, axis: Any, batch_dims: Any, grad: Any) -> Any:
    """The dense gradient of a gather, with `params` seen as [batch, before, axis, after]."""
    shape = shape_of(params)
    batch, before = _product(shape[:batch_dims]), _product(shape[batch_dims:axis])
    size, after = shape[axis], _product(shape[axis + 1 :])
    count = _product(shape_of(indices)[batch_dims:])
    ids = raw.Reshape(as_index(indices), [batch, count]) + raw.Range(0, batch, 1)[:, None] * size
    rows = raw.Transpose(raw.Reshape(grad, [batch, before, count, after]), [0, 2, 1, 3])
    summed = raw.Reshape(raw.UnsortedSegmentSum(rows, ids, batch * size), [batch, size, before, after])
    return raw.Reshape(raw.Transpose(summed, [0, 2, 1, 3]), shape)


@gradient("GatherV2")
def _gather_v2_gradient(node: Any, grad: Any) -> list[Any]:
    (params, indices, axis), batch_dims = node.inputs, node.attrs["batch_dims"]
    if evaluate(axis) == 0:
        return [_row_slices(params, indices, grad), None, None]
    if batch_dims < 0:
        batch_dims = raw.Rank(indices) + batch_dims
    return [_summed_along(params, indices, as_index(axis) % raw.Rank(params), batch_dims, grad), None, None]


gradient("Gather")(lambda node, grad: [_row_slices(node.inputs[0], node.inputs[1], grad), None])


def slices_shape(whole: Shape, indices: Shape) -> Shape:
    """The shape of what the last axis of `indices` points at in a tensor of shape `whole`."""
    specs.with_rank_at_least(indices, 1, "indices")
    if whole is None or indices is None or (depth := indices[-1]) is None:
        return None
    if depth > len(whole):
        raise ShapeError(
            f"indices.shape[-1] must be <= params.rank, but saw indices shape {specs.show(indices)}"
            f" and params shape {specs.show(whole)}"
        )
    return indices[:-1] + whole[depth:]


def flat_rows(k: Call, shape: tuple[int, ...], indices: Array, role: str = "shape") -> Array:
    """Checks coordinates into the leading axes of `shape`, and numbers them as if those were one axis."""
    depth, outer = indices.shape[-1], indices.shape[:-1]
    limits = np.array(shape[:depth], np.int64)
    points = indices.reshape(math.prod(outer), depth)

    def message(values: np.ndarray) -> str:
        row = int(np.argmax(((values < 0) | (values >= limits)).any(1)))
        place = ",".join(map(str, np.unravel_index(row, outer)))
        return f"indices[{place}] = {values[row].tolist()} does not index into {role} {specs.show(shape)}"

    k.check(((points >= 0) & (points < limits)).all(), message, points)
    steps = np.array([math.prod(shape[axis + 1 : depth]) for axis in range(depth)], np.int64)
    return (points * steps).sum(1)


def _as_rows(x: Array, depth: int) -> Array:
    return x.reshape(math.prod(x.shape[:depth]), *x.shape[depth:])


@op(
    "GatherNd",
    "params: Tparams, indices: Tindices -> output: Tparams",
    "Tparams: type; Tindices: index",
    shape=lambda params, indices: slices_shape(params.shape, indices.shape),
)
def _gather_nd(k: Call, params: Array, indices: Array) -> Array:
    depth = indices.shape[-1]
    if 0 in params.shape[:depth] and math.prod(indices.shape[:-1]):
        k.fail(f"Requested more than 0 entries, but params is empty. Its shape is {specs.show(params.shape)}")
    rows = flat_rows(k, params.shape, indices, "param shape")
    shape = indices.shape[:-1] + params.shape[depth:]
    if not params.size:
        return zeros(k, shape, params.dtype)
    return k.xp.take(_as_rows(params, depth), rows, 0, mode="clip").reshape(shape)


@gradient("GatherNd")
def _gather_nd_gradient(node: Any, grad: Any) -> list[Any]:
    params, indices = node.inputs
    shape = shape_of(params, indices.dtype.base_dtype)
    if indices.sizes is not None and indices.sizes[1:] == (1,):
        return [IndexedSlices(grad, indices[:, 0], shape), None]
    return [raw.ScatterNd(indices, grad, shape), None]


def _scattered_shape(whole: Shape, indices: Spec, updates: Spec) -> Shape:
    if whole and 0 in whole and specs.is_known(updates.shape) and 0 not in (updates.shape or ()):
        raise ShapeError("Indices and updates specified for empty output shape")
    wanted = slices_shape(whole, indices.shape)
    if not specs.compatible(wanted, updates.shape):
        raise ShapeError(
            f"updates must have shape {specs.show(wanted)} for indices of shape {specs.show(indices.shape)}"
            f" into shape {specs.show(whole)}, got {specs.show(updates.shape)}"
        )
    return whole


def _scatter_into(k: Call, x: Array, indices: Array, updates: Array, how: Any) -> Array:
    rows, table = flat_rows(k, x.shape, indices), _as_rows(x, indices.shape[-1])
    if not x.size or not updates.size:
        return x
    if x.dtype == np.bool_ and how == "add":
        how = "max"
    return scatter(k, table, rows, updates.reshape(len(rows), *table.shape[1:]), how).reshape(x.shape)


@op(
    "ScatterNd",
    "indices: Tindices, updates: T, shape: Tindices -> output: T",
    "T: type; Tindices: index",
    shape=lambda indices, updates, shape: _scattered_shape(shape.as_shape(), indices, updates),
    static=["shape"],
)
def _scatter_nd(k: Call, indices: Array, updates: Array, shape: np.ndarray) -> Array:
    if shape.ndim != 1 or not shape.size:
        k.fail(f"Output must be at least 1-D, got shape {shape.tolist()}")
    return _scatter_into(k, zeros(k, shape.tolist(), updates.dtype), indices, updates, "add")


def _register_scatter(name: str, how: str, first: str = "tensor") -> None:
    op(
        name,
        f"{first}: T, indices: Tindices, updates: T -> output: T",
        "T: type; Tindices: index",
        shape=lambda x, indices, updates: _scattered_shape(x.shape, indices, updates),
    )(lambda k, x, indices, updates: _scatter_into(k, x, indices, updates, how))


_register_scatter("TensorScatterUpdate", "set")
_register_scatter("TensorScatterAdd", "add")
_register_scatter("TensorScatterSub", "subtract")
_register_scatter("TensorScatterMax", "max")
_register_scatter("TensorScatterMin", "min")
_register_scatter("ScatterNdNonAliasingAdd", "add", first="input")


@gradient("TensorScatterUpdate")
def _scatter_update_gradient(node: Any, grad: Any) -> list[Any]:
    _, indices, updates = node.inputs
    return [raw.TensorScatterUpdate(grad, indices, raw.ZerosLike(updates)), None, raw.GatherNd(grad, indices)]


@gradient("TensorScatterMax", "TensorScatterMin")
def _scatter_extreme_gradient(node: Any, grad: Any) -> list[Any]:
    """Values that tie share the gradient equally."""
    (x, indices, updates), result = node.inputs, node.outputs[0]
    kept = raw.Cast(raw.Equal(x, result), DstT=grad.dtype)
    taken = raw.Cast(raw.Equal(updates, raw.GatherNd(result, indices)), DstT=grad.dtype)
    share = grad / raw.TensorScatterAdd(kept, indices, taken)
    return [share * kept, None, raw.GatherNd(share, indices) * taken]


gradient("ScatterNd")(lambda node, grad: [None, raw.GatherNd(grad, node.inputs[0]), None])
gradient("TensorScatterSub")(lambda node, grad: [grad, None, -raw.GatherNd(grad, node.inputs[1])])
gradient("TensorScatterAdd", "ScatterNdNonAliasingAdd")(
    lambda node, grad: [grad, None, raw.GatherNd(grad, node.inputs[1])]
)


def _inplace_shape(x: Spec, rows: Spec, values: Spec) -> Shape:
    count = specs.with_rank(rows.shape, 1, "i")
    if x.shape is not None:
        specs.merge(count + x.shape[1:], values.shape)
    return x.shape


def _register_inplace(name: str, how: str) -> None:
    """These return the changed tensor. Unlike TensorFlow's, they leave their input as it was."""
    op(name, "x: T, i: int32, v: T -> y: T", "T: type", shape=_inplace_shape)(
        lambda k, x, rows, values: _scatter_into(k, x, (rows % max(len(x), 1))[:, None], values, how)
    )


_register_inplace("InplaceUpdate", "set")
_register_inplace("InplaceAdd", "add")
_register_inplace("InplaceSub", "subtract")
