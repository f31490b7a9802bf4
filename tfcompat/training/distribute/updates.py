"""How the optimizers and moving averages of `tf.train` update variables that have several copies."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from tfcompat.builders import array
from tfcompat.framework.graph import get_default_graph
from tfcompat.training import strategy
from tfcompat.training.distribute import contexts
from tfcompat.training.distribute.contexts import ReduceOp


def get_loss_reduction() -> ReduceOp:
    """How the replicas' losses combine. Only Estimators and towers leave the averaging to the optimizer."""
    averages = contexts.get_strategy()._averages_losses
    return ReduceOp.MEAN if averages and not get_default_graph().last_loss_is_sum else ReduceOp.SUM


class ReplicatedUpdates(strategy.Strategy):
    def __init__(self, extended: Any) -> None:
        self._extended, self.num_replicas_in_sync = extended, extended._num_replicas_in_sync

    def scale_loss(self, loss: Any) -> Any:
        return loss * (1.0 / self.num_replicas_in_sync) if get_loss_reduction() is ReduceOp.MEAN else loss

    def merge_gradients(self, apply: Callable[..., Any], pairs: Sequence[tuple[Any, Any]]) -> Any:
        replica = contexts.get_replica_context()
        if replica is None:
            raise RuntimeError("apply_gradients must be called in a replica. Use strategy.run.")

        def merge(_: Any, pairs: Sequence[tuple[Any, Any]]) -> Any:
            totals = self._extended.batch_reduce_to(ReduceOp.SUM, pairs)
            return apply([(total, variable) for total, (_, variable) in zip(totals, pairs, strict=True)])

        own = [(array.identity(grad) if hasattr(grad, "sizes") else grad, var) for grad, var in pairs]
        return replica._merge(merge, (own,), {})

    def colocate_vars_with(self, variable: Any) -> contextlib.AbstractContextManager[Any]:
        return self._extended.colocate_vars_with(variable)

    def update(self, variable: Any, function: Callable[..., Any], *args: Any) -> Any:
        return self._extended.update(variable, function, args)

    def finish(self, function: Callable[..., Any], updates: Sequence[Any], name: str) -> Any:
        return self._extended.update_non_slot(None, function, (updates, "update"))

    def node_name(self, scope: str) -> str:
        return "update"  # The copies cannot all take the scope's own name.

    def update_with_mean(self, variable: Any, function: Callable[..., Any], value: Any, *args: Any) -> Any:
        def merge(_: Any, value: Any) -> Any:
            return function(variable, self._extended._reduce(ReduceOp.MEAN, [value])[0], *args)

        replica = contexts.get_replica_context()
        if replica is None or replica.strategy is not self._extended._strategy:
            return function(variable, value, *args)
        return replica._merge(merge, (array.identity(value),), {})
