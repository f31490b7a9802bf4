"""Elementwise functions of one tensor."""

from __future__ import annotations

from typing import Any

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.registry import gradient, no_gradient, op
from tfcompat.ops.backend import lax
from tfcompat.ops.gradient_tools import conjugate, takes_slices
from tfcompat.ops.math.common import is_integer, unary, unary_gradient, widened


def _sigmoid(k: Call, x: Array) -> Array:
    return lax.logistic(widened(x)) if k.traced else 1 / (1 + k.xp.exp(-widened(x)))


def _rsqrt(k: Call, x: Array) -> Array:
    return lax.rsqrt(x) if k.traced else 1 / k.xp.sqrt(widened(x))


def _sign(k: Call, x: Array) -> Array:
    if x.dtype.kind == "c":
        return x / k.xp.where(x == 0, 1, k.xp.abs(x))
    return (x > 0).astype(x.dtype) - (x < 0).astype(x.dtype)  # Zero for NaN, unlike NumPy's.


for _name in "Exp Expm1 Log Log1p Sqrt Sin Cos Tan Sinh Cosh Tanh".split():
    unary(_name, "inexact", _name.lower())
for _name in "Asin Acos Atan Asinh Acosh Atanh".split():
    unary(_name, "inexact", f"arc{_name[1:]}")
for _name in "Floor Ceil Rint".split():
    unary(_name, "floating", _name.lower())
for _name in "IsFinite IsInf IsNan".split():
    unary(_name, "floating", _name.lower(), result="bool")
for _name in "Reciprocal Inv".split():
    unary(_name, "inexact", "reciprocal")
unary("Abs", "floating|signed", "abs")
unary("Neg", "inexact|signed", "negative")
unary("Sign", "inexact|signed", _sign)
unary("Square", "number", "square")
unary("Round", "inexact|signed", lambda k, x: x if is_integer(x) else k.xp.rint(x))
unary("Rsqrt", "inexact", _rsqrt)
unary("Sigmoid", "inexact", _sigmoid)
no_gradient("Floor", "Ceil", "Rint", "Round", "IsFinite", "IsInf", "IsNan")

for _name, _rule in {
    "Abs": lambda g, x: g * raw.Sign(x),
    "Sign": lambda g, x: raw.ZerosLike(x),
    "Square": lambda g, x: g * (x * 2),
    "Expm1": lambda g, x: g * raw.Exp(x),
    "Log": lambda g, x: g * raw.Reciprocal(x),
    "Log1p": lambda g, x: g * raw.Reciprocal(1 + x),
    "Sin": lambda g, x: g * raw.Cos(x),
    "Cos": lambda g, x: -g * raw.Sin(x),
    "Tan": lambda g, x: g / raw.Square(raw.Cos(x)),
    "Sinh": lambda g, x: g * raw.Cosh(x),
    "Cosh": lambda g, x: g * raw.Sinh(x),
    "Asin": lambda g, x: g * raw.Rsqrt(1 - raw.Square(x)),
    "Acos": lambda g, x: -g * raw.Rsqrt(1 - raw.Square(x)),
    "Atan": lambda g, x: g / (1 + raw.Square(x)),
    "Asinh": lambda g, x: g / raw.Cosh(raw.Asinh(x)),
    "Acosh": lambda g, x: g / raw.Sinh(raw.Acosh(x)),
    "Atanh": lambda g, x: g / (1 - raw.Square(x)),
}.items():
    unary_gradient(_name, _rule)

gradient("Neg")(takes_slices(lambda node, grad: [-grad]))
gradient("Exp")(lambda node, grad: [grad * conjugate(node.outputs[0])])


def _gradient_from_output(name: str, backward: Any, curvature: Any) -> None:
    """Registers `<name>Grad`, whose kernel is `backward(y, dy)` for the output `y`.

    `curvature(y, dy)` builds the derivative of that kernel with respect to `y`.
    """
    grad_type = f"{name}Grad"

    @op(grad_type, "y: T, dy: T -> z: T", "T: inexact", shape=lambda y, dy: specs.merge(y.shape, dy.shape))
    def kernel(k: Call, y: Array, dy: Array) -> Array:
        return backward(y.conj() if y.dtype.kind == "c" else y, dy)

    @gradient(grad_type)
    def second_order(node: Any, grad: Any) -> list[Any]:
        y, dy = node.inputs
        return [conjugate(grad) * curvature(conjugate(y), dy), emit(grad_type, conjugate(y), grad)]

    gradient(name)(lambda node, grad: [emit(grad_type, node.outputs[0], grad)])


_gradient_from_output("Tanh", lambda y, dy: dy * (1 - y * y), lambda y, dy: -2 * dy * y)
_gradient_from_output("Sigmoid", lambda y, dy: dy * y * (1 - y), lambda y, dy: dy * (1 - 2 * y))
_gradient_from_output("Sqrt", lambda y, dy: 0.5 * dy / y, lambda y, dy: -0.5 * dy / y / y)
_gradient_from_output("Rsqrt", lambda y, dy: -0.5 * (dy * y) * (y * y), lambda y, dy: -1.5 * dy * y * y)
for _name in "Reciprocal Inv".split():
    _gradient_from_output(_name, lambda y, dy: -dy * y * y, lambda y, dy: -2 * dy * y)
