"""Takes sparse arguments apart for the ops."""

from __future__ import annotations

from typing import Any

from tfcompat.framework.sparse_tensor import SparseTensor, is_sparse


def as_sparse(value: Any) -> SparseTensor:
    if not is_sparse(value):
        raise TypeError(f"Input must be a SparseTensor, not {type(value).__name__}.")
    return value if isinstance(value, SparseTensor) else SparseTensor.from_value(value)


def parts_of(value: Any) -> list[Any]:
    sparse = as_sparse(value)
    return [sparse.indices, sparse.values, sparse.dense_shape]
