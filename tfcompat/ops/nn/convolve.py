"""Convolution and its two gradients in JAX, on arrays whose channels come last.

XLA's CPU backend is fast only for plain NHWC by HWIO convolutions, above all inside a loop or a branch,
so on a CPU everything is put in that form. Accelerators get what JAX derives, which their libraries match.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence

import numpy as np

from tfcompat.framework.call import Array, Call
from tfcompat.ops.backend import PRODUCT_PRECISION, jax, jnp, lax, on_cpu, total
from tfcompat.ops.nn.windows import Pads, Window, whole

_MOST_DEPTHWISE_TAPS = 128  # Each tap adds to the time that compiling takes.


def _plain(
    x: Array,
    w: Array,
    strides: Sequence[int],
    pads: Sequence[Pads],
    dilations: Sequence[int],
    groups: int = 1,
) -> Array:
    """A negative pad crops."""
    if any(min(pair) < 0 for pair in pads):
        crops = [(min(before, 0), min(after, 0), 0) for before, after in pads]
        x = lax.pad(x, np.zeros((), x.dtype), [(0, 0, 0), *crops, (0, 0, 0)])
    spatial = "DHW"[-len(strides) :]
    return lax.conv_general_dilated(
        x,
        w,
        strides,
        [(max(before, 0), max(after, 0)) for before, after in pads],
        rhs_dilation=dilations,
        dimension_numbers=(f"N{spatial}C", f"{spatial}IO", f"N{spatial}C"),
        feature_group_count=groups,
        precision=PRODUCT_PRECISION.get(),
    )


def _transposed(function: Callable[[Array], Array], shape: Sequence[int], grad: Array) -> Array:
    return jax.linear_transpose(function, jax.ShapeDtypeStruct(tuple(shape), grad.dtype))(grad)[0]


class Convolution:
    """One convolution's shapes. A filter is [*window, channels in a group, output channels]."""

    def __init__(self, k: Call, window: Window, x_shape: Sequence[int], w_shape: Sequence[int]) -> None:
        self.k, self.window, self.x_shape, self.w_shape = k, window, tuple(x_shape), tuple(w_shape)
        self.groups = x_shape[-1] // w_shape[-2]
        self.over_all_axes = Window([whole(x_shape[0]), *window.axes, whole(x_shape[-1])])
        if not on_cpu():
            self.method = "derived"
        elif self.groups == 1:
            self.method = "matmul" if window.tap_count == 1 else "plain"
        else:
            by_taps = w_shape[-2] == 1 and window.tap_count <= _MOST_DEPTHWISE_TAPS
            self.method = "depthwise" if by_taps else "derived"

    def forward(self, x: Array, w: Array) -> Array:
        window = self.window
        if self.method == "matmul":
            (tap,) = self.over_all_axes.taps(self.k, x)
            rows = tap.reshape(-1, w.shape[-2])
            y = jnp.matmul(rows, w.reshape(w.shape[-2:]), precision=PRODUCT_PRECISION.get())
            return y.reshape(*tap.shape[:-1], -1)
        if self.method == "depthwise":
            weights = w.reshape(window.tap_count, self.groups, -1)
            terms = (tap[..., None] * weights[i] for i, tap in enumerate(self.over_all_axes.taps(self.k, x)))
            return functools.reduce(operator.add, terms).reshape(len(x), *window.counts, -1)
        return _plain(x, w, window.strides, window.pads, window.dilations, self.groups)

    def input_gradient(self, w: Array, grad: Array) -> Array:
        if self.method != "plain":
            return _transposed(lambda x: self.forward(x, w), self.x_shape, grad)
        # The inputs at each offset within a stride meet their own part of the filter. Those parts become
        # output channels of one stride-1 convolution, which saves multiplying by inserted zeros.
        axes, strides, dilations = self.window.axes, self.window.strides, self.window.dilations
        rank, zero, (channels, outputs) = len(axes), np.zeros((), w.dtype), w.shape[-2:]
        if max(strides) > 1:
            margins = [(0, -((a.size - 1) * a.dilation + 1) % a.stride, a.dilation - 1) for a in axes]
            w, dilations = lax.pad(w, zero, [*margins, (0, 0, 0), (0, 0, 0)]), (1,) * rank
        sizes = [size // stride for size, stride in zip(w.shape, strides)]
        w = w.reshape(*[n for pair in zip(sizes, strides) for n in pair], channels, outputs)
        w = w.transpose(*range(0, 2 * rank, 2), 2 * rank + 1, *range(1, 2 * rank, 2), 2 * rank)
        w = jnp.flip(w.reshape(*sizes, outputs, -1), tuple(range(rank)))
        pads = [
            (
                (size - 1) * dilation - a.before // a.stride,
                math.ceil((a.before + a.length) / a.stride) - a.places,
            )
            for a, size, dilation in zip(axes, sizes, dilations)
        ]
        phases = _plain(grad, w, (1,) * rank, pads, dilations)
        batch, *counts, _ = phases.shape
        order = [n for axis in range(1, rank + 1) for n in (axis, rank + axis)]
        x = phases.reshape(batch, *counts, *strides, channels).transpose(0, *order, 2 * rank + 1)
        x = x.reshape(batch, *map(operator.mul, counts, strides), channels)
        return x[(slice(None), *[slice(a.before % a.stride, a.before % a.stride + a.length) for a in axes])]

    def filter_gradient(self, x: Array, grad: Array) -> Array:
        window, last = self.window, x.ndim - 1
        if self.method == "depthwise":
            return self._depthwise_filter_gradient(x, grad)
        if self.method != "plain":
            return _transposed(lambda w: self.forward(x, w), self.w_shape, grad)
        # The batch takes the place of the channels, and strides and dilations swap roles.
        pads = [(axis.before, axis.after) for axis in window.axes]
        w = _plain(x.swapaxes(0, last), jnp.moveaxis(grad, 0, -2), window.dilations, pads, window.strides)
        return jnp.moveaxis(w, 0, -2)

    def _depthwise_filter_gradient(self, x: Array, grad: Array) -> Array:
        window = self.over_all_axes
        x, spans = window.padded(self.k, x, 0), [axis.span for axis in window.axes]
        grad = grad.reshape(*window.counts, -1)

        def one_tap(start: Array) -> Array:
            tap = lax.slice(lax.dynamic_slice(x, list(start), spans), [0] * x.ndim, spans, window.strides)
            return total(tap[..., None] * grad, tuple(range(x.ndim - 1)))

        # A loop, since XLA runs the unrolled form several times slower.
        starts = (np.array(list(np.ndindex(window.sizes))) * window.dilations).astype(np.int32)
        return lax.map(one_tap, starts).reshape(self.w_shape)
