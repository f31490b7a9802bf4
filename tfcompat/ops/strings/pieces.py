"""Splitting, joining, measuring and trimming strings."""

from __future__ import annotations

import math
import re

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.backend import check_indices
from tfcompat.ops.strings.tools import as_bytes, as_sparse, host_op, mapped, packed, shown

_UNIT = "unit: 'BYTE'|'UTF8_CHAR' = 'BYTE'"
_SPARSE = "indices: int64, values: string, shape: int64"
_CHARACTER = re.compile(rb"[\x80-\xbf]*[^\x80-\xbf][\x80-\xbf]*")


def _split_shape(input: Spec, separator: Spec) -> list[Shape]:
    specs.with_rank(input.shape, 1)
    specs.with_rank(separator.shape, 0, "the separator")
    return [(None, 2), (None,), (2,)]


@host_op(
    "StringSplit", f"input: string, delimiter: string -> {_SPARSE}", "skip_empty: bool = True", _split_shape
)
def _split_at_any(k: Call, input: Array, delimiter: Array, *, skip_empty: bool) -> list[Array]:
    """Each byte of the delimiter separates by itself."""
    marks = delimiter.item()
    if not marks:
        return as_sparse([[text[i : i + 1] for i in range(len(text))] for text in input], object)
    table = bytes.maketrans(marks, marks[:1] * len(marks))
    rows: list[list[bytes]] = [text.translate(table).split(marks[:1]) if text else [] for text in input]
    return as_sparse([list(filter(None, row)) for row in rows] if skip_empty else rows, object)


@host_op("StringSplitV2", f"input: string, sep: string -> {_SPARSE}", "maxsplit: int = -1", _split_shape)
def _split(k: Call, input: Array, sep: Array, *, maxsplit: int) -> list[Array]:
    rows = [text.split(sep.item() or None, maxsplit) if maxsplit else [text] for text in input]
    if not sep.item():  # TensorFlow keeps what follows the last split even if that is nothing.
        rows = [[*row, b""] if len(row) == maxsplit else row for row in rows]
    return as_sparse(rows, object)


def _join_shape(inputs: list[Spec]) -> Shape:
    shapes = [each.shape for each in inputs if each.shape != ()]
    return specs.merge(*shapes) if shapes else ()


@host_op("StringJoin", "inputs: N*string -> output: string", "N: int; separator: string = ''", _join_shape)
def _join(k: Call, inputs: list[Array], *, separator: str) -> Array:
    glue = as_bytes(separator)
    return mapped(lambda *parts: glue.join(parts), *inputs)


def _reduce_shape(inputs: Spec, axes: Spec, *, keep_dims: bool) -> Shape:
    if inputs.shape is None or axes.value is None:
        return specs.unknown(inputs.rank) if keep_dims else None
    reduced = {specs.positive_axis(axis, len(inputs.shape)) for axis in axes.value.ravel().tolist()}
    sizes = enumerate(inputs.shape)
    return tuple(1 if axis in reduced else n for axis, n in sizes if keep_dims or axis not in reduced)


@host_op(
    "ReduceJoin",
    "inputs: string, reduction_indices: int32 -> output: string",
    "keep_dims: bool = False; separator: string = ''",
    _reduce_shape,
)
def _reduce_join(k: Call, inputs: Array, axes: Array, *, keep_dims: bool, separator: str) -> Array:
    reduced = [axis % inputs.ndim for axis in axes.ravel().tolist()]
    if len(set(reduced)) != len(reduced):
        k.fail(f"Duplicate reduction dimension in {axes.tolist()}")
    kept = [axis for axis in range(inputs.ndim) if axis not in reduced]
    sizes = [math.prod(inputs.shape[axis] for axis in group) for group in (kept, reduced)]
    rows = inputs.transpose(kept + reduced[::-1]).reshape(sizes)  # The first axis named is joined first.
    result = packed(list(map(as_bytes(separator).join, rows.tolist())), [inputs.shape[i] for i in kept])
    return np.expand_dims(result, tuple(reduced)) if keep_dims else result


def _segments_shape(inputs: Spec, ids: Spec, count: Spec) -> Shape:
    if inputs.shape is None or ids.rank is None:
        return None
    specs.merge(inputs.shape[: ids.rank], ids.shape)
    if (count.integer() or 0) < 0:
        raise ShapeError(f"num_segments must not be negative, got {count.integer()}")
    return (count.integer(), *inputs.shape[ids.rank :])


@host_op(
    "UnsortedSegmentJoin",
    "inputs: string, segment_ids: Tindices, num_segments: Tnumsegments -> output: string",
    "separator: string = ''; Tindices: index; Tnumsegments: index = int32",
    _segments_shape,
)
def _segment_join(k: Call, inputs: Array, ids: Array, count: Array, *, separator: str) -> Array:
    check_indices(k, ids, count.item(), "segment_ids")
    glue, result = as_bytes(separator), np.full((count.item(), *inputs.shape[ids.ndim :]), b"", object)
    for index in np.ndindex(inputs.shape):
        place = (ids[index[: ids.ndim]], *index[ids.ndim :])
        result[place] = result[place] + glue + inputs[index] if result[place] else inputs[index]
    return result


@host_op("StringLength", "input: string -> output: int32", _UNIT)
def _length(k: Call, input: Array, *, unit: str) -> Array:
    return mapped(
        len if unit == "BYTE" else lambda text: len(_CHARACTER.findall(text)), input, dtype=np.int32
    )


def _substr_shape(input: Spec, pos: Spec, length: Spec) -> Shape:
    if not specs.compatible(pos.shape, length.shape):
        raise ShapeError(
            f"pos and len should have the same shape,"
            f" got {specs.show(pos.shape)} and {specs.show(length.shape)}"
        )
    return specs.broadcast(input.shape, pos.shape)


@host_op("Substr", "input: string, pos: T, len: T -> output: string", f"T: index; {_UNIT}", _substr_shape)
def _substr(k: Call, input: Array, pos: Array, length: Array, *, unit: str) -> Array:
    def cut(text: bytes, start: int, count: int) -> bytes:
        units = text if unit == "BYTE" else _CHARACTER.findall(text)
        if abs(start) > len(units):
            k.fail(f"pos {start} out of range for string b'{shown(text)}'")
        start += len(units) if start < 0 else 0
        if isinstance(units, bytes):
            return units[start : start + count if count >= 0 else None]
        return b"".join(units[start : start + max(count, 0)])

    return mapped(cut, input, pos, length)


@host_op("StringStrip", "input: string -> output: string")
def _strip(k: Call, input: Array) -> Array:
    return mapped(bytes.strip, input)


def _register_case(name: str, method: str) -> None:
    @host_op(name, "input: string -> output: string", "encoding: string = ''")
    def _change(k: Call, input: Array, *, encoding: str) -> Array:
        if not encoding:
            return mapped(getattr(bytes, method), input)
        if encoding != "utf-8":
            k.fail(f"only utf-8 or '' (no encoding) is supported, received {encoding}")
        return mapped(lambda text: getattr(text.decode(errors="replace"), method)().encode(), input)


_register_case("StringLower", "lower")
_register_case("StringUpper", "upper")
