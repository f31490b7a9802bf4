"""Optimizers that add something before or after the step of another."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from tfcompat.builders import array, control, math, state
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.scopes import colocate_with, control_dependencies, name_scope
from tfcompat.training.checkpoints.initializing import parts_of
from tfcompat.training.checkpoints.saveables import op_list_to_dict
from tfcompat.training.checkpoints.saver import Saver
from tfcompat.training.moving_averages import ExponentialMovingAverage
from tfcompat.training.optimizers.base import Optimizer
from tfcompat.training.slots import base_name


class _Wrapper(Optimizer):
    def __init__(self, opt: Optimizer, use_locking: bool, name: str) -> None:
        super().__init__(use_locking, name)
        self._opt = self._optimizer = opt

    def compute_gradients(self, *args: Any, **kwargs: Any) -> Any:
        return self._opt.compute_gradients(*args, **kwargs)

    def get_slot(self, *args: Any, **kwargs: Any) -> Any:
        return self._opt.get_slot(*args, **kwargs)

    def get_slot_names(self) -> list[str]:
        return self._opt.get_slot_names()

    def _create_or_restore_slot_variable(self, *args: Any, **kwargs: Any) -> None:
        self._opt._create_or_restore_slot_variable(*args, **kwargs)


class MovingAverageOptimizer(_Wrapper):
    """Keeps a moving average of each variable that `opt` updates."""

    def __init__(
        self,
        opt: Optimizer,
        average_decay: Any = 0.9999,
        num_updates: Any = None,
        sequential_update: bool = True,
    ) -> None:
        super().__init__(opt, False, "MovingAverage")
        self._ema = ExponentialMovingAverage(average_decay, num_updates=num_updates)
        self._sequential_update = sequential_update
        self._swapped_variable_name_map: dict[str, str] = {}

    def apply_gradients(
        self, grads_and_vars: Iterable[Any], global_step: Any = None, name: str | None = None
    ) -> Any:
        pairs = list(grads_and_vars)
        step = self._opt.apply_gradients(pairs, global_step=global_step, name=name)
        updated = [var for grad, var in pairs if grad is not None]
        with control_dependencies([step] if self._sequential_update else []):
            averaging = self._ema.apply(updated)
        for var in updated:
            own, average = base_name(var), base_name(self._ema.average(var))
            self._swapped_variable_name_map.update({own: average, average: own})
        return control.group(step, averaging, name="train_with_avg")

    def swapping_saver(self, var_list: Any = None, name: str = "swapping_saver", **kwargs: Any) -> Any:
        """A Saver in whose checkpoints each variable and its average have changed places."""
        if not self._swapped_variable_name_map:
            raise RuntimeError("Must call apply_gradients or minimize before creating the swapping_saver")
        if not isinstance(var_list, Mapping):
            var_list = op_list_to_dict(state.global_variables() if var_list is None else var_list, False)
        parts = {key: parts_of(value) for key, value in var_list.items()}
        by_name = {base_name(part): part for each in parts.values() for part in each}

        def partner(part: Any) -> Any:
            other = self._swapped_variable_name_map.get(base_name(part), base_name(part))
            if other not in by_name:
                raise ValueError(f"Variable to swap {base_name(part)} is in var_list, but {other} is not.")
            return by_name[other]

        swapped = {key: [partner(part) for part in each] for key, each in parts.items()}
        return Saver(
            {k: v if v[0]._save_slice_info else v[0] for k, v in swapped.items()}, name=name, **kwargs
        )


class VariableClippingOptimizer(_Wrapper):
    """After each step, scales down the slices of chosen variables whose L2 norm exceeds `max_norm`."""

    def __init__(
        self,
        opt: Optimizer,
        vars_to_clip_dims: Mapping[Any, Sequence[int]],
        max_norm: Any,
        use_locking: bool = False,
        colocate_clip_ops_with_vars: bool = False,
        name: str = "VariableClipping",
    ) -> None:
        super().__init__(opt, use_locking, name)
        self._vars_to_clip_dims = {var: list(dims) for var, dims in vars_to_clip_dims.items()}
        self._max_norm, self._colocate_clip_ops_with_vars = max_norm, colocate_clip_ops_with_vars

    def apply_gradients(
        self, grads_and_vars: Iterable[Any], global_step: Any = None, name: str | None = None
    ) -> Any:
        pairs = list(grads_and_vars)
        with name_scope(name, self._name) as scope:
            step = self._opt.apply_gradients(pairs, global_step=global_step)
            with control_dependencies([step]):
                clips = [self._clip(g, v) for g, v in pairs if g is not None and v in self._vars_to_clip_dims]
            return control.group(step, *clips, name=scope)

    def _clip(self, grad: Any, var: Any) -> Any:
        axes = self._vars_to_clip_dims[var]
        placed = colocate_with(var) if self._colocate_clip_ops_with_vars else contextlib.nullcontext()
        with name_scope(f"clip_{base_name(var)}"), placed:
            by_rows = isinstance(grad, IndexedSlices) and 0 not in axes
            values = array.gather(var.read_value(), grad.indices) if by_rows else var.read_value()
            excess = values - math.clip_by_norm(values, self._max_norm, axes)
            if by_rows:  # As in TensorFlow, a row loses its excess once for each time that it is named.
                return state.scatter_sub(var, grad.indices, excess, use_locking=self._use_locking)
            return var.assign_sub(excess, use_locking=self._use_locking)


def _unless_zero(update: Callable[..., Any], grad: Any, *args: Any, **kwargs: Any) -> Any:
    values = grad.values if isinstance(grad, IndexedSlices) else grad
    live = math.reduce_any(math.not_equal(values, array.zeros_like(values)))
    return control.cond(live, lambda: control.group(update(grad, *args, **kwargs)), control.no_op)


class MultitaskOptimizerWrapper:
    """Changes `opt` so that a variable and its slots stay as they are when its gradient is all zeros."""

    def __init__(self, opt: Optimizer) -> None:
        if not isinstance(opt, Optimizer):
            raise TypeError(f"Supplied optimizer must be an instance of tf.train.Optimizer, not {opt!r}")
        self._opt = opt
        for name in ("_apply_dense", "_resource_apply_dense", "_apply_sparse", "_resource_apply_sparse"):
            setattr(opt, name, functools.partial(_unless_zero, getattr(opt, name)))

    def __getattr__(self, name: str) -> Any:
        if name == "_opt":  # Absent only while the wrapper is being copied.
            raise AttributeError(name)
        return getattr(self._opt, name)


def clip_gradients_by_global_norm(
    gradients_variables: Iterable[Any], clip_norm: Any = 20.0
) -> tuple[Any, Any]:
    grads, variables = zip(*gradients_variables, strict=True)
    clipped, norm = math.clip_by_global_norm(grads, clip_norm)
    return list(zip(clipped, variables, strict=True)), norm
