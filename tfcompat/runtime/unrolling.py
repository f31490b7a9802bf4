"""Finds unrolled recurrences, on which XLA's fusion takes time that grows with the square of their length.

It copies a state's whole chain of elementwise ops into each of its consumers.
"""

from __future__ import annotations

import collections
from collections.abc import Sequence
from typing import Any

from tfcompat.runtime.steps import Step

# Thousands of small kernels run as fast at this level, and compile in half the time.
CPU_OPTIONS = {"xla_backend_optimization_level": 1}
_ELEMENTWISE = frozenset("Add AddV2 AddN Sub Mul Select SelectV2 Identity Reshape Sum".split())
_PRODUCTS = ("MatMul", "BatchMatMul", "BatchMatMulV2", "Conv2D", "Einsum")
_LONG_CHAIN, _MANY_USES, _LINKS = 40, 12, 8


def _shares_a_weight(steps: Sequence[Step]) -> bool:
    """Tells a recurrence from a deep residual network, which needs its fusion."""
    uses: collections.Counter[Any] = collections.Counter()
    for step in steps:
        for tensor in step.inputs if step.op.type in _PRODUCTS else ():
            while tensor.op.type in ("Identity", "ReadVariableOp"):
                tensor = tensor.op.inputs[0]
            uses[tensor] += 1
    return max(uses.values(), default=0) >= _MANY_USES


def chain_breaks(steps: Sequence[Step]) -> set[Step]:
    """The steps after which fusion should stop; none unless the steps hold a long recurrence."""
    lengths: dict[Any, int] = {}
    breaks = set()
    for step in steps:
        if step.op.type in _ELEMENTWISE and step.outputs[0] is not None and step.outputs[0].dtype.is_floating:
            counts = step.op.type not in ("Identity", "Reshape", "Sum")
            length = lengths[step.outputs[0]] = counts + max(lengths.get(t, 0) for t in step.inputs)
            if counts and length % _LINKS == 0:
                breaks.add(step)
    return breaks if max(lengths.values(), default=0) >= _LONG_CHAIN and _shares_a_weight(steps) else set()
