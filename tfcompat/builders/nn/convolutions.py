"""Convolutions in one to three dimensions, and their morphological counterparts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import array
from tfcompat.builders.arguments import renamed
from tfcompat.builders.nn.atrous import SpaceToBatch, with_space_to_batch
from tfcompat.builders.nn.windows import OneRow, format_for, per_axis, spatial_axes, spatial_steps
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import as_shape

UNIT_2D, UNIT_3D = [1, 1, 1, 1], [1, 1, 1, 1, 1]


def conv2d_attrs(
    strides: Any, padding: Any, use_cudnn_on_gpu: bool | None, data_format: str | None, dilations: Any
) -> dict[str, Any]:
    """`padding` is a name, or a [before, after] pair for each of the four axes."""
    explicit: list[int] = []
    if isinstance(padding, list | tuple):
        if len(padding) != 4 or not all(
            isinstance(pair, list | tuple) and len(pair) == 2 for pair in padding
        ):
            raise ValueError(
                f"When padding is a list, it must hold four lists of size 2. Got padding: {padding}"
            )
        padding, explicit = "EXPLICIT", [amount for pair in padding for amount in pair]
    elif padding == "EXPLICIT":
        raise ValueError("'EXPLICIT' is not a valid value for the padding parameter. Pass a list of pairs.")
    return {
        "strides": per_axis(strides, 2, data_format, "strides"),
        "padding": padding,
        "use_cudnn_on_gpu": use_cudnn_on_gpu,
        "explicit_paddings": explicit,
        "data_format": data_format,
        "dilations": per_axis(dilations, 2, data_format, "dilations"),
    }


def conv1d(
    value: Any = None,
    filters: Any = None,
    stride: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool | None = None,
    data_format: str | None = None,
    name: str | None = None,
    input: Any = None,
    dilations: Any = None,
) -> Any:
    value = renamed(input=input, value=value)
    with name_scope(name, "conv1d", [value, filters]) as scope:
        row = OneRow(data_format)
        strides, dilations = row.steps(stride, "stride"), row.steps(dilations, "dilations")
        image, filters = row.image(value), array.expand_dims(filters, 0)
        result = conv2d(image, filters, strides, padding, use_cudnn_on_gpu, row.data_format, dilations, scope)
        return row.sequence(result)


def conv2d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool | None = True,
    data_format: str | None = "NHWC",
    dilations: Any = UNIT_2D,
    name: str | None = None,
    filters: Any = None,
) -> Any:
    """A filter with fewer input channels than `input` makes a grouped convolution."""
    attrs = conv2d_attrs(strides, padding, use_cudnn_on_gpu, data_format, dilations)
    return raw.Conv2D(input, renamed(filters=filters, filter=filter), name=name, **attrs)


def conv3d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    data_format: str | None = "NDHWC",
    dilations: Any = UNIT_3D,
    name: str | None = None,
    filters: Any = None,
) -> Any:
    return raw.Conv3D(
        input,
        renamed(filters=filters, filter=filter),
        strides=per_axis(strides, 3, data_format, "strides"),
        padding=padding,
        data_format=data_format,
        dilations=per_axis(dilations, 3, data_format, "dilations"),
        name=name,
    )


_BY_RANK: dict[int, Callable[..., Any]] = {1: conv1d, 2: conv2d, 3: conv3d}


def _spatial_rank(input_shape: Any, filter_shape: Any) -> int:
    ranks = {as_shape(input_shape).ndims, as_shape(filter_shape).ndims} - {None}
    if len(ranks) != 1:
        raise ValueError(
            f"input and filter must have one known rank, got shapes {input_shape} and {filter_shape}"
        )
    return (ranks.pop() or 0) - 2


class Convolution:
    """A convolution whose settings are checked once; layers call it with their input and kernel."""

    def __init__(
        self,
        input_shape: Any,
        filter_shape: Any,
        padding: Any,
        strides: Any = None,
        dilation_rate: Any = None,
        name: str | None = None,
        data_format: str | None = None,
    ) -> None:
        self.input_shape, self.filter_shape = as_shape(input_shape), as_shape(filter_shape)
        self._rank = rank = _spatial_rank(self.input_shape, self.filter_shape)
        self.data_format, self.padding, self.name = format_for(rank, data_format), padding, name
        depth = self.input_shape.with_rank(rank + 2).as_list()[self.data_format.index("C")]
        inner = self.filter_shape.with_rank(rank + 2).as_list()[rank]
        if depth and inner and depth % inner:
            raise ValueError(f"number of input channels does not match the filter's, {depth} != {inner}")
        self.strides, self.dilation_rate = spatial_steps(rank, strides, dilation_rate)
        self._dilate = SpaceToBatch(
            self.input_shape, self.dilation_rate, padding, self.filter_shape, data_format=self.data_format
        )

    def __call__(self, inp: Any, filter: Any) -> Any:
        def convolve(x: Any) -> Any:
            padding, build = self._dilate.padding, _BY_RANK[self._rank]
            return build(x, filter, self.strides, padding, data_format=self.data_format, name=self.name)

        return self._dilate(convolve, convert_to_tensor(inp), filter)


def convolution(
    input: Any,
    filter: Any,
    padding: Any,
    strides: Any = None,
    dilation_rate: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    filters: Any = None,
    dilations: Any = None,
) -> Any:
    """The rank of `input` or of `filter` tells the number of dimensions."""
    filter, rates = (
        renamed(filters=filters, filter=filter),
        renamed(dilations=dilations, dilation_rate=dilation_rate),
    )
    with name_scope(name, "convolution", [input, filter]) as scope:
        input = convert_to_tensor(input, name="input")
        filter = convert_to_tensor(filter, name="filter", preferred_dtype=input.dtype)
        rank = _spatial_rank(input.shape, filter.shape)
        data_format = format_for(rank, data_format)
        strides = per_axis(strides, rank, data_format, "strides")
        rates = per_axis(rates, rank, data_format, "dilations")
        if all(rate == 1 for rate in rates):
            return _BY_RANK[rank](input, filter, strides, padding, data_format=data_format, name=scope)
        strides, rates = (
            [steps[axis] for axis in spatial_axes(rank, data_format)] for steps in (strides, rates)
        )
        return Convolution(input.shape, filter.shape, padding, strides, rates, scope, data_format)(
            input, filter
        )


def atrous_conv2d(value: Any, filters: Any, rate: Any, padding: str, name: str | None = None) -> Any:
    return convolution(value, filters, padding, dilation_rate=rate, name=name)


def depthwise_conv2d_native(
    input: Any,
    filter: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    dilations: Any = UNIT_2D,
    name: str | None = None,
) -> Any:
    return raw.DepthwiseConv2dNative(
        input,
        filter,
        strides=strides,
        padding=padding,
        data_format=data_format,
        dilations=dilations,
        name=name,
    )


def _depthwise(
    x: Any, filter: Any, strides: Any, padding: str, rate: Any, name: str, data_format: Any
) -> Any:
    def convolve(blocks: Any, _: int, inner_padding: str) -> Any:
        return depthwise_conv2d_native(blocks, filter, strides, inner_padding, data_format, name=name)

    rate = [1, 1] if rate is None else rate
    return with_space_to_batch(x, rate, padding, convolve, array.shape(filter), data_format=data_format)


def depthwise_conv2d(
    input: Any,
    filter: Any,
    strides: Any,
    padding: str,
    rate: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Any:
    """The filter is [height, width, channels, multiplier]."""
    with name_scope(name, "depthwise", [input, filter]) as scope:
        input, filter = (
            convert_to_tensor(input, name="tensor_in"),
            convert_to_tensor(filter, name="filter_in"),
        )
        rate = renamed(dilations=dilations, rate=rate)
        return _depthwise(input, filter, strides, padding, rate, scope, data_format)


def separable_conv2d(
    input: Any,
    depthwise_filter: Any,
    pointwise_filter: Any,
    strides: Any,
    padding: str,
    rate: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Any:
    with name_scope(name, "separable_conv2d", [input, depthwise_filter, pointwise_filter]) as scope:
        input = convert_to_tensor(input, name="tensor_in")
        depthwise_filter = convert_to_tensor(depthwise_filter, name="depthwise_filter")
        pointwise_filter = convert_to_tensor(pointwise_filter, name="pointwise_filter")
        pointwise_filter.shape.assert_is_compatible_with([1, 1, None, None])
        rate = renamed(dilations=dilations, rate=rate)
        spread = _depthwise(input, depthwise_filter, strides, padding, rate, "depthwise", data_format)
        return conv2d(spread, pointwise_filter, 1, "VALID", data_format=data_format, name=scope)


def dilation2d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    rates: Any = None,
    padding: Any = None,
    name: str | None = None,
    filters: Any = None,
    dilations: Any = None,
) -> Any:
    filter, rates = renamed(filters=filters, filter=filter), renamed(dilations=dilations, rates=rates)
    return raw.Dilation2D(input, filter, strides=strides, rates=rates, padding=padding, name=name)


def erosion2d(
    value: Any, kernel: Any, strides: Any, rates: Any, padding: str, name: str | None = None
) -> Any:
    with name_scope(name, "erosion2d", [value, kernel]) as scope:
        return raw.Neg(
            dilation2d(raw.Neg(value), array.reverse(kernel, [0, 1]), strides, rates, padding, scope)
        )
