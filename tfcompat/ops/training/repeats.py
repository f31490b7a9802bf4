"""Repeated row ids, handled at fixed shapes so that a sparse step stays one compiled function."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.backend import is_known, lax, scatter

SUM_REPEATED_ROWS = "SumRepeatedRows"


def occurrences(k: Call, ids: Array) -> tuple[Array, Array]:
    """For each position, where its id first occurs and how many times it has occurred before."""
    known = is_known(ids)
    xp: Any = np if known else k.xp
    places = xp.arange(len(ids), dtype=np.int32)
    if known:
        order = np.argsort(ids, kind="stable").astype(np.int32)
    else:
        order = lax.sort((ids, places), num_keys=2, is_stable=False)[1]
    ordered = ids[order]
    run_starts = xp.where(xp.concatenate([xp.ones(1, bool), ordered[1:] != ordered[:-1]]), places, 0)
    start = np.maximum.accumulate(run_starts) if known else lax.cummax(run_starts)

    def unsorted(values: Array) -> Array:
        if not known:
            return places.at[order].set(values, unique_indices=True)
        result = np.empty_like(values)
        result[order] = values
        return result

    return unsorted(order[start]), unsorted(places - start)


def _sum_shapes(values: Spec, indices: Spec) -> list[Shape]:
    (count,) = specs.with_rank(indices.shape, 1, "indices")
    shape = specs.with_rank_at_least(values.shape, 1, "values")
    if shape is None:
        return [None, (count,)]
    count = specs.merge_sizes(count, shape[0])
    return [(count, *shape[1:]), (count,)]


@op(
    SUM_REPEATED_ROWS,
    "values: T, indices: Tindices -> sums: T, ids: Tindices",
    "T: number; Tindices: index; repeats: 'sum'|'zero'",
    shape=_sum_shapes,
)
def _sum_repeated_rows(k: Call, values: Array, indices: Array, *, repeats: str) -> list[Array]:
    """Stands for Unique and UnsortedSegmentSum, but keeps the repeats.

    The first row of each id holds the sum of all its rows. Its later rows hold the same sum, which suits
    a consumer that overwrites rows, or zeros, which suit one that adds to them.
    """
    if not indices.size:
        return [values, indices]
    first, _ = occurrences(k, indices)
    sums = scatter(k, k.xp.zeros_like(values), first, values, "add")
    return [sums[first] if repeats == "sum" else sums, indices]


def repeats_agree(node: Any) -> bool:
    """Whether a sparse update gets its ids from the op above, so that each counts once."""
    producers = [getattr(tensor, "op", None) for tensor in getattr(node, "inputs", ())]
    return any(
        producer is not None and producer.type == SUM_REPEATED_ROWS and producer.attrs["repeats"] == "sum"
        for producer in producers
    )


no_gradient(SUM_REPEATED_ROWS)
