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
from tfcompat.ops.backend import fenced, jax, jnp, lax, on_cpu

_MULTIPLIERS = np.uint64(0xD2511F53), np.uint64(0xCD9E8D57)
_KEY_STEPS = [np.array([i * step % 2**32 for i in range(10)], np.uint32) for step in (0x9E3779B9, 0xBB67AE85)]
_SEED_MIXING_KEY = np.uint64(0x02461E29_3EC8F720)
_HALF, _LOW = np.uint64(32), np.uint64(2**32 - 1)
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


def _encrypt_in_pairs(key: Array, counter_low: Array, counter_high: Array) -> Array:
    """Rows of four words. XLA's CPU backend runs the whole cipher for each array that it makes, and without
    vector instructions if it may fuse it into the stacking. So two wide arrays are made, behind a barrier.
    """
    keys = [(half + steps).astype(np.uint64) for half, steps in zip(_halves(key), _KEY_STEPS, strict=True)]
    a, b, c, d = counter_low, counter_low >> _HALF, counter_high, counter_high >> _HALF
    for i in range(10):  # Only the low half of each word counts.
        p, q = (a & _LOW) * _MULTIPLIERS[0], (c & _LOW) * _MULTIPLIERS[1]
        a, b, c, d = (q >> _HALF) ^ b ^ keys[0][i], q, (p >> _HALF) ^ d ^ keys[1][i], p
    pairs = fenced(a & _LOW | b << _HALF), fenced(c & _LOW | d << _HALF)
    return lax.bitcast_convert_type(jnp.stack(pairs, -1), np.uint32).reshape(-1, 4)


@functools.cache
def _traced(function: Any) -> Any:
    """Traced once for each size, not once for each op."""
    return jax.jit(function)


class Stream(NamedTuple):
    """The three numbers are uint64 scalars."""

    xp: Any
    key: Array
    counter_high: Array
    start: Array

    def blocks(self, offsets: Array) -> tuple[Array, ...]:
        """The four words of the blocks at these uint64 offsets from the start."""
        if self.xp is not np and on_cpu():
            return tuple(self.rows(offsets).T.reshape(4, *offsets.shape))
        return self._apply(_encrypt, offsets)

    def rows(self, offsets: Array) -> Array:
        """The same for a vector of offsets, with a row for each block."""
        if self.xp is not np and on_cpu():
            return self._apply(_encrypt_in_pairs, offsets)
        return self.xp.stack(self.blocks(offsets), -1)

    def _apply(self, encrypt: Any, offsets: Array) -> Any:
        if offsets.dtype != np.uint64:  # JAX has narrowed it, and would narrow the cipher's products too.
            raise unsupported("random ops while JAX's 64-bit types are switched off")
        return (encrypt if self.xp is np else _traced(encrypt))(
            self.key, self.start + offsets, self.counter_high
        )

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
        return self.fill(count, 4, np.uint32, self.rows)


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
