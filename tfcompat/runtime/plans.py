"""Plans one set of fetches and feeds."""

from __future__ import annotations

import functools
from collections.abc import Collection, Sequence
from typing import Any

from tfcompat.framework.body import Body
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor
from tfcompat.runtime.branches import Branches
from tfcompat.runtime.loops import Loop
from tfcompat.runtime.padding import PaddingLoop
from tfcompat.runtime.pruning import Pruned, prune


def plan_steps(
    body: Body,
    results: Sequence[Tensor],
    targets: Sequence[Operation],
    given: Collection[Any],
    timed: bool = False,
    keys_flags: bool = True,
    rewrites: bool = True,
) -> Pruned:
    """A `timed` plan drives its loops from Python, since a compiled loop cannot be stopped.

    With `keys_flags`, each value of a fed flag such as `is_training` gets a function of its own.
    """

    @functools.cache
    def plan_bodies(op: Operation, wanted: frozenset[int]) -> Branches | Loop:
        bodies = (PaddingLoop if op.type == "While" else Branches)(op, wanted, given, plan_bodies)
        if keys_flags and isinstance(bodies, Branches):
            bodies.key_on_flag(given)
        if timed and op.type == "While":
            bodies.host_reason = "the run has a timeout"
        return bodies

    return prune(body, results, targets, given, plan_bodies, rewrites)
