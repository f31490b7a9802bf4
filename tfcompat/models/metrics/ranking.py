"""Metrics of the k best classes against a set of labels, which may be sparse."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math, nn, sets, sparse, state
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.sparse_tensor import SparseTensor, convert_to_tensor_or_sparse_tensor
from tfcompat.models.losses.weights import after, assert_broadcastable, broadcast_weights
from tfcompat.models.metrics.accumulators import Metric, metric_variable, published, require_graph


def _at_k_name(name: str, k: Any = None, class_id: Any = None) -> str:
    return f"{name}_at_{'k' if k is None else k}" + ("" if class_id is None else f"_class{class_id}")


def _label_sets(labels: Any, predictions: Any) -> Any:
    """Gives one label per row the last axis that sets of labels have."""
    labels = convert_to_tensor_or_sparse_tensor(labels)
    ranks = labels.shape.ndims, predictions.shape.ndims
    if None not in ranks:
        if ranks[0] == ranks[1]:
            return labels
        if ranks[0] + 1 != ranks[1]:
            raise ValueError(
                f"Unexpected labels shape {labels.shape} for predictions shape {predictions.shape}."
            )
    is_sparse = isinstance(labels, SparseTensor)
    shape = labels.dense_shape if is_sparse else array.shape(labels)
    short = math.cast(math.equal(array.size(shape) + 1, array.rank(predictions)), dtypes.int32)
    shape = array.concat([shape, array.ones([short], shape.dtype)], 0)
    return sparse.sparse_reshape(labels, shape) if is_sparse else array.reshape(labels, shape)


def _contains(ids: Any, one: Any) -> Any:
    """1 for each row of `ids` that holds the single entry of that row of `one`, else 0."""
    return math.cast(sets.set_size(sets.set_intersection(one, ids)), dtypes.float64)


def _hits_and_misses(labels: Any, predicted: Any, class_id: Any, of_labels: bool) -> list[Any]:
    """In each row, how many of the labels, or else of the predictions, are and are not in the other set."""
    if class_id is None:
        missed = sets.set_difference(predicted, labels, aminusb=not of_labels)
        both = sets.set_intersection(predicted, labels)
        return [math.cast(sets.set_size(ids), dtypes.float64) for ids in (both, missed)]
    one = array.zeros_like(predicted[..., :1]) + math.cast(class_id, dtypes.int64)
    in_labels, in_predicted = _contains(labels, one), _contains(predicted, one)
    hits = in_labels * in_predicted
    return [hits, (in_labels if of_labels else in_predicted) - hits]


def _accumulated(name: str, amount: Any) -> Metric:
    variable = metric_variable([], dtypes.float64, name=name)
    return variable, state.assign_add(variable, amount)


def _share_of_hits(
    kind: str, labels: Any, predicted: Any, k: Any, class_id: Any, weights: Any, name: str | None
) -> Metric:
    """NaN until there has been something to count."""
    require_graph()
    with scopes.name_scope(name, _at_k_name(kind, k, class_id), [labels, predicted, weights]) as scope:
        predicted = math.cast(predicted, dtypes.int64)
        rows = _hits_and_misses(_label_sets(labels, predicted), predicted, class_id, kind == "recall")
        if weights is not None:
            with after(assert_broadcastable(weights, rows[0])):
                rows = [row * math.cast(weights, dtypes.float64) for row in rows]
        outcomes = ["true_positive", "false_negative" if kind == "recall" else "false_positive"]
        (hits, new_hits), (misses, new_misses) = (
            _accumulated(_at_k_name(outcome, k, class_id), math.reduce_sum(row))
            for outcome, row in zip(outcomes, rows)
        )
        return math.div(hits, hits + misses, scope), math.div(new_hits, new_hits + new_misses, "update")


def precision_at_top_k(
    labels: Any,
    predictions_idx: Any,
    k: Any = None,
    class_id: Any = None,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    return published(
        *_share_of_hits("precision", labels, predictions_idx, k, class_id, weights, name),
        metrics_collections,
        updates_collections,
    )


def recall_at_top_k(
    labels: Any,
    predictions_idx: Any,
    k: Any = None,
    class_id: Any = None,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    return published(
        *_share_of_hits("recall", labels, predictions_idx, k, class_id, weights, name),
        metrics_collections,
        updates_collections,
    )


def precision_at_k(
    labels: Any,
    predictions: Any,
    k: Any,
    class_id: Any = None,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    with scopes.name_scope(
        name, _at_k_name("precision", k, class_id), [labels, predictions, weights]
    ) as scope:
        return precision_at_top_k(
            labels,
            nn.top_k(predictions, k)[1],
            k,
            class_id,
            weights,
            metrics_collections,
            updates_collections,
            scope,
        )


def recall_at_k(
    labels: Any,
    predictions: Any,
    k: Any,
    class_id: Any = None,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    with scopes.name_scope(name, _at_k_name("recall", k, class_id), [labels, predictions, weights]) as scope:
        return recall_at_top_k(
            labels,
            nn.top_k(predictions, k)[1],
            k,
            class_id,
            weights,
            metrics_collections,
            updates_collections,
            scope,
        )


def _average_precisions(labels: Any, predicted: Any) -> Any:
    k = predicted.shape.as_list()[-1] if predicted.shape.ndims else None
    if k is None:
        raise ValueError(f"The last dimension of the top predictions must be known, not {predicted.shape}.")
    labels = _label_sets(labels, predicted)
    if isinstance(labels, SparseTensor):
        relevant = array.stack([_contains(labels, predicted[..., i : i + 1]) for i in range(k)], -1)
        wanted = sets.set_size(labels)
    else:
        found = math.equal(array.expand_dims(predicted, -1), array.expand_dims(labels, -2))
        relevant = math.cast(math.reduce_any(found, -1), dtypes.float64)
        wanted = math.reduce_sum(math.cast(labels >= 0, dtypes.int32), -1)
    precisions = math.cumsum(relevant, -1) / math.range(1, k + 1, dtype=dtypes.float64)
    return math.reduce_sum(precisions * relevant, -1) / math.cast(math.minimum(wanted, k), dtypes.float64)


def average_precision_at_top_k(
    labels: Any,
    predictions_idx: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    require_graph()
    with scopes.name_scope(name, "average_precision_at_top_k", [labels, predictions_idx, weights]) as scope:
        rows = _average_precisions(labels, math.cast(predictions_idx, dtypes.int64))
        weights = broadcast_weights(math.cast(1.0 if weights is None else weights, dtypes.float64), rows)
        most, new_most = _accumulated("max", math.reduce_sum(weights))
        total, new_total = _accumulated("total", math.reduce_sum(rows * weights))
        value = math.div_no_nan(total, most, name="mean")
        return published(
            value, math.div_no_nan(new_total, new_most, name=scope), metrics_collections, updates_collections
        )


def average_precision_at_k(
    labels: Any,
    predictions: Any,
    k: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    if k < 1:
        raise ValueError(f"Invalid k={k}.")
    with scopes.name_scope(name, _at_k_name("average_precision", k), [labels, predictions, weights]) as scope:
        predictions, labels = convert_to_tensor(predictions), convert_to_tensor_or_sparse_tensor(labels)
        ids = labels.values if isinstance(labels, SparseTensor) else labels
        # Labels past the last class become -1. The op's name makes the variable `max_1`, as in TensorFlow.
        classes = math.cast(array.shape(predictions)[-1], ids.dtype)
        ids = array.where(ids >= classes, -array.ones_like(ids), ids, name="Max")
        labels = (
            SparseTensor(labels.indices, ids, labels.dense_shape) if isinstance(labels, SparseTensor) else ids
        )
        return average_precision_at_top_k(
            labels, nn.top_k(predictions, k)[1], weights, metrics_collections, updates_collections, scope
        )
