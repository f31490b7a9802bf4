"""Turns a stream's words into uniform, normal and categorical values, as TensorFlow lays them out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework.call import Array
from tfcompat.ops.backend import jax, lax
from tfcompat.ops.random.philox import BLOCKS_PER_VALUE, Stream, joined

_MANTISSA_BITS = {"float16": 10, "bfloat16": 7, "float32": 23, "float64": 52}
_LARGEST_COMPARISON = 1 << 20


def _per_block(dtype: Any) -> int:
    return 2 if np.dtype(dtype).itemsize == 8 else 4


def unit_floats(words: Sequence[Array], dtype: Any) -> list[Array]:
    """A block's floats in [0, 1): the low bits are the mantissa of a number in [1, 2)."""
    dtype = np.dtype(dtype)
    if dtype.itemsize == 8:
        words = [joined(words[1], words[0]), joined(words[3], words[2])]
    wide = np.float64(1) if dtype.itemsize == 8 else np.float32(1)
    unsigned, bits = words[0].dtype.type, _MANTISSA_BITS[dtype.name]
    mask, shift = unsigned(2**bits - 1), unsigned(_MANTISSA_BITS[wide.dtype.name] - bits)
    mantissas = [(word & mask) << shift if shift else word & mask for word in words]
    return [(mantissa | wide.view(unsigned)).view(wide.dtype) - wide for mantissa in mantissas]


def normal_floats(xp: Any, words: Sequence[Array], dtype: Any) -> list[Array]:
    """A block's normals, by the Box-Muller transform. Half floats are rounded from float32."""
    wide = np.float64 if np.dtype(dtype).itemsize == 8 else np.float32
    units, values = unit_floats(words, wide), []
    for first, second in zip(units[::2], units[1::2], strict=True):
        radius = xp.sqrt(wide(-2) * xp.log(xp.maximum(first, wide(1e-7))))
        angle = (second.astype(np.float64) * (2 * np.pi)).astype(wide)
        values += [radius * xp.sin(angle), radius * xp.cos(angle)]
    return values


def uniform(stream: Stream, count: int, dtype: Any) -> Array:
    def draw(groups: Array) -> Array:
        if _per_block(dtype) == 4:
            return unit_floats([stream.rows(groups)], dtype)[0]
        return stream.xp.stack(unit_floats(stream.blocks(groups), dtype), -1)

    return stream.fill(count, _per_block(dtype), dtype, draw)


def uniform_integers(stream: Stream, count: int, low: Array, high: Array) -> Array:
    unsigned = np.dtype(f"u{low.dtype.itemsize}")
    base = low.astype(unsigned)

    def draw(groups: Array) -> Array:
        words = stream.blocks(groups)
        if unsigned.itemsize == 8:
            words = joined(*words[:2]), joined(*words[2:])
        return (base + stream.xp.stack(words, -1) % (high.astype(unsigned) - base)).astype(low.dtype)

    return stream.fill(count, _per_block(low.dtype), low.dtype, draw)


def normal(stream: Stream, count: int, dtype: Any) -> Array:
    def draw(groups: Array) -> Array:
        return stream.xp.stack(normal_floats(stream.xp, stream.blocks(groups), dtype), -1)

    return stream.fill(count, _per_block(dtype), dtype, draw)


def _append_accepted(
    xp: Any, slots: Sequence[Array], filled: Array, candidates: Sequence[Array]
) -> tuple[list[Array], Array]:
    """Offers each group's candidates to its first empty slot, which a rejected one leaves open."""
    kept = list(slots)
    for candidate in candidates:
        kept = [xp.where(filled == i, candidate, slot) for i, slot in enumerate(kept)]
        filled = filled + (abs(candidate) < 2)
    return kept, filled


def truncated_normal(stream: Stream, count: int, dtype: Any) -> Array:
    """Each group of values reads blocks from a place of its own until it has enough within (-2, 2)."""
    xp, width = stream.xp, _per_block(dtype)
    spacing = np.uint64(width * BLOCKS_PER_VALUE // 4)

    def candidates(offsets: Array) -> list[Array]:
        return normal_floats(xp, stream.blocks(offsets), dtype)

    def draw_on_host(groups: np.ndarray) -> np.ndarray:
        offsets = groups * spacing
        first = candidates(offsets)
        values = np.stack(first, -1)
        # Five groups in six keep their whole first block.
        rows = np.flatnonzero(np.logical_or.reduce([abs(z) >= 2 for z in first]))
        slots = offered = [z[rows] for z in first]
        filled = np.zeros(len(rows), np.int8)
        while True:
            slots, filled = _append_accepted(np, slots, filled, offered)
            values[rows] = np.stack(slots, -1)
            short = np.flatnonzero(filled < width)
            if not len(short):
                return values
            rows, filled, slots = rows[short], filled[short], [slot[short] for slot in slots]
            offsets += np.uint64(1)
            offered = candidates(offsets[rows])

    def draw_traced(groups: Array) -> Array:
        def step(state: Any) -> Any:
            offsets, slots, filled = state
            return offsets + np.uint64(1), *_append_accepted(xp, slots, filled, candidates(offsets))

        empty = [xp.zeros(groups.shape, np.float64 if width == 2 else np.float32)] * width
        start = groups * spacing, empty, xp.zeros(groups.shape, np.int32)
        return xp.stack(lax.while_loop(lambda state: (state[2] < width).any(), step, start)[1], -1)

    return stream.fill(count, width, dtype, draw_on_host if xp is np else draw_traced)


def categorical(stream: Stream, logits: Array, samples: int) -> Array:
    """Inverts each row's running sum. A logit that is not finite has no weight."""
    xp, rows = stream.xp, logits.shape[0]
    logits = xp.asarray(logits).astype(np.float64)
    finite = xp.isfinite(logits)
    top = xp.where(finite, logits, -np.inf).max(1, keepdims=True)
    sums = xp.cumsum(xp.where(finite, xp.exp(logits - top), 0.0), 1)
    targets = uniform(stream, rows * samples, np.float64).reshape(rows, samples) * sums[:, -1:]
    if samples == 1 or sums.size * samples <= _LARGEST_COMPARISON:
        return (sums[:, None, :] <= targets[:, :, None]).sum(-1)
    if xp is np:
        return np.stack([np.searchsorted(*row, side="right") for row in zip(sums, targets, strict=True)])
    return jax.vmap(lambda row, wanted: xp.searchsorted(row, wanted, side="right"))(sums, targets)


def permutation(stream: Stream, count: int) -> Array:
    """Fisher-Yates from the front, one word for each swap."""
    places = np.arange(count - 1, dtype=np.uint32)
    partners = places + stream.words(count - 1) % (np.uint32(count) - places)
    if stream.xp is np:
        order = list(range(count))
        for i, j in enumerate(partners.tolist()):
            order[i], order[j] = order[j], order[i]
        return np.array(order)

    def swap(i: Array, order: Array) -> Array:
        pair = stream.xp.stack([i, partners[i].astype(i.dtype)])
        return order.at[pair].set(order[pair[::-1]])

    return lax.fori_loop(0, count - 1, swap, stream.xp.arange(count, dtype=np.int32))
