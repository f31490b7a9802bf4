"""Lists that grow and shrink: what the gradients of TensorFlow's own While are made of."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import dtypes, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.dtypes import DType
from tfcompat.framework.registry import OPS, no_gradient, op
from tfcompat.framework.specs import Shape
from tfcompat.ops.control.values import HostList, items_of

_ELEMENT = "element_dtype: type"
_ELEMENT_AND_SHAPE = f"{_ELEMENT}; shape_type: index"
_LIST: dict[str, Any] = {"shape": specs.scalar, "on": "host"}


@op(
    "EmptyTensorList",
    "element_shape: shape_type, max_num_elements: int32 -> handle: variant",
    _ELEMENT_AND_SHAPE,
    **_LIST,
)
def _empty(k: Call, element_shape: Array, max_num_elements: Array) -> HostList:
    return HostList((), int(max_num_elements))


@op(
    "TensorListPushBack",
    "input_handle: variant, tensor: element_dtype -> output_handle: variant",
    _ELEMENT,
    **_LIST,
)
def _push(k: Call, value: Any, item: Any) -> HostList:
    items, limit = items_of(value), getattr(value, "limit", -1)
    if len(items) == limit:
        k.fail(f"Tried to push item into a full list, whose max_num_elements is {limit}")
    return HostList((*items, item), limit)


@op(
    "TensorListPopBack",
    "input_handle: variant, element_shape: int32 -> output_handle: variant, tensor: element_dtype",
    _ELEMENT,
    shape=lambda handle, element_shape: [(), None],
    on="host",
)
def _pop(k: Call, value: Any, element_shape: Array, *, element_dtype: DType) -> list[Any]:
    items = items_of(value)
    if not items:
        k.fail("Trying to pop from an empty list.")
    last = OPS["TensorListGetItem"].kernel(
        k, value, np.array(len(items) - 1), element_shape, element_dtype=element_dtype
    )
    return [HostList(items[:-1], getattr(value, "limit", -1)), last]


@op("TensorListResize", "input_handle: variant, size: int32 -> output_handle: variant", **_LIST)
def _resize(k: Call, value: Any, size: Array) -> HostList:
    if size.ndim or size < 0:
        k.fail(f"The size of a list must be a scalar that is not negative, got {size}")
    items = items_of(value)[: int(size)]
    return HostList(items + (None,) * (int(size) - len(items)))


@op(
    "TensorListElementShape",
    "input_handle: variant -> element_shape: shape_type",
    "shape_type: index",
    on="host",
)
def _element_shape(k: Call, value: Any) -> Array:
    """A list keeps no declared shape, so this is the one that its items share, or -1."""
    shapes = {getattr(item, "shape", ()) for item in items_of(value) if item is not None}
    return np.array(shapes.pop() if len(shapes) == 1 else -1, np.int64)


def _scatter(k: Call, rows: Array, indices: Array, element_shape: Array, size: Any = 0) -> HostList:
    if indices.ndim != 1 or rows.shape[:1] != indices.shape or (indices < 0).any():
        k.fail(f"Expected one index, not negative, for each row of {specs.show(rows.shape)}, got {indices}")
    items: list[Any] = [None] * max(int(size), int(indices.max(initial=-1)) + 1)
    for row, index in enumerate(indices.tolist()):
        items[index] = rows[row, ...]
    return HostList(tuple(items))


_SCATTERED = "tensor: element_dtype, indices: int32, element_shape: shape_type"
for _name, _inputs in {
    "TensorListScatter": _SCATTERED,
    "TensorListScatterV2": f"{_SCATTERED}, num_elements: int32",
}.items():
    op(_name, f"{_inputs} -> output_handle: variant", _ELEMENT_AND_SHAPE, **_LIST)(_scatter)


@op("FakeParam", "-> output: dtype", "dtype: type; shape: shape", shape=lambda *, shape: shape, on="host")
def _fake(k: Call, *, dtype: DType, shape: Shape) -> Any:
    """Stands for a value that nothing reads."""
    if dtype in (dtypes.variant, dtypes.resource):
        return HostList(())
    return np.full([size or 0 for size in shape or ()], b"" if dtype is dtypes.string else 0, dtype.numpy)


no_gradient("EmptyTensorList", "TensorListElementShape")
