"""Runs a dataset's functions, outside the run that made the dataset and on any thread."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from tfcompat.framework import context, errors
from tfcompat.framework.body import Body
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor
from tfcompat.ops.random.philox import CONTAINER as STREAMS
from tfcompat.runtime import policy
from tfcompat.runtime.batched import BatchedFunction
from tfcompat.runtime.bodies import Inner, settled
from tfcompat.runtime.branches import Branches
from tfcompat.runtime.executables import every_step
from tfcompat.runtime.host import HostCall
from tfcompat.runtime.loops import Loop
from tfcompat.runtime.programs import Program
from tfcompat.runtime.pruning import PlanBodies, prune
from tfcompat.runtime.store import Cell, Run, Store

_OUTSIDE_PYTHON = ("ReadFile", "DecodeJpeg", "DecodeAndCropJpeg", "DecodePng", "DecodeImage", "Resize")


def _planner() -> PlanBodies:
    @functools.cache
    def plan_bodies(op: Operation, wanted: frozenset[int]) -> Branches | Loop:
        return (Loop if op.type == "While" else Branches)(op, wanted, (), plan_bodies)

    return plan_bodies


class Planned:
    """A function's body, planned once."""

    def __init__(self, body: Body) -> None:
        inner = Inner(body, range(len(body.results)), _planner())
        self.parameters, self.results = body.parameters, inner.results
        self.program = inner.program
        self.program.be_patient(policy.FUNCTION_USES)
        self.uses_cells = any(step.op_def.is_stateful for step in every_step(inner.steps)) or any(
            tensor.is_alias for tensor in inner.sources
        )
        self._reads_late = any(tensor is not None and tensor.is_alias for tensor in inner.results)
        self.batched = BatchedFunction(inner)
        ops = [step.op_def for step in every_step(inner.steps)]
        # More threads help only a function that may wait, or that spends its time outside Python.
        self.may_wait = any(
            x.name.startswith("PyFunc") or (x.on == "host" and x.effect == "other") for x in ops
        )
        self.leaves_python = any(x.on == "jax" or x.heavy or x.name.startswith(_OUTSIDE_PYTHON) for x in ops)

    def call(self, run: Run, captured: dict[Any, Any], arguments: Sequence[Any]) -> tuple[Any, ...]:
        values = captured.copy()
        values.update(zip(self.parameters, arguments, strict=True))
        self.program.run_in(run, values)
        results = [values[tensor] for tensor in self.results]
        if self._reads_late:
            call = HostCall(run)
            call.op = next(tensor.op for tensor in self.results if tensor is not None and tensor.is_alias)
            results = [settled(call, result) for result in results]
        return tuple(results)


class Functions:
    """The plans and the random streams of one iterator. TensorFlow restarts those streams with it."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.streams: dict[Hashable, Cell] = {}
        self._plans: dict[Body, Planned] = {}
        self._planning = threading.Lock()

    def plan(self, body: Body) -> Planned:
        if body not in self._plans:
            with self._planning:
                planned = self._plans.get(body) or body.stateless_plan or Planned(body)
                if not planned.uses_cells:  # A compiled segment remembers the cells that it has used.
                    body.stateless_plan = planned
                self._plans[body] = planned
        return self._plans[body]

    def restart(self) -> None:
        with self.store.lock:
            for cell in list(self.streams.values()):
                cell.set(None)

    def run(self, check: Callable[[], None]) -> FunctionRun:
        """`check` raises once the work is no longer wanted."""
        return FunctionRun(self, check)


class FunctionRun(Run):
    """What a dataset's cursors get in place of the run."""

    __slots__ = ("_check", "functions")

    def __init__(self, functions: Functions, check: Callable[[], None]) -> None:
        super().__init__(functions.store)
        self.functions, self._check = functions, check
        self.compile_mode = None

    def cell(self, key: Any) -> Cell:
        if key[0] == STREAMS:
            streams = self.functions.streams
            return streams.get(key) or streams.setdefault(key, Cell())
        return super().cell(key)

    def check_alive(self) -> None:
        self._check()

    def evaluate(self, tensor: Tensor) -> Any:
        """The value of a tensor that needs no feed."""
        pruned = prune(tensor.op.body, [tensor], (), (), _planner())
        if any(source in tensor.op.body.parameters for source in pruned.sources):
            raise errors.InvalidArgumentError(None, tensor.op, f"'{tensor.name}' depends on an argument")
        values = {source: self.evaluate(source) for source in pruned.sources}
        Program(pruned.steps, pruned.sources, pruned.results).run_in(self, values)
        return values[tensor]


context.process.functions = Functions
