"""Compiles one loop for many lengths, while the ops around it are interpreted.

Its lists are padded to a power of two and its length is a value, so a new length is not a new shape.
"""

from __future__ import annotations

import copy
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes
from tfcompat.framework.call import Call
from tfcompat.framework.tensor import Tensor
from tfcompat.ops.backend import jax
from tfcompat.ops.control.values import ABSENT, DenseList, HostList, Leaf
from tfcompat.runtime import policy
from tfcompat.runtime.bodies import settled
from tfcompat.runtime.counting import Count
from tfcompat.runtime.demands import Demands
from tfcompat.runtime.host import HostCall
from tfcompat.runtime.loops import Loop
from tfcompat.runtime.lowering import Trace
from tfcompat.runtime.programs import CompiledSegment, Program
from tfcompat.runtime.staging import Stage
from tfcompat.runtime.steps import Step

_LEAST_CAPACITY = 64
_COUNTS_KEPT = 1024


def _capacity(size: int) -> int:
    return max(_LEAST_CAPACITY, 1 << (size - 1).bit_length())


def _padded(value: HostList | DenseList) -> Any:
    """The list with its size as an array, or as it is if its items do not stack."""
    if isinstance(value, DenseList):
        return DenseList(
            np.asarray(value.size, np.int32), value.capacity, value.item, value.buffers, value.shared
        )
    size, written = np.asarray(len(value.items), np.int32), [x for x in value.items if x is not None]
    if not written:
        return DenseList(size, _capacity(int(size)))
    if any(type(x) is not np.ndarray or x.shape != written[0].shape or x.dtype == object for x in written):
        return value
    rows = np.zeros((_capacity(int(size)), *written[0].shape), written[0].dtype)
    for index, item in enumerate(value.items):
        if item is not None:
            rows[index] = item
    return DenseList(size, len(rows), Leaf(rows.shape[1:], rows.dtype), (rows,), (False,))


def _unpadded(value: Any) -> Any:
    if not isinstance(value, DenseList):
        return value
    return DenseList(int(value.size), value.capacity, value.item, value.buffers, value.shared)


def _is_history(tensor: Tensor) -> bool:
    return tensor.op.type == "While" and tensor.value_index > len(tensor.op.attrs["body"].parameters)


class _WithCapacity(Loop):
    """The same loop with one more input: how many iterations' values it may have to save."""

    def drive(self, call: HostCall, inputs: list[Any]) -> list[Any]:
        return super().drive(call, [_unpadded(value) for value in inputs[:-1]])

    def trace(self, trace: Trace, inputs: list[Any]) -> list[Any]:
        return self.trace_counted(trace, inputs[:-1], lambda *_: Count(int(inputs[-1]), False, {}))


class PaddingLoop(Loop):
    _segment: CompiledSegment | None = None

    def drive(self, call: HostCall, inputs: list[Any]) -> list[Any]:
        step = call.step
        is_plain = self.host_reason is None and (call.run.compile_mode or policy.compile_mode) == "auto"
        # A history that the interpreter made holds shapes, which must not be stacked into arrays.
        if not is_plain or any(
            value is ABSENT or (type(value) is HostList and _is_history(tensor))
            for tensor, value in zip(step.inputs, inputs, strict=True)
        ):
            return super().drive(call, inputs)
        segment = self._segment or self._plan(step)
        capacity = self._capacity(call, inputs) if self.saves else _LEAST_CAPACITY
        if capacity is None or segment.replacement is not None:
            return super().drive(call, inputs)
        given = [_padded(value) if type(value) in (HostList, DenseList) else value for value in inputs]
        (lone,) = segment.steps
        values = dict(zip(lone.inputs, [*given, np.asarray(capacity)], strict=True))
        segment.run(call.run, values)
        return [ABSENT if key is None else _unpadded(values[key]) for key in lone.outputs]

    def _plan(self, step: Step) -> CompiledSegment:
        lone = Step(step.op, [*step.inputs, Tensor(step.op, 0, dtypes.int64)], step.outputs)
        lone.bodies = copy.copy(self)
        lone.bodies.__class__, lone.bodies.static = _WithCapacity, [*self.static, len(step.inputs)]
        outputs = [tensor for tensor in step.outputs if tensor is not None]
        segment = CompiledSegment(Stage(False, [lone]), outputs, Program((), (), ()), Demands([lone], (), ()))
        segment.schedule.patience, segment.schedule.watched = policy.UNSTEADY_USES, 0
        self._capacities: dict[Hashable, int | None] = {}
        self._segment = segment
        return segment

    def _capacity(self, call: Call, inputs: Sequence[Any]) -> int | None:
        """Counts from integer scalars and shapes alone, so that the answer can be kept by those."""
        seen, key = [], []
        for value in [settled(call, x) for x in inputs[: len(self.carried)]] + list(
            inputs[len(self.carried) :]
        ):
            is_array = type(value) is np.ndarray and value.dtype != object
            is_counter = is_array and value.size == 1 and value.dtype.kind in "iub"
            key.append((value.shape, value.item() if is_counter else None) if is_array else None)
            seen.append(
                value if is_counter else jax.ShapeDtypeStruct(value.shape, value.dtype) if is_array else None
            )
        if (known := tuple(key)) not in self._capacities:
            if len(self._capacities) >= _COUNTS_KEPT:
                self._capacities = {}
            count = self.count(seen[: len(self.carried)], self.captured_values(seen), True)
            self._capacities[known] = count and _capacity(count.iterations)
        return self._capacities.get(known)
