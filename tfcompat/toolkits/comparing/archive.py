"""The container of a recording: a zip of JSON documents, each with the raw bytes of its arrays.

Nothing is compressed or unpickled, so reading runs no code and allocates no more than the file holds.
"""

from __future__ import annotations

import contextlib
import json
import math
import os
import secrets
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, errors
from tfcompat.framework.call import Handle
from tfcompat.ops.control.values import HostList

FORMAT, VERSION = "tfcompat recording", 1
_DTYPES = """bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64 complex64
    complex128""".split()
OPAQUE = Handle(("<recording>", "opaque"))  # Stands for an iterator, a table or the like.


class _Encoder:
    """An array that occurs twice in a document is stored once."""

    def __init__(self) -> None:
        self.data = bytearray()
        self._offsets: dict[int, int] = {}

    def __call__(self, value: Any) -> Any:
        if isinstance(value, HostList):
            return {"$": "list", "items": value.items}
        if not isinstance(value, np.ndarray):
            return {"$": "opaque"}
        if value.dtype == object:
            if not all(isinstance(item, bytes) for item in value.flat):
                return {"$": "opaque"}
            return {"$": "string", "shape": value.shape, "items": [x.decode("latin-1") for x in value.flat]}
        if id(value) not in self._offsets:
            self._offsets[id(value)] = len(self.data)
            self.data += value.tobytes()
        return {"$": value.dtype.name, "shape": value.shape, "at": self._offsets[id(value)]}


def _decoded(item: dict[str, Any], data: bytes) -> Any:
    kind = item.get("$")
    if kind is None:
        return item
    if kind in ("opaque", "list"):
        return OPAQUE if kind == "opaque" else HostList(tuple(item["items"]))
    shape = item["shape"]
    if not all(type(size) is int and size >= 0 for size in shape):
        raise ValueError(f"{shape} is not a shape")
    if kind == "string":
        return np.array([text.encode("latin-1") for text in item["items"]], object).reshape(shape)
    if kind not in _DTYPES:
        raise ValueError(f"{kind!r} is not a dtype")
    return np.frombuffer(data, dtypes.as_dtype(kind).numpy, math.prod(shape), item["at"]).reshape(shape)


@contextlib.contextmanager
def _file_errors(path: str, verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kinds = {FileNotFoundError: errors.NotFoundError, PermissionError: errors.PermissionDeniedError}
        kind = kinds.get(type(error), errors.FailedPreconditionError)
        raise kind(None, None, f"Cannot {verb} the recording {path}: {error.strerror}") from None


class Writer:
    """The file takes its name only when it is whole, so an earlier one survives a failure."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = os.path.abspath(path)  # The program may change its folder.
        self._partial = f"{self._path}.{secrets.token_hex(4)}.partial"
        if os.path.isdir(self._path):
            raise errors.FailedPreconditionError(None, None, f"The recording {self._path} is a folder.")
        with _file_errors(self._path, "write"):
            self._zip = zipfile.ZipFile(self._partial, "x")

    def write(self, name: str, document: Any) -> int:
        """Returns the size in bytes."""
        encoder = _Encoder()
        text = json.dumps(document, default=encoder)
        with _file_errors(self._path, "write"):
            self._zip.writestr(f"{name}.json", text)
            self._zip.writestr(f"{name}.bin", bytes(encoder.data))
        return len(text) + len(encoder.data)

    def finish(self, manifest: dict[str, Any]) -> None:
        self.write("manifest", {"format": FORMAT, "version": VERSION, **manifest})
        with _file_errors(self._path, "write"):
            self._zip.close()
            os.replace(self._partial, self._path)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._zip.close()
        with contextlib.suppress(FileNotFoundError):
            os.remove(self._partial)


class Reader:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        with _file_errors(self.path, "read"):
            self._file = open(self.path, "rb")
        try:
            with self.checking():
                self._open()
        except BaseException:
            self.close()
            raise

    def _open(self) -> None:
        self._zip = zipfile.ZipFile(self._file)
        members = self._zip.infolist()
        if "manifest.json" not in self._zip.namelist():
            raise ValueError("it has no manifest.json")
        if any(member.compress_type != zipfile.ZIP_STORED for member in members):
            raise ValueError("it has been zipped again with compression")
        if sum(max(m.file_size, m.compress_size) for m in members) > os.fstat(self._file.fileno()).st_size:
            raise ValueError("its parts claim more bytes than it has")
        self.manifest = self.read("manifest")
        if self.manifest["format"] != FORMAT:
            raise ValueError("its manifest names another format")
        if self.manifest["version"] != VERSION:
            raise errors.UnimplementedError(
                None,
                None,
                f"The recording {self.path} has format version {self.manifest['version']!r}, and this"
                f" tfcompat reads version {VERSION}. Upgrade tfcompat.",
            )
        if damaged := self._zip.testzip():
            raise ValueError(f"{damaged} fails its checksum")

    @contextlib.contextmanager
    def checking(self) -> Iterator[None]:
        """Whatever goes wrong inside is the file's fault."""
        try:
            yield
        except errors.OpError:
            raise
        except Exception as error:
            cause = error if isinstance(error, ValueError | zipfile.BadZipFile) else repr(error)
            raise errors.DataLossError(
                None, None, f"{self.path} is damaged, or is not a recording of tfcompat compare: {cause}"
            ) from None

    def read(self, name: str) -> Any:
        data = self._zip.read(f"{name}.bin")
        return json.loads(self._zip.read(f"{name}.json"), object_hook=lambda item: _decoded(item, data))

    def close(self) -> None:
        self._file.close()
