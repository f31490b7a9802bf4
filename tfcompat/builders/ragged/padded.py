"""Conversions between ragged tensors and dense ones whose short rows are padded."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math
from tfcompat.builders.ragged import partitions
from tfcompat.builders.ragged.tensor import RaggedTensor, is_ragged, lifted, make, rank_of
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.static_values import constant_value
from tfcompat.framework.tensor import is_tensor


def _padded(x: Any, default: Any, widths: list[Any]) -> Any:
    if not is_ragged(x):
        return x
    values, dtype = _padded(x.values, default, widths[1:]), x.row_splits.dtype
    filler = array.broadcast_to(default, array.concat([[1], array.shape(values)[1:]], 0))
    places = x.row_starts()[:, None] + math.range(widths[0])
    places = array.where_v2(places < x.row_limits()[:, None], places, partitions.count(values, dtype))
    return array.gather(array.concat([values, filler], 0), places)


def _wanted_sizes(x: RaggedTensor, shape: Any) -> list[Any]:
    """Each size as a tensor, or None where it is to be the smallest that holds the values."""
    if isinstance(shape, TensorShape):
        shape = shape.sizes
    if shape is None:
        return [None] * (x.shape.ndims or x.ragged_rank + 1)
    sizes = array.unstack(shape, rank_of(x)) if is_tensor(shape) else list(shape)
    if len(sizes) != rank_of(x):
        raise ValueError(f"The shape {shape} does not have the rank of the ragged tensor, {rank_of(x)}.")
    dtype, bounds = x.row_splits.dtype, x.bounding_shape()

    def settled(axis: int, size: Any) -> Any:
        size = math.cast(-1 if size is None else size, dtype)
        if (known := constant_value(size)) is None:
            return array.where_v2(size < 0, bounds[axis], size)
        return None if known < 0 else size

    return [settled(axis, size) for axis, size in enumerate(sizes)]


def to_tensor(x: RaggedTensor, default_value: Any, shape: Any) -> Any:
    default = array.zeros([], x.dtype) if default_value is None else convert(default_value, x.dtype)
    if default.shape.ndims and x.shape.ndims and default.shape.ndims >= x.flat_values.shape.ndims:
        raise ValueError(
            f"default_value, of shape {default.shape}, does not broadcast to one value of {x.shape}"
        )
    sizes = _wanted_sizes(x, shape)
    static = TensorShape(
        [
            own if size is None else constant_value(size)
            for own, size in zip(x.shape.sizes or (), sizes, strict=False)
        ]
        or None
    )
    if sizes[0] is not None:
        splits = x.row_splits
        x = make(
            x.values, array.gather(splits, math.minimum(math.range(sizes[0] + 1), x.nrows())), x._uniform
        )
    if any(size is not None for size in sizes[x.ragged_rank + 1 :]):
        if not default.shape.ndims:
            x = lifted(x, len(sizes) - 1)
        else:
            x = x.with_flat_values(array.ensure_shape(x.flat_values, [None, *static[x.ragged_rank + 1 :]]))
    widths = [
        level._width() if size is None else size for level, size in zip(x._nested(), sizes[1:], strict=False)
    ]
    result = _padded(x, default, widths)
    result.set_shape(static)
    return result


def _trimmed(rows: Any, lengths: Any) -> Any:
    """The start of each row of a ragged tensor whose rows have one length."""
    lengths = math.minimum(math.maximum(lengths, 0), rows.uniform_row_length)
    lengths = partitions.checked(
        lengths,
        raw.Equal(array.size(lengths), rows.nrows(dtypes.int32)),
        "There must be one length for each row",
    )
    splits, kept = raw.RaggedRange(rows.row_starts(), rows.row_starts() + lengths, 1, Tsplits=lengths.dtype)
    return make(array.gather(rows.values, kept), splits)


def _nested_trimmed(tensor: Any, nested_lengths: list[Any], dtype: Any) -> Any:
    if not nested_lengths:
        return tensor
    outer = _trimmed(lifted(tensor, 1, dtype), partitions.as_indices(nested_lengths[0], "lengths", dtype))
    return outer.with_values(_nested_trimmed(outer.values, nested_lengths[1:], dtype))


def from_tensor(tensor: Any, lengths: Any, padding: Any, ragged_rank: int, dtype: Any) -> Any:
    dtype = dtypes.as_dtype(dtype)
    if lengths is not None and padding is not None:
        raise ValueError("Specify lengths or padding, but not both")
    if not isinstance(ragged_rank, int):
        raise TypeError(f"ragged_rank expected int, got {ragged_rank!r}")
    if ragged_rank <= 0:
        raise ValueError(f"ragged_rank must be greater than 0; got {ragged_rank}")
    tensor.shape.with_rank_at_least(ragged_rank + 1)
    if isinstance(lengths, list | tuple) and len(lengths) and convert(lengths[0]).shape.ndims:
        if ragged_rank not in (1, len(lengths)):
            raise ValueError("If lengths is a tuple of row_lengths, then ragged_rank must be len(lengths).")
        return _nested_trimmed(tensor, list(lengths), dtype)
    if ragged_rank > 1:
        outer = lifted(tensor, 1, dtype)
        return outer.with_values(from_tensor(outer.values, lengths, padding, ragged_rank - 1, dtype))
    if padding is not None:
        is_padding = raw.Equal(tensor, convert(padding, tensor.dtype))
        is_padding = math.reduce_all(is_padding, math.range(2, array.rank(tensor)))
        ends = array.where_v2(
            is_padding, convert(0, dtype), math.range(partitions.count(tensor, dtype, 1)) + 1
        )
        lengths = math.reduce_max(ends, 1)
    return lifted(tensor, 1, dtype) if lengths is None else _nested_trimmed(tensor, [lengths], dtype)
