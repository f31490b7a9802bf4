"""Error, gamma, beta, zeta and Bessel functions."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.backend import lax, special
from tfcompat.ops.gradient_tools import like, unbroadcast
from tfcompat.ops.math.common import binary, binary_gradient, unary, unary_gradient, widened

_WIDE = "float32|float64"
_ERF_SLOPE = 2 / math.sqrt(math.pi)


def _is_pole(k: Call, x: Array) -> Array:
    return (x <= 0) & (x == k.xp.floor(x))


def _digamma(k: Call, x: Array) -> Array:
    return k.xp.where(_is_pole(k, x), np.inf, special(k).digamma(widened(x)))


for _name, _function in {
    "Erf": "erf",
    "Erfc": "erfc",
    "Lgamma": "gammaln",
    "Ndtri": "ndtri",
    "BesselI0e": "i0e",
    "BesselI1e": "i1e",
}.items():
    unary(_name, "floating", lambda k, x, function=_function: getattr(special(k), function)(widened(x)))
unary("Digamma", "floating", _digamma)


def _bessel_i1e_gradient(grad: Any, x: Any) -> Any:
    # The formula is 0 / 0 at zero, where the slope is a half.
    is_tiny = abs(x) <= 2.0 ** (-52 if x.dtype.size == 8 else -23)
    x = raw.SelectV2(is_tiny, like(1, x), x)
    slope = raw.BesselI0e(x) - raw.BesselI1e(x) * (raw.Sign(x) + 1 / x)
    return grad * raw.SelectV2(is_tiny, like(0.5, x), slope)


unary_gradient("Erf", lambda g, x: g * _ERF_SLOPE * raw.Exp(-raw.Square(x)))
unary_gradient("Erfc", lambda g, x: g * -_ERF_SLOPE * raw.Exp(-raw.Square(x)))
unary_gradient("Lgamma", lambda g, x: g * raw.Digamma(x))
unary_gradient("Ndtri", lambda g, x: g * math.sqrt(2 * math.pi) * raw.Exp(0.5 * raw.Square(raw.Ndtri(x))))
unary_gradient("Digamma", lambda g, x: g * raw.Polygamma(like(1, x), x))
unary_gradient("BesselI0e", lambda g, x: g * (raw.BesselI1e(x) - raw.Sign(x) * raw.BesselI0e(x)))
unary_gradient("BesselI1e", _bessel_i1e_gradient)


def _incomplete_gamma(name: str, function: str, at_zero: int) -> None:
    def kernel(k: Call, a: Array, x: Array) -> Array:
        value = k.xp.where((a > 0) & (x > 0), getattr(special(k), function)(a, x), np.nan)
        return k.xp.where(x == 0, at_zero, value)

    binary(name, _WIDE, kernel, inputs="a: T, x: T")


_incomplete_gamma("Igamma", "gammainc", 0)
_incomplete_gamma("Igammac", "gammaincc", 1)


@op("IgammaGradA", "a: T, x: T -> z: T", f"T: {_WIDE}", shape=specs.broadcasting, on="jax")
def _igamma_grad_a(k: Call, a: Array, x: Array) -> Array:
    return lax.igamma_grad_a(*k.xp.broadcast_arrays(a, x))


def _gamma_density(a: Any, x: Any) -> Any:
    return raw.Exp(-x + (a - 1) * raw.Log(x) - raw.Lgamma(a))


binary_gradient(
    "Igamma", lambda g, a, x, z: g * raw.IgammaGradA(a, x), lambda g, a, x, z: g * _gamma_density(a, x)
)
binary_gradient(
    "Igammac", lambda g, a, x, z: -g * raw.IgammaGradA(a, x), lambda g, a, x, z: -g * _gamma_density(a, x)
)


def _zeta(k: Call, x: Array, q: Array) -> Array:
    x, q = k.xp.broadcast_arrays(x, q)
    value = lax.zeta(x, q) if k.traced else special(k).zeta(x, q)
    return k.xp.where(_is_pole(k, q) & (x > 1), np.inf, value)


def _polygamma(k: Call, order: Array, x: Array) -> Array:
    factorial = k.xp.exp(special(k).gammaln(order + 1))
    value = (2 * k.xp.mod(order, 2) - 1) * factorial * _zeta(k, order + 1, x)
    value = k.xp.where(order == 0, _digamma(k, x), value)
    return k.xp.where((order >= 0) & (order == k.xp.floor(order)), value, np.nan)


binary("Zeta", _WIDE, _zeta, inputs="x: T, q: T")
binary("Polygamma", _WIDE, _polygamma, inputs="a: T, x: T")
binary_gradient("Zeta", None, lambda g, x, q, z: -g * x * raw.Zeta(x + 1, q))
binary_gradient("Polygamma", None, lambda g, a, x, z: g * raw.Polygamma(a + 1, x))


def _betainc_shape(*inputs: Spec) -> Shape:
    """Only scalars are broadcast."""
    shapes = [x.shape for x in inputs if x.shape != ()]
    return specs.merge(*shapes) if shapes else ()


@op("Betainc", "a: T, b: T, x: T -> z: T", f"T: {_WIDE}", shape=_betainc_shape)
def _betainc(k: Call, a: Array, b: Array, x: Array) -> Array:
    return k.xp.where((a > 0) & (b > 0) & (x >= 0) & (x <= 1), special(k).betainc(a, b, x), np.nan)


@gradient("Betainc")
def _betainc_gradient(node: Any, grad: Any) -> list[Any]:
    a, b, x = node.inputs
    log_beta = raw.Lgamma(a) + raw.Lgamma(b) - raw.Lgamma(a + b)
    density = raw.Exp((b - 1) * raw.Log1p(-x) + (a - 1) * raw.Log(x) - log_beta)
    return [None, None, unbroadcast(grad * density, x, a, b)]
