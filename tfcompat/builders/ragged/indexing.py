"""Picking rows and values: subscripts, gathers and masks."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math
from tfcompat.builders.ragged import elementwise, partitions
from tfcompat.builders.ragged.tensor import (
    convert_to_tensor_or_ragged_tensor,
    depth_of,
    is_ragged,
    lifted,
    make,
    positive_axis,
    rank_of,
    rows_of,
)
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.locations import unsupported
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.static_values import constant_value


def _from_ranges(values: Any, starts: Any, limits: Any, step: Any = 1, uniform: Any = None) -> Any:
    splits, places = raw.RaggedRange(starts, limits, step, Tsplits=starts.dtype)
    return make(take(values, places), splits, uniform)


def take(x: Any, rows: Any) -> Any:
    """The rows that a vector names."""
    if not is_ragged(x):
        return array.gather(x, rows)
    starts, limits = array.gather(x.row_starts(), rows), array.gather(x.row_limits(), rows)
    return _from_ranges(x.values, starts, limits, uniform=x.uniform_row_length)


def _flat_indices(indices: Any) -> Any:
    return lifted(indices, rank_of(indices) - 1)


def gather(params: Any, indices: Any, axis: Any = None, batch_dims: int = 0) -> Any:
    params, indices = map(convert_to_tensor_or_ragged_tensor, (params, indices))
    if batch_dims != indices.shape.ndims:
        batch_dims = batch_dims and positive_axis(batch_dims, indices.shape.ndims)
    axis = positive_axis(batch_dims if axis is None else axis, params.shape.ndims)
    if axis < batch_dims:
        raise ValueError("axis must be greater than or equal to batch_dims")
    if not is_ragged(params) and not is_ragged(indices):
        return array.gather(params, indices, axis=axis, batch_dims=batch_dims)
    if not axis:
        if is_ragged(indices):
            return indices.with_values(gather(params, indices.values))
        if not rank_of(indices):
            return take(params, indices[None]).values
        flat = _flat_indices(indices)
        if not is_ragged(flat):
            return take(params, flat)
        return make(gather(params, flat.values), flat.row_splits)  # TensorFlow forgets the rows' one length.
    params = lifted(params, 1)
    if batch_dims > 1:
        like = elementwise.with_shared_rows([params, lifted(indices, 1)], 1, "The batch shapes differ")
        return like.with_values(gather(params.values, lifted(indices, 1).values, axis - 1, batch_dims - 1))
    if axis > 1:
        if batch_dims:
            indices = take(indices, params.value_rowids())
        return params.with_values(gather(params.values, indices, axis - 1, batch_dims))
    if not batch_dims and not is_ragged(indices) and not is_ragged(params.values):
        rows = array.reshape(math.range(params.nrows()), [-1] + [1] * rank_of(indices))
        return array.gather(params.values, _places(params, rows, math.cast(indices, rows.dtype)))
    if not batch_dims:
        indices = take(elementwise.with_leading_axis(indices), array.zeros_like(params.row_starts()))
    indices = _flat_indices(indices)
    rows = math.range(params.nrows())
    rows = partitions.checked(
        rows, raw.Equal(rows_of(indices, rows.dtype), params.nrows()), "The batches differ"
    )
    for level in indices._nested() if is_ragged(indices) else ():
        rows = array.gather(rows, level.value_rowids())
    columns = math.cast(getattr(indices, "flat_values", indices), rows.dtype)
    return elementwise.with_flat_values(indices, take(params.values, _places(params, rows, columns)))


def _places(x: Any, rows: Any, columns: Any) -> Any:
    """Where `x[row, column]` stands in `x.values`."""
    inside = (columns >= 0) & (columns < array.gather(x.row_lengths(), rows))
    return partitions.checked(
        array.gather(x.row_splits, rows) + columns, inside, "An index is outside its row"
    )


def gather_nd(params: Any, indices: Any, batch_dims: int = 0) -> Any:
    if batch_dims:
        raise unsupported("tf.gather_nd with batch_dims on a ragged tensor")
    params, indices = map(convert_to_tensor_or_ragged_tensor, (params, indices))
    if is_ragged(indices) and rank_of(indices.flat_values) < 2:
        raise ValueError("The innermost dimension of indices may not be ragged")
    if rank_of(indices) == 1:
        return get_item(gather_nd(params, indices[None]), 0)
    indices = lifted(indices, rank_of(indices) - 2)
    tuples = math.cast(getattr(indices, "flat_values", indices), dtypes.int64)
    places, *rest = array.unstack(tuples, axis=1)
    for columns in rest:
        params = lifted(params, 1).with_row_splits_dtype(dtypes.int64)
        params, places = params.values, _places(params, places, columns)
    return elementwise.with_flat_values(indices, take(params, places))


def boolean_mask(data: Any, mask: Any, name: str | None = None) -> Any:
    """Drops items along the mask's last axis and, unlike `tf.boolean_mask`, keeps the outer axes."""
    with name_scope(name, "RaggedMask"):
        data = convert_to_tensor_or_ragged_tensor(data, name="data")
        mask = convert_to_tensor_or_ragged_tensor(mask, dtypes.bool, name="mask")
        if not rank_of(mask):
            raise ValueError("mask cannot be scalar.")
        if rank_of(mask) == 1:
            fits = raw.Equal(array.size(mask), rows_of(data, dtypes.int32))
            return take(
                data, array.where(partitions.checked(mask, fits, "The mask has the wrong length"))[:, 0]
            )
        mask = lifted(mask, 1)
        data = elementwise.with_shared_rows(
            [lifted(data, 1), mask], 1, "The mask has other rows than the data"
        )
        kept = boolean_mask(data.values, mask.values)
        if rank_of(mask) > 2:
            return make(kept, data.row_splits)
        counts = partitions.splits_from_lengths(math.cast(mask.values, data.row_splits.dtype))
        return make(kept, array.gather(counts, data.row_splits))


def _slice_rows(x: Any, key: slice) -> Any:
    """`x[:, key]`."""
    if key.start is None and key.stop is None and key.step is None:
        return x
    lengths, dtype = x.row_lengths(), x.row_splits.dtype
    step = math.cast(_integer(1 if key.step is None else key.step), dtype)
    back = math.cast(step < 0, dtype)

    def bound(given: Any, at_end: Any, lengths: Any) -> Any:
        if given is None:
            return lengths * at_end - back
        given = math.cast(_integer(given), dtype)
        place = given + lengths * math.cast(given < 0, dtype)
        return math.maximum(math.minimum(place, lengths - back), -back)

    uniform = x.uniform_row_length
    if uniform is not None:
        span = bound(key.stop, 1 - back, uniform) - bound(key.start, back, uniform)
        uniform = math.maximum(-(-span // step), 0)
    starts, limits = bound(key.start, back, lengths), bound(key.stop, 1 - back, lengths)
    return _from_ranges(x.values, x.row_starts() + starts, x.row_starts() + limits, step, uniform)


def _integer(value: Any) -> Any:
    tensor = convert(value, preferred_dtype=dtypes.int64)
    if not tensor.dtype.is_integer or tensor.shape.ndims:
        raise TypeError(f"A ragged tensor's indices must be integers, slices, `...` or None; got {value!r}")
    return tensor


def expand_dims(x: Any, axis: Any) -> Any:
    if not is_ragged(x):
        return array.expand_dims(x, axis)
    x = convert_to_tensor_or_ragged_tensor(x)
    axis = positive_axis(axis, None if x.shape.ndims is None else x.shape.ndims + 1)
    if axis == 1:
        splits = math.range(x.nrows() + 1)
        splits.set_shape(x.row_splits.shape)
        return make(x, splits, convert(1, splits.dtype))
    return x.with_values(expand_dims(x.values, axis - 1)) if axis else elementwise.with_leading_axis(x)


def _inner_item(x: Any, keys: list[Any]) -> Any:
    """`x[:, *keys]`."""
    if not keys:
        return x
    if not is_ragged(x):
        return x[(slice(None), *keys)]
    key, rest = keys[0], keys[1:]
    if key is None:
        return expand_dims(_inner_item(x, rest), 1)
    if isinstance(key, slice):
        x = _slice_rows(x, key)
        return x.with_values(_inner_item(x.values, rest))
    if x.uniform_row_length is None:
        raise ValueError("Cannot index into an inner ragged dimension.")
    column = math.range(x.uniform_row_length)[key]
    return _inner_item(take(x.values, x.row_starts() + column), rest)


def get_item(x: Any, key: Any) -> Any:
    keys = list(key) if isinstance(key, list | tuple) else [key]
    if not keys:
        return x
    if not is_ragged(x):
        return x[tuple(keys)]
    if any(each is Ellipsis for each in keys):
        at = [each is Ellipsis for each in keys].index(True)
        free = rank_of(x) - sum(each is not None for each in keys) + 1
        keys[at : at + 1] = [slice(None)] * free
    if x.shape.ndims is not None and sum(each is not None for each in keys) > x.shape.ndims:
        raise IndexError("Too many indices for RaggedTensor")
    key, rest = keys[0], keys[1:]
    if key is None:
        return expand_dims(get_item(x, rest), 0)
    if isinstance(key, slice):
        is_whole = key.start is None and key.stop is None and key.step is None
        return _inner_item(x if is_whole else take(x, math.range(x.nrows())[key]), rest)
    row, rows = constant_value(_integer(key)), x.shape[:1].num_elements()
    if row is not None and rows is not None and not -rows <= row < rows:
        raise IndexError(f"Row key {row} out of bounds")
    return get_item(get_item(x.values, slice(x.row_starts()[key], x.row_limits()[key])), rest)


def reverse(x: Any, axis: Any) -> Any:
    x = convert_to_tensor_or_ragged_tensor(x)
    axes = {
        positive_axis(each, rank_of(x)) for each in array.unstack(convert(axis, preferred_dtype=dtypes.int32))
    }
    return get_item(x, [slice(None, None, -1 if each in axes else None) for each in range(rank_of(x))])


def _squeezed(x: Any, axis: int) -> Any:
    if not is_ragged(x):
        return array.squeeze(x, [axis])
    if axis > 1:
        return x.with_values(_squeezed(x.values, axis - 1))
    is_one = raw.Equal(x.row_lengths() if axis else x.nrows(), 1)
    message = f"Cannot squeeze axis {axis}: its size is not 1"
    if not depth_of(x.values):
        return partitions.checked(x.values, is_one, message)
    return x.values.with_flat_values(partitions.checked(x.flat_values, is_one, message))


def squeeze(x: Any, axis: Any = None) -> Any:
    if axis is None:
        raise ValueError("Ragged.squeeze must have an axis argument.")
    x = convert_to_tensor_or_ragged_tensor(x)
    axes = {
        positive_axis(each, x.shape.ndims) for each in (axis if isinstance(axis, list | tuple) else [axis])
    }
    for each in sorted(axes, reverse=True):
        x = _squeezed(x, each)
    return x
