"""SyncReplicasOptimizer for a cluster of one, where there is nobody to wait for."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import control, state
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.locations import unsupported
from tfcompat.framework.scopes import control_dependencies, name_scope
from tfcompat.training.extra_optimizers.wrappers import _Wrapper
from tfcompat.training.monitoring.protocol import SessionRunHook
from tfcompat.training.optimizers.base import Optimizer


class _NoThreads:
    """The chief's queue runner. The training op applies its own update, so it has nothing to run."""

    name = "sync_token_q"

    def create_threads(
        self, sess: Any, coord: Any = None, daemon: bool = False, start: bool = False
    ) -> list[Any]:
        return []


class _SetsLocalStep(SessionRunHook):
    def __init__(self, optimizer: SyncReplicasOptimizer) -> None:
        self._optimizer = optimizer

    def begin(self) -> None:
        self._optimizer._require_applied("the hook begins")

    def after_create_session(self, session: Any, coord: Any) -> None:
        session.run(self._optimizer.local_step_init_op)


class SyncReplicasOptimizer(_Wrapper):
    def __init__(
        self,
        opt: Optimizer,
        replicas_to_aggregate: int,
        total_num_replicas: int | None = None,
        variable_averages: Any = None,
        variables_to_average: Any = None,
        use_locking: bool = False,
        name: str = "sync_replicas",
    ) -> None:
        if replicas_to_aggregate != 1 or total_num_replicas not in (None, 1):
            raise unsupported("SyncReplicasOptimizer with more than one replica")
        super().__init__(opt, use_locking, name)
        self._variable_averages, self._variables_to_average = variable_averages, variables_to_average
        self._gradients_applied = False

    def variables(self) -> list[Any]:
        return self._opt.variables()

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None, name: str | None = None) -> Any:
        if not grads_and_vars:
            raise ValueError("Must supply at least one variable")
        if global_step is None:
            raise ValueError("Global step is required to check staleness")
        local_step = state.VariableV1(
            0,
            trainable=False,
            collections=[GraphKeys.LOCAL_VARIABLES],
            dtype=global_step.dtype.base_dtype,
            name="sync_rep_local_step",
        )
        self.local_step_init_op = self.chief_init_op = state.assign(local_step, global_step)
        self.ready_for_local_init_op = state.report_uninitialized_variables(state.global_variables())
        with name_scope(None, self._name):
            update = self._opt.apply_gradients(grads_and_vars, global_step)
            if self._variable_averages is not None:
                with control_dependencies([update]), name_scope(""):
                    update = self._variable_averages.apply(self._variables_to_average)
            self._gradients_applied = True
            with control_dependencies([update]):
                return state.assign(local_step, global_step.read_value())

    def _require_applied(self, what: str) -> None:
        if not self._gradients_applied:
            raise ValueError(f"apply_gradients() should be called before {what}.")

    def get_chief_queue_runner(self) -> Any:
        self._require_applied("get_chief_queue_runner()")
        return _NoThreads()

    def get_init_tokens_op(self, num_tokens: int = -1) -> Any:
        """Tokens let replicas run ahead of the chief, and the only replica is the chief."""
        self._require_applied("get_init_tokens_op()")
        return control.no_op(name="no_init_tokens")

    def make_session_run_hook(self, is_chief: bool, num_tokens: int = -1) -> SessionRunHook:
        return _SetsLocalStep(self)
