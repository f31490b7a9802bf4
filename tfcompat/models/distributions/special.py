"""The normal distribution's integral, kept accurate in the tails."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope

HALF_LOG_TWO_PI = float(0.5 * np.log(2 * np.pi))
_ROOT_HALF = float(np.sqrt(0.5))
# Outside these, the integral underflows or rounds to 1.
_PLAIN_RANGE = {dtypes.float32: (-10.0, 5.0), dtypes.float64: (-20.0, 8.0)}


def _floats(x: Any) -> Any:
    x = convert(x, name="x")
    if x.dtype.base_dtype not in _PLAIN_RANGE:
        raise TypeError(f"x must be float32 or float64, not {x.dtype.name}")
    return x


def ndtr(x: Any, name: str = "ndtr") -> Any:
    with name_scope(name, values=[x]):
        return 0.5 * math.erfc(_floats(x) * -_ROOT_HALF)


def ndtri(p: Any, name: str = "ndtri") -> Any:
    return raw.Ndtri(_floats(p), name=name)


def erfinv(x: Any, name: str = "erfinv") -> Any:
    with name_scope(name, values=[x]):
        return ndtri(0.5 * _floats(x) + 0.5) * _ROOT_HALF


def log_ndtr(x: Any, series_order: int = 3, name: str = "log_ndtr") -> Any:
    """Far to the left, uses `series_order` terms of the asymptotic series."""
    if not isinstance(series_order, int):
        raise TypeError("series_order must be a Python integer.")
    if not 0 <= series_order <= 30:
        raise ValueError(f"series_order must be from 0 to 30, not {series_order}.")
    with name_scope(name, values=[x]):
        x = _floats(x)
        low, high = _PLAIN_RANGE[x.dtype.base_dtype]
        # Each piece gets only its own range, or the unused ones would make the gradient NaN.
        left = math.minimum(x, low)
        squared, series = math.square(left), array.ones_like(x)
        for term in range(series_order, 0, -1):
            series = 1.0 - series * (2.0 * term - 1.0) / squared
        tail = math.log(series / -left) - 0.5 * squared - HALF_LOG_TWO_PI
        return array.where(
            x > high, -ndtr(-x), array.where(x > low, math.log(ndtr(math.maximum(x, low))), tail)
        )


def log_cdf_laplace(x: Any, name: str = "log_cdf_laplace") -> Any:
    with name_scope(name, values=[x]):
        x = convert(x, name="x")
        return array.where(x < 0.0, x - float(np.log(2)), math.log1p(-0.5 * math.exp(-math.abs(x))))
