"""Threads that work ahead of an iterator, and their orderly end."""

from __future__ import annotations

import atexit
import collections
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.framework import errors
from tfcompat.framework.call import Call
from tfcompat.ops.datasets.base import (
    AUTOTUNE,
    Cursor,
    Dataset,
    Element,
    Place,
    Run,
    dataset_op,
    same_cardinality,
    scalar,
)

_POLL_SECONDS = 0.05
_JOIN_SECONDS = 2.0  # The user's own Python cannot be interrupted; a thread stuck in it is left behind.
_AUTOTUNED_BUFFER = 2
_crews: set[Crew] = set()


class Crew:
    """Threads that stop together. `changed` guards what they share with their consumer."""

    def __init__(self) -> None:
        self.changed = threading.Condition(threading.RLock())
        self.is_stopped = False
        self.threads: list[threading.Thread] = []

    def spawn(self, run: Run, work: Callable[[Run], None]) -> None:
        own_run = run.functions.run(self._check)
        thread = threading.Thread(target=work, args=(own_run,), name="tfcompat-data", daemon=True)
        _crews.add(self)
        thread.start()
        self.threads.append(thread)

    def _check(self) -> None:
        if self.is_stopped:
            raise errors.CancelledError(None, None, "The iterator was closed.")

    def wait(self, run: Run, is_ready: Callable[[], Any]) -> None:
        """The consumer calls this with `changed` held."""
        while not is_ready():
            self._check()
            run.check_alive()
            self.changed.wait(_POLL_SECONDS)

    def signal(self) -> None:
        with self.changed:
            self.is_stopped = True
            self.changed.notify_all()

    def stop(self, deadline: float | None = None) -> None:
        self.signal()
        deadline = deadline or time.monotonic() + _JOIN_SECONDS
        for thread in self.threads:
            if thread is not threading.current_thread():
                thread.join(max(0.0, deadline - time.monotonic()))
        _crews.discard(self)


@atexit.register
def _stop_all() -> None:
    """A thread that is still inside XLA when the interpreter ends would abort the process."""
    deadline = time.monotonic() + _JOIN_SECONDS
    for crew in list(_crews):
        crew.signal()
    for crew in list(_crews):
        crew.stop(deadline)


def outcome(action: Callable[..., Any], *arguments: Any) -> Any:
    """The result or the exception, to be handed to the consumer's thread."""
    try:
        return action(*arguments)
    except BaseException as error:
        return error


def delivered(result: Any) -> Any:
    if isinstance(result, BaseException):
        raise result
    return result


@dataset_op(
    "PrefetchDataset",
    "input_dataset: variant, buffer_size: int64",
    "slack_period: int = 0; legacy_autotune: bool = True",
)
class Prefetch(Cursor):
    cardinality = staticmethod(same_cardinality)

    @staticmethod
    def settle(k: Call, source: Dataset, buffer_size: np.ndarray) -> tuple[Any, ...]:
        size = scalar(k, buffer_size, "buffer_size")
        if size < AUTOTUNE:
            k.fail(f"buffer_size must be >= 0 or set to AUTOTUNE, but is {size}")
        return source, _AUTOTUNED_BUFFER if size == AUTOTUNE else size

    @staticmethod
    def is_idle(source: Dataset, size: int) -> bool:
        return not size

    @classmethod
    def open(cls, dataset: Dataset, place: Place) -> Cursor:
        source, size = dataset.args
        return cls(dataset, place) if size else source.open(place)

    def start(self, source: Dataset, size: int) -> None:
        self._input, self._size = self.child(source), size
        self._crew, self._buffer = Crew(), collections.deque[Any]()

    def begin(self, run: Run) -> None:
        if not self._crew.threads:
            self._crew.spawn(run, self._work)

    def _work(self, run: Run) -> None:
        crew, buffer, result = self._crew, self._buffer, ()
        while result is not None:
            with crew.changed:
                crew.changed.wait_for(lambda: crew.is_stopped or len(buffer) < self._size)
            if crew.is_stopped:
                break
            result = outcome(self._input.next, run)
            with crew.changed:
                buffer.append(result)
                crew.changed.notify_all()
        self._input.close()

    def next(self, run: Run) -> Element | None:
        self.begin(run)
        crew, buffer = self._crew, self._buffer
        with crew.changed:
            crew.wait(run, buffer.__len__)
            if buffer[0] is None:
                return None
            crew.changed.notify_all()
            return delivered(buffer.popleft())

    def close(self) -> None:
        if not self._crew.threads:  # Otherwise the thread closes the input, once it is out of it.
            super().close()
        self._crew.stop()
