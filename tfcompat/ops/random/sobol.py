"""Sobol's evenly spread points."""

from __future__ import annotations

import warnings

import numpy as np

from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op

_MOST_DIMENSIONS = 21200


@op(
    "SobolSample",
    "dim: int32, num_results: int32, skip: int32 -> samples: dtype",
    "dtype: float32|float64 = float32",
    shape=lambda dim, count, skip: (count.integer(), dim.integer()),
    on="host",
)
def _sobol(k: Call, dim: np.ndarray, count: np.ndarray, skip: np.ndarray) -> Array:
    from scipy.stats import qmc

    if not (1 <= dim <= _MOST_DIMENSIONS and count >= 1 and 0 <= skip < 2**31 - 1 - int(count)):
        k.fail(
            f"dim must be in [1, {_MOST_DIMENSIONS}], num_results at least 1, skip at least 0 and their sum"
            f" an int32; got {dim}, {count} and {skip}"
        )
    points = qmc.Sobol(int(dim), scramble=False, bits=32).fast_forward(int(skip) + 1)  # The first is zero.
    with warnings.catch_warnings(action="ignore"):  # SciPy would rather have a power of two.
        return points.random(int(count))


no_gradient("SobolSample")
