"""Runs steps one by one with NumPy."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from tfcompat.framework.call import Call, Handle, Ref
from tfcompat.ops.control.values import ABSENT
from tfcompat.runtime import policy, xla
from tfcompat.runtime.executables import run_alone
from tfcompat.runtime.steps import NEVER_DEAD, Step, as_numpy
from tfcompat.runtime.store import Run


class HostCall(Call):
    step: Step

    def __init__(self, run: Run) -> None:
        self.run = run

    def peek(self, key: Any) -> Any:
        with self.run.store.lock:
            cell = self.run.cell(key)
            if cell.kind is None and self.op.op_def.initial is not None and key == self.own.key:
                cell.set(self.op.op_def.initial(self.op))
            return cell.get()

    def write(self, ref: Ref | Handle, value: Any, masked: bool = False) -> None:
        if value is None:
            return self.run.store.empty([self.run.cell(ref.key)])
        with self.run.store.lock:
            self.run.cell(ref.key).set(value)

    def run_bodies(self, inputs: list[Any]) -> list[Any]:
        return self.step.bodies.drive(self, inputs)

    def _repays_compiling(self, step: Step, values: list[Any]) -> bool:
        if not xla.on_cpu():
            return True
        may_compile = (self.run.compile_mode or policy.compile_mode) != "never"
        return may_compile and step.count_use(values) > policy.HEAVY_USES

    def evaluate(self, step: Step, values: list[Any]) -> Sequence[Any] | None:
        """The step's results, or None if it is in a branch that was not taken."""
        self.step, self.op = step, step.op
        if step.is_direct and (result := step.repeat(self, values)) is not None:
            return [result]
        op_def = step.op_def
        results: Sequence[Any]
        try:
            for value in values:
                if type(value) is not np.ndarray:
                    if not step.resolve(self, values):
                        return None
                    break
            step.output_shapes(values)
            if op_def.on == "jax" or (op_def.heavy and self._repays_compiling(step, values)):
                results = run_alone(step, self.run, values)
            elif op_def.effect is not None and op_def.on == "any":
                with self.run.store.lock:  # Reading, updating and writing a variable is one act.
                    results = step.apply(self, values)
            else:
                results = step.apply(self, values)
            return [as_numpy(result, dtype) for result, dtype in zip(results, step.dtypes, strict=True)]
        except Exception as error:
            explained = step.explain(error)
            if explained is error:
                raise
            raise explained from error


def interpret(
    steps: Sequence[Step], releases: Sequence[Sequence[Any]], run: Run, values: dict[Hashable, Any]
) -> None:
    """Adds the steps' outputs to `values`, and drops each step's `releases` after it."""
    call, elements = HostCall(run), 0
    evaluate = call.evaluate if run.tap is None else functools.partial(run.tap, call)
    with np.errstate(all="ignore"):
        for step, release in zip(steps, releases, strict=True):
            is_dead = (
                step.follows_switch
                and step.op.type not in NEVER_DEAD
                and any(c in values for c in step.controls)
            )
            results = None if is_dead else evaluate(step, [values[key] for key in step.inputs])
            if results is None:
                results = [ABSENT] * len(step.outputs)
                values[step.op] = ABSENT
            for key, result in zip(step.outputs, results, strict=True):
                if key is not None:
                    values[key] = result
                    if type(result) is np.ndarray:
                        elements += result.size * step.weight
            for key in release:
                del values[key]
    run.ops_run += len(steps)
    run.elements += elements


def last_uses(steps: Sequence[Step], kept: Any) -> list[list[Any]]:
    """For each step, the values made by these steps that nothing needs after it."""
    last = {}
    for position, step in enumerate(steps):
        for key in step.inputs:
            if key in last:
                last[key] = position
        last.update({key: position for key in step.outputs if key is not None and key not in kept})
    releases: list[list[Any]] = [[] for _ in steps]
    for key, position in last.items():
        releases[position].append(key)
    return releases
