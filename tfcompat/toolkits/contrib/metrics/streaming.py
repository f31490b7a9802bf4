"""The `streaming_*` forms of `tf.metrics`, which take predictions before labels."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from tfcompat.builders import math, nn
from tfcompat.framework import dtypes
from tfcompat.models.metrics import classes, means, outcomes, ranking, thresholds
from tfcompat.models.metrics.accumulators import Metric


def _predictions_first(
    function: Callable[..., Metric], without: str = "", called: str = "predictions"
) -> Any:
    """`function` with its first two parameters swapped, the predictions renamed, and some left out."""
    labels, predictions, *rest = inspect.signature(function).parameters.values()
    kept = [parameter for parameter in rest if parameter.name not in without.split()]
    signature = inspect.Signature([predictions.replace(name=called), labels, *kept])

    def metric(*args: Any, **kwargs: Any) -> Metric:
        given = signature.bind(*args, **kwargs).arguments
        return function(given.pop("labels"), given.pop(called), **given)

    metric.__name__ = metric.__qualname__ = f"streaming_{function.__name__}"
    metric.__signature__ = signature  # type: ignore[attr-defined]
    return metric


def _unscoped_counter(outcome: str) -> Callable[..., Metric]:
    count_outcomes = thresholds.count_outcomes

    def metric(predictions: Any, labels: Any, thresholds: Any, weights: Any = None) -> Metric:
        return count_outcomes(labels, predictions, thresholds, weights, [outcome])[outcome]

    metric.__name__ = metric.__qualname__ = f"streaming_{outcome}_at_thresholds"
    return metric


streaming_accuracy = _predictions_first(means.accuracy)
streaming_mean_absolute_error = _predictions_first(means.mean_absolute_error)
streaming_mean_squared_error = _predictions_first(means.mean_squared_error)
streaming_root_mean_squared_error = _predictions_first(means.root_mean_squared_error)
streaming_mean_relative_error = _predictions_first(means.mean_relative_error)
streaming_mean_cosine_distance = _predictions_first(means.mean_cosine_distance)
streaming_mean_iou = _predictions_first(classes.mean_iou)
streaming_true_positives = _predictions_first(outcomes.true_positives)
streaming_true_negatives = _predictions_first(outcomes.true_negatives)
streaming_false_positives = _predictions_first(outcomes.false_positives)
streaming_false_negatives = _predictions_first(outcomes.false_negatives)
streaming_precision = _predictions_first(outcomes.precision)
streaming_recall = _predictions_first(outcomes.recall)
streaming_precision_at_thresholds = _predictions_first(thresholds.precision_at_thresholds)
streaming_recall_at_thresholds = _predictions_first(thresholds.recall_at_thresholds)
streaming_sensitivity_at_specificity = _predictions_first(thresholds.sensitivity_at_specificity)
streaming_specificity_at_sensitivity = _predictions_first(thresholds.specificity_at_sensitivity)
streaming_auc = _predictions_first(thresholds.auc, without="summation_method thresholds")
streaming_sparse_precision_at_k = _predictions_first(ranking.precision_at_k)
streaming_sparse_recall_at_k = _predictions_first(ranking.recall_at_k)
streaming_sparse_average_precision_at_k = _predictions_first(ranking.average_precision_at_k)
streaming_sparse_precision_at_top_k = _predictions_first(ranking.precision_at_top_k, "k", "top_k_predictions")
streaming_sparse_average_precision_at_top_k = _predictions_first(
    ranking.average_precision_at_top_k, called="top_k_predictions"
)
streaming_mean, streaming_mean_tensor = means.mean, means.mean_tensor
streaming_percentage_less = means.percentage_below
streaming_true_positives_at_thresholds = _unscoped_counter("true_positives")
streaming_true_negatives_at_thresholds = _unscoped_counter("true_negatives")
streaming_false_positives_at_thresholds = _unscoped_counter("false_positives")
streaming_false_negatives_at_thresholds = _unscoped_counter("false_negatives")

_FALSE_POSITIVE, _FALSE_NEGATIVE = (
    ("false_positives", "true_negatives"),
    ("false_negatives", "true_positives"),
)
streaming_false_positive_rate = _predictions_first(
    outcomes.ratio_metric("false_positive_rate", *_FALSE_POSITIVE)
)
streaming_false_positive_rate_at_thresholds = _predictions_first(
    thresholds.ratio_metric("false_positive_rate_at_thresholds", "fpr_", *_FALSE_POSITIVE)
)
streaming_false_negative_rate = _predictions_first(
    outcomes.ratio_metric("false_negative_rate", *_FALSE_NEGATIVE)
)
streaming_false_negative_rate_at_thresholds = _predictions_first(
    thresholds.ratio_metric("false_negative_rate_at_thresholds", "fnr_", *_FALSE_NEGATIVE)
)


def streaming_recall_at_k(
    predictions: Any,
    labels: Any,
    k: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    found = math.cast(nn.in_top_k(predictions, labels, k), dtypes.float32)
    return means.mean(found, weights, metrics_collections, updates_collections, name or f"recall_at_{k}")


def sparse_recall_at_top_k(
    labels: Any,
    top_k_predictions: Any,
    class_id: Any = None,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    return ranking.recall_at_top_k(
        labels, top_k_predictions, None, class_id, weights, metrics_collections, updates_collections, name
    )


def aggregate_metrics(*value_update_tuples: Metric) -> tuple[list[Any], list[Any]]:
    if not value_update_tuples:
        raise ValueError("Expected at least one value_tensor/update_op pair")
    values, updates = zip(*value_update_tuples)
    return list(values), list(updates)


def aggregate_metric_map(names_to_tuples: dict[Any, Metric]) -> tuple[dict[Any, Any], dict[Any, Any]]:
    values, updates = aggregate_metrics(*names_to_tuples.values())
    return dict(zip(names_to_tuples, values)), dict(zip(names_to_tuples, updates))
