"""Accumulators of gradients, which several threads may feed."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import math
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.shapes import as_shape
from tfcompat.pipelines.queues.queues import unique_when_eager


class ConditionalAccumulatorBase:
    def __init__(self, dtype: Any, shape: Any, accumulator_ref: Any) -> None:
        self.dtype, self._shape, self.accumulator_ref = dtype, as_shape(shape), accumulator_ref

    name = property(lambda self: self.accumulator_ref.op.name.rpartition("/")[2])

    def num_accumulated(self, name: str | None = None) -> Any:
        return raw.AccumulatorNumAccumulated(self.accumulator_ref, name=name or f"{self.name}_NumAccumulated")

    def set_global_step(self, new_global_step: Any, name: str | None = None) -> Any:
        return raw.AccumulatorSetGlobalStep(self.accumulator_ref, _int64(new_global_step), name=name)


def _int64(value: Any) -> Any:
    return math.cast(convert_to_tensor(value), dtypes.int64)


def _handle(op_type: str, dtype: Any, shape: Any, shared_name: Any, name: str, reduction_type: str) -> Any:
    shared_name = unique_when_eager(shared_name) or ""
    return emit(
        op_type,
        dtype=dtype,
        shape=as_shape(shape),
        shared_name=shared_name,
        reduction_type=reduction_type,
        name=name,
    )


class ConditionalAccumulator(ConditionalAccumulatorBase):
    def __init__(
        self,
        dtype: Any,
        shape: Any = None,
        shared_name: str | None = None,
        name: str = "conditional_accumulator",
        reduction_type: str = "MEAN",
    ) -> None:
        super().__init__(
            dtype, shape, _handle("ConditionalAccumulator", dtype, shape, shared_name, name, reduction_type)
        )

    def apply_grad(self, grad: Any, local_step: Any = 0, name: str | None = None) -> Any:
        grad = convert_to_tensor(grad, self.dtype)
        grad.shape.assert_is_compatible_with(self._shape)
        return raw.AccumulatorApplyGradient(self.accumulator_ref, _int64(local_step), grad, name=name)

    def take_grad(self, num_required: Any, name: str | None = None) -> Any:
        """Waits for that many gradients, and then begins the next step."""
        taken = raw.AccumulatorTakeGradient(self.accumulator_ref, num_required, dtype=self.dtype, name=name)
        taken.set_shape(self._shape)
        return taken


class SparseConditionalAccumulator(ConditionalAccumulatorBase):
    def __init__(
        self,
        dtype: Any,
        shape: Any = None,
        shared_name: str | None = None,
        name: str = "sparse_conditional_accumulator",
        reduction_type: str = "MEAN",
    ) -> None:
        super().__init__(
            dtype,
            shape,
            _handle("SparseConditionalAccumulator", dtype, shape, shared_name, name, reduction_type),
        )

    def apply_grad(
        self,
        grad_indices: Any,
        grad_values: Any,
        grad_shape: Any = None,
        local_step: Any = 0,
        name: str | None = None,
    ) -> Any:
        parts = (
            _int64(grad_indices),
            convert_to_tensor(grad_values, self.dtype),
            _int64([] if grad_shape is None else grad_shape),
        )
        return raw.SparseAccumulatorApplyGradient(
            self.accumulator_ref,
            _int64(local_step),
            *parts,
            has_known_shape=grad_shape is not None,
            name=name,
        )

    def apply_indexed_slices_grad(self, grad: Any, local_step: Any = 0, name: str | None = None) -> Any:
        return self.apply_grad(grad.indices, grad.values, grad.dense_shape, local_step, name)

    def take_grad(self, num_required: Any, name: str | None = None) -> Any:
        return raw.SparseAccumulatorTakeGradient(
            self.accumulator_ref, num_required, dtype=self.dtype, name=name
        )

    def take_indexed_slices_grad(self, num_required: Any, name: str | None = None) -> IndexedSlices:
        indices, values, shape = self.take_grad(num_required, name)
        return IndexedSlices(values, indices, shape)
