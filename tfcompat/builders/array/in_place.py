"""Updates of some rows of a tensor. The result is a new tensor, whose buffer XLA reuses when it can."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import emit, raw


def _updater(op_type: str) -> Callable[..., Any]:
    def update(x: Any, i: Any, v: Any) -> Any:
        """`i` is None for all of `x`, a scalar for one row, or a vector for several."""
        x = convert(x)
        v = convert(v, x.dtype)
        if i is None:
            return raw.Reshape(update(raw.Reshape(x, [1, -1]), [0], raw.Reshape(v, [1, -1])), raw.Shape(x))
        i = raw.Cast(i, DstT=dtypes.int32)
        if i.sizes == ():
            i, v = raw.Reshape(i, [1]), raw.ExpandDims(v, 0)
        return emit(op_type, x, i, v)

    return update


inplace_update, inplace_add, inplace_sub = map(_updater, ["InplaceUpdate", "InplaceAdd", "InplaceSub"])


def empty(shape: Any, dtype: Any, init: bool = False, name: str | None = None) -> Any:
    return raw.Empty(shape, dtype=dtype, init=init, name=name)


def empty_like(x: Any, init: bool | None = None) -> Any:
    x = convert(x)
    return empty(raw.Shape(x), x.dtype.base_dtype, bool(init))
