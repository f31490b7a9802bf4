"""Sums, maxima and softmax over the entries that a sparse tensor holds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.backend import Combine, scatter
from tfcompat.ops.sparse import entries
from tfcompat.ops.sparse.dense import scatter_entries

_INPUTS = "input_indices: int64, input_values: T, input_shape: int64, reduction_axes: int32"


def _reduced_axes(axes: np.ndarray, rank: int) -> set[int]:
    for axis in axes.ravel():
        if not -rank <= axis < rank:
            raise ShapeError(f"Invalid reduction dimension {axis}, for input with {rank} dimensions.")
    return {axis % rank for axis in axes.ravel().tolist()}


def _reduced_sizes(sizes: Sequence[Any], axes: set[int], keep: bool) -> tuple[Any, ...]:
    return tuple(1 if i in axes else size for i, size in enumerate(sizes) if keep or i not in axes)


def _dense_result_shape(indices: Spec, values: Spec, shape: Spec, axes: Spec, *, keep_dims: bool) -> Shape:
    entries.count_and_rank(indices, values, shape)
    sizes = entries.dense_shape(shape)
    if sizes is None or axes.value is None:
        return None
    return _reduced_sizes(sizes, _reduced_axes(axes.value, len(sizes)), keep_dims)


def _targets(
    indices: Array, shape: np.ndarray, axes: np.ndarray, keep: bool
) -> tuple[Array, tuple[int, ...]]:
    """Where each entry goes in the result, and the result's shape."""
    reduced = _reduced_axes(axes, len(shape))
    stays = np.array([i not in reduced for i in range(len(shape))], bool)
    targets = indices * stays if keep else indices[:, np.flatnonzero(stays)]
    return targets, _reduced_sizes(shape.tolist(), reduced, keep)


def _combine(k: Call, sizes: Sequence[int], targets: Array, values: Array, how: Combine) -> Array:
    result = k.xp.zeros(sizes, values.dtype)
    if how == "max":  # The zeros that are not stored take no part.
        result = scatter_entries(k, result, targets, values, "set")
    return scatter_entries(k, result, targets, values, how)


def _register(name: str, how: Combine, types: str) -> None:
    attrs = f"keep_dims: bool = False; T: {types}"

    @op(
        name,
        f"{_INPUTS} -> output: T",
        attrs,
        shape=_dense_result_shape,
        static=["input_shape", "reduction_axes"],
    )
    def _to_dense(
        k: Call, indices: Array, values: Array, shape: np.ndarray, axes: np.ndarray, *, keep_dims: bool
    ) -> Array:
        targets, sizes = _targets(indices, shape, axes, keep_dims)
        entries.check_bounds(k, targets, sizes)
        return _combine(k, sizes, targets, values, how)

    def sparse_result_shape(indices: Spec, values: Spec, shape: Spec, axes: Spec) -> list[Shape]:
        rank = entries.count_and_rank(indices, values, shape)[1]
        if rank is not None and axes.value is not None:
            _reduced_axes(axes.value, rank)
        return [None] * 3

    @op(
        f"{name}Sparse",
        f"{_INPUTS} -> output_indices: int64, output_values: T, output_shape: int64",
        attrs,
        shape=sparse_result_shape,
        on="host",
    )
    def _to_sparse(
        k: Call, indices: Array, values: Array, shape: np.ndarray, axes: np.ndarray, *, keep_dims: bool
    ) -> list[Array]:
        targets, sizes = _targets(indices, shape, axes, keep_dims)
        union, places = entries.distinct(targets)
        return [union, _combine(k, [len(union)], places[:, None], values, how), np.array(sizes, np.int64)]


_register("SparseReduceSum", "add", "number")
_register("SparseReduceMax", "max", "real")


@gradient("SparseReduceSum")
def _sum_gradient(node: Any, grad: Any) -> list[Any]:
    indices, _, shape, axes = node.inputs
    rank = raw.Size(shape)
    is_reduced = raw.Any(raw.Equal(raw.Reshape(axes, [-1, 1]) % rank, raw.Range(0, rank, 1)), 0)
    kept = raw.Select(is_reduced, raw.OnesLike(shape), shape)
    stays = raw.Cast(~is_reduced, DstT=dtypes.int64)
    return [None, raw.GatherNd(raw.Reshape(grad, kept), indices * stays), None, None]


def _softmax_shape(indices: Spec, values: Spec, shape: Spec) -> Shape:
    return entries.count_and_rank(indices, values, shape)[:1]


@op(
    "SparseSoftmax",
    "sp_indices: int64, sp_values: T, sp_shape: int64 -> output: T",
    "T: float32|float64",
    shape=_softmax_shape,
)
def _softmax(k: Call, indices: Array, values: Array, shape: Array) -> Array:
    """As in TensorFlow, the results come in row-major order, whatever the order of the input."""
    if len(shape) < 2:
        k.fail(f"Input should have rank >= 2, but has rank {len(shape)}")
    xp = entries.library(k, indices)
    order = entries.lexical_order(xp, indices)
    rows, values = entries.run_numbers(xp, indices[order, :-1]), k.xp.asarray(values)[order]
    weights = k.xp.exp(values - scatter(k, k.xp.full_like(values, -np.inf), rows, values, "max")[rows])
    return weights / scatter(k, k.xp.zeros_like(values), rows, weights, "add")[rows]


@gradient("SparseSoftmax")
def _softmax_gradient(node: Any, grad: Any) -> list[Any]:
    (indices, _, shape), result = node.inputs, node.outputs[0]
    totals = raw.SparseReduceSum(indices, grad * result, shape, [-1], keep_dims=True)
    return [None, raw.SparseDenseCwiseAdd(indices, grad, shape, -totals) * result, None]
