"""Datasets made from tensors, ranges and Python generators."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tfcompat.framework import errors
from tfcompat.framework.call import Call, op_error
from tfcompat.framework.registry import op
from tfcompat.ops.datasets.base import Cursor, Dataset, Element, Run, dataset_op, kept_inputs, row, scalar

_COMPONENTS: dict[str, Any] = {
    "inputs": "components: Toutput_types",
    "structure": "Toutput_types: list(type); output_shapes: list(shape)",
}
_PYTHON_ERRORS: dict[Any, type[errors.OpError]] = {
    (ValueError, TypeError): errors.InvalidArgumentError,
    MemoryError: errors.ResourceExhaustedError,
    NotImplementedError: errors.UnimplementedError,
}


@dataset_op("TensorDataset", **_COMPONENTS, settle=lambda k, values: ([kept_inputs(k, values)],))
class Listed(Cursor):
    """Goes through a Python sequence: of elements, or of the numbers of rows that a batch will gather."""

    @staticmethod
    def cardinality(items: Sequence[Any]) -> int:
        return len(items)

    def start(self, items: Sequence[Any]) -> None:
        self._items = iter(items)

    def next(self, run: Run) -> Element | None:
        return next(self._items, None)


def listed(node: Any, items: Sequence[Any]) -> Dataset:
    return Dataset(Listed, node, (items,))


@dataset_op("TensorSliceDataset", **_COMPONENTS)
class Slices(Cursor):
    @staticmethod
    def settle(k: Call, columns: list[Any]) -> tuple[Any, ...]:
        if any(not getattr(x, "ndim", 0) for x in columns):
            k.fail("All components must be at least 1-dimensional")
        if len(sizes := {len(x) for x in columns}) > 1:
            k.fail(f"All components must have the same size in the 0th dimension, but have {sorted(sizes)}")
        return (kept_inputs(k, columns),)

    @staticmethod
    def cardinality(columns: Sequence[np.ndarray]) -> int:
        return len(columns[0])

    def start(self, columns: Sequence[np.ndarray]) -> None:
        self._columns, self._rows = columns, iter(range(len(columns[0])))

    def next(self, run: Run) -> Element | None:
        index = next(self._rows, None)
        return None if index is None else row(self._columns, index)


@dataset_op("RangeDataset", "start: int64, stop: int64, step: int64")
class Range(Cursor):
    @staticmethod
    def settle(k: Call, start: np.ndarray, stop: np.ndarray, step: np.ndarray) -> tuple[Any, ...]:
        if not scalar(k, step, "step"):
            k.fail("step must be a non-zero integer.")
        return (range(scalar(k, start, "start"), scalar(k, stop, "stop"), int(step)),)

    @staticmethod
    def cardinality(numbers: range) -> int:
        return min(max(0, -((numbers.start - numbers.stop) // numbers.step)), 2**63 - 1)

    def start(self, numbers: range) -> None:
        self._numbers = iter(numbers)

    def next(self, run: Run) -> Element | None:
        number = next(self._numbers, None)
        return None if number is None else (np.array(number, np.int64),)


@dataset_op(
    "PyGeneratorDataset",
    "arguments: Targuments",
    "Targuments: list(type); generator: object; convert: object",
)
class Generated(Cursor):
    """`convert` turns what the user's generator yields into an element."""

    @staticmethod
    def settle(k: Call, arguments: list[Any]) -> tuple[Any, ...]:
        return k.op.attrs["generator"], k.op.attrs["convert"], kept_inputs(k, arguments)

    def start(self, generator: Callable[..., Any], convert: Callable[[Any], Element], arguments: Any) -> None:
        self._generator, self._convert, self._arguments = generator, convert, arguments
        self._items: Iterator[Any] | None = None

    def next(self, run: Run) -> Element | None:
        try:
            if self._items is None:
                self._items = iter(())  # A generator that fails to start has no elements.
                self._items = iter(self._generator(*[x.copy() if x.ndim else x[()] for x in self._arguments]))
            return self._convert(next(self._items))
        except (StopIteration, errors.OutOfRangeError):
            self._items = iter(())
            return None
        except Exception as error:
            kind = next(
                (k for raised, k in _PYTHON_ERRORS.items() if isinstance(error, raised)), errors.UnknownError
            )
            message = f"{type(error).__name__}: {error}\n{traceback.format_exc().rstrip()}"
            raise op_error(self.op, message, kind) from None

    def close(self) -> None:
        self._items = iter(())


@op(
    "PackVariants",
    "values: N*variant -> output: variant",
    "N: int",
    shape=lambda values: (len(values),),
    on="host",
)
def _pack_variants(k: Call, values: list[Any]) -> np.ndarray:
    """Pack, for objects that are no arrays."""
    return np.fromiter(values, object, len(values))
