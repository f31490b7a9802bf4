"""Lists the variables of a graph, initialises them, and reports those that have no value."""

from __future__ import annotations

from typing import Any

from tfcompat.builders.state import updates
from tfcompat.framework import context, dtypes, scopes
from tfcompat.framework.conversion import constant
from tfcompat.framework.emit import raw
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_keys import GraphKeys


def global_variables(scope: str | None = None) -> list[Any]:
    return scopes.get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


def all_variables() -> list[Any]:
    return global_variables()


def local_variables(scope: str | None = None) -> list[Any]:
    return scopes.get_collection(GraphKeys.LOCAL_VARIABLES, scope)


def model_variables(scope: str | None = None) -> list[Any]:
    return scopes.get_collection(GraphKeys.MODEL_VARIABLES, scope)


def trainable_variables(scope: str | None = None) -> list[Any]:
    return scopes.get_collection(GraphKeys.TRAINABLE_VARIABLES, scope)


def moving_average_variables(scope: str | None = None) -> list[Any]:
    return scopes.get_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, scope)


def _all_saveable_objects(scope: str | None = None) -> list[Any]:
    return global_variables(scope) + scopes.get_collection(GraphKeys.SAVEABLE_OBJECTS, scope)


def variables_initializer(var_list: Any, name: str = "init") -> Any:
    from tfcompat.builders import control

    if context.executing_eagerly():
        return None
    initializers = [variable.initializer for variable in var_list or ()]
    return control.group(*initializers, name=name) if initializers else raw.NoOp(name=name)


def global_variables_initializer() -> Any:
    return variables_initializer(global_variables())


def local_variables_initializer() -> Any:
    return variables_initializer(local_variables())


def is_variable_initialized(variable: Any) -> Any:
    return updates.is_variable_initialized(variable)


def _every_variable() -> list[Any]:
    """A graph that was imported without its collections still has its variables' ops."""
    return global_variables() + local_variables() or [
        node.outputs[0]
        for node in get_default_graph().get_operations()
        if node.type in ("Variable", "VariableV2")
    ]


def assert_variables_initialized(var_list: Any = None) -> Any:
    """A tensor whose evaluation fails if a variable has no value, or None if there are no variables."""
    ranks = []
    for variable in _every_variable() if var_list is None else var_list:
        with scopes.colocate_with(variable.op):
            ranks.append(raw.Rank(variable))
    return raw.Pack(ranks, name="stack") if len(ranks) > 1 else next(iter(ranks), None)


def names_where_false(flags: list[Any], names: list[str]) -> Any:
    from tfcompat.builders import array

    if not flags:
        return constant([], dtypes.string)
    missing = raw.LogicalNot(raw.Pack(flags, name="stack"))
    return array.boolean_mask(constant(names), missing)


def report_uninitialized_variables(var_list: Any = None, name: str = "report_uninitialized_variables") -> Any:
    variables = _every_variable() if var_list is None else list(var_list)
    with scopes.name_scope(name):
        flags = [is_variable_initialized(variable) for variable in variables]
        return names_where_false(flags, [variable.name.rpartition(":")[0] for variable in variables])
