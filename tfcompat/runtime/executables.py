"""Steps compiled for one set of shapes: jit(state, inputs) -> (state', results, checks)."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Container, Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from tfcompat.framework import errors
from tfcompat.framework.call import Array, Untraceable, op_error
from tfcompat.ops.backend import jax, jnp
from tfcompat.ops.control.values import Leaf, join, split
from tfcompat.runtime import policy, unrolling, xla
from tfcompat.runtime.lowering import Check, Trace, stage, tracing_scope
from tfcompat.runtime.steps import Step
from tfcompat.runtime.store import Cell, Run

_LARGEST_KNOWN_RESULT = 4096


def every_step(steps: Sequence[Step]) -> Iterator[Step]:
    """The steps and those of their bodies."""
    for step in steps:
        yield step
        for inner in step.bodies.inners if step.bodies else ():
            yield from every_step(inner.steps)


class Executable:
    """Building one traces it. `layouts` and `leaves` are the split `inputs`; `kinds` describe the cells."""

    trace_class: type[Trace] = Trace

    def __init__(
        self,
        steps: Sequence[Step],
        folded: Container[Step],
        constants: dict[Any, Any],
        inputs: dict[Any, Any],
        leaves: Sequence[Array],
        outputs: Sequence[Any],
        kinds: dict[Hashable, Any],
    ) -> None:
        keys = list(kinds)
        filled = [key for key in keys if kinds[key] is not None]
        self.layouts: list[Any] = []
        self.checks: list[tuple[Check, int]] = []  # Each with the count of its values.
        written: dict[Hashable, Any] = {}
        breaks = unrolling.chain_breaks(list(every_step(steps)))

        def function(*arguments: Array) -> list[Array]:
            rest = iter(arguments)
            before = dict.fromkeys(keys) | {key: next(rest) for key in filled}
            trace = self.trace_class(before)
            trace.breaks = breaks
            values = constants | {key: join(layout, rest) for key, layout in inputs.items()}
            trace.run_steps(steps, folded, values)
            state = {key: trace.cells[key] for key in trace.written if trace.cells[key] is not before[key]}
            written.update({key: None if x is None else (x.shape, x.dtype) for key, x in state.items()})
            results = [x for x in state.values() if x is not None]
            for key in outputs:
                small = getattr(values[key], "size", 0) if isinstance(values[key], np.ndarray) else 0
                self.layouts.append(split(values[key], results, keep_known=small <= _LARGEST_KNOWN_RESULT))
            self._result_end = len(results)
            if trace.checks:
                results.append(jnp.stack([check.failed for check in trace.checks]))
                results += [value for check in trace.checks for value in check.values]
                self.checks = [(c._replace(failed=None, values=()), len(c.values)) for c in trace.checks]
            elif results and len(results) == sum(kind is not None for kind in written.values()):
                results.append(np.False_)  # Something to wait for: feeds are read until the call ends.
            return results

        with tracing_scope():
            self.arguments = [Leaf(*kinds[key]) for key in filled] + [Leaf(x.shape, x.dtype) for x in leaves]
            self._replay, traced = stage(function, *self.arguments)
        self.traced = traced
        position = {key: index for index, key in enumerate(keys)}
        self.writes = [(position[key], kind) for key, kind in written.items() if kind is not None]
        self.emptied = [position[key] for key, kind in written.items() if kind is None]
        # In the order of the results: XLA pairs donated arrays of one shape with results by position.
        donated = [key for key, kind in written.items() if kind is not None and kind == kinds[key]]
        self.donated = len(donated)
        order = list(dict.fromkeys(donated + filled))
        self.reads = [position[key] for key in order]
        place = {key: index for index, key in enumerate(order)}
        self._permutation = [place[key] for key in filled]
        self.arguments[: len(order)] = [Leaf(*kinds[key]) for key in order]
        self.is_empty = not traced.out_avals
        self._options = {k: v for step in every_step(steps) for k, v in step.op_def.cpu_options.items()}
        self._options |= unrolling.CPU_OPTIONS if breaks else {}
        self._jitted: Any = None
        self._is_warm = False

    def function(self, *arguments: Array) -> list[Array]:
        state = [arguments[index] for index in self._permutation]
        return self._replay(*state, *arguments[len(state) :])

    def _specs(self) -> list[Any]:
        return [jax.ShapeDtypeStruct(*leaf) for leaf in self.arguments]

    def compile(self) -> None:
        if not self.is_empty:
            with jax.enable_x64(True):
                self._jitted = xla.compile_function(self.function, self._specs(), self.donated, self._options)

    def lower(self, platform: str | None) -> Any:
        """The function lowered for a platform, which need not be present. None is the current one."""
        with tracing_scope():
            jitted = jax.jit(self.function, donate_argnums=range(self.donated))
            return jitted.trace(*self._specs()).lower(lowering_platforms=(platform,) if platform else None)

    def start(self, cells: Sequence[Cell], leaves: list[Array]) -> Sequence[Array]:
        """Dispatches the call and commits its state. The caller holds the store's lock."""
        arguments = [cell.upload() if (cell := cells[i]).buffer is None else cell.buffer for i in self.reads]
        arguments += leaves
        box: list[Any] = []
        if self.is_empty:
            self._commit(cells, [[]])
            return []
        if self._is_warm or not self.donated:
            self._dispatch(cells, arguments, box)
        else:
            _without_signals(lambda: self._dispatch(cells, arguments, box))
            self._is_warm = True
        return box[0]

    def _dispatch(self, cells: Sequence[Cell], arguments: list[Array], box: list[Any]) -> None:
        # Once the old state is donated the new state must be kept, whatever a signal handler raises.
        # Python runs handlers between bytecodes, and none runs between a warm call and `extend`.
        try:
            with jax.enable_x64(True):
                box.extend(itertools.starmap(self._jitted, (arguments,)))
            self._commit(cells, box)
        except BaseException:
            self._commit(cells, box)
            raise

    def _commit(self, cells: Sequence[Cell], box: list[Any]) -> None:
        for results in box:
            for (index, kind), buffer in zip(self.writes, results):
                cell = cells[index]
                cell.buffer, cell.kind, cell.value = buffer, kind, None
            for index in self.emptied:
                cells[index].set(None)

    def finish(self, results: Sequence[Array]) -> list[Any]:
        """Waits for the call, raises its first failed check, and returns its outputs on the host."""
        end = self._result_end
        if len(results) > end:
            failed = np.asarray(results[end]).tobytes().find(1)
            if failed >= 0:
                check, count = self.checks[failed]
                start = end + 1 + sum(count for _, count in self.checks[:failed])
                raise check._replace(values=results[start : start + count]).exception()
        leaves = map(np.asarray, results[len(self.writes) : end])
        return [join(layout, leaves) for layout in self.layouts]


def _without_signals(action: Any) -> None:
    """JAX's first call of a function returns through Python, so it runs where no signal handler does."""
    if threading.current_thread() is not threading.main_thread():
        return action()
    raised: list[BaseException] = []
    device = jax.config.jax_default_device  # Each thread has its own.

    def guarded() -> None:
        try:
            with jax.default_device(device):
                action()
        except BaseException as error:
            raised.append(error)
        finally:
            done.set()

    done, thread = threading.Event(), threading.Thread(target=guarded)
    try:
        thread.start()
        done.wait()
    finally:
        if thread.is_alive():
            done.wait()
    if raised:
        raise raised[0]


def _compile_anywhere(executable: Executable) -> Any:
    """Returns the CPU, if that must run the function because the current platform cannot."""
    try:
        executable.compile()
    except NotImplementedError:
        with jax.default_device(device := jax.local_devices(backend="cpu")[0]):
            executable.compile()
        return device
    return None


def run_alone(step: Step, run: Run, values: list[Any]) -> list[Any]:
    """Runs one JAX-only op, outside any compiled segment."""
    if step.alone is None:
        step.alone = getattr(step.op, "compiled_alone", None)  # Every plan that holds the op shares it.
        if step.alone is None or step.alone[0].op is not step.op:
            outputs = [-1 - index for index in range(len(step.outputs))]
            step.alone = step.op.compiled_alone = Step(step.op, range(len(values)), outputs), {}
    lone, cache = step.alone
    for known in (
        step.static,
        [i for i, value in enumerate(values) if value.dtype.kind in "iub" or i in step.static],
    ):
        leaves: list[Array] = []
        key = tuple(split(value, leaves, position in known) for position, value in enumerate(values))
        if key not in cache:
            if len(cache) >= policy.EXECUTABLES_KEPT:
                del cache[next(iter(cache))]
            try:
                executable = Executable([lone], (), {}, dict(enumerate(key)), leaves, lone.outputs, {})
                cache[key] = executable, _compile_anywhere(executable)
            except Untraceable:
                cache[key] = None
        if cache[key] is not None:
            executable, device = cache[key]
            if device is None:
                return executable.finish(executable.start((), leaves))
            with jax.default_device(device):
                return executable.finish(executable.start((), leaves))
    raise op_error(step.op, "it has no kernel for these inputs", errors.UnimplementedError)
