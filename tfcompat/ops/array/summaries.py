"""A tensor as text, in the forms that Assert, Print and tf.print use."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

_ESCAPES = {10: "\\n", 13: "\\r", 9: "\\t", 34: '\\"', 39: "\\'", 92: "\\\\"}


def _escaped(text: bytes) -> str:
    return "".join(
        _ESCAPES.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}") for byte in text
    )


def _float_text(value: Any) -> str:
    """The shorter of two precisions, if it reads back as the same number."""
    double = value.dtype == np.float64
    exact = value if double else np.float32(value)
    short = f"{float(exact):.{15 if double else 6}g}"
    return short if type(exact)(short) == exact else f"{float(exact):.{17 if double else 9}g}"


def entry_text(value: Any) -> str:
    if isinstance(value, bytes):
        return _escaped(value)
    kind = value.dtype.kind
    if kind == "c":
        return f"({_float_text(value.real)},{_float_text(value.imag)})"
    return str(int(value)) if kind in "biu" else _float_text(value)


def heads(data: Sequence[Any], count: int) -> list[Any]:
    return [x.ravel()[: None if count < 0 else count] for x in data]


def leading_entries(entries: np.ndarray, shape: tuple[int, ...]) -> str:
    """The first `entries` of a tensor, in brackets for each axis but the first, with dots for the rest."""
    texts = [entry_text(entry) for entry in entries]

    def block(start: int, sizes: tuple[int, ...]) -> str:
        if len(sizes) <= 1:
            row = texts[start : start + math.prod(sizes)]
            return " ".join(row) + ("..." if len(shape) > 1 and len(row) < sizes[0] else "")
        step = math.prod(sizes[1:]) or 1
        starts = range(start, min(start + math.prod(sizes), len(texts)), step)
        return "".join(f"[{block(at, sizes[1:])}]" for at in starts)

    return block(0, shape) + ("..." if len(texts) < math.prod(shape) else "")


def both_ends(x: np.ndarray, count: int, depth: int = 0) -> str:
    """The first and last `count` entries along each axis, or all of them if `count` is negative."""
    if not x.ndim:
        return f'"{entry_text(x[()])}"' if x.dtype == object else entry_text(x[()])
    cut = 0 <= count and 2 * count < len(x)
    rows = [*range(count), None, *range(len(x) - count, len(x))] if cut else range(len(x))
    gap = " " if x.ndim == 1 else "\n" * (x.ndim - 1) + " " * (depth + 1)
    return f"[{gap.join('...' if row is None else both_ends(x[row, ...], count, depth + 1) for row in rows)}]"
