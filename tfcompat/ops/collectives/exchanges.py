"""Ops that every worker runs at the same point. They are host ops, so a failure costs no donated state."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, no_gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.collectives.workers import joined

_EXCHANGE: dict[str, Any] = {"on": "host", "effect": "other"}


@op(
    "WorkersSum", "inputs: T -> sums: T", "T: list(type)", shape=lambda xs: [x.shape for x in xs], **_EXCHANGE
)
def _sum(k: Call, inputs: Sequence[Array]) -> list[Array]:
    if any(x.dtype.kind in "Ob" for x in inputs):
        k.fail("only numbers can be added")
    return joined().sum(inputs)


gradient("WorkersSum")(lambda node, *grads: list(raw.WorkersSum(list(grads))))


def _joined_shape(x: Spec, *, axis: int) -> Shape:
    return None if x.shape is None else tuple(None if i == axis else n for i, n in enumerate(x.shape))


@op("WorkersConcat", "input: T -> output: T", "T: type; axis: int", shape=_joined_shape, **_EXCHANGE)
def _concat(k: Call, x: Array, *, axis: int) -> Array:
    if not 0 <= axis < x.ndim:
        k.fail(f"axis {axis} is not in [0, {x.ndim})")
    rows, workers = np.moveaxis(x, axis, 0), joined()
    if x.dtype != object:
        return np.moveaxis(np.concatenate(workers.gather(rows)), 0, axis)
    lengths = np.concatenate(workers.gather(np.vectorize(len, [np.int64])(rows)))
    text = np.concatenate(workers.gather(np.frombuffer(b"".join(rows.flat), np.uint8))).tobytes()
    strings = [text[end - size : end] for end, size in zip(np.cumsum(lengths), lengths.flat, strict=True)]
    return np.moveaxis(np.array(strings, object).reshape(lengths.shape), 0, axis)


@op("WorkersBroadcast", "input: T -> output: T", "T: type", shape=lambda x: x.shape, **_EXCHANGE)
def _broadcast(k: Call, x: Array) -> Array:
    return _concat(k, x[None], axis=0)[0, ...] if x.dtype == object else joined().broadcast(x)


no_gradient("WorkersBroadcast")
