"""Lengths as Python ints where they are known and as tensors elsewhere, so that static shapes survive."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.static_values import constant_value


def scalar(value: Any, name: str) -> Any:
    tensor = convert_to_tensor(value, name=name)
    tensor.shape.assert_has_rank(0)
    if not tensor.dtype.is_integer:
        raise TypeError(f"{name} must be an integer, not {tensor.dtype.name}")
    known = constant_value(tensor)
    return math.cast(tensor, dtypes.int32) if known is None else int(known)


def known(size: Any) -> int | None:
    return size if isinstance(size, int) else None


def size_of(x: Any, axis: Any) -> Any:
    size = x.sizes[axis] if x.sizes is not None and isinstance(axis, int) else None
    return array.shape(x)[axis] if size is None else size


def not_negative(size: Any) -> Any:
    return max(size, 0) if isinstance(size, int) else math.maximum(size, 0)


def extended(x: Any, axis: Any, count: Any, value: Any = 0) -> Any:
    """`x` with `count` more entries at the end of `axis`."""
    if known(count) == 0:
        return x
    if x.sizes is not None and isinstance(axis, int):
        paddings = [[0, 0] for _ in x.sizes]
        paddings[axis][1] = count
        return array.pad(x, paddings, constant_values=value)
    rank = array.rank(x)
    after = array.one_hot(axis % rank, rank, dtype=dtypes.int32) * count
    return array.pad(x, array.stack([array.zeros_like(after), after], axis=1), constant_values=value)


def fitted(x: Any, length: Any) -> Any:
    """`x` with its last axis cut, or extended with zeros, to `length`."""
    result = extended(x, -1, not_negative(length - size_of(x, -1)))[..., :length]
    result.set_shape(x.sizes and (*x.sizes[:-1], known(length)))
    return result
