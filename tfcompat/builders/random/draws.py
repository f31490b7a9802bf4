"""Random tensors. A stateless function takes its seeds as a tensor and repeats itself for equal ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.builders import array, checks, math
from tfcompat.builders.random.seeds import seed_attrs
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.scopes import control_dependencies, name_scope

# Adds the op of a given type, from the shape, further inputs and attrs.
Draw = Callable[..., Any]


def _stateful(seed: Any) -> Draw:
    return lambda op_type, *inputs, **attrs: emit(op_type, *inputs, **attrs, **seed_attrs(seed))


def _stateless(seed: Any) -> Draw:
    def draw(op_type: str, shape: Any, *inputs: Any, **attrs: Any) -> Any:
        return emit(f"Stateless{op_type.replace('Standard', '')}", shape, seed, *inputs, **attrs)

    return draw


def _shape_tensor(shape: Any) -> Any:
    empty = isinstance(shape, list | tuple) and not shape
    return convert_to_tensor(shape, dtypes.int32 if empty else None, "shape")


def _uniform(draw: Draw, shape: Any, minval: Any, maxval: Any, dtype: Any, name: str) -> Any:
    dtype = dtypes.as_dtype(dtype)
    if not dtype.is_floating and dtype not in (dtypes.int32, dtypes.int64):
        raise ValueError(f"Invalid dtype {dtype!r}: uniform values are floats, int32 or int64")
    if maxval is None and dtype.is_integer:
        raise ValueError(f"Must specify maxval for integer dtype {dtype!r}")
    with name_scope(name, values=[shape, minval, maxval]) as scope:
        shape = _shape_tensor(shape)
        low = convert_to_tensor(minval, dtype, "min")
        high = convert_to_tensor(1 if maxval is None else maxval, dtype, "max")
        if dtype.is_integer:
            return draw("RandomUniformInt", shape, low, high, name=scope)
        return raw.Add(draw("RandomUniform", shape, dtype=dtype) * (high - low), low, name=scope)


def _normal(draw: Draw, op_type: str, shape: Any, mean: Any, stddev: Any, dtype: Any, name: str) -> Any:
    with name_scope(name, values=[shape, mean, stddev]) as scope:
        shape = _shape_tensor(shape)
        mean, stddev = convert_to_tensor(mean, dtype, "mean"), convert_to_tensor(stddev, dtype, "stddev")
        return raw.Add(draw(op_type, shape, dtype=dtype) * stddev, mean, name=scope)


def random_uniform(
    shape: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    seed: Any = None,
    name: str | None = None,
) -> Any:
    return _uniform(_stateful(seed), shape, minval, maxval, dtype, name or "random_uniform")


def random_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: Any = None,
    name: str | None = None,
) -> Any:
    return _normal(
        _stateful(seed), "RandomStandardNormal", shape, mean, stddev, dtype, name or "random_normal"
    )


def truncated_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: Any = None,
    name: str | None = None,
) -> Any:
    return _normal(_stateful(seed), "TruncatedNormal", shape, mean, stddev, dtype, name or "truncated_normal")


def stateless_random_uniform(
    shape: Any,
    seed: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Any:
    return _uniform(_stateless(seed), shape, minval, maxval, dtype, name or "stateless_random_uniform")


def stateless_random_normal(
    shape: Any,
    seed: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Any:
    name = name or "stateless_random_normal"
    return _normal(_stateless(seed), "RandomStandardNormal", shape, mean, stddev, dtype, name)


def stateless_truncated_normal(
    shape: Any,
    seed: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Any:
    name = name or "stateless_truncated_normal"
    return _normal(_stateless(seed), "TruncatedNormal", shape, mean, stddev, dtype, name)


def parameterized_truncated_normal(
    shape: Any,
    means: Any = 0.0,
    stddevs: Any = 1.0,
    minvals: Any = -2.0,
    maxvals: Any = 2.0,
    dtype: Any = dtypes.float32,
    seed: Any = None,
    name: str | None = None,
) -> Any:
    given = {"means": means, "stddevs": stddevs, "minvals": minvals, "maxvals": maxvals}
    with name_scope(name, "parameterized_truncated_normal", [shape, *given.values()]):
        shape = _shape_tensor(shape)
        parameters = [convert_to_tensor(value, dtype, key) for key, value in given.items()]
        return raw.ParameterizedTruncatedNormal(shape, *parameters, **seed_attrs(seed))


def random_shuffle(value: Any, seed: Any = None, name: str | None = None) -> Any:
    return raw.RandomShuffle(value, name=name, **seed_attrs(seed))


def categorical(
    logits: Any, num_samples: Any, dtype: Any = None, seed: Any = None, name: str | None = None
) -> Any:
    with name_scope(name, "categorical", [logits]):
        logits = convert_to_tensor(logits, name="logits")
        return raw.Multinomial(logits, num_samples, output_dtype=dtype, **seed_attrs(seed))


def multinomial(
    logits: Any, num_samples: Any, seed: Any = None, name: str | None = None, output_dtype: Any = None
) -> Any:
    return categorical(logits, num_samples, output_dtype, seed, name or "multinomial")


def stateless_categorical(
    logits: Any, num_samples: Any, seed: Any, dtype: Any = dtypes.int64, name: str | None = None
) -> Any:
    with name_scope(name, "stateless_categorical", [logits, seed]):
        logits = convert_to_tensor(logits, name="logits")
        return raw.StatelessMultinomial(logits, num_samples, seed, output_dtype=dtype)


def stateless_multinomial(
    logits: Any, num_samples: Any, seed: Any, output_dtype: Any = dtypes.int64, name: str | None = None
) -> Any:
    return stateless_categorical(logits, num_samples, seed, output_dtype, name or "stateless_multinomial")


def random_gamma(
    shape: Any,
    alpha: Any,
    beta: Any = None,
    dtype: Any = dtypes.float32,
    seed: Any = None,
    name: str | None = None,
) -> Any:
    """Draws `shape` samples for each entry of `alpha` and `beta`. No sample is smaller than `tiny`."""
    with name_scope(name, "random_gamma", [shape, alpha, beta]):
        shape = convert_to_tensor(shape, dtypes.int32, "shape")
        alpha = convert_to_tensor(alpha, dtype, "alpha")
        beta = convert_to_tensor(1 if beta is None else beta, dtype, "beta")
        samples = raw.RandomGamma(shape, alpha + array.zeros_like(beta), **seed_attrs(seed))
        return raw.Maximum(np.finfo(alpha.dtype.numpy).tiny, samples / beta)


def random_poisson(
    lam: Any, shape: Any, dtype: Any = dtypes.float32, seed: Any = None, name: str | None = None
) -> Any:
    with name_scope(name, "random_poisson", [lam, shape]):
        shape = convert_to_tensor(shape, dtypes.int32, "shape")
        return raw.RandomPoissonV2(shape, lam, dtype=dtype, **seed_attrs(seed))


def random_poisson_v2(
    shape: Any, lam: Any, dtype: Any = dtypes.float32, seed: Any = None, name: str | None = None
) -> Any:
    return random_poisson(lam, shape, dtype, seed, name)


def random_crop(value: Any, size: Any, seed: Any = None, name: str | None = None) -> Any:
    with name_scope(name, "random_crop", [value, size]) as scope:
        value = convert_to_tensor(value, name="value")
        size = convert_to_tensor(size, dtypes.int32, "size")
        whole = array.shape(value)
        fits = checks.Assert(
            math.reduce_all(whole >= size), ["Need value.shape >= size, got ", whole, size], summarize=1000
        )
        with control_dependencies([fits]):
            whole = raw.Identity(whole, name="control_dependency")
        choices = whole - size + 1
        draws = random_uniform(array.shape(whole), dtype=dtypes.int32, maxval=dtypes.int32.max, seed=seed)
        return raw.Slice(value, draws % choices, size, name=scope)
