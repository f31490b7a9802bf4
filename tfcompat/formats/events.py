"""TensorBoard's event files: TFRecord files of `Event` messages, the first of which gives the version."""

from __future__ import annotations

import atexit
import itertools
import os
import socket
import threading
import time
import weakref
from collections.abc import Iterator
from typing import Any, BinaryIO

from tfcompat.formats import filesystem, records
from tfcompat.framework import errors, protos


def _create(logdir: str, prefix: str, suffix: str) -> BinaryIO:
    """A new file. If the name is taken, TensorFlow would overwrite it; we name the next free second."""
    filesystem.make_directories(logdir)
    seconds = itertools.count(int(time.time()))
    while True:
        name = f"{prefix}.out.tfevents.{next(seconds):010d}.{socket.gethostname()}{suffix}"
        try:
            return filesystem.open_binary(os.path.join(logdir, name), "xb")
        except errors.AlreadyExistsError:
            continue


def _drain(file: BinaryIO, queue: list[bytes]) -> None:
    data = b"".join(queue)
    queue.clear()
    with filesystem.translated(file.name):
        file.write(data)
        file.flush()


def _finish(file: BinaryIO, queue: list[bytes]) -> None:
    with filesystem.translated(file.name), file:
        _drain(file, queue)


class EventsWriter:
    """Holds back at most `max_queue` events, and none once a write comes `flush_secs` after the last flush.

    There is no thread. What is held is written when the writer is closed or dropped, or Python exits.
    """

    def __init__(
        self, logdir: Any, suffix: Any = "", max_queue: int = 0, flush_secs: float = 0, prefix: str = "events"
    ) -> None:
        self._file = _create(filesystem.path_text(logdir), prefix, filesystem.path_text(suffix))
        self.path = self._file.name
        self._max_queue, self._flush_secs = max_queue, flush_secs
        self._queue: list[bytes] = []
        self._lock, self._flushed = threading.RLock(), time.monotonic()
        self._finish = weakref.finalize(self, _finish, self._file, self._queue)
        self._finish.atexit = False  # The user's own exit handlers may still write.
        _open_writers.add(self)
        self.write(protos.Event(wall_time=int(time.time()), file_version="brain.Event:2"))
        self.flush()

    def write(self, event: Any) -> None:
        framed = records.frame(event.SerializeToString())
        with self._lock:
            if self._file.closed:
                raise errors.FailedPreconditionError(None, None, f"{self._file.name}; the writer is closed")
            self._queue.append(framed)
            if len(self._queue) > self._max_queue or time.monotonic() - self._flushed > self._flush_secs:
                self.flush()

    def flush(self) -> None:
        with self._lock:
            if self._queue:
                _drain(self._file, self._queue)
            self._flushed = time.monotonic()

    def stop_queueing(self) -> None:
        self._max_queue = 0
        self.flush()

    def close(self) -> None:
        with self._lock:
            self._finish()


_open_writers: weakref.WeakSet[EventsWriter] = weakref.WeakSet()


@atexit.register
def _write_what_is_held() -> None:
    for writer in list(_open_writers):
        writer.stop_queueing()


def _forget_the_parents_events() -> None:
    for writer in _open_writers:
        writer._queue.clear()
        writer._lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_the_parents_events)


def summary_iterator(path: Any) -> Iterator[Any]:
    """The `Event` messages in a file."""
    from google.protobuf.message import DecodeError

    for index, record in enumerate(records.read_records(path)):
        try:
            event = protos.Event.FromString(record)
        except DecodeError as error:
            message = f"record {index} of {filesystem.path_text(path)} is not an Event: {error}"
            raise DecodeError(message) from None
        yield event
