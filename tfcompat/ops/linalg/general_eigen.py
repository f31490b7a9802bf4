"""Eigenvalues and eigenvectors of matrices that need not be Hermitian."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.gradient_tools import takes_none
from tfcompat.ops.linalg.matrices import adjoint, as_column, as_row, matmul, split_square

_LARGEST_ORDERED = 24  # In a larger matrix, rounding decides TensorFlow's order of values.
_MOST_SWEEPS = 100


def _shape(x: Spec, *, compute_v: bool) -> list[Shape]:
    batch, size = split_square(x)
    return [specs.concatenate(batch, (size,)), specs.concatenate(batch, (size, size)) if compute_v else (0,)]


def _pair(block: np.ndarray) -> list[complex]:
    (a, b), (c, d) = block
    half = (a - d) / 2
    root = np.sqrt(complex(half * half + b * c))
    root = -root if half < 0 and not root.imag else root
    return [d + half + root, d + half - root]


def _sweep(h: np.ndarray, total: float, product: float) -> None:
    """One Francis step on a Hessenberg matrix, with two shifts of this sum and product."""
    column = h[:3, :2] @ h[:2, 0] - total * h[:3, 0] + [product, 0, 0]
    for row in range(len(h) - 1):
        normal, rows = column.copy(), slice(row, row + 3)
        normal[0] += np.copysign(np.linalg.norm(column), column[0])
        if length := np.linalg.norm(normal):
            mirror = np.eye(len(normal)) - 2 * np.outer(normal / length, normal / length)
            h[rows] = mirror @ h[rows]
            h[:, rows] = h[:, rows] @ mirror
        column = h[row + 1 : row + 4, row]


def _schur_order(matrix: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Sorts the values as plain double-shift QR leaves them on the diagonal. LAPACK's shifts differ."""
    from scipy.linalg import hessenberg
    from scipy.optimize import linear_sum_assignment

    h, precision = hessenberg(matrix.astype(np.float64)), np.finfo(matrix.dtype).eps
    found, stop, tries = list[complex](), len(h), 0
    while stop:
        sizes, below = abs(h.diagonal()[:stop]), abs(h.diagonal(-1)[: stop - 1])
        floor = np.maximum(precision * (sizes[:-1] + sizes[1:]), precision**2 * abs(h).sum())
        start = np.flatnonzero(below <= floor).max(initial=-1) + 1
        block, tries = h[start:stop, start:stop], tries + 1
        if len(block) <= 2:
            found, stop, tries = (_pair(block) if len(block) == 2 else [block[0, 0]]) + found, start, 0
        elif tries > _MOST_SWEEPS:
            return np.arange(len(h))
        elif tries % 10 == 1 and tries > 1:  # Wilkinson's way out of a cycle.
            size = below[-2:].sum()
            shift = block[-1, -1] + 0.75 * size
            _sweep(block, 2 * shift, shift**2 + 0.4375 * size**2)
        else:
            _sweep(block, block[-2:, -2:].trace(), np.linalg.det(block[-2:, -2:]))
    return linear_sum_assignment(abs(np.array(found)[:, None] - values))[1]


@op(
    "Eig",
    "input: T -> e: Tout, v: Tout",
    "compute_v: bool = True; T: complex|float32|float64; Tout: complex",
    shape=_shape,
    on="host",
)
def _eig(k: Call, x: Array, *, compute_v: bool) -> list[Array]:
    """As in TensorFlow, the values of a complex matrix rise in magnitude, and others are not sorted."""
    k.check(np.isfinite(x).all(), "Eigen decomposition was not successful. The input might not be valid.")
    values, vectors = np.linalg.eig(x)
    order = np.argsort(abs(values) * np.iscomplexobj(x), -1, kind="stable")
    if not np.iscomplexobj(x) and 1 < x.shape[-1] <= _LARGEST_ORDERED:
        for index in np.ndindex(x.shape[:-2]):
            order[index] = _schur_order(x[index], values[index])
    vectors = np.take_along_axis(vectors, order[..., None, :], -1) if compute_v else np.zeros(0)
    return [np.take_along_axis(values, order, -1), vectors]


@gradient("Eig")
@takes_none
def _eig_gradient(node: Any, values_grad: Any, vectors_grad: Any) -> list[Any]:
    """Boeddeker et al. (2017), for distinct values and vectors of unit length."""
    (x,), kind, has_vectors = node.inputs, node.attrs["Tout"], node.attrs["compute_v"]
    values, vectors = node.outputs if has_vectors else raw.Eig(x, Tout=kind)
    inner = raw.MatrixDiag(raw.ZerosLike(values) if values_grad is None else values_grad)
    if has_vectors and vectors_grad is not None:
        overlaps = matmul(vectors, vectors_grad, adjoint_a=True)
        own = raw.MatrixDiagPart(overlaps)
        overlaps -= matmul(vectors, vectors, adjoint_a=True) * as_row((own + raw.Conj(own)) / 2)
        gaps = raw.MatrixSetDiag(raw.Conj(as_row(values) - as_column(values)), raw.OnesLike(values))
        inner += raw.MatrixSetDiag(overlaps / gaps, raw.ZerosLike(values))
    whole = raw.MatrixSolve(vectors, matmul(inner, adjoint(vectors)), adjoint=True)
    return [whole if x.dtype.is_complex else raw.Real(whole, Tout=x.dtype.base_dtype)]
