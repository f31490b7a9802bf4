"""Repeats a run that is one compiled call, without the bookkeeping that other plans need."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework.tensor import Tensor
from tfcompat.runtime.fetches import feed_value
from tfcompat.runtime.programs import CompiledSegment, Program
from tfcompat.runtime.store import Store


class Shortcut:
    """Serves feeds of the shapes that the segment was last called with, while its cells keep their kinds."""

    def __init__(self, program: Program, call: Any, feeds: dict[Tensor, Any], inputs: list[Tensor]) -> None:
        self._program = program
        self._segment: Any = program.segments[0]
        self._feeds = [(tensor, value.shape, value.dtype) for tensor, value in feeds.items()]
        places = {tensor: place for place, tensor in enumerate(feeds)}
        self._order = [places[tensor] for tensor in inputs]
        _, self._executable, self._cells, self._kinds, self._constants = call

    @classmethod
    def of(cls, program: Program, feeds: dict[Tensor, Any], results: Sequence[Tensor]) -> Shortcut | None:
        segment = program.segments[0] if len(program.segments) == 1 else None
        if not isinstance(segment, CompiledSegment) or (call := segment.last_call) is None:
            return None
        inputs = segment.plain_inputs()
        if inputs is None or not all(x in feeds and feeds[x].dtype != object for x in inputs):
            return None
        outputs = set(segment.outputs)
        is_plain = all(x in outputs and not x.is_alias and x.dtype.is_numpy_compatible for x in results)
        is_same = call[0] == [feeds[x].shape for x in inputs]  # The last call may have been another run's.
        return cls(program, call, feeds, inputs) if is_plain and is_same else None

    def run(self, store: Store, given: Any) -> dict[Tensor, Any] | None:
        """The segment's outputs, or None, having done nothing, if the run must go the long way."""
        arrays = []
        for value, (tensor, shape, dtype) in zip(given, self._feeds):
            if type(value) is not np.ndarray or value.dtype is not dtype:
                value = feed_value(tensor, value)
            if value.shape != shape:
                return None
            arrays.append(value)
        with store.lock:
            if [cell.kind for cell in self._cells] != self._kinds:
                return None
            results = self._executable.start(self._cells, [arrays[i] for i in self._order] + self._constants)
        self._program.runs += 1
        return dict(zip(self._segment.outputs, self._segment.finish(self._executable, results)))
