"""Specs of the components that cross a dataset as variants: sparse tensors and TensorArrays."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array
from tfcompat.builders.control.tensor_array import TensorArray
from tfcompat.framework import dtypes
from tfcompat.framework.composite import BatchableTypeSpec, TypeSpec
from tfcompat.framework.conversion import constant
from tfcompat.framework.emit import raw
from tfcompat.framework.shapes import TensorShape, as_shape
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.framework.tensor_spec import TensorSpec


class SparseTensorSpec(BatchableTypeSpec):
    def __init__(self, shape: Any = None, dtype: Any = dtypes.float32) -> None:
        self.shape, self.dtype = as_shape(shape), dtypes.as_dtype(dtype)

    @classmethod
    def from_value(cls, value: Any) -> SparseTensorSpec:
        if isinstance(value, SparseTensor):
            return cls(value.shape, value.dtype)
        return cls.from_value(SparseTensor.from_value(value))

    @property
    def value_type(self) -> type:
        return SparseTensor

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        is_value = isinstance(spec_or_value, SparseTensor)
        return super().is_compatible_with(self.from_value(spec_or_value) if is_value else spec_or_value)

    def _serialize(self) -> tuple[Any, ...]:
        return self.shape, self.dtype

    @property
    def _component_specs(self) -> list[TensorSpec]:
        rank = self.shape.ndims
        return [
            TensorSpec([None, rank], dtypes.int64),
            TensorSpec([None], self.dtype),
            TensorSpec([rank], dtypes.int64),
        ]

    def _to_components(self, value: Any) -> list[Any]:
        value = value if isinstance(value, SparseTensor) else SparseTensor.from_value(value)
        return [value.indices, value.values, value.dense_shape]

    def _from_components(self, components: Any) -> SparseTensor:
        return SparseTensor(*components)

    @property
    def _flat_tensor_specs(self) -> list[TensorSpec]:
        return [TensorSpec(None, dtypes.variant)]  # Each batching adds an axis before the three parts.

    def _to_tensor_list(self, value: Any) -> list[Any]:
        return [raw.SerializeSparse(*self._to_components(value), out_type=dtypes.variant)]

    def _to_batched_tensor_list(self, value: Any) -> list[Any]:
        self._unbatch()
        return [raw.SerializeManySparse(*self._to_components(value), out_type=dtypes.variant)]

    def _from_compatible_tensor_list(self, tensor_list: list[Any]) -> SparseTensor:
        indices, values, dense_shape = raw.DeserializeSparse(tensor_list[0], dtype=self.dtype)
        sizes = self.shape.sizes
        indices.set_shape([None, self.shape.ndims])
        dense_shape.set_shape([self.shape.ndims])
        if self.shape.is_fully_defined():
            dense_shape = constant(sizes, dtypes.int64)
        elif sizes is not None and any(size is not None for size in sizes):
            pairs = zip(sizes, array.unstack(dense_shape), strict=True)
            dense_shape = array.stack(
                [found if size is None else constant(size, dtypes.int64) for size, found in pairs]
            )
        return SparseTensor(indices, values, dense_shape)

    def _batch(self, batch_size: int | None) -> SparseTensorSpec:
        return SparseTensorSpec(TensorShape([batch_size]).concatenate(self.shape), self.dtype)

    def _unbatch(self) -> SparseTensorSpec:
        if self.shape.ndims == 0:
            raise ValueError("Unbatching a sparse tensor is only supported for rank >= 1")
        return SparseTensorSpec(self.shape[1:], self.dtype)

    def _to_legacy_output_types(self) -> Any:
        return self.dtype

    def _to_legacy_output_shapes(self) -> TensorShape:
        return self.shape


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
