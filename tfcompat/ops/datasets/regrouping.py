"""Padded and sparse batches, windows, groups by key, and the splitting of batches."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tfcompat.framework import errors, specs
from tfcompat.framework.call import Call
from tfcompat.ops.datasets.base import (
    Cursor,
    Dataset,
    Element,
    Function,
    Run,
    as_dataset,
    bind,
    dataset_op,
    positive,
    row,
    scalar,
    stack,
)
from tfcompat.ops.datasets.batching import batched_cardinality, settle_batch
from tfcompat.ops.datasets.sources import listed


class _Gathering(Cursor):
    """Collects `size` elements and joins them. An error discards those collected before it."""

    cardinality = staticmethod(batched_cardinality)

    def start(self, source: Dataset, size: int, drop_remainder: bool, *options: Any) -> None:
        self._input, self._size, self._drop_remainder = self.child(source), size, drop_remainder
        self._options = options

    def join(self, elements: list[Element], *options: Any) -> Element:
        raise NotImplementedError

    def next(self, run: Run) -> Element | None:
        elements = list[Element]()
        while len(elements) < self._size and (element := self._input.next(run)) is not None:
            elements.append(element)
        if not elements or (self._drop_remainder and len(elements) < self._size):
            return None
        return self.join(elements, *self._options)


@dataset_op(
    "PaddedBatchDatasetV2",
    "input_dataset: variant, batch_size: int64, padded_shapes: N*int64,"
    " padding_values: Toutput_types, drop_remainder: bool",
    "parallel_copy: bool = False; N: int",
    structure="Toutput_types: list(type); output_shapes: list(shape)",
)
class PaddedBatch(_Gathering):
    @staticmethod
    def settle(k: Call, source: Dataset, size: Any, shapes: Any, values: Any, drop: Any) -> tuple[Any, ...]:
        if any(shape.ndim != 1 for shape in shapes):
            k.fail("All padded shapes must be vectors")
        if any(value.ndim for value in values):
            k.fail("All padding values must be scalars")
        return *settle_batch(k, source, size, drop), [x.tolist() for x in shapes], [x.copy() for x in values]

    def join(self, elements: list[Element], *options: Any) -> Element:
        return tuple(map(self._padded, range(len(options[0])), zip(*elements, strict=True), *options))

    def _padded(
        self, position: int, items: Sequence[np.ndarray], shape: list[int], value: np.ndarray
    ) -> np.ndarray:
        if wrong := {item.ndim for item in items} - {len(shape)}:
            self.fail(
                f"All elements in a batch must have the same rank as the padded shape. In component"
                f" {position} that is {len(shape)}, and an element has rank {min(wrong)}"
            )
        largest = [max(sizes) for sizes in zip(*[item.shape for item in items], strict=True)]
        if any(0 <= limit < size for limit, size in zip(shape, largest, strict=True)):
            self.fail(
                f"Attempted to pad to a smaller size than the input element: component {position} reaches"
                f" {specs.show(largest)}, and is padded to {specs.show(shape)}.",
                errors.DataLossError,
            )
        batch = np.full((len(items), *map(max, shape, largest)), value, value.dtype)
        for index, item in enumerate(items):
            corner: Any = (index, *map(slice, item.shape), ...)
            batch[corner] = item
        return batch


@dataset_op("DenseToSparseBatchDataset", "input_dataset: variant, batch_size: int64, row_shape: int64")
class SparseBatch(_Gathering):
    @staticmethod
    def settle(k: Call, source: Dataset, size: Any, row_shape: np.ndarray) -> tuple[Any, ...]:
        if row_shape.ndim != 1 or (row_shape < -1).any():
            k.fail(
                f"row_shape must be a vector, and each Dimension must be >= -1, but is {row_shape.tolist()}"
            )
        return *settle_batch(k, source, size), row_shape.tolist()

    def join(self, elements: list[Element], *options: Any) -> Element:
        (shape,), items = options, [item for (item,) in elements]
        for item in items:
            if item.ndim != len(shape):
                self.fail(f"The shape {specs.show(item.shape)} is incompatible with the row shape {shape}.")
            if any(0 <= limit < size for limit, size in zip(shape, item.shape, strict=True)):
                self.fail(
                    f"The shape {specs.show(item.shape)} is larger than the row shape {shape}.",
                    errors.DataLossError,
                )
        indices = [np.argwhere(np.ones((1, *item.shape), bool)) for item in items]
        for index, places in enumerate(indices):
            places[:, 0] = index
        sizes = [len(items), *map(max, shape, *[item.shape for item in items])]
        parts = np.concatenate(indices), np.concatenate([x.ravel() for x in items]), np.array(sizes, np.int64)
        return (np.fromiter(parts, object, 3),)


@dataset_op("UnbatchDataset", "input_dataset: variant")
class Unbatch(Cursor):
    def start(self, source: Dataset) -> None:
        self._input, self._batch = self.child(source), ()
        self._rows: Iterator[int] = iter(())

    def next(self, run: Run) -> Element | None:
        while (index := next(self._rows, None)) is None:
            if (batch := self._input.next(run)) is None:
                return None
            if any(not getattr(x, "ndim", 0) for x in batch):
                self.fail("Input element must have a non-scalar value in each component.")
            if len({len(x) for x in batch}) > 1:
                self.fail(f"Components must have the same batch size, but have {[len(x) for x in batch]}.")
            self._batch, self._rows = batch, iter(range(len(batch[0])))
            run.check_alive()
        return row(self._batch, index)


def _settle_window(
    k: Call, source: Dataset, size: Any, shift: Any, stride: Any, drop: Any = np.True_
) -> tuple[Any, ...]:
    sizes = [
        positive(k, x, f"Window {name}") for x, name in ((size, "size"), (shift, "shift"), (stride, "stride"))
    ]
    return source, *sizes, scalar(k, drop, "drop_remainder")


@dataset_op(
    "WindowDataset",
    "input_dataset: variant, size: int64, shift: int64, stride: int64, drop_remainder: bool",
    settle=_settle_window,
)
@dataset_op(
    "SlidingWindowDataset",
    "input_dataset: variant, window_size: int64, window_shift: int64, window_stride: int64",
    settle=_settle_window,
)
class Window(Cursor):
    """An error spoils each window that holds its element."""

    @staticmethod
    def cardinality(source: Dataset, size: int, shift: int, stride: int, drop_remainder: bool) -> int:
        count = source.cardinality()
        return count if count < 0 else len(range(0, count - drop_remainder * (size - 1) * stride, shift))

    def start(self, source: Dataset, size: int, shift: int, stride: int, drop_remainder: bool) -> None:
        self._input, self._shift, self._stride = self.child(source), shift, stride
        self._span, self._drop_remainder = (size - 1) * stride + 1, drop_remainder
        self._buffer, self._to_skip = collections.deque[Any](), 0

    def _read(self, run: Run) -> Any:
        try:
            return self._input.next(run)
        except errors.OpError as error:
            run.check_alive()
            return error

    def next(self, run: Run) -> Element | None:
        buffer = self._buffer
        while len(buffer) < self._span and (item := self._read(run)) is not None:
            if self._to_skip:
                self._to_skip -= 1
            else:
                buffer.append(item)
        if not buffer or (self._drop_remainder and len(buffer) < self._span):
            return None
        elements = list(buffer)[:: self._stride]
        self._to_skip = max(0, self._shift - len(buffer))
        for _ in range(self._shift - self._to_skip):
            buffer.popleft()
        for item in elements:
            if isinstance(item, errors.OpError):
                raise item
        if self.op.type == "SlidingWindowDataset":
            return stack(self.op, elements)
        return tuple(listed(self.op, [(x,) for x in column]) for column in zip(*elements, strict=True))


def _grouping_op(name: str, *functions: str) -> Any:
    return dataset_op(
        name,
        ", ".join(
            ["input_dataset: variant", *[f"{f}_other_arguments: T{f}_other_arguments" for f in functions]]
        ),
        "; ".join(f"{f}: object; T{f}_other_arguments: list(type)" for f in functions),
        lambda k, source, *captured: (source, *map(bind, [k.op.attrs[f] for f in functions], captured)),
    )


def _integer(cursor: Cursor, result: Element, name: str) -> int:
    if result[0].ndim:
        cursor.fail(f"`{name}` must return a scalar int64.")
    return int(result[0])


@_grouping_op("GroupByWindowDataset", "key_func", "reduce_func", "window_size_func")
class GroupByWindow(Cursor):
    def start(self, source: Dataset, key: Function, reduce: Function, window_size: Function) -> None:
        self._input, self._key, self._reduce, self._window_size = (
            self.child(source, -1),
            key,
            reduce,
            window_size,
        )
        self._groups: dict[int, list[Element]] = {}
        self._sizes: dict[int, int] = {}
        self._output: Cursor | None = None

    def _full_group(self, run: Run) -> int | None:
        """At the end of the input, the groups that remain go in order of their keys."""
        while (element := self._input.next(run)) is not None:
            key = _integer(self, self._key(run, element), "key_func")
            if key not in self._sizes:
                size = _integer(self, self._window_size(run, [np.array(key, np.int64)]), "window_size_func")
                if size <= 0:
                    self.fail(f"Window size must be greater than zero, but got {size}.")
                self._sizes[key] = size
            self._groups.setdefault(key, []).append(element)
            if len(self._groups[key]) == self._sizes[key]:
                return key
            run.check_alive()
        return min(self._groups, default=None)

    def next(self, run: Run) -> Element | None:
        while True:
            if self._output is not None:
                if (element := self._output.next(run)) is not None:
                    return element
                self.drop(self._output)
                self._output = None
            if (key := self._full_group(run)) is None:
                return None
            (reduced,) = self._reduce(run, [np.array(key, np.int64), listed(self.op, self._groups.pop(key))])
            self._output = self.child(as_dataset(self.op, reduced))


@_grouping_op("GroupByReducerDataset", "key_func", "init_func", "reduce_func", "finalize_func")
class GroupByReducer(Cursor):
    def start(
        self, source: Dataset, key: Function, init: Function, reduce: Function, finalize: Function
    ) -> None:
        self._input, self._key, self._init, self._reduce = self.child(source), key, init, reduce
        self._finalize = finalize
        self._states: dict[int, Element] = {}
        self._keys: Iterator[int] | None = None

    def next(self, run: Run) -> Element | None:
        states = self._states
        if self._keys is None:
            while (element := self._input.next(run)) is not None:
                key = _integer(self, self._key(run, element), "key_func")
                state = states[key] if key in states else self._init(run, [np.array(key, np.int64)])
                states[key] = self._reduce(run, state + element)
                run.check_alive()
            self._keys = iter(sorted(states))
        following = next(self._keys, None)
        return None if following is None else self._finalize(run, states.pop(following))
