"""Optimizers with one rate for all weights: gradient descent, its proximal form, and momentum."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import math
from tfcompat.framework.emit import raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.training.optimizers.base import Optimizer
from tfcompat.training.optimizers.fused import STRENGTHS, FusedOptimizer, apply_op, settled


class GradientDescentOptimizer(Optimizer):
    def __init__(self, learning_rate: Any, use_locking: bool = False, name: str = "GradientDescent") -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._learning_rate_tensor: Any = None

    def _prepare(self) -> None:
        self._learning_rate_tensor = settled(self, self._learning_rate, "learning_rate")

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        return apply_op(self, "GradientDescent", var, [], alpha=self._learning_rate_tensor, grad=grad)

    def _resource_apply_dense(self, grad: Any, handle: Any) -> Any:
        return apply_op(self, "GradientDescent", handle, [], alpha=self._learning_rate_tensor, grad=grad)

    # The rule is linear, so repeated indices need no summing.

    def _apply_sparse_duplicate_indices(self, grad: Any, var: Any) -> Any:
        steps = grad.values * math.cast(self._learning_rate_tensor, var.dtype.base_dtype)
        return var.scatter_sub(IndexedSlices(steps, grad.indices, grad.dense_shape), self._use_locking)

    def _resource_apply_sparse_duplicate_indices(self, grad: Any, handle: Any, indices: Any) -> Any:
        rate = self._learning_rate
        if not isinstance(rate, int | float):  # A plain number keeps its precision on this path alone.
            rate = math.cast(self._learning_rate_tensor, handle.dtype.base_dtype)
        return raw.ResourceScatterAdd(handle.handle, indices, -grad * rate)


class ProximalGradientDescentOptimizer(FusedOptimizer):
    _RULE = "ProximalGradientDescent"
    _SCALARS = {"alpha": "learning_rate", **STRENGTHS}

    def __init__(
        self,
        learning_rate: Any,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "ProximalGradientDescent",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._l1_regularization_strength = l1_regularization_strength
        self._l2_regularization_strength = l2_regularization_strength


class MomentumOptimizer(FusedOptimizer):
    _RULE, _SLOTS = "Momentum", ["momentum"]
    _SCALARS = {"lr": "learning_rate", "momentum": "momentum"}

    def __init__(
        self,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._momentum, self._use_nesterov = learning_rate, momentum, use_nesterov

    def _fused_update(self, var: Any, **given: Any) -> Any:
        return super()._fused_update(var, use_nesterov=self._use_nesterov, **given)
