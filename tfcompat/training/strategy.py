"""How updates reach variables. A distribution strategy overrides these steps and becomes current."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from tfcompat.framework import context
from tfcompat.framework.scopes import colocate_with


class Strategy:
    """The default: one replica, and one copy of each variable."""

    num_replicas_in_sync = 1

    def scale_loss(self, loss: Any) -> Any:
        """The loss to differentiate on one replica."""
        return loss

    def merge_gradients(self, apply: Callable[..., Any], pairs: Sequence[tuple[Any, Any]]) -> Any:
        """Calls `apply` once, with the (gradient, variable) pairs summed over the replicas."""
        for _, variable in pairs:
            if getattr(variable, "_is_distributed", False):
                raise RuntimeError(
                    f"'{variable.name}' is distributed, so train it inside its strategy's `run`."
                )
        return apply(pairs)

    def colocate_vars_with(self, variable: Any) -> contextlib.AbstractContextManager[Any]:
        """Variables made in this scope live wherever `variable` does."""
        return colocate_with(variable)

    def update(self, variable: Any, function: Callable[..., Any], *args: Any) -> Any:
        """Calls `function(copy, *args)` beside each copy of `variable`."""
        with colocate_with(variable):
            return function(variable, *args)

    def update_with_mean(self, variable: Any, function: Callable[..., Any], value: Any, *args: Any) -> Any:
        """Calls `function(variable, value, *args)` once, with `value` averaged over the replicas."""
        return self.update(variable, function, value, *args)

    def finish(self, function: Callable[..., Any], updates: Sequence[Any], name: str) -> Any:
        """Calls `function(updates, name)` beside each copy of an optimizer's own variables."""
        return function(updates, name)

    def node_name(self, scope: str) -> str:
        """The name for the last op of an update that is built in `scope`."""
        return scope


_DEFAULT = Strategy()


def current() -> Strategy:
    modes = context.local.strategies
    return modes[-1].updates if modes else _DEFAULT
