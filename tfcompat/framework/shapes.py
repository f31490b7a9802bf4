"""Static shapes, in which the rank or any size may be unknown."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tfcompat.framework import dtypes

Sizes = tuple[int | None, ...] | None

_v2 = False


def enable_v2_tensorshape() -> None:
    """Makes indexing and iterating a TensorShape give ints and None."""
    global _v2
    _v2 = True


def disable_v2_tensorshape() -> None:
    """Makes indexing and iterating a TensorShape give Dimension objects."""
    global _v2
    _v2 = False


def v2_tensorshape_enabled() -> bool:
    return _v2


def _size(value: Any) -> int | None:
    """Validates one dimension."""
    if type(value) is not int:
        if value is None:
            return None
        if isinstance(value, Dimension):
            return value._value
        if isinstance(value, dtypes.DType):
            raise TypeError(f"Cannot convert {value} to Dimension")
        given, value = value, int(value)
        if not isinstance(given, (str, bytes)) and not hasattr(given, "__index__") and value != given:
            raise ValueError(f"Ambiguous dimension: {given}")
    if value < 0:
        raise ValueError(f"Dimension {value} must be >= 0")
    return value


def _arithmetic(function: Callable[[int, int], int], reflected: bool = False) -> Callable[..., Any]:
    def method(self: Dimension, other: Any) -> Any:
        try:
            size = _size(other)
        except (TypeError, ValueError):
            return NotImplemented
        if self._value is None or size is None:
            return Dimension(None)
        return Dimension(function(size, self._value) if reflected else function(self._value, size))

    return method


def _comparison(function: Callable[[int, int], bool]) -> Callable[..., Any]:
    def method(self: Dimension, other: Any) -> Any:
        try:
            size = _size(other)
        except (TypeError, ValueError):
            if function in (operator.eq, operator.ne):
                return NotImplemented
            raise
        return None if self._value is None or size is None else function(self._value, size)

    return method


class Dimension:
    """One size. Arithmetic with an unknown size is unknown, and a comparison with one gives None."""

    __slots__ = ("_value",)

    def __init__(self, value: Any) -> None:
        self._value: int | None = _size(value)

    @property
    def value(self) -> int | None:
        return self._value

    def is_compatible_with(self, other: Any) -> bool:
        size = _size(other)
        return self._value is None or size is None or self._value == size

    def assert_is_compatible_with(self, other: Any) -> None:
        if not self.is_compatible_with(other):
            raise ValueError(f"Dimensions {self} and {other} are not compatible")

    def merge_with(self, other: Any) -> Dimension:
        self.assert_is_compatible_with(other)
        return Dimension(other if self._value is None else self._value)

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__ = _arithmetic(operator.sub)
    __rsub__ = _arithmetic(operator.sub, reflected=True)
    __floordiv__ = __div__ = _arithmetic(operator.floordiv)
    __rfloordiv__ = _arithmetic(operator.floordiv, reflected=True)
    __mod__ = _arithmetic(operator.mod)
    __rmod__ = _arithmetic(operator.mod, reflected=True)
    __eq__ = _comparison(operator.eq)
    __ne__ = _comparison(operator.ne)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)

    def __truediv__(self, other: Any) -> Any:
        raise _division_error(self, other)

    def __rtruediv__(self, other: Any) -> Any:
        raise _division_error(other, self)

    __rdiv__ = __rtruediv__

    def __int__(self) -> int:
        if self._value is None:
            raise TypeError("__int__ returned non-int (type NoneType): the dimension is unknown")
        return self._value

    __index__ = __long__ = __int__

    def __repr__(self) -> str:
        return f"Dimension({self._value})"

    def __str__(self) -> str:
        return "?" if self._value is None else str(self._value)

    def __reduce__(self) -> tuple[Any, ...]:
        return Dimension, (self._value,)


def _division_error(left: Any, right: Any) -> TypeError:
    names = f"{type(left).__name__!r} and {type(right).__name__!r}"
    return TypeError(f"unsupported operand type(s) for /: {names}, please use // instead")


def _sizes(dims: Any) -> Sizes:
    """Validates anything that TensorShape accepts."""
    if isinstance(dims, (tuple, list)):
        return tuple(map(_size, dims))
    if isinstance(dims, TensorShape):
        return dims.sizes
    if dims is None:
        return None
    if isinstance(dims, (str, bytes)):
        raise TypeError(
            f"A string has ambiguous TensorShape, please wrap in a list or convert to an int: {dims!r}"
        )
    if type(dims).__name__ == "TensorShapeProto":
        if dims.unknown_rank:
            return None
        return tuple(None if dim.size == -1 else _size(dim.size) for dim in dims.dim)
    try:
        items = iter(dims)
    except TypeError:
        return (_size(dims),)
    return tuple(map(_size, items))


class TensorShape:
    """A shape. `sizes` holds an int or None for each axis, or is None when the rank is unknown."""

    __slots__ = ("sizes",)

    def __init__(self, dims: Any) -> None:
        self.sizes: Sizes = _sizes(dims)

    @classmethod
    def of(cls, sizes: Sizes) -> TensorShape:
        """Wraps sizes that are known to be valid."""
        shape = object.__new__(cls)
        shape.sizes = sizes
        return shape

    @property
    def _v2_behavior(self) -> bool:
        return _v2

    @property
    def rank(self) -> int | None:
        return None if self.sizes is None else len(self.sizes)

    ndims = rank

    @property
    def dims(self) -> list[Dimension] | None:
        return None if self.sizes is None else [Dimension(size) for size in self.sizes]

    _dims = dims

    def as_list(self) -> list[int | None]:
        if self.sizes is None:
            raise ValueError("as_list() is not defined on an unknown TensorShape.")
        return list(self.sizes)

    def as_proto(self) -> Any:
        from tfcompat.framework import protos

        if self.sizes is None:
            return protos.TensorShapeProto(unknown_rank=True)
        return protos.TensorShapeProto(dim=[{"size": -1 if size is None else size} for size in self.sizes])

    def is_fully_defined(self) -> bool:
        return self.sizes is not None and None not in self.sizes

    def assert_is_fully_defined(self) -> None:
        if not self.is_fully_defined():
            raise ValueError(f"Shape {self} is not fully defined")

    def num_elements(self) -> int | None:
        sizes: Any = self.sizes
        return math.prod(sizes) if self.is_fully_defined() else None

    def is_compatible_with(self, other: Any) -> bool:
        mine, theirs = self.sizes, _sizes(other)
        if mine is None or theirs is None:
            return True
        if len(mine) != len(theirs):
            return False
        return all(a == b or a is None or b is None for a, b in zip(mine, theirs, strict=True))

    def assert_is_compatible_with(self, other: Any) -> None:
        if not self.is_compatible_with(other):
            raise ValueError(f"Shapes {self} and {other} are incompatible")

    def merge_with(self, other: Any) -> TensorShape:
        """The shape that holds what either shape knows."""
        other = as_shape(other)
        if self.sizes is None:
            return other
        if other.sizes is None:
            return self
        if not self.is_compatible_with(other):
            raise ValueError(f"Shapes {self} and {other} are not compatible")
        pairs = zip(self.sizes, other.sizes, strict=True)
        return TensorShape.of(tuple(b if a is None else a for a, b in pairs))

    def most_specific_compatible_shape(self, other: Any) -> TensorShape:
        """The shape that holds what both shapes agree on."""
        mine, theirs = self.sizes, _sizes(other)
        if mine is None or theirs is None or len(mine) != len(theirs):
            return TensorShape.of(None)
        return TensorShape.of(tuple(a if a == b else None for a, b in zip(mine, theirs, strict=True)))

    def is_subtype_of(self, other: Any) -> bool:
        return isinstance(other, TensorShape) and (
            self.most_specific_compatible_shape(other).sizes == other.sizes
        )

    def most_specific_common_supertype(self, others: Iterable[Any]) -> TensorShape | None:
        result = self
        for other in others:
            if not isinstance(other, TensorShape):
                return None
            result = result.most_specific_compatible_shape(other)
        return result

    def concatenate(self, other: Any) -> TensorShape:
        theirs = _sizes(other)
        return TensorShape.of(None if self.sizes is None or theirs is None else self.sizes + theirs)

    def assert_same_rank(self, other: Any) -> None:
        other = as_shape(other)
        if None not in (self.rank, other.rank) and self.rank != other.rank:
            raise ValueError(f"Shapes {self} and {other} must have the same rank")

    def assert_has_rank(self, rank: int) -> None:
        if self.rank not in (None, rank):
            raise ValueError(f"Shape {self} must have rank {rank}")

    def with_rank(self, rank: int | None) -> TensorShape:
        if rank is None:
            return self
        self.assert_has_rank(rank)
        return unknown_shape(rank) if self.sizes is None else self

    def with_rank_at_least(self, rank: int) -> TensorShape:
        if self.sizes is not None and len(self.sizes) < rank:
            raise ValueError(f"Shape {self} must have rank at least {rank}")
        return self

    def with_rank_at_most(self, rank: int) -> TensorShape:
        if self.sizes is not None and len(self.sizes) > rank:
            raise ValueError(f"Shape {self} must have rank at most {rank}")
        return self

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, slice):
            try:
                size = None if self.sizes is None else self.sizes[key]
            except IndexError:
                raise IndexError(f"list index out of range: axis {key} of shape {self}") from None
            return size if _v2 else Dimension(size)
        if self.sizes is not None:
            return TensorShape.of(self.sizes[key])
        if key.step is not None:
            raise ValueError("Steps are not yet handled")
        start = key.start or 0
        if key.stop is None or start < 0 or key.stop < 0:
            return self
        return unknown_shape(key.stop - start)

    def __iter__(self) -> Iterator[Any]:
        if self.sizes is None:
            raise ValueError("Cannot iterate over a shape with unknown rank.")
        return iter(self.sizes) if _v2 else map(Dimension, self.sizes)

    def __len__(self) -> int:
        if self.sizes is None:
            raise ValueError("Cannot take the length of shape with unknown rank.")
        return len(self.sizes)

    def __bool__(self) -> bool:
        return self.sizes is not None

    __nonzero__ = __bool__
    __add__ = __concat__ = concatenate

    def __radd__(self, other: Any) -> TensorShape:
        return as_shape(other).concatenate(self)

    def __eq__(self, other: object) -> bool:
        try:
            theirs = _sizes(other)
        except TypeError:
            return NotImplemented
        except ValueError:  # A negative or fractional size equals no shape.
            return False
        if _v2 or self.sizes is None or self.sizes is theirs:
            return self.sizes == theirs
        # In TensorFlow 1 an unknown size equals only itself.
        return self.sizes == theirs and None not in self.sizes

    def __ne__(self, other: object) -> bool:
        if not _v2 and (self.sizes is None or other is None or getattr(other, "sizes", ()) is None):
            raise ValueError("The inequality of unknown TensorShapes is undefined.")
        return not self == other

    def __hash__(self) -> int:
        return hash(self.sizes)

    def __repr__(self) -> str:
        if self.sizes is None:
            return "TensorShape(None)"
        return f"TensorShape({list(self)})"

    def __str__(self) -> str:
        if self.sizes is None:
            return "<unknown>"
        return str(self.sizes) if _v2 else str(self.sizes).replace("None", "?")

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorShape, (self.sizes,)


def as_dimension(value: Any) -> Dimension:
    return value if isinstance(value, Dimension) else Dimension(value)


def as_shape(shape: Any) -> TensorShape:
    return shape if isinstance(shape, TensorShape) else TensorShape(shape)


def dimension_value(dimension: Any) -> Any:
    """The int or None behind `shape[i]`, whichever kind of shapes is enabled."""
    return dimension.value if isinstance(dimension, Dimension) else dimension


def dimension_at_index(shape: TensorShape, index: int) -> Dimension:
    """`shape[index]` as a Dimension, whichever kind of shapes is enabled."""
    return as_dimension(shape[index])


def unknown_shape(rank: int | None = None, **kwargs: Any) -> TensorShape:
    if rank is None:
        rank = kwargs.pop("ndims", None)
    if kwargs:
        raise TypeError(f"Unknown argument: {kwargs}")
    return TensorShape.of(None if rank is None else (None,) * rank)


def scalar() -> TensorShape:
    return TensorShape.of(())


def vector(length: Any) -> TensorShape:
    return TensorShape([length])


def matrix(rows: Any, cols: Any) -> TensorShape:
    return TensorShape([rows, cols])
