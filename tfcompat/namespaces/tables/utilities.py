"""Small families: sounds, fingerprints, accumulators, offsets in strings and statistics of datasets."""

from tfcompat.namespaces.table import export

export("builders.host_values", "timestamp", to="tf python.ops.logging_ops")
export("builders.host_values", "fingerprint", to="tf python.ops.array_ops")
export("builders.host_values", "decode_wav encode_wav", to="audio")
export("builders.nn.ctc", "ctc_unique_labels", to="nn python.ops.ctc_ops")
export("framework.indexed_slices", "IndexedSlicesSpec", to="tf python.framework.indexed_slices")

_UNICODE = "builders.strings.unicode"
export(
    _UNICODE,
    "unicode_decode_with_offsets unicode_split_with_offsets",
    to="strings python.ops.ragged.ragged_string_ops",
)
export(_UNICODE, "unicode_script", to="strings python.ops.string_ops")

_ACCUMULATORS = "pipelines.queues.accumulators"
export(
    _ACCUMULATORS,
    "ConditionalAccumulator ConditionalAccumulatorBase SparseConditionalAccumulator",
    to="tf python.ops.data_flow_ops",
    api=1,
)
export(_ACCUMULATORS, "SparseConditionalAccumulator", to="sparse", api=1)

for _names, _home in [
    ("StatsAggregator", "stats_aggregator"),
    ("bytes_produced_stats latency_stats", "stats_ops"),
]:
    export(
        "pipelines.datasets.statistics",
        _names,
        to=f"data.experimental python.data.experimental.ops.{_home}",
        api=1,
    )
