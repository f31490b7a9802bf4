"""Summaries of activations and of whole collections."""

from __future__ import annotations

import functools
import re
from typing import Any

from tfcompat.builders import math, summary
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.graph_keys import GraphKeys


def _share(condition: Any) -> Any:
    return math.reduce_mean(math.cast(condition, dtypes.float32))


def summarize_activation(op: Any) -> Any:
    """A histogram, and for the ReLU family the share of units that are off or saturated."""
    name, kind = op.op.name, op.op.type
    if kind in ("Relu", "Softplus", "Relu6"):
        summary.scalar(f"{name}/zeros", _share(math.less(op.op.inputs[0], math.cast(0.0, op.dtype))))
    if kind == "Relu6":
        summary.scalar(f"{name}/sixes", _share(math.greater(op.op.inputs[0], math.cast(6.0, op.dtype))))
    return summary.histogram(f"{name}/activation", op)


def summarize_tensor(tensor: Any, tag: str | None = None) -> Any:
    if not (tensor.dtype.is_floating or tensor.dtype.is_integer):
        return None
    kind = summary.scalar if tensor.shape.ndims == 0 else summary.histogram
    return kind(tag or f"{tensor.op.name}_summary", tensor)


def summarize_tensors(tensors: Any, summarizer: Any = summarize_tensor) -> list[Any]:
    return [summarizer(tensor) for tensor in tensors]


def summarize_collection(
    collection: Any, name_filter: Any = None, summarizer: Any = summarize_tensor
) -> list[Any]:
    chosen = [each for each in scopes.get_collection(collection) if re.match(name_filter or "", each.op.name)]
    return summarize_tensors(chosen, summarizer)


def summarize_activations(name_filter: Any = None, summarizer: Any = summarize_activation) -> list[Any]:
    return summarize_collection(GraphKeys.ACTIVATIONS, name_filter, summarizer)


summarize_variables, summarize_weights, summarize_biases = (
    functools.partial(summarize_collection, key)
    for key in (GraphKeys.GLOBAL_VARIABLES, GraphKeys.WEIGHTS, GraphKeys.BIASES)
)
