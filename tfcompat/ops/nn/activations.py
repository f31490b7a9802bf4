"""Activation functions, each with the op that computes its gradient."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.nn.attrs import emit_like
from tfcompat.ops.nn.precision import widened

_SELU_SCALE = 1.0507009873554805
_SELU_LIMIT = 1.7580993408473768  # Minus the value at minus infinity.


def _same_shapes(grad: Spec, x: Spec) -> Shape:
    return specs.merge(grad.shape, x.shape)


def _activation(
    name: str, attrs: str, forward: Callable[..., Array], backward: Callable[..., Array], saved: str
) -> None:
    """`backward` gets the incoming gradient and the op's `saved` side, "inputs" or "outputs"."""
    second = "outputs" if name in ("Elu", "Selu") else "features"
    op(name, "features: T -> activations: T", attrs, shape=specs.like_first)(forward)
    op(f"{name}Grad", f"gradients: T, {second}: T -> backprops: T", attrs, shape=_same_shapes)(backward)
    gradient(name)(lambda node, grad: [emit_like(node, f"{name}Grad", grad, getattr(node, saved)[0])])


def _softplus(k: Call, x: Array) -> Array:
    x = widened(x)
    return k.xp.maximum(x, 0) + k.xp.log1p(k.xp.exp(-abs(x)))


def _exponential(k: Call, x: Array, scale: float, limit: float) -> Array:
    x = widened(x)
    return k.xp.where(x < 0, limit * k.xp.expm1(k.xp.minimum(x, 0)), scale * x)


def _leak(k: Call, x: Array, values: Array, alpha: float) -> Array:
    return k.xp.where(x > 0, values, values * np.asarray(alpha, values.dtype))


_activation("Relu", "T: real", lambda k, x: k.xp.maximum(x, 0), lambda k, g, y: g * (y > 0), "outputs")
_activation(
    "Relu6",
    "T: real",
    lambda k, x: k.xp.minimum(k.xp.maximum(x, 0), 6),
    lambda k, g, y: g * ((y > 0) & (y < 6)),
    "outputs",
)
_activation(
    "LeakyRelu",
    "alpha: float = 0.2; T: floating = float32",
    lambda k, x, *, alpha: _leak(k, x, x, alpha),
    lambda k, g, x, *, alpha: _leak(k, x, g, alpha),
    "inputs",
)
_activation(
    "Elu",
    "T: floating",
    lambda k, x: _exponential(k, x, 1.0, 1.0),
    lambda k, g, y: k.xp.where(y < 0, (y + 1) * g, g),
    "outputs",
)
_activation(
    "Selu",
    "T: floating",
    lambda k, x: _exponential(k, x, _SELU_SCALE, _SELU_LIMIT),
    lambda k, g, y: g * k.xp.where(y < 0, widened(y) + _SELU_LIMIT, _SELU_SCALE),
    "outputs",
)
_activation("Softplus", "T: floating", _softplus, lambda k, g, x: g / (k.xp.exp(-widened(x)) + 1), "inputs")
_activation(
    "Softsign",
    "T: floating",
    lambda k, x: x / (abs(x) + 1),
    lambda k, g, x: g / k.xp.square(abs(widened(x)) + 1),
    "inputs",
)

# How each gradient op's result changes with its second input, for each unit of its first.
_CURVATURES: dict[str, Callable[[Any], Any] | None] = {
    "ReluGrad": None,
    "Relu6Grad": None,
    "LeakyReluGrad": None,
    "EluGrad": lambda y: raw.Cast(y < 0, DstT=y.dtype),
    "SeluGrad": lambda y: raw.Cast(y < 0, DstT=y.dtype),
    "SoftplusGrad": lambda x: raw.Sigmoid(x) * raw.Sigmoid(-x),
    "SoftsignGrad": lambda x: -2 * raw.Sign(x) / (abs(x) + 1) ** 3,
}


@gradient(*_CURVATURES)
def _second_order(node: Any, grad: Any) -> list[Any]:
    (first, saved), curvature = node.inputs, _CURVATURES[node.type]
    bend = raw.ZerosLike(saved) if curvature is None else grad * first * curvature(saved)
    return [emit_like(node, node.type, grad, saved), bend]
