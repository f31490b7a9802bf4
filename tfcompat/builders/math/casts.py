"""Conversions between dtypes, and the parts of complex numbers."""

from __future__ import annotations

from typing import Any

from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.framework.tensor import Tensor


def cast(x: Any, dtype: Any, name: str | None = None) -> Any:
    """A tensor that has the dtype already is returned as it is."""
    dtype = dtypes.as_dtype(dtype).base_dtype
    if isinstance(x, Tensor) and x.dtype is dtype:
        return x
    with name_scope(name, "Cast", [x]) as scope:
        if isinstance(x, SparseTensor):
            return SparseTensor(x.indices, cast(x.values, dtype, scope), x.dense_shape)
        if isinstance(x, IndexedSlices):
            return IndexedSlices(cast(x.values, dtype, scope), x.indices, x.dense_shape)
        x = convert_to_tensor(x, name="x")
        return x if x.dtype.base_dtype is dtype else raw.Cast(x, DstT=dtype, name=scope)


def saturate_cast(value: Any, dtype: Any, name: str | None = None) -> Any:
    with name_scope(name, "saturate_cast", [value]) as scope:
        value, dtype = convert_to_tensor(value, name="value"), dtypes.as_dtype(dtype).base_dtype
        source = value.dtype.base_dtype
        number = int if source.is_integer else float
        if float(source.min) < float(dtype.min):
            value = raw.Maximum(value, convert_to_tensor(number(dtype.min), source, "min"))
        if float(source.max) > float(dtype.max):
            value = raw.Minimum(value, convert_to_tensor(number(dtype.max), source, "max"))
        return cast(value, dtype, scope)


def to_float(x: Any, name: str | None = "ToFloat") -> Any:
    return cast(x, dtypes.float32, name)


def to_double(x: Any, name: str | None = "ToDouble") -> Any:
    return cast(x, dtypes.float64, name)


def to_int32(x: Any, name: str | None = "ToInt32") -> Any:
    return cast(x, dtypes.int32, name)


def to_int64(x: Any, name: str | None = "ToInt64") -> Any:
    return cast(x, dtypes.int64, name)


def to_bfloat16(x: Any, name: str | None = "ToBFloat16") -> Any:
    return cast(x, dtypes.bfloat16, name)


def to_complex64(x: Any, name: str | None = "ToComplex64") -> Any:
    return cast(x, dtypes.complex64, name)


def to_complex128(x: Any, name: str | None = "ToComplex128") -> Any:
    return cast(x, dtypes.complex128, name)


def complex(real: Any, imag: Any, name: str | None = None) -> Any:
    real, imag = convert_to_tensor(real, name="real"), convert_to_tensor(imag, name="imag")
    part = real.dtype.base_dtype
    if part is not imag.dtype.base_dtype or part not in (dtypes.float32, dtypes.float64):
        raise TypeError(f"real and imag have incorrect types: {real.dtype.name} {imag.dtype.name}")
    result = dtypes.complex64 if part is dtypes.float32 else dtypes.complex128
    return raw.Complex(real, imag, Tout=result, name=name)


def real(input: Any, name: str | None = None) -> Any:
    with name_scope(name, "Real", [input]) as scope:
        x = convert_to_tensor(input, name="input")
        return raw.Real(x, Tout=x.dtype.real_dtype, name=scope) if x.dtype.is_complex else x


def imag(input: Any, name: str | None = None) -> Any:
    with name_scope(name, "Imag", [input]) as scope:
        x = convert_to_tensor(input, name="input")
        if x.dtype.is_complex:
            return raw.Imag(x, Tout=x.dtype.real_dtype, name=scope)
        return raw.ZerosLike(x, name="zeros_like")


def angle(input: Any, name: str | None = None) -> Any:
    """As in TensorFlow 1.15, it is zero for every real input, even a negative one."""
    with name_scope(name, "Angle", [input]) as scope:
        x = convert_to_tensor(input, name="input")
        if x.dtype.is_complex:
            return raw.Angle(x, Tout=x.dtype.real_dtype, name=scope)
        return raw.ZerosLike(x, name="zeros_like")


def conj(x: Any, name: str | None = None) -> Any:
    if isinstance(x, Tensor) and (x.dtype.is_floating or x.dtype.is_integer):
        return x
    with name_scope(name, "Conj", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        if not x.dtype.is_numeric:
            raise TypeError(f"Expected numeric tensor, got dtype {x.dtype!r}")
        return raw.Conj(x, name=scope) if x.dtype.is_complex else x
