"""What a shape rule sees, and the checks that rules share.

A rule runs on partial shapes when the graph is built and on real ones when it runs.
A shape is a tuple whose unknown sizes are None, or None when even the rank is unknown.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from tfcompat.framework.dtypes import DType

Size: TypeAlias = int | None
Shape: TypeAlias = tuple[Size, ...] | None


class ShapeError(Exception):
    """Becomes ValueError while building and InvalidArgumentError while running."""


class Spec:
    """One input of an op. `content` describes what a resource or a list holds."""

    __slots__ = ("_value", "content", "dtype", "shape")

    def __init__(self, dtype: DType, shape: Shape, value: Any = None, content: Spec | None = None) -> None:
        self.dtype, self.shape, self._value, self.content = dtype, shape, value, content

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @property
    def value(self) -> np.ndarray | None:
        """The whole value, if it is known."""
        return self._value

    def integer(self) -> int | None:
        """The value of a one-element input, if it is known."""
        value = self.value
        if value is not None and value.size != 1:
            raise ShapeError(f"expected a scalar, got shape {show(value.shape)}")
        return None if value is None else int(value.item())

    def integers(self) -> Shape:
        """The entries of an integer input, flattened, with None for each one that is not known."""
        value = self.value
        if value is not None:
            return tuple(value.ravel().tolist())
        count = size(self.shape)
        return None if count is None else (None,) * count

    def as_shape(self) -> Shape:
        """`integers`, for an input that holds a shape."""
        if self.rank is not None and self.rank > 1:
            raise ShapeError(f"a shape must be a vector, got shape {show(self.shape)}")
        sizes = self.integers()
        if sizes and any(n is not None and n < 0 for n in sizes):
            raise ShapeError(f"sizes must be non-negative, got {show(sizes)}")
        return sizes


def show(shape: Iterable[Size] | None) -> str:
    return "<unknown>" if shape is None else f"[{','.join('?' if n is None else str(n) for n in shape)}]"


def is_known(shape: Shape) -> bool:
    return shape is not None and None not in shape


def size(shape: Any) -> Size:
    return math.prod(shape) if is_known(shape) else None


def unknown(rank: int | None) -> Shape:
    return None if rank is None else (None,) * rank


def with_rank(shape: Shape, rank: int, what: str = "the input") -> tuple[Size, ...]:
    if shape is None:
        return (None,) * rank
    if len(shape) != rank:
        raise ShapeError(f"Shape must be rank {rank} but is rank {len(shape)} for {what}")
    return shape


def with_rank_at_least(shape: Shape, rank: int, what: str = "the input") -> Shape:
    if shape is not None and len(shape) < rank:
        raise ShapeError(f"Shape must be at least rank {rank} but is rank {len(shape)} for {what}")
    return shape


def merge_sizes(a: Size, b: Size) -> Size:
    if a is not None and b is not None and a != b:
        raise ShapeError(f"Dimensions must be equal, but are {a} and {b}")
    return b if a is None else a


def merge(first: Shape, *others: Shape) -> Shape:
    """The shape that satisfies all of these."""
    for other in others:
        if first is None or other is None or first == other:
            first = other if first is None else first
        elif len(first) != len(other):
            raise ShapeError(f"Shapes must be equal rank, but are {len(first)} and {len(other)}")
        else:
            first = tuple(map(merge_sizes, first, other))
    return first


def compatible(a: Shape, b: Shape) -> bool:
    if a is None or b is None:
        return True
    return len(a) == len(b) and all(m is None or n is None or m == n for m, n in zip(a, b, strict=True))


def common(a: Shape, b: Shape) -> Shape:
    """The most specific shape that covers both."""
    if a is None or b is None or len(a) != len(b):
        return None
    return tuple(m if m == n else None for m, n in zip(a, b, strict=True))


def broadcast(a: Shape, b: Shape) -> Shape:
    if a is None or b is None:
        return None
    if a == b or not b:
        return a
    sizes = []
    for m, n in zip((1,) * (len(b) - len(a)) + a, (1,) * (len(a) - len(b)) + b, strict=True):
        if m == 1 or n == 1:
            sizes.append(n if m == 1 else m)
        elif m is not None and n is not None and m != n:
            raise ShapeError(
                f"Incompatible shapes: {show(a)} vs. {show(b)}. Dimensions must be equal, but are {m} and {n}"
            )
        else:
            sizes.append(n if m is None else m)
    return tuple(sizes)


def concatenate(*shapes: Shape) -> Shape:
    return None if None in shapes else tuple(n for shape in shapes for n in shape or ())


def positive_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise ShapeError(f"axis {axis} is not in [{-rank}, {rank})")
    return axis % rank


# Rules that many ops share.


def like_first(first: Spec, *_: Any) -> Shape:
    return first.shape


def broadcasting(x: Spec, y: Spec) -> Shape:
    return broadcast(x.shape, y.shape)


def scalar(*_: Any) -> Shape:
    return ()
