"""Tables that take new entries, and are saved in checkpoints."""

from __future__ import annotations

from typing import Any

from tfcompat.builders.lookup.static import StoredTable
from tfcompat.framework import context
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.scopes import add_to_collection, name_scope
from tfcompat.framework.trackable.saveable import SaveableObject, SaveSpec


class TableSaveable(SaveableObject):
    def __init__(self, table: _MutableTable, name: str) -> None:
        parts = zip(("keys", "values"), table.export(), strict=True)
        super().__init__(table, [SaveSpec(tensor, "", f"{name}-{part}") for part, tensor in parts], name)

    def restore(self, restored_tensors: Any, restored_shapes: Any, name: str | None = None) -> Any:
        with name_scope(name, f"{self.name}_table_restore"):
            return raw.LookupTableImportV2(self.op.resource_handle, *restored_tensors)


class _MutableTable(StoredTable):
    _Saveable = TableSaveable
    _default_value: Any
    _key_rank: int | None = 0

    def _gather_saveables_for_checkpoint(self) -> dict[str, Any]:
        return {"table": lambda name=self._saved_name: TableSaveable(self, name)}

    def _register(self, name: str, checkpoint: bool) -> None:
        self._saved_name = name
        if checkpoint and not context.executing_eagerly():
            add_to_collection(GraphKeys.SAVEABLE_OBJECTS, TableSaveable(self, name))

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        with self._scope(name, "lookup_table_find", keys):
            keys = convert(keys, self.key_dtype, "keys")
            values = raw.LookupTableFindV2(self.resource_handle, keys, self._default_value)
        if keys.shape.ndims is not None and self._key_rank is not None:
            batch = keys.shape[: max(keys.shape.ndims - self._key_rank, 0)]
            values.set_shape(batch.concatenate(self._default_value.shape))
        return values

    def insert(self, keys: Any, values: Any, name: str | None = None) -> Any:
        with self._scope(name, "lookup_table_insert", keys, values):
            keys, values = convert(keys, self.key_dtype, "keys"), convert(values, self.value_dtype, "values")
            return raw.LookupTableInsertV2(self.resource_handle, keys, values)

    def remove(self, keys: Any, name: str | None = None) -> Any:
        self._check_keys(keys)
        with self._scope(name, "lookup_table_remove", keys):
            return raw.LookupTableRemoveV2(self.resource_handle, keys)

    def export(self, name: str | None = None) -> tuple[Any, Any]:
        return self._export(name, "lookup_table_export_values")


class MutableHashTable(_MutableTable):
    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: Any,
        name: str = "MutableHashTable",
        checkpoint: bool = True,
        experimental_is_anonymous: bool = False,
    ) -> None:
        super().__init__(key_dtype, value_dtype)
        self._default_value = convert(default_value, self.value_dtype)
        shape = self._default_value.shape
        if shape.ndims == 0:
            self._open("MutableHashTableV2", use_node_name_sharing=checkpoint, name=name)
        else:
            self._open(
                "MutableHashTableOfTensorsV2", value_shape=shape, use_node_name_sharing=checkpoint, name=name
            )
        self._register(name, checkpoint)

    def export(self, name: str | None = None) -> tuple[Any, Any]:
        keys, values = super().export(name)
        keys.set_shape([None])
        values.set_shape([None, *self._default_value.shape])
        return keys, values


class DenseHashTable(_MutableTable):
    """Its keys may be vectors. `empty_key` and `deleted_key` may never be used as keys."""

    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: Any,
        empty_key: Any,
        deleted_key: Any,
        initial_num_buckets: int | None = None,
        name: str = "MutableDenseHashTable",
        checkpoint: bool = True,
        experimental_is_anonymous: bool = False,
    ) -> None:
        super().__init__(key_dtype, value_dtype)
        self._default_value = convert(default_value, self.value_dtype, "default_value")
        empty_key = convert(empty_key, self.key_dtype, "empty_key")
        self._key_rank = empty_key.shape.ndims
        self._open(
            "MutableDenseHashTableV2",
            empty_key,
            convert(deleted_key, self.key_dtype, "deleted_key"),
            value_shape=self._default_value.shape,
            initial_num_buckets=initial_num_buckets,
            use_node_name_sharing=checkpoint,
            name=name,
        )
        self._register(name, checkpoint)

    insert_or_assign = _MutableTable.insert
    erase = _MutableTable.remove
