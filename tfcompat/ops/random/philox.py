"""Philox4x32-10 (Salmon et al., 2011) and the streams that random ops read from it.

A block is four 32-bit words. Everything here works on NumPy and on JAX.
"""

from __future__ import annotations

import functools
import secrets
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tfcompat.framework.call import Array, Call
from tfcompat.framework.locations import unsupported
from tfcompat.ops.backend import jax

_MULTIPLIERS = np.uint64(0xD2511F53), np.uint64(0xCD9E8D57)
_KEY_STEPS = [np.array([i * step % 2**32 for i in range(10)], np.uint32) for step in (0x9E3779B9, 0xBB67AE85)]
_SEED_MIXING_KEY = np.uint64(0x02461E29_3EC8F720)
_HALF = np.uint64(32)
BLOCKS_PER_VALUE = 256  # How far a stream moves for each value drawn, whatever the value used.
_HOST_CHUNK = 16384  # Blocks whose working arrays fit a core's cache.


def _halves(x: Array) -> tuple[Array, Array]:
    return x.astype(np.uint32), (x >> _HALF).astype(np.uint32)


def joined(low: Array, high: Array) -> Array:
    return low.astype(np.uint64) | high.astype(np.uint64) << _HALF


def _encrypt(key: Array, counter_low: Array, counter_high: Array) -> tuple[Array, ...]:
    keys = [half + steps for half, steps in zip(_halves(key), _KEY_STEPS, strict=True)]
    a, b, c, d = *_halves(counter_low), *_halves(counter_high)
    for i in range(10):
        p_low, p_high = _halves(a.astype(np.uint64) * _MULTIPLIERS[0])
        q_low, q_high = _halves(c.astype(np.uint64) * _MULTIPLIERS[1])
        a, b, c, d = q_high ^ b ^ keys[0][i], q_low, p_high ^ d ^ keys[1][i], p_low
    return a, b, c, d


@functools.cache
def _encrypt_traced() -> Any:
    """Traced once for each size, not once for each op."""
    return jax.jit(_encrypt)


class Stream(NamedTuple):
    """The three numbers are uint64 scalars."""

    xp: Any
    key: Array
    counter_high: Array
    start: Array

    def blocks(self, offsets: Array) -> tuple[Array, ...]:
        """The four words of the blocks at these uint64 offsets from the start."""
        if offsets.dtype != np.uint64:  # JAX has narrowed it, and would narrow the cipher's products too.
            raise unsupported("random ops while JAX's 64-bit types are switched off")
        encrypt = _encrypt if self.xp is np else _encrypt_traced()
        return encrypt(self.key, self.start + offsets, self.counter_high)

    def fill(self, count: int, per_group: int, dtype: Any, draw: Callable[[Array], Array]) -> Array:
        """`count` values, where `draw(group numbers)` gives a row of `per_group` for each group."""
        groups = -(-count // per_group)
        if self.xp is not np:
            return draw(self.xp.arange(groups, dtype=np.uint64)).reshape(-1)[:count].astype(dtype)
        values = np.empty((groups, per_group), dtype)
        for first in range(0, groups, _HOST_CHUNK):
            stop = min(first + _HOST_CHUNK, groups)
            values[first:stop] = draw(np.arange(first, stop, dtype=np.uint64))
        return values.reshape(-1)[:count]

    def words(self, count: int) -> Array:
        return self.fill(count, 4, np.uint32, lambda groups: self.xp.stack(self.blocks(groups), -1))


def _first_state(op: Any) -> np.ndarray:
    seeds = [op.attrs["seed"] % 2**64, op.attrs["seed2"] % 2**64]
    return np.array([*(seeds if any(seeds) else [secrets.randbits(64), secrets.randbits(64)]), 0], np.uint64)


CONTAINER = "<random>"
# The attrs and the options of an op that has a stream of its own.
SEEDS = "seed: int = 0; seed2: int = 0"
STATEFUL: dict[str, Any] = {
    "effect": "other",
    "cell": lambda op: (CONTAINER, op.identity),
    "initial": _first_state,
}


def reserve(k: Call, blocks: int) -> Stream:
    """The op's own stream, of which the next run will skip `blocks`."""
    state = k.xp.asarray(k.read(k.own))
    k.write(k.own, state + np.array([0, 0, blocks], np.uint64))
    return Stream(k.xp, state[0], state[1], state[2])


def seeded(k: Call, seed: Array) -> Stream:
    """The stream of a stateless op, whose two seeds are first mixed by the cipher itself."""
    pair = seed.astype(np.int64).astype(np.uint64)
    a, b, c, d = _encrypt(_SEED_MIXING_KEY, pair[:1], pair[1:])
    return Stream(k.xp, joined(a, b)[0], joined(c, d)[0], np.uint64(0))
