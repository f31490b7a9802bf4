"""Tensor lists, which TensorFlow 2's TensorArray is made of. A handle's `content` describes its items."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import dtypes, errors, specs
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.shapes import as_shape
from tfcompat.framework.specs import Shape, Spec
from tfcompat.framework.static_values import constant_value_as_shape
from tfcompat.framework.tensor import is_tensor


def _refusal(message: str) -> Exception:
    return errors.InvalidArgumentError(None, None, message)


def _known(element_shape: Any) -> Shape:
    """In a shape that is given here, -1 is an unknown size, or alone an unknown rank."""
    if is_tensor(element_shape):
        return None if element_shape.sizes == () else constant_value_as_shape(element_shape).sizes
    if isinstance(element_shape, list | tuple | np.ndarray) and np.ndim(element_shape) == 1:
        element_shape = [None if is_tensor(size) or size == -1 else size for size in element_shape]
    return None if np.isscalar(element_shape) else as_shape(element_shape).sizes


def _as_tensor(sizes: Shape) -> Any:
    return convert(np.array(-1 if sizes is None else [-1 if n is None else n for n in sizes], np.int32))


def _new(handle: Any, dtype: Any, sizes: Shape) -> Any:
    handle.content = Spec(dtypes.as_dtype(dtype).base_dtype, sizes)
    return handle


def _like(handle: Any, old: Any) -> Any:
    handle.content = old.content
    return handle


def _item_sizes(handle: Any, dtype: Any, sizes: Shape = None) -> Shape:
    """What is known of the items' shape, once `dtype` and `sizes` are found to suit the list."""
    held, dtype = handle.content, dtypes.as_dtype(dtype).base_dtype
    if held is None:
        return sizes
    if held.dtype is not dtype:
        raise _refusal(f"Invalid data types; op elements {dtype.name} but list elements {held.dtype.name}")
    if not specs.compatible(held.shape, sizes):
        raise _refusal(
            f"Tried to use an item with incompatible shape: {specs.show(sizes)} in a list of"
            f" {specs.show(held.shape)}"
        )
    return specs.merge(held.shape, sizes)


def _wanted(handle: Any, dtype: Any, element_shape: Any) -> Any:
    """The `element_shape` input of an op that reads the list."""
    sizes = _item_sizes(handle, dtype, _known(element_shape))
    is_computed = is_tensor(element_shape) and not specs.is_known(sizes)
    return raw.Cast(element_shape, DstT=dtypes.int32) if is_computed else _as_tensor(sizes)


def empty_tensor_list(
    element_shape: Any, element_dtype: Any, max_num_elements: Any = None, name: str | None = None
) -> Any:
    sizes, limit = _known(element_shape), -1 if max_num_elements is None else max_num_elements
    handle = raw.EmptyTensorList(_as_tensor(sizes), limit, element_dtype=element_dtype, name=name)
    return _new(handle, element_dtype, sizes)


def tensor_list_reserve(
    element_shape: Any, num_elements: Any, element_dtype: Any, name: str | None = None
) -> Any:
    sizes = _known(element_shape)
    handle = raw.TensorListReserve(_as_tensor(sizes), num_elements, element_dtype=element_dtype, name=name)
    return _new(handle, element_dtype, sizes)


def _rows(tensor: Any, element_shape: Any) -> tuple[Any, Shape]:
    tensor, sizes = convert(tensor), _known(element_shape)
    if tensor.sizes == ():
        raise _refusal("Tensor must be at least a vector, but saw shape: []")
    if not specs.compatible(tensor.sizes and tensor.sizes[1:], sizes):
        raise _refusal(
            f"Specified a list with shape {specs.show(sizes)} from a tensor of shape {tensor.shape}"
        )
    return tensor, sizes


def tensor_list_from_tensor(tensor: Any, element_shape: Any, name: str | None = None) -> Any:
    tensor, sizes = _rows(tensor, element_shape)
    return _new(raw.TensorListFromTensor(tensor, _as_tensor(sizes), name=name), tensor.dtype, sizes)


def tensor_list_scatter(
    tensor: Any, indices: Any, element_shape: Any = None, input_handle: Any = None, name: str | None = None
) -> Any:
    tensor, sizes = _rows(tensor, element_shape)
    if input_handle is None:
        input_handle = tensor_list_reserve(element_shape, 0, tensor.dtype)
    _item_sizes(input_handle, tensor.dtype, sizes)
    handle = raw.TensorListScatterIntoExistingList(
        input_handle, tensor, indices, resize_if_index_out_of_bounds=True, name=name
    )
    return _like(handle, input_handle)


def tensor_list_split(tensor: Any, element_shape: Any, lengths: Any, name: str | None = None) -> Any:
    tensor, sizes = convert(tensor), _known(element_shape)
    return _new(raw.TensorListSplit(tensor, _as_tensor(sizes), lengths, name=name), tensor.dtype, sizes)


def _item(handle: Any, value: Any) -> Any:
    value = convert(value)
    _item_sizes(handle, value.dtype, value.sizes)
    return value


def tensor_list_push_back(input_handle: Any, tensor: Any, name: str | None = None) -> Any:
    return _like(raw.TensorListPushBack(input_handle, _item(input_handle, tensor), name=name), input_handle)


def tensor_list_set_item(
    input_handle: Any,
    index: Any,
    item: Any,
    resize_if_index_out_of_bounds: bool = False,
    name: str | None = None,
) -> Any:
    item, grows = _item(input_handle, item), resize_if_index_out_of_bounds
    handle = raw.TensorListSetItem(input_handle, index, item, resize_if_index_out_of_bounds=grows, name=name)
    return _like(handle, input_handle)


def tensor_list_resize(input_handle: Any, size: Any, name: str | None = None) -> Any:
    return _like(raw.TensorListResize(input_handle, size, name=name), input_handle)


def tensor_list_pop_back(input_handle: Any, element_dtype: Any, name: str | None = None) -> Any:
    sizes = _item_sizes(input_handle, element_dtype)
    result = raw.TensorListPopBack(input_handle, _as_tensor(sizes), element_dtype=element_dtype, name=name)
    _like(result[0], input_handle)
    result[1].set_shape(sizes)
    return result


def tensor_list_get_item(
    input_handle: Any, index: Any, element_dtype: Any, element_shape: Any = None, name: str | None = None
) -> Any:
    shape = _wanted(input_handle, element_dtype, element_shape)
    item = raw.TensorListGetItem(input_handle, index, shape, element_dtype=element_dtype, name=name)
    item.set_shape(_known(element_shape))
    return item


def tensor_list_gather(
    input_handle: Any, indices: Any, element_dtype: Any, element_shape: Any = None, name: str | None = None
) -> Any:
    shape = _wanted(input_handle, element_dtype, element_shape)
    return raw.TensorListGather(input_handle, indices, shape, element_dtype=element_dtype, name=name)


def tensor_list_stack(
    input_handle: Any,
    element_dtype: Any,
    num_elements: int = -1,
    element_shape: Any = None,
    name: str | None = None,
) -> Any:
    shape = _wanted(input_handle, element_dtype, element_shape)
    return raw.TensorListStack(
        input_handle, shape, element_dtype=element_dtype, num_elements=num_elements, name=name
    )


def tensor_list_concat(
    input_handle: Any, element_dtype: Any, element_shape: Any = None, name: str | None = None
) -> Any:
    shape, unset = _wanted(input_handle, element_dtype, element_shape), np.zeros(0, np.int64)
    return raw.TensorListConcatV2(input_handle, shape, unset, element_dtype=element_dtype, name=name)[0]
