"""Datasets and ops that count elements: a promised length, new batch sizes, and access by position."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from tfcompat.framework import errors
from tfcompat.framework.call import Call
from tfcompat.framework.locations import unsupported
from tfcompat.framework.registry import no_gradient, op
from tfcompat.ops.datasets.base import (
    INFINITE,
    STRUCTURE,
    UNKNOWN,
    Cursor,
    Dataset,
    Element,
    Run,
    as_dataset,
    dataset_op,
    scalar,
)
from tfcompat.ops.datasets.iterators import one_pass
from tfcompat.ops.datasets.shuffling import Shuffle


@dataset_op("AssertCardinalityDataset", "input_dataset: variant, cardinality: int64")
class Promised(Cursor):
    @staticmethod
    def settle(k: Call, source: Dataset, count: np.ndarray) -> tuple[Any, ...]:
        return source, scalar(k, count, "cardinality")

    @staticmethod
    def cardinality(source: Dataset, count: int) -> int:
        return count

    def start(self, source: Dataset, count: int) -> None:
        self._input, self._count, self._seen = self.child(source), count, 0

    def next(self, run: Run) -> Element | None:
        element = self._input.next(run)
        self._seen += element is not None
        if self._seen != self._count if element is None else INFINITE != self._count < self._seen:
            self.fail(
                f"Input dataset was expected to contain {self._count} elements but contained"
                f" {'only' if element is None else 'at least'} {self._seen}.",
                errors.FailedPreconditionError,
            )
        return element


@dataset_op("RebatchDatasetV2", "input_dataset: variant, batch_sizes: int64, drop_remainder: bool")
class Rebatch(Cursor):
    @staticmethod
    def settle(k: Call, source: Dataset, sizes: np.ndarray, drop: np.ndarray) -> tuple[Any, ...]:
        if sizes.ndim > 1 or (sizes < 0).any() or not sizes.any():
            k.fail(f"batch_sizes must be a size or a vector of sizes, not all 0, but is {sizes.tolist()}")
        return source, sizes.ravel().tolist(), scalar(k, drop, "drop_remainder")

    def start(self, source: Dataset, sizes: list[int], drop: bool) -> None:
        self._input, self._sizes, self._drop = self.child(source), itertools.cycle(sizes), drop
        self._size, self._held = next(self._sizes), list[Element]()

    def next(self, run: Run) -> Element | None:
        while sum(len(batch[0]) for batch in self._held) < max(self._size, 1):
            if (batch := self._input.next(run)) is None:
                break
            self._held.append(batch)
        if not self._held:
            return None
        try:
            columns = [np.concatenate(parts) for parts in zip(*self._held, strict=True)]
        except ValueError as error:
            self._held = []
            self.fail(f"Cannot join batches whose rows have different shapes: {error}")
        size, self._size, count = self._size, next(self._sizes), len(columns[0])
        self._held = [tuple(column[size:] for column in columns)] if count > size else []
        return None if count < size and (self._drop or not count) else tuple(x[:size] for x in columns)


def _steps(dataset: Dataset) -> Iterator[Dataset]:
    yield dataset
    for arg in dataset.args:
        for item in arg if isinstance(arg, list) else [arg]:
            if isinstance(item, Dataset):
                yield from _steps(item)


@op(
    "GetElementAtIndex",
    "dataset: variant, index: int64 -> components: output_types",
    STRUCTURE,
    shape=lambda *_, output_shapes: list(output_shapes),
    on="host",
)
def _at(k: Call, dataset: Any, index: np.ndarray) -> Element:
    """Reads up to the element."""
    count, position = as_dataset(k.op, dataset).cardinality(), scalar(k, index, "index")
    if count in (INFINITE, UNKNOWN):
        k.fail("Random access needs a finite dataset of known length.", errors.FailedPreconditionError)
    if any(step.kind is Shuffle for step in _steps(as_dataset(k.op, dataset))):
        raise unsupported("random access to a shuffled dataset")
    if not 0 <= position < count:
        k.fail(f"Index out of range [0, {count}):{position}", errors.OutOfRangeError)
    with one_pass(k, dataset) as (elements, _):
        return next(itertools.islice(elements, position, None))


no_gradient("GetElementAtIndex")
