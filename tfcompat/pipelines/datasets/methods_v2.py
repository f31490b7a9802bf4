"""The methods and arguments that TensorFlow 2 added to datasets. `DatasetV2` takes them on."""

from __future__ import annotations

import functools
import importlib
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from tfcompat.framework import context, dtypes, nest
from tfcompat.framework.locations import unsupported
from tfcompat.framework.tensor import EagerTensor
from tfcompat.framework.trackable.base import Trackable
from tfcompat.ops.datasets.base import INFINITE, UNKNOWN

Name = str | None


def _module(name: str) -> Any:
    """These build on the class that takes on these methods."""
    return importlib.import_module(f"tfcompat.pipelines.datasets.{name}")


def _with_parameters(signature: inspect.Signature, names: list[str]) -> inspect.Signature:
    """Adds optional parameters, which come before any that must be given by name."""
    old = list(signature.parameters.values())
    is_open = any(each.kind is each.VAR_POSITIONAL for each in old)
    kind = inspect.Parameter.KEYWORD_ONLY if is_open else inspect.Parameter.POSITIONAL_OR_KEYWORD
    return signature.replace(parameters=[*old, *[inspect.Parameter(x, kind, default=None) for x in names]])


def with_hints(method: Callable[..., Any], listed: str = "name") -> Callable[..., Any]:
    """Accepts the arguments that name a step or allow another order. We always keep the order."""
    own = inspect.signature(method)
    signature = _with_parameters(own, listed.split())
    hints = {"name", "deterministic", "synchronous", "use_unbounded_threadpool", "num_parallel_calls"}
    hints -= set(own.parameters)

    @functools.wraps(method)
    def call(*args: Any, **kwargs: Any) -> Any:
        kwargs = {key: value for key, value in kwargs.items() if key not in hints}
        if len(args) <= len(own.parameters):
            return method(*args, **kwargs)
        given = signature.bind(*args, **kwargs).arguments
        return method(*(args[: len(own.parameters)] if hints & given.keys() else args), **kwargs)

    call.__signature__ = signature  # type: ignore[attr-defined]
    return call


class NumpyIterator(Trackable):
    def __init__(self, dataset: Any) -> None:
        self._elements = iter(dataset)

    def _gather_saveables_for_checkpoint(self) -> dict[str, Any]:
        return self._elements._gather_saveables_for_checkpoint()

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        return nest.map_structure(
            lambda x: x.numpy() if isinstance(x, EagerTensor) else x, next(self._elements)
        )

    next = __next__


class NewerMethods:
    """A step's `name` serves only TensorFlow's profiler."""

    apply: Callable[..., Any]

    def bucket_by_sequence_length(
        self,
        element_length_func: Any,
        bucket_boundaries: Any,
        bucket_batch_sizes: Any,
        padded_shapes: Any = None,
        padding_values: Any = None,
        pad_to_bucket_boundary: bool = False,
        no_padding: bool = False,
        drop_remainder: bool = False,
        name: Name = None,
    ) -> Any:
        buckets = element_length_func, bucket_boundaries, bucket_batch_sizes
        padding = padded_shapes, padding_values, pad_to_bucket_boundary, no_padding
        return self.apply(_module("grouping").bucket_by_sequence_length(*buckets, *padding, drop_remainder))

    def group_by_window(
        self,
        key_func: Any,
        reduce_func: Any,
        window_size: Any = None,
        window_size_func: Any = None,
        name: Name = None,
    ) -> Any:
        return self.apply(
            _module("grouping").group_by_window(key_func, reduce_func, window_size, window_size_func)
        )

    def ignore_errors(self, log_warning: bool = False, name: Name = None) -> Any:
        return self.apply(_module("transforms").ignore_errors(log_warning))

    def rejection_resample(
        self, class_func: Any, target_dist: Any, initial_dist: Any = None, seed: Any = None, name: Name = None
    ) -> Any:
        return self.apply(_module("sampling").rejection_resample(class_func, target_dist, initial_dist, seed))

    def scan(self, initial_state: Any, scan_func: Any, name: Name = None) -> Any:
        return self.apply(_module("transforms").scan(initial_state, scan_func))

    def take_while(self, predicate: Any, name: Name = None) -> Any:
        return self.apply(_module("transforms").take_while(predicate))

    def unique(self, name: Name = None) -> Any:
        return self.apply(_module("transforms").unique())

    def ragged_batch(
        self,
        batch_size: Any,
        drop_remainder: Any = False,
        row_splits_dtype: Any = dtypes.int64,
        name: Name = None,
    ) -> Any:
        return self.apply(
            _module("additions").dense_to_ragged_batch(batch_size, drop_remainder, row_splits_dtype)
        )

    def rebatch(self, batch_size: Any, drop_remainder: Any = False, name: Name = None) -> Any:
        return self.apply(_module("additions").rebatch(batch_size, drop_remainder))

    def sparse_batch(self, batch_size: Any, row_shape: Any, name: Name = None) -> Any:
        return self.apply(_module("transforms").dense_to_sparse_batch(batch_size, row_shape))

    def save(
        self, path: Any, compression: Any = None, shard_func: Any = None, checkpoint_args: Any = None
    ) -> None:
        _module("saving").save(self, path, compression, shard_func, checkpoint_args)

    @staticmethod
    def load(
        path: Any,
        element_spec: Any = None,
        compression: Any = None,
        reader_func: Any = None,
        wait: bool = False,
    ) -> Any:
        if wait:
            raise unsupported("`wait=True` in Dataset.load")
        return _module("saving").load(path, element_spec, compression, reader_func)

    @staticmethod
    def counter(start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64, name: Name = None) -> Any:
        return _module("sampling").counter_v2(start, step, dtype)

    @staticmethod
    def random(seed: Any = None, rerandomize_each_iteration: Any = None, name: Name = None) -> Any:
        return _module("sampling").RandomDatasetV2(seed, rerandomize_each_iteration)

    @staticmethod
    def sample_from_datasets(
        datasets: Any,
        weights: Any = None,
        seed: Any = None,
        stop_on_empty_dataset: bool = False,
        rerandomize_each_iteration: Any = None,
    ) -> Any:
        words = NewerMethods.random(seed, rerandomize_each_iteration)
        return _module("sampling").sampled(datasets, weights, words, stop_on_empty_dataset)

    @staticmethod
    def choose_from_datasets(datasets: Any, choice_dataset: Any, stop_on_empty_dataset: bool = True) -> Any:
        return _module("sampling").choose_from_datasets(datasets, choice_dataset, stop_on_empty_dataset)

    def cardinality(self) -> Any:
        return _module("transforms").cardinality(self)

    def get_single_element(self, name: str | None = None) -> Any:
        return _module("transforms").get_single_element(self)

    def as_numpy_iterator(self) -> NumpyIterator:
        if not context.executing_eagerly():
            raise RuntimeError("`tf.data.Dataset.as_numpy_iterator()` is only supported in eager mode.")
        return NumpyIterator(self)

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        if not context.executing_eagerly():
            raise TypeError(
                "`tf.data.Dataset` only supports `len` in eager mode. Use `cardinality()` instead."
            )
        count = int(self.cardinality())
        if count in (INFINITE, UNKNOWN):
            raise TypeError(f"The dataset's length is {'infinite' if count == INFINITE else 'unknown'}.")
        return count
