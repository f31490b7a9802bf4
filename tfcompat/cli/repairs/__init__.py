"""Puts back names that Python and its libraries have removed since TensorFlow 1.x.

A module is repaired when it is first imported, so a program pays only for what it uses. A name that
still exists is left alone.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from tfcompat.cli.repairs import numerics, stdlib

REPAIRS: dict[str, Callable[[Any], None]] = {**stdlib.REPAIRS, **numerics.REPAIRS}
# Where one of these no longer exists, its repair fills an empty module.
REMOVED_MODULES = frozenset(stdlib.REMOVED_MODULES + numerics.REMOVED_MODULES)


class _RepairingLoader:
    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self.loader.create_module(spec) if self.loader else None

    def exec_module(self, module: Any) -> None:
        if self.loader:
            module.__loader__ = module.__spec__.loader = self.loader
            self.loader.exec_module(module)
        REPAIRS[module.__name__](module)


class _RepairingFinder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in REPAIRS:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is None and name in REMOVED_MODULES:
            spec = ModuleSpec(name, None)
        elif spec is None or spec.loader is None or _is_programs_own(spec):
            return spec
        spec.loader = _RepairingLoader(spec.loader)  # type: ignore[assignment]
        return spec


def _is_programs_own(spec: ModuleSpec) -> bool:
    """A removed module that is found anyway is complete, or is a file of the program's with that name."""
    return spec.name in stdlib.REMOVED_MODULES


def install() -> None:
    if any(isinstance(finder, _RepairingFinder) for finder in sys.meta_path):
        return
    sys.meta_path.insert(0, _RepairingFinder())
    for name in REPAIRS.keys() & sys.modules.keys():
        REPAIRS[name](importlib.import_module(name))
