"""Finds the op that JAX cannot lower for a platform, so that it can go to the host."""

from __future__ import annotations

import bisect
from collections.abc import Callable, Sequence
from typing import Any

from tfcompat.framework.call import Untraceable
from tfcompat.runtime import xla
from tfcompat.runtime.executables import Executable
from tfcompat.runtime.steps import Step


def refusal(steps: Sequence[Step], trace: Callable[[Sequence[Step], list[Any]], Executable]) -> Untraceable:
    """`trace(steps, outputs)` traces some first steps of a segment that has failed to lower as a whole."""

    def fails(last: int) -> bool:
        first = steps[: last + 1]
        executable = trace(first, [t for step in first for t in step.outputs if t is not None])
        try:
            executable.lower(None)
        except NotImplementedError:
            return True
        return False

    error = Untraceable(f"JAX cannot lower it for {xla.platform()}")
    error.op = steps[bisect.bisect_left(range(len(steps) - 1), True, key=fails)].op
    return error
