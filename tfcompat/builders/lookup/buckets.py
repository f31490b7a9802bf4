"""Tables that hash the keys they lack into extra ids."""

from __future__ import annotations

from typing import Any, NamedTuple

from tfcompat.builders import control, math, strings
from tfcompat.builders.lookup.static import HashTable, LookupInterface, dense_part, shaped_like
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope


class HasherSpec(NamedTuple):
    """`hasher` is "fasthash", "legacy" or "stronghash", which alone has a key."""

    hasher: str
    key: Any


FastHashSpec = HasherSpec("fasthash", None)


class StrongHashSpec(HasherSpec):
    __slots__ = ()

    def __new__(cls, key: Any) -> StrongHashSpec:
        if len(key) != 2:
            raise ValueError(f"key must have size 2, got {len(key)}.")
        if not all(isinstance(part, int) or hasattr(part, "__index__") for part in key):
            raise TypeError(f"Invalid key {key}. Must be unsigned integer values.")
        return super().__new__(cls, "stronghash", key)


class _Bucketed(LookupInterface):
    def __init__(
        self, table: Any, num_oov_buckets: int, hasher_spec: Any, name: str | None, key_dtype: Any
    ) -> None:
        if key_dtype is None:
            key_dtype = table.key_dtype if table else dtypes.string
        super().__init__(key_dtype, dtypes.int64)
        if table:
            if table.key_dtype not in (dtypes.int64, dtypes.string):
                raise TypeError(
                    f"Invalid key dtype, expected int64 or string but got {table.key_dtype.name}."
                )
            if table.key_dtype.is_integer != self.key_dtype.is_integer:
                raise TypeError(
                    f"Invalid key dtype {self.key_dtype.name} for a table of {table.key_dtype.name}."
                )
            if table.value_dtype != dtypes.int64:
                raise TypeError(f"Invalid value dtype, expected int64 but got {table.value_dtype.name}.")
        elif num_oov_buckets <= 0:
            raise ValueError("oov_buckets must be > 0 if no table is supplied.")
        if not self.key_dtype.is_integer and self.key_dtype != dtypes.string:
            raise TypeError(f"Invalid key_dtype, expected integer or string, got {self.key_dtype.name}.")
        if not isinstance(hasher_spec, HasherSpec):
            raise TypeError(f"hasher_spec must be of type HasherSpec, got {hasher_spec!r}")
        self._table, self._num_oov_buckets, self._hasher_spec = table, num_oov_buckets, hasher_spec
        name = name or (table.name if table else "hash_bucket")
        self._table_name = name and name.rstrip("/").rpartition("/")[2]
        self._resource_handle = table.resource_handle if table else None

    def _initializer_op(self) -> Any:
        if self._table:
            return self._table._init_op
        with name_scope(None, "init"):
            return control.no_op()

    def size(self, name: str | None = None) -> Any:
        with name_scope(name, f"{self.name}_Size"):
            known: Any = self._table.size() if self._table else convert(0, dtypes.int64)
            return known + self._num_oov_buckets

    def _buckets(self, keys: Any) -> Any:
        hasher, key = self._hasher_spec
        text = strings.as_string(keys) if self.key_dtype.is_integer else keys
        if hasher == "fasthash":
            return strings.string_to_hash_bucket_fast(text, self._num_oov_buckets, "hash_bucket")
        if hasher == "legacy":
            return strings.string_to_hash_bucket(text, self._num_oov_buckets, "hash_bucket")
        if hasher == "stronghash":
            return strings.string_to_hash_bucket_strong(text, self._num_oov_buckets, key, "hash_bucket")
        raise ValueError(f"Unknown hasher {hasher}")

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        self._check_keys(keys)
        flat = dense_part(keys)
        if self._table and self._table.key_dtype == dtypes.int64:
            flat = math.cast(flat, dtypes.int64)
        if not self._num_oov_buckets:
            return shaped_like(keys, self._table.lookup(flat, name=name))
        with name_scope(name, f"{self.name}_Lookup"):
            ids = self._buckets(flat)
            if self._table:
                found = self._table.lookup(flat)
                ids = math.add(ids, self._table.size())
                ids = raw.SelectV2(math.not_equal(found, self._table.default_value), found, ids)
        return shaped_like(keys, ids)


class IdTableWithHashBuckets(_Bucketed):
    def __init__(
        self,
        table: Any,
        num_oov_buckets: int,
        hasher_spec: Any = FastHashSpec,
        name: str | None = None,
        key_dtype: Any = None,
    ) -> None:
        super().__init__(table, num_oov_buckets, hasher_spec, name, key_dtype)

    initializer = init = property(_Bucketed._initializer_op)


class StaticVocabularyTable(_Bucketed):
    def __init__(
        self,
        initializer: Any,
        num_oov_buckets: int,
        lookup_key_dtype: Any = None,
        name: str | None = None,
        experimental_is_anonymous: bool = False,
    ) -> None:
        if num_oov_buckets <= 0:
            raise ValueError("oov_buckets must be > 0.")
        table = HashTable(initializer, -1) if initializer else None
        super().__init__(table, num_oov_buckets, FastHashSpec, name, lookup_key_dtype)


class StaticVocabularyTableV1(StaticVocabularyTable):
    initializer = property(_Bucketed._initializer_op)
