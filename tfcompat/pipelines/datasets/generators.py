"""Turns what a Python generator yields into elements."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import context, dtypes, specs
from tfcompat.framework.arrays import string_array
from tfcompat.framework.shapes import as_shape
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.pipelines.datasets import nest, structure


def generated_spec(output_types: Any, output_shapes: Any) -> Any:
    if output_shapes is None:
        return nest.map_structure(lambda dtype: TensorSpec(None, dtype), output_types)
    return nest.map_structure_up_to(
        output_types, lambda x, dtype: TensorSpec(as_shape(x), dtype), output_shapes, output_types
    )


def _component(value: Any, spec: TensorSpec) -> np.ndarray:
    try:
        # A copy, since generators often fill the same array again.
        array = string_array(value) if spec.dtype is dtypes.string else np.array(value, spec.dtype.numpy)
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(
            f"`generator` yielded an element that could not be converted: {value!r:.200} ({error})."
            f" The expected type was {spec.dtype.name}."
        ) from None
    if not specs.compatible(spec.shape.sizes, array.shape):
        raise ValueError(
            f"`generator` yielded an element of shape {array.shape}"
            f" where an element of shape {spec.shape} was expected."
        )
    return array


def _components(value: Any, spec: Any) -> list[Any]:
    if isinstance(spec, TensorSpec):
        return [_component(value, spec)]
    with context.eager_mode():
        value = structure.normalize_element(value)
        if not spec.is_compatible_with(found := structure.type_spec_from_value(value)):
            raise TypeError(f"`generator` yielded an element of {found} where one of {spec} was expected.")
        return [tensor.value for tensor in spec._to_tensor_list(value)]


def to_element(element_spec: Any, value: Any) -> tuple[np.ndarray, ...]:
    try:
        parts = nest.flatten_up_to(element_spec, value)
    except (TypeError, ValueError) as error:
        types = nest.map_structure(lambda spec: spec.dtype, element_spec)
        raise TypeError(
            "`generator` yielded an element that did not match the expected structure."
            f" The expected structure was {types}. {error}"
        ) from None
    return tuple(x for part, spec in zip(parts, nest.flatten(element_spec)) for x in _components(part, spec))
