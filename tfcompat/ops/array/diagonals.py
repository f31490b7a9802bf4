"""Diagonals and bands of matrices.

Diagonal d holds the entries with column - row = d. A band of several is stored from the highest down, each
padded to the length of the longest.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Size, Spec
from tfcompat.ops.array.tools import (
    zero,
)
from tfcompat.ops.gradient_tools import like

_ALIGN = "T: type; align: 'LEFT_RIGHT'|'RIGHT_LEFT'|'LEFT_LEFT'|'RIGHT_RIGHT' = 'RIGHT_LEFT'"
_MAIN = Spec(dtypes.int32, (), np.array(0))
_INFERRED = Spec(dtypes.int32, (), np.array(-1))


def _diag_shape(x: Spec) -> Shape:
    return specs.concatenate(specs.with_rank_at_least(x.shape, 1), x.shape)


@op("Diag", "diagonal: T -> output: T", "T: inexact|index", shape=_diag_shape)
def _diag(k: Call, x: Array) -> Array:
    return k.xp.diag(x.ravel()).reshape(x.shape * 2)


def _diag_part_shape(x: Spec) -> Shape:
    if x.shape is None:
        return None
    if not x.shape or len(x.shape) % 2:
        raise ShapeError(f"Input must have even and non-zero rank, but has rank {len(x.shape)}")
    return specs.merge(x.shape[: len(x.shape) // 2], x.shape[len(x.shape) // 2 :])


@op("DiagPart", "input: T -> diagonal: T", "T: inexact|index", shape=_diag_part_shape)
def _diag_part(k: Call, x: Array) -> Array:
    half = x.shape[: x.ndim // 2]
    return x.reshape([math.prod(half)] * 2).diagonal().reshape(half)


gradient("Diag")(lambda node, grad: [raw.DiagPart(grad)])
gradient("DiagPart")(lambda node, grad: [raw.Diag(grad)])


def _limits(band: np.ndarray) -> tuple[int, int]:
    if band.ndim > 1 or band.size not in (1, 2):
        raise ShapeError(f"k must be a scalar or a pair, got {band.tolist()}")
    low, high = int(band.flat[0]), int(band.flat[-1])
    if low > high:
        raise ShapeError(f"k[0] = {low} must not be larger than k[1] = {high}")
    return low, high


def _stored_shape(rows: Size, columns: Size, low: int, high: int) -> tuple[Size, ...]:
    longest = None
    if rows is not None and columns is not None:
        if not all(d == 0 or -rows < d < columns for d in (low, high)):
            raise ShapeError(f"k = {[low, high]} is out of bounds for a {rows} by {columns} matrix")
        longest = min(rows + min(high, 0), columns - max(low, 0))
    return (longest,) if low == high else (high - low + 1, longest)


def _part_shape(x: Spec, band: Spec = _MAIN, *_: Spec) -> Shape:
    shape = specs.with_rank_at_least(x.shape, 2)
    if shape is None or band.value is None:
        return None
    return shape[:-2] + _stored_shape(shape[-2], shape[-1], *_limits(band.value))


def _set_shape(x: Spec, diagonal: Spec, band: Spec = _MAIN) -> Shape:
    specs.with_rank_at_least(diagonal.shape, 1, "the diagonal")
    stored = specs.merge(_part_shape(x, band), diagonal.shape)
    if stored is None or band.value is None:
        return x.shape
    low, high = _limits(band.value)
    return stored[: -1 if low == high else -2] + (x.shape or (None, None))[-2:]


def _matrix_shape(
    x: Spec, band: Spec = _MAIN, rows: Spec = _INFERRED, columns: Spec = _INFERRED, *_: Spec
) -> Shape:
    shape = specs.with_rank_at_least(x.shape, 1)
    if shape is None or band.value is None:
        return None
    low, high = _limits(band.value)
    batch, longest = shape[: -1 if low == high else -2], shape[-1]
    m, n = rows.integer(), columns.integer()
    if longest is None or m is None or n is None:
        return (*batch, *[None if size == -1 else size for size in (m, n)])
    least = longest - min(high, 0), longest + max(low, 0)
    m, n = (max(least),) * 2 if m == n == -1 else (least[0] if m == -1 else m, least[1] if n == -1 else n)
    specs.merge(shape, batch + _stored_shape(m, n, low, high))
    return (*batch, m, n)


def _margins(k: Call, rows: int, columns: int, low: int, high: int) -> tuple[np.ndarray, ...]:
    """For each stored diagonal: its number, its length and how much padding comes before it."""
    numbers = np.arange(high, low - 1, -1)
    lengths = np.minimum(rows + np.minimum(numbers, 0), columns - np.maximum(numbers, 0))
    above, below = k.op.attrs.get("align", "LEFT_LEFT").split("_")
    at_right = np.where(numbers >= 0, above == "RIGHT", below == "RIGHT")
    return numbers, lengths, at_right * (lengths.max() - lengths)


def _part(k: Call, x: Array, band: Any = _MAIN.value, padding: Array = None) -> Array:
    low, high = _limits(band)
    if low == high:
        return k.xp.diagonal(x, low, -2, -1)
    numbers, lengths, before = (column[:, None] for column in _margins(k, *x.shape[-2:], low, high))  # type: ignore[call-arg]
    steps = np.arange(lengths.max()) - before
    inside = (steps >= 0) & (steps < lengths)
    rows, columns = (inside * (steps + np.maximum(sign * numbers, 0)) for sign in (-1, 1))
    return k.xp.where(inside, x[..., rows, columns], padding)


def _set(k: Call, x: Array, diagonal: Array, band: Any = _MAIN.value) -> Array:
    low, high = _limits(band)
    if not x.size:
        return x
    rows, columns = k.xp.arange(x.shape[-2])[:, None], k.xp.arange(x.shape[-1])
    numbers, last = columns - rows, diagonal.shape[-1] - 1
    if low == high:
        spread = diagonal[..., np.clip(np.arange(x.shape[-1]) - max(low, 0), 0, last)]
        return k.xp.where(numbers == low, spread[..., None, :], x)
    before = k.xp.asarray(_margins(k, x.shape[-2], x.shape[-1], low, high)[2])
    which = k.xp.clip(high - numbers, 0, high - low)
    steps = k.xp.minimum(k.xp.minimum(rows, columns) + before[which], last)
    return k.xp.where((numbers >= low) & (numbers <= high), k.xp.asarray(diagonal)[..., which, steps], x)


def _matrix(k: Call, diagonal: Array, *rest: Array) -> Array:
    shape = _matrix_shape(
        Spec(dtypes.int32, diagonal.shape), *[Spec(dtypes.int32, x.shape, x) for x in rest[:3]]
    )
    padding = rest[3] if rest else zero(diagonal.dtype)
    return _set(k, k.xp.full(shape, padding, diagonal.dtype), diagonal, *rest[:1])


op("MatrixDiag", "diagonal: T -> output: T", "T: type", shape=_matrix_shape)(_matrix)
op("MatrixDiagPart", "input: T -> diagonal: T", "T: type", shape=_part_shape)(_part)
op("MatrixSetDiag", "input: T, diagonal: T -> output: T", "T: type", shape=_set_shape)(_set)
for _version, _attrs in {"V2": "T: type", "V3": _ALIGN}.items():
    op(
        f"MatrixDiag{_version}",
        "diagonal: T, k: int32, num_rows: int32, num_cols: int32, padding_value: T -> output: T",
        _attrs,
        shape=_matrix_shape,
        static=["k", "num_rows", "num_cols"],
    )(_matrix)
    op(
        f"MatrixDiagPart{_version}",
        "input: T, k: int32, padding_value: T -> diagonal: T",
        _attrs,
        shape=_part_shape,
        static=["k"],
    )(_part)
    op(
        f"MatrixSetDiag{_version}",
        "input: T, diagonal: T, k: int32 -> output: T",
        _attrs,
        shape=_set_shape,
        static=["k"],
    )(_set)


def _band_of(node: Any, position: int) -> tuple[Any, str]:
    """The k and the alignment of any version of these ops."""
    return node.inputs[position] if len(node.inputs) > position else 0, node.attrs.get("align", "LEFT_LEFT")


def _read(x: Any, band: Any, align: str) -> Any:
    return (
        raw.MatrixDiagPartV3(x, band, like(0, x), align=align)
        if align != "LEFT_LEFT"
        else raw.MatrixDiagPartV2(x, band, like(0, x))
    )


def _written(x: Any, diagonal: Any, band: Any, align: str) -> Any:
    return (
        raw.MatrixSetDiagV3(x, diagonal, band, align=align)
        if align != "LEFT_LEFT"
        else raw.MatrixSetDiagV2(x, diagonal, band)
    )


def _then_nothing(node: Any, *grads: Any) -> list[Any]:
    return [*grads, *[None] * (len(node.inputs) - len(grads))]


@gradient("MatrixDiag", "MatrixDiagV2", "MatrixDiagV3")
def _matrix_gradient(node: Any, grad: Any) -> list[Any]:
    return _then_nothing(node, _read(grad, *_band_of(node, 1)))


@gradient("MatrixDiagPart", "MatrixDiagPartV2", "MatrixDiagPartV3")
def _part_gradient(node: Any, grad: Any) -> list[Any]:
    return _then_nothing(node, _written(raw.ZerosLike(node.inputs[0]), grad, *_band_of(node, 1)))


@gradient("MatrixSetDiag", "MatrixSetDiagV2", "MatrixSetDiagV3")
def _set_gradient(node: Any, grad: Any) -> list[Any]:
    band = _band_of(node, 2)
    return _then_nothing(node, _written(grad, raw.ZerosLike(node.inputs[1]), *band), _read(grad, *band))


def _band_part_shape(x: Spec, lower: Spec, upper: Spec) -> Shape:
    specs.with_rank(lower.shape, 0, "num_lower")
    specs.with_rank(upper.shape, 0, "num_upper")
    return specs.with_rank_at_least(x.shape, 2)


@op(
    "MatrixBandPart",
    "input: T, num_lower: Tindex, num_upper: Tindex -> band: T",
    "T: type; Tindex: index = int64",
    shape=_band_part_shape,
)
def _band_part(k: Call, x: Array, lower: Array, upper: Array) -> Array:
    rows, columns = x.shape[-2:]
    k.check(
        lower <= rows, f"num_lower must be negative or at most the number of rows ({rows}), got {{}}", lower
    )
    k.check(
        upper <= columns,
        f"num_upper must be negative or at most the number of columns ({columns}), got {{}}",
        upper,
    )
    numbers = k.xp.arange(columns) - k.xp.arange(rows)[:, None]
    inside = ((lower < 0) | (-numbers <= lower)) & ((upper < 0) | (numbers <= upper))
    return k.xp.where(inside, x, zero(x.dtype))


gradient("MatrixBandPart")(lambda node, grad: [raw.MatrixBandPart(grad, *node.inputs[1:]), None, None])
