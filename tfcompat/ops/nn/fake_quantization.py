"""Rounding to the levels of a few bits while staying in floating point, as quantization-aware graphs do."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import emit
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, Spec

_LEVELS = "num_bits: int = 8; narrow_range: bool = False"
_FIXED_RANGE = f"min: float = -6; max: float = 6; {_LEVELS}"
_RANGED = "inputs: float32, min: float32, max: float32"
_HALF = np.float32(0.5)


def _grid(k: Call, low: Array, high: Array) -> tuple[Array, Array, Array]:
    """The ends of the range, moved so that zero is a level, and the step between levels."""
    bits = k.op.attrs["num_bits"]
    if not 2 <= bits <= 16:
        k.fail("num_bits must be between 2 and 16, inclusive")
    first, last = np.float32(k.op.attrs["narrow_range"]), np.float32(2**bits - 1)
    step = k.xp.where(high == low, np.float32(1), (high - low) / (last - first))
    zero = k.xp.floor(k.xp.clip(first - low / step, first, last) + _HALF)
    return (first - zero) * step, (last - zero) * step, step


def _rounded(k: Call, x: Array, low: Array, high: Array) -> Array:
    start, end, step = _grid(k, low, high)
    levels = k.xp.floor((k.xp.clip(x, start, end) - start) / step + _HALF)
    return k.xp.where(high == low, np.float32(0), levels * step + start)


def _routed(k: Call, grad: Array, x: Array, low: Array, high: Array) -> list[Array]:
    """The gradient goes to the input inside the range, and outside it to the end that clipped."""
    start, end, _ = _grid(k, low, high)
    below, above = (x < start) & (high != low), (x > end) & (high != low)
    axes = tuple(range(x.ndim - np.ndim(low)))
    return [grad * ~(below | above), (grad * below).sum(axes), (grad * above).sum(axes)]


def _fixed(k: Call) -> tuple[Array, Array]:
    low, high = np.float32(k.op.attrs["min"]), np.float32(k.op.attrs["max"])
    if not low < high:
        k.fail(f"min has to be smaller than max, was: {low} >= {high}")
    return low, high


op("FakeQuantWithMinMaxArgs", "inputs: float32 -> outputs: float32", _FIXED_RANGE, shape=specs.like_first)(
    lambda k, x: _rounded(k, x, *_fixed(k))
)
op(
    "FakeQuantWithMinMaxArgsGradient",
    "gradients: float32, inputs: float32 -> backprops: float32",
    _FIXED_RANGE,
    shape=lambda grad, x: specs.merge(grad.shape, x.shape),
)(lambda k, grad, x: _routed(k, grad, x, *_fixed(k))[0])


def _register(name: str, rank: int) -> None:
    def shape(x: Spec, low: Spec, high: Spec) -> Shape:
        ends = specs.with_rank(specs.merge(low.shape, high.shape), rank, "min and max")
        if rank and specs.with_rank_at_least(x.shape, 1, "inputs"):
            specs.merge(ends, x.shape and x.shape[-1:])
        return x.shape

    def gradient_shapes(grad: Spec, x: Spec, low: Spec, high: Spec) -> list[Shape]:
        return [specs.merge(grad.shape, shape(x, low, high)), low.shape, high.shape]

    results = "backprops_wrt_input: float32, backprop_wrt_min: float32, backprop_wrt_max: float32"
    op(name, f"{_RANGED} -> outputs: float32", _LEVELS, shape=shape)(_rounded)
    op(f"{name}Gradient", f"gradients: float32, {_RANGED} -> {results}", _LEVELS, shape=gradient_shapes)(
        _routed
    )


_register("FakeQuantWithMinMaxVars", 0)
_register("FakeQuantWithMinMaxVarsPerChannel", 1)


@gradient("FakeQuantWithMinMaxArgs", "FakeQuantWithMinMaxVars", "FakeQuantWithMinMaxVarsPerChannel")
def _gradient(node: Any, grad: Any) -> list[Any]:
    attrs = {name: node.attrs[name] for name in node.op_def.attrs}
    result = emit(f"{node.type}Gradient", grad, *node.inputs, **attrs)
    return list(result) if isinstance(result, tuple) else [result]
