"""The kinds of column, and the features that they read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from tfcompat.builders import array, math
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.sparse_tensor import SparseTensor, SparseTensorValue


class Column:
    """Columns are tuples of their settings, so equal ones share their work."""

    is_sequence: Any = False

    @property
    def name(self) -> str:
        raise NotImplementedError

    @property
    def parse_example_spec(self) -> dict[str, Any]:
        raise NotImplementedError

    def transform(self, features: Features) -> Any:
        raise NotImplementedError

    @property
    def _var_scope_name(self) -> str:
        return self.name

    _parse_example_spec = property(lambda self: self.parse_example_spec)


class DenseColumn(Column):
    variable_shape: Any
    _variable_shape = property(lambda self: self.variable_shape)

    def dense(self, features: Features, collections: list[str], trainable: bool) -> Any:
        return features.get(self)


class Bags(NamedTuple):
    id_tensor: SparseTensor
    weight_tensor: SparseTensor | None = None


class CategoricalColumn(Column):
    num_buckets: Any
    _num_buckets = property(lambda self: self.num_buckets)

    def bags(self, features: Features) -> Bags:
        return Bags(features.get(self))


class Features:
    """Each feature by its key and each column's transformation of it, built once."""

    def __init__(self, features: Mapping[str, Any]) -> None:
        self._given = features
        self._built: dict[Any, Any] = {}

    def get(self, key: str | Column) -> Any:
        slot = type(key), key
        if slot not in self._built:
            self._built[slot] = key.transform(self) if isinstance(key, Column) else self._raw(key)
        return self._built[slot]

    def _raw(self, key: str) -> Any:
        """Has an axis for the batch and at least one more."""
        if key not in self._given:
            raise ValueError(f"Feature {key} is not in features dictionary, which has {list(self._given)}.")
        value = self._given[key]
        if isinstance(value, SparseTensor | SparseTensorValue):
            value = SparseTensor.from_value(value)
            if value.shape.ndims != 1:
                return value
            indices = array.pad(value.indices, [[0, 0], [0, 1]])
            return SparseTensor(indices, value.values, array.concat([value.dense_shape, [1]], 0))
        value = convert_to_tensor(value)
        if value.shape.ndims == 0:
            raise ValueError(f"Feature (key: {key}) cannot have rank 0. Given: {value}")
        if value.shape.ndims is None:
            padded = array.concat([array.shape(value), [1]], 0)
            return array.reshape(value, padded[: math.maximum(array.rank(value), 2)])
        return array.expand_dims(value, -1) if value.shape.ndims == 1 else value

    def sparse(self, key: str) -> SparseTensor:
        """A dense feature loses its padding: empty strings, integers of -1 and floats of 0."""
        value = self.get(key)
        if isinstance(value, SparseTensor):
            return value
        padding = "" if value.dtype == dtypes.string else -1 if value.dtype.is_integer else 0
        places = array.where(math.not_equal(value, math.cast(constant(padding), value.dtype)))
        return SparseTensor(places, array.gather_nd(value, places), array.shape(value, out_type=dtypes.int64))


def with_values(like: SparseTensor, values: Any) -> SparseTensor:
    return SparseTensor(like.indices, values, like.dense_shape)


def sorted_columns(columns: Any) -> list[Any]:
    if isinstance(columns, dict):
        raise ValueError("Expected feature_columns to be iterable, found dict.")
    columns = [columns] if isinstance(columns, Column) or not isinstance(columns, Iterable) else list(columns)
    if not columns:
        raise ValueError("feature_columns must not be empty.")
    by_name: dict[str, Column] = {}
    for column in columns:
        if not isinstance(column, Column):
            raise ValueError(f"Items of feature_columns must be a FeatureColumn. Given: {column!r}.")
        if column.name in by_name:
            raise ValueError(f"Duplicate feature column name found for: {column} and {by_name[column.name]}.")
        by_name[column.name] = column
    return [by_name[name] for name in sorted(by_name)]


def check_key(key: Any) -> None:
    if not isinstance(key, str):
        raise ValueError(f"key must be a string. Got: type {type(key)}. Given key: {key!r}.")


def check_at_least(least: int, **counts: Any) -> None:
    for name, count in counts.items():
        if count is None or count < least:
            raise ValueError(f"Invalid {name} {count}: it must be at least {least}.")
