"""`tf.io.RaggedFeature`: its values and partitions are parsed as sparse tensors, and put together here."""

from __future__ import annotations

import collections
from typing import Any

from tfcompat.builders import array, checks, math
from tfcompat.builders.ragged import RaggedTensor
from tfcompat.builders.ragged.joining import concat
from tfcompat.framework import dtypes
from tfcompat.framework.scopes import control_dependencies


class RaggedFeature(
    collections.namedtuple("RaggedFeature", "dtype value_key partitions row_splits_dtype validate")
):
    """`partitions` cut the values into rows, outermost first."""

    RowSplits = collections.namedtuple("RowSplits", "key")
    RowLengths = collections.namedtuple("RowLengths", "key")
    RowStarts = collections.namedtuple("RowStarts", "key")
    RowLimits = collections.namedtuple("RowLimits", "key")
    ValueRowIds = collections.namedtuple("ValueRowIds", "key")
    UniformRowLength = collections.namedtuple("UniformRowLength", "length")

    def __new__(
        cls,
        dtype: Any,
        value_key: str | None = None,
        partitions: Any = (),
        row_splits_dtype: Any = dtypes.int32,
        validate: bool = False,
    ) -> RaggedFeature:
        if value_key is not None and not (isinstance(value_key, str) and value_key):
            raise ValueError(f"value_key must be a string that is not empty; got {value_key!r}")
        dtype, row_splits_dtype = dtypes.as_dtype(dtype), dtypes.as_dtype(row_splits_dtype)
        if dtype not in (dtypes.int64, dtypes.float32, dtypes.string):
            raise ValueError(f"dtype must be int64, float32 or string; got {dtype.name}")
        if row_splits_dtype not in (dtypes.int32, dtypes.int64):
            raise ValueError(f"row_splits_dtype must be int32 or int64; got {row_splits_dtype.name}")
        if not isinstance(partitions, list | tuple) or not all(type(x) in _LENGTHS for x in partitions):
            raise TypeError(f"partitions must be a list of RaggedFeature's partitions; got {partitions!r}")
        return super().__new__(cls, dtype, value_key, partitions, row_splits_dtype, validate)


def _differences(splits: Any) -> Any:
    return splits[:, 1:] - splits[:, :-1]


def _joined(*parts: Any) -> Any:
    return concat(
        [x if isinstance(x, RaggedTensor) else RaggedTensor.from_tensor(x[:, None]) for x in parts], 1
    )


def _from_row_ids(ids: Any, counts: Any) -> Any:
    rows = math.maximum(math.unsorted_segment_max(ids.values, ids.value_rowids(), ids.nrows()), -1) + 1
    whole = ids.values + array.gather(math.cumsum(rows, exclusive=True), ids.value_rowids())
    lengths = math.unsorted_segment_sum(array.ones_like(whole), whole, math.reduce_sum(rows))
    return RaggedTensor.from_row_lengths(lengths, rows)


# For each example, the lengths of its rows, from its partition and its count of values.
_LENGTHS: dict[type, Any] = {
    RaggedFeature.RowSplits: lambda splits, counts: _differences(splits),
    RaggedFeature.RowLengths: lambda lengths, counts: lengths,
    RaggedFeature.RowStarts: lambda starts, counts: _differences(_joined(starts, counts)),
    RaggedFeature.RowLimits: lambda limits, counts: _differences(_joined(0 * counts, limits)),
    RaggedFeature.ValueRowIds: _from_row_ids,
    RaggedFeature.UniformRowLength: None,
}


def keys_of(key: str, feature: RaggedFeature) -> dict[str, Any]:
    """The stored features that it is made of, with their dtypes."""
    cuts = {cut.key: dtypes.int64 for cut in feature.partitions if hasattr(cut, "key")}
    return {feature.value_key or key: feature.dtype, **cuts}


def _cut(batch: Any, partition: Any, by_example: Any) -> Any:
    """Cuts the items of each example into rows. Always checked: a misfit would mix up examples."""
    counts = batch.row_lengths()
    if isinstance(partition, RaggedFeature.UniformRowLength):
        rows = counts // partition.length
        covered = rows * partition.length
    else:
        lengths = _LENGTHS[type(partition)](by_example(partition.key), counts)
        rows = lengths.row_lengths()
        covered = math.unsorted_segment_sum(lengths.values, lengths.value_rowids(), lengths.nrows())
    with control_dependencies([checks.assert_equal(covered, counts, message=f"{partition} does not fit")]):
        rows, values = array.identity(rows), batch.values
    if not isinstance(partition, RaggedFeature.UniformRowLength):
        return RaggedTensor.from_row_lengths(RaggedTensor.from_row_lengths(values, lengths.values), rows)
    if isinstance(values, RaggedTensor):
        values = RaggedTensor.from_uniform_row_length(values, partition.length)
    else:
        values = array.reshape(values, [-1, partition.length, *values.shape.as_list()[1:]])
    return RaggedTensor.from_row_lengths(values, rows)


def assembled(key: str, feature: RaggedFeature, parsed: dict[str, Any], steps: Any = None) -> Any:
    """For a batch of sequences, `steps` has the length of each."""
    rank = parsed[feature.value_key or key].dense_shape.shape[0]

    def by_example(stored_key: str) -> Any:
        sparse = parsed[stored_key]
        if rank == 1:
            return RaggedTensor.from_row_lengths(sparse.values, sparse.dense_shape)
        ids, count = sparse.indices[:, 0], sparse.dense_shape[0]
        if rank == 3:
            ids = array.gather(math.cumsum(steps, exclusive=True), ids) + sparse.indices[:, 1]
            count = math.reduce_sum(steps)
        return RaggedTensor.from_value_rowids(sparse.values, ids, count, validate=False)

    result = by_example(feature.value_key or key)
    for partition in reversed(feature.partitions):
        result = _cut(result, partition, by_example)
    if rank != 2:
        result = result.values if rank == 1 else RaggedTensor.from_row_lengths(result, steps)
    return (
        result.with_row_splits_dtype(feature.row_splits_dtype) if isinstance(result, RaggedTensor) else result
    )
