"""Functions of each element."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array as _array
from tfcompat.builders import control as _control
from tfcompat.builders import math as _math
from tfcompat.framework.emit import raw as _raw
from tfcompat.toolkits.numpy.promotion import (
    as_bool,
    asarray,
    binary,
    inexact,
    inexact_binary,
    no_out,
    promoted,
    unary,
)

_where = _array.where_v2

sin, cos, tan, sinh, cosh, tanh, exp, expm1, log, log1p, sqrt, reciprocal, ceil, floor = (
    unary(getattr(_math, name))
    for name in "sin cos tan sinh cosh tanh exp expm1 log log1p sqrt reciprocal ceil floor".split()
)
arcsin, arccos, arctan, arcsinh, arccosh, arctanh = (
    unary(getattr(_math, f"a{name}")) for name in "sin cos tan sinh cosh tanh".split()
)
isfinite, isinf, isnan = unary(_math.is_finite), unary(_math.is_inf), unary(_math.is_nan)
isposinf, isneginf = unary(lambda x: _math.equal(x, np.inf)), unary(lambda x: _math.equal(x, -np.inf))
abs = absolute = fabs = unary(_math.abs, asarray)
conj = conjugate = unary(_math.conj, asarray)
negative, positive, square = (
    unary(_math.negative, asarray),
    unary(_array.identity, asarray),
    unary(_math.square, asarray),
)
logical_not = unary(_math.logical_not, as_bool)
bitwise_not = unary(lambda x: ~x, asarray)
exp2, log2, log10 = (
    unary(lambda x: 2**x),
    unary(lambda x: log(x) / np.log(2)),
    unary(lambda x: log(x) / np.log(10)),
)
cbrt = unary(lambda x: _math.sign(x) * abs(x) ** (1 / 3))
deg2rad, rad2deg = unary(lambda x: x * (np.pi / 180)), unary(lambda x: x * (180 / np.pi))
fix = unary(lambda x: _where(x < 0, ceil(x), floor(x)))
signbit = unary(lambda x: x < 0)
iscomplex, isreal = (unary(lambda x, f=f: f(imag(x), 0), asarray) for f in (_math.not_equal, _math.equal))  # type: ignore[misc]
iscomplexobj, isrealobj = (
    unary(lambda x: x.dtype.is_complex, asarray),
    unary(lambda x: not x.dtype.is_complex, asarray),
)

add, multiply = binary(_math.add, _math.logical_or), binary(_math.multiply, _math.logical_and)
maximum, minimum = binary(_math.maximum, _math.logical_or), binary(_math.minimum, _math.logical_and)
subtract, power, floor_divide = binary(_math.subtract), binary(_math.pow), binary(_math.floordiv)
mod = remainder = binary(_math.floormod)
divide = true_divide = inexact_binary(_math.realdiv)
float_power = power
equal, not_equal, greater, greater_equal, less, less_equal = (
    binary(getattr(_math, name)) for name in "equal not_equal greater greater_equal less less_equal".split()
)
bitwise_and, bitwise_or, bitwise_xor = (
    binary(getattr(_math, f"bitwise_{name}"), getattr(_math, f"logical_{name}"))
    for name in ("and", "or", "xor")
)
arctan2, nextafter = inexact_binary(_math.atan2), inexact_binary(_raw.NextAfter)
hypot = inexact_binary(lambda x, y: sqrt(x * x + y * y))
logaddexp = inexact_binary(
    lambda x, y: _math.reduce_logsumexp(_array.stack([x + _array.zeros_like(y), y + _array.zeros_like(x)]), 0)
)
logaddexp2 = inexact_binary(lambda x, y: logaddexp(x * np.log(2), y * np.log(2)) / np.log(2))
heaviside = inexact_binary(lambda x, y: _where(_math.equal(x, 0), y, asarray(x > 0, x.dtype)))


def logical_and(x1: Any, x2: Any) -> Any:
    return as_bool(x1) & as_bool(x2)


def logical_or(x1: Any, x2: Any) -> Any:
    return as_bool(x1) | as_bool(x2)


def logical_xor(x1: Any, x2: Any) -> Any:
    return as_bool(x1) ^ as_bool(x2)


def divmod(x1: Any, x2: Any) -> tuple[Any, Any]:
    return floor_divide(x1, x2), mod(x1, x2)


def gcd(x1: Any, x2: Any) -> Any:
    def step(a: Any, b: Any) -> tuple[Any, Any]:
        return _where(b > 0, b, a), a % _math.maximum(b, 1)

    x1, x2 = promoted(x1, x2)
    if not x1.dtype.is_integer:
        raise ValueError(f"Arguments to gcd must be integers, not {x1.dtype.name}.")
    return _control.while_loop(
        lambda a, b: _math.reduce_any(b > 0), step, (abs(x1) + 0 * x2, abs(x2) + 0 * x1)
    )[0]


def lcm(x1: Any, x2: Any) -> Any:
    x1, x2 = promoted(x1, x2)
    return abs(x1 // _math.maximum(gcd(x1, x2), 1) * x2)


def real(val: Any) -> Any:
    return _math.real(asarray(val))


def imag(val: Any) -> Any:
    return _math.imag(asarray(val))


def angle(z: Any, deg: bool = False) -> Any:
    radians = _math.atan2(imag(inexact(z)), real(inexact(z)))
    return rad2deg(radians) if deg else radians


def sign(x: Any, out: Any = None, where: Any = None, **kwargs: Any) -> Any:
    if where is not None or kwargs:
        raise ValueError("`sign` takes no argument but `x`.")
    no_out(out)
    return _math.sign(asarray(x))


def sinc(x: Any) -> Any:
    x = inexact(x)
    turned = np.pi * _where(_math.equal(x, 0), _array.ones_like(x), x)
    return _where(_math.equal(x, 0), _array.ones_like(x), sin(turned) / turned)


def around(a: Any, decimals: int = 0) -> Any:
    a = asarray(a)
    return _math.cast(_math.round(inexact(a) * 10.0**decimals) / 10.0**decimals, a.dtype)


round = around


def clip(a: Any, a_min: Any, a_max: Any) -> Any:
    if a_min is None and a_max is None:
        raise ValueError("Not more than one of `a_min` and `a_max` may be `None`.")
    a = a if a_min is None else maximum(a, a_min)
    return a if a_max is None else minimum(a, a_max)


def isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Any:
    a, b = promoted(a, b)
    if not (a.dtype.is_floating or a.dtype.is_complex):
        return _math.equal(a, b)
    close = _math.equal(a, b) | ((abs(a - b) <= atol + rtol * abs(b)) & isfinite(abs(b)))
    return close | (isnan(abs(a)) & isnan(abs(b))) if equal_nan else close


def allclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Any:
    return _math.reduce_all(isclose(a, b, rtol, atol, equal_nan))


def polyval(p: Any, x: Any) -> Any:
    p, x = promoted(p, x)
    total = _array.zeros_like(x)
    for coefficient in _array.unstack(p) if p.shape.rank else [p]:
        total = total * x + coefficient
    return total
