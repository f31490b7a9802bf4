"""Penalties on weights. A scale of zero gives a regularizer that returns None."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import Any

from tfcompat.builders import math, nn
from tfcompat.framework import scopes
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.graph_keys import GraphKeys

_Regularizer = Callable[..., Any]


def _is_off(scale: Any) -> bool:
    if isinstance(scale, numbers.Integral):
        raise ValueError(f"scale cannot be an integer: {scale}")
    if isinstance(scale, numbers.Real) and scale < 0:
        raise ValueError(f"Setting a scale less than 0 on a regularizer: {scale}")
    return isinstance(scale, numbers.Real) and scale == 0


def _scaled(norm: Callable[[Any], Any], scale: Any, scope: str | None, default_name: str) -> _Regularizer:
    if _is_off(scale):
        return lambda _: None

    def penalty(weights: Any, name: str | None = None) -> Any:
        with scopes.name_scope(scope, default_name, [weights]) as name:
            factor = convert_to_tensor(scale, weights.dtype.base_dtype, name="scale")
            return math.multiply(factor, norm(weights), name=name)

    return penalty


def l1_regularizer(scale: Any, scope: str | None = None) -> _Regularizer:
    return _scaled(lambda weights: math.reduce_sum(math.abs(weights)), scale, scope, "l1_regularizer")


def l2_regularizer(scale: Any, scope: str | None = None) -> _Regularizer:
    """`scale` times half the sum of squares."""
    return _scaled(nn.l2_loss, scale, scope, "l2_regularizer")


def l1_l2_regularizer(
    scale_l1: Any = 1.0, scale_l2: Any = 1.0, scope: str | None = None
) -> _Regularizer | None:
    scope = scope or "l1_l2_regularizer"
    without_l1, without_l2 = _is_off(scale_l1), _is_off(scale_l2)
    if without_l1 or without_l2:
        return l2_regularizer(scale_l2, scope) if without_l1 else l1_regularizer(scale_l1, scope)
    return sum_regularizer([l1_regularizer(scale_l1), l2_regularizer(scale_l2)], scope)


def sum_regularizer(regularizer_list: Any, scope: str | None = None) -> _Regularizer | None:
    members = [each for each in regularizer_list if each is not None]

    def total(weights: Any) -> Any:
        with scopes.name_scope(scope, "sum_regularizer", [weights]) as name:
            terms = [term for member in members if (term := member(weights)) is not None]
            return math.add_n(terms, name=name) if terms else None

    return total if members else None


def apply_regularization(regularizer: _Regularizer, weights_list: Any = None) -> Any:
    """Sums the penalties, by default of `GraphKeys.WEIGHTS`, and files the sum as a regularization loss."""
    weights = weights_list or scopes.get_collection(GraphKeys.WEIGHTS)
    if not weights:
        raise ValueError("No weights to regularize.")
    with scopes.name_scope("get_regularization_penalty", values=weights) as name:
        terms = [constant(0.0) if term is None else term for term in list(map(regularizer, weights))]
        for term in terms:
            if term.shape.ndims != 0:
                raise ValueError(f"regularizer must return a scalar Tensor, not one of shape {term.shape}.")
        total = math.add_n(terms, name=name)
    scopes.add_to_collection(GraphKeys.REGULARIZATION_LOSSES, total)
    return total
