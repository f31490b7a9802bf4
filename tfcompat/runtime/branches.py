"""Runs If, Case and calls: from Python, or inside the compiled function."""

from __future__ import annotations

import functools
from collections.abc import Collection
from typing import Any

import numpy as np

from tfcompat.framework import dtypes
from tfcompat.framework.call import Array, Call, Untraceable
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor
from tfcompat.ops.backend import is_known, jnp, lax
from tfcompat.ops.control.values import ABSENT, Leaf, conform, join, split, unify
from tfcompat.runtime.bodies import Bodies, Inner, settled
from tfcompat.runtime.host import HostCall
from tfcompat.runtime.lowering import Trace, passing, stage
from tfcompat.runtime.pruning import PlanBodies

_LOGIC = ("Identity", "Squeeze", "PlaceholderWithDefault", "LogicalNot", "LogicalAnd", "LogicalOr", "Const")


def _is_fed_flag(tensor: Tensor, fed: Collection[Tensor], depth: int = 6) -> bool:
    if tensor.dtype is not dtypes.bool or tensor in fed:
        return tensor.dtype is dtypes.bool
    return (
        depth > 0
        and tensor.op.type in _LOGIC
        and all(_is_fed_flag(t, fed, depth - 1) for t in tensor.op.inputs)
    )


class Branches(Bodies):
    def __init__(
        self, op: Operation, wanted: frozenset[int], fed: Collection[Tensor], plan: PlanBodies
    ) -> None:
        self._wanted = sorted(wanted) or list(range(op.attrs["branches"][0].result_count))
        inners = [Inner(body, self._wanted, plan) for body in op.attrs["branches"]]
        self._is_call = op.type == "PartitionedCall"
        parameters = inners[0].body.parameters
        leading = [i for i, t in enumerate(parameters) if t in inners[0].sources] if self._is_call else [0]
        super().__init__(op, inners, leading, fed)
        self._parameters = [parameters[i] for i in leading] if self._is_call else []
        self.static += [i for i, tensor in enumerate(self._parameters) if tensor in inners[0].static]

    def key_on_flag(self, fed: Collection[Tensor]) -> None:
        if not self._is_call and _is_fed_flag(self.op.inputs[0], fed):
            self.static.append(0)

    def _values(self, inputs: list[Any]) -> dict[Any, Any]:
        return self.captured_values(inputs) | dict(zip(self._parameters, inputs, strict=False))

    def _choice(self, call: Call, inputs: list[Any]) -> Any:
        """The index of the branch to run. An index out of range means the last."""
        if self._is_call:
            return np.int32(0)
        call.op, chooser = self.op, settled(call, inputs[0])
        if chooser is ABSENT:
            return ABSENT
        if chooser.size != 1:
            call.fail(f"the predicate must be a scalar, but has shape {list(chooser.shape)}")
        xp, chooser, last = np if is_known(chooser) else jnp, chooser.reshape(()), len(self.inners) - 1
        if self.op.type == "If":
            return (~chooser).astype(np.int32)
        return xp.where((chooser < 0) | (chooser > last), last, chooser)

    def drive(self, call: HostCall, inputs: list[Any]) -> list[Any]:
        choice = self._choice(call, inputs)
        results = [] if choice is ABSENT else self.inners[int(choice)].drive(call, self._values(inputs))
        return self.spread(self._wanted, results)

    def trace(self, trace: Trace, inputs: list[Any]) -> list[Any]:
        choice = self._choice(trace, inputs)
        if choice is ABSENT:
            return self.spread((), ())
        if is_known(choice):
            return self.spread(self._wanted, self.inners[int(choice)].trace(trace, self._values(inputs)))

        staged = [_Staged(inner, trace, self._values(inputs)) for inner in self.inners]
        layouts = [unify(column) for column in zip(*[branch.layouts for branch in staged], strict=True)]
        written = list(dict.fromkeys(key for branch in staged for key in branch.written))
        checks = [(branch, *pair) for branch in staged for pair in enumerate(branch.checks)]

        def run(branch: _Staged) -> list[Array]:
            leaves = iter(branch.replay())
            results = [join(layout, leaves) for layout in branch.layouts]
            state = {key: next(leaves) for key in branch.written}
            flat = [x for pair in zip(results, layouts, strict=True) for x in conform(*pair, jnp)]
            flat += [state.get(key, trace.cells[key]) for key in written]
            for owner, _, (_, kinds) in checks:
                flat += [next(leaves) if owner is branch else jnp.zeros(*kind) for kind in kinds]
            return flat

        leaves = iter(lax.switch(choice, [functools.partial(run, branch) for branch in staged]))
        results = [join(layout, leaves) for layout in layouts]
        for key in written:
            trace.set_cell(key, next(leaves))
        for _, _, (check, kinds) in checks:
            trace.add_check(check._replace(failed=next(leaves), values=[next(leaves) for _ in kinds[1:]]))
        return self.spread(self._wanted, results)


def changed_cells(inner: Trace, before: dict[Any, Any]) -> dict[Any, Array]:
    """What a body wrote. Under JAX a cell must keep its shape, since the body may not run."""
    changed = {key: inner.cells[key] for key in inner.written if inner.cells[key] is not before[key]}
    for key, new in changed.items():
        old = before[key]
        if old is None or new is None or (old.shape, old.dtype) != (new.shape, new.dtype):
            raise passing(Untraceable("its body initialises or reshapes a variable"))
    return changed


def flatten_checks(inner: Trace, leaves: list[Array]) -> list[tuple[Any, list[Leaf]]]:
    """Appends each check's flag and values to `leaves`, and returns the checks with the layouts of those."""
    return [(check, [split(x, leaves) for x in (check.failed, *check.values)]) for check in inner.checks]


class _Staged:
    """A branch traced once. `replay` gives its results, then the cells that it wrote, then its checks."""

    def __init__(self, inner: Inner, outer: Trace, values: dict[Any, Any]) -> None:
        ok = outer.ok

        def function() -> list[Array]:
            trace, leaves = type(outer)(outer.cells, ok), list[Array]()
            self.layouts = [split(result, leaves, keep_known=True) for result in inner.trace(trace, values)]
            changed = changed_cells(trace, outer.cells)
            self.written = list(changed)
            leaves += changed.values()
            self.checks = flatten_checks(trace, leaves)
            return leaves

        self.replay, _ = stage(function)
