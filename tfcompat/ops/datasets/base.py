"""Datasets, their cursors, and the functions that they call."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, NoReturn, TypeAlias, TypeVar

import numpy as np

from tfcompat.framework import errors, specs
from tfcompat.framework.call import Call, Ref, op_error
from tfcompat.framework.registry import OPS, no_gradient, op

Element: TypeAlias = Any  # A tuple with one value for each component.
Run: TypeAlias = Any  # The runtime's FunctionRun.
INFINITE, UNKNOWN, AUTOTUNE = -1, -2, -1
STRUCTURE = "output_types: list(type); output_shapes: list(shape)"
# These end one request for an element, and say nothing about the element.
INTERRUPTIONS = (errors.CancelledError, errors.DeadlineExceededError)


class Place(NamedTuple):
    """Where a cursor stands in its iterator."""

    # What outlasts a cursor but not the iterator, such as a cache or a count of epochs, by `path`.
    kept: dict[Hashable, Any]
    # TensorFlow's rewrites that are switched on. Some change the order of elements or the reach of an error.
    rewrites: frozenset[str] = frozenset()
    path: Hashable = None
    ignores_errors: bool = False
    # Takes the tag and the value of each measurement, where statistics are gathered.
    record: Callable[[bytes, float], None] | None = None


@dataclasses.dataclass(frozen=True, eq=False)
class Dataset:
    """`args` go to the `start` of each cursor."""

    kind: type[Cursor]
    op: Any
    args: tuple[Any, ...]

    def open(self, place: Place) -> Cursor:
        return self.kind.open(self, place)

    def cardinality(self) -> int:
        return self.kind.cardinality(*self.args)

    def over(self, source: Dataset) -> Dataset:
        """The same transformation of another input."""
        return Dataset(self.kind, self.op, (source, *self.args[1:]))

    def skipping_idle_steps(self, place: Place) -> Dataset:
        dataset = self
        while "noop_elimination" in place.rewrites and dataset.kind.is_idle(*dataset.args):
            dataset = dataset.args[0]
        return dataset


class Cursor:
    """One pass over a dataset. After an error, `next` goes on with the following element."""

    # True if it only picks elements of its first input, without looking at them.
    only_picks = False

    def __init__(self, dataset: Dataset, place: Place) -> None:
        self.op, self.place = dataset.op, place
        self._children: dict[Cursor, None] = {}
        self.start(*dataset.args)

    @classmethod
    def open(cls, dataset: Dataset, place: Place) -> Cursor:
        return cls(dataset, place)

    @staticmethod
    def settle(k: Call, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Checks the op's inputs and turns them into the dataset's `args`."""
        return args

    @staticmethod
    def cardinality(*args: Any, **kwargs: Any) -> int:
        return UNKNOWN

    @staticmethod
    def is_idle(*args: Any, **kwargs: Any) -> bool:
        return False

    def start(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError

    def next(self, run: Run) -> Element | None:
        """The next element, or None from the end onwards."""
        raise NotImplementedError

    def close(self) -> None:
        for child in list(self._children):
            self.drop(child)

    def child(self, dataset: Dataset, index: int = 0) -> Cursor:
        """A cursor over an input, which is closed with this one."""
        cursor = dataset.open(self.place._replace(path=(self.place.path, index)))
        self._children[cursor] = None
        return cursor

    def drop(self, cursor: Cursor) -> None:
        self._children.pop(cursor, None)
        cursor.close()

    def fail(self, message: str, error: type[errors.OpError] = errors.InvalidArgumentError) -> NoReturn:
        raise op_error(self.op, message, error)


def same_cardinality(source: Dataset, *_: Any) -> int:
    return source.cardinality()


class Function(NamedTuple):
    """A body with the values that it captured."""

    body: Any
    captured: dict[Any, Any]

    def __call__(self, run: Run, arguments: Sequence[Any]) -> Element:
        return run.functions.plan(self.body).call(run, self.captured, arguments)

    def batched(self, run: Run) -> Any:
        return run.functions.plan(self.body).batched


def bind(body: Any, values: Sequence[Any]) -> Function:
    """A reference variable stays live: the function sees later assignments, as in TensorFlow."""
    captured = {}
    for tensor, value in zip(body.captured, values, strict=True):
        source = tensor
        while source.is_alias and source.op.inputs:
            source = source.op.inputs[0]
        cell = source.op.op_def.cell if tensor.is_alias else None
        captured[tensor] = Ref(cell(source.op)) if cell else kept_copy(tensor, value)
    return Function(body, captured)


def kept_copy(tensor: Any, value: Any) -> Any:
    """A value that is kept past its run, when it may be the user's feed or a variable's buffer."""
    if not isinstance(value, np.ndarray):
        return value
    is_constant = tensor.op.type == "Const" and value is tensor.op.attrs["value"]
    return value if is_constant else value.copy()


def kept_inputs(k: Call, values: Sequence[Any], first: int = 0) -> tuple[Any, ...]:
    if not k.op.inputs:  # Eager values never change.
        return tuple(values)
    return tuple(map(kept_copy, k.op.inputs[first:], values))


def scalar(k: Call, value: np.ndarray, name: str) -> Any:
    if value.ndim:
        k.fail(f"{name} must be a scalar, but has shape {specs.show(value.shape)}")
    return value.item()


def positive(k: Call, value: np.ndarray, name: str, or_autotune: bool = False) -> int:
    number = scalar(k, value, name)
    if number <= 0 and not (or_autotune and number == AUTOTUNE):
        k.fail(f"{name} must be greater than zero, but is {number}.")
    return number


def as_dataset(op: Any, value: Any) -> Dataset:
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if not isinstance(value, Dataset):
        raise op_error(op, "expected a tensor that holds one dataset")
    return value


C = TypeVar("C", bound=type[Cursor])


def dataset_op(
    name: str,
    inputs: str,
    attrs: str = "",
    settle: Callable[..., Any] | None = None,
    structure: str = STRUCTURE,
) -> Callable[[C], C]:
    """Registers the op that makes datasets with the decorated cursor. `settle` replaces the class's own."""

    def register(kind: C) -> C:
        def kernel(k: Call, *values: Any) -> Dataset:
            given = [
                value if argument.dtype is None or argument.dtype.name != "variant"
                else [as_dataset(k.op, item) for item in value] if argument.is_list
                else as_dataset(k.op, value)
                for argument, value in zip(OPS[name].inputs, values, strict=True)
            ]  # fmt: skip
            return Dataset(kind, made_by(k), (settle or kind.settle)(k, *given))

        op(name, f"{inputs} -> handle: variant", f"{attrs}; {structure}", shape=specs.scalar, on="host")(
            kernel
        )
        no_gradient(name)
        return kind

    return register


class _EagerSite(NamedTuple):
    """What errors need of an eager op, whose own location is that of the latest call."""

    type: str
    name: str
    location: Any
    attrs: dict[str, Any]
    node_def: None = None


def made_by(k: Call) -> Any:
    return k.op if hasattr(k.op, "body") else _EagerSite(k.op.type, k.op.name, k.op.location, k.op.attrs)


def stack(op: Any, elements: Sequence[Element]) -> Element:
    """One batch from elements of equal shapes."""
    columns = []
    for position, items in enumerate(zip(*elements, strict=True)):
        first = items[0]
        if not isinstance(first, np.ndarray):
            columns.append(np.fromiter(items, object, len(items)))
            continue
        for index, item in enumerate(items):
            if item.shape != first.shape:
                raise op_error(
                    op,
                    f"Cannot batch tensors with different shapes in component {position}. First element had"
                    f" shape {specs.show(first.shape)} and element {index}"
                    f" had shape {specs.show(item.shape)}.",
                )
        columns.append(np.stack(items) if first.dtype == object else np.array(items, first.dtype))
    return tuple(columns)


def row(columns: Sequence[np.ndarray], index: int) -> Element:
    """One element of a batch. A lone variant is the object itself."""
    return tuple(
        [
            x[index] if x.dtype == object and x.ndim == 1 and type(x[index]) is not bytes else x[index, ...]
            for x in columns
        ]
    )
