"""Outcomes counted at several thresholds of a probability, and the curves through them."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import Any

from tfcompat.builders import array, checks, math, state
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.models.losses.weights import broadcast_weights
from tfcompat.models.metrics.accumulators import (
    Metric,
    aligned,
    derived,
    metric_scope,
    metric_variable,
    published,
)
from tfcompat.models.metrics.outcomes import OUTCOMES, is_outcome

EPSILON = 1e-7
_CURVE_EPSILON = 1e-6
_HEIGHTS = {
    "trapezoidal": lambda left, right: (left + right) / 2.0,
    "careful_interpolation": lambda left, right: (left + right) / 2.0,
    "minoring": lambda left, right: math.minimum(left, right),
    "majoring": lambda left, right: math.maximum(left, right),
}


def evenly_spaced(count: int, last: float = 1.0 + EPSILON) -> list[float]:
    """The ends lie just outside [0, 1], so that they put every prediction on one side."""
    return [-EPSILON, *(index / (count - 1) for index in range(1, count - 1)), last]


def probabilities(predictions: Any) -> Any:
    predictions, message = convert_to_tensor(predictions), "predictions must be in [0, 1]"
    low, high = (math.cast(limit, predictions.dtype.base_dtype) for limit in (0.0, 1.0))
    tests = [
        checks.assert_greater_equal(predictions, low, message=message),
        checks.assert_less_equal(predictions, high, message=message),
    ]
    with scopes.control_dependencies(tests):
        return array.identity(predictions)


def count_outcomes(
    labels: Any, predictions: Any, thresholds: Any, weights: Any, wanted: Container[str] = OUTCOMES
) -> dict[str, Metric]:
    """For each wanted outcome, its variable and the update of it."""
    labels, predictions, weights = aligned(
        math.cast(labels, dtypes.bool), math.cast(probabilities(predictions), dtypes.float32), weights
    )
    levels = constant(thresholds, dtypes.float32, [len(thresholds), 1])
    labels, above = array.reshape(labels, [1, -1]), array.reshape(predictions, [1, -1]) > levels
    if weights is not None:
        weights = array.reshape(broadcast_weights(math.cast(weights, dtypes.float32), predictions), [1, -1])
    counts = {}
    for outcome in OUTCOMES:
        if outcome in wanted:
            variable = metric_variable([len(thresholds)], dtypes.float32, name=outcome)
            hits = math.cast(is_outcome(outcome, labels, above), dtypes.float32)
            added = math.reduce_sum(hits if weights is None else hits * weights, 1)
            counts[outcome] = variable, state.assign_add(variable, added)
    return counts


def _confusion_matrix_at_thresholds(
    labels: Any, predictions: Any, thresholds: Any, weights: Any = None, includes: Any = None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The variables and their updates, by the initials of the outcomes."""
    outcomes = {"".join(word[0] for word in outcome.split("_")): outcome for outcome in OUTCOMES}
    if includes is not None:
        if unknown := [key for key in includes if key not in outcomes]:
            raise ValueError(f"Invalid key: {unknown[0]}.")
        outcomes = {key: outcomes[key] for key in includes}
    counts = count_outcomes(labels, predictions, thresholds, weights, outcomes.values())
    values, updates = ({key: counts[outcome][part] for key, outcome in outcomes.items()} for part in (0, 1))
    return values, updates


def _counter(outcome: str) -> Callable[..., Metric]:
    def metric(
        labels: Any,
        predictions: Any,
        thresholds: Any,
        weights: Any = None,
        metrics_collections: Any = None,
        updates_collections: Any = None,
        name: str | None = None,
    ) -> Metric:
        with metric_scope(name, outcome, labels, predictions, weights):
            variable, update = count_outcomes(labels, predictions, thresholds, weights, [outcome])[outcome]
            return published(array.identity(variable), update, metrics_collections, updates_collections)

    metric.__name__ = metric.__qualname__ = f"{outcome}_at_thresholds"
    return metric


def share(part: Any, rest: Any, name: str | None = None) -> Any:
    return math.div(part, part + rest + EPSILON, name)


def ratio_metric(default_name: str, prefix: str, part: str, rest: str) -> Callable[..., Metric]:
    """The metric part / (part + rest) at each threshold."""

    def metric(
        labels: Any,
        predictions: Any,
        thresholds: Any,
        weights: Any = None,
        metrics_collections: Any = None,
        updates_collections: Any = None,
        name: str | None = None,
    ) -> Metric:
        with metric_scope(name, default_name, labels, predictions, weights):
            counts = count_outcomes(labels, predictions, thresholds, weights, [part, rest])
            return derived(
                share, [counts[part], counts[rest]], metrics_collections, updates_collections, prefix=prefix
            )

    metric.__name__ = metric.__qualname__ = default_name
    return metric


(
    true_positives_at_thresholds,
    false_negatives_at_thresholds,
    true_negatives_at_thresholds,
    false_positives_at_thresholds,
) = map(_counter, OUTCOMES)
precision_at_thresholds = ratio_metric(
    "precision_at_thresholds", "precision_", "true_positives", "false_positives"
)
recall_at_thresholds = ratio_metric("recall_at_thresholds", "recall_", "true_positives", "false_negatives")


def check_curve(curve: str) -> None:
    if curve not in ("ROC", "PR"):
        raise ValueError(f"curve must be either ROC or PR, {curve} unknown")


def curve_points(curve: str, tp: Any, fn: Any, tn: Any, fp: Any) -> tuple[Any, Any]:
    recall = (tp + _CURVE_EPSILON) / (tp + fn + _CURVE_EPSILON)
    if curve == "ROC":
        return fp / (fp + tn + _CURVE_EPSILON), recall
    return recall, (tp + _CURVE_EPSILON) / (tp + fp + _CURVE_EPSILON)


def _interpolated_pr_area(tp: Any, fn: Any, fp: Any, name: str) -> Any:
    """Integrates precision exactly, taking true positives as linear in predicted ones between thresholds."""
    predicted = tp + fp
    more, fewer, gained = predicted[:-1], predicted[1:], tp[:-1] - tp[1:]
    slope = math.div_no_nan(gained, math.maximum(more - fewer, 0))
    growth = array.where((more > 0) & (fewer > 0), math.div_no_nan(more, fewer), array.ones_like(fewer))
    areas = slope * (gained + (tp[1:] - slope * fewer) * math.log(growth))
    return math.reduce_sum(math.div_no_nan(areas, math.maximum(tp[1:] + fn[1:], 0)), name=name)


def auc(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    curve: str = "ROC",
    name: str | None = None,
    summation_method: str = "trapezoidal",
    thresholds: Any = None,
) -> Metric:
    check_curve(curve)
    if summation_method not in _HEIGHTS:
        raise ValueError(f"Invalid summation_method: {summation_method}")

    def area(tp: Any, fn: Any, tn: Any, fp: Any, name: str) -> Any:
        if curve == "PR" and summation_method == "careful_interpolation":
            return _interpolated_pr_area(tp, fn, fp, name)
        x, y = curve_points(curve, tp, fn, tn, fp)
        return math.reduce_sum((x[:-1] - x[1:]) * _HEIGHTS[summation_method](y[:-1], y[1:]), name=name)

    levels = (
        evenly_spaced(num_thresholds) if thresholds is None else [-EPSILON, *sorted(thresholds), 1 + EPSILON]
    )
    with metric_scope(name, "auc", labels, predictions, weights):
        return derived(
            area,
            count_outcomes(labels, predictions, levels, weights).values(),
            metrics_collections,
            updates_collections,
        )


def check_fraction(name: str, value: float) -> None:
    if not 0 <= value <= 1:
        raise ValueError(f"`{name}` must be in the range [0, 1], not {value}.")


def sensitivity_at_specificity(
    labels: Any,
    predictions: Any,
    specificity: float,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """Uses the lowest of the thresholds that come closest."""
    check_fraction("specificity", specificity)

    def sensitivity(tp: Any, fn: Any, tn: Any, fp: Any, name: str) -> Any:
        closest = math.argmin(math.abs(share(tn, fp) - specificity), 0)
        return array.gather(share(tp, fn), closest, name=name)

    with metric_scope(name, "sensitivity_at_specificity", labels, predictions, weights):
        counts = count_outcomes(labels, predictions, evenly_spaced(num_thresholds), weights)
        return derived(sensitivity, counts.values(), metrics_collections, updates_collections)


def specificity_at_sensitivity(
    labels: Any,
    predictions: Any,
    sensitivity: float,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """Uses the highest of the thresholds that come closest."""
    check_fraction("sensitivity", sensitivity)

    def specificity(tp: Any, fn: Any, tn: Any, fp: Any, name: str) -> Any:
        closest = math.argmin(math.abs(share(tp, fn) - sensitivity)[::-1], 0)
        return array.gather(share(tn, fp)[::-1], closest, name=name)

    with metric_scope(name, "specificity_at_sensitivity", labels, predictions, weights):
        # In this metric alone, TensorFlow's last threshold is below 1.
        counts = count_outcomes(labels, predictions, evenly_spaced(num_thresholds, 1.0 - EPSILON), weights)
        return derived(specificity, counts.values(), metrics_collections, updates_collections)
