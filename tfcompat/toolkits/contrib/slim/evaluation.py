"""`slim.evaluation`, which spells the loops of `tf.contrib.training` another way."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import summary
from tfcompat.toolkits.contrib.training import loops
from tfcompat.training.checkpoints.saver import Saver
from tfcompat.training.monitoring import evaluation
from tfcompat.training.monitoring.scaffold import Scaffold
from tfcompat.training.monitoring.supervisor import USE_DEFAULT, is_default


def _hooks(num_evals: Any, logdir: Any, summary_op: Any, feed_dict: Any, others: Any) -> list[Any]:
    hooks: list[Any] = [evaluation.StopAfterNEvalsHook(num_evals)]
    summary_op = summary.merge_all() if is_default(summary_op) else summary_op
    if summary_op is not None:
        hooks.append(loops.SummaryAtEndHook(logdir, summary_op=summary_op, feed_dict=feed_dict))
    return [*hooks, *(others or ())]


def _scaffold(init_op: Any, feed_dict: Any, variables: Any, init_fn: Any = None) -> Scaffold:
    return Scaffold(init_op, feed_dict, init_fn, saver=None if variables is None else Saver(variables))


def evaluate_once(
    master: str,
    checkpoint_path: Any,
    logdir: Any,
    num_evals: Any = 1,
    initial_op: Any = None,
    initial_op_feed_dict: Any = None,
    eval_op: Any = None,
    eval_op_feed_dict: Any = None,
    final_op: Any = None,
    final_op_feed_dict: Any = None,
    summary_op: Any = USE_DEFAULT,
    summary_op_feed_dict: Any = None,
    variables_to_restore: Any = None,
    session_config: Any = None,
    hooks: Any = None,
) -> Any:
    hooks = _hooks(num_evals, logdir, summary_op, summary_op_feed_dict, hooks)
    scaffold = _scaffold(initial_op, initial_op_feed_dict, variables_to_restore)
    return evaluation.evaluate_once(
        checkpoint_path,
        master,
        scaffold,
        eval_op,
        eval_op_feed_dict,
        final_op,
        final_op_feed_dict,
        hooks,
        session_config,
    )


def evaluation_loop(
    master: str,
    checkpoint_dir: Any,
    logdir: Any,
    num_evals: Any = 1,
    initial_op: Any = None,
    initial_op_feed_dict: Any = None,
    init_fn: Any = None,
    eval_op: Any = None,
    eval_op_feed_dict: Any = None,
    final_op: Any = None,
    final_op_feed_dict: Any = None,
    summary_op: Any = USE_DEFAULT,
    summary_op_feed_dict: Any = None,
    variables_to_restore: Any = None,
    eval_interval_secs: float = 60,
    max_number_of_evaluations: int | None = None,
    session_config: Any = None,
    timeout: float | None = None,
    timeout_fn: Any = None,
    hooks: Any = None,
) -> Any:
    hooks = _hooks(num_evals, logdir, summary_op, summary_op_feed_dict, hooks)
    return loops.evaluate_repeatedly(
        checkpoint_dir,
        master,
        _scaffold(initial_op, initial_op_feed_dict, variables_to_restore, init_fn),
        eval_op,
        eval_op_feed_dict,
        final_op,
        final_op_feed_dict,
        eval_interval_secs,
        hooks,
        session_config,
        max_number_of_evaluations,
        timeout,
        timeout_fn,
    )
