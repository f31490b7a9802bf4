"""`tf.train.MonitoredSession` and its relatives."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, Self

from tfcompat.framework import errors
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.pipelines.queues.coordinator import Coordinator
from tfcompat.pipelines.queues.runner import start_queue_runners
from tfcompat.training.monitoring import wrappers
from tfcompat.training.monitoring.saving_hooks import CheckpointSaverHook, StepCounterHook, SummarySaverHook
from tfcompat.training.monitoring.scaffold import ChiefSessionCreator, Scaffold, WorkerSessionCreator

USE_DEFAULT: Any = object()


class _Launcher:
    """Makes a session, starts its queue runners and tells the hooks; again after each recovery."""

    def __init__(self, session_creator: Any, hooks: list[Any], grace_seconds: float) -> None:
        self._session_creator, self._hooks, self._grace_seconds = session_creator, hooks, grace_seconds
        self.tf_sess: Any = None
        self.coord: Any = None

    def create_session(self) -> wrappers.CoordinatedSession:
        self.tf_sess, self.coord = self._session_creator.create_session(), Coordinator(())
        hooked = wrappers.HookedSession(self.tf_sess, self._hooks)
        try:
            if get_default_graph().get_collection(GraphKeys.QUEUE_RUNNERS):
                start_queue_runners(self.tf_sess, self.coord)
            for hook in self._hooks:
                hook.after_create_session(self.tf_sess, self.coord)
        except BaseException:
            self.coord.request_stop()
            raise
        return wrappers.CoordinatedSession(hooked, self.coord, self._grace_seconds)


class BaseMonitoredSession:
    StepContext = wrappers.StepContext

    def __init__(
        self, session_creator: Any, hooks: Any, should_recover: bool, stop_grace_period_secs: float = 120
    ) -> None:
        self._graph_was_finalized, self._hooks = get_default_graph().finalized, hooks or []
        for hook in self._hooks:
            hook.begin()
        launcher = _Launcher(session_creator or ChiefSessionCreator(), self._hooks, stop_grace_period_secs)
        self._coordinated_creator = launcher
        self._sess: Any = (
            wrappers.RecoverableSession(launcher) if should_recover else launcher.create_session()
        )

    def _tf_sess(self) -> Any:
        return self._coordinated_creator.tf_sess

    def _is_closed(self) -> bool:
        return self._tf_sess() is None

    @property
    def graph(self) -> Any:
        return None if self._is_closed() else self._tf_sess().graph

    def _open(self) -> Any:
        if self._sess is None:
            raise RuntimeError("Session is already closed.")
        return self._sess

    def run(self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None) -> Any:
        return self._open().run(fetches, feed_dict=feed_dict, options=options, run_metadata=run_metadata)

    def run_step_fn(self, step_fn: Callable[..., Any]) -> Any:
        names = [name for name in inspect.getfullargspec(step_fn).args if name != "self"]
        if names != ["step_context"]:
            raise ValueError(
                f"`step_fn` may either have one `step_context` argument, or `self` and it. Got {names}."
            )
        return self._open().run_step_fn(step_fn, self._tf_sess(), None)

    def should_stop(self) -> bool:
        return self._sess is None or self._sess.should_stop()

    def close(self) -> None:
        self._close_internal()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: Any, exception_value: object, traceback: object) -> bool:
        is_clean = exception_type in (None, errors.OutOfRangeError, StopIteration)
        self._close_internal(None if is_clean else exception_type)
        return is_clean

    def _close_internal(self, exception_type: Any = None) -> None:
        inner, launcher = self._open(), self._coordinated_creator
        try:
            for hook in () if exception_type else self._hooks:
                hook.end(launcher.tf_sess)
        finally:
            try:
                inner.close()
            finally:
                self._sess = launcher.tf_sess = launcher.coord = None
                if not self._graph_was_finalized:
                    get_default_graph()._unsafe_unfinalize()


class MonitoredSession(BaseMonitoredSession):
    def __init__(
        self, session_creator: Any = None, hooks: Any = None, stop_grace_period_secs: float = 120
    ) -> None:
        super().__init__(session_creator, hooks, True, stop_grace_period_secs)


class SingularMonitoredSession(BaseMonitoredSession):
    """A chief's session that does not recover from aborted runs."""

    def __init__(
        self,
        hooks: Any = None,
        scaffold: Any = None,
        master: str = "",
        config: Any = None,
        checkpoint_dir: Any = None,
        stop_grace_period_secs: float = 120,
        checkpoint_filename_with_path: Any = None,
    ) -> None:
        creator = ChiefSessionCreator(scaffold, master, config, checkpoint_dir, checkpoint_filename_with_path)
        super().__init__(creator, hooks, False, stop_grace_period_secs)

    def raw_session(self) -> Any:
        return self._tf_sess()


def _period(steps: Any, seconds: Any, default: dict[str, int]) -> dict[str, Any] | None:
    """A saving hook's arguments, or None if saving is switched off."""
    given = {
        name: value
        for name, value in (("save_steps", steps), ("save_secs", seconds))
        if value is not USE_DEFAULT
    }
    period = given or default
    return period if any(value and value > 0 for value in period.values()) else None


def MonitoredTrainingSession(
    master: str = "",
    is_chief: bool = True,
    checkpoint_dir: Any = None,
    scaffold: Any = None,
    hooks: Any = None,
    chief_only_hooks: Any = None,
    save_checkpoint_secs: Any = USE_DEFAULT,
    save_summaries_steps: Any = USE_DEFAULT,
    save_summaries_secs: Any = USE_DEFAULT,
    config: Any = None,
    stop_grace_period_secs: float = 120,
    log_step_count_steps: int | None = 100,
    max_wait_secs: float = 7200,
    save_checkpoint_steps: Any = USE_DEFAULT,
    summary_dir: Any = None,
) -> MonitoredSession:
    scaffold = scaffold or Scaffold()
    if not is_chief:
        worker = WorkerSessionCreator(scaffold, master, config, max_wait_secs)
        return MonitoredSession(worker, hooks, stop_grace_period_secs)
    first = list(chief_only_hooks or ())
    if folder := summary_dir or checkpoint_dir:
        if log_step_count_steps and log_step_count_steps > 0:
            first.append(StepCounterHook(log_step_count_steps, output_dir=folder))
        if period := _period(save_summaries_steps, save_summaries_secs, {"save_steps": 100}):
            first.append(SummarySaverHook(output_dir=folder, scaffold=scaffold, **period))
    if checkpoint_dir and (
        period := _period(save_checkpoint_steps, save_checkpoint_secs, {"save_secs": 600})
    ):
        first.append(CheckpointSaverHook(checkpoint_dir, scaffold=scaffold, **period))
    chief = ChiefSessionCreator(scaffold, master, config, checkpoint_dir)
    return MonitoredSession(chief, [*first, *(hooks or ())], stop_grace_period_secs)
