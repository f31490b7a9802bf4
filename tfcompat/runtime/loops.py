"""Runs While: from Python, or inside the compiled function."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from tfcompat.framework.call import Array, Call, Untraceable
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor
from tfcompat.ops.backend import jnp, lax
from tfcompat.ops.control.values import (
    ABSENT,
    DenseList,
    HostList,
    Leaf,
    conform,
    join,
    leaves_of,
    split,
    unify,
)
from tfcompat.runtime import policy
from tfcompat.runtime.bodies import Bodies, Inner, settled
from tfcompat.runtime.branches import changed_cells, flatten_checks
from tfcompat.runtime.counting import Count, count_iterations
from tfcompat.runtime.executables import every_step
from tfcompat.runtime.host import HostCall
from tfcompat.runtime.lowering import Trace, stage
from tfcompat.runtime.pruning import PlanBodies

# How far to count while tracing: a loop that saves values for its gradient cannot be traced without a count.
_COUNT_LIMIT, _COUNT_LIMIT_WHEN_SAVING = 1_000, 20_000
_MOST_BYTES_FOR_A_BOUND = 1 << 30


class Loop(Bodies):
    def __init__(
        self, op: Operation, wanted: frozenset[int], fed: Collection[Tensor], plan: PlanBodies
    ) -> None:
        cond, body = op.attrs["cond"], op.attrs["body"]
        count = self._variable_count = len(body.parameters)
        self.cond = Inner(cond, [0], plan)
        self._saved = sorted(index for index in wanted if index > count)
        carried = {index for index in wanted if index < count} if wanted else set(range(count))
        carried |= {index for index, tensor in enumerate(cond.parameters) if tensor in self.cond.sources}
        while True:
            self.carried = sorted(carried)
            self.body = Inner(body, self.carried + [index - 1 for index in self._saved], plan)
            carried |= {index for index, tensor in enumerate(body.parameters) if tensor in self.body.sources}
            if len(carried) == len(self.carried):
                break
        super().__init__(op, [self.cond, self.body], list(self.carried), fed)
        self.saves = bool(self._saved)
        self.cond.patience = self.body.patience = policy.BODY_USES

    def _values(self, inner: Inner, captured: dict[Any, Any], variables: Sequence[Any]) -> dict[Any, Any]:
        parameters = inner.body.parameters
        return captured | {parameters[index]: x for index, x in zip(self.carried, variables, strict=True)}

    def _outputs(self, variables: Sequence[Any], count: Any, saved: Sequence[Any]) -> list[Any]:
        return self.spread([*self.carried, self._variable_count, *self._saved], [*variables, count, *saved])

    def _predicate(self, call: Call, results: list[Any]) -> Any:
        if results[0].size != 1:
            call.op = self.op
            call.fail(f"the condition must be a scalar, but has shape {list(results[0].shape)}")
        return results[0].reshape(())

    def drive(self, call: HostCall, inputs: list[Any]) -> list[Any]:
        size, captured = len(self.carried), self.captured_values(inputs)
        variables = [settled(call, value) for value in inputs[:size]]
        if any(value is ABSENT for value in variables):
            return self.spread((), ())
        rows = []
        while self._predicate(call, self.cond.drive(call, self._values(self.cond, captured, variables))):
            call.run.check_alive()
            results = self.body.drive(call, self._values(self.body, captured, variables))
            variables = results[:size]
            rows.append(results[size:] or None)
        saved = [HostList(tuple(row[column] for row in rows if row)) for column in range(len(self._saved))]
        return self._outputs(variables, np.int32(len(rows)), saved)

    def count(self, variables: Sequence[Any], captured: dict[Any, Any], is_needed: bool) -> Count | None:
        limit = _COUNT_LIMIT_WHEN_SAVING if is_needed else _COUNT_LIMIT
        return count_iterations(self.cond, self.body, self.carried, variables, captured, limit)

    def trace(self, trace: Trace, inputs: list[Any]) -> list[Any]:
        return self.trace_counted(trace, inputs, self.count)

    def trace_counted(
        self, trace: Trace, inputs: list[Any], counter: Callable[..., Count | None]
    ) -> list[Any]:
        captured = self.captured_values(inputs)
        variables = [settled(trace, value) for value in inputs[: len(self.carried)]]
        if any(value is ABSENT for value in variables):
            return self.spread((), ())
        count = counter(variables, captured, self.saves or trace.is_differentiable)
        if count is None and self._saved:
            raise Untraceable(
                "its gradient needs each iteration's values, and their number has no known bound"
            )
        is_exact = count is not None and count.is_exact
        # With an exact count the condition is not needed, unless it does more than decide.
        tests = not is_exact or any(step.op_def.effect for step in every_step(self.cond.steps))

        def test(trace: Trace, variables: Sequence[Any]) -> Any:
            if not tests:
                return np.True_
            return self._predicate(
                trace, self.cond.trace(trace, self._values(self.cond, captured, variables))
            )

        def iterate(trace: Trace, variables: Sequence[Any]) -> tuple[list[Any], Any]:
            results = self.body.trace(trace, self._values(self.body, captured, variables))
            return results, test(trace, results[: len(variables)])

        goes_on = test(trace, variables)
        if count is not None and not count.iterations:
            return self._outputs(variables, np.int32(0), [DenseList(0, 0)] * len(self._saved))
        iteration = _Iteration(trace, variables, captured, iterate)
        variables, done, saved = iteration.repeat(trace, variables, goes_on, count)
        if count is not None and is_exact:
            variables = [count.final.get(position, value) for position, value in enumerate(variables)]
        return self._outputs(variables, done, saved)


class _Iteration:
    """The body and the next test of the condition, traced once over the variables and all the cells."""

    def __init__(
        self, outer: Trace, variables: Sequence[Any], captured: dict[Any, Any], iterate: Any
    ) -> None:
        self._filled = [key for key, value in outer.cells.items() if value is not None]
        outside: list[Array] = []
        for value in captured.values():
            split(value, outside)
        self._outside = {id(leaf): leaf for leaf in outside}
        self.layouts = [split(value, []) for value in variables]
        while True:  # A list learns the shape of its items from the first write, and is then traced again.
            cells = [outer.cells[key] for key in self._filled]
            leaves = [leaf for layout in self.layouts for leaf in leaves_of(layout)]
            self._replay, _ = stage(lambda *xs: self._function(outer, iterate, xs), *leaves, *cells)
            if self._next_layouts == self.layouts:
                break
            self.layouts = self._next_layouts

    def _function(self, outer: Trace, iterate: Any, arguments: Sequence[Array]) -> list[Array]:
        rest = iter(arguments)
        variables = [join(layout, rest) for layout in self.layouts]
        before = outer.cells | {key: next(rest) for key in self._filled}
        trace = type(outer)(before)
        results, goes_on = iterate(trace, variables)
        variables, saved = results[: len(variables)], results[len(variables) :]
        self._next_layouts = [
            unify([old, split(x, [])]) for old, x in zip(self.layouts, variables, strict=True)
        ]
        changed = changed_cells(trace, before)
        self._written = list(changed)
        leaves = [goes_on, *self._flatten(variables, self._next_layouts), *changed.values()]
        self._checks = flatten_checks(trace, leaves)

        # A value that is the same in every iteration, such as a weight, is saved once.
        same = self._outside | {
            id(before[key]): outer.cells[key] for key in self._filled if key not in changed
        }
        self._saved, self._rows = [], []
        for value in saved:
            parts: list[Array] = []
            self._saved.append((split(value, parts, keep_known=True), [same.get(id(part)) for part in parts]))
            varying = [part for part in parts if id(part) not in same]
            leaves += varying
            self._rows += [Leaf(part.shape, part.dtype) for part in varying]
        return leaves

    @staticmethod
    def _flatten(variables: Sequence[Any], layouts: Sequence[Any]) -> list[Array]:
        return [leaf for pair in zip(variables, layouts, strict=True) for leaf in conform(*pair, jnp)]

    def repeat(self, outer: Trace, variables: Sequence[Any], goes_on: Any, count: Count | None) -> Any:
        """Returns the final variables, the number of iterations and the lists of saved values."""
        capacity, is_exact = (count.iterations, count.is_exact) if count else (0, False)
        row_bytes = sum(math.prod(row.shape) * row.dtype.itemsize for row in self._rows)
        if not is_exact and capacity * row_bytes > _MOST_BYTES_FOR_A_BOUND:
            raise Untraceable("its gradient needs each iteration's values, and their bound is too large")
        flags = [kind for _, kinds in self._checks for kind in kinds]
        started = outer.ok

        def keeps_going(carry: Any) -> Array:
            done, goes_on, _, _, checks, _ = carry
            going, rest = done < capacity if is_exact else goes_on, iter(checks)
            for _, kinds in self._checks:
                going &= ~[next(rest) for _ in kinds][0]
            return going if started is None else going & started

        def step(carry: Any) -> Any:
            done, _, leaves, state, _, buffers = carry
            cells = outer.cells | dict(zip(self._written, state, strict=True))
            rest = iter(self._replay(*leaves, *[cells[key] for key in self._filled]))
            goes_on, leaves, state, checks = (
                next(rest),
                *[[next(rest) for _ in xs] for xs in (leaves, state, flags)],
            )
            buffers = [lax.dynamic_update_index_in_dim(buffer, next(rest), done, 0) for buffer in buffers]
            return done + 1, goes_on, leaves, state, checks, buffers

        start = (
            np.int32(0),
            goes_on,
            self._flatten(variables, self.layouts),
            [outer.cells[key] for key in self._written],
            [jnp.zeros(*kind) for kind in flags],
            [jnp.zeros((capacity, *row.shape), row.dtype) for row in self._rows],
        )
        if outer.is_differentiable and count is not None:  # JAX cannot transpose a `while_loop`.
            end = lax.fori_loop(
                0, capacity, lambda _, x: lax.cond(keeps_going(x), step, lambda x: x, x), start
            )
        else:
            end = lax.while_loop(keeps_going, step, start)
        done, _, leaves, state, checks, buffers = end
        for key, value in zip(self._written, state, strict=True):
            outer.set_cell(key, value)
        leaves, checks, buffers = iter(leaves), iter(checks), iter(buffers)
        for check, kinds in self._checks:
            outer.add_check(check._replace(failed=next(checks), values=[next(checks) for _ in kinds[1:]]))
        saved = [
            DenseList(
                capacity if is_exact else done,
                capacity,
                layout,
                tuple(next(buffers) if part is None else part for part in shared),
                tuple(part is not None for part in shared),
            )
            for layout, shared in self._saved
        ]
        return (
            [join(layout, leaves) for layout in self.layouts],
            np.int32(capacity) if is_exact else done,
            saved,
        )
