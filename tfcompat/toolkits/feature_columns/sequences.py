"""Columns whose features have an axis of time after that of the batch."""

from __future__ import annotations

from collections import namedtuple
from typing import Any

from tfcompat.builders import array, checks, math, sparse, state
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.pipelines.parsing import VarLenFeature
from tfcompat.toolkits.feature_columns import categorical
from tfcompat.toolkits.feature_columns.base import (
    Bags,
    CategoricalColumn,
    Column,
    DenseColumn,
    Features,
    sorted_columns,
)
from tfcompat.toolkits.feature_columns.numeric import numeric_column


def _lengths(entries: SparseTensor, per_step: int = 1) -> Any:
    """Each row ends with its last entry."""
    ends = math.unsorted_segment_max(entries.indices[:, 1] + 1, entries.indices[:, 0], entries.dense_shape[0])
    return (math.maximum(ends, 0) + (per_step - 1)) // per_step


class SequenceCategoricalColumn(
    CategoricalColumn, namedtuple("SequenceCategoricalColumn", "categorical_column")
):
    is_sequence = True
    name = property(lambda self: self.categorical_column.name)
    num_buckets = property(lambda self: self.categorical_column.num_buckets)
    parse_example_spec = property(lambda self: self.categorical_column.parse_example_spec)

    def transform(self, features: Features) -> Any:
        return features.get(self.categorical_column)

    def bags(self, features: Features) -> Bags:
        """One bag for each step."""
        ids = features.get(self)
        shape = ids.dense_shape
        return Bags(sparse.sparse_reshape(ids, [shape[0], shape[1], math.reduce_prod(shape[2:])]))


def sequence_categorical_column_with_identity(
    key: str, num_buckets: int, default_value: int | None = None
) -> Any:
    return SequenceCategoricalColumn(categorical.categorical_column_with_identity(**locals()))


def sequence_categorical_column_with_hash_bucket(
    key: str, hash_bucket_size: int, dtype: Any = dtypes.string
) -> Any:
    return SequenceCategoricalColumn(categorical.categorical_column_with_hash_bucket(**locals()))


def sequence_categorical_column_with_vocabulary_file(
    key: str,
    vocabulary_file: Any,
    vocabulary_size: int | None = None,
    num_oov_buckets: int = 0,
    default_value: int | None = None,
    dtype: Any = dtypes.string,
) -> Any:
    return SequenceCategoricalColumn(categorical.categorical_column_with_vocabulary_file(**locals()))


def sequence_categorical_column_with_vocabulary_list(
    key: str, vocabulary_list: Any, dtype: Any = None, default_value: int = -1, num_oov_buckets: int = 0
) -> Any:
    return SequenceCategoricalColumn(categorical.categorical_column_with_vocabulary_list(**locals()))


class SequenceNumericColumn(
    Column, namedtuple("SequenceNumericColumn", "key shape default_value dtype normalizer_fn")
):
    is_sequence = True
    name = property(lambda self: self.key)
    variable_shape = property(lambda self: TensorShape(self.shape))
    parse_example_spec = property(lambda self: {self.key: VarLenFeature(self.dtype)})

    def transform(self, features: Features) -> Any:
        given = features.get(self.key)
        if not isinstance(given, SparseTensor):
            raise TypeError(f"The feature {self.key} of a sequence column must be a SparseTensor.")
        return self.normalizer_fn(given) if self.normalizer_fn else given


def sequence_numeric_column(
    key: str,
    shape: Any = (1,),
    default_value: Any = 0.0,
    dtype: Any = dtypes.float32,
    normalizer_fn: Any = None,
) -> SequenceNumericColumn:
    checked = numeric_column(key, shape, None, dtype, normalizer_fn)
    return SequenceNumericColumn(key, checked.shape, default_value, dtype, normalizer_fn)


def _steps(column: Any, features: Features, collections: Any, trainable: bool) -> tuple[Any, Any]:
    width = column.variable_shape.num_elements()
    if isinstance(column, SequenceNumericColumn):
        entries = features.get(column)
        dense = sparse.sparse_tensor_to_dense(entries, column.default_value)
        lengths = _lengths(entries, width if entries.shape.ndims == 2 else 1)
    else:
        dense = column.dense(features, collections, trainable)
        lengths = _lengths(column.categorical_column.bags(features).id_tensor)
    return array.reshape(dense, [array.shape(dense)[0], -1, width]), lengths


def sequence_input_layer(
    features: Any, feature_columns: Any, weight_collections: Any = None, trainable: bool = True
) -> tuple[Any, Any]:
    """The columns side by side, as [batch, time, width], and the length of each row."""
    columns, inputs, results = sorted_columns(feature_columns), Features(features), []
    for column in columns:
        if not (column.is_sequence and isinstance(column, DenseColumn | SequenceNumericColumn)):
            raise ValueError(
                "All feature_columns must be sequence_numeric_column, or an embedding_column or"
                f" indicator_column of a sequence_categorical_column_with_*. Given: {column}"
            )
    with state.variable_scope(None, "sequence_input_layer"):
        for column in columns:
            with state.variable_scope(None, column._var_scope_name):
                results.append(_steps(column, inputs, weight_collections, trainable))
        outputs, (lengths, *others) = zip(*results)
        with scopes.control_dependencies([checks.assert_equal(lengths, other) for other in others]):
            return array.concat(list(outputs), -1), array.identity(lengths)
