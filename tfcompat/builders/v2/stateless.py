"""Stateless draws that TensorFlow 1.15 lacks: shuffling, gamma and dropout."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.builders.nn.activations import _get_noise_shape
from tfcompat.builders.v2 import random
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope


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


def stateless_dropout(
    x: Any, rate: Any, seed: Any, rng_alg: Any = None, noise_shape: Any = None, name: str | None = None
) -> Any:
    with name_scope(name, "stateless_dropout", [x]):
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
        noise = random.stateless_uniform(shape, seed, dtype=x.dtype.base_dtype, alg=rng_alg)
        result = array.where_v2(noise >= rate, scaled, convert_to_tensor(0, x.dtype))
        result.set_shape(x.shape)
        return result
