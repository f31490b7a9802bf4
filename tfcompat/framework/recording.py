"""How open tapes hear of ops and variables. None in the stack of tapes hides those below it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from tfcompat.framework import context
from tfcompat.framework.locations import Location, user_location
from tfcompat.framework.operation import Operation


class Recorded:
    """An eager op, with as much of an `Operation` as gradient rules use."""

    __slots__ = ("attrs", "inputs", "op_def", "outputs", "type", "wanted")
    wanted: list[bool]  # While its rule runs: the inputs whose gradients will be used.
    get_attr, _attr_kind = Operation.get_attr, Operation._attr_kind

    def __init__(
        self, op_def: Any, attrs: dict[str, Any], inputs: Sequence[Any], outputs: Sequence[Any]
    ) -> None:
        self.op_def, self.type, self.attrs = op_def, op_def.name, attrs
        self.inputs, self.outputs = inputs, outputs

    @property
    def name(self) -> str:
        return self.type

    @property
    def output_dtypes(self) -> list[Any]:
        return [tensor.dtype for tensor in self.outputs]

    @property
    def location(self) -> Location:
        return user_location()


def open_tapes() -> Iterator[Any]:
    for tape in reversed(context.local.tapes):
        if tape is None:
            return
        yield tape


def record(node: Operation | Recorded) -> None:
    for tape in open_tapes():
        tape.record(node)


def stop_recording() -> contextlib.AbstractContextManager[None]:
    return context.pushed(context.local.tapes, None)
