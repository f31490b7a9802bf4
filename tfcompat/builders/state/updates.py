"""`tf.assign`, `tf.scatter_add` and their kin, for a variable of either kind or a reference tensor."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders.state.base import batch_indices
from tfcompat.framework import scopes
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.tensor import Tensor


def _is_reference(ref: Any) -> bool:
    """False for a resource variable. A plain tensor counts, so that the op says what is wrong with it."""
    return isinstance(ref, Tensor) or not hasattr(ref, "assign") or ref.dtype.is_ref


def variable_op(
    shape: Any,
    dtype: Any,
    name: str = "Variable",
    set_shape: bool = True,
    container: str = "",
    shared_name: str = "",
) -> Any:
    result = raw.Variable(
        shape=shape if set_shape else None,
        dtype=dtype,
        name=name,
        container=container,
        shared_name=shared_name,
    )
    if set_shape:
        result.set_shape(shape)
    return result


def variable_op_v2(
    shape: Any, dtype: Any, name: str = "Variable", container: str = "", shared_name: str = ""
) -> Any:
    return raw.VariableV2(shape=shape, dtype=dtype, name=name, container=container, shared_name=shared_name)


def is_variable_initialized(ref: Any, name: str | None = None) -> Any:
    return raw.IsVariableInitialized(ref, name=name) if _is_reference(ref) else ref.is_initialized(name=name)


def assign(
    ref: Any,
    value: Any,
    validate_shape: bool | None = None,
    use_locking: bool | None = None,
    name: str | None = None,
) -> Any:
    if _is_reference(ref):
        return raw.Assign(ref, value, validate_shape=validate_shape, use_locking=use_locking, name=name)
    return ref.assign(value, name=name)


def assign_add(ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None) -> Any:
    if _is_reference(ref):
        return raw.AssignAdd(ref, value, use_locking=use_locking, name=name)
    return ref.assign_add(value)  # TensorFlow drops the name here, and graphs keep its node names.


def assign_sub(ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None) -> Any:
    if _is_reference(ref):
        return raw.AssignSub(ref, value, use_locking=use_locking, name=name)
    return ref.assign_sub(value)


def count_up_to(ref: Any, limit: int, name: str | None = None) -> Any:
    if _is_reference(ref):
        return raw.CountUpTo(ref, limit=limit, name=name)
    return raw.ResourceCountUpTo(ref.handle, limit=limit, T=ref.dtype, name=name)


def _scatter(op_type: str, public_name: str, locks: bool = False) -> Callable[..., Any]:
    def function(
        ref: Any, indices: Any, updates: Any, use_locking: bool = locks, name: str | None = None
    ) -> Any:
        if _is_reference(ref):
            return emit(op_type, ref, indices, updates, use_locking=use_locking, name=name)
        return ref._scatter(op_type, indices, updates, use_locking, name)

    function.__name__ = function.__qualname__ = public_name
    return function


scatter_update = _scatter("ScatterUpdate", "scatter_update", locks=True)
scatter_add = _scatter("ScatterAdd", "scatter_add")
scatter_sub = _scatter("ScatterSub", "scatter_sub")
scatter_mul = _scatter("ScatterMul", "scatter_mul")
scatter_div = _scatter("ScatterDiv", "scatter_div")
scatter_min = _scatter("ScatterMin", "scatter_min")
scatter_max = _scatter("ScatterMax", "scatter_max")
scatter_nd_update = _scatter("ScatterNdUpdate", "scatter_nd_update", locks=True)
scatter_nd_add = _scatter("ScatterNdAdd", "scatter_nd_add")
scatter_nd_sub = _scatter("ScatterNdSub", "scatter_nd_sub")


def batch_scatter_update(
    ref: Any, indices: Any, updates: Any, use_locking: bool = True, name: str | None = None
) -> Any:
    with scopes.name_scope(name):
        return scatter_nd_update(ref, batch_indices(indices), updates, use_locking)
