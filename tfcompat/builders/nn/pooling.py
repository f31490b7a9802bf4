"""Max and average pooling in one to three dimensions."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array
from tfcompat.builders.arguments import renamed
from tfcompat.builders.nn.atrous import with_space_to_batch
from tfcompat.builders.nn.windows import OneRow, format_for, per_axis, spatial_steps
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.scopes import name_scope


def _pool(
    op_type: str,
    rank: int,
    x: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str | None,
    name: str,
) -> Any:
    """`op_type` is the op for two dimensions."""
    with name_scope(name, values=[x]) as scope:
        if op_type == "MaxPool" and isinstance(padding, list | tuple):
            x = convert_to_tensor(x)
            x, padding = array.pad(x, padding, constant_values=x.dtype.min), "VALID"
        if rank == 1:
            row = OneRow(data_format)
            steps = row.steps(ksize, "ksize"), row.steps(strides, "strides")
            return row.sequence(_pool(op_type, 2, row.image(x), *steps, padding, row.data_format, scope))
        return emit(
            op_type if rank == 2 else f"{op_type}3D",
            x,
            ksize=per_axis(ksize, rank, data_format, "ksize"),
            strides=per_axis(strides, rank, data_format, "strides"),
            padding=padding,
            data_format=format_for(rank, data_format),
            name=scope,
        )


def _pool_by_rank(
    op_type: str, x: Any, ksize: Any, strides: Any, padding: str, data_format: str | None, name: str | None
) -> Any:
    x = convert_to_tensor(x)
    rank = x.shape.ndims if x.shape.ndims is not None else len(data_format or "")
    format_for(rank - 2, data_format)
    suffix = {3: "1d" if op_type == "MaxPool" else "1D", 4: "", 5: "3D"}[rank]
    return _pool(op_type, rank - 2, x, ksize, strides, padding, data_format, name or op_type + suffix)


def max_pool(
    value: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    name: str | None = None,
    input: Any = None,
) -> Any:
    value = renamed(input=input, value=value)
    return _pool("MaxPool", 2, value, ksize, strides, padding, data_format, name or "MaxPool")


def avg_pool(
    value: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    name: str | None = None,
    input: Any = None,
) -> Any:
    """Padding is left out of the average."""
    value = renamed(input=input, value=value)
    return _pool("AvgPool", 2, value, ksize, strides, padding, data_format, name or "AvgPool")


def _fixed_rank(op_type: str, rank: int, default_format: str, default_name: str) -> Any:
    def build(
        input: Any,
        ksize: Any,
        strides: Any,
        padding: str,
        data_format: str | None = default_format,
        name: str | None = None,
    ) -> Any:
        return _pool(op_type, rank, input, ksize, strides, padding, data_format, name or default_name)

    build.__name__ = build.__qualname__ = f"{op_type[:3].lower()}_pool{rank}d"
    return build


max_pool1d = _fixed_rank("MaxPool", 1, "NWC", "MaxPool1d")
max_pool2d = _fixed_rank("MaxPool", 2, "NHWC", "MaxPool2d")
max_pool3d = _fixed_rank("MaxPool", 3, "NDHWC", "MaxPool3D")
avg_pool1d = _fixed_rank("AvgPool", 1, "NWC", "AvgPool1D")
avg_pool3d = _fixed_rank("AvgPool", 3, "NDHWC", "AvgPool3D")


def max_pool_v2(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str | None = None,
    name: str | None = None,
) -> Any:
    return _pool_by_rank("MaxPool", input, ksize, strides, padding, data_format, name)


def avg_pool_v2(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str | None = None,
    name: str | None = None,
) -> Any:
    return _pool_by_rank("AvgPool", input, ksize, strides, padding, data_format, name)


def pool(
    input: Any,
    window_shape: Any,
    pooling_type: str,
    padding: str,
    dilation_rate: Any = None,
    strides: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Any:
    """The window, strides and rates are given for the spatial axes alone."""
    rank, rates = len(window_shape), renamed(dilations=dilations, dilation_rate=dilation_rate)
    if pooling_type not in ("MAX", "AVG") or not 1 <= rank <= 3:
        raise ValueError(f"{rank}-D {pooling_type} pooling is not supported.")
    strides, rates = spatial_steps(rank, strides, rates)
    if padding == "SAME" and max(rates) > 1:
        raise ValueError("pooling with SAME padding is not implemented for dilation_rate > 1")
    if np.greater(strides, window_shape).any():
        raise ValueError(f"strides > window_shape not supported: {strides} and {list(window_shape)}")
    with name_scope(name, f"{pooling_type.lower()}_pool", [input]) as scope:
        input = convert_to_tensor(input, name="input")
        input.shape.assert_has_rank(rank + 2)

        def build(x: Any, _: int, inner_padding: str) -> Any:
            op_type = f"{pooling_type.title()}Pool"
            return _pool(op_type, rank, x, window_shape, strides, inner_padding, data_format, scope)

        return with_space_to_batch(input, rates, padding, build, window_shape, data_format=data_format)


def max_pool_with_argmax(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    Targmax: Any = None,
    name: str | None = None,
    output_dtype: Any = None,
    include_batch_in_index: bool = False,
) -> Any:
    """The indices are flat, within one image or, if asked, within the batch."""
    if data_format != "NHWC":
        raise ValueError(f"max_pool_with_argmax supports only the data format 'NHWC', got {data_format!r}")
    return raw.MaxPoolWithArgmax(
        input,
        ksize=per_axis(ksize, 2, data_format, "ksize"),
        strides=per_axis(strides, 2, data_format, "strides"),
        padding=padding,
        Targmax=renamed(output_dtype=output_dtype, Targmax=Targmax) or dtypes.int64,
        include_batch_in_index=include_batch_in_index,
        name=name,
    )


def _fractional(op_type: str, function_name: str) -> Any:
    def build(
        value: Any,
        pooling_ratio: Any,
        pseudo_random: bool = False,
        overlapping: bool = False,
        deterministic: bool = False,
        seed: int = 0,
        seed2: int = 0,
        name: str | None = None,
    ) -> Any:
        """Gives the pooled values, then the boundaries of the rows and of the columns."""
        settings = {
            "pooling_ratio": pooling_ratio,
            "pseudo_random": pseudo_random,
            "overlapping": overlapping,
        }
        return emit(
            op_type, value, deterministic=deterministic, seed=seed, seed2=seed2, name=name, **settings
        )

    build.__name__ = build.__qualname__ = function_name
    return build


fractional_max_pool = _fractional("FractionalMaxPool", "fractional_max_pool")
fractional_avg_pool = _fractional("FractionalAvgPool", "fractional_avg_pool")
