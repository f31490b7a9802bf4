"""Columns that turn a feature into bags of ids."""

from __future__ import annotations

from collections import namedtuple
from typing import Any

import numpy as np

from tfcompat.builders import array, checks, lookup, math, sparse, strings
from tfcompat.formats import file_io, filesystem
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import constant
from tfcompat.framework.locations import unsupported
from tfcompat.pipelines.parsing import VarLenFeature
from tfcompat.toolkits.feature_columns.base import (
    Bags,
    CategoricalColumn,
    Features,
    check_at_least,
    check_key,
    with_values,
)


def _check_dtype(key: str, dtype: dtypes.DType) -> None:
    if dtype != dtypes.string and not dtype.is_integer:
        raise ValueError(f"The dtype of column {key} must be string or integer, not {dtype.name}.")


class _OfOneFeature(CategoricalColumn):
    name = property(lambda self: self.key)
    parse_example_spec = property(lambda self: {self.key: VarLenFeature(self.dtype)})

    def ids(self: Any, values: Any) -> Any:
        raise NotImplementedError

    def transform(self: Any, features: Features) -> Any:
        given = features.sparse(self.key)
        _check_dtype(self.key, given.dtype)
        if given.dtype.is_integer != self.dtype.is_integer:
            raise ValueError(
                f"Column {self.key} has dtype {self.dtype.name}, but its feature is {given.dtype.name}."
            )
        values = math.cast(given.values, dtypes.int64) if given.dtype.is_integer else given.values
        return with_values(given, self.ids(values))


class IdentityCategoricalColumn(
    _OfOneFeature, namedtuple("IdentityCategoricalColumn", "key number_buckets default_value")
):
    dtype = dtypes.int64
    num_buckets = property(lambda self: self.number_buckets)

    def ids(self, values: Any) -> Any:
        inside = math.logical_and(values >= 0, values < self.num_buckets)
        if self.default_value is not None:
            return array.where_v2(inside, values, constant(self.default_value, dtypes.int64))
        message = f"The ids of column {self.key} must be in [0, {self.num_buckets}), but are"
        with scopes.control_dependencies([checks.Assert(math.reduce_all(inside), [message, values])]):
            return array.identity(values)


def categorical_column_with_identity(key: str, num_buckets: int, default_value: int | None = None) -> Any:
    check_key(key)
    check_at_least(1, num_buckets=num_buckets)
    if default_value is not None and not 0 <= default_value < num_buckets:
        raise ValueError(f"default_value {default_value} not in range [0, {num_buckets}), column_name {key}")
    return IdentityCategoricalColumn(key, num_buckets, default_value)


class HashedCategoricalColumn(
    _OfOneFeature, namedtuple("HashedCategoricalColumn", "key hash_bucket_size dtype")
):
    num_buckets = property(lambda self: self.hash_bucket_size)

    def ids(self, values: Any) -> Any:
        text = strings.as_string(values) if self.dtype.is_integer else values
        return strings.string_to_hash_bucket_fast(text, self.hash_bucket_size, name="lookup")


def categorical_column_with_hash_bucket(key: str, hash_bucket_size: int, dtype: Any = dtypes.string) -> Any:
    check_key(key)
    check_at_least(1, hash_bucket_size=hash_bucket_size)
    _check_dtype(key, dtype)
    return HashedCategoricalColumn(key, hash_bucket_size, dtype)


class VocabularyListCategoricalColumn(
    _OfOneFeature,
    namedtuple("VocabularyListCategoricalColumn", "key vocabulary_list dtype default_value num_oov_buckets"),
):
    num_buckets = property(lambda self: len(self.vocabulary_list) + self.num_oov_buckets)

    def ids(self, values: Any) -> Any:
        words = constant(self.vocabulary_list, values.dtype)
        table = lookup.index_table_from_tensor(
            words, self.num_oov_buckets, self.default_value, dtype=values.dtype, name=f"{self.key}_lookup"
        )
        return table.lookup(values)


class VocabularyFileCategoricalColumn(
    _OfOneFeature,
    namedtuple(
        "VocabularyFileCategoricalColumn",
        "key vocabulary_file vocabulary_size num_oov_buckets dtype default_value",
    ),
):
    num_buckets = property(lambda self: self.vocabulary_size + self.num_oov_buckets)

    def ids(self, values: Any) -> Any:
        table = lookup.index_table_from_file(
            self.vocabulary_file,
            self.num_oov_buckets,
            self.vocabulary_size,
            self.default_value,
            key_dtype=values.dtype,
            name=f"{self.key}_lookup",
        )
        return table.lookup(values)


def _check_vocabulary(key: str, dtype: dtypes.DType, num_oov_buckets: int, has_default: bool) -> None:
    check_key(key)
    _check_dtype(key, dtype)
    check_at_least(0, num_oov_buckets=num_oov_buckets or 0)
    if num_oov_buckets and has_default:
        raise ValueError(f"Can't specify both num_oov_buckets and default_value in {key}.")


def categorical_column_with_vocabulary_list(
    key: str, vocabulary_list: Any, dtype: Any = None, default_value: int = -1, num_oov_buckets: int = 0
) -> Any:
    words = () if vocabulary_list is None else tuple(vocabulary_list)
    if not words or len(set(words)) < len(words):
        raise ValueError(f"vocabulary_list of {key} must be non-empty and without duplicates: {words}")
    found = np.array(words).dtype
    own = dtypes.string if found.kind in "OSU" else dtypes.as_dtype(found)
    _check_dtype(key, own)
    if dtype is not None and dtype.is_integer != own.is_integer:
        raise ValueError(
            f"dtype {dtype.name} and vocabulary dtype {own.name} do not match, column_name: {key}"
        )
    _check_vocabulary(key, dtype or own, num_oov_buckets, default_value != -1)
    return VocabularyListCategoricalColumn(key, words, dtype or own, default_value, num_oov_buckets)


def vocabulary_file_column_v2(
    key: str,
    vocabulary_file: Any,
    vocabulary_size: int | None = None,
    dtype: Any = dtypes.string,
    default_value: int | None = None,
    num_oov_buckets: int = 0,
    file_format: str | None = None,
) -> Any:
    if file_format is not None:
        raise unsupported(f"a vocabulary file of the format {file_format!r}")
    return categorical_column_with_vocabulary_file(
        key, vocabulary_file, vocabulary_size, num_oov_buckets, default_value, dtype
    )


def categorical_column_with_vocabulary_file(
    key: str,
    vocabulary_file: Any,
    vocabulary_size: int | None = None,
    num_oov_buckets: int = 0,
    default_value: int | None = None,
    dtype: Any = dtypes.string,
) -> Any:
    _check_vocabulary(key, dtype, num_oov_buckets, default_value is not None)
    if not vocabulary_file:
        raise ValueError(f"Missing vocabulary_file in {key}.")
    path = filesystem.path_text(vocabulary_file)
    if vocabulary_size is None:
        if not file_io.file_exists(path):
            raise ValueError(f"vocabulary_file in {key} does not exist: {path}")
        with open(filesystem.local_path(path), "rb") as lines:
            vocabulary_size = sum(1 for _ in lines)
    check_at_least(1, vocabulary_size=vocabulary_size)
    default = -1 if default_value is None else default_value
    return VocabularyFileCategoricalColumn(key, path, vocabulary_size, num_oov_buckets or 0, dtype, default)


class WeightedCategoricalColumn(
    CategoricalColumn, namedtuple("WeightedCategoricalColumn", "categorical_column weight_feature_key dtype")
):
    name = property(lambda self: f"{self.categorical_column.name}_weighted_by_{self.weight_feature_key}")
    num_buckets = property(lambda self: self.categorical_column.num_buckets)

    @property
    def parse_example_spec(self) -> dict[str, Any]:
        spec = self.categorical_column.parse_example_spec
        if self.weight_feature_key in spec:
            raise ValueError(f"Parse config {spec} already exists for {self.weight_feature_key}.")
        return spec | {self.weight_feature_key: VarLenFeature(self.dtype)}

    def transform(self, features: Features) -> Bags:
        weights = features.get(self.weight_feature_key)
        if weights.dtype.base_dtype != self.dtype:
            raise ValueError(f"Bad dtype, expected {self.dtype.name}, but got {weights.dtype.name}.")
        # As floats, so that the padding is 0 for integer weights too.
        weights = Features({"weights": math.cast(weights, dtypes.float32)}).sparse("weights")
        return Bags(self.categorical_column.bags(features).id_tensor, weights)

    def bags(self, features: Features) -> Bags:
        return features.get(self)


def weighted_categorical_column(
    categorical_column: Any, weight_feature_key: str, dtype: Any = dtypes.float32
) -> Any:
    if dtype is None or not (dtype.is_integer or dtype.is_floating):
        raise ValueError(f"dtype {dtype} is not convertible to float.")
    return WeightedCategoricalColumn(categorical_column, weight_feature_key, dtype)


class CrossedColumn(CategoricalColumn, namedtuple("CrossedColumn", "keys hash_bucket_size hash_key")):
    num_buckets = property(lambda self: self.hash_bucket_size)

    def _leaves(self) -> list[Any]:
        return [
            leaf for key in self.keys for leaf in (key._leaves() if isinstance(key, CrossedColumn) else [key])
        ]

    @property
    def name(self) -> str:
        return "_X_".join(sorted(getattr(leaf, "name", leaf) for leaf in self._leaves()))

    @property
    def parse_example_spec(self) -> dict[str, Any]:
        spec: dict[str, Any] = {}
        for key in self.keys:
            spec.update(
                {key: VarLenFeature(dtypes.string)} if isinstance(key, str) else key.parse_example_spec
            )
        return spec

    def transform(self, features: Features) -> Any:
        parts = []
        for leaf in self._leaves():
            ids, weights = (features.get(leaf), None) if isinstance(leaf, str) else leaf.bags(features)
            if weights is not None:
                raise ValueError(f"crossed_column does not support weight_tensor, but {leaf.name} has one.")
            parts.append(ids)
        return sparse.sparse_cross_hashed(parts, self.hash_bucket_size, self.hash_key)


def crossed_column(keys: Any, hash_bucket_size: int, hash_key: int | None = None) -> Any:
    check_at_least(1, hash_bucket_size=hash_bucket_size)
    if not keys or len(keys) < 2:
        raise ValueError(f"keys must be a list with length > 1. Given: {keys}")
    for key in keys:
        if not isinstance(key, str | CategoricalColumn) or isinstance(key, HashedCategoricalColumn):
            raise ValueError(
                f"A key to cross must be a string or a categorical column that is not hashed: {key!r}"
            )
    return CrossedColumn(tuple(keys), hash_bucket_size, hash_key)
