"""Datasets that call a function on each element."""

from __future__ import annotations

import collections
import os
import threading
from typing import Any

from tfcompat.framework import errors, specs
from tfcompat.framework.call import Call, op_error
from tfcompat.ops.datasets.background import Crew, delivered, outcome
from tfcompat.ops.datasets.base import (
    AUTOTUNE,
    Cursor,
    Dataset,
    Element,
    Function,
    Place,
    Run,
    bind,
    dataset_op,
    kept_inputs,
    positive,
)

CALLING = "input_dataset: variant, other_arguments: Targuments"
FUNCTION = "f: object; Targuments: list(type)"
PRESERVING = "preserve_cardinality: bool = False"
_MAP = f"{FUNCTION}; use_inter_op_parallelism: bool = True; {PRESERVING}"
_PREDICATE: dict[str, Any] = {
    "inputs": CALLING,
    "attrs": "predicate: object; Targuments: list(type)",
    "settle": lambda k, source, captured: (source, bind(k.op.attrs["predicate"], captured)),
}


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def useful_threads(run: Run, function: Function, calls: int) -> int:
    plan = run.functions.plan(function.body)
    return calls if plan.may_wait else min(calls, core_count()) if plan.leaves_python else 1


def mapped(op: Any, function: Function, run: Run, element: Element) -> Element | None:
    """In TensorFlow 1, a function may end its dataset with OutOfRangeError."""
    try:
        return function(run, element)
    except errors.OutOfRangeError as error:
        if op.attrs["preserve_cardinality"]:
            raise op_error(op, f"Function invocation produced OutOfRangeError: {error.message}") from None
        return None


def _settle_map(k: Call, source: Dataset, captured: list[Any], calls: Any = None) -> tuple[Any, ...]:
    count = 0 if calls is None else positive(k, calls, "num_parallel_calls", or_autotune=True)
    return source, bind(k.op.attrs["f"], captured), core_count() if count == AUTOTUNE else count


@dataset_op("MapDataset", CALLING, _MAP, _settle_map)
@dataset_op(
    "ParallelMapDataset",
    f"{CALLING}, num_parallel_calls: int32",
    f"{_MAP}; sloppy: bool = False",
    _settle_map,
)
class Map(Cursor):
    @staticmethod
    def cardinality(source: Dataset, *_: Any) -> int:
        return source.cardinality()

    @classmethod
    def open(cls, dataset: Dataset, place: Place) -> Cursor:
        return (_ParallelMap if dataset.args[2] else cls)(dataset, place)

    def start(self, source: Dataset, function: Function, calls: int) -> None:
        self._input, self._function = self.child(source), function

    def next(self, run: Run) -> Element | None:
        element = self._input.next(run)
        return None if element is None else mapped(self.op, self._function, run, element)


class _ParallelMap(Cursor):
    """Each thread takes the next input, reserves the next place in the output, and fills it."""

    def start(self, source: Dataset, function: Function, calls: int) -> None:
        self._input, self._function, self._calls = self.child(source), function, calls
        self._crew, self._reading = Crew(), threading.Lock()
        self._slots = collections.deque[list[Any]]()  # Each is empty until its result is there.
        self._is_sloppy = self.op.attrs.get("sloppy") or "make_sloppy" in self.place.rewrites
        self._has_ended = False

    def _take(self, run: Run) -> tuple[list[Any], Any] | None:
        crew, slot = self._crew, list[Any]()
        with self._reading:
            with crew.changed:
                crew.changed.wait_for(
                    lambda: crew.is_stopped or self._has_ended or len(self._slots) < self._calls
                )
            if crew.is_stopped or self._has_ended:
                return None
            element = outcome(self._input.next, run)
            with crew.changed:
                if element is None:
                    self._has_ended = True
                    crew.changed.notify_all()
                    return None
                self._slots.append(slot)
            return slot, element

    def _work(self, run: Run) -> None:
        while taken := self._take(run):
            slot, result = taken
            if not isinstance(result, BaseException):
                result = outcome(mapped, self.op, self._function, run, result)
            with self._crew.changed:
                slot.append(result)
                self._crew.changed.notify_all()
        with self._reading:
            self._input.close()

    def _ready(self) -> int | None:
        slots = self._slots
        return next((i for i in range(len(slots) if self._is_sloppy else len(slots) and 1) if slots[i]), None)

    def next(self, run: Run) -> Element | None:
        crew = self._crew
        if not crew.threads:
            for _ in range(useful_threads(run, self._function, self._calls)):
                crew.spawn(run, self._work)
        with crew.changed:
            crew.wait(run, lambda: self._ready() is not None or (self._has_ended and not self._slots))
            if (index := self._ready()) is None:
                return None
            (result,) = self._slots[index]
            del self._slots[index]
            crew.changed.notify_all()
        return delivered(result)

    def close(self) -> None:
        if not self._crew.threads:
            super().close()
        self._crew.stop()


def _holds(cursor: Cursor, result: Element) -> bool:
    if result[0].ndim:
        cursor.fail(
            f"the predicate must return a scalar bool, but returned shape {specs.show(result[0].shape)}"
        )
    return bool(result[0])


@dataset_op("FilterDataset", **_PREDICATE)
class Filter(Cursor):
    def start(self, source: Dataset, predicate: Function) -> None:
        self._input, self._predicate = self.child(source), predicate

    def next(self, run: Run) -> Element | None:
        while (element := self._input.next(run)) is not None:
            if _holds(self, self._predicate(run, element)):
                return element
            run.check_alive()
        return None


@dataset_op("TakeWhileDataset", **_PREDICATE)
class TakeWhile(Cursor):
    def start(self, source: Dataset, predicate: Function) -> None:
        self._input, self._predicate, self._has_ended = self.child(source), predicate, False

    def next(self, run: Run) -> Element | None:
        element = None if self._has_ended else self._input.next(run)
        if element is not None and _holds(self, self._predicate(run, element)):
            return element
        self._has_ended = True
        self.close()
        return None


@dataset_op(
    "ScanDataset",
    "input_dataset: variant, initial_state: Tstate, other_arguments: Targuments",
    f"{FUNCTION}; Tstate: list(type); {PRESERVING}",
)
class Scan(Cursor):
    @staticmethod
    def settle(k: Call, source: Dataset, state: list[Any], captured: list[Any]) -> tuple[Any, ...]:
        return source, kept_inputs(k, state, 1), bind(k.op.attrs["f"], captured)

    @staticmethod
    def cardinality(source: Dataset, *_: Any) -> int:
        return source.cardinality()

    def start(self, source: Dataset, state: Element, function: Function) -> None:
        self._input, self._state, self._function = self.child(source), state, function

    def next(self, run: Run) -> Element | None:
        element = self._input.next(run)
        results = None if element is None else mapped(self.op, self._function, run, self._state + element)
        if results is None:
            return None
        self._state = results[: len(self._state)]
        return results[len(self._state) :]
