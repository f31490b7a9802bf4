"""Shapes, axes, joins and selections."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.builders import array as _array
from tfcompat.builders import math as _math
from tfcompat.builders.v2.arrays import diag_part as _diag_part
from tfcompat.toolkits.numpy.promotion import as_bool, asarray, axis_of, no_out, promoted, rank


def shape(a: Any) -> Any:
    a = asarray(a)
    return tuple(a.shape) if a.shape.is_fully_defined() else _array.shape(a)


def ndim(a: Any) -> Any:
    a = asarray(a)
    return _array.rank(a) if a.shape.rank is None else a.shape.rank


def size(x: Any, axis: Any = None) -> Any:
    if axis is not None:
        raise NotImplementedError("`size` does not support `axis`.")
    x = asarray(x)
    return np.int64(x.shape.num_elements()) if x.shape.is_fully_defined() else _array.size(x)


def isscalar(num: Any) -> Any:
    return ndim(num) == 0


def reshape(a: Any, newshape: Any, order: str = "C") -> Any:
    if order not in ("C", "F"):
        raise ValueError(f"Unsupported order argument {order}")
    sizes = [newshape] if isinstance(newshape, int | np.integer) else newshape
    return (
        _array.reshape(asarray(a), sizes) if order == "C" else transpose(reshape(transpose(a), sizes[::-1]))
    )


def flatten(a: Any, order: str = "C") -> Any:
    return reshape(a, -1, "C" if order in ("A", "K") else order)


def ravel(a: Any) -> Any:
    return reshape(a, -1)


def _or_flat(a: Any, axis: Any) -> tuple[Any, int]:
    return (ravel(a), 0) if axis is None else (asarray(a), axis)


def expand_dims(a: Any, axis: int) -> Any:
    return _array.expand_dims(asarray(a), axis)


def squeeze(a: Any, axis: Any = None) -> Any:
    return _array.squeeze(asarray(a), axis)


def transpose(a: Any, axes: Any = None) -> Any:
    a = asarray(a)
    return _array.transpose(a, None if axes is None else [axis_of(a, axis) for axis in axes])


def swapaxes(a: Any, axis1: int, axis2: int) -> Any:
    return (
        moveaxis(a, [axis1, axis2], [axis2, axis1])
        if axis_of(asarray(a), axis1) != axis_of(asarray(a), axis2)
        else asarray(a)
    )


def moveaxis(a: Any, source: Any, destination: Any) -> Any:
    a = asarray(a)
    sources, places = (
        [axis_of(a, axis) for axis in np.ravel(side).tolist()] for side in (source, destination)
    )
    moved, rest = dict(zip(places, sources, strict=True)), (i for i in range(rank(a)) if i not in sources)
    return transpose(a, [moved[i] if i in moved else next(rest) for i in range(rank(a))])


def _at_least(*keys: Any) -> Any:
    """`keys[n]` adds the axes that an array of rank n lacks."""

    def widen(*arys: Any) -> Any:
        found = [x[keys[rank(x)]] if rank(x) < len(keys) else x for x in map(asarray, arys)]
        return found[0] if len(found) == 1 else found

    return widen


atleast_1d, atleast_2d = _at_least(None), _at_least((None, None), None)
atleast_3d = _at_least((None, None, None), (None, ..., None), (..., None))


def broadcast_to(array: Any, shape: Any) -> Any:
    return _array.broadcast_to(asarray(array), [shape] if isinstance(shape, int) else shape)


def broadcast_arrays(*args: Any, subok: bool = False) -> list[Any]:
    arrays = list(map(asarray, args))
    whole = functools.reduce(_array.broadcast_dynamic_shape, map(_array.shape, arrays))
    return [_array.broadcast_to(x, whole) for x in arrays]


def concatenate(arys: Sequence[Any], axis: Any = 0) -> Any:
    if not len(arys):
        raise ValueError("Need at least one array to concatenate.")
    return _array.concat([_or_flat(x, axis)[0] for x in promoted(*arys)], axis or 0)


def append(arr: Any, values: Any, axis: Any = None) -> Any:
    return concatenate([arr, values], axis)


def stack(arrays: Sequence[Any], axis: int = 0) -> Any:
    return _array.stack(promoted(*arrays), axis)


def hstack(tup: Sequence[Any]) -> Any:
    parts = list(map(atleast_1d, tup))
    return concatenate(parts, int(rank(parts[0]) > 1))


def vstack(tup: Sequence[Any]) -> Any:
    return concatenate(list(map(atleast_2d, tup)), 0)


def dstack(tup: Sequence[Any]) -> Any:
    return concatenate(list(map(atleast_3d, tup)), 2)


def _along(a: Any, axis: int, part: slice) -> Any:
    return a[(*[slice(None)] * axis_of(a, axis), part)]


def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Any]:
    ary = asarray(ary)
    if isinstance(indices_or_sections, int):
        return _array.split(ary, indices_or_sections, axis)
    return [
        _along(ary, axis, slice(*ends)) for ends in itertools.pairwise([None, *indices_or_sections, None])
    ]


def vsplit(ary: Any, indices_or_sections: Any) -> list[Any]:
    return split(ary, indices_or_sections, 0)


def hsplit(ary: Any, indices_or_sections: Any) -> list[Any]:
    return split(ary, indices_or_sections, int(ndim(ary) > 1))


def dsplit(ary: Any, indices_or_sections: Any) -> list[Any]:
    return split(ary, indices_or_sections, 2)


def flip(m: Any, axis: Any = None) -> Any:
    m = asarray(m)
    return _array.reverse(m, list(range(rank(m))) if axis is None else np.ravel(axis).tolist())


def flipud(m: Any) -> Any:
    return flip(m, 0)


def fliplr(m: Any) -> Any:
    return flip(m, 1)


def rot90(m: Any, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Any:
    m = asarray(m)
    for _ in range(k % 4):
        m = swapaxes(flip(m, axes[1]), *axes)
    return m


def roll(a: Any, shift: Any, axis: Any = None) -> Any:
    flat, along = _or_flat(a, axis)
    return _array.reshape(_array.roll(flat, shift, along), _array.shape(asarray(a)))


def tile(a: Any, reps: Any) -> Any:
    a, counts = asarray(a), [reps] if isinstance(reps, int) else list(reps)
    a = a[(None,) * (len(counts) - rank(a))] if len(counts) > rank(a) else a
    return _array.tile(a, [1] * (rank(a) - len(counts)) + counts)


def repeat(a: Any, repeats: Any, axis: Any = None) -> Any:
    return _array.repeat(asarray(a), repeats, axis)


def pad(array: Any, pad_width: Any, mode: str, constant_values: Any = 0) -> Any:
    if mode.lower() not in ("constant", "reflect", "symmetric"):
        raise ValueError(f"Unsupported padding mode: {mode}")
    x = asarray(array)
    widths = _array.broadcast_to(asarray(pad_width, np.int32), [rank(x), 2])
    return _array.pad(x, widths, mode.upper(), constant_values=asarray(constant_values, x.dtype))


def diff(a: Any, n: int = 1, axis: int = -1) -> Any:
    if n < 0:
        raise ValueError(f"The order must not be negative, but is {n}.")
    a = asarray(a)
    for _ in range(n):
        later, earlier = _along(a, axis, slice(1, None)), _along(a, axis, slice(-1))
        a = later ^ earlier if a.dtype.is_bool else later - earlier
    return a


def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    return _diag_part(moveaxis(a, [axis1, axis2], [-2, -1]), k=offset)


def take(a: Any, indices: Any, axis: Any = None, out: Any = None, mode: str = "clip") -> Any:
    no_out(out)
    if mode not in ("clip", "wrap"):
        raise ValueError(f"`mode` must be 'clip' or 'wrap', not {mode!r}.")
    (a, axis), places = _or_flat(a, axis), asarray(indices, np.int64)
    count = _array.shape(a, out_type=places.dtype)[axis]
    return _array.gather(
        a, places % count if mode == "wrap" else _math.clip_by_value(places, 0, count - 1), axis=axis
    )


def take_along_axis(arr: Any, indices: Any, axis: Any) -> Any:
    arr, axis = _or_flat(arr, axis)
    arr, places = moveaxis(arr, axis, -1), moveaxis(asarray(indices, np.int32), axis, -1)
    batch = _array.broadcast_dynamic_shape(_array.shape(arr)[:-1], _array.shape(places)[:-1])
    arr, places = (
        _array.broadcast_to(x, _array.concat([batch, _array.shape(x)[-1:]], 0)) for x in (arr, places)
    )
    places = _array.where_v2(places < 0, places + _array.shape(arr)[-1], places)
    return moveaxis(_array.gather(arr, places, axis=rank(arr) - 1, batch_dims=rank(arr) - 1), -1, axis)


def compress(condition: Any, a: Any, axis: Any = None) -> Any:
    a, axis = _or_flat(a, axis)
    return _array.gather(a, nonzero(condition)[0], axis=axis)


def nonzero(a: Any) -> list[Any]:
    mask = atleast_1d(as_bool(a))
    return _array.unstack(_array.where(mask), rank(mask), 1)


def where(condition: Any, x: Any = None, y: Any = None) -> Any:
    if (x is None) != (y is None):
        raise ValueError("Both x and y must be arrays, or both must be None.")
    return nonzero(condition) if x is None else _array.where_v2(as_bool(condition), *promoted(x, y))


def _sorting(a: Any, axis: Any, kind: str, order: Any) -> tuple[Any, int]:
    if kind not in ("quicksort", "stable") or order is not None:
        raise ValueError("Only the kinds 'quicksort' and 'stable' are supported, and no `order`.")
    return _or_flat(a, axis)


def sort(a: Any, axis: Any = -1, kind: str = "quicksort", order: Any = None) -> Any:
    return _math.sort(*_sorting(a, axis, kind, order))


def argsort(a: Any, axis: Any = -1, kind: str = "quicksort", order: Any = None) -> Any:
    return asarray(_math.argsort(*_sorting(a, axis, kind, order)), np.int64)
