"""Conversions between encodings and code points."""

from __future__ import annotations

import codecs
import re
import sys
from collections.abc import Iterator

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.strings.tools import host_op, mapped, packed

_ERRORS = "errors: 'strict'|'replace'|'ignore' = 'replace'; replacement_char: int = 65533"
_DECODING = f"input_encoding: string; {_ERRORS}; replace_control_characters: bool = False"
_OUTPUT = "output_encoding: 'UTF-8'|'UTF-16-BE'|'UTF-32-BE'"
_CONTROL = re.compile("[\x00-\x1f]")
_BYTE_ORDER_MARKS = {"utf-16": codecs.BOM_UTF16_LE, "utf-32": codecs.BOM_UTF32_LE}


def _substitute(k: Call) -> str:
    """What stands for a bad character."""
    attrs = k.op.attrs
    if attrs["errors"] == "strict":
        k.fail("Invalid formatting on input string")
    if not 0 <= attrs["replacement_char"] <= sys.maxunicode:
        k.fail("replacement_char out of unicode codepoint range")
    return chr(attrs["replacement_char"]) if attrs["errors"] == "replace" else ""


def _codec(k: Call, data: bytes) -> tuple[str, int]:
    """Python's codec, and the length of a byte order mark that chose it."""
    encoding = k.op.attrs["input_encoding"]
    try:
        name = codecs.lookup(re.sub("(?i)-([bl]e)$", r"\1", encoding)).name
        "".encode(name)  # Refuses the codecs that are not for text.
    except LookupError:
        k.fail(f"Could not create converter for input encoding: {encoding}")
    mark = _BYTE_ORDER_MARKS.get(name)
    if mark is None:
        return name, 0
    order = "le" if data.startswith(mark) else "be"
    return f"{name}-{order}", len(mark) if data.startswith((mark, mark[::-1])) else 0


def _decoded(k: Call, data: bytes) -> str:
    (codec, start), pieces = _codec(k, data), []
    while True:
        try:
            pieces.append(data[start:].decode(codec))
            break
        except UnicodeDecodeError as error:
            pieces += [data[start : start + error.start].decode(codec), _substitute(k)]
            start += error.end
    text = "".join(pieces)
    return _CONTROL.sub(lambda _: _substitute(k), text) if k.op.attrs["replace_control_characters"] else text


@host_op("UnicodeTranscode", "input: string -> output: string", f"{_DECODING}; {_OUTPUT}")
def _transcode(k: Call, input: Array, *, output_encoding: str) -> Array:
    return mapped(lambda data: _decoded(k, data).encode(output_encoding), input)


def _decode_shape(input: Spec) -> list[Shape]:
    count = specs.size(input.shape)
    return [(None if count is None else count + 1,), (None,)]


@host_op(
    "UnicodeDecode",
    "input: string -> row_splits: Tsplits, char_values: int32",
    f"{_DECODING}; Tsplits: index = int64",
    _decode_shape,
)
def _decode(k: Call, input: Array) -> list[Array]:
    texts = [_decoded(k, data) for data in input.ravel()]
    return [np.cumsum([0, *map(len, texts)]), np.array(list(map(ord, "".join(texts))), np.int32)]


def _with_offsets(k: Call, data: bytes) -> Iterator[tuple[int, int]]:
    """Each code point, and the byte where it starts."""
    codec, start = _codec(k, data)
    while start < len(data):
        try:
            text, stop = data[start:].decode(codec), len(data)
        except UnicodeDecodeError as error:
            text, stop = data[start : start + error.start].decode(codec), start + error.end
        for character in text:
            is_bad = k.op.attrs["replace_control_characters"] and _CONTROL.match(character)
            yield from ((ord(each), start) for each in (_substitute(k) if is_bad else character))
            start += len(character.encode(codec))
        if start < stop:
            yield from ((ord(each), start) for each in _substitute(k))
        start = stop


@host_op(
    "UnicodeDecodeWithOffsets",
    "input: string -> row_splits: Tsplits, char_values: int32, char_to_byte_starts: int64",
    f"{_DECODING}; Tsplits: index = int64",
    lambda input: [*_decode_shape(input), (None,)],
)
def _decode_with_offsets(k: Call, input: Array) -> list[Array]:
    rows = [list(_with_offsets(k, data)) for data in input.ravel()]
    pairs = np.array([pair for row in rows for pair in row], np.int64).reshape(-1, 2)
    return [np.cumsum([0, *map(len, rows)]), pairs[:, 0], pairs[:, 1]]


def _encode_shape(values: Spec, splits: Spec) -> Shape:
    specs.with_rank(values.shape, 1, "input_values")
    (count,) = specs.with_rank(splits.shape, 1, "input_splits")
    return (None if count is None else max(count - 1, 0),)


@host_op(
    "UnicodeEncode",
    "input_values: int32, input_splits: Tsplits -> output: string",
    f"{_ERRORS}; {_OUTPUT}; Tsplits: index = int64",
    _encode_shape,
)
def _encode(k: Call, values: Array, splits: Array, *, output_encoding: str) -> Array:
    if not splits.size or splits[0] or splits[-1] != values.size or (np.diff(splits) < 0).any():
        k.fail(f"input_splits must rise from 0 to {values.size}, the number of values")
    characters = [
        chr(code) if 0 <= code <= sys.maxunicode and not 0xD800 <= code < 0xE000 else _substitute(k)
        for code in values.tolist()
    ]
    bounds = zip(splits[:-1], splits[1:], strict=True)
    return packed(["".join(characters[start:stop]).encode(output_encoding) for start, stop in bounds])
