"""Applies a function of one element to a whole batch, where that gives the same values and streams."""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, errors, specs
from tfcompat.framework.call import Array, Untraceable
from tfcompat.ops.backend import jax, jnp, lax
from tfcompat.ops.parsing.examples import parse_dense_rows
from tfcompat.ops.random.philox import CONTAINER as STREAMS
from tfcompat.runtime import policy, xla
from tfcompat.runtime.bodies import Inner
from tfcompat.runtime.demands import Demands, host_steps
from tfcompat.runtime.executables import every_step
from tfcompat.runtime.host import HostCall
from tfcompat.runtime.lowering import Trace, tracing_scope
from tfcompat.runtime.steps import Step
from tfcompat.runtime.store import Cell, Run

# These can fail on integers, at a zero divisor or a negative power.
_DIVIDING = frozenset("Div RealDiv FloorDiv TruncateDiv Mod FloorMod TruncateMod Pow".split())
_ELEMENTWISE = _DIVIDING | frozenset(
    """Abs Add AddV2 BitwiseAnd BitwiseOr BitwiseXor Cast Ceil Cos DivNoNan Equal Exp Expm1 Floor Greater
    GreaterEqual Identity IsFinite IsInf IsNan Less LessEqual Log Log1p LogicalAnd LogicalNot LogicalOr
    Maximum Minimum Mul Neg NotEqual Relu Relu6 Rint Round Rsqrt SelectV2 Sigmoid Sign Sin Sqrt Square
    SquaredDifference StopGradient Sub Tanh ZerosLike OnesLike""".split()
)
_RESHAPING = ("Reshape", "ExpandDims", "Squeeze")
# These take records of any shape as their first input, and fail at a bad one.
_PARSING = ("DecodeRaw", "DecodeCSV", "StringToNumber", "ParseSingleExample")


def _rows_on_host(step: Step, varying: set[Any]) -> bool:
    """Whether the step's NumPy kernel can take a batch in place of each varying input."""
    if step.op.type in _ELEMENTWISE:
        return True
    attrs = step.op.attrs
    if step.op.type == "ParseSingleExample":
        by_first = not attrs["num_sparse"] and all(map(specs.is_known, attrs["dense_shapes"]))
    else:
        by_first = step.op.type in (*_RESHAPING, *_PARSING) or (
            step.op.type == "OneHot" and attrs["axis"] == -1
        )
    return by_first and varying.isdisjoint(step.inputs[1:])


class BatchedFunction:
    """Elementwise and parsing functions use their host kernels. Others are compiled once used enough."""

    def __init__(self, inner: Inner) -> None:
        self._inner, self._parameters = inner, inner.body.parameters
        self._varying: set[Any] = set(self._parameters)
        self._captured = [tensor for tensor in inner.sources if tensor not in self._varying]
        self._on_host = all(step.is_pure or step.op.type in _PARSING for step in inner.steps)
        for step in inner.steps:
            if not self._varying.isdisjoint(step.inputs) and not step.op_def.shape_only:
                self._on_host &= _rows_on_host(step, self._varying)
                self._varying.update(step.outputs)
        steps = list(every_step(inner.steps))
        self._streams = {step.op_def.cell(step.op): step.op for step in steps if step.op_def.cell}
        border = [*inner.sources, *inner.results]
        self.is_possible = (
            not any(t.is_alias or t.dtype in (dtypes.resource, dtypes.variant) for t in border)
            and all(key[0] == STREAMS for key in self._streams)  # type: ignore[index]
            and (self._on_host or self._can_trace(steps))
        )
        # Such a function cannot fail, so it makes no difference when, or how often, it runs.
        self.is_harmless = (
            self.is_possible
            and self._on_host
            and all(step.is_pure for step in steps)
            and all(specs.is_known(t.sizes) for t in border)
            and not any(s.op.type in _DIVIDING and s.op.output_dtypes[0].is_integer for s in steps)
            and all(t in self._varying or t.op.type == "Const" for s in steps for t in s.inputs)
        )
        self._elements: collections.Counter[Hashable] = collections.Counter()
        self._compiled: dict[Hashable, Callable[..., Any] | None] = {}

    def _can_trace(self, steps: list[Step]) -> bool:
        inner = self._inner
        host = host_steps(inner.steps, inner.sources, {})
        demands = Demands(inner.steps, host, self._captured)
        self._folded, self._demanded = demands.folded, demands.demanded
        return (
            not host
            and not demands.keyed
            and not any(t.dtype is dtypes.resource for step in steps for t in step.inputs)
            and not any(t.dtype is dtypes.string for t in inner.results if t not in self._parameters)
        )

    def streams(self, run: Run) -> list[Cell]:
        """The cells of the function's random ops."""
        cells = [run.cell(name) for name in self._streams]
        for cell, op in zip(cells, self._streams.values(), strict=True):
            with run.store.lock:
                if cell.kind is None:
                    cell.set(op.op_def.initial(op))
        return cells

    def call(self, run: Run, captured: dict[Any, Any], columns: Sequence[np.ndarray]) -> list[Any] | None:
        """The stacked results; or None, with nothing changed, if the elements must go one by one."""
        try:
            if self._on_host:
                with np.errstate(all="ignore"):
                    return self._interpret(run, captured, columns)
            return self._run_compiled(run, captured, columns)
        except (errors.OpError, specs.ShapeError):
            return None  # One by one, the error belongs to its element.

    def _interpret(self, run: Run, captured: dict[Any, Any], columns: Sequence[np.ndarray]) -> list[Any]:
        call, count, varying = HostCall(run), len(columns[0]), self._varying
        values = captured | dict(zip(self._parameters, columns, strict=True))
        for step in self._inner.steps:
            inputs = [values[tensor] for tensor in step.inputs]
            rows = [x[0, ...] if t in varying else x for t, x in zip(step.inputs, inputs, strict=True)]
            results: Any
            if varying.isdisjoint(step.outputs):
                results = call.evaluate(step, rows)
            elif step.op.type == "ParseSingleExample":
                step.output_shapes(rows)
                call.op = step.op
                results = parse_dense_rows(call, *inputs)
            elif step.op.type in _RESHAPING:
                (first,) = call.evaluate(step, rows)  # type: ignore[misc]
                results = [inputs[0].reshape(count, *first.shape)]
            else:
                if step.op.type in _ELEMENTWISE and len(inputs) > 1:
                    rank = max(row.ndim for row in rows)
                    inputs = [
                        x if x is row else x.reshape(count, *[1] * (rank - row.ndim), *row.shape)
                        for x, row in zip(inputs, rows, strict=True)
                    ]
                results = call.evaluate(step, inputs)
            values.update(zip(step.outputs, results, strict=True))
        return [
            values[t] if t in varying else np.repeat(values[t][None], count, 0) for t in self._inner.results
        ]

    def _run_compiled(
        self, run: Run, captured: dict[Any, Any], columns: Sequence[np.ndarray]
    ) -> list[Any] | None:
        given = dict(zip(self._parameters, columns, strict=True))
        used = {t: x for t, x in given.items() if t in self._inner.sources and x.dtype != object}
        known = {t: captured[t] for t in self._captured if t in self._demanded}
        shared = {t: captured[t] for t in self._captured if t not in known}
        if policy.compile_mode == "never" or not used or any(x.dtype == object for x in shared.values()):
            return None
        key = (
            *[x.shape for x in (*used.values(), *shared.values())],
            *[(x.shape, x.tobytes()) for x in known.values()],
        )
        cells = self.streams(run)
        with run.store.lock:
            before = [np.array(cell.get()) for cell in cells]
        arguments = before, list(used.values()), list(shared.values())
        if key not in self._compiled:
            if len(self._elements) > policy.PLANS_KEPT:
                self._elements.clear()
            self._elements[key] += len(columns[0])
            is_due = policy.compile_mode == "always" or self._elements[key] >= policy.FUNCTION_USES
            if not is_due or len(self._compiled) >= policy.EXECUTABLES_KEPT:
                return None
            self._compiled[key] = self._compile(list(used), list(shared), known, arguments)
        if (function := self._compiled[key]) is None:
            return None
        with jax.enable_x64(True), _on_the_cpu():
            after, (failed, computed) = function(*arguments)
        if np.asarray(failed).any():
            return None
        after, rest = list(map(np.array, after)), map(np.asarray, computed)
        with run.store.lock:
            if not all(np.array_equal(cell.get(), old) for cell, old in zip(cells, before, strict=True)):
                return None  # Another thread has drawn these numbers meanwhile.
            for cell, state in zip(cells, after, strict=True):
                cell.set(state)
        return [given[t] if t in given else next(rest) for t in self._inner.results]

    def _compile(
        self, varying: list[Any], shared: list[Any], known: dict[Any, Any], arguments: Any
    ) -> Callable[..., Any] | None:
        inner, keys = self._inner, list(self._streams)

        def whole(states: list[Array], columns: list[Array], others: list[Array]) -> Any:
            def one(states: list[Array], row: list[Array]) -> Any:
                trace = Trace(dict(zip(keys, states, strict=True)))
                values = known | dict(zip([*varying, *shared], [*row, *others], strict=True))
                trace.run_steps(inner.steps, self._folded, values)
                failed = jnp.stack([np.False_, *[check.failed for check in trace.checks]]).any()
                results = [values[t] for t in inner.results if t not in self._parameters]
                return [trace.cells[key] for key in keys], (failed, results)

            if keys:  # Each element draws where the one before it stopped.
                return lax.scan(one, states, columns)
            return [], jax.vmap(lambda row: one([], row)[1])(columns)

        try:
            with tracing_scope(), _on_the_cpu():
                return xla.compile_function(whole, arguments, 0, {})
        except (Untraceable, errors.OpError, NotImplementedError):
            return None


def _on_the_cpu() -> contextlib.AbstractContextManager[Any]:
    """The accelerator is left to the model."""
    try:
        return jax.default_device(jax.local_devices(backend="cpu")[0])
    except RuntimeError:
        return contextlib.nullcontext()
