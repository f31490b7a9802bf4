"""Makes sparse tensors, and turns them into dense or serialized ones."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math
from tfcompat.builders.sparse.parts import as_sparse, parts_of
from tfcompat.builders.sparse.structure import sparse_reorder
from tfcompat.framework import context, dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.framework.tensor import Tensor


def sparse_placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> SparseTensor:
    """A shape without None is a constant, which a feed still overrides; otherwise only its rank is kept."""
    if context.executing_eagerly():
        raise RuntimeError("tf.sparse_placeholder is not compatible with eager execution.")

    def named(part: str) -> str | None:
        return None if name is None else f"{name}/{part}"

    if isinstance(shape, Tensor):
        rank = shape.shape.with_rank(1).as_list()[0]
    else:
        sizes = shape.sizes if isinstance(shape, TensorShape) else shape
        rank = None if sizes is None else len(sizes)
        if sizes is None or any(size is None for size in sizes):
            shape = array.placeholder(dtypes.int64, [rank], named("shape"))
    shape = convert_to_tensor(shape, dtypes.int64, named("shape"))
    values = array.placeholder(dtype, [None], named("values"))
    return SparseTensor(array.placeholder(dtypes.int64, [None, rank], named("indices")), values, shape)


def from_dense(tensor: Any, name: str | None = None) -> SparseTensor:
    with name_scope(name, "dense_to_sparse"):
        tensor = convert_to_tensor(tensor)
        indices = raw.Where(math.not_equal(tensor, array.zeros([], tensor.dtype)))
        return SparseTensor(
            indices, raw.GatherNd(tensor, indices), array.shape(tensor, out_type=dtypes.int64)
        )


def sparse_eye(
    num_rows: Any, num_columns: Any = None, dtype: Any = dtypes.float32, name: str | None = None
) -> SparseTensor:
    with name_scope(name, "eye", [num_rows, num_columns]):
        sides = [
            math.cast(n, dtypes.int64) for n in (num_rows, num_rows if num_columns is None else num_columns)
        ]
        length = math.minimum(*sides)
        places = math.range(length, dtype=dtypes.int64)
        return SparseTensor(array.stack([places, places], 1), array.ones([length], dtype), sides)


def sparse_to_dense(
    sparse_indices: Any,
    output_shape: Any,
    sparse_values: Any,
    default_value: Any = 0,
    validate_indices: bool = True,
    name: str | None = None,
) -> Any:
    return raw.SparseToDense(
        sparse_indices,
        output_shape,
        sparse_values,
        default_value,
        validate_indices=validate_indices,
        name=name,
    )


def sparse_tensor_to_dense(
    sp_input: Any, default_value: Any = None, validate_indices: bool = True, name: str | None = None
) -> Any:
    indices, values, shape = parts_of(sp_input)
    default = array.zeros([], values.dtype) if default_value is None else default_value
    return sparse_to_dense(indices, shape, values, default, validate_indices, name)


def sparse_merge(
    sp_ids: Any, sp_values: Any, vocab_size: Any, name: str | None = None, already_sorted: bool = False
) -> SparseTensor:
    """Places the values by their ids, which replace the last axis. Several ids make several axes."""
    is_list = isinstance(sp_ids, list | tuple) and not hasattr(sp_ids, "indices")
    is_one_size = not isinstance(vocab_size, list | tuple) and not getattr(vocab_size, "ndim", 0)
    if is_list == is_one_size:
        raise TypeError("vocab_size must be one size for one SparseTensor of ids, and a list for a list.")
    all_ids = [as_sparse(ids) for ids in (sp_ids if is_list else [sp_ids])]
    sizes, values = list(vocab_size) if is_list else [vocab_size], as_sparse(sp_values).values
    if not all(isinstance(size, Tensor) or hasattr(size, "__index__") for size in sizes):
        raise TypeError(f"vocab_size must hold integers or tensors, not {vocab_size!r}")
    if len(all_ids) != len(sizes):
        raise ValueError("sp_ids and vocab_size have to have equal lengths.")
    with name_scope(name, "SparseMerge", [*all_ids, values]):
        columns = [array.expand_dims(math.cast(ids.values, dtypes.int64), 1) for ids in all_ids]
        indices = array.concat([all_ids[0].indices[:, :-1], *columns], 1)
        shape = array.concat([all_ids[0].dense_shape[:-1], [math.cast(n, dtypes.int64) for n in sizes]], 0)
        merged = SparseTensor(indices, values, shape)
        return merged if already_sorted else sparse_reorder(merged)


def sparse_to_indicator(sp_input: Any, vocab_size: Any, name: str | None = None) -> Any:
    ids = as_sparse(sp_input)
    with name_scope(name, "SparseToIndicator", [ids]) as scope:
        marks = SparseTensor(ids.indices, array.ones_like(ids.values, dtypes.bool), ids.dense_shape)
        merged = sparse_merge(ids, marks, vocab_size, already_sorted=True)
        return sparse_tensor_to_dense(merged, False, validate_indices=False, name=scope)


def serialize_sparse(sp_input: Any, name: str | None = None, out_type: Any = dtypes.string) -> Any:
    return raw.SerializeSparse(*parts_of(sp_input), out_type=out_type, name=name)


def serialize_many_sparse(sp_input: Any, name: str | None = None, out_type: Any = dtypes.string) -> Any:
    return raw.SerializeManySparse(*parts_of(sp_input), out_type=out_type, name=name)


def _of_rank(parts: Any, rank: int | None) -> SparseTensor:
    parts[0].set_shape([None, rank])
    parts[2].set_shape([rank])
    return SparseTensor(*parts)


def deserialize_sparse(
    serialized_sparse: Any, dtype: Any, rank: int | None = None, name: str | None = None
) -> SparseTensor:
    return _of_rank(raw.DeserializeSparse(serialized_sparse, dtype=dtype, name=name), rank)


def deserialize_many_sparse(
    serialized_sparse: Any, dtype: Any, rank: int | None = None, name: str | None = None
) -> SparseTensor:
    return _of_rank(raw.DeserializeManySparse(serialized_sparse, dtype=dtype, name=name), rank)
