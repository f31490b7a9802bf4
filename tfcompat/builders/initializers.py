"""Initializers: callables that make a variable's first value from its shape."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from tfcompat.builders import array, linalg, random
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import constant
from tfcompat.framework.emit import raw
from tfcompat.framework.locations import user_location
from tfcompat.framework.shapes import TensorShape

# The standard deviation of a unit normal cut off at -2 and 2.
TRUNCATED_STDDEV = 0.87962566103423978


def float_dtype(dtype: Any) -> dtypes.DType:
    dtype = dtypes.as_dtype(dtype)
    if not dtype.is_floating:
        raise ValueError(f"Expected floating point type, got {dtype!r}.")
    return dtype


def compute_fans(shape: Any) -> tuple[int, int]:
    """The numbers of inputs and outputs of a unit, for weights laid out [..., inputs, outputs]."""
    sizes = [int(size) for size in shape]
    if len(sizes) < 2:
        return math.prod(sizes), math.prod(sizes)
    window = math.prod(sizes[:-2])
    return sizes[-2] * window, sizes[-1] * window


def _whole_shape(shape: Any, partition_info: Any) -> Any:
    return shape if partition_info is None else partition_info.full_shape


class Initializer:
    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __call__")

    def get_config(self) -> dict[str, Any]:
        return {}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        return cls(**config)


class Configured(Initializer):
    """An initializer whose configuration is its dtype and the attributes in `_settings`."""

    _settings: ClassVar[Sequence[str]] = ()
    dtype: dtypes.DType

    def _dtype(self, dtype: Any) -> Any:
        return self.dtype if dtype is None else dtype

    def get_config(self) -> dict[str, Any]:
        return {**{name: getattr(self, name) for name in self._settings}, "dtype": self.dtype.name}


def _not_a_shape(dtype: Any, fill: str) -> Any:
    if isinstance(dtype, list | tuple) or hasattr(dtype, "as_list"):
        raise TypeError(
            f"tf.{fill}_initializer takes a dtype, and not a shape as it did before TensorFlow 1.0. Write"
            f" tf.{fill}(shape).{user_location().describe('called')}"
        )
    return dtypes.as_dtype(dtype)


class Zeros(Configured):
    def __init__(self, dtype: Any = dtypes.float32) -> None:
        self.dtype = _not_a_shape(dtype, "zeros")

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        return array.zeros(shape, self._dtype(dtype))


class Ones(Configured):
    def __init__(self, dtype: Any = dtypes.float32) -> None:
        self.dtype = _not_a_shape(dtype, "ones")

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        return array.ones(shape, self._dtype(dtype))


class Constant(Configured):
    _settings = ("value",)

    def __init__(self, value: Any = 0, dtype: Any = dtypes.float32, verify_shape: bool = False) -> None:
        if not (np.isscalar(value) or isinstance(value, list | tuple | np.ndarray)):
            raise TypeError(
                f"Invalid type for initial value: {type(value)}. Give a number, a list or a NumPy array."
            )
        self.value, self.dtype, self._verify_shape = value, dtypes.as_dtype(dtype), verify_shape

    def __call__(
        self, shape: Any, dtype: Any = None, partition_info: Any = None, verify_shape: bool | None = None
    ) -> Any:
        verify = self._verify_shape if verify_shape is None else verify_shape
        return constant(self.value, self._dtype(dtype), shape, verify_shape=verify)


class RandomUniform(Configured):
    _settings = ("minval", "maxval", "seed")

    def __init__(
        self, minval: Any = 0, maxval: Any = None, seed: Any = None, dtype: Any = dtypes.float32
    ) -> None:
        self.minval, self.maxval, self.seed, self.dtype = minval, maxval, seed, dtypes.as_dtype(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        return random.random_uniform(shape, self.minval, self.maxval, self._dtype(dtype), self.seed)


class _Normal(Configured):
    _settings = ("mean", "stddev", "seed")

    def __init__(
        self, mean: Any = 0.0, stddev: Any = 1.0, seed: Any = None, dtype: Any = dtypes.float32
    ) -> None:
        self.mean, self.stddev, self.seed, self.dtype = mean, stddev, seed, float_dtype(dtype)


class RandomNormal(_Normal):
    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        return random.random_normal(shape, self.mean, self.stddev, self._dtype(dtype), self.seed)


class TruncatedNormal(_Normal):
    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        return random.truncated_normal(shape, self.mean, self.stddev, self._dtype(dtype), self.seed)


class UniformUnitScaling(Configured):
    _settings = ("factor", "seed")

    def __init__(self, factor: Any = 1.0, seed: Any = None, dtype: Any = dtypes.float32) -> None:
        self.factor, self.seed, self.dtype = factor, seed, float_dtype(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        inputs = math.prod(int(size) for size in _whole_shape(shape, partition_info)[:-1])
        limit = math.sqrt(3 / max(inputs, 1)) * self.factor
        return random.random_uniform(shape, -limit, limit, self._dtype(dtype), self.seed)


class VarianceScaling(Configured):
    """Values of variance `scale / fan`. The distribution "normal" is the truncated one."""

    _settings: ClassVar[Sequence[str]] = ("scale", "mode", "distribution", "seed")

    def __init__(
        self,
        scale: Any = 1.0,
        mode: str = "fan_in",
        distribution: str = "truncated_normal",
        seed: Any = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        if scale <= 0:
            raise ValueError(f"`scale` must be positive float, not {scale!r}.")
        if mode not in ("fan_in", "fan_out", "fan_avg"):
            raise ValueError(f"Invalid `mode` argument: {mode!r}")
        if distribution.lower() not in ("normal", "uniform", "truncated_normal", "untruncated_normal"):
            raise ValueError(f"Invalid `distribution` argument: {distribution!r}")
        self.scale, self.mode, self.distribution = scale, mode, distribution.lower()
        self.seed, self.dtype = seed, float_dtype(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        fan_in, fan_out = compute_fans(_whole_shape(shape, partition_info))
        fan = {"fan_in": fan_in, "fan_out": fan_out, "fan_avg": (fan_in + fan_out) / 2}[self.mode]
        variance, dtype = self.scale / max(1.0, fan), self._dtype(dtype)
        if self.distribution == "uniform":
            limit = math.sqrt(3 * variance)
            return random.random_uniform(shape, -limit, limit, dtype, self.seed)
        if self.distribution == "untruncated_normal":
            return random.random_normal(shape, 0.0, math.sqrt(variance), dtype, self.seed)
        return random.truncated_normal(shape, 0.0, math.sqrt(variance) / TRUNCATED_STDDEV, dtype, self.seed)


class GlorotUniform(VarianceScaling):
    _settings = ("seed",)

    def __init__(self, seed: Any = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "uniform", seed, dtype)


class GlorotNormal(VarianceScaling):
    _settings = ("seed",)

    def __init__(self, seed: Any = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "truncated_normal", seed, dtype)


def he_normal(seed: Any = None) -> VarianceScaling:
    return VarianceScaling(2.0, "fan_in", "truncated_normal", seed)


def he_uniform(seed: Any = None) -> VarianceScaling:
    return VarianceScaling(2.0, "fan_in", "uniform", seed)


def lecun_normal(seed: Any = None) -> VarianceScaling:
    return VarianceScaling(1.0, "fan_in", "truncated_normal", seed)


def lecun_uniform(seed: Any = None) -> VarianceScaling:
    return VarianceScaling(1.0, "fan_in", "uniform", seed)


def orthonormal_columns(rows: int, columns: int, dtype: Any, seed: Any) -> Any:
    """Uniform over such matrices: fixing the signs of R's diagonal makes the factorisation unique."""
    q, r = raw.Qr(random.random_normal([rows, columns], dtype=dtype, seed=seed), full_matrices=False)
    return q * raw.Sign(raw.DiagPart(r))


class Orthogonal(Configured):
    _settings = ("gain", "seed")

    def __init__(self, gain: Any = 1.0, seed: Any = None, dtype: Any = dtypes.float32) -> None:
        self.gain, self.seed, self.dtype = gain, seed, float_dtype(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        if len(shape) < 2:
            raise ValueError(f"The tensor to initialize must be at least two-dimensional, not {shape}")
        rows, columns = math.prod(int(size) for size in shape[:-1]), int(shape[-1])
        matrix = orthonormal_columns(max(rows, columns), min(rows, columns), self._dtype(dtype), self.seed)
        return self.gain * array.reshape(array.matrix_transpose(matrix) if rows < columns else matrix, shape)


class Identity(Configured):
    _settings = ("gain",)

    def __init__(self, gain: Any = 1.0, dtype: Any = dtypes.float32) -> None:
        self.gain, self.dtype = gain, float_dtype(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        whole = TensorShape(_whole_shape(shape, partition_info)).as_list()
        if len(whole) != 2:
            raise ValueError(f"The identity initializer can only be used for 2D matrices, not {whole}")
        matrix = linalg.eye(whole[0], whole[1], dtype=self._dtype(dtype))
        if partition_info is not None:
            matrix = array.slice(matrix, partition_info.var_offset, shape)
        return self.gain * matrix


zeros_initializer = Zeros
ones_initializer = Ones
constant_initializer = Constant
random_uniform_initializer = RandomUniform
random_normal_initializer = RandomNormal
truncated_normal_initializer = TruncatedNormal
uniform_unit_scaling_initializer = UniformUnitScaling
variance_scaling_initializer = VarianceScaling
glorot_uniform_initializer = GlorotUniform
glorot_normal_initializer = GlorotNormal
orthogonal_initializer = Orthogonal
identity_initializer = Identity
