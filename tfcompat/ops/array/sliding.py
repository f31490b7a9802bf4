"""Many windows of one tensor, stacked, become one gather, and their gradient one scatter.

Programs build circulant matrices and n-grams that way. XLA would compile a kernel for each window, and
copy into each the ops that made the tensor.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tfcompat.framework.call import Array, Call
from tfcompat.ops.backend import jnp

_MANY = 32


class Window(NamedTuple):
    """A block that was read from `source`."""

    source: Array
    starts: tuple[int, ...]


class Placed(NamedTuple):
    """Zeros, with the block `value` written into them."""

    value: Array
    starts: tuple[int, ...]


class Item(NamedTuple):
    """One output of unstacking `source`."""

    source: Array
    axis: int
    position: int


def _origins(k: Call, values: Sequence[Array], kind: type) -> list[Any] | None:
    if not k.traced or len(values) < _MANY:
        return None
    origins = [k.origin(value) for value in values]
    return origins if all(isinstance(origin, kind) for origin in origins) else None


def _index(origins: list[Any], shape: Sequence[int]) -> tuple[int, tuple[Any, ...]] | None:
    """The one axis that the blocks slide along, and an index that lists them just before that axis."""
    starts = np.array([origin.starts for origin in origins])
    moving = np.flatnonzero((starts != starts[0]).any(0))
    if len(moving) != 1 or 0 in shape:
        return None
    axis = int(moving[0])
    index: list[Any] = [slice(start, start + size) for start, size in zip(starts[0].tolist(), shape)]
    index[axis] = (starts[:, axis, None] + np.arange(shape[axis])).astype(np.int32)
    return axis, tuple(index)


def stacked(k: Call, values: Sequence[Array], axis: int) -> Array | None:
    """The stack of `values` if they are such windows."""
    windows = _origins(k, values, Window)
    if not windows or any(window.source is not windows[0].source for window in windows):
        return None
    found = _index(windows, values[0].shape)
    return None if found is None else jnp.moveaxis(windows[0].source[found[1]], found[0], axis)


def summed(k: Call, values: Sequence[Array]) -> Array | None:
    """The sum of `values` if they are the gradients of such windows."""
    placed = _origins(k, values, Placed)
    items = placed and _origins(k, [each.value for each in placed], Item)
    if not placed or not items:
        return None
    source, axis, _ = items[0]
    found = _index(placed, placed[0].value.shape)
    if found is None or any(item.source is not source or item.axis != axis for item in items):
        return None
    blocks = jnp.take(source, np.array([item.position for item in items], np.int32), axis)
    return jnp.zeros_like(values[0]).at[found[1]].add(jnp.moveaxis(blocks, axis, found[0]))
