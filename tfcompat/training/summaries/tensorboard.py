"""TensorFlow 2's summaries: tensors in the layouts that TensorBoard's plugins read."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.builders import array, checks, control, math, shape_checks
from tfcompat.builders import image as images
from tfcompat.framework import dtypes, protos
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.training.summaries import recording


def _write(
    plugin: str, name: str, step: Any, description: str | None, data: Callable[[], Any], content: bytes = b""
) -> Any:
    metadata = protos.SummaryMetadata(
        summary_description=description, plugin_data={"plugin_name": plugin, "content": content}
    )
    with recording.summary_scope(name, f"{plugin}_summary") as (tag, _):
        return recording.write(tag, data, step, metadata)


def scalar(name: str, data: Any, step: Any = None, description: str | None = None) -> Any:
    value = convert_to_tensor(data)
    shape_checks.assert_scalar(value)
    return _write("scalars", name, step, description, lambda: math.cast(value, dtypes.float32))


def text(name: str, data: Any, step: Any = None, description: str | None = None) -> Any:
    value = convert_to_tensor(data)
    shape_checks.assert_type(value, dtypes.string)
    return _write("text", name, step, description, lambda: value)


def histogram(
    name: str, data: Any, step: Any = None, buckets: Any = None, description: str | None = None
) -> Any:
    """A row for each bucket: its left edge, its right edge and its count."""
    count = 30 if buckets is None else buckets

    def rows() -> Any:
        values = math.cast(array.reshape(data, [-1]), dtypes.float64)
        padded = array.concat(
            [values, array.zeros([math.maximum(0, 1 - array.size(values))], dtypes.float64)], 0
        )
        low, high = math.reduce_min(padded), math.reduce_max(padded)
        width = (high - low) / math.cast(count, dtypes.float64)
        places = math.cast(
            array.where_v2(high > low, math.floor((values - low) / width), np.float64(2**30)), dtypes.int32
        )
        counts = math.unsorted_segment_sum(array.ones_like(values), math.minimum(places, count - 1), count)
        edges = low + width * math.cast(math.range(count), dtypes.float64)
        return array.stack([edges, array.concat([edges[1:], [high]], 0)[:count], counts], 1)

    return _write("histograms", name, step, description, rows)


def image(
    name: str, data: Any, step: Any = None, max_outputs: Any = 3, description: str | None = None
) -> Any:
    def encoded() -> Any:
        batch = convert_to_tensor(data)
        batch.shape.assert_has_rank(4)
        checks.assert_non_negative(max_outputs)
        pixels = images.convert_image_dtype(batch, dtypes.uint8, saturate=True)[:max_outputs]
        sizes = [raw.AsString(array.shape(batch)[axis]) for axis in (2, 1)]
        return array.concat([sizes, control.map_fn(raw.EncodePng, pixels, dtypes.string)], 0)

    return _write("images", name, step, description, encoded)


def audio(
    name: str,
    data: Any,
    sample_rate: Any,
    step: Any = None,
    max_outputs: Any = 3,
    encoding: Any = None,
    description: Any = None,
) -> Any:
    if encoding not in (None, "wav"):
        raise ValueError(f"Unknown encoding: {encoding!r}")

    def encoded() -> Any:
        clips = convert_to_tensor(data)
        clips.shape.assert_has_rank(3)
        files = control.map_fn(
            lambda clip: raw.EncodeWav(clip, sample_rate), clips[:max_outputs], dtypes.string
        )
        return array.stack([files, array.fill(array.shape(files), "")], 1)

    return _write("audio", name, step, description, encoded, b"\x10\x0b")  # The encoding field, set to WAV.
