"""Cuts a plan into as few stages as its edges allow, on the host and compiled by turns."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Container, Mapping, Sequence
from typing import Any

from tfcompat.framework import dtypes
from tfcompat.framework.tensor import Tensor
from tfcompat.runtime.demands import Demands, host_steps
from tfcompat.runtime.steps import Step


@dataclasses.dataclass
class Stage:
    on_host: bool
    steps: list[Step] = dataclasses.field(default_factory=list)
    reasons: dict[Any, str] = dataclasses.field(default_factory=dict)  # By the op that made the cut.


def touches_state(step: Step) -> bool:
    if step.op.type == "Identity":
        return False
    if step.bodies and step.bodies.has_effects:
        return True
    return any(t.is_alias or (t.dtype is dtypes.resource and not _is_writer(t)) for t in step.inputs)


def _is_writer(tensor: Tensor) -> bool:
    """Nothing reads a summary writer back, so its ops need no order against those of variables."""
    return tensor.op.type == "SummaryWriter"


def _pull_to_host(
    steps: Sequence[Step], host: dict[Step, str], demands: Demands, constants: Container[Tensor]
) -> None:
    """Index arithmetic between feeds and host ops is not worth a segment of its own."""
    made_here = {t for step in steps for t in step.outputs}
    near: set[Tensor] = set()
    constant: set[Tensor] = set()
    cheap = set()
    for step in steps:
        if step.is_pure and step not in host and not touches_state(step):
            if all(t in constants or t in constant for t in step.inputs):
                constant.update(step.outputs)
                cheap.add(step)
            elif all(t in near or t not in made_here for t in step.inputs) and not any(
                t is not None and (t.dtype.is_floating or t.dtype.is_complex) for t in step.outputs
            ):
                cheap.add(step)
        if step in host or step in cheap:
            near.update(step.outputs)
    wanted = set(demands.keyed)
    for step in reversed(steps):
        if step in cheap and any(t in wanted for t in step.outputs):
            host[step] = ""
        if step in host:
            wanted.update(step.inputs)


def _computes_nothing(step: Step, demands: Demands) -> bool:
    return step.op.type in ("Const", "Identity", "NoOp") and all(
        t is not None and t.dtype is dtypes.bool and t not in demands.demanded for t in step.outputs
    )


def cut(
    steps: Sequence[Step],
    sources: Collection[Tensor],
    constants: Collection[Tensor],
    forced: Mapping[Any, str],
    opaque: Container[Tensor],
) -> tuple[list[Stage], Demands]:
    host = host_steps(steps, sources, forced, [t for t in sources if t.dtype is dtypes.variant])
    demands = Demands(steps, host, constants, opaque)
    _pull_to_host(steps, host, demands, constants)

    # Even numbers are on the host. Steps that touch state keep their order across stages.
    numbers: dict[Any, int] = {}
    stages: dict[int, Stage] = {}
    last_touch = last_write = last_logged = 0
    for step in steps:
        before = [*step.controls, *[t.op for t in step.inputs if t not in sources]]
        number = max([numbers.get(op, 0) for op in before], default=0)
        touches = touches_state(step)
        if touches:
            number = max(number, last_touch if step.priority else last_write)
        logs = any(map(_is_writer, step.inputs))
        if logs:
            number = max(number, last_logged)
        reason = host.get(step)
        if reason is None:
            for tensor in demands.needs.get(step, ()):
                if (
                    tensor in demands.keyed
                    and tensor not in sources
                    and numbers.get(tensor.op, 0) >= max(number, 1)
                ):
                    number, reason = (
                        numbers[tensor.op] + 1,
                        f"a shape depends on the value of '{tensor.name}'",
                    )
        # A step that only reports that a host op has run is not worth a segment of its own.
        trails = number > 0 and number % 2 == 0 and _computes_nothing(step, demands)
        on_host = step in host or trails
        number += number % 2 == on_host
        numbers[step.op] = number
        last_logged = number if logs else last_logged
        if touches:
            last_touch = max(last_touch, number)
            last_write = number if step.priority else last_write
        stage = stages.setdefault(number, Stage(on_host))
        stage.steps.append(step)
        if reason:
            stage.reasons[step.op] = reason
    return [stages[number] for number in sorted(stages)], demands
