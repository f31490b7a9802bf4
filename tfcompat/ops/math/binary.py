"""Elementwise arithmetic on two or more tensors."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import errors, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, no_gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.array import sliding
from tfcompat.ops.backend import is_known, lax
from tfcompat.ops.gradient_tools import like, takes_slices, unbroadcast
from tfcompat.ops.math.common import binary, binary_gradient, is_integer, masked, truncated_quotient

_LARGEST_UNROLLED_POWER = 8


def _add(k: Call, x: Array, y: Array) -> Array:
    if x.dtype == object:  # A bare bytes result would lose its trailing zeros on becoming an array.
        return np.add(x, y, out=np.empty(np.broadcast_shapes(x.shape, y.shape), object))
    return k.xp.add(x, y)


def _has_no_nan(y: Array) -> bool:
    return is_integer(y) or (is_known(y) and not np.isnan(y).any())


# TensorFlow 1.15 keeps a NaN in `x` and passes over one in `y`.
def _maximum(k: Call, x: Array, y: Array) -> Array:
    return k.xp.maximum(x, y) if _has_no_nan(y) else k.xp.where(x < y, y, x)


def _minimum(k: Call, x: Array, y: Array) -> Array:
    return k.xp.minimum(x, y) if _has_no_nan(y) else k.xp.where(y < x, y, x)


binary("Add", "number|string", _add)
binary("AddV2", "number", "add")
binary("Sub", "number", "subtract")
binary("Mul", "number", "multiply")
binary("Maximum", "real", _maximum)
binary("Minimum", "real", _minimum)
binary("Atan2", "floating", "arctan2", inputs="y: T, x: T")
op("NextAfter", "x1: T, x2: T -> output: T", "T: float32|float64 = float32", shape=specs.broadcasting)(
    lambda k, x1, x2: k.xp.nextafter(x1, x2)
)
binary_gradient("Add AddV2", lambda g, x, y, z: g, lambda g, x, y, z: g)
binary_gradient("Sub", lambda g, x, y, z: g, lambda g, x, y, z: -g)
binary_gradient("Mul", lambda g, x, y, z: g * y, lambda g, x, y, z: g * x)
binary_gradient(
    "Atan2", lambda g, y, x, z: x * (g / (x * x + y * y)), lambda g, y, x, z: -y * (g / (x * x + y * y))
)
binary_gradient("NextAfter", lambda g, x, y, z: g, lambda g, x, y, z: raw.ZerosLike(g))
# At a tie the first input takes the whole gradient.
binary_gradient("Maximum", lambda g, x, y, z: masked(x >= y, g), lambda g, x, y, z: masked(~(x >= y), g))
binary_gradient("Minimum", lambda g, x, y, z: masked(x <= y, g), lambda g, x, y, z: masked(~(x <= y), g))


def _squared_difference(k: Call, x: Array, y: Array) -> Array:
    difference = k.xp.subtract(x, y)
    return difference * (difference.conj() if x.dtype.kind == "c" else difference)


binary("SquaredDifference", "inexact|index", _squared_difference)
binary_gradient("SquaredDifference", lambda g, x, y, z: 2 * g * (x - y), lambda g, x, y, z: 2 * g * (y - x))


def _check_divisor(k: Call, x: Array, y: Array) -> None:
    if is_integer(y) and x.size:
        # TensorFlow reports the same fault under another class for the ops named Truncate*.
        error = errors.InternalError if k.op.type.startswith("Truncate") else errors.InvalidArgumentError
        k.check((y != 0).all(), "Integer division by zero", error=error)


def _divide(k: Call, x: Array, y: Array) -> Array:
    if not is_integer(x):
        return k.xp.divide(x, y)
    _check_divisor(k, x, y)
    return truncated_quotient(k, x, y)


def _floor_divide(k: Call, x: Array, y: Array) -> Array:
    _check_divisor(k, x, y)
    # TensorFlow floors the rounded quotient, so 1 // 0.1 is 10 where NumPy says 9.
    return k.xp.floor_divide(x, y) if is_integer(x) else k.xp.floor(k.xp.divide(x, y))


def _floor_mod(k: Call, x: Array, y: Array) -> Array:
    _check_divisor(k, x, y)
    return k.xp.mod(x, y)


def _truncate_mod(k: Call, x: Array, y: Array) -> Array:
    _check_divisor(k, x, y)
    return k.xp.fmod(x, y)


binary("Div", "number", _divide)
binary("RealDiv", "number", _divide)
binary("TruncateDiv", "number", _divide)  # TensorFlow 1.15 does not round floats here.
binary("FloorDiv", "real", _floor_divide)
binary("FloorMod", "real", _floor_mod)
binary("Mod", "floating|index", _truncate_mod)
binary("TruncateMod", "floating|index", _truncate_mod)
binary_gradient("Div RealDiv", lambda g, x, y, z: g / y, lambda g, x, y, z: g * (-z / y))
binary_gradient("FloorMod", lambda g, x, y, z: g, lambda g, x, y, z: -g * (x // y))
no_gradient("FloorDiv", "TruncateDiv")


def _zero_where(k: Call, zero: Array, result: Array) -> Array:
    return k.xp.where(zero == 0, np.zeros((), result.dtype), result)


binary("DivNoNan", "inexact", lambda k, x, y: _zero_where(k, y, k.xp.divide(x, y)))
binary("MulNoNan", "inexact", lambda k, x, y: _zero_where(k, y, k.xp.multiply(x, y)))
binary("Xdivy", "inexact", lambda k, x, y: _zero_where(k, x, k.xp.divide(x, y)))
binary("Xlogy", "inexact", lambda k, x, y: _zero_where(k, x, k.xp.multiply(x, k.xp.log(y))))


def _is_nonzero(x: Any) -> Any:
    return raw.Cast(raw.NotEqual(x, like(0, x)), DstT=x.dtype)


binary_gradient("DivNoNan", lambda g, x, y, z: raw.DivNoNan(g, y), lambda g, x, y, z: g * raw.DivNoNan(-z, y))
binary_gradient("MulNoNan", lambda g, x, y, z: raw.MulNoNan(g, y), lambda g, x, y, z: raw.MulNoNan(x, g))
binary_gradient(
    "Xdivy", lambda g, x, y, z: g * raw.Xdivy(_is_nonzero(x), y), lambda g, x, y, z: g * raw.Xdivy(-x, y * y)
)
binary_gradient(
    "Xlogy", lambda g, x, y, z: g * raw.Xlogy(_is_nonzero(x), y), lambda g, x, y, z: g * raw.Xdivy(x, y)
)


def _small_whole_number(y: Array) -> int | None:
    if not is_known(y) or y.ndim or y.dtype.kind == "c":
        return None
    value = float(y)
    return int(value) if value.is_integer() and abs(value) <= _LARGEST_UNROLLED_POWER else None


def _by_squaring(x: np.ndarray, exponent: int) -> Array:
    if exponent < 2:
        return x if exponent else np.ones_like(x)
    half = _by_squaring(x, exponent // 2)
    return half * half * x if exponent % 2 else half * half


def _traced_integer_power(k: Call, x: Array, y: Array) -> Array:
    """jax.numpy looks at only six bits of the exponent, which is wrong for bases that wrap around."""
    result = k.xp.ones(np.broadcast_shapes(x.shape, y.shape), x.dtype)

    def step(_: Any, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        product, base, bits = state
        return k.xp.where(bits & 1, product * base, product), base * base, bits >> 1

    return lax.fori_loop(0, 8 * y.dtype.itemsize, step, (result, x, y))[0]


def _power(k: Call, x: Array, y: Array) -> Array:
    if is_integer(y):
        if not x.size:
            return k.xp.multiply(x, y)
        k.check((y >= 0).all(), "Integers to negative integer powers are not allowed")
    exponent = _small_whole_number(y)
    # Below -1 the product could overflow although its reciprocal is representable.
    if exponent is not None and exponent >= -1:
        if k.traced:
            return lax.integer_pow(x, exponent)
        return np.reciprocal(x) if exponent < 0 else _by_squaring(x, exponent)
    return _traced_integer_power(k, x, y) if k.traced and is_integer(y) else k.xp.power(x, y)


def _exponent_gradient(grad: Any, x: Any, y: Any, z: Any) -> Any:
    has_logarithm = raw.NotEqual(x, like(0, x)) if x.dtype.is_complex else x > 0
    return grad * z * raw.Log(raw.SelectV2(has_logarithm, x, like(1, x)))


binary("Pow", "inexact|signed", _power)
binary_gradient("Pow", lambda g, x, y, z: g * y * x ** (y - 1), _exponent_gradient)


def _clip_shape(t: Spec, low: Spec, high: Spec) -> Shape:
    return specs.merge(t.shape, *[bound.shape for bound in (low, high) if bound.shape != ()])


@op("ClipByValue", "t: T, clip_value_min: T, clip_value_max: T -> output: T", "T: real", shape=_clip_shape)
def _clip(k: Call, t: Array, low: Array, high: Array) -> Array:
    return k.xp.maximum(k.xp.minimum(t, high), low)


@gradient("ClipByValue")
def _clip_gradient(node: Any, grad: Any) -> list[Any]:
    t, low, high = node.inputs
    below, above = t < low, t > high
    return [
        masked(~(below | above), grad),
        unbroadcast(masked(below, grad), low, t),
        unbroadcast(masked(above, grad), high, t),
    ]


def _sum_shape(inputs: Sequence[Spec], *, shape: Shape = None) -> Any:
    if not inputs:
        raise ShapeError("there must be at least one input")
    return inputs[0] if inputs[0].content else specs.merge(shape, *[x.shape for x in inputs])


def _add_all(k: Call, inputs: Sequence[Any]) -> Any:
    if (total := sliding.summed(k, inputs)) is not None:
        return total
    return functools.reduce(operator.add, inputs)  # Tensor lists define their own `+`.


op("AddN", "inputs: N*T -> sum: T", "N: int; T: number|variant", shape=lambda xs: _sum_shape(xs))(_add_all)
op("AccumulateNV2", "inputs: N*T -> sum: T", "N: int; T: number; shape: shape", shape=_sum_shape)(_add_all)
gradient("AddN", "AccumulateNV2")(takes_slices(lambda node, grad: [grad] * len(node.inputs)))
