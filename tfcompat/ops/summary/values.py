"""The ops of `tf.summary`, whose result is a serialized `Summary`.

As in TensorFlow, shapes are checked when the op runs: a wrong summary that nobody fetches does no harm.
"""

from __future__ import annotations

from typing import Any

from tfcompat.framework import protos, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.ops.summary import encoding
from tfcompat.ops.summary.encoding import scalar_text


def _summary_op(name: str, inputs: str, attrs: str) -> Any:
    no_gradient(name)
    return op(name, f"{inputs} -> summary: string", attrs, shape=specs.scalar, on="host")


@_summary_op("ScalarSummary", "tags: string, values: T", "T: real")
def _scalar(k: Call, tags: Array, values: Array) -> bytes:
    return encoding.scalars(tags, values).SerializeToString()


@_summary_op("HistogramSummary", "tag: string, values: T", "T: real = float32")
def _histogram(k: Call, tag: Array, values: Array) -> bytes:
    return encoding.histogram(scalar_text(tag, "tag"), values).SerializeToString()


@_summary_op(
    "ImageSummary",
    "tag: string, tensor: T",
    "max_images: int = 3; T: float16|float32|float64|uint8 = float32; bad_color: tensor = None",
)
def _image(k: Call, tag: Array, tensor: Array, *, max_images: int, bad_color: Any) -> bytes:
    bad_color = encoding.RED if bad_color is None else bad_color
    return encoding.images(scalar_text(tag, "tag"), tensor, max_images, bad_color).SerializeToString()


@_summary_op("AudioSummary", "tag: string, tensor: float32", "sample_rate: float; max_outputs: int = 3")
def _audio(k: Call, tag: Array, tensor: Array, *, sample_rate: float, max_outputs: int) -> bytes:
    return encoding.audio(scalar_text(tag, "tag"), tensor, sample_rate, max_outputs).SerializeToString()


@_summary_op("AudioSummaryV2", "tag: string, tensor: float32, sample_rate: float32", "max_outputs: int = 3")
def _audio_v2(k: Call, tag: Array, tensor: Array, sample_rate: Array, *, max_outputs: int) -> bytes:
    return _audio(k, tag, tensor, sample_rate=sample_rate.item(), max_outputs=max_outputs)


@_summary_op(
    "TensorSummary",
    "tensor: T",
    "T: type; description: string = ''; labels: list(string) = []; display_name: string = ''",
)
def _tensor(k: Call, tensor: Array) -> bytes:
    return encoding.tensor(tensor, node_name=k.op.name).SerializeToString()


@_summary_op("TensorSummaryV2", "tag: string, tensor: T, serialized_summary_metadata: string", "T: type")
def _tensor_v2(k: Call, tag: Array, tensor: Array, metadata: Array) -> bytes:
    parsed = encoding.parse(protos.SummaryMetadata, scalar_text(metadata, "the metadata"))
    return encoding.tensor(tensor, tag=scalar_text(tag, "tag"), metadata=parsed).SerializeToString()


@_summary_op("MergeSummary", "inputs: N*string", "N: int")
def _merge(k: Call, inputs: list[Array]) -> bytes:
    merged, seen = protos.Summary(), set()
    for serialized in (item for array in inputs for item in array.flat):
        merged.MergeFrom(encoding.parse(protos.Summary, serialized))
    for tag in (value.tag for value in merged.value if value.tag):
        if tag in seen:
            k.fail(f"Duplicate tag {tag} found in summary inputs")
        seen.add(tag)
    return merged.SerializeToString()
