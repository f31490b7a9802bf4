"""Code points and encodings, for the inputs whose results are not ragged."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.locations import unsupported
from tfcompat.framework.scopes import name_scope


def _one_string(input: Any, function: str) -> Any:
    input = convert(input, dtypes.string, "input")
    if input.shape.ndims is None:
        raise ValueError("Rank of `input` must be statically known.")
    if input.shape.ndims:
        raise unsupported(f"tf.strings.{function} of more than one string, which gives a RaggedTensor")
    return array.reshape(input, [1])


def unicode_transcode(
    input: Any,
    input_encoding: str,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Any:
    return raw.UnicodeTranscode(
        input,
        input_encoding=input_encoding,
        output_encoding=output_encoding,
        errors=errors,
        replacement_char=replacement_char,
        replace_control_characters=replace_control_characters,
        name=name,
    )


def unicode_decode(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Any:
    with name_scope(name, "UnicodeDecode", [input]):
        return raw.UnicodeDecode(
            _one_string(input, "unicode_decode"),
            input_encoding=input_encoding,
            errors=errors,
            replacement_char=replacement_char,
            replace_control_characters=replace_control_characters,
        ).char_values


def unicode_encode(
    input: Any,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    name: str | None = None,
) -> Any:
    """Each run of code points along the last axis becomes one string."""
    with name_scope(name, "UnicodeEncode", [input]):
        codes = convert(input, dtypes.int32, "input")
        if not codes.shape.ndims:
            raise ValueError("The rank of the input must be statically known, and at least 1.")
        shape = array.shape(codes)
        splits = math.range(math.reduce_prod(shape[:-1]) + 1) * shape[-1]
        flat = raw.UnicodeEncode(
            array.reshape(codes, [-1]),
            splits,
            output_encoding=output_encoding,
            errors=errors,
            replacement_char=replacement_char,
        )
        result = array.reshape(flat, shape[:-1])
        result.set_shape(codes.shape[:-1])
        return result


def unicode_split(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    name: str | None = None,
) -> Any:
    with name_scope(name, "UnicodeSplit", [input]):
        codes = raw.UnicodeDecode(
            _one_string(input, "unicode_split"),
            input_encoding=input_encoding,
            errors=errors,
            replacement_char=replacement_char,
        ).char_values
        return unicode_encode(array.expand_dims(codes, 1), input_encoding, errors, replacement_char)


def bytes_split(input: Any, name: str | None = None) -> Any:
    with name_scope(name, "StringsByteSplit", [input]):
        return raw.StringSplit(_one_string(input, "bytes_split"), "", skip_empty=False).values
