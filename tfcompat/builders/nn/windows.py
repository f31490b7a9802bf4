"""The arguments that convolutions and pools share."""

from __future__ import annotations

from collections.abc import Sized
from typing import Any

import numpy as np

from tfcompat.builders import array

_FORMATS = {1: ("NWC", "NCW"), 2: ("NHWC", "NCHW"), 3: ("NDHWC", "NCDHW")}


def is_channels_first(data_format: str | None) -> bool:
    return data_format is not None and data_format.startswith("NC")


def format_for(spatial_rank: int, data_format: str | None) -> str:
    """Checks the format, and gives the default for None. One dimension may use the names for two."""
    if spatial_rank not in _FORMATS:
        raise ValueError(f"Input tensor must be of rank 3, 4 or 5 but was {spatial_rank + 2}.")
    allowed = _FORMATS[spatial_rank]
    if data_format not in (None, *allowed, *(_FORMATS[2] if spatial_rank == 1 else ())):
        raise ValueError(f"data_format must be {allowed[0]!r} or {allowed[1]!r}, got {data_format!r}")
    return allowed[is_channels_first(data_format)]


def spatial_axes(spatial_rank: int, data_format: str | None) -> range:
    start = 2 if is_channels_first(data_format) else 1
    return range(start, start + spatial_rank)


def per_axis(value: Any, spatial_rank: int, data_format: str | None, name: str) -> list[Any]:
    """One step for each axis of the data, from one step, one for each spatial axis, or one for each axis."""
    steps = [1] if value is None else list(value) if isinstance(value, Sized) else [value]  # type: ignore[call-overload]
    if len(steps) == spatial_rank + 2:
        return steps
    if len(steps) not in (1, spatial_rank):
        raise ValueError(
            f"{name} should be of length 1, {spatial_rank} or {spatial_rank + 2} but was {len(steps)}"
        )
    steps *= spatial_rank // len(steps)
    return [1, 1, *steps] if is_channels_first(data_format) else [1, *steps, 1]


def spatial_steps(spatial_rank: int, strides: Any, dilation_rate: Any) -> tuple[list[int], list[int]]:
    """Checks strides and rates that are given for the spatial axes alone."""
    settled = []
    for name, given in (("strides", strides), ("dilation_rate", dilation_rate)):
        steps = [1] * spatial_rank if given is None else np.array(given, np.int32).ravel().tolist()
        if len(steps) != spatial_rank:
            raise ValueError(f"len({name})={len(steps)} but should be {spatial_rank}")
        if min(steps) < 1:
            raise ValueError(f"all values of {name} must be positive")
        settled.append(steps)
    if max(settled[0]) > 1 and max(settled[1]) > 1:
        raise ValueError("strides > 1 not supported in conjunction with dilation_rate > 1")
    return settled[0], settled[1]


class OneRow:
    """Runs a 1-D op as a 2-D one, on images that are one row high."""

    def __init__(self, data_format: str | None) -> None:
        self._given = format_for(1, data_format)
        self.axis = spatial_axes(1, self._given)[0]
        self.data_format = _FORMATS[2][is_channels_first(self._given)]

    def steps(self, value: Any, name: str) -> list[Any]:
        steps = per_axis(value, 1, self._given, name)
        return [*steps[: self.axis], 1, *steps[self.axis :]]

    def image(self, x: Any) -> Any:
        return array.expand_dims(x, self.axis)

    def sequence(self, image: Any) -> Any:
        return array.squeeze(image, [self.axis])
