"""Evenly spaced numbers."""

from __future__ import annotations

from typing import Any

from tfcompat.builders.math.casts import cast
from tfcompat.framework import context, dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.tensor import Tensor

_PROMOTION = [dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64]


def range(
    start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None, name: str | None = "range"
) -> Any:
    if limit is None:
        start, limit = 0, start
    with name_scope(name, "Range", [start, limit, delta]) as scope:
        given = {"start": start, "limit": limit, "delta": delta}
        if dtype is not None and context.process.v2_behavior:
            given = {label: cast(x, dtype) if isinstance(x, Tensor) else x for label, x in given.items()}
        bounds = [convert_to_tensor(value, dtype, label) for label, value in given.items()]
        if dtype is None:
            found = [bound.dtype.base_dtype for bound in bounds]
            if any(each not in _PROMOTION for each in found):
                raise TypeError(f"tf.range takes {_PROMOTION}, got {found}")
            bounds = [cast(bound, max(found, key=_PROMOTION.index)) for bound in bounds]
        return raw.Range(*bounds, name=scope)


def linspace(start: Any, stop: Any, num: Any, name: str | None = None) -> Any:
    return raw.LinSpace(start, stop, num, name=name)
