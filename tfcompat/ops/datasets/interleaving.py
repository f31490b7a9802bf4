"""Datasets whose function gives a dataset for each element."""

from __future__ import annotations

import collections
from typing import Any

import numpy as np

from tfcompat.framework import errors
from tfcompat.framework.call import Call
from tfcompat.ops.datasets.background import Prefetch, delivered
from tfcompat.ops.datasets.base import (
    AUTOTUNE,
    INTERRUPTIONS,
    Cursor,
    Dataset,
    Element,
    Function,
    Run,
    as_dataset,
    bind,
    dataset_op,
    positive,
    scalar,
)
from tfcompat.ops.datasets.mapping import CALLING, FUNCTION, core_count

_CYCLE = f"{CALLING}, cycle_length: int64, block_length: int64"


def _settle(k: Call, source: Dataset, captured: list[Any], cycle: Any, block: Any) -> tuple[Any, ...]:
    length = positive(k, cycle, "`cycle_length`", or_autotune=True)
    function = bind(k.op.attrs["f"], captured)
    return (
        source,
        function,
        core_count() if length == AUTOTUNE else length,
        positive(k, block, "`block_length`"),
    )


def _settle_parallel(k: Call, *inputs: Any) -> tuple[Any, ...]:
    source, function, cycle, block = _settle(k, *inputs[:4])
    if positive(k, inputs[4], "num_parallel_calls", or_autotune=True) > cycle:
        k.fail(f"num_parallel_calls must be less than or equal to cycle_length, but {inputs[4]} > {cycle}.")
    return source, function, cycle, block, 2 * block


def _settle_legacy(k: Call, *inputs: Any) -> tuple[Any, ...]:
    """`sloppy` allows the fixed order too, and the count of inputs opened ahead changes no element."""
    if scalar(k, inputs[6], "prefetch_input_elements") < 0:
        k.fail("`prefetch_input_elements` must be >= 0")
    return *_settle(k, *inputs[:4]), positive(k, inputs[5], "`buffer_output_elements`")


@dataset_op("FlatMapDataset", CALLING, FUNCTION, lambda k, *inputs: _settle(k, *inputs, *[np.int64(1)] * 2))
@dataset_op("InterleaveDataset", _CYCLE, FUNCTION, _settle)
@dataset_op(
    "ParallelInterleaveDatasetV2",
    f"{_CYCLE}, num_parallel_calls: int64",
    f"{FUNCTION}; sloppy: bool = False",
    _settle_parallel,
)
@dataset_op(
    "ParallelInterleaveDataset",
    f"{_CYCLE}, sloppy: bool, buffer_output_elements: int64, prefetch_input_elements: int64",
    FUNCTION,
    _settle_legacy,
)
class Interleave(Cursor):
    """With `ahead`, each open dataset has a thread that reads that many elements ahead."""

    def start(self, source: Dataset, function: Function, cycle: int, block: int, ahead: int = 0) -> None:
        self._input, self._function = self.child(source, -1), function
        self._cycle, self._block, self._ahead = cycle, block, ahead
        self._open: dict[int, Cursor] = {}  # By place in the cycle.
        self._waiting = collections.deque[
            Any
        ]()  # Cursors opened before their turn, or the errors in their place.
        self._place = self._taken = self._opened = 0
        self._has_ended = False

    def _open_next(self, run: Run) -> Cursor | None:
        element = None if self._has_ended else self._input.next(run)
        if element is None:
            self._has_ended = True
            return None
        self._opened += 1
        dataset = as_dataset(self.op, self._function(run, element)[0])
        if not self._ahead:
            return self.child(dataset, self._opened)
        cursor: Any = self.child(Dataset(Prefetch, self.op, (dataset, self._ahead)), self._opened)
        cursor.begin(run)
        return cursor

    def _look_ahead(self, run: Run, count: int) -> None:
        while not self._has_ended and len(self._waiting) < count:
            try:
                if cursor := self._open_next(run):
                    self._waiting.append(cursor)
            except INTERRUPTIONS:
                raise
            except errors.OpError as error:
                self._waiting.append(error)

    def _incoming(self, run: Run) -> Cursor | None:
        self._look_ahead(run, self._cycle - len(self._open) if self._ahead else 1)
        return delivered(self._waiting.popleft()) if self._waiting else None

    def _advance(self) -> None:
        self._place, self._taken = (self._place + 1) % self._cycle, 0

    def next(self, run: Run) -> Element | None:
        while True:
            cursor = self._open.get(self._place) or self._incoming(run)
            if cursor is None:
                if not self._open:
                    return None
                self._place = min(self._open, key=lambda place: (place - self._place) % self._cycle)
                continue
            self._open[self._place] = cursor
            element = cursor.next(run)
            if element is not None:
                self._taken += 1
                if self._taken == self._block:
                    self._advance()
                return element
            self.drop(self._open.pop(self._place))
            self._after_an_end(run)
            run.check_alive()

    def _after_an_end(self, run: Run) -> None:
        taken = self._taken
        self._advance()
        if self.op.type == "ParallelInterleaveDataset":
            # In the older op, if no dataset is left to take this place, the next one finishes the block.
            vacant = self._cycle - len(self._open)
            self._look_ahead(run, vacant)
            if len(self._waiting) < vacant:
                self._taken = taken
