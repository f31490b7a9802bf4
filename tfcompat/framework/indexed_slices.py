"""Some rows of a larger tensor: the gradient of a gather."""

from __future__ import annotations

from typing import Any, NamedTuple

from tfcompat.framework.composite import CompositeTensor
from tfcompat.framework.conversion import register_tensor_conversion_function
from tfcompat.framework.emit import raw
from tfcompat.framework.tensor import TensorLike
from tfcompat.framework.tensor_spec import PartsSpec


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
    def _type_spec(self) -> PartsSpec:
        parts = [self.values, self.indices] + ([] if self.dense_shape is None else [self.dense_shape])
        return PartsSpec.of(IndexedSlices, ("values", "indices", "dense_shape"), parts)

    def consumers(self) -> list[Any]:
        return self.values.consumers()

    def __neg__(self) -> IndexedSlices:
        return IndexedSlices(-self.values, self.indices, self.dense_shape)

    def __str__(self) -> str:
        shape = "" if self.dense_shape is None else f", dense_shape={self.dense_shape}"
        return f"IndexedSlices(indices={self.indices}, values={self.values}{shape})"


def _to_dense(value: IndexedSlices, dtype: Any = None, name: str | None = None, as_ref: bool = False) -> Any:
    if value.dense_shape is None:
        raise ValueError(f"Tensor conversion requested for IndexedSlices without dense_shape: {value}")
    return raw.UnsortedSegmentSum(value.values, value.indices, value.dense_shape[0], name=name)


register_tensor_conversion_function(IndexedSlices, _to_dense)
