"""Temporary folders and captured output."""

from __future__ import annotations

import atexit
import contextlib
import functools
import os
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO, Any


@functools.cache
def get_temp_dir() -> str:
    """One folder for the process, under TEST_TMPDIR if that is set, and removed at exit."""
    folder = tempfile.mkdtemp(prefix="tf_test_", dir=os.environ.get("TEST_TMPDIR") or None)
    atexit.register(_remove, folder, os.getpid())
    return folder


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must leave its parent's files.
        shutil.rmtree(folder, ignore_errors=True)


def test_src_dir_path(relative_path: str) -> str:
    """The path of a file in TensorFlow's source tree, as Bazel lays it out under TEST_SRCDIR."""
    return os.path.join(os.environ["TEST_SRCDIR"], "org_tensorflow/tensorflow", relative_path)


class CapturedWrites:
    def __init__(self, capture_location: str) -> None:
        self.capture_location = capture_location

    def contents(self) -> str:
        with open(self.capture_location) as file:
            return file.read()


@contextlib.contextmanager
def capture_writes(stream: IO[Any], folder: str) -> Iterator[CapturedWrites]:
    """Redirects the file descriptor, so that writes from native code are caught too."""
    stream.flush()
    descriptor = stream.fileno()
    capture, path = tempfile.mkstemp(dir=folder)
    original = os.dup(descriptor)
    os.dup2(capture, descriptor)
    try:
        yield CapturedWrites(path)
    finally:
        stream.flush()
        os.dup2(original, descriptor)
        os.close(original)
        os.close(capture)
