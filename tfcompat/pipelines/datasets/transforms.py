"""The transformations for `Dataset.apply` that are one op each, and the consumers of whole datasets."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import device as on_device
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.sparse_tensor import SparseTensorSpec
from tfcompat.framework.static_values import constant_value_as_shape
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.pipelines.datasets import arguments, structure
from tfcompat.pipelines.datasets.arguments import int64
from tfcompat.pipelines.datasets.arguments import optional_param_to_tensor as optional
from tfcompat.pipelines.datasets.dataset import DatasetV2
from tfcompat.pipelines.datasets.functions import stateful_function

Transformation: TypeAlias = Callable[[Any], Any]


def unbatch() -> Transformation:
    return lambda dataset: dataset.unbatch()


def enumerate_dataset(start: Any = 0) -> Transformation:
    return lambda dataset: dataset.enumerate(start)


def ignore_errors(log_warning: bool = False) -> Transformation:
    return lambda dataset: dataset._then("IgnoreErrorsDataset", log_warning=log_warning)


def unique() -> Transformation:
    def apply(dataset: Any) -> Any:
        if structure.legacy(dataset.element_spec, "types") not in (dtypes.int32, dtypes.int64, dtypes.string):
            raise TypeError("`unique()` takes elements of one int32, int64 or string component.")
        return dataset._then("UniqueDataset")

    return apply


def take_while(predicate: Callable[..., Any]) -> Transformation:
    def apply(dataset: Any) -> Any:
        function = dataset._predicate(predicate, "take_while")
        return dataset._then("TakeWhileDataset", function, predicate=function)

    return apply


def shuffle_and_repeat(buffer_size: Any, count: Any = None, seed: Any = None) -> Transformation:
    def apply(dataset: Any) -> Any:
        size, epochs = int64(buffer_size, "buffer_size"), optional("count", count, -1)
        return dataset._then("ShuffleAndRepeatDataset", size, *arguments.get_seed(seed), epochs)

    return apply


def map_and_batch(
    map_func: Callable[..., Any],
    batch_size: Any,
    num_parallel_batches: Any = None,
    drop_remainder: Any = False,
    num_parallel_calls: Any = None,
) -> Transformation:
    if num_parallel_batches is not None and num_parallel_calls is not None:
        raise ValueError(
            "The `num_parallel_batches` and `num_parallel_calls` arguments are mutually exclusive."
        )
    if num_parallel_calls is None:
        num_parallel_calls = batch_size if num_parallel_batches is None else batch_size * num_parallel_batches

    def apply(dataset: Any) -> Any:
        function = dataset._function(map_func, "map_and_batch")
        size, calls = int64(batch_size, "batch_size"), int64(num_parallel_calls, "num_parallel_calls")
        drop = convert(drop_remainder, dtypes.bool, "drop_remainder")
        spec = structure.batched(function.output_spec, arguments.static_batch_size(size, drop))
        return dataset._then(
            "MapAndBatchDataset",
            function,
            size,
            calls,
            drop,
            f=function,
            spec=spec,
            preserve_cardinality=True,
        )

    return apply


def parallel_interleave(
    map_func: Callable[..., Any],
    cycle_length: Any,
    block_length: Any = 1,
    sloppy: Any = False,
    buffer_output_elements: Any = None,
    prefetch_input_elements: Any = None,
) -> Transformation:
    def apply(dataset: Any) -> Any:
        function, keywords = dataset._expanding(map_func, "parallel_interleave")
        return dataset._then(
            "ParallelInterleaveDataset",
            function,
            int64(cycle_length, "cycle_length"),
            int64(block_length, "block_length"),
            convert(sloppy, dtypes.bool, "sloppy"),
            optional("buffer_output_elements", buffer_output_elements, 2 * block_length),
            optional("prefetch_input_elements", prefetch_input_elements, 2 * abs(cycle_length)),
            **keywords,
        )

    return apply


def scan(initial_state: Any, scan_func: Callable[..., Any]) -> Transformation:
    def new_state(spec: Any) -> Any:
        if not (isinstance(spec, tuple) and len(spec) == 2):
            raise TypeError(
                "The scan function must return a pair comprising the new state and the output value."
            )
        return spec[0]

    def apply(dataset: Any) -> Any:
        with name_scope("initial_state"):
            state = structure.normalize_element(initial_state)
        function, spec = stateful_function(
            scan_func, structure.type_spec_from_value(state), dataset.element_spec, "scan", new_state
        )
        flat = structure.to_tensor_list(spec, state)
        return dataset._then(
            "ScanDataset", flat, function, f=function, spec=function.output_spec[1], preserve_cardinality=True
        )

    return apply


def dense_to_sparse_batch(batch_size: Any, row_shape: Any) -> Transformation:
    def apply(dataset: Any) -> Any:
        if not isinstance(dataset.element_spec, TensorSpec):
            raise TypeError(f"dense_to_sparse_batch takes a single component, not {dataset.element_spec}.")
        shape = arguments.partial_shape_to_tensor(row_shape)
        spec = SparseTensorSpec(constant_value_as_shape(shape), dataset.element_spec.dtype)._batch(None)
        return dataset._then("DenseToSparseBatchDataset", batch_size, shape, spec=spec)

    return apply


def prefetch_to_device(device: Any, buffer_size: Any = None) -> Transformation:
    return lambda dataset: dataset.apply(copy_to_device(device)).prefetch(buffer_size)


def copy_to_device(target_device: Any, source_device: Any = "/cpu:0") -> Transformation:
    """The devices are validated like any others. An element reaches its device when a step takes it."""

    def apply(dataset: Any) -> Any:
        for name in (source_device, target_device):
            with on_device(name):
                dataset = dataset._then("ModelDataset")
        return dataset

    return apply


def cardinality(dataset: DatasetV2) -> Any:
    return raw.DatasetCardinality(dataset._variant_tensor)


def get_single_element(dataset: DatasetV2) -> Any:
    if not isinstance(dataset, DatasetV2):
        raise TypeError("`dataset` must be a `tf.data.Dataset` object.")
    flat = raw.DatasetToSingleElement(dataset._variant_tensor, **dataset._flat_structure)
    return structure.from_compatible_tensor_list(dataset.element_spec, flat)


class TFRecordWriter:
    def __init__(self, filename: Any, compression_type: Any = None) -> None:
        self._filename = convert(arguments.paths(filename), dtypes.string, "filename")
        self._compression_type = optional("compression_type", compression_type, "", dtypes.string)

    def write(self, dataset: DatasetV2) -> Any:
        if not isinstance(dataset, DatasetV2):
            raise TypeError("`dataset` must be a `tf.data.Dataset` object.")
        if not structure.are_compatible(dataset.element_spec, TensorSpec([], dtypes.string)):
            raise TypeError(f"`dataset` must produce scalar strings, not {dataset.element_spec}")
        return raw.DatasetToTFRecord(dataset._variant_tensor, self._filename, self._compression_type)
