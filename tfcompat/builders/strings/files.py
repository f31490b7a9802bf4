"""Whole files as strings."""

from __future__ import annotations

from typing import Any

from tfcompat.framework.emit import raw


def read_file(filename: Any, name: str | None = None) -> Any:
    return raw.ReadFile(filename, name=name)


def write_file(filename: Any, contents: Any, name: str | None = None) -> Any:
    """Makes the folders above the file too."""
    return raw.WriteFile(filename, contents, name=name)


def matching_files(pattern: Any, name: str | None = None) -> Any:
    return raw.MatchingFiles(pattern, name=name)
