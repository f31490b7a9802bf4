"""What the linear algebra ops share: shape checks, kernel steps and gradient steps."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.specs import Shape, Size, Spec
from tfcompat.ops.backend import jnp, lax

MATRIX_TYPE = "T: complex|float16|float32|float64"


def split_shape(x: Spec) -> tuple[Shape, Size, Size]:
    """The batch shape, the rows and the columns."""
    shape = specs.with_rank_at_least(x.shape, 2)
    return (None, None, None) if shape is None else (shape[:-2], shape[-2], shape[-1])


def split_square(x: Spec) -> tuple[Shape, Size]:
    batch, rows, columns = split_shape(x)
    return batch, specs.merge_sizes(rows, columns)


def square_shape(x: Spec) -> Shape:
    batch, size = split_square(x)
    return specs.concatenate(batch, (size, size))


def widened(x: Array) -> Array:
    """LAPACK has no half precision."""
    return x.astype(np.float32) if x.dtype == np.float16 else x


def adjoint_of(x: Array) -> Array:
    return x.swapaxes(-1, -2).conj()


def product(k: Call, a: Array, b: Array) -> Array:
    return jnp.matmul(a, b, precision=lax.Precision.HIGHEST) if k.traced else a @ b


def has_pivots(x: Array) -> Array:
    """Whether no diagonal entry is zero or NaN."""
    return (abs(x.diagonal(0, -2, -1)) > 0).all()


def each_matrix(function: Callable[..., np.ndarray], *batches: np.ndarray) -> np.ndarray:
    """Applies a function of single matrices on the host. The result is laid out like the last batch."""
    result = np.empty_like(batches[-1], order="C")
    for index in np.ndindex(result.shape[:-2] if result.size else (0,)):
        result[index] = function(*[batch[index] for batch in batches])
    return result


# These add nodes.


def matmul(a: Any, b: Any, adjoint_a: bool = False, adjoint_b: bool = False) -> Any:
    return raw.BatchMatMulV2(a, b, adj_x=adjoint_a, adj_y=adjoint_b)


def adjoint(x: Any) -> Any:
    rank = raw.Rank(x) if x.sizes is None else len(x.sizes)
    order = raw.ConcatV2([raw.Range(0, rank - 2, 1), [rank - 1, rank - 2]], 0)
    return raw.ConjugateTranspose(x, order) if x.dtype.is_complex else raw.Transpose(x, order)


def as_row(vector: Any) -> Any:
    return raw.ExpandDims(vector, -2)


def as_column(vector: Any) -> Any:
    return raw.ExpandDims(vector, -1)
