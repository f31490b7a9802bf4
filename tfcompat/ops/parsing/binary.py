"""Raw bytes, compressed bytes, serialized tensors and Examples written as JSON."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, errors, protos, specs, tensor_protos
from tfcompat.framework.call import Array, Call
from tfcompat.framework.dtypes import DType
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.specs import Shape, Spec

_RAW_TYPES = "signed|float16|float32|float64|uint16|uint8"
_WINDOWS = {"ZLIB": zlib.MAX_WBITS, "GZIP": zlib.MAX_WBITS + 16}


def _each(function: Callable[[bytes], bytes], strings: np.ndarray) -> np.ndarray:
    return np.array([function(string) for string in strings.ravel().tolist()], object).reshape(strings.shape)


def _numbers(k: Call, data: bytes, shape: Any, width: int, dtype: DType, little_endian: bool) -> np.ndarray:
    size = dtype.size
    if width % size:
        k.fail(
            f"Input to DecodeRaw has length {width} that is not a multiple of {size},"
            f" the size of {dtype.name}"
        )
    raw = np.frombuffer(data, np.uint8)
    if not little_endian:  # A complex number is reversed as a whole, so its parts change places.
        raw = raw.reshape(-1, size)[:, ::-1].flatten()
    return (raw != 0 if dtype.is_bool else raw.view(dtype.numpy)).reshape(*shape, width // size)


@op(
    "DecodeRaw",
    "bytes: string -> output: out_type",
    f"out_type: {_RAW_TYPES}|complex|bool; little_endian: bool = True",
    shape=lambda strings: specs.concatenate(strings.shape, (None,)),
    on="host",
)
def _decode_raw(k: Call, strings: Array, *, out_type: DType, little_endian: bool) -> Array:
    items = strings.ravel().tolist()
    width = len(items[0]) if items else 0
    for index, item in enumerate(items):
        if len(item) != width:
            k.fail(
                "DecodeRaw requires input strings to all be the same size, but element"
                f" {index} has size {len(item)} != {width}"
            )
    return _numbers(k, b"".join(items), strings.shape, width, out_type, little_endian)


def _padded_shape(strings: Spec, length: Spec, *, out_type: DType) -> Shape:
    width = length.integer()
    return specs.concatenate(strings.shape, (None if width is None or width < 0 else width // out_type.size,))


@op(
    "DecodePaddedRaw",
    "input_bytes: string, fixed_length: int32 -> output: out_type",
    f"out_type: {_RAW_TYPES}; little_endian: bool = True",
    shape=_padded_shape,
    on="host",
)
def _decode_padded(k: Call, strings: Array, length: Array, *, out_type: DType, little_endian: bool) -> Array:
    width = int(length)
    if width <= 0:
        k.fail(f"fixed_length ({width}) must be greater than zero.")
    data = b"".join(item[:width].ljust(width, b"\0") for item in strings.ravel().tolist())
    return _numbers(k, data, strings.shape, width, out_type, little_endian)


@op(
    "DecodeCompressed",
    "bytes: string -> output: string",
    "compression_type: string = ''",
    shape=specs.like_first,
    on="host",
)
def _decode_compressed(k: Call, strings: Array, *, compression_type: str) -> Array:
    if not compression_type:
        return strings
    if compression_type not in _WINDOWS:
        k.fail("Only ZLIB, GZIP or NONE are supported compressions")

    def inflate(data: bytes) -> bytes:
        parts, room = [], tensor_protos.MAX_TENSOR_BYTES
        while data:  # A gzip file may hold several members.
            stream = zlib.decompressobj(_WINDOWS[compression_type])
            parts.append(stream.decompress(data, room))
            room -= len(parts[-1])
            if not room:
                k.fail("a string inflates past the limit of 2GB", errors.ResourceExhaustedError)
            data = stream.unused_data if compression_type == "GZIP" else b""
        return b"".join(parts)

    try:
        return _each(inflate, strings)
    except zlib.error as error:
        k.fail(f"inflate() failed: {error}", errors.DataLossError)


@op("SerializeTensor", "tensor: T -> serialized: string", "T: type", shape=specs.scalar, on="host")
def _serialize_tensor(k: Call, tensor: Array, *, T: DType) -> Array:
    proto = protos.TensorProto(dtype=T.as_datatype_enum, tensor_shape=TensorShape(tensor.shape).as_proto())
    proto.tensor_shape.SetInParent()
    if T is dtypes.string:
        proto.string_val.extend(tensor.ravel().tolist())
    else:
        proto.tensor_content = tensor.tobytes()
    return np.array(proto.SerializeToString(), object)


@op(
    "ParseTensor", "serialized: string -> output: out_type", "out_type: type", shape=lambda _: None, on="host"
)
def _parse_tensor(k: Call, serialized: Array, *, out_type: DType) -> Array:
    from google.protobuf.message import DecodeError

    if serialized.ndim:
        k.fail(f"Expected `serialized` to be a scalar, got shape: {specs.show(serialized.shape)}")
    try:
        proto = protos.TensorProto.FromString(serialized.item())
        dtype, array = dtypes.as_dtype(proto.dtype), tensor_protos.make_ndarray(proto)
    except (DecodeError, TypeError, ValueError, KeyError) as error:
        k.fail(f"Could not parse `serialized` as TensorProto: {error}")
    if dtype is not out_type:
        k.fail(f"Type mismatch between parsed tensor ({dtype.name}) and dtype ({out_type.name})")
    return array


@op(
    "DecodeJSONExample", "json_examples: string -> binary_examples: string", shape=specs.like_first, on="host"
)
def _decode_json(k: Call, strings: Array) -> Array:
    from google.protobuf import json_format

    try:
        return _each(lambda text: json_format.Parse(text, protos.Example()).SerializeToString(), strings)
    except (json_format.ParseError, UnicodeError) as error:
        k.fail(f"Error while parsing JSON: {error}")


no_gradient(
    "DecodeRaw", "DecodePaddedRaw", "DecodeCompressed", "ParseTensor", "SerializeTensor", "DecodeJSONExample"
)
