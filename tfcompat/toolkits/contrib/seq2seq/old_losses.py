"""The losses of `tf.nn.seq2seq`. Before TensorFlow 1.0 they called a loss function as `f(logits, labels)`."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from tfcompat.toolkits.contrib.seq2seq import legacy, losses


def _calling_by_position(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def old(*args: Any, **kwargs: Any) -> Any:
        bound = inspect.signature(function).bind(*args, **kwargs)
        if (loss := bound.arguments.get("softmax_loss_function")) is not None:
            bound.arguments["softmax_loss_function"] = lambda labels, logits: loss(logits, labels)
        return function(*bound.args, **bound.kwargs)

    return old


model_with_buckets = _calling_by_position(legacy.model_with_buckets)
sequence_loss = _calling_by_position(losses.legacy_sequence_loss)
sequence_loss_by_example = _calling_by_position(losses.sequence_loss_by_example)
