"""`tf.summary` of TensorFlow 1: ops whose result is a serialized `Summary`."""

from __future__ import annotations

import contextlib
import logging
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from tfcompat.framework import context, dtypes, protos
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.scopes import add_to_collection, get_collection, name_scope

_NOT_IN_TAGS = re.compile(r"[^-/\w.]")


def clean_tag(name: str | None) -> Any:
    if name is None:
        return None
    cleaned = _NOT_IN_TAGS.sub("_", name).lstrip("/")
    if cleaned != name:
        logging.getLogger("tensorflow").info("The summary %r is named %r instead.", name, cleaned)
    return cleaned


def collect(val: Any, collections: Any, default_collections: Any) -> None:
    for key in default_collections if collections is None else collections:
        add_to_collection(key, val)


@contextlib.contextmanager
def summary_scope(
    name: str | None, family: str | None = None, default_name: str | None = None, values: Any = None
) -> Iterator[tuple[str, str]]:
    """Gives (tag, scope). A family is in the tag twice, so that it comes before any outer scope."""
    name, family = clean_tag(name), clean_tag(family)
    with name_scope(name if family is None else f"{family}/{name}", default_name, values or []) as scope:
        tag = scope.rstrip("/")
        yield tag if family is None else f"{family}/{tag}", scope


def check_count(**count: int) -> None:
    for name, value in count.items():
        if value < 1:
            raise ValueError(f"{name} must be at least 1, not {value}")


def _collected(op_type: str, collections: Any, *inputs: Any, **keywords: Any) -> Any:
    summary = emit(op_type, *inputs, **keywords)
    collect(summary, collections, [GraphKeys.SUMMARIES])
    return summary


def _as_floats(value: Any) -> Any:
    """TensorFlow gives a NumPy array these ops' default type, so even uint8 pixels in one are stretched."""
    return value.astype(np.float32) if isinstance(value, np.ndarray) and value.dtype.kind in "fiu" else value


def scalar(name: str, tensor: Any, collections: Any = None, family: str | None = None) -> Any:
    with summary_scope(name, family, values=[tensor]) as (tag, scope):
        return _collected("ScalarSummary", collections, tag, tensor, name=scope)


def histogram(name: str, values: Any, collections: Any = None, family: str | None = None) -> Any:
    with summary_scope(name, family, "HistogramSummary", [values]) as (tag, scope):
        return _collected("HistogramSummary", collections, tag, _as_floats(values), name=scope)


def image(
    name: str, tensor: Any, max_outputs: int = 3, collections: Any = None, family: str | None = None
) -> Any:
    check_count(max_outputs=max_outputs)
    with summary_scope(name, family, values=[tensor]) as (tag, scope):
        return _collected(
            "ImageSummary", collections, tag, _as_floats(tensor), max_images=max_outputs, name=scope
        )


def audio(
    name: str,
    tensor: Any,
    sample_rate: Any,
    max_outputs: int = 3,
    collections: Any = None,
    family: str | None = None,
) -> Any:
    check_count(max_outputs=max_outputs)
    with summary_scope(name, family, values=[tensor]) as (tag, scope):
        rate = convert(sample_rate, dtypes.float32, "sample_rate")
        return _collected(
            "AudioSummaryV2", collections, tag, tensor, rate, max_outputs=max_outputs, name=scope
        )


def tensor_summary(
    name: str,
    tensor: Any,
    summary_description: str | None = None,
    collections: Any = None,
    summary_metadata: Any = None,
    family: str | None = None,
    display_name: str | None = None,
) -> Any:
    metadata = protos.SummaryMetadata() if summary_metadata is None else summary_metadata
    if summary_description is not None:
        metadata.summary_description = summary_description
    if display_name is not None:
        metadata.display_name = display_name
    with summary_scope(name, family, values=[tensor]) as (tag, scope):
        return _collected(
            "TensorSummaryV2", collections, tag, tensor, metadata.SerializeToString(), name=scope
        )


def text(name: str, tensor: Any, collections: Any = None) -> Any:
    if tensor.dtype.base_dtype is not dtypes.string:
        raise ValueError(
            f"Expected the tensor of text summary '{name}' to have dtype string, got {tensor.dtype}"
        )
    metadata = protos.SummaryMetadata(plugin_data={"plugin_name": "text"})
    return tensor_summary(name, tensor, collections=collections, summary_metadata=metadata)


def _refuse_eager_merge() -> None:
    if context.executing_eagerly():
        raise RuntimeError(
            "Merging tf.summary.* ops is not compatible with eager execution. Use tf.contrib.summary."
        )


def merge(inputs: Any, collections: Any = None, name: str | None = None) -> Any:
    _refuse_eager_merge()
    if isinstance(inputs, list | tuple) and not inputs:
        raise ValueError("tf.summary.merge needs at least one summary, and was given none.")
    if isinstance(inputs, list | tuple) and any(summary is None for summary in inputs):
        raise TypeError("tf.summary.merge was given None, which is what merge_all gives for no summaries.")
    name = clean_tag(name)
    with name_scope(name, "Merge", inputs):
        merged = raw.MergeSummary(inputs, name=name)
        collect(merged, collections, [])
    return merged


def merge_all(key: str = GraphKeys.SUMMARIES, scope: str | None = None, name: str | None = None) -> Any:
    """None if the collection is empty."""
    _refuse_eager_merge()
    summaries = get_collection(key, scope)
    return merge(summaries, name=name) if summaries else None


def get_summary_description(node_def: Any) -> Any:
    from google.protobuf import json_format

    if node_def.op != "TensorSummary":
        raise ValueError(f"Can't get_summary_description on {node_def.op}: only a TensorSummary has one")
    return json_format.Parse(node_def.attr["description"].s.decode(), protos.SummaryDescription())
