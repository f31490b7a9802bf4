"""Input functions over arrays and data frames. The data stays out of the graph."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tfcompat.framework import dtypes
from tfcompat.framework.graph import get_default_graph
from tfcompat.pipelines.datasets.dataset_v1 import DatasetV1

# TensorFlow's queue takes this many nodes and one for each array, and later ops' seeds count them.
_QUEUE_NODES = 17


def row_batches(count: int, batch_size: int, epochs: int | None, shuffler: Any) -> Iterator[np.ndarray]:
    """Batches run on from one epoch into the next, so only the last one can be short."""
    rows = np.arange(0)
    for _ in itertools.count() if epochs is None and count else range(epochs or 0):
        rows = np.concatenate([rows, shuffler.permutation(count) if shuffler else np.arange(count)])
        while len(rows) >= batch_size:
            yield rows[:batch_size]
            rows = rows[batch_size:]
    if len(rows):
        yield rows


def _next_batch(arrays: list[np.ndarray], batch_size: int, epochs: int | None, shuffle: bool) -> list[Any]:
    graph = get_default_graph()
    first_id, seed = graph._last_id, graph.seed

    def batches() -> Iterator[tuple[np.ndarray, ...]]:
        shuffler = np.random.default_rng(None if seed is None else abs(seed)) if shuffle else None
        for rows in row_batches(len(arrays[0]), batch_size, epochs, shuffler):
            yield tuple(array[rows] for array in arrays)

    types = tuple(dtypes.string if x.dtype.kind in "OSU" else dtypes.as_dtype(x.dtype) for x in arrays)
    shapes = tuple([batch_size if epochs is None else None, *x.shape[1:]] for x in arrays)
    tensors = DatasetV1.from_generator(batches, types, shapes).make_one_shot_iterator().get_next()
    graph._last_id = max(graph._last_id, first_id + _QUEUE_NODES + len(arrays))
    return list(tensors)


def _check_options(batch_size: int, shuffle: Any) -> None:
    if not isinstance(shuffle, bool):
        raise ValueError(f"shuffle must be provided and explicitly set as boolean; got {shuffle!r}")
    if batch_size < 1:
        raise ValueError(f"batch_size must be positive, not {batch_size}")


def _arrays_of(name: str, value: Any) -> list[np.ndarray]:
    if not isinstance(value, dict):
        return [] if value is None else [np.asarray(value)]
    if not value:
        raise ValueError(f"{name} cannot be an empty dict.")
    return [np.asarray(value[key]) for key in sorted(value)]


def _fed(x: Any, y: Any, batch_size: int, epochs: int | None, shuffle: bool) -> Any:
    arrays = _arrays_of("x", x) + _arrays_of("y", y)
    if len({len(array) for array in arrays}) > 1:
        raise ValueError(f"Length of tensors in x and y is mismatched: {[array.shape for array in arrays]}")
    tensors = iter(_next_batch(arrays, batch_size, epochs, shuffle))

    def like(value: Any) -> Any:
        return {key: next(tensors) for key in sorted(value)} if isinstance(value, dict) else next(tensors)

    return like(x) if y is None else (like(x), like(y))


def numpy_input_fn(
    x: Any,
    y: Any = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: Any = None,
    queue_capacity: int = 1000,
    num_threads: int = 1,
) -> Callable[[], Any]:
    """`queue_capacity` and `num_threads` tune TensorFlow's queue, and there is none here."""
    _check_options(batch_size, shuffle)

    def input_fn() -> Any:
        if not isinstance(x, dict | np.ndarray):
            raise TypeError(f"x must be a dict or array; got {type(x).__name__}")
        if isinstance(x, dict) and isinstance(y, dict) and (both := x.keys() & y.keys()):
            raise ValueError(f"{len(both)} duplicate keys are found in both x and y: {both}")
        return _fed(x, y, batch_size, num_epochs, shuffle)

    return input_fn


def pandas_input_fn(
    x: Any,
    y: Any = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: Any = None,
    queue_capacity: int = 1000,
    num_threads: int = 1,
    target_column: str = "target",
) -> Callable[[], Any]:
    _check_options(batch_size, shuffle)
    if not isinstance(target_column, str):
        raise TypeError("target_column must be a string type")
    if y is not None:
        if target_column in x:
            raise ValueError(f"Cannot use name {target_column} for target column: x has such a column.")
        if not np.array_equal(x.index, y.index):
            raise ValueError(
                f"Index for x and y are mismatched.\nIndex for x: {x.index}\nIndex for y: {y.index}"
            )

    def copied(table: Any) -> Any:
        return {key: np.array(table[key]) for key in table.columns} if table.ndim == 2 else np.array(table)

    features, labels = copied(x), None if y is None else copied(y)
    return lambda: _fed(features, labels, batch_size, num_epochs, shuffle)
