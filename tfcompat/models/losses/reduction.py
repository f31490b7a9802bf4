"""Weighs losses and reduces them to one number."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.models.losses.totals import add_loss
from tfcompat.models.losses.weights import after, assert_broadcastable, broadcast_weights


class Reduction:
    NONE = "none"
    SUM = "weighted_sum"
    MEAN = "weighted_mean"
    SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size"
    SUM_BY_NONZERO_WEIGHTS = SUM_OVER_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"

    @classmethod
    def all(cls) -> tuple[str, ...]:
        return tuple(value for key, value in vars(Reduction).items() if key.isupper())

    @classmethod
    def validate(cls, key: Any) -> None:
        if key not in cls.all():
            raise ValueError(f"Invalid Reduction Key {key}.")


def _num_present(losses: Any, weights: Any, per_batch: bool = False) -> Any:
    """How many losses have a weight other than zero: in all, or in each row."""
    with scopes.name_scope(None, "num_present", [losses, weights]) as scope:
        weights = math.cast(weights, dtypes.float32)
        present = array.where(math.equal(weights, 0.0), array.zeros_like(weights), array.ones_like(weights))
        present = broadcast_weights(present, losses)
        axes = math.range(1, array.rank(present)) if per_batch else None
        return math.reduce_sum(present, axes, keepdims=per_batch, name=scope)


def _num_elements(losses: Any) -> Any:
    with scopes.name_scope(None, "num_elements", [losses]) as scope:
        return math.cast(array.size(losses, name=scope), losses.dtype)


def _safe_mean(losses: Any, num_present: Any) -> Any:
    return math.div_no_nan(math.reduce_sum(losses), num_present, name="value")


_DIVISORS = {
    Reduction.MEAN: lambda losses, weights: math.reduce_sum(array.ones_like(losses) * weights),
    Reduction.SUM_BY_NONZERO_WEIGHTS: _num_present,
    Reduction.SUM_OVER_BATCH_SIZE: lambda losses, weights: _num_elements(losses),
}


def compute_weighted_loss(
    losses: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Any:
    """Computes in float32 whatever the type of `losses`, and returns that type."""
    Reduction.validate(reduction)
    get_default_graph().last_loss_is_sum = reduction == Reduction.SUM
    with (
        scopes.name_scope(scope, "weighted_loss", [losses, weights]),
        after(assert_broadcastable(weights, losses)),
    ):
        given = convert_to_tensor(losses)
        losses, weights = math.cast(given, dtypes.float32), math.cast(weights, dtypes.float32)
        loss = math.multiply(losses, weights)
        if reduction != Reduction.NONE:
            loss = math.reduce_sum(loss)
        if reduction in _DIVISORS:
            loss = _safe_mean(loss, _DIVISORS[reduction](losses, weights))  # type: ignore[operator]
        loss = math.cast(loss, given.dtype.base_dtype)
        add_loss(loss, loss_collection)
        return loss
