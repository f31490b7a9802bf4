"""The Bessel functions and integrals of `tf.math.special` that JAX lacks. SciPy computes them on the host."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import op
from tfcompat.ops.backend import special
from tfcompat.ops.gradient_tools import like
from tfcompat.ops.math.common import unary_gradient


def _over(top: Callable[[Any], Any], x: Any, limit: float) -> Any:
    """top(x) / x, which tends to `limit` at zero."""
    is_zero = raw.Equal(x, 0)
    x = raw.SelectV2(is_zero, like(1, x), x)
    return raw.SelectV2(is_zero, like(limit, x), top(x) / x)


# SciPy's name for the function, or the function of SciPy's module and x; then the slope.
_FUNCTIONS: dict[str, tuple[Any, Callable[[Any], Any]]] = {
    "BesselI0": ("i0", raw.BesselI1),
    "BesselI1": ("i1", lambda x: raw.BesselI0(x) - _over(raw.BesselI1, x, 0.5)),
    "BesselJ0": ("j0", lambda x: -raw.BesselJ1(x)),
    "BesselJ1": ("j1", lambda x: raw.BesselJ0(x) - _over(raw.BesselJ1, x, 0.5)),
    "BesselK0": ("k0", lambda x: -raw.BesselK1(x)),
    "BesselK0e": ("k0e", lambda x: raw.BesselK0e(x) - raw.BesselK1e(x)),
    "BesselK1": ("k1", lambda x: -raw.BesselK0(x) - raw.BesselK1(x) / x),
    "BesselK1e": ("k1e", lambda x: raw.BesselK1e(x) * (1 - 1 / x) - raw.BesselK0e(x)),
    "BesselY0": ("y0", lambda x: -raw.BesselY1(x)),
    "BesselY1": ("y1", lambda x: raw.BesselY0(x) - raw.BesselY1(x) / x),
    "Dawsn": ("dawsn", lambda x: 1 - 2 * x * raw.Dawsn(x)),
    "Expint": (lambda scipy, x: np.where(x < 0, np.nan, scipy.expi(x)), lambda x: raw.Exp(x) / x),
    "FresnelCos": (lambda scipy, x: scipy.fresnel(x)[1], lambda x: raw.Cos(math.pi / 2 * x * x)),
    "FresnelSin": (lambda scipy, x: scipy.fresnel(x)[0], lambda x: raw.Sin(math.pi / 2 * x * x)),
    "Spence": ("spence", lambda x: -_over(raw.Log1p, x - 1, 1)),
}


def _register(name: str, function: Any, slope: Callable[[Any], Any]) -> None:
    @op(name, "x: T -> y: T", "T: floating", shape=specs.like_first, on="host")
    def kernel(k: Call, x: Array) -> Array:
        wide = x.astype(np.float64)
        return function(special(k), wide) if callable(function) else getattr(special(k), function)(wide)

    unary_gradient(name, lambda grad, x: grad * slope(x))


for _name, _row in _FUNCTIONS.items():
    _register(_name, *_row)
