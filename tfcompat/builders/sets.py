"""Sets, which lie along the last axis of a dense or a sparse tensor."""

from __future__ import annotations

from typing import Any

from tfcompat.builders.sparse.parts import parts_of
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.sparse_tensor import SparseTensor, convert_to_tensor_or_sparse_tensor, is_sparse

_MIRRORED = {"a-b": "b-a", "b-a": "a-b"}


def set_size(a: Any, validate_indices: bool = True) -> Any:
    return raw.SetSize(*parts_of(a), validate_indices=validate_indices)


def _combine(a: Any, b: Any, operation: str, validate_indices: bool) -> SparseTensor:
    a, b = convert_to_tensor_or_sparse_tensor(a, name="a"), convert_to_tensor_or_sparse_tensor(b, name="b")
    if a.dtype.base_dtype != b.dtype.base_dtype:
        raise TypeError(f"Types don't match, {a.dtype.name} vs {b.dtype.name}.")
    if is_sparse(a) and not is_sparse(b):  # No op takes them in this order.
        a, b, operation = b, a, _MIRRORED.get(operation, operation)
    kinds = "To".join("Sparse" if is_sparse(x) else "Dense" for x in (a, b))
    inputs = [part for x in (a, b) for part in (parts_of(x) if is_sparse(x) else [x])]
    return SparseTensor(
        *emit(f"{kinds}SetOperation", *inputs, set_operation=operation, validate_indices=validate_indices)
    )


def set_intersection(a: Any, b: Any, validate_indices: bool = True) -> SparseTensor:
    return _combine(a, b, "intersection", validate_indices)


def set_difference(a: Any, b: Any, aminusb: bool = True, validate_indices: bool = True) -> SparseTensor:
    return _combine(a, b, "a-b" if aminusb else "b-a", validate_indices)


def set_union(a: Any, b: Any, validate_indices: bool = True) -> SparseTensor:
    return _combine(a, b, "union", validate_indices)
