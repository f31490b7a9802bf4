"""String functions whose results are ragged."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders.ragged import elementwise
from tfcompat.builders.ragged.tensor import (
    convert_to_tensor_or_ragged_tensor,
    is_ragged,
    lifted,
    make,
    rank_of,
)
from tfcompat.framework import dtypes
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope


def per_string(input: Any, split: Callable[[Any], Any]) -> Any:
    """`split` turns a vector of strings into a ragged matrix. This does the same for an input of any rank."""
    strings = convert_to_tensor_or_ragged_tensor(input, dtypes.string, name="input")
    if strings.shape.ndims == 0:
        return split(strings[None]).values
    strings = lifted(strings, (strings.shape.ndims or 1) - 1)
    return elementwise.with_flat_values(strings, split(getattr(strings, "flat_values", strings)))


def ngrams(
    data: Any,
    ngram_width: Any,
    separator: str = " ",
    pad_values: Any = None,
    padding_width: int | None = None,
    preserve_short_sequences: bool = False,
    name: str | None = None,
) -> Any:
    widths = list(ngram_width) if isinstance(ngram_width, list | tuple) else [ngram_width]
    pads = pad_values if isinstance(pad_values, list | tuple) else [pad_values or ""] * 2
    if len(pads) != 2 or not all(isinstance(pad, str | bytes) for pad in pads):
        raise TypeError("pad_values must be a string, tuple of strings, or None.")
    if padding_width is not None and (padding_width < 1 or pad_values is None):
        raise ValueError("padding_width must be greater than 0, and needs pad_values.")
    if min(widths) < 1:
        raise ValueError(f"All ngram_widths must be greater than 0. Got {ngram_width}")
    with name_scope(name, "StringNGrams"):
        data = convert_to_tensor_or_ragged_tensor(data, dtypes.string, name="data")
        if not rank_of(data):
            raise ValueError("Data must have rank>0")
        rows = lifted(elementwise.with_leading_axis(data), rank_of(data))
        *outer, last = rows._nested()
        result = make(
            *raw.StringNGrams(
                last.values,
                last.row_splits,
                separator=separator,
                ngram_widths=widths,
                left_pad=pads[0],
                right_pad=pads[1],
                pad_width=0 if pad_values is None else padding_width or -1,
                preserve_short_sequences=preserve_short_sequences,
            )
        )
        for level in outer[::-1]:
            result = level.with_values(result)
        result = result.values
        return result.to_tensor() if is_ragged(result) and not is_ragged(data) else result
