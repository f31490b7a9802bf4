"""The string and version helpers of `tf.compat`."""

from __future__ import annotations

import codecs
import collections.abc
import contextlib
import datetime
import numbers
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

collections_abc = collections.abc
integral_types = (numbers.Integral, np.integer)
real_types = (numbers.Real, np.integer, np.floating)
complex_types = (numbers.Complex, np.number)
bytes_or_text_types = (bytes, str)


def as_bytes(bytes_or_text: Any, encoding: str = "utf-8") -> bytes:
    if isinstance(bytes_or_text, str):
        return bytes_or_text.encode(encoding)
    codecs.lookup(encoding)
    if isinstance(bytes_or_text, (bytes, bytearray)):
        return bytes(bytes_or_text)
    raise TypeError(f"Expected binary or unicode string, got {bytes_or_text!r}")


def as_text(bytes_or_text: Any, encoding: str = "utf-8") -> str:
    if isinstance(bytes_or_text, bytes):
        return bytes_or_text.decode(encoding)
    codecs.lookup(encoding)
    if isinstance(bytes_or_text, str):
        return bytes_or_text
    raise TypeError(f"Expected binary or unicode string, got {bytes_or_text!r}")


as_str = as_text


def as_str_any(value: Any, encoding: str = "utf-8") -> str:
    return value.decode(encoding) if isinstance(value, bytes) else str(value)


def path_to_str(path: Any) -> Any:
    """The text of a path object. Anything else is returned as it is."""
    return as_str_any(os.fspath(path)) if isinstance(path, os.PathLike) else path


def path_to_bytes(path: Any) -> bytes:
    return as_bytes(path_to_str(path))


# TensorFlow 1.15's horizon: libraries ask it before they use an op that is newer than their users' binaries.
_horizon = datetime.date(2019, 8, 21)


def forward_compatible(year: int, month: int, day: int) -> bool:
    """Whether graphs may use what was added on this date."""
    return (_horizon.year, _horizon.month, _horizon.day) > (year, month, day)


@contextlib.contextmanager
def forward_compatibility_horizon(year: int, month: int, day: int) -> Iterator[None]:
    """Moves the date that `forward_compatible` compares with."""
    global _horizon
    previous, _horizon = _horizon, datetime.date(year, month, day)
    try:
        yield
    finally:
        _horizon = previous
