"""Staging areas: queues that the ops name by attrs instead of a handle, and that never close."""

from __future__ import annotations

import math
import time
from typing import Any

import numpy as np

from tfcompat.framework import errors, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.ops.queues import waiting
from tfcompat.ops.queues.buffers import Element, Fifo
from tfcompat.ops.queues.objects import SHARING, cell_in


def _bytes_of(element: Element) -> int:
    return sum(array.nbytes for array in element)


class _Area(Fifo):
    kind = "StagingArea"

    def __init__(self, op: Any) -> None:
        super().__init__(op)
        self.capacity, self.memory_limit = self.capacity or math.inf, op.attrs["memory_limit"]

    def has_room(self, element: Element) -> bool:
        if self.memory_limit and sum(map(_bytes_of, (element, *self.items))) > self.memory_limit:
            return False
        return super().has_room(element)

    def clear(self) -> None:
        with self.lock:
            self.items.clear()
            self._flush()


def _area_op(name: str, arguments: str, shape: Any = None) -> Any:
    no_gradient(name)
    attrs = f"capacity: int = 0; memory_limit: int = 0; dtypes: list(type); {SHARING}"
    return op(
        name, arguments, attrs, shape=shape, on="host", effect="other", cell=cell_in("stage"), initial=_Area
    )


def _unknown_shapes(*_: Any, dtypes: Any) -> list[None]:
    return [None] * len(dtypes)


@_area_op("Stage", "values: dtypes -> ")
def _stage(k: Call, values: list[Array]) -> None:
    area, element = k.read(k.own), tuple(map(np.array, values))
    if 0 < area.memory_limit < _bytes_of(element):
        k.fail(
            f"Attempted to insert tensors with combined size of '{_bytes_of(element)}' bytes into Staging"
            f" Area with a memory limit of '{area.memory_limit}'.",
            errors.ResourceExhaustedError,
        )
    area.enqueue(k, [element])


@_area_op("Unstage", " -> values: dtypes", _unknown_shapes)
def _unstage(k: Call) -> Element:
    return k.read(k.own).dequeue(k, 1)[0]


@_area_op("StagePeek", "index: int32 -> values: dtypes", _unknown_shapes)
def _peek(k: Call, position: Array) -> list[Array]:
    area, index = k.read(k.own), position.item()
    if index < 0:
        k.fail(f"The index must not be negative, got {index}")
    while True:
        with area.lock:
            if index < len(area.items):
                return [array.copy() for array in area.items[index]]
        waiting.check(k)
        time.sleep(waiting.NAP_SECONDS / 10)


@_area_op("StageSize", " -> size: int32", specs.scalar)
def _size(k: Call) -> int:
    return len(k.read(k.own).items)


@_area_op("StageClear", " -> ")
def _clear(k: Call) -> None:
    k.read(k.own).clear()
