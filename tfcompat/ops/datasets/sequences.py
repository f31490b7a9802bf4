"""Datasets that repeat, cut, join and filter others without calling a function."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import errors
from tfcompat.framework.call import Call
from tfcompat.ops.datasets.base import (
    INFINITE,
    UNKNOWN,
    Cursor,
    Dataset,
    Element,
    Place,
    Run,
    dataset_op,
    positive,
    same_cardinality,
    scalar,
)
from tfcompat.ops.datasets.shuffling import Shuffle, repeated_cardinality

_COUNTED: dict[str, Any] = {
    "inputs": "input_dataset: variant, count: int64",
    "settle": lambda k, source, count: (source, scalar(k, count, "count")),
}


def _with_rewrites(k: Call, source: Dataset, names: np.ndarray) -> tuple[Any, ...]:
    return source, frozenset(name.decode() for name in names.ravel())


@dataset_op("ModelDataset", "input_dataset: variant", "algorithm: int = 0; cpu_budget: int = 0")
@dataset_op(
    "OptimizeDataset",
    "input_dataset: variant, optimizations: string",
    "optimization_configs: list(string) = []",
    _with_rewrites,
)
class Rewritten(Cursor):
    cardinality = staticmethod(same_cardinality)

    @classmethod
    def open(cls, dataset: Dataset, place: Place) -> Cursor:
        source, *rewrites = dataset.args
        return source.open(place._replace(rewrites=place.rewrites.union(*rewrites)))


@dataset_op("RepeatDataset", **_COUNTED)
class Repeat(Cursor):
    only_picks = True

    @staticmethod
    def cardinality(source: Dataset, count: int) -> int:
        return repeated_cardinality(source, count)

    @staticmethod
    def is_idle(source: Dataset, count: int) -> bool:
        return count == 1

    @classmethod
    def open(cls, dataset: Dataset, place: Place) -> Cursor:
        source, count = dataset.args
        if dataset.skipping_idle_steps(place) is dataset and "shuffle_and_repeat_fusion" in place.rewrites:
            source = source.skipping_idle_steps(place)
            if source.kind is Shuffle and (fused := Shuffle.fused(source, count)):
                return fused.open(place)
        return cls(dataset, place)

    def start(self, source: Dataset, count: int) -> None:
        self._source, self._left = source, count
        self._input: Cursor | None = None
        self._is_empty = True

    def next(self, run: Run) -> Element | None:
        while self._left:
            if self._input is None:
                run.check_alive()
                self._input, self._is_empty = self.child(self._source), True
            was_empty, self._is_empty = self._is_empty, False
            element = self._input.next(run)
            if element is not None:
                return element
            self.drop(self._input)
            self._input = None
            self._left = self._left - 1 if self._left > 0 else 0 if was_empty else -1
        return None


@dataset_op("TakeDataset", **_COUNTED)
class Take(Cursor):
    only_picks = True

    @staticmethod
    def cardinality(source: Dataset, count: int) -> int:
        size = source.cardinality()
        return size if size == UNKNOWN or count < 0 else count if size == INFINITE else min(size, count)

    @staticmethod
    def is_idle(source: Dataset, count: int) -> bool:
        return count < 0

    def start(self, source: Dataset, count: int) -> None:
        self._input, self._left = self.child(source), count

    def next(self, run: Run) -> Element | None:
        if not self._left:
            self.close()
            return None
        element = self._input.next(run)
        self._left -= 1
        return element


@dataset_op("SkipDataset", **_COUNTED)
class Skip(Cursor):
    only_picks = True

    @staticmethod
    def cardinality(source: Dataset, count: int) -> int:
        size = source.cardinality()
        return size if size < 0 else 0 if count < 0 else max(0, size - count)

    @staticmethod
    def is_idle(source: Dataset, count: int) -> bool:
        return count == 0

    def start(self, source: Dataset, count: int) -> None:
        self._input, self._left = self.child(source), count

    def next(self, run: Run) -> Element | None:
        while self._left > 0 and self._input.next(run) is not None:
            self._left -= 1
            run.check_alive()
        return None if self._left else self._input.next(run)


@dataset_op(
    "ShardDataset",
    "input_dataset: variant, num_shards: int64, index: int64",
    "require_non_empty: bool = False",
)
class Shard(Cursor):
    only_picks = True

    @staticmethod
    def settle(k: Call, source: Dataset, num_shards: np.ndarray, index: np.ndarray) -> tuple[Any, ...]:
        shards, mine = positive(k, num_shards, "Number of shards"), scalar(k, index, "index")
        if not 0 <= mine < shards:
            k.fail(f"Index must be between 0 and {shards - 1} (currently index = {mine}).")
        return source, shards, mine, k.op.attrs["require_non_empty"]

    @staticmethod
    def cardinality(source: Dataset, shards: int, mine: int, _: bool) -> int:
        size = source.cardinality()
        return size if size < 0 else len(range(mine, size, shards))

    def start(self, source: Dataset, shards: int, mine: int, require_non_empty: bool) -> None:
        self._input, self._shards, self._mine, self._seen = self.child(source), shards, mine, 0
        self._fewest = mine + 1 if require_non_empty else 0

    def next(self, run: Run) -> Element | None:
        while (element := self._input.next(run)) is not None:
            self._seen += 1
            if (self._seen - 1) % self._shards == self._mine:
                return element
        if self._seen < self._fewest:
            self.fail(f"There aren't enough elements in this dataset for each of {self._shards} shards")
        return None


@dataset_op("ConcatenateDataset", "input_dataset: variant, another_dataset: variant")
class Concatenate(Cursor):
    @staticmethod
    def cardinality(*sources: Dataset) -> int:
        sizes = [source.cardinality() for source in sources]
        return INFINITE if INFINITE in sizes else UNKNOWN if UNKNOWN in sizes else sum(sizes)

    @staticmethod
    def settle(k: Call, first: Dataset, second: Dataset) -> tuple[Any, ...]:
        """Scripts concatenate in a loop, and cursors nested that deep would overflow the stack."""
        return tuple(
            x for side in (first, second) for x in (side.args if side.kind is Concatenate else [side])
        )

    def start(self, *sources: Dataset) -> None:
        self._input, self._rest = self.child(sources[0]), enumerate(sources[1:], 1)

    def next(self, run: Run) -> Element | None:
        while (element := self._input.next(run)) is None and (following := next(self._rest, None)):
            self.drop(self._input)
            self._input = self.child(following[1], following[0])
        return element


@dataset_op("ZipDataset", "input_datasets: N*variant", "N: int")
class Zip(Cursor):
    @staticmethod
    def cardinality(sources: Sequence[Dataset]) -> int:
        sizes = [source.cardinality() for source in sources]
        return UNKNOWN if UNKNOWN in sizes else min([n for n in sizes if n != INFINITE], default=INFINITE)

    def start(self, sources: Sequence[Dataset]) -> None:
        self._inputs = [self.child(source, index) for index, source in enumerate(sources)]

    def next(self, run: Run) -> Element | None:
        joined: Element = ()
        for cursor in self._inputs:
            if (element := cursor.next(run)) is None:
                self._inputs = []
                self.close()
                return None
            joined += element
        return joined if self._inputs else None


@dataset_op("IgnoreErrorsDataset", "input_dataset: variant", "log_warning: bool = False")
class IgnoreErrors(Cursor):
    def start(self, source: Dataset) -> None:
        self.place = self.place._replace(ignores_errors=True)
        self._input = self.child(source)

    def next(self, run: Run) -> Element | None:
        while True:
            try:
                return self._input.next(run)
            except errors.OpError as error:
                if isinstance(error, errors.DeadlineExceededError):
                    raise
                if self.op.attrs["log_warning"]:
                    logging.getLogger("tensorflow").warning("Skipped a dataset's element: %s", error.message)
                run.check_alive()


@dataset_op("UniqueDataset", "input_dataset: variant")
class Unique(Cursor):
    def start(self, source: Dataset) -> None:
        self._input, self._seen = self.child(source), set[Any]()

    def next(self, run: Run) -> Element | None:
        while (element := self._input.next(run)) is not None:
            key = (element[0].shape, *element[0].ravel().tolist())
            if key not in self._seen:
                self._seen.add(key)
                return element
            run.check_alive()
        return None


@dataset_op(
    "DirectedInterleaveDataset",
    "selector_input_dataset: variant, data_input_datasets: N*variant",
    "N: int; stop_on_empty_dataset: bool = False",
)
class Directed(Cursor):
    def start(self, selector: Dataset, sources: Sequence[Dataset]) -> None:
        self._selector, self._count = self.child(selector, -1), len(sources)
        self._inputs = {index: self.child(source, index) for index, source in enumerate(sources)}

    def next(self, run: Run) -> Element | None:
        while self._inputs and (choice := self._selector.next(run)) is not None:
            index = int(choice[0])
            if not 0 <= index < self._count:
                self.fail(f"Selector index out of range: {index} >= {self._count}")
            if index in self._inputs:
                if (element := self._inputs[index].next(run)) is not None:
                    return element
                self.drop(self._inputs.pop(index))
                if self.op.attrs["stop_on_empty_dataset"]:
                    self._inputs = {}
            run.check_alive()
        return None
