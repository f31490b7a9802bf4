"""Some rows of a larger tensor: the gradient of a gather."""

from __future__ import annotations

from typing import Any, NamedTuple

from tfcompat.framework import dtypes
from tfcompat.framework.composite import CompositeTensor, TypeSpec
from tfcompat.framework.conversion import register_tensor_conversion_function
from tfcompat.framework.emit import raw
from tfcompat.framework.shapes import TensorShape, as_shape
from tfcompat.framework.tensor import TensorLike
from tfcompat.framework.tensor_spec import TensorSpec


class IndexedSlicesValue(NamedTuple):
    values: Any
    indices: Any
    dense_shape: Any


class IndexedSlices(TensorLike, CompositeTensor):
    def __init__(self, values: Any, indices: Any, dense_shape: Any = None) -> None:
        self.values, self.indices, self.dense_shape = values, indices, dense_shape

    name = property(lambda self: self.values.name)
    device = property(lambda self: self.values.device)
    op = property(lambda self: self.values.op)
    dtype = property(lambda self: self.values.dtype)
    graph = property(lambda self: self.values.graph)

    @property
    def _type_spec(self) -> IndexedSlicesSpec:
        shape, indices = TensorShape([None]).concatenate(self.values.shape[1:]), self.indices
        count = indices.shape if indices.shape.ndims == 1 else None
        size_dtype = None if self.dense_shape is None else self.dense_shape.dtype
        return IndexedSlicesSpec(shape, self.dtype, indices.dtype, size_dtype, count)

    def consumers(self) -> list[Any]:
        return self.values.consumers()

    def __neg__(self) -> IndexedSlices:
        return IndexedSlices(-self.values, self.indices, self.dense_shape)

    def __str__(self) -> str:
        shape = "" if self.dense_shape is None else f", dense_shape={self.dense_shape}"
        return f"IndexedSlices(indices={self.indices}, values={self.values}{shape})"


class IndexedSlicesSpec(TypeSpec):
    value_type = IndexedSlices

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        indices_dtype: Any = dtypes.int64,
        dense_shape_dtype: Any = None,
        indices_shape: Any = None,
    ) -> None:
        self._shape, self._dtype = as_shape(shape), dtypes.as_dtype(dtype)
        self._indices = TensorSpec(as_shape(indices_shape).with_rank(1), indices_dtype)
        self._dense_shape_dtype = None if dense_shape_dtype is None else dtypes.as_dtype(dense_shape_dtype)

    def _serialize(self) -> tuple[Any, ...]:
        return self._shape, self._dtype, self._indices.dtype, self._dense_shape_dtype, self._indices.shape

    @property
    def _component_specs(self) -> tuple[TensorSpec, ...]:
        parts = TensorSpec(self._indices.shape.concatenate(self._shape[1:]), self._dtype), self._indices
        if self._dense_shape_dtype is None:
            return parts
        return *parts, TensorSpec([self._shape.ndims], self._dense_shape_dtype)

    def _to_components(self, value: Any) -> tuple[Any, ...]:
        return (value.values, value.indices, value.dense_shape)[: len(self._component_specs)]

    def _from_components(self, components: Any) -> Any:
        return IndexedSlices(*components)


def _to_dense(value: IndexedSlices, dtype: Any = None, name: str | None = None, as_ref: bool = False) -> Any:
    if value.dense_shape is None:
        raise ValueError(f"Tensor conversion requested for IndexedSlices without dense_shape: {value}")
    return raw.UnsortedSegmentSum(value.values, value.indices, value.dense_shape[0], name=name)


register_tensor_conversion_function(IndexedSlices, _to_dense)
