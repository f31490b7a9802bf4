"""Adam."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tfcompat.builders import control, math, state
from tfcompat.framework import context
from tfcompat.framework.emit import raw
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.scopes import colocate_with, control_dependencies, init_scope
from tfcompat.training.optimizers.base import takes_repeats
from tfcompat.training.optimizers.fused import FusedOptimizer


class AdamOptimizer(FusedOptimizer):
    _RULE, _SLOTS, _SUFFIX = "Adam", ["m", "v"], "_t"
    _SCALARS = {"lr": "lr", "beta1": "beta1", "beta2": "beta2", "epsilon": "epsilon"}
    _NODE_NAMES = {"lr": "learning_rate"}
    _POWERS: Sequence[str] = ["beta1", "beta2"]  # The betas whose running powers are variables.

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._beta1, self._beta2, self._epsilon = learning_rate, beta1, beta2, epsilon

    def _get_beta_accumulators(self) -> Any:
        with init_scope():
            graph = None if context.executing_eagerly() else get_default_graph()
            return tuple(self._get_non_slot_variable(f"{beta}_power", graph) for beta in self._POWERS)

    def _fused_powers(self) -> dict[str, Any]:
        powers = self._get_beta_accumulators()
        return {f"{beta}_power": power for beta, power in zip(self._POWERS, powers, strict=True)}

    def _fused_scalars(self) -> dict[str, Any]:
        return {**self._fused_powers(), **super()._fused_scalars()}

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        first = min(var_list, key=lambda var: var.name)
        for beta in self._POWERS:
            self._create_non_slot_variable(getattr(self, f"_{beta}"), f"{beta}_power", first)
        super()._create_slots(var_list)

    def _finish(self, update_ops: Sequence[Any], name_scope: str) -> Any:
        advanced = []
        with control_dependencies(update_ops):
            for beta, power in zip(self._POWERS, self._fused_powers().values(), strict=True):
                with colocate_with(power):
                    grown = power * getattr(self, f"_{beta}_t")
                    advanced.append(power.assign(grown, use_locking=self._use_locking))
        return control.group(*update_ops, *advanced, name=name_scope)

    # A sparse gradient is a dense one with rows of zeros: every row's moments decay, and every row moves.

    @takes_repeats(lambda self: self._apply_sparse_shared)
    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        def scatter_add(table: Any, indices: Any, rows: Any) -> Any:
            return state.scatter_add(table, indices, rows, use_locking=self._use_locking)

        return self._apply_sparse_shared(grad.values, var, grad.indices, scatter_add)

    @takes_repeats(lambda self: self._apply_sparse_shared)
    def _resource_apply_sparse(self, grad: Any, var: Any, indices: Any) -> Any:
        return self._apply_sparse_shared(grad, var, indices, self._resource_scatter_add)

    def _resource_scatter_add(self, x: Any, i: Any, v: Any) -> Any:
        with control_dependencies([raw.ResourceScatterAdd(x.handle, i, v)]):
            return x.value()

    @takes_repeats("zero")
    def _apply_sparse_shared(self, grad: Any, var: Any, indices: Any, scatter_add: Callable[..., Any]) -> Any:
        scalars = cast_scalars(self, var)
        m, v = (
            _decay_and_add(self.get_slot(var, name), scalars[beta], indices, rows, scatter_add)
            for name, beta, rows in (("m", "beta1", grad), ("v", "beta2", grad * grad))
        )
        rate = scalars["lr"] * math.sqrt(1 - scalars["beta2_power"]) / (1 - scalars["beta1_power"])
        step = rate * m / (math.sqrt(v) + scalars["epsilon"])
        return control.group(state.assign_sub(var, step, use_locking=self._use_locking), m, v)


def cast_scalars(optimizer: FusedOptimizer, var: Any) -> dict[str, Any]:
    return {name: math.cast(x, var.dtype.base_dtype) for name, x in optimizer._fused_scalars().items()}


def _decay_and_add(moment: Any, beta: Any, indices: Any, rows: Any, scatter_add: Callable[..., Any]) -> Any:
    """Moves a whole moment toward a table that has `rows` at `indices` and zeros elsewhere."""
    with control_dependencies([state.assign(moment, moment * beta)]):
        return scatter_add(moment, indices, rows * (1 - beta))
