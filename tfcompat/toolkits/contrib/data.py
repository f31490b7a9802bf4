"""What contrib.data has beyond tf.data.experimental."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import array
from tfcompat.framework.shapes import as_shape
from tfcompat.pipelines.datasets import nest, structure, transforms
from tfcompat.pipelines.datasets.arguments import int64
from tfcompat.pipelines.datasets.dataset import DatasetV2
from tfcompat.pipelines.datasets.grouping import Reducer
from tfcompat.pipelines.datasets.transforms import Transformation


def batch_and_drop_remainder(batch_size: Any) -> Transformation:
    return lambda dataset: dataset.batch(batch_size, drop_remainder=True)


def padded_batch_and_drop_remainder(
    batch_size: Any, padded_shapes: Any, padding_values: Any = None
) -> Transformation:
    return lambda dataset: dataset.padded_batch(
        batch_size, padded_shapes, padding_values, drop_remainder=True
    )


def sloppy_interleave(
    map_func: Callable[..., Any], cycle_length: Any, block_length: Any = 1
) -> Transformation:
    return transforms.parallel_interleave(map_func, cycle_length, block_length, sloppy=True)


def sliding_window_batch(
    window_size: Any, stride: Any = None, window_shift: Any = None, window_stride: Any = 1
) -> Transformation:
    """`stride` is the older name for `window_shift`."""
    if stride is not None and window_shift is not None:
        raise ValueError("Cannot specify both `stride` and `window_shift`")
    shift = next(x for x in (window_shift, stride, 1) if x is not None)

    def apply(dataset: Any) -> Any:
        size, step = int64(window_size, "window_size"), int64(window_stride, "window_stride")
        spec = structure.batched(dataset.element_spec, None)
        return dataset._then("SlidingWindowDataset", size, int64(shift, "window_shift"), step, spec=spec)

    return apply


def assert_element_shape(expected_shapes: Any) -> Transformation:
    def apply(dataset: Any) -> Any:
        spec = dataset.element_spec
        shapes = list(map(as_shape, nest.flatten_up_to(spec, expected_shapes)))

        def check(*element: Any) -> Any:
            pairs = zip(nest.flatten(element), shapes, strict=True)
            return nest.pack_sequence_as(spec, [array.ensure_shape(x, shape) for x, shape in pairs])

        return dataset.map(check)

    return apply


def reduce_dataset(dataset: Any, reducer: Reducer) -> Any:
    if not isinstance(dataset, DatasetV2):
        raise TypeError("`dataset` must be a `tf.data.Dataset` object.")
    return reducer.finalize_func(dataset.reduce(reducer.init_func(int64(0, "key")), reducer.reduce_func))
