"""Entrywise ops between two sparse tensors. The result holds the union of their entries."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.sparse import entries

_INPUTS = "a_indices: int64, a_values: T, a_shape: int64, b_indices: int64, b_values: T, b_shape: int64"


def _aligned(k: Call, a: tuple[Array, ...], b: tuple[Array, ...]) -> tuple[Array, Array, Array]:
    """The union of the indices, each side's values there, and whether both sides hold the entry."""
    if not np.array_equal(a[2], b[2]):
        k.fail(f"Operands' shapes do not match: got {specs.show(a[2])} and {specs.show(b[2])}")
    union, places = entries.distinct(np.concatenate([a[0], b[0]]))
    sides = np.repeat([0, 1], [len(a[0]), len(b[0])])
    values, held = np.zeros((2, len(union)), a[1].dtype), np.zeros((2, len(union)), bool)
    np.add.at(values, (sides, places), np.concatenate([a[1], b[1]]))
    held[sides, places] = True
    return union, values, held.all(0)


def _add_shape(*parts: Spec) -> list[Shape]:
    rank = entries.count_and_rank(*parts[:3])[1]
    entries.count_and_rank(*parts[3:6])
    return entries.parts_shapes(None, rank)


@op(
    "SparseAdd",
    f"{_INPUTS}, thresh: Treal -> sum_indices: int64, sum_values: T, sum_shape: int64",
    "T: number; Treal: real",
    shape=_add_shape,
    on="host",
)
def _add(k: Call, *parts: Array) -> list[Array]:
    """The threshold drops only entries that both sides hold."""
    if parts[6].ndim:
        k.fail(f"The magnitude threshold must be a scalar, got shape {specs.show(parts[6].shape)}")
    union, (a, b), shared = _aligned(k, parts[:3], parts[3:6])
    kept = ~shared | (abs(a + b) >= parts[6])
    return [union[kept], (a + b)[kept], parts[2]]


@op(
    "SparseAddGrad",
    "backprop_val_grad: T, a_indices: int64, b_indices: int64, sum_indices: int64"
    " -> a_val_grad: T, b_val_grad: T",
    "T: number",
    shape=lambda grad, a, b, total: [specs.with_rank(side.shape, 2, "indices")[:1] for side in (a, b)],
    on="host",
)
def _add_grad(k: Call, grad: Array, a: Array, b: Array, total: Array) -> list[Array]:
    return [entries.values_at(side, total, grad) for side in (a, b)]


@gradient("SparseAdd")
def _add_gradient(node: Any, indices_grad: Any, grad: Any, shape_grad: Any) -> list[Any]:
    a_grad, b_grad = raw.SparseAddGrad(grad, node.inputs[0], node.inputs[3], node.outputs[0])
    return [None, a_grad, None, None, b_grad, None, None]


def _register_extreme(name: str, choose: np.ufunc, types: str) -> None:
    @op(
        name,
        f"{_INPUTS} -> output_indices: int64, output_values: T",
        f"T: {types}",
        shape=lambda *parts: [(None, None), _add_shape(*parts)[1]],
        on="host",
    )
    def _kernel(k: Call, *parts: Array) -> list[Array]:
        union, values, _ = _aligned(k, parts[:3], parts[3:])
        return [union, choose(*values)]


_register_extreme("SparseSparseMaximum", np.maximum, "real")
_register_extreme("SparseSparseMinimum", np.minimum, "number")
