"""contrib.distribute, with the towers and the per-device datasets of 1.12."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.framework import nest
from tfcompat.pipelines.datasets.dataset_v1 import DatasetV1
from tfcompat.training.distribute import contexts, inputs, strategies, values
from tfcompat.training.distribute.extended import full_name


class _Towers(strategies.Strategy):
    """Here a dataset's batches are those of one replica, and what `extended` has now was the strategy's."""

    num_towers = property(lambda self: self.num_replicas_in_sync)
    is_single_tower = property(lambda self: self.num_replicas_in_sync == 1)
    worker_devices = parameter_devices = property(lambda self: list(self.extended.worker_devices))

    def call_for_each_tower(self, fn: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """In 1.12 the optimizer averaged the towers' losses. `run_concurrently` cannot change a result."""
        kwargs.pop("run_concurrently", None)
        with self._averaging_losses():
            return self.extended.call_for_each_replica(fn, args, kwargs)

    def distribute_dataset(self, dataset_fn: Callable[[], Any]) -> PerDeviceDataset:
        return PerDeviceDataset(dataset_fn(), self.extended.worker_devices)

    def make_dataset_iterator(self, dataset: Any) -> Any:
        return inputs.dealt_dataset(dataset, self.extended)._make_iterator()

    def reduce(self, reduce_op: Any = None, value: Any = None, axis: Any = None, **old: Any) -> Any:
        """1.12 took a VariableAggregation, the value and its destinations."""
        how, places = old.pop("aggregation", reduce_op), old.pop("destinations", axis)
        if old:
            raise TypeError(f"reduce() got an unexpected keyword argument {next(iter(old))!r}")
        if isinstance(how, str | contexts.ReduceOp):
            return super().reduce(how, value, axis)
        return self.batch_reduce(how, [(value, places)])[0]

    def batch_reduce(self, aggregation: Any, value_destination_pairs: Any) -> list[Any]:
        if aggregation.name in ("ONLY_FIRST_REPLICA", "ONLY_FIRST_TOWER"):
            return [self.broadcast(self.unwrap(value)[0], place) for value, place in value_destination_pairs]
        return self.extended.batch_reduce_to(aggregation.name, value_destination_pairs)

    def broadcast(self, tensor: Any, destinations: Any = None) -> Any:
        return self.extended.broadcast_to(tensor, destinations)

    def update(self, var: Any, fn: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        group = kwargs.pop("grouped", True)
        return self.extended.update(var, fn, args, kwargs, group)

    def read_var(self, v: Any) -> Any:
        return self.extended.read_var(v)

    def value_container(self, value: Any) -> Any:
        return self.extended.value_container(value)


def _gpus(count: int) -> list[str]:
    return [f"/device:GPU:{index}" for index in range(count)] or ["/device:CPU:0"]


class OneDeviceStrategy(_Towers, strategies.OneDeviceStrategy):
    pass


class MirroredStrategy(_Towers, strategies.MirroredStrategy):
    """With one process there is nothing for `auto_shard_dataset` to shard."""

    def __init__(
        self,
        devices: Any = None,
        num_gpus: int | None = None,
        num_gpus_per_worker: int | None = None,
        cross_device_ops: Any = None,
        auto_shard_dataset: bool = False,
        cross_tower_ops: Any = None,
        prefetch_on_device: Any = None,
    ) -> None:
        given = [x for x in (devices, num_gpus, num_gpus_per_worker) if x is not None]
        if len(given) > 1:
            raise ValueError("Must only specify one of `devices`, `num_gpus` and `num_gpus_per_worker`.")
        super().__init__(_gpus(given[0]) if given and devices is None else devices)


class CollectiveAllReduceStrategy(_Towers, strategies.CollectiveAllReduceStrategy):
    def __init__(self, num_gpus_per_worker: int = 0, communication: Any = None) -> None:
        self._join(None, None, _gpus(num_gpus_per_worker))


class PerDevice(values.PerReplica):
    """Knows the device of each part."""

    def __init__(self, index: dict[str, Any]) -> None:
        super().__init__(list(index.values()))
        self.devices = [full_name(device) for device in index]


def select_device(device: str, structured: Any) -> Any:
    def select(x: Any) -> Any:
        if not isinstance(x, values.DistributedValues):
            return x
        devices = x.devices if isinstance(x, PerDevice) else [full_name(part.device) for part in x.values]
        if full_name(device) not in devices:
            raise ValueError(f"Device {device} not found in {devices}")
        return x.values[devices.index(full_name(device))]

    return nest.map_structure(select, structured)


class PerDeviceDataIterator:
    def __init__(self, iterator: Any, devices: list[str]) -> None:
        self._iterator, self._devices = iterator, devices

    initializer = property(lambda self: self._iterator.initializer)

    def get_next(self, name: str | None = None) -> Any:
        items = self._iterator.get_next(name)
        if len(items) == 1:
            return items[0]
        return nest.map_structure(
            lambda *parts: PerDevice(dict(zip(self._devices, parts, strict=True))), *items
        )


class PerDeviceDataset:
    """Deals elements to the devices in turn, and ends when one would go without."""

    def __init__(self, dataset: Any, devices: Any, prefetch_on_device: Any = None) -> None:
        self._devices = list(devices)
        self._dealt = DatasetV1._of_this_version(inputs.dealt(dataset, len(self._devices), pads=False))

    def make_one_shot_iterator(self) -> PerDeviceDataIterator:
        return PerDeviceDataIterator(self._dealt.make_one_shot_iterator(), self._devices)

    def make_initializable_iterator(self) -> PerDeviceDataIterator:
        return PerDeviceDataIterator(self._dealt.make_initializable_iterator(), self._devices)
