"""How much of the accelerator's memory JAX's allocator has handed out."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import python_calls
from tfcompat.framework import dtypes, errors
from tfcompat.runtime import placement


def _reading(key: str, name: str) -> Any:
    devices = placement.accelerators()
    if not devices or key not in (devices[0].memory_stats() or {}):
        # Programs catch this class, which TensorFlow raises where it was built without the op.
        raise errors.NotFoundError(None, None, f"tf.contrib.memory_stats.{name} needs an accelerator.")
    value = python_calls.py_func(
        lambda: np.int64(devices[0].memory_stats()[key]), [], dtypes.int64, name=name
    )
    value.set_shape([])
    return value


def BytesInUse() -> Any:
    return _reading("bytes_in_use", "BytesInUse")


def BytesLimit() -> Any:
    return _reading("bytes_limit", "BytesLimit")


def MaxBytesInUse() -> Any:
    return _reading("peak_bytes_in_use", "MaxBytesInUse")
