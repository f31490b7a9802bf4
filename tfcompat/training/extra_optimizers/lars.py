"""Layer-wise adaptive rate scaling."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfcompat.builders import array, linalg, math
from tfcompat.training.optimizers.descent import MomentumOptimizer


class LARSOptimizer(MomentumOptimizer):
    """Scales a dense step by the variable's norm over the gradient's. Sparse steps are plain."""

    def __init__(
        self,
        learning_rate: Any,
        momentum: float = 0.9,
        weight_decay: float = 0.0001,
        eeta: Any = 0.001,
        epsilon: Any = 0.0,
        name: str = "LARSOptimizer",
        skip_list: Sequence[str] | None = None,
        use_nesterov: bool = False,
    ) -> None:
        for label, value in (("momentum", momentum), ("weight_decay", weight_decay)):
            if value < 0.0:
                raise ValueError(f"{label} must not be negative: {value}")
        super().__init__(learning_rate, momentum, False, name, use_nesterov)
        self._weight_decay, self._eeta, self._epsilon, self._skip_list = (
            weight_decay,
            eeta,
            epsilon,
            skip_list,
        )

    def compute_lr(self, grad: Any, var: Any) -> tuple[Any, Any]:
        """The variable's own rate, and its gradient with the weight decay added."""
        if any(part in var.name for part in self._skip_list or ()):
            return self._learning_rate, grad
        size, slope = linalg.norm(var, ord=2), linalg.norm(grad, ord=2)
        ratio = self._eeta * size / (slope + self._weight_decay * size + self._epsilon)
        trust = array.where(math.logical_and(size > 0, slope > 0), ratio, array.ones_like(ratio))
        return self._learning_rate * trust, grad + self._weight_decay * var

    def _fused_update(self, var: Any, **given: Any) -> Any:
        if "indices" not in given:
            rate, grad = self.compute_lr(given["grad"], var)
            given.update(lr=1.0, grad=grad * rate)
        return super()._fused_update(var, **given)
