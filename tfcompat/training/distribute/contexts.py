"""Where code runs: under which strategy, and in one replica, beside one copy of a variable, or across all."""

from __future__ import annotations

import contextlib
import enum
import functools
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from tfcompat.framework import context


class ReduceOp(enum.Enum):
    SUM = "SUM"
    MEAN = "MEAN"


def as_reduce_op(reduce_op: Any) -> ReduceOp:
    return ReduceOp(reduce_op.upper() if isinstance(reduce_op, str) else reduce_op)


class Mode(NamedTuple):
    strategy: Any
    replica_context: Any = None  # None in a cross-replica context.
    copy: int | None = None  # Which of this process's copies a variable stands for; None for all.
    reads_totals: bool = False  # Sync-on-read variables give their value over all replicas.

    @property
    def updates(self) -> Any:
        return self.strategy.extended._updates

    @property
    def trace_key(self) -> Hashable:
        """A tf.function needs a trace for each copy, since a trace holds the variables that it used."""
        if self.strategy.num_replicas_in_sync == 1:
            return None
        return self.strategy, self.replica_context is None, self.copy, self.reads_totals


@functools.cache
def default_mode() -> Mode:
    from tfcompat.training.distribute import replicas, strategies  # They import this module.

    strategy = strategies._DefaultDistributionStrategy()
    return Mode(strategy, replicas.ReplicaContext(strategy))


def mode() -> Mode:
    return context.local.strategies[-1] if context.local.strategies else default_mode()


def entered(new: Mode) -> contextlib.AbstractContextManager[Any]:
    return context.pushed(context.local.strategies, new)


def get_strategy() -> Any:
    return mode().strategy


def has_strategy() -> bool:
    return mode().strategy is not default_mode().strategy


def get_replica_context() -> Any:
    return mode().replica_context


def in_cross_replica_context() -> bool:
    return mode().replica_context is None


def get_cross_replica_context() -> Any:
    return get_strategy() if in_cross_replica_context() else None


def require_cross_replica(strategy: Any, what: str) -> None:
    now = mode()
    if now.strategy is strategy and now.replica_context is not None and strategy.num_replicas_in_sync > 1:
        raise RuntimeError(
            f"{what} requires being in cross-replica context, use get_replica_context().merge_call()"
        )


def variable_sync_on_read_context() -> contextlib.AbstractContextManager[Any]:
    return entered(mode()._replace(reads_totals=True))


def strategy_supports_no_merge_call() -> bool:
    return get_strategy().num_replicas_in_sync == 1


def maybe_merge_call(fn: Callable[..., Any], strategy: Any, *args: Any, **kwargs: Any) -> Any:
    if strategy_supports_no_merge_call():
        return fn(strategy, *args, **kwargs)
    return get_replica_context().merge_call(fn, args, kwargs)


_set_scopes = contextlib.ExitStack()


def experimental_set_strategy(strategy: Any) -> None:
    _set_scopes.close()
    if has_strategy():
        raise RuntimeError("Must not be called inside a `tf.distribute.Strategy` scope.")
    if strategy is not None:
        _set_scopes.enter_context(strategy.scope())


class InputContext:
    def __init__(
        self, num_input_pipelines: int = 1, input_pipeline_id: int = 0, num_replicas_in_sync: int = 1
    ) -> None:
        self.num_input_pipelines, self.input_pipeline_id = num_input_pipelines, input_pipeline_id
        self.num_replicas_in_sync = num_replicas_in_sync

    def get_per_replica_batch_size(self, global_batch_size: int) -> int:
        size, rest = divmod(global_batch_size, self.num_replicas_in_sync)
        if rest:
            raise ValueError(
                f"A batch of {global_batch_size} is uneven over {self.num_replicas_in_sync} replicas."
            )
        return size


class ValueContext(NamedTuple):
    replica_id_in_sync_group: int = 0
    num_replicas_in_sync: int = 1
