"""Set operations on sizes and axes, as in TensorFlow's tensordot and its checks of a loss's weights.

On data they need the host, since values decide their shapes. On sizes they can run while tracing.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from tfcompat.framework.tensor import Tensor
from tfcompat.runtime.steps import Step

_SET_OPS = ("ListDiff", "DenseToDenseSetOperation")
_MOST_FOLLOWED = 64


def _follow_from_shapes(tensors: Sequence[Tensor]) -> bool:
    pending = list(tensors)
    for _ in range(_MOST_FOLLOWED):
        if not pending:
            return True
        tensor = pending.pop()
        op = tensor.op
        if not tensor.dtype.is_integer and not tensor.dtype.is_bool:
            return False
        if op.op_def.is_stateful or op.op_def.on != "any" or "captured" in op.attrs:
            return False
        if not op.op_def.shape_only:
            pending += op.inputs
    return False


def trace_if_on_shapes(step: Step) -> None:
    if step.op.type in _SET_OPS and _follow_from_shapes(step.inputs):
        step.op_def, step.is_pure = dataclasses.replace(step.op_def, on="any"), True
        step.static = list(range(len(step.inputs)))
