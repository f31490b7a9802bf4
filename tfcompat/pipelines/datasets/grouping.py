"""Transformations that group elements by a key."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfcompat.builders import array, checks, math
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import constant, convert
from tfcompat.framework.scopes import control_dependencies
from tfcompat.framework.shapes import as_shape
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.pipelines.datasets import nest, structure
from tfcompat.pipelines.datasets.dataset import DatasetSpec
from tfcompat.pipelines.datasets.functions import Function, stateful_function
from tfcompat.pipelines.datasets.transforms import Transformation

_KEY = TensorSpec([], dtypes.int64)


def _integer_function(func: Callable[..., Any], spec: Any, name: str) -> Function:
    function = Function(lambda *args: convert(func(*args), dtypes.int64), spec, name)
    if not function.returns_scalar(dtypes.int64):
        raise ValueError(f"`{name}` must return a single tf.int64 scalar tensor, not {function.output_spec}.")
    return function


def group_by_window(
    key_func: Callable[..., Any],
    reduce_func: Callable[..., Any],
    window_size: Any = None,
    window_size_func: Any = None,
) -> Transformation:
    if (window_size is None) == (window_size_func is None):
        raise ValueError("Must pass either window_size or window_size_func.")

    def apply(dataset: Any) -> Any:
        key = _integer_function(key_func, dataset.element_spec, "key_func")
        reduce = Function(
            lambda key, window: reduce_func(key, dataset._of_this_version(window)),
            (_KEY, DatasetSpec(dataset.element_spec)),
            "reduce_func",
        )
        if not isinstance(reduce.output_spec, DatasetSpec):
            raise TypeError("`reduce_func` must return a `Dataset` object.")
        size = _integer_function(window_size_func or (lambda _: window_size), _KEY, "window_size_func")
        functions = {"key_func": key, "reduce_func": reduce, "window_size_func": size}
        return dataset._then(
            "GroupByWindowDataset", *functions.values(), spec=reduce.output_spec.element_spec, **functions
        )

    return apply


class Reducer:
    def __init__(self, init_func: Any, reduce_func: Any, finalize_func: Any) -> None:
        self.init_func, self.reduce_func, self.finalize_func = init_func, reduce_func, finalize_func


def group_by_reducer(key_func: Callable[..., Any], reducer: Reducer) -> Transformation:
    def apply(dataset: Any) -> Any:
        key = dataset._function(key_func, "key_func")
        if not key.returns_scalar(dtypes.int64):
            raise ValueError(f"`key_func` must return a single tf.int64 tensor. Got {key.output_spec}")
        init = Function(reducer.init_func, _KEY, "init_func")
        reduce, state = stateful_function(
            reducer.reduce_func, init.output_spec, dataset.element_spec, "reduce_func"
        )
        finalize = Function(reducer.finalize_func, state, "finalize_func")
        functions = {"key_func": key, "init_func": init, "reduce_func": reduce, "finalize_func": finalize}
        return dataset._then(
            "GroupByReducerDataset", *functions.values(), spec=finalize.output_spec, **functions
        )

    return apply


def bucket_by_sequence_length(
    element_length_func: Callable[..., Any],
    bucket_boundaries: Sequence[int],
    bucket_batch_sizes: Sequence[int],
    padded_shapes: Any = None,
    padding_values: Any = None,
    pad_to_bucket_boundary: bool = False,
    no_padding: bool = False,
    drop_remainder: Any = False,
) -> Transformation:
    if len(bucket_batch_sizes) != len(bucket_boundaries) + 1:
        raise ValueError("len(bucket_batch_sizes) must equal len(bucket_boundaries) + 1")
    batch_sizes: Any = constant(bucket_batch_sizes, dtypes.int64, name="bucket_by_seq_length/Const")
    boundaries = np.array(list(bucket_boundaries), np.int64)

    def bucket_of(*element: Any) -> Any:
        length = math.cast(element_length_func(*element), dtypes.int64)
        return math.reduce_sum(math.cast(math.less_equal(boundaries, length), dtypes.int64))

    def padded_length(bucket: Any) -> Any:
        message = "When pad_to_bucket_boundary=True, elements must have length < max(bucket_boundaries)."
        with control_dependencies([checks.Assert(math.less(bucket, len(boundaries)), [message])]):
            return array.gather(boundaries - 1, bucket)

    def batch(bucket: Any, window: Any) -> Any:
        size = batch_sizes[bucket]
        if no_padding:
            return window.batch(size, drop_remainder)
        spec, length = window.element_spec, padded_length(bucket) if pad_to_bucket_boundary else None
        shapes = nest.map_structure_up_to(
            spec,
            lambda shape: [length if n is None else n for n in as_shape(shape).as_list()],
            structure.legacy(spec, "shapes") if padded_shapes is None else padded_shapes,
        )
        return window.padded_batch(size, shapes, padding_values, drop_remainder)

    return group_by_window(bucket_of, batch, window_size_func=lambda bucket: batch_sizes[bucket])
