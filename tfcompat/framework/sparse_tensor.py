"""A tensor given by its non-zero entries."""

from __future__ import annotations

from typing import Any, NamedTuple

from tfcompat.framework import dtypes
from tfcompat.framework.composite import CompositeTensor
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import emit
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.static_values import constant_value_as_shape
from tfcompat.framework.tensor import TensorLike, session_for
from tfcompat.framework.tensor_spec import PartsSpec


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
    def _type_spec(self) -> PartsSpec:
        return PartsSpec.of(
            SparseTensor, SparseTensorValue._fields, [self.indices, self.values, self.dense_shape]
        )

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
