"""Puts a set of files in a folder together, or leaves the folder as it was."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tfcompat.formats import filesystem
from tfcompat.training.saved_model.constants import SAVED_MODEL_FILENAME_PB

_OUTDATED = ("fingerprint.pb", "saved_model.pbtxt")  # They would describe the model that was there before.


@contextlib.contextmanager
def staged(export_dir: Any) -> Iterator[str]:
    """Gives an empty folder to write in. Other files in `export_dir` stay."""
    with filesystem.translated(export_dir) as local:
        target, is_new = Path(local), not os.path.exists(local)
        target.mkdir(parents=True, exist_ok=True)
        work = Path(tempfile.mkdtemp(prefix=".saving-", dir=target))
    try:
        (work / "new").mkdir()
        yield str(work / "new")
        with filesystem.translated(export_dir):
            _swap(work / "new", target, work / "old")
    except BaseException:
        if not any(path.is_file() for path in (work / "old").rglob("*")):  # Else they are the only copy.
            shutil.rmtree(target if is_new else work, ignore_errors=True)
        raise
    shutil.rmtree(work, ignore_errors=True)


def _swap(new: Path, target: Path, old: Path) -> None:
    """The graph file leaves first and comes last, so a reader never pairs it with other values."""
    files = [path.relative_to(new) for path in new.rglob("*") if path.is_file()]
    files.sort(key=lambda path: path == Path(SAVED_MODEL_FILENAME_PB))
    leaving = [path for path in (*reversed(files), *map(Path, _OUTDATED)) if (target / path).is_file()]
    moves = [(target / path, old / path) for path in leaving] + [(new / x, target / x) for x in files]
    done = []
    (target / "assets").mkdir(exist_ok=True)
    try:
        for source, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            os.replace(source, destination)
            done.append((source, destination))
    except BaseException:
        for source, destination in reversed(done):
            os.replace(destination, source)
        raise
