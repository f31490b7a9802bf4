"""Which Enter/Exit loop each op of a plan runs in."""

from __future__ import annotations

import graphlib
from collections.abc import Iterator, Mapping
from typing import Any

from tfcompat.framework.operation import Operation
from tfcompat.runtime.imported.structure import Frame, Unstructured, kind_of
from tfcompat.runtime.steps import Step


def _ordered(before: Mapping[Any, list[Any]]) -> Iterator[Any]:
    try:
        yield from graphlib.TopologicalSorter(before).static_order()
    except graphlib.CycleError:
        raise Unstructured("a loop depends on its own result") from None


class Nesting:
    """An Enter and an Exit count as outside their loop. Names cannot tell loops apart after two imports."""

    def __init__(self, steps: Mapping[Operation, Step]) -> None:
        made = {t for step in steps.values() for t in step.outputs}
        before: dict[Any, list[Any]] = {
            op: [t.op for t in step.inputs if t in made and not _is_back_edge(op, t.op)]
            + [control for control in step.controls if control in steps]
            for op, step in steps.items()
        }
        self.top = Frame(None)
        self._same: dict[Frame, Frame] = {}
        runs_in: dict[Operation, Frame] = {}
        gives_to: dict[Operation, Frame] = {}
        for op in _ordered(before):
            frames = [gives_to[other] for other in before[op]] or [self.top]
            frame = runs_in[op] = gives_to[op] = max(frames, key=lambda frame: frame.depth)
            for other in frames:
                if other.depth == frame.depth:
                    self._join(frame, other)
            if kind_of(op) == "Enter":
                gives_to[op] = Frame(frame)
            elif kind_of(op) == "Exit":
                if frame.parent is None:
                    raise Unstructured("an Exit is outside any loop")
                gives_to[op] = frame.parent

        self.homes: dict[Operation, Frame] = {}
        for op in steps:
            frame = self._find(runs_in[op])
            if frame.parent is not None:
                frame.parent = self._find(frame.parent)
                if kind_of(op) == "Exit":
                    before.setdefault(frame, []).extend(before[op])
                    before[op] = [frame]
                    frame.exits.append(op)
                    frame = frame.parent
            if frame is not self.top:
                before.setdefault(frame, []).append(op)
            self.homes[op] = frame
        # Each frame comes after all that runs in it, and before its Exits.
        self.order: list[Operation | Frame] = list(_ordered(before))

    def _find(self, frame: Frame) -> Frame:
        root = frame
        while root in self._same:
            root = self._same[root]
        while frame is not root:
            self._same[frame], frame = root, self._same[frame]
        return root

    def _join(self, one: Frame | None, other: Frame | None) -> None:
        while one is not None and other is not None:
            one, other = self._find(one), self._find(other)
            if one is other:
                return
            self._same[other] = one
            one, other = one.parent, other.parent


def _is_back_edge(op: Operation, source: Operation) -> bool:
    return kind_of(op) == "Merge" and kind_of(source) == "NextIteration"
