"""Shuffling from an explicit key and counter."""

from __future__ import annotations

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.ops.random import keyed, samplers
from tfcompat.ops.random.philox import Stream


@op(
    "StatelessShuffle",
    "value: T, key: uint64, counter: uint64, alg: int32 -> output: T",
    "T: type",
    shape=specs.like_first,
    static=["alg"],
)
def _shuffle(k: Call, value: Array, key: Array, counter: Array, alg: np.ndarray) -> Array:
    keyed._require_philox(k, alg)
    if value.size <= 1 or len(value) <= 1:
        return value
    stream = Stream(k.xp, key[0], counter[1], counter[0])
    return k.xp.asarray(value)[samplers.permutation(stream, len(value))]


no_gradient("StatelessShuffle")
