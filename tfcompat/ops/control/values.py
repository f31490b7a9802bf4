"""Values that are not plain arrays, and how any value splits into a layout and arrays.

A layout is hashable and holds all that is known while tracing. The arrays are what JAX sees.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfcompat.framework.call import Array, Handle, Ref, Untraceable


class _Absent:
    def __repr__(self) -> str:
        return "ABSENT"


ABSENT = _Absent()  # The value of a tensor in a branch that was not taken.


@dataclasses.dataclass(frozen=True, slots=True)
class HostList:
    """A list on the host. Items may differ in shape; None is one that was never written."""

    items: tuple[Any, ...]
    limit: int = -1  # How far a stack may grow, if not negative.


@dataclasses.dataclass(frozen=True, slots=True)
class DenseList:
    """A list under JAX. Item i joins `item` with row i of each buffer, or all of a `shared` one."""

    size: Any  # An int, or a scalar that is at most `capacity`.
    capacity: int
    item: Any = None  # None until something is written.
    buffers: tuple[Array, ...] = ()
    shared: tuple[bool, ...] = ()


class Leaf(NamedTuple):
    shape: tuple[int, ...]
    dtype: Any


class Known:
    """A NumPy value that stays known while tracing."""

    __slots__ = ("key", "value")

    def __init__(self, value: np.ndarray) -> None:
        self.value = value.copy()
        self.key = value.shape, value.dtype, tuple(value.flat) if value.dtype == object else value.tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Known) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


class ListLayout(NamedTuple):
    size: Any
    capacity: int
    item: Any
    buffers: tuple[Leaf, ...]
    shared: tuple[bool, ...]


def split(value: Any, leaves: list[Array], keep_known: bool = False) -> Any:
    """Returns the layout of `value`, and appends its arrays to `leaves`."""
    if value is None or value is ABSENT or isinstance(value, Handle | Ref | int):
        return value
    if isinstance(value, DenseList):
        size = split(value.size, leaves)
        buffers = tuple(split(buffer, leaves) for buffer in value.buffers)
        return ListLayout(size, value.capacity, value.item, buffers, value.shared)
    if not hasattr(value, "shape"):
        raise Untraceable(f"it takes a {type(value).__name__}, which lives on the host")
    if isinstance(value, np.ndarray) and (keep_known or value.dtype == object):
        return Known(value)
    leaves.append(value)
    return Leaf(value.shape, value.dtype)


def join(layout: Any, leaves: Iterator[Array]) -> Any:
    """The inverse of `split`."""
    kind = type(layout)
    if kind is Leaf:
        return next(leaves)
    if kind is Known:
        return layout.value
    if kind is ListLayout:
        size, buffers = join(layout.size, leaves), tuple(next(leaves) for _ in layout.buffers)
        return DenseList(size, layout.capacity, layout.item, buffers, layout.shared)
    return layout


def leaves_of(layout: Any) -> list[Leaf]:
    if isinstance(layout, ListLayout):
        return [*leaves_of(layout.size), *layout.buffers]
    return [layout] if isinstance(layout, Leaf) else []


def unify(layouts: Sequence[Any]) -> Any:
    """One layout that can hold each of these values, whichever of them a branch or a loop gives."""
    present = [layout for layout in layouts if layout is not ABSENT]
    if not present:
        return ABSENT
    first = present[0]
    # A known True must not outlive its branch: it may be the flag that says the branch was taken.
    is_flag = isinstance(first, Known) and first.value.dtype == bool and len(present) < len(layouts)
    if all(layout == first for layout in present) and not is_flag:
        return first
    if all(isinstance(layout, ListLayout) for layout in present):
        choices = {layout for layout in present if layout.item is not None} or {first}
        if len(choices) == 1 and all(layout[:2] == first[:2] for layout in present):
            return choices.pop()
    choices = {Leaf(x.value.shape, x.value.dtype) if isinstance(x, Known) else x for x in present}
    if len(choices) == 1 and isinstance(leaf := choices.pop(), Leaf) and leaf.dtype != object:
        return leaf
    raise Untraceable("one of its results changes shape, or is a handle that is chosen at run time")


def conform(value: Any, layout: Any, xp: Any) -> list[Array]:
    """The arrays of `value` in a layout that `unify` gave. What is missing is zero."""
    if isinstance(layout, Leaf) and value is not ABSENT:
        return [value]
    wanted: list[Leaf] = leaves_of(layout)
    leaves: list[Array] = []
    if isinstance(value, DenseList):
        split(value, leaves)
    return leaves + [xp.zeros(*leaf) for leaf in wanted[len(leaves) :]]


def items_of(value: HostList | DenseList) -> tuple[Any, ...]:
    if isinstance(value, HostList):
        return value.items
    if value.item is None:
        return (None,) * int(value.size)
    parts = list(zip(value.buffers, value.shared, strict=True))
    return tuple(
        join(value.item, (buffer if shared else buffer[index, ...] for buffer, shared in parts))
        for index in range(int(value.size))
    )
