"""Slicing, selecting, gathering and scattering."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders.array import basics, filling, joining
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import constant, convert
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.static_values import constant_value
from tfcompat.framework.tensor import is_tensor
from tfcompat.ops.array.strided import MASKS


def slice(input_: Any, begin: Any, size: Any, name: str | None = None) -> Any:
    return raw.Slice(input_, begin, size, name=name)


def strided_slice(
    input_: Any,
    begin: Any,
    end: Any,
    strides: Any = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    var: Any = None,
    name: str | None = None,
) -> Any:
    """With `var`, the result has an `assign` method that writes to the same slice of that variable."""
    bounds = begin, end, filling.ones_like(begin) if strides is None else strides
    masks = dict(zip(MASKS, (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)))
    result = raw.StridedSlice(input_, *bounds, name=name, **masks)
    slice_name = name or "strided_slice"

    def assign(val: Any, name: str | None = None) -> Any:
        if var is None:
            raise ValueError("Sliced assignment is only supported for variables")
        return var._strided_slice_assign(*bounds, value=val, name=name or f"{slice_name}_assign", **masks)

    result.assign = assign
    return result


def strided_slice_grad(
    shape: Any,
    begin: Any,
    end: Any,
    strides: Any,
    dy: Any,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    name: str | None = None,
) -> Any:
    masks = dict(zip(MASKS, (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)))
    return raw.StridedSliceGrad(shape, begin, end, strides, dy, name=name, **masks)


def _where(op_type: str, condition: Any, x: Any, y: Any, name: str | None) -> Any:
    if x is None and y is None:
        with name_scope(name, "Where", [condition]) as scope:
            return raw.Where(convert(condition, name="condition", preferred_dtype=dtypes.bool), name=scope)
    if x is None or y is None:
        raise ValueError("x and y must both be non-None or both be None.")
    return emit(op_type, condition, x, y, name=name)


def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Any:
    return _where("Select", condition, x, y, name)


def where_v2(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Any:
    return _where("SelectV2", condition, x, y, name)


def select(condition: Any, t: Any, e: Any, name: str | None = None) -> Any:
    """The name of `where` with three arguments before TensorFlow 1.0."""
    return raw.Select(condition, t, e, name=name)


def gather(
    params: Any,
    indices: Any,
    validate_indices: Any = None,
    name: str | None = None,
    axis: Any = None,
    batch_dims: int = 0,
) -> Any:
    """Indices are always validated, whatever `validate_indices` says, as on TensorFlow's CPU."""
    axis = batch_dims if axis is None else axis
    if not is_tensor(axis) and axis == 0 and not batch_dims and hasattr(params, "sparse_read"):
        return params.sparse_read(indices, name=name)
    return raw.GatherV2(params, indices, axis, batch_dims=batch_dims, name=name)


def batch_gather(params: Any, indices: Any, name: str | None = None) -> Any:
    with name_scope(name, "BatchGather", [params, indices]):
        indices, params = convert(indices, name="indices"), convert(params, name="params")
        if indices.sizes is None:
            raise ValueError("batch_gather does not allow indices with unknown shape.")
        return gather(params, indices, batch_dims=len(indices.sizes) - 1)


def gather_nd(params: Any, indices: Any, name: str | None = None, batch_dims: Any = 0) -> Any:
    if (value := constant_value(batch_dims)) is not None and np.size(value) == 1:
        batch_dims = np.asarray(value).item()
    if is_tensor(batch_dims) or batch_dims != 0:
        return batch_gather_nd(params, indices, batch_dims, name)
    if hasattr(params, "gather_nd") and hasattr(params, "handle"):
        return params.gather_nd(indices, name=name)
    return raw.GatherNd(params, indices, name=name)


def batch_gather_nd(params: Any, indices: Any, batch_dims: int, name: str | None = None) -> Any:
    if not isinstance(batch_dims, int):
        raise TypeError(f"batch_dims must be an int; got {batch_dims!r}")
    with name_scope(name, "BatchGatherND", [params, indices]):
        indices, params = convert(indices, name="indices"), convert(params, name="params")
        for what, x in (("params", params), ("indices", indices)):
            if batch_dims < 0 or (x.sizes is not None and batch_dims >= len(x.sizes)):
                raise ValueError(f"batch_dims = {batch_dims} must be non-negative and less than rank({what})")
        return raw.GatherNd(params, _with_batch_coordinates(indices, batch_dims))


def _with_batch_coordinates(indices: Any, batch_dims: int) -> Any:
    """Puts before each coordinate the place of its batch."""
    shape = basics.shape(indices, out_type=indices.dtype)
    column = joining.concat([shape[:-1], [1]], 0)
    zero, one = (constant(value, indices.dtype) for value in (0, 1))
    places = []
    for axis in range(batch_dims):
        lined_up = joining.concat([shape[axis : axis + 1], raw.OnesLike(shape[axis + 1 :])], 0)
        places.append(raw.BroadcastTo(raw.Reshape(raw.Range(zero, shape[axis], one), lined_up), column))
    return joining.concat([*places, indices], -1)


def scatter_nd(indices: Any, updates: Any, shape: Any, name: str | None = None) -> Any:
    return raw.ScatterNd(indices, updates, shape, name=name)


def tensor_scatter_update(tensor: Any, indices: Any, updates: Any, name: str | None = None) -> Any:
    return raw.TensorScatterUpdate(tensor, indices, updates, name=name)


def tensor_scatter_add(tensor: Any, indices: Any, updates: Any, name: str | None = None) -> Any:
    return raw.TensorScatterAdd(tensor, indices, updates, name=name)


def tensor_scatter_sub(tensor: Any, indices: Any, updates: Any, name: str | None = None) -> Any:
    return raw.TensorScatterSub(tensor, indices, updates, name=name)
