"""Columns that turn bags of ids into vectors."""

from __future__ import annotations

from collections import namedtuple
from typing import Any

from tfcompat.builders import array, initializers, math, sparse, state
from tfcompat.builders.nn.embeddings import safe_embedding_lookup_sparse
from tfcompat.framework import context, dtypes, scopes
from tfcompat.framework.shapes import TensorShape
from tfcompat.toolkits.feature_columns.base import (
    CategoricalColumn,
    DenseColumn,
    Features,
    check_at_least,
    with_values,
)
from tfcompat.training.checkpoints.initializing import init_from_checkpoint

_SOURCE = "categorical_column dimension combiner initializer"
_OPTIONS = "ckpt_to_load_from tensor_name_in_ckpt max_norm trainable"


class _OfBags(DenseColumn):
    is_sequence = property(lambda self: self.categorical_column.is_sequence)
    parse_example_spec = property(lambda self: self.categorical_column.parse_example_spec)


class IndicatorColumn(_OfBags, namedtuple("IndicatorColumn", "categorical_column")):
    name = property(lambda self: f"{self.categorical_column.name}_indicator")
    variable_shape = property(lambda self: TensorShape([1, self.categorical_column.num_buckets]))

    def transform(self, features: Features) -> Any:
        ids, weights = self.categorical_column.bags(features)
        hot = array.one_hot(sparse.sparse_tensor_to_dense(ids, -1), self.categorical_column.num_buckets)
        if weights is not None:
            hot *= array.expand_dims(sparse.sparse_tensor_to_dense(with_values(ids, weights.values)), -1)
        return math.reduce_sum(hot, -2)


def _check_categorical(column: Any) -> None:
    if not isinstance(column, CategoricalColumn):
        raise ValueError(f"Expected a categorical column, but got {column!r}")


def indicator_column(categorical_column: Any) -> IndicatorColumn:
    _check_categorical(categorical_column)
    return IndicatorColumn(categorical_column)


class _Embedding(_OfBags):
    variable_shape = property(lambda self: TensorShape([self.dimension]))

    def _table(self: Any, collections: list[str], trainable: bool) -> Any:
        table = state.get_variable(
            "embedding_weights",
            (self.categorical_column.num_buckets, self.dimension),
            dtypes.float32,
            self.initializer,
            trainable=self.trainable and trainable,
            collections=collections,
        )
        if self.ckpt_to_load_from is not None:
            target = list(table) if isinstance(table, state.PartitionedVariable) else table
            init_from_checkpoint(self.ckpt_to_load_from, {self.tensor_name_in_ckpt: target})
        return table

    def dense(self: Any, features: Features, collections: list[str], trainable: bool) -> Any:
        ids, weights = self.categorical_column.bags(features)
        table, name = self._table(collections, trainable), f"{self.name}_weights"
        return safe_embedding_lookup_sparse(
            table, ids, weights, self.combiner, name=name, max_norm=self.max_norm
        )


class EmbeddingColumn(_Embedding, namedtuple("EmbeddingColumn", f"{_SOURCE} {_OPTIONS}")):  # type: ignore[misc]
    name = property(lambda self: f"{self.categorical_column.name}_embedding")


class SharedEmbeddingColumn(
    _Embedding,
    namedtuple("SharedEmbeddingColumn", f"{_SOURCE} shared_embedding_collection_name {_OPTIONS}"),  # type: ignore[misc]
):
    name = property(lambda self: f"{self.categorical_column.name}_shared_embedding")
    _var_scope_name = property(lambda self: self.shared_embedding_collection_name)

    def _table(self: Any, collections: list[str], trainable: bool) -> Any:
        key, shape = self._var_scope_name, [self.categorical_column.num_buckets, self.dimension]
        if not scopes.get_collection(key):
            scopes.add_to_collection(key, super()._table(collections, trainable))
        tables = scopes.get_collection(key)
        if [table.get_shape().as_list() for table in tables] != [shape]:
            raise ValueError(
                f"The collection {key} should hold one table of shape {shape}, but holds {tables}."
            )
        return tables[0]


def _checked_initializer(initializer: Any, dimension: int, checkpoint: Any, tensor_name: Any) -> Any:
    check_at_least(1, dimension=dimension)
    if (checkpoint is None) != (tensor_name is None):
        raise ValueError("Must specify both `ckpt_to_load_from` and `tensor_name_in_ckpt` or none of them.")
    if initializer is not None and not callable(initializer):
        raise ValueError(f"initializer must be callable if specified, but is {initializer!r}.")
    return initializer or initializers.TruncatedNormal(stddev=dimension**-0.5)


def embedding_column(
    categorical_column: Any,
    dimension: int,
    combiner: str = "mean",
    initializer: Any = None,
    ckpt_to_load_from: Any = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: Any = None,
    trainable: bool = True,
) -> Any:
    _check_categorical(categorical_column)
    initializer = _checked_initializer(initializer, dimension, ckpt_to_load_from, tensor_name_in_ckpt)
    options = ckpt_to_load_from, tensor_name_in_ckpt, max_norm, trainable
    return EmbeddingColumn._make((categorical_column, dimension, combiner, initializer, *options))


def shared_embedding_columns(
    categorical_columns: Any,
    dimension: int,
    combiner: str = "mean",
    initializer: Any = None,
    shared_embedding_collection_name: str | None = None,
    ckpt_to_load_from: Any = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: Any = None,
    trainable: bool = True,
) -> list[Any]:
    if context.executing_eagerly():
        raise RuntimeError("shared_embedding_columns are not supported when eager execution is enabled.")
    initializer = _checked_initializer(initializer, dimension, ckpt_to_load_from, tensor_name_in_ckpt)
    columns = list(categorical_columns)
    for column in columns:
        _check_categorical(column)
    if len({(type(getattr(c, "categorical_column", c)), c.num_buckets) for c in columns}) != 1:
        raise ValueError(
            f"Columns that share an embedding must have the same type and size. Given: {columns}"
        )
    key = shared_embedding_collection_name or "_".join([*sorted(c.name for c in columns), "shared_embedding"])
    options = (
        dimension,
        combiner,
        initializer,
        key,
        ckpt_to_load_from,
        tensor_name_in_ckpt,
        max_norm,
        trainable,
    )
    return [SharedEmbeddingColumn._make((column, *options)) for column in columns]
