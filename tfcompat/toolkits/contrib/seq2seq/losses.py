"""Weighted cross-entropy over sequences: given as one tensor, or in the legacy form as a list of steps."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math, nn
from tfcompat.framework import scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.models.rnn.base import size_of


def _cross_entropy(function: Any, labels: Any, logits: Any) -> Any:
    if function is not None:
        return function(labels=labels, logits=logits)
    return nn.sparse_softmax_cross_entropy_with_logits(labels=array.reshape(labels, [-1]), logits=logits)


def sequence_loss(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    sum_over_timesteps: bool = False,
    sum_over_batch: bool = False,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Any:
    """An average divides by the sum of the weights, and a "sum" by how many of them are not zero."""
    logits, targets, weights = map(convert_to_tensor, (logits, targets, weights))
    for role, tensor, rank in (("Logits", logits, 3), ("Targets", targets, 2), ("Weights", weights, 2)):
        if tensor.shape.rank != rank:
            raise ValueError(
                f"{role} must be a [batch_size x sequence_length{' x logits' * (rank == 3)}] tensor"
            )
    averaged = [axis for axis, asked in enumerate((average_across_batch, average_across_timesteps)) if asked]
    summed = [axis for axis, asked in enumerate((sum_over_batch, sum_over_timesteps)) if asked]
    if set(averaged) & set(summed):
        raise ValueError("average_across_* and sum_over_* cannot both be True for the same axis.")
    with scopes.name_scope(name, "sequence_loss", [logits, targets, weights]):
        rows = array.reshape(logits, [-1, size_of(logits, 2)])
        losses = _cross_entropy(softmax_loss_function, array.reshape(targets, [-1]), rows)
        losses = array.reshape(losses * array.reshape(weights, [-1]), array.shape(logits)[:2])
        if averaged:  # Then TensorFlow takes no notice of a sum over the other axis.
            return math.div_no_nan(math.reduce_sum(losses, averaged), math.reduce_sum(weights, averaged))
        if summed:
            count = math.cast(math.count_nonzero(weights, summed), losses.dtype)
            return math.div_no_nan(math.reduce_sum(losses, summed), count)
        return losses


def sequence_loss_by_example(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Any:
    if not len(logits) == len(targets) == len(weights):
        raise ValueError(
            "Lengths of logits, weights, and targets must be the same:"
            f" {len(logits)}, {len(weights)}, {len(targets)}."
        )
    with scopes.name_scope(name, "sequence_loss_by_example", [*logits, *targets, *weights]):
        total = math.add_n(
            [_cross_entropy(softmax_loss_function, y, x) * w for x, y, w in zip(logits, targets, weights)]
        )
        return total / (math.add_n(weights) + 1e-12) if average_across_timesteps else total


def legacy_sequence_loss(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Any:
    with scopes.name_scope(name, "sequence_loss", [*logits, *targets, *weights]):
        rows = sequence_loss_by_example(
            logits, targets, weights, average_across_timesteps, softmax_loss_function
        )
        total = math.reduce_sum(rows)
        return total / math.cast(array.shape(targets[0])[0], total.dtype) if average_across_batch else total
