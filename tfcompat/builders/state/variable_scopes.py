"""`tf.variable_scope` and `tf.get_variable`: the names and defaults that new variables get."""

from __future__ import annotations

import contextlib
import copy
import itertools
import threading
from collections.abc import Callable
from typing import Any

from tfcompat.builders.state import store
from tfcompat.builders.state.options import VariableAggregation, VariableSynchronization
from tfcompat.framework import context, dtypes, scopes
from tfcompat.framework.conversion import convert
from tfcompat.framework.graph import graph_of
from tfcompat.framework.graph_keys import GraphKeys

_VARSCOPESTORE_KEY = ("__varscope",)
_INHERITED = (
    "initializer",
    "regularizer",
    "caching_device",
    "partitioner",
    "dtype",
    "use_resource",
    "constraint",
)


def _setting(key: str) -> Any:
    return property(lambda self: getattr(self, f"_{key}"))


def _setter(key: str) -> Callable[[Any, Any], None]:
    return lambda self, value: setattr(self, f"_{key}", value)


def no_regularizer(_: Any) -> None:
    """Switches off a regularizer that a scope would otherwise hand down."""


class VariableScope:
    name = _setting("name")
    original_name_scope = _setting("name_scope")
    reuse = _setting("reuse")
    constraint = _setting("constraint")
    initializer, set_initializer = _setting("initializer"), _setter("initializer")
    regularizer, set_regularizer = _setting("regularizer"), _setter("regularizer")
    caching_device, set_caching_device = _setting("caching_device"), _setter("caching_device")
    partitioner, set_partitioner = _setting("partitioner"), _setter("partitioner")
    custom_getter, set_custom_getter = _setting("custom_getter"), _setter("custom_getter")
    dtype, set_dtype = _setting("dtype"), _setter("dtype")
    use_resource, set_use_resource = _setting("use_resource"), _setter("use_resource")

    def __init__(
        self,
        reuse: Any,
        name: str = "",
        initializer: Any = None,
        regularizer: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        custom_getter: Any = None,
        name_scope: str = "",
        dtype: Any = dtypes.float32,
        use_resource: bool | None = None,
        constraint: Any = None,
    ) -> None:
        self._reuse, self._name, self._name_scope = reuse, name, name_scope
        self._initializer, self._regularizer, self._constraint = initializer, regularizer, constraint
        self._caching_device, self._partitioner = caching_device, partitioner
        self._custom_getter, self._dtype, self._use_resource = custom_getter, dtype, use_resource

    def reuse_variables(self) -> None:
        self._reuse = True

    def get_collection(self, name: Any) -> list[Any]:
        return scopes.get_collection(name, f"{self._name}/" if self._name else None)

    def trainable_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.TRAINABLE_VARIABLES)

    def global_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.GLOBAL_VARIABLES)

    def local_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.LOCAL_VARIABLES)

    def _full_name(self, name: str) -> str:
        return self._name + "/" + name if self._name else name

    def get_variable(
        self,
        var_store: Any,
        name: str,
        shape: Any = None,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        reuse: Any = None,
        trainable: bool | None = None,
        collections: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        validate_shape: bool = True,
        use_resource: bool | None = None,
        custom_getter: Any = None,
        constraint: Any = None,
        synchronization: Any = VariableSynchronization.AUTO,
        aggregation: Any = VariableAggregation.NONE,
    ) -> Any:
        arguments = {
            key: value for key, value in locals().items() if key not in ("self", "var_store", "name")
        }
        for key in (*_INHERITED, "custom_getter", "reuse"):
            if arguments[key] is None:
                arguments[key] = getattr(self, key)
        if context.executing_eagerly():
            arguments["reuse"] = False
        # A variable's name comes from its variable scope alone.
        with scopes.name_scope(None):
            if dtype is not None and initializer is not None and not callable(initializer):
                found = convert(initializer).dtype.base_dtype
                if found != dtype:
                    raise ValueError(
                        f"Initializer type '{found!r}' and explicit dtype '{dtype!r}' don't match."
                    )
            return var_store.get_variable(self._full_name(name), **arguments)


class _VariableScopeStore(threading.local):
    """A thread's current scope, and how often each scope that is still reachable has been opened."""

    def __init__(self) -> None:
        self.current_scope = VariableScope(False)
        self.variable_scopes_count: dict[str, int] = {}

    def open_variable_scope(self, scope_name: str) -> None:
        self.variable_scopes_count[scope_name] = self.variable_scope_count(scope_name) + 1

    def close_variable_subscopes(self, scope_name: str | None) -> None:
        prefix = "" if scope_name is None else f"{scope_name}/"
        for name in [name for name in self.variable_scopes_count if name.startswith(prefix)]:
            del self.variable_scopes_count[name]

    def variable_scope_count(self, scope_name: str) -> int:
        return self.variable_scopes_count.get(scope_name, 0)


def get_variable_scope_store() -> _VariableScopeStore:
    stores = scopes.get_collection_ref(_VARSCOPESTORE_KEY)
    if not stores:
        stores.append(_VariableScopeStore())
    return stores[0]


def get_variable_scope() -> VariableScope:
    return get_variable_scope_store().current_scope


def _get_unique_variable_scope(prefix: str) -> str:
    """The first of `prefix`, `prefix_1`, ... that has not been opened in the current scope."""
    state = get_variable_scope_store()
    names = (f"{prefix}_{index}" if index else prefix for index in itertools.count())
    return next(
        name for name in names if not state.variable_scope_count(state.current_scope._full_name(name))
    )


class _pure_variable_scope:
    """A variable scope that opens no name scope."""

    def __init__(
        self,
        name_or_scope: str | VariableScope,
        reuse: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        custom_getter: Any = None,
        old_name_scope: str | None = None,
        dtype: Any = dtypes.float32,
        use_resource: bool | None = None,
        constraint: Any = None,
    ) -> None:
        self._settings = {
            key: value for key, value in locals().items() if key in _INHERITED and value is not None
        }
        self._target, self._reuse = name_or_scope, reuse
        self._custom_getter, self._name_scope = custom_getter, old_name_scope
        self._entries: list[tuple[Any, ...]] = []

    def __enter__(self) -> VariableScope:
        state, target = get_variable_scope_store(), self._target
        outer, counts = state.current_scope, None
        if isinstance(target, VariableScope):
            # Jumping into a scope takes nothing from the current one, and leaves no trace in the counts.
            scope, counts = copy.copy(target), dict(state.variable_scopes_count)
        else:
            scope = copy.copy(outer)
            scope._name = outer._full_name(target)
            scope._name_scope = target if self._name_scope is None else self._name_scope
        scope._reuse = self._reuse or scope._reuse
        scope._custom_getter = store.chained(self._custom_getter, scope._custom_getter)
        for key, value in self._settings.items():
            setattr(scope, f"_{key}", value)
        state.open_variable_scope(scope.name)
        state.current_scope = scope
        self._entries.append((state, outer, scope, counts))
        return scope

    def __exit__(self, *_: object) -> None:
        state, outer, scope, counts = self._entries.pop()
        if counts is None:
            state.close_variable_subscopes(scope.name)
        else:
            state.variable_scopes_count = counts
        state.current_scope = outer


class variable_scope:
    def __init__(
        self,
        name_or_scope: str | VariableScope | None,
        default_name: str | None = None,
        values: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        custom_getter: Any = None,
        reuse: Any = None,
        dtype: Any = None,
        use_resource: bool | None = None,
        constraint: Any = None,
        auxiliary_name_scope: bool = True,
    ) -> None:
        keys = (*_INHERITED, "custom_getter", "reuse")
        self._settings = {key: value for key, value in locals().items() if key in keys}
        if name_or_scope is None and default_name is None:
            raise TypeError("If default_name is None then name_or_scope is required")
        if not any(reuse is allowed for allowed in (None, True, False, store.AUTO_REUSE)):
            raise ValueError(
                f"The reuse parameter must be True or False or None or tf.AUTO_REUSE, not {reuse!r}."
            )
        if not isinstance(auxiliary_name_scope, bool):
            raise TypeError(
                f"The auxiliary_name_scope must be `True` or `False`, not {auxiliary_name_scope!r}"
            )
        self._name_or_scope, self._default_name = name_or_scope, default_name
        self._values, self._opens_name_scope = values, auxiliary_name_scope
        self._unique_name: str | None = None
        self._exits: list[tuple[_VariableScopeStore, VariableScope, contextlib.ExitStack]] = []

    def _name_scope(self) -> contextlib.AbstractContextManager[Any]:
        target = self._default_name if self._name_or_scope is None else self._name_or_scope
        if not isinstance(target, str | VariableScope):
            raise TypeError(
                f"VariableScope: name_or_scope must be a string or VariableScope, not {target!r}."
            )
        if not self._opens_name_scope:
            current = scopes.get_name_scope()
            return scopes.name_scope(current and f"{current}/")
        name = target if isinstance(target, str) else target.name.rpartition("/")[2]
        return scopes.name_scope(name) if name else contextlib.nullcontext()

    def __enter__(self) -> VariableScope:
        with contextlib.ExitStack() as stack:
            if self._values is not None and not context.executing_eagerly():
                stack.enter_context(graph_of(self._values).as_default())
            if self._name_or_scope is None and self._settings["reuse"]:
                raise ValueError("reuse=True cannot be used without a name_or_scope")
            name_scope, target = stack.enter_context(self._name_scope()), self._name_or_scope
            if target is None:
                target = self._unique_name = self._unique_name or _get_unique_variable_scope(
                    str(self._default_name)
                )
            scope = stack.enter_context(
                _pure_variable_scope(target, old_name_scope=name_scope, **self._settings)
            )
            self._exits.append((get_variable_scope_store(), scope, stack.pop_all()))
        return scope

    def __exit__(self, *_: object) -> None:
        state, scope, stack = self._exits[-1]
        if state.current_scope is not scope:
            raise RuntimeError(
                f"Improper nesting of variable_scope: '{scope.name}' was closed"
                f" while '{state.current_scope.name}' is open."
            )
        self._exits.pop()
        stack.close()


def variable_op_scope(
    values: Any,
    name_or_scope: str | VariableScope | None,
    default_name: str | None = None,
    initializer: Any = None,
    regularizer: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    reuse: Any = None,
    dtype: Any = None,
    use_resource: bool | None = None,
    constraint: Any = None,
) -> variable_scope:
    return variable_scope(**locals())


def get_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool | None = None,
    collections: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Any = None,
    constraint: Any = None,
    synchronization: Any = VariableSynchronization.AUTO,
    aggregation: Any = VariableAggregation.NONE,
) -> Any:
    """Makes the variable `name` in the current scope, or returns the existing one if the scope reuses."""
    return get_variable_scope().get_variable(store._get_default_variable_store(), **locals())


def get_local_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = False,
    collections: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Any = None,
    constraint: Any = None,
    synchronization: Any = VariableSynchronization.AUTO,
    aggregation: Any = VariableAggregation.NONE,
) -> Any:
    """As in TensorFlow, the variable is never trainable, whatever `trainable` says."""
    trainable, collections = False, [*(collections or ()), GraphKeys.LOCAL_VARIABLES]  # noqa: F841
    return get_variable(**locals())


def create_partitioned_variables(
    shape: Any,
    slicing: Any,
    initializer: Any,
    dtype: Any = dtypes.float32,
    trainable: bool = True,
    collections: Any = None,
    name: str | None = None,
    reuse: Any = None,
) -> list[Any]:
    if len(shape) != len(slicing) or not len(shape):
        raise ValueError(f"'shape' {shape} and 'slicing' {slicing} must have the same length, of at least 1")
    with variable_scope(name, "PartitionedVariable", reuse=reuse) as scope, scopes.name_scope(None):
        inherited = {key: getattr(scope, key) for key in _INHERITED}
        inherited.update(partitioner=lambda **_: slicing, dtype=dtype)
        if initializer is not None:
            inherited["initializer"] = initializer
        return list(
            store._get_default_variable_store()._get_partitioned_variable(
                scope.name,
                shape=shape,
                reuse=scope.reuse,
                trainable=trainable,
                collections=collections,
                **inherited,
            )
        )
