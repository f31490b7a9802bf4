"""`tf.train.Supervisor`, which saves from background threads where a monitored session uses hooks."""

from __future__ import annotations

import contextlib
import logging
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

from tfcompat.builders import control, lookup, state, summary
from tfcompat.formats.filesystem import path_text
from tfcompat.framework import context, errors
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.pipelines.queues.coordinator import Coordinator, LooperThread
from tfcompat.training import global_step as steps
from tfcompat.training.checkpoints.saver import Saver
from tfcompat.training.monitoring.saving_hooks import record_graph, scalar_summary, session_log
from tfcompat.training.monitoring.session_manager import SessionManager
from tfcompat.training.summaries.file_writer import FileWriter

_log = logging.getLogger("tensorflow")
USE_DEFAULT: Any = 0


def is_default(value: Any) -> bool:
    return type(value) is int and value == USE_DEFAULT


class Supervisor:
    USE_DEFAULT = USE_DEFAULT

    def __init__(
        self,
        graph: Any = None,
        ready_op: Any = USE_DEFAULT,
        ready_for_local_init_op: Any = USE_DEFAULT,
        is_chief: bool = True,
        init_op: Any = USE_DEFAULT,
        init_feed_dict: Any = None,
        local_init_op: Any = USE_DEFAULT,
        logdir: Any = None,
        summary_op: Any = USE_DEFAULT,
        saver: Any = USE_DEFAULT,
        global_step: Any = USE_DEFAULT,
        save_summaries_secs: float | None = 120,
        save_model_secs: float | None = 600,
        recovery_wait_secs: float = 30,
        stop_grace_secs: float = 120,
        checkpoint_basename: str = "model.ckpt",
        session_manager: Any = None,
        summary_writer: Any = USE_DEFAULT,
        init_fn: Any = None,
        local_init_run_options: Any = None,
    ) -> None:
        if context.executing_eagerly():
            raise RuntimeError("Supervisors are not compatible with eager execution.")
        self._graph, self._has_recorded_graph = graph or get_default_graph(), False
        with self._graph.as_default():
            part = self._part
            self._ready_op = part(ready_op, GraphKeys.READY_OP, state.report_uninitialized_variables)
            self._ready_for_local_init_op = part(ready_for_local_init_op, GraphKeys.READY_FOR_LOCAL_INIT_OP)
            self._local_init_op = part(
                local_init_op,
                GraphKeys.LOCAL_INIT_OP,
                lambda: control.group(state.local_variables_initializer(), lookup.tables_initializer()),
            )
            self._saver = part(saver, GraphKeys.SAVERS, lambda: Saver() if state.global_variables() else None)
            self._summary_op = part(summary_op, GraphKeys.SUMMARY_OP, summary.merge_all)
            self._global_step = part(global_step, GraphKeys.GLOBAL_STEP, self._step_by_name)
            self._init_op = part(init_op, GraphKeys.INIT_OP, state.global_variables_initializer)
        self._is_chief, self._coord, self._stop_grace_secs = is_chief, Coordinator(), stop_grace_secs
        self._init_feed_dict, self._init_fn = init_feed_dict, init_fn
        # Only the chief writes anything.
        self._logdir = path_text(logdir) if is_chief and logdir else None
        self._save_path = os.path.join(self._logdir, checkpoint_basename) if self._logdir else None
        self._save_summaries_secs = save_summaries_secs if is_chief else None
        self._save_model_secs = save_model_secs if is_chief else None
        if is_default(summary_writer):
            summary_writer = FileWriter(self._logdir) if self._logdir else None
        self._summary_writer: Any = summary_writer if is_chief else None
        self._session_manager = session_manager or SessionManager(
            self._local_init_op,
            self._ready_op,
            self._ready_for_local_init_op,
            self._graph,
            recovery_wait_secs,
            local_init_run_options,
        )
        self._graph.finalize()

    def _part(self, given: Any, key: str, build: Callable[[], Any] = lambda: None) -> Any:
        if not is_default(given):
            return given
        for found in self._graph.get_collection(key):
            return found
        if (made := build()) is not None:
            self._graph.add_to_collection(key, made)
        return made

    def _step_by_name(self) -> Any:
        with contextlib.suppress(KeyError):
            tensor = self._graph.get_tensor_by_name("global_step:0")
            return tensor if tensor.dtype.base_dtype.name in ("int32", "int64") else None

    is_chief = property(lambda self: self._is_chief)
    session_manager = property(lambda self: self._session_manager)
    coord = property(lambda self: self._coord)
    init_op = property(lambda self: self._init_op)
    init_feed_dict = property(lambda self: self._init_feed_dict)
    ready_op = property(lambda self: self._ready_op)
    ready_for_local_init_op = property(lambda self: self._ready_for_local_init_op)
    summary_writer = property(lambda self: self._summary_writer)
    summary_op = property(lambda self: self._summary_op)
    save_summaries_secs = property(lambda self: self._save_summaries_secs)
    global_step = property(lambda self: self._global_step)
    saver = property(lambda self: self._saver)
    save_model_secs = property(lambda self: self._save_model_secs)
    save_path = property(lambda self: self._save_path)

    # Services

    def _step(self, sess: Any) -> int | None:
        return None if self._global_step is None else steps.global_step(sess, self._global_step)

    def _write_summaries(self, sess: Any) -> None:
        computed, step = sess.run(
            [self._summary_op, [] if self._global_step is None else [self._global_step]]
        )
        _log.info("Recording summary at step %s.", step[0] if step else None)
        self._summary_writer.add_summary(computed, *step)

    def _write_rate(self, sess: Any, last: list[Any]) -> None:
        (before, then), step, now = last, self._step(sess), time.time()
        last[:] = step, now
        tag, rate = f"{self._global_step.op.name}/sec", (step - before) / (now - then) if now > then else 0.0
        _log.info("%s: %g", tag, rate)
        self._summary_writer.add_summary(scalar_summary(tag, rate), step)

    def _write_checkpoint(self, sess: Any) -> None:
        _log.info("Saving checkpoint to path %s", self._save_path)
        self._saver.save(sess, self._save_path, global_step=self._global_step)
        if self._summary_writer and self._global_step is not None:
            log = session_log("CHECKPOINT", checkpoint_path=self._save_path)
            self._summary_writer.add_session_log(log, self._step(sess))

    def start_standard_services(self, sess: Any) -> list[LooperThread] | None:
        if not self._is_chief:
            raise RuntimeError("Only chief supervisor can start standard services.")
        if not self._logdir:
            _log.warning("Standard services need a 'logdir' passed to the Supervisor")
            return None
        writer, step = self._summary_writer, self._step(sess)
        if writer and step is not None:  # TensorBoard drops the later events of an earlier run.
            writer.add_session_log(session_log("START"), step)
        jobs: list[tuple[Any, ...]] = []
        if writer and self._save_summaries_secs:
            if self._summary_op is not None:
                jobs.append((self._save_summaries_secs, self._write_summaries, [sess]))
            if step is not None:
                jobs.append((self._save_summaries_secs, self._write_rate, [sess, [step, time.time()]]))
        if self._saver and self._save_model_secs:
            jobs.append((self._save_model_secs, self._write_checkpoint, [sess]))
        return [self.loop(*job) for job in jobs]

    def start_queue_runners(self, sess: Any, queue_runners: Any = None) -> list[Any]:
        runners = (
            self._graph.get_collection(GraphKeys.QUEUE_RUNNERS) if queue_runners is None else queue_runners
        )
        return [
            t for runner in runners for t in runner.create_threads(sess, self._coord, daemon=True, start=True)
        ]

    def loop(
        self, timer_interval_secs: Any, target: Any, args: Any = None, kwargs: Any = None
    ) -> LooperThread:
        return LooperThread.loop(self._coord, timer_interval_secs, target, args, kwargs)

    def summary_computed(self, sess: Any, summary: Any, global_step: Any = None) -> None:
        if not self._summary_writer:
            raise RuntimeError("Writing a summary requires a summary writer.")
        self._summary_writer.add_summary(summary, self._step(sess) if global_step is None else global_step)

    # The life of a session

    def prepare_or_wait_for_session(
        self,
        master: str = "",
        config: Any = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        start_standard_services: bool = True,
    ) -> Any:
        self._coord.clear_stop()
        if self._summary_writer:
            self._summary_writer.reopen()
        if self._is_chief:
            sess = self._session_manager.prepare_session(
                master,
                self._init_op,
                self._saver,
                self._logdir,
                wait_for_checkpoint=wait_for_checkpoint,
                max_wait_secs=max_wait_secs,
                config=config,
                init_feed_dict=self._init_feed_dict,
                init_fn=self._init_fn,
            )
            if self._logdir or self._summary_writer:
                writer = None if self._has_recorded_graph else self._summary_writer
                record_graph(self._graph, self._logdir, writer, self._saver)
                self._has_recorded_graph = True
            if start_standard_services:
                self.start_standard_services(sess)
        else:
            sess = self._session_manager.wait_for_session(master, config, max_wait_secs)
        if start_standard_services:
            self.start_queue_runners(sess)
        return sess

    def stop(
        self, threads: Any = None, close_summary_writer: bool = True, ignore_live_threads: bool = False
    ) -> None:
        self._coord.request_stop()
        try:
            self._coord.join(threads, self._stop_grace_secs, ignore_live_threads)
        finally:
            if self._summary_writer and close_summary_writer:
                self._summary_writer.add_session_log(session_log("STOP"))
                self._summary_writer.close()

    def request_stop(self, ex: Any = None) -> None:
        self._coord.request_stop(ex)

    def should_stop(self) -> bool:
        return self._coord.should_stop()

    def stop_on_exception(self) -> Any:
        return self._coord.stop_on_exception()

    def wait_for_stop(self) -> None:
        self._coord.wait_for_stop()

    @contextlib.contextmanager
    def managed_session(
        self,
        master: str = "",
        config: Any = None,
        start_standard_services: bool = True,
        close_summary_writer: bool = True,
    ) -> Iterator[Any]:
        """The end of input leaves the block quietly. Other errors are raised once the threads have ended."""
        sess = self.prepare_or_wait_for_session(
            master, config, start_standard_services=start_standard_services
        )
        try:
            yield sess
        except Exception as failure:
            self.request_stop(failure)
        finally:
            with contextlib.closing(sess):
                self.stop(close_summary_writer=close_summary_writer)

    PrepareSession, StartQueueRunners = prepare_or_wait_for_session, start_queue_runners
    StartStandardServices, Stop, RequestStop, Loop = start_standard_services, stop, request_stop, loop
    ShouldStop, StopOnException, WaitForStop = should_stop, stop_on_exception, wait_for_stop
    SummaryComputed = summary_computed


def basic_train_loop(
    supervisor: Supervisor, train_step_fn: Any, args: Any = None, kwargs: Any = None, master: str = ""
) -> None:
    """Calls `train_step_fn(sess, ...)` until the supervisor stops. An aborted run starts a new session."""
    while True:
        with contextlib.suppress(errors.AbortedError):
            with supervisor.managed_session(master) as sess:
                while not supervisor.should_stop():
                    train_step_fn(sess, *(args or ()), **(kwargs or {}))
            return
