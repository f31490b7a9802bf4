"""Traces steps for a mesh: marks each equation with its device, and lets devices check side by side."""

from __future__ import annotations

from collections.abc import Container, Hashable, Sequence
from typing import Any

from tfcompat.framework.call import Array
from tfcompat.ops.backend import jnp
from tfcompat.runtime.lowering import Trace
from tfcompat.runtime.spmd.meshes import Place, marking, place_of
from tfcompat.runtime.steps import Step


class MeshTrace(Trace):
    """A device's writes wait only for its own checks, until it uses another's work or gets a second turn.

    One chain of checks through all the towers would make each wait for the one before it.
    """

    def __init__(self, cells: dict[Hashable, Any], outer_ok: Array | None = None) -> None:
        super().__init__(cells, outer_ok)
        self._common = outer_ok
        self._own: dict[Place, Array] = {}  # For devices with checks that the others have not heard of.
        self._after: dict[Any, Place] = {}  # The ops that ran after such checks.
        self._enclosing: Place | None = None
        self._latest: Place | None = None

    def _share_checks(self) -> None:
        if self._own:
            with marking(None):
                flags = [*self._own.values(), *([] if self._common is None else [self._common])]
                self._common = jnp.stack(flags).all()
            self._own, self._after = {}, {}

    def _must_hear(self, step: Step, place: Place | None) -> bool:
        if place is None and (step.op_def.effect or step.bodies):
            return True
        if place in self._own and place != self._latest:
            return True
        # The edges that keep a function's program order join the towers only because they were built in turn.
        controls = step.op.made_after if step.op.graph.building_function else step.controls
        return any(self._after.get(op, place) != place for op in (*[t.op for t in step.inputs], *controls))

    def run_steps(self, steps: Sequence[Step], folded: Container[Step], values: dict[Any, Any]) -> None:
        enclosing = self._enclosing
        for step in steps:
            place = self._enclosing = place_of(step.op.device) or enclosing
            if self._own and self._must_hear(step, place):
                self._share_checks()
            before = self.ok = self._common if place is None else self._own.get(place, self._common)
            self._latest = place or self._latest
            others = dict(self._own)
            with marking(place):
                super().run_steps([step], folded, values)
            if self.ok is not before:
                if place is None:
                    self._common = self.ok
                    self._share_checks()
                else:
                    self._own[place] = self.ok
            if step.bodies and any(others.get(p) is not ok for p, ok in self._own.items() if p != place):
                self._share_checks()  # A call held other devices' checks.
            if place in self._own:
                self._after[step.op] = place
        self._enclosing = enclosing
        # What the caller makes of `ok` now must not count as a check of its own.
        self.ok = self._common if enclosing is None else self._own.get(enclosing, self._common)
