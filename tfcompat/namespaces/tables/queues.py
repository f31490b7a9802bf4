"""Queues, readers, input producers and batching."""

from tfcompat.namespaces.table import export

_OURS, _FLOW = "pipelines.queues", "python.ops.data_flow_ops"
_INPUT = "train python.training.training python.training.input"

_QUEUES = "PaddingFIFOQueue PriorityQueue QueueBase RandomShuffleQueue"
export(f"{_OURS}.queues", f"FIFOQueue {_QUEUES}", to=f"queue {_FLOW}")
export(f"{_OURS}.queues", f"FIFOQueue {_QUEUES}", to="tf", api=1)
export(f"{_OURS}.queues", _QUEUES, to="io", api=1)
export(f"{_OURS}.staging", "StagingArea", to=f"contrib.staging {_FLOW}", api=1)
export(
    f"{_OURS}.readers",
    "FixedLengthRecordReader IdentityReader ReaderBase TFRecordReader TextLineReader WholeFileReader",
    to="tf python.ops.io_ops",
    api=1,
)
export(
    f"{_OURS}.producers",
    """input_producer limit_epochs match_filenames_once range_input_producer slice_input_producer
    string_input_producer""",
    to=_INPUT,
    api=1,
)
export(f"{_OURS}.producers", "match_filenames_once", to="io")
for _name in ("batch", "batch_join", "shuffle_batch", "shuffle_batch_join"):
    export(f"{_OURS}.batching", f"{_name} maybe_{_name}", to=_INPUT, api=1)
