"""Which names TensorFlow has, from the recorded lists, and which tfcompat has."""

from __future__ import annotations

import functools
import importlib
import warnings
from importlib import resources
from types import ModuleType
from typing import Any, NamedTuple

from tfcompat.namespaces import modules, table

VERSIONS = {1: "1.15", 2: "2.22"}
Path = tuple[str, ...]


@functools.cache
def recorded(api: int) -> tuple[dict[str, frozenset[str]], dict[str, str]]:
    """The names in each of TensorFlow's modules, and the first path of each module that has a second."""
    names, same = {}, {}
    for line in (resources.files(__package__) / f"tensorflow_{api}_names.txt").read_text().splitlines():
        if " = " in line:
            path, _, same[path] = line.partition(" = ")
        else:
            path, _, members = line.partition(":")
            names["" if path == "tf" else path] = frozenset(members.split())
    return names, same


def tensorflows(api: int, module: str) -> frozenset[str]:
    """Empty for a module that was not recorded."""
    names, same = recorded(api)
    path = ""
    for part in module.split("."):
        path = f"{path}.{part}".lstrip(".")
        path = same.get(path, path)
    return names.get(path, frozenset())


def settled(path: Path, api: int) -> tuple[int, Path]:
    """A path from a root package, as an api and a path from that api's root."""
    root, rest = path[0], path[1:]
    if root == "tfcompat":
        api, rest = (2, rest[1:]) if rest[:1] == ("v2",) else (1, rest)
    while rest[:2] in (("compat", "v1"), ("compat", "v2")):
        api, rest = int(rest[1][1]), rest[2:]
    return api, rest


class Lookup(NamedTuple):
    found: int  # How many parts of the path exist, or could not be looked into.
    value: Any = None  # What the last of those is, if that is known.
    obstacle: str | None = None


@functools.cache
def look_up(api: int, path: Path, root_api: int) -> Lookup:
    """Follows modules and classes. What an instance has is known only at run time, and Keras is not ours."""
    value: Any = modules.namespace(api, "")
    for index, name in enumerate(path):
        if not isinstance(value, ModuleType | type):
            return Lookup(len(path))
        if isinstance(value, modules.Namespace):
            contents = table.load().get(value._address)
            if contents and (source := contents.externals.get(name)):
                obstacle = importlib.import_module(f"tfcompat.{source.module}").obstacle(root_api)
                return Lookup(index, value, obstacle) if obstacle else Lookup(len(path))
        try:
            with warnings.catch_warnings(action="ignore"):
                value = getattr(value, name)
        except AttributeError:
            return Lookup(index, value)
        except ImportError as error:  # An optional package is behind it.
            return Lookup(index, value, str(error).partition("\n")[0])
    return Lookup(len(path), value)


def has(api: int, path: Path) -> bool:
    return look_up(api, path, api).found == len(path)


def star_names(path: Path, api: int) -> set[str]:
    """What `from path import *` would give in TensorFlow."""
    own_api, rest = settled(path, api)
    lookup = look_up(own_api, rest, api)
    if lookup.found < len(rest):
        return set(tensorflows(own_api, ".".join(rest)))
    ours = getattr(lookup.value, "__all__", ()) if isinstance(lookup.value, ModuleType) else ()
    return {*ours, *tensorflows(own_api, ".".join(rest))}


def is_from_keras(api: int, path: Path) -> bool:
    return path[0] in table.load()[table.address(api, "")].externals
