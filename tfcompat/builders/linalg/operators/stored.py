"""Operators that are given by entries of their matrix, or by one vector."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, checks, linalg, math
from tfcompat.builders.linalg.operators.base import (
    LinearOperator,
    adjointed,
    held,
    implied,
    matrix_triangular_solve_with_broadcast,
)
from tfcompat.framework import errors
from tfcompat.framework.conversion import convert_to_tensor


def log_abs(values: Any) -> Any:
    """Of the product along the last axis, in the values' own dtype."""
    return math.cast(math.reduce_sum(math.log(math.abs(values)), -1), values.dtype.base_dtype)


class LinearOperatorFullMatrix(LinearOperator):
    def __init__(
        self,
        matrix: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorFullMatrix",
    ) -> None:
        self._matrix = matrix = held(matrix, "matrix", 2)
        if not (matrix.dtype.is_floating or matrix.dtype.is_complex):
            raise TypeError(f"Argument matrix must have dtype float or complex.  Found: {matrix.dtype}")
        super().__init__(
            matrix.dtype, [matrix], is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )

    def _shape(self) -> Any:
        return self._matrix.shape

    def _shape_tensor(self) -> Any:
        return array.shape(self._matrix)

    def _to_dense(self) -> Any:
        return self._matrix

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return math.matmul(self._to_dense(), x, adjoint_a=adjoint, adjoint_b=adjoint_arg)


class Triangular(LinearOperator):
    """The diagonal holds the eigenvalues."""

    def _determinant(self) -> Any:
        return math.reduce_prod(self._diag_part(), -1)

    def _log_abs_determinant(self) -> Any:
        return log_abs(self._diag_part())

    def _assert_non_singular(self) -> Any:
        message = "Singular operator:  Diagonal contained zero values."
        return checks.assert_positive(math.abs(self._diag_part()), message=message)


class LinearOperatorLowerTriangular(Triangular):
    """Entries above the diagonal are ignored."""

    def __init__(
        self,
        tril: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorLowerTriangular",
    ) -> None:
        self._tril = tril = held(tril, "tril", 2)
        is_square = implied(is_square, True, "is_square")
        super().__init__(
            tril.dtype, [tril], is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )

    def _shape(self) -> Any:
        return self._tril.shape

    def _shape_tensor(self) -> Any:
        return array.shape(self._tril)

    def _to_dense(self) -> Any:
        return array.matrix_band_part(self._tril, -1, 0)

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return math.matmul(self._to_dense(), x, adjoint_a=adjoint, adjoint_b=adjoint_arg)

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return matrix_triangular_solve_with_broadcast(
            self._to_dense(), adjointed(rhs, adjoint_arg), True, adjoint
        )


class Diagonal(Triangular):
    """A subclass gives `_diag_part`."""

    def _column(self, adjoint: bool) -> Any:
        return array.expand_dims(math.conj(self._diag_part()) if adjoint else self._diag_part(), -1)

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._column(adjoint) * adjointed(x, adjoint_arg)

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return adjointed(rhs, adjoint_arg) / self._column(adjoint)

    def _to_dense(self) -> Any:
        return array.matrix_diag(self._diag_part())

    def _eigvals(self) -> Any:
        return self._diag_part()

    def _assert_positive_definite(self) -> Any:
        message = "The operator was not positive definite: its diagonal had a non-positive real part."
        return checks.assert_positive(math.real(self._diag_part()), message=message)

    def _assert_self_adjoint(self) -> Any:
        imaginary = math.imag(self._diag_part())
        message = "The operator was not self-adjoint: its diagonal had non-zero imaginary parts."
        return checks.assert_equal(imaginary, array.zeros_like(imaginary), message=message)

    def _mapped(self, function: Any) -> LinearOperator:
        return LinearOperatorDiag(function(self._diag_part()), **self._hints())

    def _adjoint(self) -> LinearOperator:
        return self._mapped(math.conj)

    def _inverse(self) -> LinearOperator:
        return self._mapped(math.reciprocal)

    def _cholesky(self) -> LinearOperator:
        return self._mapped(math.sqrt)


class _OfVector(LinearOperator):
    _vector: Any

    def _shape(self) -> Any:
        return self._vector.shape.concatenate(self._vector.shape[-1:])

    def _shape_tensor(self) -> Any:
        shape = array.shape(self._vector)
        return array.concat([shape, shape[-1:]], 0)


class LinearOperatorDiag(Diagonal, _OfVector):
    def __init__(
        self,
        diag: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorDiag",
    ) -> None:
        self._vector = diag = held(diag, "diag", 1)
        is_self_adjoint = implied(is_self_adjoint, None if diag.dtype.is_complex else True, "is_self_adjoint")
        is_square = implied(is_square, True, "is_square")
        super().__init__(
            diag.dtype, [diag], is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )

    diag = property(lambda self: self._vector)

    def _diag_part(self) -> Any:
        return convert_to_tensor(self._vector)


class LinearOperatorHouseholder(_OfVector):
    """Reflects in the plane at right angles to `reflection_axis`."""

    def __init__(
        self,
        reflection_axis: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorHouseholder",
    ) -> None:
        self._vector = axis = held(reflection_axis, "reflection_axis", 1)
        is_self_adjoint = implied(is_self_adjoint, True, "is_self_adjoint")
        is_positive_definite = implied(is_positive_definite, False, "is_positive_definite")
        is_square = implied(is_square, True, "is_square")
        super().__init__(
            axis.dtype, [axis], is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )

    reflection_axis = property(lambda self: self._vector)

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        x = adjointed(x, adjoint_arg)
        unit = array.expand_dims(self._vector / linalg.norm(self._vector, axis=-1, keepdims=True), -1)
        return x - 2 * unit * math.matmul(unit, x, adjoint_a=True)

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._matmul(rhs, adjoint, adjoint_arg)

    def _determinant(self) -> Any:
        return -array.ones(self.batch_shape_tensor(), self.dtype)

    def _log_abs_determinant(self) -> Any:
        return array.zeros(self.batch_shape_tensor(), self.dtype)

    def _inverse(self) -> LinearOperator:
        return self

    def _assert_positive_definite(self) -> Any:
        raise errors.InvalidArgumentError(
            None, None, "Householder operators are always non-positive definite."
        )


class LinearOperatorToeplitz(LinearOperator):
    """The diagonal comes from `col`."""

    def __init__(
        self,
        col: Any,
        row: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorToeplitz",
    ) -> None:
        self._col, self._row = held(col, "col", 1), held(row, "row", 1)
        if not self._col.shape[-1:].is_compatible_with(self._row.shape[-1:]):
            raise ValueError(
                f"Expected square matrix, got row and col with mismatched dimensions: {row}, {col}"
            )
        is_square = implied(is_square, True, "is_square")
        super().__init__(
            self._row.dtype,
            [self._row, self._col],
            is_non_singular,
            is_self_adjoint,
            is_positive_definite,
            is_square,
            name,
        )

    col = property(lambda self: self._col)
    row = property(lambda self: self._row)

    def _shape(self) -> Any:
        shape = array.broadcast_static_shape(self._row.shape, self._col.shape)
        return shape.concatenate(shape[-1:])

    def _shape_tensor(self) -> Any:
        shape = array.broadcast_dynamic_shape(array.shape(self._row), array.shape(self._col))
        return array.concat([shape, shape[-1:]], 0)

    def _to_dense(self) -> Any:
        col, row = self._col + array.zeros_like(self._row), self._row + array.zeros_like(self._col)
        diagonals = array.concat([array.reverse(col, [-1]), row[..., 1:]], -1)
        size = self.domain_dimension_tensor()
        places = math.range(size)
        return array.gather(diagonals, places - places[:, None] + size - 1, axis=-1)

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return math.matmul(self.to_dense(), x, adjoint_a=adjoint, adjoint_b=adjoint_arg)
