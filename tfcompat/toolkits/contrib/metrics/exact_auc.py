"""Areas under curves that keep every prediction and use each as a threshold."""

from __future__ import annotations

from statistics import NormalDist
from typing import Any, NamedTuple

from tfcompat.builders import array, checks, control, math
from tfcompat.framework import dtypes, scopes
from tfcompat.models.losses.weights import broadcast_weights
from tfcompat.models.metrics.accumulators import Metric, aligned, metric_scope, published
from tfcompat.models.metrics.thresholds import EPSILON, check_curve
from tfcompat.toolkits.contrib.metrics.statistics import streaming_concat


class AucData(NamedTuple):
    auc: Any
    lower: Any
    upper: Any


def _weights_by_score(
    labels: Any, predictions: Any, weights: Any, weights_dtype: Any
) -> tuple[Any, Any, Any]:
    """The weight of the positives and of the negatives at each distinct score, best first, and the update."""
    labels, predictions, weights = aligned(labels, predictions, weights)
    labels = math.cast(labels, dtypes.int64)
    tests = [
        checks.assert_greater_equal(
            labels, array.zeros_like(labels), message="labels must be 0 or 1, at least one is <0"
        ),
        checks.assert_less_equal(
            labels, array.ones_like(labels), message="labels must be 0 or 1, at least one is >1"
        ),
    ]
    batch = {"concat_preds": math.cast(predictions, dtypes.float64), "concat_labels": labels}
    if weights is not None:
        batch["concat_weights"] = broadcast_weights(
            math.cast(weights, weights_dtype), math.cast(labels, weights_dtype)
        )
    with scopes.control_dependencies(tests):
        batch = {key: array.reshape(values, [-1]) for key, values in batch.items()}
    (scores, labels, *given), updates = zip(*[streaming_concat(x, name=key) for key, x in batch.items()])
    order = math.argsort(scores, direction="DESCENDING")
    distinct, groups = array.unique(array.gather(scores, order))
    labels, each = math.cast(labels, dtypes.float64), math.cast(given[0] if given else 1.0, dtypes.float64)
    positives, negatives = (
        math.unsorted_segment_sum(array.gather(side * each, order), groups, array.size(distinct))
        for side in (labels, 1 - labels)
    )
    return positives, negatives, control.group(*updates)


def _if_both_seen(positives: Any, negatives: Any, value: Any) -> Any:
    both = (math.reduce_sum(positives) > 0) & (math.reduce_sum(negatives) > 0)
    return array.where(both, value, array.zeros_like(value))


def streaming_dynamic_auc(
    labels: Any,
    predictions: Any,
    curve: str = "ROC",
    metrics_collections: Any = (),
    updates_collections: Any = (),
    name: str | None = None,
    weights: Any = None,
) -> Metric:
    """0 until both labels have been seen."""
    check_curve(curve)
    with metric_scope(name, "dynamic_auc", labels, predictions, weights):
        positives, negatives, update = _weights_by_score(labels, predictions, weights, dtypes.float64)
        tp, fp = (array.pad(math.cumsum(side), [[1, 0]]) for side in (positives, negatives))
        x, y = fp / fp[-1], tp / tp[-1]
        if curve == "PR":
            x, y = y, array.concat([array.ones([1], tp.dtype), tp[1:] / (tp + fp)[1:]], 0)
        area = math.reduce_sum((x[1:] - x[:-1]) * (y[1:] + y[:-1]) / 2)
        return published(
            _if_both_seen(positives, negatives, area), update, metrics_collections, updates_collections
        )


def _placement_moments(own: Any, others: Any, reverse: bool) -> tuple[Any, Any]:
    """The mean share of the other class that one class is ranked rightly against, and its variance."""
    total = math.reduce_sum(own)
    places = (math.cumsum(others, reverse=reverse) - others / 2) / (math.reduce_sum(others) + EPSILON)
    mean = math.reduce_sum(own * places) / (total + EPSILON)
    spread = math.reduce_sum(own * math.square(places - mean)) / (total - 1 + EPSILON)
    return mean, spread / (total + EPSILON)


def auc_with_confidence_intervals(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    alpha: float = 0.95,
    logit_transformation: bool = True,
    metrics_collections: Any = (),
    updates_collections: Any = (),
    name: str | None = None,
) -> Metric:
    """The area under the ROC curve, with DeLong's interval."""
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must be between 0 and 1; currently {alpha:.02f}")
    with metric_scope(name, "auc_with_confidence_intervals", labels, predictions, weights):
        weights = 1.0 if weights is None else weights
        positives, negatives, update = _weights_by_score(labels, predictions, weights, dtypes.float32)
        first, first_variance = _placement_moments(positives, negatives, reverse=True)
        second, second_variance = _placement_moments(negatives, positives, reverse=False)
        area = math.minimum(first, second)
        reach = NormalDist().inv_cdf((1 + alpha) / 2) * math.sqrt(first_variance + second_variance)
        lower, upper = area - reach, area + reach
        if logit_transformation:
            logit = math.log(area / (1 - area + EPSILON))
            reach /= area * (1 - area + EPSILON)
            extreme = math.equal(area, 0) | math.equal(area, 1)
            lower, upper = (array.where(extreme, area, math.sigmoid(logit + x)) for x in (-reach, reach))
        few = math.minimum(math.reduce_sum(positives), math.reduce_sum(negatives)) < 2
        lower, upper = (
            array.where(few, array.zeros_like(area), lower),
            array.where(few, array.ones_like(area), upper),
        )
        results = (
            math.cast(_if_both_seen(positives, negatives, x), dtypes.float32) for x in (area, lower, upper)
        )
        return published(AucData(*results), update, metrics_collections, updates_collections)
