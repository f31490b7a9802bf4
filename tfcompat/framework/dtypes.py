"""Element types. Each is a singleton, so `is` compares them."""

from __future__ import annotations

import builtins
from typing import Any

import ml_dtypes
import numpy as np

# A reference type's number in the DataType enum is its base type's plus this.
_REF_OFFSET = 100

_BY_ENUM: dict[int, DType] = {}
_BY_KEY: dict[Any, DType] = {}


class DType:
    """The type of a tensor's elements. `DType(n)` gives the type numbered n in the DataType enum."""

    name: str
    as_datatype_enum: int
    numpy: np.dtype[Any]
    base_dtype: DType
    real_dtype: DType
    ref: DType
    is_ref: builtins.bool
    is_bool: builtins.bool
    is_integer: builtins.bool
    is_unsigned: builtins.bool
    is_floating: builtins.bool
    is_complex: builtins.bool
    is_quantized: builtins.bool
    is_numeric: builtins.bool
    is_numpy_compatible: builtins.bool
    size: int

    def __new__(cls, type_enum: Any) -> DType:
        if isinstance(type_enum, DType):
            return type_enum
        found = _BY_ENUM.get(int(type_enum))
        if found is None:
            raise TypeError(f"type_enum is not a valid types_pb2.DataType: {type_enum}")
        return found

    @property
    def _is_ref_dtype(self) -> builtins.bool:
        return self.is_ref

    @property
    def _as_ref(self) -> DType:
        return self.ref

    @property
    def _type_enum(self) -> int:
        return self.as_datatype_enum

    @property
    def as_numpy_dtype(self) -> Any:
        """The NumPy scalar type; a one-field record dtype for quantized types."""
        if self.is_quantized:
            return np.dtype([(self.base_dtype.name, self.numpy)])
        if self.numpy.kind == "O":
            return object
        return self.numpy.type

    def _range(self, end: str) -> Any:
        if self.is_floating:
            return ml_dtypes.finfo(self.numpy)
        if self.is_integer:
            return np.iinfo(self.numpy)
        raise TypeError(f"Cannot find {end} value of {self}.")

    @property
    def min(self) -> Any:
        return self._range("minimum").min

    @property
    def max(self) -> Any:
        return self._range("maximum").max

    @property
    def limits(self) -> tuple[Any, Any]:
        """The range of image intensities, without its negative part."""
        if self.is_bool:
            return 0, True
        if self.is_floating:
            return 0, 1
        if self.is_integer:
            return 0, self.max
        raise ValueError(f"{self} does not have defined limits.")

    def is_compatible_with(self, other: Any) -> builtins.bool:
        """Whether `other` converts to this type implicitly: it is this type, or a reference to it."""
        other = as_dtype(other)
        return self is other or self is other.base_dtype

    def is_subtype_of(self, other: Any) -> builtins.bool:
        return self == other

    def most_specific_common_supertype(self, types: Any) -> DType | None:
        return self if all(self == other for other in types) else None

    def __eq__(self, other: object) -> builtins.bool:
        if type(other) is DType:
            return self is other
        return other is not None and _lookup(other) is self

    def __hash__(self) -> int:
        return self.as_datatype_enum

    def __str__(self) -> str:
        return f"<dtype: {self.name!r}>"

    def __repr__(self) -> str:
        return f"tf.{self.name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)


def _define(name: str, number: int, storage: Any, kind: str) -> DType:
    """Makes a type and its reference type. `kind` is NumPy's letter, or q for quantized and h for handle."""
    base, ref = object.__new__(DType), object.__new__(DType)
    for dtype in base, ref:
        dtype.is_ref = dtype is ref
        dtype.name = f"{name}_ref" if dtype.is_ref else name
        dtype.as_datatype_enum = number + _REF_OFFSET * dtype.is_ref
        dtype.numpy = np.dtype(storage)
        dtype.base_dtype, dtype.ref, dtype.real_dtype = base, ref, dtype
        dtype.is_bool = kind == "b"
        dtype.is_integer = kind in "iu"
        dtype.is_unsigned = kind == "u"
        dtype.is_floating = kind == "f"
        dtype.is_complex = kind == "c"
        dtype.is_quantized = kind == "q"
        dtype.is_numeric = kind in "iufcq"
        dtype.is_numpy_compatible = kind != "h"
        dtype.size = 1 if kind == "h" else dtype.numpy.itemsize
        if dtype.is_complex:
            dtype.real_dtype = _BY_KEY[np.finfo(storage).dtype]
        _BY_ENUM[dtype.as_datatype_enum] = _BY_KEY[dtype.name] = dtype
    if kind == "q":
        _BY_KEY[base.as_numpy_dtype] = base
    elif kind != "h":
        _BY_KEY[base.numpy] = _BY_KEY[base.numpy.type] = base
    return base


float32 = _define("float32", 1, np.float32, "f")
float64 = double = _define("float64", 2, np.float64, "f")
int32 = _define("int32", 3, np.int32, "i")
uint8 = _define("uint8", 4, np.uint8, "u")
int16 = _define("int16", 5, np.int16, "i")
int8 = _define("int8", 6, np.int8, "i")
string = _define("string", 7, object, "O")
complex64 = _define("complex64", 8, np.complex64, "c")
int64 = _define("int64", 9, np.int64, "i")
bool = _define("bool", 10, np.bool_, "b")
qint8 = _define("qint8", 11, np.int8, "q")
quint8 = _define("quint8", 12, np.uint8, "q")
qint32 = _define("qint32", 13, np.int32, "q")
bfloat16 = _define("bfloat16", 14, ml_dtypes.bfloat16, "f")
qint16 = _define("qint16", 15, np.int16, "q")
quint16 = _define("quint16", 16, np.uint16, "q")
uint16 = _define("uint16", 17, np.uint16, "u")
complex128 = _define("complex128", 18, np.complex128, "c")
float16 = half = _define("float16", 19, np.float16, "f")
resource = _define("resource", 20, object, "h")
variant = _define("variant", 21, object, "h")
uint32 = _define("uint32", 22, np.uint32, "u")
uint64 = _define("uint64", 23, np.uint64, "u")

float32_ref = float32.ref
float64_ref = double_ref = float64.ref
int32_ref = int32.ref
uint8_ref = uint8.ref
int16_ref = int16.ref
int8_ref = int8.ref
string_ref = string.ref
complex64_ref = complex64.ref
int64_ref = int64.ref
bool_ref = bool.ref
qint8_ref = qint8.ref
quint8_ref = quint8.ref
qint32_ref = qint32.ref
bfloat16_ref = bfloat16.ref
qint16_ref = qint16.ref
quint16_ref = quint16.ref
uint16_ref = uint16.ref
complex128_ref = complex128.ref
float16_ref = half_ref = float16.ref
resource_ref = resource.ref
variant_ref = variant.ref
uint32_ref = uint32.ref
uint64_ref = uint64.ref

TF_VALUE_DTYPES = frozenset(t for t in _BY_ENUM.values() if not t.is_ref and t.is_numpy_compatible)
QUANTIZED_DTYPES = frozenset(t for t in _BY_ENUM.values() if t.is_quantized)
np_resource = np.dtype([("resource", np.uint8)])
dtype_range: dict[Any, tuple[Any, Any]] = {
    np.bool_: (False, True),
    np.float32: (-1, 1),
    np.float64: (-1, 1),
    **{t.numpy.type: (t.min, t.max) for t in TF_VALUE_DTYPES if t.is_integer},
}

_BY_KEY.update({"half": half, "float": float32, "double": double})
_BY_KEY.update({"half_ref": half_ref, "float_ref": float32_ref, "double_ref": double_ref})
_BY_KEY.update({float: float32, builtins.bool: bool, object: string, np.str_: string, np.bytes_: string})
# NumPy's removed aliases np.int, np.complex and np.str were these Python types.
_BY_KEY.update({int: int64, complex: complex128, str: string, bytes: string})


def _lookup(value: Any) -> DType | None:
    try:
        found = _BY_KEY.get(value)
    except TypeError:  # Unhashable.
        return None
    if found is not None:
        return found
    if isinstance(value, (int, np.integer)):
        return _BY_ENUM.get(int(value))
    if isinstance(value, type):
        # Covers other names of the same C type (np.longlong) and jax.numpy's scalar types.
        if not (issubclass(value, np.generic) or isinstance(getattr(value, "dtype", None), np.dtype)):
            return None
        try:
            value = np.dtype(value)
        except TypeError:  # Abstract, such as np.floating.
            return None
    if isinstance(value, np.dtype):
        return string if value.kind in "SUT" else _BY_KEY.get(value.newbyteorder("="))
    return None


def as_dtype(type_value: Any) -> DType:
    """The DType for a DType, a DataType enum value, a name, or a NumPy or Python type."""
    if type(type_value) is DType:
        return type_value
    found = _lookup(type_value)
    if found is None:
        raise TypeError(f"Cannot convert value {type_value!r} to a TensorFlow DType.")
    return found
