"""Specs of the components that cross a dataset as variants, such as TensorArrays."""

from __future__ import annotations

from typing import Any

from tfcompat.builders.control.tensor_array import TensorArray
from tfcompat.framework import dtypes
from tfcompat.framework.composite import TypeSpec
from tfcompat.framework.shapes import TensorShape, as_shape
from tfcompat.framework.sparse_tensor import SparseTensorSpec
from tfcompat.framework.tensor_spec import TensorSpec


class HeldInVariant(TypeSpec):
    """A spec whose values are one scalar variant."""

    @property
    def _component_specs(self) -> TensorSpec:
        return TensorSpec([], dtypes.variant)

    def _to_legacy_output_types(self) -> Any:
        return self

    _to_legacy_output_shapes = _to_legacy_output_classes = _to_legacy_output_types


class TensorArraySpec(HeldInVariant):
    def __init__(
        self,
        element_shape: Any = None,
        dtype: Any = dtypes.float32,
        dynamic_size: Any = False,
        infer_shape: Any = True,
    ) -> None:
        self._element_shape, self._dtype = as_shape(element_shape), dtypes.as_dtype(dtype)
        self._dynamic_size, self._infer_shape = dynamic_size, infer_shape

    @staticmethod
    def from_value(value: Any) -> TensorArraySpec:
        if not isinstance(value, TensorArray):
            raise TypeError(f"Expected value to be a TensorArray, but saw: {type(value)}")
        return TensorArraySpec(value.element_shape, value.dtype, value.dynamic_size, value._infer_shape)

    @property
    def value_type(self) -> type:
        return TensorArray

    def _serialize(self) -> tuple[Any, ...]:
        return self._element_shape, self._dtype, self._dynamic_size, self._infer_shape

    def _to_components(self, value: Any) -> Any:
        return value.flow

    def _from_components(self, components: Any) -> TensorArray:
        return TensorArray(
            self._dtype,
            flow=components,
            dynamic_size=self._dynamic_size,
            infer_shape=self._infer_shape,
            element_shape=self._element_shape,
        )

    def _to_legacy_output_types(self) -> Any:
        return self._dtype

    def _to_legacy_output_shapes(self) -> TensorShape:
        """The first two sizes stand for `dynamic_size` and `infer_shape`."""
        return TensorShape([int(self._dynamic_size), int(self._infer_shape)]).concatenate(self._element_shape)

    def _to_legacy_output_classes(self) -> type:
        return TensorArray


def tensor_structure(dtype: Any, shape: Any) -> TensorSpec:
    return TensorSpec(shape, dtype)


def sparse_tensor_structure(dtype: Any, shape: Any) -> SparseTensorSpec:
    return SparseTensorSpec(shape, dtype)


def tensor_array_structure(
    dtype: Any, element_shape: Any, dynamic_size: Any, infer_shape: Any
) -> TensorArraySpec:
    return TensorArraySpec(element_shape, dtype, dynamic_size, infer_shape)
