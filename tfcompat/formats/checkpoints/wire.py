"""Varints, and the fields of a serialised message without copying them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

_FIXED_WIDTHS = {1: 8, 5: 4}


class CorruptError(Exception):
    """The bytes break their format. Whoever knows the file's name turns this into DataLossError."""


def varint(number: int) -> bytes:
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def read_varint(data: Any, position: int) -> tuple[int, int]:
    """The number, and the position after it."""
    number = shift = 0
    while position < len(data) and shift < 64:
        byte = data[position]
        position, number, shift = position + 1, number | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            return number, position
    raise CorruptError("a number is cut short or too long")


def take(data: Any, position: int, size: int) -> tuple[Any, int]:
    if position + size > len(data):
        raise CorruptError(f"{size} bytes are claimed where {len(data) - position} are left")
    return data[position : position + size], position + size


def fields(message: memoryview, wanted: int) -> Iterator[memoryview]:
    """The contents of each field numbered `wanted` that is not a varint."""
    position = 0
    while position < len(message):
        tag, position = read_varint(message, position)
        size = _FIXED_WIDTHS.get(tag & 7)
        if size is None:
            if tag & 7 not in (0, 2):
                raise CorruptError("a message holds a field of an unknown kind")
            size, position = read_varint(message, position)
        if tag & 7:
            content, position = take(message, position, size)
            if tag >> 3 == wanted:
                yield content


def parse(message_type: Any, data: Any) -> Any:
    from google.protobuf.message import DecodeError

    try:
        return message_type.FromString(bytes(data))
    except (DecodeError, UnicodeDecodeError):
        raise CorruptError(f"a {message_type.__name__} cannot be parsed") from None
