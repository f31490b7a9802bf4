"""Moves, selects and adds the entries of sparse tensors."""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.builders.arguments import renamed
from tfcompat.builders.sparse.parts import as_sparse, parts_of
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import control_dependencies, name_scope
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.framework.static_values import constant_value, constant_value_as_shape, evaluate


class KeywordRequired:
    """The default of a first parameter that exists to make callers name the others."""

    def __repr__(self) -> str:
        return "KeywordRequired()"


_BY_KEYWORD = KeywordRequired()


def sparse_reorder(sp_input: Any, name: str | None = None) -> SparseTensor:
    sparse = as_sparse(sp_input)
    indices, values = raw.SparseReorder(*parts_of(sparse), name=name)
    known = sparse.shape.is_fully_defined()
    return SparseTensor(
        indices, values, sparse.shape.as_list() if known else array.identity(sparse.dense_shape)
    )


def sparse_transpose(sp_input: Any, perm: Any = None, name: str | None = None) -> SparseTensor:
    indices, values, shape = parts_of(sp_input)
    with name_scope(name, "SparseTranspose", [indices]):
        if perm is None:
            rank = array.size(shape)
            perm = rank - 1 - math.range(rank)
        order, sizes = evaluate(convert_to_tensor(perm)), evaluate(shape)
        known = order is not None and sizes is not None and (sizes >= 0).all()
        new_shape = np.take(sizes, order) if known else array.gather(shape, perm)  # type: ignore[arg-type]
        return sparse_reorder(SparseTensor(array.gather(indices, perm, axis=1), values, new_shape))


def _resolved_sizes(wanted: list[int | None], count: Any) -> list[int]:
    """`wanted` has None for the size that is to be inferred."""
    if wanted.count(None) > 1:
        raise ValueError(f"At most one dimension can be inferred (-1). Found: {wanted}")
    rest = prod(size for size in wanted if size is not None)
    sizes = [count // max(rest, 1) if size is None else size for size in wanted]
    if prod(sizes) != count:
        raise ValueError(f"Cannot reshape a tensor with {count} elements to shape {wanted}.")
    return sizes


def sparse_reshape(sp_input: Any, shape: Any, name: str | None = None) -> SparseTensor:
    sparse, shape = as_sparse(sp_input), math.cast(shape, dtypes.int64)
    with name_scope(name, "SparseReshape", [sparse]) as scope:
        indices, new_shape = raw.SparseReshape(sparse.indices, sparse.dense_shape, shape, name=scope)
        wanted = constant_value_as_shape(shape)
        is_settled = constant_value(shape) is not None or (wanted.sizes or ()).count(None) == 1
        if sparse.shape.is_fully_defined() and is_settled:
            sizes = _resolved_sizes(wanted.as_list(), sparse.shape.num_elements())
            new_shape = convert_to_tensor(sizes, dtypes.int64)
        return SparseTensor(indices, array.identity(sparse.values), new_shape)


def sparse_expand_dims(sp_input: Any, axis: Any = None, name: str | None = None) -> SparseTensor:
    indices, values, shape = parts_of(sp_input)
    with name_scope(name, "expand_dims", [indices]):
        axis = convert_to_tensor(-1 if axis is None else axis, dtypes.int32, "axis")
        place = axis + (array.size(shape) + 1) * math.cast(axis < 0, dtypes.int32)
        if (known := evaluate(place)) is not None:
            place = int(known)
        zeros = array.zeros([array.shape(indices)[0], 1], dtypes.int64)
        return SparseTensor(
            array.concat([indices[:, :place], zeros, indices[:, place:]], 1),
            values,
            array.concat([shape[:place], np.ones(1, np.int64), shape[place:]], 0),
        )


def sparse_concat(
    axis: Any,
    sp_inputs: Any,
    name: str | None = None,
    expand_nonconcat_dim: bool = False,
    concat_dim: Any = None,
    expand_nonconcat_dims: bool | None = None,
) -> SparseTensor:
    axis = renamed(axis=axis, concat_dim=concat_dim)
    expand = renamed(
        expand_nonconcat_dims=expand_nonconcat_dims, expand_nonconcat_dim=expand_nonconcat_dim or None
    )
    if not isinstance(sp_inputs, list | tuple):
        raise TypeError("Inputs must be a list or tuple.")
    inputs = [as_sparse(one) for one in sp_inputs]
    if len(inputs) == 1:
        return inputs[0]
    indices, values, shapes = ([parts_of(one)[i] for one in inputs] for i in range(3))
    if expand:
        largest, rank = math.reduce_max(array.stack(shapes), 0), array.size(shapes[0])
        along = math.equal(math.range(rank), axis % rank)
        shapes = [raw.Select(along, shape, largest) for shape in shapes]
    indices, values, shape = raw.SparseConcat(indices, values, shapes, concat_dim=axis, name=name)
    if all(one.shape.is_fully_defined() for one in inputs):
        sizes = np.array([one.shape.as_list() for one in inputs], np.int64)
        whole = sizes.max(0)
        whole[axis] = sizes[:, axis].sum()
        shape = convert_to_tensor(whole)
    return SparseTensor(indices, values, shape)


def sparse_split(
    keyword_required: Any = _BY_KEYWORD,
    sp_input: Any = None,
    num_split: int | None = None,
    axis: Any = None,
    name: str | None = None,
    split_dim: Any = None,
) -> list[SparseTensor]:
    if not isinstance(keyword_required, KeywordRequired):
        raise ValueError("Keyword arguments are required for this function.")
    axis = renamed(axis=axis, split_dim=split_dim)
    for what, value in (("sp_input", sp_input), ("num_split", num_split), ("axis", axis)):
        if value is None:
            raise ValueError(f"{what} is required")
    pieces = raw.SparseSplit(axis, *parts_of(sp_input), num_split=num_split, name=name)
    return [SparseTensor(*piece) for piece in zip(*pieces, strict=True)]


def sparse_slice(sp_input: Any, start: Any, size: Any, name: str | None = None) -> SparseTensor:
    parts = parts_of(sp_input)
    start, size = convert_to_tensor(start, dtypes.int64), convert_to_tensor(size, dtypes.int64)
    return SparseTensor(*raw.SparseSlice(*parts, start, size, name=name))


def sparse_retain(sp_input: Any, to_retain: Any) -> SparseTensor:
    indices, values, shape = parts_of(sp_input)
    mask = convert_to_tensor(to_retain)
    mask.shape.with_rank(1).assert_is_compatible_with(values.shape)
    kept = array.reshape(raw.Where(mask), [-1])
    return SparseTensor(array.gather(indices, kept), array.gather(values, kept), array.identity(shape))


def sparse_reset_shape(sp_input: Any, new_shape: Any = None) -> SparseTensor:
    """Without `new_shape`, the smallest shape that holds the entries."""
    indices, values, shape = parts_of(sp_input)
    if new_shape is None:
        return SparseTensor(indices, values, math.maximum(math.reduce_max(indices, 0), -1) + 1)
    new_shape = math.cast(convert_to_tensor(new_shape), dtypes.int64)
    new_shape.shape.with_rank(1).assert_is_compatible_with(shape.shape)
    old, new = evaluate(shape), evaluate(new_shape)
    message = "Requested new_shape should have dimension sizes >= sp_input.shape."
    if old is None or new is None or (old < 0).any():
        same_rank = math.equal(array.size(shape), array.size(new_shape))
        with control_dependencies(
            [raw.Assert(same_rank, ["new_shape must keep the rank:", shape, new_shape])]
        ):
            fits = math.reduce_all(shape <= new_shape)
        with control_dependencies([raw.Assert(fits, [message, shape, new_shape])]):
            new_shape = array.identity(new_shape)
    elif (new < old).any():
        raise ValueError(f"{message} Found {new.tolist()} and {old.tolist()}.")
    return SparseTensor(indices, values, new_shape)


def sparse_fill_empty_rows(
    sp_input: Any, default_value: Any, name: str | None = None
) -> tuple[SparseTensor, Any]:
    indices, values, shape = parts_of(sp_input)
    with name_scope(name, "SparseFillEmptyRows", [indices]):
        filled = raw.SparseFillEmptyRows(
            indices, values, shape, convert_to_tensor(default_value, values.dtype)
        )
        return SparseTensor(filled.output_indices, filled.output_values, shape), filled.empty_row_indicator
