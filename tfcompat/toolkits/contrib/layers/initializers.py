"""Initializers that scale with a weight's fan, as plain functions."""

from __future__ import annotations

from collections.abc import Callable
from math import prod, sqrt
from typing import Any

from tfcompat.builders import random
from tfcompat.framework import dtypes


def _require_float(dtype: Any) -> None:
    if not dtypes.as_dtype(dtype).is_floating:
        raise TypeError(f"Cannot create initializer for non-floating point type {dtype!r}.")


def variance_scaling_initializer(
    factor: float = 2.0,
    mode: str = "FAN_IN",
    uniform: bool = False,
    seed: Any = None,
    dtype: Any = dtypes.float32,
) -> Callable[..., Any]:
    _require_float(dtype)
    if mode not in ("FAN_IN", "FAN_OUT", "FAN_AVG"):
        raise TypeError(f"Unknown mode {mode} [FAN_IN, FAN_OUT, FAN_AVG]")

    def _initializer(shape: Any, dtype: Any = dtype, partition_info: Any = None) -> Any:
        # As in TensorFlow, a part of a partitioned variable is scaled by its own shape.
        _require_float(dtype)
        sizes = [int(size) for size in shape] or [1]
        *window, inputs, outputs = sizes * 2 if len(sizes) == 1 else sizes
        fan = prod(window) * {"FAN_IN": inputs, "FAN_OUT": outputs, "FAN_AVG": (inputs + outputs) / 2}[mode]
        if uniform:
            limit = sqrt(3.0 * factor / fan)
            return random.random_uniform(shape, -limit, limit, dtype, seed=seed)
        # 1.3 is TensorFlow's rounded allowance for the tails that are cut off.
        return random.truncated_normal(shape, 0.0, sqrt(1.3 * factor / fan), dtype, seed=seed)

    return _initializer


def xavier_initializer(
    uniform: bool = True, seed: Any = None, dtype: Any = dtypes.float32
) -> Callable[..., Any]:
    return variance_scaling_initializer(1.0, "FAN_AVG", uniform, seed, dtype)


xavier_initializer_conv2d = xavier_initializer
