"""TensorArrays behind handles, as list values.

An array is an object that ops change in place, whichever flow they are given. So each array has one current
list, which its ops replace in the order that they run. Flows stay as the edges that settle that order.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from tfcompat.framework import dtypes, signatures, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.operation import Operation
from tfcompat.framework.registry import OpDef
from tfcompat.framework.specs import Shape
from tfcompat.framework.tensor import Tensor
from tfcompat.ops.control.values import HostList
from tfcompat.runtime.imported.copies import Copy, Writer
from tfcompat.runtime.imported.reading import Reading
from tfcompat.runtime.imported.structure import Node, Unstructured, every_node
from tfcompat.runtime.imported.write_once import WRITERS, doubtful_arrays

READERS = ("TensorArrayReadV3", "TensorArrayGatherV3", "TensorArrayConcatV3", "TensorArraySizeV3")
ARRAY_OPS = ("TensorArrayV3", "TensorArrayGradV3", "TensorArrayCloseV3", *WRITERS, *READERS)


def _item_shape(k: Call, value: Any, indices: Array, declared: np.ndarray) -> Array:
    """The shape of the first of these items, else of any that was written, else the declared one."""
    if isinstance(value, HostList):
        chosen = [value.items[i] for i in np.ravel(indices)[:1].tolist() if 0 <= i < len(value.items)]
        item = next((item for items in (chosen, value.items) for item in items if item is not None), None)
    else:
        item = value.item
    return declared if item is None else np.array(item.shape, np.int32)


_ITEM_SHAPE = OpDef(
    "TensorListItemShape",
    signatures.parse_arguments("input_handle: variant, indices: int32, declared: int32", {}),
    signatures.parse_arguments("shape: int32", {}),
    {},
    _item_shape,
    static=["declared"],
    shape_only=True,
)


def _check_counts(k: Call, counts: Array, indices: Array) -> None:
    if counts.size:
        message = "Could not write to TensorArray index {} because it has already been written to."
        k.check((counts <= 1).all(), message, k.xp.ravel(indices)[counts.argmax()])


def _check_size(k: Call, size: Array, lengths: Array) -> None:
    k.check(
        size == len(lengths), f"The TensorArray's size is {{}}, but there are {len(lengths)} lengths", size
    )


def _check(name: str, arguments: str, kernel: Any) -> OpDef:
    return OpDef(name, signatures.parse_arguments(arguments, {}), (), {}, kernel, effect="other")


_WRITTEN_ONCE = _check("TensorArrayWrittenOnce", "counts: int32, indices: int32", _check_counts)
_FITS = _check("TensorArraySplitFits", "size: int32, lengths: int64", _check_size)
_COUNTS = ("<writes>",)  # The sources of a list that counts the writes to each index.


class Key(NamedTuple):
    """An array. `sources` lead from the array that `creator` made to its gradient, and on to that one's."""

    creator: Operation
    sources: tuple[str, ...] = ()

    @property
    def forward(self) -> Key:
        return Key(self.creator, self.sources[:-1])


class Arrays:
    def __init__(self, reading: Reading, writer: Writer) -> None:
        self._makers, self._writer = reading.makers, writer
        self._doubtful = doubtful_arrays(reading)
        self.lists: dict[Key, Tensor] = {}
        self._unstacked: dict[Operation, Tensor] = {}  # It shows the items' shape even if there are none.

    def _key(self, handle: Tensor) -> Key:
        node = self._makers.get(handle)
        if node is not None and node.kind == "TensorArrayV3":
            return Key(node.op)
        if node is not None and node.kind == "TensorArrayGradV3":
            forward = self._key(node.inputs[0])
            return Key(forward.creator, (*forward.sources, node.op.attrs["source"]))
        raise Unstructured(f"the TensorArray '{handle.name}' is chosen at run time")

    def changed(self, nodes: Iterable[Node]) -> list[Key]:
        """The arrays that exist already, and that these nodes write to."""
        keys = [self._key(node.inputs[0]) for node in every_node(nodes) if node.kind in WRITERS]
        keys += [Key(key.creator, _COUNTS) for key in keys if self._is_counted(key)]
        return [key for key in dict.fromkeys(keys) if Key(key.creator) in self.lists]

    def _is_counted(self, key: Key) -> bool:
        return not key.sources and key.creator in self._doubtful

    def current(self, key: Key) -> Tensor:
        if key in self.lists:
            return self.lists[key]
        if not key.sources:
            raise Unstructured(f"the TensorArray '{key.creator.name}' is used outside its loop")
        return self._writer.add("TensorListZerosLike", self.current(key.forward)).outputs[0]

    def _declared(self, key: Key, *shapes: Shape) -> Tensor:
        shape = key.creator.attrs["element_shape"]
        for other in shapes:
            shape = specs.merge(shape, other) if specs.compatible(shape, other) else shape
        return self._writer.constant(-1 if shape is None else [-1 if n is None else n for n in shape])

    def _shape_of_items(self, key: Key, indices: Tensor, declared: Tensor) -> Tensor:
        """What a gradient array has not been given is zero, in the shape of the forward array's item."""
        return self._writer.add(_ITEM_SHAPE, self.current(Key(key.creator)), indices, declared).outputs[0]

    def _shape_of_rows(self, rows: Tensor) -> Tensor:
        add, constant, int32 = self._writer.add, self._writer.constant, dtypes.int32
        shape = add("Shape", rows, T=rows.dtype.base_dtype).outputs[0]
        return add("Slice", shape, constant([1]), constant([-1]), T=int32, Index=int32).outputs[0]

    def translate(self, node: Node, inputs: list[Tensor]) -> tuple[Operation, list[Tensor | None]]:
        """The op that does the node's work, and the node's outputs. `inputs` lacks the handle."""
        writer, attrs = self._writer, node.op.attrs
        if node.kind == "TensorArrayV3":
            key, kinds = Key(node.op), {"element_dtype": attrs["dtype"], "shape_type": dtypes.int32}
            op = writer.add("TensorListReserve", self._declared(key), *inputs, **kinds)
            self.lists[key] = op.outputs[0]
            return op, [None, writer.constant(0, dtypes.float32)]
        key = self._key(node.inputs[0])
        if node.kind == "TensorArrayCloseV3":
            return writer.add("NoOp"), []
        if node.kind == "TensorArrayGradV3":
            flow = writer.same(inputs[0])
            return flow.op, [None, flow]
        if attrs.get("T", attrs.get("dtype")) not in (None, key.creator.attrs["dtype"]):
            raise Unstructured(f"'{node.op.name}' has another dtype than its TensorArray")
        if node.kind in WRITERS:
            if self._is_counted(key):
                self._count(Key(key.creator, _COUNTS), inputs[0], node.kind == "TensorArrayWriteV3")
            self.lists[key] = self._write(node.kind, key, *inputs[:2])
            return self.lists[key].op, [inputs[-1]]
        op = self._read(node, key, inputs[0])
        for new, old in zip(op.outputs, node.op.outputs, strict=True):
            new.sizes = old.sizes
        return op, list(op.outputs)

    def _count(self, key: Key, indices: Tensor, is_scalar: bool) -> None:
        writer, int32 = self._writer, dtypes.int32
        attrs = {"element_dtype": int32, "resize_if_index_out_of_bounds": key.creator.attrs["dynamic_size"]}
        (ones,) = writer.add("OnesLike", indices, T=int32).outputs
        if is_scalar:
            op = writer.add("TensorListAddItem", self.current(key), indices, ones, **attrs)
        else:
            op = writer.add("TensorListScatterAdd", self.current(key), ones, indices, **attrs)
        self.lists[key], reader = op.outputs[0], "TensorListGetItem" if is_scalar else "TensorListGather"
        (counts,) = writer.add(
            reader, self.lists[key], indices, writer.constant([]), element_dtype=int32
        ).outputs
        writer.keep(writer.add(_WRITTEN_ONCE, counts, indices))

    def _write(self, kind: str, key: Key, first: Tensor, second: Tensor) -> Tensor:
        """Writes to a gradient array add up."""
        add, dtype = self._writer.add, key.creator.attrs["dtype"]
        if kind == "TensorArraySplitV3":
            kinds = {"element_dtype": dtype, "shape_type": dtypes.int32}
            if not key.creator.attrs["dynamic_size"]:
                self._writer.keep(add(_FITS, *add("TensorListLength", self.current(key)).outputs, second))
            (parts,) = add("TensorListSplit", first, self._declared(key), second, **kinds).outputs
            return add("TensorListAdd", self.current(key), parts).outputs[0] if key.sources else parts
        if kind == "TensorArrayWriteV3":
            op_type, inputs = "TensorListAddItem" if key.sources else "TensorListSetItem", [first, second]
        else:
            op_type = "TensorListScatterAdd" if key.sources else "TensorListScatterIntoExistingList"
            inputs = [second, first]
            if self._writer.body is self._writer.top and not key.sources and not second.is_alias:
                self._unstacked[key.creator] = second
        grows = key.creator.attrs["dynamic_size"] and not key.sources
        op = add(
            op_type, self.current(key), *inputs, element_dtype=dtype, resize_if_index_out_of_bounds=grows
        )
        return op.outputs[0]

    def _read(self, node: Node, key: Key, indices: Tensor) -> Copy:
        add, attrs, current = self._writer.add, node.op.attrs, self.current(key)
        if node.kind == "TensorArraySizeV3":
            return add("TensorListLength", current)
        if node.kind == "TensorArrayReadV3":
            shape = self._declared(key)
            shape = self._shape_of_items(key, indices, shape) if key.sources else shape
            return add("TensorListGetItem", current, indices, shape, element_dtype=attrs["dtype"])
        if node.kind == "TensorArrayGatherV3":
            rows = self._unstacked.get(key.creator)
            shape = self._declared(key, attrs["element_shape"]) if rows is None else self._shape_of_rows(rows)
            shape = self._shape_of_items(key, indices, shape)
            return add("TensorListGather", current, indices, shape, element_dtype=attrs["dtype"])
        kinds = {"element_dtype": attrs["dtype"], "shape_type": dtypes.int32}
        tail = attrs["element_shape_except0"]
        shape = self._declared(key, tail if tail is None else (None, *tail))
        lengths = self._writer.constant([], dtypes.int64)
        if key.sources:
            lengths = add("TensorListConcatV2", self.current(key.forward), shape, lengths, **kinds).outputs[1]
        shape = self._shape_of_items(key, self._writer.constant([]), shape)
        return add("TensorListConcatV2", current, shape, lengths, **kinds)
