"""Gathers one feature of many Examples into an array. Protobuf's own parser reads the bytes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from tfcompat.framework import dtypes, specs
from tfcompat.framework.call import Call
from tfcompat.framework.dtypes import DType
from tfcompat.framework.specs import Shape

KINDS = {dtypes.float32: "float_list", dtypes.int64: "int64_list", dtypes.string: "bytes_list"}
# From this length on, reading a list's packed bytes is quicker than making a Python number of each value.
_LONG = 48


def parse_messages(k: Call, message_type: Any, records: Sequence[bytes]) -> list[Any]:
    from google.protobuf.message import DecodeError

    messages: list[Any] = []
    parse = message_type.FromString
    try:
        for record in records:
            messages.append(parse(record))
    except (DecodeError, UnicodeError):
        k.fail(f"Could not parse example input {len(messages)}, value: {records[len(messages)][:80]!r}")
    return messages


def _values(holder: Any, kind: str) -> Sequence[Any]:
    values = holder.value
    count = len(values)
    if count >= _LONG and kind != "bytes_list":
        packed = holder.SerializeToString()
        size = 4 * count if kind == "float_list" else count
        header = 1 + (size.bit_length() + 6) // 7
        if len(packed) == header + size:  # For integers, this means that each takes one byte.
            return np.frombuffer(packed, "<f4" if kind == "float_list" else np.uint8, count, header)  # type: ignore[return-value]
    return values[:]


def exact(feature: Any, dtype: DType, shape: Any, default: np.ndarray) -> np.ndarray | None:
    """The short way for the commonest case: one feature that fills its fixed shape. Otherwise None."""
    if feature is None or None in shape:
        return None
    kind, size = KINDS[dtype], math.prod(shape)
    values = _values(getattr(feature, kind), kind)  # Empty if the feature is of another kind.
    if not size or len(values) != size or default.size not in (0, size):
        return None
    return np.array(values, dtype.numpy).reshape(shape)


def joined(rows: Sequence[Sequence[Any]], dtype: DType) -> np.ndarray:
    flat: list[Any] = []
    for row in rows:
        if type(row) is np.ndarray:
            return np.concatenate([np.asarray(each, dtype.numpy) for each in rows])
        flat += row
    return np.array(flat, dtype.numpy)


def positions(counts: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """The row and the column of each value, for rows of these lengths."""
    lengths = np.array(counts, np.int64)
    rows = np.repeat(np.arange(len(lengths)), lengths)
    return rows, np.arange(len(rows)) - (np.cumsum(lengths) - lengths)[rows]


def _type_name(dtype: DType) -> str:
    return dtype.name.replace("float32", "float")


class Column:
    """The values of one key in each row, or None where a row lacks it."""

    __slots__ = ("dtype", "k", "key", "names", "rows")

    def __init__(
        self, k: Call, key: str, dtype: DType, features: Sequence[Any], names: Sequence[bytes]
    ) -> None:
        self.k, self.key, self.dtype, self.names = k, key, dtype, names
        self.rows: list[Any] = []
        wanted = KINDS[dtype]
        for feature in features:
            kind = None if feature is None else feature.WhichOneof("kind")
            if kind == wanted:
                self.rows.append(_values(getattr(feature, kind), kind))
            elif kind is None:
                self.rows.append(None)
            else:
                self.fail(
                    len(self.rows),
                    f"Data types don't match. Expected type: {_type_name(dtype)}  Feature is: {kind}",
                )

    @property
    def _kind(self) -> str:
        return KINDS[self.dtype].removesuffix("_list")

    def name(self, index: int) -> str:
        return self.names[index].decode(errors="replace") if len(self.names) else "<unknown>"

    def fail(self, index: int, message: str) -> NoReturn:
        self.k.fail(f"Name: {self.name(index)}, Key: {self.key}, Index: {index}.  {message}")

    def present(self) -> list[Sequence[Any]]:
        return [() if row is None else row for row in self.rows]

    def sparse(self, batched: bool = True) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = self.present()
        counts = [len(row) for row in rows]
        if not batched:
            return np.arange(counts[0])[:, None], joined(rows, self.dtype), np.array(counts)
        shape = np.array([len(rows), max(counts, default=0)])
        return np.stack(positions(counts), 1), joined(rows, self.dtype), shape

    def fixed(self, shape: tuple[int, ...], default: np.ndarray | None) -> np.ndarray:
        """An array of [rows, *shape]. Without a default that holds values, the feature is required."""
        size, rows = math.prod(shape), self.rows
        for index, row in enumerate(rows):
            if row is None:
                if default is None or not default.size:
                    self.k.fail(
                        f"Name: {self.name(index)}, Feature: {self.key} (data type: {_type_name(self.dtype)})"
                        " is required but could not be found."
                    )
                rows[index] = default.ravel().tolist()
            elif len(row) != size:
                self.fail(
                    index,
                    f"Number of {self._kind} values != expected.  Values size: {len(row)} but output shape:"
                    f" {specs.show(shape)}. Can't parse serialized Example.",
                )
        return joined(rows, self.dtype).reshape(len(rows), *shape)

    def padded(self, shape: tuple[int, ...], padding: np.ndarray) -> np.ndarray:
        """An array of [rows, longest, *shape]."""
        stride, rows = math.prod(shape), self.present()
        counts = [len(row) for row in rows]
        for index, count in enumerate(counts):
            if count % stride if stride else count:
                self.fail(
                    index,
                    f"Number of {self._kind} values is not a multiple of stride length. Saw {count}"
                    f" values but output shape is: {specs.show((None, *shape))}",
                )
        longest = max(counts, default=0)
        if len(rows) == 1:
            result = joined(rows, self.dtype)
        else:
            result = np.full((len(rows), longest), padding.reshape(()), self.dtype.numpy)
            result[np.arange(longest) < np.array(counts, int)[:, None]] = joined(rows, self.dtype)
        return result.reshape(len(rows), longest // max(stride, 1), *shape)

    def dense(self, shape: Any, default: np.ndarray) -> np.ndarray:
        """`padded` if the shape's first size is open, else `fixed`."""
        if shape and shape[0] is None:
            if default.size != 1:
                self.k.fail(f"The padding of {self.key} must be one element, not {specs.show(default.shape)}")
            return self.padded(shape[1:], default)
        if default.size and default.size != math.prod(shape):
            self.k.fail(
                f"The default of {self.key} has shape {specs.show(default.shape)}, which is not compatible"
                f" with {specs.show(shape)}"
            )
        return self.fixed(shape, default)


def check_types(*groups: Sequence[DType]) -> None:
    for dtype in (dtype for group in groups for dtype in group):
        if dtype not in KINDS:
            raise TypeError(f"DataType {dtype.name} not in list of allowed values: float32, int64, string")


def sparse_shapes(count: int, rank: int) -> list[Shape]:
    return [*[(None, rank)] * count, *[(None,)] * count, *[(rank,)] * count]


def dense_shapes(leading: tuple[int | None, ...], shapes: Sequence[Shape], count: int) -> list[Shape]:
    if len(shapes) != count:
        raise specs.ShapeError(f"there are {count} dense features and {len(shapes)} shapes")
    for shape in shapes:
        if shape is None or None in shape[1:]:
            raise specs.ShapeError(
                f"a feature has unknown rank or unknown inner dimensions: {specs.show(shape)}"
            )
    return [specs.concatenate(leading, shape) for shape in shapes]


def by_part(tensors: Sequence[Sequence[np.ndarray]]) -> list[np.ndarray]:
    """Sparse tensors as ops return them: all the indices, all the values, all the shapes."""
    return [part for parts in zip(*tensors) for part in parts]


def texts(keys: Sequence[np.ndarray]) -> list[str]:
    return [key.item().decode() for key in keys]
