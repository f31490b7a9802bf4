"""Dilates any windowed op by moving blocks of space into the batch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfcompat.builders import array
from tfcompat.builders.nn.windows import is_channels_first, spatial_axes
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.shapes import as_shape
from tfcompat.framework.static_values import constant_value


class SpaceToBatch:
    """Wraps an op that is built with `self.padding`, which is VALID if the rate is not one."""

    def __init__(
        self,
        input_shape: Any,
        dilation_rate: Any,
        padding: str,
        filter_shape: Any = None,
        spatial_dims: Sequence[int] | None = None,
        data_format: str | None = None,
    ) -> None:
        self._rate = convert_to_tensor(dilation_rate, dtypes.int32, "dilation_rate")
        if self._rate.shape.ndims != 1 or not self._rate.shape.is_fully_defined():
            raise ValueError(f"rate must be a vector of known length, got shape {self._rate.shape}")
        (self.spatial_rank,) = self._rate.sizes
        self._channels_first = is_channels_first(data_format)
        given = spatial_axes(self.spatial_rank, data_format) if spatial_dims is None else spatial_dims
        self._axes = [int(axis) for axis in given]
        if self._axes != sorted(set(self._axes)) or len(self._axes) != self.spatial_rank or self._axes[0] < 1:
            raise ValueError(
                f"spatial_dims must be increasing positive integers, one for each rate: {self._axes}"
            )
        least = self._axes[-1] + (not self._channels_first)
        if (as_shape(input_shape).ndims or least) < least:
            raise ValueError(f"input tensor must have rank {least} at least")

        known_rate = constant_value(self._rate)
        if known_rate is not None and known_rate.min() < 1:
            raise ValueError("dilation_rate must be positive")
        self._is_plain = known_rate is not None and known_rate.max() == 1
        self.padding = padding if self._is_plain else "VALID"
        self._is_same = padding == "SAME" and not self._is_plain
        self._base: Any = np.zeros([self.spatial_rank, 2], np.int32)
        if self._is_same:
            if filter_shape is None:
                raise ValueError("filter_shape must be specified for SAME padding")
            self._base = None
            if not hasattr(filter_shape, "is_fully_defined") or filter_shape.is_fully_defined():
                self._base = self._same_paddings(convert_to_tensor(filter_shape, name="filter_shape"))
        elif self.padding != padding and padding != "VALID":
            raise ValueError(f"Invalid padding method {padding!r}")

    def _same_paddings(self, filter_shape: Any) -> Any:
        sizes, rate = constant_value(filter_shape), constant_value(self._rate)
        if sizes is None or rate is None:
            total = (filter_shape[: self.spatial_rank] - 1) * self._rate
            return array.stack([total // 2, total - total // 2], 1)
        total = (sizes[: self.spatial_rank] - 1) * rate
        return convert_to_tensor(np.stack([total // 2, total - total // 2], 1), dtypes.int32, "stack")

    def _from_axis_one(self, rows: Any, fill: int) -> Any:
        """Adds a row of `fill` for each axis that lies between the spatial ones."""
        known = constant_value(rows)
        if known is not None:
            result = np.full((self._axes[-1], *known.shape[1:]), fill, np.int32)
            result[np.subtract(self._axes, 1)] = known
            return result
        if self._axes[-1] == self.spatial_rank:
            return array.concat([rows[0 : self.spatial_rank]], 0)
        filler = np.full((1, *rows.sizes[1:]), fill, np.int32)
        places = [
            self._axes.index(axis) + 1 if axis in self._axes else 0 for axis in range(1, self._axes[-1] + 1)
        ]
        return array.gather(array.concat([filler, rows], 0), places)

    def __call__(self, op: Callable[[Any], Any], x: Any, filter: Any = None) -> Any:
        """`filter` is needed if its shape was not known at first."""
        if self._is_plain:
            return op(x)
        lengths: Any = [None if x.sizes is None else x.sizes[axis] for axis in self._axes]
        if None in lengths:
            shape = array.shape(x)
            lengths = array.stack([shape[axis] for axis in self._axes])
        base = self._same_paddings(array.shape(filter)) if self._base is None else self._base
        paddings, crops = array.required_space_to_batch_paddings(lengths, self._rate, base)
        block = self._from_axis_one(self._rate, 1)
        paddings, crops = self._from_axis_one(paddings, 0), self._from_axis_one(crops, 0)
        inner = op(raw.SpaceToBatchND(x, block, paddings))
        result = raw.BatchToSpaceND(inner, block, crops)
        if self._channels_first and inner.sizes is not None:
            result.set_shape([None, inner.sizes[1], *[None] * (len(inner.sizes) - 2)])
        return result


def with_space_to_batch(
    input: Any,
    dilation_rate: Any,
    padding: str,
    op: Callable[..., Any],
    filter_shape: Any = None,
    spatial_dims: Any = None,
    data_format: str | None = None,
) -> Any:
    """`op` is called with the rearranged input, the number of spatial axes and a padding."""
    input = convert_to_tensor(input, name="input")
    dilate = SpaceToBatch(input.shape, dilation_rate, padding, filter_shape, spatial_dims, data_format)
    return dilate(lambda x: op(x, dilate.spatial_rank, dilate.padding), input)
