"""`tf.gfile.GFile`: a file that opens when it is first used, and counts in bytes even in text mode."""

from __future__ import annotations

import os
import pickle
from typing import Any

from tfcompat.formats import filesystem
from tfcompat.framework import errors
from tfcompat.framework.text import as_bytes


class FileIO:
    """Reading and writing have a position each. The first write empties the file, unless the mode has "a"."""

    _reader: Any = None
    _writer: Any = None

    def __init__(self, name: Any, mode: str, encoding: str = "utf-8") -> None:
        self._name, self._mode, self._encoding = name, mode, encoding
        self._access = mode.replace("b", "")
        if self._access not in ("r", "w", "a", "r+", "w+", "a+"):
            message = f"mode is not 'r' or 'w' or 'a' or 'r+' or 'w+' or 'a+', but {mode!r}"
            raise errors.InvalidArgumentError(None, None, message)

    @property
    def name(self) -> Any:
        return self._name

    @property
    def mode(self) -> str:
        return self._mode

    def _for_reading(self) -> Any:
        if self._reader is None:
            if self._access in ("w", "a"):
                raise errors.PermissionDeniedError(None, None, f"File isn't open for reading: {self._name}")
            self._reader = filesystem.open_binary(self._name)
        if self._writer is not None:
            self.flush()
        return self._reader

    def _for_writing(self) -> Any:
        if self._writer is None:
            if self._access == "r":
                raise errors.PermissionDeniedError(None, None, f"File isn't open for writing: {self._name}")
            self._writer = filesystem.open_binary(self._name, "ab" if "a" in self._access else "wb")
        return self._writer

    def _call(self, method: Any, *arguments: Any) -> Any:
        try:
            return method(*arguments)
        except OSError as error:
            raise filesystem.os_error(error, self._name) from None

    def _decoded(self, data: bytes) -> Any:
        return data if "b" in self._mode else data.decode(self._encoding)

    def size(self) -> int:
        self.flush()
        return self._call(os.path.getsize, filesystem.local_path(self._name))

    def write(self, file_content: Any) -> None:
        # Today's pickle and NumPy hand over buffers where those of TensorFlow 1's time gave bytes.
        if not isinstance(file_content, memoryview | pickle.PickleBuffer):
            file_content = as_bytes(file_content, self._encoding)
        self._call(self._for_writing().write, file_content)

    def read(self, n: int = -1) -> Any:
        reader = self._for_reading()
        if n > 1 << 24 and os.path.isfile(reader.name):
            n = min(n, self.size())  # Python would allocate all that was asked for.
        return self._decoded(self._call(reader.read, n))

    def seek(self, offset: int | None = None, whence: int = 0, position: int | None = None) -> None:
        """`position` is the older name for `offset`."""
        reader = self._for_reading()
        if offset is not None and position is not None:
            raise TypeError("seek(): offset and position may not be set together")
        offset = position if offset is None else offset
        if offset is None:
            raise TypeError("seek(): offset argument required")
        if whence not in (0, 1, 2):
            message = f"Invalid whence argument: {whence}. Valid values are 0, 1, or 2."
            raise errors.InvalidArgumentError(None, None, message)
        size = self.size()
        target = offset + (0, reader.tell(), size)[whence]
        if target < 0:
            raise errors.InvalidArgumentError(None, None, f"Seeking to a negative position: {target}")
        reader.seek(min(target, size))
        if target > size:
            raise errors.OutOfRangeError(None, None, f"{self._name}; reached end of file at {size}")

    def readline(self) -> Any:
        """Like TensorFlow's, drops every carriage return, in binary mode too."""
        return self._decoded(self._call(self._for_reading().readline).replace(b"\r", b""))

    def readlines(self) -> list[Any]:
        return list(self)

    def tell(self) -> int:
        return (self._for_writing() if self._access in ("w", "a") else self._for_reading()).tell()

    def seekable(self) -> bool:
        return True

    def __iter__(self) -> FileIO:
        return self

    def __next__(self) -> Any:
        line = self.readline()
        if not line:
            raise StopIteration
        return line

    next = __next__

    def flush(self) -> None:
        if self._writer is not None:
            self._call(self._writer.flush)

    def close(self) -> None:
        files, self._reader, self._writer = (self._reader, self._writer), None, None
        for file in filter(None, files):
            self._call(file.close)

    __del__ = close

    def __enter__(self) -> FileIO:
        return self

    def __exit__(self, unused_type: object, unused_value: object, unused_traceback: object) -> None:
        self.close()


class GFile(FileIO):
    def __init__(self, name: Any, mode: str = "r") -> None:
        super().__init__(name, mode)


class FastGFile(FileIO):
    def __init__(self, name: Any, mode: str = "r") -> None:
        super().__init__(name, mode)
