"""Which steps must run on the host, and which values must be known while the others are traced."""

from __future__ import annotations

from collections.abc import Collection, Container, Mapping, Sequence
from typing import Any

from tfcompat.framework import dtypes, specs
from tfcompat.framework.tensor import Tensor
from tfcompat.runtime.steps import Step

_SMALL = 16
# The tracer often knows these results, such as a shape that a loop saved. If not, the plan is cut again.
_OFTEN_KNOWN = ("TensorListGetItem", "TensorListLength", "TensorListConcatV2", "VariableShape")


def is_discrete(tensor: Tensor) -> bool:
    return tensor.dtype.is_integer or tensor.dtype.base_dtype is dtypes.bool


def _host_reason(step: Step, constant: Container[Tensor]) -> str | None:
    if step.op_def.on == "host":
        return "it has no compiled form"
    if step.bodies and step.bodies.host_reason:
        return step.bodies.host_reason
    if step.op.type != "Const":
        # A constant string is harmless while tracing, unless it may be written into a cell.
        stores = step.op_def.effect in ("assign", "update")
        strings = [t for t in step.inputs if stores or t not in constant]
        strings += [t for t in step.outputs if t is not None]
        if any(t.dtype.base_dtype is dtypes.string for t in strings):
            return "it works on strings"
    return None


def _may_be_dead(steps: Sequence[Step]) -> set[Any]:
    """The ops between a Switch and the Merge that joins its sides."""
    if not any(step.op.type in ("Switch", "RefSwitch") for step in steps):
        return set()
    sides: dict[Any, frozenset[Any]] = {}  # By op and by tensor: the sides of Switches that it lies on.
    for step in steps:
        given = [sides.get(key, frozenset()) for key in (*step.inputs, *step.controls)] or [frozenset()]
        is_merge = step.op.type in ("Merge", "RefMerge")
        own = sides[step.op] = (
            frozenset.intersection(*given[: len(step.inputs)]) if is_merge else frozenset().union(*given)
        )
        for side, tensor in enumerate(step.outputs):
            sides[tensor] = own | {(step.inputs[1], side)} if step.op.type in ("Switch", "RefSwitch") else own
    return {step.op for step in steps if sides[step.op]}


def host_steps(
    steps: Sequence[Step],
    fed: Container[Tensor],
    forced: Mapping[Any, str],
    host_lists: Collection[Tensor] = (),
) -> dict[Step, str]:
    """The steps that cannot be traced, each with its reason."""
    constant = {t for step in steps for t in step.inputs if t.op.type == "Const" and t not in fed}
    reasons: dict[Step, str] = {}
    switched = _may_be_dead(steps)
    touching: dict[Tensor, list[Step]] = {}
    for step in steps:
        if step.op in switched:
            step.follows_switch, reasons[step] = True, "it follows a Switch"
        elif reason := forced.get(step.op) or _host_reason(step, constant):
            reasons[step] = reason
        for tensor in _lists(step):
            touching.setdefault(tensor, []).append(step)
    # A list has one form on the host and another under JAX, so all that touch one run on the same side.
    pending = [*host_lists, *[tensor for step in reasons for tensor in _lists(step)]]
    while pending:
        for step in touching.pop(pending.pop(), ()):
            if step not in reasons:
                reasons[step] = "it uses a TensorArray that lives on the host"
                pending += _lists(step)
    return reasons


def _lists(step: Step) -> list[Tensor]:
    return [t for t in (*step.inputs, *step.outputs) if t is not None and t.dtype is dtypes.variant]


class Demands:
    """Follows each static input back to constants and shapes, or to values that must come from earlier."""

    def __init__(
        self,
        steps: Sequence[Step],
        host: Container[Step],
        known: Collection[Tensor],
        opaque: Container[Tensor] = (),
    ) -> None:
        self.fixed = set(known)  # Follows from constants and shapes alone.
        self.from_shapes: set[Tensor] = set()
        for step in steps:
            if step not in host:
                self._classify(step, opaque)
        self.folded: set[Step] = set()  # Evaluated with NumPy while tracing.
        self.needs: dict[Step, list[Tensor]] = {}  # The inputs that each step must know.
        self.keyed: set[Tensor] = set()  # Computed before the segment, and part of its cache key.
        self.demanded: set[Tensor] = set()
        for step in reversed(steps):
            if step not in host:
                self._demand(step, opaque)

    def _classify(self, step: Step, opaque: Container[Tensor]) -> None:
        outputs = [t for t in step.outputs if t is not None and t not in opaque]
        if step.op_def.shape_only or step.bodies or step.op.type in _OFTEN_KNOWN:
            outputs = [t for t in outputs if t.dtype.is_integer]
            self.fixed.update(outputs)
            self.from_shapes.update(outputs)
        elif step.is_pure:
            if all(t in self.fixed for t in step.inputs):
                self.fixed.update(outputs)
            if any(t in self.from_shapes for t in step.inputs) and all(map(self._is_cheap_key, step.inputs)):
                self.from_shapes.update(outputs)

    def _is_cheap_key(self, tensor: Tensor) -> bool:
        size = specs.size(tensor.sizes)
        return tensor in self.fixed or (size is not None and size <= _SMALL and not tensor.is_alias)

    def _demand(self, step: Step, opaque: Container[Tensor]) -> None:
        needs = [step.inputs[position] for position in step.static]
        folds = step.is_pure and not step.op_def.shape_only and step.op.type not in _OFTEN_KNOWN
        if folds and any(t in self.demanded and t not in self.keyed for t in step.outputs):
            self.folded.add(step)
            needs = list(step.inputs)
        if needs:
            self.needs[step] = needs
            self.demanded.update(needs)
            self.keyed.update(
                t for t in needs if t in opaque or not (t in self.fixed or t in self.from_shapes)
            )
