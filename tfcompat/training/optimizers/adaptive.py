"""Optimizers that scale each weight's step by its past squared gradients."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfcompat.builders import array, initializers
from tfcompat.framework.conversion import constant
from tfcompat.framework.scopes import colocate_with
from tfcompat.training import slots
from tfcompat.training.optimizers.base import Optimizer
from tfcompat.training.optimizers.fused import STRENGTHS, FusedOptimizer, apply_op, filled_slot


def _require(ok: Any, name: str, value: Any, wanted: str) -> None:
    if not ok:
        raise ValueError(f"{name} must be {wanted}: {value}")


def _constant(var: Any, value: Any) -> Any:
    with colocate_with(var):
        if var.shape.is_fully_defined():
            return constant(value, var.dtype.base_dtype, var.shape)
        return array.fill(slots.run_time_shape(var), constant(value, var.dtype.base_dtype))


def _constant_slot(optimizer: Optimizer, var: Any, value: Any, name: str, op_name: str) -> None:
    if optimizer.get_slot(var, name) is None:
        optimizer._get_or_make_slot(var, _constant(var, value), name, op_name)


class AdagradOptimizer(FusedOptimizer):
    _RULE, _SLOTS = "Adagrad", ["accumulator"]
    _SCALARS = {"lr": "learning_rate"}

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
        _require(
            initial_accumulator_value > 0, "initial_accumulator_value", initial_accumulator_value, "positive"
        )
        super().__init__(use_locking, name)
        self._learning_rate, self._initial_accumulator_value = learning_rate, initial_accumulator_value

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        start = self._initial_accumulator_value
        for var in var_list:
            filled_slot(self, var, initializers.Constant(start), start, "accumulator", self._name)


class ProximalAdagradOptimizer(FusedOptimizer):
    _RULE, _SLOTS = "ProximalAdagrad", ["accumulator"]
    _SCALARS = {"lr": "learning_rate", **STRENGTHS}

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "ProximalAdagrad",
    ) -> None:
        _require(
            initial_accumulator_value > 0, "initial_accumulator_value", initial_accumulator_value, "positive"
        )
        super().__init__(use_locking, name)
        self._learning_rate, self._initial_accumulator_value = learning_rate, initial_accumulator_value
        self._l1_regularization_strength = l1_regularization_strength
        self._l2_regularization_strength = l2_regularization_strength

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        for var in var_list:
            _constant_slot(self, var, self._initial_accumulator_value, "accumulator", self._name)


class AdagradDAOptimizer(FusedOptimizer):
    _RULE, _SLOTS = "AdagradDA", ["gradient_accumulator", "gradient_squared_accumulator"]
    _SCALARS = {"lr": "learning_rate"}

    def __init__(
        self,
        learning_rate: Any,
        global_step: Any,
        initial_gradient_squared_accumulator_value: float = 0.1,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "AdagradDA",
    ) -> None:
        start = initial_gradient_squared_accumulator_value
        _require(start > 0, "initial_gradient_squared_accumulator_value", start, "positive")
        super().__init__(use_locking, name)
        self._learning_rate, self._initial_gradient_squared_accumulator_value = learning_rate, start
        self._l1_regularization_strength = l1_regularization_strength
        self._l2_regularization_strength = l2_regularization_strength
        self._global_step = global_step
        self._global_step_on_worker: Any = None

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        for var in var_list:
            starts = [
                _constant(var, value) for value in (0.0, self._initial_gradient_squared_accumulator_value)
            ]
            for name, start in zip(self._SLOTS, starts, strict=True):
                self._get_or_make_slot(var, start, name, self._name)

    def _prepare(self) -> None:
        super()._prepare()
        self._global_step_on_worker = array.identity(self._global_step) + 1

    def _fused_update(self, var: Any, **given: Any) -> Any:
        return super()._fused_update(
            var,
            global_step=array.identity(self._global_step_on_worker),
            l1=self._l1_regularization_strength,
            l2=self._l2_regularization_strength,
            **given,
        )


class AdadeltaOptimizer(FusedOptimizer):
    _RULE, _SLOTS, _SUFFIX = "Adadelta", ["accum", "accum_update"], "_t"
    _SCALARS = {"lr": "lr", "rho": "rho", "epsilon": "epsilon"}

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: Any = 0.95,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adadelta",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._rho, self._epsilon = learning_rate, rho, epsilon


class RMSPropOptimizer(FusedOptimizer):
    _SCALARS = {"lr": "learning_rate", "rho": "decay", "momentum": "momentum", "epsilon": "epsilon"}

    def __init__(
        self,
        learning_rate: Any,
        decay: Any = 0.9,
        momentum: Any = 0.0,
        epsilon: Any = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        name: str = "RMSProp",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._decay, self._momentum = learning_rate, decay, momentum
        self._epsilon, self._centered = epsilon, centered

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        for var in var_list:
            filled_slot(self, var, initializers.Ones(), 1.0, "rms", self._name)
            for name in ["mg", "momentum"] if self._centered else ["momentum"]:
                self._zeros_slot(var, name, self._name)

    def _fused_update(self, var: Any, **given: Any) -> Any:
        rule, mean = ("CenteredRMSProp", ["mg"]) if self._centered else ("RMSProp", [])
        return apply_op(self, rule, var, [*mean, "rms", "momentum"], **self._fused_scalars(), **given)


class FtrlOptimizer(FusedOptimizer):
    _SLOTS = ["accum", "linear"]
    _SCALARS = {
        "lr": "learning_rate",
        **STRENGTHS,
        "l2_shrinkage": "l2_shrinkage_regularization_strength",
        "lr_power": "learning_rate_power",
    }

    def __init__(
        self,
        learning_rate: Any,
        learning_rate_power: float = -0.5,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: float = 0.0,
        l2_regularization_strength: float = 0.0,
        use_locking: bool = False,
        name: str = "Ftrl",
        accum_name: str | None = None,
        linear_name: str | None = None,
        l2_shrinkage_regularization_strength: float = 0.0,
    ) -> None:
        super().__init__(use_locking, name)
        _require(learning_rate_power <= 0, "learning_rate_power", learning_rate_power, "negative or zero")
        for key, value in {
            "initial_accumulator_value": initial_accumulator_value,
            "l1_regularization_strength": l1_regularization_strength,
            "l2_regularization_strength": l2_regularization_strength,
            "l2_shrinkage_regularization_strength": l2_shrinkage_regularization_strength,
        }.items():
            _require(value >= 0, key, value, "positive or zero")
            setattr(self, f"_{key}", value)
        self._learning_rate, self._learning_rate_power = learning_rate, learning_rate_power
        self._accum_name, self._linear_name = accum_name, linear_name

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        for var in var_list:
            _constant_slot(
                self, var, self._initial_accumulator_value, "accum", self._accum_name or self._name
            )
            self._zeros_slot(var, "linear", self._linear_name or self._name)

    def _fused_update(self, var: Any, **given: Any) -> Any:
        scalars, shrinks = self._fused_scalars(), self._l2_shrinkage_regularization_strength > 0
        if not shrinks:
            del scalars["l2_shrinkage"]
        return apply_op(self, "FtrlV2" if shrinks else "Ftrl", var, self._SLOTS, **scalars, **given)
