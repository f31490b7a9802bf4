"""What the rules and kernels of reference and resource variables share."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import arrays, dtypes, errors, specs
from tfcompat.framework.call import Array, Call, Handle, Ref
from tfcompat.framework.dtypes import DType
from tfcompat.framework.specs import Shape, ShapeError, Spec


def variable_cell(node: Any) -> tuple[str, str]:
    return node.attrs["container"], node.attrs["shared_name"] or node.name


def held_shape(variable: Spec, dtype: DType | None = None) -> Shape:
    """The shape of the array behind a reference or a handle, which must hold `dtype` if that is given."""
    if variable.dtype is not dtypes.resource:
        return variable.shape
    content = variable.content
    if content is None:
        return None
    if dtype is not None and content.dtype is not dtype.base_dtype:
        raise ShapeError(f"The variable holds {content.dtype.name}, but is used with dtype {dtype.name}")
    return content.shape


def require_dtype(k: Call, value: Any, dtype: Any, verb: str = "read") -> None:
    """Two ops that share a cell by name may disagree about its dtype."""
    found = getattr(value, "dtype", None)
    if found is not None and found != dtype:
        expected, got = (dtypes.as_dtype(each).name for each in (found, dtype))
        k.fail(f"Trying to {verb} variable with wrong dtype. Expected {expected} got {got}")


def existing(k: Call, variable: Ref | Handle) -> Array:
    """Only a plain read calls a resource without a value uninitialized; other ops do not find it."""
    if isinstance(variable, Handle) and k.op.type != "ReadVariableOp" and not k.holds(variable):
        container, name = variable.key
        k.fail(
            f"Resource {container or 'localhost'}/{name} does not exist. Run its initializer first.",
            errors.NotFoundError,
        )
    return k.read(variable)


def read_as(k: Call, variable: Ref | Handle, dtype: Any) -> Array:
    value = existing(k, variable)
    require_dtype(k, value, dtype)
    return value


def store(k: Call, variable: Ref | Handle, value: Any) -> None:
    """A host array is copied unless it is sealed, since it may be the user's feed."""
    is_shared = isinstance(value, np.ndarray | np.generic) and not arrays.is_sealed(value)
    k.write(variable, np.array(value) if is_shared else value)


def accumulate(k: Call, variable: Ref | Handle, delta: Array, how: str) -> None:
    old = read_as(k, variable, delta.dtype)
    if old.shape != delta.shape:
        k.fail(
            f"Cannot update variable with shape {specs.show(old.shape)} using a Tensor with shape"
            f" {specs.show(delta.shape)}, shapes must be equal. Parameters and update must be the same size"
        )
    k.write(variable, k.xp.asarray(getattr(k.xp, how)(old, delta)))
