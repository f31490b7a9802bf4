"""The local variables in which metrics add up their batches."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from tfcompat.builders import array, math, state
from tfcompat.framework import context, scopes
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.models.losses.weights import align_ranks

Metric = tuple[Any, Any]


def require_graph() -> None:
    if context.executing_eagerly():
        raise RuntimeError("tf.metrics is not supported when eager execution is enabled.")


def metric_scope(name: str | None, default: str, *values: Any) -> state.variable_scope:
    require_graph()
    return state.variable_scope(name, default, values)


def metric_variable(shape: Any, dtype: Any, validate_shape: bool = True, name: str | None = None) -> Any:
    return state.VariableV1(
        lambda: array.zeros(shape, dtype),
        trainable=False,
        collections=[GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES],
        validate_shape=validate_shape,
        synchronization=state.VariableSynchronization.ON_READ,
        aggregation=state.VariableAggregation.SUM,
        name=name,
    )


def aligned(labels: Any, predictions: Any, weights: Any) -> tuple[Any, Any, Any]:
    """Settles the ranks; labels and predictions must then have one shape."""
    labels, predictions, weights = align_ranks(labels, predictions, weights)
    if labels is not None:
        predictions.shape.assert_is_compatible_with(labels.shape)
    return labels, predictions, weights


def _remove_squeezable_dimensions(predictions: Any, labels: Any, weights: Any) -> tuple[Any, Any, Any]:
    labels, predictions, weights = aligned(labels, predictions, weights)
    return predictions, labels, weights


def _aggregate_variable(v: Any, collections: Any) -> Any:
    return published(array.identity(v), None, collections, None)[0]


def _safe_scalar_div(numerator: Any, denominator: Any, name: str | None) -> Any:
    for value in (numerator, denominator):
        value.shape.with_rank_at_most(1)
    return math.div_no_nan(numerator, denominator, name=name)


def published(value: Any, update: Any, metrics_collections: Any, updates_collections: Any) -> Metric:
    for keys, item in ((metrics_collections, value), (updates_collections, update)):
        if keys:
            scopes.add_to_collections(keys, item)
    return value, update


def derived(
    formula: Callable[..., Any], parts: Iterable[Metric], *collections: Any, prefix: str = ""
) -> Metric:
    """Applies `formula(*parts, name)` to the parts' values, and again to their updates."""
    values, updates = zip(*parts)
    return published(
        formula(*values, f"{prefix}value"), formula(*updates, f"{prefix}update_op"), *collections
    )
