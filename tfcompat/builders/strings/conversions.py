"""Strings to and from numbers, hash buckets and base64."""

from __future__ import annotations

from typing import Any

from tfcompat.builders.arguments import renamed
from tfcompat.framework import dtypes
from tfcompat.framework.emit import raw
from tfcompat.framework.tensor import Tensor


def as_string(
    input: Any,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: str | None = None,
) -> Any:
    return raw.AsString(
        input,
        precision=precision,
        scientific=scientific,
        shortest=shortest,
        width=width,
        fill=fill,
        name=name,
    )


def string_to_number(
    string_tensor: Any = None, out_type: Any = dtypes.float32, name: str | None = None, input: Any = None
) -> Any:
    return raw.StringToNumber(renamed(input=input, string_tensor=string_tensor), out_type=out_type, name=name)


def string_format(
    template: str, inputs: Any, placeholder: str = "{}", summarize: int = 3, name: str | None = None
) -> Any:
    inputs = [inputs] if isinstance(inputs, Tensor) or hasattr(inputs, "initializer") else list(inputs)
    if template.count(placeholder) != len(inputs):
        raise ValueError(
            f"{template.count(placeholder)} placeholder(s) in template does not match {len(inputs)} tensor(s)"
            " provided as input"
        )
    return raw.StringFormat(
        inputs, template=template, placeholder=placeholder, summarize=summarize, name=name
    )


def string_to_hash_bucket(
    string_tensor: Any = None, num_buckets: Any = None, name: str | None = None, input: Any = None
) -> Any:
    return raw.StringToHashBucket(
        renamed(input=input, string_tensor=string_tensor), num_buckets=num_buckets, name=name
    )


def string_to_hash_bucket_fast(input: Any, num_buckets: int, name: str | None = None) -> Any:
    return raw.StringToHashBucketFast(input, num_buckets=num_buckets, name=name)


def string_to_hash_bucket_strong(input: Any, num_buckets: int, key: Any, name: str | None = None) -> Any:
    return raw.StringToHashBucketStrong(input, num_buckets=num_buckets, key=key, name=name)


def encode_base64(input: Any, pad: bool = False, name: str | None = None) -> Any:
    return raw.EncodeBase64(input, pad=pad, name=name)


def decode_base64(input: Any, name: str | None = None) -> Any:
    return raw.DecodeBase64(input, name=name)
