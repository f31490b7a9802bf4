"""Finds the ops that a run needs, and puts them in order."""

from __future__ import annotations

import dataclasses
import heapq
from collections.abc import Callable, Container, Iterable
from typing import Any

from tfcompat.framework import errors
from tfcompat.framework.body import Body
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor
from tfcompat.runtime.handoffs import order_handoffs
from tfcompat.runtime.imported.axis_sets import trace_if_on_shapes
from tfcompat.runtime.imported.frames import collapse_loops
from tfcompat.runtime.imported.rewriting import rewrite
from tfcompat.runtime.steps import Step


@dataclasses.dataclass
class Pruned:
    steps: list[Step]
    results: list[Any]
    sources: dict[Tensor, None]  # Feeds, parameters and captured tensors.
    awaited: dict[Operation, None]  # Ops outside the body that must have run.


# Plans the bodies of an op, given which of its outputs are wanted.
PlanBodies = Callable[[Operation, frozenset[int]], Any]


def prune(
    body: Body,
    results: Iterable[Tensor | None],
    targets: Iterable[Operation],
    given: Container[Any],
    plan_bodies: PlanBodies,
    rewrites: bool = True,
) -> Pruned:
    """`given` holds the tensors whose values are supplied, and ops that have already run.

    With `rewrites`, the steps of a plan with Switches may be copies of its ops, inside Ifs and Whiles.
    """
    targets = list(targets)
    pruned = Pruned([], list(results), {}, {})
    wanted: dict[Operation, set[int]] = {}
    pending: list[tuple[int, Operation]] = []  # Latest first, so an op is met after all that use it.
    steps: dict[Operation, Step] = {}

    def need_op(op: Operation) -> None:
        if op.body is not body:
            pruned.awaited[op] = None
        elif (
            op not in wanted and op not in given and not (op.outputs and all(t in given for t in op.outputs))
        ):
            wanted[op] = set()
            heapq.heappush(pending, (-op._id, op))

    def need(tensor: Tensor | None) -> None:
        if tensor is None:
            return
        op = tensor.op
        if tensor in given or op.body is not body:
            pruned.sources[tensor] = None
            return
        need_op(op)
        if op in steps and tensor.value_index not in wanted[op]:  # Only in a graph that was rewired.
            heapq.heappush(pending, (-op._id, op))
        wanted[op].add(tensor.value_index)

    for result in pruned.results:
        need(result)
    for target in targets:
        need_op(target)
    while pending:
        _, op = heapq.heappop(pending)
        inputs: list[Any] = op.inputs
        controls, bodies = op.control_inputs, None
        if "captured" in op.attrs:
            bodies = plan_bodies(op, frozenset(wanted[op]))
            inputs, controls = [op.inputs[i] for i in bodies.used], [*controls, *bodies.awaited]
        outputs = [
            None if t in given or (bodies and t.value_index not in wanted[op]) else t for t in op.outputs
        ]
        step = steps[op] = Step(op, inputs, outputs, controls)
        trace_if_on_shapes(step)
        if bodies:
            step.bodies, step.priority = bodies, bodies.priority
        for tensor in inputs:
            need(tensor)
        for control in controls:
            need_op(control)
    order_handoffs(steps)
    pruned.steps = _in_order(collapse_loops(steps, _in_order), pruned.sources)
    if rewrites and (rewritten := rewrite(body, steps, pruned.results, targets)):
        copies = prune(body, rewritten.results.values(), rewritten.targets, given, plan_bodies, False)
        originals = {copy.op: tensor for tensor, copy in rewritten.results.items()}
        for step in copies.steps:
            step.outputs = [originals[step.op]] if step.op in originals else step.outputs
        pruned.steps = copies.steps
    return pruned


def _in_order(steps: dict[Operation, Step], sources: Container[Tensor]) -> list[Step]:
    """Where edges leave the order open: reads, then assignments, then updates, each as they were made."""
    followers: dict[Operation, list[Operation]] = {op: [] for op in steps}
    waiting = {}
    for op, step in steps.items():
        before = {t.op for t in step.inputs if t not in sources} | {c for c in step.controls if c in steps}
        waiting[op] = len(before)
        for earlier in before:
            followers[earlier].append(op)
    ready = [(steps[op].priority, op._id, op) for op, count in waiting.items() if not count]
    heapq.heapify(ready)
    order = []
    while ready:
        op = heapq.heappop(ready)[2]
        order.append(steps[op])
        for later in followers[op]:
            waiting[later] -= 1
            if not waiting[later]:
                heapq.heappush(ready, (steps[later].priority, later._id, later))
    if len(order) < len(steps):
        stuck = next(op for op, count in waiting.items() if count)
        raise errors.InvalidArgumentError(
            None, stuck, f"The graph has a cycle that '{stuck.name}' depends on"
        )
    return order
