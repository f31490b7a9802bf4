"""Finds the TensorArrays in which an index might be written twice, which is an error."""

from __future__ import annotations

from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor
from tfcompat.runtime.imported.reading import Reading
from tfcompat.runtime.imported.structure import Node, Unstructured, every_node

WRITERS = ("TensorArrayWriteV3", "TensorArrayScatterV3", "TensorArraySplitV3")


def _source(reading: Reading, tensor: Tensor) -> Tensor:
    while (node := reading.makers.get(tensor)) is not None and node.kind == "Identity":
        tensor = node.inputs[0]
    return tensor


def _counts(reading: Reading, write: Node) -> bool:
    """Whether the index is a loop variable that moves by a constant."""
    index = _source(reading, write.inputs[1])
    if index not in write.frame.variables:
        return False
    move = reading.makers.get(_source(reading, write.frame.variables[index].next.tensor))
    if move is None or move.kind not in ("Add", "AddV2", "Sub"):
        return False
    return _source(reading, move.inputs[0]) is index and bool(reading.constant(move.inputs[1]))


def _writes_each_once(reading: Reading, write: Node) -> bool:
    home = reading.makers[write.inputs[0]].frame
    if write.frame is home:
        return write.kind != "TensorArrayScatterV3" or write.inputs[1].op.type == "Range"
    return write.kind == "TensorArrayWriteV3" and write.frame.parent is home and _counts(reading, write)


def doubtful_arrays(reading: Reading) -> set[Operation]:
    """By creator. The arrays of `dynamic_rnn` and `map_fn` are not among them, and so cost no check."""
    writes: dict[Operation, list[Node]] = {}
    for node in every_node(reading.top.nodes):
        if (
            node.kind in WRITERS
            and (handle := node.inputs[0]) in reading.makers
            and handle.op.type == "TensorArrayV3"
        ):
            writes.setdefault(handle.op, []).append(node)
    doubtful = {
        op for op, nodes in writes.items() if len(nodes) > 1 or not _writes_each_once(reading, nodes[0])
    }
    if any(node.kind == "TensorArraySplitV3" for op in doubtful for node in writes[op]):
        raise Unstructured("a TensorArray is split into, and written again")
    return doubtful
