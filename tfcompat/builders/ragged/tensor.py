"""The RaggedTensor class. Its operators and indexing are added by `dispatching`."""

from __future__ import annotations

import itertools
from typing import Any, NoReturn

import numpy as np

from tfcompat.builders import array, math
from tfcompat.builders.ragged import partitions
from tfcompat.builders.ragged.partitions import as_indices, checked, count
from tfcompat.builders.ragged.value import RaggedTensorValue
from tfcompat.framework import dtypes
from tfcompat.framework.composite import CompositeTensor
from tfcompat.framework.conversion import convert, register_tensor_conversion_function
from tfcompat.framework.emit import raw
from tfcompat.framework.locations import user_location
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape, as_shape
from tfcompat.framework.sparse_tensor import SparseTensor, convert_to_tensor_or_sparse_tensor
from tfcompat.framework.static_values import constant_value
from tfcompat.framework.tensor import EagerTensor
from tfcompat.runtime.fetches import register_session_run_conversion_functions

Name = str | None


class RaggedTensor(CompositeTensor):
    """Row `i` is `values[row_splits[i]:row_splits[i + 1]]`. The values may be ragged in their turn."""

    __array_priority__ = 100
    is_tensor_like = True

    def __init__(self, values: Any, row_splits: Any, uniform: Any = None, internal: bool = False) -> None:
        if not internal:
            raise ValueError("RaggedTensor's constructor is private; use a factory such as from_row_lengths.")
        self._values, self._row_splits, self._uniform = values, row_splits, uniform

    @classmethod
    def from_row_splits(cls, values: Any, row_splits: Any, name: Name = None, validate: bool = True) -> Any:
        with name_scope(name, "RaggedFromRowSplits"):
            values, splits = _settled(values, row_splits, "row_splits")
            if splits.sizes == (0,):
                raise ValueError("row_splits may not be empty.")
            if validate:
                ends = raw.Equal(splits[0], 0) & raw.Equal(splits[-1], rows_of(values, splits.dtype))
                splits = checked(
                    splits,
                    ends & math.reduce_all(splits[1:] >= splits[:-1]),
                    "Arguments do not form a valid RaggedTensor: the rows must start at 0, be in order and"
                    " end with the last value",
                )
            return make(values, splits)

    @classmethod
    def from_row_lengths(cls, values: Any, row_lengths: Any, name: Name = None, validate: bool = True) -> Any:
        values, lengths = _settled(values, row_lengths, "row_lengths")
        return cls.from_row_splits(values, partitions.splits_from_lengths(lengths), name, validate)

    @classmethod
    def from_row_starts(cls, values: Any, row_starts: Any, name: Name = None, validate: bool = True) -> Any:
        values, starts = _settled(values, row_starts, "row_starts")
        splits = array.concat([starts, [rows_of(values, starts.dtype)]], 0)
        return cls.from_row_splits(values, splits, name, validate)

    @classmethod
    def from_row_limits(cls, values: Any, row_limits: Any, name: Name = None, validate: bool = True) -> Any:
        values, limits = _settled(values, row_limits, "row_limits")
        return cls.from_row_splits(values, array.pad(limits, [[1, 0]]), name, validate)

    @classmethod
    def from_value_rowids(
        cls, values: Any, value_rowids: Any, nrows: Any = None, name: Name = None, validate: bool = True
    ) -> Any:
        values, ids = _settled(values, value_rowids, "value_rowids")
        if nrows is not None and (rows := constant_value(convert(nrows))) is not None:
            known = constant_value(ids)
            if rows < 0 or (known is not None and known.size and rows <= known[-1]):
                raise ValueError(f"Expected nrows >= 0 and nrows >= value_rowids[-1] + 1; got nrows={rows}")
        if validate:
            ids = checked(ids, ids[1:] >= ids[:-1], "value_rowids must be sorted")
        return cls.from_row_splits(values, partitions.segment_ids_to_row_splits(ids, nrows), name, validate)

    @classmethod
    def from_uniform_row_length(
        cls, values: Any, uniform_row_length: Any, nrows: Any = None, validate: bool = True, name: Name = None
    ) -> Any:
        values = convert_to_tensor_or_ragged_tensor(values)
        length = convert(uniform_row_length, preferred_dtype=dtypes.int64)
        length.shape.assert_has_rank(0)
        dtype = values.row_splits.dtype if is_ragged(values) else length.dtype
        length = math.cast(length, dtype)
        rows = rows_of(values, dtype) // math.maximum(length, 1) if nrows is None else math.cast(nrows, dtype)
        splits = partitions.uniform_splits(length, rows)
        return make(values, cls.from_row_splits(values, splits, name, validate).row_splits, length)

    @classmethod
    def from_nested_row_splits(
        cls, flat_values: Any, nested_row_splits: Any, name: Name = None, validate: bool = True
    ) -> Any:
        for splits in _levels(nested_row_splits):
            flat_values = cls.from_row_splits(flat_values, splits, name, validate)
        return flat_values

    @classmethod
    def from_nested_row_lengths(
        cls, flat_values: Any, nested_row_lengths: Any, name: Name = None, validate: bool = True
    ) -> Any:
        for lengths in _levels(nested_row_lengths):
            flat_values = cls.from_row_lengths(flat_values, lengths, name, validate)
        return flat_values

    @classmethod
    def from_nested_value_rowids(
        cls,
        flat_values: Any,
        nested_value_rowids: Any,
        nested_nrows: Any = None,
        name: Name = None,
        validate: bool = True,
    ) -> Any:
        levels = _levels(nested_value_rowids)
        counts = [None] * len(levels) if nested_nrows is None else _levels(nested_nrows)
        if len(counts) != len(levels):
            raise ValueError("nested_nrows must have the same length as nested_value_rowids")
        for ids, rows in zip(levels, counts, strict=True):
            flat_values = cls.from_value_rowids(flat_values, ids, rows, name, validate)
        return flat_values

    @classmethod
    def from_tensor(
        cls,
        tensor: Any,
        lengths: Any = None,
        padding: Any = None,
        ragged_rank: int = 1,
        name: Name = None,
        row_splits_dtype: Any = dtypes.int64,
    ) -> Any:
        from tfcompat.builders.ragged import padded

        with name_scope(name, "RaggedFromTensor"):
            return padded.from_tensor(convert(tensor), lengths, padding, ragged_rank, row_splits_dtype)

    @classmethod
    def from_sparse(cls, st_input: Any, name: Name = None, row_splits_dtype: Any = dtypes.int64) -> Any:
        sparse = convert_to_tensor_or_sparse_tensor(st_input)
        if not isinstance(sparse, SparseTensor):
            raise TypeError(f"Expected a SparseTensor, got {type(st_input).__name__}")
        if sparse.shape.ndims not in (2, None):
            raise ValueError("rank(st_input) must be 2")
        ids = math.cast(sparse.indices[:, 0], row_splits_dtype)
        rows = sparse.shape[:1].as_list()[0] if sparse.shape.ndims else None
        result = cls.from_value_rowids(
            sparse.values, ids, sparse.dense_shape[0] if rows is None else rows, name
        )
        in_place = raw.Equal(math.cast(result._columns(), dtypes.int64), sparse.indices[:, 1])
        return result.with_values(checked(result.values, in_place, "SparseTensor is not right-ragged"))

    @property
    def values(self) -> Any:
        return self._values

    @property
    def row_splits(self) -> Any:
        return self._row_splits

    @property
    def uniform_row_length(self) -> Any:
        return self._uniform

    @property
    def dtype(self) -> Any:
        return self._values.dtype

    @property
    def flat_values(self) -> Any:
        return self._nested()[-1].values

    @property
    def ragged_rank(self) -> int:
        return len(self._nested())

    @property
    def nested_row_splits(self) -> tuple[Any, ...]:
        return tuple(level.row_splits for level in self._nested())

    @property
    def shape(self) -> TensorShape:
        (splits,) = self._row_splits.sizes or (None,)
        length = None if self._uniform is None else constant_value(self._uniform)
        outer = TensorShape([None if splits is None else splits - 1, None if length is None else int(length)])
        return outer.concatenate(self._values.shape[1:])

    @property
    def _type_spec(self) -> Any:
        from tfcompat.builders.ragged.specs import RaggedTensorSpec

        return RaggedTensorSpec(self.shape, self.dtype, self.ragged_rank, self._row_splits.dtype)

    def _shape_invariant_to_type_spec(self, shape: Any) -> Any:
        return type(self._type_spec)(shape, self.dtype, self.ragged_rank, self._row_splits.dtype)

    def _nested(self) -> list[RaggedTensor]:
        return [self, *(self._values._nested() if is_ragged(self._values) else ())]

    def _columns(self) -> Any:
        """The place of each value within its row."""
        places = math.range(rows_of(self._values, self._row_splits.dtype))
        return places - array.gather(self._row_splits, self.value_rowids())

    def get_shape(self) -> TensorShape:
        return self.shape

    def set_shape(self, shape: Any) -> None:
        shape = as_shape(shape)
        self.shape.assert_is_compatible_with(shape)
        if shape.sizes is None:
            return
        if shape.sizes[0] is not None:
            self._row_splits.set_shape([shape.sizes[0] + 1])
        if shape.sizes[1] is not None and self.shape.as_list()[1] is None:
            self._uniform = convert(shape.sizes[1], self._row_splits.dtype)
            fits = raw.Equal(self.row_lengths(), self._uniform)
            self._row_splits = checked(self._row_splits, fits, f"The rows do not have the shape {shape}")
        self._values.set_shape([None, *shape.sizes[2:]])

    def nrows(self, out_type: Any = None, name: Name = None) -> Any:
        return count(self._row_splits, out_type or self._row_splits.dtype) - 1

    def row_starts(self, name: Name = None) -> Any:
        return self._row_splits[:-1]

    def row_limits(self, name: Name = None) -> Any:
        return self._row_splits[1:]

    def row_lengths(self, axis: int = 1, name: Name = None) -> Any:
        axis = 1 if axis == 1 else positive_axis(axis, self.shape.ndims)
        if axis <= 1:
            return self._row_splits[1:] - self._row_splits[:-1] if axis else self.nrows()
        if is_ragged(self._values):
            return self.with_values(self._values.row_lengths(axis - 1))
        shape = array.shape(self._values, out_type=self._row_splits.dtype)
        return self.with_values(array.fill(shape[: axis - 1], shape[axis - 1]))

    def value_rowids(self, name: Name = None) -> Any:
        return partitions.row_ids(self._row_splits, rows_of(self._values, self._row_splits.dtype))

    def nested_row_lengths(self, name: Name = None) -> tuple[Any, ...]:
        return tuple(level.row_lengths() for level in self._nested())

    def nested_value_rowids(self, name: Name = None) -> tuple[Any, ...]:
        return tuple(level.value_rowids() for level in self._nested())

    def _width(self) -> Any:
        return (
            math.maximum(math.reduce_max(self.row_lengths()), 0) if self._uniform is None else self._uniform
        )

    def bounding_shape(self, axis: Any = None, name: Name = None, out_type: Any = None) -> Any:
        inner = array.shape(self.flat_values, out_type=self._row_splits.dtype)[1:]
        sizes = array.concat([[self.nrows(), *[level._width() for level in self._nested()]], inner], 0)
        sizes = math.cast(sizes, out_type or sizes.dtype)
        if isinstance(axis, int):
            return sizes[axis]
        return sizes if axis is None else array.gather(sizes, axis)

    def with_values(self, new_values: Any) -> RaggedTensor:
        values = convert_to_tensor_or_ragged_tensor(new_values)
        values.shape.with_rank_at_least(1)
        self._values.shape[:1].assert_is_compatible_with(values.shape[:1])
        return make(values, self._row_splits, self._uniform)

    def with_flat_values(self, new_values: Any) -> RaggedTensor:
        inner = self._values
        return self.with_values(inner.with_flat_values(new_values) if is_ragged(inner) else new_values)

    def with_row_splits_dtype(self, dtype: Any) -> RaggedTensor:
        dtype = dtypes.as_dtype(dtype)
        if dtype not in (dtypes.int32, dtypes.int64):
            raise ValueError("dtype must be int32 or int64")
        if dtype is self._row_splits.dtype:
            return self
        uniform = None if self._uniform is None else math.cast(self._uniform, dtype)
        return make(self._values, math.cast(self._row_splits, dtype), uniform)

    def merge_dims(self, outer_axis: int, inner_axis: int) -> Any:
        outer, inner = (positive_axis(axis, self.shape.ndims) for axis in (outer_axis, inner_axis))
        if outer > inner:
            raise ValueError(
                f"Expected outer_axis ({outer}) to be less than or equal to inner_axis ({inner})"
            )
        merged: Any = self
        for _ in range(outer, inner):
            merged = _merge_with_next(merged, outer)
        return merged

    def to_tensor(self, default_value: Any = None, name: Name = None, shape: Any = None) -> Any:
        from tfcompat.builders.ragged import padded

        with name_scope(name, "RaggedToTensor"):
            return padded.to_tensor(self, default_value, shape)

    def to_sparse(self, name: Name = None) -> SparseTensor:
        with name_scope(name, "RaggedToSparse"):
            whole = lifted(self.with_row_splits_dtype(dtypes.int64), rank_of(self) - 1)
            places = [math.range(whole.nrows())]
            for level in whole._nested():
                rows = level.value_rowids()
                places = [*[array.gather(place, rows) for place in places], level._columns()]
            return SparseTensor(array.stack(places, 1), whole.flat_values, whole.bounding_shape())

    def _value(self) -> RaggedTensorValue:
        if not all(isinstance(part, EagerTensor) for part in _parts(self)):
            raise ValueError("The value of a RaggedTensor is only at hand in eager mode. Use session.run.")
        return RaggedTensorValue.from_parts([part.numpy() for part in _parts(self)])

    def to_list(self) -> list[Any]:
        return self._value().to_list()

    def numpy(self) -> np.ndarray:
        """An object array of rows, unless they all have one length."""
        splits, values = self._value().row_splits, self._values.numpy()
        rows = [values[start:stop] for start, stop in itertools.pairwise(splits)]
        if len(set(map(len, rows))) > 1:
            return np.fromiter(rows, object, len(rows))
        return values.reshape(len(rows), len(rows[0]) if rows else 0, *values.shape[1:])

    def consumers(self) -> list[Any]:
        return self._consumers()

    def __bool__(self) -> bool:
        raise TypeError("RaggedTensor may not be used as a boolean.")

    def __repr__(self) -> str:
        if all(isinstance(part, EagerTensor) for part in _parts(self)):
            return f"<tf.RaggedTensor {self.to_list()}>"
        return f"tf.RaggedTensor(values={self._values}, row_splits={self._row_splits})"


def is_ragged(value: Any) -> bool:
    return isinstance(value, RaggedTensor | RaggedTensorValue)


def make(values: Any, splits: Any, uniform: Any = None) -> Any:
    """A ragged tensor from parts that are known to fit."""
    if is_ragged(values):
        values = values.with_row_splits_dtype(splits.dtype)
    return RaggedTensor(values, splits, uniform, internal=True)


def convert_to_tensor_or_ragged_tensor(
    value: Any, dtype: Any = None, preferred_dtype: Any = None, name: Name = None
) -> Any:
    if isinstance(value, RaggedTensorValue):
        values = convert_to_tensor_or_ragged_tensor(value.values, dtype, preferred_dtype)
        return RaggedTensor.from_row_splits(values, value.row_splits, name)
    if not isinstance(value, RaggedTensor):
        return convert(value, dtype, name, preferred_dtype=preferred_dtype)
    if dtype is not None and dtypes.as_dtype(dtype) is not value.dtype:
        raise ValueError(f"Tensor conversion requested dtype {dtype!r} for a RaggedTensor of {value.dtype!r}")
    return value


def rows_of(x: Any, dtype: Any) -> Any:
    return x.nrows(dtype) if is_ragged(x) else count(x, dtype)


def rank_of(x: Any) -> int:
    if x.shape.ndims is None:
        raise ValueError("The rank must be known when the graph is built, for this use of a ragged tensor.")
    return x.shape.ndims


def depth_of(x: Any) -> int:
    return x.ragged_rank if is_ragged(x) else 0


def positive_axis(axis: Any, rank: int | None) -> int:
    known = constant_value(convert(axis)) if not isinstance(axis, int) else axis
    if known is None:
        raise ValueError("The axis must be known when the graph is built, for a ragged tensor.")
    axis = int(known)
    if rank is None:
        if axis < 0:
            raise ValueError("axis may only be negative if the rank is statically known.")
        return axis
    if not -rank <= axis < rank:
        raise ValueError(f"axis={axis} out of bounds: expected {-rank}<=axis<{rank}")
    return axis % rank


def lifted(x: Any, depth: int, dtype: Any = dtypes.int64) -> Any:
    """The same tensor with at least `depth` axes that are described by row splits."""
    if depth <= depth_of(x):
        return x
    if is_ragged(x):
        return x.with_values(lifted(x.values, depth - 1, x.row_splits.dtype))
    x.shape.with_rank_at_least(2)
    rows, length = count(x, dtype), count(x, dtype, 1)
    values = array.reshape(x, array.concat([[rows * length], array.shape(x, out_type=dtype)[2:]], 0))
    values.set_shape(TensorShape([x.shape[:2].num_elements()]).concatenate(x.shape[2:]))
    splits = partitions.uniform_splits(length, rows)
    if x.sizes and x.sizes[0] is not None:
        splits.set_shape([x.sizes[0] + 1])
    return make(lifted(values, depth - 1, dtype), splits, length)


def _merge_with_next(x: Any, axis: int) -> Any:
    if not is_ragged(x):
        shape = array.shape(x)
        merged = array.reshape(
            x, array.concat([shape[:axis], [shape[axis] * shape[axis + 1]], shape[axis + 2 :]], 0)
        )
        sizes = [x.shape[axis : axis + 2].num_elements()]
        merged.set_shape(x.shape[:axis].concatenate(sizes).concatenate(x.shape[axis + 2 :]))
        return merged
    if axis != 1:
        return x.with_values(_merge_with_next(x.values, axis - 1)) if axis else x.values
    inner = lifted(x, 2).values
    uniform = None if x._uniform is None or inner._uniform is None else x._uniform * inner._uniform
    return make(inner.values, array.gather(inner.row_splits, x.row_splits), uniform)


def _settled(values: Any, partition: Any, name: str) -> tuple[Any, Any]:
    values = convert_to_tensor_or_ragged_tensor(values, name="values")
    values.shape.with_rank_at_least(1)
    return values, as_indices(partition, name, values.row_splits.dtype if is_ragged(values) else None)


def _levels(nested: Any) -> list[Any]:
    if not isinstance(nested, list | tuple):
        raise TypeError(f"Expected a list of tensors, one for each ragged axis, got {nested!r}")
    return list(nested)[::-1]


def _parts(x: Any) -> list[Any]:
    return [*x.nested_row_splits, x.flat_values]


def _fed(x: RaggedTensor, value: Any) -> Any:
    if not isinstance(value, RaggedTensorValue) or value.ragged_rank != x.ragged_rank:
        raise ValueError(f"Feed this RaggedTensor a RaggedTensorValue of ragged rank {x.ragged_rank}.")
    return zip(_parts(x), _parts(value), strict=True)


class NotDenseError(TypeError, ValueError):
    """TensorFlow raises one or the other, depending on the mode."""


def _refuse(value: Any, **_: Any) -> NoReturn:
    raise NotDenseError(
        "A RaggedTensor was given where only a dense tensor is supported. Use its to_tensor(), or"
        f" tf.ragged.map_flat_values.{user_location().describe('called')}"
    )


register_tensor_conversion_function((RaggedTensor, RaggedTensorValue), _refuse)
register_session_run_conversion_functions(
    RaggedTensor, lambda x: (_parts(x), RaggedTensorValue.from_parts), _fed, _parts
)
