"""Activation functions, biases and dropout."""

from __future__ import annotations

import numbers
from typing import Any

from tfcompat.builders import array, math, random
from tfcompat.builders.arguments import renamed
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor, first_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.static_values import constant_value
from tfcompat.framework.tensor import is_tensor


def relu(features: Any, name: str | None = None) -> Any:
    return raw.Relu(features, name=name)


def relu6(features: Any, name: str | None = None) -> Any:
    return raw.Relu6(features, name=name)


def elu(features: Any, name: str | None = None) -> Any:
    return raw.Elu(features, name=name)


def selu(features: Any, name: str | None = None) -> Any:
    return raw.Selu(features, name=name)


def softplus(features: Any, name: str | None = None) -> Any:
    return raw.Softplus(features, name=name)


def softsign(features: Any, name: str | None = None) -> Any:
    return raw.Softsign(features, name=name)


def leaky_relu(features: Any, alpha: Any = 0.2, name: str | None = None) -> Any:
    """Integers become float32. `alpha` may be a tensor."""
    with name_scope(name, "LeakyRelu", [features, alpha]) as scope:
        features = convert_to_tensor(features, name="features")
        if features.dtype.is_integer:
            features = math.cast(features, dtypes.float32)
        if is_tensor(alpha):
            alpha = convert_to_tensor(alpha, features.dtype, "alpha")
            return math.maximum(alpha * features, features, name=scope)
        return raw.LeakyRelu(features, alpha=alpha, name=scope)


def crelu(features: Any, name: str | None = None, axis: Any = -1) -> Any:
    """The positive and the negative parts, joined along `axis`."""
    with name_scope(name, "CRelu", [features]) as scope:
        features = convert_to_tensor(features, name="features")
        return relu(array.concat([features, -features], axis, name=scope))


def swish(features: Any) -> Any:
    features = convert_to_tensor(features, name="features")
    result = features * raw.Sigmoid(features)
    # TensorFlow's identities carry a custom gradient. Here they keep its node count and output name.
    array.identity(result)
    return array.identity_n([result, features])[0]


def bias_add(value: Any, bias: Any, data_format: str | None = None, name: str | None = None) -> Any:
    if data_format is not None:
        if not data_format.startswith("NC") and not (
            data_format.startswith("N") and data_format.endswith("C")
        ):
            raise ValueError(f"data_format must be of the form `N...C` or `NC...`, got {data_format!r}")
        data_format = "NCHW" if data_format.startswith("NC") else "NHWC"
    with name_scope(name, "BiasAdd", [value, bias]) as scope:
        value = convert_to_tensor(value, name="input")
        bias = convert_to_tensor(bias, value.dtype, "bias")
        return raw.BiasAdd(value, bias, data_format=data_format, name=scope)


def bias_add_v1(value: Any, bias: Any, name: str | None = None) -> Any:
    return raw.BiasAddV1(value, bias, name=name)


def _product(x: Any, weights: Any, biases: Any) -> tuple[Any, Any]:
    x, weights = convert_to_tensor(x, name="x"), convert_to_tensor(weights, name="weights")
    biases = convert_to_tensor(biases, name="biases")
    return math.matmul(x, weights), biases


def xw_plus_b(x: Any, weights: Any, biases: Any, name: str | None = None) -> Any:
    with name_scope(name, "xw_plus_b", [x, weights, biases]) as scope:
        return bias_add(*_product(x, weights, biases), name=scope)


def xw_plus_b_v1(x: Any, weights: Any, biases: Any, name: str | None = None) -> Any:
    with name_scope(name, "xw_plus_b_v1", [x, weights, biases]) as scope:
        return bias_add_v1(*_product(x, weights, biases), name=scope)


def relu_layer(x: Any, weights: Any, biases: Any, name: str | None = None) -> Any:
    with name_scope(name, "relu_layer", [x, weights, biases]) as scope:
        return relu(bias_add(*_product(x, weights, biases)), name=scope)


def _get_noise_shape(x: Any, noise_shape: Any) -> Any:
    """A None in `noise_shape` stands for the static size of `x` there."""
    if noise_shape is None:
        return array.shape(x)
    if not isinstance(noise_shape, list | tuple | TensorShape) or first_tensor(noise_shape) is not None:
        return noise_shape
    sizes = TensorShape(noise_shape).as_list()
    if x.sizes is not None and len(x.sizes) == len(sizes):
        sizes = [own if given is None else given for given, own in zip(sizes, x.sizes)]
    if None in sizes:
        raise ValueError(f"Cannot convert a partially known noise_shape to a Tensor: {sizes}")
    return sizes


def dropout(
    x: Any,
    keep_prob: Any = None,
    noise_shape: Any = None,
    seed: Any = None,
    name: str | None = None,
    rate: Any = None,
) -> Any:
    """`rate` is `1 - keep_prob`; give one of them."""
    if renamed(keep_prob=keep_prob, rate=rate) is None:
        raise ValueError("You must provide a rate to dropout.")
    if keep_prob is not None:
        try:
            rate = 1.0 - keep_prob
        except TypeError:
            raise ValueError(
                f"keep_prob must be a floating point number or Tensor (got {keep_prob!r})"
            ) from None
    return dropout_v2(x, rate, noise_shape, seed, name)


def dropout_v2(x: Any, rate: Any, noise_shape: Any = None, seed: Any = None, name: str | None = None) -> Any:
    with name_scope(name, "dropout", [x]):
        x = convert_to_tensor(x, name="x")
        if not x.dtype.is_floating:
            raise ValueError(f"x has to be a floating point tensor to be scaled, got {x.dtype.name}")
        if isinstance(rate, numbers.Real):
            if not 0 <= float(rate) < 1:
                raise ValueError(f"rate must be a scalar tensor or a float in the range [0, 1), got {rate:g}")
            if rate == 0:
                return x
        rate = convert_to_tensor(rate, x.dtype, "rate")
        rate.shape.assert_has_rank(0)
        if constant_value(rate) == 0:
            return x
        noise = random.random_uniform(_get_noise_shape(x, noise_shape), seed=seed, dtype=x.dtype.base_dtype)
        scale = 1 / (1 - rate)
        is_kept = noise >= rate
        result = x * scale * math.cast(is_kept, x.dtype.base_dtype)
        result.set_shape(x.shape)
        return result
