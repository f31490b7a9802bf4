"""Cholesky, LU, QR, eigenvalues and singular values.

Eigenvectors and singular vectors have LAPACK's signs. Their gradients are built from the forward
results, since a second factorisation could choose other signs.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.locations import unsupported
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, Size, Spec
from tfcompat.ops.backend import lax
from tfcompat.ops.gradient_tools import takes_none
from tfcompat.ops.linalg import matrices
from tfcompat.ops.linalg.matrices import MATRIX_TYPE, adjoint, as_column, as_row, matmul, widened

_NOT_POSITIVE = "Cholesky decomposition was not successful. The input might not be valid."
_ABSENT = (0,)  # The shape of an output that was not asked for.


def _batched(batch: Shape, *shapes: tuple[Size, ...]) -> list[Shape]:
    return [specs.concatenate(batch, shape) for shape in shapes]


def _smaller(rows: Size, columns: Size) -> Size:
    return None if rows is None or columns is None else min(rows, columns)


def _without_nan(k: Call, x: Array) -> tuple[Array, Array]:
    """The batch with the identity in place of each matrix that holds a NaN, and which those are."""
    spoiled = k.xp.isnan(x).any((-2, -1), keepdims=True)
    return k.xp.where(spoiled, k.xp.eye(*x.shape[-2:], dtype=x.dtype), x), spoiled


def cholesky(k: Call, x: Array) -> Array:
    """Reads the lower triangle. A NaN there is passed on and is no error."""
    x = widened(x)
    if k.traced:
        factor = lax.linalg.cholesky(x, symmetrize_input=False)
        failed, spoiled = (k.xp.isnan(m).any((-2, -1)) for m in (factor, k.xp.tril(x)))
        k.check((spoiled | ~failed).all(), _NOT_POSITIVE)
        return factor
    clean, spoiled = _without_nan(k, np.tril(x))
    try:
        return np.tril(np.where(spoiled, np.nan, np.linalg.cholesky(clean)))
    except np.linalg.LinAlgError:
        pass
    k.fail(_NOT_POSITIVE)


op("Cholesky", "input: T -> output: T", MATRIX_TYPE, shape=matrices.square_shape)(cholesky)


def _halve_diagonal(x: Any) -> Any:
    return raw.MatrixSetDiag(x, raw.MatrixDiagPart(x) * 0.5)


@gradient("Cholesky")
def _cholesky_gradient(node: Any, grad: Any) -> list[Any]:
    """Murray (2016), for a symmetric input."""
    factor = node.outputs[0]
    inner = _halve_diagonal(raw.MatrixBandPart(matmul(factor, grad, adjoint_a=True), -1, 0))
    half = raw.MatrixTriangularSolve(factor, (inner + adjoint(inner)) * 0.5, adjoint=True)
    return [raw.MatrixTriangularSolve(factor, adjoint(half), adjoint=True)]


def _lu_shape(x: Spec) -> list[Shape]:
    batch, size = matrices.split_square(x)
    return _batched(batch, (size, size), (size,))


@op(
    "Lu",
    "input: T -> lu: T, p: output_idx_type",
    f"{MATRIX_TYPE}; output_idx_type: index = int32",
    shape=_lu_shape,
    on="jax",
)
def _lu(k: Call, x: Array) -> list[Array]:
    factors, _, order = lax.linalg.lu(widened(x))
    k.check(matrices.has_pivots(factors), "Input is not invertible.")
    return [factors, order]


def _qr_shape(x: Spec, *, full_matrices: bool) -> list[Shape]:
    batch, rows, columns = matrices.split_shape(x)
    inner = rows if full_matrices else _smaller(rows, columns)
    return _batched(batch, (rows, inner), (inner, columns))


@op("Qr", "input: T -> q: T, r: T", f"full_matrices: bool = False; {MATRIX_TYPE}", shape=_qr_shape)
def _qr(k: Call, x: Array, *, full_matrices: bool) -> list[Array]:
    return list(k.xp.linalg.qr(widened(x), "complete" if full_matrices else "reduced"))


@gradient("Qr")
def _qr_gradient(node: Any, q_grad: Any, r_grad: Any) -> list[Any]:
    """Seeger et al. (2017)."""
    q, r = node.outputs
    _, rows, columns = matrices.split_shape(Spec(r.dtype, r.sizes))
    if q.dtype.is_complex or rows is None or rows != columns:
        raise unsupported("the gradient of Qr, unless the input is real and R is known to be square,")
    lower = raw.MatrixBandPart(matmul(r, r_grad, adjoint_b=True) - matmul(q_grad, q, adjoint_a=True), -1, 0)
    lower = _halve_diagonal(lower)
    numerator = q_grad + matmul(q, lower + adjoint(lower))
    return [adjoint(raw.MatrixTriangularSolve(r, adjoint(numerator), lower=False))]


def _eigen_shape(x: Spec, *, compute_v: bool) -> list[Shape]:
    batch, size = matrices.split_square(x)
    values, vectors = _batched(batch, (size,), (size, size))
    return [values, vectors if compute_v else _ABSENT]


@op(
    "SelfAdjointEigV2", "input: T -> e: T, v: T", f"compute_v: bool = True; {MATRIX_TYPE}", shape=_eigen_shape
)
def _eigen(k: Call, x: Array, *, compute_v: bool) -> list[Array]:
    x = k.xp.tril(widened(x))
    k.check(
        k.xp.isfinite(x).all(),
        "Self-adjoint eigen decomposition was not successful. The input might not be valid.",
    )
    if k.traced:
        vectors, values = lax.linalg.eigh(x, symmetrize_input=False)
    else:
        values, vectors = np.linalg.eigh(x) if compute_v else (np.linalg.eigvalsh(x), None)
    return [values, vectors if compute_v else np.zeros(_ABSENT)]


def _inverse_gaps(values: Any) -> Any:
    """1 / (values[j] - values[i]) at [i, j], and zero on the diagonal."""
    gaps = raw.MatrixSetDiag(as_row(values) - as_column(values), raw.OnesLike(values))
    return raw.MatrixSetDiag(raw.Reciprocal(gaps), raw.ZerosLike(values))


@gradient("SelfAdjointEigV2")
@takes_none
def _eigen_gradient(node: Any, values_grad: Any, vectors_grad: Any) -> list[Any]:
    wanted = node.attrs["compute_v"]
    values, vectors = node.outputs if wanted else raw.SelfAdjointEigV2(node.inputs[0])
    inner = raw.MatrixDiag(raw.ZerosLike(values) if values_grad is None else values_grad)
    if wanted and vectors_grad is not None:
        inner += _inverse_gaps(values) * matmul(vectors, vectors_grad, adjoint_a=True)
    whole = matmul(vectors, matmul(inner, vectors, adjoint_b=True))
    # Only the lower triangle is read, so it takes the upper one's share.
    return [_halve_diagonal(raw.MatrixBandPart(whole + adjoint(whole), -1, 0))]


def _svd_shape(x: Spec, *, compute_uv: bool, full_matrices: bool) -> list[Shape]:
    batch, rows, columns = matrices.split_shape(x)
    count = _smaller(rows, columns)
    sides = [(size, size if full_matrices else count) for size in (rows, columns)]
    return [*_batched(batch, (count,)), *(_batched(batch, *sides) if compute_uv else [_ABSENT] * 2)]


@op(
    "Svd",
    "input: T -> s: T, u: T, v: T",
    f"compute_uv: bool = True; full_matrices: bool = False; {MATRIX_TYPE}",
    shape=_svd_shape,
)
def _svd(k: Call, x: Array, *, compute_uv: bool, full_matrices: bool) -> list[Array]:
    # LAPACK refuses what is not finite, or never returns.
    x, spoiled = _without_nan(k, k.xp.where(k.xp.isfinite(x), widened(x), np.nan))
    if compute_uv:
        left, values, right = k.xp.linalg.svd(x, full_matrices=full_matrices)
        sides = [k.xp.where(spoiled, np.nan, side) for side in (left, matrices.adjoint_of(right))]
    else:
        values, sides = k.xp.linalg.svd(x, compute_uv=False), [np.zeros(_ABSENT)] * 2
    return [k.xp.where(spoiled[..., 0], np.nan, values), *sides]


def _side_gradient(values: Any, side: Any, other: Any, grad: Any, is_square: bool) -> Any:
    """What reaches `side @ diag(values) @ other.T` through `side` (Townsend, 2016)."""
    within = matmul(side, grad, adjoint_a=True)
    rotation = _inverse_gaps(values * values) * (within - adjoint(within)) * as_row(values)
    result = matmul(side, rotation)
    if not is_square:
        result += (grad - matmul(side, within)) / as_row(values)
    return matmul(result, other, adjoint_b=True)


@gradient("Svd")
@takes_none
def _svd_gradient(node: Any, values_grad: Any, left_grad: Any, right_grad: Any) -> list[Any]:
    x = node.inputs[0]
    _, rows, columns = matrices.split_shape(Spec(x.dtype, x.sizes))
    if not node.attrs["compute_uv"] or (left_grad is None and right_grad is None):
        thin = node.attrs["compute_uv"] and not node.attrs["full_matrices"]
        _, left, right = node.outputs if thin else raw.Svd(x)
        return [None if values_grad is None else matmul(left * as_row(values_grad), right, adjoint_b=True)]
    if x.dtype.is_complex:
        raise unsupported("the gradient of complex singular vectors")
    values, left, right = node.outputs
    left_grad = raw.ZerosLike(left) if left_grad is None else left_grad
    right_grad = raw.ZerosLike(right) if right_grad is None else right_grad
    count = _smaller(rows, columns)
    if node.attrs["full_matrices"]:
        if rows is None or columns is None or abs(rows - columns) > 1:
            raise unsupported(
                "the gradient of Svd with full_matrices, unless rows and columns differ by 0 or 1,"
            )
        left, left_grad = _fold_spare_vector(left, left_grad, rows != count)
        right, right_grad = _fold_spare_vector(right, right_grad, columns != count)
    result = _side_gradient(values, left, right, left_grad, count is not None and rows == count)
    result += adjoint(_side_gradient(values, right, left, right_grad, count is not None and columns == count))
    scale = raw.ZerosLike(values) if values_grad is None else values_grad
    return [result + matmul(left * as_row(scale), right, adjoint_b=True)]


def _fold_spare_vector(side: Any, grad: Any, has_spare: bool) -> tuple[Any, Any]:
    """Drops a last column that only completes the basis, and passes its gradient to the others."""
    if not has_spare:
        return side, grad
    (side, spare), (grad, spare_grad) = (raw.SplitV(x, [-1, 1], -1, num_split=2) for x in (side, grad))
    return side, grad - matmul(spare, matmul(spare_grad, side, adjoint_a=True))
