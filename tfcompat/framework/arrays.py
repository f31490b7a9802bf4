"""Python values as NumPy arrays, by TensorFlow's rules for dtypes. Strings are object arrays of bytes."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import context, dtypes
from tfcompat.framework.dtypes import DType
from tfcompat.framework.shapes import Dimension, TensorShape
from tfcompat.framework.text import as_bytes

_NARROWER = {np.dtype(np.float64): dtypes.float32}
_INT32 = np.iinfo(np.int32)
_FLOAT32_MAX = float(np.finfo(np.float32).max)
_WIDE_FLOATS = (dtypes.float32, dtypes.float64)


def string_array(value: Any) -> np.ndarray:
    items = np.asarray(value, object)
    array = np.empty(items.shape, object)
    array.ravel()[:] = [
        as_bytes(item.item() if isinstance(item, np.ndarray) else item) for item in items.flat
    ]
    return array


class _Seal(np.ndarray):
    """Stands between a sealed array and its memory."""


def seal(array: np.ndarray) -> np.ndarray:
    """Gives up a fresh array: nothing writes to it again, so a variable may keep it without a copy."""
    array.flags.writeable = False
    return array.view(_Seal).view(np.ndarray)


def is_sealed(array: Any) -> bool:
    """True also for a reshaped view. A smaller view is not, since it would keep the rest alive."""
    base = array.base
    while type(base) is np.ndarray:
        base = base.base
    return type(base) is _Seal and base.size == array.size and array.flags.c_contiguous


def _mismatch(value: Any, dtype: DType) -> TypeError:
    return TypeError(
        f"Expected {dtype.name}, got {str(value)[:80]} of type '{type(value).__name__}' instead."
    )


def _plain(value: Any) -> Any:
    """Replaces Dimensions, shapes and array-likes by what NumPy reads as numbers."""
    if isinstance(value, list | tuple | range):
        return [item if type(item) in (int, float) else _plain(item) for item in value]
    if isinstance(value, TensorShape):
        if not value.is_fully_defined():
            raise ValueError(f"Cannot convert a partially known TensorShape to a Tensor: {value}")
        return value.as_list()
    if isinstance(value, Dimension):
        if value.value is None:
            raise TypeError("Failed to convert an unknown Dimension to a Tensor. Use tf.shape for its size.")
        return value.value
    return value


def _from_numpy(array: np.ndarray, dtype: DType | None) -> tuple[np.ndarray, DType]:
    if array.dtype.kind in "OSU":
        if array.dtype.kind == "O" and array.size and not isinstance(array.flat[0], str | bytes):
            return to_array(array.tolist(), dtype)
        if dtype not in (None, dtypes.string):
            raise _mismatch(array, dtype)
        return string_array(array), dtypes.string
    dtype = dtype or dtypes.as_dtype(array.dtype.newbyteorder("="))
    if dtype is dtypes.string and array.size:
        raise _mismatch(array, dtype)
    return np.array(
        array.real if array.dtype.kind == "c" and not dtype.is_complex else array, dtype.numpy
    ), dtype


def _default_dtype(array: np.ndarray) -> DType:
    if array.dtype == np.int64 and (not array.size or _INT32.min <= array.min() <= array.max() <= _INT32.max):
        return dtypes.int32
    return _NARROWER.get(array.dtype) or dtypes.as_dtype(array.dtype)


def _starts_with_numpy(value: Any) -> bool:
    """Eager mode keeps the 64 bits of NumPy's floats in a list, where a graph narrows them."""
    while isinstance(value, list) and value:
        value = value[0]
    return isinstance(value, np.ndarray | np.floating) and value.dtype == np.float64


def to_array(value: Any, dtype: DType | None = None) -> tuple[np.ndarray, DType]:
    """A fresh array and its dtype. NumPy values are cast freely; Python values only without loss of kind."""
    if (
        type(value) is float and dtype is not None and dtype in _WIDE_FLOATS and abs(value) < _FLOAT32_MAX
    ):  # The common operand.
        return np.array(value, dtype.numpy), dtype
    if value is None:
        raise ValueError("None values not supported.")
    if isinstance(value, np.ndarray | np.generic) or hasattr(value, "__array__"):
        return _from_numpy(np.asarray(value), dtype)
    value = _plain(value)
    try:
        array = np.array(value)
    except UnicodeError:  # Text beside bytes that are not ASCII.
        array = np.array(value, object)
    except ValueError:
        raise ValueError(
            "Argument must be a dense tensor, but is a non-rectangular Python sequence, which means setting"
            f" an array element with a sequence: {str(value)[:80]}"
        ) from None
    kind = array.dtype.kind
    if kind in "OSU":
        try:
            if dtype in (None, dtypes.string):
                return string_array(value), dtypes.string
        except TypeError:
            if dtype is None and context.executing_eagerly():
                raise ValueError(
                    "Can't convert a value with mixed types or an unsupported type to a Tensor:"
                    f" {str(value)[:200]}"
                ) from None
            raise TypeError(
                f"Failed to convert object of type {type(value)} to Tensor. Contents: {str(value)[:200]}."
            ) from None
        raise _mismatch(value, dtype)  # type: ignore[arg-type]
    if dtype is None:
        is_wide = array.dtype == np.float64 and context.executing_eagerly() and _starts_with_numpy(value)
        dtype = dtypes.float64 if is_wide else _default_dtype(array)
    elif array.size:
        if dtype is dtypes.bool:
            fits = kind == "b"
        else:
            fits = (
                dtype.is_complex
                or (dtype.is_floating and kind != "c")
                or (dtype.numpy.kind in "iu" and kind in "iub")
            )
        if not fits:
            raise _mismatch(value, dtype)
    with np.errstate(over="ignore"):
        return array.astype(dtype.numpy, copy=False), dtype


def reshaped(array: np.ndarray, sizes: tuple[int, ...]) -> np.ndarray:
    """Fits a constant's values to a shape. The last value fills what the others leave."""
    count = int(np.prod(sizes, dtype=np.int64))
    if array.size > count and array.ndim:
        raise ValueError(f"Too many elements provided. Needed at most {count}, but received {array.size}")
    if array.size == count:
        return array.reshape(sizes)
    filler = array.ravel()[-1] if array.size else (b"" if array.dtype == object else 0)
    filled = np.empty(count, array.dtype)
    filled[:] = filler
    if array.size > 1:
        filled[: array.size] = array.ravel()
    return filled.reshape(sizes)
