"""An Estimator's model under a strategy: one call of `model_fn` for each replica, merged into one spec."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from tfcompat.builders import control
from tfcompat.framework import context, nest
from tfcompat.ops.collectives.workers import joined
from tfcompat.toolkits.estimator.spec import EstimatorSpec
from tfcompat.training.distribute import contexts, values
from tfcompat.training.distribute.updates import get_loss_reduction
from tfcompat.training.monitoring.hooks import SecondOrStepTimer


@contextlib.contextmanager
def under(strategy: Any) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if strategy is not None:
            stack.enter_context(strategy.scope())
            stack.enter_context(strategy._averaging_losses())
        yield


@contextlib.contextmanager
def plain_variables() -> Iterator[None]:
    """Variables made here have one copy, to hold what is already reduced."""
    creators, own = context.local.variable_creators, contexts.get_strategy().extended._creator
    context.local.variable_creators = [creator for creator in creators if creator is not own]
    try:
        yield
    finally:
        context.local.variable_creators = creators


def merged_spec(strategy: Any, build: Callable[[Any], EstimatorSpec], inputs: Any) -> EstimatorSpec:
    """Hooks, the scaffold and predictions are the first replica's. A metric's value covers all replicas."""
    by_replica: dict[Any, EstimatorSpec] = {}
    strategy.extended.call_for_each_replica(
        lambda own: by_replica.update({contexts.mode().copy: build(own)}), [inputs]
    )
    specs = [by_replica[index] for index in sorted(by_replica)]
    if strategy.num_replicas_in_sync == 1:
        return specs[0]
    loss = strategy.reduce(get_loss_reduction(), values.PerReplica([spec.loss for spec in specs]))
    metrics = {
        key: (value, control.group(nest.flatten([spec.eval_metric_ops[key][1] for spec in specs])))
        for key, (value, _) in specs[0].eval_metric_ops.items()
    }
    steps = [spec.train_op for spec in specs if spec.train_op is not None]
    return specs[0]._replace(
        loss=loss, train_op=control.group(steps) if steps else None, eval_metric_ops=metrics
    )


class ChiefsTimer(SecondOrStepTimer):
    """Saving may read a variable from every worker, so all go by the chief's clock."""

    def should_trigger_for_step(self, step: int) -> bool:
        return bool(joined().numbers("whether to save", super().should_trigger_for_step(step))[0])
