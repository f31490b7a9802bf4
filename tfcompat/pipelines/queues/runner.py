"""`tf.train.QueueRunner`: threads that run a queue's enqueue ops."""

from __future__ import annotations

import logging
import threading
import weakref
from typing import Any

from tfcompat.builders.state.options import prepend_scope, strip_scope
from tfcompat.framework import context, errors, protos, scopes
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.ops.queues import waiting
from tfcompat.pipelines.queues.threads import BackgroundThread, exiting
from tfcompat.runtime.session import SessionInterface

_log = logging.getLogger("tensorflow")
_MONITORED = ("MonitoredSession", "SingularMonitoredSession")


def _refuse_eager_mode() -> None:
    if context.executing_eagerly():
        raise RuntimeError("Queues are not compatible with eager execution. Use tf.data instead.")


def _is_over(sess: Any) -> bool:
    return exiting.is_set() or getattr(sess, "_closed", False)


class QueueRunner:
    def __init__(
        self,
        queue: Any = None,
        enqueue_ops: Any = None,
        close_op: Any = None,
        cancel_op: Any = None,
        queue_closed_exception_types: Any = None,
        queue_runner_def: Any = None,
        import_scope: str | None = None,
    ) -> None:
        _refuse_eager_mode()
        ends = queue_closed_exception_types
        if queue_runner_def:
            if queue or enqueue_ops:
                raise ValueError("queue_runner_def and queue are mutually exclusive.")
            stored = queue_runner_def
            names = [stored.queue_name, stored.close_op_name, stored.cancel_op_name, *stored.enqueue_op_name]
            queue, close_op, cancel_op, *enqueue_ops = [
                get_default_graph().as_graph_element(prepend_scope(name, import_scope)) for name in names
            ]
            ends = (
                tuple(map(errors.exception_type_from_error_code, stored.queue_closed_exception_types)) or None
            )
        if not queue or not enqueue_ops:
            raise ValueError("Must provide queue and enqueue_ops.")
        if ends is not None and not (
            isinstance(ends, tuple) and ends and all(issubclass(end, errors.OpError) for end in ends)
        ):
            raise TypeError(
                f"queue_closed_exception_types must be a tuple of tf.errors types, but saw: {ends}"
            )
        self._queue, self._enqueue_ops = queue, enqueue_ops
        self._close_op = queue.close() if close_op is None else close_op
        self._cancel_op = queue.close(cancel_pending_enqueues=True) if cancel_op is None else cancel_op
        self._queue_closed_exception_types = ends or (errors.OutOfRangeError,)
        self._lock = threading.Lock()
        self._runs_per_session: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self._exceptions_raised: list[Exception] = []

    queue = property(lambda self: self._queue)
    enqueue_ops = property(lambda self: self._enqueue_ops)
    close_op = property(lambda self: self._close_op)
    cancel_op = property(lambda self: self._cancel_op)
    queue_closed_exception_types = property(lambda self: self._queue_closed_exception_types)
    exceptions_raised = property(lambda self: self._exceptions_raised)
    name = property(lambda self: self._queue.name)

    def _run(self, sess: Any, enqueue_op: Any, coord: Any = None) -> None:
        def is_unwanted() -> bool:
            return _is_over(sess) or bool(coord and coord.should_stop())

        waiting.give_up_when(is_unwanted)
        input_ended = False
        try:
            while not is_unwanted():
                sess.run(enqueue_op)
        except self._queue_closed_exception_types:
            input_ended = True
        except Exception as failure:
            if is_unwanted():
                pass  # Stopping is what cancelled the run.
            elif coord:
                coord.request_stop(failure)
            else:
                _log.error("Exception in QueueRunner: %s", failure)
                self._exceptions_raised.append(failure)
                input_ended = True  # Or the consumer would wait for ever.
                raise
        finally:
            with self._lock:
                self._runs_per_session[sess] -= 1
                if input_ended and not self._runs_per_session[sess]:
                    self._close(sess, self._close_op)

    def _close(self, sess: Any, op: Any) -> None:
        try:
            sess.run(op)
        except (errors.OpError, RuntimeError) as failure:
            _log.debug("The queue %s was not closed: %s", self.name, failure)

    def _close_on_stop(self, sess: Any, cancel_op: Any, coord: Any) -> None:
        while not coord.wait_for_stop(2 * waiting.NAP_SECONDS):
            if _is_over(sess):
                return
        self._close(sess, cancel_op)

    def create_threads(
        self, sess: Any, coord: Any = None, daemon: bool = False, start: bool = False
    ) -> list[Any]:
        """One thread for each enqueue op, and with `coord` one that closes the queue when it stops.

        There are none if this session's threads are still running.
        """
        with self._lock:
            if self._runs_per_session.get(sess):
                return []
            self._runs_per_session[sess], self._exceptions_raised = len(self._enqueue_ops), []
        jobs: list[tuple[Any, ...]] = [
            (self._run, op, getattr(op, "name", "enqueue")) for op in self._enqueue_ops
        ]
        if coord:
            jobs.append((self._close_on_stop, self._cancel_op, "close_on_stop"))
        threads = []
        for job, op, label in jobs:
            name = f"QueueRunnerThread-{self.name}-{label}"
            threads.append(
                BackgroundThread(target=job, args=(sess, op, coord), name=name, daemon=daemon or None)
            )
            if coord:
                coord.register_thread(threads[-1])
            if start:
                threads[-1].start()
        return threads

    def to_proto(self, export_scope: str | None = None) -> Any:
        if export_scope is not None and not self.name.startswith(export_scope):
            return None
        return protos.QueueRunnerDef(
            queue_name=strip_scope(self.name, export_scope),
            enqueue_op_name=[strip_scope(op.name, export_scope) for op in self._enqueue_ops],
            close_op_name=strip_scope(self._close_op.name, export_scope),
            cancel_op_name=strip_scope(self._cancel_op.name, export_scope),
            queue_closed_exception_types=map(
                errors.error_code_from_exception_type, self._queue_closed_exception_types
            ),
        )

    @staticmethod
    def from_proto(queue_runner_def: Any, import_scope: str | None = None) -> QueueRunner:
        return QueueRunner(queue_runner_def=queue_runner_def, import_scope=import_scope)


def add_queue_runner(qr: Any, collection: str = GraphKeys.QUEUE_RUNNERS) -> None:
    scopes.add_to_collection(collection, qr)


def start_queue_runners(
    sess: Any = None,
    coord: Any = None,
    daemon: bool = True,
    start: bool = True,
    collection: str = GraphKeys.QUEUE_RUNNERS,
) -> list[Any]:
    _refuse_eager_mode()
    if sess is None:
        if not context.local.sessions:
            raise ValueError("Cannot start queue runners: No default session is registered. Pass `sess`.")
        sess = context.local.sessions[-1]
    if type(sess).__name__ in _MONITORED:
        return []  # It has started them itself.
    if not isinstance(sess, SessionInterface):
        raise TypeError(f"sess must be a `tf.Session` object. Given class: {type(sess)}")
    graph = sess.graph  # type: ignore[attr-defined]
    runners = graph.get_collection(collection)
    if not runners:
        _log.warning("`tf.train.start_queue_runners()` was called when no queue runners were defined.")
    with graph.as_default():
        return [
            t
            for runner in runners
            for t in runner.create_threads(sess, coord=coord, daemon=daemon, start=start)
        ]
