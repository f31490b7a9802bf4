"""The forerunners of `tf.losses`: predictions come first, and weights align with the leading axes."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math, nn
from tfcompat.builders.arguments import renamed
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.scopes import name_scope
from tfcompat.models.losses import totals
from tfcompat.toolkits.contrib.framework.arg_scopes import add_arg_scope


@add_arg_scope
def add_loss(loss: Any, loss_collection: Any = GraphKeys.LOSSES) -> None:
    if loss_collection:
        scopes.add_to_collection(loss_collection, loss)


def get_total_loss(add_regularization_losses: bool = True, name: str = "total_loss") -> Any:
    return totals.get_total_loss(add_regularization_losses, name)


def _floats(*values: Any) -> list[Any]:
    return [math.cast(convert_to_tensor(value), dtypes.float32) for value in values]


def _alike(predictions: Any, labels: Any) -> tuple[Any, Any]:
    if labels is None:
        raise ValueError("labels must not be None.")
    predictions, labels = convert_to_tensor(predictions), convert_to_tensor(labels)
    predictions.shape.assert_is_compatible_with(labels.shape)
    return predictions, labels


def _check_ranks(losses: Any, weights: Any) -> None:
    if losses.shape.ndims is None or weights.shape.ndims is None:
        raise ValueError(
            f"The ranks of the losses {losses.shape} and the weights {weights.shape} must be known"
        )


def _sum_from(x: Any, axis: int) -> Any:
    return math.reduce_sum(x, list(range(axis, x.shape.ndims)))


def _weighted_sum(losses: Any, weights: Any) -> Any:
    if weights.shape.ndims > losses.shape.ndims:
        raise ValueError(f"The weights {weights.shape} have more dimensions than the losses {losses.shape}")
    return math.reduce_sum(_sum_from(losses, weights.shape.ndims) * weights)


def _counts(losses: Any, weights: Any) -> Any:
    """For each weight, how many losses it covers; none if it is zero."""
    covered = math.reduce_prod(array.shape(losses)[weights.shape.ndims :])
    return math.multiply(*_floats(math.not_equal(weights, 0.0), covered))


def compute_weighted_loss(losses: Any, weights: Any = 1.0, scope: Any = None) -> Any:
    """The weighted sum, over the number of losses whose weight is not zero."""
    with name_scope(scope, "weighted_loss", [losses, weights]):
        dtype = convert_to_tensor(losses).dtype.base_dtype
        losses, weights = _floats(losses, weights)
        _check_ranks(losses, weights)
        if weights.shape.ndims > 1 and weights.shape.as_list()[-1] in (1, None):
            weights = array.squeeze(weights, [-1])
        total, count = _weighted_sum(losses, weights), math.reduce_sum(_counts(losses, weights))
        mean = math.cast(math.div_no_nan(total, count, name="value"), dtype)
        add_loss(mean)
        return mean


def absolute_difference(predictions: Any, labels: Any = None, weights: Any = 1.0, scope: Any = None) -> Any:
    with name_scope(scope, "absolute_difference", [predictions, labels, weights]) as name:
        return compute_weighted_loss(
            math.abs(math.subtract(*_floats(*_alike(predictions, labels)))), weights, name
        )


def mean_squared_error(predictions: Any, labels: Any = None, weights: Any = 1.0, scope: Any = None) -> Any:
    with name_scope(scope, "mean_squared_error", [predictions, labels, weights]) as name:
        return compute_weighted_loss(
            math.squared_difference(*_floats(*_alike(predictions, labels))), weights, name
        )


def log_loss(
    predictions: Any, labels: Any = None, weights: Any = 1.0, epsilon: Any = 1e-7, scope: Any = None
) -> Any:
    with name_scope(scope, "log_loss", [predictions, labels, weights]) as name:
        p, y = _floats(*_alike(predictions, labels))
        return compute_weighted_loss(
            -(y * math.log(p + epsilon)) - (1 - y) * math.log(1 - p + epsilon), weights, name
        )


def hinge_loss(logits: Any, labels: Any = None, scope: Any = None) -> Any:
    """Unlike the others, this is neither reduced nor added to the collection of losses."""
    with name_scope(scope, "hinge_loss", [logits, labels]):
        logits, labels = _alike(logits, labels)
        return nn.relu(1 - (2 * math.cast(labels, dtypes.float32) - 1) * logits)


def cosine_distance(
    predictions: Any,
    labels: Any = None,
    axis: Any = None,
    weights: Any = 1.0,
    scope: Any = None,
    dim: Any = None,
) -> Any:
    axis = renamed(axis=axis, dim=dim)
    if axis is None:
        raise ValueError("You must specify 'axis'.")
    with name_scope(scope, "cosine_distance_loss", [predictions, labels, weights]) as name:
        products = math.multiply(*_floats(*_alike(predictions, labels)))
        return compute_weighted_loss(1 - math.reduce_sum(products, [axis]), weights, name)


def mean_pairwise_squared_error(
    predictions: Any, labels: Any = None, weights: Any = 1.0, scope: Any = None
) -> Any:
    with name_scope(scope, "mean_pairwise_squared_error", [predictions, labels, weights]):
        predictions, labels, weights = _floats(*_alike(predictions, labels), weights)
        errors = predictions - labels
        _check_ranks(errors, weights)
        each = weights if weights.shape.ndims else array.fill(array.shape(errors)[:1], weights)
        counts = _sum_from(_counts(errors, each), 1)
        mean_square = math.div_no_nan(_sum_from(math.square(errors), 1), counts)
        square_mean = math.div_no_nan(math.square(_sum_from(errors, 1)), math.square(counts))
        total = _weighted_sum(2.0 * mean_square - 2.0 * square_mean, weights)
        loss = array.where(math.reduce_sum(counts) > 0, total, array.zeros_like(total), name="value")
        add_loss(loss)
        return loss


def sigmoid_cross_entropy(
    logits: Any, multi_class_labels: Any, weights: Any = 1.0, label_smoothing: float = 0, scope: Any = None
) -> Any:
    with name_scope(scope, "sigmoid_cross_entropy_loss", [logits, multi_class_labels, weights]) as name:
        logits, labels = _alike(logits, multi_class_labels)
        labels = math.cast(labels, logits.dtype.base_dtype)
        if label_smoothing > 0:
            labels = labels * (1 - label_smoothing) + label_smoothing / 2
        losses = nn.sigmoid_cross_entropy_with_logits(labels=labels, logits=logits, name="xentropy")
        return compute_weighted_loss(losses, weights, name)


def softmax_cross_entropy(
    logits: Any, onehot_labels: Any, weights: Any = 1.0, label_smoothing: float = 0, scope: Any = None
) -> Any:
    with name_scope(scope, "softmax_cross_entropy_loss", [logits, onehot_labels, weights]) as name:
        logits, labels = _alike(logits, onehot_labels)
        labels = math.cast(labels, logits.dtype.base_dtype)
        if label_smoothing > 0:
            labels = labels * (1.0 - label_smoothing) + label_smoothing / math.cast(
                array.shape(labels)[1], labels.dtype
            )
        losses = nn.softmax_cross_entropy_with_logits(labels=labels, logits=logits, name="xentropy")
        return compute_weighted_loss(losses, weights, name)


def sparse_softmax_cross_entropy(logits: Any, labels: Any, weights: Any = 1.0, scope: Any = None) -> Any:
    with name_scope(scope, "sparse_softmax_cross_entropy_loss", [logits, labels, weights]) as name:
        labels = array.reshape(labels, [array.shape(labels)[0]])
        losses = nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits, name="xentropy")
        return compute_weighted_loss(losses, weights, name)
