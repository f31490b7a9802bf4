"""The initializers of TensorFlow 2's root. They take their dtype when they are called."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, initializers
from tfcompat.builders import random as draws
from tfcompat.builders.v2.basics import constant
from tfcompat.framework import dtypes


class Initializer(initializers.Initializer):
    _fields: tuple[str, ...] = ()
    _default_dtype: Any = dtypes.float32

    def __call__(self, shape: Any, dtype: Any = None, **kwargs: Any) -> Any:  # type: ignore[override]
        for key in kwargs.keys() - {"partition_shape", "partition_offset"}:
            raise TypeError(f"Unknown keyword argument: {key}")
        return self._values(kwargs.get("partition_shape", shape), dtype or self._default_dtype)

    def _values(self, shape: Any, dtype: dtypes.DType) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define __call__")

    def get_config(self) -> dict[str, Any]:
        return {field: getattr(self, field) for field in self._fields}


class Zeros(Initializer):
    def _values(self, shape: Any, dtype: dtypes.DType) -> Any:
        return array.zeros(shape, dtype)


class Ones(Initializer):
    def _values(self, shape: Any, dtype: dtypes.DType) -> Any:
        return array.ones(shape, dtype)


class Constant(Initializer):
    _fields = ("value",)
    _default_dtype = None  # That of the value.

    def __init__(self, value: Any = 0, support_partition: bool = False) -> None:
        if not (np.isscalar(value) or isinstance(value, list | tuple | np.ndarray)):
            raise TypeError(
                f"Invalid type for initial value: {type(value).__name__}. Expected a number or an array."
            )
        self.value, self.support_partition = value, support_partition

    def _values(self, shape: Any, dtype: dtypes.DType) -> Any:
        return constant(self.value, dtype, shape)


class RandomUniform(Initializer):
    _fields = ("minval", "maxval", "seed")

    def __init__(self, minval: Any = -0.05, maxval: Any = 0.05, seed: Any = None) -> None:
        self.minval, self.maxval, self.seed = minval, maxval, seed

    def _values(self, shape: Any, dtype: dtypes.DType) -> Any:
        if self.seed is None:
            return draws.random_uniform(shape, self.minval, self.maxval, dtype)
        return draws.stateless_random_uniform(shape, [self.seed, 0], self.minval, self.maxval, dtype)


class RandomNormal(Initializer):
    _fields = ("mean", "stddev", "seed")

    def __init__(self, mean: Any = 0.0, stddev: Any = 0.05, seed: Any = None) -> None:
        self.mean, self.stddev, self.seed = mean, stddev, seed

    def _values(self, shape: Any, dtype: dtypes.DType) -> Any:
        if self.seed is None:
            return draws.random_normal(shape, self.mean, self.stddev, dtype)
        return draws.stateless_random_normal(shape, [self.seed, 0], self.mean, self.stddev, dtype)
