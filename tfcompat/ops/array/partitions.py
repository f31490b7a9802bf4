"""Dealing slices out to several tensors, and interleaving them again."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.array.tools import (
    zeros,
)
from tfcompat.ops.backend import check_indices
from tfcompat.ops.gradient_tools import shape_of


def _slice_shape(data: Spec, indices: Spec) -> Shape:
    """What is left of the shape of `data` after that of `indices`, which it starts with."""
    if data.shape is None or indices.shape is None:
        return None
    rank = len(indices.shape)
    if not specs.compatible(data.shape[:rank], indices.shape):
        raise ShapeError(
            f"data.shape = {specs.show(data.shape)} must start with the shape of its indices,"
            f" {specs.show(indices.shape)}"
        )
    return data.shape[rank:]


def _partition_shapes(data: Spec, partitions: Spec, *, num_partitions: int) -> list[Shape]:
    if num_partitions < 1:
        raise ShapeError(f"num_partitions must be at least 1, got {num_partitions}")
    return [specs.concatenate((None,), _slice_shape(data, partitions))] * num_partitions


def _rows(data: Array, indices: Array) -> Array:
    return data.reshape(indices.size, *data.shape[indices.ndim :])


@op(
    "DynamicPartition",
    "data: T, partitions: int32 -> outputs: num_partitions*T",
    "num_partitions: int; T: type",
    shape=_partition_shapes,
    on="host",
)
def _dynamic_partition(k: Call, data: Array, partitions: Array, *, num_partitions: int) -> list[Array]:
    check_indices(k, partitions, num_partitions, "partitions")
    rows = _rows(data, partitions)
    return [rows[partitions.ravel() == part] for part in range(num_partitions)]


@gradient("DynamicPartition")
def _dynamic_partition_gradient(node: Any, *grads: Any) -> list[Any]:
    data, partitions = node.inputs
    places = raw.Reshape(raw.Range(0, raw.Size(partitions), 1), shape_of(partitions))
    dealt = raw.DynamicPartition(places, partitions, num_partitions=len(grads))
    return [raw.Reshape(raw.DynamicStitch(dealt, list(grads)), shape_of(data)), None]


def _stitch_shape(indices: list[Spec], data: list[Spec]) -> Shape:
    if not indices:
        raise ShapeError("there must be at least one tensor to stitch")
    values: list[Any] = [x.value for x in indices]
    count = None if any(x is None for x in values) else max(int(x.max(initial=-1)) for x in values) + 1
    return specs.concatenate((count,), specs.merge(*map(_slice_shape, data, indices)))


def _dynamic_stitch(k: Call, indices: list[Array], data: list[Array]) -> Array:
    # Indices that vary from run to run move the op to the host, rather than compile it for each.
    targets = np.concatenate([k.concrete(x).ravel() for x in indices])
    count = int(targets.max(initial=-1)) + 1
    check_indices(k, targets, count)
    rows = list(map(_rows, data, indices))
    # The last slice for a place wins, and a place with none gets a row of zeros.
    sources = np.full(count, -1)
    np.maximum.at(sources, targets, np.arange(len(targets)))
    return k.xp.concatenate([*rows, zeros(k, (1, *rows[0].shape[1:]), rows[0].dtype)])[sources]


for _name in ("DynamicStitch", "ParallelDynamicStitch"):
    op(_name, "indices: N*int32, data: N*T -> merged: T", "N: int; T: type", shape=_stitch_shape)(
        _dynamic_stitch
    )


@gradient("DynamicStitch", "ParallelDynamicStitch")
def _dynamic_stitch_gradient(node: Any, grad: Any) -> list[Any]:
    indices = node.inputs[: node.attrs["N"]]
    return [*[None] * len(indices), *[raw.GatherV2(grad, x, 0) for x in indices]]
