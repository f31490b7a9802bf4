"""A sparse tensor goes through a queue as a number, while a map holds its parts."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.ops.backend import check_indices
from tfcompat.ops.queues.objects import SHARING, cell_in
from tfcompat.ops.sparse import entries


class _Map:
    def __init__(self, op: Any) -> None:
        self.held: dict[int, list[np.ndarray]] = {}
        self._numbers = itertools.count()

    def add(self, *parts: np.ndarray) -> int:
        number = next(self._numbers)
        self.held[number] = [part.copy() for part in parts]
        return number


def _map_op(name: str, arguments: str, type_attr: str, shape: Any) -> Any:
    no_gradient(name)
    attrs = f"{type_attr}: type; {SHARING}"
    return op(
        name, arguments, attrs, shape=shape, on="host", effect="other", cell=cell_in("sparse"), initial=_Map
    )


_PARTS = "sparse_indices: int64, sparse_values: T, sparse_shape: int64"


@_map_op("AddSparseToTensorsMap", f"{_PARTS} -> sparse_handle: int64", "T", specs.scalar)
def _add(k: Call, indices: Array, values: Array, shape: Array) -> int:
    if indices.shape != (values.size, shape.size):
        k.fail(f"Indices {specs.show(indices.shape)} do not fit {values.size} values of rank {shape.size}")
    return k.read(k.own).add(indices, values, shape)


@_map_op("AddManySparseToTensorsMap", f"{_PARTS} -> sparse_handles: int64", "T", lambda *_: (None,))
def _add_many(k: Call, indices: Array, values: Array, shape: Array) -> Array:
    if len(shape) < 2:
        k.fail(f"Rank of input SparseTensor should be > 1, but saw rank: {len(shape)}")
    check_indices(k, indices[:, 0], int(shape[0]), "the row of indices")
    entries.check_order(k, indices)
    held, bounds = k.read(k.own), np.searchsorted(indices[:, 0], np.arange(shape[0] + 1))
    rows = map(slice, bounds[:-1], bounds[1:])
    return np.array([held.add(indices[row, 1:], values[row], shape[1:]) for row in rows], np.int64)


@_map_op(
    "TakeManySparseFromTensorsMap",
    "sparse_handles: int64 -> sparse_indices: int64, sparse_values: dtype, sparse_shape: int64",
    "dtype",
    lambda handles: [(None, None), (None,), (None,)],
)
def _take_many(k: Call, handles: Array) -> list[Array]:
    if handles.ndim != 1 or not handles.size:
        k.fail(f"sparse_handles should be a vector of at least one handle, not {specs.show(handles.shape)}")
    held = k.read(k.own).held
    try:
        indices, values, shapes = zip(*[held.pop(number) for number in handles.tolist()])
    except KeyError as missing:
        k.fail(f"Unable to find SparseTensor: {missing} in the map")
    if len({len(shape) for shape in shapes}) > 1:
        k.fail("Inconsistent rank across SparseTensors")
    rows = np.repeat(np.arange(len(values)), [len(each) for each in values])
    whole = np.array([len(values), *np.max(shapes, 0)], np.int64)
    return [np.column_stack([rows, np.concatenate(indices)]), np.concatenate(values), whole]
