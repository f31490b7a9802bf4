"""The exponential, logarithm and square root of a matrix."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.ops.backend import jax
from tfcompat.ops.kernel_gradient import gradient_from_kernel
from tfcompat.ops.linalg.matrices import MATRIX_TYPE, adjoint, each_matrix, square_shape, widened


@op("MatrixExponential", "input: T -> output: T", MATRIX_TYPE, shape=square_shape)
def _exponential(k: Call, x: Array) -> Array:
    if not x.size:
        return x
    if k.traced:
        return jax.scipy.linalg.expm(widened(x), max_squarings=48)
    from scipy.linalg import expm

    return each_matrix(
        lambda matrix: expm(matrix) if np.isfinite(matrix).all() else matrix * np.nan, widened(x)
    )


gradient_from_kernel("MatrixExponential")


@op("MatrixLogarithm", "input: T -> output: T", "T: complex", shape=square_shape, on="host")
def _logarithm(k: Call, x: np.ndarray) -> Array:
    from scipy.linalg import logm

    return each_matrix(lambda matrix: logm(matrix) if np.isfinite(matrix).all() else matrix * np.nan, x)


@op("MatrixSquareRoot", "input: T -> output: T", MATRIX_TYPE, shape=square_shape, on="host")
def _square_root(k: Call, x: np.ndarray) -> Array:
    from scipy.linalg import sqrtm

    def root(matrix: np.ndarray) -> np.ndarray:
        if np.isfinite(matrix).all():
            result = sqrtm(matrix)
            if np.iscomplexobj(matrix) or not np.imag(result).any():
                return result if np.iscomplexobj(matrix) else np.real(result)
        return matrix * np.nan

    return each_matrix(root, widened(x))


@gradient("MatrixSquareRoot")
def _square_root_gradient(node: Any, grad: Any) -> list[Any]:
    """f([[A, G], [0, A]]) holds, at the top right, the derivative of f at A in the direction G."""
    x = adjoint(node.inputs[0])
    blocks = raw.ConcatV2([raw.ConcatV2([x, grad], -1), raw.ConcatV2([raw.ZerosLike(x), x], -1)], -2)
    top, _ = raw.Split(-2, raw.MatrixSquareRoot(blocks), num_split=2)
    return [raw.Split(-1, top, num_split=2)[1]]
