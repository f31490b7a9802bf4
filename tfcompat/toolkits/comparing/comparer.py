"""Watches a thread's runs, repeats each on the targets, and keeps the score."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import os
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tfcompat.framework import context, errors
from tfcompat.ops.random.philox import CONTAINER as STREAMS
from tfcompat.runtime.programs import Program
from tfcompat.runtime.store import Run, Store
from tfcompat.toolkits.comparing import probing, reports
from tfcompat.toolkits.comparing.capture import Case, State, capture
from tfcompat.toolkits.comparing.forms import Form
from tfcompat.toolkits.comparing.measures import TOLERANCES, Gap, Tolerance, check_tolerance, measure, widest
from tfcompat.toolkits.comparing.recordings import Fresh, Recorder, Recording
from tfcompat.toolkits.comparing.replay import Outcome, Runner
from tfcompat.toolkits.comparing.targets import PRECISIONS, parse_all

Path = str | os.PathLike[str]


@dataclasses.dataclass
class _Watched:
    form: Form
    report: reports.RunReport
    runners: list[Runner] = dataclasses.field(default_factory=list)


@dataclasses.dataclass
class _Ledger:
    """One store's cells as the last compared step left them: in the plain run, and on each target."""

    targets: list[dict[Any, Any]]
    plain: dict[Any, Any] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass
class _Side:
    """One target's part in a step. A recorded target has no runner."""

    name: str
    precision: str  # The coarsest that it computes this step in.
    outcome: Outcome
    first_seconds: float | None
    entries: Callable[[], list[probing.Entry]] | None
    runner: Runner | None = None
    before: State = dataclasses.field(default_factory=list)


def _same(a: np.ndarray | None, b: np.ndarray | None) -> bool:
    if a is None or b is None or (a.shape, a.dtype) != (b.shape, b.dtype):
        return a is b
    return np.array_equal(a, b) if a.dtype == object else a.tobytes() == b.tobytes()


def _coarsest(form: Form, precision: str | None) -> str:
    return (
        max(form.coarsest, precision, key=PRECISIONS.index)
        if precision == "tf32"
        else precision or form.coarsest
    )


def _gaps(case: Case, a: Outcome, b: Outcome, tolerance: Tolerance) -> Iterator[tuple[str, str, Gap]]:
    rows: list[tuple[str, str, Any, Any]] = [
        (reports.FETCH, *row) for row in zip(case.form.result_names, a.fetches, b.fetches, strict=True)
    ]
    for slot in a.handed | b.handed:
        name = f"{case.form.ops[slot[0]].name}, input {slot[2]}"
        rows.append((reports.HOST_INPUT, name, a.handed.get(slot), b.handed.get(slot)))
    for (container, name), x, y in zip(case.keys, a.state, b.state, strict=True):
        if container != STREAMS:
            rows.append((reports.VARIABLE, f"{container}/{name}" if container else str(name), x, y))
    for kind, name, x, y in rows:
        if x is not None or y is not None:
            yield kind, name, measure(x, y, tolerance)


def _agree(case: Case, a: Outcome, b: Outcome, tolerance: Tolerance) -> bool:
    return not (a.error or b.error) and all(gap.ok for _, _, gap in _gaps(case, a, b, tolerance))


class Comparer:
    """`limit` is how many runs of each form to compare. With `restart`, targets keep no state."""

    def __init__(
        self,
        on: str | Sequence[str],
        rtol: float | None = None,
        atol: float | None = None,
        restart: bool = False,
        limit: int | None = None,
        record: Path | None = None,
        against: Path | None = None,
    ) -> None:
        check_tolerance("rtol", rtol)
        check_tolerance("atol", atol)
        self._targets = parse_all(on)
        if len(self._targets) < (2 if record is None and against is None else 1):
            raise ValueError("Give two or more targets, such as cpu and cpu:float64, or one and a recording.")
        if against is not None and (record is not None or restart or limit is not None):
            raise ValueError("A recording settles the steps and their states, and cannot be recorded again.")
        self._given = {name: float(x) for name, x in {"rtol": rtol, "atol": atol}.items() if x is not None}
        self._recording = None if against is None else Recording(against)
        self._recorder = None if record is None else Recorder(record, self._targets[0], limit)
        self._restart, self._limit = restart, self._recording.limit if self._recording else limit
        named = [(self._recording.name, self._recording.hardware)] if self._recording else []
        named += [(target.name, target.description) for target in self._targets]
        pairs = [reports.Pair(named[0][0], name) for name, _ in named[1:]]
        self.comparison = reports.Comparison(named, pairs, self._trace_ops)
        self._watched: weakref.WeakKeyDictionary[Program, _Watched] = weakref.WeakKeyDictionary()
        self._ledgers: weakref.WeakKeyDictionary[Store, _Ledger] = weakref.WeakKeyDictionary()
        self._kept: dict[str, set[str]] = {}
        self._largest: tuple[int, Case, list[_Side]] | None = None  # The step to plot if none fails.
        self._fault: Exception | None = None

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        before, context.local.watcher = context.local.watcher, self._watch
        try:
            yield
        finally:
            context.local.watcher = before

    def _watch(
        self, program: Program, run: Run, values: dict[Any, Any], body: Any, results: Any, targets: Any
    ) -> None:
        """Stands for `program.run_in(run, values)`. Runs inside a py_func are not watched."""
        context.local.watcher = None
        try:
            if program not in self._watched:
                form, count = Form(body, results, targets, list(values)), len(self.comparison.targets)
                report = reports.RunReport(form.name, [[] for _ in range(count)], [None] * count)
                self._watched[program] = _Watched(form, report)
            watched = self._watched[program]
            if self._fault or watched.report.compared == self._limit:
                program.run_in(run, values)
                watched.report.skipped += 1
                return
            case = capture(watched.form, program, run, values)
            try:
                self._repeat(watched, case, run.store)
            except Exception as error:  # The program must not take it for one of its own.
                self._fault = error
        finally:
            context.local.watcher = self._watch

    def _repeat(self, watched: _Watched, case: Case, store: Store) -> None:
        ledger = self._ledgers.setdefault(store, _Ledger([{} for _ in self._targets]))
        step, form, is_new, sides = self.comparison.steps + 1, watched.form, not watched.runners, []
        if self._recording:
            recorded = self._recording.step(step, case)
            case, fresh, name = recorded.case, recorded.fresh, self._recording.name
            entries = functools.partial(self._recording.ops, step) if recorded.has_ops else None
            precision = _coarsest(form, self._recording.precision)
            sides.append(_Side(name, precision, recorded.outcome, recorded.first_seconds, entries))
        else:
            fresh = self._changed_elsewhere(ledger, case)
        if is_new:
            watched.runners = [Runner(form, target) for target in self._targets]
            self.comparison.runs.append(watched.report)
        for runner, cells in zip(watched.runners, ledger.targets, strict=True):
            sides.append(self._advance(runner, cells, case, fresh))
        if self._recorder:
            first = sides[0]
            ops = first.entries() if first.entries and (is_new or self._recorder.has_room) else None
            self._recorder.add(case, fresh, first.outcome, first.first_seconds, ops, is_new)
        watched.report.compared += 1
        watched.report.first_seconds = [side.first_seconds for side in sides]
        for side, seconds in zip(sides, watched.report.seconds, strict=True):
            seconds += [] if side.outcome.error else [side.outcome.seconds]
        for pair, side in zip(self.comparison.pairs, sides[1:], strict=True):
            a, b = sides[0], side
            if pair.ok and watched.report.compared.bit_count() == 1:  # Its runs 1, 2, 4, 8 and so on.
                a, b = self._unmasked(step, case, a, b)
            self._score(pair, step, case, a, b)
        if sides[0].entries and (not self._largest or len(form.ops) >= len(self._largest[1].form.ops)):
            self._largest = step, case, sides

    def _changed_elsewhere(self, ledger: _Ledger, case: Case) -> Fresh:
        """Cells that are new, or that eager ops, other threads or skipped runs have written."""
        fresh = [
            (position, value)
            for position, (key, value) in enumerate(zip(case.keys, case.before, strict=True))
            if self._restart or key not in ledger.plain or not _same(ledger.plain[key], value)
        ]
        ledger.plain.update(zip(case.keys, case.after, strict=True))
        return fresh

    def _advance(self, runner: Runner, cells: dict[Any, Any], case: Case, fresh: Fresh) -> _Side:
        target = runner.target
        cells.update({case.keys[position]: target.value(value) for position, value in fresh})
        before = [cells.get(key) for key in case.keys]
        outcome = runner.run(case, before)
        cells.update(
            zip(case.keys, map(target.value, case.after) if outcome.error else outcome.state, strict=True)
        )
        self._kept.setdefault(target.name, set()).update(runner.copy.kept)
        entries = functools.partial(probing.lead, runner, case, before)
        precision = _coarsest(case.form, target.precision)
        return _Side(target.name, precision, outcome, runner.first_seconds, entries, runner, before)

    def _tolerance(self, a: _Side, b: _Side) -> Tolerance:
        return TOLERANCES[max(a.precision, b.precision, key=PRECISIONS.index)]._replace(**self._given)

    def _unmasked(self, step: int, case: Case, a: _Side, b: _Side) -> tuple[_Side, _Side]:
        """XLA turns `log(exp(x))` into `x`, which hides an unstable op until a step is not compiled whole.

        Returns the sides as they come out op by op, if only then do two precisions disagree.
        """
        tolerance = self._tolerance(a, b)
        if not a.runner or not b.runner or a.precision == b.precision:
            return a, b
        if not _agree(case, a.outcome, b.outcome, tolerance):
            return a, b
        for compiles in (False, True):  # NumPy is quick to clear a step; only the device can condemn it.
            x = probing.as_written(a.runner, case, a.before, compiles)
            y = probing.as_written(b.runner, case, b.before, compiles)
            if x is None or y is None or _agree(case, x, y, tolerance):
                return a, b
        self.comparison.notes.append(
            f"In step {step}, {a.name} and {b.name} differ when the ops run as written. Compiled whole they"
            " agree, because XLA rewrites those ops; an interpreted run, or another compiler, may not."
        )
        return dataclasses.replace(a, outcome=x), dataclasses.replace(b, outcome=y)  # type: ignore[arg-type]

    def _score(self, pair: reports.Pair, step: int, case: Case, a: _Side, b: _Side) -> None:
        tolerance = self._tolerance(a, b)
        fetches: list[Gap] = []
        variables: list[Gap] = []
        if failed := next((side for side in (a, b) if side.outcome.error), None):
            pair.exception = pair.exception or f"In step {step}, {failed.name} raised {failed.outcome.error}"
            fetches.append(Gap(np.inf, np.inf, np.inf, "an exception"))
        for kind, name, gap in () if failed else _gaps(case, a.outcome, b.outcome, tolerance):
            value = pair.values.setdefault((kind, name), reports.ValueReport(kind, name, tolerance))
            value.error, value.failed_at = (
                widest([value.error, gap]),
                value.failed_at or (None if gap.ok else step),
            )
            (variables if kind == reports.VARIABLE else fetches).append(gap)
        pair.steps.append(reports.StepReport(step, case.form.name, widest(fetches), widest(variables)))
        if pair.ok and not widest(fetches + variables).ok:
            pair.failed_at = step
            self._trace(pair, step, case, a, b)

    def _trace(self, pair: reports.Pair, step: int, case: Case, a: _Side, b: _Side) -> None:
        if a.runner and PRECISIONS.index(b.precision) < PRECISIONS.index(a.precision):
            a, b = b, a
        if a.entries and b.runner:
            pair.ops = probing.follow(b.runner, case, b.before, a.entries(), self._tolerance(a, b))
            pair.traced_step = step

    def _trace_ops(self) -> None:
        if self._largest:
            step, case, sides = self._largest
            for pair, side in zip(self.comparison.pairs, sides[1:], strict=True):
                if pair.ok and pair.traced_step is None:
                    self._trace(pair, step, case, sides[0], side)

    def finish(self, is_whole: bool = True) -> reports.Comparison:
        """Raises whatever kept the comparison from being made. Unless `is_whole`, no recording is kept."""
        comparison = self.comparison
        if self._fault:
            raise self._fault
        if not comparison.steps:
            raise errors.FailedPreconditionError(
                None,
                None,
                "There was nothing to compare: no Session.run and no call of a tf.function ended on this"
                " thread. Eager ops are not compared; wrap the step in tf.function.",
            )
        if self._recording and is_whole and comparison.steps < self._recording.steps:
            raise self._recording.mismatch(f"it has {self._recording.steps} steps, not {comparison.steps}")
        if self._recorder and is_whole:
            self._recorder.finish()
        if self._largest and self._recording and (entries := self._largest[2][0].entries):
            self._largest[2][0].entries = functools.partial(list, entries())  # The file is about to close.
        for name, types in self._kept.items():
            if types:
                comparison.notes.append(
                    f"On {name} these ops keep their own types: {', '.join(sorted(types))}."
                )
        if skipped := sum(run.skipped for run in comparison.runs):
            comparison.notes.append(
                f"{skipped} runs were not compared, being past the first {self._limit} of their kind."
            )
        return comparison

    def close(self) -> None:
        self._ledgers.clear()
        self._watched.clear()
        for file in (self._recorder, self._recording):
            if file:
                file.close()
