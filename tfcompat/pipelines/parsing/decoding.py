"""CSV lines, raw bytes and serialized tensors."""

from __future__ import annotations

from typing import Any

from tfcompat.builders.arguments import renamed
from tfcompat.framework.emit import raw


def decode_csv(
    records: Any,
    record_defaults: Any,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    name: str | None = None,
    na_value: str = "",
    select_cols: Any = None,
) -> Any:
    if select_cols is not None:
        if any(a >= b for a, b in zip(select_cols, select_cols[1:])):
            raise ValueError("select_cols is not strictly increasing.")
        if select_cols[0] < 0:
            raise ValueError("select_cols contains negative values.")
        if len(select_cols) != len(record_defaults):
            raise ValueError("Length of select_cols and record_defaults do not match.")
    return raw.DecodeCSV(
        records,
        record_defaults,
        field_delim=field_delim,
        use_quote_delim=use_quote_delim,
        na_value=na_value,
        select_cols=select_cols,
        name=name,
    )


def decode_csv_v2(
    records: Any,
    record_defaults: Any,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    select_cols: Any = None,
    name: str | None = None,
) -> Any:
    return decode_csv(records, record_defaults, field_delim, use_quote_delim, name, na_value, select_cols)


def decode_raw(
    input_bytes: Any = None,
    out_type: Any = None,
    little_endian: bool = True,
    name: str | None = None,
    bytes: Any = None,
) -> Any:
    if out_type is None:
        raise ValueError("decode_raw() missing 1 positional argument: 'out_type'")
    return decode_raw_v2(renamed(input_bytes=input_bytes, bytes=bytes), out_type, little_endian, None, name)


def decode_raw_v2(
    input_bytes: Any,
    out_type: Any,
    little_endian: bool = True,
    fixed_length: Any = None,
    name: str | None = None,
) -> Any:
    options = {"out_type": out_type, "little_endian": little_endian, "name": name}
    if fixed_length is None:
        return raw.DecodeRaw(input_bytes, **options)
    return raw.DecodePaddedRaw(input_bytes, fixed_length, **options)


def decode_compressed(bytes: Any, compression_type: str = "", name: str | None = None) -> Any:
    return raw.DecodeCompressed(bytes, compression_type=compression_type, name=name)


def decode_json_example(json_examples: Any, name: str | None = None) -> Any:
    return raw.DecodeJSONExample(json_examples, name=name)


def parse_tensor(serialized: Any, out_type: Any, name: str | None = None) -> Any:
    return raw.ParseTensor(serialized, out_type=out_type, name=name)


def serialize_tensor(tensor: Any, name: str | None = None) -> Any:
    return raw.SerializeTensor(tensor, name=name)
