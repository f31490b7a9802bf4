"""What libraries built on TensorFlow use to assemble their modules."""

from __future__ import annotations

import functools
import importlib
import re
import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

from tfcompat.toolkits.platform import tf_inspect, tf_logging
from tfcompat.toolkits.platform.tf_decorator import make_decorator, unwrap

exported: dict[str, Any] = {}  # What libraries have given public names, by those names.
_hidden: dict[str, tuple[ModuleType, Any]] = {}


class api_export:
    """Notes public names on a symbol. As in an installed TensorFlow, that publishes nothing."""

    def __init__(self, *args: str, v1: Iterable[str] | None = None, api_name: str = "tensorflow", **_: Any):
        prefix = "_tf" if api_name == "tensorflow" else f"_{api_name}"
        self._names = {f"{prefix}_api_names": args, f"{prefix}_api_names_v1": args if v1 is None else v1}

    def __call__(self, func: Any) -> Any:
        for attribute, names in self._names.items():
            setattr(unwrap(func)[1], attribute, names)
            prefix = "compat.v1." if attribute.endswith("_v1") else ""
            exported.update({prefix + name: func for name in names})
        return func

    def export_constant(self, module_name: str, name: str) -> None:
        for attribute, names in self._names.items():
            constants = vars(sys.modules[module_name]).setdefault(attribute.replace("names", "constants"), [])
            constants.append((names, name))


tf_export = functools.partial(api_export, api_name="tensorflow")
keras_export = functools.partial(api_export, api_name="keras")
estimator_export = functools.partial(api_export, api_name="estimator")


def kwarg_only(f: Callable[..., Any]) -> Any:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if args:
            raise TypeError(f"{f.__name__} only takes keyword args: {tf_inspect.getfullargspec(f).args}")
        return f(**kwargs)

    return make_decorator(f, wrapper)


def make_all(module_name: str, doc_string_modules: Iterable[ModuleType] | None = None) -> list[str]:
    """Lists the module's members that a docstring marks with `@@`."""
    module = sys.modules[module_name]
    text = "\n".join(each.__doc__ or "" for each in doc_string_modules or [module])
    return sorted(set(re.findall(r"^@@(\w+)$", text, re.MULTILINE)) & set(dir(module)))


def remove_undocumented(
    module_name: str,
    allowed_exception_list: Iterable[str] | None = None,
    doc_string_modules: Iterable[ModuleType] | None = None,
) -> None:
    module = sys.modules[module_name]
    keep = {*make_all(module_name, doc_string_modules), *(allowed_exception_list or ())}
    for name in [name for name in vars(module) if name not in keep and not name.startswith("_")]:
        _hidden[f"{module_name}.{name}"] = module, vars(module).pop(name)


def reveal_undocumented(symbol_name: str, target_module: ModuleType | None = None) -> None:
    if symbol_name not in _hidden:
        raise LookupError(f"{symbol_name} was not removed by remove_undocumented")
    module, value = _hidden[symbol_name]
    setattr(target_module or module, symbol_name.rpartition(".")[2], value)


class LazyLoader(ModuleType):
    """A module that is imported when first used, and then takes this object's place in its parent."""

    def __init__(
        self, local_name: str, parent_module_globals: dict[str, Any], name: str, warning: str | None = None
    ) -> None:
        super().__init__(name)
        self._home = parent_module_globals, local_name
        self._warning = warning

    def _load(self) -> ModuleType:
        parent, local_name = self._home
        module = parent[local_name] = importlib.import_module(self.__name__)
        if self._warning:
            tf_logging.warning(self._warning)
            self._warning = None
        return module

    def __getattr__(self, name: str) -> Any:
        return getattr(self._load(), name)

    def __dir__(self) -> list[str]:
        return dir(self._load())


class classproperty:
    def __init__(self, func: Callable[[Any], Any]) -> None:
        self._func = func

    def __get__(self, instance: Any, owner: type) -> Any:
        return self._func(owner)
