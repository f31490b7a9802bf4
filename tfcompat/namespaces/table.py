"""What each public module holds, as declared in `tfcompat/namespaces/tables/*.py`.

    export("builders.arithmetic", "add subtract mod=floormod", to="tf math python.ops.math_ops")
    export_all("builders.variables", to="python.ops.variables")
    alias("contrib.framework.nest", "python.util.nest")
    computed("raw_ops python.ops.gen_*_ops", "builders.raw:members")

Our modules are named relative to `tfcompat`, public paths relative to `tensorflow`, whose root is
written `tf`. Tables hold strings only, so that reading them imports nothing.
"""

from __future__ import annotations

import functools
import importlib
import pkgutil
from collections.abc import Iterator
from typing import NamedTuple

APIS = (1, 2)
SHARED = 0  # Stands for the api of `python.*` and `core.*`, which are the same modules in both.
SHARED_ROOTS = ("python", "core")


class Address(NamedTuple):
    """A public module; the root's path is empty."""

    api: int
    path: str

    def child(self, name: str) -> Address:
        return address(self.api, f"{self.path}.{name}" if self.path else name)


class Source(NamedTuple):
    """An attribute of one of our modules."""

    module: str
    attribute: str


class Contents:
    """The declarations for one public module."""

    def __init__(self) -> None:
        # A set, so that a clash spoils one name and not the whole namespace.
        self.names: dict[str, set[Source | Address]] = {}
        self.special: set[str] = set()  # The names that are exported for api 2 alone.
        self.whole_modules: list[str] = []
        self.child_hooks: list[tuple[str, str]] = []  # (pattern of a child's name, hook)
        self.externals: dict[str, Source] = {}


_contents: dict[Address, Contents] = {}
_repeated: list[tuple[Contents, str, Source]] = []


def address(api: int, path: str) -> Address:
    if path.partition(".")[0] in SHARED_ROOTS:
        return Address(SHARED, path)
    return Address(api, "" if path == "tf" else path)


def export(module: str, names: str, *, to: str, api: int | None = None) -> None:
    """Publishes `names` of our `module` in each path of `to`. `public=ours` renames.

    An export for api 2 alone takes the place of one for both.
    """
    for place in _places(to, api):
        for entry in names.split():
            public, _, ours = entry.partition("=")
            contents = _declare(place)
            is_special = api == 2 and place.api == 2
            if is_special and public not in contents.special:
                contents.special.add(public)
                contents.names.pop(public, None)
            if is_special or public not in contents.special:
                contents.names.setdefault(public, set()).add(Source(module, ours or public))


def repeat(names: str, *, to: str) -> None:
    """Gives public names one more path, as in `softmax_v2=v2.nn.softmax`, unless an export has taken it."""
    for place in _places(to, None):
        for entry in names.split():
            public, _, path = entry.partition("=")
            _repeated.append((_declare(place), public, Source("namespaces.roots", path)))


def export_all(module: str, *, to: str, api: int | None = None) -> None:
    """Publishes the module's `__all__`, or without one every public name that it does not import."""
    for place in _places(to, api):
        _declare(place).whole_modules.append(module)


def alias(paths: str, target: str, *, api: int | None = None, target_api: int | None = None) -> None:
    """Makes each of `paths` another path to the public module `target`."""
    for place in _places(paths, api):
        parent, _, name = place.path.rpartition(".")
        same = address(target_api or place.api or api or 1, target)
        _declare(address(place.api, parent)).names.setdefault(name, set()).add(same)


def computed(paths: str, hook: str, *, api: int | None = None) -> None:
    """Has `hook`, written "module:function", supply the modules at `paths`.

    The last part of a path may hold `*`. The hook is called with the path, and returns a mapping from
    names to values (which may be lazy), a module, or None where there is no such module. Names that
    are exported to the same path come first.
    """
    for place in _places(paths, api):
        parent, _, pattern = place.path.rpartition(".")
        _declare(address(place.api, parent)).child_hooks.append((pattern, hook))


def empty(paths: str, *, api: int | None = None) -> None:
    """Declares modules that libraries import and seldom use. Each of their names is reported as lacking."""
    for place in _places(paths, api):
        _declare(place)


def external(loader: str, names: str, *, to: str = "tf", api: int | None = None) -> None:
    """Publishes modules of an optional package which itself imports `tensorflow`.

    Our module `loader` has `obstacle(root_api)`, which says why the package cannot be used or returns
    None, and `load(api)`, which imports it. Each name is an attribute of the package; `name=` is the
    package itself, and `*=module` stands for all that is in one of its modules. They are not
    listed, so that a star import neither needs nor loads the package.
    """
    for place in _places(to, api):
        for entry in names.split():
            public, renames, theirs = entry.partition("=")
            _declare(place).externals[public] = Source(loader, theirs if renames else public)


@functools.cache
def load() -> dict[Address, Contents]:
    """Reads every table, once."""
    tables = importlib.import_module("tfcompat.namespaces.tables")
    for found in pkgutil.iter_modules(tables.__path__):
        importlib.import_module(f"{tables.__name__}.{found.name}")
    for contents, name, source in _repeated:
        contents.names.setdefault(name, {source})
    return _contents


def _places(paths: str, api: int | None) -> Iterator[Address]:
    if api is not None and api not in APIS:
        raise ValueError(f"api must be 1 or 2, not {api!r}")
    for path in paths.split():
        yield from {address(each, path) for each in ([api] if api else APIS)}


def _declare(place: Address) -> Contents:
    """Returns a module's contents, having linked it and its ancestors to their parents."""
    if place not in _contents:
        _contents[place] = Contents()
        if place.path:
            parent, _, name = place.path.rpartition(".")
            for api in APIS if place.api == SHARED and not parent else [place.api]:
                _declare(address(api, parent)).names.setdefault(name, set()).add(place)
    return _contents[place]
