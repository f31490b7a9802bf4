"""Tensors made of one or two values."""

from __future__ import annotations

import functools
import math
import operator
from typing import Any

import numpy as np

from tfcompat.builders.array import basics
from tfcompat.framework import dtypes, specs
from tfcompat.framework.conversion import constant, convert, first_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape, as_shape
from tfcompat.framework.specs import Shape
from tfcompat.framework.tensor import Tensor, is_tensor

_SMALL = 1000  # Below this many entries TensorFlow makes a Const, and from there a Fill.


def fill(dims: Any, value: Any, name: str | None = None) -> Any:
    return raw.Fill(dims, value, name=name)


def _static_sizes(shape: Any) -> Shape:
    """The sizes that a shape given as Python or NumPy values holds, or None if it is anything else."""
    try:
        sizes = as_shape(shape).sizes
    except (TypeError, ValueError, NotImplementedError):
        return None
    return sizes if specs.is_known(sizes) else None


def _filled(shape: Any, value: Any, dtype: dtypes.DType, scope: str) -> Any:
    if not isinstance(shape, Tensor):
        if first_tensor(shape, symbolic=True) is not None:
            if (
                isinstance(shape, list | tuple)
                and len({x.dtype.base_dtype for x in shape if is_tensor(x)}) == 1
            ):
                # TensorFlow asks whether the tensor is small here too. The nodes count towards later seeds.
                _ = functools.reduce(operator.mul, [x if is_tensor(x) else int(x) for x in shape]) < _SMALL
            shape = convert(shape, dtypes.int32)
        elif (sizes := _static_sizes(shape)) is None:
            shape = convert(shape, dtypes.int32)
        elif math.prod(sizes) < _SMALL and not np.isscalar(shape):  # type: ignore[arg-type]
            return constant(value, dtype, sizes, scope)
        else:
            shape = convert(TensorShape(sizes))
    if not shape.sizes:
        shape = raw.Reshape(shape, [-1])
    return raw.Fill(shape, constant(value, dtype), name=scope)


def zeros(shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> Any:
    dtype = dtypes.as_dtype(dtype).base_dtype
    with name_scope(name, "zeros", [shape]) as scope:
        return _filled(shape, {dtypes.bool: False, dtypes.string: ""}.get(dtype, 0), dtype, scope)


def ones(shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> Any:
    dtype = dtypes.as_dtype(dtype).base_dtype
    with name_scope(name, "ones", [shape]) as scope:
        return _filled(shape, True if dtype is dtypes.bool else 1, dtype, scope)


def zeros_like(tensor: Any, dtype: Any = None, name: str | None = None, optimize: bool = True) -> Any:
    with name_scope(name, "zeros_like", [tensor]) as scope:
        if not is_tensor(tensor) or isinstance(tensor, IndexedSlices):
            tensor = convert(tensor, name="tensor")
        own = tensor.dtype.base_dtype
        dtype = own if dtype is None else dtypes.as_dtype(dtype).base_dtype
        if optimize and tensor.shape.is_fully_defined() and own is not dtypes.variant:
            return zeros(tensor.shape, dtype, scope)
        if dtype is not own and dtype is not dtypes.variant:
            return zeros(basics.shape_internal(tensor, optimize=optimize), dtype, scope)
        return raw.ZerosLike(tensor, name=scope)


def ones_like(tensor: Any, dtype: Any = None, name: str | None = None, optimize: bool = True) -> Any:
    with name_scope(name, "ones_like", [tensor]) as scope:
        tensor = convert(tensor, name="tensor")
        result = ones(
            basics.shape_internal(tensor, optimize=optimize), tensor.dtype if dtype is None else dtype, scope
        )
        result.set_shape(tensor.shape)
        return result


def one_hot(
    indices: Any,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: int | None = None,
    dtype: Any = None,
    name: str | None = None,
) -> Any:
    with name_scope(name, "one_hot", [indices, depth, on_value, off_value]) as scope:
        given = {"on_value": on_value, "off_value": off_value}
        found = {key: convert(value).dtype.base_dtype for key, value in given.items() if value is not None}
        dtype = (
            next(iter(found.values()), dtypes.float32) if dtype is None else dtypes.as_dtype(dtype).base_dtype
        )
        for key, own in found.items():
            if own is not dtype:
                raise TypeError(f"dtype {own!r} of {key} does not match dtype {dtype!r}")
        if on_value is None:
            on_value = convert(1, dtype, "on_value")
        if off_value is None:
            off_value = convert(0, dtype, "off_value")
        return raw.OneHot(indices, depth, on_value, off_value, axis=axis, name=scope)


def sequence_mask(lengths: Any, maxlen: Any = None, dtype: Any = dtypes.bool, name: str | None = None) -> Any:
    with name_scope(name, "SequenceMask", [lengths, maxlen]):
        lengths = convert(lengths)
        if maxlen is None:
            if lengths.sizes is None:
                axes = raw.Range(0, basics.rank(lengths), 1)
            else:
                axes = constant(np.arange(len(lengths.sizes), dtype=np.int32))
            maxlen = raw.Max(lengths, axes)
            maxlen = raw.Maximum(constant(0, maxlen.dtype), maxlen)
        else:
            maxlen = convert(maxlen)
        if maxlen.sizes:
            raise ValueError("maxlen must be scalar for sequence_mask")
        positions = raw.Range(constant(0, maxlen.dtype), maxlen, constant(1, maxlen.dtype))
        mask = positions < raw.Cast(raw.ExpandDims(lengths, -1), DstT=maxlen.dtype)
        if dtype is None or dtypes.as_dtype(dtype).base_dtype is dtypes.bool:
            return mask
        return raw.Cast(mask, DstT=dtype)
