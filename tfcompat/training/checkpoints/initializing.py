"""Makes variables start from a checkpoint's values, by replacing their initializers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from tfcompat.builders import state
from tfcompat.formats.checkpoints.opening import open_checkpoint
from tfcompat.formats.checkpoints.reader import Reader
from tfcompat.framework import context, scopes
from tfcompat.framework.emit import raw
from tfcompat.training.checkpoints import restoring, saveables
from tfcompat.training.checkpoints.reading import checkpoint_in

_PART = re.compile(r"/part_\d+(?=/|$)")


def parts_of(variable: Any) -> list[Any]:
    return list(variable) if isinstance(variable, list | tuple | state.PartitionedVariable) else [variable]


def set_initial_value(variable: Any, value: Any) -> None:
    if context.executing_eagerly():
        variable.assign(value)
        return
    if getattr(variable, "_is_distributed", False):
        variable._initializer_op = variable._assign_everywhere(value)
    elif state.is_resource_variable(variable):
        variable._initializer_op = raw.AssignVariableOp(variable.handle, value)
    else:
        variable._initializer_op = raw.Assign(
            variable, value, validate_shape=variable.shape.is_fully_defined()
        ).op
    value.set_shape(variable.shape)
    variable._initial_value = value


def _stored_variables() -> dict[str, list[Any]]:
    """What `get_variable` has made, with the parts of a partitioned variable under the name of the whole."""
    found: dict[str, list[Any]] = {}
    for name, variable in state._get_default_variable_store()._vars.items():
        found.setdefault(_PART.sub("", name) if variable._save_slice_info else name, []).append(variable)
    return found


def _pairs(assignment_map: Mapping[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    """Each key of the checkpoint, with the variable or the parts that it is for."""
    stored, singles = _stored_variables(), state._get_default_variable_store()._vars
    for key, target in sorted(assignment_map.items()):
        if not isinstance(target, str):
            if not all(isinstance(part, state.VariableV2) for part in parts_of(target)):
                raise TypeError(f"assignment_map takes names and variables, but maps {key} to {target!r}")
            yield key, parts_of(target)
        elif target in stored or target in singles:
            yield key, stored.get(target) or [singles[target]]
        elif not key.endswith("/"):
            raise ValueError(
                f"tf.get_variable has made no variable {target}. Assignment map with scope only name"
                f" {target} should map to scope only {key}. Should be 'scope/': 'other_scope/'."
            )
        else:
            scope = target.rpartition("/")[0]
            start = scope and f"{scope}/"
            for name in sorted(stored):
                if name.startswith(start):
                    yield (
                        (("" if key == "/" else key) + name.removeprefix(start)).removesuffix("/"),
                        stored[name],
                    )


def _check(reader: Reader, key: str, parts: list[Any]) -> None:
    if key not in reader.tensors:
        raise ValueError(f"Tensor {key} is not found in {reader.path} checkpoint. {reader.missing(key)}")
    if len({part._save_slice_info and part._save_slice_info.full_name for part in parts}) > 1:
        raise ValueError(f"Slices must all be from the same tensor: {[part.name for part in parts]}")
    shape = list(reader.tensors[key].shape)
    for part in parts:
        info = part._save_slice_info
        if not (list(info.full_shape) == shape if info else part.shape.is_compatible_with(shape)):
            raise ValueError(
                f"Shape of variable {part.name} ({info.full_shape if info else part.shape}) doesn't match"
                f" with shape of tensor {key} ({shape}) from checkpoint reader {reader.path}."
            )


def initialize_from(reader: Reader, pairs: list[tuple[str, list[Any]]]) -> None:
    for key, parts in pairs:
        _check(reader, key, parts)
    loads = [
        (v, v._save_slice_info.spec if v._save_slice_info else "", key) for key, parts in pairs for v in parts
    ]
    if context.executing_eagerly():
        restoring.restore_eagerly(reader, [saveables.ResourceVariableSaveable(*load) for load in loads])
        return
    for variable, part, key in loads:
        with variable.graph.as_default(), scopes.device(variable.device):
            with scopes.device("/cpu:0"):
                (value,) = raw.RestoreV2(
                    reader.path,
                    [key],
                    [part],
                    dtypes=[variable.dtype.base_dtype],
                    name="checkpoint_initializer",
                )
            set_initial_value(variable, value)


def init_from_checkpoint(ckpt_dir_or_file: Any, assignment_map: Mapping[str, Any]) -> None:
    """Maps a key to a variable or its name, or a scope to a scope; "/" is the root. It loads nothing yet."""
    initialize_from(open_checkpoint(checkpoint_in(ckpt_dir_or_file)), list(_pairs(assignment_map)))
