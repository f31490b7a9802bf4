"""The fields of any protocol buffer as tensors, and back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.formats import file_io
from tfcompat.framework import errors, protos, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, Spec

_ATTRS = "message_type: string; field_names: list(string); descriptor_source: string = 'local://'"
# By the C++ type of a field: the dtypes that can hold it.
_HOLDERS = {
    1: "int32 int64",
    2: "int64",
    3: "uint32 uint64",
    4: "uint64",
    5: "float64",
    6: "float32 float64",
    7: "bool",
    8: "int32",
    9: "string",
    10: "string",
}


def _pools(k: Call, source: str) -> list[Any]:
    from google.protobuf import descriptor_pb2, descriptor_pool, message

    if source in ("", "local://"):
        if (name := k.op.attrs["message_type"]).startswith("tensorflow."):
            getattr(protos, name.split(".")[1], None)  # Our types are built on first use.
        return [protos.descriptor_pool(), descriptor_pool.Default()]
    if source.startswith("bytes://"):
        data = source.removeprefix("bytes://").encode("utf-8", "surrogateescape")
    else:
        data = file_io.read_file_to_string(source, binary_mode=True)
    pool = descriptor_pool.DescriptorPool()
    try:
        for file in descriptor_pb2.FileDescriptorSet.FromString(data).file:
            pool.AddSerializedFile(file.SerializeToString())
    except (message.DecodeError, TypeError) as error:
        k.fail(f"descriptor_source is not a whole FileDescriptorSet: {error}")
    return [pool]


def _layout(k: Call, kinds: Sequence[Any]) -> tuple[Any, list[Any]]:
    """The class of the message, and its fields that the op names."""
    from google.protobuf import message_factory

    name, names = k.op.attrs["message_type"], k.op.attrs["field_names"]
    for pool in _pools(k, k.op.attrs["descriptor_source"]):
        try:
            descriptor = pool.FindMessageTypeByName(name)
            break
        except KeyError:
            continue
    else:
        k.fail(f"No descriptor found for message type {name}")
    if len(names) != len(kinds):
        k.fail(f"There are {len(names)} field_names, but {len(kinds)} types")
    fields = [descriptor.fields_by_name.get(each) for each in names]
    for field_name, field, dtype in zip(names, fields, kinds, strict=True):
        if field is None:
            k.fail(f"Unknown field: {field_name} in message type {name}")
        if dtype.name not in _HOLDERS[field.cpp_type].split():
            k.fail(f"Unexpected type {dtype.name} for {field.full_name}")
        if field.message_type and field.message_type.GetOptions().map_entry:
            k.fail(f"tfcompat does not support the map field {field.full_name}", errors.UnimplementedError)
    return message_factory.GetMessageClass(descriptor), fields


def _is_repeated(message: Any, field: Any) -> bool:
    return hasattr(getattr(message, field.name), "extend") and not hasattr(
        getattr(message, field.name), "DESCRIPTOR"
    )


def _plain(value: Any) -> Any:
    if hasattr(value, "SerializeToString"):
        return value.SerializeToString()
    return value.encode() if isinstance(value, str) else value


def _decoded_shapes(texts: Spec, *, field_names: Sequence[str], output_types: Sequence[Any]) -> list[Shape]:
    return [specs.concatenate(texts.shape, (n,)) for n in [len(field_names), *[None] * len(output_types)]]


@op(
    "DecodeProtoV2",
    "bytes: string -> sizes: int32, values: output_types",
    f"{_ATTRS}; output_types: list(type); message_format: string = 'binary'; sanitize: bool = False",
    shape=_decoded_shapes,
    on="host",
)
def _decode(k: Call, texts: Array, *, output_types: Sequence[Any], message_format: str) -> list[Array]:
    """Each message is parsed whole, which is all that `sanitize` asks for."""
    from google.protobuf import message, text_format

    if message_format not in ("binary", "text"):
        k.fail(f"format must be one of binary or text, not {message_format!r}")
    kind, fields = _layout(k, output_types)
    rows = []
    for text in texts.flat:
        try:
            parsed = kind.FromString(text) if message_format == "binary" else text_format.Parse(text, kind())
        except (message.DecodeError, text_format.ParseError, UnicodeError) as error:
            k.fail(f"Unable to parse {message_format} protobuf: {error}", errors.DataLossError)
        found = {f.number: list(x) if _is_repeated(parsed, f) else [x] for f, x in parsed.ListFields()}
        rows.append([list(map(_plain, found.get(field.number, ()))) for field in fields])
    sizes = np.array([list(map(len, row)) for row in rows], np.int32).reshape(texts.size, len(fields))
    results = [sizes]
    for column, (field, dtype) in enumerate(zip(fields, output_types, strict=True)):
        filler = _plain(field.default_value) or (b"" if dtype.name == "string" else 0)
        values = np.empty((texts.size, sizes[:, column].max(initial=1)), dtype.numpy)
        values[...] = np.array(filler, dtype.numpy)
        for index, row in enumerate(rows):
            values[index, : len(row[column])] = np.array(row[column], dtype.numpy)
        results.append(values)
    return [x.reshape(*texts.shape, x.shape[-1]) for x in results]


def _store(target: Any, field: Any, value: Any) -> None:
    place, is_repeated = getattr(target, field.name), _is_repeated(target, field)
    if field.message_type:
        (place.add() if is_repeated else place).MergeFromString(value)
    elif is_repeated:
        place.append(value)
    else:
        setattr(target, field.name, value)


@op(
    "EncodeProto",
    "sizes: int32, values: Tinput_types -> bytes: string",
    f"{_ATTRS}; Tinput_types: list(type)",
    shape=lambda sizes, values: sizes.shape and sizes.shape[:-1],
    on="host",
)
def _encode(k: Call, sizes: Array, values: list[Array], *, Tinput_types: Sequence[Any]) -> Array:
    from google.protobuf import message

    kind, fields = _layout(k, Tinput_types)
    if sizes.shape[-1:] != (len(fields),) or any(
        not x.ndim or x.shape[:-1] != sizes.shape[:-1] for x in values
    ):
        k.fail(f"sizes of shape {list(sizes.shape)} does not fit values of {[list(x.shape) for x in values]}")
    texts = np.empty(sizes.shape[:-1], object)
    for index in np.ndindex(texts.shape):
        target = kind()
        for field, count, column in zip(fields, sizes[index], values, strict=True):
            if not 0 <= count <= column.shape[-1]:
                k.fail(f"Size to write for {field.name} is {count}, but there are {column.shape[-1]} values")
            try:
                for value in column[index][:count].tolist():
                    _store(target, field, value)
            except (message.DecodeError, ValueError) as error:
                k.fail(f"Cannot write {field.name}: {error}")
        texts[index] = target.SerializePartialToString()
    return texts


no_gradient("DecodeProtoV2", "EncodeProto")
