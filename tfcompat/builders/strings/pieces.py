"""Splitting, joining, trimming and searching strings."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.builders.arguments import renamed
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import constant, convert
from tfcompat.framework.emit import raw
from tfcompat.framework.locations import unsupported
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.sparse_tensor import SparseTensor


def _require_sparse(result_type: str) -> None:
    if result_type == "RaggedTensor":
        raise unsupported("splitting strings into a RaggedTensor")
    if result_type != "SparseTensor":
        raise ValueError(f"result_type must be 'RaggedTensor' or 'SparseTensor', not {result_type!r}")


def string_split(
    source: Any,
    sep: Any = None,
    skip_empty: bool = True,
    delimiter: Any = None,
    result_type: str = "SparseTensor",
    name: str | None = None,
) -> Any:
    """Splits at every byte of `sep`; an empty one splits into bytes."""
    _require_sparse(result_type)
    marks = renamed(sep=sep, delimiter=delimiter)
    with name_scope(name, "StringSplit", [source]):
        marks = convert(" " if marks is None else marks, dtypes.string)
        return SparseTensor(*raw.StringSplit(convert(source, dtypes.string), marks, skip_empty=skip_empty))


def split(
    input: Any = None,
    sep: Any = None,
    maxsplit: int = -1,
    result_type: str = "SparseTensor",
    source: Any = None,
    name: str | None = None,
) -> Any:
    """Splits as `bytes.split` does."""
    _require_sparse(result_type)
    input = renamed(input=input, source=source)
    with name_scope(name, "StringSplit", [input]):
        input = convert(input, dtypes.string, "input")
        if input.shape.ndims == 0:
            input = array.expand_dims(input, 0)
        if (input.shape.ndims or 1) > 1:
            raise unsupported("tf.strings.split of an input with more than one dimension")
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
