"""The linear algebra that TensorFlow 2 added."""

from __future__ import annotations

import collections
from typing import Any

from tfcompat.builders import array, checks, control, linalg, math
from tfcompat.builders.linalg.operators.base import broadcast_matrix_batch_dims
from tfcompat.builders.v2.signatures import resigned
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import control_dependencies, name_scope

tridiagonal_solve = resigned(
    linalg.tridiagonal_solve,
    "diagonals rhs diagonals_format transpose_rhs conjugate_rhs name partial_pivoting perturb_singular:",
    perturb_singular=False,
)


def _eig(tensor: Any, compute_v: bool, name: str | None) -> Any:
    x = convert_to_tensor(tensor)
    kind = dtypes.complex128 if x.dtype.real_dtype == dtypes.float64 else dtypes.complex64
    return raw.Eig(x, Tout=kind, compute_v=compute_v, name=name)


def eig(tensor: Any, name: str | None = None) -> tuple[Any, Any]:
    return tuple(_eig(tensor, True, name))


def eigvals(tensor: Any, name: str | None = None) -> Any:
    return _eig(tensor, False, name).e


def _factors(lower_upper: Any, perm: Any, validate: bool) -> tuple[Any, Any, Any]:
    """L, U, and the matrix P for which P A = L U."""
    both = convert_to_tensor(lower_upper, preferred_dtype=dtypes.float32)
    perm = convert_to_tensor(perm, preferred_dtype=dtypes.int32)
    both.shape.with_rank_at_least(2)[-1:].assert_is_compatible_with(both.shape[-2:-1])
    if None not in (both.shape.rank, perm.shape.rank) and both.shape.rank != perm.shape.rank + 1:
        raise ValueError(f"`rank(lower_upper)` must equal `rank(perm) + 1`, got {both.shape}, {perm.shape}")
    if validate:
        with control_dependencies([checks.assert_equal(array.rank(both), array.rank(perm) + 1)]):
            both = array.identity(both)
    lower = array.matrix_set_diag(array.matrix_band_part(both, -1, 0), array.ones_like(both[..., 0]))
    order = math.cast(array.one_hot(perm, array.shape(both)[-1]), both.dtype)
    return lower, array.matrix_band_part(both, 0, -1), order


def triangular_solve(
    matrix: Any, rhs: Any, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Any:
    """The batches broadcast."""
    with name_scope(name, "triangular_solve", [matrix, rhs]):
        matrix = convert_to_tensor(matrix, preferred_dtype=getattr(rhs, "dtype", None))
        matrix, rhs = broadcast_matrix_batch_dims([matrix, convert_to_tensor(rhs, matrix.dtype)])
        return linalg.matrix_triangular_solve(matrix, rhs, lower, adjoint)


def lu_reconstruct(lower_upper: Any, perm: Any, validate_args: bool = False, name: str | None = None) -> Any:
    with name_scope(name or "lu_reconstruct"):
        lower, upper, order = _factors(lower_upper, perm, validate_args)
        return math.matmul(order, math.matmul(lower, upper), transpose_a=True)


def lu_solve(
    lower_upper: Any, perm: Any, rhs: Any, validate_args: bool = False, name: str | None = None
) -> Any:
    with name_scope(name or "lu_solve"):
        lower, upper, order = _factors(lower_upper, perm, validate_args)
        rhs = convert_to_tensor(rhs, preferred_dtype=lower.dtype)
        rhs.shape.with_rank_at_least(2)[-2:-1].assert_is_compatible_with(lower.shape[-1:])
        return triangular_solve(upper, triangular_solve(lower, math.matmul(order, rhs), True), False)


def lu_matrix_inverse(
    lower_upper: Any, perm: Any, validate_args: bool = False, name: str | None = None
) -> Any:
    with name_scope(name or "lu_matrix_inverse"):
        lower, upper, order = _factors(lower_upper, perm, validate_args)
        return triangular_solve(upper, triangular_solve(lower, order, True), False)


def banded_triangular_solve(
    bands: Any, rhs: Any, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Any:
    """Builds the whole matrix. Row i of `bands` is a diagonal, and holds each entry at its matrix row."""
    with name_scope(name or "banded_triangular_solve"):
        bands = convert_to_tensor(bands, preferred_dtype=getattr(rhs, "dtype", None))
        rhs = convert_to_tensor(rhs, bands.dtype)
        count, size = array.shape(bands)[-2], array.shape(bands)[-1]
        offsets = [1 - count, 0] if lower else [0, count - 1]
        zero = convert_to_tensor(0, bands.dtype)
        matrix = (
            raw.MatrixDiagV3(bands, offsets, size, size, zero, align="LEFT_RIGHT")
            if (bands.shape[-2] != 1)
            else array.matrix_diag(bands[..., 0, :])
        )
        return triangular_solve(matrix, rhs, lower, adjoint)


def eigh_tridiagonal(
    alpha: Any,
    beta: Any,
    eigvals_only: bool = True,
    select: str = "a",
    select_range: Any = None,
    tol: Any = None,
    name: str | None = None,
) -> Any:
    """The values are computed in full precision, which meets any `tol`."""
    if select not in ("a", "i", "v"):
        raise ValueError(f"`select` must be 'a', 'i' or 'v', not {select!r}.")
    if select != "a" and not (
        select_range[0] < select_range[1] or select == "i" and select_range[0] == select_range[1]
    ):
        raise ValueError(f"Got an empty `select_range`: {select_range}")
    with name_scope(name or "eigh_tridiagonal"):
        alpha, beta = convert_to_tensor(alpha), convert_to_tensor(beta)
        if alpha.dtype != beta.dtype:
            raise ValueError("'alpha' and 'beta' must have the same type.")
        below = array.pad(array.matrix_diag(beta), [[1, 0], [0, 1]])
        values, vectors = linalg.self_adjoint_eig(array.matrix_diag(alpha) + below)
        values = math.real(values)
        if select != "a":
            low, high = select_range
            wanted = (
                math.range(low, high + 1)
                if select == "i"
                else array.where((values > low) & (values <= high))[:, 0]
            )
            values, vectors = array.gather(values, wanted), array.gather(vectors, wanted, axis=1)
        return values if eigvals_only else (values, vectors)


_Progress = collections.namedtuple("_Progress", "i x r p gamma")


def conjugate_gradient(
    operator: Any,
    rhs: Any,
    preconditioner: Any = None,
    x: Any = None,
    tol: Any = 1e-5,
    max_iter: Any = 20,
    name: str = "conjugate_gradient",
) -> Any:
    if not (operator.is_self_adjoint and operator.is_positive_definite):
        raise ValueError("Expected a self-adjoint, positive definite operator.")

    def eased(residual: Any) -> Any:
        return residual if preconditioner is None else preconditioner.matvec(residual)

    def dot(a: Any, b: Any) -> Any:
        return math.reduce_sum(math.conj(a) * b, -1)

    def step(i: Any, x: Any, r: Any, p: Any, gamma: Any) -> _Progress:
        moved = operator.matvec(p)
        length = (gamma / dot(p, moved))[..., None]
        r = r - length * moved
        direction = eased(r)
        new_gamma = dot(r, direction)
        return _Progress(i + 1, x + length * p, r, direction + (new_gamma / gamma)[..., None] * p, new_gamma)

    with name_scope(name):
        rhs = convert_to_tensor(rhs, operator.dtype)
        r = rhs - operator.matvec(array.zeros_like(rhs) if x is None else x)
        x = array.zeros_like(r) if x is None else x + array.zeros_like(r)
        enough = tol * linalg.norm(r, axis=-1)
        return control.while_loop(
            lambda i, x, r, *_: (i < max_iter) & math.reduce_any(linalg.norm(r, axis=-1) > enough),
            step,
            _Progress(convert_to_tensor(0), x, r, eased(r), dot(r, eased(r))),
        )
