"""Ops that give the same entries another shape, order or number of copies."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.dtypes import DType
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.registry import gradient, no_gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.array.tools import (
    as_index,
    product,
    replaced,
    shaped_like,
    vector_entries,
)
from tfcompat.ops.backend import lax
from tfcompat.ops.gradient_tools import shape_of, takes_slices, unbroadcast


def _reshape_shape(x: Spec, shape: Spec) -> Shape:
    if shape.rank is not None and shape.rank > 1:
        raise ShapeError(f"Shape must be rank 1 but is rank {shape.rank} for the new shape")
    wanted = shape.integers()
    if wanted is None:
        return None
    if any(n is not None and n < -1 for n in wanted):
        raise ShapeError(f"Dimension size must be non-negative or -1, got {specs.show(wanted)}")
    sizes = tuple(None if n == -1 else n for n in wanted)
    count = specs.size(x.shape)
    if wanted.count(-1) > 1:
        # TensorFlow refuses this only when the op runs.
        return sizes
    if x.shape is not None and x.shape.count(None) == 1 and (asked := specs.size(sizes)):
        row = math.prod(n for n in x.shape if n is not None)
        if row and asked % row:
            raise ShapeError(
                f"Dimension size must be evenly divisible by {row} but is {asked}: cannot reshape"
                f" {specs.show(x.shape)} to {specs.show(wanted)}"
            )
    if count is None or sizes.count(None) > 1:
        return sizes
    rest = math.prod(n for n in sizes if n is not None)
    if None not in sizes:
        if rest != count:
            raise ShapeError(
                f"Cannot reshape a tensor with {count} elements to shape {specs.show(sizes)}"
                f" ({rest} elements). Input to reshape is a tensor with {count} values, but the requested"
                f" shape has {rest}"
            )
        return sizes
    if rest == 0 and count == 0:
        return sizes
    if rest == 0 or count % rest:
        raise ShapeError(
            f"Dimension size must be evenly divisible by {rest} but is {count}: cannot reshape"
            f" {specs.show(x.shape)} to {specs.show(wanted)}"
        )
    return replaced(sizes, sizes.index(None), count // rest)


@op(
    "Reshape",
    "tensor: T, shape: Tshape -> output: T",
    "T: type; Tshape: index = int32",
    shape=_reshape_shape,
    static=["shape"],
)
def _reshape(k: Call, x: Array, shape: np.ndarray) -> Array:
    sizes = shape.ravel().tolist()
    if sizes.count(-1) > 1:
        k.fail(f"Only one input size may be -1, got {sizes}")
    if -1 in sizes and 0 in sizes:  # The missing size follows from the sizes that are not zero.
        rest = math.prod(n for n in sizes if n > 0)
        sizes[sizes.index(-1)] = math.prod(n for n in x.shape if n) // rest
    return x.reshape(sizes)


def _expand_dims_shape(x: Spec, dim: Spec) -> Shape:
    if specs.size(dim.shape) not in (None, 1):
        raise ShapeError(f"the axis must be a tensor with a single value, got shape {specs.show(dim.shape)}")
    axis = dim.integer()
    if x.shape is None or axis is None:
        return None
    axis = specs.positive_axis(axis, len(x.shape) + 1)
    return (*x.shape[:axis], 1, *x.shape[axis:])


@op(
    "ExpandDims",
    "input: T, dim: Tdim -> output: T",
    "T: type; Tdim: index = int32",
    shape=_expand_dims_shape,
    static=["dim"],
)
def _expand_dims(k: Call, x: Array, dim: np.ndarray) -> Array:
    return k.xp.expand_dims(x, dim.item())


def _squeezed(shape: Shape, axes: Sequence[int]) -> Shape:
    if shape is None or (not axes and None in shape):
        return None
    if not axes:
        return tuple(n for n in shape if n != 1)
    dropped = {specs.positive_axis(axis, len(shape)) for axis in axes}
    for axis in dropped:
        if shape[axis] not in (1, None):
            raise ShapeError(f"Can not squeeze dim[{axis}], expected a dimension of 1, got {shape[axis]}")
    return tuple(n for axis, n in enumerate(shape) if axis not in dropped)


@op(
    "Squeeze",
    "input: T -> output: T",
    "T: type; squeeze_dims: list(int) = []",
    shape=lambda x, *, squeeze_dims: _squeezed(x.shape, squeeze_dims),
)
def _squeeze(k: Call, x: Array, *, squeeze_dims: tuple[int, ...]) -> Array:
    return x.reshape(_squeezed(x.shape, squeeze_dims))


@gradient("Reshape", "ExpandDims", "Squeeze")
def _reshape_gradient(node: Any, grad: Any) -> list[Any]:
    x, *rest = node.inputs
    return [raw.Reshape(grad, shape_of(x)), *[None] * len(rest)]


def _transpose_shape(x: Spec, perm: Spec) -> Shape:
    order = vector_entries(perm, "perm")
    if order is None:
        return specs.unknown(x.rank)
    if x.rank is not None and x.rank != len(order):
        raise ShapeError(f"Dimension must be {x.rank} but is {len(order)}: perm needs an entry for each axis")
    sizes = specs.with_rank(x.shape, len(order))
    return tuple(None if axis is None else sizes[specs.positive_axis(axis, len(order))] for axis in order)


def _transpose(k: Call, x: Array, perm: np.ndarray) -> Array:
    order = perm.tolist()
    if sorted(order) != list(range(x.ndim)):
        k.fail(f"perm = {order} is not a permutation of [0, {x.ndim})")
    return x.transpose(order)


def _conjugate_transpose(k: Call, x: Array, perm: np.ndarray) -> Array:
    return _transpose(k, x.conj() if x.dtype.kind == "c" else x, perm)


for _name, _kernel in {"Transpose": _transpose, "ConjugateTranspose": _conjugate_transpose}.items():
    op(
        _name,
        "x: T, perm: Tperm -> y: T",
        "T: type; Tperm: index = int32",
        shape=_transpose_shape,
        static=["perm"],
    )(_kernel)


@gradient("Transpose", "ConjugateTranspose")
def _transpose_gradient(node: Any, grad: Any) -> list[Any]:
    return [emit(node.type, grad, raw.InvertPermutation(node.inputs[1])), None]


@op("InvertPermutation", "x: T -> y: T", "T: index = int32", shape=lambda x: specs.with_rank(x.shape, 1))
def _invert_permutation(k: Call, x: Array) -> Array:
    order = k.xp.argsort(x)
    k.check((x[order] == np.arange(x.size)).all(), f"{{}} is not a permutation of [0, {x.size})", x)
    return order


def _tile_shape(x: Spec, multiples: Spec) -> Shape:
    specs.with_rank(multiples.shape, 1, "multiples")
    counts = multiples.as_shape()
    if counts is None:
        return specs.unknown(x.rank)
    return tuple(map(product, specs.with_rank(x.shape, len(counts)), counts))


@op(
    "Tile",
    "input: T, multiples: Tmultiples -> output: T",
    "T: type; Tmultiples: index = int32",
    shape=_tile_shape,
    static=["multiples"],
)
def _tile(k: Call, x: Array, multiples: np.ndarray) -> Array:
    return k.xp.tile(x, multiples.tolist())


@gradient("Tile")
def _tile_gradient(node: Any, grad: Any) -> list[Any]:
    x, multiples = node.inputs
    # Each axis splits into (copy, entry), and the copies are summed.
    split = raw.Reshape(raw.Pack([as_index(multiples), shape_of(x)], axis=1), [-1])
    return [shaped_like(raw.Sum(raw.Reshape(grad, split), raw.Range(0, raw.Size(split), 2)), x), None]


def _broadcast_to_shape(x: Spec, shape: Spec) -> Shape:
    specs.with_rank(shape.shape, 1, "shape")
    sizes = shape.as_shape()
    if sizes is None or x.shape is None:
        return sizes
    pairs = zip(reversed(x.shape), reversed(sizes))
    if len(x.shape) > len(sizes) or any(m not in (None, 1) and n not in (None, m) for m, n in pairs):
        raise ShapeError(f"Unable to broadcast shape {specs.show(x.shape)} to shape {specs.show(sizes)}")
    lead = (1,) * (len(sizes) - len(x.shape))
    return tuple(m if n is None and m != 1 else n for m, n in zip(lead + x.shape, sizes))


@op(
    "BroadcastTo",
    "input: T, shape: Tidx -> output: T",
    "T: type; Tidx: index = int32",
    shape=_broadcast_to_shape,
    static=["shape"],
)
def _broadcast_to(k: Call, x: Array, shape: np.ndarray) -> Array:
    return k.xp.broadcast_to(x, shape.tolist())


@gradient("BroadcastTo")
def _broadcast_to_gradient(node: Any, grad: Any) -> list[Any]:
    return [unbroadcast(grad, node.inputs[0], node.outputs[0]), None]


def _broadcast_args_shape(s0: Spec, s1: Spec) -> Shape:
    lengths: list[Any] = [specs.with_rank(s.shape, 1)[0] for s in (s0, s1)]
    return (None if None in lengths else max(lengths),)


@op(
    "BroadcastArgs",
    "s0: T, s1: T -> r0: T",
    "T: index = int32",
    shape=_broadcast_args_shape,
    static=["s0", "s1"],
)
def _broadcast_args(k: Call, s0: np.ndarray, s1: np.ndarray) -> Array:
    try:
        return np.array(specs.broadcast(tuple(s0.tolist()), tuple(s1.tolist())), s0.dtype)
    except ShapeError as error:
        k.fail(str(error))


def _bitcast_shape(x: Spec, *, type: DType) -> Shape:
    old, new = x.dtype.size, type.size
    if x.shape is None or old == new:
        return x.shape
    if old > new:
        return (*x.shape, old // new)
    if not x.shape or x.shape[-1] not in (None, new // old):
        raise ShapeError(
            f"Cannot bitcast due to shape: the last size of {specs.show(x.shape)} must be {new // old}"
        )
    return x.shape[:-1]


_BITS = "number|qint8|quint8|qint16|quint16|qint32"


@op("Bitcast", "input: T -> output: type", f"T: {_BITS}; type: {_BITS}", shape=_bitcast_shape)
def _bitcast(k: Call, x: Array, *, type: DType) -> Array:
    if k.traced and x.dtype.kind != "c" and not type.is_complex:
        return lax.bitcast_convert_type(x, type.numpy)
    shape: Any = _bitcast_shape(Spec(dtypes.as_dtype(x.dtype), x.shape), type=type)
    return np.ascontiguousarray(k.concrete(x)).ravel().view(type.numpy).reshape(shape)


def _ensured_shape(x: Spec, *, shape: Shape) -> Shape:
    # A mismatch of static shapes is refused while building, as by `set_shape`.
    if not specs.compatible(x.shape, shape):
        raise ShapeError(
            f"Shape of tensor {specs.show(x.shape)} is not compatible with expected shape {specs.show(shape)}"
        )
    return specs.merge(x.shape, shape)


op("EnsureShape", "input: T -> output: T", "shape: shape; T: type", shape=_ensured_shape)(lambda k, x: x)
op("DeepCopy", "x: T -> y: T", "T: type", shape=specs.like_first)(lambda k, x: x)


@op("GuaranteeConst", "input: T -> output: T", "T: type", shape=specs.like_first)
def _guarantee_const(k: Call, x: Array, *, T: DType) -> Array:
    if T is dtypes.resource:
        k.fail("Input tensor cannot be a resource variable handle.")
    return x


@gradient("EnsureShape")
@takes_slices
def _ensure_shape_gradient(node: Any, grad: Any) -> list[Any]:
    return [grad]


no_gradient("InvertPermutation", "BroadcastArgs")
