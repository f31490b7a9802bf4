"""TFRecord files, plain or compressed as a whole with zlib or gzip.

A record is its length (8 bytes), the length's checksum (4), the data, and the data's checksum (4).
"""

from __future__ import annotations

import contextlib
import logging
import struct
import zlib
from collections.abc import Iterator
from typing import Any, NoReturn

import google_crc32c

from tfcompat.formats import filesystem
from tfcompat.formats.crc import mask, masked_crc32c
from tfcompat.framework import errors

_LENGTH, _CHECKSUM, _HEADER = struct.Struct("<Q"), struct.Struct("<I"), struct.Struct("<QI")
_CHUNK = 1 << 18
# What zlib adds to the window size to ask for each wrapper.
_WRAPPERS = {"ZLIB": 0, "GZIP": 16}


def check_compression(compression: Any) -> str:
    """One of "", "ZLIB" and "GZIP", from text or bytes."""
    name = compression.decode(errors="replace") if isinstance(compression, bytes) else compression or ""
    if name and name not in _WRAPPERS:
        message = f"Unsupported compression_type: {name!r}. Use 'GZIP', 'ZLIB' or ''."
        raise errors.InvalidArgumentError(None, None, message)
    return name


def frame(data: bytes) -> bytes:
    length = _LENGTH.pack(len(data))
    return b"".join(
        (length, _CHECKSUM.pack(masked_crc32c(length)), data, _CHECKSUM.pack(masked_crc32c(data)))
    )


class RecordReader(Iterator[bytes]):
    """Iterates over a file's records, checking each. After the end it can go on, if the file has grown.

    `index` and `offset` say which record is next, the offset counting uncompressed bytes.
    """

    _file: Any = None

    def __init__(self, path: Any, compression: Any = "", window_bits: int = zlib.MAX_WBITS) -> None:
        self.path, self._compression = filesystem.path_text(path), check_compression(compression)
        self.index = self.offset = 0
        self._buffer, self._start = b"", 0
        self._window = window_bits + _WRAPPERS.get(self._compression, 0)
        self._inflater: Any = None
        self._compressed = b""
        self._file = filesystem.open_binary(path, "rb", buffering=0)

    def __next__(self) -> bytes:
        if len(self._buffer) - self._start < 12 and not self._fill(12):
            self._end()
        buffer, start = self._buffer, self._start
        length, checksum = _HEADER.unpack_from(buffer, start)
        if mask(google_crc32c.value(buffer[start : start + 8])) != checksum:
            self._fail("corrupted", f"its length fails the checksum{self._guess_format()}")
        size = length + 16
        if len(buffer) - start < size:
            if not self._fill(size):
                self._fail("truncated", f"it takes {size} bytes, and only {len(self._buffer)} are left")
            buffer, start = self._buffer, 0
        stop = start + size
        data = buffer[start + 12 : stop - 4]
        intact = mask(google_crc32c.value(data)) == _CHECKSUM.unpack_from(buffer, stop - 4)[0]
        self._start = stop  # Also past damaged data, so that a caller who ignores the error can go on.
        try:
            if not intact:
                self._fail("corrupted", "its data fails the checksum")
        finally:
            self.index += 1
            self.offset += size
        return data

    def _fill(self, wanted: int) -> bool:
        """Buffers `wanted` bytes, a chunk at a time, so that a false length allocates nothing."""
        if self._file is None:
            raise errors.FailedPreconditionError(None, None, f"{self.path}; the reader is closed")
        parts = [self._buffer[self._start :]]
        held = len(parts[0])
        try:
            while held < wanted and (
                chunk := self._inflate() if self._compression else self._file.read(_CHUNK)
            ):
                parts.append(chunk)
                held += len(chunk)
        except OSError as error:
            raise filesystem.os_error(error, self.path) from None
        except zlib.error as error:
            self._fail("corrupted", f"this is not valid {self._compression} data ({error})")
        finally:
            self._buffer, self._start = b"".join(parts), 0
        return held >= wanted

    def _inflate(self) -> bytes:
        while True:
            compressed = self._compressed or self._file.read(_CHUNK)
            if self._inflater is None:
                if not compressed:
                    return b""
                self._inflater = zlib.decompressobj(self._window)
            self._compressed = compressed
            chunk = self._inflater.decompress(compressed, _CHUNK)
            self._compressed = self._inflater.unconsumed_tail
            if self._inflater.eof:  # Another stream may follow, as in files joined with `cat`.
                self._compressed, self._inflater = self._inflater.unused_data, None
            if chunk or not compressed:
                return chunk

    def _end(self) -> NoReturn:
        if self._buffer:
            self._fail("truncated", f"the file ends {len(self._buffer)} bytes into its header")
        if self._inflater is not None:
            # Not an error: this is also how a file looks when its writer has flushed and not yet closed.
            logging.getLogger("tensorflow").warning(
                "%s: the %s stream is unfinished after %d records", self.path, self._compression, self.index
            )
        raise StopIteration

    def _guess_format(self) -> str:
        if self.offset:
            return ""
        for name, magic in (("GZIP", b"\x1f\x8b"), ("ZLIB", (b"x\x01", b"x^", b"x\x9c", b"x\xda"))):
            if not self._compression and self._buffer.startswith(magic):
                return f". The file seems to be compressed: pass the compression type '{name}'"
        return ". Is it a TFRecord file?"

    def _fail(self, problem: str, cause: str) -> NoReturn:
        message = f"{problem} record at {self.offset} (record {self.index} of {self.path}): {cause}"
        raise errors.DataLossError(None, None, message) from None

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
            self._file, self._buffer, self._start = None, b"", 0

    __del__ = close

    def __enter__(self) -> RecordReader:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def read_records(path: Any, compression: Any = "", window_bits: int = zlib.MAX_WBITS) -> Iterator[bytes]:
    """Opens the file when the first record is asked for, and closes it after the last."""
    with RecordReader(path, compression, window_bits) as reader:
        yield from reader


class RecordWriter:
    """`settings` are those of `zlib.compressobj`. `flush_mode` is applied after each record."""

    _file: Any = None

    def __init__(self, path: Any, compression: Any = "", flush_mode: int = 0, **settings: int) -> None:
        self.path, self._flush_mode = filesystem.path_text(path), flush_mode
        self._deflater: Any = None
        if compression := check_compression(compression):
            settings["wbits"] = settings.get("wbits", zlib.MAX_WBITS) + _WRAPPERS[compression]
            try:
                if not zlib.Z_NO_FLUSH <= flush_mode <= zlib.Z_FULL_FLUSH:
                    raise ValueError(f"flush_mode {flush_mode} is not one of 0, 1, 2 and 3")
                self._deflater = zlib.compressobj(**settings)  # type: ignore[arg-type]
            except (ValueError, zlib.error) as error:
                message = f"{self.path}; bad {compression} options {settings}: {error}"
                raise errors.InvalidArgumentError(None, None, message) from None
        self._file = filesystem.open_binary(path, "wb", buffering=_CHUNK)

    @property
    def closed(self) -> bool:
        return self._file is None

    def _check_open(self) -> None:
        if self._file is None:
            raise errors.FailedPreconditionError(None, None, f"{self.path}; Writer is closed.")

    def write(self, data: bytes) -> None:
        self._check_open()
        framed = frame(data)
        if self._deflater is not None:
            framed = self._deflater.compress(framed) + self._deflater.flush(self._flush_mode)
        try:
            self._file.write(framed)
        except OSError as error:
            raise filesystem.os_error(error, self.path) from None

    def flush(self) -> None:
        self._check_open()
        with filesystem.translated(self.path):
            if self._deflater is not None:
                self._file.write(self._deflater.flush(zlib.Z_SYNC_FLUSH))
            self._file.flush()

    def close(self) -> None:
        file, self._file = self._file, None
        if file is not None:
            try:
                with contextlib.closing(file):
                    if self._deflater is not None:
                        file.write(self._deflater.flush())
            except OSError as error:
                raise filesystem.os_error(error, self.path) from None

    __del__ = close  # Scripts often forget to close, and TensorFlow's writer finishes the file anyway.
