"""Sorting along an axis."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array
from tfcompat.builders.math import sequences
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.static_values import constant_value


def _reversed_order(x: Any) -> Any:
    # Negation would overflow at the lowest integer and wrap for unsigned ones.
    return raw.Invert(x) if x.dtype.is_integer else raw.Neg(x)


def _swap_with_last(x: Any, axis: int, rank: Any) -> Any:
    """The permutation that exchanges `axis` and the last axis, or None if they are the same."""
    if x.sizes is None:
        if axis == -1:
            return None
        order, place = sequences.range(rank), axis % rank
        others = raw.SelectV2(raw.Equal(order, rank - 1), place, order)
        return raw.SelectV2(raw.Equal(order, place), rank - 1, others)
    order = np.arange(len(x.sizes), dtype=np.int32)
    if order[axis] == order[-1]:
        return None
    order[[axis, -1]] = order[[-1, axis]]
    return constant(order, name="transposition")


def _sorted(values: Any, axis: Any, direction: str, as_indices: bool) -> Any:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"{direction} should be one of ASCENDING, DESCENDING")
    axis = constant_value(convert_to_tensor(axis, name="axis"))
    if axis is None or np.ndim(axis):
        raise ValueError("axis must be a constant scalar")
    axis, ascending, x = int(axis), direction == "ASCENDING", convert_to_tensor(values, name="values")
    if x.sizes is not None and not -len(x.sizes) <= axis < len(x.sizes):
        raise ValueError(f"axis {axis} is out of bounds for shape {x.shape}")
    keys = _reversed_order(x) if ascending else x
    length = array.shape(keys)[axis]
    swap = _swap_with_last(x, axis, array.rank(keys))
    ordered, indices = raw.TopKV2(keys if swap is None else array.transpose(keys, swap), length)
    result = indices if as_indices else ordered
    if swap is not None:
        result = array.transpose(result, swap)
    result.set_shape(x.shape)
    return _reversed_order(result) if ascending and not as_indices else result


def sort(values: Any, axis: Any = -1, direction: str = "ASCENDING", name: str | None = None) -> Any:
    with name_scope(name, "sort"):
        return _sorted(values, axis, direction, as_indices=False)


def argsort(
    values: Any, axis: Any = -1, direction: str = "ASCENDING", stable: bool = False, name: str | None = None
) -> Any:
    """Equal values keep their order, whatever `stable` says."""
    with name_scope(name, "argsort"):
        return _sorted(values, axis, direction, as_indices=True)
