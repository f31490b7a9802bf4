"""TensorFlow 2's gradient of a While takes the first two loop variables for the count and its limit."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

from tfcompat.framework import dtypes
from tfcompat.framework.graph_defs.nodes import Function


def reordered(items: Sequence[Any], count_at: int, limit: Any) -> list[Any]:
    return [items[count_at], limit, *items[:count_at], *items[count_at + 1 :]]


def _rearrange(arguments: Any, count_at: int) -> None:
    *others, limit = map(copy.deepcopy, arguments)
    del arguments[:]
    arguments.extend(reordered(others, count_at, limit))


def lead_with_count(test: Function, step: Function, count_at: int) -> None:
    """Gives a loop's functions a limit, which they only pass on, and moves it and the count to the front."""
    test.argument(dtypes.int32)
    step.result(step.argument(dtypes.int32), dtypes.int32)
    for arguments in (test.proto.signature.input_arg, step.proto.signature.input_arg):
        _rearrange(arguments, count_at)
    _rearrange(step.proto.signature.output_arg, count_at)
