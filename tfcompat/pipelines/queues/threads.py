"""Our background threads, which end with the program.

One that is not a daemon would keep the process alive, and a daemon that is inside XLA when the interpreter
shuts down would abort it.
"""

from __future__ import annotations

import atexit
import functools
import threading
import time

from tfcompat.ops.queues.waiting import NAP_SECONDS

_GRACE_SECONDS = 10
exiting = threading.Event()


class BackgroundThread(threading.Thread):
    """Its work must end soon after `exiting` is set."""

    def start(self) -> None:
        _stop_at_exit()
        if not self.daemon:
            _stop_after_the_users_threads()
        super().start()


def _stop_all() -> None:
    exiting.set()
    deadline = time.monotonic() + _GRACE_SECONDS
    for thread in threading.enumerate():
        if isinstance(thread, BackgroundThread) and thread.is_alive():
            thread.join(max(deadline - time.monotonic(), 0))


@functools.cache
def _stop_at_exit() -> None:
    atexit.register(_stop_all)


@functools.cache
def _stop_after_the_users_threads() -> None:
    """Python runs `atexit` functions only after every thread that is not a daemon has ended."""

    def watch() -> None:
        threading.main_thread().join()
        while any(
            t.is_alive() and not t.daemon and not isinstance(t, BackgroundThread)
            for t in threading.enumerate()
        ):
            time.sleep(NAP_SECONDS)
        exiting.set()

    threading.Thread(target=watch, name="tfcompat-exit", daemon=True).start()
