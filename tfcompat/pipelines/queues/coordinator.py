"""`tf.train.Coordinator` and `tf.train.LooperThread`."""

from __future__ import annotations

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tfcompat.framework import errors
from tfcompat.ops.queues import waiting
from tfcompat.pipelines.queues.threads import BackgroundThread, exiting

_log = logging.getLogger("tensorflow")


class Coordinator:
    """Lets threads ask each other to stop, and carries the first failure to whoever joins them."""

    def __init__(self, clean_stop_exception_types: Iterable[type[BaseException]] | None = None) -> None:
        given = clean_stop_exception_types
        self._clean_stop_exception_types = (errors.OutOfRangeError,) if given is None else tuple(given)
        self._lock, self._stop_event = threading.Lock(), threading.Event()
        self._registered_threads: set[threading.Thread] = set()
        self._failure: BaseException | None = None
        self._joined = False

    def request_stop(self, ex: Any = None) -> None:
        """`ex` is an exception or what `sys.exc_info()` returns. Only the first request's is kept."""
        failure = ex[1] if isinstance(ex, tuple) and len(ex) == 3 else ex
        if isinstance(failure, self._clean_stop_exception_types):
            failure = None
        elif failure is not None and not isinstance(failure, BaseException):
            failure = ValueError(f"ex must be an exception or sys.exc_info(), not {ex!r}")
        with self._lock:
            if self._joined and failure is not None:
                raise failure  # Nobody is left to report it.
            if not self._stop_event.is_set():
                if failure is not None:
                    _log.info("Error reported to Coordinator: %s, %s", type(failure), failure)
                self._failure = failure
                self._stop_event.set()

    def clear_stop(self) -> None:
        with self._lock:
            self._joined, self._failure = False, None
            self._stop_event.clear()

    def should_stop(self) -> bool:
        return self._stop_event.is_set()

    @contextlib.contextmanager
    def stop_on_exception(self) -> Iterator[None]:
        try:
            yield
        except BaseException as failure:
            self.request_stop(failure)

    def wait_for_stop(self, timeout: float | None = None) -> bool:
        return self._stop_event.wait(timeout)

    def register_thread(self, thread: threading.Thread) -> None:
        with self._lock:
            self._registered_threads.add(thread)

    def join(
        self, threads: Any = None, stop_grace_period_secs: float = 120, ignore_live_threads: bool = False
    ) -> None:
        """Waits until the threads end, or until the grace period after a stop request is over."""
        with self._lock:
            awaited = self._registered_threads.union(threads or ())
        while any(thread.is_alive() for thread in awaited) and not self.wait_for_stop(waiting.NAP_SECONDS):
            pass
        deadline = time.monotonic() + stop_grace_period_secs
        for thread in awaited:
            if thread.is_alive():
                thread.join(min(max(deadline - time.monotonic(), 0), threading.TIMEOUT_MAX))
        with self._lock:
            self._joined, self._registered_threads = True, set()
        self.raise_requested_exception()
        if late := " ".join(thread.name for thread in awaited if thread.is_alive()):
            message = f"Coordinator stopped with threads still running: {late}"
            if not ignore_live_threads:
                raise RuntimeError(message)
            _log.info(message)

    @property
    def joined(self) -> bool:
        return self._joined

    def raise_requested_exception(self) -> None:
        if (failure := self._failure) is not None:
            raise failure


class LooperThread(BackgroundThread):
    """Calls `target`, or a subclass's `run_loop`, again and again until the coordinator stops."""

    def __init__(
        self,
        coord: Coordinator,
        timer_interval_secs: float | None,
        target: Callable[..., Any] | None = None,
        args: Any = None,
        kwargs: Any = None,
    ) -> None:
        if not isinstance(coord, Coordinator):
            raise ValueError(f"'coord' argument must be a Coordinator: {coord}")
        if not target and (args or kwargs):
            raise ValueError("'args' and 'kwargs' argument require that you also pass 'target'")
        super().__init__(target=target, args=args or (), kwargs=kwargs, daemon=True)
        self._coord, self._timer_interval_secs = coord, timer_interval_secs
        self._work = (target, args or (), kwargs or {})
        coord.register_thread(self)

    @staticmethod
    def loop(
        coord: Coordinator,
        timer_interval_secs: float | None,
        target: Any,
        args: Any = None,
        kwargs: Any = None,
    ) -> LooperThread:
        thread = LooperThread(coord, timer_interval_secs, target, args, kwargs)
        thread.start()
        return thread

    def _is_unwanted(self) -> bool:
        return self._coord.should_stop() or exiting.is_set()

    def run(self) -> None:
        waiting.give_up_when(self._is_unwanted)
        with self._coord.stop_on_exception():
            self.start_loop()
            due = time.monotonic()
            while not self._is_unwanted():
                if (early := due - time.monotonic()) > 0:
                    self._coord.wait_for_stop(min(early, 4 * waiting.NAP_SECONDS))
                else:
                    due += self._timer_interval_secs or 0
                    self.run_loop()
            self.stop_loop()

    def start_loop(self) -> None:
        """Called once, in the thread, before the first `run_loop`."""

    def stop_loop(self) -> None:
        """Called once, in the thread, after the last `run_loop`."""

    def run_loop(self) -> None:
        target, args, kwargs = self._work
        if target:
            target(*args, **kwargs)
