"""The sources, transformations and tables of datasets that TensorFlow 2 added."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tfcompat.builders import array, lookup, math
from tfcompat.builders.lookup.buckets import FastHashSpec, IdTableWithHashBuckets
from tfcompat.builders.lookup.initializers import KeyValueTensorInitializer
from tfcompat.builders.ragged import RaggedTensor, RaggedTensorSpec
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.static_values import constant_value
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.pipelines.datasets import nest, structure
from tfcompat.pipelines.datasets.arguments import int64
from tfcompat.pipelines.datasets.dataset import DatasetV2, VariantDataset
from tfcompat.pipelines.datasets.transforms import Transformation

SHARD_HINT = -1


def _element(parts: tuple[Any, ...], spec: Any) -> Any:
    """What was spread over the arguments of a mapped function."""
    return parts if type(spec) is tuple else parts[0]


def assert_cardinality(expected_cardinality: Any) -> Transformation:
    return lambda dataset: dataset._then(
        "AssertCardinalityDataset", int64(expected_cardinality, "cardinality")
    )


def at(dataset: DatasetV2, index: Any) -> Any:
    flat = raw.GetElementAtIndex(dataset._variant_tensor, int64(index, "index"), **dataset._flat_structure)
    return structure.from_compatible_tensor_list(dataset.element_spec, flat)


def from_list(elements: Sequence[Any], name: str | None = None) -> Any:
    if not isinstance(elements, list) or not elements:
        raise ValueError("Invalid `elements`. `elements` must be a list that is not empty.")
    singles = [DatasetV2.from_tensors(element) for element in elements]
    while len(singles) > 1:  # In pairs, so that a long list does not make a deep chain.
        joined = [first.concatenate(second) for first, second in zip(singles[::2], singles[1::2])]
        singles = joined + singles[2 * len(joined) :]
    return singles[0]


def pad_to_cardinality(cardinality: Any, mask_key: str = "valid") -> Transformation:
    def zeros(spec: Any) -> Any:
        if not isinstance(spec, TensorSpec) or not spec.shape.is_fully_defined():
            raise ValueError(f"`pad_to_cardinality` needs tensors of known shapes, but got {spec}.")
        return array.zeros(spec.shape, spec.dtype)

    def apply(dataset: Any) -> Any:
        if not isinstance(dataset.element_spec, Mapping):
            raise ValueError("`pad_to_cardinality` only works on datasets of dictionaries.")
        length = constant_value(dataset.cardinality())
        if length is not None and length < 0:
            raise ValueError("The dataset passed into `pad_to_cardinality` must have a known cardinality.")
        if length is not None and length > cardinality:
            raise ValueError(f"The dataset has {length} elements, which is more than {cardinality}.")
        filler = {**nest.map_structure(zeros, dataset.element_spec), mask_key: False}
        missing = math.maximum(int64(cardinality, "cardinality") - dataset.cardinality(), 0)
        marked = dataset.map(lambda element: {**element, mask_key: True})
        return marked.concatenate(DatasetV2.from_tensors(filler).repeat(missing))

    return apply


def dense_to_ragged_batch(
    batch_size: Any, drop_remainder: Any = False, row_splits_dtype: Any = dtypes.int64
) -> Transformation:
    """A tensor whose shape is known in full is batched as usual."""

    def ragged_spec(spec: Any) -> Any:
        if not isinstance(spec, TensorSpec) or spec.shape.rank is None or spec.shape.is_fully_defined():
            return spec
        depth = max(axis for axis, size in enumerate(spec.shape.as_list()) if size is None)
        return RaggedTensorSpec(spec.shape, spec.dtype, depth, row_splits_dtype)

    def as_spec(spec: Any, x: Any) -> Any:
        if isinstance(x, RaggedTensor) or not getattr(spec, "ragged_rank", 0):
            return x
        return RaggedTensor.from_tensor(x, ragged_rank=spec.ragged_rank, row_splits_dtype=row_splits_dtype)

    def apply(dataset: Any) -> Any:
        spec = nest.map_structure(ragged_spec, dataset.element_spec)
        packed = dataset.map(
            lambda *parts: structure.to_tensor_list(
                spec, nest.map_structure(as_spec, spec, _element(parts, spec))
            )
        )
        return VariantDataset(packed._variant_tensor, spec, [packed]).batch(batch_size, drop_remainder)

    return apply


def rebatch(batch_size: Any, drop_remainder: Any = False) -> Transformation:
    def apply(dataset: Any) -> Any:
        sizes, drop = int64(batch_size, "batch_size"), convert(drop_remainder, dtypes.bool)
        if sizes.shape.rank not in (None, 0, 1):
            raise ValueError(f"`batch_size` must be a scalar or a vector, but has shape {sizes.shape}.")
        known, parts = constant_value(sizes), nest.flatten(dataset.element_spec)
        size = None
        if known is not None and len(np.unique(known)) == 1 and known.flat[0] > 0:
            size = int(known.flat[0])
            before = [x.shape[:1].as_list()[0] for x in parts if getattr(x, "shape", None)]
            if not constant_value(drop) and not any(n is not None and n % size == 0 for n in before):
                size = None
        spec = structure.batched(structure.unbatched(dataset.element_spec), size)
        if not all(isinstance(part, TensorSpec) for part in parts):  # These have to be packed row by row.
            dataset = dataset.unbatch().batch(1)
        return dataset._then("RebatchDatasetV2", sizes, drop, spec=spec)

    return apply


def _check_scalars(dataset: DatasetV2, count: int) -> None:
    parts = nest.flatten(dataset.element_spec)
    if len(parts) != count or not all(isinstance(x, TensorSpec) and x.shape.rank in (0, None) for x in parts):
        raise ValueError(f"Each element must be {count} scalars, but the dataset has {dataset.element_spec}")


class DatasetInitializer(KeyValueTensorInitializer):
    """Fills a table from a dataset of (key, value) pairs."""

    def __init__(self, dataset: DatasetV2) -> None:
        _check_scalars(dataset, 2)
        self.dataset = dataset
        empty = tuple(array.zeros([0], spec.dtype) for spec in nest.flatten(dataset.element_spec))
        keys, values = dataset.batch(1 << 16).reduce(
            empty, lambda sofar, more: tuple(array.concat(pair, 0) for pair in zip(sofar, more, strict=True))
        )
        super().__init__(keys, values)


def table_from_dataset(
    dataset: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: Any = None,
    hasher_spec: Any = FastHashSpec,
    key_dtype: Any = dtypes.string,
    name: str | None = None,
) -> Any:
    _check_scalars(dataset, 2)
    if num_oov_buckets < 0 or (vocab_size is not None and vocab_size < 1):
        raise ValueError(f"Need num_oov_buckets >= 0 and vocab_size > 0, got {num_oov_buckets}, {vocab_size}")
    if not key_dtype.is_integer and key_dtype != dtypes.string:
        raise TypeError("Only integer and string keys are supported.")
    if default_value is None:
        default_value = "" if dataset.element_spec[1].dtype == dtypes.string else -1
    if vocab_size is not None:
        dataset = dataset.take(vocab_size).apply(assert_cardinality(vocab_size))
    table = lookup.StaticHashTableV1(DatasetInitializer(dataset), default_value, name)
    if num_oov_buckets:
        return IdTableWithHashBuckets(table, num_oov_buckets, hasher_spec, key_dtype=key_dtype)
    return table


def index_table_from_dataset(
    dataset: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: int = -1,
    hasher_spec: Any = FastHashSpec,
    key_dtype: Any = dtypes.string,
    name: str | None = None,
) -> Any:
    pairs = dataset.enumerate().map(lambda index, key: (key, index))
    return table_from_dataset(pairs, num_oov_buckets, vocab_size, default_value, hasher_spec, key_dtype, name)
