"""What a hook implements, what it is handed, and the timer that most hooks use."""

from __future__ import annotations

import collections
import time
from typing import Any


class SessionRunHook:
    def begin(self) -> None:
        """Called before the graph is finalized: the last chance to add ops."""

    def after_create_session(self, session: Any, coord: Any) -> None:
        """Called for each new session, so also after a recovery."""

    def before_run(self, run_context: Any) -> Any:
        """May return `SessionRunArgs`, which are added to the coming run."""

    def after_run(self, run_context: Any, run_values: Any) -> None:
        """`run_values.results` holds what `before_run` asked for. Not called if the run raised."""

    def end(self, session: Any) -> None:
        """Called before the session closes, unless an error other than the end of input closes it."""


class SessionRunArgs(
    collections.namedtuple("SessionRunArgs", "fetches feed_dict options", defaults=[None, None])
):
    pass


class SessionRunValues(collections.namedtuple("SessionRunValues", "results options run_metadata")):
    pass


class SessionRunContext:
    def __init__(self, original_args: Any, session: Any) -> None:
        self._original_args, self._session, self._stop_requested = original_args, session, False

    original_args = property(lambda self: self._original_args)
    session = property(lambda self: self._session)
    stop_requested = property(lambda self: self._stop_requested)

    def request_stop(self) -> None:
        self._stop_requested = True


class NeverTriggerTimer:
    def reset(self) -> None:
        """There is nothing to forget."""

    def should_trigger_for_step(self, step: Any) -> bool:
        return False

    def update_last_triggered_step(self, step: Any) -> tuple[Any, Any]:
        return None, None

    def last_triggered_step(self) -> Any:
        return None


class SecondOrStepTimer:
    """Fires at the first step, and then every so many seconds or steps."""

    def __init__(self, every_secs: float | None = None, every_steps: int | None = None) -> None:
        if every_secs is None and every_steps is None:
            raise ValueError("Either every_secs or every_steps should be provided.")
        if every_secs is not None and every_steps is not None:
            raise ValueError("Can not provide both every_secs and every_steps.")
        self._every_secs, self._every_steps = every_secs, every_steps
        self.reset()

    def reset(self) -> None:
        self._last_triggered_step: Any = None
        self._last_triggered_time: Any = None

    def should_trigger_for_step(self, step: Any) -> bool:
        last = self._last_triggered_step
        if last is None or last == step:
            return last is None
        if self._every_steps is None:
            return time.time() >= self._last_triggered_time + self._every_secs
        return bool(step >= last + self._every_steps)

    def update_last_triggered_step(self, step: Any) -> tuple[Any, Any]:
        """Returns the seconds and the steps since the last time, or two Nones."""
        now, then, last = time.time(), self._last_triggered_time, self._last_triggered_step
        self._last_triggered_time, self._last_triggered_step = now, step
        return (None, None) if then is None else (now - then, step - last)

    def last_triggered_step(self) -> Any:
        return self._last_triggered_step
