"""The collections of losses, and their sums."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import math
from tfcompat.framework import context, scopes
from tfcompat.framework.conversion import constant
from tfcompat.framework.graph_keys import GraphKeys


def add_loss(loss: Any, loss_collection: Any = GraphKeys.LOSSES) -> None:
    """Eager mode keeps nothing, since the collection would grow at every step."""
    if loss_collection and not context.executing_eagerly():
        scopes.add_to_collection(loss_collection, loss)


def get_losses(scope: str | None = None, loss_collection: Any = GraphKeys.LOSSES) -> list[Any]:
    return scopes.get_collection(loss_collection, scope)


def get_regularization_losses(scope: str | None = None) -> list[Any]:
    return scopes.get_collection(GraphKeys.REGULARIZATION_LOSSES, scope)


def get_regularization_loss(scope: str | None = None, name: str = "total_regularization_loss") -> Any:
    losses = get_regularization_losses(scope)
    return math.add_n(losses, name=name) if losses else constant(0.0)


def get_total_loss(
    add_regularization_losses: bool = True, name: str = "total_loss", scope: str | None = None
) -> Any:
    extra = get_regularization_losses(scope) if add_regularization_losses else []
    return math.add_n(get_losses(scope) + extra, name=name)
