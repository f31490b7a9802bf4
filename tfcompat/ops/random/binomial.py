"""Binomial draws, from a seed or from a generator. They run on the host."""

from __future__ import annotations

import math

import numpy as np

from tfcompat.framework.call import Array, Call, Handle
from tfcompat.framework.registry import no_gradient, op
from tfcompat.ops.backend import special
from tfcompat.ops.random import keyed, philox
from tfcompat.ops.random.philox import Stream
from tfcompat.ops.random.rejection import Lanes

_BLOCKS_PER_SMALL_VALUE = 42  # TensorFlow spaces the readers of the two methods differently.
_NUMBERS = "index|float16|float32|float64"
_ATTRS = f"S: index; T: {_NUMBERS} = float64; dtype: {_NUMBERS} = int64"


def _by_waiting(source: Lanes, lanes: np.ndarray, n: np.ndarray, p: np.ndarray, wins: np.ndarray) -> None:
    """Counts the geometric waits that fit into n trials."""
    waited = np.zeros(len(n))
    while len(lanes):
        waited[lanes] += np.ceil(np.log(source.uniform(lanes)) / np.log1p(-p[lanes]))
        lanes = lanes[waited[lanes] <= n[lanes]]
        wins[lanes] += 1


def _by_rejection(
    k: Call, source: Lanes, lanes: np.ndarray, counts: np.ndarray, chances: np.ndarray, wins: np.ndarray
) -> None:
    """Transformed rejection with squeeze (Hörmann, 1993)."""
    while len(lanes):
        n, p = counts[lanes], chances[lanes]
        spread = np.sqrt(n * p * (1 - p))
        b = 1.15 + 2.53 * spread
        a = 0.0248 * b + 0.01 * p - 0.0873
        u, v = source.uniform(lanes) - 0.5, source.uniform(lanes)
        margin = 0.5 - abs(u)
        wins[lanes] = drawn = np.floor((2 * a / margin + b) * u + n * p + 0.5)
        mode, log_gamma = np.floor((n + 1) * p), special(k).gammaln
        log_ratio = (drawn - mode) * np.log(p / (1 - p))
        log_ratio += log_gamma(mode + 1) + log_gamma(n - mode + 1)
        log_ratio -= log_gamma(drawn + 1) + log_gamma(n - drawn + 1)
        under = np.log(v * (2.83 + 5.1 / b) * spread / (a / margin**2 + b)) <= log_ratio
        squeezed = (margin >= 0.07) & (v <= 0.92 - 4.2 / b)
        lanes = lanes[~(squeezed | (under & (drawn >= 0) & (drawn <= n)))]


def _binomial(k: Call, stream: Stream, shape: np.ndarray, counts: Array, probs: Array) -> Array:
    try:
        counts, probs = np.broadcast_arrays(counts, probs)
    except ValueError:
        k.fail(f"counts and probs must have compatible shapes, got {counts.shape} and {probs.shape}")
    leading = max(len(shape) - counts.ndim, 0)
    if tuple(shape[leading:]) != counts.shape:
        k.fail(f"Shape passed in must end with broadcasted shape {list(counts.shape)}, got {shape.tolist()}")
    k.check(not np.isinf(counts).any(), "every count must be finite")
    samples = math.prod(shape[:leading].tolist())
    n, p = (np.repeat(x.ravel(), samples) for x in (counts, probs))
    rarer, wins = np.where(p > 0.5, 1 - p, p), np.zeros(n.size)
    is_open, is_large = (n > 0) & (rarer > 0), n * rarer >= 10
    n, rarer = n.astype(np.float64), rarer.astype(np.float64)
    small, large = np.flatnonzero(is_open & ~is_large), np.flatnonzero(is_open & is_large)
    _by_waiting(Lanes(stream, n.size, _BLOCKS_PER_SMALL_VALUE), small, n, rarer, wins)
    _by_rejection(k, Lanes(stream, n.size), large, n, rarer, wins)
    wins = np.where(np.isnan(p) | np.isnan(n), np.nan, np.where((p > 0.5) & (n > 0), n - wins, wins))
    return wins.reshape(counts.size, samples).T.reshape(shape.tolist())


@op(
    "StatelessRandomBinomial",
    "shape: S, seed: Tseed, counts: T, probs: T -> output: dtype",
    f"{_ATTRS}; Tseed: index = int64",
    shape=lambda shape, *_: shape.as_shape(),
    on="host",
)
def _stateless(k: Call, shape: np.ndarray, seed: Array, counts: Array, probs: Array) -> Array:
    return _binomial(k, philox.seeded(k, seed), shape, counts, probs)


@op(
    "StatefulRandomBinomial",
    "resource: resource, algorithm: int64, shape: S, counts: T, probs: T -> output: dtype",
    _ATTRS,
    shape=lambda state, algorithm, shape, *_: shape.as_shape(),
    on="host",
    effect="update",
)
def _stateful(k: Call, handle: Handle, alg: Array, shape: np.ndarray, counts: Array, probs: Array) -> Array:
    low, high, key = np.asarray(k.read(handle)).astype(np.uint64)
    values = _binomial(k, Stream(np, key, high, low), shape, counts, probs)
    pairs = np.broadcast(counts, probs).size
    # TensorFlow sets aside this much of the stream, however much was read.
    keyed.read_and_skip(k, handle, alg, np.uint64(50 * (values.size + 3 * pairs)))
    return values


no_gradient("StatelessRandomBinomial", "StatefulRandomBinomial")
