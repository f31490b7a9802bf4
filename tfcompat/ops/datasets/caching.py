"""Datasets that remember the elements of their input."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import errors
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


@dataset_op("CacheDataset", "input_dataset: variant, filename: string", "across_iterators: object = None")
class Cache(Cursor):
    """Only a pass that reaches the end fills the cache."""

    cardinality = staticmethod(same_cardinality)

    @staticmethod
    def settle(k: Call, source: Dataset, filename: np.ndarray) -> tuple[Any, ...]:
        if scalar(k, filename, "filename"):
            k.fail("tfcompat does not support a cache in a file", errors.UnimplementedError)
        return source, {} if k.op.attrs["across_iterators"] else None

    @classmethod
    def open(cls, dataset: Dataset, place: Place) -> Cursor:
        source, own = dataset.args
        memory = place.kept.setdefault(("cache", place.path), {}) if own is None else own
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
