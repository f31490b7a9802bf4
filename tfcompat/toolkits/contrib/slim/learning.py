"""`slim.learning.train`, a loop under a Supervisor."""

from __future__ import annotations

import functools
import logging
import os
import time
from typing import Any

from tfcompat.builders import control, lookup, math, state, summary
from tfcompat.formats import file_io
from tfcompat.framework import errors
from tfcompat.framework.conversion import constant
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.locations import unsupported
from tfcompat.framework.scopes import name_scope
from tfcompat.training import global_step as steps
from tfcompat.training.checkpoints.saver import Saver
from tfcompat.training.monitoring.saving_hooks import chrome_trace, timed_run
from tfcompat.training.monitoring.supervisor import USE_DEFAULT, Supervisor, is_default

_log = logging.getLogger("tensorflow")


def train_step(
    sess: Any, train_op: Any, global_step: Any, train_step_kwargs: dict[str, Any]
) -> tuple[Any, Any]:
    """Returns the loss, and whether to stop."""

    def flag(name: str) -> Any:
        return name in train_step_kwargs and sess.run(train_step_kwargs[name])

    if "should_trace" in train_step_kwargs and "logdir" not in train_step_kwargs:
        raise ValueError("logdir must be present in train_step_kwargs when should_trace is present")
    is_traced, started = flag("should_trace"), time.time()
    loss, step = sess.run([train_op, global_step])
    seconds = time.time() - started
    if is_traced:
        metadata, path = (
            timed_run(started, seconds),
            os.path.join(train_step_kwargs["logdir"], f"tf_trace-{step}.json"),
        )
        file_io.write_string_to_file(path, chrome_trace(metadata))
        if "summary_writer" in train_step_kwargs:
            train_step_kwargs["summary_writer"].add_run_metadata(metadata, f"run_metadata-{step}")
    if flag("should_log"):
        _log.info("global step %d: loss = %.4f (%.3f sec/step)", step, loss, seconds)
    return loss, flag("should_stop")


def _step_flags(
    step: Any, last_step: Any, log_period: int, trace_period: int | None, logdir: Any
) -> dict[str, Any]:
    with name_scope("train_step"):
        flags = {"should_stop": math.greater_equal(step, last_step) if last_step else constant(False)}
        if log_period > 0:
            flags["should_log"] = math.equal(step % log_period, 0)
        if trace_period is not None:
            flags.update(should_trace=math.equal(step % trace_period, 0), logdir=logdir)
    return flags


def train(
    train_op: Any,
    logdir: Any,
    train_step_fn: Any = train_step,
    train_step_kwargs: Any = USE_DEFAULT,
    log_every_n_steps: int = 1,
    graph: Any = None,
    master: str = "",
    is_chief: bool = True,
    global_step: Any = None,
    number_of_steps: int | None = None,
    init_op: Any = USE_DEFAULT,
    init_feed_dict: Any = None,
    local_init_op: Any = USE_DEFAULT,
    init_fn: Any = None,
    ready_op: Any = USE_DEFAULT,
    summary_op: Any = USE_DEFAULT,
    save_summaries_secs: float = 600,
    summary_writer: Any = USE_DEFAULT,
    startup_delay_steps: int = 0,
    saver: Any = None,
    save_interval_secs: float = 600,
    sync_optimizer: Any = None,
    session_config: Any = None,
    session_wrapper: Any = None,
    trace_every_n_steps: int | None = None,
    ignore_live_threads: bool = False,
) -> Any:
    """Returns the last loss. `startup_delay_steps` holds back only workers, which need a cluster."""
    if train_op is None:
        raise ValueError("train_op cannot be None.")
    writing = {
        "summary_op": not is_default(summary_op),
        "saver": saver is not None,
        "trace_every_n_steps": trace_every_n_steps is not None,
    }
    for name, is_given in writing.items():
        if is_given and logdir is None:
            raise ValueError(f"Cannot provide {name} because logdir=None")
    if sync_optimizer is not None:
        raise unsupported("`sync_optimizer` of slim.learning.train")
    if number_of_steps is not None and number_of_steps <= 0:
        raise ValueError("`number_of_steps` must be either None or a positive number.")
    graph = graph or get_default_graph()
    with graph.as_default():
        global_step = steps.get_or_create_global_step() if global_step is None else global_step
        saver = saver or Saver()
        with name_scope("init_ops"):
            init_op = state.global_variables_initializer() if is_default(init_op) else init_op
            ready_op = state.report_uninitialized_variables() if is_default(ready_op) else ready_op
            if is_default(local_init_op):
                local_init_op = control.group(
                    state.local_variables_initializer(), lookup.tables_initializer()
                )
        summary_op = summary.merge_all() if is_default(summary_op) else summary_op
        if is_default(train_step_kwargs):
            train_step_kwargs = _step_flags(
                global_step, number_of_steps, log_every_n_steps, trace_every_n_steps, logdir
            )
    supervisor = Supervisor(
        graph,
        ready_op,
        None,
        is_chief,
        init_op,
        init_feed_dict,
        local_init_op,
        logdir,
        summary_op,
        saver,
        global_step,
        save_summaries_secs,
        save_interval_secs,
        summary_writer=summary_writer,
        init_fn=init_fn,
    )
    if supervisor.summary_writer is not None:
        train_step_kwargs["summary_writer"] = supervisor.summary_writer
    loss = None
    while True:
        try:
            with supervisor.managed_session(master, session_config, start_standard_services=False) as sess:
                wrapped = session_wrapper(sess) if session_wrapper else sess
                step = functools.partial(train_step_fn, wrapped, train_op, global_step, train_step_kwargs)
                loss = _run_steps(supervisor, sess, step, ignore_live_threads)
            return loss
        except errors.AbortedError:
            _log.info("Retrying training!")


def _run_steps(supervisor: Supervisor, sess: Any, step: Any, ignore_live_threads: bool) -> Any:
    services = supervisor.start_standard_services(sess) if supervisor.save_path else None
    supervisor.start_queue_runners(sess)
    loss, is_last = None, False
    try:
        while not (is_last or supervisor.should_stop()):
            loss, is_last = step()
    except errors.OutOfRangeError as end:
        _log.info("Caught OutOfRangeError. Stopping Training. %s", end)
    supervisor.request_stop()
    for thread in services or ():  # Or a periodic checkpoint could be recorded after the last one.
        thread.join()
    if supervisor.save_path:
        _log.info("Finished training! Saving model to disk.")
        supervisor.saver.save(sess, supervisor.save_path, global_step=supervisor.global_step)
    supervisor.stop(close_summary_writer=False, ignore_live_threads=ignore_live_threads)
    return loss
