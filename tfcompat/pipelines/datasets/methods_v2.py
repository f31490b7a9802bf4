"""The methods and arguments that TensorFlow 2 added to datasets. `DatasetV2` takes them on."""

from __future__ import annotations

import functools
import importlib
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from tfcompat.framework import context, nest
from tfcompat.framework.tensor import EagerTensor
from tfcompat.ops.datasets.base import INFINITE, UNKNOWN


def _module(name: str) -> Any:
    """These build on the class that takes on these methods."""
    return importlib.import_module(f"tfcompat.pipelines.datasets.{name}")


def _applied(module: str, name: str) -> Callable[..., Any]:
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        kwargs.pop("name", None)
        return self.apply(getattr(_module(module), name)(*args, **kwargs))

    method.__name__ = name
    return method


def with_hints(method: Callable[..., Any]) -> Callable[..., Any]:
    """Accepts the arguments that name a step or allow another order. We always keep the order."""
    hints = {"name", "deterministic", "synchronous", "use_unbounded_threadpool", "num_parallel_calls"}
    hints -= set(inspect.signature(method).parameters)

    @functools.wraps(method)
    def call(*args: Any, **kwargs: Any) -> Any:
        return method(*args, **{key: value for key, value in kwargs.items() if key not in hints})

    return call


class NumpyIterator:
    def __init__(self, dataset: Any) -> None:
        self._elements = iter(dataset)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        return nest.map_structure(
            lambda x: x.numpy() if isinstance(x, EagerTensor) else x, next(self._elements)
        )

    next = __next__


class NewerMethods:
    bucket_by_sequence_length = _applied("grouping", "bucket_by_sequence_length")
    group_by_window = _applied("grouping", "group_by_window")
    ignore_errors = _applied("transforms", "ignore_errors")
    rejection_resample = _applied("sampling", "rejection_resample")
    scan = _applied("transforms", "scan")
    take_while = _applied("transforms", "take_while")
    unique = _applied("transforms", "unique")

    @staticmethod
    def counter(start: Any = 0, step: Any = 1, dtype: Any = "int64", name: str | None = None) -> Any:
        return _module("sampling").counter_v2(start, step, dtype)

    @staticmethod
    def sample_from_datasets(datasets: Any, weights: Any = None, seed: Any = None) -> Any:
        return _module("sampling").sample_from_datasets(datasets, weights, seed)

    @staticmethod
    def choose_from_datasets(datasets: Any, choice_dataset: Any) -> Any:
        return _module("sampling").choose_from_datasets(datasets, choice_dataset)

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
