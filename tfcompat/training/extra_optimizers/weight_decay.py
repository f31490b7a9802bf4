"""Weight decay that is applied to the variables directly, not through the gradient."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from tfcompat.builders import array, state
from tfcompat.framework.scopes import control_dependencies
from tfcompat.training.optimizers.adam import AdamOptimizer
from tfcompat.training.optimizers.base import Optimizer, takes_repeats
from tfcompat.training.optimizers.descent import MomentumOptimizer
from tfcompat.training.optimizers.fused import settled

if TYPE_CHECKING:
    _Mixin = Optimizer
else:
    _Mixin = object


def _extended(optimizer: Any) -> Any:
    return super(DecoupledWeightDecayExtension, optimizer)


class DecoupledWeightDecayExtension(_Mixin):
    """Listed before an optimizer among a class's bases, shrinks each variable just before its update."""

    def __init__(self, weight_decay: Any, **kwargs: Any) -> None:
        self._weight_decay = weight_decay
        self._weight_decay_tensor: Any = None
        self._decay_var_list: list[Any] = []
        super().__init__(**kwargs)

    def minimize(
        self,
        loss: Any,
        global_step: Any = None,
        var_list: Any = None,
        gate_gradients: int = Optimizer.GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
        decay_var_list: Iterable[Any] | None = None,
    ) -> Any:
        if decay_var_list:
            logging.getLogger("tensorflow").warning(
                "As in TensorFlow 1.15, minimize() decays every variable whatever `decay_var_list` holds."
                " Pass the list to apply_gradients() to decay only some."
            )
        return super().minimize(
            loss,
            global_step,
            var_list,
            gate_gradients,
            aggregation_method,
            colocate_gradients_with_ops,
            name,
            grad_loss,
        )

    def apply_gradients(
        self,
        grads_and_vars: Iterable[Any],
        global_step: Any = None,
        name: str | None = None,
        decay_var_list: Iterable[Any] | None = None,
    ) -> Any:
        self._decay_var_list = list(decay_var_list or ())
        return super().apply_gradients(grads_and_vars, global_step=global_step, name=name)

    def _prepare(self) -> None:
        self._weight_decay_tensor = settled(self, self._weight_decay, "weight_decay")
        super()._prepare()

    def __decayed(self, var: Any, indices: Any = None) -> Any:
        """A scope whose ops wait for the decay. Rows are overwritten, so that a repeated one decays once."""
        if self._decay_var_list and not any(var is each for each in self._decay_var_list):
            return control_dependencies([])
        rate = self._weight_decay_tensor if callable(self._weight_decay) else self._weight_decay
        if indices is None:
            return control_dependencies([var.assign_sub(rate * var, self._use_locking)])
        rows = array.gather(var, indices)
        return control_dependencies([state.scatter_update(var, indices, rows - rate * rows)])

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        with self.__decayed(var):
            return super()._apply_dense(grad, var)

    def _resource_apply_dense(self, grad: Any, var: Any) -> Any:
        with self.__decayed(var):
            return super()._resource_apply_dense(grad, var)

    @takes_repeats(lambda self: _extended(self)._apply_sparse)
    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        with self.__decayed(var, grad.indices):
            return super()._apply_sparse(grad, var)

    @takes_repeats(lambda self: _extended(self)._resource_apply_sparse)
    def _resource_apply_sparse(self, grad: Any, var: Any, indices: Any) -> Any:
        with self.__decayed(var, indices):
            return super()._resource_apply_sparse(grad, var, indices)


def extend_with_decoupled_weight_decay(base_optimizer: type) -> type:
    """A subclass whose constructor takes `weight_decay`, then the base's arguments by keyword."""
    return type("OptimizerWithDecoupledWeightDecay", (DecoupledWeightDecayExtension, base_optimizer), {})


class MomentumWOptimizer(DecoupledWeightDecayExtension, MomentumOptimizer):
    def __init__(
        self,
        weight_decay: Any,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "MomentumW",
        use_nesterov: bool = False,
    ) -> None:
        rule = {"learning_rate": learning_rate, "momentum": momentum, "use_nesterov": use_nesterov}
        super().__init__(weight_decay, use_locking=use_locking, name=name, **rule)


class AdamWOptimizer(DecoupledWeightDecayExtension, AdamOptimizer):
    def __init__(
        self,
        weight_decay: Any,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "AdamW",
    ) -> None:
        rule = {"learning_rate": learning_rate, "beta1": beta1, "beta2": beta2, "epsilon": epsilon}
        super().__init__(weight_decay, use_locking=use_locking, name=name, **rule)
