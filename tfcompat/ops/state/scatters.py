"""Writes to some rows or entries of a variable, of either kind."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call, Handle, Ref
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.backend import Combine, check_indices, is_known, scatter
from tfcompat.ops.state import cells


def _check_row_updates(params: Shape, indices: Shape, updates: Shape) -> None:
    specs.with_rank_at_least(params, 1, "params")
    if params is None or indices is None or updates == ():
        return
    if not specs.compatible(updates, indices + params[1:]):
        raise ShapeError(
            "Must have updates.shape = indices.shape + params.shape[1:] or updates.shape = [], got"
            f" indices.shape {specs.show(indices)}, params.shape {specs.show(params)},"
            f" updates.shape {specs.show(updates)}"
        )


def index_depth(params: Shape, indices: Shape) -> int | None:
    """How many axes of `params` each index spans."""
    specs.with_rank_at_least(indices, 1, "indices")
    depth = None if indices is None else indices[-1]
    if params is not None and depth is not None and depth > len(params):
        raise ShapeError(
            f"indices.shape[-1] must be <= params.rank, but saw indices shape: {specs.show(indices)}"
            f" and params shape: {specs.show(params)}"
        )
    return depth


def _check_nd_updates(params: Shape, indices: Shape, updates: Shape) -> None:
    specs.with_rank_at_least(params, 1, "params")
    if specs.size(indices) == 0 and specs.size(updates) == 0:
        return
    depth = index_depth(params, indices)
    if params is None or indices is None or depth is None:
        return
    if not specs.compatible(updates, indices[:-1] + params[depth:]):
        raise ShapeError(
            "Must have updates.shape = indices.shape[:-1] + params.shape[indices.shape[-1]:], got"
            f" indices.shape {specs.show(indices)}, params.shape {specs.show(params)},"
            f" updates.shape {specs.show(updates)}"
        )


def rows_and_ids(k: Call, params: Array, indices: Array) -> tuple[Array, Array]:
    """Checks indices that span several axes, merges those axes of `params`, and numbers the rows meant."""
    try:
        sizes = params.shape[: index_depth(params.shape, indices.shape)]
    except ShapeError as error:
        k.fail(str(error))
    limits, count = np.array(sizes, np.int64), math.prod(sizes)

    def message(values: np.ndarray) -> str:
        place = tuple(np.argwhere(((values < 0) | (values >= limits)).any(-1))[0])
        return (
            f"indices{specs.show(place) if place else ''} = {values[place].tolist()}"
            f" does not index into shape {specs.show(params.shape)}"
        )

    k.check(((indices >= 0) & (indices < limits)).all(), message, indices)
    dtype = np.int32 if count < 2**31 else np.int64
    strides = np.array([math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))], dtype)
    ids = (indices.astype(dtype) * strides).sum(-1, dtype=dtype)
    return params.reshape((count, *params.shape[len(sizes) :])), ids


def _divide_integers(k: Call, rows: Array, ids: Array, updates: Array) -> Array:
    """One division after another, each rounded towards zero, which no array scatter offers."""
    if k.traced:
        k.concrete(None)
    k.check(updates.all(), "Integer division by zero")
    result = np.array(rows)
    for row, divisor in zip(ids, updates, strict=True):
        result[row] = (result[row] - np.fmod(result[row], divisor)) // divisor
    return result


def _combined(k: Call, rows: Array, ids: Array, updates: Array, how: Combine) -> Array:
    xp = np if is_known(updates) else k.xp
    shape = (ids.size, *rows.shape[1:])
    ids, updates = (
        ids.reshape(-1),
        updates.reshape(shape) if updates.ndim else xp.broadcast_to(updates, shape),
    )
    if how == "divide" and rows.dtype.kind in "iu":
        return _divide_integers(k, rows, ids, updates)
    return scatter(k, rows, k.live_ids(ids, len(rows)), updates, how)


def _register(name: str, how: Combine, dtypes: str, nd: bool, locks: bool = False) -> None:
    check = _check_nd_updates if nd else _check_row_updates

    def rule(variable: Spec, indices: Spec, updates: Spec) -> Shape:
        shape = cells.held_shape(variable, updates.dtype)
        check(shape, indices.shape, updates.shape)
        return shape

    def kernel(k: Call, variable: Ref | Handle, indices: Array, updates: Array) -> Any:
        params = cells.read_as(k, variable, updates.dtype)
        try:
            check(params.shape, indices.shape, updates.shape)
        except ShapeError as error:
            k.fail(str(error))
        if not indices.size and not (nd and updates.size):
            return variable
        if nd:
            rows, ids = rows_and_ids(k, params, indices)
        else:
            check_indices(k, indices, len(params))
            rows, ids = params, indices
        if params.size:
            k.write(variable, _combined(k, rows, ids, updates, how).reshape(params.shape), masked=True)
        return variable

    options: dict[str, Any] = {"shape": rule, "effect": "update"}
    op(
        name,
        "ref: Ref(T), indices: Tindices, updates: T -> output_ref: Ref(T)",
        f"T: {dtypes}; Tindices: index; use_locking: bool = {locks}",
        **options,
    )(kernel)
    if nd:
        signature = "ref: resource, indices: Tindices, updates: T ->"
        attrs = "T: type; Tindices: index; use_locking: bool = True"
    else:
        signature = "resource: resource, indices: Tindices, updates: dtype ->"
        attrs = f"dtype: {'type' if how == 'set' else 'number'}; Tindices: index"
    op(f"Resource{name}", signature, attrs, **options)(kernel)


_register("ScatterUpdate", "set", "type", nd=False, locks=True)
_register("ScatterAdd", "add", "number", nd=False)
_register("ScatterSub", "subtract", "number", nd=False)
_register("ScatterMul", "multiply", "number", nd=False)
_register("ScatterDiv", "divide", "number", nd=False)
_register("ScatterMin", "min", "floating|index", nd=False)
_register("ScatterMax", "max", "floating|index", nd=False)
_register("ScatterNdUpdate", "set", "type", nd=True, locks=True)
_register("ScatterNdAdd", "add", "number", nd=True)
_register("ScatterNdSub", "subtract", "number", nd=True)

# As in TensorFlow, a gradient through ScatterUpdate, ScatterMin or ScatterMax is an error instead.
no_gradient(
    "ScatterAdd", "ScatterSub", "ScatterMul", "ScatterDiv", "ScatterNdUpdate", "ScatterNdAdd", "ScatterNdSub"
)
