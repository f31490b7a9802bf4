"""Descriptions of tensors, and of values that are made of a few named tensors."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import dtypes, specs
from tfcompat.framework.composite import BatchableTypeSpec, register_type_spec_from_value_converter
from tfcompat.framework.conversion import convert
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.tensor import EagerTensor, Tensor


class TensorSpec(BatchableTypeSpec):
    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        self.shape, self.dtype, self.name = TensorShape(shape), dtypes.as_dtype(dtype), name

    # Keras 2 changes a copy of a spec through these, to leave the batch size open or to name an input.
    _shape = property(lambda self: self.shape, lambda self, shape: setattr(self, "shape", TensorShape(shape)))
    _name = property(lambda self: self.name, lambda self, name: setattr(self, "name", name))

    @classmethod
    def from_spec(cls, spec: TensorSpec, name: str | None = None) -> TensorSpec:
        return cls(spec.shape, spec.dtype, name or spec.name)

    @classmethod
    def from_tensor(cls, tensor: Tensor, name: str | None = None) -> TensorSpec:
        if not isinstance(tensor, Tensor):
            raise ValueError(f"`tensor` should be a tf.Tensor, not {tensor!r}")
        return cls(
            tensor.shape, tensor.dtype, name or (None if isinstance(tensor, EagerTensor) else tensor.op.name)
        )

    def is_compatible_with(self, spec_or_tensor: Any) -> bool:
        return self.dtype.is_compatible_with(spec_or_tensor.dtype) and self.shape.is_compatible_with(
            spec_or_tensor.shape
        )

    @property
    def value_type(self) -> type:
        return Tensor

    @property
    def _component_specs(self) -> TensorSpec:
        return self

    def _serialize(self) -> tuple[Any, ...]:
        return self.shape, self.dtype, self.name

    def _to_components(self, value: Any) -> Tensor:
        return convert(value, self.dtype)

    def _from_components(self, components: Tensor) -> Tensor:
        return components

    def _from_compatible_tensor_list(self, tensor_list: list[Any]) -> Tensor:
        (tensor,) = tensor_list
        tensor.set_shape(self.shape)
        return tensor

    def _batch(self, batch_size: int | None) -> TensorSpec:
        return TensorSpec(TensorShape([batch_size]).concatenate(self.shape), self.dtype)

    def _unbatch(self) -> TensorSpec:
        if self.shape.ndims == 0:
            raise ValueError("Unbatching a tensor is only supported for rank >= 1")
        return TensorSpec(self.shape[1:], self.dtype)

    def _to_legacy_output_types(self) -> dtypes.DType:
        return self.dtype

    def _to_legacy_output_shapes(self) -> TensorShape:
        return self.shape

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self.shape}, dtype={self.dtype!r}, name={self.name!r})"


class BoundedTensorSpec(TensorSpec):
    """Also gives inclusive bounds, which broadcast to the shape."""

    def __init__(self, shape: Any, dtype: Any, minimum: Any, maximum: Any, name: str | None = None) -> None:
        super().__init__(shape, dtype, name)
        if minimum is None or maximum is None:
            raise ValueError("minimum and maximum must be provided, but saw None")
        self.minimum, self.maximum = (np.array(bound, self.dtype.numpy) for bound in (minimum, maximum))
        for role, bound in (("minimum", self.minimum), ("maximum", self.maximum)):
            bound.flags.writeable = False
            try:
                specs.broadcast(self.shape.sizes, bound.shape)
            except specs.ShapeError as error:
                raise ValueError(f"{role} is not compatible with shape: {error}") from None

    @classmethod
    def from_spec(cls, spec: Any, name: str | None = None) -> BoundedTensorSpec:
        dtype = dtypes.as_dtype(spec.dtype)
        bounds = getattr(spec, "minimum", dtype.min), getattr(spec, "maximum", dtype.max)
        return cls(spec.shape, dtype, *bounds, name or spec.name)

    def _serialize(self) -> tuple[Any, ...]:
        return self.shape, self.dtype, self.minimum, self.maximum, self.name

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, BoundedTensorSpec)
            and (self.shape.sizes, self.dtype) == (other.shape.sizes, other.dtype)
            and np.allclose(self.minimum, other.minimum)
            and np.allclose(self.maximum, other.maximum)
        )

    def __hash__(self) -> int:
        return hash((self.shape.sizes, self.dtype))

    def __repr__(self) -> str:
        return f"Bounded{super().__repr__()[:-1]}, minimum={self.minimum!r}, maximum={self.maximum!r})"


class NoneTensorSpec(BatchableTypeSpec):
    """Describes None, which has no tensors."""

    value_type = type(None)
    _component_specs = ()

    def _serialize(self) -> tuple[Any, ...]:
        return ()

    def _to_components(self, value: Any) -> tuple[Any, ...]:
        return ()

    def _from_components(self, components: Any) -> None:
        return None

    def _batch(self, batch_size: int | None) -> NoneTensorSpec:
        return self

    def _unbatch(self) -> NoneTensorSpec:
        return self


register_type_spec_from_value_converter(Tensor, lambda x: TensorSpec(x.shape, x.dtype.base_dtype), True)
register_type_spec_from_value_converter(np.ndarray, lambda x: TensorSpec(x.shape, x.dtype))
register_type_spec_from_value_converter(type(None), lambda _: NoneTensorSpec())
