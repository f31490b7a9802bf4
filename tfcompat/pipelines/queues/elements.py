"""What the batching functions put into a queue: lists or dicts of tensors, sparse ones as handles."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from tfcompat.builders import array, control, math, sparse
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.framework.static_values import constant_value


def flat_values(tensors: Any) -> list[Any]:
    values = (
        [tensors[key] for key in sorted(tensors, key=str)] if isinstance(tensors, dict) else list(tensors)
    )
    if not values:
        raise ValueError("Expected at least one tensor in batch().")
    return values


class Elements:
    """The same kind of element from one or more sources, ready to enqueue: a row of `rows` for each source.

    With `many`, the first axis of each tensor counts elements.
    """

    def __init__(self, sources: Sequence[Any], keep_input: Any, many: bool) -> None:
        if not len(sources):
            raise ValueError("Expected at least one tensor in batch_join().")
        self._like, self._many = sources[0], many
        keys = [set(source) if isinstance(source, dict) else None for source in sources]
        if any(each != keys[0] for each in keys):
            raise ValueError("All dictionaries in tensors_list must have the same keys")
        given: list[list[Any]] = [
            [x if isinstance(x, SparseTensor) else convert(x) for x in flat_values(source)]
            for source in sources
        ]
        self._keep = convert(keep_input)
        rank = self._keep.shape.ndims
        if rank is None:
            raise ValueError("`keep_input` dimensions must be known at graph construction.")
        if rank > many:
            raise ValueError(
                "`keep_input` must be 0 or 1 dimensions."
                if rank > 1
                else "`keep_input` cannot be a vector when `enqueue_many=False`."
            )
        self._always = rank == 0 and bool(constant_value(self._keep))
        self._sparse = {i: x for i, x in enumerate(given[0]) if isinstance(x, SparseTensor)}
        self._maps: dict[int, str] = {}
        for row in given:
            if [i for i, x in enumerate(row) if isinstance(x, SparseTensor)] != list(self._sparse):
                raise ValueError("Inconsistent SparseTensors list: the same entries must be sparse in each")
        self.rows = [
            [self._stored(i, x) if i in self._sparse else x for i, x in enumerate(row)] for row in given
        ]
        types = [[tensor.dtype.base_dtype for tensor in row] for row in self.rows]
        if any(each != types[0] for each in types):
            raise TypeError(f"Expected types to be consistent: {types}.")
        self.dtypes = types[0]

    def _stored(self, position: int, value: SparseTensor) -> Any:
        if not self._always:  # A map would keep for ever the tensors that are not enqueued.
            return (sparse.serialize_many_sparse if self._many else sparse.serialize_sparse)(value)
        add = raw.AddManySparseToTensorsMap if self._many else raw.AddSparseToTensorsMap
        handle = add(value.indices, value.values, value.dense_shape, shared_name=self._maps.get(position))
        self._maps.setdefault(position, handle.op.name)
        return array.expand_dims(handle, -1)

    def shapes(self, given: Any) -> Any:
        if given is not None:
            return given
        merged = [TensorShape(None)] * len(self.dtypes)
        for row in self.rows:
            own = [x.shape.with_rank_at_least(1)[1:] if self._many else x.shape for x in row]
            merged = [ours.merge_with(theirs) for ours, theirs in zip(merged, own)]
        if any(shape.ndims is None for shape in merged):
            raise ValueError(f"Cannot infer Tensor's rank: {self.rows[0]}")
        return merged

    def enqueue_ops(self, enqueue: Callable[[list[Any]], Any]) -> list[Any]:
        if self._keep.shape.ndims:
            kept = math.cast(self._keep, dtypes.int32)
            return [enqueue([array.dynamic_partition(x, kept, 2)[1] for x in row]) for row in self.rows]
        return [
            control.smart_cond(self._keep, functools.partial(enqueue, row), control.no_op)
            for row in self.rows
        ]

    def _restored(self, position: int, stored: Any) -> SparseTensor:
        like = self._sparse[position]
        if self._always:
            handles = array.squeeze(stored, [-1])
            parts = raw.TakeManySparseFromTensorsMap(
                handles, dtype=like.dtype, shared_name=self._maps[position]
            )
        else:
            parts = raw.DeserializeManySparse(stored, dtype=like.dtype)
        rank = like.shape.ndims and like.shape.ndims + (not self._many)
        parts[0].set_shape([None, rank])
        parts[2].set_shape([rank])
        return SparseTensor(*parts)

    def restore(self, dequeued: Any) -> Any:
        """A batch in the form that the elements came in. A list of one gives its tensor."""
        tensors = list(dequeued) if isinstance(dequeued, list | tuple) else [dequeued]
        for position in self._sparse:
            tensors[position] = self._restored(position, tensors[position])
        if self._sparse:  # Whichever output is fetched, every map must let go of this batch.
            taken = [tensors[position].values for position in self._sparse]
            tensors = [_after(taken, tensor) for tensor in tensors]
        if isinstance(self._like, dict):
            return dict(zip(sorted(self._like, key=str), tensors))
        return tensors[0] if len(tensors) == 1 else tensors


def _after(others: list[Any], value: Any) -> Any:
    if isinstance(value, SparseTensor):
        return SparseTensor(
            *[_after(others, part) for part in (value.indices, value.values, value.dense_shape)]
        )
    return control.with_dependencies(others, value)
