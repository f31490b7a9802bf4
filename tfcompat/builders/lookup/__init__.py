"""Lookup tables, under the names of TensorFlow's `lookup_ops`."""

# ruff: noqa: F401

from tfcompat.builders.lookup.buckets import (
    FastHashSpec,
    HasherSpec,
    IdTableWithHashBuckets,
    StaticVocabularyTable,
    StaticVocabularyTableV1,
    StrongHashSpec,
)
from tfcompat.builders.lookup.initializers import (
    KeyValueTensorInitializer,
    TableInitializerBase,
    TextFileIdTableInitializer,
    TextFileIndex,
    TextFileInitializer,
    TextFileStringTableInitializer,
    initialize_all_tables,
    tables_initializer,
)
from tfcompat.builders.lookup.mutable import DenseHashTable, MutableHashTable
from tfcompat.builders.lookup.static import (
    HashTable,
    InitializableLookupTableBase,
    LookupInterface,
    StaticHashTable,
    StaticHashTableV1,
)
from tfcompat.builders.lookup.vocabularies import (
    index_table_from_file,
    index_table_from_tensor,
    index_to_string_table_from_file,
    index_to_string_table_from_tensor,
)
