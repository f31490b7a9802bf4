"""Arithmetic, reductions and feature crosses on sparse tensors."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.builders.arguments import renamed
from tfcompat.builders.sparse.parts import as_sparse, parts_of
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.sparse_tensor import SparseTensor, is_sparse
from tfcompat.framework.tensor import Tensor

DEFAULT_HASH_KEY = 0xDECAFCAFFE


def sparse_tensor_dense_matmul(
    sp_a: Any, b: Any, adjoint_a: bool = False, adjoint_b: bool = False, name: str | None = None
) -> Any:
    parts = parts_of(sp_a)
    with name_scope(name, "SparseTensorDenseMatMul", [*parts, b]):
        b = convert_to_tensor(b, name="b")
        return raw.SparseTensorDenseMatMul(*parts, b, adjoint_a=adjoint_a, adjoint_b=adjoint_b)


def sparse_add(a: Any, b: Any, threshold: Any = None, thresh: Any = None) -> Any:
    """The sum is sparse if both sides are, and dense otherwise."""
    threshold = renamed(threshold=threshold, thresh=thresh)
    if not is_sparse(a) and not is_sparse(b):
        raise TypeError("At least one input should be SparseTensor; for dense tensors use tf.add.")
    if not is_sparse(a) or not is_sparse(b):
        sparse, dense = (a, b) if is_sparse(a) else (b, a)
        return raw.SparseTensorDenseAdd(*parts_of(sparse), dense)
    a, b = as_sparse(a), as_sparse(b)
    threshold = convert_to_tensor(0 if threshold is None else threshold, a.dtype.real_dtype, "threshold")
    indices, values, shape = raw.SparseAdd(*parts_of(a), *parts_of(b), threshold)
    known = a.shape.merge_with(b.shape)
    return SparseTensor(indices, values, known.as_list() if known.is_fully_defined() else shape)


def sparse_dense_cwise_add(sp_t: Any, dense_t: Any) -> SparseTensor:
    indices, values, shape = parts_of(sp_t)
    return SparseTensor(indices, raw.SparseDenseCwiseAdd(indices, values, shape, dense_t), shape)


def _extreme(op_type: str, a: Any, b: Any, name: str | None) -> SparseTensor:
    first, second = parts_of(a), parts_of(b)
    indices, values = emit(op_type, *first, *second, name=name)
    return SparseTensor(indices, values, first[2])


def sparse_maximum(sp_a: Any, sp_b: Any, name: str | None = None) -> SparseTensor:
    return _extreme("SparseSparseMaximum", sp_a, sp_b, name)


def sparse_minimum(sp_a: Any, sp_b: Any, name: str | None = None) -> SparseTensor:
    return _extreme("SparseSparseMinimum", sp_a, sp_b, name)


def sparse_softmax(sp_input: Any, name: str | None = None) -> SparseTensor:
    indices, values, shape = parts_of(sp_input)
    with name_scope(name, "SparseSoftmax", [indices, values]):
        return SparseTensor(indices, raw.SparseSoftmax(indices, values, shape), shape)


def _reduction(op_type: str, public_name: str) -> Any:
    def reduce(
        sp_input: Any,
        axis: Any = None,
        keepdims: bool | None = None,
        reduction_axes: Any = None,
        keep_dims: bool | None = None,
    ) -> Any:
        axis = renamed(axis=axis, reduction_axes=reduction_axes)
        keep = renamed(keepdims=keepdims, keep_dims=keep_dims)
        indices, values, shape = parts_of(sp_input)
        if axis is None:
            known = shape.shape.is_fully_defined()
            axis = (
                convert_to_tensor(np.arange(shape.sizes[0], dtype=np.int32))
                if known
                else math.range(array.size(shape))
            )
        result = emit(op_type, indices, values, shape, axis, keep_dims=keep)
        return SparseTensor(*result) if op_type.endswith("Sparse") else result

    reduce.__name__ = reduce.__qualname__ = public_name
    return reduce


sparse_reduce_sum = _reduction("SparseReduceSum", "sparse_reduce_sum")
sparse_reduce_max = _reduction("SparseReduceMax", "sparse_reduce_max")
sparse_reduce_sum_sparse = _reduction("SparseReduceSumSparse", "sparse_reduce_sum_sparse")
sparse_reduce_max_sparse = _reduction("SparseReduceMaxSparse", "sparse_reduce_max_sparse")


def crossed(op_type: str, inputs: Any, name: str | None, **attrs: Any) -> SparseTensor:
    if not isinstance(inputs, list | tuple):
        raise TypeError("Inputs must be a list")
    if not all(isinstance(x, SparseTensor | Tensor) for x in inputs):
        raise TypeError("All inputs must be SparseTensors or Tensors")
    sparse = [x for x in inputs if isinstance(x, SparseTensor)]
    dense = [x for x in inputs if isinstance(x, Tensor)]

    def feature(x: Any) -> Any:
        return x if x.dtype == dtypes.string else math.cast(x, dtypes.int64)

    return SparseTensor(
        *getattr(raw, op_type)(
            [x.indices for x in sparse],
            [feature(x.values) for x in sparse],
            [x.dense_shape for x in sparse],
            [feature(x) for x in dense],
            out_type=dtypes.int64 if attrs["hashed_output"] else dtypes.string,
            internal_type=dtypes.string if all(x.dtype == dtypes.string for x in inputs) else dtypes.int64,
            name=name,
            **attrs,
        )
    )


def sparse_cross(inputs: Any, name: str | None = None) -> SparseTensor:
    return crossed("SparseCross", inputs, name, hashed_output=False, num_buckets=0, hash_key=DEFAULT_HASH_KEY)


def sparse_cross_hashed(
    inputs: Any, num_buckets: int = 0, hash_key: int | None = None, name: str | None = None
) -> SparseTensor:
    if num_buckets < 0:
        raise ValueError(f"num_buckets must be at least 0, not {num_buckets}")
    return crossed(
        "SparseCross",
        inputs,
        name,
        hashed_output=True,
        num_buckets=num_buckets,
        hash_key=hash_key or DEFAULT_HASH_KEY,
    )
