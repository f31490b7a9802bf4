"""How a host op waits: in short naps, so that a timeout, a closed session or Ctrl-C ends the wait."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator

from tfcompat.framework import errors
from tfcompat.framework.call import Call

NAP_SECONDS = 0.05
_thread = threading.local()


def give_up_when(is_unwanted: Callable[[], bool]) -> None:
    """From now on, the calling thread's waits are cancelled once `is_unwanted()` holds."""
    _thread.is_unwanted = is_unwanted


def check(k: Call) -> None:
    try:
        k.run.check_alive()
    except errors.DeadlineExceededError:
        k.fail(
            "Timed out waiting for notification. Are the queue runners started?", errors.DeadlineExceededError
        )
    except errors.CancelledError:
        k.fail("The operation was cancelled: Session has been closed.", errors.CancelledError)
    if getattr(_thread, "is_unwanted", bool)():
        k.fail("The operation was cancelled, because its thread was asked to stop", errors.CancelledError)


@contextlib.contextmanager
def holding(k: Call, lock: threading.Lock) -> Iterator[None]:
    while not lock.acquire(timeout=NAP_SECONDS):
        check(k)
    try:
        yield
    finally:
        lock.release()
