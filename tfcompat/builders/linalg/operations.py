"""Factorisations, solvers and functions of matrices."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import control_dependencies, name_scope


def cholesky(input: Any, name: str | None = None) -> Any:
    return raw.Cholesky(input, name=name)


def matrix_determinant(input: Any, name: str | None = None) -> Any:
    return raw.MatrixDeterminant(input, name=name)


def log_matrix_determinant(input: Any, name: str | None = None) -> Any:
    return raw.LogMatrixDeterminant(input, name=name)


def matrix_inverse(input: Any, adjoint: bool = False, name: str | None = None) -> Any:
    return raw.MatrixInverse(input, adjoint=adjoint, name=name)


def matrix_logarithm(input: Any, name: str | None = None) -> Any:
    return raw.MatrixLogarithm(input, name=name)


def matrix_square_root(input: Any, name: str | None = None) -> Any:
    return raw.MatrixSquareRoot(input, name=name)


def matrix_exponential(input: Any, name: str | None = None) -> Any:
    with name_scope(name, "matrix_exponential", [input]):
        return raw.MatrixExponential(input)


def lu(input: Any, output_idx_type: Any = dtypes.int32, name: str | None = None) -> Any:
    return raw.Lu(input, output_idx_type=output_idx_type, name=name)


def qr(input: Any, full_matrices: bool = False, name: str | None = None) -> Any:
    return raw.Qr(input, full_matrices=full_matrices, name=name)


def self_adjoint_eig(tensor: Any, name: str | None = None) -> tuple[Any, Any]:
    return tuple(raw.SelfAdjointEigV2(tensor, compute_v=True, name=name))


def self_adjoint_eigvals(tensor: Any, name: str | None = None) -> Any:
    return raw.SelfAdjointEigV2(tensor, compute_v=False, name=name).e


def svd(tensor: Any, full_matrices: bool = False, compute_uv: bool = True, name: str | None = None) -> Any:
    """Returns s, u, v in that order, and v is not transposed."""
    s, u, v = raw.Svd(tensor, compute_uv=compute_uv, full_matrices=full_matrices, name=name)
    return (math.real(s), u, v) if compute_uv else math.real(s)


def matrix_solve(matrix: Any, rhs: Any, adjoint: bool = False, name: str | None = None) -> Any:
    return raw.MatrixSolve(matrix, rhs, adjoint=adjoint, name=name)


def matrix_triangular_solve(
    matrix: Any, rhs: Any, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Any:
    return raw.MatrixTriangularSolve(matrix, rhs, lower=lower, adjoint=adjoint, name=name)


def cholesky_solve(chol: Any, rhs: Any, name: str | None = None) -> Any:
    with name_scope(name, "cholesky_solve", [chol, rhs]):
        return matrix_triangular_solve(chol, matrix_triangular_solve(chol, rhs), adjoint=True)


def matrix_solve_ls(
    matrix: Any, rhs: Any, l2_regularizer: Any = 0.0, fast: bool = True, name: str | None = None
) -> Any:
    with name_scope(name, "matrix_solve_ls", [matrix, rhs, l2_regularizer]):
        weight = convert_to_tensor(l2_regularizer, preferred_dtype=dtypes.float64)
        return raw.MatrixSolveLs(matrix, rhs, math.cast(weight, dtypes.float64), fast=fast)


def adjoint(matrix: Any, name: str | None = None) -> Any:
    with name_scope(name, "adjoint", [matrix]):
        return array.matrix_transpose(convert_to_tensor(matrix, name="matrix"), conjugate=True)


def logdet(matrix: Any, name: str | None = None) -> Any:
    """The logarithm of the determinant of a Hermitian positive definite matrix."""
    with name_scope(name, "logdet", [matrix]):
        diagonal = math.real(array.matrix_diag_part(cholesky(matrix)))
        return 2.0 * math.reduce_sum(math.log(diagonal), axis=[-1])


def _real_matrices(a: Any, validate: bool) -> Any:
    a = convert_to_tensor(a, name="a", preferred_dtype=dtypes.float32)
    if not a.dtype.is_floating:
        raise TypeError(f"Input `a` must have a floating point dtype, not {a.dtype.name}.")
    if a.shape.ndims is not None:
        a.shape.with_rank_at_least(2)
    elif validate:
        with control_dependencies(
            [raw.Assert(raw.Rank(a) >= 2, ["Input `a` must have at least 2 dimensions."])]
        ):
            return array.identity(a)
    return a


def _rounding_level(a: Any) -> Any:
    """The relative size below which a singular value is noise."""
    longer_side = math.cast(math.reduce_max(array.shape(a)[-2:]), a.dtype)
    return longer_side * np.finfo(a.dtype.numpy).eps


def matrix_rank(a: Any, tol: Any = None, validate_args: bool = False, name: str | None = None) -> Any:
    with name_scope(name or "matrix_rank"):
        a = _real_matrices(a, validate_args)
        values = svd(a, compute_uv=False)
        if tol is None:
            tol = _rounding_level(a) * math.reduce_max(values, -1, keepdims=True)
        return math.reduce_sum(math.cast(values > tol, dtypes.int32), -1)


def pinv(a: Any, rcond: Any = None, validate_args: bool = False, name: str | None = None) -> Any:
    with name_scope(name or "pinv"):
        a = _real_matrices(a, validate_args)
        rcond = 10 * _rounding_level(a) if rcond is None else convert_to_tensor(rcond, a.dtype, "rcond")
        values, left, right = svd(a)
        cutoff = array.expand_dims(rcond * math.reduce_max(values, -1), -1)
        kept = raw.SelectV2(values > cutoff, values, np.array(np.inf, a.dtype.numpy))
        return math.matmul(right / array.expand_dims(kept, -2), left, adjoint_b=True)
