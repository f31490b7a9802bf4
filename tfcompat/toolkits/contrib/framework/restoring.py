"""Reading checkpoints, and loading chosen variables from them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, control, state
from tfcompat.toolkits.contrib.framework.variables import get_variable_full_name
from tfcompat.toolkits.platform import tf_logging
from tfcompat.training.checkpoints import initializing, reading
from tfcompat.training.checkpoints.saver import Saver


def load_checkpoint(filepattern: Any) -> Any:
    return reading.load_checkpoint(filepattern)


def load_variable(checkpoint_dir: Any, name: str) -> Any:
    return reading.load_variable(checkpoint_dir, name)


def list_variables(checkpoint_dir: Any) -> Any:
    return reading.list_variables(checkpoint_dir)


def _by_stored_name(var_list: Any) -> dict[str, list[Any]]:
    def parts(value: Any) -> list[Any]:
        return list(value) if isinstance(value, list | tuple | state.PartitionedVariable) else [value]

    if isinstance(var_list, dict):
        return {name: parts(value) for name, value in var_list.items()}
    groups: dict[str, list[Any]] = {}
    for value in var_list:
        for part in parts(value):
            groups.setdefault(get_variable_full_name(part), []).append(part)
    return groups


def _is_stored(reader: Any, name: str, model_path: Any) -> bool:
    if not (found := reader.has_tensor(name)):
        tf_logging.warning("Variable %s missing in checkpoint %s", name, model_path)
    return found


def assign_from_checkpoint(
    model_path: Any, var_list: Any, ignore_missing_vars: bool = False
) -> tuple[Any, dict[Any, Any]]:
    """Reads the values now. Returns an op and the feeds to run it with."""
    reader, feeds, writes = reading.NewCheckpointReader(model_path), {}, []
    for name, variables in _by_stored_name(var_list).items():
        if not _is_stored(reader, name, model_path):
            if ignore_missing_vars:
                continue
            raise ValueError(f"Checkpoint is missing variable [{name}]")
        value = reader.get_tensor(name)
        for variable in variables:
            part, shape = variable._save_slice_info, variable.shape.as_list()
            wanted = list(part.full_shape) if part else shape
            if wanted != list(value.shape):
                raise ValueError(f"{name} has shape {value.shape} in {model_path}, but {wanted} in the graph")
            source = array.placeholder(variable.dtype.base_dtype, shape, f"placeholder/{variable.op.name}")
            window = (
                tuple(slice(start, start + size) for start, size in zip(part.var_offset, shape))
                if part
                else ()
            )
            feeds[source] = value[window]
            writes.append(variable.assign(source))
    return control.group(*writes), feeds


def assign_from_checkpoint_fn(
    model_path: Any, var_list: Any, ignore_missing_vars: bool = False, reshape_variables: bool = False
) -> Callable[[Any], None] | None:
    """Returns a function of a session, or None if the checkpoint has none of the variables."""
    if not var_list:
        raise ValueError("var_list cannot be empty")
    if ignore_missing_vars:
        reader = reading.NewCheckpointReader(model_path)
        var_list = {
            name: parts if parts[0]._save_slice_info else parts[0]
            for name, parts in _by_stored_name(var_list).items()
            if _is_stored(reader, name, model_path)
        }
        if not var_list:
            tf_logging.warning("No Variables to restore")
            return None
    saver = Saver(var_list, reshape=reshape_variables)
    return lambda session: saver.restore(session, model_path)


def init_from_checkpoint(checkpoint_dir: Any, assignment_map: Any) -> None:
    initializing.init_from_checkpoint(checkpoint_dir, assignment_map)
