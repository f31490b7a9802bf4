"""Metrics that are averaged over classes."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math, state
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.models.metrics.accumulators import Metric, metric_scope, metric_variable, published
from tfcompat.models.metrics.means import quotient


def _flat(x: Any) -> Any:
    x = convert_to_tensor(x)
    return x if x.shape.ndims in (0, 1) else array.reshape(x, [-1])


def _streaming_confusion_matrix(
    labels: Any, predictions: Any, num_classes: Any, weights: Any = None
) -> Metric:
    total = metric_variable([num_classes, num_classes], dtypes.float64, name="total_confusion_matrix")
    labels, predictions = (_flat(math.cast(x, dtypes.int64)) for x in (labels, predictions))
    weights = None if weights is None else _flat(weights)
    batch = math.confusion_matrix(labels, predictions, num_classes, dtypes.float64, weights=weights)
    return total, state.assign_add(total, batch)


def mean_iou(
    labels: Any,
    predictions: Any,
    num_classes: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """Leaves out classes that never occur. The update gives the confusion matrix, not the metric."""
    with metric_scope(name, "mean_iou", labels, predictions, weights):
        labels, predictions = convert_to_tensor(labels), convert_to_tensor(predictions)
        predictions.shape.assert_is_compatible_with(labels.shape)
        matrix, update = _streaming_confusion_matrix(labels, predictions, num_classes, weights)
        predicted, labelled, both = (
            math.cast(x, dtypes.float32)
            for x in (math.reduce_sum(matrix, 0), math.reduce_sum(matrix, 1), array.diag_part(matrix))
        )
        either = predicted + labelled - both
        seen = math.reduce_sum(math.cast(math.not_equal(either, 0), dtypes.float32))
        ratios = both / array.where(either > 0, either, array.ones_like(either))
        value = array.where(seen > 0, math.reduce_sum(ratios, name="mean_iou") / seen, 0.0)
        return published(value, update, metrics_collections, updates_collections)


def mean_per_class_accuracy(
    labels: Any,
    predictions: Any,
    num_classes: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """A class that never occurs counts as 0. The update gives the accuracy of each class."""
    with metric_scope(name, "mean_accuracy", labels, predictions, weights):
        labels, predictions = (_flat(math.cast(x, dtypes.int64)) for x in (labels, predictions))
        predictions.shape.assert_is_compatible_with(labels.shape)
        total, count = (
            metric_variable([num_classes], dtypes.float32, name=key) for key in ("total", "count")
        )
        seen = array.ones_like(labels, dtypes.float32)
        if weights is not None:
            seen *= math.cast(_flat(weights), dtypes.float32)
        correct = seen * math.cast(math.equal(predictions, labels), dtypes.float32)
        new_total, new_count = (
            state.scatter_add(total, labels, seen),
            state.scatter_add(count, labels, correct),
        )
        value = math.reduce_mean(quotient(count, total), name="mean_accuracy")
        return published(
            value, quotient(new_count, new_total, "update_op"), metrics_collections, updates_collections
        )
