"""Splits CSV text into records and fields, by TensorFlow's reading of RFC 4180."""

from __future__ import annotations

import re
from collections.abc import Generator, Iterable

_LINE_END = rb"(\r\n|\n|\r|\Z)"
_BAD_QUOTE = "Quote inside a string has to be escaped by another quote"


class _Splitter:
    def __init__(self, delimiter: bytes, use_quotes: bool) -> None:
        self._delimiter, d = delimiter, re.escape(delimiter)
        end = rb"(?:" + d + rb"|" + _LINE_END + rb")"
        self._simple = re.compile((rb'([^"\r\n]*+)' if use_quotes else rb"([^\r\n]*+)") + _LINE_END)
        self._plain = re.compile(rb"([^" + d + rb"\r\n]*+)" + end)
        # A stray quote is an error, but the field goes on to a quote that does stand before a separator.
        self._quoted = re.compile(rb'"((?:[^"]++|""|"(?![' + d + rb'\r\n]|\Z))*+)"' + end)

    def record(self, text: bytes, start: int) -> tuple[list[bytes] | str, int]:
        """The fields, or what is wrong with them; and where the next record starts."""
        if match := self._simple.match(text, start):
            return match[1].split(self._delimiter), match.end()
        fields, problem = [], ""
        while True:
            is_quoted = text.startswith(b'"', start)
            match = (self._quoted if is_quoted else self._plain).match(text, start)
            if match is None:
                return "Reached end of file without closing quoted field in record", len(text)
            if b'"' in (match[1].replace(b'""', b"") if is_quoted else match[1]):
                problem = problem or (
                    _BAD_QUOTE if is_quoted else "Unquoted fields cannot have quotes inside"
                )
            fields.append(match[1].replace(b'""', b'"'))
            start = match.end()
            if match[2] is not None:
                return problem or fields, start


def records(
    chunks: Iterable[bytes], delimiter: bytes, use_quotes: bool
) -> Generator[list[bytes] | str, None, None]:
    """Each record's fields. A malformed record gives a description of its fault instead."""
    splitter, source = _Splitter(delimiter, use_quotes), iter(chunks)
    text, start, has_more = b"", 0, True
    while has_more or start < len(text):
        record, stop = splitter.record(text, start)
        if stop < len(text) or not has_more:
            yield record
            start = stop
            continue
        # The record may go on. Doubling what is held keeps a very long one linear.
        parts, added = [text[start:]], 0
        while has_more and added <= len(parts[0]):
            parts.append(next(source, b""))
            added, has_more = added + len(parts[-1]), bool(parts[-1])
        text, start = b"".join(parts), 0
