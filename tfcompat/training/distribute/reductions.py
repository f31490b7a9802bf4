"""Sums and joins over the replicas. In one process they are plain ops, which compile to collectives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfcompat.builders import array, math
from tfcompat.framework import scopes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.training.distribute.contexts import ReduceOp
from tfcompat.training.distribute.values import DistributedValues, Mirrored


def concatenated(parts: Sequence[Any], axis: int, workers: int) -> Any:
    parts = [convert(part) for part in parts]
    for part in parts:
        if part.sizes is not None and not 0 <= axis < len(part.sizes):
            raise ValueError(f"Cannot gather along axis {axis} a value of shape {part.shape}")
    with scopes.device(None):
        joined = array.concat(parts, axis)
        return joined if workers == 1 else raw.WorkersConcat(joined, axis=axis)


def _local_sum(parts: Sequence[Any], workers: int) -> Any:
    """Slices come back already joined with those of the other workers."""
    if all(isinstance(part, IndexedSlices) for part in parts):
        values = concatenated([part.values for part in parts], 0, workers)
        indices = concatenated([part.indices for part in parts], 0, workers)
        return IndexedSlices(values, indices, parts[0].dense_shape)
    return math.add_n([convert(part) for part in parts])


def summed(columns: Sequence[Sequence[Any]], workers: int) -> list[Any]:
    """The sum of each column, which has a part for each replica of this process."""
    with scopes.device(None):
        totals = [_local_sum(parts, workers) for parts in columns]
        dense = [i for i, total in enumerate(totals) if not isinstance(total, IndexedSlices)]
        if workers > 1 and dense:
            for i, total in zip(dense, raw.WorkersSum([totals[i] for i in dense]), strict=True):
                totals[i] = total
        return totals


def _divided(total: Any, count: int) -> Any:
    with scopes.device(None):
        if isinstance(total, IndexedSlices):
            return IndexedSlices(total.values / count, total.indices, total.dense_shape)
        return total / count


def reduced(reduce_op: ReduceOp, values: Sequence[Any], copies: int, workers: int) -> list[Any]:
    """Reduces all the values in one exchange. This process has `copies` replicas."""
    results, columns = list(values), {}
    for index, value in enumerate(values):
        if isinstance(value, Mirrored) and reduce_op is ReduceOp.MEAN:
            results[index] = value.values[0]
        elif isinstance(value, DistributedValues):
            columns[index] = value.values
        elif workers > 1:
            columns[index] = (value,) * copies
        elif copies > 1 and reduce_op is ReduceOp.SUM and not (isinstance(value, int | float) and value == 0):
            raise ValueError(f"A non-DistributedValues value {value} cannot be reduced with {reduce_op}.")
    for (index, parts), total in zip(columns.items(), summed(list(columns.values()), workers), strict=True):
        results[index] = total if reduce_op is ReduceOp.SUM else _divided(total, len(parts) * workers)
    return results


def from_chief(value: Any, workers: int) -> Any:
    return value if workers == 1 else raw.WorkersBroadcast(value)
