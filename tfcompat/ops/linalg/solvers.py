"""Inverses, determinants and linear systems."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.backend import jax, lax
from tfcompat.ops.gradient_tools import conjugate
from tfcompat.ops.kernel_gradient import gradient_from_kernel
from tfcompat.ops.linalg import matrices
from tfcompat.ops.linalg.factorizations import cholesky
from tfcompat.ops.linalg.matrices import MATRIX_TYPE, adjoint_of, as_column, matmul, product, widened

_SINGULAR = "Input matrix is not invertible."


def _solution_shape(matrix: Spec, rhs: Spec, *_: Spec) -> Shape:
    batch, rows, columns = matrices.split_shape(matrix)
    rhs_batch, rhs_rows, count = matrices.split_shape(rhs)
    specs.merge_sizes(rows, rhs_rows)
    return specs.concatenate(specs.merge(batch, rhs_batch), (columns, count))


def _square_solution_shape(matrix: Spec, rhs: Spec) -> Shape:
    size = specs.merge_sizes(matrices.split_square(matrix)[1], matrices.split_shape(rhs)[1])
    shape = _solution_shape(matrix, rhs)
    return shape and (*shape[:-2], size, shape[-1])


def _solve(k: Call, matrix: Array, rhs: Array, adjoint: bool, message: str) -> Array:
    if not rhs.size:
        return rhs
    matrix, rhs = widened(adjoint_of(matrix) if adjoint else matrix), widened(rhs)
    if k.traced:
        factors = jax.scipy.linalg.lu_factor(matrix)
        k.check(matrices.has_pivots(factors[0]), message)
        return jax.scipy.linalg.lu_solve(factors, rhs)
    k.check(not np.isnan(matrix).any(), message)
    try:
        return np.linalg.solve(matrix, rhs)
    except np.linalg.LinAlgError:
        pass
    k.fail(message)


@op(
    "MatrixInverse",
    "input: T -> output: T",
    f"adjoint: bool = False; {MATRIX_TYPE}",
    shape=matrices.square_shape,
)
def _inverse(k: Call, x: Array, *, adjoint: bool) -> Array:
    identity = k.xp.broadcast_to(k.xp.eye(x.shape[-1], dtype=x.dtype), x.shape)
    return _solve(k, x, identity, adjoint, "Input is not invertible.")


@gradient("MatrixInverse")
def _inverse_gradient(node: Any, grad: Any) -> list[Any]:
    inverse, flipped = node.outputs[0], node.attrs["adjoint"]
    return [-matmul(inverse, matmul(grad, inverse, flipped, not flipped), not flipped)]


@op(
    "MatrixSolve",
    "matrix: T, rhs: T -> output: T",
    f"adjoint: bool = False; {MATRIX_TYPE}",
    shape=_square_solution_shape,
)
def _matrix_solve(k: Call, matrix: Array, rhs: Array, *, adjoint: bool) -> Array:
    return _solve(k, matrix, rhs, adjoint, _SINGULAR)


def _coefficient_gradient(node: Any, rhs_grad: Any) -> Any:
    pair = (node.outputs[0], rhs_grad) if node.attrs["adjoint"] else (rhs_grad, node.outputs[0])
    return -matmul(*pair, adjoint_b=True)


@gradient("MatrixSolve")
def _solve_gradient(node: Any, grad: Any) -> list[Any]:
    rhs_grad = raw.MatrixSolve(node.inputs[0], grad, adjoint=not node.attrs["adjoint"])
    return [_coefficient_gradient(node, rhs_grad), rhs_grad]


def _substitute(k: Call, matrix: Array, rhs: Array, lower: bool, adjoint: bool) -> Array:
    if k.traced:
        return lax.linalg.triangular_solve(
            matrix, rhs, left_side=True, lower=lower, transpose_a=adjoint, conjugate_a=adjoint
        )
    from scipy.linalg import solve_triangular

    return matrices.each_matrix(
        lambda a, b: solve_triangular(a, b, "C" if adjoint else "N", lower, check_finite=False), matrix, rhs
    )


@op(
    "MatrixTriangularSolve",
    "matrix: T, rhs: T -> output: T",
    f"lower: bool = True; adjoint: bool = False; {MATRIX_TYPE}",
    shape=_square_solution_shape,
)
def _triangular_solve(k: Call, matrix: Array, rhs: Array, *, lower: bool, adjoint: bool) -> Array:
    if not rhs.size:
        return rhs
    k.check(matrices.has_pivots(matrix), _SINGULAR)
    return _substitute(k, widened(matrix), widened(rhs), lower, adjoint)


@gradient("MatrixTriangularSolve")
def _triangular_solve_gradient(node: Any, grad: Any) -> list[Any]:
    lower = node.attrs["lower"]
    rhs_grad = raw.MatrixTriangularSolve(node.inputs[0], grad, lower=lower, adjoint=not node.attrs["adjoint"])
    band = (-1, 0) if lower else (0, -1)
    return [raw.MatrixBandPart(_coefficient_gradient(node, rhs_grad), *band), rhs_grad]


@op(
    "MatrixSolveLs",
    "matrix: T, rhs: T, l2_regularizer: float64 -> output: T",
    f"{MATRIX_TYPE}; fast: bool = True",
    shape=_solution_shape,
)
def _least_squares(k: Call, matrix: Array, rhs: Array, l2_regularizer: Array, *, fast: bool) -> Array:
    """`fast` solves the normal equations. Otherwise the solution of least norm, with no regularizer."""
    matrix, rhs, (rows, columns) = widened(matrix), widened(rhs), matrix.shape[-2:]
    if not matrix.size or not rhs.size:
        return np.zeros((*rhs.shape[:-2], columns, rhs.shape[-1]))
    if not fast:
        cutoff = np.finfo(matrix.dtype).eps * min(rows, columns)
        return product(k, k.xp.linalg.pinv(matrix, cutoff), rhs)
    tall, flipped = rows >= columns, adjoint_of(matrix)
    gram = product(k, flipped, matrix) if tall else product(k, matrix, flipped)
    factor = cholesky(k, gram + (l2_regularizer * k.xp.eye(gram.shape[-1])).astype(gram.dtype))
    halfway = _substitute(k, factor, product(k, flipped, rhs) if tall else rhs, True, False)
    solution = _substitute(k, factor, halfway, True, True)
    return solution if tall else product(k, flipped, solution)


gradient_from_kernel("MatrixSolveLs")


@op("MatrixDeterminant", "input: T -> output: T", MATRIX_TYPE, shape=lambda x: matrices.split_square(x)[0])
def _determinant(k: Call, x: Array) -> Array:
    """A NaN makes the matrix count as singular, as in TensorFlow."""
    return k.xp.where(k.xp.isnan(x).any((-2, -1)), 0, k.xp.linalg.det(widened(x)))


@op(
    "LogMatrixDeterminant",
    "input: T -> sign: T, log_abs_determinant: T",
    MATRIX_TYPE,
    shape=lambda x: [matrices.split_square(x)[0]] * 2,
)
def _log_determinant(k: Call, x: Array) -> list[Array]:
    sign, size = k.xp.linalg.slogdet(widened(x))
    return [k.xp.where(k.xp.isfinite(size), sign, 0), k.xp.where(k.xp.isnan(size), -np.inf, size)]


def _scaled_inverse(node: Any, scale: Any) -> list[Any]:
    return [as_column(as_column(scale)) * raw.MatrixInverse(node.inputs[0], adjoint=True)]


gradient("MatrixDeterminant")(lambda node, grad: _scaled_inverse(node, grad * conjugate(node.outputs[0])))
gradient("LogMatrixDeterminant")(lambda node, sign_grad, grad: _scaled_inverse(node, grad))
