"""Hooks that write checkpoints, summaries and timelines."""

from __future__ import annotations

import logging
import os
import time
from typing import Any

from tfcompat.formats import file_io
from tfcompat.formats.filesystem import path_text
from tfcompat.framework import protos, scopes
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.training import global_step
from tfcompat.training.graphs import scoped
from tfcompat.training.monitoring.hooks import step_read_for
from tfcompat.training.monitoring.protocol import SecondOrStepTimer, SessionRunArgs, SessionRunHook
from tfcompat.training.summaries.file_writer import FileWriterCache
from tfcompat.training.summaries.timeline import Timeline

_log = logging.getLogger("tensorflow")


def record_graph(graph: Any, folder: Any, writer: Any, saver: Any) -> None:
    """Writes graph.pbtxt into the folder and the graph into the event file, where there is one."""
    graph_def = graph.as_graph_def(add_shapes=True)
    if folder:
        scoped.write_graph(graph_def, folder, "graph.pbtxt")
    if writer:
        writer.add_graph(graph)
        saver_def = saver.saver_def if saver else None
        writer.add_meta_graph(
            scoped.create_meta_graph_def(graph_def=graph_def, saver_def=saver_def, graph=graph)
        )


def session_log(status: str, **fields: Any) -> Any:
    return protos.SessionLog(status=status, **fields)


def scalar_summary(tag: str, value: float) -> Any:
    return protos.Summary(value=[protos.Summary.Value(tag=tag, simple_value=value)])


class CheckpointSaverListener:
    def begin(self) -> None:
        """Called before the graph is finalized."""

    def before_save(self, session: Any, global_step_value: Any) -> None:
        """Called before each checkpoint."""

    def after_save(self, session: Any, global_step_value: Any) -> Any:
        """Called after each checkpoint. Returning True stops the training."""

    def end(self, session: Any, global_step_value: Any) -> None:
        """Called after the last checkpoint."""


class CheckpointSaverHook(SessionRunHook):
    """Saves when the session is made, then periodically, and at the end."""

    def __init__(
        self,
        checkpoint_dir: Any,
        save_secs: float | None = None,
        save_steps: int | None = None,
        saver: Any = None,
        checkpoint_basename: str = "model.ckpt",
        scaffold: Any = None,
        listeners: Any = None,
    ) -> None:
        if saver is not None and scaffold is not None:
            raise ValueError("You cannot provide both saver and scaffold.")
        self._checkpoint_dir = path_text(checkpoint_dir)
        self._save_path = os.path.join(self._checkpoint_dir, checkpoint_basename)
        self._saver, self._scaffold, self._listeners = saver, scaffold, listeners or []
        self._timer, self._steps_per_run = SecondOrStepTimer(save_secs, save_steps), 1

    def _set_steps_per_run(self, steps_per_run: int) -> None:
        self._steps_per_run = steps_per_run

    def _get_saver(self) -> Any:
        if self._saver is None and self._scaffold is None:
            savers = scopes.get_collection(GraphKeys.SAVERS)
            if len(savers) != 1:
                raise RuntimeError(
                    f"The collection {GraphKeys.SAVERS} has {len(savers)} items. Pass a saver."
                )
            self._saver = savers[0]
        return self._saver or self._scaffold.saver

    def begin(self) -> None:
        self._summary_writer = FileWriterCache.get(self._checkpoint_dir)
        self._global_step_tensor = step_read_for(self)
        for listener in self._listeners:
            listener.begin()

    def after_create_session(self, session: Any, coord: Any) -> None:
        record_graph(get_default_graph(), self._checkpoint_dir, self._summary_writer, self._get_saver())
        step = session.run(self._global_step_tensor)
        self._save(session, step)
        self._timer.update_last_triggered_step(step)

    def before_run(self, run_context: Any) -> Any:
        return SessionRunArgs(self._global_step_tensor)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        step = _step_if_due(self, run_context, run_values)
        if step is not None:
            self._timer.update_last_triggered_step(step)
            if self._save(run_context.session, step):
                run_context.request_stop()

    def end(self, session: Any) -> None:
        step = session.run(self._global_step_tensor)
        if self._timer.last_triggered_step() != step:
            self._save(session, step)
        for listener in self._listeners:
            listener.end(session, step)

    def _save(self, session: Any, step: Any) -> bool:
        """Returns whether a listener wants to stop."""
        _log.info("Saving checkpoints for %d into %s.", step, self._save_path)
        for listener in self._listeners:
            listener.before_save(session, step)
        self._get_saver().save(session, self._save_path, global_step=step)
        self._summary_writer.add_session_log(session_log("CHECKPOINT", checkpoint_path=self._save_path), step)
        return any([listener.after_save(session, step) for listener in self._listeners])


def _step_if_due(hook: Any, run_context: Any, run_values: Any) -> Any:
    """The global step if the hook's timer fires. It costs a run only when the stale step says it may."""
    if hook._timer.should_trigger_for_step(run_values.results + hook._steps_per_run):
        step = run_context.session.run(hook._global_step_tensor)
        if hook._timer.should_trigger_for_step(step):
            return step
    return None


class StepCounterHook(SessionRunHook):
    def __init__(
        self,
        every_n_steps: int | None = 100,
        every_n_secs: float | None = None,
        output_dir: Any = None,
        summary_writer: Any = None,
    ) -> None:
        self._timer, self._steps_per_run = SecondOrStepTimer(every_n_secs, every_n_steps), 1
        self._output_dir, self._summary_writer = output_dir, summary_writer

    def _set_steps_per_run(self, steps_per_run: int) -> None:
        self._steps_per_run = steps_per_run

    def begin(self) -> None:
        if self._output_dir and self._summary_writer is None:
            self._summary_writer = FileWriterCache.get(self._output_dir)
        self._global_step_tensor = step_read_for(self)
        self._summary_tag = f"{global_step.get_global_step().op.name}/sec"

    def before_run(self, run_context: Any) -> Any:
        return SessionRunArgs(self._global_step_tensor)

    def _log_and_record(self, elapsed_steps: Any, elapsed_time: float, global_step: Any) -> None:
        rate = elapsed_steps / elapsed_time
        _log.info("%s: %g", self._summary_tag, rate)
        if self._summary_writer is not None:
            self._summary_writer.add_summary(scalar_summary(self._summary_tag, rate), global_step)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        step = _step_if_due(self, run_context, run_values)
        if step is not None:
            seconds, steps = self._timer.update_last_triggered_step(step)
            if seconds:
                self._log_and_record(steps, seconds, step)


class SummarySaverHook(SessionRunHook):
    def __init__(
        self,
        save_steps: int | None = None,
        save_secs: float | None = None,
        output_dir: Any = None,
        summary_writer: Any = None,
        scaffold: Any = None,
        summary_op: Any = None,
    ) -> None:
        if (scaffold is None) == (summary_op is None):
            raise ValueError("Exactly one of scaffold or summary_op must be provided.")
        self._scaffold, self._summary_op = scaffold, summary_op
        self._output_dir, self._summary_writer = output_dir, summary_writer
        self._timer = SecondOrStepTimer(save_secs, save_steps)

    def _get_summary_op(self) -> list[Any] | None:
        found = self._scaffold.summary_op if self._summary_op is None else self._summary_op
        return found if found is None or isinstance(found, list) else [found]

    def begin(self) -> None:
        if self._output_dir and self._summary_writer is None:
            self._summary_writer = FileWriterCache.get(self._output_dir)
        self._global_step_tensor = step_read_for(self)
        self._next_step: Any = None

    def before_run(self, run_context: Any) -> Any:
        self._request_summary = self._next_step is None or self._timer.should_trigger_for_step(
            self._next_step
        )
        fetches = {"global_step": self._global_step_tensor}
        if self._request_summary and (summaries := self._get_summary_op()) is not None:
            fetches["summary"] = summaries
        return SessionRunArgs(fetches)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if not self._summary_writer:
            return
        step = run_values.results["global_step"] + 1
        if self._request_summary:
            step = run_context.session.run(self._global_step_tensor)
            if self._next_step is None:
                self._summary_writer.add_session_log(session_log("START"), step)
            self._timer.update_last_triggered_step(step)
            for summary in run_values.results.get("summary", ()):
                self._summary_writer.add_summary(summary, step)
        self._next_step = step + 1

    def end(self, session: Any = None) -> None:
        if self._summary_writer:
            self._summary_writer.flush()


def timed_run(started: float, seconds: float) -> Any:
    """RunMetadata with one entry for the whole run, since a compiled function has no time for each op."""
    metadata = protos.RunMetadata()
    device = metadata.step_stats.dev_stats.add(device="/job:localhost/replica:0/task:0/device:CPU:0")
    device.node_stats.add(
        node_name="Session.run",
        timeline_label="Session.run = Run()",
        all_start_micros=int(started * 1e6),
        all_end_rel_micros=int(seconds * 1e6),
    )
    return metadata


def chrome_trace(metadata: Any, **shown: bool) -> str:
    return Timeline(metadata.step_stats).generate_chrome_trace_format(**shown)


class ProfilerHook(SessionRunHook):
    """Writes timeline-STEP.json."""

    def __init__(
        self,
        save_steps: int | None = None,
        save_secs: float | None = None,
        output_dir: Any = "",
        show_dataflow: bool = True,
        show_memory: bool = False,
    ) -> None:
        self._timer, self._output_dir = SecondOrStepTimer(save_secs, save_steps), path_text(output_dir)
        self._file_writer = FileWriterCache.get(self._output_dir or ".")
        self._shown = {"show_dataflow": show_dataflow, "show_memory": show_memory}

    def begin(self) -> None:
        self._global_step_tensor = step_read_for(self)
        self._next_step: Any = None

    def before_run(self, run_context: Any) -> Any:
        self._is_due = self._next_step is not None and self._timer.should_trigger_for_step(self._next_step)
        self._started = time.time()
        return SessionRunArgs(self._global_step_tensor)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        seconds, step = time.time() - self._started, run_values.results + 1
        if self._next_step is None:  # The first step compiles, so it is not typical.
            self._timer.update_last_triggered_step(step - 1)
        if self._is_due:
            step = run_context.session.run(self._global_step_tensor)
            self._timer.update_last_triggered_step(step)
            metadata = timed_run(self._started, seconds)
            path = os.path.join(self._output_dir, f"timeline-{step}.json")
            file_io.write_string_to_file(path, chrome_trace(metadata, **self._shown))
            self._file_writer.add_run_metadata(metadata, f"step_{step}")
        self._next_step = step + 1
