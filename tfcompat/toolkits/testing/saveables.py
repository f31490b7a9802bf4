"""A small piece of state that is not a variable, for testing savers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfcompat.framework import context, dtypes, scopes
from tfcompat.framework.emit import raw
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.trackable.saveable import SaveableObject, SaveSpec


class CheckpointedOp:
    """A table from strings to floats."""

    class CustomSaveable(SaveableObject):
        def __init__(self, table: CheckpointedOp, name: str) -> None:
            specs = [
                SaveSpec(tensor, "", f"{name}-{part}")
                for part, tensor in zip(("keys", "values"), table._export())
            ]
            super().__init__(table, specs, name)

        def restore(self, restored_tensors: Sequence[Any], restored_shapes: Sequence[Any] | None) -> Any:
            return raw.LookupTableImportV2(self.op.table_ref, *restored_tensors)

    def __init__(self, name: str, table_ref: Any = None) -> None:
        if table_ref is None:
            table_ref = raw.MutableHashTableV2(key_dtype=dtypes.string, value_dtype=dtypes.float32, name=name)
        self.name, self.table_ref = name, table_ref
        if not context.executing_eagerly():
            self._saveable = self.CustomSaveable(self, name)
            scopes.add_to_collection(GraphKeys.SAVEABLE_OBJECTS, self._saveable)

    @property
    def saveable(self) -> SaveableObject:
        return self.CustomSaveable(self, self.name) if context.executing_eagerly() else self._saveable

    def insert(self, keys: Any, values: Any) -> Any:
        return raw.LookupTableInsertV2(self.table_ref, keys, values)

    def lookup(self, keys: Any, default: Any) -> Any:
        return raw.LookupTableFindV2(self.table_ref, keys, default)

    def keys(self) -> Any:
        return self._export()[0]

    def values(self) -> Any:
        return self._export()[1]

    def _export(self) -> Any:
        return raw.LookupTableExportV2(self.table_ref, Tkeys=dtypes.string, Tvalues=dtypes.float32)
