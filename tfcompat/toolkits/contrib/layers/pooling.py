"""Pooling layers."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, initializers, math, nn, state
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.scopes import name_scope
from tfcompat.models.layers import pooling
from tfcompat.toolkits.contrib.framework.arg_scopes import add_arg_scope
from tfcompat.toolkits.contrib.layers import common, utils


def _layer(kind: Any, function_name: str, default_name: str, last: str, first: str) -> Any:
    def layer(
        inputs: Any,
        kernel_size: Any,
        stride: Any = 2,
        padding: str = "VALID",
        data_format: str = last,
        outputs_collections: Any = None,
        scope: Any = None,
    ) -> Any:
        layout = common.layout(data_format, last, first)
        with name_scope(scope, default_name, [inputs]) as name:
            outputs = kind(kernel_size, stride, padding, layout, _scope=name).apply(convert_to_tensor(inputs))
            return utils.collect_named_outputs(outputs_collections, name, outputs)

    layer.__name__ = layer.__qualname__ = function_name
    return add_arg_scope(layer)


avg_pool2d = _layer(pooling.AveragePooling2D, "avg_pool2d", "AvgPool2D", "NHWC", "NCHW")
avg_pool3d = _layer(pooling.AveragePooling3D, "avg_pool3d", "AvgPool3D", "NDHWC", "NCDHW")
max_pool2d = _layer(pooling.MaxPooling2D, "max_pool2d", "MaxPool2D", "NHWC", "NCHW")
max_pool3d = _layer(pooling.MaxPooling3D, "max_pool3d", "MaxPool3D", "NDHWC", "NCDHW")


@add_arg_scope
def pool(
    inputs: Any,
    kernel_size: Any,
    pooling_type: str,
    padding: str = "VALID",
    data_format: str | None = None,
    dilation_rate: Any = 1,
    stride: Any = 1,
    outputs_collections: Any = None,
    scope: Any = None,
) -> Any:
    with name_scope(scope, f"{pooling_type.lower()}_pool", [inputs]) as name:
        inputs = convert_to_tensor(inputs)
        if (inputs.shape.ndims or 0) < 3:
            raise ValueError(f"Rank of inputs must be known and at least 3, got shape {inputs.shape}")
        window, rate, strides = (
            utils.n_positive_integers(inputs.shape.ndims - 2, each)
            for each in (kernel_size, dilation_rate, stride)
        )
        outputs = nn.pool(inputs, window, pooling_type, padding, rate, strides, name, data_format)
        return utils.collect_named_outputs(outputs_collections, name, outputs)


@add_arg_scope
def maxout(inputs: Any, num_units: int, axis: int = -1, scope: Any = None) -> Any:
    """The largest of each of `num_units` runs of channels."""
    with state.variable_scope(scope, "MaxOut", [inputs]):
        inputs = convert_to_tensor(inputs)
        sizes = inputs.shape.as_list()
        if sizes[axis] % num_units:
            raise ValueError(f"number of features({sizes[axis]}) is not a multiple of num_units({num_units})")
        # Whatever the axis, TensorFlow splits the runs off at the end.
        run, sizes[axis] = sizes[axis] // num_units, num_units
        sizes = [array.shape(inputs)[at] if size is None else size for at, size in enumerate(sizes)]
        return math.reduce_max(array.reshape(inputs, [*sizes, run]), -1)


@add_arg_scope
def spatial_softmax(
    features: Any,
    temperature: Any = None,
    name: Any = None,
    variables_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
) -> Any:
    """Each channel's expected row and column, in [-1, 1], under a softmax over its pixels."""
    arguments = dict(locals())
    layout = common.layout(data_format, "NHWC", "NCHW")
    with state.variable_scope(name, "spatial_softmax"), name_scope("spatial_softmax_op", values=[features]):
        features = convert_to_tensor(features)
        depth = utils.channel_dimension(features.shape, layout, min_rank=4)
        planes = features if data_format == "NCHW" else array.transpose(features, [0, 3, 1, 2])
        height, width = array.unstack(array.shape(planes)[2:], 2)
        grid = array.meshgrid(*(math.linspace(-1.0, 1.0, size) for size in (height, width)), indexing="ij")
        start = initializers.Constant(1.0 if temperature is None else temperature)
        temperature = common.add_variable(arguments, "temperature", (), dtypes.float32, initializer=start)
        attention = nn.softmax(array.reshape(planes, [-1, height * width]) / temperature)
        points = math.matmul(attention, array.reshape(array.stack(grid, -1), [-1, 2]))
        outputs = array.reshape(points, [-1, 2 * depth])
        outputs.set_shape([None, 2 * depth])
        return outputs
