"""Distributed datasets. Underneath is a plain dataset of tuples, with an item for each replica."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math, sparse
from tfcompat.framework import context, dtypes, errors, nest, scopes
from tfcompat.framework.composite import CompositeTensor, TypeSpec
from tfcompat.framework.locations import unsupported
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.framework.static_values import constant_value
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.ops.datasets.base import INFINITE
from tfcompat.pipelines.datasets import dataset_v1
from tfcompat.pipelines.datasets import nest as data_nest
from tfcompat.pipelines.datasets.arguments import int64
from tfcompat.pipelines.datasets.dataset import DatasetV2
from tfcompat.pipelines.datasets.iterators import get_next_as_optional
from tfcompat.pipelines.datasets.options import AutoShardPolicy
from tfcompat.training.distribute.values import PerReplica, PerReplicaSpec

_KEEP_ENDLESS = ("Batch", "PaddedBatch", "Map", "ParallelMap", "Prefetch", "Shuffle", "Rebatch", "AutoShard")


def _joined(items: tuple[Any, ...], wrap: Any = PerReplica) -> Any:
    return items[0] if len(items) == 1 else data_nest.map_structure(lambda *parts: wrap(parts), *items)


def _joined_specs(specs: tuple[Any, ...]) -> Any:
    return _joined(specs, lambda parts: PerReplicaSpec(*parts))


class _Optional(CompositeTensor):
    def __init__(self, optional: Any) -> None:
        self._plain, self.has_value = optional, optional.has_value
        self.element_spec = _joined_specs(optional.element_spec)

    def get_value(self, name: str | None = None) -> Any:
        return _joined(self._plain.get_value(name))

    @property
    def _type_spec(self) -> _OptionalSpec:
        return _OptionalSpec(self._plain._type_spec)


class DistributedIterator(CompositeTensor):
    def __init__(self, iterator: Any) -> None:
        self._plain = iterator

    element_spec = property(lambda self: _joined_specs(self._plain.element_spec))
    output_types = property(lambda self: self._plain.output_types[0])
    output_shapes = property(lambda self: self._plain.output_shapes[0])
    output_classes = property(lambda self: self._plain.output_classes[0])

    def __iter__(self) -> DistributedIterator:
        return self

    def __next__(self) -> Any:
        try:
            return self.get_next()
        except errors.OutOfRangeError:
            raise StopIteration from None

    next = __next__

    def get_next(self, name: str | None = None) -> Any:
        return _joined(self._plain.get_next(name))

    def get_next_as_optional(self) -> _Optional:
        return _Optional(get_next_as_optional(self._plain))

    def _iterate_in_graph(self) -> Any:
        return self.get_next_as_optional

    @property
    def _type_spec(self) -> DistributedIteratorSpec:
        return DistributedIteratorSpec(self._plain._type_spec)


class _WrapperSpec(TypeSpec):
    """Describes a value that wraps one plain composite."""

    def __init__(self, plain_spec: Any) -> None:
        self._plain_spec = plain_spec

    @property
    def _component_specs(self) -> Any:
        return self._plain_spec

    def _serialize(self) -> tuple[Any, ...]:
        return (self._plain_spec,)

    def _to_components(self, value: Any) -> Any:
        return value._plain

    def _from_components(self, components: Any) -> Any:
        return self.value_type(components)


class _OptionalSpec(_WrapperSpec):
    value_type = _Optional


class DistributedIteratorSpec(_WrapperSpec):
    value_type = DistributedIterator


class DistributedIteratorV1(DistributedIterator):
    def __init__(self, dataset: Any, shared_name: str | None = None) -> None:
        self._dataset = dataset
        is_eager = context.executing_eagerly()
        super().__init__(
            iter(dataset) if is_eager else dataset_v1.make_initializable_iterator(dataset, shared_name)
        )

    def initialize(self) -> list[Any]:
        if context.executing_eagerly():
            self._plain = iter(self._dataset)
            return []
        return [self._plain.initializer]

    initializer = property(initialize)


class DistributedDataset:
    def __init__(self, dealt: Any) -> None:
        self._dealt = dealt

    element_spec = property(lambda self: _joined_specs(self._dealt.element_spec))
    cardinality = property(lambda self: self._dealt.cardinality())

    def __iter__(self) -> DistributedIterator:
        return DistributedIterator(iter(self._dealt))

    def _iterate_in_graph(self) -> Any:
        return iter(self)._iterate_in_graph()

    def reduce(self, initial_state: Any, reduce_func: Any) -> Any:
        from tfcompat.builders import control

        def step(_: Any, state: Any) -> Any:
            element = iterator.get_next_as_optional()
            found = element.has_value()
            return found, control.cond(found, lambda: reduce_func(state, element.get_value()), lambda: state)

        iterator = iter(self)
        return control.while_loop(lambda found, _: found, step, (True, initial_state))[1]

    def _make_iterator(self) -> DistributedIteratorV1:
        return DistributedIteratorV1(self._dealt)

    def make_initializable_iterator(self, shared_name: str | None = None) -> DistributedIteratorV1:
        if context.executing_eagerly():
            raise ValueError(
                "Cannot create initializable iterator in Eager mode. Please use `iter()` instead."
            )
        return DistributedIteratorV1(self._dealt, shared_name)

    def make_one_shot_iterator(self) -> DistributedIterator:
        return DistributedIterator(dataset_v1.make_one_shot_iterator(self._dealt))


def _with_batch(spec: Any, size: Any) -> Any:
    """`size` turns each dense component's static batch size into its new one."""

    def resized(x: Any) -> Any:
        if not isinstance(x, TensorSpec) or not x.shape.sizes:
            return x
        return TensorSpec([size(x.shape.sizes[0]), *x.shape.sizes[1:]], x.dtype)

    return data_nest.map_structure(resized, spec)


def _require_dataset(dataset: Any) -> None:
    if not isinstance(dataset, DatasetV2):
        raise TypeError(f"A distributed dataset is made from a tf.data.Dataset, not from {dataset!r}")


def _is_endless(dataset: Any) -> bool:
    if context.executing_eagerly():
        return int(dataset.cardinality()) == INFINITE
    op = getattr(dataset._variant_tensor, "op", None)
    while op is not None and op.type.startswith(_KEEP_ENDLESS):
        op = op.inputs[0].op
    count = constant_value(op.inputs[1]) if op is not None and op.type == "RepeatDataset" else None
    return count is not None and count < 0


def dealt(dataset: Any, replicas: int, workers: int = 1, pads: bool = True, is_even: bool = False) -> Any:
    """Unless the input `is_even`, a replica may get an empty batch, so the batch size is not static."""
    _require_dataset(dataset)
    spec = dataset.element_spec
    is_even = is_even or replicas * workers == 1 or _is_endless(dataset)
    pads = pads and all(getattr(x, "shape", None) != () for x in data_nest.flatten(spec))
    spec = _with_batch(spec, lambda _: None) if pads and not is_even else spec
    options = {"replicas": replicas, "pads": pads, "across_workers": workers > 1 and not is_even}
    return dataset._then("DealDataset", spec=(spec,) * replicas, **options)


def dealt_dataset(dataset: Any, extended: Any) -> DistributedDataset:
    return DistributedDataset(dealt(dataset, len(extended._devices), extended._workers))


def _piece(value: Any, index: Any, count: int) -> Any:
    if isinstance(value, SparseTensor):
        shape = value.dense_shape
        size = (shape[0] + count - 1) // count
        start = array.concat([[math.minimum(index * size, shape[0])], array.zeros_like(shape[1:])], 0)
        return sparse.sparse_slice(value, start, array.concat([[size], shape[1:]], 0))
    rows = value.nrows() if hasattr(value, "nrows") else array.shape(value, out_type=dtypes.int64)[0]
    size = (math.cast(rows, dtypes.int64) + count - 1) // count
    return value[index * size : (index + 1) * size]


def _rebatched(dataset: Any, count: int) -> Any:
    specs = data_nest.flatten(dataset.element_spec)
    if any(getattr(x, "shape", None) == () for x in specs):
        raise ValueError(
            f"Input shape should have at least one dimension, in {dataset.element_spec}."
            " Perhaps your input dataset is not batched?"
        )
    if all(isinstance(x, TensorSpec) for x in specs):
        spec = _with_batch(dataset.element_spec, lambda n: n // count if n and not n % count else None)
        return dataset._then("RebatchDataset", int64(count, "num_replicas"), spec=spec)

    def pieces(*batch: Any) -> Any:
        whole = batch if type(dataset.element_spec) is tuple else batch[0]
        return DatasetV2.range(count).map(lambda i: nest.map_structure(lambda x: _piece(x, i, count), whole))

    return dataset.flat_map(pieces)


def auto_shard_dataset(dataset: Any, num_shards: Any, index: Any, num_replicas_in_sync: Any = None) -> Any:
    options = dataset.options().experimental_distribute
    if not options.auto_shard or options.auto_shard_policy is AutoShardPolicy.OFF:
        return dataset
    if options.auto_shard_policy is AutoShardPolicy.HINT:
        raise unsupported("AutoShardPolicy.HINT; shard the dataset in distribute_datasets_from_function")
    policy = int(options.auto_shard_policy)
    shard = int64(num_shards, "num_workers"), int64(index, "index")
    return dataset._then("AutoShardDataset", *shard, auto_shard_policy=policy)


def split_dataset(dataset: Any, extended: Any) -> DistributedDataset:
    """Its batches are global: each is split among all the replicas."""
    _require_dataset(dataset)
    replicas, workers = len(extended._devices), extended._workers
    with scopes.colocate_with(None, ignore_existing=True):
        if replicas * workers > 1:
            dataset = _rebatched(dataset, replicas * workers)
        if workers > 1:
            dataset = auto_shard_dataset(dataset, workers, extended._worker)
        return DistributedDataset(dealt(dataset, replicas, workers, is_even=workers == 1))
