"""Choosing entries by a condition."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.gradient_tools import like, unbroadcast


def _select_shape(condition: Spec, x: Spec, y: Spec) -> Shape:
    shape = specs.merge(x.shape, y.shape)
    if not condition.shape:
        return shape
    if len(condition.shape) > 1:
        return specs.merge(shape, condition.shape)
    # A vector chooses whole rows.
    if specs.with_rank_at_least(shape, 1, "the choices") and shape:
        specs.merge_sizes(shape[0], condition.shape[0])
    return shape


@op("Select", "condition: bool, t: T, e: T -> output: T", "T: type", shape=_select_shape)
def _select(k: Call, condition: Array, x: Array, y: Array) -> Array:
    return k.xp.where(condition.reshape(condition.shape + (1,) * (x.ndim - condition.ndim)), x, y)


@gradient("Select")
def _select_gradient(node: Any, grad: Any) -> list[Any]:
    condition, nothing = node.inputs[0], raw.ZerosLike(grad)
    return [None, raw.Select(condition, grad, nothing), raw.Select(condition, nothing, grad)]


op(
    "SelectV2",
    "condition: bool, t: T, e: T -> output: T",
    "T: type",
    shape=lambda condition, x, y: specs.broadcast(condition.shape, specs.broadcast(x.shape, y.shape)),
)(lambda k, condition, x, y: k.xp.where(condition, x, y))


@gradient("SelectV2")
def _select_v2_gradient(node: Any, grad: Any) -> list[Any]:
    (condition, x, y), nothing = node.inputs, like(0, grad)
    return [
        None,
        unbroadcast(raw.SelectV2(condition, grad, nothing), x, condition, y),
        unbroadcast(raw.SelectV2(condition, nothing, grad), y, condition, x),
    ]


@op("Where", "input: T -> index: int64", "T: number|bool = bool", shape=lambda x: (None, x.rank), on="host")
def _where(k: Call, x: np.ndarray) -> Array:
    return np.argwhere(x)
