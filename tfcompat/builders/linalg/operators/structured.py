"""The operators that TensorFlow 2 added: permutations, tridiagonal matrices and triangles of blocks."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.builders.linalg import tridiagonal
from tfcompat.builders.linalg.operators.base import (
    LinearOperator,
    adjointed,
    broadcast_matrix_batch_dims,
    held,
    implied,
    matrix_solve_with_broadcast,
)
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.static_values import constant_value

Hint = bool | None


class _Assembled(LinearOperator):
    """Works on the whole matrix, which a subclass puts together."""

    def _shape(self) -> Any:
        return self._to_dense().shape

    def _shape_tensor(self) -> Any:
        return array.shape(self._to_dense())

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return math.matmul(self._to_dense(), x, adjoint_a=adjoint, adjoint_b=adjoint_arg)

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return matrix_solve_with_broadcast(self._to_dense(), adjointed(rhs, adjoint_arg), adjoint)


class LinearOperatorPermutation(_Assembled):
    def __init__(
        self,
        perm: Any,
        dtype: Any = dtypes.float32,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorPermutation",
    ) -> None:
        self.perm = perm = held(perm, "perm", 1)
        if not perm.dtype.is_integer:
            raise TypeError(f"Argument perm must be integer dtype. Found: {perm}")
        known = constant_value(convert(perm))
        if known is not None and (np.sort(known) != np.arange(known.shape[-1])).any():
            raise ValueError(f"Argument perm must hold each of the integers from 0 up once. Found: {perm}")
        implied(is_non_singular, True, "is_non_singular")
        hints = is_non_singular, is_self_adjoint, is_positive_definite, implied(is_square, True, "is_square")
        super().__init__(dtypes.as_dtype(dtype), [perm], *hints, name)

    def _to_dense(self) -> Any:
        size = self.perm.shape.as_list()[-1] or array.shape(self.perm)[-1]
        return math.cast(array.one_hot(self.perm, size), self.dtype)


class LinearOperatorTridiag(_Assembled):
    def __init__(
        self,
        diagonals: Any,
        diagonals_format: str = "compact",
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorTridiag",
    ) -> None:
        is_sequence = diagonals_format == "sequence"
        parts = [held(x, "diagonals", 1) for x in (diagonals if is_sequence else [diagonals])]
        self.diagonals, self.diagonals_format = parts if is_sequence else parts[0], diagonals_format
        dtype = self._to_dense().dtype
        super().__init__(
            dtype, parts, is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )

    def _to_dense(self) -> Any:
        if self.diagonals_format == "matrix":
            return convert(self.diagonals)
        above, main, below = array.unstack(tridiagonal._compact(self.diagonals, self.diagonals_format), 3, -2)
        upper, lower = array.matrix_diag(above), array.matrix_diag(below)
        edge = array.zeros_like(upper[..., :1])
        sides = array.concat([edge, upper[..., :-1]], -1) + array.concat([lower[..., 1:], edge], -1)
        return array.matrix_set_diag(sides, main)


class LinearOperatorBlockLowerTriangular(_Assembled):
    """Row i of `operators` holds i + 1 blocks."""

    def __init__(
        self,
        operators: Sequence[Sequence[Any]],
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorBlockLowerTriangular",
    ) -> None:
        self.operators = rows = [list(row) for row in operators]
        if not rows or [len(row) for row in rows] != list(range(1, len(rows) + 1)):
            raise ValueError("Row i of `operators` must hold i + 1 blocks, and there must be a row.")
        if len({block.dtype for row in rows for block in row}) > 1:
            raise TypeError("Expected all operators to have the same dtype.")
        if any(row[-1].is_square is False for row in rows):
            raise ValueError("Matrices on the diagonal must be square.")
        self._to_dense().shape.with_rank_at_least(2)  # The blocks must fit together.
        if all(row[-1].is_non_singular for row in rows):
            is_non_singular = implied(is_non_singular, True, "is_non_singular")
        hints = is_non_singular, is_self_adjoint, is_positive_definite, implied(is_square, True, "is_square")
        super().__init__(rows[0][0].dtype, None, *hints, name)

    def _to_dense(self) -> Any:
        blocks = iter(broadcast_matrix_batch_dims([x.to_dense() for row in self.operators for x in row]))
        rows = [[next(blocks) for _ in row] for row in self.operators]
        for i, row in enumerate(rows):
            row += [array.zeros_like(array.matrix_transpose(later[i])) for later in rows[i + 1 :]]
        return array.concat([array.concat(row, -1) for row in rows], -2)

    def _determinant(self) -> Any:
        return functools.reduce(operator.mul, [row[-1].determinant() for row in self.operators])
