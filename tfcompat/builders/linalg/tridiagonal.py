"""Tridiagonal systems, given as a matrix, as three diagonals, or as those stacked ("compact")."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope


def _padded(diagonal: Any, main: Any, at_end: bool) -> Any:
    """A side diagonal may leave out the entry that lies outside the matrix."""
    length, size = (x.sizes[-1] if x.sizes else None for x in (diagonal, main))
    if None in (length, size) or length == size:
        return diagonal
    if size is not None and length != size - 1:
        raise ValueError(f"Expected a side diagonal of length {size} or {size - 1}, got {length}.")
    zero = array.zeros_like(main[..., :1])
    return array.concat([diagonal, zero] if at_end else [zero, diagonal], -1)


def _compact(diagonals: Any, diagonals_format: str) -> Any:
    if diagonals_format == "compact":
        return convert_to_tensor(diagonals)
    if diagonals_format == "sequence":
        if not isinstance(diagonals, list | tuple) or len(diagonals) != 3:
            raise ValueError("Expected diagonals to be a sequence of length 3.")
        above, main, below = map(convert_to_tensor, diagonals)
        return array.stack([_padded(above, main, True), main, _padded(below, main, False)], -2)
    if diagonals_format != "matrix":
        raise ValueError(f"Unrecognized diagonals_format: {diagonals_format!r}")
    matrix = convert_to_tensor(diagonals)
    matrix.shape[-1:].assert_is_compatible_with(matrix.shape[-2:-1])
    main = raw.MatrixDiagPart(matrix)
    zero = array.zeros_like(main[..., :1])
    above = array.concat([raw.MatrixDiagPart(matrix[..., :-1, 1:]), zero], -1)
    below = array.concat([zero, raw.MatrixDiagPart(matrix[..., 1:, :-1])], -1)
    return array.stack([above, main, below], -2)


def tridiagonal_solve(
    diagonals: Any,
    rhs: Any,
    diagonals_format: str = "compact",
    transpose_rhs: bool = False,
    conjugate_rhs: bool = False,
    name: str | None = None,
    partial_pivoting: bool = True,
) -> Any:
    with name_scope(name, "tridiagonal_solve", [diagonals, rhs]):
        rows, rhs = _compact(diagonals, diagonals_format), convert_to_tensor(rhs)
        is_vector = rows.sizes is not None and rhs.shape.ndims == len(rows.sizes) - 1
        if conjugate_rhs:
            rhs = math.conj(rhs)
        if is_vector:
            rhs = array.expand_dims(rhs, -1)
        elif transpose_rhs:
            rhs = array.matrix_transpose(rhs)
        solution = raw.TridiagonalSolve(rows, rhs, partial_pivoting=partial_pivoting)
        if is_vector:
            return array.squeeze(solution, -1)
        return array.matrix_transpose(solution) if transpose_rhs else solution


def tridiagonal_matmul(
    diagonals: Any, rhs: Any, diagonals_format: str = "compact", name: str | None = None
) -> Any:
    return raw.TridiagonalMatMul(*array.split(_compact(diagonals, diagonals_format), 3, -2), rhs, name=name)
