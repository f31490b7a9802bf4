"""Scopes and collections of the default graph, and what they mean in eager mode."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

from tfcompat.framework import context, devices
from tfcompat.framework.graph import get_default_graph, graph_of

Scope = contextlib.AbstractContextManager[Any]


class name_scope:  # noqa: N801
    """Opens `name`, or `default_name` if that is None, in the graph that `values` belong to."""

    def __init__(self, name: str | None, default_name: str | None = None, values: Any = None) -> None:
        if not (default_name is None or isinstance(default_name, str)):
            raise TypeError(f"`default_name` must be a string, not {default_name!r}. Did you mean `values=`?")
        self.name, self._values = default_name if name is None else name, values
        self._exits: list[Any] = []

    def __enter__(self) -> str:
        if context.executing_eagerly():
            local, name = context.local, self.name or ""
            self._exits.append((None, local.eager_name_scope, None))
            local.eager_name_scope = (
                name if not name or name[-1] == "/" else f"{local.eager_name_scope}{name}/"
            )
            return local.eager_name_scope
        if self.name is None and self._values is not None:
            raise ValueError("At least one of name and default_name must be provided.")
        graph = default = get_default_graph()
        if self._values is not None:
            graph = graph_of(self._values)
        full = graph.scope_named(self.name)
        as_default = None if graph is default else graph.as_default()
        if as_default:
            as_default.__enter__()
        self._exits.append((graph, graph.scopes.name, as_default))
        graph.scopes.name = full
        return full and f"{full}/"

    def __exit__(self, *_: object) -> None:
        graph, name, as_default = self._exits.pop()
        if graph is None:
            context.local.eager_name_scope = name
            return
        graph.scopes.name = name
        if as_default:
            as_default.__exit__(None, None, None)


def op_scope(values: Any, name: str | None, default_name: str | None = None) -> name_scope:
    return name_scope(name, default_name, values)


def get_name_scope() -> str:
    if context.executing_eagerly():
        return context.local.eager_name_scope.rstrip("/")
    return get_default_graph().get_name_scope()


def name_from_scope_name(name: str) -> str:
    return name.removesuffix("/")


def control_dependencies(control_inputs: Iterable[Any] | None) -> Scope:
    if context.executing_eagerly():
        for item in control_inputs or ():
            if callable(item):
                item()
        return contextlib.nullcontext()
    return get_default_graph().control_dependencies(control_inputs)


@contextlib.contextmanager
def _eager_device(name: Any) -> Iterator[None]:
    before = context.local.eager_device
    context.local.eager_device = "" if name is None else devices.merge(before, devices.canonical_name(name))
    try:
        yield
    finally:
        context.local.eager_device = before


def device(device_name_or_function: Any) -> Scope:
    if not context.executing_eagerly():
        return get_default_graph().device(device_name_or_function)
    if callable(device_name_or_function):
        raise RuntimeError("tf.device does not support functions when eager execution is enabled.")
    return _eager_device(device_name_or_function)


def colocate_with(op: Any, ignore_existing: bool = False) -> Scope:
    if context.executing_eagerly():
        return contextlib.nullcontext()
    return get_default_graph().colocate_with(op, ignore_existing)


def container(container_name: str) -> Scope:
    return get_default_graph().container(container_name)


def _outside_functions() -> tuple[Any, bool]:
    """The innermost graph that is not a function's, and whether eager mode was on there."""
    local, graph, eager = context.local, get_default_graph(), context.executing_eagerly()
    if eager or not graph.building_function:
        return graph, eager
    # A graph may be entered again while it is open, as a layer does. Its first entry counts.
    modes = dict(zip(reversed(local.graphs), reversed(local.modes_outside), strict=False))
    while graph.building_function and not eager and graph in modes:
        graph, eager = graph.outer_graph, modes[graph]  # type: ignore[attr-defined]
    return graph, eager


def executing_eagerly_outside_functions() -> bool:
    return _outside_functions()[1]


def inside_function() -> bool:
    return get_default_graph().building_function


@contextlib.contextmanager
def init_scope() -> Iterator[None]:
    """Steps out of control dependencies, control flow and functions, keeping the name scope."""
    scope, (graph, eager) = get_name_scope(), _outside_functions()
    with contextlib.ExitStack() as stack:
        stack.enter_context(context.pushed(context.local.tapes, None))
        if graph is not get_default_graph():
            stack.enter_context(graph.as_default())
        if eager:
            stack.enter_context(context.eager_mode())
        else:
            stack.enter_context(graph.control_dependencies(None))
        stack.enter_context(name_scope(scope and f"{scope}/"))
        yield


def enable_eager_execution(config: Any = None, device_policy: Any = None, execution_mode: Any = None) -> None:
    """The arguments tune placement and threads, which cannot change a result."""
    if not context.process.eager and context.process.graph is not None and context.process.graph.version:
        raise ValueError("tf.enable_eager_execution must be called at program startup.")
    context.process.eager = True


def disable_eager_execution() -> None:
    context.process.eager = False


def add_to_collection(name: Any, value: Any) -> None:
    get_default_graph().add_to_collection(name, value)


def add_to_collections(names: Any, value: Any) -> None:
    get_default_graph().add_to_collections(names, value)


def get_collection(key: Any, scope: str | None = None) -> list[Any]:
    return get_default_graph().get_collection(key, scope)


def get_collection_ref(key: Any) -> list[Any]:
    return get_default_graph().get_collection_ref(key)


def get_all_collection_keys() -> list[str]:
    return get_default_graph().get_all_collection_keys()
