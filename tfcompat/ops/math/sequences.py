"""Evenly spaced numbers."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.math.common import is_integer


def _length(start: Any, limit: Any, delta: Any) -> int:
    if delta == 0:
        raise ShapeError("Requires delta != 0")
    if start > limit if delta > 0 else start < limit:
        order, sign = ("<=", ">") if delta > 0 else (">=", "<")
        raise ShapeError(f"Requires start {order} limit when delta {sign} 0: {start}/{limit}")
    if is_integer(start):
        return len(range(int(start), int(limit), int(delta)))
    steps = np.ceil(np.abs((limit - start) / delta))
    if not steps < 2.0**63:
        raise ShapeError(f"the range from {start} to {limit} in steps of {delta} has no finite length")
    return int(steps)


def _range_shape(start: Spec, limit: Spec, delta: Spec) -> Shape:
    for name, bound in (("start", start), ("limit", limit), ("delta", delta)):
        specs.with_rank(bound.shape, 0, f"'{name}'")
    values = start.value, limit.value, delta.value
    return (None if any(value is None for value in values) else _length(*values),)


@op(
    "Range",
    "start: Tidx, limit: Tidx, delta: Tidx -> output: Tidx",
    "Tidx: index|floating = int32",
    shape=_range_shape,
    static=["start", "limit", "delta"],
)
def _range(k: Call, start: np.ndarray, limit: np.ndarray, delta: np.ndarray) -> Array:
    if is_integer(start):
        return np.arange(int(start), int(limit), int(delta), dtype=start.dtype)
    # TensorFlow adds `delta` again and again, and its rounding errors add up.
    steps = np.full(_length(start, limit, delta), delta)
    steps[:1] = start
    return steps.cumsum(dtype=start.dtype)


def _linspace_shape(start: Spec, stop: Spec, num: Spec) -> Shape:
    for name, bound in (("start", start), ("stop", stop), ("num", num)):
        specs.with_rank(bound.shape, 0, f"'{name}'")
    count = num.integer()
    if count is not None and count <= 0:
        raise ShapeError(f"Requires num > 0: {count}")
    return (count,)


@op(
    "LinSpace",
    "start: T, stop: T, num: Tidx -> output: T",
    "T: bfloat16|float32|float64; Tidx: index = int32",
    shape=_linspace_shape,
    static=["num"],
)
def _linspace(k: Call, start: Array, stop: Array, num: np.ndarray) -> Array:
    gaps = int(num) - 1
    if not gaps:
        return start[None]
    step = (stop - start) / start.dtype.type(gaps)
    return k.xp.concatenate([start + step * k.xp.arange(gaps).astype(start.dtype), stop[None]])


no_gradient("Range", "LinSpace")
