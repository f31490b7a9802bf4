"""Running statistics: counts, concatenations, covariance and agreement."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, math, state
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.models.losses.weights import broadcast_weights
from tfcompat.models.metrics.accumulators import (
    Metric,
    aligned,
    derived,
    metric_scope,
    metric_variable,
    published,
)


def accuracy(predictions: Any, labels: Any, weights: Any = None, name: str | None = None) -> Any:
    """Of one batch: this metric keeps no state."""
    if not (labels.dtype.is_integer or labels.dtype in (dtypes.bool, dtypes.string)):
        raise ValueError(f"Labels should have bool, integer, or string dtype, not {labels.dtype!r}")
    if not labels.dtype.is_compatible_with(predictions.dtype):
        raise ValueError(
            f"Dtypes of predictions and labels should match: {predictions.dtype!r}, {labels.dtype!r}"
        )
    with scopes.name_scope(name, "accuracy", [predictions, labels]):
        correct = math.cast(math.equal(predictions, labels), dtypes.float32)
        if weights is None:
            return math.reduce_mean(correct)
        weighted = math.multiply(correct, weights)
        return math.reduce_sum(weighted) / math.reduce_sum(array.ones_like(weighted) * weights)


def count(
    values: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    with metric_scope(name, "count", values, weights):
        total = metric_variable([], dtypes.float32, name="count")
        _, ones, weights = aligned(None, array.ones_like(values, dtypes.float32), weights)
        if weights is not None:
            ones = broadcast_weights(math.cast(weights, dtypes.float32), ones)
        return published(
            array.identity(total),
            state.assign_add(total, math.reduce_sum(ones)),
            metrics_collections,
            updates_collections,
        )


def streaming_concat(
    values: Any,
    axis: int = 0,
    max_size: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """Joins the batches along `axis`, up to `max_size`. The update gives the length so far."""
    with metric_scope(name, "streaming_concat", values):
        values = convert_to_tensor(values)
        if values.shape.ndims is None:
            raise ValueError("`values` must have known statically known rank")
        sizes = values.shape.as_list()
        if not -len(sizes) <= axis < len(sizes):
            raise ValueError(f"axis = {axis} not in [0, {len(sizes)})")
        axis %= len(sizes)
        before, behind = sizes[:axis], sizes[axis + 1 :]
        if None in before + behind:
            raise ValueError(f"`values` must have known sizes on every axis but {axis}, not {values.shape}")
        kept = metric_variable([*before, 0, *behind], values.dtype.base_dtype, False, "array")
        size = metric_variable([], dtypes.int32, name="size")
        leading = (slice(None),) * axis
        # Cut to `size`, so that resetting that variable alone empties the metric.
        value = array.identity(kept[(*leading, slice(size))], name="concat")
        value.set_shape([*before, None, *behind])
        joined = array.concat([value, values], axis)
        if max_size is not None:
            joined = joined[(*leading, slice(max_size))]
        with scopes.control_dependencies([state.assign(kept, joined, validate_shape=False)]):
            update = state.assign(size, array.shape(joined)[axis])
        return published(value, update, metrics_collections, updates_collections)


def _unbiased(comoment: Any, count: Any, name: str) -> Any:
    return array.where(count <= 1.0, np.nan, comoment / (count - 1), name=name)


def streaming_covariance(
    predictions: Any,
    labels: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """Merges each batch's own co-moment into the total, which is stable where sums of products are not."""
    with metric_scope(name, "covariance", predictions, labels, weights):
        labels, predictions, weights = aligned(labels, predictions, weights)
        seen, *centres, comoment = (
            metric_variable([], dtypes.float32, name=key)
            for key in ("count", "mean_prediction", "mean_label", "comoment")
        )
        weights = broadcast_weights(1.0 if weights is None else weights, labels)
        added, sides = math.reduce_sum(weights), (predictions, labels)
        own = [math.div_no_nan(math.reduce_sum(x * weights), added) for x in sides]
        shifts = [mean - centre for mean, centre in zip(own, centres)]
        portion = math.div_no_nan(added, seen + added)
        within = math.reduce_sum((predictions - own[0]) * (labels - own[1]) * weights)
        gain = within + shifts[0] * shifts[1] * seen * portion
        with scopes.control_dependencies([gain]):  # Every read comes before the first write.
            moves = [state.assign_add(centre, shift * portion) for centre, shift in zip(centres, shifts)]
        with scopes.control_dependencies(moves):
            new_comoment, new_seen = state.assign_add(comoment, gain), state.assign_add(seen, added)
        value = _unbiased(comoment, seen, "covariance")
        return published(
            value, _unbiased(new_comoment, new_seen, "update_op"), metrics_collections, updates_collections
        )


def streaming_pearson_correlation(
    predictions: Any,
    labels: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    with metric_scope(name, "pearson_r", predictions, labels, weights):
        labels, predictions, weights = aligned(labels, predictions, weights)
        parts = [
            streaming_covariance(predictions, labels, weights, name="covariance"),
            streaming_covariance(predictions, predictions, weights, name="variance_predictions"),
            streaming_covariance(labels, labels, weights, name="variance_labels"),
        ]
        value, update = (
            math.truediv(covariance, math.sqrt(first) * math.sqrt(second), name=key)
            for (covariance, first, second), key in zip(zip(*parts), ("pearson_r", "update_op"))
        )
        return published(value, update, metrics_collections, updates_collections)


def _kappa(agreed: Any, labelled: Any, predicted: Any, name: str) -> Any:
    agreed, labelled, predicted = (math.cast(x, dtypes.float64) for x in (agreed, labelled, predicted))
    total = math.reduce_sum(labelled)
    by_chance = math.div_no_nan(math.reduce_sum(labelled * predicted), total)
    return math.div_no_nan(math.reduce_sum(agreed) - by_chance, total - by_chance, name=name)


def cohen_kappa(
    labels: Any,
    predictions_idx: Any,
    num_classes: int,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    if num_classes < 2:
        raise ValueError(f"`num_classes` must be >= 2. Found: {num_classes}")
    with metric_scope(name, "cohen_kappa", labels, predictions_idx, weights):
        labels, predictions, weights = aligned(labels, predictions_idx, weights)
        dtype = dtypes.int64 if weights is None or weights.dtype.is_integer else dtypes.float32
        totals = [metric_variable([num_classes], dtype, name=key) for key in ("po", "pe_row", "pe_col")]
        matrix = math.confusion_matrix(labels, predictions, num_classes, dtype, weights=weights)
        amounts = array.diag_part(matrix), math.reduce_sum(matrix, 1), math.reduce_sum(matrix, 0)
        parts = [(total, state.assign_add(total, amount)) for total, amount in zip(totals, amounts)]
        return derived(_kappa, parts, metrics_collections, updates_collections)
