"""Reading, writing and listing whole files."""

from __future__ import annotations

import contextlib
import errno
import glob
import os
import re
from collections.abc import Iterator

from tfcompat.framework import errors
from tfcompat.framework.call import Array, Call
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.strings.tools import host_op, packed, scalars, shown

_SCHEME = re.compile(rb"([a-zA-Z][a-zA-Z0-9.]*)://")
_ERRORS = {
    errno.ENOENT: errors.NotFoundError,
    errno.EACCES: errors.PermissionDeniedError,
    errno.EPERM: errors.PermissionDeniedError,
    errno.EROFS: errors.PermissionDeniedError,
    errno.EISDIR: errors.FailedPreconditionError,
    errno.ENOTDIR: errors.FailedPreconditionError,
    errno.EEXIST: errors.FailedPreconditionError,
    errno.ENOSPC: errors.ResourceExhaustedError,
    errno.EMFILE: errors.ResourceExhaustedError,
    errno.ENAMETOOLONG: errors.InvalidArgumentError,
}


@contextlib.contextmanager
def _local(k: Call, name: bytes) -> Iterator[bytes]:
    """Gives the local path, and turns the system's errors into TensorFlow's."""
    path = name.removeprefix(b"file://")
    if scheme := _SCHEME.match(path):
        message = f"File system scheme '{shown(scheme[1])}' not implemented (file: '{shown(name)}')"
        k.fail(message, errors.UnimplementedError)
    if b"\0" in path:
        k.fail(f"a file name cannot hold a zero byte: {name[:200]!r}")
    try:
        yield path
    except OSError as error:
        k.fail(f"{shown(name, 4096)}; {error.strerror}", _ERRORS.get(error.errno or 0, errors.UnknownError))


def contents_of(k: Call, name: bytes) -> bytes:
    with _local(k, name) as path, open(path, "rb") as file:
        return file.read()


def lines_of(k: Call, name: bytes) -> list[bytes]:
    """As in TensorFlow, a line loses one closing carriage return, and a byte order mark stays."""
    lines = [line.removesuffix(b"\r") for line in contents_of(k, name).split(b"\n")]
    return lines if lines[-1] else lines[:-1]


@host_op("ReadFile", "filename: string -> contents: string", "", scalars, effect="read")
def _read(k: Call, filename: Array) -> Array:
    return packed([contents_of(k, filename.item())], ())


@host_op("WriteFile", "filename: string, contents: string -> ", "", scalars, effect="assign")
def _write(k: Call, filename: Array, contents: Array) -> None:
    with _local(k, filename.item()) as path:
        os.makedirs(os.path.dirname(path) or b".", exist_ok=True)
        with open(path, "wb") as file:
            file.write(contents.item())


def _patterns_shape(pattern: Spec) -> Shape:
    if (pattern.rank or 0) > 1:
        raise ShapeError(f"Input patterns tensor must be scalar or vector, but has rank {pattern.rank}")
    return (None,)


@host_op("MatchingFiles", "pattern: string -> filenames: string", "", _patterns_shape, effect="read")
def _matching(k: Call, patterns: Array) -> Array:
    found: list[bytes] = []
    for pattern in patterns.ravel():
        with _local(k, pattern) as path:
            # TensorFlow reports a match in the current folder as "./name".
            path = path if b"/" in path else b"./" + path
            found += glob.glob(path.replace(b"[^", b"[!"), include_hidden=True)
    return packed(sorted(found))
