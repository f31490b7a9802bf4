"""Raised-cosine windows."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.builders.signal.sizes import known, scalar
from tfcompat.framework import dtypes
from tfcompat.framework.scopes import name_scope


def _window(window_length: Any, periodic: Any, dtype: Any, level: float) -> Any:
    dtype = dtypes.as_dtype(dtype)
    if not dtype.is_floating:
        raise ValueError(f"A window needs a floating point dtype, not {dtype.name}")
    length = scalar(window_length, "window_length")
    # In TensorFlow a window of odd length is symmetric even when `periodic` is set.
    period = length - 1 + math.cast(periodic, dtypes.int32) * (1 - length % 2)
    positions = math.cast(math.range(length), dtype)
    angles = 2 * np.pi * positions / math.cast(math.maximum(period, 1), dtype)
    curve = level - (1 - level) * math.cos(angles)
    window = array.where(math.equal(length, 1), array.ones_like(curve), curve)
    window.set_shape([known(length)])
    return window


def hann_window(
    window_length: Any, periodic: Any = True, dtype: Any = dtypes.float32, name: str | None = None
) -> Any:
    with name_scope(name, "hann_window", [window_length, periodic]):
        return _window(window_length, periodic, dtype, 0.5)


def hamming_window(
    window_length: Any, periodic: Any = True, dtype: Any = dtypes.float32, name: str | None = None
) -> Any:
    with name_scope(name, "hamming_window", [window_length, periodic]):
        return _window(window_length, periodic, dtype, 0.54)
