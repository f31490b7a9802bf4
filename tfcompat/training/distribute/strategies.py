"""The strategies."""

from __future__ import annotations

import contextlib
import copy
import functools
import logging
from collections.abc import Callable, Iterator
from typing import Any

from tfcompat.builders import array, control, math
from tfcompat.builders.v2.config import list_logical_devices
from tfcompat.framework import nest, scopes
from tfcompat.framework.conversion import convert
from tfcompat.framework.devices import DeviceSpec
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.locations import unsupported
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import is_tensor
from tfcompat.ops.collectives import workers
from tfcompat.runtime.servers import parameter_server_refusal
from tfcompat.tracing.autograph import conversion
from tfcompat.tracing.function import Function
from tfcompat.training.distribute import contexts, inputs, reductions, resolvers, values
from tfcompat.training.distribute.contexts import InputContext, ReduceOp, ValueContext
from tfcompat.training.distribute.extended import StrategyExtended
from tfcompat.training.distribute.options import InputReplicationMode, require_per_worker


class Strategy:
    """Except where they are refused, `options` only tune the transfers between devices."""

    cluster_resolver: Any = None
    _should_use_with_coordinator = False
    _averages_losses = False

    @functools.cached_property
    def extended(self) -> StrategyExtended:
        return StrategyExtended(self)

    @property
    def num_replicas_in_sync(self) -> int:
        return self.extended._num_replicas_in_sync

    def __deepcopy__(self, memo: dict[Any, Any]) -> Strategy:
        return self  # It only describes devices, and variables know their strategy by identity.

    @contextlib.contextmanager
    def _averaging_losses(self) -> Iterator[None]:
        before, self._averages_losses = self._averages_losses, True
        try:
            yield
        finally:
            self._averages_losses = before

    def scope(self) -> Any:
        return _Scope(self)

    @contextlib.contextmanager
    def _entered(self) -> Iterator[None]:
        current = contexts.get_strategy()
        if contexts.has_strategy() and current is not self:
            raise RuntimeError(f"Mixing different tf.distribute.Strategy objects: {current}, {self}")
        with contextlib.nullcontext() if current is self else self.extended._across_replicas():
            yield

    def run(self, fn: Callable[..., Any], args: Any = (), kwargs: Any = None, options: Any = None) -> Any:
        if not isinstance(args, list | tuple):
            raise ValueError(f"positional args must be a list or tuple, got {type(args)}")
        fn = fn if isinstance(fn, Function) else conversion.converted_if_enabled(fn)
        return self.extended.call_for_each_replica(fn, args, kwargs)

    experimental_run_v2 = run

    def experimental_run(self, fn: Callable[..., Any], input_iterator: Any = None) -> Any:
        return self.run(fn, () if input_iterator is None else (input_iterator.get_next(),))

    def reduce(self, reduce_op: Any, value: Any, axis: Any = None) -> Any:
        contexts.require_cross_replica(self, "strategy.reduce")
        how, flat, extended = contexts.as_reduce_op(reduce_op), nest.flatten(value), self.extended
        if axis is None:
            return nest.pack_sequence_as(value, extended._reduce(how, flat))
        columns = [self._for_each(lambda x: math.reduce_sum(x, axis), each) for each in flat]
        if how is ReduceOp.MEAN:
            columns += [self._for_each(lambda x: _count(x, axis), each) for each in flat]
        totals = reductions.summed(columns, extended._workers)
        if how is ReduceOp.MEAN:
            pairs = zip(totals, totals[len(flat) :], strict=False)
            totals = [math.truediv(total, math.cast(count, total.dtype)) for total, count in pairs]
        return nest.pack_sequence_as(value, totals)

    def _for_each(self, function: Callable[[Any], Any], value: Any) -> list[Any]:
        devices = self.extended._devices
        if len(devices) == 1:
            return [function(convert(values.select_replica(0, value)))]
        results = []
        for index, device in enumerate(devices):
            with scopes.device(device):
                part = value.values[index] if isinstance(value, values.DistributedValues) else value
                results.append(function(convert(part)))
        return results

    def gather(self, value: Any, axis: int) -> Any:
        contexts.require_cross_replica(self, "strategy.gather")

        def one(each: Any) -> Any:
            parts = values.local_results(each)
            if isinstance(parts[0], IndexedSlices):
                raise NotImplementedError("gather does not support IndexedSlices")
            if len(parts) == 1 and self.extended._workers == 1:
                return parts[0]
            return reductions.concatenated(parts, axis, self.extended._workers)

        return nest.map_structure(one, value)

    def group(self, value: Any, name: str | None = None) -> Any:
        flat = nest.flatten(values.local_results(value))
        if len(flat) == 1 and name is None and (is_tensor(flat[0]) or isinstance(flat[0], Operation)):
            return flat[0]
        return control.group(*flat, name=name)

    def experimental_local_results(self, value: Any) -> tuple[Any, ...]:
        return values.local_results(value)

    unwrap = experimental_local_results

    def colocate_vars_with(self, colocate_with_variable: Any) -> Any:
        return self.extended.colocate_vars_with(colocate_with_variable)

    # Input

    def experimental_distribute_dataset(self, dataset: Any, options: Any = None) -> Any:
        require_per_worker(options)
        return inputs.split_dataset(dataset, self.extended)

    def distribute_datasets_from_function(self, dataset_fn: Callable[..., Any], options: Any = None) -> Any:
        require_per_worker(options)
        return inputs.dealt_dataset(dataset_fn(self._input_context()), self.extended)

    experimental_distribute_datasets_from_function = distribute_datasets_from_function

    def _input_context(self) -> InputContext:
        return InputContext(self.extended._workers, self.extended._worker, self.num_replicas_in_sync)

    def experimental_distribute_values_from_function(self, value_fn: Callable[..., Any]) -> Any:
        first, count = self.extended._first_replica, len(self.extended._devices)
        parts = [value_fn(ValueContext(first + index, self.num_replicas_in_sync)) for index in range(count)]
        return parts[0] if count == 1 else nest.map_structure(lambda *each: values.PerReplica(each), *parts)

    def make_dataset_iterator(self, dataset: Any) -> Any:
        return inputs.split_dataset(dataset, self.extended)._make_iterator()

    def make_input_fn_iterator(
        self, input_fn: Callable[..., Any], replication_mode: Any = InputReplicationMode.PER_WORKER
    ) -> Any:
        if replication_mode is not InputReplicationMode.PER_WORKER:
            raise ValueError(f"Input replication mode not supported: {replication_mode!r}")
        return inputs.dealt_dataset(input_fn(self._input_context()), self.extended)._make_iterator()

    def experimental_make_numpy_dataset(self, numpy_input: Any, session: Any = None) -> Any:
        return self.extended.experimental_make_numpy_dataset(numpy_input, session)

    # Sessions

    def update_config_proto(self, config_proto: Any) -> Any:
        updated = copy.deepcopy(config_proto)
        self.configure(updated)
        return updated

    def configure(
        self, session_config: Any = None, cluster_spec: Any = None, task_type: Any = None, task_id: Any = None
    ) -> None:
        """Gives the session the CPU devices that the replicas need."""
        if cluster_spec:
            raise unsupported("a cluster in `configure`; describe it in TF_CONFIG before making the strategy")
        specs = map(DeviceSpec.from_string, self.extended._devices)
        needed = 1 + max(((x.device_index or 0) for x in specs if x.device_type == "CPU"), default=0)
        if session_config is not None and needed > session_config.device_count.get("CPU", 1):
            session_config.device_count["CPU"] = needed


class _Scope:
    """Unlike a generator's context manager, it can be entered more than once."""

    def __init__(self, strategy: Strategy) -> None:
        self._strategy, self._open = strategy, list[Any]()

    def __enter__(self) -> Strategy:
        scope = self._strategy._entered()
        scope.__enter__()
        self._open.append(scope)
        return self._strategy

    def __exit__(self, *_: object) -> None:
        self._open.pop().__exit__(None, None, None)


def _count(value: Any, axis: Any) -> Any:
    rank = None if value.sizes is None else len(value.sizes)
    axes = [each if each >= 0 or rank is None else each + rank for each in nest.flatten(axis)]
    shape = array.shape(value, out_type="int64")
    return math.reduce_prod([shape[each] for each in axes])


class _DefaultDistributionStrategy(Strategy):
    """The strategy outside every scope."""

    def experimental_distribute_dataset(self, dataset: Any, options: Any = None) -> Any:
        return dataset

    def distribute_datasets_from_function(self, dataset_fn: Callable[..., Any], options: Any = None) -> Any:
        return dataset_fn(InputContext())

    experimental_distribute_datasets_from_function = distribute_datasets_from_function


def local_devices() -> list[str]:
    return [device.name for device in list_logical_devices("GPU") or list_logical_devices("CPU")]


class OneDeviceStrategy(Strategy):
    def __init__(self, device: str) -> None:
        self.extended = StrategyExtended(self, [device])


class MirroredStrategy(Strategy):
    """XLA chooses how to reduce, so `cross_device_ops` changes nothing."""

    def __init__(self, devices: Any = None, cross_device_ops: Any = None) -> None:
        if isinstance(devices, str):
            raise TypeError(f"`devices` must be a list of devices, not {devices!r}")
        self.extended = StrategyExtended(self, devices or local_devices())
        if len({device.partition("/device:")[0] for device in self.extended._devices}) > 1:
            raise unsupported("a MirroredStrategy over several tasks; use MultiWorkerMirroredStrategy")


class TPUStrategyV2(Strategy):
    """Mirrors over this host's accelerators, or without any over its logical CPUs."""

    def __init__(
        self,
        tpu_cluster_resolver: Any = None,
        experimental_device_assignment: Any = None,
        experimental_spmd_xla_partitioning: bool = False,
    ) -> None:
        if experimental_device_assignment is not None or experimental_spmd_xla_partitioning:
            raise unsupported("a device assignment, or splitting one replica over several TPU cores")
        if not resolvers.has_tpu():
            logging.getLogger("tensorflow").warning("No TPU found. TPUStrategy runs on %s.", local_devices())
        self.cluster_resolver, self.extended = tpu_cluster_resolver, _OneHost(self, local_devices())


class _OneHost(StrategyExtended):
    num_hosts = steps_per_run = 1
    num_replicas_per_host = property(lambda self: len(self._devices))


class TPUStrategy(TPUStrategyV2):
    def __init__(self, tpu_cluster_resolver: Any = None, device_assignment: Any = None) -> None:
        super().__init__(tpu_cluster_resolver, device_assignment)


class TPUStrategyV1(TPUStrategyV2):
    """`steps_per_run` only saves trips to the host."""

    def __init__(
        self, tpu_cluster_resolver: Any = None, steps_per_run: Any = None, device_assignment: Any = None
    ) -> None:
        super().__init__(tpu_cluster_resolver, device_assignment)


class CollectiveAllReduceStrategy(Strategy):
    """Waits for all the workers of the cluster. Of the options, only the timeout applies."""

    def __init__(self, cluster_resolver: Any = None, communication_options: Any = None) -> None:
        self._join(cluster_resolver, getattr(communication_options, "timeout_seconds", None), None)

    def _join(self, resolver: Any, timeout: float | None, devices: list[str] | None) -> None:
        self.cluster_resolver = resolver = resolver or resolvers.TFConfigClusterResolver()
        addresses, index = resolvers.training_tasks(resolver)
        devices = devices or local_devices()
        if len(addresses) > 1:
            counts = workers.join(addresses, index, timeout).numbers("a strategy", len(devices))
            if len(set(counts)) > 1:
                raise ValueError(
                    f"Every worker must have the same number of devices, but they have {counts}."
                )
        self.extended = StrategyExtended(self, devices, index, max(len(addresses), 1))


class _CollectiveAllReduceStrategyExperimental(CollectiveAllReduceStrategy):
    def __init__(self, communication: Any = None, cluster_resolver: Any = None) -> None:
        super().__init__(cluster_resolver)


class ParameterServerStrategy(Strategy):
    """Libraries ask `isinstance` about this class, which therefore exists, but has no instances."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise parameter_server_refusal("ParameterServerStrategy")


class CentralStorageStrategy(Strategy):
    def __init__(self, compute_devices: Any = None, parameter_device: Any = None) -> None:
        raise unsupported("CentralStorageStrategy; MirroredStrategy trains to the same weights")
