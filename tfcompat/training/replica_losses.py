"""Scales a replica's losses so that their sum over all replicas is the loss of the whole batch."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.training import strategy


def _weighted(losses: Any, weights: Any) -> Any:
    """The weights may have one axis of length one more, or one last axis fewer, than the losses."""
    weights = math.cast(weights, losses.dtype)
    if losses.sizes is None or weights.sizes is None:
        extra = array.rank(weights) - array.rank(losses)
        padded = array.concat([array.shape(weights), [1]], 0)
        rank = array.where(math.equal(abs(extra), 1), array.rank(losses), array.rank(weights))
        weights = array.reshape(weights, padded[:rank])
    elif len(weights.sizes) == len(losses.sizes) + 1:
        weights = array.squeeze(weights, [-1])
    elif len(weights.sizes) == len(losses.sizes) - 1:
        weights = array.expand_dims(weights, -1)
    return losses * weights


def compute_average_loss(
    per_example_loss: Any, sample_weight: Any = None, global_batch_size: Any = None
) -> Any:
    losses = convert_to_tensor(per_example_loss)
    if sample_weight is not None:
        losses = _weighted(losses, sample_weight)
    if global_batch_size is None:
        global_batch_size = array.shape(losses)[0] * strategy.current().num_replicas_in_sync
    return math.div_no_nan(math.reduce_sum(losses), math.cast(global_batch_size, losses.dtype))


def scale_regularization_loss(regularization_loss: Any) -> Any:
    return math.reduce_sum(regularization_loss) / strategy.current().num_replicas_in_sync
