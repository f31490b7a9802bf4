"""The summary writer resource, and the ops that write to it."""

from __future__ import annotations

import time
from typing import Any

from tfcompat.formats.events import EventsWriter
from tfcompat.framework import errors, protos, specs
from tfcompat.framework.call import Array, Call, Handle
from tfcompat.framework.registry import no_gradient, op
from tfcompat.ops.summary import encoding
from tfcompat.ops.summary.encoding import scalar_text


@op(
    "SummaryWriter",
    "-> writer: resource",
    "shared_name: string = ''; container: string = ''",
    shape=specs.scalar,
    on="host",
    cell=lambda node: (node.attrs["container"], f"{node.attrs['shared_name'] or node.name}/SummaryWriter"),
)
def _handle(k: Call) -> Handle:
    return Handle(k.own.key)


def _writer_op(name: str, inputs: str = "", attrs: str = "") -> Any:
    no_gradient(name)
    return op(name, f"writer: resource{inputs and ', '}{inputs} ->", attrs, on="host", effect="other")


def _open_writer(k: Call, handle: Handle) -> EventsWriter:
    writer = k.peek(handle.key)
    if writer is None:
        k.fail(
            f"Resource {handle.key[1]} does not exist: the writer is closed, or was never opened."
            " Run `writer.init()` or `tf.contrib.summary.initialize()` first.",
            errors.NotFoundError,
        )
    return writer


def _write(k: Call, handle: Handle, step: Array, **what: Any) -> None:
    _open_writer(k, handle).write(protos.Event(wall_time=time.time(), step=step.item(), **what))


@_writer_op(
    "CreateSummaryFileWriter",
    "logdir: string, max_queue: int32, flush_millis: int32, filename_suffix: string",
)
def _create(k: Call, handle: Handle, logdir: Array, max_queue: Array, millis: Array, suffix: Array) -> None:
    with k.run.store.lock:
        if not k.holds(handle):
            k.write(
                handle, EventsWriter(logdir.item(), suffix.item(), max_queue.item(), millis.item() / 1000)
            )


@_writer_op("FlushSummaryWriter")
def _flush(k: Call, handle: Handle) -> None:
    _open_writer(k, handle).flush()


@_writer_op("CloseSummaryWriter")
def _close(k: Call, handle: Handle) -> None:
    writer = _open_writer(k, handle)
    k.write(handle, None)
    writer.close()


@_writer_op("ImportEvent", "event: string")
def _import_event(k: Call, handle: Handle, event: Array) -> None:
    _open_writer(k, handle).write(encoding.parse(protos.Event, scalar_text(event, "the event")))


@_writer_op("WriteGraphSummary", "step: int64, tensor: string")
def _graph(k: Call, handle: Handle, step: Array, graph_def: Array) -> None:
    serialized = scalar_text(graph_def, "the graph")
    encoding.parse(protos.GraphDef, serialized)
    _write(k, handle, step, graph_def=serialized)


@_writer_op("WriteRawProtoSummary", "step: int64, tensor: string")
def _raw(k: Call, handle: Handle, step: Array, summaries: Array) -> None:
    _write(k, handle, step, summary=encoding.parse(protos.Summary, b"".join(summaries.flat)))


@_writer_op("WriteSummary", "step: int64, tensor: T, tag: string, summary_metadata: string", "T: type")
def _tensor(k: Call, handle: Handle, step: Array, tensor: Array, tag: Array, metadata: Array) -> None:
    serialized = scalar_text(metadata, "the metadata")
    parsed = encoding.parse(protos.SummaryMetadata, serialized) if serialized else None
    _write(k, handle, step, summary=encoding.tensor(tensor, tag=scalar_text(tag, "tag"), metadata=parsed))


@_writer_op("WriteScalarSummary", "step: int64, tag: string, value: T", "T: real")
def _scalar(k: Call, handle: Handle, step: Array, tag: Array, value: Array) -> None:
    _write(k, handle, step, summary=encoding.scalars(tag, value.reshape(()) if value.size == 1 else value))


@_writer_op("WriteHistogramSummary", "step: int64, tag: string, values: T", "T: real = float32")
def _histogram(k: Call, handle: Handle, step: Array, tag: Array, values: Array) -> None:
    _write(k, handle, step, summary=encoding.histogram(scalar_text(tag, "tag"), values))


@_writer_op(
    "WriteImageSummary",
    "step: int64, tag: string, tensor: T, bad_color: uint8",
    "max_images: int = 3; T: float16|float32|float64|uint8 = float32",
)
def _image(
    k: Call, handle: Handle, step: Array, tag: Array, tensor: Array, bad_color: Array, *, max_images: int
) -> None:
    _write(k, handle, step, summary=encoding.images(scalar_text(tag, "tag"), tensor, max_images, bad_color))


@_writer_op(
    "WriteAudioSummary",
    "step: int64, tag: string, tensor: float32, sample_rate: float32",
    "max_outputs: int = 3",
)
def _audio(
    k: Call, handle: Handle, step: Array, tag: Array, tensor: Array, rate: Array, *, max_outputs: int
) -> None:
    _write(k, handle, step, summary=encoding.audio(scalar_text(tag, "tag"), tensor, rate.item(), max_outputs))
