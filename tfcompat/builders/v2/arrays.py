"""Matrices, scatters and counts as TensorFlow 2 has them, and a few functions of its NumPy API."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np

from tfcompat.builders import array, math
from tfcompat.builders.array.diagonals import _padding
from tfcompat.builders.ragged.tensor import RaggedTensor
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor, first_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import control_dependencies, name_scope
from tfcompat.framework.sparse_tensor import SparseTensor


def diag(
    diagonal: Any,
    name: str = "diag",
    k: Any = 0,
    num_rows: Any = -1,
    num_cols: Any = -1,
    padding_value: Any = 0,
    align: str = "RIGHT_LEFT",
) -> Any:
    padding = _padding(padding_value, diagonal)
    return raw.MatrixDiagV3(diagonal, k, num_rows, num_cols, padding, align=align, name=name)


def diag_part(
    input: Any, name: str = "diag_part", k: Any = 0, padding_value: Any = 0, align: str = "RIGHT_LEFT"
) -> Any:
    return raw.MatrixDiagPartV3(input, k, _padding(padding_value, input), align=align, name=name)


def set_diag(input: Any, diagonal: Any, name: str = "set_diag", k: Any = 0, align: str = "RIGHT_LEFT") -> Any:
    return raw.MatrixSetDiagV3(input, diagonal, k, align=align, name=name)


def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    output_type: Any = None,
    grad_a: bool = False,
    grad_b: bool = False,
    name: str | None = None,
) -> Any:
    """`grad_a` and `grad_b` are hints to TensorFlow's compiler."""
    if output_type is not None:
        a, b = math.cast(a, output_type), math.cast(b, output_type)
    return math.matmul(a, b, transpose_a, transpose_b, adjoint_a, adjoint_b, a_is_sparse, b_is_sparse, name)


def tensor_scatter_nd_max(tensor: Any, indices: Any, updates: Any, name: str | None = None) -> Any:
    return raw.TensorScatterMax(tensor, indices, updates, name=name)


def tensor_scatter_nd_min(tensor: Any, indices: Any, updates: Any, name: str | None = None) -> Any:
    return raw.TensorScatterMin(tensor, indices, updates, name=name)


def dynamic_update_slice(input: Any, update: Any, indices: Any, name: str | None = None) -> Any:
    return raw.XlaDynamicUpdateSlice(input, update, indices, name=name)


def _rows_and_values(arr: Any, weights: Any) -> tuple[Any, Any, Any, Any]:
    """Flat row numbers (None for a vector), values and weights, and the number of rows."""
    if isinstance(arr, SparseTensor):
        if weights is not None and not isinstance(weights, SparseTensor):
            raise ValueError("Argument `weights` must be a SparseTensor if `values` is a SparseTensor.")
        rows, count = arr.indices[:, 0], arr.dense_shape[0]
        values, weights = arr.values, None if weights is None else weights.values
    elif isinstance(arr, RaggedTensor):
        if weights is not None and not isinstance(weights, RaggedTensor):
            raise ValueError("Argument `weights` must be a RaggedTensor if `values` is a RaggedTensor.")
        rows, count = math.cast(arr.value_rowids(), dtypes.int64), math.cast(arr.nrows(), dtypes.int64)
        values = array.reshape(arr.flat_values, [-1])
        weights = None if weights is None else array.reshape(weights.flat_values, [-1])
    else:
        shape = array.shape(arr, out_type=dtypes.int64)
        values, rows, count = array.reshape(arr, [-1]), None, None
        if arr.shape.rank == 2:
            rows, count = (
                array.reshape(array.tile(math.range(shape[0])[:, None], [1, shape[1]]), [-1]),
                shape[0],
            )
        if weights is not None:
            weights = array.reshape(array.ensure_shape(convert_to_tensor(weights), arr.shape), [-1])
    return rows if arr.shape.rank == 2 else None, values, weights, count


def bincount(
    arr: Any,
    weights: Any = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
    axis: int | None = None,
    binary_output: bool = False,
) -> Any:
    if weights is not None and binary_output:
        raise ValueError("Arguments `binary_output` and `weights` are mutually exclusive.")
    if axis not in (None, 0, -1):
        raise ValueError(f"Unsupported value for argument axis={axis}. Only 0 and -1 are supported.")
    with name_scope(name or "bincount"):
        arr = arr if isinstance(arr, SparseTensor | RaggedTensor) else convert_to_tensor(arr, name="arr")
        if axis == -1 and arr.shape.rank not in (1, 2):
            raise ValueError(f"With axis=-1, `arr` must have a known rank of 1 or 2, got shape {arr.shape}")
        rows, values, weights, row_count = _rows_and_values(arr, weights)
        values = math.cast(values, dtypes.int64)
        # Bincount is the op that refuses a negative value.
        checked = raw.Bincount(math.cast(math.minimum(values, 0), dtypes.int32), 1, np.zeros(0, np.float32))
        if isinstance(minlength, int) and minlength == maxlength:
            size: Any = convert_to_tensor(minlength, dtypes.int64)  # Known, so that the op can be compiled.
        else:
            size = math.maximum(math.reduce_max(values), -1) + 1
            if minlength is not None:
                size = math.maximum(size, math.cast(minlength, dtypes.int64))
            if maxlength is not None:
                size = math.minimum(size, math.cast(maxlength, dtypes.int64))
        by_row = axis == -1 and rows is not None
        shape = [row_count, size] if by_row else [size]
        with control_dependencies([checked]):
            bins = array.where_v2(values < size, values + rows * size if by_row else values, -1)
        amounts = array.ones_like(values, dtype) if weights is None else weights
        counts = array.reshape(raw.UnsortedSegmentSum(amounts, bins, math.reduce_prod(shape)), shape)
        return math.minimum(counts, 1) if binary_output else counts


def select(condlist: Sequence[Any], choicelist: Sequence[Any], default: Any = 0) -> Any:
    """The first true condition chooses. The choices are promoted to one dtype by NumPy's rules."""
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError(
            f"condlist and choicelist must have one length, not 0; got {len(condlist)} and {len(choicelist)}"
        )
    choices = [
        x
        if isinstance(x, int | float | complex)
        else convert_to_tensor(x if first_tensor(x) is not None else np.asarray(x))
        for x in (*choicelist, default)
    ]
    dtype = np.result_type(*[x.dtype.as_numpy_dtype if hasattr(x, "dtype") else x for x in choices])
    *choices, last = [math.cast(x if hasattr(x, "dtype") else np.asarray(x, dtype), dtype) for x in choices]
    return functools.reduce(
        lambda rest, pair: array.where_v2(math.cast(pair[0], dtypes.bool), pair[1], rest),
        reversed(list(zip(condlist, choices))),
        last,
    )


def finfo(dtype: Any) -> Any:
    return ml_dtypes.finfo(dtype.as_numpy_dtype if isinstance(dtype, dtypes.DType) else dtype)
