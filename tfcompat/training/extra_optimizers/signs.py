"""AddSign and PowerSign, which speed up where a gradient agrees in sign with its average."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from math import e, log, pi
from typing import Any

from tfcompat.builders import array, math
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.ops.training import rules
from tfcompat.training.extra_optimizers.rows import update_rows
from tfcompat.training.optimizers.base import takes_repeats
from tfcompat.training.optimizers.fused import FusedOptimizer

Decay = Callable[[Any], Any]


class _SignOptimizer(FusedOptimizer):
    _SLOTS, _SUFFIX, _NODE_NAMES = ["m"], "_t", {"lr": "learning_rate"}

    def apply_gradients(
        self, grads_and_vars: Iterable[Any], global_step: Any = None, name: str | None = None
    ) -> Any:
        decay = 1.0 if self._sign_decay_fn is None else self._sign_decay_fn(global_step)
        self._sign_decay_t = convert_to_tensor(decay, name="sign_decay")
        return super().apply_gradients(grads_and_vars, global_step=global_step, name=name)

    def _fused_scalars(self) -> dict[str, Any]:
        return {**super()._fused_scalars(), "sign_decay": self._sign_decay_t}

    @takes_repeats("sum")
    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        return self._resource_apply_sparse(grad.values, var, grad.indices)

    @takes_repeats("sum")
    def _resource_apply_sparse(self, grad: Any, var: Any, indices: Any) -> Any:
        rule = rules.add_sign if self._RULE == "AddSign" else rules.power_sign
        return update_rows(self, rule, var, grad, indices, decays=["beta"])


class AddSignOptimizer(_SignOptimizer):
    _RULE, _SCALARS = "AddSign", {"lr": "lr", "beta": "beta", "alpha": "alpha"}

    def __init__(
        self,
        learning_rate: Any = 0.1,
        alpha: Any = 1.0,
        beta: Any = 0.9,
        sign_decay_fn: Decay | None = None,
        use_locking: bool = False,
        name: str = "AddSignOptimizer",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._alpha, self._beta, self._sign_decay_fn = learning_rate, alpha, beta, sign_decay_fn


class PowerSignOptimizer(_SignOptimizer):
    _RULE, _SCALARS = "PowerSign", {"lr": "lr", "beta": "beta", "logbase": "logbase"}

    def __init__(
        self,
        learning_rate: Any = 0.1,
        base: float = e,
        beta: Any = 0.9,
        sign_decay_fn: Decay | None = None,
        use_locking: bool = False,
        name: str = "PowerSignOptimizer",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._logbase, self._beta, self._sign_decay_fn = (
            learning_rate,
            log(base),
            beta,
            sign_decay_fn,
        )


def _steps(global_step: Any, decay_steps: Any) -> tuple[Any, Any]:
    """The step, which stops at `decay_steps`, and that limit, as floats."""
    if global_step is None:
        raise ValueError("global_step is required for a sign decay.")
    limit = math.cast(decay_steps, dtypes.float32)
    return math.minimum(math.cast(global_step, dtypes.float32), limit), limit


def _cosine(half_turns: Any, periods: Any, zero_after: Any) -> Any:
    decay = 0.5 * (1.0 + math.cos(pi * half_turns))
    return decay if zero_after is None else array.where(periods >= zero_after, 0.0, decay)


def get_linear_decay_fn(decay_steps: Any) -> Decay:
    def linear(global_step: Any) -> Any:
        step, limit = _steps(global_step, decay_steps)
        return (limit - step) / limit

    return linear


def get_cosine_decay_fn(decay_steps: Any, num_periods: Any = 0.5, zero_after: Any = None) -> Decay:
    def cosine(global_step: Any) -> Any:
        step, limit = _steps(global_step, decay_steps)
        periods = num_periods * (step / limit)
        return _cosine(2.0 * periods, periods, zero_after)

    return cosine


def get_restart_decay_fn(decay_steps: Any, num_periods: Any = 1, zero_after: Any = None) -> Decay:
    def restarting(global_step: Any) -> Any:
        step, limit = _steps(global_step, decay_steps)
        return _cosine(num_periods * step % limit / limit, num_periods * step / limit, zero_after)

    return restarting
