"""Gamma, Poisson and truncated normal draws with parameters. They run on the host."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, no_gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.backend import lax, special
from tfcompat.ops.gradient_tools import unbroadcast
from tfcompat.ops.random import philox, samplers
from tfcompat.ops.random.philox import BLOCKS_PER_VALUE, SEEDS, STATEFUL, Stream


class Lanes:
    """A reader for each output value, each at its own place in the stream.

    A block gives two doubles of one kind. The second is handed out first and the first is kept for later.
    """

    def __init__(self, stream: Stream, count: int, spacing: int = BLOCKS_PER_VALUE) -> None:
        self._stream = stream
        self._offsets = np.arange(count, dtype=np.uint64) * np.uint64(spacing)
        self._spare_uniforms, self._spare_normals = np.full((2, count), np.nan)

    def _take(self, lanes: np.ndarray, spares: np.ndarray, convert: Callable[[Any], list[Array]]) -> Array:
        values = spares[lanes]
        spares[lanes] = np.nan
        empty = np.isnan(values)
        readers = lanes[empty]
        spares[readers], values[empty] = convert(self._stream.blocks(self._offsets[readers]))
        self._offsets[readers] += np.uint64(1)
        return values

    def uniform(self, lanes: np.ndarray) -> Array:
        return self._take(lanes, self._spare_uniforms, lambda words: samplers.unit_floats(words, np.float64))

    def normal(self, lanes: np.ndarray) -> Array:
        return self._take(
            lanes, self._spare_normals, lambda words: samplers.normal_floats(np, words, np.float64)
        )


def _per_parameter(
    k: Call,
    shape: np.ndarray,
    parameters: np.ndarray,
    sample: Callable[[Lanes, np.ndarray], np.ndarray],
    stream: Stream | None = None,
) -> Array:
    """The stream is laid out parameter by parameter, and the result sample by sample."""
    sizes = shape.ravel().tolist()
    flat = np.repeat(parameters.astype(np.float64).ravel(), math.prod(sizes))
    values = sample(Lanes(stream or philox.reserve(k, flat.size * BLOCKS_PER_VALUE), flat.size), flat)
    return values.reshape(parameters.size, math.prod(sizes)).T.reshape(*sizes, *parameters.shape, 1)[..., 0]


def _samples_shape(shape: Spec, parameters: Spec) -> Shape:
    return specs.concatenate(shape.as_shape(), parameters.shape)


def _leading(k: Call, shape: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    """The shape of a stateless op includes that of its parameters."""
    leading = max(len(shape) - parameters.ndim, 0)
    if tuple(shape[leading:]) != parameters.shape:
        k.fail(
            f"Shape passed in must end with broadcasted shape {list(parameters.shape)}, got {shape.tolist()}"
        )
    return shape[:leading]


def _marsaglia_tsang(source: Lanes, alpha: np.ndarray) -> np.ndarray:
    values = np.full(alpha.shape, np.nan)
    exponential = abs(alpha - 1) < np.finfo(np.float64).eps
    values[exponential] = -np.log(1 - source.uniform(np.flatnonzero(exponential)))
    shifted = alpha + np.where(alpha < 1, 2 / 3, -1 / 3)
    pending = ~exponential & (shifted > 0)
    while len(lanes := np.flatnonzero(pending)):
        x = source.normal(lanes)
        cube = (1 + x / (3 * np.sqrt(shifted[lanes]))) ** 3
        lanes, x, cube = lanes[cube > 0], x[cube > 0], cube[cube > 0]
        u, d = source.uniform(lanes), shifted[lanes]
        accepted = (u < 1 - 0.0331 * x**4) | (np.log(u) < x * x / 2 + d * (1 - cube + np.log(cube)))
        values[lanes], pending[lanes] = d * cube, ~accepted
    boosted = np.flatnonzero((alpha < 1) & ~exponential)
    values[boosted] *= source.uniform(boosted) ** (1 / alpha[boosted])
    return values


@op(
    "RandomGamma",
    "shape: S, alpha: T -> output: T",
    f"{SEEDS}; S: index; T: float16|float32|float64",
    shape=_samples_shape,
    on="host",
    **STATEFUL,
)
def _gamma(k: Call, shape: np.ndarray, alpha: np.ndarray) -> Array:
    return _per_parameter(k, shape, alpha, _marsaglia_tsang)


@op(
    "StatelessRandomGammaV2",
    "shape: T, seed: Tseed, alpha: dtype -> output: dtype",
    "dtype: float16|float32|float64; T: index; Tseed: index = int64",
    shape=lambda shape, *_: shape.as_shape(),
    on="host",
)
def _stateless_gamma(k: Call, shape: np.ndarray, seed: np.ndarray, alpha: np.ndarray) -> Array:
    return _per_parameter(k, _leading(k, shape, alpha), alpha, _marsaglia_tsang, philox.seeded(k, seed))


@op(
    "RandomGammaGrad",
    "alpha: T, sample: T -> output: T",
    "T: float32|float64",
    shape=specs.broadcasting,
    on="jax",
)
def _gamma_grad(k: Call, alpha: Array, sample: Array) -> Array:
    return lax.random_gamma_grad(*k.xp.broadcast_arrays(alpha, sample))


@gradient("RandomGamma", "StatelessRandomGammaV2")
def _gamma_gradient(node: Any, grad: Any) -> list[Any]:
    (*others, alpha), sample = node.inputs, node.outputs[0]
    return [*[None] * len(others), unbroadcast(grad * raw.RandomGammaGrad(alpha, sample), alpha, sample)]


def _knuth(source: Lanes, lanes: np.ndarray, rates: np.ndarray, counts: np.ndarray) -> None:
    """Counts the uniforms whose product stays above exp(-rate)."""
    product = np.ones(len(lanes))
    while len(lanes):
        product = product * source.uniform(lanes)
        above = product > np.exp(-rates[lanes])
        lanes, product = lanes[above], product[above]
        counts[lanes] += 1


def _hormann(k: Call, source: Lanes, lanes: np.ndarray, rates: np.ndarray, counts: np.ndarray) -> None:
    """Transformed rejection with squeeze (Hörmann, 1993)."""
    while len(lanes):
        rate = rates[lanes]
        b = 0.931 + 2.53 * np.sqrt(rate)
        a = 0.02483 * b - 0.059
        u, v = source.uniform(lanes) - 0.5, source.uniform(lanes)
        margin = 0.5 - abs(u)
        counts[lanes] = n = np.floor((2 * a / margin + b) * u + rate + 0.43)
        squeezed = (margin >= 0.07) & (v <= 0.9277 - 3.6224 / (b - 2))
        hopeless = (n < 0) | ((margin < 0.013) & (v > margin))
        hat = np.log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / margin**2 + b))
        under = hat <= n * np.log(rate) - rate - special(k).gammaln(n + 1)
        lanes = lanes[~(squeezed | (under & ~hopeless))]


def _poisson(k: Call, shape: np.ndarray, rate: np.ndarray, stream: Stream | None = None) -> Array:
    k.check(np.isfinite(rate).all(), "every rate must be finite")

    def sample(source: Lanes, rates: np.ndarray) -> np.ndarray:
        counts = np.zeros(rates.shape)
        _knuth(source, np.flatnonzero(rates < 10), rates, counts)
        _hormann(k, source, np.flatnonzero(rates >= 10), rates, counts)
        return counts

    return _per_parameter(k, shape, rate, sample, stream)


_FLOATS = "float16|float32|float64"
op(
    "RandomPoissonV2",
    "shape: S, rate: R -> output: dtype",
    f"{SEEDS}; S: index; R: index|{_FLOATS} = float64; dtype: index|{_FLOATS} = int64",
    shape=_samples_shape,
    on="host",
    **STATEFUL,
)(_poisson)
op(
    "RandomPoisson",
    "shape: S, rate: dtype -> output: dtype",
    f"{SEEDS}; S: index; dtype: {_FLOATS}",
    shape=_samples_shape,
    on="host",
    **STATEFUL,
)(_poisson)


@op(
    "StatelessRandomPoisson",
    "shape: T, seed: Tseed, lam: Rtype -> output: dtype",
    f"Rtype: index|{_FLOATS}; dtype: index|{_FLOATS}; T: index; Tseed: index = int64",
    shape=lambda shape, *_: shape.as_shape(),
    on="host",
)
def _stateless_poisson(k: Call, shape: np.ndarray, seed: np.ndarray, rate: np.ndarray) -> Array:
    return _poisson(k, _leading(k, shape, rate), rate, philox.seeded(k, seed))


def _parameterized_shape(shape: Spec, *parameters: Spec) -> Shape:
    if any((parameter.rank or 0) > 1 for parameter in parameters):
        raise specs.ShapeError("means, stddevs, minvals and maxvals must be scalars or vectors")
    return shape.as_shape()


@op(
    "ParameterizedTruncatedNormal",
    "shape: T, means: dtype, stdevs: dtype, minvals: dtype, maxvals: dtype -> output: dtype",
    f"{SEEDS}; dtype: floating; T: index",
    shape=_parameterized_shape,
    on="host",
    **STATEFUL,
)
def _parameterized_truncated_normal(k: Call, shape: np.ndarray, *parameters: np.ndarray) -> Array:
    """Inverts the distribution function, so the values are not those of TensorFlow's rejection sampler."""
    from scipy.stats import truncnorm

    sizes = shape.tolist()
    rows = sizes[0] if sizes else 1
    if any(parameter.size not in (1, rows) for parameter in parameters):
        k.fail(f"each parameter must have length 1 or {rows}, the first size of the shape")
    mean, stddev, low, high = (parameter.astype(np.float64).reshape(-1, 1) for parameter in parameters)
    k.check(((stddev > 0) & (low < high)).all(), "Invalid parameters: need stddev > 0 and minval < maxval")
    count = math.prod(sizes)
    units = samplers.uniform(philox.reserve(k, count * BLOCKS_PER_VALUE), count, np.float64)
    units = units.reshape(rows, math.prod(sizes[1:]))
    return truncnorm.ppf(units, (low - mean) / stddev, (high - mean) / stddev, mean, stddev).reshape(sizes)


no_gradient("RandomPoisson", "RandomPoissonV2", "StatelessRandomPoisson", "ParameterizedTruncatedNormal")
