"""The loss functions."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math, nn
from tfcompat.builders.arguments import renamed
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.scopes import name_scope
from tfcompat.models.losses.reduction import Reduction, _num_present, compute_weighted_loss
from tfcompat.models.losses.totals import add_loss
from tfcompat.models.losses.weights import after, align_ranks, assert_broadcastable

_DEFAULT = Reduction.SUM_BY_NONZERO_WEIGHTS


def _scope(scope: str | None, default: str, weights: Any, **required: Any) -> name_scope:
    for key, value in required.items():
        if value is None:
            raise ValueError(f"{key} must not be None.")
    return name_scope(scope, default, [*required.values(), weights])


def _matched(labels: Any, predictions: Any, dtype: Any = dtypes.float32) -> tuple[Any, Any]:
    """Both in `dtype`, or for None in the type of the predictions. Their shapes must agree."""
    predictions = convert_to_tensor(predictions) if dtype is None else math.cast(predictions, dtype)
    labels = math.cast(labels, predictions.dtype.base_dtype)
    predictions.shape.assert_is_compatible_with(labels.shape)
    return labels, predictions


def absolute_difference(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = _DEFAULT,
) -> Any:
    with _scope(scope, "absolute_difference", weights, labels=labels, predictions=predictions) as scope:
        labels, predictions = _matched(labels, predictions)
        losses = math.abs(math.subtract(predictions, labels))
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def mean_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = _DEFAULT,
) -> Any:
    with _scope(scope, "mean_squared_error", weights, labels=labels, predictions=predictions) as scope:
        labels, predictions = _matched(labels, predictions)
        losses = math.squared_difference(predictions, labels)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def huber_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    delta: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = _DEFAULT,
) -> Any:
    with _scope(scope, "huber_loss", weights, labels=labels, predictions=predictions) as scope:
        labels, predictions = _matched(labels, predictions)
        distance = math.abs(math.subtract(predictions, labels))
        near = math.minimum(distance, delta)
        beyond = math.subtract(distance, near)
        half = convert_to_tensor(0.5, near.dtype)
        losses = math.add(math.multiply(half, math.multiply(near, near)), math.multiply(delta, beyond))
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def cosine_distance(
    labels: Any,
    predictions: Any,
    axis: Any = None,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = _DEFAULT,
    dim: Any = None,
) -> Any:
    """Both sides must already have unit length along `axis`."""
    axis = renamed(axis=axis, dim=dim)
    if axis is None:
        raise ValueError("You must specify 'axis'.")
    with _scope(scope, "cosine_distance_loss", weights, labels=labels, predictions=predictions) as scope:
        labels, predictions = _matched(labels, predictions)
        losses = 1 - math.reduce_sum(math.multiply(predictions, labels), (axis,), keepdims=True)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def hinge_loss(
    labels: Any,
    logits: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = _DEFAULT,
) -> Any:
    """Labels are 0 or 1."""
    with _scope(scope, "hinge_loss", weights, labels=labels, logits=logits) as scope:
        labels, logits = _matched(labels, logits)
        ones = array.ones_like(labels)
        losses = nn.relu(math.subtract(ones, math.multiply(math.subtract(2 * labels, ones), logits)))
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def log_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    epsilon: Any = 1e-7,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = _DEFAULT,
) -> Any:
    with _scope(scope, "log_loss", weights, labels=labels, predictions=predictions) as scope:
        labels, predictions = _matched(labels, predictions)
        losses = -math.multiply(labels, math.log(predictions + epsilon))
        losses -= math.multiply(1 - labels, math.log(1 - predictions + epsilon))
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def mean_pairwise_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
) -> Any:
    """Compares the differences within each row; the weighted row losses are summed."""
    with _scope(scope, "mean_pairwise_squared_error", weights, labels=labels, predictions=predictions):
        weights, labels = math.cast(weights, dtypes.float32), math.cast(labels, dtypes.float32)
        with after(assert_broadcastable(weights, labels)):
            labels, predictions = _matched(labels, predictions)
            errors = predictions - labels
            within_row = math.range(1, array.rank(errors))
            squares, sums = (math.reduce_sum(x, within_row, keepdims=True) for x in (errors * errors, errors))
            count = _num_present(errors, weights, per_batch=True)
            others = math.maximum(count - 1, 0)
            spread = math.div_no_nan(squares, others, name="value")
            rows = 2 * (spread - math.div_no_nan(sums * sums, count * others, name="value"))
            total = math.reduce_sum(rows * weights)
            loss = array.where(math.reduce_sum(count) > 0, total, array.zeros_like(total), name="value")
            add_loss(loss, loss_collection)
            return loss


def sigmoid_cross_entropy(
    multi_class_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: Any = 0,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = _DEFAULT,
) -> Any:
    with _scope(
        scope, "sigmoid_cross_entropy_loss", weights, multi_class_labels=multi_class_labels, logits=logits
    ) as scope:
        labels, logits = _matched(multi_class_labels, logits, None)
        if label_smoothing > 0:
            labels = labels * (1 - label_smoothing) + 0.5 * label_smoothing
        losses = nn.sigmoid_cross_entropy_with_logits(labels=labels, logits=logits, name="xentropy")
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def softmax_cross_entropy(
    onehot_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: Any = 0,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = _DEFAULT,
) -> Any:
    with _scope(
        scope, "softmax_cross_entropy_loss", weights, onehot_labels=onehot_labels, logits=logits
    ) as scope:
        labels, logits = _matched(onehot_labels, logits, None)
        if label_smoothing > 0:
            share = label_smoothing / math.cast(array.shape(labels)[-1], labels.dtype)
            labels = labels * (1.0 - label_smoothing) + share
        labels = array.stop_gradient(labels, name="labels_stop_gradient")
        losses = nn.softmax_cross_entropy_with_logits_v2(labels=labels, logits=logits, name="xentropy")
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def sparse_softmax_cross_entropy(
    labels: Any,
    logits: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = _DEFAULT,
) -> Any:
    with _scope(scope, "sparse_softmax_cross_entropy_loss", weights, labels=labels, logits=logits) as scope:
        labels, logits, weights = align_ranks(labels, logits, weights, expected_rank_diff=1, expand=False)
        losses = nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits, name="xentropy")
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)
