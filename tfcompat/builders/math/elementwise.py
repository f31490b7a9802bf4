"""Elementwise functions that are one op each."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, TypeVar

from tfcompat.framework.emit import emit, raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.sparse_tensor import SparseTensor

F = TypeVar("F", bound=Callable[..., Any])


def named(function: F, op_type: str, name: str = "") -> F:
    """Names a generated builder after its op, as `squared_difference` is after SquaredDifference."""
    function.__name__ = function.__qualname__ = name or re.sub("(?<=.)([A-Z])", r"_\1", op_type).lower()
    function.__doc__ = f"Adds a {op_type} op."
    return function


def _unary(op_type: str, public: str = "", sparse: bool = False) -> Callable[..., Any]:
    """With `sparse`, the function also takes a SparseTensor and acts on its values."""

    def build(x: Any, name: str | None = None) -> Any:
        if sparse and isinstance(x, SparseTensor):
            with name_scope(name, op_type, [x.values]) as scope:
                return SparseTensor(x.indices, emit(op_type, x.values, name=scope), x.dense_shape)
        return emit(op_type, x, name=name)

    return named(build, op_type, public)


def _binary(op_type: str, public: str = "") -> Callable[..., Any]:
    def build(x: Any, y: Any, name: str | None = None) -> Any:
        return emit(op_type, x, y, name=name)

    return named(build, op_type, public)


acos = _unary("Acos")
acosh = _unary("Acosh")
asin = _unary("Asin")
asinh = _unary("Asinh")
atan = _unary("Atan")
atanh = _unary("Atanh")
ceil = _unary("Ceil")
cos = _unary("Cos")
cosh = _unary("Cosh")
digamma = _unary("Digamma")
erfc = _unary("Erfc")
exp = _unary("Exp")
expm1 = _unary("Expm1")
floor = _unary("Floor")
invert = _unary("Invert")
is_finite = _unary("IsFinite")
is_inf = _unary("IsInf")
is_nan = _unary("IsNan")
lgamma = _unary("Lgamma")
log = _unary("Log")
log1p = _unary("Log1p")
logical_not = _unary("LogicalNot")
population_count = _unary("PopulationCount")
reciprocal = _unary("Reciprocal")
rint = _unary("Rint")
rsqrt = _unary("Rsqrt")
sigmoid = _unary("Sigmoid")
sin = _unary("Sin")
sinh = _unary("Sinh")
tan = _unary("Tan")
negative = _unary("Neg", "negative", sparse=True)
bessel_i0e = _unary("BesselI0e", sparse=True)
bessel_i1e = _unary("BesselI1e", sparse=True)
erf = _unary("Erf", sparse=True)
sign = _unary("Sign", sparse=True)
sqrt = _unary("Sqrt", sparse=True)
square = _unary("Square", sparse=True)
tanh = _unary("Tanh", sparse=True)

add = _binary("Add")
add_v2 = _binary("AddV2")
bitwise_and = _binary("BitwiseAnd")
bitwise_or = _binary("BitwiseOr")
bitwise_xor = _binary("BitwiseXor")
equal = _binary("Equal")
floor_div = _binary("FloorDiv")
greater = _binary("Greater")
greater_equal = _binary("GreaterEqual")
left_shift = _binary("LeftShift")
less = _binary("Less")
less_equal = _binary("LessEqual")
logical_and = _binary("LogicalAnd")
logical_or = _binary("LogicalOr")
maximum = _binary("Maximum")
minimum = _binary("Minimum")
not_equal = _binary("NotEqual")
pow = _binary("Pow")
right_shift = _binary("RightShift")
squared_difference = _binary("SquaredDifference")
xdivy = _binary("Xdivy")
xlogy = _binary("Xlogy")
multiply = _binary("Mul", "multiply")
subtract = _binary("Sub", "subtract")
floormod = _binary("FloorMod", "floormod")
realdiv = _binary("RealDiv", "realdiv")
truncatediv = _binary("TruncateDiv", "truncatediv")
truncatemod = _binary("TruncateMod", "truncatemod")
mod = floormod


def atan2(y: Any, x: Any, name: str | None = None) -> Any:
    return raw.Atan2(y, x, name=name)


def nextafter(x1: Any, x2: Any, name: str | None = None) -> Any:
    return raw.NextAfter(x1, x2, name=name)


def igamma(a: Any, x: Any, name: str | None = None) -> Any:
    return raw.Igamma(a, x, name=name)


def igammac(a: Any, x: Any, name: str | None = None) -> Any:
    return raw.Igammac(a, x, name=name)


def polygamma(a: Any, x: Any, name: str | None = None) -> Any:
    return raw.Polygamma(a, x, name=name)


def zeta(x: Any, q: Any, name: str | None = None) -> Any:
    return raw.Zeta(x, q, name=name)


def betainc(a: Any, b: Any, x: Any, name: str | None = None) -> Any:
    return raw.Betainc(a, b, x, name=name)


def approximate_equal(x: Any, y: Any, tolerance: float = 1e-05, name: str | None = None) -> Any:
    return raw.ApproximateEqual(x, y, tolerance=tolerance, name=name)


def bucketize(input: Any, boundaries: Any, name: str | None = None) -> Any:
    return raw.Bucketize(input, boundaries=boundaries, name=name)
