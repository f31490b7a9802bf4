"""From a function to its public name and back, by which Keras 2 saves the ops in a model."""

from __future__ import annotations

import functools
import operator
from types import FunctionType
from typing import Any

from tfcompat.namespaces import modules

# Of a function's several paths, TensorFlow prefers these, then the first of these modules that has it.
_PREFERRED = frozenset("einsum eye tensordot nn.log_softmax nn.softmax nn.softsign".split())
# Keras names its layers for these after TensorFlow 1's functions, which take the same keywords.
_KNOWN_BY_OLD_NAME = frozenset("gather gather_nd norm pad shape size squeeze transpose".split())
_MODULE_ORDER = ("math", "linalg", "debugging", "strings", "dtypes", "io", "")


@functools.cache
def _our_name(function: Any, api: int) -> str | None:
    def rank(path: str) -> tuple[Any, ...]:
        module, _, name = path.rpartition(".")
        order = _MODULE_ORDER.index(module) if module in _MODULE_ORDER else len(_MODULE_ORDER)
        return path not in _PREFERRED, name != function.__name__, order

    if (
        api == 2
        and function.__name__ in _KNOWN_BY_OLD_NAME
        and function.__name__ in modules.public_names(function, 2)
    ):
        return f"compat.v1.{function.__name__}"
    paths = [path for path in modules.public_names(function, api) if not path.startswith(("_", "contrib"))]
    return min(paths, key=rank, default=None)


def get_canonical_name_for_symbol(
    symbol: Any, api_name: str = "tensorflow", add_prefix_to_v1_names: bool = False
) -> str | None:
    from tfcompat.toolkits.platform.tf_decorator import unwrap

    if not hasattr(symbol, "__dict__"):
        return None
    attribute = "_tf_api_names" if api_name == "tensorflow" else f"_{api_name}_api_names"
    notes = vars(unwrap(symbol)[1])  # A subclass does not inherit its parent's name.
    new, old = (next(iter(notes.get(key, ())), None) for key in (attribute, f"{attribute}_v1"))
    if not new and not old and api_name == "tensorflow" and isinstance(symbol, FunctionType):
        if (symbol.__module__ or "").partition(".")[0] in ("tfcompat", "tensorflow"):
            new = _our_name(symbol, 2)
            old = None if new else _our_name(symbol, 1)
    return new or (f"compat.v1.{old}" if old and add_prefix_to_v1_names else old)


def get_symbol_from_name(name: str) -> Any:
    """The name may come from a file, so it finds only what is published, and nothing inside that."""
    from tfcompat.toolkits.platform.module_tools import exported

    if name in exported or "keras" in name.split("."):
        return exported.get(name)
    parent, _, last = name.rpartition(".")
    root = modules.namespace(2, "")
    try:
        module = operator.attrgetter(parent)(root) if parent else root
    except AttributeError:
        return None
    is_public = isinstance(module, modules.Namespace) and last in modules.names(module._address)
    return getattr(module, last) if is_public else None
