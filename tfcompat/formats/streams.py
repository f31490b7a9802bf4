"""Reads a file in chunks, whether it is plain or compressed as a whole with zlib or gzip."""

from __future__ import annotations

import zlib
from collections.abc import Generator
from typing import Any

from tfcompat.formats import filesystem
from tfcompat.framework import errors

_CHUNK = 1 << 18
_WINDOWS = {"ZLIB": zlib.MAX_WBITS, "GZIP": zlib.MAX_WBITS + 16}


def chunks(file: Any, path: Any, compression: str = "") -> Generator[bytes, None, None]:
    """The contents of an open file, which is closed after them. No chunk is empty."""
    with file:
        inflater, read = None, 0
        try:
            while data := file.read(_CHUNK):
                if not compression:
                    yield data
                while compression and data is not None:
                    inflater = inflater or zlib.decompressobj(_WINDOWS[compression])
                    chunk = inflater.decompress(data, _CHUNK)
                    data = inflater.unconsumed_tail or (b"" if chunk else None)
                    if inflater.eof:  # Another stream may follow, as in files joined with `cat`.
                        data, inflater = inflater.unused_data or None, None
                    if chunk:
                        read += len(chunk)
                        yield chunk
            if inflater is not None:
                raise zlib.error("the file is cut short")
        except OSError as error:
            raise filesystem.os_error(error, path) from None
        except zlib.error as error:
            message = (
                f"{filesystem.path_text(path)} is not valid {compression} data after {read} bytes ({error})"
            )
            raise errors.DataLossError(None, None, message) from None
