"""Counts of the four outcomes of a yes-or-no prediction, and their ratios."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, math, state
from tfcompat.framework import dtypes
from tfcompat.models.losses.weights import after, assert_broadcastable
from tfcompat.models.metrics.accumulators import (
    Metric,
    aligned,
    derived,
    metric_scope,
    metric_variable,
    published,
)

# The label and the prediction of each outcome, in the order in which their variables are made.
OUTCOMES = {
    "true_positives": (True, True),
    "false_negatives": (True, False),
    "true_negatives": (False, False),
    "false_positives": (False, True),
}


def is_outcome(outcome: str, labels: Any, predictions: Any) -> Any:
    label, prediction = OUTCOMES[outcome]
    return (labels if label else ~labels) & (predictions if prediction else ~predictions)


def _count(outcome: str, labels: Any, predictions: Any, weights: Any, name: str | None) -> Metric:
    with metric_scope(name, outcome, labels, predictions, weights):
        labels, predictions, weights = aligned(
            math.cast(labels, dtypes.bool), math.cast(predictions, dtypes.bool), weights
        )
        hits = math.cast(is_outcome(outcome, labels, predictions), dtypes.float32)
        count = metric_variable([], dtypes.float32, name="count")
        if weights is not None:
            with after(assert_broadcastable(weights, hits)):
                hits *= math.cast(weights, dtypes.float32)
        return array.identity(count), state.assign_add(count, math.reduce_sum(hits))


def _counter(outcome: str) -> Callable[..., Metric]:
    def metric(
        labels: Any,
        predictions: Any,
        weights: Any = None,
        metrics_collections: Any = None,
        updates_collections: Any = None,
        name: str | None = None,
    ) -> Metric:
        return published(
            *_count(outcome, labels, predictions, weights, name), metrics_collections, updates_collections
        )

    metric.__name__ = metric.__qualname__ = outcome
    return metric


def _share(part: Any, rest: Any, name: str) -> Any:
    whole = part + rest
    return array.where(whole > 0, math.div_no_nan(part, whole), 0.0, name)


def ratio_metric(default_name: str, part: str, rest: str) -> Callable[..., Metric]:
    """The metric part / (part + rest), which is 0 until either has occurred."""

    def metric(
        labels: Any,
        predictions: Any,
        weights: Any = None,
        metrics_collections: Any = None,
        updates_collections: Any = None,
        name: str | None = None,
    ) -> Metric:
        with metric_scope(name, default_name, labels, predictions, weights):
            counts = [_count(outcome, labels, predictions, weights, None) for outcome in (part, rest)]
            return derived(_share, counts, metrics_collections, updates_collections)

    metric.__name__ = metric.__qualname__ = default_name
    return metric


true_positives, false_negatives, true_negatives, false_positives = map(_counter, OUTCOMES)
precision = ratio_metric("precision", "true_positives", "false_positives")
recall = ratio_metric("recall", "true_positives", "false_negatives")
