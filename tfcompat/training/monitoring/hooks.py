"""Hooks that stop a run, feed it or log from it."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.framework import errors
from tfcompat.framework.graph import get_default_graph
from tfcompat.training import global_step
from tfcompat.training.monitoring.protocol import (
    NeverTriggerTimer,
    SecondOrStepTimer,
    SessionRunArgs,
    SessionRunHook,
)

_log = logging.getLogger("tensorflow")


def step_read_for(hook: SessionRunHook) -> Any:
    """The global step as it was before the run. A hook that must have it exactly asks the session again."""
    read = global_step._get_or_create_global_step_read()
    if read is None:
        raise RuntimeError(f"Global step should be created to use {type(hook).__name__}.")
    return read


def _as_graph_element(obj: Any) -> Any:
    graph = get_default_graph()
    if not isinstance(obj, str):
        if getattr(obj, "graph", None) is not graph:
            raise ValueError(
                f"Passed {obj} should have graph attribute that is equal to current graph {graph}."
            )
        return obj
    if ":" in obj:
        return graph.as_graph_element(obj)
    outputs = graph.as_graph_element(f"{obj}:0").op.outputs
    if len(outputs) > 1:
        raise ValueError(f"Name {obj} is ambiguous, as this `Operation` has multiple outputs.")
    return outputs[0]


class LoggingTensorHook(SessionRunHook):
    def __init__(
        self,
        tensors: Any,
        every_n_iter: int | None = None,
        every_n_secs: float | None = None,
        at_end: bool = False,
        formatter: Callable[[Any], str] | None = None,
    ) -> None:
        periods = (every_n_iter is not None) + (every_n_secs is not None)
        if periods == 2 or not (periods or at_end):
            raise ValueError(
                "either at_end and/or exactly one of every_n_iter and every_n_secs must be provided."
            )
        if every_n_iter is not None and every_n_iter <= 0:
            raise ValueError(f"invalid every_n_iter={every_n_iter}.")
        is_named = isinstance(tensors, dict)
        self._tag_order = sorted(tensors) if is_named else list(tensors)
        self._tensors = tensors if is_named else {item: item for item in self._tag_order}
        self._timer = SecondOrStepTimer(every_n_secs, every_n_iter) if periods else NeverTriggerTimer()
        self._formatter, self._log_at_end = formatter, at_end

    def begin(self) -> None:
        self._timer.reset()
        self._iter_count = 0
        self._current_tensors = {tag: _as_graph_element(item) for tag, item in self._tensors.items()}

    def before_run(self, run_context: Any) -> Any:
        self._should_trigger = self._timer.should_trigger_for_step(self._iter_count)
        return SessionRunArgs(self._current_tensors) if self._should_trigger else None

    def _log_tensors(self, tensor_values: Any) -> None:
        seconds, _ = self._timer.update_last_triggered_step(self._iter_count)
        with np.printoptions(suppress=True):
            if self._formatter:
                line = self._formatter(tensor_values)
            else:
                line = ", ".join(f"{tag!s} = {tensor_values[tag]!s}" for tag in self._tag_order)
                line += "" if seconds is None else f" ({seconds:.3f} sec)"
        _log.info("%s", line)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if self._should_trigger:
            self._log_tensors(run_values.results)
        self._iter_count += 1

    def end(self, session: Any) -> None:
        if self._log_at_end:
            self._log_tensors(session.run(self._current_tensors))


class StopAtStepHook(SessionRunHook):
    def __init__(self, num_steps: int | None = None, last_step: int | None = None) -> None:
        if (num_steps is None) == (last_step is None):
            raise ValueError("Exactly one of num_steps and last_step must be specified.")
        self._num_steps: Any = num_steps
        self._last_step: Any = last_step

    def begin(self) -> None:
        self._global_step_tensor = step_read_for(self)

    def after_create_session(self, session: Any, coord: Any) -> None:
        if self._last_step is None:
            self._last_step = self._num_steps + session.run(self._global_step_tensor)

    def before_run(self, run_context: Any) -> Any:
        return SessionRunArgs(self._global_step_tensor)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        is_near = run_values.results + 1 >= self._last_step
        if is_near and run_context.session.run(self._global_step_tensor) >= self._last_step:
            run_context.request_stop()


class NanLossDuringTrainingError(RuntimeError):
    def __str__(self) -> str:
        return "NaN loss during training."


class NanTensorHook(SessionRunHook):
    def __init__(self, loss_tensor: Any, fail_on_nan_loss: bool = True) -> None:
        self._loss_tensor, self._fail_on_nan_loss = loss_tensor, fail_on_nan_loss

    def before_run(self, run_context: Any) -> Any:
        return SessionRunArgs(self._loss_tensor)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if not np.isnan(run_values.results):
            return
        _log.log(
            logging.ERROR if self._fail_on_nan_loss else logging.WARNING, "Model diverged with loss = NaN."
        )
        if self._fail_on_nan_loss:
            raise NanLossDuringTrainingError
        run_context.request_stop()


class GlobalStepWaiterHook(SessionRunHook):
    """Holds back the first run until someone else has brought the global step this far."""

    def __init__(self, wait_until_step: int) -> None:
        self._wait_until_step = wait_until_step

    def begin(self) -> None:
        self._global_step_tensor, self._is_waiting = step_read_for(self), self._wait_until_step > 0

    def before_run(self, run_context: Any) -> None:
        if self._is_waiting:
            _log.info("Waiting for global step %d before starting training.", self._wait_until_step)
            while run_context.session.run(self._global_step_tensor) < self._wait_until_step:
                time.sleep(0.5)
            self._is_waiting = False


class FinalOpsHook(SessionRunHook):
    def __init__(self, final_ops: Any, final_ops_feed_dict: Any = None) -> None:
        self._final_ops, self._final_ops_feed_dict = final_ops, final_ops_feed_dict
        self._final_ops_values: Any = None

    final_ops_values = property(lambda self: self._final_ops_values)

    def end(self, session: Any) -> None:
        if self._final_ops is None:
            return
        try:
            self._final_ops_values = session.run(self._final_ops, feed_dict=self._final_ops_feed_dict)
        except (errors.OutOfRangeError, StopIteration):
            _log.warning("The final ops read from an input that has ended. They should read only variables.")
            raise


class FeedFnHook(SessionRunHook):
    def __init__(self, feed_fn: Callable[[], Any]) -> None:
        self.feed_fn = feed_fn

    def before_run(self, run_context: Any) -> Any:
        return SessionRunArgs(None, self.feed_fn())
