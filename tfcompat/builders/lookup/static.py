"""What all tables share, and the tables that are filled once."""

from __future__ import annotations

import itertools
from typing import Any

from tfcompat.framework import context, dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import init_scope, name_scope
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.framework.trackable.base import Trackable

_eager_numbers = itertools.count()


def dense_part(keys: Any) -> Any:
    return keys.values if isinstance(keys, SparseTensor) else getattr(keys, "flat_values", keys)


def shaped_like(keys: Any, values: Any) -> Any:
    if isinstance(keys, SparseTensor):
        return SparseTensor(keys.indices, values, keys.dense_shape)
    return keys.with_flat_values(values) if hasattr(keys, "with_flat_values") else values


class LookupInterface(Trackable):
    _resource_handle: Any = None
    _table_name: str | None = None

    def __init__(self, key_dtype: Any, value_dtype: Any) -> None:
        self._key_dtype, self._value_dtype = dtypes.as_dtype(key_dtype), dtypes.as_dtype(value_dtype)

    @property
    def key_dtype(self) -> dtypes.DType:
        return self._key_dtype

    @property
    def value_dtype(self) -> dtypes.DType:
        return self._value_dtype

    @property
    def name(self) -> str | None:
        return self._table_name

    @property
    def resource_handle(self) -> Any:
        return self._resource_handle

    def size(self, name: str | None = None) -> Any:
        raise NotImplementedError

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        raise NotImplementedError

    def __getitem__(self, keys: Any) -> Any:
        return self.lookup(keys)

    __iter__ = None  # Python would otherwise iterate by looking up 0, 1, 2 and so on.

    def _open(self, op_type: str, *inputs: Any, shared_name: str | None = None, **attrs: Any) -> None:
        eager = context.executing_eagerly()
        if eager:  # There is no node whose name would tell two tables apart.
            shared_name = f"table_{next(_eager_numbers)}"
        attrs |= {"key_dtype": self.key_dtype, "value_dtype": self.value_dtype}
        self._opening = op_type, inputs, attrs  # A SavedModel makes the table again from these.
        self._resource_handle = getattr(raw, op_type)(*inputs, shared_name=shared_name, **attrs)
        self._table_name = None if eager else self._resource_handle.op.name.rpartition("/")[2]

    def _check_keys(self, keys: Any) -> None:
        if keys.dtype.base_dtype != self.key_dtype:
            raise TypeError(f"Signature mismatch. Keys must be dtype {self.key_dtype!r}, got {keys.dtype!r}.")


class StoredTable(LookupInterface):
    """A table with a handle of its own."""

    def _scope(self, name: str | None, action: str, *values: Any) -> name_scope:
        return name_scope(name, f"{self.name}_{action}", [self.resource_handle, *values])

    def size(self, name: str | None = None) -> Any:
        with self._scope(name, "Size"):
            return raw.LookupTableSizeV2(self.resource_handle)

    def _export(self, name: str | None, action: str) -> tuple[Any, Any]:
        with self._scope(name, action):
            keys, values = raw.LookupTableExportV2(
                self.resource_handle, Tkeys=self.key_dtype, Tvalues=self.value_dtype
            )
        return keys, values


class InitializableLookupTableBase(StoredTable):
    _name = "hash_table"
    _shared_name: str | None = None

    def __init__(self, default_value: Any, initializer: Any) -> None:
        super().__init__(initializer.key_dtype, initializer.value_dtype)
        self._initializer = initializer
        with init_scope():
            self._default_value = convert(default_value, self.value_dtype)
            self._default_value.shape.assert_has_rank(0)
            self._open("HashTableV2", shared_name=self._shared_name, name=self._name)
            self._init_op = initializer.initialize(self)

    @property
    def default_value(self) -> Any:
        return self._default_value

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        """`keys` is a dense, sparse or ragged tensor, and so is the result."""
        self._check_keys(keys)
        flat = convert(dense_part(keys))
        with self._scope(name, "Lookup", flat):
            values = raw.LookupTableFindV2(self.resource_handle, flat, self._default_value)
        values.set_shape(flat.shape)
        return shaped_like(keys, values)


class StaticHashTable(InitializableLookupTableBase):
    def __init__(
        self,
        initializer: Any,
        default_value: Any,
        name: str | None = None,
        experimental_is_anonymous: bool = False,
    ) -> None:
        """Being anonymous only lets TensorFlow free a table sooner."""
        self._name, self._shared_name = name or "hash_table", self._shared_name or initializer._shared_name
        super().__init__(default_value, initializer)

    def export(self, name: str | None = None) -> tuple[Any, Any]:
        keys, values = self._export(name, "Export")
        keys.set_shape([None])
        values.set_shape([None])
        return keys, values


class StaticHashTableV1(StaticHashTable):
    @property
    def initializer(self) -> Any:
        return self._init_op


class HashTable(StaticHashTableV1):
    @property
    def init(self) -> Any:
        return self.initializer
