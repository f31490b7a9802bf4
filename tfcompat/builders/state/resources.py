"""Resources other than variables, which register how they are created so that a session can do it."""

from __future__ import annotations

from typing import Any, NamedTuple

from tfcompat.builders.state.initialization import names_where_false
from tfcompat.framework import scopes
from tfcompat.framework.emit import raw
from tfcompat.framework.graph_keys import GraphKeys


class _Resource(NamedTuple):
    handle: Any
    create: Any
    is_initialized: Any


def register_resource(handle: Any, create_op: Any, is_initialized_op: Any, is_shared: bool = True) -> None:
    key = GraphKeys.RESOURCES if is_shared else GraphKeys.LOCAL_RESOURCES
    scopes.add_to_collection(key, _Resource(handle, create_op, is_initialized_op))


def shared_resources() -> list[Any]:
    return scopes.get_collection(GraphKeys.RESOURCES)


def local_resources() -> list[Any]:
    return scopes.get_collection(GraphKeys.LOCAL_RESOURCES)


def report_uninitialized_resources(
    resource_list: Any = None, name: str = "report_uninitialized_resources"
) -> Any:
    found = shared_resources() + local_resources() if resource_list is None else resource_list
    with scopes.name_scope(name):
        return names_where_false(
            [each.is_initialized for each in found], [each.handle.name for each in found]
        )


def initialize_resources(resource_list: Any, name: str = "init") -> Any:
    from tfcompat.builders import control

    return (
        control.group(*[each.create for each in resource_list], name=name)
        if resource_list
        else raw.NoOp(name=name)
    )
