"""NCCL's sum across towers. The planner turns a sum over devices into a collective."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfcompat.builders import math
from tfcompat.framework.scopes import device


def all_sum(tensors: Sequence[Any]) -> list[Any]:
    """The sum, once on the device of each term."""
    if not tensors:
        raise ValueError("Must pass >0 tensors to all reduce operations")
    sums = []
    for tensor in tensors:
        with device(tensor.device):
            sums.append(math.add_n(list(tensors), name="NcclAllReduce"))
    return sums
