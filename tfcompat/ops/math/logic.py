"""Comparisons, and operations on booleans and on bits."""

from __future__ import annotations

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.math.common import binary, unary

for _name, _function in {
    "Less": "less",
    "LessEqual": "less_equal",
    "Greater": "greater",
    "GreaterEqual": "greater_equal",
}.items():
    binary(_name, "real", _function, result="bool")
    no_gradient(_name)


def _can_broadcast(a: Shape, b: Shape) -> bool:
    try:
        specs.broadcast(a, b)
    except ShapeError:
        return False
    return True


def _equality_shape(x: Spec, y: Spec, *, incompatible_shape_error: bool) -> Shape:
    if not incompatible_shape_error:
        if not _can_broadcast(x.shape, y.shape):
            return ()
        if () not in (x.shape, y.shape) and not (specs.is_known(x.shape) and specs.is_known(y.shape)):
            return None
    return specs.broadcast(x.shape, y.shape)


def _equality(name: str, function: str, if_incompatible: bool) -> None:
    @op(
        name,
        "x: T, y: T -> z: bool",
        "T: number|bool|string|qint8|quint8|qint16|quint16|qint32; incompatible_shape_error: bool = True",
        shape=_equality_shape,
    )
    def kernel(k: Call, x: Array, y: Array, *, incompatible_shape_error: bool) -> Array:
        if incompatible_shape_error or _can_broadcast(x.shape, y.shape):
            return getattr(k.xp, function)(x, y)
        return np.array(if_incompatible)


_equality("Equal", "equal", False)
_equality("NotEqual", "not_equal", True)


@op(
    "ApproximateEqual",
    "x: T, y: T -> z: bool",
    "T: number; tolerance: float = 1e-05",
    shape=lambda x, y: specs.merge(x.shape, y.shape),
)
def _approximate_equal(k: Call, x: Array, y: Array, *, tolerance: float) -> Array:
    return k.xp.abs(x - y) < tolerance


op("LogicalAnd", "x: bool, y: bool -> z: bool", shape=specs.broadcasting)(lambda k, x, y: x & y)
op("LogicalOr", "x: bool, y: bool -> z: bool", shape=specs.broadcasting)(lambda k, x, y: x | y)
op("LogicalNot", "x: bool -> y: bool", shape=specs.like_first)(lambda k, x: ~x)
no_gradient("Equal", "NotEqual", "ApproximateEqual", "LogicalAnd", "LogicalOr", "LogicalNot")


def _shift_count(k: Call, y: Array) -> Array:
    return k.xp.clip(y, 0, 8 * y.dtype.itemsize - 1)


def _population_count(k: Call, x: Array) -> Array:
    bits = x.astype(f"uint{8 * x.dtype.itemsize}")
    if k.traced:
        return k.xp.bitwise_count(bits)
    octets = np.ravel(bits).view(np.uint8).reshape(*x.shape, x.dtype.itemsize)
    return np.unpackbits(octets, axis=-1).sum(-1)


binary("BitwiseAnd", "integer", "bitwise_and")
binary("BitwiseOr", "integer", "bitwise_or")
binary("BitwiseXor", "integer", "bitwise_xor")
binary("LeftShift", "integer", lambda k, x, y: k.xp.left_shift(x, _shift_count(k, y)))
binary("RightShift", "integer", lambda k, x, y: k.xp.right_shift(x, _shift_count(k, y)))
unary("Invert", "integer", "invert")
unary("PopulationCount", "integer", _population_count, result="uint8")
no_gradient("BitwiseAnd", "BitwiseOr", "BitwiseXor", "LeftShift", "RightShift", "Invert", "PopulationCount")
