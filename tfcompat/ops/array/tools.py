"""What the array ops share."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.dtypes import DType
from tfcompat.framework.emit import raw
from tfcompat.framework.specs import Shape, Size, Spec


def zero(dtype: np.dtype) -> np.ndarray:
    """What an empty place holds. A string's zero is the empty string."""
    return np.array(b"" if dtype.kind == "O" else 0, dtype)


def zeros(k: Call, shape: Sequence[int], dtype: np.dtype) -> Array:
    return k.xp.full(tuple(shape), zero(dtype), dtype)


def replaced(shape: tuple[Size, ...], axis: int, *sizes: Size) -> tuple[Size, ...]:
    """The shape with `sizes` in place of one axis."""
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def total(sizes: Sequence[Any]) -> Size:
    return None if None in sizes else sum(sizes)


def product(*sizes: Any) -> Size:
    return None if None in sizes else math.prod(sizes)


def vector_entries(vector: Spec, what: str) -> Shape:
    specs.with_rank(vector.shape, 1, what)
    return vector.integers()


def shaped_like(grad: Any, x: Any) -> Any:
    """Tells `grad` the static shape of the `x` that it is the gradient of."""
    grad.set_shape(x.shape)
    return grad


def as_index(x: Any, dtype: DType = dtypes.int32) -> Any:
    return x if x.dtype.base_dtype is dtype else raw.Cast(x, DstT=dtype)
