"""Containers for data sets, CSV readers, and downloading."""

from __future__ import annotations

import collections
import contextlib
import csv
import http.client
import os
import urllib.error
import urllib.request
import uuid
from collections.abc import Callable
from typing import Any

import numpy as np

Dataset = collections.namedtuple("Dataset", ["data", "target"])
Datasets = collections.namedtuple("Datasets", ["train", "validation", "test"])
_PATIENCE = 30  # Seconds without a byte from the server.


def _copy(url: str, path: str) -> None:
    with urllib.request.urlopen(url, timeout=_PATIENCE) as source, open(path, "wb") as target:
        while chunk := source.read(1 << 20):
            target.write(chunk)
        promised = source.headers.get("Content-Length")
        if promised is not None and target.tell() < int(promised):
            raise OSError(f"the connection closed after {target.tell()} of {promised} bytes")


def download(url: str, path: str, check: Callable[[str], Any] | None = None) -> str:
    """The file appears at `path` only once it is whole and `check` has raised no ValueError about it."""
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    partial = f"{path}.{uuid.uuid4().hex}.part"
    try:
        _copy(url, partial)
        if check:
            check(partial)
        os.replace(partial, path)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise urllib.error.URLError(
            f"could not download {url} ({error})."
            f" Get the file another way and save it as {os.path.abspath(path)}"
        ) from error
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(partial)
    print("Successfully downloaded", os.path.basename(path), os.path.getsize(path), "bytes.")
    return path


def maybe_download(filename: str, work_directory: Any, source_url: str) -> str:
    path = os.path.join(work_directory, filename)
    return path if os.path.exists(path) else download(source_url, path)


def _rows(filename: Any) -> list[tuple[int, list[str]]]:
    """The rows that are not blank, with their line numbers."""
    with open(filename, newline="", encoding="utf-8-sig") as file:
        reader = csv.reader(file)
        return [(reader.line_num, row) for row in reader if any(map(str.strip, row))]


def _parsed(
    filename: Any, rows: list[Any], target_dtype: Any, features_dtype: Any, column: int, width: int
) -> Dataset:
    data, target = [], []
    for line, row in rows:
        try:
            if len(row) != width or width < 2:
                raise ValueError(f"expected {max(width, 2)} comma-separated values, found {len(row)}")
            target.append(np.asarray(row.pop(column), target_dtype))
            data.append(np.asarray(row, features_dtype))
        except ValueError as error:
            raise ValueError(f"{filename}, line {line}: {error}") from None
    return Dataset(np.array(data, features_dtype), np.array(target, target_dtype))


def load_csv_with_header(
    filename: Any, target_dtype: Any, features_dtype: Any, target_column: int = -1
) -> Dataset:
    """The first row starts with the number of examples and the number of features."""
    (_, header), *rows = _rows(filename) or [(1, [])]
    if len(header) < 2 or not all(each.strip().isdecimal() for each in header[:2]):
        raise ValueError(f"{filename} must start with the number of rows and of features, not {header[:2]}")
    if int(header[0]) != len(rows):
        raise ValueError(f"The header of {filename} announces {header[0]} rows, but it has {len(rows)}")
    return _parsed(filename, rows, target_dtype, features_dtype, target_column, int(header[1]) + 1)


def load_csv_without_header(
    filename: Any, target_dtype: Any, features_dtype: Any, target_column: int = -1
) -> Dataset:
    rows = _rows(filename)
    return _parsed(
        filename, rows, target_dtype, features_dtype, target_column, len(rows[0][1]) if rows else 0
    )
