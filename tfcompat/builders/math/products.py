"""Matrix products and their relatives."""

from __future__ import annotations

from typing import Any

from tfcompat.builders.math.casts import cast, conj
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope


def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Any:
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        side = "a" if transpose_a and adjoint_a else "b"
        raise ValueError(f"Only one of transpose_{side} and adjoint_{side} can be True.")
    flip_a, flip_b = bool(transpose_a or adjoint_a), bool(transpose_b or adjoint_b)
    with name_scope(name, "MatMul", [a, b]) as scope:
        a, b = convert_to_tensor(a, name="a"), convert_to_tensor(b, name="b")
        if any(x.sizes is None or len(x.sizes) > 2 for x in (a, b)):
            a, b = conj(a) if transpose_a else a, conj(b) if transpose_b else b
            return raw.BatchMatMulV2(a, b, adj_x=flip_a, adj_y=flip_b, name=scope)
        a, b = conj(a) if adjoint_a else a, conj(b) if adjoint_b else b
        types = {a.dtype.base_dtype, b.dtype.base_dtype}
        if types <= {dtypes.bfloat16, dtypes.float32} and (a_is_sparse or b_is_sparse or len(types) == 2):
            product = sparse_matmul(a, b, flip_a, flip_b, a_is_sparse, b_is_sparse, scope)
            return cast(product, dtypes.bfloat16) if types == {dtypes.bfloat16} else product
        return raw.MatMul(a, b, transpose_a=flip_a, transpose_b=flip_b, name=scope)


def sparse_matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Any:
    return raw.SparseMatMul(
        a,
        b,
        transpose_a=transpose_a,
        transpose_b=transpose_b,
        a_is_sparse=a_is_sparse,
        b_is_sparse=b_is_sparse,
        name=name,
    )


def batch_matmul(x: Any, y: Any, adj_x: bool = False, adj_y: bool = False, name: str | None = None) -> Any:
    """The spelling before TensorFlow 1.0."""
    return raw.BatchMatMul(x, y, adj_x=adj_x, adj_y=adj_y, name=name)


def matvec(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Any:
    with name_scope(name, "MatVec", [a, b]):
        product = matmul(
            a, raw.ExpandDims(b, -1), transpose_a, False, adjoint_a, False, a_is_sparse, b_is_sparse
        )
        return raw.Squeeze(product, squeeze_dims=[-1])


def trace(x: Any, name: str | None = None) -> Any:
    with name_scope(name, "Trace", [x]) as scope:
        diagonal = raw.MatrixDiagPart(convert_to_tensor(x, name="x"), name="diag_part")
        return raw.Sum(diagonal, [-1], name=scope)


def cross(a: Any, b: Any, name: str | None = None) -> Any:
    return raw.Cross(a, b, name=name)
