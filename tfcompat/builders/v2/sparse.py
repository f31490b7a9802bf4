"""Sparse tensors and segments, as TensorFlow 2 spells them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import math, sparse
from tfcompat.builders.ragged import partitions
from tfcompat.builders.v2.signatures import resigned
from tfcompat.framework import nest
from tfcompat.framework.sparse_tensor import SparseTensor

segment_mean, segment_sqrt_n, segment_sum = (
    resigned(function, "data indices segment_ids num_segments name sparse_gradient:", sparse_gradient=False)
    for function in (math.sparse_segment_mean, math.sparse_segment_sqrt_n, math.sparse_segment_sum)
)


def reduce_sum(
    sp_input: Any,
    axis: Any = None,
    keepdims: Any = None,
    output_is_sparse: bool = False,
    name: str | None = None,
) -> Any:
    reduce = sparse.sparse_reduce_sum_sparse if output_is_sparse else sparse.sparse_reduce_sum
    return reduce(sp_input, axis, keepdims)


def reduce_max(
    sp_input: Any,
    axis: Any = None,
    keepdims: Any = None,
    output_is_sparse: bool = False,
    name: str | None = None,
) -> Any:
    reduce = sparse.sparse_reduce_max_sparse if output_is_sparse else sparse.sparse_reduce_max
    return reduce(sp_input, axis, keepdims)


def map_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    tensors = [x for x in nest.flatten([args, kwargs]) if isinstance(x, SparseTensor)]
    if not tensors:
        raise ValueError("No SparseTensor in argument list of map_values")
    indices, shape = tensors[0].indices, tensors[0].dense_shape
    for other in tensors[1:]:
        indices = partitions.checked_same(indices, other.indices, "The SparseTensors differ in their indices")
        shape = partitions.checked_same(shape, other.dense_shape, "The SparseTensors differ in shape")
    args, kwargs = nest.map_structure(
        lambda x: x.values if isinstance(x, SparseTensor) else x, (args, kwargs)
    )
    return SparseTensor(indices, op(*args, **kwargs), shape)
