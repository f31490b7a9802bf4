"""Exponential moving averages of variables and tensors."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any

from tfcompat.builders import control, initializers, math, state
from tfcompat.framework import context, dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.scopes import add_to_collection, init_scope, name_scope
from tfcompat.training import slots, strategy

_VARIABLE_OPS = ("Variable", "VariableV2", "VarHandleOp")


def _unused_name(name: str) -> str:
    """Averaging one variable twice takes a second set of helpers, unless the scope shares them."""
    scope = state.get_variable_scope()
    if scope.reuse:
        return name
    taken = {slots.base_name(variable) for variable in scope.global_variables()}
    candidates = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(1)))
    return next(each for each in candidates if f"{scope.name}/{each}" not in taken)


def _assign_debiased(variable: Any, value: Any, weight: Any, name: str) -> Any:
    """Keeps the average that started at zero in a helper, and divides out the zero's remaining weight."""
    with state.variable_scope(slots.base_name(variable), auxiliary_name_scope=False):
        with strategy.current().colocate_vars_with(variable):
            biased, steps = (
                state.get_variable(
                    _unused_name(helper),
                    shape,
                    variable.dtype.base_dtype,
                    initializers.Zeros(),
                    trainable=False,
                )
                for helper, shape in (("biased", variable.shape), ("local_step", []))
            )
    total, count = state.assign_sub(biased, (biased - value) * weight), steps.assign_add(1)
    return state.assign(variable, total / (1 - math.pow(1.0 - weight, count)), name=name)


def assign_moving_average(
    variable: Any, value: Any, decay: Any, zero_debias: bool = True, name: str | None = None
) -> Any:
    """Moves `variable` toward `value` by the fraction `1 - decay`, and returns its new value."""

    def update(copy: Any, value: Any, weight: Any, scope: str) -> Any:
        if zero_debias:
            return _assign_debiased(copy, value, weight, scope)
        return state.assign_sub(copy, (copy - value) * weight, name=scope)

    with name_scope(name, "AssignMovingAvg", [variable, value, decay]) as scope:
        weight = math.cast(convert_to_tensor(1.0 - decay, name="decay"), variable.dtype.base_dtype)
        return strategy.current().update_with_mean(variable, update, value, weight, scope)


def weighted_moving_average(
    value: Any,
    decay: Any,
    weight: Any,
    truediv: bool = True,
    collections: Any = None,
    name: str | None = None,
) -> Any:
    """The moving average of `value * weight` over that of `weight`. Evaluating it updates both."""
    with state.variable_scope(name, "WeightedMovingAvg", [value, weight, decay]) as scope:
        top, bottom = (
            state.get_variable(
                label, like.shape, like.dtype, initializers.Zeros(), trainable=False, collections=collections
            )
            for label, like in (("value_x_weight", value), ("weight", weight))
        )
        top = assign_moving_average(top, value * weight, decay, zero_debias=False)
        bottom = assign_moving_average(bottom, weight, decay, zero_debias=False)
        return (math.truediv if truediv else math.div)(top, bottom, name=scope.name)


class ExponentialMovingAverage:
    def __init__(
        self,
        decay: Any,
        num_updates: Any = None,
        zero_debias: bool = False,
        name: str = "ExponentialMovingAverage",
    ) -> None:
        self._decay, self._num_updates, self._zero_debias, self._name = decay, num_updates, zero_debias, name
        # By identity, because tensors cannot be hashed once `==` compares their values.
        self._averages: dict[int, tuple[Any, Any]] = {}

    @property
    def name(self) -> str:
        return self._name

    def _create_average(self, var: Any) -> Any:
        """A variable's average starts at its value, and a tensor's at zero."""
        with init_scope():
            if not isinstance(var, state.VariableV2):
                return slots.create_zeros_slot(var, self.name, None, var.op.type in _VARIABLE_OPS)
            average = slots.create_slot(var, var.initialized_value(), self.name)
            add_to_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, var)
            return average

    def apply(self, var_list: Iterable[Any] | None = None) -> Any:
        """Returns the op that updates the averages, having made those that do not exist yet."""
        var_list = list(state.trainable_variables() if var_list is None else var_list)
        debiased = set()
        for var in var_list:
            if not var.dtype.base_dtype.is_floating:
                raise TypeError(f"The variables must be half, float, or double: {var.name}")
            if not isinstance(var, state.VariableV2) and context.executing_eagerly():
                raise TypeError(
                    "In eager mode, ExponentialMovingAverage averages variables only, not tensors."
                )
            if id(var) not in self._averages:
                self._averages[id(var)] = var, self._create_average(var)
                if self._zero_debias and not isinstance(var, state.VariableV2):
                    debiased.add(id(var))
        with name_scope(self.name) as scope:
            decay = convert_to_tensor(self._decay, name="decay")
            if self._num_updates is not None:
                count = math.cast(self._num_updates, dtypes.float32, name="num_updates")
                decay = math.minimum(decay, (1.0 + count) / (10.0 + count))
            updates = [
                assign_moving_average(self._averages[id(var)][1], var, decay, id(var) in debiased)
                for var in var_list
            ]
            return control.group(*updates, name=scope)

    def average(self, var: Any) -> Any:
        return self._averages.get(id(var), (None, None))[1]

    def average_name(self, var: Any) -> str:
        """The name that the average has, or would have, in a checkpoint."""
        if id(var) in self._averages:
            return slots.base_name(self._averages[id(var)][1])
        return get_default_graph().unique_name(f"{slots.base_name(var)}/{self.name}", mark_as_used=False)

    def variables_to_restore(self, moving_avg_variables: Iterable[Any] | None = None) -> dict[str, Any]:
        """A map for a Saver that loads each averaged variable from its average, and the rest as they are."""
        if moving_avg_variables is None:
            moving_avg_variables = state.trainable_variables() + state.moving_average_variables()
        averaged = {id(var): var for var in moving_avg_variables}
        names = {self.average_name(var): var for var in averaged.values()}
        for var in state.global_variables():
            if id(var) not in averaged:
                names.setdefault(slots.base_name(var), var)
        return names
