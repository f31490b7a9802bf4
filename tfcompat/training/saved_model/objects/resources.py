"""Lookup tables in a SavedModel: functions that make, fill, save and restore them."""

from __future__ import annotations

import copy
import uuid
from typing import Any

from tfcompat.builders.lookup.initializers import TextFileInitializer
from tfcompat.builders.lookup.static import StoredTable
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import constant
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.framework.trackable.saveable import SaveableObject, SaveSpec
from tfcompat.framework.trackable.tracking import AutoTrackable
from tfcompat.tracing.concrete import ConcreteFunction
from tfcompat.training.checkpoints.object_graph import saveables_for
from tfcompat.training.saved_model.objects.asset import Asset
from tfcompat.training.saved_model.objects.traces import plain_function

SaveFunctions = tuple[ConcreteFunction, ConcreteFunction]


class RestoredResource(AutoTrackable):
    """A resource that is known only through its saved functions."""

    resource_handle: Any = None
    _save_functions: dict[str, SaveFunctions]

    def _gather_saveables_for_checkpoint(self) -> dict[str, Any]:
        return {
            attribute: lambda name, pair=pair: _RestoredSaveable(self, pair, name)
            for attribute, pair in self._save_functions.items()
        }


class _RestoredSaveable(SaveableObject):
    def __init__(self, owner: Any, functions: SaveFunctions, name: str) -> None:
        save, self._restore = functions
        parts = save(constant(name))
        specs = [SaveSpec(x["tensor"], "", x["name"].numpy().decode()) for x in parts]
        super().__init__(owner, specs, name)

    def restore(self, restored_tensors: Any, restored_shapes: Any) -> Any:
        return self._restore(*restored_tensors)


def is_resource(value: Any) -> bool:
    return isinstance(value, StoredTable | RestoredResource)


def table_children(table: Any) -> dict[str, Any]:
    """The objects and functions from which a loader rebuilds the table."""
    op_type, inputs, attrs = table._opening
    attrs = attrs | {"shared_name": f"table_{uuid.uuid4().hex}"}
    initializer, children = getattr(table, "_initializer", None), {}
    if isinstance(initializer, TextFileInitializer):
        initializer, holder = copy.copy(initializer), AutoTrackable()
        asset = initializer._filename
        holder._filename = initializer._filename = asset if isinstance(asset, Asset) else Asset(asset)
        children["_initializer"] = holder

    def initialize() -> Any:
        get_default_graph()._collections = {}  # A saved initializer is none of the program's.
        if initializer is not None:
            initializer.initialize(table)
        return constant(1)

    return children | {
        "_create_resource": plain_function(lambda: emit(op_type, *inputs, **attrs), "creator", ()),
        "_initialize": plain_function(initialize, "initializer", ()),
    }


def save_functions(resource: Any) -> dict[str, SaveFunctions]:
    if isinstance(resource, RestoredResource):
        return resource._save_functions
    return {name: _traced(each) for name, each in resource._gather_saveables_for_checkpoint().items()}


def _traced(factory: Any) -> SaveFunctions:
    def save(checkpoint_key: Any) -> list[dict[str, Any]]:
        (saveable,) = saveables_for(factory, "table")
        return [
            {
                "name": raw.Add(checkpoint_key, x.name.removeprefix("table")),
                "slice_spec": constant(""),
                "tensor": x.tensor,
            }
            for x in saveable.specs
        ]

    def restore(keys: Any, values: Any) -> Any:
        (saveable,) = saveables_for(factory, "table")
        saveable.restore([keys, values], None)
        return constant(1)

    saving = plain_function(save, "save_fn").get_concrete_function(TensorSpec((), dtypes.string))
    specs = [TensorSpec(None, x["tensor"].dtype) for x in saving.structured_outputs]
    return saving, plain_function(restore, "restore_fn").get_concrete_function(*specs)
