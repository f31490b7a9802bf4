"""Turns variables, and whatever else a Saver accepts, into named saveables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tfcompat.builders import array, state
from tfcompat.builders.state.resource_variable import shape_safe_assign_variable_handle
from tfcompat.framework import context, scopes
from tfcompat.framework.conversion import convert
from tfcompat.framework.devices import DeviceSpec
from tfcompat.framework.emit import raw
from tfcompat.framework.tensor import Tensor
from tfcompat.framework.trackable.base import VARIABLE_VALUE_KEY, Trackable
from tfcompat.framework.trackable.saveable import SaveableObject, SaveSpec

_REFERENCE_OPS = ("Variable", "VariableV2", "AutoReloadVariable")
_VARIABLE_OPS = (*_REFERENCE_OPS, "VarHandleOp", "ReadVariableOp")


def set_cpu0(device_string: str) -> str:
    """The first CPU of the same task, which is where files are read and written."""
    return DeviceSpec.from_string(device_string).replace(device_type="CPU", device_index=0).to_string()


def _is_distributed(item: Any) -> bool:
    return getattr(item, "_is_distributed", False) is True


class ReferenceVariableSaveable(SaveableObject):
    def __init__(self, var: Any, slice_spec: str, name: str) -> None:
        super().__init__(var, [SaveSpec(var, slice_spec, name, dtype=var.dtype)], name)

    def restore(self, restored_tensors: Sequence[Any], restored_shapes: Sequence[Any] | None) -> Any:
        value = restored_tensors[0]
        if restored_shapes is not None:
            value = array.reshape(value, restored_shapes[0])
        validate = restored_shapes is None and self.op.get_shape().is_fully_defined()
        return raw.Assign(self.op, value, validate_shape=validate)


class ResourceVariableSaveable(SaveableObject):
    """`var` is a resource variable, or in a graph the tensor that reads one."""

    def __init__(self, var: Any, slice_spec: str, name: str) -> None:
        self._var_device, self._var_shape = var.device, var.shape

        def read() -> Any:
            with scopes.device(var.device):
                value = var.read_value()
                with scopes.device("/device:CPU:0"):
                    return raw.Identity(value)

        tensor: Any
        if isinstance(var, Tensor):
            self.handle_op, tensor = var.op.inputs[0], var
        elif state.is_resource_variable(var):
            self.handle_op, tensor = var.handle, read
        else:
            raise ValueError(f"Saveable is neither a resource variable nor a read operation. Got: {var!r}")
        super().__init__(var, [SaveSpec(tensor, slice_spec, name, dtype=var.dtype, device=var.device)], name)

    def restore(self, restored_tensors: Sequence[Any], restored_shapes: Sequence[Any] | None) -> Any:
        value = restored_tensors[0]
        if restored_shapes is not None:
            value = array.reshape(value, restored_shapes[0])
        if _is_distributed(self.op):
            return self.op._assign_everywhere(value)
        with scopes.device(self._var_device):
            return shape_safe_assign_variable_handle(self.handle_op, self._var_shape, raw.Identity(value))


def _offers_saveables(item: Any) -> bool:
    return isinstance(item, Trackable) and not isinstance(item, state.VariableV2)


def _slices(parts: Any, name: str) -> Iterator[SaveableObject]:
    full_name = None
    for part in parts:
        if isinstance(part, SaveableObject):
            yield part
            continue
        if not isinstance(part, state.VariableV2) or not part._save_slice_info:
            raise ValueError(f"Slices must all be Variables that are slices: {part}")
        info = part._save_slice_info
        full_name = full_name or info.full_name
        if full_name != info.full_name:
            raise ValueError(f"Slices must all be from the same tensor: {full_name} != {info.full_name}")
        kind = ResourceVariableSaveable if state.is_resource_variable(part) else ReferenceVariableSaveable
        yield kind(part, info.spec, name)


def saveable_objects_for_op(op: Any, name: str) -> Iterator[SaveableObject]:
    if not isinstance(name, str):
        raise TypeError(
            f"names_to_saveables must map string names to what is saved. Name is not a string: {name}"
        )
    if isinstance(op, SaveableObject):
        yield op
    elif isinstance(op, list | tuple | state.PartitionedVariable):
        yield from _slices(op, name)
    elif _offers_saveables(op):
        for attribute, factory in op._gather_saveables_for_checkpoint().items():
            key = name if attribute == VARIABLE_VALUE_KEY else f"{name}_{attribute}"
            made = factory(key) if callable(factory) else factory
            yield from saveable_objects_for_op(made, made.name if isinstance(made, SaveableObject) else key)
    elif isinstance(op, state.BaseResourceVariable):
        yield ResourceVariableSaveable(
            op._graph_element if op._in_graph_mode and not _is_distributed(op) else op, "", name
        )
    elif context.executing_eagerly():
        raise ValueError(
            f"Can only save/restore ResourceVariables when executing eagerly, got type: {type(op)}."
        )
    else:
        tensor = convert(op, None, None, True)
        if tensor.op.type not in _VARIABLE_OPS:
            raise TypeError(
                f"names_to_saveables must map string names to variables. Not a variable: {tensor}"
            )
        kind = ReferenceVariableSaveable if tensor.op.type in _REFERENCE_OPS else ResourceVariableSaveable
        yield kind(tensor, "", name)


def variable_name(variable: Any) -> str:
    """The key under which a Saver stores the variable, or the whole that it is a part of."""
    return variable._save_slice_info.full_name if variable._save_slice_info else variable._shared_name


def _named(item: Any, as_tensor: bool) -> tuple[str, Any]:
    if isinstance(item, SaveableObject) or isinstance(item, state.PartitionedVariable):
        return item.name, item
    if isinstance(item, state.BaseResourceVariable) and (not item._in_graph_mode or _is_distributed(item)):
        return item._shared_name, item
    if context.executing_eagerly():
        raise ValueError(
            f"Can only save/restore ResourceVariables when executing eagerly, got type: {type(item)}."
        )
    if as_tensor:
        is_resource = isinstance(item, state.BaseResourceVariable)
        item = item._graph_element if is_resource else convert(item, None, None, True)
        if item.op.type not in _VARIABLE_OPS:
            raise TypeError(f"Variable to save is not a Variable: {item}")
    return (item.op.inputs[0].op if item.op.type == "ReadVariableOp" else item.op).name, item


def _flattened(items: Any) -> Iterator[Any]:
    for item in items:
        if isinstance(item, list | tuple):
            yield from _flattened(item)
        elif _offers_saveables(item):
            factories = item._gather_saveables_for_checkpoint().values()
            yield from (factory() if callable(factory) else factory for factory in factories)
        else:
            yield item


def op_list_to_dict(op_list: Any, convert_variable_to_tensor: bool = True) -> dict[str, Any]:
    """Each item under its name in a checkpoint. The slices of a variable make one list."""
    if not isinstance(op_list, list | tuple | set):
        raise TypeError(f"Variables to save should be passed in a dict or a list: {op_list}")
    named: dict[str, Any] = {}
    for item in sorted({id(item): item for item in _flattened(op_list)}.values(), key=lambda item: item.name):
        if isinstance(item, state.VariableV2) and item._save_slice_info:
            name = item._save_slice_info.full_name
            if not isinstance(named.setdefault(name, []), list):
                raise ValueError(f"Mixing slices and non-slices with the same name: {name}")
            named[name].append(item)
            continue
        name, value = _named(item, convert_variable_to_tensor)
        if named.setdefault(name, value) is not value:
            raise ValueError(f"At least two variables have the same name: {name}")
    return named


def validate_and_slice_inputs(names_to_saveables: Any) -> list[SaveableObject]:
    if not isinstance(names_to_saveables, Mapping):
        names_to_saveables = op_list_to_dict(names_to_saveables)
    by_owner: dict[int, SaveableObject] = {}
    for name in sorted(names_to_saveables, key=str):
        for saveable in saveable_objects_for_op(names_to_saveables[name], name):
            owner = id(saveable if saveable.op is None else saveable.op)
            if owner in by_owner:
                raise ValueError(f"The same saveable will be restored with two names: {saveable.name}")
            by_owner[owner] = saveable
    return list(by_owner.values())
