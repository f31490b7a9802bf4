"""Plain batches. Rows of tensors are gathered, and maps applied, a whole batch at a time where possible."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tfcompat.framework import errors
from tfcompat.framework.call import Call
from tfcompat.ops.datasets.background import Prefetch
from tfcompat.ops.datasets.base import (
    INTERRUPTIONS,
    Cursor,
    Dataset,
    Element,
    Run,
    bind,
    dataset_op,
    made_by,
    positive,
    row,
    scalar,
    stack,
)
from tfcompat.ops.datasets.mapping import (
    CALLING,
    FUNCTION,
    PRESERVING,
    Map,
    core_count,
    mapped,
    useful_threads,
)
from tfcompat.ops.datasets.sequences import Rewritten
from tfcompat.ops.datasets.sources import Slices, listed


class _Deferred(NamedTuple):
    """A dataset as cheap `items` and the work that remains: a gather from `columns`, then `maps`."""

    items: Dataset
    columns: Sequence[np.ndarray] | None = None
    maps: tuple[Dataset, ...] = ()
    is_parallel: bool = False  # The batches have taken over the work of a parallel map.


def _defer(dataset: Dataset, run: Run) -> _Deferred:
    if dataset.kind is Slices:
        (columns,) = dataset.args
        return _Deferred(listed(dataset.op, range(len(columns[0]))), columns)
    if dataset.kind is Map:
        source, function, calls = dataset.args
        if function.batched(run).is_possible:
            items, columns, maps, is_parallel = _defer(source, run)
            # Something has to stay in the map's place, or a shuffle and a repeat around it would be fused.
            items = Dataset(Rewritten, dataset.op, (items,))
            return _Deferred(items, columns, (*maps, dataset), is_parallel or calls > 0)
        if calls and useful_threads(run, function, calls) == 1:  # Handing over whole batches costs less.
            return _Deferred(Dataset(Map, dataset.op, (source, function, 0)), is_parallel=True)
    if dataset.kind.only_picks:
        inner = _defer(dataset.args[0], run)
        if all(each.args[1].batched(run).is_harmless for each in inner.maps):
            return inner._replace(items=dataset.over(inner.items))
    return _Deferred(dataset)


def batched_cardinality(source: Dataset, size: int, drop_remainder: bool, *_: Any) -> int:
    count = source.cardinality()
    return count if count < 0 else count // size if drop_remainder else -(-count // size)


def settle_batch(
    k: Call, source: Dataset, size: np.ndarray, drop_remainder: Any = np.False_
) -> tuple[Any, ...]:
    return source, positive(k, size, "Batch size"), scalar(k, drop_remainder, "drop_remainder")


def _settle_fused(
    k: Call, source: Dataset, captured: list[Any], size: Any, calls: Any, drop: Any
) -> tuple[Any, ...]:
    threads = min(positive(k, calls, "num_parallel_calls", or_autotune=True), positive(k, size, "batch_size"))
    function = bind(k.op.attrs["f"], captured)
    source = Dataset(Map, made_by(k), (source, function, core_count() if threads < 0 else threads))
    return settle_batch(k, source, size, drop)


@dataset_op("BatchDataset", "input_dataset: variant, batch_size: int64", settle=settle_batch)
@dataset_op(
    "BatchDatasetV2",
    "input_dataset: variant, batch_size: int64, drop_remainder: bool",
    "parallel_copy: bool = False",
    settle_batch,
)
@dataset_op(
    "MapAndBatchDataset",
    f"{CALLING}, batch_size: int64, num_parallel_calls: int64, drop_remainder: bool",
    f"{FUNCTION}; {PRESERVING}",
    _settle_fused,
)
class Batch(Cursor):
    """Chooses how to make its batches at the first request, when the functions can be planned."""

    cardinality = staticmethod(batched_cardinality)

    def start(self, source: Dataset, size: int, drop_remainder: bool) -> None:
        self._source, self._size, self._drop_remainder = source, size, drop_remainder
        self._input: Cursor | None = None

    def next(self, run: Run) -> Element | None:
        if self._input is None:
            is_fused = self.op.type == "MapAndBatchDataset" or (
                "map_and_batch_fusion" in self.place.rewrites
                and self._source.skipping_idle_steps(self.place).kind is Map
            )
            deferred = _defer(self._source, run)
            batches = Dataset(_Batches, self.op, (deferred, self._size, self._drop_remainder, is_fused))
            if deferred.is_parallel:
                batches = Dataset(Prefetch, self.op, (batches, 1))
            self._input = self.child(batches)
        return self._input.next(run)


class _Batches(Cursor):
    """An error discards the start of its batch, or the whole batch where TensorFlow fuses it with a map."""

    def start(self, deferred: _Deferred, size: int, drop_remainder: bool, is_fused: bool) -> None:
        self._input, self._columns, self._maps = self.child(deferred.items), deferred.columns, deferred.maps
        self._size, self._drop_remainder, self._is_fused = size, drop_remainder, is_fused
        self._items: list[Any] = []  # Read, but in no batch yet. An error stands in place of its item.
        self._failures = 0

    def _read(self, run: Run) -> None:
        items, read = self._items, self._input.next
        while len(items) < self._size and (self._is_fused or not self._failures):
            try:
                item = read(run)
            except INTERRUPTIONS:
                raise
            except errors.OpError as error:
                item = error
                self._failures += 1
            if item is None:
                return
            items.append(item)

    def next(self, run: Run) -> Element | None:
        self._read(run)
        items = self._items
        if not items:
            return None
        batch = None if self._failures else self._all_at_once(run, items)
        if batch is None:
            return self._one_by_one(run)
        self._items = []
        return None if self._drop_remainder and len(items) < self._size else batch

    def _all_at_once(self, run: Run, items: list[Any]) -> Element | None:
        if self._columns is not None:
            rows = np.array(items)
            columns = [column.take(rows, 0) for column in self._columns]
        else:
            try:
                columns = stack(self.op, items)
            except errors.OpError:
                return None
        functions = [dataset.args[1] for dataset in self._maps]
        # If a later function gives up, the earlier ones must draw the same random numbers again.
        drawn = [(cell, np.array(cell.get())) for f in functions[:-1] for cell in f.batched(run).streams(run)]
        for function in functions:
            columns = function.batched(run).call(run, function.captured, columns)
            if columns is None:
                for cell, state in drawn:
                    cell.set(state)
                return None
        return tuple(columns)

    def _element(self, run: Run, item: Any) -> Element | None:
        if isinstance(item, errors.OpError):
            self._failures -= 1
            raise item
        element = item if self._columns is None else row(self._columns, item)
        for dataset in self._maps:
            if (element := mapped(dataset.op, dataset.args[1], run, element)) is None:
                break
        return element

    def _one_by_one(self, run: Run) -> Element | None:
        pending, elements, failure = collections.deque(self._items), [], None
        try:
            while pending and (self._is_fused or failure is None):
                try:
                    element = self._element(run, pending.popleft())
                except errors.OpError as error:
                    failure = failure or error
                else:
                    if element is not None:
                        elements.append(element)
        finally:
            self._items = list(pending)
        if failure is not None:
            raise failure
        if not elements or (self._drop_remainder and len(elements) < self._size):
            return None
        return stack(self.op, elements)
