"""Everything that one save writes, numbered."""

from __future__ import annotations

import inspect
import logging
from typing import Any

from tfcompat.builders import state
from tfcompat.builders.lookup.static import LookupInterface, StoredTable
from tfcompat.framework import dtypes
from tfcompat.framework.locations import unsupported
from tfcompat.framework.tensor import EagerTensor
from tfcompat.framework.trackable.base import VARIABLE_VALUE_KEY, Trackable
from tfcompat.framework.trackable.containers import TrackableDataStructure
from tfcompat.pipelines.structured_values import can_encode
from tfcompat.tracing.concrete import ConcreteFunction
from tfcompat.tracing.function import Function
from tfcompat.training.checkpoints import object_graph
from tfcompat.training.saved_model.objects import resources, signatures, traces
from tfcompat.training.saved_model.objects.asset import Asset

_log = logging.getLogger("tensorflow")


def _key(tensor: Any) -> Any:
    return tensor.value.key if tensor.dtype is dtypes.resource else id(tensor)


def _unwrapped(value: Any) -> Any:
    """A wrapper of one variable, as Keras 3 has, is saved as that variable."""
    if type(value)._serialize_to_tensors is Trackable._serialize_to_tensors:
        return value
    offered = value._serialize_to_tensors()
    return offered[VARIABLE_VALUE_KEY] if list(offered) == [VARIABLE_VALUE_KEY] else value


def _methods(value: Any) -> dict[str, Any]:
    """No property is evaluated, since one may do anything."""
    kind = type(value)
    names = [name for name in dir(kind) if isinstance(inspect.getattr_static(kind, name, None), Function)]
    return {name: found for name in names if isinstance(found := getattr(value, name), Function)}


class Contents:
    """`objects` starts with those of `nodes`, and goes on with what only functions refer to."""

    def __init__(self, root: Any, served: Any) -> None:
        self._root, self._cache = root, dict[Any, Any]()
        self._extras: dict[int, tuple[Any, dict[str, Any]]] = {}
        self.signatures = signatures.SignatureMap()
        self.signatures = signatures.canonical(root, self._own_children(root), served)
        for node in object_graph.walk(root, self._children):  # Tracing may add variables to any object.
            if isinstance(node.trackable, Function) and node.trackable.input_signature is not None:
                node.trackable.get_concrete_function()
        self.nodes = object_graph.walk(root, self._children)
        for node in self.nodes:
            # TensorFlow can rebuild a slot only for an optimizer whose class it has; a child always loads.
            node.children.extend((f"_slot_{name}_{of}", at) for of, name, at in node.slots)
        self.objects = [node.trackable for node in self.nodes]
        self.save_functions = {
            at: {name: [self._add(f) for f in pair] for name, pair in resources.save_functions(x).items()}
            for at, x in enumerate(list(self.objects))
            if resources.is_resource(x)
        }
        self._holders = {
            _key(tensor): at for at, x in enumerate(self.objects) if (tensor := _held(x)) is not None
        }
        self.traces = {at: self._traces_of(x) for at, x in enumerate(self.objects)}
        self.bound = {
            trace: [self._holder(tensor, trace) for tensor in trace.captured_inputs]
            for found in self.traces.values()
            for trace in found
        }

    def _add(self, value: Any) -> int:
        self.objects.append(value)
        return len(self.objects) - 1

    def _own_children(self, value: Any) -> dict[str, Any]:
        if isinstance(value, Function | ConcreteFunction):
            return {}
        if id(value) not in self._extras:
            found = {} if isinstance(value, TrackableDataStructure | state.VariableV2) else _methods(value)
            if isinstance(value, StoredTable):
                found |= resources.table_children(value)
            elif isinstance(value, LookupInterface) and getattr(value, "_table", None) is not None:
                found["_table"] = vars(value)["_table"]
            self._extras[id(value)] = value, found
        return self._extras[id(value)][1] | value._trackable_children("savedmodel", cache=self._cache)

    def _children(self, value: Any) -> dict[str, Trackable]:
        served = {"signatures": self.signatures} if value is self._root else {}
        return {name: _unwrapped(child) for name, child in (self._own_children(value) | served).items()}

    def _traces_of(self, value: Any) -> list[ConcreteFunction]:
        if isinstance(value, ConcreteFunction):
            return [value]
        found = []
        for trace in value.concrete_functions if isinstance(value, Function) else ():
            if trace.graph.body.captured:  # It was made for use inside another function.
                continue
            if can_encode(traces.input_specs(trace)):
                found.append(trace)
            else:
                message = "A trace of %s is not saved, since a SavedModel cannot describe its arguments: %s"
                _log.warning(message, trace.name, trace.structured_input_signature)
        return found

    def _holder(self, tensor: Any, trace: ConcreteFunction) -> int:
        if not isinstance(tensor, EagerTensor) or tensor.dtype is dtypes.variant:
            raise unsupported(f"saving {trace.name}, which uses a dataset or a graph's tensor from outside")
        if _key(tensor) not in self._holders:
            if tensor.dtype is dtypes.resource:
                raise AssertionError(
                    f"Tried to export the function {trace.name}, which references an 'untracked' resource,"
                    f" {tensor.value.key[1]}. Assign each variable and table that it uses to an attribute of"
                    " the saved object, or of an object that it tracks."
                )
            self._holders[_key(tensor)] = self._add(tensor)
        return self._holders[_key(tensor)]


def _held(value: Any) -> Any:
    """The tensor through which functions use the object."""
    if isinstance(value, state.VariableV2):
        if not isinstance(getattr(value, "handle", None), EagerTensor):
            raise unsupported(f"tf.saved_model.save of {value.name}, a variable of a session's graph")
        return value.handle
    if resources.is_resource(value):
        return value.resource_handle
    return value.asset_path if isinstance(value, Asset) else None
