"""Adds a bias to each channel."""

from __future__ import annotations

from typing import Any

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.backend import total
from tfcompat.ops.nn.attrs import emit_like
from tfcompat.ops.nn.precision import widened
from tfcompat.ops.nn.windows import along_channels, channel_axis, is_building, other_axes

_ATTRS = "T: number; data_format: 'NHWC'|'NCHW' = 'NHWC'"


def _bias_shape(value: Spec, bias: Spec, *, data_format: str) -> Shape:
    (channels,) = specs.with_rank(bias.shape, 1, "the bias")
    least = 3 if data_format == "NCHW" and is_building(value) else 2
    shape = specs.with_rank_at_least(value.shape, least)
    if shape is None:
        return None
    axis = channel_axis(data_format, len(shape))
    return (*shape[:axis], specs.merge_sizes(shape[axis], channels), *shape[axis + 1 :])


@op("BiasAdd", "value: T, bias: T -> output: T", _ATTRS, shape=_bias_shape)
def _bias_add(k: Call, value: Array, bias: Array, *, data_format: str) -> Array:
    return value + along_channels(bias, data_format, value.ndim)


op(
    "BiasAddV1",
    "value: T, bias: T -> output: T",
    "T: number",
    shape=lambda value, bias: _bias_shape(value, bias, data_format="NHWC"),
)(lambda k, value, bias: value + bias)


def _bias_grad_shape(grad: Spec, *, data_format: str) -> Shape:
    shape = specs.with_rank_at_least(grad.shape, 2)
    return (None if shape is None else shape[channel_axis(data_format, len(shape))],)


@op("BiasAddGrad", "out_backprop: T -> output: T", _ATTRS, shape=_bias_grad_shape)
def _bias_add_grad(k: Call, grad: Array, *, data_format: str) -> Array:
    return total(widened(grad), other_axes(data_format, grad.ndim))


@gradient("BiasAdd", "BiasAddV1")
def _bias_add_gradient(node: Any, grad: Any) -> list[Any]:
    return [grad, emit_like(node, "BiasAddGrad", grad)]


@gradient("BiasAddGrad")
def _bias_add_grad_gradient(node: Any, grad: Any) -> list[Any]:
    return [emit_like(node, "BiasAdd", raw.ZerosLike(node.inputs[0]), grad)]
