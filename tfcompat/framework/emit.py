"""Adds an op to the graph, or in eager mode runs it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfcompat.framework import context, errors, registry, signatures
from tfcompat.framework.conversion import convert, first_tensor
from tfcompat.framework.dtypes import DType
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.registry import OpDef
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.signatures import REQUIRED, Argument
from tfcompat.framework.tensor import EagerTensor, Tensor

_PREPARED_KEPT = 2048
_prepared: dict[Any, Any] = {}


def _type_error(op_def: OpDef, message: str) -> Exception:
    if context.executing_eagerly():
        return errors.InvalidArgumentError(None, None, f"cannot compute {op_def.name}: {message}")
    return TypeError(message)


def _preferred(op_def: OpDef, argument: Argument, value: Any) -> DType | None:
    """A plain value leans to its type attr's default, unless it is NumPy's and of an allowed dtype.

    A 1.x graph casts that too. We follow it where a result's dtype shows it, and leave indices whole.
    """
    attr = op_def.attrs.get(argument.type_attr)
    if attr is None or attr.default is REQUIRED:
        return None
    if isinstance(value, np.ndarray | np.generic) and value.dtype in [d.numpy for d in attr.allowed or ()]:
        if context.process.v2_behavior or context.executing_eagerly():
            return None
        if value.dtype.kind not in "fc" and all(out.type_attr != attr.name for out in op_def.outputs):
            return None
    return attr.default


def _first_with_type(op_def: OpDef, argument: Argument) -> str:
    sharing = [x for x in op_def.inputs if argument.type_attr and x.type_attr == argument.type_attr]
    return f" of argument '{sharing[0].name}'" if sharing and sharing[0] is not argument else ""


def _input(op_def: OpDef, argument: Argument, value: Any, attrs: dict[str, Any], name: str) -> Tensor:
    """Converts one input, and settles the type attr that it is the first to meet."""
    attr = op_def.attrs.get(argument.type_attr)
    wanted: DType | None = argument.dtype or attrs.get(argument.type_attr)
    if first_tensor(value) is not None and not isinstance(value, list | tuple):
        tensor = convert(value, None, name, argument.is_ref)
    else:
        try:
            tensor = convert(value, wanted, name, argument.is_ref, _preferred(op_def, argument, value))
        except TypeError as error:
            raise TypeError(f"Input '{argument.name}' of '{op_def.name}' Op: {error}") from None
    dtype = tensor.dtype.base_dtype
    if wanted is None:
        assert attr is not None
        if attr.allowed is not None and dtype not in attr.allowed:
            names = ", ".join(sorted(allowed.name for allowed in attr.allowed))
            raise _type_error(
                op_def,
                f"Value passed to parameter '{argument.name}' of '{op_def.name}' has DataType {dtype.name}"
                f" not in list of allowed values: {names}",
            )
        attrs[argument.type_attr] = dtype
    elif dtype is not wanted:
        raise _type_error(
            op_def,
            f"Input '{argument.name}' of '{op_def.name}' Op has type {dtype.name} that does not"
            f" match type {wanted.name}{_first_with_type(op_def, argument)}.",
        )
    if argument.is_ref and not tensor.dtype.is_ref:
        raise TypeError(
            f"'{op_def.name}' Op requires that input '{argument.name}' be a mutable tensor (a tf.Variable)"
        )
    return tensor


def _inputs(op_def: OpDef, given: Sequence[Any], attrs: dict[str, Any]) -> list[Tensor]:
    # Tensors settle the type attrs first, so that plain values beside them take their dtype.
    for argument, value in zip(op_def.inputs, given, strict=True):
        if (
            argument.type_attr
            and argument.type_attr not in attrs
            and (argument.count_attr or not argument.is_list)
        ):
            tensor = first_tensor(value)
            allowed = op_def.attrs[argument.type_attr].allowed
            if tensor is not None and (allowed is None or tensor.dtype.base_dtype in allowed):
                attrs[argument.type_attr] = tensor.dtype.base_dtype
    flat = []
    for argument, value in zip(op_def.inputs, given, strict=True):
        if not argument.is_list:
            flat.append(_input(op_def, argument, value, attrs, argument.name))
            continue
        if not isinstance(value, list | tuple):
            raise TypeError(
                f"Expected list for '{argument.name}' argument to '{op_def.name}' Op, not {value!r}."
            )
        names = [f"{argument.name}_{index}" for index in range(len(value))]
        if argument.count_attr:
            if not value and argument.type_attr and argument.type_attr not in attrs:
                raise ValueError(f"List argument '{argument.name}' to '{op_def.name}' Op must not be empty.")
            if attrs.setdefault(argument.count_attr, len(value)) != len(value):
                raise ValueError(
                    f"List argument '{argument.name}' to '{op_def.name}' Op has length {len(value)},"
                    f" not {attrs[argument.count_attr]}."
                )
            flat += [
                _input(op_def, argument, item, attrs, name) for item, name in zip(value, names, strict=True)
            ]
        else:
            wanted = attrs.get(argument.type_attr) or [None] * len(value)
            tensors = [convert(*row) for row in zip(value, wanted, names, strict=True)]
            attrs[argument.type_attr] = tuple(tensor.dtype.base_dtype for tensor in tensors)
            flat += tensors
    return flat


def _complete(op_def: OpDef, attrs: dict[str, Any]) -> None:
    for attr in op_def.attrs.values():
        if attr.name not in attrs:
            if attr.default is REQUIRED and attr.kind != "shape":
                raise TypeError(f"'{op_def.name}' Op needs a value for '{attr.name}'")
            attrs[attr.name] = None if attr.default is REQUIRED else attr.default


def emit(op_type: str, /, *inputs: Any, name: str | None = None, **keywords: Any) -> Any:
    """Inputs go by position or by name, attrs by name; an attr that is None takes its default.

    Returns the op if it has no output (None in eager mode), else one item per output argument.
    """
    op_def, key = registry.lookup(op_type), None
    is_eager = context.executing_eagerly()
    if is_eager and op_def.has_one_output and op_def.is_reusable and len(inputs) == len(op_def.inputs):
        # Eager tensors of the same dtypes, with the same attrs, need not be settled again.
        key = (op_type, *[type(x) is EagerTensor and id(x.dtype) for x in inputs], *keywords.items())
        try:
            prepared = _prepared.get(key)
        except TypeError:
            key = prepared = None
        if prepared is not None:
            return prepared(inputs)[0]
    try:
        given = [*inputs, *[keywords.pop(argument.name) for argument in op_def.inputs[len(inputs) :]]]
        attrs = {k: signatures.settle(op_def.attrs[k], v) for k, v in keywords.items() if v is not None}
    except KeyError as error:
        raise TypeError(f"'{op_type}' Op lacks an input or was given an unknown argument: {error}") from None
    op = None
    if is_eager:
        flat = _inputs(op_def, given, attrs)
        _complete(op_def, attrs)
        prepared = context.process.prepare(op_def, attrs)
        if key is not None and prepared.is_reusable and all(type(x) is EagerTensor for x in inputs):
            if len(_prepared) >= _PREPARED_KEPT:
                _prepared.clear()
            _prepared[key] = prepared
        outputs = prepared(flat)
    else:
        members = [
            item for value in given for item in (value if isinstance(value, list | tuple) else [value])
        ]
        with name_scope(name or op_type, values=members) as scope:
            flat = _inputs(op_def, given, attrs)
            _complete(op_def, attrs)
            op = get_default_graph().add_op(op_type, flat, attrs, scope[:-1])
        outputs = op.outputs
        if context.process.check_outputs:
            outputs = context.process.check_outputs(op_type, outputs)
    if op_def.has_one_output:
        return outputs[0]
    if not op_def.outputs or (not outputs and op_def.is_stateful):
        return op
    grouped = op_def.group(outputs, attrs, outputs=True)
    return grouped[0] if len(grouped) == 1 else op_def.result_type(*grouped)


class _Raw:
    """`raw.MatMul(a, b, transpose_b=True)` is `emit("MatMul", a, b, transpose_b=True)`."""

    def __getattr__(self, op_type: str) -> Callable[..., Any]:
        if op_type.startswith("__"):
            raise AttributeError(op_type)
        function = vars(self)[op_type] = functools.partial(emit, op_type)
        return function


raw = _Raw()
