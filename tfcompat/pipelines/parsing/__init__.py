"""Parsing of Examples, CSV lines and raw bytes."""

from tfcompat.pipelines.parsing.decoding import (
    decode_compressed,
    decode_csv,
    decode_csv_v2,
    decode_json_example,
    decode_raw,
    decode_raw_v2,
    parse_tensor,
    serialize_tensor,
)
from tfcompat.pipelines.parsing.examples import (
    parse_example,
    parse_example_v2,
    parse_sequence_example,
    parse_single_example,
    parse_single_example_v2,
    parse_single_sequence_example,
)
from tfcompat.pipelines.parsing.features import (
    FixedLenFeature,
    FixedLenSequenceFeature,
    SparseFeature,
    VarLenFeature,
)

__all__ = [
    "FixedLenFeature",
    "FixedLenSequenceFeature",
    "SparseFeature",
    "VarLenFeature",
    "decode_compressed",
    "decode_csv",
    "decode_csv_v2",
    "decode_json_example",
    "decode_raw",
    "decode_raw_v2",
    "parse_example",
    "parse_example_v2",
    "parse_sequence_example",
    "parse_single_example",
    "parse_single_example_v2",
    "parse_single_sequence_example",
    "parse_tensor",
    "serialize_tensor",
]
