"""The objects that a root depends on, and the keys under which a checkpoint holds their values."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from tfcompat.builders import initializers, state
from tfcompat.formats.checkpoints import files, wire
from tfcompat.formats.checkpoints.opening import open_checkpoint
from tfcompat.formats.checkpoints.reader import Reader
from tfcompat.framework import dtypes, protos
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.trackable.base import OBJECT_GRAPH_PROTO_KEY, Trackable, TrackableReference
from tfcompat.framework.trackable.saveable import SaveableObject
from tfcompat.training.checkpoints import saveables


class Node(NamedTuple):
    trackable: Any
    path: str
    children: list[tuple[str, int]]
    slots: list[tuple[int, str, int]]  # Of an optimizer: the variable's node, the slot's name and its node.


def _escaped(name: str) -> str:
    return name.replace(".", "..").replace("/", ".S")


def attribute_key(node: Node, attribute: str) -> str:
    return f"{node.path}/.ATTRIBUTES/{_escaped(attribute)}"


def walk(root: Any, children: Callable[[Any], Any] = lambda x: x._trackable_children()) -> list[Node]:
    """Breadth first, so that each object is named by a shortest path. Slots come last."""
    nodes, numbers = [Node(root, "", [], [])], {id(root): 0}

    def number(trackable: Any, path: str) -> int:
        if id(trackable) not in numbers:
            numbers[id(trackable)] = len(nodes)
            nodes.append(Node(trackable, path, [], []))
        return numbers[id(trackable)]

    for node in nodes:
        prefix = "" if node.trackable is root else f"{node.path}/"
        for name, child in children(node.trackable).items():
            node.children.append((name, number(child, prefix + _escaped(name))))
    variables = [(at, node) for at, node in enumerate(nodes) if isinstance(node.trackable, state.VariableV2)]
    for owner in [node for node in nodes if hasattr(type(node.trackable), "get_slot_names")]:
        for name in owner.trackable.get_slot_names():
            for at, node in variables:
                if (slot := slot_of(owner.trackable, node.trackable, name)) is not None:
                    path = f"{node.path}/.OPTIMIZER_SLOT/{owner.path}/{_escaped(name)}"
                    owner.slots.append((at, name, number(slot, path)))
    return nodes


class Paths:
    """For each object of a walk, the references that lead to it. Variables cannot be hashed, so ids are."""

    def __init__(self, nodes: list[Node]) -> None:
        self._paths: dict[int, tuple[TrackableReference, ...]] = {id(nodes[0].trackable): ()}
        for node in nodes:
            for name, at in node.children if id(node.trackable) in self._paths else ():
                child = nodes[at].trackable
                self._paths.setdefault(id(child), (*self[node.trackable], TrackableReference(name, child)))

    def __getitem__(self, trackable: Any) -> tuple[TrackableReference, ...]:
        return self._paths[id(trackable)]

    def __contains__(self, trackable: Any) -> bool:
        return id(trackable) in self._paths


def slot_of(optimizer: Any, variable: Any, name: str) -> Any:
    try:
        return optimizer.get_slot(variable, name)
    except KeyError:
        return None


def list_objects(root_trackable: Any) -> list[Any]:
    return [node.trackable for node in walk(root_trackable)]


def gather_initializers(root_trackable: Any) -> list[Any]:
    found = (getattr(item, "initializer", None) for item in list_objects(root_trackable))
    return [initializer for initializer in found if initializer is not None]


def saveables_for(factory: Any, key: str) -> list[SaveableObject]:
    """What one value of `_gather_saveables_for_checkpoint` saves under `key`."""
    return list(saveables.saveable_objects_for_op(factory(name=key) if callable(factory) else factory, key))


def attributes(nodes: list[Node]) -> Iterator[tuple[int, str, str, Any]]:
    """The node, the attribute's name, its key and its factory, for each value to save."""
    for at, node in enumerate(nodes):
        for name, factory in node.trackable._gather_saveables_for_checkpoint().items():
            yield at, name, attribute_key(node, name), factory


def to_proto(nodes: list[Node], optional_keys: set[str]) -> Any:
    proto = protos.TrackableObjectGraph()
    for node in nodes:
        entry = proto.nodes.add()
        for name, child in node.children:
            entry.children.add(node_id=child, local_name=name)
        for variable, name, slot in node.slots:
            entry.slot_variables.add(
                original_variable_node_id=variable, slot_name=name, slot_variable_node_id=slot
            )
    for at, name, key, factory in attributes(nodes):
        # A Saver finds a variable in this checkpoint by its full name.
        full_name = saveables.variable_name(factory) if isinstance(factory, state.VariableV2) else ""
        proto.nodes[at].attributes.add(
            name=name, checkpoint_key=key, full_name=full_name, optional_restore=key in optional_keys
        )
    return proto


def read_proto(reader: Reader) -> Any:
    """None for a checkpoint that a Saver wrote."""
    if OBJECT_GRAPH_PROTO_KEY not in reader.tensors:
        return None
    with files.blamed_on(reader.path):
        value = reader.read(OBJECT_GRAPH_PROTO_KEY, dtypes.string)
        proto = wire.parse(protos.TrackableObjectGraph, b"".join(value.flat))
        numbers = [0] + [child.node_id for node in proto.nodes for child in node.children]
        for slot in (slot for node in proto.nodes for slot in node.slot_variables):
            numbers += slot.original_variable_node_id, slot.slot_variable_node_id
        if not all(0 <= number < len(proto.nodes) for number in numbers):
            raise wire.CorruptError("its graph of objects refers to an object that it lacks")
    return proto


def object_metadata(save_path: Any) -> Any:
    proto = read_proto(open_checkpoint(save_path))
    if proto is None:
        raise ValueError(f"The specified checkpoint {save_path} does not appear to be object-based.")
    return proto


def keys_by_full_name(reader: Reader) -> dict[str, str]:
    """Empty for a checkpoint that a Saver wrote."""
    nodes = getattr(read_proto(reader), "nodes", ())
    return {each.full_name: each.checkpoint_key for node in nodes for each in node.attributes}


def object_graph_key_mapping(checkpoint_path: Any) -> dict[str, str]:
    reader = open_checkpoint(checkpoint_path)
    reader.find(OBJECT_GRAPH_PROTO_KEY)
    return keys_by_full_name(reader)


def new_variable(name: str, shape: Any, dtype: Any, initializer: Any = None, trainable: bool = True) -> Any:
    """A resource variable that belongs to no variable scope."""
    dtype = dtypes.as_dtype(dtype).base_dtype
    if initializer is None:
        initializer = initializers.GlorotUniform() if dtype.is_floating else initializers.Zeros()
    if not callable(initializer):
        if shape is not None:
            raise ValueError("If initializer is a constant, do not specify shape.")
        return state.ResourceVariable(initializer, trainable, name=name, dtype=dtype)
    make = initializer() if isinstance(initializer, type) else initializer
    return state.ResourceVariable(
        lambda: make(TensorShape(shape).as_list(), dtype=dtype), trainable, name=name, dtype=dtype
    )


def add_variable(
    trackable: Trackable,
    name: str,
    shape: Any = None,
    dtype: Any = dtypes.float32,
    initializer: Any = None,
    trainable: bool = True,
) -> Any:
    return trackable._add_variable_with_custom_getter(
        name, shape, dtype, initializer, new_variable, trainable=trainable
    )
