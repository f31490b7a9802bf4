"""Finds the files to check, tells their kinds apart and reads them as text."""

from __future__ import annotations

import codecs
import collections
import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

MEGABYTE = 1 << 20
# The first pattern that matches the end of a path, in lower case, gives its kind.
_KINDS = {
    "setup": r"/setup\.py",
    "script": r"\.pyw?",
    "notebook": r"\.ipynb",
    "graph": r"\.(pb|pbtxt|meta)",
    "requirements": r"(require|constraint|/reqs)[^/]*(/[^/]*)?\.(txt|in|pip)",
    "settings": r"/(setup\.cfg|pyproject\.toml|pipfile|tox\.ini)",
    "conda": r"\.ya?ml",
    "c++": r"\.(cc|cpp|cxx|cu)",
}
_NOT_THE_PROGRAMS = {"__pycache__", "node_modules", "site-packages"}
_MARKS_OF_ENVIRONMENTS = {"pyvenv.cfg", "conda-meta"}
_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


class Unreadable(Exception):  # noqa: N818
    """Its arguments are the reason and the advice."""


class File(NamedTuple):
    path: Path
    kind: str
    named: bool  # On the command line, and not merely found in a folder.


def find(paths: Iterable[Path]) -> Iterator[File]:
    """Each file once. Links wait until the end, so a file is known by its own name where it has one."""
    seen: set[tuple[int, int]] = set()
    pending = collections.deque((path, True) for path in paths)
    while pending:
        path, named = pending.popleft()
        try:
            status = path.stat()
        except OSError:  # A link that leads nowhere, or round in a loop.
            if kind := kind_of(path, named):
                yield File(path, kind, named)
            continue
        if (status.st_dev, status.st_ino) in seen:
            continue
        if stat.S_ISDIR(status.st_mode):
            seen.add((status.st_dev, status.st_ino))
            try:
                names = sorted(os.listdir(path))
            except OSError:
                yield File(path, "script", named)  # Reading it reports the cause.
                continue
            if named or _MARKS_OF_ENVIRONMENTS.isdisjoint(names):
                inside = [path / x for x in names if x[0] != "." and x not in _NOT_THE_PROGRAMS]
                pending.extendleft((each, False) for each in reversed(inside) if not os.path.islink(each))
                pending.extend((each, False) for each in inside if os.path.islink(each))
        elif kind := kind_of(path, named):
            seen.add((status.st_dev, status.st_ino))
            yield File(path, kind, named)


def kind_of(path: Path, named: bool) -> str | None:
    tail = f"/{path.parent.name}/{path.name}".lower()
    for kind, pattern in _KINDS.items():
        if re.search(f"{pattern}$", tail):
            return kind
    if named:
        return {"": "script", ".txt": "requirements"}.get(path.suffix.lower(), "unknown")
    return "script" if not path.suffix and _starts_python(path) else None


def _starts_python(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return bool(re.match(rb"#!.*python", file.readline(200)))
    except OSError:
        return False


def check_size(path: Path, limit: int) -> None:
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        os.listdir(path)  # Raises the reason why it was not entered.
    if not stat.S_ISREG(status.st_mode):
        raise Unreadable("it is not an ordinary file", "Give a file or a folder.")
    if status.st_size > limit:
        raise Unreadable(f"it is larger than {limit // MEGABYTE} MB", "Check a copy without its data.")


def read(path: Path, limit: int) -> bytes:
    check_size(path, limit)
    return path.read_bytes()


def wide_encoding(data: bytes) -> str | None:
    return next((name for bom, name in _BOMS.items() if data.startswith(bom) and name != "utf-8-sig"), None)


def decode(data: bytes, encoding: str = "utf-8-sig") -> str:
    """Falls back on Latin-1, which keeps every ASCII name. Lines end in a newline alone."""
    try:
        text = data.decode(wide_encoding(data) or encoding)
    except (UnicodeError, LookupError):
        text = data.removeprefix(codecs.BOM_UTF8).decode("latin-1")
    if "\0" in text[:1000]:
        raise Unreadable("it is not text", "Rename it, or save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
