"""The hooks of a forest's estimator."""

from __future__ import annotations

import logging
from typing import Any

from tfcompat.training.monitoring.protocol import SessionRunArgs, SessionRunHook

LOSS_NAME = "rf_training_loss"
_log = logging.getLogger("tensorflow")


class TensorForestRunOpAtEndHook(SessionRunHook):
    """Logs the value of each tensor when the session ends."""

    def __init__(self, op_dict: dict[str, Any]) -> None:
        self._tensors = op_dict

    def end(self, session: Any) -> None:
        for name, value in sorted(session.run(self._tensors).items()):
            _log.info("%s: %s", name, value)


class TensorForestLossHook(SessionRunHook):
    """Stops when the loss has not fallen, by the threshold's share of it, for more than so many steps."""

    def __init__(
        self,
        early_stopping_rounds: int,
        early_stopping_loss_threshold: float | None = None,
        loss_op: Any = None,
    ) -> None:
        self.early_stopping_rounds, self.loss_op = early_stopping_rounds, loss_op
        self.early_stopping_loss_threshold = early_stopping_loss_threshold

    def after_create_session(self, session: Any, coord: Any) -> None:
        self._losses_seen, self._lowest, self._lowest_at = 0, 0.0, 0

    def before_run(self, run_context: Any) -> SessionRunArgs:
        return SessionRunArgs(f"{LOSS_NAME}:0" if self.loss_op is None else self.loss_op)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        self._losses_seen += 1
        goal = self._lowest - self._lowest * (self.early_stopping_loss_threshold or 0)
        if self._losses_seen <= 2 or run_values.results < goal:  # TensorFlow does not count the first.
            self._lowest, self._lowest_at = run_values.results, self._losses_seen
        elif self._losses_seen - self._lowest_at > self.early_stopping_rounds:
            _log.info("The forest's loss has stopped falling, so training ends.")
            run_context.request_stop()
