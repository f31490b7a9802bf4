"""Placeholders, identities and the shape of a tensor."""

from __future__ import annotations

from typing import Any

from tfcompat.framework import context, dtypes, specs
from tfcompat.framework.conversion import constant, convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape, as_shape
from tfcompat.framework.sparse_tensor import SparseTensor, SparseTensorValue

newaxis = None


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Any:
    if context.executing_eagerly():
        raise RuntimeError("tf.placeholder() is not compatible with eager execution.")
    return raw.Placeholder(dtype=dtype, shape=shape, name=name)


def placeholder_with_default(input: Any, shape: Any, name: str | None = None) -> Any:
    return raw.PlaceholderWithDefault(input, shape=shape, name=name)


def identity(input: Any, name: str | None = None) -> Any:
    return raw.Identity(input, name=name)


def identity_n(input: Any, name: str | None = None) -> Any:
    return raw.IdentityN(input, name=name)


def stop_gradient(input: Any, name: str | None = None) -> Any:
    return raw.StopGradient(input, name=name)


def prevent_gradient(input: Any, message: str = "", name: str | None = None) -> Any:
    return raw.PreventGradient(input, message=message, name=name)


def guarantee_const(input: Any, name: str | None = None) -> Any:
    return raw.GuaranteeConst(input, name=name)


def ensure_shape(x: Any, shape: Any, name: str | None = None) -> Any:
    return raw.EnsureShape(x, shape=as_shape(shape), name=name)


def _is_sparse(x: Any) -> bool:
    return isinstance(x, SparseTensor | SparseTensorValue)


def _cast(x: Any, dtype: Any, name: str | None = None) -> Any:
    return raw.Cast(x, DstT=dtype, name=name)


def shape_internal(
    input: Any, name: str | None = None, optimize: bool = True, out_type: Any = dtypes.int32
) -> Any:
    """`optimize` gives a constant where the static shape is known."""
    with name_scope(name, "Shape", [input]) as scope:
        if _is_sparse(input):
            return _cast(input.dense_shape, out_type)
        if optimize and not context.executing_eagerly() and specs.is_known(sizes := convert(input).sizes):
            return constant(sizes, out_type, name=scope)
        return raw.Shape(input, out_type=out_type, name=scope)


def shape(input: Any, name: str | None = None, out_type: Any = dtypes.int32) -> Any:
    return shape_internal(input, name, True, out_type)


def shape_n(input: Any, out_type: Any = dtypes.int32, name: str | None = None) -> Any:
    return raw.ShapeN(input, out_type=out_type, name=name)


def size_internal(
    input: Any, name: str | None = None, optimize: bool = True, out_type: Any = dtypes.int32
) -> Any:
    with name_scope(name, "Size", [input]) as scope:
        if _is_sparse(input):
            return raw.Prod(_cast(input.dense_shape, out_type), 0, name=scope)
        sizes = convert(input).sizes
        if optimize and sizes is not None and (None not in sizes or 0 in sizes):
            return constant(specs.size(sizes) or 0, out_type, name=scope)
        return raw.Size(input, out_type=out_type, name=scope)


def size(input: Any, name: str | None = None, out_type: Any = dtypes.int32) -> Any:
    return size_internal(input, name, True, out_type)


def rank_internal(input: Any, name: str | None = None, optimize: bool = True) -> Any:
    with name_scope(name, "Rank", [input]) as scope:
        if _is_sparse(input):
            return raw.Size(input.dense_shape, name=scope)
        sizes = convert(input).sizes
        if optimize and sizes is not None:
            return constant(len(sizes), dtypes.int32, name=scope)
        return raw.Rank(input, name=scope)


def rank(input: Any, name: str | None = None) -> Any:
    return rank_internal(input, name)


def broadcast_dynamic_shape(shape_x: Any, shape_y: Any) -> Any:
    return raw.BroadcastArgs(shape_x, shape_y)


def broadcast_static_shape(shape_x: Any, shape_y: Any) -> TensorShape:
    try:
        return TensorShape.of(specs.broadcast(as_shape(shape_x).sizes, as_shape(shape_y).sizes))
    except specs.ShapeError:
        raise ValueError(f"Incompatible shapes for broadcasting: {shape_x} and {shape_y}") from None
