"""tf.data.Dataset as TensorFlow 1 has it, with its ways to make iterators."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.framework import context
from tfcompat.framework.emit import raw
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.scopes import colocate_with
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.framework.tensor import EagerTensor, Tensor
from tfcompat.pipelines.datasets import structure
from tfcompat.pipelines.datasets.dataset import DatasetV2
from tfcompat.pipelines.datasets.iterators import Iterator, IteratorV2
from tfcompat.pipelines.datasets.options import Options


def _keeps_state(op: Any) -> bool:
    """An op that only reads, with no handle among its inputs, reads files."""
    return op.op_def.cell is not None or op.op_def.effect not in (None, "read")


def _check_needs_no_state(variant: Tensor) -> None:
    """A one-shot iterator starts by itself, so nothing could feed or initialise such an op in time."""
    pending, seen = [variant.op], {variant.op}
    while pending:
        op = pending.pop()
        is_fed = op.type in ("Placeholder", "PlaceholderV2")
        if is_fed or _keeps_state(op):
            raise ValueError(
                "Failed to create a one-shot iterator for a dataset: `Dataset.make_one_shot_iterator()` does"
                " not support datasets that capture stateful objects. Cannot capture a"
                f" {'placeholder' if is_fed else 'stateful node'} (name:{op.name}, type:{op.type}) by value."
                " Use `Dataset.make_initializable_iterator()` for a"
                " dataset that uses placeholders, variables or lookup tables."
            )
        fresh = {tensor.op for tensor in op.inputs} - seen
        seen |= fresh
        pending += fresh


class DatasetV1(DatasetV2):
    """A subclass supplies `_as_variant_tensor`, and `element_spec` or the three `output_` properties."""

    _is_v1 = True

    def __init__(self) -> None:
        super().__init__(self._as_variant_tensor())

    def _as_variant_tensor(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__}._as_variant_tensor")

    @classmethod
    def _of_this_version(cls, dataset: DatasetV2) -> Any:
        return dataset if isinstance(dataset, DatasetV1) else DatasetV1Adapter(dataset)

    @property
    def element_spec(self) -> Any:
        return structure.convert_legacy_structure(self.output_types, self.output_shapes, self.output_classes)

    output_types = property(lambda self: structure.legacy(self.element_spec, "types"))
    output_shapes = property(lambda self: structure.legacy(self.element_spec, "shapes"))
    output_classes = property(lambda self: structure.legacy(self.element_spec, "classes"))

    def make_one_shot_iterator(self) -> Any:
        if context.executing_eagerly():
            return IteratorV2(self)
        variant = self._variant_tensor  # It may be of another graph, since TensorFlow copies its ops.
        if isinstance(variant, EagerTensor):
            variant = get_default_graph().scopes.body.adopt(variant)
        _check_needs_no_state(variant)
        resource = raw.OneShotIterator(dataset_factory=(variant, self._rewrites()), **self._flat_structure)
        return Iterator(resource, None, self.output_types, self.output_shapes, self.output_classes)

    def make_initializable_iterator(self, shared_name: str | None = None) -> Iterator:
        if context.executing_eagerly():
            raise RuntimeError(
                "dataset.make_initializable_iterator is not supported when eager execution is enabled."
            )
        dataset = self._apply_options()
        resource = raw.IteratorV2(shared_name=shared_name, **self._flat_structure)
        with colocate_with(resource):
            initializer = raw.MakeIterator(dataset._variant_tensor, resource)
        return Iterator(resource, initializer, self.output_types, self.output_shapes, self.output_classes)

    @classmethod
    def from_sparse_tensor_slices(cls, sparse_tensor: Any) -> Any:
        if not isinstance(sparse_tensor, SparseTensor):
            raise TypeError(f"`sparse_tensor` must be a `tf.SparseTensor` object. Was {sparse_tensor}.")
        return cls.from_tensor_slices(sparse_tensor).map(
            lambda row: (row.indices, row.values, row.dense_shape)
        )

    def map_with_legacy_function(self, map_func: Callable[..., Any], num_parallel_calls: Any = None) -> Any:
        return self.map(map_func, num_parallel_calls)

    def filter_with_legacy_function(self, predicate: Callable[..., Any]) -> Any:
        return self.filter(predicate)


class DatasetV1Adapter(DatasetV1):
    def __init__(self, dataset: DatasetV2) -> None:
        self._dataset = dataset
        super().__init__()

    def _as_variant_tensor(self) -> Any:
        return self._dataset._variant_tensor

    @property
    def element_spec(self) -> Any:
        return self._dataset.element_spec

    def _inputs(self) -> list[DatasetV2]:
        return self._dataset._inputs()

    def options(self) -> Options:
        return self._dataset.options()

    def _has_captured_ref(self) -> bool:
        return self._dataset._has_captured_ref()


def make_one_shot_iterator(dataset: DatasetV2) -> Any:
    return DatasetV1._of_this_version(dataset).make_one_shot_iterator()


def make_initializable_iterator(dataset: DatasetV2, shared_name: str | None = None) -> Iterator:
    return DatasetV1._of_this_version(dataset).make_initializable_iterator(shared_name)


def get_structure(dataset_or_iterator: Any) -> Any:
    try:
        return dataset_or_iterator.element_spec
    except AttributeError:
        raise TypeError(
            f"`dataset_or_iterator` must be a Dataset or Iterator, not {type(dataset_or_iterator)}."
        ) from None


def get_legacy_output_types(dataset_or_iterator: Any) -> Any:
    return structure.legacy(get_structure(dataset_or_iterator), "types")


def get_legacy_output_shapes(dataset_or_iterator: Any) -> Any:
    return structure.legacy(get_structure(dataset_or_iterator), "shapes")


def get_legacy_output_classes(dataset_or_iterator: Any) -> Any:
    return structure.legacy(get_structure(dataset_or_iterator), "classes")
