"""Convolution layers. They default to a ReLU, and a normalizer takes the place of the bias."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, nn
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.models.layers.convolutions import Conv1D, Conv2D, Conv3D
from tfcompat.models.layers.separable import SeparableConv2D
from tfcompat.models.layers.transposed import Conv2DTranspose, Conv3DTranspose
from tfcompat.models.layers.utils import laid_out
from tfcompat.toolkits.contrib.framework.arg_scopes import add_arg_scope
from tfcompat.toolkits.contrib.layers import common, utils
from tfcompat.toolkits.contrib.layers.common import XAVIER, ZEROS, Arguments

_BY_RANK = {3: Conv1D, 4: Conv2D, 5: Conv3D}


def _window(arguments: Arguments, *formats: str | None) -> Arguments:
    return {
        "filters": arguments["num_outputs"],
        "kernel_size": arguments["kernel_size"],
        "strides": arguments["stride"],
        "padding": arguments["padding"],
        "data_format": common.layout(arguments["data_format"], *formats),
    }


@add_arg_scope
def convolution(
    inputs: Any,
    num_outputs: Any,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str | None = None,
    rate: Any = 1,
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
    conv_dims: int | None = None,
) -> Any:
    arguments = dict(locals())
    window = _window(arguments, None, "NWC", "NCW", "NHWC", "NCHW", "NDHWC", "NCDHW")
    with common.layer_scope(arguments, "Conv", kernel="weights", bias="biases") as opened:
        arguments["inputs"] = convert_to_tensor(inputs)
        rank = arguments["inputs"].shape.ndims
        if conv_dims is not None and rank != conv_dims + 2:
            raise ValueError(f"Convolution expects input with rank {conv_dims + 2}, got {rank}")
        if rank not in _BY_RANK:
            raise ValueError(f"Convolution not supported for input with rank {rank}")
        return common.apply_weighted(_BY_RANK[rank], arguments, opened, dilation_rate=rate, **window)


def _of_dimensions(count: int) -> Any:
    def layer(
        inputs: Any,
        num_outputs: Any,
        kernel_size: Any,
        stride: Any = 1,
        padding: str = "SAME",
        data_format: str | None = None,
        rate: Any = 1,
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
        del arguments["count"]
        return convolution(**arguments, conv_dims=count)

    # `repeat` and `stack` name their scopes after the function.
    layer.__name__ = layer.__qualname__ = f"convolution{count}d"
    return add_arg_scope(layer)


convolution1d, convolution2d, convolution3d = map(_of_dimensions, (1, 2, 3))


def _transposed(kind: Any, arguments: Arguments, default_name: str, *formats: str) -> Any:
    with common.layer_scope(arguments, default_name, kernel="weights", bias="biases") as opened:
        return common.apply_weighted(kind, arguments, opened, **_window(arguments, *formats))


@add_arg_scope
def convolution2d_transpose(
    inputs: Any,
    num_outputs: Any,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str = "NHWC",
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
    return _transposed(Conv2DTranspose, locals(), "Conv2d_transpose", "NHWC", "NCHW")


@add_arg_scope
def convolution3d_transpose(
    inputs: Any,
    num_outputs: Any,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str = "NDHWC",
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
    return _transposed(Conv3DTranspose, locals(), "Conv3d_transpose", "NDHWC", "NCDHW")


def _add_filter(arguments: Arguments, name: str, channels: list[int], dtype: Any) -> Any:
    options = {key: arguments[f"weights_{key}"] for key in ("initializer", "regularizer")}
    shape = [*utils.two_element_tuple(arguments["kernel_size"]), *channels]
    return common.add_variable(arguments, name, shape, dtype, "weights", **options)


@add_arg_scope
def convolution2d_in_plane(
    inputs: Any,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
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
    """Applies one and the same filter to each channel."""
    arguments = dict(locals())
    with common.plain_scope(arguments, "ConvInPlane") as opened:
        inputs = convert_to_tensor(inputs)
        depth = utils.last_dimension(inputs.shape, min_rank=4)
        copies = array.tile(
            _add_filter(arguments, "weights", [1, 1], inputs.dtype.base_dtype), [1, 1, depth, 1]
        )
        outputs = nn.depthwise_conv2d(inputs, copies, [1, *utils.two_element_tuple(stride), 1], padding)
        return common.finish(arguments, opened, common.add_biases(arguments, outputs, depth))


@add_arg_scope
def separable_convolution2d(
    inputs: Any,
    num_outputs: Any,
    kernel_size: Any,
    depth_multiplier: Any = 1,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str = "NHWC",
    rate: Any = 1,
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = XAVIER,
    pointwise_initializer: Any = None,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """With `num_outputs=None` there is no pointwise step."""
    arguments = dict(locals())
    window, rate = _window(arguments, "NHWC", "NCHW"), utils.two_element_tuple(rate)
    names = {"depthwise_kernel": "depthwise_weights", "pointwise_kernel": "pointwise_weights"}
    with common.layer_scope(arguments, "SeparableConv2d", bias="biases", **names) as opened:
        if num_outputs is not None:
            if pointwise_initializer is not None:
                window["pointwise_initializer"] = pointwise_initializer
            window.update(depth_multiplier=depth_multiplier, dilation_rate=rate)
            return common.apply_weighted(SeparableConv2D, arguments, opened, tuple(names), **window)
        inputs = convert_to_tensor(inputs)
        depth = utils.channel_dimension(inputs.shape, window["data_format"], min_rank=4)
        weights = _add_filter(
            arguments, "depthwise_weights", [depth, depth_multiplier], inputs.dtype.base_dtype
        )
        strides = laid_out(1, utils.two_element_tuple(stride), 1, window["data_format"])
        outputs = nn.depthwise_conv2d(inputs, weights, strides, padding, rate=rate, data_format=data_format)
        return common.finish(
            arguments, opened, common.add_biases(arguments, outputs, depth * depth_multiplier)
        )
