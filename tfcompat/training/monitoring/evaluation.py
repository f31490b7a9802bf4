"""Evaluates one checkpoint. Estimators, slim and contrib.training are built on it."""

from __future__ import annotations

import logging
import time
from typing import Any

from tfcompat.builders import array, initializers, state
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.training.monitoring.hooks import FinalOpsHook
from tfcompat.training.monitoring.protocol import SessionRunArgs, SessionRunHook
from tfcompat.training.monitoring.scaffold import ChiefSessionCreator
from tfcompat.training.monitoring.sessions import MonitoredSession

_log = logging.getLogger("tensorflow")


def get_or_create_eval_step() -> Any:
    steps = scopes.get_collection(GraphKeys.EVAL_STEP)
    if len(steps) > 1:
        raise ValueError("Multiple tensors added to tf.GraphKeys.EVAL_STEP")
    if steps:
        return steps[0]
    collections = [GraphKeys.LOCAL_VARIABLES, GraphKeys.EVAL_STEP]
    return state.get_variable(
        "eval_step", [], dtypes.int64, initializers.Zeros(), trainable=False, collections=collections
    )


def get_latest_eval_step_value(update_ops: Any) -> Any:
    with scopes.control_dependencies(
        list(update_ops.values()) if isinstance(update_ops, dict) else update_ops
    ):
        return array.identity(get_or_create_eval_step().read_value())


class StopAfterNEvalsHook(SessionRunHook):
    """With `num_evals=None` it only logs, and the end of the input stops the evaluation."""

    def __init__(self, num_evals: int | None, log_progress: bool = True) -> None:
        self._num_evals, self._log_progress = num_evals, log_progress
        self._evals_completed: Any = None

    def _set_evals_completed_tensor(self, updated_eval_step: Any) -> None:
        self._evals_completed = updated_eval_step

    def before_run(self, run_context: Any) -> Any:
        return SessionRunArgs({"evals_completed": self._evals_completed})

    def after_run(self, run_context: Any, run_values: Any) -> None:
        done, wanted = run_values.results["evals_completed"], self._num_evals
        if wanted is None:
            if self._log_progress:
                _log.info("Evaluation [%d]", done)
            return
        if self._log_progress and (done == wanted or done % (wanted // 10 if wanted >= 20 else 1) == 0):
            _log.info("Evaluation [%d/%d]", done, wanted)
        if done >= wanted:
            run_context.request_stop()


class Evaluation:
    """The ops and hooks of an evaluation, which can be run on any number of checkpoints."""

    def __init__(self, eval_ops: Any, final_ops: Any, final_ops_feed_dict: Any, hooks: Any) -> None:
        step, self._final = get_or_create_eval_step(), FinalOpsHook(final_ops, final_ops_feed_dict)
        self._hooks, self._ops = [*(hooks or ()), self._final], None
        if eval_ops is not None:
            given = eval_ops.values() if isinstance(eval_ops, dict) else eval_ops
            ops = list(given) if isinstance(eval_ops, dict | list | tuple) else [given]
            self._ops = [*ops, state.assign_add(step, 1, use_locking=True)]
            completed = get_latest_eval_step_value(self._ops[-1:])
            for hook in self._hooks:
                if isinstance(hook, StopAfterNEvalsHook):
                    hook._set_evals_completed_tensor(completed)

    def run(self, checkpoint_path: Any, master: str, scaffold: Any, feed_dict: Any, config: Any) -> Any:
        _log.info("Starting evaluation at %s", time.strftime("%Y-%m-%dT%H:%M:%SZ"))
        creator = ChiefSessionCreator(scaffold, master, config, checkpoint_filename_with_path=checkpoint_path)
        with MonitoredSession(creator, self._hooks) as session:
            while self._ops is not None and not session.should_stop():
                session.run(self._ops, feed_dict)
        _log.info("Finished evaluation at %s", time.strftime("%Y-%m-%d-%H:%M:%S"))
        return self._final.final_ops_values


def evaluate_once(
    checkpoint_path: Any,
    master: str = "",
    scaffold: Any = None,
    eval_ops: Any = None,
    feed_dict: Any = None,
    final_ops: Any = None,
    final_ops_feed_dict: Any = None,
    hooks: Any = None,
    config: Any = None,
) -> Any:
    """Runs `eval_ops` until a hook stops it or the input ends, and returns the values of `final_ops`."""
    evaluation = Evaluation(eval_ops, final_ops, final_ops_feed_dict, hooks)
    return evaluation.run(checkpoint_path, master, scaffold, feed_dict, config)
