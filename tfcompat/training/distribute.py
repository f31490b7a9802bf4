"""tf.distribute with one replica: a value is its own reduction, and `run` calls its function once."""

from __future__ import annotations

import contextlib
import enum
import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from tfcompat.builders import array, control, math
from tfcompat.framework import context, nest, scopes
from tfcompat.framework.conversion import constant, convert, convert_to_tensor_or_composite
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import is_tensor
from tfcompat.tracing.autograph import conversion


class ReduceOp(enum.Enum):
    SUM = "SUM"
    MEAN = "MEAN"


class _Mode(NamedTuple):
    strategy: Strategy
    replica_context: ReplicaContext | None  # None in a cross-replica context.


def _mode() -> _Mode:
    return context.local.strategies[-1] if context.local.strategies else _DEFAULT


def _entered(strategy: Strategy, replica_context: ReplicaContext | None) -> Any:
    return context.pushed(context.local.strategies, _Mode(strategy, replica_context))


def _reduce_op(reduce_op: Any) -> ReduceOp:
    return ReduceOp(reduce_op.upper() if isinstance(reduce_op, str) else reduce_op)


def _as_tensors(value: Any) -> Any:
    return nest.map_structure(convert_to_tensor_or_composite, value)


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


class ReplicaContext:
    """`options` choose how replicas communicate, so they change nothing here."""

    num_replicas_in_sync = 1

    def __init__(self, strategy: Strategy, replica_id_in_sync_group: int = 0) -> None:
        self.strategy, self._replica_id = strategy, replica_id_in_sync_group

    @property
    def replica_id_in_sync_group(self) -> Any:
        return self._replica_id if self is _DEFAULT.replica_context else constant(self._replica_id)

    def merge_call(self, merge_fn: Callable[..., Any], args: Any = (), kwargs: Any = None) -> Any:
        with _entered(self.strategy, None):
            return conversion.converted_if_enabled(merge_fn)(self.strategy, *args, **kwargs or {})

    def all_reduce(self, reduce_op: Any, value: Any, options: Any = None) -> Any:
        _reduce_op(reduce_op)
        return _as_tensors(value)

    def all_gather(self, value: Any, axis: int, options: Any = None) -> Any:
        return _as_tensors(value)


class StrategyExtended:
    experimental_require_static_shapes = False
    should_checkpoint = should_save_summary = True

    def __init__(self, container_strategy: Strategy) -> None:
        self._strategy = container_strategy

    def _container_strategy(self) -> Strategy:
        return self._strategy

    @property
    def worker_devices(self) -> tuple[str, ...]:
        if self._strategy is _DEFAULT.strategy:
            raise RuntimeError("The default tf.distribute.Strategy has no list of devices.")
        return (self._strategy._device,)

    parameter_devices = worker_devices

    def _in_multi_worker_mode(self) -> bool:
        return False

    def _use_merge_call(self) -> bool:
        return False

    def colocate_vars_with(self, colocate_with_variable: Any) -> Any:
        return contextlib.nullcontext()  # Every variable is on the one device.

    def variable_created_in_scope(self, v: Any) -> bool:
        return True  # A variable of one replica is the same inside a scope and outside it.

    def value_container(self, value: Any) -> Any:
        return value

    def read_var(self, replica_local_var: Any) -> Any:
        return array.identity(replica_local_var)

    def call_for_each_replica(self, fn: Callable[..., Any], args: Any = (), kwargs: Any = None) -> Any:
        with _entered(self._strategy, ReplicaContext(self._strategy)):
            return fn(*args, **kwargs or {})

    def reduce_to(self, reduce_op: Any, value: Any, destinations: Any, options: Any = None) -> Any:
        _reduce_op(reduce_op)
        return value

    def batch_reduce_to(self, reduce_op: Any, value_destination_pairs: Any, options: Any = None) -> list[Any]:
        return [self.reduce_to(reduce_op, *pair) for pair in value_destination_pairs]

    def update(
        self, var: Any, fn: Callable[..., Any], args: Any = (), kwargs: Any = None, group: bool = True
    ) -> Any:
        return self.update_non_slot(var, fn, (var, *args), kwargs, group)

    def update_non_slot(
        self,
        colocate_with: Any,
        fn: Callable[..., Any],
        args: Any = (),
        kwargs: Any = None,
        group: bool = True,
    ) -> Any:
        result = conversion.converted_if_enabled(fn)(*args, **kwargs or {})
        return result if group else nest.map_structure(lambda each: (each,), result)


class Strategy:
    """`options` tune the transfers between devices, so they change nothing here."""

    num_replicas_in_sync = 1
    cluster_resolver = None
    _should_use_with_coordinator = False
    _device = "/job:localhost/replica:0/task:0/device:CPU:0"

    @functools.cached_property
    def extended(self) -> StrategyExtended:
        return StrategyExtended(self)

    @contextlib.contextmanager
    def scope(self) -> Iterator[Strategy]:
        if has_strategy() and get_strategy() is not self:
            raise RuntimeError(f"Mixing different tf.distribute.Strategy objects: {get_strategy()}, {self}")
        with contextlib.nullcontext() if self is _DEFAULT.strategy else _entered(self, None):
            yield self

    def run(self, fn: Callable[..., Any], args: Any = (), kwargs: Any = None, options: Any = None) -> Any:
        if not isinstance(args, list | tuple):
            raise ValueError(f"positional args must be a list or tuple, got {type(args)}")
        return self.extended.call_for_each_replica(conversion.converted_if_enabled(fn), args, kwargs)

    experimental_run_v2 = run

    def reduce(self, reduce_op: Any, value: Any, axis: Any = None) -> Any:
        reduce = math.reduce_sum if _reduce_op(reduce_op) is ReduceOp.SUM else _true_mean
        return value if axis is None else nest.map_structure(lambda each: reduce(each, axis), value)

    def gather(self, value: Any, axis: int) -> Any:
        return value

    def group(self, value: Any, name: str | None = None) -> Any:
        flat = nest.flatten(value)
        if len(flat) == 1 and name is None and (is_tensor(flat[0]) or isinstance(flat[0], Operation)):
            return flat[0]
        return control.group(*flat, name=name)

    def experimental_local_results(self, value: Any) -> tuple[Any]:
        return (value,)

    unwrap = experimental_local_results

    def experimental_distribute_dataset(self, dataset: Any, options: Any = None) -> Any:
        return dataset

    def distribute_datasets_from_function(self, dataset_fn: Callable[..., Any], options: Any = None) -> Any:
        return dataset_fn(InputContext())

    experimental_distribute_datasets_from_function = distribute_datasets_from_function

    def experimental_distribute_values_from_function(self, value_fn: Callable[..., Any]) -> Any:
        return value_fn(ValueContext())


def _true_mean(value: Any, axis: Any) -> Any:
    """Unlike `reduce_mean`, it does not round the mean of integers."""
    value = convert(value)
    return math.reduce_mean(math.cast(value, "float64") if value.dtype.is_integer else value, axis)


class _DefaultDistributionStrategy(Strategy):
    """The strategy outside every scope."""


class OneDeviceStrategy(Strategy):
    def __init__(self, device: str) -> None:
        with scopes.device(device):  # Refuses a malformed name.
            self._device = device


class MirroredStrategy(Strategy):
    """Has one replica, whatever the number of devices, and refuses to be given more."""

    def __init__(self, devices: Any = None, cross_device_ops: Any = None) -> None:
        if devices and len(devices) > 1:
            raise NotImplementedError(
                f"tfcompat runs one replica, so MirroredStrategy takes one device at most, not {devices}."
            )
        if devices:
            self._device = devices[0]


class _NeedsSeveralReplicas:
    """Libraries ask `isinstance` about these classes, which therefore exist, but have no instances."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError(
            f"tfcompat lacks tf.distribute.{type(self).__name__}: it runs one replica. "
            "Use tf.distribute.get_strategy()."
        )


class MultiWorkerMirroredStrategy(_NeedsSeveralReplicas, Strategy): ...


class ParameterServerStrategy(_NeedsSeveralReplicas, Strategy): ...


class CentralStorageStrategy(_NeedsSeveralReplicas, Strategy): ...


class TPUStrategy(_NeedsSeveralReplicas, Strategy): ...


class DistributedValues(_NeedsSeveralReplicas): ...


class DistributedDataset(_NeedsSeveralReplicas): ...


class DistributedIterator(_NeedsSeveralReplicas): ...


_default_strategy = _DefaultDistributionStrategy()
_DEFAULT = _Mode(_default_strategy, ReplicaContext(_default_strategy))


def get_strategy() -> Strategy:
    return _mode().strategy


def has_strategy() -> bool:
    return _mode().strategy is not _DEFAULT.strategy


def get_replica_context() -> ReplicaContext | None:
    return _mode().replica_context


def in_cross_replica_context() -> bool:
    return _mode().replica_context is None


def strategy_supports_no_merge_call() -> bool:
    return True


def maybe_merge_call(fn: Callable[..., Any], strategy: Strategy, *args: Any, **kwargs: Any) -> Any:
    return fn(strategy, *args, **kwargs)
