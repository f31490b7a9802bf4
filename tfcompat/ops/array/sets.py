"""Distinct entries and differences. Their sizes depend on the data, so they run on the host."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.array.tools import (
    replaced,
    vector_entries,
)

_OUT_IDX = "out_idx: index = int32"


def _distinct(x: np.ndarray, axis: int = 0) -> list[np.ndarray]:
    """The distinct slices in order of first appearance, the number of each slice, and their counts."""
    keys = x
    if x.ndim > 1:
        rows = np.moveaxis(x, axis, 0).reshape(x.shape[axis], x.size // max(x.shape[axis], 1))
        seen: dict[tuple[Any, ...], int] = {}
        keys = np.array([seen.setdefault(tuple(row), len(seen)) for row in rows.tolist()], np.int64)
    _, first, numbers, counts = np.unique(keys, True, True, True, equal_nan=False)
    order = np.argsort(first)
    return [x.take(first[order], axis), np.argsort(order)[numbers], counts[order]]


def _unique_shapes(x: Spec, axis: Spec | None = None) -> list[Shape]:
    axes = () if axis is None else vector_entries(axis, "axis")
    if axes == ():
        return [(None,), specs.with_rank(x.shape, 1), (None,)]
    if axes is not None and len(axes) > 1:
        raise ShapeError(f"axis must have at most one entry, got {specs.show(axes)}")
    if axes is None or axes[0] is None or x.shape is None:
        return [specs.unknown(x.rank), (None,), (None,)]
    index = specs.positive_axis(axes[0], len(x.shape))
    return [replaced(x.shape, index, None), (x.shape[index],), (None,)]


def _register_unique(name: str, outputs: str) -> None:
    count = outputs.count(",") + 1
    options: dict[str, Any] = {"shape": lambda *inputs: _unique_shapes(*inputs)[:count], "on": "host"}
    op(name, f"x: T -> {outputs}", f"T: type; {_OUT_IDX}", **options)(lambda k, x: _distinct(x)[:count])
    op(
        f"{name}V2",
        f"x: T, axis: Taxis -> {outputs}",
        f"T: type; Taxis: index = int64; {_OUT_IDX}",
        **options,
    )(lambda k, x, axis: _distinct(x, *axis.tolist())[:count])


_register_unique("Unique", "y: T, idx: out_idx")
_register_unique("UniqueWithCounts", "y: T, idx: out_idx, count: out_idx")


def _list_diff_shapes(x: Spec, y: Spec) -> list[Shape]:
    specs.with_rank(x.shape, 1, "x")
    specs.with_rank(y.shape, 1, "y")
    return [(None,), (None,)]


@op(
    "ListDiff",
    "x: T, y: T -> out: T, idx: out_idx",
    f"T: type; {_OUT_IDX}",
    shape=_list_diff_shapes,
    on="host",
)
def _list_diff(k: Call, x: np.ndarray, y: np.ndarray) -> list[Array]:
    removed = set(y.tolist())
    kept = np.flatnonzero([entry not in removed for entry in x.tolist()])
    return [x[kept], kept]
