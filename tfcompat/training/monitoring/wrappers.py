"""The layers of a monitored session: recovery, around threads, around hooks, around a Session.

Programs reach the real session by following `_sess` inwards, so the layers are TensorFlow's.
"""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Callable, Sequence
from typing import Any

from tfcompat.framework import errors, protos
from tfcompat.training.monitoring.protocol import SessionRunArgs, SessionRunContext, SessionRunValues

_log = logging.getLogger("tensorflow")
PREEMPTIONS = (errors.AbortedError, errors.UnavailableError)


class StepContext:
    """What `run_step_fn` hands to its function."""

    def __init__(self, session: Any, run_with_hooks_fn: Callable[..., Any]) -> None:
        self._session, self._run_with_hooks_fn = session, run_with_hooks_fn

    session = property(lambda self: self._session)

    def run_with_hooks(self, *args: Any, **kwargs: Any) -> Any:
        return self._run_with_hooks_fn(*args, **kwargs)

    def request_stop(self) -> None:
        raise StopIteration("step_fn has requested the iterations to stop.")


class WrappedSession:
    def __init__(self, sess: Any) -> None:
        self._sess = sess

    graph = property(lambda self: self._sess.graph)
    sess_str = property(lambda self: self._sess.sess_str)

    def _check_stop(self) -> bool:
        return False

    def should_stop(self) -> bool:
        if self._check_stop() or not self._sess:
            return True
        return isinstance(self._sess, WrappedSession) and self._sess.should_stop()

    def close(self) -> None:
        inner, self._sess = self._sess, None
        if inner:
            with contextlib.suppress(*PREEMPTIONS):
                inner.close()

    def run(self, *args: Any, **kwargs: Any) -> Any:
        return self._sess.run(*args, **kwargs)

    def run_step_fn(self, step_fn: Callable[[Any], Any], raw_session: Any, run_with_hooks: Any) -> Any:
        return step_fn(StepContext(raw_session, run_with_hooks or self.run))


class RecoverableSession(WrappedSession):
    """Starts over in a new session, so from the last checkpoint, when a run is aborted."""

    def __init__(self, sess_creator: Any) -> None:
        self._sess_creator = sess_creator
        super().__init__(None)
        self._retrying(lambda: None)

    def _discard(self, error: Exception) -> None:
        _log.info("The session is closed and a new one will be made, after this error: %s", error)
        self.close()

    def _retrying(self, attempt: Callable[[], Any]) -> Any:
        while True:
            try:
                self._sess = self._sess or self._sess_creator.create_session()
                return attempt()
            except PREEMPTIONS as error:
                self._discard(error)

    def _check_stop(self) -> bool:
        try:
            return not self._sess or self._sess._check_stop()
        except PREEMPTIONS as error:
            self._discard(error)
            return self._retrying(lambda: False)
        except Exception:
            return True  # Closing the session raises it.

    def run(self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None) -> Any:
        return self._retrying(
            lambda: self._sess.run(fetches, feed_dict=feed_dict, options=options, run_metadata=run_metadata)
        )

    def run_step_fn(self, step_fn: Callable[[Any], Any], raw_session: Any, run_with_hooks: Any) -> Any:
        first = self._sess

        def attempt() -> Any:
            # A recovery closes the session that the caller passed.
            raw = raw_session if self._sess is first else self._sess_creator.tf_sess
            return self._sess.run_step_fn(step_fn, raw, self._sess.run)

        return self._retrying(attempt)


class CoordinatedSession(WrappedSession):
    """Stops with its coordinator, and ends the coordinator's threads when it closes."""

    def __init__(self, sess: Any, coord: Any, stop_grace_period_secs: float = 120) -> None:
        super().__init__(sess)
        self._coord, self._stop_grace_period_secs = coord, stop_grace_period_secs

    def _check_stop(self) -> bool:
        self._coord.raise_requested_exception()
        return self._coord.should_stop()

    def close(self) -> None:
        self._coord.request_stop()
        try:
            self._coord.join(stop_grace_period_secs=self._stop_grace_period_secs, ignore_live_threads=True)
        finally:
            super().close()

    def run(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return self._sess.run(*args, **kwargs)
        except PREEMPTIONS:
            raise
        except Exception:
            # A thread that fails closes its queue, which looks like the end of input. Its error is the cause.
            self._coord.raise_requested_exception()
            raise


def _joined_feeds(first: Any, second: Any, message: str) -> Any:
    if not first or not second:
        return first or second
    if shared := first.keys() & second.keys():
        raise RuntimeError(f"{message} Conflict(s): {list(shared)}")
    return {**first, **second}


def _add_options(options: Any, more: Any) -> None:
    for field in ("trace_level", "timeout_in_ms", "inter_op_thread_pool"):
        setattr(options, field, max(getattr(options, field), getattr(more, field)))
    options.output_partition_graphs |= more.output_partition_graphs
    options.report_tensor_allocations_upon_oom |= more.report_tensor_allocations_upon_oom
    if more.HasField("debug_options"):
        options.debug_options.MergeFrom(more.debug_options)


class HookedSession(WrappedSession):
    """Makes one run of the caller's fetches and the hooks'."""

    def __init__(self, sess: Any, hooks: Sequence[Any]) -> None:
        super().__init__(sess)
        self._hooks, self._should_stop = hooks, False

    def _check_stop(self) -> bool:
        return self._should_stop

    def run(self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None) -> Any:
        if self.should_stop():
            raise RuntimeError("Run called even after should_stop requested.")
        context = SessionRunContext(SessionRunArgs(fetches, feed_dict), self._sess)
        options, run_metadata = options or protos.RunOptions(), run_metadata or protos.RunMetadata()
        wanted, hook_feeds = {-1: fetches}, None  # By the hook's position.
        for position, hook in enumerate(self._hooks):
            if (request := hook.before_run(context)) is not None:
                if request.fetches is not None:
                    wanted[position] = request.fetches
                hook_feeds = _joined_feeds(hook_feeds, request.feed_dict, "Same tensor is fed by two hooks.")
                if request.options:
                    _add_options(options, request.options)
        if hook_feeds:
            feed_dict = _joined_feeds(
                feed_dict, hook_feeds, "Same tensor is fed by a SessionRunHook and user."
            )
        results = self._sess.run(wanted, feed_dict=feed_dict, options=options, run_metadata=run_metadata)
        for position, hook in enumerate(self._hooks):
            hook.after_run(context, SessionRunValues(results.get(position), options, run_metadata))
        self._should_stop |= context.stop_requested
        return results[-1]
