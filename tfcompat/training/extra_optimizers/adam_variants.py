"""Lazy Adam, Nadam and AdaMax."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tfcompat.ops.training import rules
from tfcompat.training.extra_optimizers.rows import update_rows
from tfcompat.training.optimizers.adam import AdamOptimizer
from tfcompat.training.optimizers.base import takes_repeats


class LazyAdamOptimizer(AdamOptimizer):
    """A sparse step leaves alone the rows that have no gradient, and their moments."""

    @takes_repeats("sum")
    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        return update_rows(self, rules.adam, var, grad.values, grad.indices)

    @takes_repeats("sum")
    def _resource_apply_sparse(self, grad: Any, var: Any, indices: Any) -> Any:
        return update_rows(self, rules.adam, var, grad, indices)


class NadamOptimizer(AdamOptimizer):
    """Adam with Nesterov momentum. A sparse step decays all moments, but moves only its own rows."""

    def _fused_update(self, var: Any, **given: Any) -> Any:
        return super()._fused_update(var, use_nesterov=True, **given)

    @takes_repeats("sum")
    def _apply_sparse_shared(self, grad: Any, var: Any, indices: Any, scatter_add: Callable[..., Any]) -> Any:
        rule = functools.partial(rules.adam, use_nesterov=True)
        return update_rows(self, rule, var, grad, indices, decays=["beta1", "beta2"])


class AdaMaxOptimizer(AdamOptimizer):
    _RULE, _POWERS = "AdaMax", ["beta1"]

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "AdaMax",
    ) -> None:
        super().__init__(learning_rate, beta1, beta2, epsilon, use_locking, name)

    def _get_beta_accumulators(self) -> Any:
        return super()._get_beta_accumulators()[0]

    def _fused_powers(self) -> dict[str, Any]:
        return {"beta1_power": self._get_beta_accumulators()}

    @takes_repeats("sum")
    def _apply_sparse_shared(self, grad: Any, var: Any, indices: Any, scatter_add: Callable[..., Any]) -> Any:
        return update_rows(self, rules.adamax, var, grad, indices)
