"""Tridiagonal matrices, each stored as three rows: above the diagonal, on it and below it."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.gradient_tools import conjugate
from tfcompat.ops.kernel_gradient import gradient_from_kernel
from tfcompat.ops.linalg.matrices import each_matrix, split_shape

_TYPE = "T: complex|float32|float64"


def _check_rows(diagonals: Spec, count: int, rhs: Spec) -> None:
    (batch, rows, size), (rhs_batch, rhs_rows, _) = split_shape(diagonals), split_shape(rhs)
    specs.merge(batch, rhs_batch)
    specs.merge((rows, size), (count, rhs_rows))


def _matmul_shape(above: Spec, main: Spec, below: Spec, rhs: Spec) -> Shape:
    for diagonal in (above, main, below):
        _check_rows(diagonal, 1, rhs)
    return rhs.shape


@op(
    "TridiagonalMatMul",
    "superdiag: T, maindiag: T, subdiag: T, rhs: T -> output: T",
    _TYPE,
    shape=_matmul_shape,
)
def _matmul(k: Call, above: Array, main: Array, below: Array, rhs: Array) -> Array:
    above, main, below = (row.swapaxes(-1, -2) for row in (above, main, below))
    edge = k.xp.zeros_like(rhs[..., :1, :])
    from_next = k.xp.concatenate([above[..., :-1, :] * rhs[..., 1:, :], edge], -2)
    from_previous = k.xp.concatenate([edge, below[..., 1:, :] * rhs[..., :-1, :]], -2)
    return main * rhs + from_next + from_previous


gradient_from_kernel("TridiagonalMatMul")


def _solve_shape(diagonals: Spec, rhs: Spec) -> Shape:
    _check_rows(diagonals, 3, rhs)
    return rhs.shape


@op(
    "TridiagonalSolve",
    "diagonals: T, rhs: T -> output: T",
    f"partial_pivoting: bool = True; {_TYPE}",
    shape=_solve_shape,
    on="host",
)
def _solve(k: Call, diagonals: np.ndarray, rhs: np.ndarray) -> Array:
    """Always pivots, which gives the same solution wherever not pivoting gives one."""
    from scipy.linalg import get_lapack_funcs

    eliminate = get_lapack_funcs("gtsv", (diagonals, rhs))

    def solve(rows: np.ndarray, b: np.ndarray) -> np.ndarray:
        if len(b) == 1:
            solution, failed = b / rows[1], not rows[1, 0]
        else:
            *_, solution, failed = eliminate(rows[2, 1:], rows[1], rows[0, :-1], b)
        k.check(not failed, "The matrix is not invertible.")
        return solution

    return each_matrix(solve, diagonals, rhs)


def _shifted(x: Any, axis: int, later: bool) -> Any:
    """Moves the entries one place along `axis`, bringing in a zero."""
    first, second = raw.SplitV(x, [-1, 1] if later else [1, -1], axis, num_split=2)
    return raw.ConcatV2([raw.ZerosLike(second), first] if later else [second, raw.ZerosLike(first)], axis)


@gradient("TridiagonalSolve")
def _solve_gradient(node: Any, grad: Any) -> list[Any]:
    above, main, below = raw.Unpack(conjugate(node.inputs[0]), num=3, axis=-2)
    flipped = raw.Pack([_shifted(below, -1, False), main, _shifted(above, -1, True)], axis=-2)
    rhs_grad, x = raw.TridiagonalSolve(flipped, grad), conjugate(node.outputs[0])
    neighbours = _shifted(x, -2, False), x, _shifted(x, -2, True)
    return [-raw.Pack([raw.Sum(rhs_grad * rows, -1) for rows in neighbours], axis=-2), rhs_grad]
