"""tf.summary, tf.contrib.summary, the embedding projector and timelines."""

from tfcompat.namespaces.table import computed, export

_V1 = "summary python.summary.summary"
export(
    "builders.summary",
    "audio get_summary_description histogram image merge merge_all scalar tensor_summary text",
    to=_V1,
    api=1,
)
export("builders.summary", "clean_tag collect summary_scope", to="python.ops.summary_op_util")
export(
    "framework.protos",
    "Event SessionLog Summary SummaryDescription TaggedRunMetadata",
    to="python.summary.summary",
)
export("formats.events", "summary_iterator", to="train python.summary.summary_iterator", api=1)

_WRITER = "training.summaries.file_writer"
export(_WRITER, "FileWriter FileWriterCache", to=_V1, api=1)
export(_WRITER, "FileWriter SummaryToEventTransformer", to="python.summary.writer.writer")
export(_WRITER, "FileWriterCache", to="python.summary.writer.writer_cache")
export(_WRITER, "EventFileWriter", to="python.summary.writer.event_file_writer")
export(_WRITER, "EventFileWriterV2", to="python.summary.writer.event_file_writer_v2")
export(
    _WRITER, "SummaryWriter=FileWriter SummaryWriterCache=FileWriterCache", to="python.training.summary_io"
)
export("formats.events", "summary_iterator", to="python.training.summary_io")

_RECORDING, _RESOURCES = "training.summaries.recording", "training.summaries.resource_writers"
_V2 = "python.ops.summary_ops_v2"
_CONTRIB = "contrib.summary contrib.summary.summary"
export(
    _RECORDING,
    """always_record_summaries audio generic graph histogram image import_event initialize
    never_record_summaries record_summaries_every_n_global_steps scalar should_record_summaries""",
    to=f"{_CONTRIB} {_V2}",
    api=1,
)
export(
    _RESOURCES,
    """SummaryWriter create_db_writer create_file_writer create_summary_file_writer eval_dir flush
    summary_writer_initializer_op""",
    to=f"{_CONTRIB} {_V2}",
    api=1,
)
export(_RECORDING, "all_summary_ops=all_v2_summary_ops", to=_CONTRIB, api=1)
export(_RECORDING, "all_v2_summary_ops initialize", to="summary", api=1)
export(
    _RECORDING,
    """_should_record_summaries_v2 all_v2_summary_ops get_step keras_model record_if run_metadata
    run_metadata_graphs set_step summary_scope summary_writer_function write write_raw_pb""",
    to=_V2,
)
export(_RESOURCES, "NoopSummaryWriter ResourceSummaryWriter create_file_writer_v2 create_noop_writer", to=_V2)

_PROJECTOR = "contrib.tensorboard.plugins.projector"
export("framework.protos", "EmbeddingInfo ProjectorConfig SpriteMetadata", to=_PROJECTOR, api=1)
export("training.summaries.projector", "visualize_embeddings", to=_PROJECTOR, api=1)
computed(f"{_PROJECTOR}.projector_config_pb2", "framework.protos:module_at", api=1)

export(
    "training.summaries.timeline", "AllocationMaximum StepStatsAnalysis Timeline", to="python.client.timeline"
)
export(
    "training.summaries.raw_writer", "EventsWriter", to="pywrap_tensorflow python.pywrap_tensorflow", api=1
)
