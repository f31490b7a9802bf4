"""Decides, from how a segment has been used, whether to compile it for a set of shapes."""

from __future__ import annotations

import collections
from collections.abc import Hashable, Sequence

from tfcompat.framework.tensor import Tensor
from tfcompat.runtime import policy, xla
from tfcompat.runtime.steps import Step

_SHAPES_COUNTED = 4096
_NO_WORK = (
    "Identity",
    "NoOp",
    "Const",
    "Assign",
    "AssignVariableOp",
    "ReadVariableOp",
    "PlaceholderWithDefault",
)
_SIZED_BY_DATA = ("Where", "Unique", "DynamicPartition", "NonMaxSuppression")


def _may_keep_changing(tensor: Tensor) -> bool:
    """An unknown batch size is usually steady. An unknown length often is not."""
    sizes = tensor.sizes or ()
    return None in sizes[1:] or (None in sizes and tensor.op.type.startswith(_SIZED_BY_DATA))


class Schedule:
    """`steps` includes those of bodies."""

    def __init__(self, steps: Sequence[Step], inputs: Sequence[Tensor], has_outputs: bool) -> None:
        work = [step for step in steps if step.op.type not in _NO_WORK]
        self.work, lone = len(work), sum(step.op_def.on == "jax" for step in work)
        self.needs_jax = (
            lone * policy.OPS_FOR_A_LONE_OP >= self.work > 0
        )  # Interpreting would save no compiling.
        self._is_heavy = any(step.op.type == "While" or step.op_def.heavy for step in work)
        # Padded batches often have the same length twice by chance, so they are watched for longer.
        changing = [tensor.op.type == "Placeholder" for tensor in inputs if _may_keep_changing(tensor)]
        self.watched = 0 if not changing else 1 if all(changing) else policy.UNSTEADY_USES
        self._uses: collections.Counter[Hashable] = collections.Counter()
        self._allowed: dict[Hashable, int] = {}
        self.never = False
        effects = {step.op_def.effect for step in steps}
        self.patience: float  # How many runs to interpret before the first compilation.
        if not work:
            self.patience = float("inf")
        elif self.needs_jax or self._is_heavy or any("Apply" in step.op.type for step in work):
            self.patience = 0
        elif "assign" in effects and "update" not in effects and not inputs and not has_outputs:
            self.patience = policy.INITIALISER_USES
        else:
            self.patience = policy.LIGHT_USES if len(work) <= policy.LIGHT_OPS else 0

    def be_patient(self, runs: int) -> None:
        """For work that runs often in small pieces, where a compiled call may cost more than it saves."""
        if not self.needs_jax and not self._is_heavy:
            self.patience, self.never = runs, self.work <= policy.LIGHT_OPS

    def is_due(self, key: Hashable, interpreted: int, compilations: int) -> bool:
        if interpreted < self.patience:
            return False
        if self.needs_jax or not (compilations or self.watched):
            return True
        if (
            not compilations and self._uses[key] == interpreted >= self.watched
        ):  # Its shapes are steady after all.
            return True
        return self._uses[key] >= self._allowed.get(key, 1) or not xla.on_cpu()

    def note_interpreted(self, key: Hashable, ops_run: int, elements: int) -> None:
        if len(self._uses) > _SHAPES_COUNTED:
            self._uses, self._allowed = collections.Counter(), {}
        self._uses[key] += 1
        self._allowed[key] = policy.uses_before_compiling(self.work, ops_run, elements)

    def forget(self, key: Hashable) -> None:
        del self._uses[key]
