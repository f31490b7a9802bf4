"""Resource variables: handles, reads, gathers and whole assignments."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, specs
from tfcompat.framework.call import Array, Call, Handle
from tfcompat.framework.conversion import constant
from tfcompat.framework.dtypes import DType
from tfcompat.framework.emit import raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.registry import gradient, no_gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.backend import check_indices
from tfcompat.ops.gradient_tools import takes_slices
from tfcompat.ops.state import cells
from tfcompat.ops.state.scatters import index_depth, rows_and_ids

_ASSIGNMENT = "resource: resource, value: dtype ->", "dtype: type"
_GATHER = "resource: resource, indices: Tindices -> output: dtype"


@op(
    "VarHandleOp",
    "-> resource: resource",
    "container: string = ''; shared_name: string = ''; dtype: type; shape: shape",
    shape=lambda *, dtype, shape: Spec(dtypes.resource, (), content=Spec(dtype, shape)),
    cell=cells.variable_cell,
)
def _handle(k: Call) -> Handle:
    return Handle(k.own.key)


@op(
    "ReadVariableOp",
    "resource: resource -> value: dtype",
    "dtype: type",
    shape=lambda handle, *, dtype: cells.held_shape(handle, dtype),
    effect="read",
)
def _read(k: Call, handle: Handle) -> Array:
    return cells.read_as(k, handle, k.dtype())


@gradient("ReadVariableOp")
@takes_slices
def _read_gradient(node: Any, grad: Any) -> list[Any]:
    return [grad]


def _assignment_shape(handle: Spec, value: Spec) -> None:
    specs.merge(cells.held_shape(handle, value.dtype), value.shape)


@op("AssignVariableOp", *_ASSIGNMENT, shape=_assignment_shape, effect="assign")
def _assign(k: Call, handle: Handle, value: Array, *, dtype: DType) -> None:
    cells.require_dtype(k, k.peek(handle.key), dtype.numpy, "assign")
    cells.store(k, handle, value)


for _name, _how in {"AssignAddVariableOp": "add", "AssignSubVariableOp": "subtract"}.items():
    op(_name, *_ASSIGNMENT, shape=_assignment_shape, effect="update")(
        lambda k, handle, value, how=_how: cells.accumulate(k, handle, value, how)
    )


@op("VarIsInitializedOp", "resource: resource -> is_initialized: bool", shape=specs.scalar, effect="read")
def _is_initialized(k: Call, handle: Handle) -> Array:
    return np.array(k.holds(handle))


def _rank_as_shape(handle: Spec) -> Shape:
    shape = cells.held_shape(handle)
    return (None if shape is None else len(shape),)


@op(
    "VariableShape",
    "input: resource -> output: out_type",
    "out_type: index = int32",
    shape=_rank_as_shape,
    effect="read",
)
def _variable_shape(k: Call, handle: Handle) -> Array:
    return np.array(cells.existing(k, handle).shape, np.int64)


def variable_shape(handle: Any, out_type: Any = dtypes.int32) -> Any:
    if handle.content is not None and specs.is_known(handle.content.shape):
        return constant(handle.content.shape, out_type)
    return raw.VariableShape(handle, out_type=out_type)


@op(
    "DestroyResourceOp",
    "resource: resource ->",
    "ignore_lookup_error: bool = True",
    on="host",
    effect="update",
)
def _destroy(k: Call, handle: Handle, *, ignore_lookup_error: bool) -> None:
    if not ignore_lookup_error:
        cells.existing(k, handle)
    k.write(handle, None)


def _gathered(params: Shape, indices: Shape, batch_dims: int) -> Shape:
    if batch_dims < 0:
        raise ShapeError(f"batch_dims must not be negative, got {batch_dims}")
    specs.with_rank_at_least(params, batch_dims + 1, "params")
    specs.with_rank_at_least(indices, batch_dims, "indices")
    if params is None or indices is None:
        return None
    batch = specs.merge(params[:batch_dims], indices[:batch_dims])
    return specs.concatenate(batch, indices[batch_dims:], params[batch_dims + 1 :])


def _gather_shape(handle: Spec, indices: Spec, *, dtype: DType, batch_dims: int) -> Shape:
    return _gathered(cells.held_shape(handle, dtype), indices.shape, batch_dims)


@op(
    "ResourceGather",
    _GATHER,
    "batch_dims: int = 0; validate_indices: bool = True; dtype: type; Tindices: index",
    shape=_gather_shape,
    effect="read",
)
def _gather(k: Call, handle: Handle, indices: Array, *, batch_dims: int) -> Array:
    params = cells.read_as(k, handle, k.dtype())
    try:
        shape = _gathered(params.shape, indices.shape, batch_dims)
    except ShapeError as error:
        k.fail(str(error))
    rows = params.shape[batch_dims]
    check_indices(k, indices, rows)
    if not params.size or not indices.size:
        return np.zeros(shape or (), params.dtype)
    if batch_dims:
        batch = params.shape[:batch_dims]
        starts = np.arange(math.prod(batch)) * rows
        indices = indices + starts.reshape(batch + (1,) * (indices.ndim - batch_dims))
        params = params.reshape((-1, *params.shape[batch_dims + 1 :]))
    return k.xp.take(params, indices, axis=0, mode="clip")


@gradient("ResourceGather")
def _gather_gradient(node: Any, grad: Any) -> list[Any]:
    handle, indices = node.inputs
    shape, batch_dims = variable_shape(handle), node.attrs["batch_dims"]
    count = raw.ExpandDims(raw.Size(indices), 0)
    values = raw.Reshape(grad, raw.ConcatV2([count, shape[batch_dims + 1 :]], 0))
    if not batch_dims:
        return [IndexedSlices(values, raw.Reshape(indices, count), shape), None]
    batch, rows = raw.Prod(shape[:batch_dims], 0), shape[batch_dims]
    ids = raw.Reshape(raw.Cast(indices, DstT=dtypes.int32), [batch, -1])
    ids = raw.Reshape(ids + raw.ExpandDims(raw.Range(0, batch, 1) * rows, 1), count)
    return [raw.Reshape(raw.UnsortedSegmentSum(values, ids, batch * rows), shape), None]


def _gather_nd_shape(handle: Spec, indices: Spec, *, dtype: DType) -> Shape:
    params = cells.held_shape(handle, dtype)
    depth = index_depth(params, indices.shape)
    if params is None or indices.shape is None or depth is None:
        return None
    return indices.shape[:-1] + params[depth:]


@op("ResourceGatherNd", _GATHER, "dtype: type; Tindices: index", shape=_gather_nd_shape, effect="read")
def _gather_nd(k: Call, handle: Handle, indices: Array) -> Array:
    rows, ids = rows_and_ids(k, cells.read_as(k, handle, k.dtype()), indices)
    if not rows.size or not ids.size:
        return np.zeros(ids.shape + rows.shape[1:], rows.dtype)
    return k.xp.take(rows, ids, axis=0, mode="clip")


@gradient("ResourceGatherNd")
def _gather_nd_gradient(node: Any, grad: Any) -> list[Any]:
    handle, indices = node.inputs
    shape = variable_shape(handle, indices.dtype.base_dtype)
    if indices.sizes is not None and indices.sizes[1:] == (1,):
        return [IndexedSlices(grad, raw.Reshape(indices, [-1]), shape), None]
    return [raw.ScatterNd(indices, grad, shape), None]


no_gradient("VarIsInitializedOp", "VariableShape")
