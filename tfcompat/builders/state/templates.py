"""`tf.make_template`: a function whose first call makes its variables and whose later calls share them."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Any

from tfcompat.builders.state import creators, store, variable_scopes
from tfcompat.framework import context, scopes
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.trackable.base import Trackable


class _Tracker:
    """A variable creator that makes each variable a dependency of the innermost template that is running."""

    def __init__(self, template: Template) -> None:
        self.template = template

    def __call__(self, next_creator: Callable[..., Any], **arguments: Any) -> Any:
        made = next_creator(**arguments)
        running = [each for each in context.local.variable_creators if isinstance(each, _Tracker)]
        if running[-1] is self and isinstance(made, Trackable):
            child, name = made, arguments.get("name") or ""
            for template in [each.template for each in reversed(running)]:
                prefix = template.variable_scope_name or ""
                if child is not template and name.startswith(prefix) and name != prefix:
                    template._track_trackable(child, name.removeprefix(prefix), overwrite=True)
                    child, name = template, prefix.removesuffix("/")
        return made


class Template(Trackable):
    name = property(lambda self: self._name)
    func = property(lambda self: self._func)
    variable_scope = var_scope = property(lambda self: self._variable_scope)

    def __init__(
        self,
        name: str,
        func: Callable[..., Any],
        create_scope_now: bool = False,
        unique_name: str | None = None,
        custom_getter: Any = None,
    ) -> None:
        if name is None:
            raise ValueError("name cannot be None.")
        self._name, self._func, self._unique_name, self._custom_getter = (
            name,
            func,
            unique_name,
            custom_getter,
        )
        self._variable_scope: Any = None
        self._variables_created = False
        # Eager mode keeps no variables by itself, so the template has a store.
        self._is_eager = context.executing_eagerly()
        self._eager_store: store.EagerVariableStore | None = None
        if self._is_eager and unique_name is not None:
            raise ValueError("unique_name_ cannot be used when eager execution is enabled.")
        if create_scope_now:
            scope_name = unique_name or variable_scopes._get_unique_variable_scope(name)
            with variable_scopes._pure_variable_scope(scope_name, custom_getter=custom_getter) as scope:
                self._variable_scope = scope

    def _store_scope(self) -> contextlib.AbstractContextManager[Any]:
        if not self._is_eager:
            return contextlib.nullcontext()
        if self._eager_store is None:
            outer = store._get_default_variable_store()
            self._eager_store = store.EagerVariableStore(outer if outer._store_eager_variables else None)
        return self._eager_store.as_default()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._variable_scope is None:
            opened = variable_scopes.variable_scope(
                self._unique_name, self._name, custom_getter=self._custom_getter
            )
        else:
            opened = variable_scopes.variable_scope(self._variable_scope, reuse=self._variables_created)
        # Marked before the call, so that a template that calls itself shares with itself.
        repeated, self._variables_created = self._variables_created, True
        trainable = scopes.get_collection_ref(GraphKeys.TRAINABLE_VARIABLES)
        count = len(trainable)
        try:
            with opened as scope, self._store_scope(), creators.variable_creator_scope(_Tracker(self)):
                self._variable_scope = self._variable_scope or scope
                result = self._func(*args, **kwargs)
        except Exception:
            self._variables_created = repeated
            raise
        if repeated and len(trainable) > count:
            raise ValueError(
                "Trainable variable created when calling a template after the first time, perhaps you used"
                f" tf.Variable when you meant tf.get_variable: {trainable[count:]}"
            )
        return result

    @property
    def variable_scope_name(self) -> str | None:
        if self._variable_scope is None:
            return None
        name = self._variable_scope.name
        return name and f"{name.removesuffix('/')}/"

    def _collection(self, key: str) -> list[Any]:
        if not self._variables_created:
            return []
        found = scopes.get_collection(key, self.variable_scope_name)
        if self._eager_store is None:
            return found
        return [variable for variable in self._eager_store.variables() if any(variable is v for v in found)]

    @property
    def global_variables(self) -> list[Any]:
        return self._collection(GraphKeys.GLOBAL_VARIABLES)

    @property
    def local_variables(self) -> list[Any]:
        return self._collection(GraphKeys.LOCAL_VARIABLES)

    @property
    def trainable_variables(self) -> list[Any]:
        return self._collection(GraphKeys.TRAINABLE_VARIABLES)

    @property
    def non_trainable_variables(self) -> list[Any]:
        return [variable for variable in self.global_variables if not variable.trainable]

    @property
    def variables(self) -> list[Any]:
        return self.global_variables + self.local_variables

    weights, trainable_weights, non_trainable_weights = (
        variables,
        trainable_variables,
        non_trainable_variables,
    )


def make_template(
    name_: str,
    func_: Callable[..., Any],
    create_scope_now_: bool = False,
    unique_name_: str | None = None,
    custom_getter_: Any = None,
    **kwargs: Any,
) -> Template:
    function = functools.partial(func_, **kwargs) if kwargs else func_
    return Template(name_, function, create_scope_now_, unique_name_, custom_getter_)
