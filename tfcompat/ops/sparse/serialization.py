"""A sparse tensor as three serialized TensorProtos, or as three variants."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import dtypes, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.dtypes import DType
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.backend import check_indices
from tfcompat.ops.sparse import entries

_PARTS = "sparse_indices: int64, sparse_values: {}, sparse_shape: int64"
_ATTRS = "T: type; out_type: string|variant = string"


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _encode(x: np.ndarray, dtype: DType) -> bytes:
    from tfcompat.framework.protos import TensorProto

    proto = TensorProto(dtype=dtype.as_datatype_enum, tensor_shape={"dim": [{"size": n} for n in x.shape]})
    if dtype is dtypes.string:
        proto.tensor_content = b"".join([*map(_varint, map(len, x)), *x])
    else:
        proto.tensor_content = x.tobytes()
    return proto.SerializeToString()


def _triple(k: Call, *parts: np.ndarray) -> np.ndarray:
    triple, as_bytes = np.empty(3, object), k.op.attrs["out_type"] is dtypes.string
    for i, dtype in enumerate([dtypes.int64, k.op.attrs["T"], dtypes.int64]):
        triple[i] = _encode(parts[i], dtype) if as_bytes else parts[i]
    return triple


def _one_shape(*parts: Spec) -> Shape:
    entries.count_and_rank(*parts)
    return (3,)


def _many_shape(*parts: Spec) -> Shape:
    return specs.concatenate((None,), _one_shape(*parts))


_SERIALIZE = f"{_PARTS.format('T')} -> serialized_sparse: out_type"
op("SerializeSparse", _SERIALIZE, _ATTRS, shape=_one_shape, on="host")(_triple)


@op("SerializeManySparse", _SERIALIZE, _ATTRS, shape=_many_shape, on="host")
def _serialize_many(k: Call, indices: Array, values: Array, shape: Array) -> Array:
    if len(shape) < 2:
        k.fail(f"Rank of input SparseTensor should be > 1, but saw rank: {len(shape)}")
    check_indices(k, indices[:, 0], int(shape[0]), "the row of indices")
    entries.check_order(k, indices)
    bounds, result = np.searchsorted(indices[:, 0], np.arange(shape[0] + 1)), np.empty((shape[0], 3), object)
    for row, span in enumerate(map(slice, bounds[:-1], bounds[1:])):
        result[row] = _triple(k, indices[span, 1:], values[span], shape[1:])
    return result


def _decode(k: Call, part: Any, dtype: DType, rank: int) -> np.ndarray:
    from google.protobuf.message import DecodeError

    from tfcompat.framework.protos import TensorProto
    from tfcompat.framework.tensor_protos import make_ndarray

    if isinstance(part, bytes):
        try:
            part = make_ndarray(TensorProto.FromString(part))
        except (DecodeError, TypeError, ValueError, IndexError):
            k.fail("Could not parse a part of the serialized sparse tensor")
    if part.dtype != dtype.numpy:
        k.fail(f"Requested SparseTensor of type {dtype.name} but found {dtypes.as_dtype(part.dtype).name}")
    if part.ndim != rank:
        k.fail(f"Expected a part of rank {rank} but it has shape {specs.show(part.shape)}")
    return part


def _deserialize(k: Call, serialized: np.ndarray, *, dtype: DType) -> list[Array]:
    """The axes of the input before its last become the first axes of the result."""
    if not serialized.size:
        k.fail("Serialized sparse should have at least 1 serialized tensor, but has a zero dimension")
    indices, values, shapes = [], [], []
    for place in np.ndindex(serialized.shape[:-1]):
        parts = zip(serialized[place], (dtypes.int64, dtype, dtypes.int64), (2, 1, 1), strict=True)
        rows, held, shape = (_decode(k, *part) for part in parts)
        shapes.append(shape)
        if rows.shape != (len(held), len(shape)) or len(shape) != len(shapes[0]):
            k.fail(f"Inconsistent rank or number of entries in the SparseTensor at {list(place)}")
        indices.append(np.hstack([np.full((len(rows), len(place)), place, np.int64), rows]))
        values.append(held)
    whole = np.array([*serialized.shape[:-1], *np.max(shapes, 0)], np.int64)
    return [np.concatenate(indices), np.concatenate(values), whole]


def _deserialized_shapes(serialized: Spec) -> list[Shape]:
    shape = specs.with_rank_at_least(serialized.shape, 1, "serialized_sparse")
    specs.merge_sizes(shape[-1] if shape else None, 3)
    return entries.parts_shapes(None, None)


def _many_deserialized_shapes(serialized: Spec) -> list[Shape]:
    specs.with_rank(serialized.shape, 2, "serialized_sparse")
    return _deserialized_shapes(serialized)


op(
    "DeserializeSparse",
    f"serialized_sparse: Tserialized -> {_PARTS.format('dtype')}",
    "dtype: type; Tserialized: string|variant = string",
    shape=_deserialized_shapes,
    on="host",
)(_deserialize)
op(
    "DeserializeManySparse",
    f"serialized_sparse: string -> {_PARTS.format('dtype')}",
    "dtype: type",
    shape=_many_deserialized_shapes,
    on="host",
)(_deserialize)
no_gradient("SerializeSparse", "SerializeManySparse")
