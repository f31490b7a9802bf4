"""Convolution and its two gradients in NumPy, as products of a matrix of patches.

They serve shapes that come too seldom to be worth compiling. Channels come last.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from tfcompat.framework.call import Call
from tfcompat.ops.backend import total
from tfcompat.ops.nn.windows import Window, whole

_PIECE = 1 << 19  # Elements of patches at a time, which bounds memory and stays in the cache.


class PatchConvolution:
    """One convolution's shapes. A filter is [*window, channels in a group, output channels]."""

    def __init__(self, k: Call, window: Window, x_shape: Sequence[int], w_shape: Sequence[int]) -> None:
        self.k, self.window, self.x_shape, self.w_shape = k, window, tuple(x_shape), tuple(w_shape)
        self.groups = x_shape[-1] // w_shape[-2]
        self.is_depthwise = self.groups > 1 and w_shape[-2] == 1
        self.over_all_axes = Window([whole(x_shape[0]), *window.axes, whole(x_shape[-1])])
        self.depth = math.prod(w_shape[:-1])

    def _patches(self, padded: np.ndarray) -> np.ndarray:
        """A view of shape [batch, *places, *window, channels]."""
        window, (batch, *steps, channel) = self.window, padded.strides
        strides = [batch, *np.multiply(steps, window.strides), *np.multiply(steps, window.dilations), channel]
        shape = len(padded), *window.counts, *window.sizes, padded.shape[-1]
        return np.lib.stride_tricks.as_strided(padded, shape, strides)

    def _pieces(self) -> Iterator[tuple[tuple[slice, slice], slice, slice]]:
        """Some images or some rows of one, with the input and output channels of one group."""
        rows, *others = self.window.counts
        most_rows = max(1, _PIECE // (math.prod(others) * self.depth))
        images, inputs, outputs = max(1, most_rows // rows), self.w_shape[-2], self.w_shape[-1] // self.groups
        for group in range(self.groups):
            taken, given = (slice(group * size, (group + 1) * size) for size in (inputs, outputs))
            for image in range(0, self.x_shape[0], images):
                for row in range(0, rows, most_rows):
                    yield (slice(image, image + images), slice(row, row + most_rows)), taken, given

    def forward(self, x: np.ndarray, w: np.ndarray) -> np.ndarray:
        y = np.zeros((len(x), *self.window.counts, w.shape[-1]), x.dtype)
        if self.is_depthwise:
            by_channel = y.reshape(*y.shape[:-1], self.groups, -1)
            for tap, weights in zip(self.over_all_axes.taps(self.k, x), self._by_tap(w)):
                by_channel += tap[..., None] * weights
            return y
        patches, matrix = self._patches(self.over_all_axes.padded(self.k, x, 0)), w.reshape(self.depth, -1)
        for places, inputs, outputs in self._pieces():
            part = y[places][..., outputs]
            rows = patches[places][..., inputs].reshape(-1, self.depth)
            part[...] = (rows @ matrix[:, outputs]).reshape(part.shape)
        return y

    def input_gradient(self, w: np.ndarray, grad: np.ndarray) -> np.ndarray:
        window = self.over_all_axes
        if self.is_depthwise:
            grad = grad.reshape(*window.counts, -1)
            parts = (np.einsum("...cm,cm->...c", grad, weights) for weights in self._by_tap(w))
            return window.spread(self.k, parts, grad.dtype)
        x = np.zeros([length + sum(pads) for length, pads in zip(window.lengths, window.pads)], grad.dtype)
        patches, matrix = self._patches(x), w.reshape(self.depth, -1)
        for places, inputs, outputs in self._pieces():
            part, rows = patches[places][..., inputs], grad[places][..., outputs]
            shares = (rows.reshape(-1, rows.shape[-1]) @ matrix[:, outputs].T).reshape(part.shape)
            # Patches overlap, but the elements of one tap do not.
            for tap in np.ndindex(self.window.sizes):
                part[..., *tap, :] += shares[..., *tap, :]
        return x[tuple(slice(axis.before, axis.before + axis.length) for axis in window.axes)]

    def filter_gradient(self, x: np.ndarray, grad: np.ndarray) -> np.ndarray:
        window = self.over_all_axes
        if self.is_depthwise:
            grad, axes = grad.reshape(*window.counts, -1), tuple(range(x.ndim - 1))
            sums = [total(tap[..., None] * grad, axes) for tap in window.taps(self.k, x)]
            return np.reshape(sums, self.w_shape)
        patches = self._patches(window.padded(self.k, x, 0))
        w = np.zeros((self.depth, self.w_shape[-1]), x.dtype)
        for places, inputs, outputs in self._pieces():
            rows = patches[places][..., inputs].reshape(-1, self.depth)
            w[:, outputs] += rows.T @ grad[places][..., outputs].reshape(len(rows), -1)
        return w.reshape(self.w_shape)

    def _by_tap(self, w: np.ndarray) -> np.ndarray:
        return w.reshape(self.window.tap_count, self.groups, -1)
