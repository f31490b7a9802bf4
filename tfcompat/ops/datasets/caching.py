"""Datasets that remember the elements of their input, in memory or in a tensor bundle."""

from __future__ import annotations

import contextlib
import os
import uuid
from typing import Any

import numpy as np

from tfcompat.formats import filesystem
from tfcompat.formats.checkpoints import bundle, bundle_writer, files
from tfcompat.formats.checkpoints.reader import Item
from tfcompat.framework import dtypes, errors, specs
from tfcompat.framework.call import Call
from tfcompat.ops.datasets.base import (
    Cursor,
    Dataset,
    Element,
    Place,
    Run,
    dataset_op,
    same_cardinality,
    scalar,
)
from tfcompat.ops.datasets.sources import listed

_SHARD_BYTES = 64 << 20
_ITEM_BYTES = 256  # What Python needs for an item, besides its value.


@dataset_op("CacheDataset", "input_dataset: variant, filename: string", "across_iterators: object = None")
class Cache(Cursor):
    """Only a pass that reaches the end fills the cache."""

    cardinality = staticmethod(same_cardinality)

    @staticmethod
    def settle(k: Call, source: Dataset, filename: np.ndarray) -> tuple[Any, ...]:
        if not scalar(k, filename, "filename"):
            return source, {} if k.op.attrs["across_iterators"] else None
        if dtypes.variant in k.op.attrs["output_types"]:
            k.fail(
                "tfcompat does not support sparse or nested components in a cache file",
                errors.UnimplementedError,
            )
        return source, filesystem.local_path(filename.item())

    @classmethod
    def open(cls, dataset: Dataset, place: Place) -> Cursor:
        source, where = dataset.args
        if isinstance(where, str):
            return (_FileReader if os.path.exists(f"{where}.index") else _FileWriter)(dataset, place)
        memory = place.kept.setdefault(("cache", place.path), {}) if where is None else where
        if "elements" in memory:
            return listed(dataset.op, memory["elements"]).open(place)
        return cls(Dataset(cls, dataset.op, (source, memory)), place)

    def start(self, source: Dataset, memory: dict[str, Any]) -> None:
        self._input, self._memory, self._seen = self.child(source), memory, list[Element]()

    def next(self, run: Run) -> Element | None:
        element = self._input.next(run)
        if element is None:
            self._memory.setdefault("elements", self._seen)
        else:
            self._seen.append(element)
        return element


def _keys(index: int, count: int) -> list[str]:
    """TensorFlow's names for the components of an element."""
    return [f"{index:7}_{component:{len(str(count - 1))}}" for component in range(count)]


class _FileReader(Cursor):
    def start(self, source: Dataset, prefix: str) -> None:
        self._prefix, self._index = prefix, 0
        self._reader: Any = None

    def next(self, run: Run) -> Element | None:
        self._reader = self._reader or bundle.open_bundle(self._prefix)
        types, shapes = self.op.attrs["output_types"], self.op.attrs["output_shapes"]
        keys = _keys(self._index, len(types))
        if keys[0] not in self._reader.tensors and self._index * len(keys) == len(self._reader.tensors):
            return None
        self._index += 1
        stored = [self._reader.tensors.get(key) for key in keys]
        for found, dtype, shape in zip(stored, types, shapes, strict=True):
            if found is None or found.dtype is not dtype or not specs.compatible(tuple(found.shape), shape):
                self._reader.tensors, self._index = {}, 0  # Nothing more of it can be trusted.
                self.fail(f"the cache {self._prefix} was written for other elements. Delete its files.")
        return tuple(map(self._reader.read, keys))


class _FileWriter(Cursor):
    """Writes shards under a name of its own, so that the cache appears whole or not at all."""

    def start(self, source: Dataset, prefix: str) -> None:
        self._input, self._prefix, self._unique = self.child(source), prefix, uuid.uuid4().hex
        self._items, self._shards = list[Item](), list[str]()
        self._index = self._bytes = 0
        self._is_finished = False

    def _flush(self) -> None:
        self._shards.append(f"{self._prefix}_{self._unique}_{len(self._shards)}")
        bundle_writer.write(self._shards[-1], self._items)
        self._items, self._bytes = [], 0

    def next(self, run: Run) -> Element | None:
        if self._is_finished:
            return None
        if not self._index and not os.path.isdir(os.path.dirname(self._prefix) or "."):
            self.fail(f"{self._prefix}; the cache's folder does not exist", errors.NotFoundError)
        if (element := self._input.next(run)) is None:
            self._flush()
            bundle_writer.merge(self._shards, self._prefix, delete_old_dirs=False)
            self._is_finished = True
            return None
        for key, dtype, x in zip(
            _keys(self._index, len(element)), self.op.attrs["output_types"], element, strict=True
        ):
            self._items.append(Item(key, None, dtype, x))
            self._bytes += _ITEM_BYTES + (sum(map(len, x.flat)) if dtype is dtypes.string else x.nbytes)
        self._index += 1
        if self._bytes >= _SHARD_BYTES:
            self._flush()
        return element

    def close(self) -> None:
        super().close()
        for shard in self._shards:
            for name in (f"{shard}.index", files.data_file(shard, 0, 1)):
                with contextlib.suppress(OSError):
                    os.remove(name)
