"""The three kinds of table. A refused change leaves a table as it was."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from tfcompat.formats import hashes
from tfcompat.framework import errors, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.dtypes import DType
from tfcompat.ops.strings.tools import packed


class Table:
    """A mutable table. Keys are Python scalars, or tuples where they are vectors."""

    key_shape: tuple[int, ...] = ()

    def __init__(self, key_dtype: DType, value_dtype: DType, value_shape: tuple[int, ...] = ()) -> None:
        self.key_dtype, self.value_dtype, self.value_shape = key_dtype, value_dtype, value_shape
        self.entries: dict[Any, Any] = {}

    def _batch_shape(self, k: Call, keys: Array) -> tuple[int, ...]:
        rank = keys.ndim - len(self.key_shape)
        if rank < 0 or keys.shape[rank:] != self.key_shape:
            k.fail(f"Expected key shape {specs.show(self.key_shape)} at the end of {specs.show(keys.shape)}")
        return keys.shape[:rank]

    def _listed(self, keys: Array) -> list[Any]:
        flat = keys.reshape(-1, *self.key_shape).tolist()
        return list(map(tuple, flat)) if self.key_shape else flat

    def _keys(self, k: Call, keys: Array) -> list[Any]:
        return self._listed(keys)

    def _pairs(self, k: Call, keys: Array, values: Array) -> Iterable[tuple[Any, Any]]:
        expected = self._batch_shape(k, keys) + self.value_shape
        if values.shape != expected:
            k.fail(f"Expected shape {specs.show(expected)} for value, got {specs.show(values.shape)}")
        return zip(self._keys(k, keys), values.reshape(-1, *self.value_shape).tolist(), strict=True)

    def find(self, k: Call, keys: Array, default: Array) -> Array:
        if default.shape != self.value_shape:
            k.fail(
                f"Expected shape {specs.show(self.value_shape)} for default value,"
                f" got {specs.show(default.shape)}"
            )
        shape = self._batch_shape(k, keys) + self.value_shape
        get, missing = self.entries.get, default.tolist()
        return packed([get(key, missing) for key in self._keys(k, keys)], shape, default.dtype)

    def insert(self, k: Call, keys: Array, values: Array) -> None:
        self.entries.update(self._pairs(k, keys, values))

    def remove(self, k: Call, keys: Array) -> None:
        self._batch_shape(k, keys)
        for key in self._keys(k, keys):
            self.entries.pop(key, None)

    def load(self, k: Call, keys: Array, values: Array) -> None:
        self.entries = dict(self._pairs(k, keys, values))

    def export(self, k: Call) -> list[Array]:
        entries = self.entries.copy()
        return [
            packed(list(entries), (len(entries), *self.key_shape), self.key_dtype.numpy),
            packed(list(entries.values()), (len(entries), *self.value_shape), self.value_dtype.numpy),
        ]


class StaticTable(Table):
    """Is filled once."""

    initialized = False

    def find(self, k: Call, keys: Array, default: Array) -> Array:
        if not self.initialized:
            k.fail(
                "Table not initialized. Run tf.tables_initializer() first.", errors.FailedPreconditionError
            )
        return super().find(k, keys, default)

    def insert(self, k: Call, keys: Array, values: Array) -> None:
        k.fail("a static table takes no new entries", errors.UnimplementedError)

    def remove(self, k: Call, keys: Array) -> None:
        k.fail("a static table keeps its entries", errors.UnimplementedError)

    def load(self, k: Call, keys: Array, values: Array) -> None:
        if not keys.size:
            k.fail("keys and values cannot be empty tensors.")
        entries: dict[Any, Any] = {}
        for key, value in self._pairs(k, keys, values):
            if entries.setdefault(key, value) is not value and entries[key] != value:
                k.fail(
                    f"HashTable has different value for same key. Key {key!r} has {entries[key]!r} and trying"
                    f" to add value {value!r}",
                    errors.FailedPreconditionError,
                )
        if self.initialized and entries != self.entries:
            k.fail("Table was already initialized with different data.", errors.FailedPreconditionError)
        self.entries, self.initialized = entries, True

    def export(self, k: Call) -> list[Array]:
        if not self.initialized:
            k.fail("HashTable is not initialized.", errors.AbortedError)
        return super().export(k)


def _hash(key: Any) -> int:
    if isinstance(key, bytes):
        return hashes.hash64(key)
    if not isinstance(key, tuple):
        return key % 2**64
    if len(key) == 1:
        return _hash(key[0])
    result = 0
    for part in key:
        result = hashes.combine64(result, _hash(part))
    return result


class DenseTable(Table):
    """Exports an open-addressed array of buckets, since that is what TensorFlow's checkpoints hold."""

    def __init__(self, k: Call, empty: Array, deleted: Array) -> None:
        attrs = k.op.attrs
        super().__init__(attrs["key_dtype"], attrs["value_dtype"], attrs["value_shape"] or ())
        self.buckets, self.max_load = attrs["initial_num_buckets"], attrs["max_load_factor"]
        if not 0 < self.max_load < 1:
            k.fail(f"max_load_factor must be between 0 and 1, got: {self.max_load}")
        if len(self.value_shape) > 1 or empty.ndim > 1:
            k.fail("The default value and the empty key must each be a scalar or a vector")
        if empty.shape != deleted.shape:
            k.fail(f"Empty and deleted keys must have same shape, got {empty.shape} and {deleted.shape}")
        self.key_shape = empty.shape
        (self.empty,), (self.deleted,) = self._listed(empty), self._listed(deleted)
        if self.empty == self.deleted:
            k.fail("Empty and deleted keys cannot be equal")
        if self.buckets < 4 or self.buckets & self.buckets - 1:
            k.fail(f"Number of buckets must be at least 4 and a power of 2, got: {self.buckets}")

    def _batch_shape(self, k: Call, keys: Array) -> tuple[int, ...]:
        batch = super()._batch_shape(k, keys)
        if math.prod(batch[1:]) != 1:  # Unlike the other tables, it takes one list of keys.
            expected = specs.show((batch[0], *self.key_shape))
            k.fail(f"Expected key shape {expected} got {specs.show(keys.shape)}")
        return batch

    def _keys(self, k: Call, keys: Array) -> list[Any]:
        listed = self._listed(keys)
        for name, reserved in (("empty_key", self.empty), ("deleted_key", self.deleted)):
            if reserved in listed:
                k.fail(f"Using the {name} as a table key is not allowed")
        return listed

    def insert(self, k: Call, keys: Array, values: Array) -> None:
        needed = len(self.entries) + math.prod(self._batch_shape(k, keys))
        super().insert(k, keys, values)
        while needed > self.buckets * self.max_load:
            self.buckets *= 2

    def load(self, k: Call, keys: Array, values: Array) -> None:
        count = len(keys) if keys.ndim else 0
        sizes = count * math.prod(self.key_shape), count * math.prod(self.value_shape)
        if count < 4 or count & count - 1 or (keys.size, values.size) != sizes:
            k.fail(f"Expected shapes that a dense table exports, got {keys.shape} and {values.shape}")
        pairs = zip(self._listed(keys), values.reshape(count, *self.value_shape).tolist(), strict=True)
        self.entries = {key: value for key, value in pairs if key not in (self.empty, self.deleted)}
        self.buckets = count

    def export(self, k: Call) -> list[Array]:
        keys = np.tile(packed([self.empty], (1, -1), self.key_dtype.numpy), (self.buckets, 1))
        blank = b"" if self.value_dtype.numpy.kind == "O" else 0
        values = np.full((self.buckets, math.prod(self.value_shape)), blank, self.value_dtype.numpy)
        taken: set[int] = set()
        for key, value in self.entries.copy().items():
            bucket, probes = _hash(key) % self.buckets, 0
            while bucket in taken:
                probes += 1
                bucket = (bucket + probes) % self.buckets
            taken.add(bucket)
            keys[bucket], values[bucket] = (
                packed([key], dtype=keys.dtype),
                packed([value], dtype=values.dtype),
            )
        return [keys, values]
