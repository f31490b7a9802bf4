"""Clipping by value and by norm. Indexed slices stay sparse."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfcompat.builders import array
from tfcompat.builders.math import sequences
from tfcompat.builders.math.casts import cast
from tfcompat.builders.math.reductions import reduce_sum
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.scopes import colocate_with, name_scope


def _values(t: Any, name: str = "t") -> Any:
    return convert_to_tensor(t.values if isinstance(t, IndexedSlices) else t, name=name)


def _like(t: Any, values: Any) -> Any:
    return IndexedSlices(values, t.indices, t.dense_shape) if isinstance(t, IndexedSlices) else values


def clip_by_value(t: Any, clip_value_min: Any, clip_value_max: Any, name: str | None = None) -> Any:
    with name_scope(name, "clip_by_value", [t, clip_value_min, clip_value_max]) as scope:
        values = _values(t)
        clipped = raw.Maximum(raw.Minimum(values, clip_value_max), clip_value_min, name=scope)
        values.shape.assert_is_compatible_with(clipped.shape)  # The bounds may not enlarge `t`.
        return _like(t, clipped)


def clip_by_norm(t: Any, clip_norm: Any, axes: Any = None, name: str | None = None) -> Any:
    with name_scope(name, "clip_by_norm", [t, clip_norm]) as scope:
        values = _values(t)
        squares = reduce_sum(values * values, axes, True)
        positive = squares > 0  # The root of zero would make the gradient NaN.
        root = raw.Sqrt(raw.Select(positive, squares, array.ones_like(squares)))
        norm = raw.Select(positive, root, squares)
        scaled = values * clip_norm
        values.shape.assert_is_compatible_with(scaled.shape)
        return _like(t, raw.Identity(scaled / raw.Maximum(norm, clip_norm), name=scope))


def clip_by_average_norm(t: Any, clip_norm: Any, name: str | None = None) -> Any:
    with name_scope(name, "clip_by_average_norm", [t, clip_norm]) as scope:
        t = convert_to_tensor(t, name="t")
        count = cast(array.size(t), dtypes.float32)
        inverse_norm = raw.Rsqrt(reduce_sum(t * t, sequences.range(array.rank(t))))
        clipped = t * clip_norm * raw.Minimum(inverse_norm * count, constant(1.0) / clip_norm)
        return raw.Identity(clipped, name=scope)


def _listed(t_list: Any) -> list[Any]:
    if not isinstance(t_list, Sequence) or isinstance(t_list, str):
        raise TypeError(f"t_list should be a sequence, not {type(t_list).__name__}")
    return list(t_list)


def _all_values(t_list: list[Any]) -> list[Any]:
    return [None if t is None else _values(t, f"t_{index}") for index, t in enumerate(t_list)]


def global_norm(t_list: Any, name: str | None = None) -> Any:
    """Entries that are None are left out."""
    t_list = _listed(t_list)
    with name_scope(name, "global_norm", t_list):
        halves = []
        for values in _all_values(t_list):
            if values is not None:
                with colocate_with(values):
                    halves.append(raw.L2Loss(values))
        half = reduce_sum(array.stack(halves))
        return raw.Sqrt(half * constant(2.0, half.dtype), name="global_norm")


def clip_by_global_norm(
    t_list: Any, clip_norm: Any, use_norm: Any = None, name: str | None = None
) -> tuple[list[Any], Any]:
    """Returns the clipped list and the norm. If the norm is not finite, every entry becomes NaN."""
    t_list = _listed(t_list)
    norm = global_norm(t_list, name) if use_norm is None else use_norm
    with name_scope(name, "clip_by_global_norm", [*t_list, clip_norm]) as scope:
        known = convert_to_tensor(norm, name="use_norm")
        scale = clip_norm * raw.Minimum(1.0 / known, constant(1.0, known.dtype) / clip_norm)
        scale = raw.Select(raw.IsFinite(known), scale, constant(float("nan"), known.dtype))
        clipped: list[Any] = []
        for index, (t, values) in enumerate(zip(t_list, _all_values(t_list))):
            if values is None:
                clipped.append(None)
                continue
            with colocate_with(values):
                clipped.append(_like(t, raw.Identity(values * scale, name=f"{scope}_{index}")))
    return clipped, norm
