"""Code points and encodings."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math, ragged
from tfcompat.framework import dtypes
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope


def _decoded(input: Any, **options: Any) -> Any:
    def decode(strings: Any) -> Any:
        splits, codes = raw.UnicodeDecode(strings, **options)
        return ragged.RaggedTensor.from_row_splits(codes, splits, validate=False)

    input = ragged.convert_to_tensor_or_ragged_tensor(input, dtypes.string, name="input")
    if input.shape.ndims is None:
        raise ValueError("Rank of `input` must be statically known.")
    return ragged.per_string(input, decode)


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
        return _decoded(
            input,
            input_encoding=input_encoding,
            errors=errors,
            replacement_char=replacement_char,
            replace_control_characters=replace_control_characters,
        )


def unicode_encode(
    input: Any,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    name: str | None = None,
) -> Any:
    """Each run of code points along the last axis becomes one string."""
    with name_scope(name, "UnicodeEncode", [input]):
        codes = ragged.convert_to_tensor_or_ragged_tensor(input, dtypes.int32, name="input")
        if not codes.shape.ndims:
            raise ValueError("The rank of the input must be statically known, and at least 1.")
        options: dict[str, Any] = {
            "output_encoding": output_encoding,
            "errors": errors,
            "replacement_char": replacement_char,
        }
        if ragged.is_ragged(codes):
            if codes.shape.ndims > 2:
                return codes.with_values(unicode_encode(codes.values, **options))
            return raw.UnicodeEncode(codes.values, codes.row_splits, **options)
        shape = array.shape(codes)
        splits = math.range(math.reduce_prod(shape[:-1]) + 1) * shape[-1]
        flat = raw.UnicodeEncode(array.reshape(codes, [-1]), splits, **options)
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
        codes = unicode_decode(input, input_encoding, errors, replacement_char)
        return unicode_encode(codes[..., None], input_encoding, errors, replacement_char)


def unicode_decode_with_offsets(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> tuple[Any, Any]:
    """The code points, and the byte where each starts."""
    found: list[Any] = []

    def decode(strings: Any) -> Any:
        found.extend(
            raw.UnicodeDecodeWithOffsets(
                strings,
                input_encoding=input_encoding,
                errors=errors,
                replacement_char=replacement_char,
                replace_control_characters=replace_control_characters,
            )
        )
        return ragged.RaggedTensor.from_row_splits(found[1], found[0], validate=False)

    with name_scope(name, "UnicodeDecodeWithOffsets", [input]):
        input = ragged.convert_to_tensor_or_ragged_tensor(input, dtypes.string, name="input")
        if input.shape.ndims is None:
            raise ValueError("Rank of `input` must be statically known.")
        codes = ragged.per_string(input, decode)
        return codes, codes.with_flat_values(found[2]) if ragged.is_ragged(codes) else found[2]


def unicode_split_with_offsets(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    name: str | None = None,
) -> tuple[Any, Any]:
    with name_scope(name, "UnicodeSplitWithOffsets", [input]):
        codes, offsets = unicode_decode_with_offsets(input, input_encoding, errors, replacement_char)
        return unicode_encode(codes[..., None], input_encoding, errors, replacement_char), offsets


def unicode_script(input: Any, name: str | None = None) -> Any:
    return raw.UnicodeScript(input, name=name)
