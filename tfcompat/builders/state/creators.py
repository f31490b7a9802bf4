"""The stack of functions that every `tf.Variable(...)` call passes through."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Any

from tfcompat.builders.state.options import VariableAggregation
from tfcompat.builders.state.ref_variable import RefVariable
from tfcompat.builders.state.resource_variable import ResourceVariable
from tfcompat.framework import context, scopes

_SHARED_ARGUMENTS = (
    "initial_value trainable collections validate_shape caching_device name variable_def dtype import_scope"
    " constraint synchronization aggregation shape"
).split()
_resources_by_default = False


def enable_resource_variables() -> None:
    global _resources_by_default
    _resources_by_default = True


def disable_resource_variables() -> None:
    global _resources_by_default
    _resources_by_default = False


def resource_variables_enabled() -> bool:
    return _resources_by_default


def variable_creator_scope(variable_creator: Callable[..., Any]) -> contextlib.AbstractContextManager[Any]:
    """Inside, variables come from `variable_creator(next_creator, **arguments)`."""
    return context.pushed(context.local.variable_creators, variable_creator)


def create(default: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    if arguments["aggregation"] is None:
        arguments["aggregation"] = VariableAggregation.NONE
    creator = functools.partial(default, None)
    for outer in context.local.variable_creators:
        creator = functools.partial(outer, creator)
    return creator(**arguments)


def _shared(arguments: dict[str, Any]) -> dict[str, Any]:
    return {key: arguments[key] for key in _SHARED_ARGUMENTS if key in arguments}


def default_variable_creator_v2(next_creator: Any = None, **kwargs: Any) -> Any:
    return ResourceVariable(distribute_strategy=kwargs.get("distribute_strategy"), **_shared(kwargs))


def default_variable_creator(next_creator: Any = None, **kwargs: Any) -> Any:
    from tfcompat.builders.state.variable_scopes import get_variable_scope

    use_resource = kwargs.get("use_resource")
    if use_resource is None:
        use_resource = get_variable_scope().use_resource
    if kwargs.get("variable_def"):
        use_resource = kwargs["variable_def"].is_resource
    if use_resource is None:
        use_resource = _resources_by_default
    if use_resource or scopes.executing_eagerly_outside_functions():
        return default_variable_creator_v2(**kwargs)
    return RefVariable(**_shared(kwargs))


# Old code passes these two to `register_proto_function`, for collections of variables of its own.


def _to_proto_fn(v: Any, export_scope: str | None = None) -> Any:
    return v.to_proto(export_scope=export_scope)


def _from_proto_fn(v: Any, import_scope: str | None = None) -> Any:
    return RefVariable.from_proto(v, import_scope)
