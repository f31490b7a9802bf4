"""Runs the Enter and Exit loops of an imported graph. Each becomes one host step, leaving no cycle."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import Any

from tfcompat.framework import errors, signatures
from tfcompat.framework.call import Call
from tfcompat.framework.operation import Operation
from tfcompat.framework.registry import OpDef
from tfcompat.framework.tensor import Tensor
from tfcompat.ops.control.values import ABSENT
from tfcompat.runtime.host import interpret
from tfcompat.runtime.steps import Step

Steps = dict[Operation, Step]
InOrder = Callable[[Steps, Container[Tensor]], list[Step]]

_ATTRS = signatures.parse_attrs("Tin: list(type); Tout: list(type); frame: object")
_LOOP = OpDef(
    "LoopFrame",
    signatures.parse_arguments("input: Tin", _ATTRS),
    signatures.parse_arguments("output: Tout", _ATTRS),
    _ATTRS,
    lambda k, inputs, *, frame: frame.run(k, inputs),
    on="host",
    effect="other",
)


def _is(op: Operation, kind: str) -> bool:
    return op.type in (kind, f"Ref{kind}")


def _before(step: Step) -> list[Operation]:
    return [*[tensor.op for tensor in step.inputs], *step.controls]


def _members(steps: Steps) -> list[Steps]:
    """The steps of each outermost loop, its Exits included and its Enters not."""
    depths: dict[Operation, int] = {}  # Of each op's outputs.
    inside: dict[Operation, list[Operation]] = {}  # With their neighbours in the loop.
    for op in sorted(steps, key=lambda op: op._id):
        depth = max([depths.get(other, 0) for other in _before(steps[op])], default=0)
        depths[op] = depth + _is(op, "Enter") - _is(op, "Exit")
        if depth > 0:
            inside[op] = []
    for op in inside:
        for other in _before(steps[op]):
            if other in inside and depths[other] > 0:
                inside[op].append(other)
                inside[other].append(op)
    loops = []
    while inside:
        members, pending = {}, [next(iter(inside))]
        while pending:
            if (op := pending.pop()) in inside:
                members[op] = steps[op]
                pending += inside.pop(op)
        loops.append(members)
    return loops


class _Frame:
    """One iteration is interpreted whole, with ABSENT for dead values, until nothing goes round again."""

    def __init__(self, members: Steps, in_order: InOrder) -> None:
        # An inner loop's Exit has consumers here; ours do not.
        used = {other for step in members.values() for other in _before(step)}
        self.exits = [op for op in members if _is(op, "Exit") and op not in used]
        steps = {op: step for op, step in members.items() if op not in self.exits}
        self.entered = list(
            dict.fromkeys(t for s in members.values() for t in s.inputs if t.op not in members)
        )
        self.awaited = list({c: None for step in members.values() for c in step.controls if c not in members})
        self._constant = [t for t in self.entered if t.op.attrs.get("is_constant", True)]
        steps = collapse_loops(steps, in_order)
        self._carried: dict[Tensor, Tensor] = {}  # What stands for each back edge in the next iteration.
        for op, step in steps.items():
            if _is(op, "Merge"):
                back = [t for t in step.inputs if _is(t.op, "NextIteration")]
                self._carried |= {t: Tensor(t.op, 0, t.dtype) for t in back}
                step = steps[op] = Step(
                    op, [self._carried.get(t, t) for t in step.inputs], step.outputs, step.controls
                )
            step.follows_switch = True
        self.steps = in_order(steps, {*self.entered, *self._carried.values()})

    def run(self, call: Call, inputs: list[Any]) -> list[Any]:
        values: dict[Any, Any] = dict(zip(self.entered, inputs, strict=True))
        later = dict.fromkeys(self.entered, ABSENT) | {t: values[t] for t in self._constant}
        values |= dict.fromkeys(self._carried.values(), ABSENT)
        results, releases = dict.fromkeys(self.exits, ABSENT), [()] * len(self.steps)
        while True:
            interpret(self.steps, releases, call.run, values)
            results |= {op: values[op.inputs[0]] for op in self.exits if values[op.inputs[0]] is not ABSENT}
            if all(values[t] is ABSENT for t in self._carried):
                return list(results.values())
            call.run.check_alive()
            values = later | {stand_in: values[t] for t, stand_in in self._carried.items()}


def collapse_loops(steps: Steps, in_order: InOrder) -> Steps:
    if not any(_is(op, "Enter") for op in steps):
        return steps
    steps = dict(steps)
    for op, step in steps.items():
        if len({t.op.attrs["frame_name"] for t in step.inputs if _is(t.op, "Enter")}) > 1:
            raise errors.InvalidArgumentError(None, op, f"'{op.name}' has inputs from different frames")
    for members in _members(steps):
        frame = _Frame(members, in_order)
        if not frame.exits:
            inner = max(members, key=lambda op: op._id)
            raise errors.InvalidArgumentError(
                None, inner, f"'{inner.name}' is inside a loop, so it cannot be fetched"
            )
        for op in members:
            del steps[op]
        first = frame.exits[0]
        attrs = {"Tin": [t.dtype for t in frame.entered], "Tout": [op.outputs[0].dtype for op in frame.exits]}
        loop = Operation(
            first.body, _LOOP, first.name.rpartition("/")[0], frame.entered, attrs | {"frame": frame}
        )
        loop._id, loop.location = first._id, first.location
        steps[loop] = Step(loop, loop.inputs, loop.outputs, frame.awaited)
        steps[loop].priority = max((step.priority for step in frame.steps), default=0)
        steps |= {
            op: Step(op, [t], members[op].outputs) for op, t in zip(frame.exits, loop.outputs, strict=True)
        }
    return steps
