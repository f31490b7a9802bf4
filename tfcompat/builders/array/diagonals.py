"""Diagonals and bands of matrices."""

from __future__ import annotations

from typing import Any

from tfcompat.framework import dtypes
from tfcompat.framework.emit import raw


def diag(diagonal: Any, name: str | None = None) -> Any:
    return raw.Diag(diagonal, name=name)


def diag_part(input: Any, name: str | None = None) -> Any:
    return raw.DiagPart(input, name=name)


def _is(value: Any, default: int) -> bool:
    return isinstance(value, int) and value == default


def _padding(value: Any, x: Any) -> Any:
    return False if _is(value, 0) and getattr(x, "dtype", None) == dtypes.bool else value


def matrix_diag(
    diagonal: Any,
    name: str | None = "diag",
    k: Any = 0,
    num_rows: Any = -1,
    num_cols: Any = -1,
    padding_value: Any = 0,
) -> Any:
    """Here and below, the arguments after `name` work as documented. TensorFlow 1.15 itself ignores them."""
    if _is(k, 0) and _is(num_rows, -1) and _is(num_cols, -1) and _is(padding_value, 0):
        return raw.MatrixDiag(diagonal, name=name)
    return raw.MatrixDiagV2(diagonal, k, num_rows, num_cols, _padding(padding_value, diagonal), name=name)


def matrix_diag_part(input: Any, name: str | None = "diag_part", k: Any = 0, padding_value: Any = 0) -> Any:
    if _is(k, 0):
        return raw.MatrixDiagPart(input, name=name)
    return raw.MatrixDiagPartV2(input, k, _padding(padding_value, input), name=name)


def matrix_set_diag(input: Any, diagonal: Any, name: str | None = "set_diag", k: Any = 0) -> Any:
    if _is(k, 0):
        return raw.MatrixSetDiag(input, diagonal, name=name)
    return raw.MatrixSetDiagV2(input, diagonal, k, name=name)


def matrix_band_part(input: Any, num_lower: Any, num_upper: Any, name: str | None = None) -> Any:
    return raw.MatrixBandPart(input, num_lower, num_upper, name=name)
