"""Uniform, normal and categorical draws, each with a stateless twin, and shuffling."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.random import philox, samplers
from tfcompat.ops.random.philox import BLOCKS_PER_VALUE, SEEDS, STATEFUL, Stream

_SEED_TYPE = "Tseed: index = int64"


def _check_seed(seed: Spec) -> None:
    specs.merge(specs.with_rank(seed.shape, 1, "seed"), (2,))


def _stateless_shape(shape: Spec, seed: Spec) -> Shape:
    _check_seed(seed)
    return shape.as_shape()


def _register_floats(
    name: str, stateless_name: str, sampler: Callable[[Stream, int, np.dtype], Array]
) -> None:
    @op(
        name,
        "shape: T -> output: dtype",
        f"{SEEDS}; dtype: floating; T: index",
        shape=lambda shape: shape.as_shape(),
        static=["shape"],
        **STATEFUL,
    )
    def _stateful(k: Call, shape: np.ndarray) -> Array:
        sizes = shape.ravel().tolist()
        count = math.prod(sizes)
        return sampler(philox.reserve(k, count * BLOCKS_PER_VALUE), count, k.dtype()).reshape(sizes)

    @op(
        stateless_name,
        "shape: T, seed: Tseed -> output: dtype",
        f"dtype: floating = float32; T: index = int32; {_SEED_TYPE}",
        shape=_stateless_shape,
        static=["shape"],
    )
    def _stateless(k: Call, shape: np.ndarray, seed: Array) -> Array:
        sizes = shape.ravel().tolist()
        return sampler(philox.seeded(k, seed), math.prod(sizes), k.dtype()).reshape(sizes)

    no_gradient(name, stateless_name)


_register_floats("RandomUniform", "StatelessRandomUniform", samplers.uniform)
_register_floats("RandomStandardNormal", "StatelessRandomNormal", samplers.normal)
_register_floats("TruncatedNormal", "StatelessTruncatedNormal", samplers.truncated_normal)


def _integers_shape(shape: Spec, minval: Spec, maxval: Spec) -> Shape:
    specs.with_rank(minval.shape, 0, "minval")
    specs.with_rank(maxval.shape, 0, "maxval")
    return shape.as_shape()


def _stateless_integers_shape(shape: Spec, seed: Spec, minval: Spec, maxval: Spec) -> Shape:
    _check_seed(seed)
    return _integers_shape(shape, minval, maxval)


def _check_range(k: Call, count: int, minval: Array, maxval: Array) -> None:
    if count:
        k.check(minval < maxval, "Need minval < maxval, got {} >= {}", minval, maxval)


@op(
    "RandomUniformInt",
    "shape: T, minval: Tout, maxval: Tout -> output: Tout",
    f"{SEEDS}; Tout: index; T: index",
    shape=_integers_shape,
    static=["shape"],
    **STATEFUL,
)
def _uniform_int(k: Call, shape: np.ndarray, minval: Array, maxval: Array) -> Array:
    sizes = shape.ravel().tolist()
    count = math.prod(sizes)
    _check_range(k, count, minval, maxval)
    stream = philox.reserve(k, count * BLOCKS_PER_VALUE)
    return samplers.uniform_integers(stream, count, minval, maxval).reshape(sizes)


@op(
    "StatelessRandomUniformInt",
    "shape: T, seed: Tseed, minval: dtype, maxval: dtype -> output: dtype",
    f"dtype: index; T: index; {_SEED_TYPE}",
    shape=_stateless_integers_shape,
    static=["shape"],
)
def _stateless_uniform_int(k: Call, shape: np.ndarray, seed: Array, minval: Array, maxval: Array) -> Array:
    sizes = shape.ravel().tolist()
    count = math.prod(sizes)
    _check_range(k, count, minval, maxval)
    return samplers.uniform_integers(philox.seeded(k, seed), count, minval, maxval).reshape(sizes)


def _multinomial_shape(logits: Spec, num_samples: Spec, *seed: Spec) -> Shape:
    if seed:
        _check_seed(*seed)
    specs.with_rank(num_samples.shape, 0, "num_samples")
    samples = num_samples.integer()
    if samples is not None and samples < 0:
        raise ShapeError(f"num_samples should be nonnegative, got {samples}")
    return specs.with_rank(logits.shape, 2, "logits")[0], samples


def _categories(k: Call, stream: Stream, logits: Array, samples: int) -> Array:
    if not logits.shape[1]:
        k.fail("num_classes should be positive, got 0")
    return samplers.categorical(stream, logits, samples)


@op(
    "Multinomial",
    "logits: T, num_samples: int32 -> output: output_dtype",
    f"{SEEDS}; T: real; output_dtype: index = int64",
    shape=_multinomial_shape,
    static=["num_samples"],
    **STATEFUL,
)
def _multinomial(k: Call, logits: Array, num_samples: np.ndarray) -> Array:
    samples = int(num_samples)
    words = 2 * logits.shape[0] * (samples + -samples % 4)
    return _categories(k, philox.reserve(k, words * BLOCKS_PER_VALUE), logits, samples)


@op(
    "StatelessMultinomial",
    "logits: T, num_samples: int32, seed: Tseed -> output: output_dtype",
    f"T: real; {_SEED_TYPE}; output_dtype: index = int64",
    shape=_multinomial_shape,
    static=["num_samples"],
)
def _stateless_multinomial(k: Call, logits: Array, num_samples: np.ndarray, seed: Array) -> Array:
    return _categories(k, philox.seeded(k, seed), logits, int(num_samples))


@op("RandomShuffle", "value: T -> output: T", f"{SEEDS}; T: type", shape=specs.like_first, **STATEFUL)
def _shuffle(k: Call, value: Array) -> Array:
    if value.size <= 1 or len(value) <= 1:
        return value
    stream = philox.reserve(k, -(-(len(value) - 1) // 4))
    return k.xp.asarray(value)[samplers.permutation(stream, len(value))]


no_gradient("RandomUniformInt", "StatelessRandomUniformInt", "Multinomial", "StatelessMultinomial")
