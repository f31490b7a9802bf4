"""What the sparse ops share: checking, ordering and matching rows of indices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.specs import Shape, Size, Spec
from tfcompat.ops.backend import is_known


def count_and_rank(indices: Spec, values: Spec | None, shape: Spec) -> tuple[Size, Size]:
    """Checks that the parts of a sparse tensor agree."""
    count, rank = specs.with_rank(indices.shape, 2, "indices")
    if values is not None:
        count = specs.merge_sizes(count, *specs.with_rank(values.shape, 1, "values"))
    return count, specs.merge_sizes(rank, *specs.with_rank(shape.shape, 1, "the dense shape"))


def parts_shapes(count: Size, rank: Size) -> list[Shape]:
    return [(count, rank), (count,), (rank,)]


def dense_shape(shape: Spec) -> Shape:
    """A constant shape may hold -1 for a size that is to be fed."""
    sizes = shape.integers()
    return sizes and tuple(None if n is None or n < 0 else n for n in sizes)


def library(k: Call, *arrays: Array) -> Any:
    """NumPy for what is already known, which keeps work on constant indices out of the program."""
    return np if all(map(is_known, arrays)) else k.xp


def lexical_order(xp: Any, indices: Array) -> Array:
    return xp.lexsort(indices.T[::-1]) if indices.size else xp.arange(len(indices))


def _check_rows(k: Call, bad: Array, indices: Array, problem: str, first: int = 0) -> None:
    if bad.size:
        xp = library(k, bad)
        row = xp.argmax(bad) + first
        k.check(~bad.any(), f"indices[{{}}] = {{}} {problem}", row, xp.asarray(indices)[row])


def check_bounds(k: Call, indices: Array, shape: Sequence[int]) -> None:
    bad = ((indices < 0) | (indices >= np.array(shape, np.int64))).any(1)
    _check_rows(k, bad, indices, f"is out of bounds: need 0 <= index < {specs.show(shape)}")


def check_order(k: Call, indices: Array) -> None:
    """Fails the run unless each row comes strictly after the one before."""
    xp = library(k, indices)
    steps = xp.sign(indices[1:] - indices[:-1])
    first_step = xp.zeros(len(steps), steps.dtype)
    for column in steps.T[::-1]:
        first_step = xp.where(column != 0, column, first_step)
    _check_rows(k, first_step < 0, indices, "is out of order. Sort them with tf.sparse.reorder.", 1)
    _check_rows(k, first_step == 0, indices, "is repeated", 1)


def run_numbers(xp: Any, ordered: Array) -> Array:
    """Numbers the runs of equal rows from zero."""
    changes = (ordered[1:] != ordered[:-1]).any(1)
    return xp.cumsum(xp.concatenate([xp.zeros(min(len(ordered), 1), bool), changes]))


def distinct(indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows in order, and where each row stands among them."""
    order = lexical_order(np, indices)
    runs = run_numbers(np, indices[order])
    places = np.empty_like(runs)
    places[order] = runs
    return indices[order[np.flatnonzero(np.diff(runs, prepend=-1))]], places


def values_at(wanted: np.ndarray, indices: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The entries of a sparse tensor at the rows `wanted`, with zero where it has none."""
    union, places = distinct(np.concatenate([indices, wanted]))
    spread = np.zeros(len(union), values.dtype)
    spread[places[: len(indices)]] = values
    return spread[places[len(indices) :]]
