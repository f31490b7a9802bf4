"""DecodeCSV. Python's csv module accepts quoting that TensorFlow refuses, so the fields are split here."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.strings.conversions import parse_number

_TYPES = (dtypes.float32, dtypes.float64, dtypes.int32, dtypes.int64, dtypes.string)
_SPECIAL = re.compile(rb'["\r\n]')
_QUOTED = re.compile(rb'"((?:[^"]|"")*+)("?)')
# Texts that Python and TensorFlow read alike, joined by commas. Any other takes the careful path.
_PLAIN_INTEGERS = re.compile(rb"(?:-?\d{1,9},)*+")
_PLAIN_FLOATS = re.compile(rb"(?:-?\d{1,9}(?:\.\d{0,16})?(?:[eE][-+]?\d\d?)?,)*+")


def _split(k: Call, record: bytes, delimiter: bytes, quotes: bool, last: int | None) -> list[bytes]:
    """The fields of a record. What follows column `last` is not looked at."""
    if not _SPECIAL.search(record):
        return record.split(delimiter) if record else []
    fields: list[bytes] = []
    position = 0
    while position < len(record):
        if last is not None and len(fields) > last:
            return fields
        if record[position] in b"\r\n":
            position += 1
            continue
        quoted = _QUOTED.match(record, position) if quotes else None
        if quoted:
            end, field = quoted.end(), quoted[1].replace(b'""', b'"')
            if not quoted[2]:
                k.fail(f"Quoted field has to end with quote followed by delim or end: {record[:200]!r}")
            if record[end : end + 1] not in (b"", delimiter):
                k.fail(f"Quote inside a string has to be escaped by another quote: {record[:200]!r}")
        else:
            end = record.find(delimiter, position)
            end = len(record) if end < 0 else end
            field = record[position:end]
            if b"\r" in field or b"\n" in field or (quotes and b'"' in field):
                k.fail(f"Unquoted fields cannot have quotes/CRLFs inside: {record[:200]!r}")
        fields.append(field)
        position = end + 1
    return [*fields, b""] if record.endswith(delimiter) else fields


def _column(k: Call, number: int, fields: Sequence[bytes], default: np.ndarray, missing: bytes) -> np.ndarray:
    dtype = default.dtype
    if b"" not in fields and missing not in fields:
        if dtype.kind == "O":
            return np.array(fields, object)
        plain, convert = (_PLAIN_FLOATS, float) if dtype.kind == "f" else (_PLAIN_INTEGERS, int)
        text = b",".join(fields) + b","
        if plain.fullmatch(text) and text.count(b",") == len(fields):
            return np.array(list(map(convert, fields)), dtype)
    values = []
    for index, field in enumerate(fields):
        value: Any = field
        if not field or field == missing:
            if not default.size:
                k.fail(f"Field {number} is required but missing in record {index}!")
            value = default.item()
        elif dtype.kind != "O" and (value := parse_number(field, dtype)) is None:
            name = {"float32": "float", "float64": "double"}.get(dtype.name, dtype.name)
            k.fail(
                f"Field {number} in record {index} is not a valid {name}: {field.decode(errors='replace')}"
            )
        values.append(value)
    return np.array(values, dtype)


def _csv_shapes(records: Spec, defaults: list[Spec], *, select_cols: Any) -> list[Shape]:
    for default in defaults:
        if default.dtype.base_dtype not in _TYPES:
            raise TypeError(f"DataType {default.dtype.name} not in list of allowed values for a CSV column")
        if (default.rank or 0) > 1:
            raise specs.ShapeError(f"Shape must be at most rank 1 but is rank {default.rank} for a default")
        if (specs.size(default.shape) or 0) > 1:
            raise specs.ShapeError("Shape of a default must be a length-0 or length-1 vector, or a scalar.")
    return [records.shape] * len(defaults)


@functools.cache
def _is_increasing(columns: tuple[int, ...]) -> bool:
    return all(a < b for a, b in zip((-1, *columns), columns))


@op(
    "DecodeCSV",
    "records: string, record_defaults: OUT_TYPE -> output: OUT_TYPE",
    "OUT_TYPE: list(type); field_delim: string = ','; use_quote_delim: bool = True; na_value: string = '';"
    " select_cols: list(int) = []",
    shape=_csv_shapes,
    on="host",
)
def _decode_csv(
    k: Call,
    records: Array,
    defaults: list[Array],
    *,
    field_delim: str,
    use_quote_delim: bool,
    na_value: str,
    select_cols: tuple[int, ...],
) -> list[Array]:
    delimiter, missing = (text.encode("utf-8", "surrogateescape") for text in (field_delim, na_value))
    if len(delimiter) != 1:
        k.fail("field_delim should be only 1 char")
    if not _is_increasing(select_cols):
        k.fail("select_cols should be non-negative and strictly increasing")
    rows = []
    for index, record in enumerate(records.ravel().tolist()):
        fields = _split(k, record, delimiter, use_quote_delim, select_cols[-1] if select_cols else None)
        if select_cols:
            fields = [fields[column] for column in select_cols if column < len(fields)]
        if len(fields) != len(defaults):
            k.fail(
                f"Expect {len(defaults)} fields but have {len(fields)} in record {index}: {record[:200]!r}"
            )
        rows.append(fields)
    table = list(zip(*rows)) or [()] * len(defaults)
    return [
        _column(k, number, fields, default, missing).reshape(records.shape)
        for number, (fields, default) in enumerate(zip(table, defaults))
    ]


no_gradient("DecodeCSV")
