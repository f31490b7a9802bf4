"""Local paths as TensorFlow takes them, and the operating system's errors as TensorFlow raises them."""

from __future__ import annotations

import contextlib
import errno
import fnmatch
import os
import re
import uuid
from collections.abc import Iterator
from typing import Any

from tfcompat.framework import errors
from tfcompat.framework.locations import user_location

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9.]*)://")
_WILDCARD = re.compile(r"[*?\[\\]")
_ERROR_NAMES: dict[type[errors.OpError], str] = {
    errors.NotFoundError: "ENOENT ENODEV ENXIO",
    errors.AlreadyExistsError: "EEXIST",
    errors.PermissionDeniedError: "EACCES EPERM EROFS",
    errors.FailedPreconditionError: "EISDIR ENOTDIR ENOTEMPTY EBADF EBUSY EPIPE ETXTBSY",
    errors.InvalidArgumentError: "EINVAL ENAMETOOLONG ESPIPE",
    errors.ResourceExhaustedError: "ENOSPC EDQUOT EMFILE ENFILE ENOMEM EMLINK",
    errors.OutOfRangeError: "EFBIG EOVERFLOW",
    errors.UnimplementedError: "EXDEV ENOSYS ENOTSUP",
}
_ERRORS: dict[int | None, Any] = {
    getattr(errno, name): kind
    for kind, names in _ERROR_NAMES.items()
    for name in names.split()
    if hasattr(errno, name)
}


def path_text(path: Any) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise TypeError(f"Expected binary or unicode string, got {path!r}")
    return os.fsdecode(path)


def local_path(path: Any) -> str:
    """The path for `open`. Takes text, bytes, path objects and file://; refuses other schemes."""
    text = path_text(path)
    if "\0" in text:
        raise errors.InvalidArgumentError(None, None, f"{text!r}; a path cannot hold a null character")
    scheme = _SCHEME.match(text)
    if scheme is None:
        return text
    if scheme[1] != "file":
        raise errors.UnimplementedError(
            None,
            None,
            f"File system scheme '{scheme[1]}' not implemented (file: '{text}'). tfcompat reads and writes"
            f" local files only: copy the files, or mount the store.{user_location().describe('called')}",
        )
    _host, slash, rest = text[scheme.end() :].partition("/")
    return slash + rest


def os_error(error: OSError, path: Any) -> errors.OpError:
    kind = _ERRORS.get(error.errno, errors.UnknownError)
    return kind(None, None, f"{path_text(path)}; {error.strerror or error}")


@contextlib.contextmanager
def translated(path: Any) -> Iterator[str]:
    """Gives the local path, and turns an `OSError` in the block into TensorFlow's error for it."""
    try:
        yield local_path(path)
    except OSError as error:
        raise os_error(error, path) from None


def open_binary(path: Any, mode: str = "rb", buffering: int = -1) -> Any:
    with translated(path) as local:
        return open(local, mode, buffering)


def make_directories(path: Any) -> None:
    """Like TensorFlow, is content if anything exists under that name."""
    with translated(path) as local, contextlib.suppress(FileExistsError):
        os.makedirs(local or ".")


def write_atomically(path: Any, contents: bytes) -> None:
    """A reader sees the old contents or the new, and a failure leaves the old."""
    with translated(path) as local:
        temporary = os.path.join(os.path.dirname(local), f".tmp{uuid.uuid4().hex}")
        try:
            with open(temporary, "xb") as file:
                file.write(contents)
            os.replace(temporary, local)
        finally:
            with contextlib.suppress(OSError):
                os.remove(temporary)


def _part_pattern(part: str) -> re.Pattern[str]:
    """The pattern for one name. C's fnmatch also has backslash escapes and `[^...]`, which Python's lacks."""

    def respell(found: re.Match[str]) -> str:
        if found[1] is None:
            return "[!"
        return f"[{found[1]}]" if found[1] in "*?[" else found[1]

    return re.compile(fnmatch.translate(re.sub(r"\\(.)|\[\^", respell, part)))


def _names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []  # A file, or a folder that we may not read: nothing under it matches.


def matching_files(pattern: Any, missing_ok: bool = False) -> list[str]:
    """The sorted paths that match. Wildcards match hidden files and never a slash.

    As in TensorFlow 1.15, a pattern with no folder gives "./name", and it is an error, unless `missing_ok`,
    if the folder before the first wildcard does not exist.
    """
    text, local = path_text(pattern), local_path(pattern)
    scheme = text[: len(text) - len(local)]
    local = local.replace(os.sep, "/")
    if not local:
        return []
    wildcard = _WILDCARD.search(local)
    start = local.rfind("/", 0, wildcard.start() if wildcard else None) + 1
    found = [local[:start] or "./"]
    if not missing_ok:
        with translated(found[0].rstrip("/") or "/"):
            os.stat(found[0])
    for index, part in enumerate(re.split("/+", local[start:])):
        folders = [f"{path}/" for path in found] if index else found
        if _WILDCARD.search(part):
            matches = _part_pattern(part).match
            found = [folder + name for folder in folders for name in _names_in(folder) if matches(name)]
        else:
            found = [folder + part for folder in folders if part and os.path.lexists(folder + part)]
    return [scheme + path for path in found]
