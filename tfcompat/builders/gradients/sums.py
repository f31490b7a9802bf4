"""Adds up the gradients that reach one tensor, and makes zeros where none does."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfcompat.framework import dtypes
from tfcompat.framework.conversion import constant, convert
from tfcompat.framework.emit import raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.tensor import Tensor
from tfcompat.ops.control.list_gradients import ItemGradient
from tfcompat.ops.gradient_tools import shape_of


def is_differentiable(tensor: Tensor) -> bool:
    dtype = tensor.dtype.base_dtype
    if dtype is dtypes.resource and tensor.content is not None:
        dtype = tensor.content.dtype
    return dtype.is_floating or dtype.is_complex or dtype in (dtypes.resource, dtypes.variant)


def value_shape(tensor: Tensor) -> Any:
    return raw.VariableShape(tensor) if tensor.dtype is dtypes.resource else shape_of(tensor)


def zeros_for(tensor: Tensor, dtype: dtypes.DType | None = None) -> Any:
    """A zero gradient. For a handle it has the shape of the variable."""
    if tensor.dtype is dtypes.variant:
        return raw.TensorListZerosLike(tensor)
    described = tensor.content if tensor.dtype is dtypes.resource else None
    dtype = dtype or (described or tensor).dtype.base_dtype
    zeros = raw.Fill(value_shape(tensor), constant(0, dtype) if dtype is not dtypes.bool else False)
    zeros.set_shape(
        described.shape if described else None if tensor.dtype is dtypes.resource else tensor.sizes
    )
    return zeros


def dense(grad: Any) -> Any:
    if isinstance(grad, ItemGradient):
        return grad.add_to(None)
    return convert(grad) if isinstance(grad, IndexedSlices) else grad


def as_int(indices: Any, dtype: dtypes.DType) -> Any:
    return indices if indices.dtype.base_dtype is dtype else raw.Cast(indices, DstT=dtype)


def total(grads: Sequence[Any]) -> Any:
    """Slices stay slices if every part is."""
    if len(grads) <= 1:
        return grads[0] if grads else None
    if all(isinstance(grad, IndexedSlices) for grad in grads):
        wide = dtypes.int64 if any(grad.indices.dtype is dtypes.int64 for grad in grads) else dtypes.int32
        indices = raw.ConcatV2([as_int(grad.indices, wide) for grad in grads], 0)
        return IndexedSlices(raw.ConcatV2([grad.values for grad in grads], 0), indices, grads[0].dense_shape)
    items = [grad for grad in grads if isinstance(grad, ItemGradient)]
    whole = [dense(grad) for grad in grads if not isinstance(grad, ItemGradient)]
    if not items and whole[0].dtype is not dtypes.variant:
        return raw.AddN(whole)
    result = whole[0] if whole else None
    for grad in whole[1:]:
        result = raw.TensorListAdd(result, grad)
    for item in items:
        result = item.add_to(result)
    return result
