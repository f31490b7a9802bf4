"""The V1 format: each file is one table, whose first value lists the slices that the others hold."""

from __future__ import annotations

import bisect
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tfcompat.formats.checkpoints import files, reader, slices, table, wire
from tfcompat.formats.checkpoints.reader import Item
from tfcompat.formats.checkpoints.slices import Slice
from tfcompat.formats.checkpoints.wire import CorruptError
from tfcompat.framework import dtypes, errors, protos, tensor_protos
from tfcompat.framework.dtypes import DType

_VERSION = 1
# The fields of TensorProto whose packed form is the array's own bytes.
_RAW_FIELDS = {dtypes.float32: 5, dtypes.float64: 6, dtypes.complex64: 9, dtypes.complex128: 12}
_DATA_OF_SLICES, _TENSOR_OF_SLICE = 2, 3


class _File:
    def __init__(self, path: str) -> None:
        self.path = path
        with files.blamed_on(path), open(path, "rb") as file:
            self._blocks, self.size = table.read_index(file), os.path.getsize(path)
        self._last: tuple[int, dict[bytes, memoryview]] = -1, {}  # Small tensors share a block.

    def value(self, key: bytes) -> memoryview:
        at = bisect.bisect_left(self._blocks, key, key=lambda block: block[0])
        known, values = self._last
        if at != known and at < len(self._blocks):
            with open(self.path, "rb") as file:
                values = dict(table.read_block(file, self._blocks[at][1]))
            self._last = at, values
        if key not in values:
            raise CorruptError("a slice is listed but absent" if key else "it has no list of tensors")
        return values[key]


def _decode(message: memoryview, dtype: DType, count: int) -> np.ndarray:
    found = [t for s in wire.fields(message, _DATA_OF_SLICES) for t in wire.fields(s, _TENSOR_OF_SLICE)]
    if len(found) != 1:
        raise CorruptError("a slice holds no values")
    if dtype in _RAW_FIELDS:
        data = bytearray().join(wire.fields(found[0], _RAW_FIELDS[dtype]))
        if len(data) == count * dtype.size:
            return np.frombuffer(data, dtype.numpy)
    else:
        values = tensor_protos.from_field(wire.parse(protos.TensorProto, found[0]), dtype)
        if values.size == count:
            return values
    raise CorruptError(f"a slice does not hold the {count} values that its shape needs")


class LegacyReader(reader.Reader):
    def __init__(self, pattern: str, paths: Sequence[str]) -> None:
        self.path, self.tensors = pattern, {}
        self._homes: dict[tuple[str, Slice], _File] = {}
        for file in map(_File, paths):
            with files.blamed_on(file.path):
                self._register(file)

    def _register(self, file: _File) -> None:
        first = wire.parse(protos.SavedTensorSlices, file.value(b""))
        if not first.HasField("meta"):
            raise CorruptError("it has no list of tensors")
        for meta in first.meta.tensor:
            new = reader.describe(meta.name, meta.type, meta.shape, meta.slice)
            old = self.tensors.get(meta.name, new._replace(parts=()))
            if old[:2] != new[:2] or slices.overlap(old.parts + new.parts):
                raise CorruptError(
                    f"it disagrees about {meta.name} with another file that matches {self.path}"
                )
            if sum(part.size for part in new.parts) > file.size * 32:  # Past what compression can do.
                raise CorruptError(f"it is too short to hold {meta.name}")
            self.tensors[meta.name] = new._replace(parts=old.parts + new.parts)
            self._homes.update({(meta.name, part): file for part in new.parts})

    def _check_part(self, name: str, part: Slice) -> None:
        """Sizes were checked when the files were opened."""

    def _read_part(self, name: str, part: Slice) -> np.ndarray:
        file = self._homes[name, part]
        with files.blamed_on(file.path):
            return _decode(file.value(part.key(name)), self.tensors[name].dtype, part.size).reshape(
                part.shape
            )


def _encode(item: Item, part: Slice) -> bytes:
    if item.value.nbytes >= tensor_protos.MAX_TENSOR_BYTES:
        raise errors.InvalidArgumentError(None, None, f"{item.name} is past the V1 format's limit of 2GB")
    if item.dtype in _RAW_FIELDS:
        field = wire.varint(_RAW_FIELDS[item.dtype] << 3 | 2) + wire.varint(item.value.nbytes)
        tensor = protos.TensorProto.FromString(field + item.value.tobytes())
    else:
        tensor = protos.TensorProto()
        tensor_protos.fill_field(tensor, item.value, item.dtype)
    saved = protos.SavedSlice(name=item.name, slice=part.to_proto(), data=tensor)
    return protos.SavedTensorSlices(data=saved).SerializeToString()


def write(path: str, items: Sequence[Item]) -> None:
    first = protos.SavedTensorSlices(meta={"versions": {"producer": _VERSION}})
    metas: dict[str, Any] = {}
    by_key: dict[bytes, tuple[Item, Slice]] = {}
    for item in items:
        reader.check_item(item)
        part = item.part or Slice.whole(item.value.shape)
        if part.key(item.name) in by_key:
            raise errors.InvalidArgumentError(None, None, f"Adding duplicate key: {item.name!r}")
        if item.name not in metas:
            shape = protos.TensorShapeProto(dim=[{"size": size} for size in part.full_shape])
            metas[item.name] = first.meta.tensor.add(
                name=item.name, shape=shape, type=item.dtype.as_datatype_enum
            )
        metas[item.name].slice.append(part.to_proto())
        by_key[part.key(item.name)] = item, part

    def rows() -> Iterator[tuple[bytes, bytes]]:
        yield b"", first.SerializeToString()
        for key in sorted(by_key):
            yield key, _encode(*by_key[key])

    with files.replacing(path) as file:
        table.write(file, rows())
