"""Ops that only order other ops, and hand-made Switch and Merge."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfcompat.framework import context, nest
from tfcompat.framework.composite import CompositeTensor
from tfcompat.framework.conversion import convert, convert_to_tensor_or_composite
from tfcompat.framework.emit import raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.operation import Operation
from tfcompat.framework.scopes import colocate_with, control_dependencies, device, name_scope
from tfcompat.framework.tensor import is_tensor


def no_op(name: str | None = None) -> Any:
    return raw.NoOp(name=name)


def group(*inputs: Any, **kwargs: Any) -> Any:
    name = kwargs.pop("name", None)
    if kwargs:
        raise ValueError(f"Unknown keyword arguments: {', '.join(kwargs)}")
    if context.executing_eagerly():
        return None
    items = nest.flatten(inputs, expand_composites=True)
    by_device: dict[str, list[Any]] = {}
    for item in items:
        if not hasattr(item, "device"):
            raise TypeError(f"tf.group takes ops and tensors, not {item!r} of type {type(item)}")
        by_device.setdefault(item.device, []).append(item)

    def wait_for(place: str, awaited: list[Any], name: str | None = None) -> Any:
        with control_dependencies(awaited), device(place):
            return no_op(name)

    with name_scope(name, "group_deps", items) as scope:
        if len(by_device) == 1:
            return wait_for(*by_device.popitem(), scope)
        return wait_for("", [wait_for(place, by_device[place]) for place in sorted(by_device)], scope)


def with_dependencies(dependencies: Sequence[Any], output_tensor: Any, name: str | None = None) -> Any:
    if context.executing_eagerly():
        return output_tensor
    with name_scope(name, "control_dependency", [*dependencies, output_tensor]) as scope:
        with colocate_with(output_tensor), control_dependencies(dependencies):
            value = convert_to_tensor_or_composite(output_tensor)
            if isinstance(value, IndexedSlices):
                return IndexedSlices(raw.Identity(value.values, name=scope), value.indices, value.dense_shape)
            if isinstance(value, CompositeTensor):
                return nest.map_structure(raw.Identity, value, expand_composites=True)
            return raw.Identity(value, name=scope)


def gated(
    tensors: Sequence[Any], name: str | None = None, control_inputs: Sequence[Any] | None = None
) -> Any:
    """`tf.tuple`: the same values, none of them ready before all are."""
    if context.executing_eagerly():
        return tensors
    with name_scope(name, "tuple", tensors):
        items = [
            x if x is None or isinstance(x, Operation) or is_tensor(x) else convert_to_tensor_or_composite(x)
            for x in tensors
        ]
        for control in control_inputs or ():
            if not isinstance(control, Operation) and not is_tensor(control):
                raise TypeError(f"Control input must be Operation or Tensor: {control!r}")
        ops = {getattr(x, "op", x): None for x in (*items, *(control_inputs or ())) if x is not None}
        if not ops:
            raise ValueError(f"Must have at least one Tensor: {tensors}")
        gate = group(*ops)
        return [
            None
            if x is None
            else group(gate, x)
            if isinstance(x, Operation)
            else with_dependencies([gate], x)
            for x in items
        ]


def switch(data: Any, pred: Any, dtype: Any = None, name: str | None = None) -> Any:
    with name_scope(name, "Switch", [data, pred]) as scope:
        data = convert_to_tensor_or_composite(data, dtype, "data")
        if not isinstance(data, CompositeTensor):
            return raw.Switch(data, pred, name=scope)
        sides = zip(
            *[raw.Switch(part, pred) for part in nest.flatten(data, expand_composites=True)], strict=True
        )
        return [nest.pack_sequence_as(data, list(side), expand_composites=True) for side in sides]


def merge(inputs: Sequence[Any], name: str | None = None) -> Any:
    if any(value is None for value in inputs):
        raise ValueError(f"At least one of the merge inputs is None: {inputs}")
    with name_scope(name, "Merge", inputs) as scope:
        values: list[Any] = [x if isinstance(x, CompositeTensor) else convert(x, as_ref=True) for x in inputs]
        if not any(isinstance(value, CompositeTensor) for value in values):
            return (raw.RefMerge if all(x.dtype.is_ref for x in values) else raw.Merge)(values, name=scope)
        columns = zip(*[nest.flatten(value, expand_composites=True) for value in values], strict=True)
        merged = [raw.Merge(list(column)) for column in columns]
        return nest.pack_sequence_as(values[0], [m[0] for m in merged], expand_composites=True), merged[0][1]
