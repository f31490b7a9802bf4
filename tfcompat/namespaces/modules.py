"""The public module objects, which fetch each name from our own modules on first use."""

from __future__ import annotations

import ast
import fnmatch
import functools
import importlib
import importlib.machinery
import importlib.util
import operator
import re
import sys
from collections.abc import Mapping
from types import FunctionType, ModuleType
from typing import Any

from tfcompat.namespaces import missing, stand_ins, table
from tfcompat.namespaces.table import Address, Source

_DISPATCHING = re.compile(  # Not those that call the user's functions, whose errors are the user's own.
    r"tfcompat\.(builders\.(?!state|control|gradients|importing|summary)|framework\.(operators|conversion))"
)
_NO_CONTENTS = table.Contents()
_made: dict[Address, Namespace] = {}
_root_name, _root_api = "tfcompat", 1


class Namespace(ModuleType):
    """A public module. A resolved name is an ordinary attribute, so it can be patched or replaced."""

    __slots__ = ("_address",)

    def __init__(self, place: Address) -> None:
        super().__init__("")
        self._address = place
        self.__path__ = []  # Any of them may have submodules.
        if not place.path:
            self.__file__ = sys.modules["tfcompat"].__file__
        _set_name(self)

    def __getattr__(self, name: str) -> Any:
        place = self._address
        if name == "__all__" and _external_source(place, "*"):
            return [each for each in dir(getattr(self, "*")) if not each.startswith("_")]
        if name == "__all__":
            hidden = () if place.path else table.SHARED_ROOTS
            return [each for each in names(place) if not each.startswith("_") and each not in hidden]
        try:
            value = _find(place, name)
        except AttributeError as error:  # Would otherwise pass for a name that we lack.
            raise ImportError(f"{self.__name__}.{name} failed to load: {error}") from error
        if value is _ABSENT:
            path = place.child(name).path
            if (path in stand_ins.NAMES or path in stand_ins.MODULES) and stand_ins.keras_is_asking():
                return stand_ins.stand_in(path) if path in stand_ins.NAMES else namespace(place.api, path)
            stock = f"module {self.__name__!r} has no attribute {name!r}"
            raise AttributeError(missing.lacks(stock, place.child(name).path, obstacle(place, name)))
        return vars(self).setdefault(name, value)

    def __dir__(self) -> list[str]:
        return sorted({*vars(self), *names(self._address)})

    def __reduce__(self) -> tuple[Any, ...]:
        return namespace, tuple(self._address)


_ABSENT = object()


def namespace(api: int, path: str) -> Namespace:
    """Returns the one module object at an address."""
    place = table.address(api, path)
    return _made.get(place) or _made.setdefault(place, Namespace(place))


def rename_root(name: str, api: int) -> None:
    """Sets the first part of every `__name__`.

    `from module import absent` imports `module.__name__ + ".absent"`, so they may say `tensorflow`
    only once that name is ours.
    """
    global _root_name, _root_api
    _root_name, _root_api = name, api
    for module in list(_made.values()):
        _set_name(module)


@functools.cache
def register_ops() -> None:
    """Loads the builders, which register the ops and conversions that every layer relies on."""
    if importlib.util.find_spec("tfcompat.builders"):
        importlib.import_module("tfcompat.builders")


def names(place: Address) -> list[str]:
    """Lists a public module, but for computed submodules that only a pattern describes."""
    contents = table.load().get(place, _NO_CONTENTS)
    found = {*contents.names, *(_computed(place) or ())}
    found.update(pattern for pattern, _ in contents.child_hooks if "*" not in pattern)
    for module in contents.whole_modules:
        found.update(_defined_names(module))
    return sorted(found)


def origins(place: Address, name: str) -> set[Source | Address]:
    """Returns every declaration of a public name; more than one is a mistake in the tables."""
    contents = table.load().get(place, _NO_CONTENTS)
    if name in contents.special:
        return contents.names[name]
    whole = {Source(module, name) for module in contents.whole_modules if name in _defined_names(module)}
    return contents.names.get(name, set()) | whole


def public_names(value: Any, api: int = 1) -> list[str]:
    """Returns the paths under `tf.` at which a function or class is published, shortest first."""
    found = set()
    for place, contents in table.load().items():
        if place.api != api:
            continue
        candidates = [(name, origin) for name, each in contents.names.items() for origin in each]
        for module in filter(_is_loaded, contents.whole_modules):
            candidates += [(name, Source(module, name)) for name in _defined_names(module)]
        for name, origin in candidates:
            if isinstance(origin, Source) and _is_loaded(origin.module) and _stands_for(value, origin):
                found.add(place.child(name).path)
    return sorted(found, key=lambda path: (path.count("."), len(path), path))


def public_name(value: Any, api: int = 1) -> str | None:
    return next(iter(public_names(value, api)), None)


def obstacle(place: Address, name: str) -> str | None:
    """Says why a name that another package supplies cannot be had."""
    source = _external_source(place, name)
    return _import(source.module).obstacle(_api_for_other_packages()) if source else None


def _external_source(place: Address, name: str) -> Source | None:
    contents = table.load().get(place, _NO_CONTENTS)
    whole = contents.externals.get("*")
    if whole is None or name == "*" or name in contents.names or name.startswith("__"):
        return contents.externals.get(name)
    return Source(whole.module, f"{whole.attribute}.{name}")


def _api_for_other_packages() -> int:
    """What `import tensorflow` gives, or would give if it were installed now."""
    if _root_name == "tensorflow":
        return _root_api
    return 2 if "tfcompat.v2" in sys.modules else 1


def _external(place: Address, name: str, source: Source) -> Any:
    if obstacle(place, name):
        return _ABSENT
    try:
        sys.modules["tfcompat"].install(_api_for_other_packages())
    except RuntimeError as error:
        raise ImportError(f"tf.{name} needs `import tensorflow` to give tfcompat, but {error}") from None
    package = _import(source.module).load(place.api or _api_for_other_packages())
    path, _, last = source.attribute.rpartition(".")
    return (
        getattr(operator.attrgetter(path)(package) if path else package, last, _ABSENT) if last else package
    )


def _find(place: Address, name: str) -> Any:
    if source := _external_source(place, name):
        return _external(place, name, source)
    found = table.load().get(place, _NO_CONTENTS).names.get(name)
    if not found and name.startswith("__"):  # Tools probe every module for these; load nothing.
        return _ABSENT
    found = found or origins(place, name)
    if len(found) > 1:
        clash = " and ".join(sorted(map(str, found)))
        raise ImportError(f"tf.{place.child(name).path} is exported twice: {clash}")
    for origin in found:
        return namespace(*origin) if isinstance(origin, Address) else _published(origin, place, name)
    if _computed(place.child(name)) is not None:
        return namespace(*place.child(name))
    members = _computed(place) or {}
    return members[name] if name in members else _ABSENT


def _set_name(module: Namespace) -> None:
    api, path = module._address
    name = ".".join(
        filter(None, [_root_name, "" if api in (_root_api, table.SHARED) else f"compat.v{api}", path])
    )
    module.__name__ = module.__package__ = name
    module.__spec__ = importlib.machinery.ModuleSpec(name, None, is_package=True)


def _is_loaded(module: str) -> bool:
    return f"tfcompat.{module}" in sys.modules


def _import(module: str) -> ModuleType:
    register_ops()
    return importlib.import_module(f"tfcompat.{module}")


def _fetch(source: Source) -> Any:
    module = _import(source.module)
    if hasattr(module, "__path__") and not hasattr(module, source.attribute.partition(".")[0]):
        return _import(f"{source.module}.{source.attribute}")
    return operator.attrgetter(source.attribute)(module)


def _published(source: Source, place: Address, name: str) -> Any:
    """Builders are published in a form that also takes ragged and Keras tensors."""
    value = _fetch(source)
    if not isinstance(value, FunctionType) or not _DISPATCHING.match(value.__module__):
        return value
    public = _import("framework.dispatch").dispatching(value)
    if public.__module__ == value.__module__:  # Pickle must find this function, and not the original.
        public.__module__, public.__qualname__ = namespace(*place).__name__, name
    return public


def _stands_for(value: Any, source: Source) -> bool:
    found = _fetch(source)
    return found is value or (
        isinstance(value, FunctionType) and vars(value).get("__wrapped__", _ABSENT) is found
    )


@functools.cache
def _computed(place: Address) -> Mapping[str, Any] | None:
    parent, _, name = place.path.rpartition(".")
    for pattern, hook in table.load().get(table.address(place.api, parent), _NO_CONTENTS).child_hooks:
        if name and fnmatch.fnmatchcase(name, pattern):
            members = _fetch(Source(*hook.split(":")))(place.path)
            if isinstance(members, ModuleType):
                return {key: getattr(members, key) for key in dir(members) if not key.startswith("__")}
            if members is not None:
                return members
    return None


@functools.cache
def _defined_names(module_name: str) -> frozenset[str]:
    module = _import(module_name)
    if hasattr(module, "__all__"):
        return frozenset(module.__all__)
    # A constant does not know which module made it, so the source says what was imported.
    with open(str(module.__file__), "rb") as file:  # pytest's loader cannot give it.
        statements = ast.parse(file.read()).body
    statements += [inner for outer in statements if isinstance(outer, ast.If) for inner in outer.body]
    imported = {
        each.asname or each.name
        for statement in statements
        if isinstance(statement, ast.Import | ast.ImportFrom)
        for each in statement.names
    }
    return frozenset(
        name
        for name, value in vars(module).items()
        if not (name.startswith("_") or name in imported or isinstance(value, ModuleType))
    )
