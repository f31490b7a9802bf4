"""Transposed convolutions, and the gradients of convolutions as public functions."""

from __future__ import annotations

from collections.abc import Sized
from typing import Any

import numpy as np

from tfcompat.builders import array
from tfcompat.builders.arguments import renamed
from tfcompat.builders.nn.convolutions import UNIT_2D, UNIT_3D, conv2d_attrs
from tfcompat.builders.nn.windows import OneRow, format_for, per_axis
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.tensor import is_tensor


def conv2d_backprop_input(
    input_sizes: Any,
    filter: Any = None,
    out_backprop: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: Any = UNIT_2D,
    name: str | None = None,
    filters: Any = None,
) -> Any:
    attrs = conv2d_attrs(strides, padding, use_cudnn_on_gpu, data_format, dilations)
    filter = renamed(filter=filter, filters=filters)
    return raw.Conv2DBackpropInput(input_sizes, filter, out_backprop, name=name, **attrs)


def conv2d_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: Any,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: Any = UNIT_2D,
    name: str | None = None,
) -> Any:
    attrs = conv2d_attrs(strides, padding, use_cudnn_on_gpu, data_format, dilations)
    return raw.Conv2DBackpropFilter(input, filter_sizes, out_backprop, name=name, **attrs)


def conv3d_backprop_filter_v2(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: str,
    data_format: str = "NDHWC",
    dilations: Any = UNIT_3D,
    name: str | None = None,
) -> Any:
    attrs = {"strides": strides, "padding": padding, "data_format": data_format, "dilations": dilations}
    return raw.Conv3DBackpropFilterV2(input, filter_sizes, out_backprop, name=name, **attrs)


def depthwise_conv2d_native_backprop_input(
    input_sizes: Any,
    filter: Any,
    out_backprop: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    dilations: Any = UNIT_2D,
    name: str | None = None,
) -> Any:
    attrs = {"strides": strides, "padding": padding, "data_format": data_format, "dilations": dilations}
    return raw.DepthwiseConv2dNativeBackpropInput(input_sizes, filter, out_backprop, name=name, **attrs)


def depthwise_conv2d_native_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    dilations: Any = UNIT_2D,
    name: str | None = None,
) -> Any:
    attrs = {"strides": strides, "padding": padding, "data_format": data_format, "dilations": dilations}
    return raw.DepthwiseConv2dNativeBackpropFilter(input, filter_sizes, out_backprop, name=name, **attrs)


def conv1d_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: str = "SAME",
    data_format: str | None = "NWC",
    dilations: Any = None,
    name: str | None = None,
) -> Any:
    with name_scope(name, "conv1d_transpose", [input, filters, output_shape]) as scope:
        row = OneRow(data_format)
        image, filters = row.image(input), array.expand_dims(filters, 0)
        sizes = output_shape if is_tensor(output_shape) else list(output_shape)
        result = conv2d_transpose(
            image,
            filters,
            array.concat([sizes[: row.axis], [1], sizes[row.axis :]], 0),
            row.steps(strides, "strides"),
            padding,
            row.data_format,
            scope,
            dilations=row.steps(dilations, "dilations"),
        )
        return row.sequence(result)


def conv2d_transpose(
    value: Any = None,
    filter: Any = None,
    output_shape: Any = None,
    strides: Any = None,
    padding: Any = "SAME",
    data_format: str | None = "NHWC",
    name: str | None = None,
    input: Any = None,
    filters: Any = None,
    dilations: Any = None,
) -> Any:
    """The filter is [height, width, output channels, input channels]."""
    value, filter = renamed(input=input, value=value), renamed(filters=filters, filter=filter)
    attrs = conv2d_attrs(strides, padding, True, data_format, dilations)
    return raw.Conv2DBackpropInput(output_shape, filter, value, name=name or "conv2d_transpose", **attrs)


def conv3d_transpose(
    value: Any,
    filter: Any = None,
    output_shape: Any = None,
    strides: Any = None,
    padding: str = "SAME",
    data_format: str | None = "NDHWC",
    name: str | None = None,
    input: Any = None,
    filters: Any = None,
    dilations: Any = None,
) -> Any:
    return raw.Conv3DBackpropInputV2(
        output_shape,
        renamed(filters=filters, filter=filter),
        renamed(input=input, value=value),
        strides=per_axis(strides, 3, data_format, "strides"),
        padding=padding,
        data_format=format_for(3, data_format),
        dilations=per_axis(dilations, 3, data_format, "dilations"),
        name=name or "conv3d_transpose",
    )


def conv_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: str = "SAME",
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Any:
    """The length of `output_shape` tells the number of dimensions."""
    if is_tensor(output_shape):
        rank = output_shape.shape.with_rank(1).as_list()[0]
    else:
        rank = len(output_shape) if isinstance(output_shape, Sized) else None
    if rank not in (3, 4, 5):
        raise ValueError(f"output_shape must be of length 3, 4 or 5 but was {rank}.")
    build: Any = (conv1d_transpose, conv2d_transpose, conv3d_transpose)[rank - 3]
    with name_scope(name, "conv_transpose", [input, filters, output_shape]) as scope:
        return build(
            input, filters, output_shape, strides, padding, data_format, dilations=dilations, name=scope
        )


def atrous_conv2d_transpose(
    value: Any, filters: Any, output_shape: Any, rate: int, padding: str, name: str | None = None
) -> Any:
    with name_scope(name, "atrous_conv2d_transpose", [value, filters, output_shape]):
        value, filters = convert_to_tensor(value, name="value"), convert_to_tensor(filters, name="filters")
        if rate < 1:
            raise ValueError(f"rate {rate} cannot be less than one")
        if padding not in ("SAME", "VALID"):
            raise ValueError(f"padding must be either VALID or SAME: {padding}")
        depth = filters.shape.with_rank(4)[3]
        if not value.shape.with_rank(4)[3:].is_compatible_with([depth]):
            raise ValueError(
                f"value's input channels does not match the filter's: {value.shape}, {filters.shape}"
            )
        sizes = convert_to_tensor(output_shape, dtypes.int32, "output_shape")
        if not sizes.shape.is_compatible_with([4]):
            raise ValueError(f"output_shape must have shape (4,), got {sizes.shape}")
        if isinstance(output_shape, list | tuple | np.ndarray) and not is_tensor(output_shape[3]):
            if not filters.shape.with_rank(4)[2:3].is_compatible_with([output_shape[3]]):
                raise ValueError(f"output_shape {output_shape} does not match the filter's output channels")
        return raw.Conv2DBackpropInput(
            sizes, filters, value, strides=[1, 1, 1, 1], padding=padding, dilations=[1, rate, rate, 1]
        )
