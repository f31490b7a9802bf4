"""Matrix products and their relatives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Size, Spec
from tfcompat.ops.backend import PRODUCT_PRECISION, lax
from tfcompat.ops.gradient_tools import conjugate, is_wanted, shape_of
from tfcompat.ops.kernel_gradient import gradient_from_kernel
from tfcompat.ops.math.common import widened


def _product_sizes(a: Sequence[Size], b: Sequence[Size], flip_a: bool, flip_b: bool) -> tuple[Size, Size]:
    rows, inner_a = (a[-1], a[-2]) if flip_a else a[-2:]
    inner_b, columns = (b[-1], b[-2]) if flip_b else b[-2:]
    if inner_a != inner_b and inner_a is not None and inner_b is not None:
        raise ShapeError(
            f"Matrix size-incompatible: In[0]: {specs.show(a)}, In[1]: {specs.show(b)}."
            f" Dimensions must be equal, but are {inner_a} and {inner_b}"
        )
    return rows, columns


def _matmul_shape(a: Spec, b: Spec, *, transpose_a: bool, transpose_b: bool) -> Shape:
    left, right = specs.with_rank(a.shape, 2, "`a`"), specs.with_rank(b.shape, 2, "`b`")
    return _product_sizes(left, right, transpose_a, transpose_b)


def _matmul(k: Call, a: Array, b: Array, *, transpose_a: bool, transpose_b: bool) -> Array:
    if k.traced:
        contracted = ((0 if transpose_a else 1,), (1 if transpose_b else 0,))
        return lax.dot_general(a, b, (contracted, ((), ())), precision=PRODUCT_PRECISION.get())
    return np.matmul(widened(a.T if transpose_a else a), widened(b.T if transpose_b else b))


_TRANSPOSES = "transpose_a: bool = False; transpose_b: bool = False"
op("MatMul", "a: T, b: T -> product: T", f"{_TRANSPOSES}; T: inexact|index", shape=_matmul_shape)(_matmul)


@op(
    "SparseMatMul",
    "a: Ta, b: Tb -> product: float32",
    f"{_TRANSPOSES}; a_is_sparse: bool = False; b_is_sparse: bool = False;"
    " Ta: bfloat16|float32 = float32; Tb: bfloat16|float32 = float32",
    shape=_matmul_shape,
)
def _sparse_matmul(k: Call, a: Array, b: Array, *, transpose_a: bool, transpose_b: bool) -> Array:
    """The inputs are dense; `a_is_sparse` and `b_is_sparse` only hint that they hold many zeros."""
    return _matmul(k, widened(a), widened(b), transpose_a=transpose_a, transpose_b=transpose_b)


def _factor_gradients(multiply: Any, a: Any, b: Any, grad: Any, flip_a: bool, flip_b: bool) -> list[Any]:
    return [
        multiply(b, grad, flip_b, True) if flip_a else multiply(grad, b, False, not flip_b),
        multiply(grad, a, True, flip_a) if flip_b else multiply(a, grad, not flip_a, False),
    ]


@gradient("MatMul", "SparseMatMul")
def _matmul_gradient(node: Any, grad: Any) -> list[Any]:
    skipped = (not is_wanted(node, position) for position in range(2))

    def multiply(a: Any, b: Any, flip_a: bool, flip_b: bool) -> Any:
        return None if next(skipped) else emit(node.type, a, b, transpose_a=flip_a, transpose_b=flip_b)

    a, b = map(conjugate, node.inputs)
    grads = _factor_gradients(multiply, a, b, grad, node.attrs["transpose_a"], node.attrs["transpose_b"])
    return [
        g if g is None or g.dtype is x.dtype.base_dtype else raw.Cast(g, DstT=x.dtype)
        for g, x in zip(grads, (a, b))
    ]


def _batch_matmul(k: Call, x: Array, y: Array, *, adj_x: bool, adj_y: bool) -> Array:
    if x.dtype.kind == "c":
        x, y = x.conj() if adj_x else x, y.conj() if adj_y else y
    x, y = x.swapaxes(-1, -2) if adj_x else x, y.swapaxes(-1, -2) if adj_y else y
    if k.traced:
        return k.xp.matmul(x, y, precision=PRODUCT_PRECISION.get())
    x, y = widened(x), widened(y)
    if y.ndim == 2 and x.size:  # One call to BLAS instead of one for each matrix.
        return np.matmul(x.reshape(-1, x.shape[-1]), y).reshape(*x.shape[:-1], y.shape[-1])
    return np.matmul(x, y)


def _batched(name: str, combine: Any) -> None:
    def shape(x: Spec, y: Spec, *, adj_x: bool, adj_y: bool) -> Shape:
        a, b = specs.with_rank_at_least(x.shape, 2, "`x`"), specs.with_rank_at_least(y.shape, 2, "`y`")
        matrix = _product_sizes(a or (None, None), b or (None, None), adj_x, adj_y)
        return specs.concatenate(combine(a and a[:-2], b and b[:-2]), matrix)

    attrs = "T: inexact|index; adj_x: bool = False; adj_y: bool = False"
    op(name, "x: T, y: T -> output: T", attrs, shape=shape)(_batch_matmul)


_batched("BatchMatMul", specs.merge)
_batched("BatchMatMulV2", specs.broadcast)


def _summed_to(grad: Any, x: Any, other: Any) -> Any:
    if x.sizes and other.sizes:
        batch, other_batch = x.sizes[:-2], other.sizes[:-2]
        if not other_batch or (batch == other_batch and specs.is_known(batch)):
            return grad
    shape = shape_of(x)
    result = raw.Reshape(raw.Sum(grad, raw.BroadcastGradientArgs(shape, shape_of(grad))[0]), shape)
    result.set_shape(x.shape)
    return result


def _as_rows(x: Any) -> Any:
    shape = shape_of(x)
    return raw.Reshape(x, [raw.Prod(shape[:-1], 0), shape[-1]])


@gradient("BatchMatMul", "BatchMatMulV2")
def _batch_matmul_gradient(node: Any, grad: Any) -> list[Any]:
    def multiply(a: Any, b: Any, flip_a: bool, flip_b: bool) -> Any:
        return raw.BatchMatMulV2(a, b, adj_x=flip_a, adj_y=flip_b)

    (x, y), adj_x, adj_y = node.inputs, node.attrs["adj_x"], node.attrs["adj_y"]
    if y.sizes is not None and len(y.sizes) == 2 and not adj_x:
        # A shared matrix: one product over all rows, instead of a gradient for each batch entry.
        rows, grad_rows = _as_rows(x), _as_rows(grad)
        grad_y = multiply(grad_rows, rows, True, False) if adj_y else multiply(rows, grad_rows, True, False)
        grad_y.set_shape(y.shape)
        return [multiply(grad, y, False, not adj_y), grad_y]
    grad_x, grad_y = _factor_gradients(multiply, x, y, grad, adj_x, adj_y)
    return [_summed_to(grad_x, x, y), _summed_to(grad_y, y, x)]


def _cross_shape(a: Spec, b: Spec) -> Shape:
    shape = specs.with_rank_at_least(specs.merge(a.shape, b.shape), 1)
    return shape and (*shape[:-1], specs.merge_sizes(shape[-1], 3))


op("Cross", "a: T, b: T -> product: T", "T: real", shape=_cross_shape)(lambda k, a, b: k.xp.cross(a, b))
gradient("Cross")(lambda node, grad: [raw.Cross(node.inputs[1], grad), raw.Cross(grad, node.inputs[0])])


def _einsum_shape(inputs: Sequence[Spec], *, equation: str) -> Shape:
    left, arrow, output = equation.replace(" ", "").replace("...", ".").partition("->")
    if not arrow or len(terms := left.split(",")) != len(inputs):
        raise ShapeError(f"{equation!r} must have one term for each of the {len(inputs)} inputs, and '->'")
    sizes: dict[str, Size] = {}
    batch: Shape = ()
    for term, x in zip(terms, inputs):
        head, dots, tail = term.partition(".")
        if x.shape is None:
            sizes = dict.fromkeys(head + tail) | sizes
            batch = None if dots else batch
            continue
        (specs.with_rank_at_least if dots else specs.with_rank)(x.shape, len(head + tail), repr(term))
        end = len(x.shape) - len(tail)
        batch = specs.broadcast(batch, x.shape[len(head) : end])
        for label, size in zip(head + tail, x.shape[: len(head)] + x.shape[end:]):
            sizes[label] = specs.merge_sizes(sizes.get(label), size)
    if set(output) - {".", *sizes} or len(set(output)) < len(output) or (batch and "." not in output):
        raise ShapeError(f"the output of {equation!r} does not follow from its inputs")
    return specs.concatenate(*[batch if label == "." else (sizes[label],) for label in output])


@op("Einsum", "inputs: N*T -> output: T", "equation: string; N: int; T: number", shape=_einsum_shape)
def _einsum(k: Call, inputs: Sequence[Array], *, equation: str) -> Array:
    if k.traced:
        return k.xp.einsum(equation, *inputs, precision=PRODUCT_PRECISION.get())
    return np.einsum(equation, *map(widened, inputs), optimize=True)


gradient_from_kernel("Einsum")
