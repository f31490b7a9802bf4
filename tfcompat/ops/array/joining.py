"""Joining tensors along an axis, and taking them apart."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.registry import gradient, no_gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Size, Spec
from tfcompat.framework.static_values import evaluate
from tfcompat.ops.array import sliding
from tfcompat.ops.array.tools import (
    as_index,
    replaced,
    shaped_like,
    total,
)
from tfcompat.ops.backend import is_known, lax
from tfcompat.ops.gradient_tools import like, shape_of, takes_slices


def _is_index(x: Array) -> bool:
    return x.dtype in (np.int32, np.int64)


def _pack_shape(values: list[Spec], *, axis: int) -> Shape:
    if not values:
        raise ShapeError("there must be at least one tensor to stack")
    shape = specs.merge(*[x.shape for x in values])
    if shape is None:
        return None
    axis = specs.positive_axis(axis, len(shape) + 1)
    return (*shape[:axis], len(values), *shape[axis:])


@op("Pack", "values: N*T -> output: T", "N: int; T: type; axis: int = 0", shape=_pack_shape)
def _pack(k: Call, values: list[Array], *, axis: int) -> Array:
    if (windows := sliding.stacked(k, values, axis)) is not None:
        return windows
    packed = k.xp.stack(values, axis)
    if k.traced and packed.ndim == 1 and _is_index(packed):
        k.note_entries(packed, [int(x) if is_known(x) else x for x in values])
    return packed


@gradient("Pack")
def _pack_gradient(node: Any, grad: Any) -> list[Any]:
    return raw.Unpack(grad, num=len(node.inputs), axis=node.attrs["axis"])


def _unpack_shape(x: Spec, *, num: int, axis: int) -> list[Shape]:
    if x.shape is None:
        return [None] * num
    axis = specs.positive_axis(axis, len(x.shape))
    if x.shape[axis] not in (None, num):
        raise ShapeError(f"Dimension must be {num} but is {x.shape[axis]} along axis {axis}")
    return [replaced(x.shape, axis)] * num


@op("Unpack", "value: T -> output: num*T", "num: int; T: type; axis: int = 0", shape=_unpack_shape)
def _unpack(k: Call, x: Array, *, num: int, axis: int) -> list[Array]:
    if k.traced:
        items = [lax.index_in_dim(x, index, axis % x.ndim, keepdims=False) for index in range(num)]
        for index, item in enumerate(items):
            k.note_origin(item, sliding.Item(x, axis, index))
        return items
    moved = np.moveaxis(x, axis, 0)
    return [moved[index, ...] for index in range(num)]


@gradient("Unpack")
def _unpack_gradient(node: Any, *grads: Any) -> list[Any]:
    filled = [raw.ZerosLike(y) if grad is None else grad for grad, y in zip(grads, node.outputs)]
    return [raw.Pack(filled, axis=node.attrs["axis"])]


def _concat_shape(values: list[Spec], axis: Spec) -> Shape:
    specs.with_rank(axis.shape, 0, "axis")
    if len(values) < 2:
        raise ShapeError(f"there must be at least 2 tensors to concatenate, got {len(values)}")
    rank, index = next((x.rank for x in values if x.rank is not None), None), axis.integer()
    if rank is None:
        return None
    if rank == 0:
        raise ShapeError("Can't concatenate scalars (use tf.stack instead)")
    shapes = [specs.with_rank(x.shape, rank) for x in values]
    if index is None:
        return specs.unknown(rank)
    index = specs.positive_axis(index, rank)
    try:
        shared: Any = specs.merge(*[replaced(shape, index, None) for shape in shapes])
    except ShapeError as error:
        listed = ", ".join(map(specs.show, shapes))
        raise ShapeError(f"{error}. Shapes {listed} may differ only along axis {index}") from None
    return replaced(shared, index, total([shape[index] for shape in shapes]))


@op(
    "ConcatV2",
    "values: N*T, axis: Tidx -> output: T",
    "N: int; T: type; Tidx: index = int32",
    shape=_concat_shape,
    static=["axis"],
)
def _concat(k: Call, values: list[Array], axis: np.ndarray) -> Array:
    joined = k.xp.concatenate(values, axis.item())
    # A vector this short may be the bounds of a slice.
    if k.traced and joined.ndim == 1 and joined.size <= 8 and _is_index(joined):
        k.note_entries(joined, [entry for x in values for entry in k.entries(x)])
    return joined


op(
    "Concat",
    "concat_dim: int32, values: N*T -> output: T",
    "N: int; T: type",
    shape=lambda axis, values: _concat_shape(values, axis),
    static=["concat_dim"],
)(lambda k, axis, values: _concat(k, values, axis))


def _rows_of_each(grad: IndexedSlices, shapes: list[Any]) -> list[IndexedSlices]:
    """Deals the rows of a sparse gradient to the inputs that were joined along axis 0."""
    parts, start = [], like(0, grad.indices)
    for shape in shapes:
        stop = start + as_index(shape[0], grad.indices.dtype.base_dtype)
        mine = raw.Where((grad.indices >= start) & (grad.indices < stop))[:, 0]
        values, indices = (raw.GatherV2(x, mine, 0) for x in (grad.values, grad.indices))
        parts.append(IndexedSlices(values, indices - start, shape))
        start = stop
    return parts


def _concat_gradients(values: Sequence[Any], axis: Any, grad: Any) -> list[Any]:
    shapes = [shape_of(x) for x in values]
    if isinstance(grad, IndexedSlices):
        index, rank = evaluate(axis), values[0].shape.ndims
        if index is None or (index < 0 and rank is None):
            grad = convert(grad)
        elif index == 0 or index + (rank or 0) == 0:
            return _rows_of_each(grad, shapes)
    dense = grad.values if isinstance(grad, IndexedSlices) else grad
    axis = as_index(axis)
    parts = raw.SplitV(dense, raw.Pack(shapes, axis=1)[axis], axis, num_split=len(values))
    if isinstance(grad, IndexedSlices):
        return [IndexedSlices(part, grad.indices, shape) for part, shape in zip(parts, shapes)]
    return list(map(shaped_like, parts, values))


@gradient("ConcatV2")
@takes_slices
def _concat_v2_gradient(node: Any, grad: Any) -> list[Any]:
    *values, axis = node.inputs
    return [*_concat_gradients(values, axis, grad), None]


@gradient("Concat")
@takes_slices
def _concat_gradient(node: Any, grad: Any) -> list[Any]:
    axis, *values = node.inputs
    return [None, *_concat_gradients(values, axis, grad)]


@op(
    "ConcatOffset",
    "concat_dim: int32, shape: N*int32 -> offset: N*int32",
    "N: int",
    shape=lambda axis, shapes: [x.shape for x in shapes],
    static=["concat_dim", "shape"],
)
def _concat_offset(k: Call, axis: np.ndarray, shapes: list[np.ndarray]) -> list[Array]:
    """Where each input of a concatenation starts."""
    if any(shape.ndim != 1 for shape in shapes):
        k.fail("each shape should be a vector")
    try:
        _concat_shape([Spec(dtypes.int32, tuple(s.tolist())) for s in shapes], Spec(dtypes.int32, (), axis))
    except ShapeError as error:
        k.fail(str(error))
    offsets = np.zeros((len(shapes), len(shapes[0])), np.int32)
    offsets[1:, axis] = np.cumsum([shape[axis] for shape in shapes[:-1]])
    return list(offsets)


def _parallel_concat_shape(values: list[Spec], *, shape: Shape) -> Shape:
    if not shape or not specs.is_known(shape):
        raise ShapeError("the shape attr must be fully defined")
    specs.merge((1, *shape[1:]), *[x.shape for x in values])
    return shape


op(
    "ParallelConcat",
    "values: N*T -> output: T",
    "N: int; T: type; shape: shape",
    shape=_parallel_concat_shape,
)(lambda k, values: k.xp.concatenate(values))


def _split_shape(axis: Spec, x: Spec, *, num_split: int) -> list[Shape]:
    if num_split < 1:
        raise ShapeError(f"the number of splits must be at least 1, got {num_split}")
    index = axis.integer()
    if x.shape is None or index is None:
        return [specs.unknown(x.rank)] * num_split
    index = specs.positive_axis(index, len(x.shape))
    size = x.shape[index]
    if size is not None and size % num_split:
        raise ShapeError(
            f"Dimension size must be evenly divisible by {num_split} but is {size}."
            " Number of ways to split should evenly divide the split dimension"
        )
    return [replaced(x.shape, index, None if size is None else size // num_split)] * num_split


@op(
    "Split",
    "split_dim: int32, value: T -> output: num_split*T",
    "num_split: int; T: type",
    shape=_split_shape,
    static=["split_dim"],
)
def _split(k: Call, axis: np.ndarray, x: Array, *, num_split: int) -> list[Array]:
    return k.xp.split(x, num_split, axis.item())


def _split_sizes(sizes: tuple[Size, ...], whole: Size) -> list[Size]:
    """The size of each part, with the one that is -1 worked out."""
    if sizes.count(-1) > 1 or any(n is not None and n < -1 for n in sizes):
        raise ShapeError(f"size_splits must be non-negative but for one -1, got {specs.show(sizes)}")
    given = total([n for n in sizes if n != -1])
    if given is None or whole is None:
        return [None if n == -1 else n for n in sizes]
    if given > whole or (given < whole and -1 not in sizes):
        raise ShapeError(f"Sum of output sizes {specs.show(sizes)} must match the size of the axis, {whole}")
    return [whole - given if n == -1 else n for n in sizes]


def _split_v_shape(x: Spec, size_splits: Spec, axis: Spec, *, num_split: int) -> list[Shape]:
    index, sizes = axis.integer(), size_splits.integers()
    if sizes is not None and len(sizes) != num_split:
        raise ShapeError(f"size_splits must have {num_split} entries, got {len(sizes)}")
    if x.shape is None or index is None:
        return [specs.unknown(x.rank)] * num_split
    index = specs.positive_axis(index, len(x.shape))
    return [replaced(x.shape, index, n) for n in _split_sizes(sizes or (None,) * num_split, x.shape[index])]


@op(
    "SplitV",
    "value: T, size_splits: Tlen, split_dim: int32 -> output: num_split*T",
    "num_split: int; T: type; Tlen: index = int64",
    shape=_split_v_shape,
    static=["size_splits", "split_dim"],
)
def _split_v(k: Call, x: Array, size_splits: np.ndarray, axis: np.ndarray) -> list[Array]:
    sizes: Any = _split_sizes(tuple(size_splits.ravel().tolist()), x.shape[axis.item()])
    return k.xp.split(x, list(itertools.accumulate(sizes[:-1])), axis.item())


def _joined(node: Any, grads: Sequence[Any], axis: Any) -> Any:
    filled = [raw.ZerosLike(y) if grad is None else grad for grad, y in zip(grads, node.outputs)]
    return filled[0] if len(filled) == 1 else raw.ConcatV2(filled, axis)


gradient("Split")(lambda node, *grads: [None, _joined(node, grads, node.inputs[0])])
gradient("SplitV")(lambda node, *grads: [_joined(node, grads, node.inputs[2]), None, None])
no_gradient("ConcatOffset")
