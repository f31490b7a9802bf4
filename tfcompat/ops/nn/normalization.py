"""Fused batch normalization, local response normalization and the L2 loss."""

from __future__ import annotations

import functools
import math
import operator
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.backend import fenced, lax
from tfcompat.ops.gradient_tools import takes_none
from tfcompat.ops.kernel_gradient import gradient_from_kernel
from tfcompat.ops.nn.attrs import emit_like
from tfcompat.ops.nn.precision import widened
from tfcompat.ops.nn.windows import Axis, Window, along_channels, channel_axis, other_axes, whole


def _rsqrt(k: Call, x: Array) -> Array:
    return lax.rsqrt(x) if k.traced else 1 / np.sqrt(x)


class _Channels:
    """Moves between a 4-D array and one number for each of its channels."""

    def __init__(self, k: Call, x: Array, data_format: str) -> None:
        self.axes = other_axes(data_format, 4)
        self.count = math.prod(x.shape[axis] for axis in self.axes)
        self.spread = functools.partial(along_channels, data_format=data_format, rank=4)
        # NumPy adds along leading axes one row at a time, which loses digits in single precision.
        self._accumulator = np.float32 if k.traced else np.float64

    def sum(self, x: Array) -> Array:
        return x.sum(self.axes, dtype=self._accumulator).astype(np.float32)


def _norm_shapes(x: Spec, vectors: list[Spec], data_format: str) -> tuple[Shape, Shape]:
    shape, axis = specs.with_rank(x.shape, 4), channel_axis(data_format, 4)
    channels = shape[axis]
    for vector in vectors:
        channels = specs.merge_sizes(channels, specs.with_rank(vector.shape, 1, "a per-channel input")[0])
    return (*shape[:axis], channels, *shape[axis + 1 :]), (channels,)


def _forward_shape(x: Spec, *vectors: Spec, data_format: str, is_training: bool) -> list[Shape]:
    shape, channels = _norm_shapes(x, list(vectors[:2] if is_training else vectors), data_format)
    return [shape, *[channels] * 4]


def _batch_norm(
    k: Call,
    x: Array,
    scale: Array,
    offset: Array,
    mean: Array,
    variance: Array,
    *,
    epsilon: float,
    data_format: str,
    is_training: bool,
) -> list[Array]:
    x, channels, reported = widened(x), _Channels(k, x, data_format), variance
    if is_training:
        mean = channels.sum(x) / channels.count
        variance = channels.sum(k.xp.square(x - channels.spread(mean))) / channels.count
        # The variance that feeds the moving average is the unbiased one.
        reported = variance * (channels.count / max(channels.count - 1, 1))
    factor = _rsqrt(k, variance + epsilon) * scale
    y = (x - channels.spread(mean)) * channels.spread(factor) + channels.spread(offset)
    return [y, mean, reported, mean, variance, *[np.zeros((), np.float32)] * k.op.type.endswith("V3")]


def _backward_shape(grad: Spec, x: Spec, *vectors: Spec, data_format: str) -> list[Shape]:
    shape, channels = _norm_shapes(x, list(vectors[:3]), data_format)
    return [specs.merge(shape, grad.shape), channels, channels, (0,), (0,)]


def _batch_norm_grad(
    k: Call,
    grad: Array,
    x: Array,
    scale: Array,
    mean: Array,
    variance: Array,
    *_: Array,
    epsilon: float,
    data_format: str,
    is_training: bool,
) -> list[Array]:
    grad, channels, inverse = widened(grad), _Channels(k, x, data_format), _rsqrt(k, variance + epsilon)
    centred = widened(x) - channels.spread(mean)
    total, correlation = channels.sum(grad), channels.sum(grad * centred)
    if is_training:
        slope = correlation * inverse * inverse / channels.count
        grad = grad - channels.spread(total / channels.count) - centred * channels.spread(slope)
    unused = np.zeros(0, np.float32)
    return [grad * channels.spread(scale * inverse), correlation * inverse, total, unused, unused]


def _reserves(first: int, last: int, dtype: str) -> str:
    return ", ".join(f"reserve_space_{number}: {dtype}" for number in range(first, last + 1))


_MIXED = "T: bfloat16|float16|float32; U: float32"
_SETTINGS = "epsilon: float = 0.0001; data_format: 'NHWC'|'NCHW' = 'NHWC'; is_training: bool = True"
for _version, _types, _U, _saved in [
    ("", "T: float32", "T", 2),
    ("V2", _MIXED, "U", 2),
    ("V3", _MIXED, "U", 3),
]:
    op(
        f"FusedBatchNorm{_version}",
        f"x: T, scale: {_U}, offset: {_U}, mean: {_U}, variance: {_U}"
        f" -> y: T, batch_mean: {_U}, batch_variance: {_U}, {_reserves(1, _saved, _U)}",
        f"{_types}; {_SETTINGS}",
        shape=_forward_shape
        if _saved == 2
        else lambda *inputs, data_format, is_training: [
            *_forward_shape(*inputs, data_format=data_format, is_training=is_training),
            None,
        ],
    )(_batch_norm)
    op(
        f"FusedBatchNormGrad{_version}",
        f"y_backprop: T, x: T, scale: {'float32' if _version else 'T'}, {_reserves(1, _saved, _U)}"
        f" -> x_backprop: T, scale_backprop: {_U}, offset_backprop: {_U},"
        f" {_reserves(_saved + 1, _saved + 2, _U)}",
        f"{_types}; {_SETTINGS}",
        shape=_backward_shape,
    )(_batch_norm_grad)
    gradient_from_kernel(f"FusedBatchNormGrad{_version}")


def _through_moments(node: Any, mean_grad: Any, variance_grad: Any) -> Any:
    """What reaches `x` by way of the saved moments, when a gradient is differentiated again."""
    mean, shape = node.outputs[3], along_channels(np.empty(1), node.attrs["data_format"], 4).shape[1:]
    x = raw.Cast(node.inputs[0], DstT=mean.dtype)
    mean, mean_grad, variance_grad = (
        raw.Reshape(raw.ZerosLike(mean) if vector is None else vector, (-1, *shape))
        for vector in (mean, mean_grad, variance_grad)
    )
    count = raw.Cast(raw.Size(x) // raw.Size(mean), DstT=mean.dtype)
    return raw.Cast((mean_grad + 2 * (x - mean) * variance_grad) / count, DstT=node.inputs[0].dtype)


@gradient("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
@takes_none
def _batch_norm_gradient(node: Any, grad: Any, *others: Any) -> list[Any]:
    """As in TensorFlow, nothing flows back through the mean and variance that the op reports."""
    x, scale, _, *given = node.inputs
    is_training, saved_grads = node.attrs["is_training"], others[2:4]
    saved = node.outputs[3:] if is_training else [*given, *node.outputs[5:]]
    grad = raw.ZerosLike(x) if grad is None else grad
    dx, *vectors = emit_like(node, node.type.replace("Norm", "NormGrad"), grad, x, scale, *saved)[:3]
    if is_training and any(each is not None for each in saved_grads):
        dx += _through_moments(node, *saved_grads)
    return [dx, *vectors, None, None]


def _global_norm_shape(x: Spec, *vectors: Spec) -> Shape:
    return _norm_shapes(x, list(vectors), "NHWC")[0]


# Only graphs from before 2016 hold this op, the published Inception v3 among them.
@op(
    "BatchNormWithGlobalNormalization",
    "t: T, m: T, v: T, beta: T, gamma: T -> result: T",
    "T: floating; variance_epsilon: float; scale_after_normalization: bool",
    shape=_global_norm_shape,
)
def _global_norm(
    k: Call,
    x: Array,
    mean: Array,
    variance: Array,
    offset: Array,
    scale: Array,
    *,
    variance_epsilon: float,
    scale_after_normalization: bool,
) -> Array:
    factor = _rsqrt(k, widened(variance) + variance_epsilon)
    return (x - mean) * (factor * scale if scale_after_normalization else factor) + offset


gradient_from_kernel("BatchNormWithGlobalNormalization")

_LRN = (
    "depth_radius: int = 5; bias: float = 1; alpha: float = 1; beta: float = 0.5;"
    " T: bfloat16|float16|float32 = float32"
)


def _lrn_shape(*arrays: Spec, depth_radius: int) -> Shape:
    if depth_radius < 0:
        raise ShapeError(f"depth_radius must not be negative, got {depth_radius}")
    return specs.with_rank(specs.merge(*[array.shape for array in arrays]), 4)


def _neighbour_sums(k: Call, x: Array, radius: int) -> Array:
    if not x.size:
        return x
    *others, depth = x.shape
    size = 2 * min(radius, depth - 1) + 1
    window = Window([*map(whole, others), Axis.of(depth, size, 1, 1, None)])
    return functools.reduce(operator.add, window.taps(k, x))


def _inverse_power(k: Call, x: Array, beta: float) -> Array:
    """Square roots are far cheaper than a power, and cover the usual exponents."""
    if beta in (0.5, 0.75):
        root = _rsqrt(k, x)
        return root if beta == 0.5 else root * k.xp.sqrt(root)
    return x**-beta


@op("LRN", "input: T -> output: T", _LRN, shape=_lrn_shape)
def _lrn(k: Call, x: Array, *, depth_radius: int, bias: float, alpha: float, beta: float) -> Array:
    x = widened(x)
    return x * _inverse_power(k, bias + alpha * _neighbour_sums(k, x * x, depth_radius), beta)


@op("LRNGrad", "input_grads: T, input_image: T, output_image: T -> output: T", _LRN, shape=_lrn_shape)
def _lrn_grad(
    k: Call, grad: Array, x: Array, y: Array, *, depth_radius: int, bias: float, alpha: float, beta: float
) -> Array:
    grad, x, y = map(widened, (grad, x, y))
    norm = bias + alpha * _neighbour_sums(k, x * x, depth_radius)
    shared = fenced(grad * y / norm)  # Or XLA computes the norm again for each neighbour.
    return grad * _inverse_power(k, norm, beta) - 2 * alpha * beta * x * _neighbour_sums(
        k, shared, depth_radius
    )


@gradient("LRN")
def _lrn_gradient(node: Any, grad: Any) -> list[Any]:
    return [emit_like(node, "LRNGrad", grad, node.inputs[0], node.outputs[0])]


gradient_from_kernel("LRNGrad")


@op("L2Loss", "t: T -> output: T", "T: floating", shape=specs.scalar)
def _l2_loss(k: Call, x: Array) -> Array:
    return k.xp.square(widened(x)).sum() / 2


@gradient("L2Loss")
def _l2_loss_gradient(node: Any, grad: Any) -> list[Any]:
    return [node.inputs[0] * grad]
