"""Normalization by batch statistics, by norms and across channels."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import linalg, math
from tfcompat.builders.arguments import renamed
from tfcompat.framework import context
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope

_LEAST_EPSILON = 1.001e-5  # cuDNN's limit, which TensorFlow applies on every device.


def batch_normalization(
    x: Any, mean: Any, variance: Any, offset: Any, scale: Any, variance_epsilon: Any, name: str | None = None
) -> Any:
    """`offset` and `scale` may be None. The statistics may be more precise than `x`."""
    with name_scope(name, "batchnorm", [x, mean, variance, scale, offset]):
        x = convert_to_tensor(x, name="x")
        factor = math.rsqrt(variance + variance_epsilon)
        if scale is not None:
            factor *= scale
        scaled = x * math.cast(factor, x.dtype.base_dtype)
        shift = -mean * factor if offset is None else offset - mean * factor
        return scaled + math.cast(shift, x.dtype.base_dtype)


def batch_norm_with_global_normalization(
    t: Any = None,
    m: Any = None,
    v: Any = None,
    beta: Any = None,
    gamma: Any = None,
    variance_epsilon: Any = None,
    scale_after_normalization: bool | None = None,
    name: str | None = None,
    input: Any = None,
    mean: Any = None,
    variance: Any = None,
) -> Any:
    t, m, v = renamed(input=input, t=t), renamed(mean=mean, m=m), renamed(variance=variance, v=v)
    return batch_normalization(
        t, m, v, beta, gamma if scale_after_normalization else None, variance_epsilon, name
    )


def fused_batch_norm(
    x: Any,
    scale: Any,
    offset: Any,
    mean: Any = None,
    variance: Any = None,
    epsilon: float = 0.001,
    data_format: str = "NHWC",
    is_training: bool = True,
    name: str | None = None,
    exponential_avg_factor: float | None = 1.0,
) -> tuple[Any, Any, Any]:
    """The result, the mean and the variance, which in training is the unbiased one.

    In training, the given moments move towards the batch's by `exponential_avg_factor`.
    """
    factor, running = exponential_avg_factor, (mean, variance)
    averages = is_training and factor not in (None, 1.0)
    if averages and (mean is None or variance is None):
        raise ValueError("Both 'mean' and 'variance' must be given if exponential_avg_factor is not 1.")
    if is_training and (mean is not None or variance is not None):
        if factor == 1.0 and not context.process.v2_behavior:
            raise ValueError("Both 'mean' and 'variance' must be None if is_training is True.")
        mean = variance = None
    x, scale = convert_to_tensor(x, name="input"), convert_to_tensor(scale, name="scale")
    offset = convert_to_tensor(offset, name="offset")
    mean, variance = (constant([]) if given is None else given for given in (mean, variance))
    settings = {
        "epsilon": max(epsilon, _LEAST_EPSILON),
        "data_format": data_format,
        "is_training": is_training,
    }
    y, mean, variance = raw.FusedBatchNormV3(x, scale, offset, mean, variance, name=name, **settings)[:3]
    if averages and factor is not None:
        mean, variance = (
            raw.StopGradient((1 - factor) * convert_to_tensor(old, new.dtype) + factor * new)
            for old, new in zip(running, (mean, variance), strict=True)
        )
    return y, mean, variance


def l2_normalize(
    x: Any, axis: Any = None, epsilon: Any = 1e-12, name: str | None = None, dim: Any = None
) -> Any:
    """`epsilon` is a floor under the squared norm."""
    with name_scope(name, "l2_normalize", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        squared_norm = math.reduce_sum(math.square(x), renamed(axis=axis, dim=dim), keepdims=True)
        return math.multiply(x, math.rsqrt(math.maximum(squared_norm, epsilon)), name=scope)


def normalize(
    tensor: Any, ord: Any = "euclidean", axis: Any = None, name: str | None = None
) -> tuple[Any, Any]:
    """The tensor divided by its norm, and that norm."""
    with name_scope(name, "normalize", [tensor]):
        tensor = convert_to_tensor(tensor)
        norm = math.cast(linalg.norm(tensor, ord, axis, keepdims=True), tensor.dtype.base_dtype)
        return tensor / norm, norm


def lrn(
    input: Any,
    depth_radius: int = 5,
    bias: float = 1,
    alpha: float = 1,
    beta: float = 0.5,
    name: str | None = None,
) -> Any:
    return raw.LRN(input, depth_radius=depth_radius, bias=bias, alpha=alpha, beta=beta, name=name)
