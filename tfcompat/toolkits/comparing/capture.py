"""Makes the plain run, once, and notes all that a target needs to repeat it."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.ops.control.values import DenseList, HostList, items_of
from tfcompat.runtime.host import HostCall
from tfcompat.runtime.programs import Program
from tfcompat.runtime.steps import Step
from tfcompat.runtime.store import Run, Store
from tfcompat.toolkits.comparing.forms import Form, named_cells

State = list[np.ndarray | None]  # One item for each of a case's keys.
# What one call of an outside op returned, and the cells that it changed, by their place among the keys.
Answer = tuple[list[Any], list[tuple[int, np.ndarray | None]]]


@dataclasses.dataclass
class Case:
    """One step's inputs."""

    form: Form
    keys: list[Any]
    feeds: list[Any]
    before: State
    after: State
    answers: dict[int, list[Answer]]  # By the op's number.
    seconds: float


def detached(value: Any) -> Any:
    """A copy on the host, which no later step or caller can change."""
    if isinstance(value, HostList | DenseList):
        return HostList(tuple(map(detached, items_of(value))))
    return np.array(value) if isinstance(value, np.ndarray | np.generic) else value


def read_cells(store: Store, keys: Sequence[Any]) -> State:
    with store.lock:
        held = [store.cells[key].get() if key in store.cells else None for key in keys]
        return [np.array(value) if isinstance(value, np.ndarray) else None for value in held]


def capture(form: Form, program: Program, run: Run, values: dict[Any, Any]) -> Case:
    store, feeds = run.store, [detached(values[tensor]) for tensor in form.fed]
    keys = list(dict.fromkeys(form.keys + named_cells(feeds)))
    with store.lock:
        for key, op in form.owners.items():  # An op with no seed draws one now, so that all targets share it.
            if op.op_def.initial and store.cell(key).kind is None:
                store.cell(key).set(op.op_def.initial(op))
    answers: dict[int, list[Answer]] = {}

    def contents() -> list[tuple[Any, Any]]:
        return [(cell.value, cell.buffer) if (cell := store.cells.get(key)) else (None, None) for key in keys]

    def tap(call: HostCall, step: Step, inputs: list[Any]) -> Any:
        op = step.op.identity  # The plan of an imported graph runs copies, and adds ops on their behalf.
        if op not in form.outside or op.type != step.op.type:
            return call.evaluate(step, inputs)
        old = contents()
        results = call.evaluate(step, inputs)
        if results is not None:
            # A Python function may assign to a variable.
            changed = [
                i for i, (a, b) in enumerate(zip(old, contents())) if a[0] is not b[0] or a[1] is not b[1]
            ]
            writes = list(zip(changed, read_cells(store, [keys[i] for i in changed]), strict=True))
            answers.setdefault(form.index[op], []).append(([detached(x) for x in results], writes))
        return results

    before, started = read_cells(store, keys), time.perf_counter()
    run.tap = tap
    program.run_in(run, values)
    return Case(form, keys, feeds, before, read_cells(store, keys), answers, time.perf_counter() - started)
