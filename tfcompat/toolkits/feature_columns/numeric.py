"""Columns of numbers, as they are and in buckets."""

from __future__ import annotations

import collections
import itertools
from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.builders.math.elementwise import bucketize
from tfcompat.framework import dtypes
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.pipelines.parsing import FixedLenFeature
from tfcompat.toolkits.feature_columns.base import Bags, CategoricalColumn, DenseColumn, Features, check_key


class NumericColumn(
    DenseColumn, collections.namedtuple("NumericColumn", "key shape default_value dtype normalizer_fn")
):
    name = property(lambda self: self.key)
    variable_shape = property(lambda self: TensorShape(self.shape))

    @property
    def parse_example_spec(self) -> dict[str, Any]:
        return {self.key: FixedLenFeature(self.shape, self.dtype, self.default_value)}

    def transform(self, features: Features) -> Any:
        value = features.get(self.key)
        if isinstance(value, SparseTensor):
            raise ValueError(
                f"A numeric column needs a Tensor, but the feature {self.key} is a SparseTensor."
            )
        return math.cast(self.normalizer_fn(value) if self.normalizer_fn else value, dtypes.float32)


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _checked_default(key: str, value: Any, shape: tuple[int, ...], dtype: dtypes.DType) -> Any:
    values = np.asarray(value)
    if values.ndim and values.shape != shape:
        raise ValueError(f"The default_value {value} of {key} does not have the shape {shape}.")
    if values.dtype.kind not in ("biuf" if dtype.is_floating else "biu"):
        raise TypeError(f"default_value must be compatible with dtype {dtype}, but {key} has {value!r}.")
    return _tuples(values.tolist())


def numeric_column(
    key: str,
    shape: Any = (1,),
    default_value: Any = None,
    dtype: Any = dtypes.float32,
    normalizer_fn: Any = None,
) -> NumericColumn:
    check_key(key)
    shape = tuple(shape) if isinstance(shape, list | tuple) else (shape,)
    if not all(isinstance(size, int) for size in shape):
        raise TypeError(f"shape dimensions must be integer. shape: {shape}, key: {key}")
    if any(size < 1 for size in shape):
        raise ValueError(f"shape dimensions must be greater than 0. shape: {shape}, key: {key}")
    if not (dtype.is_integer or dtype.is_floating):
        raise ValueError(f"dtype must be convertible to float. dtype: {dtype}, key: {key}")
    if normalizer_fn is not None and not callable(normalizer_fn):
        raise TypeError(f"normalizer_fn must be a callable. Given: {normalizer_fn!r}")
    default = None if default_value is None else _checked_default(key, default_value, shape, dtype)
    return NumericColumn(key, shape, default, dtype, normalizer_fn)


class BucketizedColumn(
    DenseColumn, CategoricalColumn, collections.namedtuple("BucketizedColumn", "source_column boundaries")
):
    name = property(lambda self: f"{self.source_column.name}_bucketized")
    parse_example_spec = property(lambda self: self.source_column.parse_example_spec)
    variable_shape = property(lambda self: TensorShape([*self.source_column.shape, len(self.boundaries) + 1]))
    num_buckets = property(lambda self: self.variable_shape.num_elements())

    def transform(self, features: Features) -> Any:
        return bucketize(features.get(self.source_column), [float(edge) for edge in self.boundaries])

    def dense(self, features: Features, collections: list[str], trainable: bool) -> Any:
        return array.one_hot(features.get(self), len(self.boundaries) + 1)

    def bags(self, features: Features) -> Bags:
        """Each component of the source has buckets of its own."""
        (width,) = self.source_column.shape
        buckets = features.get(self)
        rows = array.shape(buckets, out_type=dtypes.int64)[0]
        places = math.range(rows * width)
        ids = math.cast(array.reshape(buckets, [-1]), dtypes.int64) + places % width * (
            len(self.boundaries) + 1
        )
        indices = array.stack([places // width, places % width], 1)
        return Bags(SparseTensor(indices, ids, array.stack([rows, width])))


def bucketized_column(source_column: NumericColumn, boundaries: Any) -> BucketizedColumn:
    if not isinstance(source_column, NumericColumn) or len(source_column.shape) > 1:
        raise ValueError(f"source_column must be a one-dimensional numeric_column. Given: {source_column!r}")
    is_list = isinstance(boundaries, list | tuple) and boundaries
    if not is_list or any(low >= high for low, high in itertools.pairwise(boundaries)):
        raise ValueError(f"boundaries must be a sorted list that is not empty. Given: {boundaries!r}")
    return BucketizedColumn(source_column, tuple(boundaries))
