"""Filters that choose which exported versions to keep. Each returns its choice in order."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from tfcompat.formats import file_io


class Path(NamedTuple):
    path: Any
    export_version: Any


_Filter = Callable[[Iterable[Path]], list[Path]]


def _versioned(paths: Iterable[Path]) -> list[Path]:
    """Oldest first."""
    return sorted(
        (path for path in paths if path.export_version is not None), key=lambda path: path.export_version
    )


def largest_export_versions(n: int) -> _Filter:
    return lambda paths: sorted(_versioned(paths)[::-1][: max(n, 0)])


def one_of_every_n_export_versions(n: int) -> _Filter:
    """Keeps the newest of versions 0 to n, the newest of n + 1 to 2n, and so on."""
    return lambda paths: sorted(
        {max(path.export_version - 1, 0) // n: path for path in _versioned(paths)}.values()
    )


def mod_export_version(n: int) -> _Filter:
    return lambda paths: sorted(path for path in paths if path.export_version % n == 0)


def union(lf: _Filter, rf: _Filter) -> _Filter:
    return lambda paths: sorted({*lf(paths), *rf(paths)})


def negation(f: _Filter) -> _Filter:
    return lambda paths: sorted(set(paths) - set(f(paths)))


def get_paths(base_dir: Any, parser: Callable[[Path], Path | None]) -> list[Path]:
    """`parser` gives an entry its version, or None to leave it out."""
    entries = (
        Path(os.path.join(os.fsdecode(base_dir), name), None) for name in file_io.list_directory(base_dir)
    )
    return sorted(filter(None, map(parser, entries)))
