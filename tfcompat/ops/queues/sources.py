"""How each kind of reader turns one file into records."""

from __future__ import annotations

import contextlib
import gzip
import itertools
import zlib
from collections.abc import Generator, Iterator
from typing import Any

from tfcompat.formats import filesystem, records
from tfcompat.framework import errors

# An opened file: (what follows the file's name in the key, the record).
Records = Generator[tuple[bytes, bytes], None, None]
_CHUNK = 1 << 20


def _opened(generator: Any) -> Records:
    """Runs a source up to its first `yield`, by which time it has opened the file."""
    next(generator)
    return generator


def text_lines(path: bytes, attrs: dict[str, Any]) -> Records:
    skipped = attrs["skip_header_lines"]
    if skipped < 0:
        raise ValueError(f"skip_header_lines must be >= 0 not {skipped}")

    def read() -> Iterator[Any]:
        with filesystem.open_binary(path) as file, filesystem.translated(path):
            yield None
            for number, line in itertools.islice(enumerate(file, 1), skipped, None):
                if line != b"\r":
                    yield b":%d" % number, line.removesuffix(b"\n").removesuffix(b"\r")

    return _opened(read())


def tf_records(path: bytes, attrs: dict[str, Any]) -> Records:
    def read() -> Iterator[Any]:
        with records.RecordReader(path, attrs["compression_type"]) as reader:
            yield None
            offset = 0
            for record in reader:
                yield b":%d" % offset, record
                offset = reader.offset

    return _opened(read())


def _read_at_most(file: Any, count: int) -> bytes:
    """In chunks, so that a huge `count` allocates no more than the file holds."""
    parts = []
    while count > 0 and (part := file.read(min(count, _CHUNK))):
        parts.append(part)
        count -= len(part)
    return b"".join(parts)


class _Inflated:
    def __init__(self, file: Any) -> None:
        self._file, self._stream = file, zlib.decompressobj()

    def read(self, count: int) -> bytes:
        while not self._stream.eof:
            data = self._stream.unconsumed_tail or self._file.read(1 << 16)
            if (part := self._stream.decompress(data, count)) or not data:
                return part
        return b""


@contextlib.contextmanager
def _decoded(path: bytes, encoding: str) -> Iterator[Any]:
    kind = records.check_compression(encoding)
    with filesystem.open_binary(path) as file, filesystem.translated(path):
        try:
            yield gzip.GzipFile(fileobj=file) if kind == "GZIP" else _Inflated(file) if kind else file
        except (zlib.error, gzip.BadGzipFile, EOFError) as error:
            message = f"{filesystem.path_text(path)} is not valid {kind} data: {error}"
            raise errors.DataLossError(None, None, message) from None


def fixed_length(path: bytes, attrs: dict[str, Any]) -> Records:
    header, size, footer, hop = (attrs[f"{name}_bytes"] for name in ("header", "record", "footer", "hop"))
    if min(header, footer, hop) < 0 or size <= 0:
        raise ValueError("record_bytes must be positive, and header_bytes, footer_bytes and hop_bytes >= 0")

    def read() -> Iterator[Any]:
        with _decoded(path, attrs.get("encoding", "")) as file:
            if len(_read_at_most(file, header)) < header:
                message = f"reached end of file in the header of {filesystem.path_text(path)}"
                raise errors.OutOfRangeError(None, None, message)
            yield None
            window, step = b"", hop or size  # The window holds a record and a footer's worth after it.
            for number in itertools.count():
                window += _read_at_most(file, size + footer - len(window))
                if len(window) < size + footer:
                    return
                yield b":%d" % number, window[:size]
                _read_at_most(file, step - len(window))
                window = window[step:]

    return _opened(read())


def whole_file(path: bytes, attrs: dict[str, Any]) -> Records:
    with filesystem.open_binary(path) as file, filesystem.translated(path):
        yield b"", file.read()


def name_itself(path: bytes, attrs: dict[str, Any]) -> Records:
    yield b"", path
