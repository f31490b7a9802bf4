"""Hooks that end the training once the evaluations on disk say so."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

from tfcompat.toolkits.estimator.estimator import Estimator
from tfcompat.toolkits.estimator.results import read_eval_metrics
from tfcompat.training import global_step
from tfcompat.training.monitoring.protocol import SecondOrStepTimer, SessionRunArgs, SessionRunHook

_log = logging.getLogger("tensorflow")


class _StopWhen(SessionRunHook):
    def __init__(self, should_stop: Callable[[], Any], timer: SecondOrStepTimer) -> None:
        self._should_stop, self._timer = should_stop, timer

    def begin(self) -> None:
        self._step = global_step.get_global_step()

    def before_run(self, run_context: Any) -> Any:
        return SessionRunArgs(self._step)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if self._timer.should_trigger_for_step(step := run_values.results):
            self._timer.update_last_triggered_step(step)
            if self._should_stop():
                _log.info("Requesting early stopping at global step %d", step)
                run_context.request_stop()


def make_early_stopping_hook(
    estimator: Estimator, should_stop_fn: Any, run_every_secs: Any = 60, run_every_steps: Any = None
) -> SessionRunHook:
    if not isinstance(estimator, Estimator):
        raise TypeError(f"`estimator` must have type `tf.estimator.Estimator`. Got: {type(estimator)}")
    if not callable(should_stop_fn):
        raise TypeError("`should_stop_fn` must be callable.")
    if run_every_secs is not None and run_every_steps is not None:
        raise ValueError("Only one of `run_every_secs` and `run_every_steps` must be set.")
    return _StopWhen(should_stop_fn, SecondOrStepTimer(run_every_secs, run_every_steps))


def _scores(folder: Any, metric: str, min_steps: int, sign: int) -> list[tuple[int, float]]:
    """The metric at each step, signed so that higher is better."""
    return [
        (step, sign * found[metric]) for step, found in read_eval_metrics(folder).items() if step >= min_steps
    ]


def _past_threshold(sign: int) -> Callable[..., SessionRunHook]:
    def make_hook(
        estimator: Estimator,
        metric_name: str,
        threshold: float,
        eval_dir: Any = None,
        min_steps: int = 0,
        run_every_secs: Any = 60,
        run_every_steps: Any = None,
    ) -> SessionRunHook:
        def is_past() -> bool:
            scores = _scores(eval_dir or estimator.eval_dir(), metric_name, min_steps, sign)
            return any(score > sign * threshold for _, score in scores)

        return make_early_stopping_hook(estimator, is_past, run_every_secs, run_every_steps)

    return make_hook


def _stalled(estimator: Any, metric: str, patience: int, folder: Any, min_steps: int, sign: int) -> Any:
    def has_stalled() -> bool:
        best_step, best = 0, None
        for step, score in _scores(folder or estimator.eval_dir(), metric, min_steps, sign):
            if best is None or score > best:
                best_step, best = step, score
            if step - best_step >= patience:
                return True
        return False

    return has_stalled


stop_if_higher_hook, stop_if_lower_hook = _past_threshold(1), _past_threshold(-1)


def stop_if_no_increase_hook(
    estimator: Estimator,
    metric_name: str,
    max_steps_without_increase: int,
    eval_dir: Any = None,
    min_steps: int = 0,
    run_every_secs: Any = 60,
    run_every_steps: Any = None,
) -> SessionRunHook:
    test = _stalled(estimator, metric_name, max_steps_without_increase, eval_dir, min_steps, 1)
    return make_early_stopping_hook(estimator, test, run_every_secs, run_every_steps)


def stop_if_no_decrease_hook(
    estimator: Estimator,
    metric_name: str,
    max_steps_without_decrease: int,
    eval_dir: Any = None,
    min_steps: int = 0,
    run_every_secs: Any = 60,
    run_every_steps: Any = None,
) -> SessionRunHook:
    test = _stalled(estimator, metric_name, max_steps_without_decrease, eval_dir, min_steps, -1)
    return make_early_stopping_hook(estimator, test, run_every_secs, run_every_steps)
