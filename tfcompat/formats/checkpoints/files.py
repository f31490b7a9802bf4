"""The names of a checkpoint's files, and how they are replaced."""

from __future__ import annotations

import contextlib
import glob
import os
import re
import uuid
from collections.abc import Iterator
from typing import BinaryIO

from tfcompat.formats import filesystem
from tfcompat.formats.checkpoints.wire import CorruptError
from tfcompat.framework import errors

_PART_OF_A_BUNDLE = re.compile(r"(.*)\.(index|meta|data-\d{5}-of-\d{5})", re.DOTALL)
DATA_PATTERN = ".data-?????-of-?????"


def data_file(prefix: str, shard: int, shards: int) -> str:
    return f"{prefix}.data-{shard:05d}-of-{shards:05d}"


def with_ending(prefix: str, pattern: str) -> list[str]:
    return sorted(glob.glob(glob.escape(prefix) + pattern))


def matching(pattern: str) -> list[str]:
    """A path that exists is not a pattern, whatever brackets it holds."""
    if os.path.exists(pattern):
        return [pattern]
    folder, name = os.path.split(pattern)
    return sorted(glob.glob(os.path.join(glob.escape(folder), name) if os.path.isdir(folder) else pattern))


def prefix_hint(path: str) -> str:
    """Advice for someone who named one file of a checkpoint, or its folder, in place of its prefix."""
    found = _PART_OF_A_BUNDLE.fullmatch(path)
    if found and not os.path.exists(f"{path}.index"):
        return f" That names one file of a checkpoint. Pass the prefix that its files share: {found[1]!r}"
    if os.path.isdir(path) and (inside := with_ending(os.path.join(path, ""), "*.index")):
        newest = max(inside, key=os.path.getmtime).removesuffix(".index")
        return f" That is a folder. Pass the prefix of a checkpoint in it, such as {newest!r}"
    if with_ending(path, DATA_PATTERN) and not os.path.exists(f"{path}.index"):
        return f" Its data is there, but {path}.index is missing."
    return ""


@contextlib.contextmanager
def blamed_on(path: str) -> Iterator[None]:
    """Turns what goes wrong with a file into TensorFlow's exception, with the file's name."""
    try:
        yield
    except CorruptError as error:
        raise errors.DataLossError(
            None, None, f"Unable to read the checkpoint file {path}: {error}"
        ) from None
    except OSError as error:
        raise filesystem.os_error(error, path) from None


def remove(path: str) -> None:
    with blamed_on(path), contextlib.suppress(FileNotFoundError):
        os.remove(path)


@contextlib.contextmanager
def temporary(path: str) -> Iterator[str]:
    """A name beside `path`. Whatever still has that name afterwards is removed."""
    name = f"{path}.tempstate{uuid.uuid4().hex[:16]}"
    try:
        with blamed_on(path):
            yield name
    finally:
        with contextlib.suppress(OSError):
            os.remove(name)


@contextlib.contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete."""
    with temporary(path) as name:
        with open(name, "wb") as file:
            yield file
        os.replace(name, path)
