"""`tf.strings`, whole files and lookup tables."""

from tfcompat.namespaces.table import export

_STRINGS = "builders.strings"
_HOME = "python.ops.string_ops"
export(_STRINGS, "as_string", to=f"tf strings {_HOME}")
export(_STRINGS, "as_string", to="dtypes", api=1)
export(
    _STRINGS,
    """join=string_join strip=string_strip lower=string_lower upper=string_upper format=string_format
    to_hash_bucket_fast=string_to_hash_bucket_fast
    to_hash_bucket_strong=string_to_hash_bucket_strong regex_full_match regex_replace
    unsorted_segment_join unicode_transcode unicode_decode unicode_encode unicode_split
    bytes_split""",
    to="strings",
)
export(
    _STRINGS,
    """split reduce_join substr length=string_length to_number=string_to_number
    to_hash_bucket=string_to_hash_bucket""",
    to="strings",
    api=1,
)
export(_STRINGS, "split=split_v2", to="strings", api=2)
_AT_ROOT = """string_join string_split string_strip string_to_number string_to_hash_bucket
    string_to_hash_bucket_fast string_to_hash_bucket_strong reduce_join regex_replace substr
    encode_base64 decode_base64"""
export(_STRINGS, _AT_ROOT, to=f"tf {_HOME}", api=1)
export(
    _STRINGS,
    """string_split_v2=split string_length string_lower string_upper string_format regex_full_match
    unsorted_segment_join unicode_transcode""",
    to=_HOME,
)
export(_STRINGS, "string_to_number", to="python.ops.parsing_ops")
export(_STRINGS, "encode_base64 decode_base64", to="io")
export(_STRINGS, "read_file write_file matching_files", to="io python.ops.io_ops")
export(_STRINGS, "read_file write_file matching_files", to="tf", api=1)

_LOOKUP = "builders.lookup"
_TABLES = "python.ops.lookup_ops"
export(_LOOKUP, "tables_initializer initialize_all_tables", to=f"tf {_TABLES}", api=1)
export(_LOOKUP, "tables_initializer", to="initializers", api=1)
export(_LOOKUP, "KeyValueTensorInitializer TextFileIndex TextFileInitializer", to="lookup")
export(
    _LOOKUP,
    "StaticHashTable=StaticHashTableV1 StaticVocabularyTable=StaticVocabularyTableV1",
    to="lookup",
    api=1,
)
export(_LOOKUP, "StaticHashTable StaticVocabularyTable", to="lookup", api=2)
export(_LOOKUP, "DenseHashTable", to="lookup.experimental")
export(
    _LOOKUP,
    """FastHashSpec HasherSpec StrongHashSpec IdTableWithHashBuckets InitializableLookupTableBase
    LookupInterface KeyValueTensorInitializer TableInitializerBase TextFileIdTableInitializer
    TextFileIndex TextFileInitializer TextFileStringTableInitializer MutableHashTable
    index_table_from_file index_to_string_table_from_file""",
    to=f"contrib.lookup {_TABLES}",
    api=1,
)
export(
    _LOOKUP,
    """HashTable StaticHashTable StaticHashTableV1 StaticVocabularyTable StaticVocabularyTableV1
    DenseHashTable index_table_from_tensor index_to_string_table_from_tensor""",
    to=_TABLES,
)
export(_LOOKUP, "MutableDenseHashTable=DenseHashTable", to="contrib.lookup", api=1)
export(
    "toolkits.contrib.lookup",
    """HashTable index_table_from_tensor index_to_string index_to_string_table_from_tensor
    string_to_index string_to_index_table_from_file string_to_index_table_from_tensor""",
    to="contrib.lookup",
    api=1,
)
