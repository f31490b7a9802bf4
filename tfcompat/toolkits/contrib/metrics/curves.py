"""Points on curves that are sampled at evenly spaced thresholds."""

from __future__ import annotations

from typing import Any, NamedTuple

from tfcompat.builders import array, control, math, shape_checks, state
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.models.metrics.accumulators import (
    Metric,
    aligned,
    derived,
    metric_scope,
    metric_variable,
    published,
)
from tfcompat.models.metrics.thresholds import (
    EPSILON,
    check_curve,
    check_fraction,
    count_outcomes,
    curve_points,
    evenly_spaced,
    probabilities,
    share,
)


class PrecisionRecallData(NamedTuple):
    tp: Any
    fp: Any
    tn: Any
    fn: Any
    precision: Any
    recall: Any
    thresholds: Any


def f1_score(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The best score that any threshold gives."""

    def best(tp: Any, fn: Any, fp: Any, _: str) -> Any:
        precision, recall = share(tp, fp), share(tp, fn)
        return math.reduce_max(2.0 * precision * recall / (precision + recall + EPSILON))

    with metric_scope(name, "f1", labels, predictions, weights):
        wanted = ["true_positives", "false_negatives", "false_positives"]
        counts = count_outcomes(labels, predictions, evenly_spaced(num_thresholds), weights, wanted)
        return derived(best, counts.values(), metrics_collections, updates_collections)


def precision_at_recall(
    labels: Any,
    predictions: Any,
    target_recall: float,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """Uses the highest threshold whose recall reaches the target."""
    check_fraction("target_recall", target_recall)

    def precision(tp: Any, fn: Any, tn: Any, fp: Any, name: str) -> Any:
        reaching = math.reduce_sum(math.cast(share(tp, fn) >= target_recall, dtypes.int32))
        return array.identity(share(tp, fp)[reaching - 1], name)

    with metric_scope(name, "precision_at_recall", labels, predictions, weights):
        counts = count_outcomes(labels, predictions, evenly_spaced(num_thresholds), weights)
        return derived(precision, counts.values(), metrics_collections, updates_collections)


def recall_at_precision(
    labels: Any,
    predictions: Any,
    precision: float,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
    strict_mode: bool = False,
) -> Metric:
    """Uses the threshold of closest precision; in strict mode it must reach it, or the recall is 0."""
    check_fraction("precision", precision)

    def recall(tp: Any, fn: Any, tn: Any, fp: Any, name: str) -> Any:
        precisions, recalls = share(tp, fp), share(tp, fn)
        if strict_mode:
            enough = precisions >= precision
            closest = math.argmin(array.where_v2(enough, precisions, float("inf")), 0)
            return array.gather(array.where_v2(enough, recalls, 0.0), closest, name=name)
        return array.gather(recalls, math.argmin(math.abs(precisions - precision), 0), name=name)

    with metric_scope(name, "recall_at_precision", labels, predictions, weights):
        counts = count_outcomes(labels, predictions, evenly_spaced(num_thresholds), weights)
        return derived(recall, counts.values(), metrics_collections, updates_collections)


def streaming_curve_points(
    labels: Any = None,
    predictions: Any = None,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    curve: str = "ROC",
    name: str | None = None,
) -> Metric:
    check_curve(curve)
    with metric_scope(name, "curve_points", labels, predictions, weights):
        totals, updates = zip(
            *count_outcomes(labels, predictions, evenly_spaced(num_thresholds), weights).values()
        )
        return published(
            array.stack(curve_points(curve, *totals), 1),
            control.group(*updates),
            metrics_collections,
            updates_collections,
        )


def precision_recall_at_equal_thresholds(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    num_thresholds: int | None = None,
    use_locking: Any = None,
    name: str | None = None,
) -> Metric:
    """Counts into buckets, so the cost does not grow with the thresholds. Updates are always atomic."""
    count = 201 if num_thresholds is None else num_thresholds
    with metric_scope(name, "precision_recall_at_equal_thresholds", labels, predictions, weights):
        shape_checks.assert_type(labels, dtypes.bool)
        labels, predictions, weights = aligned(labels, probabilities(predictions), weights)
        dtype = predictions.dtype.base_dtype
        buckets = math.cast(math.floor(predictions * (count - 1)), dtypes.int32)
        weights = math.cast(1.0 if weights is None else weights, dtypes.float64)
        with scopes.name_scope("variables"):
            totals = [
                metric_variable([count], dtypes.float64, name=key) for key in ("tp_buckets", "fp_buckets")
            ]
        updates = [
            state.scatter_add(total, buckets, math.cast(side, dtypes.float64) * weights)
            for total, side in zip(totals, (labels, ~labels))
        ]
        tp, fp = (math.cumsum(total, reverse=True) for total in totals)
        fn, tn = tp[0] - tp, fp[0] - fp
        precision, recall = (tp / math.maximum(tp + rest, EPSILON) for rest in (fp, fn))
        levels = math.linspace(math.cast(0.0, dtype), math.cast(1.0, dtype), count)
        results = (math.cast(x, dtype) for x in (tp, fp, tn, fn, precision, recall, levels))
        return PrecisionRecallData(*results), control.group(*updates)


def auc_using_histogram(
    boolean_labels: Any,
    scores: Any,
    score_range: Any,
    nbins: int = 100,
    collections: Any = None,
    check_shape: bool = True,
    name: str | None = None,
) -> Metric:
    with metric_scope(name, "auc_using_histogram", boolean_labels, scores, score_range):
        labels, scores = convert_to_tensor(boolean_labels, dtypes.bool), convert_to_tensor(scores)
        tests = [shape_checks.assert_rank(x, 1) for x in (labels, scores)] if check_shape else []
        with scopes.control_dependencies(tests):
            bins = math.histogram_fixed_width_bins(
                scores, convert_to_tensor(score_range, scores.dtype), nbins
            )
        with state.variable_scope(None, "hist_accumulate"):
            totals = [
                state.get_variable(
                    key,
                    initializer=array.zeros([nbins], dtypes.int64),
                    dtype=dtypes.int64,
                    collections=[GraphKeys.LOCAL_VARIABLES] if collections is None else collections,
                    trainable=False,
                )
                for key in ("hist_true_acc", "hist_false_acc")
            ]
            updates = [
                state.scatter_add(total, bins, math.cast(side, dtypes.int64))
                for total, side in zip(totals, (labels, ~labels))
            ]
            update = control.group(*updates, name="update_op")
        true, false = (math.cast(total / math.reduce_sum(total), dtypes.float32) for total in totals)
        above = math.cumsum(true, reverse=True) - 0.5 * true
        return math.reduce_sum(false * above, name="auc"), update
