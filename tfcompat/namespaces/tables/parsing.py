"""Parsing of Examples, CSV lines and raw bytes."""

from tfcompat.namespaces.table import export

_OURS, _HOME = "pipelines.parsing", "python.ops.parsing_ops"
_SAME = (
    "FixedLenFeature FixedLenSequenceFeature SparseFeature VarLenFeature decode_compressed "
    "decode_json_example parse_single_sequence_example parse_tensor serialize_tensor"
)
export(_OURS, f"{_SAME} parse_sequence_example", to=f"io {_HOME}")
export(_OURS, _SAME, to="tf", api=1)
export(_OURS, "decode_csv decode_raw parse_example parse_single_example", to="tf io", api=1)
export(
    _OURS,
    "decode_csv=decode_csv_v2 decode_raw=decode_raw_v2 parse_example=parse_example_v2 "
    "parse_single_example=parse_single_example_v2",
    to="io",
    api=2,
)
export(
    _OURS,
    "decode_csv decode_csv_v2 decode_raw=decode_raw_v2 decode_raw_v1=decode_raw parse_example "
    "parse_example_v2 parse_single_example",
    to=_HOME,
)
