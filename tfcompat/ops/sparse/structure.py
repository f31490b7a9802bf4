"""Ops that move, select or add the entries of a sparse tensor."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, no_gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.backend import check_indices
from tfcompat.ops.sparse import entries
from tfcompat.ops.sparse.entries import count_and_rank, parts_shapes

_OUTPUTS = "output_indices: int64, output_values: T, output_shape: int64"


@op(
    "SparseReorder",
    "input_indices: int64, input_values: T, input_shape: int64 -> output_indices: int64, output_values: T",
    "T: type",
    shape=lambda *parts: parts_shapes(*count_and_rank(*parts))[:2],
)
def _reorder(k: Call, indices: Array, values: Array, shape: Array) -> list[Array]:
    order = entries.lexical_order(entries.library(k, indices), indices)
    return [indices[order], entries.library(k, order, values).asarray(values)[order]]


@gradient("SparseReorder")
def _reorder_gradient(node: Any, indices_grad: Any, grad: Any) -> list[Any]:
    indices, values, shape = node.inputs
    order = raw.SparseReorder(indices, raw.Range(0, raw.Size(values), 1), shape).output_values
    return [None, raw.GatherV2(grad, raw.InvertPermutation(order), 0), None]


def _reshape_shape(indices: Spec, shape: Spec, new_shape: Spec) -> list[Shape]:
    (rank,) = specs.with_rank(new_shape.shape, 1, "new_shape")
    return [(count_and_rank(indices, None, shape)[0], rank), (rank,)]


def _strides(sizes: list[int]) -> np.ndarray:
    return np.array([max(math.prod(sizes[i + 1 :]), 1) for i in range(len(sizes))], np.int64)


@op(
    "SparseReshape",
    "input_indices: int64, input_shape: int64, new_shape: int64"
    " -> output_indices: int64, output_shape: int64",
    shape=_reshape_shape,
    static=["input_shape", "new_shape"],
)
def _reshape(k: Call, indices: Array, shape: np.ndarray, new_shape: np.ndarray) -> list[Array]:
    old, sizes = shape.tolist(), new_shape.tolist()
    if sizes.count(-1) > 1:
        k.fail(f"only one output dimension may be -1, got {specs.show(sizes)}")
    if any(size < -1 for size in sizes):
        k.fail(f"sizes must be non-negative, got {specs.show(sizes)}")
    if -1 in sizes and 0 not in sizes:
        sizes[sizes.index(-1)] = math.prod(old) // -math.prod(sizes)
    if -1 in sizes or math.prod(sizes) != math.prod(old):
        k.fail(
            f"Input to reshape is a tensor with {math.prod(old)} dense values,"
            f" but the requested shape is {specs.show(new_shape)}"
        )
    flat, result = (indices * _strides(old)).sum(1, keepdims=True), np.array(sizes, np.int64)
    return [flat // _strides(sizes) % np.maximum(result, 1), result]


no_gradient("SparseReshape")


def _concat_shape(indices: list[Spec], values: list[Spec], shapes: list[Spec]) -> list[Shape]:
    counts, ranks = zip(*map(count_and_rank, indices, values, shapes), strict=True)
    (rank,) = specs.with_rank(specs.merge(*[(rank,) for rank in ranks]), 1)
    return parts_shapes(None if None in counts else sum(counts), rank)


def _axis(k: Call, axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        k.fail(f"the dimension must be in range [{-rank}, {rank}), got {axis}")
    return axis % rank


@op(
    "SparseConcat",
    f"indices: N*int64, values: N*T, shapes: N*int64 -> {_OUTPUTS}",
    "concat_dim: int; N: int; T: type",
    shape=_concat_shape,
    on="host",
)
def _concat(
    k: Call, indices: list[Array], values: list[Array], shapes: list[Array], *, concat_dim: int
) -> list[Array]:
    sizes = np.stack(shapes)
    along = np.arange(sizes.shape[1]) == _axis(k, concat_dim, sizes.shape[1])
    if (sizes != sizes[0])[:, ~along].any():
        k.fail(f"Input shapes must match except along dimension {concat_dim}, got {sizes.tolist()}")
    starts = (sizes.cumsum(0) - sizes) * along
    joined = np.concatenate([rows + start for rows, start in zip(indices, starts, strict=True)])
    shape = starts[-1] + sizes[-1]
    return [*_reorder(k, joined, np.concatenate(values), shape), shape]


def _slice_shape(indices: Spec, values: Spec, shape: Spec, start: Spec, size: Spec) -> list[Shape]:
    rank = count_and_rank(indices, values, shape)[1]
    specs.merge((rank,), start.shape, size.shape)
    return parts_shapes(None, rank)


@op(
    "SparseSlice",
    f"indices: int64, values: T, shape: int64, start: int64, size: int64 -> {_OUTPUTS}",
    "T: type",
    shape=_slice_shape,
    on="host",
)
def _slice(k: Call, indices: Array, values: Array, shape: Array, start: Array, size: Array) -> list[Array]:
    moved = indices - start
    inside = ((moved >= 0) & (moved < size)).all(1)
    return [moved[inside], values[inside], np.maximum(np.minimum(size, shape - start), 0)]


@op(
    "SparseSliceGrad",
    "backprop_val_grad: T, input_indices: int64, input_start: int64, output_indices: int64 -> val_grad: T",
    "T: number",
    shape=lambda grad, indices, start, kept: specs.with_rank(indices.shape, 2, "input_indices")[:1],
    on="host",
)
def _slice_grad(k: Call, grad: Array, indices: Array, start: Array, kept: Array) -> Array:
    return entries.values_at(indices, kept + start, grad)


@gradient("SparseSlice")
def _slice_gradient(node: Any, indices_grad: Any, grad: Any, shape_grad: Any) -> list[Any]:
    return [
        None,
        raw.SparseSliceGrad(grad, node.inputs[0], node.inputs[3], node.outputs[0]),
        None,
        None,
        None,
    ]


def _split_shape(axis: Spec, indices: Spec, values: Spec, shape: Spec, *, num_split: int) -> list[Shape]:
    parts = parts_shapes(None, count_and_rank(indices, values, shape)[1])
    return [part for part in parts for _ in range(num_split)]


@op(
    "SparseSplit",
    "split_dim: int64, indices: int64, values: T, shape: int64"
    " -> output_indices: num_split*int64, output_values: num_split*T, output_shape: num_split*int64",
    "num_split: int; T: type",
    shape=_split_shape,
    on="host",
)
def _split(
    k: Call, split_dim: Array, indices: Array, values: Array, shape: Array, *, num_split: int
) -> list[Array]:
    """The first pieces are one longer if the size does not divide evenly."""
    axis = _axis(k, split_dim.item(), len(shape))
    if not 1 <= num_split <= shape[axis]:
        k.fail(
            f"num_split should be between 1 and the splitting dimension size ({shape[axis]}), got {num_split}"
        )
    start, size, pieces = np.zeros_like(shape), shape.copy(), []
    for piece in range(num_split):
        size[axis] = shape[axis] // num_split + (piece < shape[axis] % num_split)
        pieces.append(_slice(k, indices, values, shape, start, size))
        start[axis] += size[axis]
    return [piece[part] for part in range(3) for piece in pieces]


def _fill_shape(indices: Spec, values: Spec, shape: Spec, default: Spec) -> list[Shape]:
    count, rank = count_and_rank(indices, values, shape)
    specs.with_rank(default.shape, 0, "default_value")
    return [(None, rank), (None,), (entries.dense_shape(shape) or (None,))[:1], (count,)]


@op(
    "SparseFillEmptyRows",
    "indices: int64, values: T, dense_shape: int64, default_value: T"
    " -> output_indices: int64, output_values: T, empty_row_indicator: bool, reverse_index_map: int64",
    "T: type",
    shape=_fill_shape,
    on="host",
)
def _fill_empty_rows(k: Call, indices: Array, values: Array, shape: Array, default: Array) -> list[Array]:
    if not len(shape):
        k.fail("a scalar has no rows to fill")
    check_indices(k, indices[:, 0], int(shape[0]), "the row of indices")
    is_empty = np.bincount(indices[:, 0], minlength=shape[0]) == 0
    added = np.zeros((is_empty.sum(), len(shape)), np.int64)
    added[:, 0] = np.flatnonzero(is_empty)
    rows = np.concatenate([indices, added])
    order = np.argsort(rows[:, 0], kind="stable")
    filled = np.concatenate([values, np.broadcast_to(default, len(added))])
    return [rows[order], filled[order], is_empty, np.argsort(order)[: len(values)]]


@op(
    "SparseFillEmptyRowsGrad",
    "reverse_index_map: int64, grad_values: T -> d_values: T, d_default_value: T",
    "T: type",
    shape=lambda places, grad: [specs.with_rank(places.shape, 1, "reverse_index_map"), ()],
    on="host",
)
def _fill_empty_rows_grad(k: Call, places: Array, grad: Array) -> list[Array]:
    check_indices(k, places, len(grad), "reverse_index_map")
    return [grad[places], np.delete(grad, places).sum()]


@gradient("SparseFillEmptyRows")
def _fill_gradient(node: Any, indices_grad: Any, grad: Any, *_: Any) -> list[Any]:
    values_grad, default_grad = raw.SparseFillEmptyRowsGrad(node.outputs[3], grad)
    return [None, values_grad, None, default_grad]
