"""The functions of `tf.strings`, and those that read and write whole files."""

# ruff: noqa: F401

from tfcompat.builders.strings.conversions import (
    as_string,
    decode_base64,
    encode_base64,
    string_format,
    string_to_hash_bucket,
    string_to_hash_bucket_fast,
    string_to_hash_bucket_strong,
    string_to_number,
)
from tfcompat.builders.strings.files import matching_files, read_file, write_file
from tfcompat.builders.strings.pieces import (
    bytes_split,
    reduce_join,
    regex_full_match,
    regex_replace,
    split,
    split_v2,
    string_join,
    string_length,
    string_lower,
    string_split,
    string_strip,
    string_upper,
    substr,
    unsorted_segment_join,
)
from tfcompat.builders.strings.unicode import (
    unicode_decode,
    unicode_encode,
    unicode_split,
    unicode_transcode,
)
