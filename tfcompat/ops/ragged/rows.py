"""Ranges of different lengths, and ragged tensors packed into variants so that datasets can batch them."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec


def splits_of(lengths: Any) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def _range_shape(*bounds: Spec) -> list[Shape]:
    if any((bound.rank or 0) > 1 for bound in bounds):
        raise ShapeError("starts, limits and deltas must be scalars or vectors")
    if any(bound.rank is None for bound in bounds):
        return [(None,), (None,)]
    (rows,) = specs.merge(*[bound.shape for bound in bounds if bound.rank] or [(1,)]) or (None,)
    return [(None if rows is None else rows + 1,), (None,)]


@op(
    "RaggedRange",
    "starts: T, limits: T, deltas: T -> rt_nested_splits: Tsplits, rt_dense_values: T",
    "T: index|bfloat16|float32|float64 = int32; Tsplits: index = int64",
    shape=_range_shape,
    on="host",
)
def _range(k: Call, starts: Array, limits: Array, deltas: Array) -> list[Array]:
    starts, limits, deltas = np.broadcast_arrays(*map(np.atleast_1d, (starts, limits, deltas)))
    if not deltas.all():
        k.fail("Requires delta != 0")
    is_integer = starts.dtype.kind == "i"
    counts = (
        -((starts.astype(np.int64) - limits) // deltas) if is_integer else np.ceil((limits - starts) / deltas)
    )
    counts = np.maximum(counts, 0)
    if not counts.sum(dtype=np.float64) <= np.iinfo(k.dtype(0)).max:
        k.fail(f"The ranges hold more values than {k.dtype(0)} can count")
    splits = splits_of(counts)
    rows = np.repeat(np.arange(len(starts)), np.diff(splits))
    if is_integer:
        return [splits, starts[rows] + (np.arange(len(rows)) - splits[rows]) * deltas[rows]]
    values = deltas[rows]  # TensorFlow adds the step again and again, and the roundings add up.
    for start, first, last in zip(starts, splits[:-1], splits[1:], strict=True):
        values[first : min(first + 1, last)] = start
        values[first:last] = np.cumsum(values[first:last])
    return [splits, values]


@dataclasses.dataclass(frozen=True, eq=False)
class _Packed:
    splits: list[np.ndarray]
    values: np.ndarray

    def row(self, index: int) -> _Packed:
        start, stop = self.splits[0][index : index + 2]
        inner = []
        for splits in self.splits[1:]:
            inner.append(splits[start : stop + 1] - splits[start])
            start, stop = splits[start], splits[stop]
        return _Packed(inner, self.values[start:stop])


def _packed_shape(splits: list[Spec], values: Spec, *, batched_input: bool) -> Shape:
    if not batched_input:
        return ()
    if not splits:
        raise ShapeError("a batched input needs a ragged axis")
    (count,) = specs.with_rank(splits[0].shape, 1, "the row splits")
    return (None if count is None else count - 1,)


@op(
    "RaggedTensorToVariant",
    "rt_nested_splits: RAGGED_RANK*Tsplits, rt_dense_values: Tvalues -> encoded_ragged: variant",
    "RAGGED_RANK: int; Tvalues: type; Tsplits: index; batched_input: bool",
    shape=_packed_shape,
    on="host",
)
def _to_variant(k: Call, splits: list[Array], values: Array, *, batched_input: bool) -> Any:
    whole = _Packed(list(splits), values)
    if not batched_input:
        return whole
    return np.fromiter(map(whole.row, range(len(splits[0]) - 1)), object)


def _unpacked_shape(encoded: Spec, *, output_ragged_rank: int) -> list[Shape]:
    return [*[(None,)] * output_ragged_rank, None]


@op(
    "RaggedTensorFromVariant",
    "encoded_ragged: variant"
    " -> output_nested_splits: output_ragged_rank*Tsplits, output_dense_values: Tvalues",
    "input_ragged_rank: int; output_ragged_rank: int; Tvalues: type; Tsplits: index",
    shape=_unpacked_shape,
    on="host",
)
def _from_variant(k: Call, encoded: Any, *, input_ragged_rank: int, output_ragged_rank: int) -> list[Array]:
    encoded = np.asarray(encoded, object)
    items, depth = list(encoded.flat), output_ragged_rank - encoded.ndim
    if depth < 0 or input_ragged_rank not in (-1, depth):
        k.fail("output_ragged_rank must be input_ragged_rank plus the rank of encoded_ragged")
    for item in items:
        if not isinstance(item, _Packed) or len(item.splits) != depth or item.values.dtype != k.dtype(-1):
            k.fail(f"Expected encoded ragged tensors of ragged rank {depth} and dtype {k.dtype(-1)}")
    if not encoded.ndim:
        return [*items[0].splits, items[0].values]
    if len({item.values.shape[1:] for item in items}) > 1:
        k.fail("All flat_values must have compatible shapes")
    lengths: list[Any] = [
        [encoded.shape[axis]] * int(np.prod(encoded.shape[:axis])) for axis in range(1, encoded.ndim)
    ]
    lengths.append([len(item.splits[0]) - 1 if depth else len(item.values) for item in items])
    lengths += [[n for item in items for n in np.diff(item.splits[level])] for level in range(depth)]
    if items:
        return [*map(splits_of, lengths), np.concatenate([item.values for item in items])]
    return [*map(splits_of, lengths), np.zeros(0, k.dtype(-1))]


no_gradient("RaggedRange")
