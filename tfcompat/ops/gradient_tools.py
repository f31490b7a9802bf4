"""What gradient rules share."""

from __future__ import annotations

from typing import Any

from tfcompat.framework import dtypes, specs
from tfcompat.framework.conversion import constant
from tfcompat.framework.emit import raw


def shape_of(x: Any, dtype: dtypes.DType = dtypes.int32) -> Any:
    """The shape as a tensor. Static shapes are not trusted, since `set_shape` may have lied."""
    return raw.Shape(x, out_type=dtype)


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
