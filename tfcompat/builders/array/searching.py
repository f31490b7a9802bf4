"""Distinct entries, differences and positions."""

from __future__ import annotations

from typing import Any

from tfcompat.builders.array import basics, indexing
from tfcompat.framework import dtypes
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.scopes import name_scope


def unique(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> Any:
    return raw.Unique(x, out_idx=out_idx, name=name)


def unique_with_counts(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> Any:
    return raw.UniqueWithCounts(x, out_idx=out_idx, name=name)


def setdiff1d(x: Any, y: Any, index_dtype: Any = dtypes.int32, name: str | None = None) -> Any:
    return raw.ListDiff(x, y, out_idx=index_dtype, name=name)


def listdiff(x: Any, y: Any, out_idx: Any = None, name: str | None = None) -> Any:
    """The name of `setdiff1d` before TensorFlow 1.0."""
    return raw.ListDiff(x, y, out_idx=out_idx, name=name)


def sparse_mask(a: Any, mask_indices: Any, name: str | None = None) -> IndexedSlices:
    with name_scope(name, "sparse_mask", [a, mask_indices]) as scope:
        indices, kept = setdiff1d(a.indices, mask_indices)
        return IndexedSlices(indexing.gather(a.values, kept, name=scope), indices, a.dense_shape)


def searchsorted(
    sorted_sequence: Any,
    values: Any,
    side: str = "left",
    out_type: Any = dtypes.int32,
    name: str | None = None,
) -> Any:
    if side not in ("left", "right"):
        raise ValueError(f"side must be either 'right' or 'left'.  Saw: {side}.")
    rows = [raw.Reshape(x, [-1, basics.shape(x)[-1]]) for x in (sorted_sequence, values)]
    found = emit("LowerBound" if side == "left" else "UpperBound", *rows, out_type=out_type, name=name)
    return raw.Reshape(found, basics.shape(values))


def unravel_index(indices: Any, dims: Any, name: str | None = None) -> Any:
    return raw.UnravelIndex(indices, dims, name=name)
