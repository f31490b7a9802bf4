"""Helpers for static shapes that old libraries import from TensorFlow's internals."""

from __future__ import annotations

from typing import Any

from tfcompat.framework import specs
from tfcompat.framework.shapes import TensorShape, as_dimension, as_shape
from tfcompat.framework.tensor import Tensor
from tfcompat.framework.text import as_str


def has_fully_defined_shape(tensor: Any) -> bool:
    return tensor.shape.is_fully_defined()


def rank(tensor: Any) -> int | None:
    return tensor._rank() if isinstance(tensor, Tensor) else None


def broadcast_shape(shape_x: Any, shape_y: Any) -> TensorShape:
    try:
        return TensorShape.of(specs.broadcast(as_shape(shape_x).sizes, as_shape(shape_y).sizes))
    except specs.ShapeError:
        raise ValueError(f"Incompatible shapes for broadcasting: {shape_x} and {shape_y}") from None


def is_broadcast_compatible(shape_x: Any, shape_y: Any) -> bool:
    try:
        return broadcast_shape(shape_x, shape_y).ndims is not None
    except ValueError:
        return False


def get_conv_output_size(input_size: Any, filter_size: Any, strides: Any, padding_type: Any) -> Any:
    padding = as_str(padding_type)
    if padding not in ("VALID", "SAME"):
        raise ValueError(f"Invalid padding: {padding_type!r}")

    def one(size: int | None, window: int | None, stride: int) -> int | None:
        if size is not None and window is not None and window > size:
            raise ValueError(f"Filter must not be larger than the input: {filter_size} and {input_size}")
        if size is None or (window is None and padding == "VALID"):
            return None
        return (size - (window if padding == "VALID" and window else 1)) // stride + 1

    rows = zip(input_size, filter_size, strides, strict=True)
    return tuple(one(as_dimension(n).value, as_dimension(k).value, int(s)) for n, k, s in rows)


def get2d_conv_output_size(
    input_height: Any,
    input_width: Any,
    filter_height: Any,
    filter_width: Any,
    row_stride: Any,
    col_stride: Any,
    padding_type: Any,
) -> Any:
    return get_conv_output_size(
        (input_height, input_width), (filter_height, filter_width), (row_stride, col_stride), padding_type
    )
