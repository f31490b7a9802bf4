"""Repeats a captured step on one target, in a store of its own."""

from __future__ import annotations

import collections
import dataclasses
import time
from typing import Any

import numpy as np

from tfcompat.framework import errors
from tfcompat.framework.call import Call, Ref
from tfcompat.runtime.programs import Program
from tfcompat.runtime.store import HOST_ONLY, Run, Store
from tfcompat.toolkits.comparing.capture import Case, State, read_cells
from tfcompat.toolkits.comparing.copies import Copy
from tfcompat.toolkits.comparing.forms import Form
from tfcompat.toolkits.comparing.targets import Target

# A loop that Python drives is stopped after this many seconds plus this many times the plain run's time.
PATIENCE_SECONDS, PATIENCE_FACTOR = 60.0, 100

Slot = tuple[int, int, int]  # An outside op's number, which of its calls, and which input.


@dataclasses.dataclass
class Outcome:
    fetches: list[np.ndarray | None]
    state: State
    handed: dict[Slot, np.ndarray]  # The numbers that left the graph through outside ops.
    seconds: float
    error: str | None = None


class Replay(Run):
    def __init__(self, store: Store, case: Case, target: Target) -> None:
        super().__init__(store, timeout=PATIENCE_SECONDS + PATIENCE_FACTOR * case.seconds)
        self._case, self._target = case, target
        self._calls: collections.Counter[int] = collections.Counter()
        self.handed: dict[Slot, np.ndarray] = {}

    def replay(self, call: Call, number: int, inputs: list[Any]) -> list[Any]:
        answers, count = self._case.answers.get(number, []), self._calls[number]
        if count == len(answers):
            call.fail(
                f"this target took another path, and calls it more often than the plain run's {count} times",
                errors.FailedPreconditionError,
            )
        self._calls[number] += 1
        for position, (tensor, x) in enumerate(zip(call.op.inputs, inputs, strict=True)):
            if isinstance(x, np.ndarray) and x.dtype != object and tensor.op.type != "Const":
                self.handed[number, count, position] = np.array(x)
        results, writes = answers[count]
        for position, value in writes:
            self.store.cell(self._case.keys[position]).set(self._target.value(value))
        return [self._target.value(result) for result in results]


class Runner:
    """One form on one target."""

    def __init__(self, form: Form, target: Target) -> None:
        self.target, self.copy, self.store = target, Copy(form, target), Store()
        self.first_seconds: float | None = None  # With compilation.
        self.lone_ops: dict[Any, tuple[Program, Any]] = {}  # What probing has compiled.

    def run(self, case: Case, state: State) -> Outcome:
        if self.first_seconds is None:
            outcome = self.execute(case, state)
            self.first_seconds = outcome.seconds
            if outcome.error:
                return outcome
        return self.execute(case, state)

    def execute(self, case: Case, state: State, tap: Any = None) -> Outcome:
        """With a `tap` the step is interpreted, and the tap runs each op."""
        target, store = self.target, self.store
        values = dict(zip(self.copy.fed, map(target.value, case.feeds), strict=True))
        with target.active(compiles=tap is None):
            run = Replay(store, case, target)
            run.tap = tap
            for key, value in zip(case.keys, state, strict=True):
                cell = store.cell(key)
                cell.set(None if value is None else np.array(value))
                if run.compile_mode == "always" and cell.kind not in (None, HOST_ONLY):
                    cell.upload().block_until_ready()  # In a plain run the state is on the device already.
            started = time.perf_counter()
            try:
                self.copy.program.run_in(run, values)
                seconds = time.perf_counter() - started
                fetches = [self._fetched(values.get(tensor)) for tensor in self.copy.results]
                return Outcome(fetches, read_cells(store, case.keys), run.handed, seconds)
            except errors.OpError as error:
                message = f"{type(error).__name__}: {error.message}"
                return Outcome([], [], {}, time.perf_counter() - started, message)
            finally:
                store.clear()

    def _fetched(self, value: Any) -> np.ndarray | None:
        if isinstance(value, Ref):
            return read_cells(self.store, [value.key])[0]
        return np.array(value) if isinstance(value, np.ndarray) else None
