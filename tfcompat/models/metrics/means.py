"""Metrics that are a weighted mean of something."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math, state
from tfcompat.framework import dtypes, scopes
from tfcompat.models.losses.weights import broadcast_weights
from tfcompat.models.metrics.accumulators import (
    Metric,
    aligned,
    derived,
    metric_scope,
    metric_variable,
    published,
    require_graph,
)


def quotient(total: Any, count: Any, name: str | None = None) -> Any:
    return math.div_no_nan(total, math.maximum(count, 0), name=name)


def _weighted(values: Any, weights: Any) -> tuple[Any, Any]:
    """The values times their weights, and the weights in that shape."""
    _, values, weights = aligned(None, values, weights)
    weights = broadcast_weights(math.cast(weights, dtypes.float32), values)
    return math.multiply(values, weights), weights


def mean(
    values: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    with metric_scope(name, "mean", values, weights):
        values = math.cast(values, dtypes.float32)
        total, count = (metric_variable([], dtypes.float32, name=key) for key in ("total", "count"))
        if weights is None:
            added = math.cast(array.size(values), dtypes.float32)
        else:
            values, weights = _weighted(values, weights)
            added = math.reduce_sum(weights)
        new_total = state.assign_add(total, math.reduce_sum(values))
        with scopes.control_dependencies([values]):  # A batch that fails is not counted.
            new_count = state.assign_add(count, added)
        return derived(
            quotient, [(total, new_total), (count, new_count)], metrics_collections, updates_collections
        )


def mean_tensor(
    values: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The mean of each element over the updates."""
    with metric_scope(name, "mean", values, weights):
        values = math.cast(values, dtypes.float32)
        total, count = (
            metric_variable(values.shape, dtypes.float32, name=key)
            for key in ("total_tensor", "count_tensor")
        )
        values, added = (values, array.ones_like(values)) if weights is None else _weighted(values, weights)
        new_total = state.assign_add(total, values)
        with scopes.control_dependencies([values]):
            new_count = state.assign_add(count, added)
        return derived(
            quotient, [(total, new_total), (count, new_count)], metrics_collections, updates_collections
        )


def accuracy(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    require_graph()
    labels, predictions, weights = aligned(labels, predictions, weights)
    correct = math.cast(math.equal(math.cast(predictions, labels.dtype.base_dtype), labels), dtypes.float32)
    return mean(correct, weights, metrics_collections, updates_collections, name or "accuracy")


def mean_absolute_error(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    labels, predictions, weights = aligned(labels, predictions, weights)
    return mean(
        math.abs(predictions - labels),
        weights,
        metrics_collections,
        updates_collections,
        name or "mean_absolute_error",
    )


def mean_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    labels, predictions, weights = aligned(labels, predictions, weights)
    errors = math.squared_difference(labels, predictions)
    return mean(errors, weights, metrics_collections, updates_collections, name or "mean_squared_error")


def root_mean_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    value, update = mean_squared_error(labels, predictions, weights, name=name or "root_mean_squared_error")
    return published(math.sqrt(value), math.sqrt(update), metrics_collections, updates_collections)


def mean_relative_error(
    labels: Any,
    predictions: Any,
    normalizer: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """An element whose normalizer is 0 counts as no error."""
    labels, predictions, weights = aligned(labels, predictions, weights)
    normalizer, predictions, _ = aligned(normalizer, predictions, None)
    errors = math.div_no_nan(math.abs(labels - predictions), normalizer)
    return mean(errors, weights, metrics_collections, updates_collections, name or "mean_relative_error")


def mean_cosine_distance(
    labels: Any,
    predictions: Any,
    dim: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    labels, predictions, weights = aligned(labels, predictions, weights)
    cosines = math.reduce_sum(math.multiply(predictions, labels), [dim], keepdims=True)
    value, update = mean(cosines, weights, name=name or "mean_cosine_distance")
    return published(
        math.subtract(1.0, value), math.subtract(1.0, update), metrics_collections, updates_collections
    )


def percentage_below(
    values: Any,
    threshold: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    below = math.cast(math.less(values, threshold), dtypes.float32)
    return mean(
        below, weights, metrics_collections, updates_collections, name or "percentage_below_threshold"
    )
