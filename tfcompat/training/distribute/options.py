"""Objects that tune how replicas communicate. XLA decides that, so most of them change nothing."""

from __future__ import annotations

import enum
from typing import Any, NamedTuple

from tfcompat.framework.locations import unsupported
from tfcompat.training.distribute import contexts, reductions, values


class InputReplicationMode(enum.Enum):
    PER_WORKER = "PER_WORKER"
    PER_REPLICA = "PER_REPLICA"


class CommunicationImplementation(enum.Enum):
    AUTO = "AUTO"
    RING = "RING"
    NCCL = "NCCL"


class CommunicationOptions:
    def __init__(
        self,
        bytes_per_pack: int = 0,
        timeout_seconds: float | None = None,
        implementation: Any = CommunicationImplementation.AUTO,
    ) -> None:
        if bytes_per_pack < 0 or (timeout_seconds or 0) < 0:
            raise ValueError(f"bytes_per_pack ({bytes_per_pack}) and timeout_seconds must be non-negative")
        self.bytes_per_pack, self.timeout_seconds = bytes_per_pack, timeout_seconds
        name = implementation.upper() if isinstance(implementation, str) else implementation
        self.implementation = CommunicationImplementation(name)


class InputOptions(NamedTuple):
    experimental_fetch_to_device: bool | None = None
    experimental_replication_mode: InputReplicationMode = InputReplicationMode.PER_WORKER
    experimental_place_dataset_on_device: bool = False
    experimental_per_replica_buffer_size: int = 1


class RunOptions(NamedTuple):
    experimental_enable_dynamic_batch_size: bool = True
    experimental_bucketizing_dynamic_shape: bool = False
    experimental_xla_options: Any = None


def require_per_worker(options: InputOptions | None) -> None:
    if options is not None and options.experimental_replication_mode is not InputReplicationMode.PER_WORKER:
        raise unsupported("an input pipeline for each replica (InputReplicationMode.PER_REPLICA)")


class CrossDeviceOps:
    """Reduces within this process."""

    def batch_reduce(self, reduce_op: Any, value_destination_pairs: Any, options: Any = None) -> list[Any]:
        pairs = list(value_destination_pairs)
        totals = reductions.reduced(contexts.as_reduce_op(reduce_op), [value for value, _ in pairs], 1, 1)
        return [self.broadcast(total, place) for total, (_, place) in zip(totals, pairs, strict=True)]

    def reduce(self, reduce_op: Any, per_replica_value: Any, destinations: Any, options: Any = None) -> Any:
        return self.batch_reduce(reduce_op, [(per_replica_value, destinations)])[0]

    def broadcast(self, tensor: Any, destinations: Any) -> Any:
        return values.Mirrored([tensor] * len(values.local_results(destinations)))


class ReductionToOneDevice(CrossDeviceOps):
    def __init__(self, reduce_to_device: Any = None, accumulation_fn: Any = None) -> None:
        if accumulation_fn is not None:
            raise unsupported("ReductionToOneDevice with an accumulation_fn")


class AllReduceCrossDeviceOps(CrossDeviceOps):
    def __init__(
        self,
        all_reduce_alg: str = "nccl",
        num_packs: int = 1,
        agg_small_grads_max_bytes: int = 0,
        agg_small_grads_max_group: int = 10,
    ) -> None:
        if num_packs < 0:
            raise ValueError(f"All-reduce requires num_packs >= 0, but {num_packs} is specified")


class NcclAllReduce(AllReduceCrossDeviceOps):
    def __init__(self, num_packs: int = 1) -> None:
        super().__init__("nccl", num_packs)


class HierarchicalCopyAllReduce(AllReduceCrossDeviceOps):
    def __init__(self, num_packs: int = 1) -> None:
        super().__init__("hierarchical_copy", num_packs)
