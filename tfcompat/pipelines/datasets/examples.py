"""Pipelines from files of Example protos to batches of features."""

from __future__ import annotations

from typing import Any

from tfcompat.framework import dtypes
from tfcompat.framework.sparse_tensor import SparseTensorSpec
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.pipelines import parsing
from tfcompat.pipelines.datasets import structure, transforms
from tfcompat.pipelines.datasets.dataset import DatasetV2, VariantDataset
from tfcompat.pipelines.datasets.readers import TFRecordDatasetV1
from tfcompat.pipelines.datasets.recipes import as_v1, shuffled_epochs
from tfcompat.pipelines.datasets.transforms import Transformation


def parse_example_dataset(
    features: Any, num_parallel_calls: Any = 1, deterministic: Any = None
) -> Transformation:
    if features is None:
        raise ValueError(f"Missing: features was {features}")

    def apply(dataset: Any) -> Any:
        if not structure.are_compatible(dataset.element_spec, TensorSpec([None], dtypes.string)):
            raise TypeError("Input dataset should be a dataset of vectors of strings")
        parsed = dataset.map(lambda records: parsing.parse_example(records, features), num_parallel_calls)
        rows = dataset.element_spec.shape[:1]
        spec = {  # A sparse feature keeps the size of the batch too.
            key: SparseTensorSpec(rows.concatenate(x.shape[1:]), x.dtype)
            if isinstance(x, SparseTensorSpec)
            else x
            for key, x in parsed.element_spec.items()
        }
        return VariantDataset(parsed._variant_tensor, spec, [parsed])

    return apply


def make_batched_features_dataset_v2(
    file_pattern: Any,
    batch_size: Any,
    features: Any,
    reader: Any = TFRecordDatasetV1,
    label_key: Any = None,
    reader_args: Any = None,
    num_epochs: Any = None,
    shuffle: bool = True,
    shuffle_buffer_size: Any = 10000,
    shuffle_seed: Any = None,
    prefetch_buffer_size: Any = None,
    reader_num_threads: Any = None,
    parser_num_threads: Any = None,
    sloppy_ordering: bool = False,
    drop_final_batch: bool = False,
) -> Any:
    if isinstance(reader, type) and not issubclass(reader, DatasetV2):
        raise TypeError("The `reader` argument must return a `Dataset` object. `tf.ReaderBase` is not one.")
    if label_key and label_key not in features:
        raise ValueError(f"The `label_key` provided ({label_key!r}) must be one of the `features` keys.")
    files = DatasetV2.list_files(file_pattern, shuffle, shuffle_seed)
    threads = 1 if reader_num_threads is None else reader_num_threads
    dataset = files.apply(
        transforms.parallel_interleave(
            lambda name: reader(name, *(reader_args or ())), threads, sloppy=sloppy_ordering
        )
    )
    if structure.legacy(dataset.element_spec, "types") == (dtypes.string, dtypes.string):
        dataset = dataset.map(lambda key, record: record)
    dataset = shuffled_epochs(dataset, num_epochs, shuffle, shuffle_buffer_size, shuffle_seed)
    dataset = dataset.batch(batch_size, drop_final_batch or num_epochs is None)
    dataset = dataset.apply(
        parse_example_dataset(features, 2 if parser_num_threads is None else parser_num_threads)
    )
    if label_key:
        dataset = dataset.map(lambda parsed: (parsed, parsed.pop(label_key)))
    return dataset.prefetch(prefetch_buffer_size)


make_batched_features_dataset_v1 = as_v1(make_batched_features_dataset_v2)


def read_batch_features(
    file_pattern: Any,
    batch_size: Any,
    features: Any,
    reader: Any = TFRecordDatasetV1,
    reader_args: Any = None,
    randomize_input: bool = True,
    num_epochs: Any = None,
    capacity: Any = 10000,
) -> Any:
    dataset = make_batched_features_dataset_v1(
        file_pattern, batch_size, features, reader, None, reader_args, num_epochs, randomize_input, capacity
    )
    return dataset.make_one_shot_iterator().get_next()
