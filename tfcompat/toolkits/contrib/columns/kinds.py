"""The columns. A model orders them by `key`, so their class names and fields decide a checkpoint's layout."""

from __future__ import annotations

import itertools
from collections import namedtuple
from typing import Any

import numpy as np

from tfcompat.builders import array, initializers, lookup, math, sparse, strings
from tfcompat.builders.nn.embeddings import safe_embedding_lookup_sparse
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import constant
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.pipelines.parsing import FixedLenFeature, VarLenFeature
from tfcompat.toolkits.contrib.columns import hashing
from tfcompat.toolkits.contrib.framework.restoring import init_from_checkpoint
from tfcompat.toolkits.contrib.framework.variables import model_variable
from tfcompat.toolkits.feature_columns.base import (
    Bags,
    CategoricalColumn,
    Column,
    DenseColumn,
    Features,
    check_at_least,
    with_values,
)
from tfcompat.toolkits.feature_columns.embeddings import IndicatorColumn
from tfcompat.toolkits.feature_columns.numeric import BucketizedColumn


class _FeatureColumn(Column):
    config = property(lambda self: self.parse_example_spec)

    @property
    def key(self: Any) -> str:
        shown = (f"{name}={value}" for name, value in zip(self._fields, self) if not callable(value))
        return f"{type(self).__name__}({', '.join(shown)})"


def restore(column: Any, variable: Any) -> None:
    if getattr(column, "ckpt_to_load_from", None) is not None:
        target = variable if hasattr(variable, "initializer") else list(variable)
        init_from_checkpoint(column.ckpt_to_load_from, {column.tensor_name_in_ckpt: target})


def _check_checkpoint(checkpoint: Any, tensor_name: Any) -> None:
    if (checkpoint is None) != (tensor_name is None):
        raise ValueError("Must specify both `ckpt_to_load_from` and `tensor_name_in_ckpt` or none of them.")


class _RealValuedColumn(
    _FeatureColumn,
    DenseColumn,
    namedtuple("_RealValuedColumn", "column_name dimension default_value dtype normalizer"),
):
    name = property(lambda self: self.column_name)
    normalizer_fn = property(lambda self: self.normalizer)
    shape = property(lambda self: (self.dimension,))
    variable_shape = property(lambda self: TensorShape([self.dimension]))

    @property
    def parse_example_spec(self) -> dict[str, Any]:
        default = None if self.default_value is None else list(self.default_value)
        return {self.column_name: FixedLenFeature([self.dimension], self.dtype, default)}

    def transform(self, features: Features) -> Any:
        value = features.get(self.column_name)
        if isinstance(value, SparseTensor):
            raise ValueError(f"A real-valued column needs a Tensor, but {self.name} is a SparseTensor.")
        return math.cast(self.normalizer(value) if self.normalizer else value, dtypes.float32)


def real_valued_column(
    column_name: str,
    dimension: int = 1,
    default_value: Any = None,
    dtype: Any = dtypes.float32,
    normalizer: Any = None,
) -> Any:
    if not isinstance(dimension, int):
        raise TypeError(f"dimension must be an integer. dimension: {dimension}, column_name: {column_name}")
    check_at_least(1, dimension=dimension)
    if not (dtype.is_integer or dtype.is_floating):
        raise ValueError(f"dtype must be convertible to float. dtype: {dtype}, column_name: {column_name}")
    if default_value is not None:
        values = np.asarray(default_value)
        if values.dtype.kind not in ("biuf" if dtype.is_floating else "biu"):
            raise TypeError(f"default_value must be compatible with dtype {dtype}, but is {default_value!r}.")
        if values.ndim and values.shape != (dimension,):
            raise ValueError(f"The length of default_value must be equal to dimension, in {column_name}.")
        default_value = tuple(map(float if dtype.is_floating else int, np.broadcast_to(values, dimension)))
    return _RealValuedColumn(column_name, dimension, default_value, dtype, normalizer)


class _BucketizedColumn(_FeatureColumn, BucketizedColumn):
    combiner = "sum"
    length = property(lambda self: len(self.boundaries) + 1)


def bucketized_column(source_column: Any, boundaries: Any) -> Any:
    if not isinstance(source_column, _RealValuedColumn):
        raise TypeError(f"source_column must be an instance of _RealValuedColumn. Given: {source_column}")
    is_list = isinstance(boundaries, list | tuple) and boundaries
    if not is_list or any(low > high for low, high in itertools.pairwise(boundaries)):
        raise ValueError(f"boundaries must be a sorted list that is not empty. Given: {boundaries!r}")
    return _BucketizedColumn(source_column, tuple(dict.fromkeys(boundaries)))


class _Ids(_FeatureColumn, CategoricalColumn):
    combiner: Any
    length = property(lambda self: self.num_buckets)


_SparseIdLookupConfig = namedtuple(
    "_SparseIdLookupConfig", "vocabulary_file keys num_oov_buckets vocab_size default_value"
)


class _SparseColumn(
    _Ids, namedtuple("_SparseColumn", "column_name is_integerized bucket_size lookup_config combiner dtype")
):
    name = property(lambda self: self.column_name)
    parse_example_spec = property(lambda self: {self.column_name: VarLenFeature(self.dtype)})

    @property
    def num_buckets(self) -> int:
        return self.bucket_size or self.lookup_config.vocab_size + self.lookup_config.num_oov_buckets

    def ids(self, given: SparseTensor) -> SparseTensor:
        raise NotImplementedError

    def transform(self, features: Features) -> Any:
        return self.ids(features.sparse(self.column_name))


class _SparseColumnIntegerized(_SparseColumn):
    def ids(self, given: SparseTensor) -> SparseTensor:
        return with_values(given, math.floormod(math.cast(given.values, dtypes.int64), self.bucket_size))


class _SparseColumnHashed(_SparseColumn):
    hash_keys: Any = None

    def ids(self, given: SparseTensor) -> SparseTensor:
        text = strings.as_string(given.values) if self.dtype.is_integer else given.values
        if not self.hash_keys:
            return with_values(given, strings.string_to_hash_bucket_fast(text, self.bucket_size))
        hashes = [strings.string_to_hash_bucket_strong(text, self.bucket_size, key) for key in self.hash_keys]
        return sparse.sparse_concat(1, [with_values(given, each) for each in hashes])


class _SparseColumnKeys(_SparseColumn):
    def ids(self, given: SparseTensor) -> SparseTensor:
        words = constant(self.lookup_config.keys, self.dtype)
        table = lookup.index_table_from_tensor(
            words, 0, self.lookup_config.default_value, dtype=self.dtype, name="lookup"
        )
        return with_values(given, table.lookup(given.values))


class _SparseColumnVocabulary(_SparseColumn):
    def ids(self, given: SparseTensor) -> SparseTensor:
        path, _, spare, size, default = self.lookup_config
        table = lookup.index_table_from_file(path, spare, size, default, name=f"{self.name}_lookup")
        text = strings.as_string(given.values) if self.dtype.is_integer else given.values
        return with_values(given, table.lookup(text))


def _sparse(kind: Any, name: str, size: int | None, config: Any, combiner: str, dtype: Any) -> Any:
    is_integerized = kind is _SparseColumnIntegerized
    if not (dtype.is_integer or (dtype == dtypes.string and not is_integerized)):
        allowed = "integer" if is_integerized else "string or integer"
        raise ValueError(f"dtype must be {allowed}. dtype: {dtype}, column_name: {name}")
    check_at_least(1, **({"vocab_size": config.vocab_size} if config else {"bucket_size": size}))
    return kind(name, is_integerized, size, config, combiner, dtype)


def sparse_column_with_integerized_feature(
    column_name: str, bucket_size: int, combiner: str = "sum", dtype: Any = dtypes.int64
) -> Any:
    return _sparse(_SparseColumnIntegerized, column_name, bucket_size, None, combiner, dtype)


def sparse_column_with_hash_bucket(
    column_name: str,
    hash_bucket_size: int,
    combiner: str = "sum",
    dtype: Any = dtypes.string,
    hash_keys: Any = None,
) -> Any:
    column = _sparse(_SparseColumnHashed, column_name, hash_bucket_size, None, combiner, dtype)
    if hash_keys is not None and not (
        isinstance(hash_keys, list) and hash_keys and np.shape(hash_keys)[1:] == (2,)
    ):
        raise ValueError(f"hash_keys must be a non-empty list of pairs of integers. Given: {hash_keys}")
    column.hash_keys = hash_keys
    return column


def sparse_column_with_keys(
    column_name: str, keys: Any, default_value: int = -1, combiner: str = "sum", dtype: Any = dtypes.string
) -> Any:
    if dtype not in (dtypes.string, dtypes.int64):
        raise TypeError(f"Only string and int64 are supported as keys, not {dtype.name}.")
    config = _SparseIdLookupConfig(None, tuple(keys), 0, len(keys), default_value)
    return _sparse(_SparseColumnKeys, column_name, None, config, combiner, dtype)


def sparse_column_with_vocabulary_file(
    column_name: str,
    vocabulary_file: Any,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: int = -1,
    combiner: str = "sum",
    dtype: Any = dtypes.string,
) -> Any:
    config = _SparseIdLookupConfig(vocabulary_file, None, num_oov_buckets, vocab_size, default_value)
    return _sparse(_SparseColumnVocabulary, column_name, None, config, combiner, dtype)


class _WeightedSparseColumn(
    _Ids, namedtuple("_WeightedSparseColumn", "sparse_id_column weight_column_name dtype")
):
    name = property(lambda self: f"{self.sparse_id_column.name}_weighted_by_{self.weight_column_name}")
    num_buckets = property(lambda self: self.sparse_id_column.num_buckets)
    combiner = property(lambda self: self.sparse_id_column.combiner)

    @property
    def parse_example_spec(self) -> dict[str, Any]:
        return self.sparse_id_column.config | {self.weight_column_name: VarLenFeature(self.dtype)}

    def transform(self, features: Features) -> Any:
        weights = math.cast(features.get(self.weight_column_name), dtypes.float32)
        return features.get(self.sparse_id_column), Features({"weights": weights}).sparse("weights")

    def bags(self, features: Features) -> Bags:
        return Bags(*features.get(self))


def weighted_sparse_column(
    sparse_id_column: Any, weight_column_name: str, dtype: Any = dtypes.float32
) -> Any:
    if not (dtype.is_integer or dtype.is_floating):
        raise ValueError(f"dtype is not convertible to float. Given {dtype}")
    return _WeightedSparseColumn(sparse_id_column, weight_column_name, dtype)


class _CrossedColumn(
    _Ids,
    namedtuple(
        "_CrossedColumn", "columns hash_bucket_size hash_key combiner ckpt_to_load_from tensor_name_in_ckpt"
    ),
):
    name = property(lambda self: "_X_".join(column.name for column in self.columns))
    num_buckets = property(lambda self: self.hash_bucket_size)

    @property
    def parse_example_spec(self) -> dict[str, Any]:
        return {key: feature for column in self.columns for key, feature in column.config.items()}

    def _parts(self, features: Features) -> list[Any]:
        """Sparse columns are crossed by their features, not by their ids."""
        parts = []
        for column in self.columns:
            if isinstance(column, _CrossedColumn):
                parts += column._parts(features)
            elif isinstance(column, _SparseColumn):
                parts.append(features.get(column.name))
            else:
                parts.append(column.bags(features).id_tensor)
        return parts

    def transform(self, features: Features) -> Any:
        return hashing.sparse_feature_cross(
            self._parts(features), True, self.hash_bucket_size, "cross", self.hash_key
        )


def crossed_column(
    columns: Any,
    hash_bucket_size: int,
    combiner: str = "sum",
    ckpt_to_load_from: Any = None,
    tensor_name_in_ckpt: str | None = None,
    hash_key: int | None = None,
) -> Any:
    for column in columns:
        if not isinstance(column, _SparseColumn | _CrossedColumn | _BucketizedColumn):
            raise TypeError(
                f"columns must be a set of _SparseColumn, _CrossedColumn, or _BucketizedColumn: {column}"
            )
    check_at_least(2, columns=len(columns), hash_bucket_size=hash_bucket_size)
    _check_checkpoint(ckpt_to_load_from, tensor_name_in_ckpt)
    ordered = tuple(sorted(columns, key=lambda column: column.name))
    return _CrossedColumn(
        ordered, hash_bucket_size, hash_key, combiner, ckpt_to_load_from, tensor_name_in_ckpt
    )


class _OfIds(_FeatureColumn, DenseColumn):
    length = property(lambda self: self.sparse_id_column.length)
    parse_example_spec = property(lambda self: self.sparse_id_column.config)

    def transform(self: Any, features: Features) -> Any:
        return features.get(self.sparse_id_column)


class _OneHotColumn(_OfIds, namedtuple("_OneHotColumn", "sparse_id_column")):
    name = property(lambda self: f"{self.sparse_id_column.name}_one_hot")
    variable_shape = property(lambda self: TensorShape([self.length]))

    def dense(self, features: Features, collections: list[str], trainable: bool) -> Any:
        return IndicatorColumn(self.sparse_id_column).transform(features)


def one_hot_column(sparse_id_column: Any) -> Any:
    return _OneHotColumn(sparse_id_column)


class _EmbeddingColumn(
    _OfIds,
    namedtuple(
        "_EmbeddingColumn",
        "sparse_id_column dimension combiner initializer ckpt_to_load_from tensor_name_in_ckpt"
        " shared_embedding_name shared_vocab_size max_norm trainable",
    ),
):
    variable_shape = property(lambda self: TensorShape([self.dimension]))

    @property
    def name(self) -> str:
        return f"{self.sparse_id_column.name}{'_shared' if self.shared_embedding_name else ''}_embedding"

    def _table(self, collections: list[str], trainable: bool) -> Any:
        shared, shape = self.shared_embedding_name, [self.sparse_id_column.num_buckets, self.dimension]
        key = f"SHARED_EMBEDDING_COLLECTION_{(shared or '').upper()}"
        if shared and (tables := scopes.get_collection(key)):
            if tables[0].get_shape().as_list() != shape:
                raise ValueError(
                    f"The embedding variable with name {shared} already exists, with another shape."
                )
            return tables[0]
        trainable = trainable and self.trainable
        table = model_variable(
            shared or "weights", shape, dtypes.float32, self.initializer, None, trainable, collections
        )
        if shared:
            scopes.add_to_collection(key, table)
        restore(self, table)
        return table

    def dense(self, features: Features, collections: list[str], trainable: bool) -> Any:
        ids, weights = self.sparse_id_column.bags(features)
        table = self._table(collections, trainable)
        return safe_embedding_lookup_sparse(table, ids, weights, self.combiner, max_norm=self.max_norm)


def embedding_column(
    sparse_id_column: Any,
    dimension: int,
    combiner: str = "mean",
    initializer: Any = None,
    ckpt_to_load_from: Any = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: Any = None,
    trainable: bool = True,
) -> Any:
    if initializer is not None and not callable(initializer):
        raise ValueError(f"initializer must be callable if specified. Embedding of: {sparse_id_column.name}")
    _check_checkpoint(ckpt_to_load_from, tensor_name_in_ckpt)
    initializer = initializer or initializers.TruncatedNormal(stddev=sparse_id_column.length**-0.5)
    source = ckpt_to_load_from, tensor_name_in_ckpt
    return _EmbeddingColumn(
        sparse_id_column, dimension, combiner, initializer, *source, None, None, max_norm, trainable
    )


def shared_embedding_columns(
    sparse_id_columns: Any,
    dimension: int,
    combiner: str = "mean",
    shared_embedding_name: str | None = None,
    initializer: Any = None,
    ckpt_to_load_from: Any = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: Any = None,
    trainable: bool = True,
) -> tuple[Any, ...]:
    if not isinstance(sparse_id_columns, list | tuple):
        raise TypeError(
            f"sparse_id_columns must be a non-string sequence (ex: list or tuple): {sparse_id_columns}"
        )
    if not all(isinstance(column, _SparseColumn | _WeightedSparseColumn) for column in sparse_id_columns):
        raise TypeError("Elements of sparse_id_columns must be _SparseColumn or _WeightedSparseColumn.")
    if len({column.length for column in sparse_id_columns}) != 1:
        raise ValueError("The input sparse_id_columns must be at least one, and compatible in size.")
    names = sorted(column.name for column in sparse_id_columns)
    names[3:] = [f"plus_{len(names) - 3}_others"] if len(names) > 3 else []
    shared = shared_embedding_name or ("_".join([*names, "shared_embedding"]) if names[1:] else None)
    options = dimension, combiner, initializer, ckpt_to_load_from, tensor_name_in_ckpt, max_norm, trainable
    size = sparse_id_columns[0].length if names[1:] else None
    return tuple(
        embedding_column(column, *options)._replace(shared_embedding_name=shared, shared_vocab_size=size)
        for column in sparse_id_columns
    )


class _ScatteredEmbeddingColumn(
    _FeatureColumn,
    DenseColumn,
    namedtuple("_ScatteredEmbeddingColumn", "column_name size dimension hash_key combiner initializer"),
):
    name = property(lambda self: f"{self.column_name}_scattered_embedding")
    variable_shape = property(lambda self: TensorShape([self.dimension]))
    parse_example_spec = property(lambda self: {self.column_name: VarLenFeature(dtypes.string)})

    def transform(self, features: Features) -> Any:
        return features.get(self.column_name)

    def dense(self, features: Features, collections: list[str], trainable: bool) -> Any:
        values = features.get(self)
        table = model_variable(
            "weights", [self.size], dtypes.float32, self.initializer, None, trainable, collections
        )
        rows = sparse.sparse_reshape(values, [-1, values.dense_shape[-1]])
        found = hashing.scattered_embedding_lookup_sparse(
            table, rows, self.dimension, self.combiner, hash_key=self.hash_key
        )
        return array.reshape(found, array.concat([values.dense_shape[:-1], [self.dimension]], 0))


def scattered_embedding_column(
    column_name: str,
    size: int,
    dimension: int,
    hash_key: int,
    combiner: str = "mean",
    initializer: Any = None,
) -> Any:
    check_at_least(1, size=size, dimension=dimension)
    if combiner not in ("mean", "sqrtn", "sum"):
        raise ValueError(f"Combiner must be one of 'mean', 'sqrtn' or 'sum'. column_name: {column_name}")
    initializer = initializer or initializers.TruncatedNormal(stddev=0.1)
    return _ScatteredEmbeddingColumn(column_name, size, dimension, hash_key, combiner, initializer)
