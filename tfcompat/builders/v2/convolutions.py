"""The convolution ops that TensorFlow 2 publishes at its root."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tfcompat.builders import array, nn
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import emit
from tfcompat.framework.scopes import name_scope


def conv(
    input: Any,
    filter: Any,
    strides: Sequence[int],
    padding: str,
    explicit_paddings: Sequence[int] = (),
    data_format: str = "CHANNELS_LAST",
    dilations: Sequence[int] = (),
    batch_dims: int = 1,
    groups: int = 1,
    name: str | None = None,
) -> Any:
    """`strides`, `dilations` and the paddings count the batch axes as one."""
    if data_format not in ("CHANNELS_FIRST", "CHANNELS_LAST"):
        raise ValueError(f"data_format must be 'CHANNELS_FIRST' or 'CHANNELS_LAST', not {data_format!r}")
    with name_scope(name, "Conv", [input, filter]):
        x = convert_to_tensor(input)
        filter, spatial = convert_to_tensor(filter, x.dtype), len(x.shape) - batch_dims - 1
        if spatial not in (2, 3):
            raise ValueError(f"The input must have 2 or 3 spatial dimensions but got {spatial}")
        is_last = data_format == "CHANNELS_LAST"
        depth, per_group = x.shape[-1 if is_last else batch_dims], filter.shape[-2]
        if None not in (depth, per_group) and depth != groups * per_group:
            raise ValueError(f"{groups} groups of {per_group} channels do not make the input's {depth}")
        batches = array.shape(x)[:batch_dims]
        x = array.reshape(x, array.concat([[-1], array.shape(x)[batch_dims:]], 0))
        if padding == "EXPLICIT":
            x, padding = array.pad(x, list(zip(explicit_paddings[::2], explicit_paddings[1::2]))), "VALID"
        axes = "DHW"[-spatial:]
        y = (nn.conv2d if spatial == 2 else nn.conv3d)(
            x,
            filter,
            list(strides),
            padding,
            data_format=f"N{axes}C" if is_last else f"NC{axes}",
            dilations=list(dilations) or [1] * (spatial + 2),
        )
        return array.reshape(y, array.concat([batches, array.shape(y)[1:]], 0))


def _backprop(op_type: str, shaped: int) -> Callable[..., Any]:
    def backprop(
        input: Any,
        filter: Any,
        out_backprop: Any,
        strides: Sequence[int],
        padding: str,
        use_cudnn_on_gpu: bool = True,
        explicit_paddings: Sequence[int] = (),
        data_format: str = "NHWC",
        dilations: Sequence[int] = (1, 1, 1, 1),
        name: str | None = None,
    ) -> Any:
        inputs = [input, filter, out_backprop]
        inputs[shaped] = array.shape(inputs[shaped])
        return emit(
            op_type,
            *inputs,
            strides=strides,
            padding=padding,
            use_cudnn_on_gpu=use_cudnn_on_gpu,
            explicit_paddings=explicit_paddings,
            data_format=data_format,
            dilations=dilations,
            name=name,
        )

    return backprop


conv2d_backprop_input_v2 = _backprop("Conv2DBackpropInput", 0)
conv2d_backprop_filter_v2 = _backprop("Conv2DBackpropFilter", 1)
