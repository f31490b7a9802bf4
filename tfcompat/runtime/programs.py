"""A plan as a row of segments, and the cache of executables that each compiled segment keeps."""

from __future__ import annotations

import threading
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from tfcompat.framework import context, dtypes, errors
from tfcompat.framework.call import TEMPORARY, Array, Handle, Ref, Untraceable, op_error
from tfcompat.framework.tensor import Tensor
from tfcompat.ops.backend import jax
from tfcompat.ops.control.values import split
from tfcompat.runtime import notices, policy, staging, unlowered
from tfcompat.runtime.demands import Demands
from tfcompat.runtime.executables import Executable, every_step
from tfcompat.runtime.host import HostCall, interpret, last_uses
from tfcompat.runtime.schedules import Schedule
from tfcompat.runtime.spmd.executables import MeshExecutable
from tfcompat.runtime.spmd.meshes import places_of
from tfcompat.runtime.steps import Step
from tfcompat.runtime.store import HOST_ONLY, Cell, Run

_LARGEST_EMBEDDED_BYTES = 1 << 16  # A larger constant is an argument, which compiles far sooner.


class Segment:
    """Steps that run on the host."""

    is_compiled = False

    def __init__(self, stage: staging.Stage, outputs: list[Tensor]) -> None:
        self.steps, self.reasons, self.outputs = stage.steps, stage.reasons, outputs
        self._releases = last_uses(self.steps, set(outputs))
        self.interpreted = 0

    def run(self, run: Run, values: dict[Any, Any]) -> None:
        self.interpreted += 1
        interpret(self.steps, self._releases, run, values)


class CompiledSegment(Segment):
    """Steps that become one jitted function for each set of shapes that is used often enough."""

    is_compiled = True
    last_call: Any = None  # The input shapes, the executable, the cells, their kinds and the large constants.

    def __init__(
        self, stage: staging.Stage, outputs: list[Tensor], program: Program, demands: Demands
    ) -> None:
        super().__init__(stage, outputs)
        self._program, self._folded = program, demands.folded
        made = {t for step in self.steps for t in step.outputs}
        self._taken = list(dict.fromkeys(t for step in self.steps for t in step.inputs if t not in made))
        needed = {t for step in self.steps for t in demands.needs.get(step, ())}
        self._constants = {t: program.constants[t] for t in self._taken if t in program.constants}
        self._large = {
            t: value
            for t, value in self._constants.items()
            if t not in needed
            and getattr(value, "nbytes", 0) > _LARGEST_EMBEDDED_BYTES
            and value.dtype != object
        }
        self._uploaded: list[Array] = []
        # Sizes from an earlier segment stay known, since a loop may count up to them.
        self._inputs = [
            (t, t in needed or (t in demands.from_shapes and t in demands.fixed and t.sizes == ()))
            for t in self._taken
            if t not in self._constants
        ]
        inner = list(every_step(self.steps))
        self._owners = {step.op_def.cell(step.op): step.op for step in inner if step.op_def.cell}
        named = [value.key for value in self._constants.values() if isinstance(value, Ref | Handle)]
        self._keys = list(dict.fromkeys([*self._owners, *named]))
        self._cells: list[Cell] | None = None
        self._has_temporaries = any(key[0] == TEMPORARY for key in self._keys)  # type: ignore[index]

        self.schedule = Schedule(inner, [tensor for tensor, _ in self._inputs], bool(outputs))
        self._building = threading.Lock()
        self.cache: dict[Hashable, Executable | Program | None] = {}
        self.replacement: Program | None = None
        self.compilations = self.calls = 0

    def run(self, run: Run, values: dict[Any, Any]) -> None:
        if self.replacement is not None:
            return self.replacement.run_in(run, values)
        mode = run.compile_mode or policy.compile_mode
        if mode == "never" or (self.schedule.never and mode == "auto"):
            return super().run(run, values)
        leaves: list[Array] = []
        signature: list[Any] = []
        named: list[Hashable] = []
        for tensor, is_keyed in self._inputs:
            value = values[tensor]
            if type(value) is np.ndarray and not is_keyed and value.dtype != object:
                leaves.append(value)
                signature.append(value.shape)
                continue
            if type(value) is Ref or type(value) is Handle:
                named.append(value.key)
            try:
                signature.append(split(value, leaves, is_keyed))
            except Untraceable:
                return super().run(run, values)
        cells = self._cells
        if cells is None or named:
            cells = self._find_cells(run, named)
        while True:
            with run.store.lock:
                key = (*signature, *[cell.kind for cell in cells])
                entry = self.cache.get(key)
                if isinstance(entry, Executable):
                    results = entry.start(cells, leaves + self._uploaded)
                    break
            if isinstance(entry, Program):
                return entry.run_in(run, values)
            if self._start_cells(run):
                continue
            if key in self.cache or not (
                mode == "always" or self.schedule.is_due(key, self.interpreted, self.compilations)
            ):
                return self._interpret(key, run, values)
            self._build(key, values, named)
            if self.replacement is not None:
                return self.replacement.run_in(run, values)
        if cells is self._cells:
            self.last_call = signature, entry, cells, list(key[len(signature) :]), self._uploaded
        values.update(zip(self.outputs, self.finish(entry, results), strict=True))

    def plain_inputs(self) -> list[Tensor] | None:
        """Its inputs, unless the value of one is part of the key."""
        return None if any(is_keyed for _, is_keyed in self._inputs) else [x for x, _ in self._inputs]

    def finish(self, entry: Executable, results: Sequence[Array]) -> list[Any]:
        self.calls += 1
        try:
            return entry.finish(results)
        except jax.errors.JaxRuntimeError as error:
            kind = (
                errors.ResourceExhaustedError if "RESOURCE_EXHAUSTED" in str(error) else errors.InternalError
            )
            raise op_error(
                self.steps[-1].op, f"the compiled function that ends here failed: {error}", kind
            ) from error

    def _all_keys(self, named: list[Hashable]) -> list[Hashable]:
        return list(dict.fromkeys(self._keys + named))

    def _find_cells(self, run: Run, named: list[Hashable]) -> list[Cell]:
        cells = [run.cell(key) for key in self._all_keys(named)]
        if not named and not self._has_temporaries:
            self._cells = cells
        return cells

    def _start_cells(self, run: Run) -> bool:
        """Gives each empty cell that has one, such as a random counter, its first value."""
        with run.store.lock:
            empty = [(run.cell(key), op) for key, op in self._owners.items() if op.op_def.initial]
            empty = [(cell, op) for cell, op in empty if cell.kind is None]
            for cell, op in empty:
                cell.set(op.op_def.initial(op))
        return bool(empty)

    def _interpret(self, key: Hashable, run: Run, values: dict[Any, Any]) -> None:
        ops, elements = run.ops_run, run.elements
        super().run(run, values)
        self.schedule.note_interpreted(key, run.ops_run - ops, run.elements - elements)

    def _build(self, key: Any, values: dict[Any, Any], named: list[Hashable]) -> None:
        """Settles `key`: an executable, a finer plan, or None for the interpreter."""
        with self._building:
            if key in self.cache:
                return
            kinds = dict(zip(self._all_keys(named), key[len(self._inputs) :], strict=True))
            entry: Executable | Program | None = None
            try:
                if HOST_ONLY not in kinds.values():
                    with notices.if_slow(self.steps, self.schedule.work):
                        entry = self._compile(values, kinds)
                    self._note_compiled(key)
            except Untraceable as error:
                entry = self._program.refine(self.steps, self._taken, self.outputs, error)
                self.replacement = entry if error.lasting else None
            except errors.InternalError:
                raise
            except errors.OpError:
                pass  # The interpreter raises it, after doing all that comes before.
            if len(self.cache) >= policy.EXECUTABLES_KEPT:
                oldest = next(iter(self.cache))
                del self.cache[oldest]
                self.schedule.forget(oldest)
            self.cache[key] = entry

    def _note_compiled(self, key: Any) -> None:
        if (
            self.compilations == notices.MANY_COMPILATIONS
            and (context.local.compile_mode or policy.compile_mode) == "auto"
        ):
            compiled: list[Any] = [
                known for known, entry in self.cache.items() if isinstance(entry, Executable)
            ]
            size = len(self._inputs)
            notices.recompiling([tensor for tensor, _ in self._inputs], [x[:size] for x in (*compiled, key)])

    def _compile(self, values: dict[Any, Any], kinds: dict[Hashable, Any]) -> Executable:
        leaves: list[Array] = []
        inputs = {tensor: split(values[tensor], leaves, is_keyed) for tensor, is_keyed in self._inputs}
        inputs |= {tensor: split(value, leaves) for tensor, value in self._large.items()}
        places = places_of(step.op for step in every_step(self.steps))
        executable = (MeshExecutable if places else Executable)(
            self.steps, self._folded, self._constants, inputs, leaves, self.outputs, kinds
        )
        if isinstance(executable, MeshExecutable):
            executable.spread(places, kinds)
        try:
            executable.compile()
        except NotImplementedError as error:
            raise unlowered.refusal(
                self.steps,
                lambda steps, outputs: Executable(
                    steps, self._folded, self._constants, inputs, leaves, outputs, kinds
                ),
            ) from error
        with jax.enable_x64(True):
            self._uploaded = self._uploaded or [jax.device_put(value) for value in self._large.values()]
        self.compilations += not executable.is_empty
        return executable


class Program:
    """Runs ordered steps. `forced` and `opaque` hold what tracing found and the analysis had missed."""

    runs = 0

    def __init__(
        self,
        steps: Sequence[Step],
        sources: Collection[Tensor],
        results: Sequence[Tensor | None],
        constants: Mapping[Tensor, Any] | None = None,
        forced: Mapping[Any, str] | None = None,
        opaque: frozenset[Tensor] = frozenset(),
    ) -> None:
        self.constants, self._forced, self._opaque = dict(constants or {}), dict(forced or {}), opaque
        steps = [step for step in steps if not self._takes_as_constant(step)]
        stages, demands = staging.cut(steps, sources, self.constants, self._forced, opaque)
        needed = set(results)
        self.segments: list[Segment] = []
        for stage in reversed(stages):
            outputs = [t for step in stage.steps for t in step.outputs if t is not None and t in needed]
            needed.update(t for step in stage.steps for t in step.inputs)
            self.segments.insert(
                0,
                Segment(stage, outputs) if stage.on_host else CompiledSegment(stage, outputs, self, demands),
            )
        # Compiled segments hold their own constants, and hand the rest to the interpreter when it is used.
        self.first_values = {t: value for t, value in self.constants.items() if t in needed}

    def _takes_as_constant(self, step: Step) -> bool:
        """Constants, and the names of variables, are the same in every run."""
        if step.controls or not step.is_pure or not step.outputs or step.outputs[0] is None:
            return False
        if step.inputs and not (step.op.type == "Identity" and step.inputs[0] in self.constants):
            return False
        if step.inputs and step.outputs[0].dtype is dtypes.string and not step.inputs[0].is_alias:
            return False
        results = HostCall(None).evaluate(step, [self.constants[t] for t in step.inputs])  # type: ignore[arg-type]
        self.constants.update(zip(step.outputs, results or (), strict=True))
        return True

    def be_patient(self, runs: int) -> None:
        """Puts off compiling for this many runs, and for good where a compiled call would cost more."""
        for schedule in self._schedules():
            schedule.be_patient(runs)

    def wait(self, runs: int) -> None:
        """Puts off all compiling for at least this many runs."""
        for schedule in self._schedules():
            schedule.patience = max(schedule.patience, runs)

    def _schedules(self) -> list[Schedule]:
        return [segment.schedule for segment in self.segments if isinstance(segment, CompiledSegment)]

    def run_in(self, run: Run, values: dict[Any, Any]) -> None:
        self.runs += 1
        values.update(self.first_values)
        for segment in self.segments:
            segment.run(run, values)

    def refine(
        self, steps: Sequence[Step], taken: list[Tensor], outputs: list[Tensor], error: Untraceable
    ) -> Program:
        """A finer plan for a segment that failed to trace."""
        forced, opaque = self._forced, self._opaque
        if error.tensor is not None and error.tensor not in opaque and not error.tensor.is_alias:
            opaque |= {error.tensor}
        else:
            forced = forced | {error.op: str(error)}
        constants = {t: self.constants[t] for t in taken if t in self.constants}
        return Program(steps, {t for t in taken if t not in constants}, outputs, constants, forced, opaque)
