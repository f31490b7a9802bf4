"""The training and evaluation loops of `tf.contrib.training`."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import summary
from tfcompat.training import global_step
from tfcompat.training.checkpoints.reading import checkpoints_iterator
from tfcompat.training.monitoring.evaluation import Evaluation
from tfcompat.training.monitoring.protocol import SessionRunHook
from tfcompat.training.monitoring.sessions import MonitoredTrainingSession
from tfcompat.training.summaries.file_writer import FileWriterCache


def train(
    train_op: Any,
    logdir: Any,
    master: str = "",
    is_chief: bool = True,
    scaffold: Any = None,
    hooks: Any = None,
    chief_only_hooks: Any = None,
    save_checkpoint_secs: Any = 600,
    save_summaries_steps: Any = 100,
    config: Any = None,
    max_wait_secs: float = 7200,
    run_metadata: Any = None,
) -> Any:
    """Runs `train_op` until a hook stops it or the input ends, and returns its last value."""
    saving = {"save_summaries_steps": save_summaries_steps, "save_checkpoint_secs": save_checkpoint_secs}
    for name, period in saving.items():
        if period and is_chief and logdir is None:
            raise ValueError(f"logdir cannot be None when {name} is not None")
    loss = None
    with MonitoredTrainingSession(
        master,
        is_chief,
        logdir,
        scaffold,
        hooks,
        chief_only_hooks,
        config=config,
        max_wait_secs=max_wait_secs,
        **saving,
    ) as session:
        while not session.should_stop():
            loss = session.run(train_op, run_metadata=run_metadata)
    return loss


class SummaryAtEndHook(SessionRunHook):
    def __init__(
        self, log_dir: Any = None, summary_writer: Any = None, summary_op: Any = None, feed_dict: Any = None
    ) -> None:
        if log_dir is None and summary_writer is None:
            raise ValueError("One of log_dir or summary_writer should be used.")
        self._log_dir, self._summary_writer, self._feed_dict = log_dir, summary_writer, feed_dict
        self._given_op = summary_op

    def begin(self) -> None:
        self._summary_op = summary.merge_all() if self._given_op is None else self._given_op
        self._global_step = global_step.get_or_create_global_step()

    def after_create_session(self, session: Any, coord: Any) -> None:
        if self._log_dir and self._summary_writer is None:
            self._summary_writer = FileWriterCache.get(self._log_dir)

    def end(self, session: Any) -> None:
        if self._summary_writer and self._summary_op is not None:
            step = global_step.global_step(session, self._global_step)
            self._summary_writer.add_summary(session.run(self._summary_op, self._feed_dict), step)
            self._summary_writer.flush()


def evaluate_repeatedly(
    checkpoint_dir: Any,
    master: str = "",
    scaffold: Any = None,
    eval_ops: Any = None,
    feed_dict: Any = None,
    final_ops: Any = None,
    final_ops_feed_dict: Any = None,
    eval_interval_secs: float = 60,
    hooks: Any = None,
    config: Any = None,
    max_number_of_evaluations: int | None = None,
    timeout: float | None = None,
    timeout_fn: Any = None,
) -> Any:
    """Evaluates each new checkpoint in the folder, and returns the last values of `final_ops`."""
    evaluation, values = Evaluation(eval_ops, final_ops, final_ops_feed_dict, hooks), None
    for count, path in enumerate(
        checkpoints_iterator(checkpoint_dir, eval_interval_secs, timeout, timeout_fn), 1
    ):
        values = evaluation.run(path, master, scaffold, feed_dict, config)
        if max_number_of_evaluations is not None and count >= max_number_of_evaluations:
            break
    return values
