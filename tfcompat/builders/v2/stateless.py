"""Stateless draws that TensorFlow 1.15 lacks: shuffling, dropout and distributions with parameters."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.builders import array, checks, math
from tfcompat.builders.nn.activations import _get_noise_shape
from tfcompat.builders.v2 import random
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import control_dependencies, name_scope

_TAIL = 32.0


def stateless_shuffle(value: Any, seed: Any, alg: Any = "auto_select", name: str | None = None) -> Any:
    with name_scope(name, "stateless_shuffle", [value, seed]):
        key, counter = raw.StatelessRandomGetKeyCounter(seed)
        return raw.StatelessShuffle(value, key, counter, random._philox(alg))


def stateless_gamma(
    shape: Any, seed: Any, alpha: Any, beta: Any = None, dtype: Any = dtypes.float32, name: str | None = None
) -> Any:
    with name_scope(name, "stateless_random_gamma", [shape, seed, alpha, beta]):
        alpha, beta = (convert_to_tensor(x, dtype) for x in (alpha, 1 if beta is None else beta))
        alpha += array.zeros_like(beta)
        draws = raw.StatelessRandomGammaV2(random._shape_tensor(shape), seed, alpha)
        return math.maximum(np.finfo(alpha.dtype.as_numpy_dtype).tiny, draws / beta)


def stateless_poisson(
    shape: Any, seed: Any, lam: Any, dtype: Any = dtypes.int32, name: str | None = None
) -> Any:
    return raw.StatelessRandomPoisson(random._shape_tensor(shape), seed, lam, dtype=dtype, name=name)


def stateless_binomial(
    shape: Any, seed: Any, counts: Any, probs: Any, output_dtype: Any = dtypes.int32, name: str | None = None
) -> Any:
    probs = convert_to_tensor(probs, preferred_dtype=dtypes.float32)
    counts = convert_to_tensor(counts, preferred_dtype=probs.dtype)
    shape = random._shape_tensor(shape)
    return raw.StatelessRandomBinomial(shape, seed, counts, probs, dtype=output_dtype, name=name)


def _standard_truncated(units: Any, low: Any, high: Any) -> Any:
    """The quantiles of a unit normal between two bounds, taken on its left, where chances are precise."""
    side = array.where_v2(low > -high, -array.ones_like(low), array.ones_like(low))
    far, near = math.minimum(side * low, side * high), math.maximum(side * low, side * high)
    # Chances underflow far out. There the density is exponential, to within a thousandth.
    is_tail = near < -_TAIL
    below, above = (0.5 * math.erfc(-math.maximum(x, -_TAIL - 5) * 0.5**0.5) for x in (far, near))
    rate = math.maximum(-near, _TAIL)
    tail = near + math.log1p(units * math.expm1(rate * math.maximum(far - near, -_TAIL))) / rate
    return side * array.where_v2(is_tail, tail, raw.Ndtri(below + (1 - units) * (above - below)))


def stateless_parameterized_truncated_normal(
    shape: Any,
    seed: Any,
    means: Any = 0.0,
    stddevs: Any = 1.0,
    minvals: Any = -2.0,
    maxvals: Any = 2.0,
    name: str | None = None,
) -> Any:
    """Inverts the distribution function, so the values are not those of TensorFlow's rejection sampler."""
    with name_scope(name, "stateless_parameterized_truncated_normal", [shape, means, stddevs]):
        means = convert_to_tensor(means)
        given = [convert_to_tensor(x, means.dtype) for x in (means, stddevs, minvals, maxvals)]
        shape = random._shape_tensor(shape)
        mean, stddev, low, high = (array.broadcast_to(math.cast(x, dtypes.float64), shape) for x in given)
        are_valid = math.reduce_all((stddev > 0) & (low < high))
        with control_dependencies([checks.Assert(are_valid, ["Need stddevs > 0 and minvals < maxvals"])]):
            units = math.maximum(random.stateless_uniform(shape, seed, dtype=dtypes.float64), 2.0**-53)
        # An infinite bound would put NaN into the gradients.
        bounds = ((math.clip_by_value(x, -1e100, 1e100) - mean) / stddev for x in (low, high))
        return math.cast(mean + stddev * _standard_truncated(units, *bounds), means.dtype)


def stateless_dropout(
    x: Any, rate: Any, seed: Any, rng_alg: Any = None, noise_shape: Any = None, name: str | None = None
) -> Any:
    def sample(shape: Any, dtype: Any) -> Any:
        return random.stateless_uniform(shape, seed, dtype=dtype, alg=rng_alg)

    return general_dropout(x, rate, sample, noise_shape, name or "stateless_dropout")


def general_dropout(
    x: Any, rate: Any, uniform_sampler: Callable[..., Any], noise_shape: Any = None, name: str | None = None
) -> Any:
    with name_scope(name, "general_dropout", [x]):
        x = convert_to_tensor(x, name="x")
        if not x.dtype.is_floating:
            raise ValueError(f"x has to be a floating point tensor to be scaled, got {x.dtype.name}")
        if isinstance(rate, numbers.Real):
            if not 0 <= float(rate) < 1:
                raise ValueError(f"rate must be a scalar tensor or a float in the range [0, 1), got {rate}")
            if rate == 0:
                return x
            scaled = x * (1 / (1 - float(rate)))
        else:
            rate = convert_to_tensor(rate, x.dtype, "rate")
            rate.shape.assert_has_rank(0)
            scaled = x / (1 - rate)
        shape = _get_noise_shape(x, noise_shape)
        noise = uniform_sampler(shape=shape, dtype=x.dtype.base_dtype)
        result = array.where_v2(noise >= rate, scaled, convert_to_tensor(0, x.dtype))
        result.set_shape(x.shape)
        return result
