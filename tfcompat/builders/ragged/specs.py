"""The spec by which ragged tensors cross functions, control flow and datasets."""

from __future__ import annotations

from typing import Any

from tfcompat.builders.ragged.tensor import (
    RaggedTensor,
    convert_to_tensor_or_ragged_tensor,
    depth_of,
    is_ragged,
    make,
)
from tfcompat.builders.ragged.value import RaggedTensorValue
from tfcompat.framework import dtypes
from tfcompat.framework.composite import BatchableTypeSpec, register_type_spec_from_value_converter
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.shapes import TensorShape, as_shape
from tfcompat.framework.tensor import Tensor
from tfcompat.framework.tensor_spec import TensorSpec


class RaggedTensorSpec(BatchableTypeSpec):
    """With a ragged rank of 0 it describes dense tensors that are batched into ragged ones."""

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        ragged_rank: int | None = None,
        row_splits_dtype: Any = dtypes.int64,
    ) -> None:
        self.shape, self.dtype = as_shape(shape), dtypes.as_dtype(dtype)
        self.row_splits_dtype = dtypes.as_dtype(row_splits_dtype)
        rank = self.shape.ndims
        if ragged_rank is None:
            if rank is None:
                raise ValueError("Must specify ragged_rank or a shape with a known rank.")
            ragged_rank = rank - 1
        if not isinstance(ragged_rank, int):
            raise TypeError("ragged_rank must be an int")
        if rank is not None and ragged_rank >= rank:
            raise ValueError("ragged_rank must be less than rank.")
        self.ragged_rank = ragged_rank

    @classmethod
    def from_value(cls, value: Any) -> RaggedTensorSpec:
        return cls(value.shape, value.dtype, value.ragged_rank, value.row_splits.dtype)

    @property
    def value_type(self) -> Any:
        return RaggedTensor if self.ragged_rank else Tensor

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        if not self.ragged_rank and isinstance(spec_or_value, Tensor | TensorSpec):
            return TensorSpec(self.shape, self.dtype).is_compatible_with(spec_or_value)
        return super().is_compatible_with(spec_or_value)

    def _serialize(self) -> Any:
        return self.shape, self.dtype, self.ragged_rank, self.row_splits_dtype

    @property
    def _row_lengths(self) -> tuple[int | None, ...]:
        """For each ragged axis, the length that all its rows have, if there is one."""
        return (self.shape.sizes or (None,) * (self.ragged_rank + 1))[1 : self.ragged_rank + 1]

    @property
    def _component_specs(self) -> list[Any]:
        if not self.ragged_rank:
            return [TensorSpec(self.shape, self.dtype)]
        rows = self.shape.sizes[0] if self.shape.sizes else None
        counts = [None if rows is None else rows + 1, *[None] * (self.ragged_rank - 1)]
        values = TensorSpec(TensorShape([None]).concatenate(self.shape[self.ragged_rank + 1 :]), self.dtype)
        return [values, *[TensorSpec([count], self.row_splits_dtype) for count in counts]]

    def _to_components(self, value: Any) -> list[Any]:
        return [value.flat_values, *value.nested_row_splits] if is_ragged(value) else [value]

    def _from_components(self, components: Any) -> Any:
        result, *nested_splits = components
        if not any(isinstance(part, Tensor) for part in components):
            return RaggedTensorValue.from_parts([*nested_splits, result])
        for splits, length in zip(nested_splits[::-1], self._row_lengths[::-1], strict=True):
            result = make(result, splits, None if length is None else convert(length, splits.dtype))
        return result

    @property
    def _flat_tensor_specs(self) -> list[Any]:
        return [TensorSpec(None, dtypes.variant)]

    def _encoded(self, value: Any, batched: bool) -> list[Any]:
        value = convert_to_tensor_or_ragged_tensor(value, self.dtype)
        if depth_of(value) != self.ragged_rank:
            raise ValueError(f"Expected a ragged rank of {self.ragged_rank}, got {depth_of(value)}.")
        values, *splits = self._to_components(value)
        dtype = splits[0].dtype if splits else self.row_splits_dtype
        return [raw.RaggedTensorToVariant(splits, values, batched_input=batched, Tsplits=dtype)]

    def _to_tensor_list(self, value: Any) -> list[Any]:
        return self._encoded(value, False)

    def _to_batched_tensor_list(self, value: Any) -> list[Any]:
        return self._encoded(value, True)

    def _from_compatible_tensor_list(self, tensor_list: list[Any]) -> Any:
        splits, values = raw.RaggedTensorFromVariant(
            tensor_list[0],
            input_ragged_rank=-1,
            output_ragged_rank=self.ragged_rank,
            Tvalues=self.dtype,
            Tsplits=self.row_splits_dtype,
        )
        for part, spec in zip([values, *splits], self._component_specs, strict=True):
            part.set_shape(spec.shape)
        return self._from_components([values, *splits])

    def _batch(self, batch_size: int | None) -> RaggedTensorSpec:
        shape = TensorShape([batch_size]).concatenate(self.shape)
        return RaggedTensorSpec(shape, self.dtype, self.ragged_rank + 1, self.row_splits_dtype)

    def _unbatch(self) -> RaggedTensorSpec:
        if not self.ragged_rank:
            raise ValueError("Unbatching a RaggedTensorSpec needs a ragged rank of at least 1.")
        return RaggedTensorSpec(self.shape[1:], self.dtype, self.ragged_rank - 1, self.row_splits_dtype)

    def _to_legacy_output_types(self) -> Any:
        return self.dtype

    def _to_legacy_output_shapes(self) -> Any:
        return self.shape

    def _to_legacy_output_classes(self) -> Any:
        return self


def ragged_tensor_structure(dtype: Any, shape: Any, ragged_rank: int) -> RaggedTensorSpec:
    return RaggedTensorSpec(shape, dtype, ragged_rank)


register_type_spec_from_value_converter(RaggedTensorValue, RaggedTensorSpec.from_value)
