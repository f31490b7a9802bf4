"""The tensor functions of `tf.contrib.distributions`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.builders import array, checks, math, nn
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.static_values import constant_value
from tfcompat.models.distributions.parameters import after, last_size

# The index is counted from the largest value, so "lower" rounds it up.
_ROUNDINGS = {"lower": "ceil", "higher": "floor", "nearest": "round"}


def _with_last_axes(x: Any, dropped: int, sizes: list[Any]) -> Any:
    result = array.reshape(x, array.concat([array.shape(x)[:-dropped], sizes], 0))
    result.set_shape(x.shape[:-dropped].concatenate([n if isinstance(n, int) else None for n in sizes]))
    return result


def _spiral(count: Any, side: Any, upper: bool) -> Any:
    """Which entry of the vector each place in the matrix gets: the vector forwards, then backwards."""
    place = math.range(side * side)
    if upper:
        return math.minimum(place, 2 * count - 1 - place)
    return math.minimum(place + side, 2 * count - side - 1 - place)


def fill_triangular(x: Any, upper: bool = False, name: str | None = None) -> Any:
    """Turns the last axis into a triangle: 1..6 gives [[4, 0, 0], [6, 5, 0], [3, 2, 1]]."""
    with name_scope(name, "fill_triangular", [x]):
        x = convert(x, name="x")
        x.shape.with_rank_at_least(1)
        count = last_size(x)
        if isinstance(count, int):
            side = int((2 * count) ** 0.5)
            if side * (side + 1) != 2 * count:
                raise ValueError(
                    f"Input right-most shape ({count}) does not correspond to a triangular matrix."
                )
        else:
            side = math.cast(math.sqrt(math.cast(2 * count, dtypes.float64)), dtypes.int32)
            x = after(
                [checks.assert_equal(side * (side + 1), 2 * count, message="not a triangular number")], x
            )
        square = _with_last_axes(array.gather(x, _spiral(count, side, upper), axis=-1), 1, [side, side])
        return array.matrix_band_part(square, *((0, -1) if upper else (-1, 0)))


def fill_triangular_inverse(x: Any, upper: bool = False, name: str | None = None) -> Any:
    """`x` must be zero outside its triangle."""
    with name_scope(name, "fill_triangular_inverse", [x]):
        x = convert(x, name="x")
        x.shape.with_rank_at_least(2)
        side = last_size(x)
        count = side * (side + 1) // 2
        flat = _with_last_axes(x, 2, [side * side])
        flat = flat if upper else array.reverse(flat, [-1])
        # The first row is whole. Each later entry is in one of two mirrored places, and the other holds zero.
        rest = flat[..., side:]
        return array.concat([flat[..., :side], (rest + array.reverse(rest, [-1]))[..., : count - side]], -1)


def matrix_diag_transform(
    matrix: Any, transform: Callable[[Any], Any] | None = None, name: str | None = None
) -> Any:
    with name_scope(name, "matrix_diag_transform", [matrix]):
        matrix = convert(matrix, name="matrix")
        return (
            matrix
            if transform is None
            else array.matrix_set_diag(matrix, transform(array.matrix_diag_part(matrix)))
        )


def softplus_inverse(x: Any, name: str | None = None) -> Any:
    with name_scope(name, "softplus_inverse", [x]):
        x = convert(x, name="x")
        # log(exp(x) - 1), without overflow. For a tiny x the gradient of this form would overflow instead.
        is_tiny = x < float(np.finfo(x.dtype.base_dtype.as_numpy_dtype).eps)
        safe = array.where(is_tiny, array.ones_like(x), x)
        return array.where(is_tiny, math.log(x), safe + math.log(-math.expm1(-safe)))


def percentile(
    x: Any,
    q: Any,
    axis: Any = None,
    interpolation: str | None = None,
    keep_dims: bool = False,
    validate_args: bool = False,
    name: str | None = None,
) -> Any:
    """One of the values of `x`, for a scalar `q` from 0 to 100."""
    if (interpolation := interpolation or "nearest") not in _ROUNDINGS:
        raise ValueError(f"Argument 'interpolation' must be in {sorted(_ROUNDINGS)}. Found {interpolation}")
    with name_scope(name, "percentile", [x, q]):
        x, q = convert(x, name="x"), math.cast(q, dtypes.float64)
        q.shape.assert_has_rank(0)
        if validate_args:
            q = after([checks.assert_non_negative(q), checks.assert_less_equal(q, np.float64(100))], q)
        if axis is None:
            rows, kept = array.reshape(x, [-1]), array.ones_like(array.shape(x))
        else:
            axes, rank = constant_value(convert(axis)), x.shape.ndims
            if axes is None or rank is None:
                raise ValueError(
                    "percentile needs an `axis`, and a rank of `x`, that are known when it is built."
                )
            if not all(-rank <= each < rank for each in np.ravel(axes)):
                raise ValueError(f"axis {axes} is not in [{-rank}, {rank})")
            reduced = sorted(set((np.ravel(axes) % rank).tolist()))
            moved = array.transpose(x, [n for n in range(rank) if n not in reduced] + reduced)
            rows = _with_last_axes(
                moved, len(reduced), [math.reduce_prod(array.shape(moved)[-len(reduced) :])]
            )
            kept = [1 if n in reduced else array.shape(x)[n] for n in range(rank)]
        count = last_size(rows)
        place = getattr(math, _ROUNDINGS[interpolation])(
            math.cast(count - 1, dtypes.float64) * (1.0 - q / 100.0)
        )
        place = math.clip_by_value(math.cast(place, dtypes.int32), 0, count - 1)
        result = array.gather(nn.top_k(rows, count).values, place, axis=-1)
        return array.reshape(result, kept) if keep_dims else result
