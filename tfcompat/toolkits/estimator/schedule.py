"""`tf.estimator.train_and_evaluate`, in one process."""

from __future__ import annotations

import collections
import os
import time
from typing import Any, Self

from tfcompat.formats.filesystem import path_text
from tfcompat.toolkits.estimator.estimator import Estimator
from tfcompat.toolkits.estimator.exporters import Exporter
from tfcompat.toolkits.estimator.spec import checked_hooks
from tfcompat.training.monitoring.protocol import SecondOrStepTimer
from tfcompat.training.monitoring.saving_hooks import CheckpointSaverListener


def _check(input_fn: Any, limit_name: str, limit: int | None) -> None:
    if not callable(input_fn):
        raise TypeError(f"`input_fn` must be callable, given: {input_fn!r}")
    if limit is not None and limit <= 0:
        raise ValueError(f"Must specify {limit_name} > 0, given: {limit}")


def _checked_exporters(given: Any) -> tuple[Exporter, ...]:
    exporters = (given,) if isinstance(given, Exporter) else tuple(given or ())
    if not all(isinstance(exporter, Exporter) for exporter in exporters):
        raise TypeError(
            f"`exporters` must be an Exporter, an iterable of Exporter, or `None`, found {given!r}."
        )
    names = [exporter.name for exporter in exporters]
    if not all(name and isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise ValueError(f"`exporters` must have unique names that are not empty, but they are {names}.")
    return exporters


class TrainSpec(collections.namedtuple("TrainSpec", "input_fn max_steps hooks")):
    def __new__(cls, input_fn: Any, max_steps: int | None = None, hooks: Any = None) -> Self:
        _check(input_fn, "max_steps", max_steps)
        return super().__new__(cls, input_fn, max_steps, checked_hooks(hooks))


class EvalSpec(
    collections.namedtuple("EvalSpec", "input_fn steps name hooks exporters start_delay_secs throttle_secs")
):
    """`start_delay_secs` delays a separate evaluator only, here as in TensorFlow."""

    def __new__(
        cls,
        input_fn: Any,
        steps: int | None = 100,
        name: str | None = None,
        hooks: Any = None,
        exporters: Any = None,
        start_delay_secs: float = 120,
        throttle_secs: float = 600,
    ) -> Self:
        _check(input_fn, "steps", steps)
        if not isinstance(name, str | None):
            raise TypeError(f"`name` must be string, given: {name!r}")
        if min(start_delay_secs, throttle_secs) < 0:
            raise ValueError(f"Must specify delays >= 0, given: {start_delay_secs} and {throttle_secs}")
        hooks, exporters = checked_hooks(hooks), _checked_exporters(exporters)
        return super().__new__(cls, input_fn, steps, name, hooks, exporters, start_delay_secs, throttle_secs)


class _EvaluateCheckpoints(CheckpointSaverListener):
    def __init__(self, estimator: Estimator, spec: EvalSpec, max_steps: int | None) -> None:
        self._estimator, self._spec, self._max_steps = estimator, spec, max_steps
        self._timer, self._has_started = SecondOrStepTimer(every_secs=spec.throttle_secs), False
        self.outcome: tuple[Any, Any] = None, None

    def after_save(self, session: Any, global_step_value: Any) -> None:
        # The first checkpoint is written before any training.
        if self._has_started and self._timer.should_trigger_for_step(global_step_value):
            self._evaluate(global_step_value)
        self._has_started = True

    def end(self, session: Any, global_step_value: Any) -> None:
        if self._timer.last_triggered_step() != global_step_value:
            self._evaluate(global_step_value)

    def follow_checkpoints(self) -> None:
        """Evaluates what other processes save, until the last step."""
        time.sleep(self._spec.start_delay_secs)
        seen = None
        while not (self._max_steps and self.outcome[0] and self.outcome[0]["global_step"] >= self._max_steps):
            time.sleep(max(self._spec.throttle_secs, 0.1) if seen else 0.1)
            if (latest := self._estimator.latest_checkpoint()) != seen:
                seen = latest
                self._evaluate(0)

    def _evaluate(self, step: int) -> None:
        self._timer.update_last_triggered_step(step)
        estimator, spec, path = self._estimator, self._spec, self._estimator.latest_checkpoint()
        if not path:
            raise RuntimeError(f"There was no checkpoint in {estimator.model_dir} after the training.")
        metrics = estimator.evaluate(spec.input_fn, spec.steps, spec.hooks, path, spec.name)
        is_final = bool(self._max_steps and metrics["global_step"] >= self._max_steps)
        exports = [
            exporter.export(
                estimator=estimator,
                export_path=os.path.join(path_text(estimator.model_dir), "export", exporter.name),
                checkpoint_path=path,
                eval_result=metrics,
                is_the_final_export=is_final,
            )
            for exporter in spec.exporters
        ]
        self.outcome = metrics, exports


def train_and_evaluate(estimator: Estimator, train_spec: TrainSpec, eval_spec: EvalSpec) -> tuple[Any, Any]:
    """Returns the last evaluation's metrics, and what each exporter then returned."""
    for value, kind in (estimator, Estimator), (train_spec, TrainSpec), (eval_spec, EvalSpec):
        if not isinstance(value, kind):
            raise TypeError(f"Expected a `tf.estimator.{kind.__name__}`, but got {type(value)}.")
    listener = _EvaluateCheckpoints(estimator, eval_spec, train_spec.max_steps)
    if estimator.config.task_type == "evaluator":
        listener.follow_checkpoints()
    else:  # In a cluster, evaluating is left to the task "evaluator".
        is_alone = sum(map(len, estimator.config.cluster_spec.as_dict().values())) <= 1
        estimator.train(
            train_spec.input_fn,
            train_spec.hooks,
            max_steps=train_spec.max_steps,
            saving_listeners=[listener] * is_alone,
        )
    return listener.outcome
