"""Accumulators, which add up gradients until enough have come, and drop those of past steps."""

from __future__ import annotations

import collections
import threading
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.ops.queues import waiting
from tfcompat.ops.queues.objects import SHARING, cell_in, find


class _Accumulator:
    """Keeps a sum and a count for each row of sparse gradients. A dense gradient is all one row."""

    def __init__(self, node: Any) -> None:
        self.attrs, self.changed, self.step = node.attrs, threading.Condition(), 0
        self.clear()

    def clear(self) -> None:
        self.count, self.shape = 0, self.attrs["shape"]
        self.sums: dict[int, Any] = {}
        self.counts: collections.Counter[int] = collections.Counter()

    def add(self, k: Call, step: Array, shape: Any, ids: list[int], rows: Any) -> None:
        if k.op.attrs["dtype"] != self.attrs["dtype"]:
            k.fail(f"The accumulator holds {self.attrs['dtype'].name}, not {k.op.attrs['dtype'].name}")
        with self.changed:
            if step.item() < self.step:
                return
            try:
                self.shape = specs.merge(self.shape, shape)
            except specs.ShapeError:
                k.fail(f"Shape mismatch: expected {specs.show(self.shape)}, got {specs.show(shape)}")
            for id, row in zip(ids, rows, strict=True):
                self.sums[id] = self.sums.get(id, 0) + row
            self.counts.update(ids)
            self.count += 1
            self.changed.notify_all()

    def take(self, k: Call, required: Array) -> tuple[list[int], list[Any], Any]:
        if required.item() <= 0:
            k.fail(f"Argument num_required must be positive, but was {required.item()}")
        with self.changed:
            while not self.changed.wait_for(lambda: self.count >= required.item(), waiting.NAP_SECONDS):
                waiting.check(k)
            ids, is_mean = sorted(self.sums), self.attrs["reduction_type"] == "MEAN"
            taken = (
                ids,
                [self.sums[id] / self.counts[id] if is_mean else self.sums[id] for id in ids],
                self.shape,
            )
            self.step += 1
            self.clear()
            return taken


def _host_op(name: str, arguments: str, attrs: str = "", **options: Any) -> Any:
    no_gradient(name)
    return op(
        name, arguments.replace("HANDLE", "handle: Ref(string)"), attrs, on="host", effect="other", **options
    )


def _handle(k: Call) -> Any:
    k.read(k.own)
    return k.own


_ATTRS = f"dtype: number; shape: shape; {SHARING}; reduction_type: 'MEAN'|'SUM' = 'MEAN'"
for _name in ("ConditionalAccumulator", "SparseConditionalAccumulator"):
    _host_op(
        _name, " -> HANDLE", _ATTRS, shape=lambda: (2,), cell=cell_in("accumulator"), initial=_Accumulator
    )(_handle)


@_host_op("AccumulatorNumAccumulated", "HANDLE -> num_accumulated: int32", shape=specs.scalar)
def _count(k: Call, handle: Any) -> int:
    return find(k, handle, _Accumulator).count


@_host_op("AccumulatorSetGlobalStep", "HANDLE, new_global_step: int64 -> ")
def _set_step(k: Call, handle: Any, step: Array) -> None:
    find(k, handle, _Accumulator).step = step.item()


@_host_op("AccumulatorApplyGradient", "HANDLE, local_step: int64, gradient: dtype -> ", "dtype: number")
def _apply(k: Call, handle: Any, step: Array, gradient: Array) -> None:
    find(k, handle, _Accumulator).add(k, step, gradient.shape, [0], [gradient])


@_host_op(
    "AccumulatorTakeGradient",
    "HANDLE, num_required: int32 -> average: dtype",
    "dtype: number",
    shape=lambda *_: None,
)
def _take(k: Call, handle: Any, required: Array) -> Array:
    return np.asarray(find(k, handle, _Accumulator).take(k, required)[1][0])


@_host_op(
    "SparseAccumulatorApplyGradient",
    "HANDLE, local_step: int64, gradient_indices: int64, gradient_values: dtype, gradient_shape: int64 -> ",
    "dtype: number; has_known_shape: bool",
)
def _apply_rows(
    k: Call, handle: Any, step: Array, ids: Array, rows: Array, shape: Array, *, has_known_shape: bool
) -> None:
    if ids.ndim != 1 or rows.shape[:1] != ids.shape:
        k.fail(f"Expected a vector of indices and a row for each, got shapes {ids.shape} and {rows.shape}")
    count = int(shape[0]) if has_known_shape and shape[0] >= 0 else None
    find(k, handle, _Accumulator).add(k, step, (count, *rows.shape[1:]), ids.tolist(), rows)


@_host_op(
    "SparseAccumulatorTakeGradient",
    "HANDLE, num_required: int32 -> indices: int64, values: dtype, shape: int64",
    "dtype: number",
    shape=lambda *_: [None] * 3,
)
def _take_rows(k: Call, handle: Any, required: Array) -> list[Array]:
    accumulator = find(k, handle, _Accumulator)
    ids, rows, (_, *sizes) = accumulator.take(k, required)
    count = (accumulator.attrs["shape"] or [None])[0]  # TensorFlow does not learn it from the gradients.
    return [
        np.array(ids, np.int64),
        np.reshape(rows, (len(ids), *sizes)),
        np.array([-1 if count is None else count, *sizes]),
    ]
