"""Making model variables, and finding variables by name."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, checks, control, math, state
from tfcompat.framework import devices, dtypes, scopes
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.toolkits.contrib.framework.arg_scopes import add_arg_scope
from tfcompat.training import global_step


def _untrained(key: str, initial_value: Any, **options: Any) -> Any:
    return state.VariableV1(initial_value, trainable=False, collections=[key], **options)


def local_variable(
    initial_value: Any, validate_shape: bool = True, name: Any = None, use_resource: Any = None
) -> Any:
    return _untrained(GraphKeys.LOCAL_VARIABLES, **locals())


def global_variable(
    initial_value: Any, validate_shape: bool = True, name: Any = None, use_resource: Any = None
) -> Any:
    return _untrained(GraphKeys.GLOBAL_VARIABLES, **locals())


@add_arg_scope
def variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: Any = True,
    collections: Any = None,
    caching_device: Any = None,
    device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    use_resource: Any = None,
    synchronization: Any = state.VariableSynchronization.AUTO,
    aggregation: Any = state.VariableAggregation.NONE,
) -> Any:
    """`tf.get_variable` on a device. A `custom_getter` stands in for it, and is not handed a getter."""
    options = {
        key: value for key, value in locals().items() if key not in ("name", "device", "custom_getter")
    }
    keys = [GraphKeys.GLOBAL_VARIABLES] if collections is None else collections
    options["collections"] = list(dict.fromkeys(keys))
    get: Any = state.get_variable
    if custom_getter is not None:
        get = functools.partial(custom_getter, reuse=state.get_variable_scope().reuse)
    with scopes.device(device or ""):
        return get(name, **options)


@add_arg_scope
def model_variable(
    name: str,
    shape: Any = None,
    dtype: Any = dtypes.float32,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: Any = True,
    collections: Any = None,
    caching_device: Any = None,
    device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    use_resource: Any = None,
    synchronization: Any = state.VariableSynchronization.AUTO,
    aggregation: Any = state.VariableAggregation.NONE,
) -> Any:
    collections = [*(collections or ()), GraphKeys.GLOBAL_VARIABLES, GraphKeys.MODEL_VARIABLES]
    return variable(**locals())


def add_model_variable(var: Any) -> None:
    if not any(var is each for each in scopes.get_collection(GraphKeys.MODEL_VARIABLES)):
        scopes.add_to_collection(GraphKeys.MODEL_VARIABLES, var)


def get_variables(
    scope: Any = None, suffix: Any = None, collection: Any = GraphKeys.GLOBAL_VARIABLES
) -> list[Any]:
    """`scope` and `suffix` are regular expressions."""
    pattern = scope.name if isinstance(scope, state.VariableScope) else scope
    if suffix is not None:
        pattern = f"{pattern or ''}.*{suffix}{'' if ':' in suffix else ':'}"
    return scopes.get_collection(collection, pattern)


def get_model_variables(scope: Any = None, suffix: Any = None) -> list[Any]:
    return get_variables(scope, suffix, GraphKeys.MODEL_VARIABLES)


def get_local_variables(scope: Any = None, suffix: Any = None) -> list[Any]:
    return get_variables(scope, suffix, GraphKeys.LOCAL_VARIABLES)


def get_trainable_variables(scope: Any = None, suffix: Any = None) -> list[Any]:
    return get_variables(scope, suffix, GraphKeys.TRAINABLE_VARIABLES)


def get_variables_to_restore(include: Any = None, exclude: Any = None) -> list[Any]:
    def under(argument: str, prefixes: Any) -> list[Any]:
        if not isinstance(prefixes, list | tuple):
            raise TypeError(f"{argument} is provided but is not a list or a tuple.")
        return [each for prefix in prefixes for each in get_variables(prefix)]

    wanted = get_variables() if include is None else under("include", include)
    unwanted = set() if exclude is None else set(map(id, under("exclude", exclude)))
    return [each for each in wanted if id(each) not in unwanted]


def get_variables_by_suffix(suffix: str, scope: Any = None) -> list[Any]:
    return get_variables(scope, suffix)


def get_variables_by_name(given_name: str, scope: Any = None) -> list[Any]:
    return get_variables(scope, f"/{given_name}:|^{given_name}:")


def get_unique_variable(var_op_name: str) -> Any:
    near = get_variables(var_op_name)
    for each in near:
        if each.op.name == var_op_name:
            return each
    hint = f"; these start with it: {[each.op.name for each in near]}" if near else ""
    raise ValueError(f"Couldn't find variable {var_op_name}{hint}")


def get_variable_full_name(var: Any) -> str:
    """The name in a checkpoint, which the parts of a partitioned variable share."""
    return var._save_slice_info.full_name if var._save_slice_info else var.op.name


def filter_variables(
    var_list: Any, include_patterns: Any = None, exclude_patterns: Any = None, reg_search: bool = True
) -> list[Any]:
    find = re.search if reg_search else re.match

    def fits(var: Any, patterns: Any) -> bool:
        return any(find(pattern, var.name) for pattern in patterns)

    kept = [var for var in var_list if include_patterns is None or fits(var, include_patterns)]
    return [var for var in kept if not fits(var, exclude_patterns or ())]


def assign_from_values(var_names_to_values: Any) -> tuple[Any, dict[Any, Any]]:
    """Returns an op and the feeds to run it with, which keeps the values out of the graph."""
    feeds, writes = {}, []
    for name, value in var_names_to_values.items():
        found = get_variables(name)
        if len(found) > 1:  # "w" also matches "w_1".
            found = [each for each in found if name in (each.name, each.op.name)]
        if len(found) != 1:
            raise ValueError(f"Variable {name} wasn't found, or several variables start with that name")
        source = array.placeholder(
            found[0].dtype.base_dtype, found[0].shape, f"placeholder/{found[0].op.name}"
        )
        feeds[source] = value.reshape(found[0].shape.as_list())
        writes.append(found[0].assign(source))
    return control.group(*writes), feeds


def assign_from_values_fn(var_names_to_values: Any) -> Callable[[Any], Any]:
    assign, feeds = assign_from_values(var_names_to_values)
    return lambda session: session.run(assign, feeds)


def zero_initializer(ref: Any, use_locking: bool = True, name: str = "zero_initializer") -> Any:
    """Fills a variable with zeros, and fails if it has a value already. Writes here always lock."""
    with scopes.name_scope(name):
        fresh = math.logical_not(state.is_variable_initialized(ref))
        with scopes.control_dependencies([checks.Assert(fresh, ["input is already initialized"])]):
            return state.assign(ref, array.zeros(ref.shape, ref.dtype.base_dtype))


def assert_or_get_global_step(graph: Any = None, global_step_tensor: Any = None) -> Any:
    if global_step_tensor is None:
        return global_step.get_global_step(graph)
    global_step.assert_global_step(global_step_tensor)
    return global_step_tensor


class VariableDeviceChooser:
    """A device function that deals variables out to the tasks of a job in turn."""

    def __init__(
        self,
        num_tasks: int = 0,
        job_name: str = "ps",
        device_type: str = "CPU",
        device_index: int = 0,
        replica: Any = None,
    ) -> None:
        self._num_tasks, self._job_name, self._dealt = num_tasks, job_name, 0
        self._place = {"replica": replica, "device_type": device_type, "device_index": device_index}

    def __call__(self, op: Any) -> str:
        place = dict(self._place)
        if self._num_tasks > 0:
            place.update(job=self._job_name, task=self._dealt % self._num_tasks)
            self._dealt += 1
        return devices.DeviceSpec(**place).to_string()
