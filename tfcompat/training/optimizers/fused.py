"""What the optimizers that update a variable with one Apply op have in common."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tfcompat.builders import array, math, state
from tfcompat.framework import context, registry
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import emit
from tfcompat.training import slots
from tfcompat.training.optimizers.base import Optimizer, takes_repeats

STRENGTHS = {"l1": "l1_regularization_strength", "l2": "l2_regularization_strength"}


def apply_op(optimizer: Optimizer, rule: str, var: Any, slot_names: Sequence[str], **given: Any) -> Any:
    """Adds the form of `rule` that suits `var`; `indices` makes it sparse. Scalars take its dtype."""
    resource, sparse = state.is_resource_variable(var), "indices" in given
    op_def = registry.lookup(f"{'Resource' * resource}{'Sparse' * sparse}Apply{rule}")
    tables = [var, *(optimizer.get_slot(var, name) for name in slot_names)]
    inputs = [table.handle if resource else table for table in tables]
    for argument in op_def.inputs[len(tables) :]:
        value = given.pop("grad" if argument.name == "delta" else argument.name)
        is_scalar = argument.type_attr == "T" and argument.name not in ("grad", "delta")
        inputs.append(math.cast(value, var.dtype.base_dtype) if is_scalar else value)
    result = emit(op_def.name, *inputs, use_locking=optimizer._use_locking, **given)
    return result if resource or sparse or context.executing_eagerly() else result.op


def settled(optimizer: Optimizer, value: Any, name: str) -> Any:
    """A hyperparameter as a tensor. It may be given as a function, which is called at each step."""
    return convert_to_tensor(optimizer._call_if_callable(value), name=name)


def filled_slot(optimizer: Optimizer, var: Any, initializer: Any, value: Any, name: str, op_name: str) -> Any:
    """A slot that starts at `value`, which `initializer` gives if the variable's shape is known."""
    dtype = var.dtype.base_dtype
    if optimizer.get_slot(var, name) is None and not var.shape.is_fully_defined():
        initializer = array.fill(slots.run_time_shape(var), convert_to_tensor(value, dtype))
    return optimizer._get_or_make_slot_with_initializer(var, initializer, var.shape, dtype, name, op_name)


class FusedOptimizer(Optimizer):
    """An optimizer that is described by its class attributes.

    The hyperparameter `rate` is kept as `self._rate`, and each step converts it to `self._rate_tensor`.
    Programs read and replace both, so the names are TensorFlow's.
    """

    _RULE: str
    _SLOTS: Sequence[str] = ()
    _SCALARS: Mapping[str, str] = {}  # From each input of the op to its hyperparameter.
    _SUFFIX = "_tensor"
    _NODE_NAMES: Mapping[str, str] = {}  # Where a constant is not named after its hyperparameter.

    def __init__(self, use_locking: bool, name: str) -> None:
        super().__init__(use_locking, name)
        for key in self._SCALARS.values():
            setattr(self, f"_{key}{self._SUFFIX}", None)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        for var in var_list:
            for name in self._SLOTS:
                self._zeros_slot(var, name, self._name)

    def _prepare(self) -> None:
        for key in self._SCALARS.values():
            setattr(
                self,
                f"_{key}{self._SUFFIX}",
                settled(self, getattr(self, f"_{key}"), self._NODE_NAMES.get(key, key)),
            )

    def _fused_scalars(self) -> dict[str, Any]:
        return {name: getattr(self, f"_{key}{self._SUFFIX}") for name, key in self._SCALARS.items()}

    def _fused_update(self, var: Any, **given: Any) -> Any:
        """`given` holds `grad`, `indices` for a sparse update, and whatever a subclass adds."""
        return apply_op(self, self._RULE, var, self._SLOTS, **{**self._fused_scalars(), **given})

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        return self._fused_update(var, grad=grad)

    def _resource_apply_dense(self, grad: Any, var: Any) -> Any:
        return self._fused_update(var, grad=grad)

    @takes_repeats("sum")
    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        return self._fused_update(var, grad=grad.values, indices=grad.indices)

    @takes_repeats("sum")
    def _resource_apply_sparse(self, grad: Any, var: Any, indices: Any) -> Any:
        return self._fused_update(var, grad=grad, indices=indices)
