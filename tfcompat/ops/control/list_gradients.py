"""Gradients of the list ops. A list's gradient is a list, in which an unwritten item is zero."""

from __future__ import annotations

from typing import Any, NamedTuple

from tfcompat.framework import dtypes
from tfcompat.framework.conversion import constant
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, no_gradient
from tfcompat.ops.gradient_tools import like, shape_of


class ItemGradient(NamedTuple):
    """The gradient of one item of `source`. A loop adds it in place, and not as a whole list."""

    source: Any
    position: Any
    value: Any

    def add_to(self, total: Any) -> Any:
        return raw.TensorListAddItem(
            raw.TensorListZerosLike(self.source) if total is None else total, *self[1:]
        )


def _zeros_like(x: Any) -> Any:
    return raw.TensorListZerosLike(x) if x.dtype is dtypes.variant else raw.Fill(shape_of(x), like(0, x))


def item_of(grads: Any, index: Any, item: Any) -> Any:
    shape = constant(-1) if item.dtype is dtypes.variant else shape_of(item)
    return raw.TensorListGetItem(grads, index, shape, element_dtype=item.dtype)


def _rows_of(grads: Any, indices: Any, rows: Any) -> Any:
    return raw.TensorListGather(grads, indices, shape_of(rows)[1:], element_dtype=rows.dtype)


@gradient("TensorListGetItem")
def _get_item_gradient(node: Any, grad: Any) -> list[Any]:
    return [ItemGradient(node.inputs[0], node.inputs[1], grad), None, None]


@gradient("TensorListSetItem", "TensorListAddItem")
def _set_item_gradient(node: Any, grads: Any) -> list[Any]:
    _, index, item = node.inputs
    rest = (
        grads if node.type == "TensorListAddItem" else raw.TensorListSetItem(grads, index, _zeros_like(item))
    )
    return [rest, None, item_of(grads, index, item)]


@gradient("TensorListScatterIntoExistingList", "TensorListScatterAdd")
def _scatter_gradient(node: Any, grads: Any) -> list[Any]:
    _, rows, indices = node.inputs
    adds = node.type == "TensorListScatterAdd"
    rest = grads if adds else raw.TensorListScatterIntoExistingList(grads, _zeros_like(rows), indices)
    return [rest, _rows_of(grads, indices, rows), None]


@gradient("TensorListGather")
def _gather_gradient(node: Any, grad: Any) -> list[Any]:
    return [raw.TensorListScatterAdd(_zeros_like(node.inputs[0]), grad, node.inputs[1]), None, None]


@gradient("TensorListStack")
def _stack_gradient(node: Any, grad: Any) -> list[Any]:
    return [raw.TensorListFromTensor(grad, constant(-1)), None]


@gradient("TensorListFromTensor")
def _from_tensor_gradient(node: Any, grads: Any) -> list[Any]:
    rows = node.inputs[0]
    return [_rows_of(grads, raw.Range(0, shape_of(rows)[0], 1), rows), None]


@gradient("TensorListConcatV2")
def _concat_gradient(node: Any, grad: Any, _: Any) -> list[Any]:
    return [raw.TensorListSplit(grad, constant(-1), node.outputs[1]), None, None]


@gradient("TensorListSplit")
def _split_gradient(node: Any, grads: Any) -> list[Any]:
    whole, _, lengths = node.inputs
    return [raw.TensorListConcatV2(grads, shape_of(whole), lengths, element_dtype=whole.dtype)[0], None, None]


@gradient("TensorListPushBack")
def _push_gradient(node: Any, grads: Any) -> list[Any]:
    old, item = node.inputs
    size = raw.TensorListLength(old)
    return [raw.TensorListResize(grads, size), item_of(raw.TensorListResize(grads, size + 1), size, item)]


@gradient("TensorListPopBack")
def _pop_gradient(node: Any, grads: Any, grad: Any) -> list[Any]:
    rest = raw.TensorListResize(grads, raw.TensorListLength(node.outputs[0]))
    return [raw.TensorListPushBack(rest, grad), None]


@gradient("TensorListResize")
def _resize_gradient(node: Any, grads: Any) -> list[Any]:
    return [raw.TensorListResize(grads, raw.TensorListLength(node.inputs[0])), None]


@gradient("TensorListAdd")
def _add_gradient(node: Any, grads: Any) -> list[Any]:
    return [grads, grads]


no_gradient("TensorListReserve", "TensorListLength", "TensorListZerosLike")
