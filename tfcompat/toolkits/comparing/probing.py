"""Runs a step one op at a time on two targets, to tell the ops that make error from those that pass it on.

The finer target leads, and every op's inputs and outputs are kept. The other follows, and runs each op twice:
on its own inputs, which gives the error so far, and on the leader's, which gives the op's own error.
"""

from __future__ import annotations

import collections
import linecache
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tfcompat.framework import dtypes, errors
from tfcompat.framework.call import TEMPORARY
from tfcompat.runtime.host import HostCall
from tfcompat.runtime.programs import Program
from tfcompat.runtime.steps import Step
from tfcompat.runtime.store import Run
from tfcompat.toolkits.comparing.capture import Case, State
from tfcompat.toolkits.comparing.forms import named_cells
from tfcompat.toolkits.comparing.measures import Gap, Tolerance, measure, widest
from tfcompat.toolkits.comparing.replay import Outcome, Runner
from tfcompat.toolkits.comparing.reports import AMPLIFIES, INHERITS, MAKES, OpReport

MOST_OPS = 200_000  # Counting each pass of a loop.
# These hand on the very array that they were given.
_SILENT = ("Identity", "IdentityN", "StopGradient", "Switch", "Merge", "Enter", "Exit", "NextIteration")
# These compute nothing, so compiling them would show nothing.
_MOVING = ("Reshape", "ExpandDims", "Squeeze", "ReadVariableOp", "Assign", "AssignVariableOp", "Fill")
_LARGEST_SHAPE = 8


class Entry(NamedTuple):
    """One op's call. The cells that it names follow its inputs, and its outputs if it writes them."""

    number: int
    inputs: list[np.ndarray | None]
    outputs: list[np.ndarray | None]


def _arrays(values: Sequence[Any]) -> list[np.ndarray | None]:
    return [value if isinstance(value, np.ndarray) else None for value in values]


def _uses_lists(step: Step) -> bool:
    return any(t.dtype is dtypes.variant for t in (*step.op.inputs, *step.op.outputs))


def _cells_of(step: Step, inputs: list[Any]) -> list[Any]:
    return named_cells(inputs) + ([step.op_def.cell(step.op)] if step.op_def.cell else [])


class _Probe:
    def __init__(self, runner: Runner, case: Case, compiles: bool = True) -> None:
        self._runner, self._outside = runner, case.form.outside
        self._compiles = compiles and not runner.target.is_host
        self.count = 0

    def __call__(self, call: HostCall, step: Step, inputs: list[Any]) -> Any:
        op, call.op = step.op, step.op
        original = getattr(op, "original", None)  # The planner makes ops of its own too.
        is_passed_over = step.bodies or step.op_def.shape_only or op.type in _SILENT or not inputs
        if original is None or original in self._outside or is_passed_over or not step.resolve(call, inputs):
            return call.evaluate(step, inputs)
        self.count += 1
        if self.count > MOST_OPS:
            call.fail("the step has too many ops to trace", errors.ResourceExhaustedError)
        cells = [call.run.cell(key) for key in _cells_of(step, inputs)]
        taken = _arrays([*inputs, *[cell.get() for cell in cells]])
        results, made = self.run_op(call, step, inputs)
        if any(value is not None for value in made):
            self.visit(call, step, inputs, Entry(op.number, taken, made))
        return results

    def visit(self, call: HostCall, step: Step, inputs: list[Any], entry: Entry) -> None:
        """Sees each op that has run."""

    def run_op(self, call: HostCall, step: Step, inputs: list[Any]) -> tuple[Any, list[np.ndarray | None]]:
        keys = _cells_of(step, inputs)
        is_arithmetic_on_shapes = all(
            isinstance(x, np.ndarray) and x.dtype.kind in "ib" and x.size <= _LARGEST_SHAPE for x in inputs
        )
        cells = [call.run.cell(key) for key in keys]
        old, writes = [cell.get() for cell in cells], step.op_def.effect in ("assign", "update")
        if (
            not self._compiles
            or step.op_def.on == "host"
            or step.op.type in _MOVING
            or _uses_lists(step)
            or (is_arithmetic_on_shapes and not keys)
            or any(key[0] == TEMPORARY for key in keys)
        ):
            results = call.evaluate(step, list(inputs)) or []
        else:
            results = self._compiled(call, step, inputs)
            for cell, value in zip(cells, old, strict=True):  # An array's identity says where it came from.
                cell.set(value if step.op_def.effect == "read" else cell.get())
        return results, _arrays([*results, *[cell.get() for cell in cells if writes]])

    def _compiled(self, call: HostCall, step: Step, inputs: list[Any]) -> list[Any]:
        """Ops that are alike share their compiled functions."""
        op, cache = step.op, self._runner.lone_ops
        is_plain = step.is_pure and step.op_def.is_reusable and len(set(op.inputs)) == len(op.inputs)
        key = (op.type, repr([op.attrs[name] for name in step.op_def.attrs])) if is_plain else op
        for each in dict.fromkeys([key, op]):
            if each not in cache:
                cache[each] = Program([Step(op, op.inputs, op.outputs)], set(op.inputs), op.outputs), op
            program, model = cache[each]
            run, values = Run(call.run.store), dict(zip(model.inputs, inputs, strict=True))
            run.compile_mode = "always"
            try:
                program.run_in(run, values)
                break
            except errors.OpError:
                if model is op:  # Otherwise the message would name the wrong op.
                    raise
        return [values[tensor] for tensor in model.outputs]


def as_written(runner: Runner, case: Case, state: State, compiles: bool) -> Outcome | None:
    """The step with no op fused or rewritten, or None if it is too long to run that way."""
    probe = _Probe(runner, case, compiles)
    outcome = runner.execute(case, state, probe)
    return None if probe.count > MOST_OPS else outcome


class _Leader(_Probe):
    entries: list[Entry]

    def visit(self, call: HostCall, step: Step, inputs: list[Any], entry: Entry) -> None:
        self.entries.append(entry)


def lead(runner: Runner, case: Case, state: State) -> list[Entry]:
    probe = _Leader(runner, case)
    probe.entries = []
    runner.execute(case, state, probe)
    return probe.entries


class _Follower(_Probe):
    def __init__(self, runner: Runner, case: Case, entries: list[Entry], tolerance: Tolerance) -> None:
        super().__init__(runner, case)
        self._tolerance, self._clock = tolerance, 0
        self._leader: dict[int, list[Entry]] = {}
        for entry in entries:
            self._leader.setdefault(entry.number, []).append(entry)
        self._passes: collections.Counter[int] = collections.Counter()
        self.reports: dict[int, OpReport] = {}
        # Wrong values that are too small for `atol`, with the call that made them wrong; by identity.
        self._faint: dict[int, tuple[Any, tuple[OpReport, int, int]]] = {}

    def _gap(self, theirs: list[Any], ours: list[Any]) -> Gap:
        return widest(measure(a, b, self._tolerance) for a, b in zip(theirs, ours))

    def visit(self, call: HostCall, step: Step, inputs: list[Any], entry: Entry) -> None:
        self._clock += 1
        self._passes[entry.number] += 1
        count, calls = self._passes[entry.number], self._leader.get(entry.number, [])
        if count > len(calls):
            return
        theirs = calls[count - 1]
        given, total = self._gap(theirs.inputs, entry.inputs), self._gap(theirs.outputs, entry.outputs)
        moves = (
            _uses_lists(step) or step.op.type in _MOVING or step.op.type.startswith(("TensorArray", "StackP"))
        )
        own = Gap() if moves else self._own_gap(call, step, inputs, theirs) if given.absolute else total
        report = self.reports.get(entry.number) or self.reports.setdefault(entry.number, _describe(step.op))
        report.error, report.own_error = widest([report.error, total]), widest([report.own_error, own])
        here = report, count, self._clock
        origin = next((self._faint[id(x)][1] for x in entry.inputs if id(x) in self._faint), None)
        if not total.ok:
            verdict = MAKES if not own.ok else INHERITS if moves or not given.ok else AMPLIFIES
            _blame(*here, verdict)
            if verdict == AMPLIFIES and origin:
                _blame(*origin, MAKES)
        elif total.relative > self._tolerance.rtol:
            origin = origin or (here if own.relative > self._tolerance.rtol else None)
            self._faint.update({id(x): (x, origin) for x in entry.outputs if x is not None and origin})

    def _own_gap(self, call: HostCall, step: Step, inputs: list[Any], theirs: Entry) -> Gap:
        """How far from the leader's result the op lands when it is given the leader's inputs."""
        cells = [call.run.cell(key) for key in _cells_of(step, inputs)]
        kept = [cell.get() for cell in cells]
        lent = [
            x.astype(ours.dtype) if isinstance(ours, np.ndarray) and x is not None else ours
            for x, ours in zip(theirs.inputs, [*inputs, *kept])
        ]
        try:
            for cell, value in zip(cells, lent[len(inputs) :]):
                cell.set(value)
            return self._gap(theirs.outputs, self.run_op(call, step, lent[: len(inputs)])[1])
        except errors.OpError:
            return Gap(np.inf, np.inf, np.inf, "it fails on the other target's inputs")
        finally:
            for cell, value in zip(cells, kept, strict=True):
                cell.set(value)


def _blame(report: OpReport, count: int, clock: int, verdict: str) -> None:
    """An op in a loop keeps the first verdict that is more than inheriting."""
    if not report.verdict or (report.verdict == INHERITS and verdict != INHERITS):
        report.verdict, report.call, report.order = verdict, count, clock


def _describe(op: Any) -> OpReport:
    file, line, function = op.location
    inside = [body.kind for body in reversed(op.original.body.lineage()) if body.is_control_flow]
    return OpReport(op.name, op.type, file, line, function, linecache.getline(file, line).strip(), inside)


def follow(
    runner: Runner, case: Case, state: State, leader: list[Entry], tolerance: Tolerance
) -> list[OpReport]:
    """The ops in the order in which they first ran."""
    probe = _Follower(runner, case, leader, tolerance)
    runner.execute(case, state, probe)
    return list(probe.reports.values())
