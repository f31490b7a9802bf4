"""Grids and repeated entries."""

from __future__ import annotations

from typing import Any

from tfcompat.builders.array import basics, filling, indexing, joining
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope


def meshgrid(*args: Any, **kwargs: Any) -> list[Any]:
    order, name = kwargs.pop("indexing", "xy"), kwargs.pop("name", "meshgrid")
    if kwargs:
        raise TypeError(f"'{next(iter(kwargs))}' is an invalid keyword argument for this function")
    if order not in ("xy", "ij"):
        raise ValueError("indexing parameter must be either 'xy' or 'ij'")
    with name_scope(name, "meshgrid", args):
        vectors = [convert(x) for x in args]
        axes = list(range(len(vectors)))
        if order == "xy":
            axes[:2] = axes[:2][::-1]
        shape = joining.stack([basics.size(vectors[axis]) for axis in axes])
        lined_up = [[-1 if other == axis else 1 for other in range(len(axes))] for axis in axes]
        return [raw.BroadcastTo(raw.Reshape(x, sizes), shape) for x, sizes in zip(vectors, lined_up)]


def repeat(input: Any, repeats: Any, axis: int | None = None, name: str | None = None) -> Any:
    if axis is None:
        input, axis = raw.Reshape(input, [-1]), 0
    return repeat_with_axis(input, repeats, axis, name)


def repeat_with_axis(data: Any, repeats: Any, axis: int, name: str | None = None) -> Any:
    if not isinstance(axis, int):
        raise TypeError(f"axis must be an int; got {type(axis).__name__}")
    with name_scope(name, "Repeat", [data, repeats]):
        data = convert(data, name="data")
        repeats = convert(repeats, name="repeats", preferred_dtype=dtypes.int32)
        if not repeats.dtype.is_integer:
            raise TypeError(f"repeats must be an integer tensor; got {repeats.dtype.name}")
        repeats.shape.with_rank_at_most(1)
        repeats = raw.Cast(repeats, DstT=dtypes.int32)
        if data.sizes == ():
            data = raw.ExpandDims(data, 0)
        if data.sizes is not None or axis < 0:
            rank = len(data.sizes or ())
            if not -rank <= axis < rank:
                raise ValueError(f"axis={axis} is out of bounds for data of shape {data.shape}")
            axis %= rank
        shape = basics.shape(data)
        before, size, after = shape[:axis], shape[axis], shape[axis + 1 :]
        if repeats.sizes in ((), (1,)):
            count = raw.Reshape(repeats, [])
            copies = raw.BroadcastTo(
                raw.ExpandDims(data, axis + 1), joining.concat([before, [size, count], after], 0)
            )
            return raw.Reshape(copies, joining.concat([before, [size * count], after], 0))
        sources = indexing.where(filling.sequence_mask(raw.BroadcastTo(repeats, [size])))[:, 0]
        # The reshape makes the gradient dense, as TensorFlow's is.
        return indexing.gather(raw.Reshape(data, shape), sources, axis=axis)
