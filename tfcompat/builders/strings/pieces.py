"""Splitting, joining, trimming and searching strings."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, math, ragged
from tfcompat.builders.arguments import renamed
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import constant, convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.sparse_tensor import SparseTensor


def _wants_ragged(result_type: str) -> bool:
    if result_type not in ("RaggedTensor", "SparseTensor"):
        raise ValueError(f"result_type must be 'RaggedTensor' or 'SparseTensor', not {result_type!r}")
    return result_type == "RaggedTensor"


def _rows(parts: Any, strings: Any) -> Any:
    """What a splitting op made of a vector of strings, as a ragged matrix."""
    indices, values, shape = parts
    count = strings.shape[:1].num_elements()
    rows = shape[0] if count is None else count
    return ragged.RaggedTensor.from_value_rowids(values, indices[:, 0], rows, validate=False)


def bytes_split(input: Any, name: str | None = None) -> Any:
    with name_scope(name, "StringsByteSplit", [input]):
        return ragged.per_string(input, lambda x: _rows(raw.StringSplit(x, "", skip_empty=False), x))


def split_v2(input: Any, sep: Any = None, maxsplit: int = -1, name: str | None = None) -> Any:
    with name_scope(name, "StringSplit", [input]):
        sep = "" if sep is None else sep
        return ragged.per_string(input, lambda x: _rows(raw.StringSplitV2(x, sep, maxsplit=maxsplit), x))


def string_split(
    source: Any,
    sep: Any = None,
    skip_empty: bool = True,
    delimiter: Any = None,
    result_type: str = "SparseTensor",
    name: str | None = None,
) -> Any:
    """Splits at every byte of `sep`; an empty one splits into bytes."""
    is_ragged = _wants_ragged(result_type)
    marks = renamed(sep=sep, delimiter=delimiter)
    with name_scope(name, "StringSplit", [source]):
        marks = convert(" " if marks is None else marks, dtypes.string)
        source = convert(source, dtypes.string)
        parts = raw.StringSplit(source, marks, skip_empty=skip_empty)
        return _rows(parts, source) if is_ragged else SparseTensor(*parts)


def split(
    input: Any = None,
    sep: Any = None,
    maxsplit: int = -1,
    result_type: str = "SparseTensor",
    source: Any = None,
    name: str | None = None,
) -> Any:
    """Splits as `bytes.split` does."""
    is_ragged = _wants_ragged(result_type)
    input = renamed(input=input, source=source)
    with name_scope(name, "StringSplit", [input]):
        input = ragged.convert_to_tensor_or_ragged_tensor(input, dtypes.string, name="input")
        if input.shape.ndims == 0 and not is_ragged:
            input = array.expand_dims(input, 0)
        if is_ragged or (input.shape.ndims or 1) > 1:
            pieces = split_v2(input, sep, maxsplit)
            return pieces if is_ragged else pieces.to_sparse()
        sep = convert("" if sep is None else sep, dtypes.string)
        return SparseTensor(*raw.StringSplitV2(input, sep, maxsplit=maxsplit))


def string_join(inputs: Any, separator: str = "", name: str | None = None) -> Any:
    return raw.StringJoin(inputs, separator=separator, name=name)


def reduce_join(
    inputs: Any,
    axis: Any = None,
    keep_dims: Any = None,
    separator: str = "",
    name: str | None = None,
    reduction_indices: Any = None,
    keepdims: Any = None,
) -> Any:
    axis = renamed(axis=axis, reduction_indices=reduction_indices)
    keep = bool(renamed(keepdims=keepdims, keep_dims=keep_dims))
    inputs = convert(inputs)
    if axis is None and inputs.shape.ndims is None:
        axis = math.range(array.rank(inputs) - 1, -1, -1)
    elif axis is None:
        axis = constant(np.arange(inputs.shape.ndims, dtype=np.int32)[::-1])
    return raw.ReduceJoin(inputs, axis, keep_dims=keep, separator=separator, name=name)


def unsorted_segment_join(
    inputs: Any, segment_ids: Any, num_segments: Any, separator: str = "", name: str | None = None
) -> Any:
    return raw.UnsortedSegmentJoin(inputs, segment_ids, num_segments, separator=separator, name=name)


def string_length(input: Any, name: str | None = None, unit: str = "BYTE") -> Any:
    return raw.StringLength(input, unit=unit, name=name)


def substr(input: Any, pos: Any, len: Any, name: str | None = None, unit: str = "BYTE") -> Any:
    return raw.Substr(input, pos, len, unit=unit, name=name)


def string_strip(input: Any, name: str | None = None) -> Any:
    return raw.StringStrip(input, name=name)


def string_lower(input: Any, encoding: str = "", name: str | None = None) -> Any:
    return raw.StringLower(input, encoding=encoding, name=name)


def string_upper(input: Any, encoding: str = "", name: str | None = None) -> Any:
    return raw.StringUpper(input, encoding=encoding, name=name)


def regex_full_match(input: Any, pattern: Any, name: str | None = None) -> Any:
    if isinstance(pattern, str | bytes):
        return raw.StaticRegexFullMatch(input, pattern=pattern, name=name)
    return raw.RegexFullMatch(input, pattern, name=name)


def regex_replace(
    input: Any, pattern: Any, rewrite: Any, replace_global: bool = True, name: str | None = None
) -> Any:
    fixed = isinstance(pattern, str | bytes) and isinstance(rewrite, str | bytes)
    replace = raw.StaticRegexReplace if fixed else raw.RegexReplace
    return replace(input, pattern=pattern, rewrite=rewrite, replace_global=replace_global, name=name)
