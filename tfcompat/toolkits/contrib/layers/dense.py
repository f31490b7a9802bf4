"""Fully connected layers, biases, and the functions that chain layers."""

from __future__ import annotations

import functools
import numbers
from typing import Any

from tfcompat.builders import array, math, nn, state
from tfcompat.framework import scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.models.layers.core import Dense
from tfcompat.toolkits.contrib.framework.arg_scopes import add_arg_scope
from tfcompat.toolkits.contrib.layers import common, utils
from tfcompat.toolkits.contrib.layers.common import XAVIER, ZEROS


@add_arg_scope
def fully_connected(
    inputs: Any,
    num_outputs: Any,
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    arguments = dict(locals())
    if not isinstance(num_outputs, numbers.Integral):
        raise ValueError(f"num_outputs should be an int, got {num_outputs!r} of type {type(num_outputs)}.")
    with common.layer_scope(arguments, "fully_connected", kernel="weights", bias="biases") as opened:
        return common.apply_weighted(Dense, arguments, opened, units=num_outputs)


relu, relu6, elu, linear = (
    functools.partial(fully_connected, activation_fn=each) for each in (nn.relu, nn.relu6, nn.elu, None)
)


def legacy_fully_connected(
    x: Any,
    num_output_units: int,
    activation_fn: Any = None,
    weight_init: Any = XAVIER,
    bias_init: Any = ZEROS,
    name: Any = None,
    weight_collections: Any = (GraphKeys.WEIGHTS,),
    bias_collections: Any = (GraphKeys.BIASES,),
    output_collections: Any = (GraphKeys.ACTIVATIONS,),
    trainable: bool = True,
    weight_regularizer: Any = None,
    bias_regularizer: Any = None,
) -> Any:
    def parameter(name: str, shape: list[int], initializer: Any, regularizer: Any, keys: Any) -> Any:
        keys = list({*(keys or ()), GraphKeys.GLOBAL_VARIABLES})
        return state.get_variable(name, shape, x.dtype.base_dtype, initializer, regularizer, trainable, keys)

    with state.variable_scope(name, "fully_connected", [x]):
        x = convert_to_tensor(x)
        depth, folded = utils.last_dimension(x.shape, min_rank=2), x.shape.ndims > 2
        weights = parameter(
            "weights", [depth, num_output_units], weight_init, weight_regularizer, weight_collections
        )
        y = math.matmul(array.reshape(x, [-1, depth]) if folded else x, weights)
        if bias_init is not None:
            y = nn.bias_add(
                y, parameter("bias", [num_output_units], bias_init, bias_regularizer, bias_collections)
            )
        if folded:
            y = array.reshape(y, array.stack([*array.unstack(array.shape(x))[:-1], num_output_units]))
            y.set_shape([*x.shape.as_list()[:-1], num_output_units])
        y = y if activation_fn is None else activation_fn(y)
    scopes.add_to_collections([*(output_collections or ()), GraphKeys.ACTIVATIONS], y)
    return y


legacy_relu, legacy_linear = (
    functools.partial(legacy_fully_connected, activation_fn=each) for each in (nn.relu, None)
)


@add_arg_scope
def bias_add(
    inputs: Any,
    activation_fn: Any = None,
    initializer: Any = ZEROS,
    regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
    scope: Any = None,
) -> Any:
    arguments = dict(locals())
    layout = common.layout(data_format, "NHWC", "NCHW")
    with common.plain_scope(arguments, "BiasAdd") as opened:
        inputs = convert_to_tensor(inputs)
        depth = utils.channel_dimension(inputs.shape, layout, min_rank=2)
        if data_format == "NCHW" and inputs.shape.ndims != 4:
            raise ValueError("Data format NCHW only supports 4D Tensor")
        biases = common.add_variable(
            arguments,
            "biases",
            [depth],
            inputs.dtype.base_dtype,
            initializer=initializer,
            regularizer=regularizer,
        )
        return common.finish(arguments, opened, nn.bias_add(inputs, biases, data_format))


def _chain(inputs: Any, layer: Any, each_args: Any, kwargs: dict[str, Any], default_name: str) -> Any:
    scope = kwargs.pop("scope", None)
    with state.variable_scope(scope, default_name, [inputs]):
        outputs = convert_to_tensor(inputs)
        named = layer if hasattr(layer, "__name__") else getattr(layer, "func", None)
        stem = getattr(named, "__name__", default_name.lower()) if scope is None else scope
        for number, args in enumerate(each_args, 1):
            outputs = layer(outputs, *args, scope=f"{stem}_{number}", **kwargs)
        return outputs


def repeat(inputs: Any, repetitions: int, layer: Any, *args: Any, **kwargs: Any) -> Any:
    """Applies `layer` again and again, in the scopes `scope/scope_1`, `scope/scope_2` and so on."""
    return _chain(inputs, layer, [args] * repetitions, kwargs, "Repeat")


def stack(inputs: Any, layer: Any, stack_args: Any, **kwargs: Any) -> Any:
    """Like `repeat`, with one entry of `stack_args` for each application."""
    if not isinstance(stack_args, list | tuple):
        raise ValueError("stack_args need to be a list or tuple")
    each_args = [args if isinstance(args, list | tuple) else [args] for args in stack_args]
    return _chain(inputs, layer, each_args, kwargs, "Stack")
