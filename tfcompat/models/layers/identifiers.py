"""Activations, initializers, regularizers and constraints, given by name or configuration."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.builders import initializers, math, nn
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.models.layers.naming import to_snake_case

_EPSILON = 1e-7


def linear(x: Any) -> Any:
    return x


def exponential(x: Any) -> Any:
    return math.exp(x)


def hard_sigmoid(x: Any) -> Any:
    return math.clip_by_value(0.2 * x + 0.5, 0.0, 1.0)


def softmax(x: Any) -> Any:
    if x.shape.ndims == 1:
        raise ValueError(f"Cannot apply softmax to a tensor that is 1D: {x}")
    return nn.softmax(x)


class _Configurable:
    def get_config(self) -> dict[str, Any]:
        return dict(vars(self))


class L1L2(_Configurable):
    def __init__(self, l1: float = 0.0, l2: float = 0.0) -> None:
        self.l1, self.l2 = float(np.float32(l1)), float(np.float32(l2))

    def __call__(self, x: Any) -> Any:
        total = 0.0 if self.l1 or self.l2 else constant(0.0)
        for factor, size in ((self.l1, math.abs), (self.l2, math.square)):
            if factor:
                total += factor * math.reduce_sum(size(x))
        return total


def _norms(weights: Any, axis: Any) -> Any:
    return math.sqrt(math.reduce_sum(math.square(weights), axis, keepdims=True))


class NonNeg(_Configurable):
    def __call__(self, w: Any) -> Any:
        return math.maximum(convert_to_tensor(w), 0.0)


class UnitNorm(_Configurable):
    def __init__(self, axis: Any = 0) -> None:
        self.axis = axis

    def __call__(self, w: Any) -> Any:
        return w / (_norms(w, self.axis) + _EPSILON)


class MaxNorm(_Configurable):
    def __init__(self, max_value: float = 2, axis: Any = 0) -> None:
        self.max_value, self.axis = max_value, axis

    def __call__(self, w: Any) -> Any:
        norms = _norms(w, self.axis)
        return w * (math.minimum(norms, self.max_value) / (norms + _EPSILON))


class MinMaxNorm(_Configurable):
    def __init__(self, min_value: float = 0.0, max_value: float = 1.0, rate: float = 1.0, axis: Any = 0):
        self.min_value, self.max_value, self.rate, self.axis = min_value, max_value, rate, axis

    def __call__(self, w: Any) -> Any:
        norms = _norms(w, self.axis)
        clipped = math.clip_by_value(norms, self.min_value, self.max_value)
        return w * ((self.rate * clipped + (1 - self.rate) * norms) / (norms + _EPSILON))


def _classes(*classes: Any) -> dict[str, Any]:
    return {name: kind for kind in classes for name in (kind.__name__, to_snake_case(kind.__name__))}


def _with_defaults(kind: Any, **defaults: Any) -> Callable[..., Any]:
    return lambda **given: kind(**{**defaults, **given})


# By name, the random initializers have Keras's narrow ranges, not those of `tf.initializers`.
_UNIFORM = _with_defaults(initializers.RandomUniform, minval=-0.05, maxval=0.05)
_NORMAL = _with_defaults(initializers.RandomNormal, stddev=0.05)
_TRUNCATED = _with_defaults(initializers.TruncatedNormal, stddev=0.05)
_INITIALIZERS = {
    **_classes(initializers.Zeros, initializers.Ones, initializers.Constant, initializers.Identity),
    **_classes(initializers.GlorotNormal, initializers.GlorotUniform),
    **_classes(initializers.Orthogonal, initializers.VarianceScaling),
    **_classes(initializers.he_normal, initializers.he_uniform),
    **_classes(initializers.lecun_normal, initializers.lecun_uniform),
    **dict.fromkeys(["uniform", "random_uniform", "RandomUniform"], _UNIFORM),
    **dict.fromkeys(["normal", "random_normal", "RandomNormal"], _NORMAL),
    **dict.fromkeys(["truncated_normal", "TruncatedNormal"], _TRUNCATED),
    "zero": initializers.Zeros,
    "one": initializers.Ones,
}
_REGULARIZERS = {
    "L1L2": L1L2,
    "l1": _with_defaults(L1L2, l1=0.01),
    "l2": _with_defaults(L1L2, l2=0.01),
    "l1_l2": _with_defaults(L1L2, l1=0.01, l2=0.01),
}
_CONSTRAINTS = {
    **_classes(NonNeg, UnitNorm, MaxNorm, MinMaxNorm),
    **{"nonneg": NonNeg, "unitnorm": UnitNorm, "maxnorm": MaxNorm},
}


def _look_up(kind: str, table: dict[str, Any], identifier: Any) -> Any:
    if identifier is None or callable(identifier):
        return identifier
    if isinstance(identifier, str):
        name, config = identifier, {}
    elif isinstance(identifier, dict) and identifier.keys() >= {"class_name", "config"}:
        name, config = identifier["class_name"], identifier["config"]
    else:
        raise ValueError(f"Could not interpret {kind} identifier: {identifier}")
    if name not in table:
        raise ValueError(f"Unknown {kind}: {name}")
    return table[name](**config)


def initializer(identifier: Any) -> Any:
    return _look_up("initializer", _INITIALIZERS, identifier)


def regularizer(identifier: Any) -> Any:
    return _look_up("regularizer", _REGULARIZERS, identifier)


def constraint(identifier: Any) -> Any:
    return _look_up("constraint", _CONSTRAINTS, identifier)


def activation(identifier: Any) -> Any:
    if identifier is None or callable(identifier):
        return linear if identifier is None else identifier
    if not isinstance(identifier, str):
        raise TypeError(f"Could not interpret activation function identifier: {identifier!r}")
    known = [linear, exponential, hard_sigmoid, softmax, math.tanh, math.sigmoid]
    table = {function.__name__: function for function in known}
    table.update({name: getattr(nn, name) for name in ("relu", "elu", "selu", "softplus", "softsign")})
    if identifier not in table:
        raise ValueError(f"Unknown activation function:{identifier}")
    return table[identifier]


def serialize(value: Any) -> Any:
    """The identifier of a configurable object or a function; plain values are their own."""
    if hasattr(value, "get_config") and not isinstance(value, type):
        return {"class_name": type(value).__name__, "config": value.get_config()}
    return getattr(value, "__name__", value)
