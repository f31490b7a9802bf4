"""How weights line up with the values that they weigh. Ranks that are not known need no branch."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, checks, control, math
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.static_values import constant_value

_PREFIX = "weights can not be broadcast to values."


def _measured(x: Any, name: str) -> tuple[Any, Any, Any]:
    with scopes.name_scope(None, name, [x]) as scope:
        x = convert_to_tensor(x, name=scope)
        return x, array.shape(x, name="shape"), array.rank(x, name="rank")


def assert_broadcastable(weights: Any, values: Any) -> Any:
    """Weights are a scalar, or have the rank of the values, with each size the same or 1."""
    with scopes.name_scope(None, "assert_broadcastable", [weights, values]) as scope:
        weights, weights_shape, weights_rank = _measured(weights, "weights")
        values, values_shape, values_rank = _measured(values, "values")
        ranks = weights.shape.ndims, values.shape.ndims
        shapes = f"values.shape={values.shape}. weights.shape={weights.shape}."
        if None not in ranks:
            if ranks[0] == 0:
                return control.no_op(name="static_scalar_check_success")
            if ranks[0] != ranks[1]:
                raise ValueError(f"{_PREFIX} values.rank={ranks[1]}. weights.rank={ranks[0]}. {shapes}")
            given, wanted = constant_value(weights_shape), constant_value(values_shape)
            if given is not None and wanted is not None:
                for axis in np.flatnonzero((given != 1) & (given != wanted)):
                    raise ValueError(f"{_PREFIX} Mismatch at dim {axis}. {shapes}")
                return control.no_op(name="static_dims_check_success")
        # Cut or padded to one length, so that the sizes can be compared even if the ranks differ.
        sizes = array.concat([weights_shape, array.ones_like(values_shape)], 0)[:values_rank]
        fits = math.reduce_all(math.equal(sizes, 1) | math.equal(sizes, values_shape))
        valid = math.equal(weights_rank, 0) | (math.equal(weights_rank, values_rank) & fits)
        data = [_PREFIX, "weights.shape=", checks.describe(weights), weights_shape]
        data += ["values.shape=", checks.describe(values), values_shape]
        return checks.Assert(valid, data, name=scope)


def after(check: Any) -> Any:
    """Makes the ops inside wait for a check; eager mode has run it already."""
    return scopes.control_dependencies([] if check is None else [check])


def broadcast_weights(weights: Any, values: Any) -> Any:
    with scopes.name_scope(None, "broadcast_weights", [weights, values]) as scope:
        values = convert_to_tensor(values, name="values")
        weights = convert_to_tensor(weights, values.dtype.base_dtype, name="weights")
        if weights.shape.is_fully_defined() and weights.shape == values.shape:
            return weights
        with after(assert_broadcastable(weights, values)):
            return math.multiply(weights, array.ones_like(values), name=scope)


def _ranked_like(weights: Any, values: Any, expand: bool) -> Any:
    """Drops or adds a last axis of size 1, if the weights are no scalar and their rank is off by one."""
    ranks = weights.shape.ndims, values.shape.ndims
    if ranks[0] == 0:
        return weights
    if None not in ranks:
        if ranks[0] == ranks[1] + 1:
            return array.squeeze(weights, [-1])
        return array.expand_dims(weights, [-1]) if expand and ranks[0] == ranks[1] - 1 else weights
    rank = array.rank(weights)
    missing = array.rank(values) - rank
    squeezable = not ranks[0] or weights.shape.as_list()[-1] in (1, None)
    change = -math.cast(math.equal(missing, -1) & squeezable, dtypes.int32)
    if expand:
        change += math.cast(math.equal(missing, 1) & (rank > 0), dtypes.int32)
    return array.reshape(weights, array.concat([array.shape(weights), [1]], 0)[: rank + change])


def align_ranks(
    labels: Any, predictions: Any, weights: Any, expected_rank_diff: int = 0, expand: bool = True
) -> tuple[Any, Any, Any]:
    """Settles ranks that differ by a last axis of size 1. Labels and weights may be None."""
    predictions = convert_to_tensor(predictions)
    if labels is not None:
        labels, predictions = math.remove_squeezable_dimensions(labels, predictions, expected_rank_diff)
    if weights is not None:
        weights = _ranked_like(
            convert_to_tensor(weights), labels if expected_rank_diff else predictions, expand
        )
    return labels, predictions, weights


def squeeze_or_expand_dimensions(y_pred: Any, y_true: Any = None, sample_weight: Any = None) -> Any:
    """Returns the predictions and labels, and the weights too if there are any."""
    y_pred = convert_to_tensor(y_pred)
    if y_true is not None:
        y_true = convert_to_tensor(y_true)
        ranks = y_pred.shape.ndims, y_true.shape.ndims
        # Class scores have one axis more than sparse labels, and keep it.
        if None in ranks or ranks[0] - ranks[1] != 1 or y_pred.shape.as_list()[-1] == 1:
            y_true, y_pred = math.remove_squeezable_dimensions(y_true, y_pred)
    if sample_weight is None:
        return y_pred, y_true
    return y_pred, y_true, _ranked_like(convert_to_tensor(sample_weight), y_pred, True)


def scale_losses_by_sample_weight(losses: Any, sample_weight: Any) -> Any:
    losses, weights = math.cast(losses, dtypes.float32), math.cast(sample_weight, dtypes.float32)
    return losses * broadcast_weights(_ranked_like(weights, losses, True), losses)
