"""Nested Python values and specs as StructuredValue protos."""

from __future__ import annotations

import collections
import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from tfcompat.builders.ragged.specs import RaggedTensorSpec
from tfcompat.framework import dtypes, protos
from tfcompat.framework.composite import TypeSpec
from tfcompat.framework.conversion import constant
from tfcompat.framework.locations import unsupported
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.sparse_tensor import SparseTensorSpec
from tfcompat.framework.tensor import EagerTensor
from tfcompat.framework.tensor_protos import make_ndarray, make_tensor_proto
from tfcompat.framework.tensor_spec import TensorSpec

_SCALARS = {bool: "bool_value", int: "int64_value", float: "float64_value", str: "string_value"}
_SPEC_CLASSES: dict[str, Any] = {
    "SPARSE_TENSOR_SPEC": SparseTensorSpec,
    "RAGGED_TENSOR_SPEC": RaggedTensorSpec,
}


class NotEncodableError(Exception):
    """A value that a StructuredValue cannot hold."""


def encode_structure(nested_structure: Any) -> Any:
    value, proto = nested_structure, protos.StructuredValue()
    scalar = next((field for kind, field in _SCALARS.items() if isinstance(value, kind)), None)
    spec_class = next((name for name, kind in _SPEC_CLASSES.items() if type(value) is kind), None)
    if value is None:
        proto.none_value.SetInParent()
    elif scalar:
        setattr(proto, scalar, value)
    elif isinstance(value, TensorShape):
        proto.tensor_shape_value.CopyFrom(value.as_proto())
    elif isinstance(value, dtypes.DType):
        proto.tensor_dtype_value = value.as_datatype_enum
    elif isinstance(value, TensorSpec):
        spec = proto.tensor_spec_value
        spec.name, spec.dtype = value.name or "", value.dtype.as_datatype_enum
        spec.shape.CopyFrom(value.shape.as_proto())
    elif spec_class and isinstance(value, TypeSpec):
        spec = proto.type_spec_value
        spec.type_spec_class, spec.type_spec_class_name = spec_class, type(value).__name__
        spec.type_state.CopyFrom(encode_structure(value._serialize()))
    elif isinstance(value, EagerTensor):
        proto.tensor_value.CopyFrom(make_tensor_proto(value.numpy(), value.dtype))
    elif isinstance(value, np.ndarray):
        proto.numpy_value.CopyFrom(make_tensor_proto(value))
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        proto.named_tuple_value.name = type(value).__name__
        for key, item in zip(value._fields, value, strict=True):
            proto.named_tuple_value.values.add(key=key, value=encode_structure(item))
    elif isinstance(value, list | tuple):
        items = proto.list_value if isinstance(value, list) else proto.tuple_value
        items.SetInParent()
        items.values.extend([encode_structure(item) for item in value])
    elif isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        proto.dict_value.SetInParent()
        for key, item in value.items():
            proto.dict_value.fields[key].CopyFrom(encode_structure(item))
    else:
        raise NotEncodableError(f"No encoder for object {value!r} of type {type(value)}.")
    return proto


def can_encode(nested_structure: Any) -> bool:
    try:
        encode_structure(nested_structure)
    except NotEncodableError:
        return False
    return True


@functools.lru_cache(256)
def _named_tuple(name: str, fields: tuple[str, ...]) -> Any:
    return collections.namedtuple(name, fields)


def _type_spec(proto: Any) -> Any:
    name = protos.TypeSpecProto.TypeSpecClass.Name(proto.type_spec_class)
    if name not in _SPEC_CLASSES:
        raise unsupported(f"a saved function that takes or returns a {proto.type_spec_class_name or name}")
    return _SPEC_CLASSES[name]._deserialize(decode_proto(proto.type_state))


_DECODERS: dict[str, Any] = {
    **{field: kind for kind, field in _SCALARS.items()},
    "none_value": lambda _: None,
    "tensor_shape_value": TensorShape,
    "tensor_dtype_value": dtypes.as_dtype,
    "tensor_spec_value": lambda x: TensorSpec(TensorShape(x.shape), dtypes.as_dtype(x.dtype), x.name or None),
    "type_spec_value": _type_spec,
    "tensor_value": lambda x: constant(make_ndarray(x), dtypes.as_dtype(x.dtype)),
    "numpy_value": make_ndarray,
    "list_value": lambda x: [decode_proto(item) for item in x.values],
    "tuple_value": lambda x: tuple(decode_proto(item) for item in x.values),
    "dict_value": lambda x: {key: decode_proto(x.fields[key]) for key in sorted(x.fields)},
    "named_tuple_value": lambda x: _named_tuple(x.name, tuple(pair.key for pair in x.values))(
        *[decode_proto(pair.value) for pair in x.values]
    ),
}


def decode_proto(proto: Any) -> Any:
    kind = proto.WhichOneof("kind")
    if kind not in _DECODERS:
        raise NotEncodableError(f"No decoder for a StructuredValue of kind {kind}.")
    return _DECODERS[kind](getattr(proto, kind))


class StructureCoder:
    encode_structure = staticmethod(encode_structure)
    can_encode = staticmethod(can_encode)
    decode_proto = staticmethod(decode_proto)
