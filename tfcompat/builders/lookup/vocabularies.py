"""Tables between the words of a vocabulary and their places in it."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math
from tfcompat.builders.lookup.buckets import FastHashSpec, IdTableWithHashBuckets
from tfcompat.builders.lookup.initializers import (
    KeyValueTensorInitializer,
    TextFileIdTableInitializer,
    TextFileIndex,
    TextFileStringTableInitializer,
)
from tfcompat.builders.lookup.static import StaticHashTableV1
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.static_values import constant_value


def _check_file(vocabulary_file: Any, vocab_size: int | None) -> None:
    if vocabulary_file is None or (isinstance(vocabulary_file, str) and not vocabulary_file):
        raise ValueError("vocabulary_file must be specified and must not be empty.")
    if vocab_size is not None and vocab_size < 1:
        path = vocabulary_file
        if not isinstance(path, str | bytes):
            path = constant_value(path)
        raise ValueError(f"vocab_size must be greater than 0, got {vocab_size}. vocabulary_file: {path}")


def _stored_dtype(key_dtype: dtypes.DType, num_oov_buckets: int) -> dtypes.DType:
    if num_oov_buckets < 0:
        raise ValueError(f"num_oov_buckets must be greater or equal than 0, got {num_oov_buckets}.")
    if not key_dtype.is_integer and key_dtype.base_dtype != dtypes.string:
        raise TypeError("Only integer and string keys are supported.")
    return dtypes.int64 if key_dtype.is_integer else dtypes.string


def _places(words: Any) -> Any:
    return math.cast(math.range(array.size(words)), dtypes.int64)


def index_table_from_file(
    vocabulary_file: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: int = -1,
    hasher_spec: Any = FastHashSpec,
    key_dtype: Any = dtypes.string,
    name: str | None = None,
    key_column_index: int = TextFileIndex.WHOLE_LINE,
    value_column_index: int = TextFileIndex.LINE_NUMBER,
    delimiter: str = "\t",
) -> Any:
    _check_file(vocabulary_file, vocab_size)
    stored = _stored_dtype(key_dtype, num_oov_buckets)
    with name_scope(name, "string_to_index"):
        with name_scope(None, "hash_table"):
            initializer = TextFileIdTableInitializer(
                vocabulary_file,
                key_column_index,
                value_column_index,
                vocab_size,
                delimiter,
                "table_init",
                stored,
            )
            table = StaticHashTableV1(initializer, default_value)
        if num_oov_buckets:
            return IdTableWithHashBuckets(table, num_oov_buckets, hasher_spec, key_dtype=key_dtype)
        return table


def index_table_from_tensor(
    vocabulary_list: Any,
    num_oov_buckets: int = 0,
    default_value: int = -1,
    hasher_spec: Any = FastHashSpec,
    dtype: Any = dtypes.string,
    name: str | None = None,
) -> Any:
    if vocabulary_list is None:
        raise ValueError("vocabulary_list must be specified.")
    stored = _stored_dtype(dtype, num_oov_buckets)
    with name_scope(name, "string_to_index"):
        words = convert(vocabulary_list)
        if words.dtype.base_dtype != dtype and not (words.dtype.is_integer and dtype.is_integer):
            raise ValueError(f"Expected a vocabulary of {dtype.name}, got {words.dtype.name}.")
        places = _places(words)
        with name_scope(None, "hash_table"):
            words = math.cast(words, stored) if stored.is_integer else words
            initializer = KeyValueTensorInitializer(words, places, stored, dtypes.int64, "table_init")
            table = StaticHashTableV1(initializer, default_value)
        if num_oov_buckets:
            return IdTableWithHashBuckets(table, num_oov_buckets, hasher_spec, key_dtype=dtype)
        return table


def index_to_string_table_from_file(
    vocabulary_file: Any,
    vocab_size: int | None = None,
    default_value: Any = "UNK",
    name: str | None = None,
    key_column_index: int = TextFileIndex.LINE_NUMBER,
    value_column_index: int = TextFileIndex.WHOLE_LINE,
    delimiter: str = "\t",
) -> Any:
    _check_file(vocabulary_file, vocab_size)
    with name_scope(name, "index_to_string"):
        initializer = TextFileStringTableInitializer(
            vocabulary_file, key_column_index, value_column_index, vocab_size, delimiter, "table_init"
        )
        return StaticHashTableV1(initializer, default_value)


def index_to_string_table_from_tensor(
    vocabulary_list: Any, default_value: Any = "UNK", name: str | None = None
) -> Any:
    if vocabulary_list is None:
        raise ValueError("vocabulary_list must be specified.")
    with name_scope(name, "index_to_string"):
        words = convert(vocabulary_list, dtypes.string)
        initializer = KeyValueTensorInitializer(
            _places(words), words, dtypes.int64, dtypes.string, "table_init"
        )
        return StaticHashTableV1(initializer, default_value)
