"""Runs of neighbouring words."""

from __future__ import annotations

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.ragged.rows import splits_of
from tfcompat.ops.strings.tools import as_bytes, host_op, packed


def _ngrams_shape(data: Spec, splits: Spec) -> list[Shape]:
    specs.with_rank(data.shape, 1, "data")
    return [(None,), specs.with_rank(splits.shape, 1, "data_splits")]


@host_op(
    "StringNGrams",
    "data: string, data_splits: Tsplits -> ngrams: string, ngrams_splits: Tsplits",
    "separator: string; ngram_widths: list(int); left_pad: string; right_pad: string; pad_width: int;"
    " preserve_short_sequences: bool; Tsplits: index = int64",
    _ngrams_shape,
)
def _ngrams(k: Call, data: Array, splits: Array, *, ngram_widths: list[int], pad_width: int) -> list[Array]:
    if not splits.size or splits[0] or splits[-1] != data.size or (splits[1:] < splits[:-1]).any():
        k.fail(f"data_splits must rise from 0 to {data.size}, the number of values")
    separator, left, right = (as_bytes(k.op.attrs[name]) for name in ("separator", "left_pad", "right_pad"))

    def runs(words: list[bytes], width: int) -> list[bytes]:
        pad = width - 1 if pad_width < 0 else min(pad_width, width - 1)
        padded = [left] * pad + words + [right] * pad
        return [separator.join(padded[i : i + width]) for i in range(len(padded) - width + 1)]

    rows = []
    for start, stop in zip(splits[:-1], splits[1:], strict=True):
        words = data[start:stop].tolist()
        row = [gram for width in ngram_widths for gram in runs(words, width)]
        if words and not row and k.op.attrs["preserve_short_sequences"]:
            row = runs(words, len(words) + 2 * max(pad_width, 0))
        rows.append(row)
    return [packed([gram for row in rows for gram in row]), splits_of(list(map(len, rows)))]
