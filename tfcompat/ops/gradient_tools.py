"""What gradient rules share."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np

from tfcompat.framework import dtypes, specs
from tfcompat.framework.conversion import constant
from tfcompat.framework.emit import raw

F = TypeVar("F")


def takes_none(rule: F) -> F:
    """The rule gets None, not zeros, for an output that brings no gradient."""
    rule.takes_none = True  # type: ignore[attr-defined]
    return rule


def takes_slices(rule: F) -> F:
    """The rule gets `IndexedSlices` as they are, not made dense."""
    rule.takes_slices = True  # type: ignore[attr-defined]
    return rule


def is_wanted(node: Any, position: int) -> bool:
    """A graph drops a gradient that nothing uses, but an eager op would compute it at once."""
    wanted = getattr(node, "wanted", None)
    return wanted is None or bool(wanted[position])


def shape_of(x: Any, dtype: dtypes.DType = dtypes.int32) -> Any:
    """A constant if it is known. As in TensorFlow, a gradient then does not run `x` or need its feeds."""
    sizes = getattr(x, "sizes", None)
    return constant(np.array(sizes, dtype.numpy)) if specs.is_known(sizes) else raw.Shape(x, out_type=dtype)


def size_of(x: Any, dtype: dtypes.DType = dtypes.int32) -> Any:
    size = specs.size(x.sizes)
    return raw.Size(x, out_type=dtype) if size is None else constant(size, dtype)


def conjugate(x: Any) -> Any:
    return raw.Conj(x) if x.dtype.is_complex else x


def like(value: Any, x: Any) -> Any:
    """A constant with the dtype of `x`."""
    return constant(value, x.dtype.base_dtype)


def unbroadcast(grad: Any, x: Any, *others: Any) -> Any:
    """Sums `grad` back to the shape of `x`, which was broadcast against `others`."""
    if all(y.sizes == () or (specs.is_known(y.sizes) and y.sizes == x.sizes) for y in others):
        return grad
    shape = shape_of(x)
    axes, _ = raw.BroadcastGradientArgs(shape, shape_of(grad))
    result = raw.Reshape(raw.Sum(grad, axes), shape)
    result.set_shape(x.shape)
    return result
