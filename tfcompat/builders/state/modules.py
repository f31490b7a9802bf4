"""`tf.Module`: a name scope, and the variables and modules among an object's attributes."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from tfcompat.builders.state.base import Variable
from tfcompat.framework import nest, scopes
from tfcompat.framework.trackable.base import BOOKKEEPING
from tfcompat.framework.trackable.tracking import AutoTrackable

_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])")


def camel_to_snake(value: str) -> str:
    return _WORD_START.sub("_", value).lower()


def valid_identifier(name: str) -> bool:
    return name.isascii() and name.isidentifier()


class Module(AutoTrackable):
    _TF_MODULE_IGNORED_PROPERTIES = BOOKKEEPING

    def __init__(self, name: str | None = None) -> None:
        if name is not None and not valid_identifier(name):
            raise ValueError(f"{name!r} is not a valid module name. It must be a Python identifier.")
        self._name = camel_to_snake(type(self).__name__) if name is None else name
        with scopes.name_scope(self._name) as self._scope_name:
            pass

    @property
    def name(self) -> str:
        return self._name

    @property
    def name_scope(self) -> Any:
        return scopes.name_scope(self._scope_name)

    @property
    def variables(self) -> tuple[Any, ...]:
        return tuple(self._flatten(predicate=_is_variable))

    @property
    def trainable_variables(self) -> tuple[Any, ...]:
        return tuple(self._flatten(predicate=lambda item: _is_variable(item) and item.trainable))

    @property
    def submodules(self) -> tuple[Any, ...]:
        return tuple(self._flatten(predicate=_is_module))

    def _flatten(
        self,
        recursive: bool = True,
        predicate: Callable[[Any], Any] | None = None,
        attribute_traversal_key: Callable[[str], Any] | None = None,
        with_path: bool = False,
    ) -> Iterator[Any]:
        """A module's own leaves in the order of their attributes' names, then those of each submodule.

        Each leaf comes once, or with `with_path` once for each path to it.
        """
        seen, ignored = {id(self)}, self._TF_MODULE_IGNORED_PROPERTIES

        def walk(module: Any, prefix: tuple[Any, ...], above: frozenset[int]) -> Iterator[Any]:
            below = []
            for key in sorted(vars(module).keys() - ignored, key=attribute_traversal_key):
                for path, leaf in nest.flatten_with_tuple_paths(vars(module)[key]):
                    if id(leaf) in seen and not with_path:
                        continue
                    seen.add(id(leaf))
                    if predicate is None or predicate(leaf):
                        yield ((*prefix, key, *path), leaf) if with_path else leaf
                    if recursive and _is_module(leaf) and id(leaf) not in above:
                        below.append((leaf, (*prefix, key, *path), above | {id(leaf)}))
            for arguments in below:
                yield from walk(*arguments)

        return walk(self, (), frozenset(seen))

    @classmethod
    def with_name_scope(cls, method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def scoped(self: Any, *args: Any, **kwargs: Any) -> Any:
            with self.name_scope:
                return method(self, *args, **kwargs)

        return scoped


def _is_variable(item: Any) -> bool:
    return isinstance(item, Variable)


def _is_module(item: Any) -> bool:
    """Layers count too: in TensorFlow they are modules."""
    return isinstance(item, Module) or hasattr(type(item), "submodules")
