"""Identity matrices and norms."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.builders.arguments import renamed
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor, first_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope


def eye(
    num_rows: Any,
    num_columns: Any = None,
    batch_shape: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Any:
    with name_scope(name, "eye", [num_rows, num_columns, batch_shape]):
        is_square = num_columns is None
        sides = [num_rows, num_rows if is_square else num_columns]
        batch = [] if batch_shape is None else batch_shape
        if first_tensor(sides) is not None:
            sides = [raw.Reshape(side, []) if getattr(side, "sizes", ()) is None else side for side in sides]
            length = raw.Minimum(*sides)
        elif all(isinstance(side, numbers.Integral) for side in sides):
            is_square, length = sides[0] == sides[1], min(sides)
        else:
            raise TypeError(f"num_rows and num_columns must be positive integer values, not {sides}.")
        is_dynamic = first_tensor([batch, length]) is not None
        batch = convert_to_tensor(batch, dtypes.int32, "shape") if is_dynamic else list(batch)

        def batched(sizes: list[Any]) -> Any:
            return array.concat([batch, sizes], 0) if is_dynamic else batch + sizes

        diagonal_shape, shape = batched([length]), None if is_square else batched(sides)
        diagonal = array.ones(diagonal_shape, dtype)
        if is_square:
            return array.matrix_diag(diagonal)
        return array.matrix_set_diag(array.zeros(shape, dtype), diagonal)


def _norm_axes(axis: Any, ord: Any) -> tuple[int, ...] | None:
    if isinstance(axis, list | tuple) and len(axis) == 2:
        if not all(isinstance(one, numbers.Integral) for one in axis) or axis[0] == axis[1]:
            raise ValueError(f"'axis' must be None, an integer, or a tuple of 2 unique integers, not {axis}")
        if ord not in ("euclidean", "fro", 1, 2, np.inf):
            raise ValueError(
                f"'ord' must be a supported matrix norm: 'euclidean', 'fro', 1, 2 or inf, not {ord}"
            )
        return tuple(axis)
    if not (axis is None or isinstance(axis, numbers.Integral)):
        raise ValueError(f"'axis' must be None, an integer, or a tuple of 2 unique integers, not {axis}")
    if ord != "euclidean" and (not isinstance(ord, int | float | np.number) or not ord > 0):
        raise ValueError(
            f"'ord' must be a supported vector norm: 'euclidean' or a positive number, not {ord}"
        )
    return None if axis is None else (int(axis),)


def _largest_singular_value(x: Any, axes: tuple[int, ...]) -> Any:
    rank = array.rank(x)
    pair = convert_to_tensor(axes) % rank
    order = array.concat([raw.ListDiff(math.range(rank), pair)[0], pair], 0)
    values = raw.Svd(array.transpose(x, order), compute_uv=False).s
    largest = array.expand_dims(math.reduce_max(math.abs(values), -1, keepdims=True), -1)
    result = array.transpose(largest, raw.InvertPermutation(order))
    if x.sizes is not None:
        result.set_shape([1 if i in axes or i - len(x.sizes) in axes else n for i, n in enumerate(x.sizes)])
    return result


def _kept_norm(x: Any, ord: Any, axes: tuple[int, ...] | None) -> Any:
    is_matrix = axes is not None and len(axes) == 2
    if axes and is_matrix and ord == 2:
        return _largest_singular_value(x, axes)
    if ord in ("euclidean", "fro", 2):
        return math.sqrt(math.reduce_sum(x * math.conj(x), axes, keepdims=True))
    sizes = math.abs(x)
    if axes and is_matrix:
        summed, compared = axes if ord == 1 else axes[::-1]
        return math.reduce_max(math.reduce_sum(sizes, summed, keepdims=True), compared, keepdims=True)
    if ord in (1, np.inf):
        return (math.reduce_sum if ord == 1 else math.reduce_max)(sizes, axes and axes[0], keepdims=True)
    return math.pow(math.reduce_sum(math.pow(sizes, ord), axes, keepdims=True), 1.0 / ord)


def norm(
    tensor: Any,
    ord: Any = "euclidean",
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    keep_dims: bool | None = None,
) -> Any:
    """A vector norm over one axis or over all entries, or a matrix norm over a pair of axes."""
    keep, axes = renamed(keepdims=keepdims, keep_dims=keep_dims), _norm_axes(axis, ord)
    with name_scope(name, "norm", [tensor]):
        result = _kept_norm(convert_to_tensor(tensor), ord, axes)
        return result if keep else array.squeeze(result, axes)
