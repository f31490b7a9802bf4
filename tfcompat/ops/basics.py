"""Ops that the graph itself is made of: constants, placeholders, identities and shapes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.dtypes import DType
from tfcompat.framework.registry import gradient, no_gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.gradient_tools import takes_none, takes_slices


@op("Const", "-> output: dtype", "value: tensor; dtype: type", shape=lambda *, value: value.shape)
def _const(k: Call, *, value: np.ndarray) -> Array:
    return value


@op(
    "EagerValue",
    "-> output: dtype",
    "tensor: object; dtype: type",
    shape=lambda *, tensor: Spec(tensor.dtype, tensor.sizes, content=tensor.content),
)
def _eager_value(k: Call, *, tensor: Any) -> Any:
    """A handle or a variant from eager mode, which no constant can hold."""
    return tensor.value


@op(
    "Placeholder",
    "-> output: dtype",
    "dtype: type; shape: shape = None",
    shape=lambda *, shape: shape,
    on="host",
)
def _placeholder(k: Call, *, dtype: DType, shape: Shape) -> Array:
    sized = "" if shape is None else f" and shape {specs.show(shape)}"
    kind = {"float16": "half", "float32": "float", "float64": "double"}.get(dtype.name, dtype.name)
    k.fail(f"You must feed a value for placeholder tensor '{k.op.name}' with dtype {kind}{sized}")


def _default_shape(value: Spec, *, shape: Shape) -> Shape:
    specs.merge(value.shape, shape)
    return shape


def _same(k: Call, x: Array) -> Array:
    return x


op(
    "PlaceholderWithDefault",
    "input: dtype -> output: dtype",
    "dtype: type; shape: shape",
    shape=_default_shape,
)(_same)
for _name in ("Identity", "StopGradient", "Snapshot"):
    op(_name, "input: T -> output: T", "T: type", shape=lambda x: x)(_same)
op("PreventGradient", "input: T -> output: T", "T: type; message: string = ''", shape=lambda x: x)(_same)
op("IdentityN", "input: T -> output: T", "T: list(type)", shape=lambda xs: xs)(_same)
op("NoOp", "->")(lambda k: None)


@gradient("Identity", "Snapshot", "PlaceholderWithDefault", "IdentityN")
@takes_none
@takes_slices
def _identity_gradient(node: Any, *grads: Any) -> Sequence[Any]:
    return grads


@gradient("PreventGradient")
def _prevented(node: Any, grad: Any) -> None:
    raise LookupError(f"Gradient explicitly disabled. Reason: {node.attrs['message']}")


_OUT_TYPE = "T: type; out_type: index = int32"


def _shape(k: Call, x: Array) -> Array:
    return np.array(getattr(x, "shape", ()), np.int64)  # A handle or a list is a scalar.


op("Shape", "input: T -> output: out_type", _OUT_TYPE, shape=lambda x: (x.rank,), shape_only=True)(_shape)
op("Size", "input: T -> output: out_type", _OUT_TYPE, shape=specs.scalar, shape_only=True)(
    lambda k, x: _shape(k, x).prod()
)
op("Rank", "input: T -> output: int32", "T: type", shape=specs.scalar, shape_only=True)(
    lambda k, x: len(_shape(k, x))
)
op(
    "ShapeN",
    "input: N*T -> output: N*out_type",
    f"N: int; {_OUT_TYPE}",
    shape=lambda xs: [(x.rank,) for x in xs],
    shape_only=True,
)(lambda k, xs: [_shape(k, x) for x in xs])


@op(
    "BroadcastGradientArgs",
    "s0: T, s1: T -> r0: T, r1: T",
    "T: index = int32",
    shape=lambda s0, s1: [(None,), (None,)],
    static=["s0", "s1"],
)
def _broadcast_gradient_args(k: Call, s0: np.ndarray, s1: np.ndarray) -> list[Array]:
    """The axes along which each side was repeated. Unless the shapes are equal, any of size 1 counts."""
    if np.array_equal(s0, s1):
        return [s0[:0], s1[:0]]
    rank = max(len(s0), len(s1))
    a, b = (np.concatenate([np.ones(rank - len(s), s.dtype), s]) for s in (s0, s1))
    return [np.flatnonzero(a == 1), np.flatnonzero(b == 1)]


no_gradient(
    "Const", "Placeholder", "StopGradient", "NoOp", "Shape", "ShapeN", "Size", "Rank", "BroadcastGradientArgs"
)
