"""Ops between a sparse tensor and a dense one. Their shapes are fixed, so they compile."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.backend import Combine, lax, scatter
from tfcompat.ops.gradient_tools import conjugate, shape_of, unbroadcast
from tfcompat.ops.sparse import entries


def scatter_entries(k: Call, dense: Array, indices: Array, values: Array, how: Combine) -> Array:
    strides = np.array([math.prod(dense.shape[i + 1 :]) for i in range(dense.ndim)], np.int64)
    if not dense.size:
        return dense
    return scatter(k, dense.reshape(-1), (indices * strides).sum(1), values, how).reshape(dense.shape)


def _to_dense_shape(indices: Spec, shape: Spec, values: Spec, default: Spec) -> Shape:
    specs.with_rank(shape.shape, 1, "output_shape")
    return entries.dense_shape(shape)


@op(
    "SparseToDense",
    "sparse_indices: Tindices, output_shape: Tindices, sparse_values: T, default_value: T -> dense: T",
    "validate_indices: bool = True; T: type; Tindices: index",
    shape=_to_dense_shape,
    static=["output_shape"],
)
def _to_dense(
    k: Call, indices: Array, shape: np.ndarray, values: Array, default: Array, *, validate_indices: bool
) -> Array:
    if indices.ndim > 2:
        k.fail(f"sparse_indices should be a scalar, vector, or matrix, got shape {specs.show(indices.shape)}")
    indices = indices if indices.ndim == 2 else indices.reshape(-1, 1)
    count, rank = indices.shape
    if len(shape) != rank:
        k.fail(f"output_shape has incorrect number of elements: {len(shape)} should be: {rank}")
    if (shape < 0).any():
        k.fail(f"sizes must be non-negative, got {specs.show(shape)}")
    if values.shape not in ((), (count,)):
        k.fail(f"sparse_values has incorrect shape {specs.show(values.shape)}, should be [] or [{count}]")
    if default.ndim:
        k.fail("default_value should be a scalar.")
    entries.check_bounds(k, indices, shape.tolist())
    if validate_indices:
        entries.check_order(k, indices)
    dense = k.xp.broadcast_to(default, shape.tolist())
    return scatter_entries(k, dense, indices, k.xp.broadcast_to(values, (count,)), "set")


def _total(x: Any) -> Any:
    return raw.Sum(raw.Reshape(x, [-1]), 0)


@gradient("SparseToDense")
def _to_dense_gradient(node: Any, grad: Any) -> list[Any]:
    indices, shape, values, _ = node.inputs
    picked = raw.GatherNd(grad, raw.Reshape(indices, [-1, raw.Size(shape)]))
    return [None, None, unbroadcast(picked, values, picked), _total(grad) - _total(picked)]


def _matmul_shape(
    indices: Spec, values: Spec, shape: Spec, b: Spec, *, adjoint_a: bool, adjoint_b: bool
) -> Shape:
    entries.count_and_rank(indices, values, shape)
    rows, inner = specs.with_rank(entries.dense_shape(shape), 2, "A")[:: -1 if adjoint_a else 1]
    b_inner, columns = specs.with_rank(b.shape, 2, "B")[:: -1 if adjoint_b else 1]
    if None not in (inner, b_inner) and inner != b_inner:
        raise ShapeError(
            f"Cannot multiply A and B because inner dimension does not match: {inner} vs. {b_inner}."
            " Dimensions must be equal"
        )
    return rows, columns


@op(
    "SparseTensorDenseMatMul",
    "a_indices: Tindices, a_values: T, a_shape: int64, b: T -> product: T",
    "T: type; Tindices: index = int64; adjoint_a: bool = False; adjoint_b: bool = False",
    shape=_matmul_shape,
    static=["a_shape"],
)
def _matmul(
    k: Call, indices: Array, values: Array, shape: np.ndarray, b: Array, *, adjoint_a: bool, adjoint_b: bool
) -> Array:
    sizes = shape.tolist()
    if min(sizes) < 0:
        k.fail(f"sizes must be non-negative, got {specs.show(sizes)}")
    entries.check_bounds(k, indices, sizes)
    rows, columns = indices[:, 0], indices[:, 1]
    if adjoint_a:
        rows, columns, sizes, values = columns, rows, sizes[::-1], values.conj()
    b = b.T.conj() if adjoint_b else b
    if not values.size or not b.size:
        return np.zeros((sizes[0], b.shape[1]), b.dtype)
    if b.dtype.name in ("float16", "bfloat16"):
        values, b = values.astype(np.float32), b.astype(np.float32)
    if k.traced:
        terms = values[:, None] * k.xp.take(b, columns, 0, mode="clip")
        return scatter(k, k.xp.zeros((sizes[0], b.shape[1]), b.dtype), rows, terms, "add")
    from scipy.sparse import coo_matrix

    return coo_matrix((values, (rows, columns)), sizes) @ b


def _adjoint(x: Any) -> Any:
    return conjugate(raw.Transpose(x, [1, 0]))


@gradient("SparseTensorDenseMatMul")
def _matmul_gradient(node: Any, grad: Any) -> list[Any]:
    indices, values, shape, b = node.inputs
    adjoint_a, adjoint_b = node.attrs["adjoint_a"], node.attrs["adjoint_b"]
    b_grad = raw.SparseTensorDenseMatMul(indices, values, shape, grad, adjoint_a=not adjoint_a)
    rows, columns = raw.Unpack(indices, num=2, axis=1)[:: -1 if adjoint_a else 1]
    factors = raw.GatherV2(_adjoint(b) if adjoint_b else b, columns, 0)
    values_grad = raw.Sum(raw.GatherV2(grad, rows, 0) * conjugate(factors), 1)
    return [
        None,
        conjugate(values_grad) if adjoint_a else values_grad,
        None,
        _adjoint(b_grad) if adjoint_b else b_grad,
    ]


def _add_shape(indices: Spec, values: Spec, shape: Spec, b: Spec) -> Shape:
    entries.count_and_rank(indices, values, shape)
    return b.shape


@op(
    "SparseTensorDenseAdd",
    "a_indices: Tindices, a_values: T, a_shape: Tindices, b: T -> output: T",
    "T: number; Tindices: index",
    shape=_add_shape,
)
def _add(k: Call, indices: Array, values: Array, shape: Array, b: Array) -> Array:
    message = f"the sparse shape {{}} is not the dense shape {specs.show(b.shape)}, and neither is broadcast"
    if len(shape) != b.ndim:
        k.fail(f"the sparse operand has rank {len(shape)} and the dense one rank {b.ndim}")
    k.check((shape == np.array(b.shape)).all(), message, shape)
    entries.check_bounds(k, indices, b.shape)
    return scatter_entries(k, b, indices, values, "add")


@gradient("SparseTensorDenseAdd")
def _add_gradient(node: Any, grad: Any) -> list[Any]:
    return [None, raw.GatherNd(grad, node.inputs[0]), None, grad]


def _partners(k: Call, indices: Array, shape: Array, dense: Array) -> Array:
    """The entry of `dense`, broadcast to the sparse shape, at each row of `indices`."""
    added, sizes = len(shape) - dense.ndim, np.array(dense.shape, np.int64)
    message = f"only the dense operand is broadcast, but its shape is {specs.show(dense.shape)}"
    if added < 0:
        k.fail(f"{message} and the sparse one has rank {len(shape)}")
    k.check(((shape[added:] == sizes) | (sizes == 1)).all(), f"{message} and the sparse one's is {{}}", shape)
    places = indices[:, added:] * (sizes != 1)
    entries.check_bounds(k, places, dense.shape)
    if not len(indices):
        return np.zeros(0, dense.dtype)
    return k.xp.asarray(dense)[tuple(places.T)]


def _divide(k: Call, x: Array, y: Array) -> Array:
    if x.dtype.kind not in "iu":
        return x / y
    k.check((y != 0).all(), "Integer division by zero")
    return lax.div(x, y) if k.traced else (x - np.fmod(x, y)) // y


def _register_entrywise(name: str, combine: Callable[[Call, Array, Array], Array]) -> None:
    @op(
        f"SparseDenseCwise{name}",
        "sp_indices: int64, sp_values: T, sp_shape: int64, dense: T -> output: T",
        "T: number",
        shape=lambda indices, values, shape, dense: entries.count_and_rank(indices, values, shape)[:1],
    )
    def _kernel(k: Call, indices: Array, values: Array, shape: Array, dense: Array) -> Array:
        return combine(k, values, _partners(k, indices, shape, dense))


_register_entrywise("Add", lambda k, x, y: x + y)
_register_entrywise("Mul", lambda k, x, y: x * y)
_register_entrywise("Div", _divide)


def _onto_dense(indices: Any, values: Any, dense: Any) -> Any:
    """Sums per-entry values into the places of `dense` that were broadcast to them."""
    shape = shape_of(dense, dtypes.int64)
    added = raw.Fill([shape_of(indices)[1] - raw.Rank(dense)], np.int64(1))
    padded = raw.ConcatV2([added, shape], 0)
    return raw.Reshape(raw.ScatterNd(raw.Minimum(indices, padded - 1), values, padded), shape_of(dense))


@gradient("SparseDenseCwiseAdd", "SparseDenseCwiseMul", "SparseDenseCwiseDiv")
def _entrywise_gradient(node: Any, grad: Any) -> Sequence[Any]:
    indices, values, shape, dense = node.inputs
    values_grad = per_entry = grad
    if node.type == "SparseDenseCwiseMul":
        values_grad = raw.SparseDenseCwiseMul(indices, grad, shape, conjugate(dense))
        per_entry = grad * conjugate(values)
    elif node.type == "SparseDenseCwiseDiv":
        values_grad = raw.SparseDenseCwiseDiv(indices, grad, shape, conjugate(dense))
        per_entry = -values_grad * conjugate(node.outputs[0])
    return [None, values_grad, None, _onto_dense(indices, per_entry, dense)]
