"""Converts between arrays and TensorProto."""

from __future__ import annotations

import math
import numbers
import reprlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, protos
from tfcompat.framework.composite import narrow_python_numbers
from tfcompat.framework.dtypes import DType
from tfcompat.framework.shapes import Dimension, TensorShape
from tfcompat.framework.text import as_bytes

# Protobuf's limit for a message. It also bounds the array that a few bytes of shape can ask for.
MAX_TENSOR_BYTES = 2**31

# Where the elements go when they are not in `tensor_content`; the types not listed use `int_val`.
_FIELDS = {
    dtypes.float16: "half_val",
    dtypes.bfloat16: "half_val",
    dtypes.float32: "float_val",
    dtypes.float64: "double_val",
    dtypes.int64: "int64_val",
    dtypes.uint32: "uint32_val",
    dtypes.uint64: "uint64_val",
    dtypes.complex64: "scomplex_val",
    dtypes.complex128: "dcomplex_val",
    dtypes.bool: "bool_val",
    dtypes.string: "string_val",
}
# TensorFlow 1.15 writes these element by element, however many there are.
_NEVER_RAW = frozenset(
    map(dtypes.as_dtype, "float16 bfloat16 uint16 complex64 complex128 bool string".split())
)


def make_tensor_proto(
    values: Any,
    dtype: Any = None,
    shape: Any = None,
    verify_shape: bool = False,
    allow_broadcast: bool = False,
) -> Any:
    """A TensorProto of `values`. If `shape` has more elements, readers repeat the last value."""
    if allow_broadcast and verify_shape:
        raise ValueError("allow_broadcast and verify_shape are not both allowed.")
    if isinstance(values, protos.TensorProto):
        return values
    array, dtype = _to_array(values, None if dtype is None else dtypes.as_dtype(dtype).base_dtype)
    sizes = array.shape if shape is None else tuple(int(size) for size in shape)
    count = math.prod(sizes)
    broadcasts = array.shape in ((), (1,)) or array.size == count
    if (verify_shape and array.shape != sizes) or (allow_broadcast and not broadcasts):
        raise TypeError(f"Expected Tensor's shape: {sizes}, got {array.shape}.")
    if array.size > count and not (allow_broadcast and count == 0):
        raise ValueError(f"Too many elements provided. Needed at most {count}, but received {array.size}")
    if array.nbytes >= MAX_TENSOR_BYTES:
        raise ValueError("Cannot create a tensor proto whose content is larger than 2GB.")

    proto = protos.TensorProto(dtype=dtype.as_datatype_enum, tensor_shape=TensorShape(sizes).as_proto())
    if array.size == count > 1 and dtype not in _NEVER_RAW:
        proto.tensor_content = array.tobytes()
    else:
        fill_field(proto, array, dtype)
    return proto


def fill_field(proto: Any, array: np.ndarray, dtype: DType) -> None:
    """Puts the elements into the repeated field for their dtype."""
    flat = np.ascontiguousarray(array).reshape(-1).view(_field_dtype(dtype)).tolist()
    getattr(proto, _FIELDS.get(dtype, "int_val")).extend(
        map(as_bytes, flat) if dtype is dtypes.string else flat
    )


def _field_dtype(dtype: DType) -> np.dtype[Any]:
    """How a repeated field holds elements: 16-bit floats as their bits, complex numbers as pairs."""
    return np.dtype(np.uint16) if _FIELDS.get(dtype) == "half_val" else dtype.real_dtype.numpy


def _to_array(values: Any, dtype: DType | None) -> tuple[np.ndarray, DType]:
    if values is None:
        raise ValueError("None values not supported.")
    array = np.asarray(values) if hasattr(values, "__array__") else _from_python(values, dtype)
    dtype = dtype or dtypes.as_dtype(array.dtype)
    return array.astype(dtype.numpy, copy=False), dtype


def _leaves(values: Any) -> Iterator[Any]:
    if isinstance(values, (list, tuple, range, TensorShape)) or np.ndim(values):
        for value in values:
            yield from _leaves(value)
    elif isinstance(values, np.ndarray):
        yield values[()]
    else:
        yield int(values) if isinstance(values, Dimension) else values


def _accepted(dtype: DType | None) -> tuple[type, ...]:
    """The Python values that convert to `dtype` without a cast."""
    if dtype is None:
        return numbers.Complex, np.bool_, dtypes.bfloat16.numpy.type
    if dtype is dtypes.string:
        return str, bytes
    if dtype.is_bool:
        return bool, np.bool_
    if dtype.is_floating:
        return numbers.Real, dtypes.bfloat16.numpy.type
    return (numbers.Complex,) if dtype.is_complex else (numbers.Integral,)


def _from_python(values: Any, dtype: DType | None) -> np.ndarray:
    leaves = list(_leaves(values))
    if dtype is None and leaves and all(isinstance(leaf, (str, bytes)) for leaf in leaves):
        dtype = dtypes.string
    accepted = _accepted(dtype)
    for leaf in leaves:
        if isinstance(leaf, accepted):
            continue
        if dtype is not None:
            raise TypeError(f"Expected {dtype.name}, got {leaf!r} of type '{type(leaf).__name__}' instead.")
        raise TypeError(
            f"Failed to convert object of type {type(values)} to Tensor. Contents: {reprlib.repr(values)}. "
            "Consider casting elements to a supported type."
        )
    try:
        shape = np.shape(values)
    except ValueError:
        raise ValueError(f"Argument must be a dense tensor: {reprlib.repr(values)}") from None
    if dtype is None:
        return narrow_python_numbers(np.array(leaves)).reshape(shape)
    if dtype.is_quantized and shape[-1:] == (1,):
        shape = shape[:-1]  # A quantized element is written as a tuple of one number.
    try:
        return np.array(leaves, dtype.numpy).reshape(shape)
    except OverflowError:  # TensorFlow wraps integers around, as old NumPy did.
        return np.array(leaves, np.int64).reshape(shape)


def make_ndarray(tensor: Any) -> np.ndarray:
    """The array in a TensorProto. One that would take MAX_TENSOR_BYTES or more is refused."""
    dtype = dtypes.as_dtype(tensor.dtype).base_dtype
    if not dtype.is_numpy_compatible:
        raise TypeError(f"Unsupported tensor type: {dtype.name}")
    shape = tuple(dim.size for dim in tensor.tensor_shape.dim)
    if tensor.tensor_shape.unknown_rank or len(shape) > 64 or any(size < 0 for size in shape):
        raise ValueError(
            f"A TensorProto needs a fully defined shape of at most 64 axes, got {reprlib.repr(shape)}"
        )
    count = math.prod(shape)
    if count * dtype.size >= MAX_TENSOR_BYTES:
        raise ValueError(f"A {dtype.name} TensorProto of shape {shape} is past the limit of 2GB.")
    content = tensor.tensor_content
    if not content:
        flat = _pad(from_field(tensor, dtype), count)
    elif dtype is dtypes.string:
        flat = _split_strings(content, count)
    elif len(content) == count * dtype.size:
        flat = np.frombuffer(content, dtype.numpy).copy()
    else:
        raise ValueError(f"A {dtype.name} TensorProto of shape {shape} cannot hold {len(content)} bytes.")
    return (flat.view(dtype.as_numpy_dtype) if dtype.is_quantized else flat).reshape(shape)


def from_field(tensor: Any, dtype: DType) -> np.ndarray:
    field = _FIELDS.get(dtype, "int_val")
    values = list(getattr(tensor, field))
    if field in ("int_val", "half_val"):
        return np.array(values, np.int32).astype(_field_dtype(dtype)).view(dtype.numpy)
    return np.array(values, _field_dtype(dtype)).view(dtype.numpy)


def _pad(values: np.ndarray, count: int) -> np.ndarray:
    """Repeats the last value, or zero if there is none."""
    if values.size == count or count == 0:
        return values[:count]
    if values.size > count:
        raise ValueError(f"A TensorProto with room for {count} elements holds {values.size}.")
    if values.size == 0:
        return np.full(count, b"", object) if values.dtype == object else np.zeros(count, values.dtype)
    padded = np.empty(count, values.dtype)
    padded[: values.size], padded[values.size :] = values, values[-1:]
    return padded


def _split_strings(content: bytes, count: int) -> np.ndarray:
    """TensorFlow's C++ writes all the lengths as varints, then all the bytes."""
    lengths: list[int] = []
    position = length = shift = 0
    while len(lengths) < count and position < len(content) and shift < 64:
        byte = content[position]
        position, length, shift = position + 1, length | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            lengths.append(length)
            length = shift = 0
    if len(lengths) != count or position + sum(lengths) != len(content):
        raise ValueError(f"The content of a TensorProto of {count} strings is corrupt.")
    strings = np.empty(count, object)
    for index, length in enumerate(lengths):
        strings[index] = content[position : position + length]
        position += length
    return strings
