"""Random arrays, in double precision."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import random as _random
from tfcompat.framework import dtypes
from tfcompat.toolkits.numpy.promotion import asarray


def _shape(size: Any) -> Any:
    return () if size is None else (size,) if np.isscalar(size) else size


def seed(s: Any) -> None:
    _random.set_random_seed(int(s))


def standard_normal(size: Any = None) -> Any:
    return _random.random_normal(_shape(size), dtype=dtypes.float64)


def randn(*args: Any) -> Any:
    return standard_normal(args)


def uniform(low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    low, high = asarray(low, float), asarray(high, float)
    return _random.random_uniform((low + high).shape if size is None else _shape(size), low, high, low.dtype)


def random(size: Any = None) -> Any:
    return uniform(size=size)


def rand(*size: Any) -> Any:
    return uniform(size=size)


def poisson(lam: Any = 1.0, size: Any = None) -> Any:
    return _random.random_poisson(lam, _shape(size), dtypes.int64)


def randint(low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64) -> Any:
    low, high = (0, low) if high is None else (low, high)
    if np.dtype(dtype) not in (np.int32, np.int64):
        raise ValueError(f"`dtype` must be int32 or int64, not {dtype}.")
    return _random.random_uniform(_shape(size), int(low), int(high), np.dtype(dtype))
