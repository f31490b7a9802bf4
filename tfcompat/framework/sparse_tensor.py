"""A tensor given by its non-zero entries."""

from __future__ import annotations

from typing import Any, NamedTuple

from tfcompat.framework import dtypes
from tfcompat.framework.composite import BatchableTypeSpec, CompositeTensor
from tfcompat.framework.conversion import constant, convert
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape, as_shape
from tfcompat.framework.static_values import constant_value_as_shape
from tfcompat.framework.tensor import TensorLike, session_for
from tfcompat.framework.tensor_spec import TensorSpec


class SparseTensorValue(NamedTuple):
    indices: Any
    values: Any
    dense_shape: Any


class SparseTensor(TensorLike, CompositeTensor):
    _told_shape = TensorShape(None)

    def __init__(self, indices: Any, values: Any, dense_shape: Any) -> None:
        with name_scope("SparseTensor", values=[indices, values, dense_shape]):
            self.indices: Any = convert(indices, dtypes.int64, "indices")
            self.values: Any = convert(values, name="values")
            self.dense_shape: Any = convert(dense_shape, dtypes.int64, "dense_shape")
        entries = self.indices.shape.with_rank(2)
        entries[:1].assert_is_compatible_with(self.values.shape.with_rank(1))
        entries[1:].assert_is_compatible_with(self.dense_shape.shape.with_rank(1))

    @classmethod
    def from_value(cls, sparse_tensor_value: Any) -> SparseTensor:
        if not is_sparse(sparse_tensor_value):
            raise TypeError(f"Neither a SparseTensor nor SparseTensorValue: {sparse_tensor_value!r}.")
        return cls(sparse_tensor_value.indices, sparse_tensor_value.values, sparse_tensor_value.dense_shape)

    op = property(lambda self: self.values.op)
    dtype = property(lambda self: self.values.dtype)
    graph = property(lambda self: self.indices.graph)

    @property
    def shape(self) -> TensorShape:
        return constant_value_as_shape(self.dense_shape).merge_with(self._told_shape)

    def set_shape(self, shape: Any) -> None:
        self._told_shape = self.shape.merge_with(shape)

    def with_values(self, new_values: Any) -> SparseTensor:
        return SparseTensor(self.indices, new_values, self.dense_shape)

    def get_shape(self) -> TensorShape:
        return self.shape

    @property
    def _type_spec(self) -> SparseTensorSpec:
        return SparseTensorSpec(self.shape, self.dtype)

    def consumers(self) -> list[Any]:
        return list(
            dict.fromkeys(
                op for part in (self.indices, self.values, self.dense_shape) for op in part.consumers()
            )
        )

    def eval(self, feed_dict: Any = None, session: Any = None) -> SparseTensorValue:
        return session_for(self.values, session).run(self, feed_dict)

    def _with_dense(self, op_type: str, name: str, y: Any, dtype: dtypes.DType | None = None) -> SparseTensor:
        """Combines each stored value with the entry of `y` at its place, in `dtype` if that is given."""
        with name_scope(name, values=[self.values, y]) as scope:
            values, y = self.values, convert(y, self.dtype, "y")
            if dtype is not None:
                values, y = (emit("Cast", x, DstT=dtype) for x in (values, y))
            values = emit(op_type, self.indices, values, self.dense_shape, y, name=scope)
            return SparseTensor(self.indices, values, self.dense_shape)

    def __mul__(self, y: Any) -> SparseTensor:
        return self._with_dense("SparseDenseCwiseMul", "mul", y)

    __rmul__ = __mul__

    def __div__(self, y: Any) -> SparseTensor:
        return self._with_dense("SparseDenseCwiseDiv", "div", y)

    def __truediv__(self, y: Any) -> SparseTensor:
        floats = dtypes.float32 if self.dtype.size <= 2 else dtypes.float64
        return self._with_dense(
            "SparseDenseCwiseDiv", "truediv", y, floats if self.dtype.is_integer else None
        )

    def __str__(self) -> str:
        parts = (f"{name}={getattr(self, name)!s}" for name in ("indices", "values", "dense_shape"))
        return f"SparseTensor({', '.join(parts)})"

    __repr__ = __str__


def is_sparse(x: Any) -> bool:
    return isinstance(x, SparseTensor | SparseTensorValue)


def convert_to_tensor_or_sparse_tensor(value: Any, dtype: Any = None, name: str | None = None) -> Any:
    if not is_sparse(value):
        return convert(value, dtype, name)
    value = value if isinstance(value, SparseTensor) else SparseTensor.from_value(value)
    if dtype is not None and not dtypes.as_dtype(dtype).is_compatible_with(value.dtype):
        raise RuntimeError(
            f"Sparse dtype: requested = {dtypes.as_dtype(dtype).name}, actual = {value.dtype.name}"
        )
    return value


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
            pairs = zip(sizes, raw.Unpack(dense_shape, num=len(sizes), name="unstack"), strict=True)
            dense_shape = raw.Pack(
                [found if size is None else constant(size, dtypes.int64) for size, found in pairs],
                name="stack",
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
