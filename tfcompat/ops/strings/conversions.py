"""Strings to and from numbers, hash buckets and base64."""

from __future__ import annotations

import base64
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.formats import farmhash, hashes
from tfcompat.framework.call import Array, Call
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.strings.tools import host_op, mapped, shown

_INTEGER = re.compile(rb"(-?)0*(\d{1,19})")
_DECIMAL = re.compile(rb"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|nan)", re.IGNORECASE)
_HEXADECIMAL = re.compile(rb"[+-]?0x[0-9a-f]+", re.IGNORECASE)
_LONGEST_FLOAT = 31
_BASE64 = re.compile(rb"[\w-]*")


def parse_number(text: bytes, dtype: np.dtype) -> int | float | None:
    """The number, or None for what TensorFlow refuses, which includes `1_000` and `+1` as an integer."""
    core = text.strip()
    if dtype.kind == "i":
        match, limit = _INTEGER.fullmatch(core), 1 << 8 * dtype.itemsize - 1
        value = int(match[1] + match[2]) if match else limit
        return value if -limit <= value < limit else None
    if len(text) > _LONGEST_FLOAT:
        return None
    if _DECIMAL.fullmatch(core):
        return float(core)
    return float(int(core, 16)) if _HEXADECIMAL.fullmatch(core) else None


@host_op(
    "StringToNumber", "string_tensor: string -> output: out_type", "out_type: index|float32|float64 = float32"
)
def _to_number(k: Call, input: Array) -> Array:
    dtype = k.dtype()

    def parse(text: bytes) -> int | float:
        value = parse_number(text, dtype)
        if value is None:
            k.fail(f"StringToNumberOp could not correctly convert string: {shown(text)}")
        return value

    with np.errstate(over="ignore"):
        return mapped(parse, input, dtype=dtype)


@host_op(
    "AsString",
    "input: T -> output: string",
    "T: signed|complex|bool|float32|float64; precision: int = -1; scientific: bool = False;"
    " shortest: bool = False; width: int = -1; fill: string = ''",
)
def _as_string(
    k: Call, input: Array, *, precision: int, scientific: bool, shortest: bool, width: int, fill: str
) -> Array:
    kind = input.dtype.kind
    if kind not in "fc" and (scientific or shortest):
        k.fail(f"scientific and shortest format not supported for datatype {input.dtype}")
    if kind not in "fc" and precision >= 0:
        k.fail(f"precision not supported for datatype {input.dtype}")
    if scientific and shortest:
        k.fail("Cannot select both scientific and shortest notation")
    if len(fill) > 1:
        k.fail("Fill string must be one or fewer characters")
    if kind == "b":
        return mapped(lambda value: b"true" if value else b"false", input)
    if width >= 0 and fill not in " +-0#":
        k.fail(f"Fill argument not supported: {fill!r}")
    letter = "d" if kind == "i" else "g" if shortest else "e" if scientific else "f"
    pattern = f"%{f'{fill}{width}' if width >= 0 else ''}{f'.{precision}' if precision >= 0 else ''}{letter}"
    if kind == "c":
        return mapped(lambda value: f"({pattern % value.real},{pattern % value.imag})".encode(), input)
    return mapped(lambda value: (pattern % value).encode(), input)


def _buckets_shape(input: Spec, *, num_buckets: int) -> Shape:
    if num_buckets < 1:
        raise ShapeError(f"num_buckets must be at least 1, got {num_buckets}")
    return input.shape


def _register_hash(name: str, argument: str, function: Callable[[bytes], int]) -> None:
    @host_op(name, f"{argument}: string -> output: int64", "num_buckets: int", _buckets_shape)
    def _bucket(k: Call, input: Array, *, num_buckets: int) -> Array:
        return mapped(lambda text: function(text) % num_buckets, input, dtype=np.int64)


_register_hash("StringToHashBucket", "string_tensor", hashes.hash64)
_register_hash("StringToHashBucketFast", "input", farmhash.fingerprint64)


@host_op(
    "StringToHashBucketStrong",
    "input: string -> output: int64",
    "num_buckets: int; key: list(int)",
    _buckets_shape,
)
def _keyed_bucket(k: Call, input: Array, *, num_buckets: int, key: Any) -> Array:
    if len(key) != 2:
        k.fail(f"Key must have 2 elements, got {len(key)}")
    return mapped(lambda text: hashes.siphash(text, *key) % num_buckets, input, dtype=np.int64)


@host_op("EncodeBase64", "input: string -> output: string", "pad: bool = False")
def _encode_base64(k: Call, input: Array, *, pad: bool) -> Array:
    return mapped(lambda text: base64.urlsafe_b64encode(text).rstrip(b"" if pad else b"="), input)


@host_op("DecodeBase64", "input: string -> output: string")
def _decode_base64(k: Call, input: Array) -> Array:
    def decode(text: bytes) -> bytes:
        core = text if len(text) % 4 else text.removesuffix(b"=").removesuffix(b"=")
        if len(core) % 4 == 1:
            k.fail("Base64 string length cannot be 1 modulo 4.")
        if not _BASE64.fullmatch(core):
            k.fail("Invalid character found in base64. The alphabet is the web-safe one, with - and _.")
        return base64.urlsafe_b64decode(core + b"=" * (-len(core) % 4))

    return mapped(decode, input)
