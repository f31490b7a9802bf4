"""One planned body of a branch, loop or call, which can be traced or run from Python."""

from __future__ import annotations

import functools
from collections.abc import Collection, Sequence
from typing import Any

from tfcompat.framework.body import Body
from tfcompat.framework.call import Call, Ref
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor
from tfcompat.ops.control.values import ABSENT
from tfcompat.runtime.demands import Demands, host_steps, is_discrete
from tfcompat.runtime.executables import every_step
from tfcompat.runtime.host import HostCall
from tfcompat.runtime.lowering import Trace
from tfcompat.runtime.programs import Program
from tfcompat.runtime.pruning import PlanBodies, prune
from tfcompat.runtime.spmd.meshes import places_of


class Inner:
    patience = 0  # The runs for which Python interprets it.

    def __init__(self, body: Body, wanted: Sequence[int], plan_bodies: PlanBodies) -> None:
        self.body = body
        pruned = prune(
            body, [body.results[i] for i in wanted], body.effects, set(body.parameters), plan_bodies
        )
        self.steps, self.results, self.sources, self.awaited = (
            pruned.steps,
            pruned.results,
            pruned.sources,
            pruned.awaited,
        )

    def analyse(self, fed: Collection[Tensor]) -> None:
        """Finds why the body cannot be traced, or else which sources must be known to trace it."""
        varying = set(self.body.parameters) if self.body.kind == "loop" else set()
        known = [t for t in self.sources if t not in varying and (is_discrete(t) or t.sizes == ())]
        host = host_steps(self.steps, fed, {})
        demands = Demands(self.steps, host, known)
        self.folded, self.static = demands.folded, [t for t in known if t in demands.demanded]
        reasons = [f"its body holds {step.op.type} '{step.op.name}', and {why}" for step, why in host.items()]
        reasons += sorted(f"a shape in its body depends on the value of '{t.name}'" for t in demands.keyed)
        updated = [step.op for step in every_step(self.steps) if step.priority]
        if self.body.is_control_flow and len(places_of(updated)) > 1:
            reasons.append("its body updates variables on several devices")  # So the body gets a mesh.
        self.host_reason = reasons[0] if reasons else None

    @functools.cached_property
    def program(self) -> Program:
        program = Program(self.steps, self.sources, self.results)
        if self.patience:
            program.be_patient(self.patience)
        return program

    def drive(self, call: HostCall, values: dict[Any, Any]) -> list[Any]:
        self.program.run_in(call.run, values)
        return self._collect(call, values)

    def trace(self, trace: Trace, values: dict[Any, Any]) -> list[Any]:
        trace.run_steps(self.steps, self.folded, values)
        return self._collect(trace, values)

    def _collect(self, call: Call, values: dict[Any, Any]) -> list[Any]:
        return [ABSENT if t is None else settled(call, values[t]) for t in self.results]


def settled(call: Call, value: Any) -> Any:
    """A value that leaves its body or starts a loop is no longer an alias."""
    return call.read(value) if type(value) is Ref else value


class Bodies:
    """What the planner asks about an op with bodies. `used` lists the op's inputs that they need."""

    def __init__(
        self, op: Operation, inners: list[Inner], leading: list[int], fed: Collection[Tensor]
    ) -> None:
        self.op, self.inners = op, inners
        for inner in inners:
            inner.analyse(fed)
        captured = op.attrs["captured"]
        first = len(op.inputs) - len(captured)
        sources = {t for inner in inners for t in inner.sources}
        self.used = leading + [first + i for i, tensor in enumerate(captured) if tensor in sources]
        self._captured = [tensor for tensor in captured if tensor in sources]
        static = {t for inner in inners for t in inner.static}
        self.static = [len(leading) + i for i, tensor in enumerate(self._captured) if tensor in static]
        self.awaited = list(dict.fromkeys(other for inner in inners for other in inner.awaited))
        self.host_reason = next((inner.host_reason for inner in inners if inner.host_reason), None)
        steps = [step for inner in inners for step in inner.steps]
        self.priority = max((step.priority for step in steps), default=0)
        self.has_effects = any(
            s.bodies.has_effects if s.bodies else s.op_def.cell and not s.op_def.effect for s in steps
        )
        self._output_count = len(op.outputs)

    def captured_values(self, inputs: list[Any]) -> dict[Any, Any]:
        return dict(zip(self._captured, inputs[len(inputs) - len(self._captured) :], strict=True))

    def spread(self, positions: Sequence[int], results: Sequence[Any]) -> list[Any]:
        """One value for each output of the op."""
        outputs: list[Any] = [ABSENT] * self._output_count
        for position, result in zip(positions, results, strict=False):
            outputs[position] = result
        return outputs
