"""`tf.train.CheckpointManager`, which numbers a folder's checkpoints and removes the old ones."""

from __future__ import annotations

import os
import time
from typing import Any

from tfcompat.formats.filesystem import path_text
from tfcompat.framework import context
from tfcompat.training.checkpoints import state_file
from tfcompat.training.checkpoints.saver import step_number


class CheckpointManager:
    def __init__(
        self,
        checkpoint: Any,
        directory: Any,
        max_to_keep: int | None,
        keep_checkpoint_every_n_hours: float | None = None,
        checkpoint_name: str = "ckpt",
        step_counter: Any = None,
        checkpoint_interval: int | None = None,
        init_fn: Any = None,
        last_checkpoint_step: int | None = None,
    ) -> None:
        if checkpoint_interval is not None and step_counter is None:
            raise ValueError("`step_counter` should be passed if `checkpoint_interval` is not None.")
        self._step_counter, self.checkpoint_interval = step_counter, checkpoint_interval
        self._init_fn, self._last_step = init_fn, last_checkpoint_step
        if max_to_keep is not None and max_to_keep <= 0:
            raise ValueError(f"Expected a positive integer or `None` for `max_to_keep`, got {max_to_keep}.")
        self._checkpoint, self._directory = checkpoint, path_text(directory)
        self._max_to_keep, self._keep_checkpoint_every_n_hours = max_to_keep, keep_checkpoint_every_n_hours
        self._prefix = os.path.join(self._directory, checkpoint_name)
        now, state = time.time(), state_file.get_checkpoint_state(directory)
        self._latest_checkpoint = state.model_checkpoint_path if state else None
        # Checkpoints up to this time stay for good.
        self._last_preserved_timestamp = min(state.last_preserved_timestamp, now) if state else now - 1.0
        recorded = (
            zip(state.all_model_checkpoint_paths, state.all_model_checkpoint_timestamps) if state else ()
        )
        self._active = {
            path: min(at, now) for path, at in recorded if min(at, now) > self._last_preserved_timestamp
        }

    checkpoint = property(lambda self: self._checkpoint)
    directory = property(lambda self: self._directory)
    latest_checkpoint = property(lambda self: self._latest_checkpoint)

    @property
    def checkpoints(self) -> list[str]:
        """Those that may still be removed, oldest first."""
        return list(self._active)

    def _step(self) -> int:
        return step_number(self._step_counter, context.get_default_session())

    def restore_or_initialize(self) -> str | None:
        if self._latest_checkpoint is not None:
            self._checkpoint.restore(self._latest_checkpoint)
            if self.checkpoint_interval is not None:
                self._last_step = self._step()
        elif self._init_fn is not None:
            self._init_fn()
        return self._latest_checkpoint

    def sync(self) -> None:
        """Every save has finished by the time it returns."""

    def save(self, checkpoint_number: Any = None, check_interval: bool = True) -> str | None:
        if self.checkpoint_interval is not None:
            step, gap = self._step(), self.checkpoint_interval
            if self._last_step is not None and (
                step == self._last_step or (check_interval and step < self._last_step + gap)
            ):
                return None
            self._last_step = step
        number = self._checkpoint._count_save(None)
        if checkpoint_number is not None:
            number = step_number(checkpoint_number, context.get_default_session())
        path = self._checkpoint.write(f"{self._prefix}-{number}")
        active = {**{old: at for old, at in self._active.items() if old != path}, path: time.time()}
        preserved, expired, hours = self._last_preserved_timestamp, [], self._keep_checkpoint_every_n_hours
        for old in list(active)[: -self._max_to_keep] if self._max_to_keep else ():
            saved_at = active.pop(old)
            if hours and saved_at - hours * 3600 >= preserved:
                preserved = saved_at
            else:
                expired.append(old)
        state_file.update_checkpoint_state_internal(
            self._directory, path, list(active), None, True, list(active.values()), preserved
        )
        self._active, self._last_preserved_timestamp, self._latest_checkpoint = active, preserved, path
        for old in expired:  # Only now that the state file no longer names them.
            state_file.remove_checkpoint(old)
        return path
