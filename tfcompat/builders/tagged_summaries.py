"""The summaries from before TensorFlow 1.0, whose tag is given as it is and takes no scope."""

from __future__ import annotations

from typing import Any

from tfcompat.builders.summary import _as_floats, _collected, _refuse_eager_merge, check_count, collect
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.scopes import get_collection, name_scope


def scalar_summary(tags: Any, values: Any, collections: Any = None, name: str | None = None) -> Any:
    with name_scope(name, "ScalarSummary", [tags, values]) as scope:
        return _collected("ScalarSummary", collections, tags, values, name=scope)


def histogram_summary(tag: Any, values: Any, collections: Any = None, name: str | None = None) -> Any:
    with name_scope(name, "HistogramSummary", [tag, values]) as scope:
        return _collected("HistogramSummary", collections, tag, _as_floats(values), name=scope)


def image_summary(
    tag: Any, tensor: Any, max_images: int = 3, collections: Any = None, name: str | None = None
) -> Any:
    check_count(max_images=max_images)
    with name_scope(name, "ImageSummary", [tag, tensor]) as scope:
        pixels = _as_floats(tensor)
        return _collected("ImageSummary", collections, tag, pixels, max_images=max_images, name=scope)


def audio_summary(
    tag: Any,
    tensor: Any,
    sample_rate: Any,
    max_outputs: int = 3,
    collections: Any = None,
    name: str | None = None,
) -> Any:
    check_count(max_outputs=max_outputs)
    with name_scope(name, "AudioSummary", [tag, tensor]) as scope:
        rate = convert(sample_rate, dtypes.float32, "sample_rate")
        return _collected(
            "AudioSummaryV2", collections, tag, tensor, rate, max_outputs=max_outputs, name=scope
        )


def merge_summary(inputs: Any, collections: Any = None, name: str | None = None) -> Any:
    _refuse_eager_merge()
    with name_scope(name, "MergeSummary", inputs):
        merged = raw.MergeSummary(inputs, name=name)
    collect(merged, collections, [])
    return merged


def merge_all_summaries(key: str = GraphKeys.SUMMARIES) -> Any:
    """None if the collection is empty."""
    summaries = get_collection(key)
    return merge_summary(summaries) if summaries else None
