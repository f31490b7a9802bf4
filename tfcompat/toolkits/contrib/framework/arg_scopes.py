"""Default keyword arguments for chosen functions, within a `with` block."""

from __future__ import annotations

import contextlib
import inspect
import threading
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from tfcompat.framework import context
from tfcompat.toolkits.platform.tf_decorator import make_decorator

Defaults = dict[str, dict[str, Any]]  # By the key of a function, then by the name of an argument.


class _Open(threading.local):
    def __init__(self) -> None:
        self.scopes: list[Defaults] = [{}]


_open = _Open()
context.inherited.append(_open)
_optional_arguments: dict[str, tuple[str, ...]] = {}


def current_arg_scope() -> Defaults:
    return _open.scopes[-1]


def arg_scope_func_key(op: Any) -> str:
    return getattr(op, "_key_op", str(op))


def has_arg_scope(func: Any) -> bool:
    return arg_scope_func_key(func) in _optional_arguments


def arg_scoped_arguments(func: Any) -> tuple[str, ...]:
    assert has_arg_scope(func), f"{func} is not decorated with @add_arg_scope"
    return _optional_arguments[arg_scope_func_key(func)]


def _extended(functions: Any, arguments: dict[str, Any]) -> Defaults:
    if isinstance(functions, dict):
        if arguments:
            raise ValueError(
                "When attempting to re-use a scope by supplying a dictionary, kwargs must be empty."
            )
        return dict(functions)
    if not isinstance(functions, list | tuple):
        raise TypeError(f"list_ops_or_scope must be a list or tuple of functions, or a scope: {functions!r}")
    defaults = dict(current_arg_scope())
    for function in functions:
        if not has_arg_scope(function):
            raise ValueError(
                f"{getattr(function, '__name__', function)} is not decorated with @add_arg_scope"
            )
        key = arg_scope_func_key(function)
        defaults[key] = defaults.get(key, {}) | arguments
    return defaults


@contextlib.contextmanager
def arg_scope(list_ops_or_scope: Any, **kwargs: Any) -> Iterator[Defaults]:
    """Adds defaults for a list of functions, or replaces all defaults by a scope yielded earlier."""
    defaults = _extended(list_ops_or_scope, kwargs)
    with context.pushed(_open.scopes, defaults):
        yield defaults


def add_arg_scope(func: Callable[..., Any]) -> Any:
    key = arg_scope_func_key(func)

    def scoped(*args: Any, **kwargs: Any) -> Any:
        return func(*args, **(current_arg_scope().get(key, {}) | kwargs))

    parameters = inspect.signature(func).parameters.values()
    _optional_arguments[key] = tuple(each.name for each in parameters if each.default is not each.empty)
    vars(scoped)["_key_op"] = key
    return make_decorator(func, scoped)


class _FunctionAndModule(ModuleType):
    """`contrib.framework.python.ops.arg_scope` is both called and imported from."""

    __call__ = staticmethod(arg_scope)


as_module = _FunctionAndModule("arg_scope")
vars(as_module).update(
    (each.__name__, each)
    for each in (
        add_arg_scope,
        arg_scope,
        arg_scope_func_key,
        arg_scoped_arguments,
        current_arg_scope,
        has_arg_scope,
    )
)
