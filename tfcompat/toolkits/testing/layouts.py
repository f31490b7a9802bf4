"""Moves the channels of an image tensor, or of a list with an entry for each axis."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.framework.emit import emit
from tfcompat.framework.tensor import Tensor


def _reordered(value: Any, order: Callable[[int], list[int]]) -> Any:
    if isinstance(value, Tensor):
        return emit("Transpose", value, order(len(value.shape)), name="transpose")
    return [value[axis] for axis in order(len(value))]


def NHWCToNCHW(input_tensor: Any) -> Any:
    return _reordered(input_tensor, lambda rank: [0, rank - 1, *range(1, rank - 1)])


def NCHWToNHWC(input_tensor: Any) -> Any:
    return _reordered(input_tensor, lambda rank: [0, *range(2, rank), 1])
