"""Counts, crosses and products whose results are sparse or ragged."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from typing import Any

from tfcompat.builders import array, checks, math, sparse
from tfcompat.builders.ragged.tensor import RaggedTensor
from tfcompat.builders.v2.arrays import _rows_and_values
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import control_dependencies, name_scope
from tfcompat.framework.sparse_tensor import SparseTensor

RaggedFillEmptyRows = collections.namedtuple(
    "RaggedFillEmptyRows", "output_value_rowids output_values empty_row_indicator reverse_index_map"
)


def _any_tensor(x: Any) -> Any:
    return x if isinstance(x, SparseTensor | RaggedTensor) else convert_to_tensor(x)


def bincount(
    values: Any,
    weights: Any = None,
    axis: int | None = 0,
    minlength: Any = None,
    maxlength: Any = None,
    binary_output: bool = False,
    name: str | None = None,
) -> SparseTensor:
    if weights is not None and binary_output:
        raise ValueError("Arguments `binary_output` and `weights` are mutually exclusive.")
    if axis not in (None, 0, -1):
        raise ValueError(f"Unsupported value for argument axis={axis}. Only 0 and -1 are supported.")
    with name_scope(name, "count"):
        values = _any_tensor(values)
        if axis == -1 and values.shape.rank not in (1, 2):
            raise ValueError(f"With axis=-1, `values` must have a known rank of 1 or 2, got {values.shape}")
        rows, bins, weights, row_count = _rows_and_values(values, weights)
        with control_dependencies(
            [checks.assert_non_negative(bins, message="Cannot count a negative value")]
        ):
            bins = array.identity(math.cast(bins, dtypes.int64))
        weights = array.ones_like(bins, values.dtype) if weights is None else weights
        size = math.maximum(
            math.reduce_max(bins) + 1, math.cast(0 if minlength is None else minlength, bins.dtype)
        )
        size = size if maxlength is None else math.cast(maxlength, bins.dtype)
        by_row = axis == -1 and rows is not None
        keys = array.boolean_mask(bins + rows * size if by_row else bins, bins < size)
        found = math.sort(array.unique(keys).y)
        counts = math.unsorted_segment_sum(
            array.boolean_mask(weights, bins < size), array.searchsorted(found, keys), array.size(found)
        )
        counts = array.ones_like(counts) if binary_output else counts
        if by_row:
            return SparseTensor(array.stack([found // size, found % size], 1), counts, [row_count, size])
        return SparseTensor(found[:, None], counts, [size])


def cross(inputs: Any, name: str | None = None, separator: Any = None) -> SparseTensor:
    if separator is None:
        return sparse.sparse_cross(inputs, name)
    if not isinstance(inputs, list | tuple):
        raise TypeError("Inputs must be a list")
    columns = [x for x in inputs if isinstance(x, SparseTensor)]
    values, dense = (
        [x if x.dtype == dtypes.string else math.cast(x, dtypes.int64) for x in side]
        for side in ([x.values for x in columns], [x for x in inputs if not isinstance(x, SparseTensor)])
    )
    indices, shapes = [x.indices for x in columns], [x.dense_shape for x in columns]
    return SparseTensor(*raw.SparseCrossV2(indices, values, shapes, dense, separator, name=name))


def _ragged_cross(inputs: Sequence[Any], hashed: bool, **options: Any) -> Any:
    """The features keep their order, though the sparse op takes its dense inputs last."""
    columns = []
    for x in map(_any_tensor, inputs):
        x = x if isinstance(x, SparseTensor | RaggedTensor) else RaggedTensor.from_tensor(x)
        columns.append(x.to_sparse() if isinstance(x, RaggedTensor) else x)
    crossed = (sparse.sparse_cross_hashed if hashed else sparse.sparse_cross)(columns, **options)
    return RaggedTensor.from_value_rowids(
        crossed.values, crossed.indices[:, 0], crossed.dense_shape[0], validate=False
    )


def ragged_cross(inputs: Sequence[Any], name: str | None = None) -> Any:
    with name_scope(name, "RaggedCross"):
        return _ragged_cross(inputs, False)


def ragged_cross_hashed(
    inputs: Sequence[Any], num_buckets: int = 0, hash_key: int | None = None, name: str | None = None
) -> Any:
    with name_scope(name, "RaggedCross"):
        return _ragged_cross(inputs, True, num_buckets=num_buckets, hash_key=hash_key)


def sampled_addmm(
    indices: Any,
    values: Any,
    dense_shape: Any,
    mat1: Any,
    mat2: Any,
    beta: Any = 1.0,
    alpha: Any = 1.0,
    output_type: Any = dtypes.float32,
) -> tuple[Any, Any, Any]:
    """beta * values + alpha * (mat1 @ mat2), at `indices` alone."""
    indices, dense_shape = convert_to_tensor(indices), convert_to_tensor(dense_shape)
    values, mat1, mat2 = (math.cast(x, output_type) for x in (values, mat1, mat2))
    product = math.cast(array.stack([array.shape(mat1)[-2], array.shape(mat2)[-1]]), dense_shape.dtype)
    with control_dependencies([checks.assert_equal(dense_shape, product, message="dense_shape is wrong")]):
        rows, columns = (
            array.gather(
                matrix, indices[..., side], axis=len(matrix.shape) - 2, batch_dims=len(matrix.shape) - 2
            )
            for side, matrix in enumerate([mat1, array.matrix_transpose(mat2)])
        )
    return indices, alpha * math.reduce_sum(rows * columns, -1) + beta * values, dense_shape


def ragged_fill_empty_rows(
    value_rowids: Any, values: Any, nrows: Any, default_value: Any, name: str | None = None
) -> RaggedFillEmptyRows:
    indices = convert_to_tensor(value_rowids, dtypes.int64)[:, None]
    shape = array.stack([convert_to_tensor(nrows, dtypes.int64)])
    filled, *rest = raw.SparseFillEmptyRows(indices, values, shape, default_value, name=name)
    return RaggedFillEmptyRows(filled[:, 0], *rest)


def ragged_fill_empty_rows_grad(reverse_index_map: Any, grad_values: Any, name: str | None = None) -> Any:
    return raw.SparseFillEmptyRowsGrad(reverse_index_map, grad_values, name=name)
