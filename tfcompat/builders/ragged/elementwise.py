"""Functions that act on each value by itself, with broadcasting between ragged and dense operands."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, math
from tfcompat.builders.ragged import partitions
from tfcompat.builders.ragged.tensor import (
    RaggedTensor,
    convert_to_tensor_or_ragged_tensor,
    is_ragged,
    lifted,
    make,
    rank_of,
    rows_of,
)
from tfcompat.framework import dtypes, nest
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw


def with_flat_values(like: Any, values: Any) -> Any:
    return like.with_flat_values(values) if is_ragged(like) else values


def with_shared_rows(tensors: list[Any], depth: int, message: str) -> RaggedTensor:
    """The first tensor, whose outer `depth` row splits are checked against those of the others."""
    first = tensors[0]
    splits = first.row_splits
    for other in tensors[1:]:
        if other.row_splits is not first.row_splits:
            splits = partitions.checked_same(splits, other.row_splits, message)
    inner = with_shared_rows([x.values for x in tensors], depth - 1, message) if depth > 1 else first.values
    return make(inner, splits, first.uniform_row_length)


def map_flat_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    given = nest.map_structure(
        lambda x: convert_to_tensor_or_ragged_tensor(x) if is_ragged(x) else x, (args, kwargs)
    )
    tensors = list(filter(is_ragged, nest.flatten(given)))
    if not tensors:
        return op(*args, **kwargs)
    sizes = {x.flat_values.shape[:1].num_elements() for x in tensors} - {None}
    if len(sizes) > 1 or len({x.ragged_rank for x in tensors}) > 1:
        raise ValueError("Inputs must have identical ragged splits")
    like = with_shared_rows(tensors, tensors[0].ragged_rank, "Inputs must have identical ragged splits")
    args, kwargs = nest.map_structure(lambda x: x.flat_values if is_ragged(x) else x, given)
    return like.with_flat_values(op(*args, **kwargs))


def with_leading_axis(x: Any) -> Any:
    if not is_ragged(x):
        return array.expand_dims(x, 0)
    rows = x.nrows()
    return make(x, array.stack([convert(0, rows.dtype), rows]), rows)


def _broadcast(operands: list[Any], items: list[Any]) -> tuple[Any, list[Any]]:
    """The common rows, and each operand's flat values repeated to fill them.

    `items[i]` says which row of operand `i` stands at each row of the result.
    """
    if not is_ragged(operands[0]):
        flats = [array.gather(x, rows) for x, rows in zip(operands, items, strict=True)]
        return flats[0], flats
    lengths = [array.gather(x.row_lengths(), rows) for x, rows in zip(operands, items, strict=True)]
    uniform = [x.uniform_row_length for x in operands]
    common, length = next((n for n, u in zip(lengths, uniform, strict=True) if u is None), None), None
    if common is None:
        length = functools.reduce(lambda a, b: array.where_v2(raw.Equal(a, 1), b, a), uniform)
        common = array.fill(array.shape(items[0]), length)
    repeats: list[Any] = [convert(False) if u is None else raw.Equal(u, 1) for u in uniform]
    for own, repeat in zip(lengths, repeats, strict=True):
        common = partitions.checked(
            common, raw.Equal(own, common) | repeat, "Unable to broadcast: sizes differ"
        )
    splits, columns = raw.RaggedRange(0, common, 1)
    rows = partitions.row_ids(splits, partitions.count(columns, splits.dtype))
    items = [
        array.gather(x.row_splits, array.gather(own, rows)) + columns * math.cast(~repeat, columns.dtype)
        for x, own, repeat in zip(operands, items, repeats, strict=True)
    ]
    like, flats = _broadcast([x.values for x in operands], items)
    return make(like, splits, length), flats


def flat_operands(operands: list[Any]) -> tuple[Any, list[Any]]:
    """A ragged tensor with the rows of the result, and dense operands that line up with its flat values."""
    operands = [convert_to_tensor_or_ragged_tensor(x) if is_ragged(x) else x for x in operands]
    tensors = list(filter(is_ragged, operands))
    first = tensors[0]
    if len(operands) == 1:
        return first, [first.flat_values]
    # A plain number is left for the op to convert, since the op knows which dtype it needs.
    dense = {
        i: convert(x, preferred_dtype=first.dtype)
        for i, x in enumerate(operands)
        if not is_ragged(x) and not isinstance(x, int | float | complex | str | bytes)
    }
    same_rows = all(
        list(map(id, x.nested_row_splits)) == list(map(id, first.nested_row_splits))
        and x.shape.ndims == first.shape.ndims
        for x in tensors
    )
    if same_rows and all(not rank_of(x) or rank_of(x) < rank_of(first.flat_values) for x in dense.values()):
        return first, [x.flat_values if is_ragged(x) else x for x in operands]
    rank = max(map(rank_of, [*tensors, *dense.values()]))
    depth = max(x.ragged_rank + rank - rank_of(x) for x in tensors)
    spread = {i: x.with_row_splits_dtype(dtypes.int64) for i, x in enumerate(operands) if is_ragged(x)}
    spread |= {i: x for i, x in dense.items() if rank_of(x) >= rank - depth}
    for i, x in spread.items():
        for _ in range(
            rank + 1 - rank_of(x)
        ):  # One axis more, so that the first is broadcast like any other.
            x = with_leading_axis(x)
        spread[i] = lifted(x, depth + 1)
    like, flats = _broadcast(list(spread.values()), [convert([0], dtypes.int64)] * len(spread))
    like = like.values
    counts = {x.shape.as_list()[1] for x in spread.values()}
    if counts == {1} or counts - {1, None}:
        like.row_splits.set_shape([min(counts - {1, None}, default=1) + 1])
    replaced = dict(zip(spread, flats, strict=True))
    return like.with_row_splits_dtype(first.row_splits.dtype), [
        replaced.get(i, x) for i, x in enumerate(operands)
    ]


def apply(function: Callable[..., Any], *operands: Any) -> Any:
    like, flats = flat_operands(list(operands))
    return like.with_flat_values(function(*flats))


def where(condition: Any, x: Any = None, y: Any = None) -> Any:
    """`tf.where` of TensorFlow 2."""
    if (x is None) != (y is None):
        raise ValueError("x and y must be either both None or both non-None")
    if x is not None:
        return apply(array.where_v2, condition, x, y)
    entries = convert_to_tensor_or_ragged_tensor(condition).to_sparse()
    return array.gather(entries.indices, array.where_v2(entries.values)[:, 0])


def where_v1(condition: Any, x: Any = None, y: Any = None) -> Any:
    """A dense vector as the condition picks whole rows."""
    from tfcompat.builders.ragged import indexing, joining

    if x is None or y is None or is_ragged(condition) or convert(condition).shape.ndims != 1:
        return where(condition, x, y)
    x, y = map(convert_to_tensor_or_ragged_tensor, (x, y))
    count = rows_of(x, dtypes.int64)
    rows = array.where(condition, math.range(count), count + math.range(rows_of(y, dtypes.int64)))
    return indexing.take(joining.concat([x, y], 0), rows)
