"""Greyscale dilation: max pooling with a weight added to each tap."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import Any

from tfcompat.framework import errors, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.kernel_gradient import gradient_from_kernel
from tfcompat.ops.nn import windows
from tfcompat.ops.nn.attrs import emit_like
from tfcompat.ops.nn.windows import Axis, Window, lowest, whole

_ATTRS = "T: real; strides: list(int); rates: list(int); padding: 'SAME'|'VALID'"
Steps = Sequence[int]


def _along(x: Sequence[Any], w: Sequence[Any], strides: Steps, rates: Steps, padding: str) -> list[Any]:
    return [(x[i], w[i - 1], strides[i], rates[i], None if padding == "SAME" else (0, 0)) for i in (1, 2)]


def _dilated_shape(x: Spec, w: Spec, *, strides: Steps, rates: Steps, padding: str) -> Shape:
    windows.check_steps(4, strides=strides, rates=rates)
    image, weights = specs.with_rank(x.shape, 4), specs.with_rank(w.shape, 3, "the filter")
    axes = _along(image, weights, strides, rates, padding)
    sizes = [windows.output_size(*axis, strict=windows.is_building(x)) for axis in axes]
    return (image[0], *sizes, specs.merge_sizes(image[3], weights[2]))


def _window(k: Call, x: Array, w: Array, grad: Array = None) -> Window:
    strides, rates, padding = (k.op.attrs[name] for name in ("strides", "rates", "padding"))
    if (strides[0], strides[3], rates[0], rates[3]) != (1, 1, 1, 1):
        k.fail("Strides and rates are only supported across spatial dimensions", errors.UnimplementedError)
    spatial = [Axis.of(*axis) for axis in _along(x.shape, w.shape, strides, rates, padding)]
    window = Window([whole(x.shape[0]), *spatial, whole(x.shape[3])])
    if grad is not None and grad.shape != window.counts:
        k.fail(f"Expected a gradient of shape {specs.show(window.counts)}, got {specs.show(grad.shape)}")
    return window


def _candidates(k: Call, window: Window, x: Array, w: Array) -> Iterator[Array]:
    inside = window.taps(k, k.xp.ones(x.shape, bool), False)
    for tap, is_inside, weight in zip(window.taps(k, x), inside, w.reshape(-1, w.shape[-1])):
        yield k.xp.where(is_inside, tap + weight, lowest(x.dtype))


@op("Dilation2D", "input: T, filter: T -> output: T", _ATTRS, shape=_dilated_shape)
def _dilation(k: Call, x: Array, w: Array) -> Array:
    window = _window(k, x, w)
    if 0 in window.counts:
        return k.xp.zeros(window.counts, x.dtype)
    return functools.reduce(k.xp.maximum, _candidates(k, window, x, w))


def _shares(k: Call, window: Window, x: Array, w: Array, grad: Array) -> Iterator[Array]:
    return window.shares(k, window.winners(k, _candidates(k, window, x, w)), grad)


@op(
    "Dilation2DBackpropInput",
    "input: T, filter: T, out_backprop: T -> in_backprop: T",
    _ATTRS,
    shape=specs.like_first,
)
def _input_gradient(k: Call, x: Array, w: Array, grad: Array) -> Array:
    window = _window(k, x, w, grad)
    return window.spread(k, _shares(k, window, x, w, grad), grad.dtype) if grad.size else k.xp.zeros_like(x)


@op(
    "Dilation2DBackpropFilter",
    "input: T, filter: T, out_backprop: T -> filter_backprop: T",
    _ATTRS,
    shape=lambda x, w, grad: w.shape,
)
def _filter_gradient(k: Call, x: Array, w: Array, grad: Array) -> Array:
    window = _window(k, x, w, grad)
    if not grad.size:
        return k.xp.zeros_like(w)
    return k.xp.stack([share.sum((0, 1, 2)) for share in _shares(k, window, x, w, grad)]).reshape(w.shape)


@gradient("Dilation2D")
def _dilation_gradient(node: Any, grad: Any) -> list[Any]:
    return [emit_like(node, f"Dilation2DBackprop{side}", *node.inputs, grad) for side in ("Input", "Filter")]


gradient_from_kernel("Dilation2DBackpropInput", "Dilation2DBackpropFilter")
