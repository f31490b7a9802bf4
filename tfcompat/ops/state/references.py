"""Reference variables, and temporary ones."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import dtypes, errors, specs
from tfcompat.framework.call import TEMPORARY, Array, Call, Handle, Ref
from tfcompat.framework.dtypes import DType
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.state import cells

_VARIABLE = (
    "-> ref: Ref(dtype)",
    "shape: shape; dtype: type; container: string = ''; shared_name: string = ''",
)
_ASSIGNMENT = "ref: Ref(T), value: T -> output_ref: Ref(T)"


def _variable(k: Call) -> Ref:
    return k.own


op("VariableV2", *_VARIABLE, shape=lambda *, shape: shape, cell=cells.variable_cell)(_variable)
# The first version wrote an unknown shape as a scalar's.
op("Variable", *_VARIABLE, shape=lambda *, shape: shape or None, cell=cells.variable_cell)(_variable)


def _same_shape(ref: Spec, value: Spec) -> Shape:
    try:
        return specs.merge(ref.shape, value.shape)
    except ShapeError as error:
        raise ShapeError(
            f"{error}. Shapes are {specs.show(ref.shape)} and {specs.show(value.shape)}"
        ) from None


def _assign_shape(ref: Spec, value: Spec, *, validate_shape: bool) -> Shape:
    return _same_shape(ref, value) if validate_shape else value.shape


@op(
    "Assign",
    _ASSIGNMENT,
    "T: type; validate_shape: bool = True; use_locking: bool = True",
    shape=_assign_shape,
    effect="assign",
)
def _assign(k: Call, ref: Ref, value: Array, *, validate_shape: bool) -> Ref:
    if validate_shape:
        old = k.peek(ref.key)
        shape = k.op.inputs[0].sizes if old is None else old.shape
        if not specs.compatible(shape, value.shape):
            k.fail(
                "Assign requires shapes of both tensors to match."
                f" lhs shape= {specs.show(shape)} rhs shape= {specs.show(value.shape)}"
            )
    cells.store(k, ref, value)
    return ref


def _accumulating(name: str, how: str) -> None:
    @op(name, _ASSIGNMENT, "T: number; use_locking: bool = False", shape=_same_shape, effect="update")
    def kernel(k: Call, ref: Ref, value: Array) -> Ref:
        cells.accumulate(k, ref, value, how)
        return ref


_accumulating("AssignAdd", "add")
_accumulating("AssignSub", "subtract")


@op(
    "IsVariableInitialized",
    "ref: Ref(dtype) -> is_initialized: bool",
    "dtype: type",
    shape=specs.scalar,
    effect="read",
)
def _is_initialized(k: Call, ref: Ref) -> Array:
    return np.array(k.holds(ref))


def _counter_shape(variable: Spec, *, T: DType) -> Shape:  # noqa: N803
    return specs.with_rank(cells.held_shape(variable, T), 0)


def _count_up_to(k: Call, variable: Ref | Handle, *, limit: int) -> Array:
    count = cells.read_as(k, variable, k.dtype())
    if count.shape:
        k.fail(f"input is not a scalar: {specs.show(count.shape)}")
    last = min(limit, int(np.iinfo(count.dtype).max))
    k.check(count < last, f"Reached limit of {limit}", error=errors.OutOfRangeError)
    k.write(variable, k.xp.asarray(count + 1, count.dtype))
    return count


for _name, _input in {"CountUpTo": "ref: Ref(T)", "ResourceCountUpTo": "resource: resource"}.items():
    op(_name, f"{_input} -> output: T", "limit: int; T: index", shape=_counter_shape, effect="update")(
        _count_up_to
    )


def _temporary_cell(node: Any) -> tuple[str, str]:
    return TEMPORARY, node.attrs["var_name"] or node.name


@op(
    "TemporaryVariable",
    "-> ref: Ref(dtype)",
    "shape: shape; dtype: type; var_name: string = ''",
    shape=lambda *, shape: shape,
    cell=_temporary_cell,
    effect="other",
)
def _temporary_variable(k: Call, *, shape: Any, dtype: DType) -> Ref:
    if k.holds(k.own):
        k.fail(f"The temporary variable {k.own.key[1]} already exists", errors.AlreadyExistsError)
    if not specs.is_known(shape):
        k.fail(f"Shape {specs.show(shape)} is not fully defined")
    k.write(k.own, np.full(shape, b"", object) if dtype is dtypes.string else k.xp.zeros(shape, dtype.numpy))
    return k.own


@op(
    "DestroyTemporaryVariable",
    "ref: Ref(T) -> value: T",
    "T: type; var_name: string",
    shape=specs.like_first,
    cell=_temporary_cell,
    effect="other",
)
def _destroy_temporary_variable(k: Call, ref: Ref) -> Array:
    if not k.holds(k.own):
        k.fail(f"The temporary variable {k.own.key[1]} does not exist", errors.NotFoundError)
    value = k.read(ref)
    k.write(k.own, None)
    return value


no_gradient("Assign", "AssignAdd", "AssignSub", "IsVariableInitialized")
