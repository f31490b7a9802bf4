"""Slots: untrained variables that belong to another variable, and are named and placed after it."""

from __future__ import annotations

import contextlib
from typing import Any

from tfcompat.builders import array, initializers, state
from tfcompat.framework import context
from tfcompat.framework.shapes import as_shape
from tfcompat.training import strategy


def base_name(variable: Any) -> str:
    """The name without its `:0`. Unlike `variable.op.name`, this works in eager mode."""
    return variable.name.rsplit(":", 1)[0]


def _share_slice(primary: Any, slot: Any) -> None:
    """A partition's slot is saved as a slice of one whole slot, so that checkpoints can be repartitioned."""
    info = getattr(primary, "_save_slice_info", None)
    rank = slot.shape.ndims
    if info and rank:
        # Inside a variable scope this cuts the name at the wrong place, but checkpoints hold that key.
        suffix = "/" + base_name(slot)[len(base_name(primary)) + 1 :]
        parts = [part[:rank] for part in (info.full_shape, info.var_offset, info.var_shape)]
        slot._set_save_slice_info(state.SaveSliceInfo(info.full_name + suffix, *parts))


def _create(primary: Any, start: Any, name: str, colocate: bool, validate: bool, **declared: Any) -> Any:
    resource = state.is_resource_variable(primary) if isinstance(primary, state.VariableV2) else None
    placed = strategy.current().colocate_vars_with(primary) if colocate else contextlib.nullcontext()
    with state.variable_scope(None, f"{base_name(primary)}/{name}") as scope, placed:
        scope.set_partitioner(None)  # The primary is already one part.
        slot = state.get_variable(
            "", initializer=start, trainable=False, use_resource=resource, validate_shape=validate, **declared
        )
    _share_slice(primary, slot)
    return slot


def create_slot(primary: Any, val: Any, name: str, colocate_with_primary: bool = True) -> Any:
    return _create(primary, val, name, colocate_with_primary, val.shape.is_fully_defined())


def create_slot_with_initializer(
    primary: Any, initializer: Any, shape: Any, dtype: Any, name: str, colocate_with_primary: bool = True
) -> Any:
    shape = as_shape(shape)
    declared = {"shape": shape, "dtype": dtype} if callable(initializer) else {}
    return _create(primary, initializer, name, colocate_with_primary, shape.is_fully_defined(), **declared)


def run_time_shape(primary: Any) -> Any:
    """The shape of a variable whose static shape is incomplete, usable before it is initialised."""
    lazy = isinstance(primary, state.VariableV2) and not context.executing_eagerly()
    return array.shape(primary.initialized_value() if lazy else primary)


def create_zeros_slot(primary: Any, name: str, dtype: Any = None, colocate_with_primary: bool = True) -> Any:
    dtype = primary.dtype.base_dtype if dtype is None else dtype
    if primary.shape.is_fully_defined():
        zeros = initializers.Zeros()
        return create_slot_with_initializer(primary, zeros, primary.shape, dtype, name, colocate_with_primary)
    return create_slot(primary, array.zeros(run_time_shape(primary), dtype), name, colocate_with_primary)
