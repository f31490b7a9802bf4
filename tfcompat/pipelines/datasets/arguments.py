"""Turns the arguments that datasets share into tensors."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.builders.random import seeds
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import constant, convert
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import as_shape
from tfcompat.framework.static_values import constant_value, constant_value_as_shape
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.pipelines.datasets import nest, structure


def int64(value: Any, name: str) -> Any:
    return convert(value, dtypes.int64, name)


def optional_param_to_tensor(
    argument_name: str, argument_value: Any, argument_default: Any = 0, argument_dtype: Any = dtypes.int64
) -> Any:
    return convert(
        argument_default if argument_value is None else argument_value, argument_dtype, argument_name
    )


def get_seed(seed: Any) -> tuple[Any, Any]:
    """The two seeds as tensors, since `seed` may be one. Two zeros mean "unseeded"."""
    first, second = seeds.get_seed(seed)
    first = optional_param_to_tensor("seed", first)
    if second is None:
        return first, int64(0, "seed2")
    with name_scope("seed2") as scope:
        second = convert(second, dtypes.int64)
        are_zeros = math.logical_and(math.equal(first, 0), math.equal(second, 0))
        return first, array.where(are_zeros, constant(2**31 - 1, dtypes.int64), second, name=scope)


def partial_shape_to_tensor(shape_like: Any) -> Any:
    """A vector with -1 for each unknown size."""
    try:
        sizes = as_shape(shape_like).as_list()
    except (TypeError, ValueError):
        tensor = convert(shape_like, preferred_dtype=dtypes.int64)
    else:
        return constant(np.array([-1 if size is None else size for size in sizes], np.int64))
    if tensor.shape.ndims not in (None, 1):
        raise ValueError(
            f"The given shape {shape_like} must be a 1-D tensor of tf.int64 values,"
            f" but the shape was {tensor.shape}."
        )
    if tensor.dtype.base_dtype is not dtypes.int64:
        raise TypeError(
            f"The given shape {shape_like} must be a 1-D tensor of tf.int64 values,"
            f" but the element type was {tensor.dtype.name}."
        )
    return tensor


def static_batch_size(batch_size: Any, drop_remainder: Any) -> int | None:
    size = constant_value(batch_size) if constant_value(drop_remainder) else None
    return None if size is None or np.ndim(size) or size < 0 else int(size)


def _padding_value(value: Any, dtype: dtypes.DType) -> Any:
    if value is None:
        if dtype in (dtypes.variant, dtypes.resource):
            raise TypeError(f"Unable to create padding for field of type {dtype.name}")
        value = b"" if dtype is dtypes.string else np.zeros((), dtype.numpy)
    tensor = convert(value, name="padding_value")
    if tensor.shape.ndims not in (None, 0):
        raise ValueError(f"Padding value should be a scalar, but is not: {tensor}")
    if tensor.dtype.base_dtype is not dtype:
        raise TypeError(f"Padding value tensor ({tensor}) does not match output type: {dtype}")
    return tensor


def paddings(element_spec: Any, padded_shapes: Any, padding_values: Any) -> tuple[list[Any], list[Any], Any]:
    """The tensors for each component's padded shape and padding value, and the spec of a padded element."""
    parts = nest.flatten(element_spec)
    if not all(isinstance(spec, TensorSpec) for spec in parts):
        raise TypeError(
            f"Padded batching supports only dense tensors, not {structure.legacy(element_spec, 'classes')}"
        )
    shapes = list(map(partial_shape_to_tensor, nest.flatten_up_to(element_spec, padded_shapes)))
    padded = [
        TensorSpec(constant_value_as_shape(x), spec.dtype) for x, spec in zip(shapes, parts, strict=True)
    ]
    for spec, target in zip(parts, padded, strict=True):
        have, want = spec.shape.sizes, target.shape.sizes
        if (
            have is not None
            and want is not None
            and (
                len(have) != len(want)
                or any(None not in (a, b) and a > b for a, b in zip(have, want, strict=True))
            )
        ):
            raise ValueError(
                f"The padded shape {target.shape} is not compatible with the corresponding"
                f" input component shape {spec.shape}."
            )
    given = (
        [None] * len(parts) if padding_values is None else nest.flatten_up_to(element_spec, padding_values)
    )
    values = [_padding_value(value, spec.dtype) for value, spec in zip(given, parts, strict=True)]
    return shapes, values, nest.pack_sequence_as(element_spec, padded)


def paths(value: Any) -> Any:
    """The value with each `pathlib.Path` in it as text."""
    if isinstance(value, list | tuple):
        return list(map(paths, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value
