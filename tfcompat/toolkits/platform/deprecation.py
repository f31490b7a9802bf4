"""Decorators with which libraries built on TensorFlow warn about their own old functions."""

from __future__ import annotations

import contextlib
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from tfcompat.toolkits.platform import tf_inspect, tf_logging
from tfcompat.toolkits.platform.tf_decorator import make_decorator

_PRINT_DEPRECATION_WARNINGS = True  # Programs set this to silence them.
_Decorator = Callable[[Any], Any]


@contextlib.contextmanager
def silence() -> Iterator[None]:
    global _PRINT_DEPRECATION_WARNINGS
    before, _PRINT_DEPRECATION_WARNINGS = _PRINT_DEPRECATION_WARNINGS, False
    try:
        yield
    finally:
        _PRINT_DEPRECATION_WARNINGS = before


def _warning_decorator(
    date: str | None, instructions: str, once: bool, offences: Callable[[Any, Any, Any], list[str]]
) -> _Decorator:
    """`offences(function, args, kwargs)` describes what is deprecated about a call."""
    if date is not None and not re.match(r"20\d\d-[01]\d-[0123]\d", date):
        raise ValueError(f"the date must be YYYY-MM-DD, not {date!r}")
    if not instructions:
        raise ValueError("a deprecation needs instructions for updating")
    when = f"after {date}" if date else "in a future version"

    def decorate(function: Any) -> Any:
        if not callable(function):
            raise ValueError(f"{function!r} is not a function; put @property above this decorator")
        if isinstance(function, type):  # A class must stay a class.
            function.__init__ = decorate(function.__init__)  # type: ignore[misc]
            return function
        name = f"{getattr(function, '__qualname__', function)} (from {function.__module__})"
        warned: set[str] = set()

        def wrapper(*args: Any, **kwargs: Any) -> Any:
            for offence in offences(function, args, kwargs) if _PRINT_DEPRECATION_WARNINGS else ():
                if not (once and offence in warned):
                    warned.add(offence)
                    caller = sys._getframe(1)
                    tf_logging.warning(
                        "From %s:%d: %s is deprecated and will be removed %s.\n"
                        "Instructions for updating:\n%s",
                        *(caller.f_code.co_filename, caller.f_lineno, name + offence, when, instructions),
                    )
            return function(*args, **kwargs)

        return make_decorator(function, wrapper, "deprecated")

    return decorate


def deprecated(date: str | None, instructions: str, warn_once: bool = True) -> _Decorator:
    return _warning_decorator(date, instructions, warn_once, lambda *_: [""])


def deprecated_args(
    date: str | None, instructions: str, *deprecated_arg_names_or_tuples: Any, warn_once: bool = True
) -> _Decorator:
    """Warns when an argument is passed. `(name, value)` exempts that value."""
    if not deprecated_arg_names_or_tuples:
        raise ValueError("name at least one deprecated argument")
    entries = [
        each if isinstance(each, tuple) else (each, object()) for each in deprecated_arg_names_or_tuples
    ]

    def offences(function: Any, args: Any, kwargs: Any) -> list[str]:
        spec = tf_inspect.getfullargspec(function)
        given = dict(zip(spec.args, args)) | kwargs
        if len(args) > len(spec.args):
            given[spec.varargs] = args
        if kwargs.keys() - {*spec.args, *spec.kwonlyargs}:
            given[spec.varkw] = kwargs
        return [f" with {name}" for name, exempt in entries if given.get(name, exempt) is not exempt]

    warn = _warning_decorator(date, instructions, warn_once, offences)

    def decorate(function: Any) -> Any:
        spec = tf_inspect.getfullargspec(function)
        known = {*spec.args, *spec.kwonlyargs, spec.varargs, spec.varkw}
        if unknown := [name for name, _ in entries if name not in known]:
            raise ValueError(f"{function!r} has no arguments named {unknown}")
        return warn(function)

    return decorate


def deprecated_arg_values(
    date: str | None, instructions: str, warn_once: bool = True, **deprecated_kwargs: Any
) -> _Decorator:
    if not deprecated_kwargs:
        raise ValueError("name at least one deprecated argument value")

    def offences(function: Any, args: Any, kwargs: Any) -> list[str]:
        given = tf_inspect.getcallargs(function, *args, **kwargs)
        return [
            f" with {name}={value}"
            for name, value in deprecated_kwargs.items()
            if name in given and (given[name] == value) is True  # A tensor or an array gives no bool.
        ]

    return _warning_decorator(date, instructions, warn_once, offences)


def deprecated_alias(deprecated_name: str, name: str, func_or_class: Any, warn_once: bool = True) -> Any:
    warn = deprecated(None, f"Use {name} in place of {deprecated_name}.", warn_once)
    if not inspect.isclass(func_or_class):
        return warn(func_or_class)
    members = {"__init__": warn(func_or_class.__init__), "__module__": func_or_class.__module__}
    return type(func_or_class.__name__, (func_or_class,), members)


def deprecated_endpoints(*args: str) -> _Decorator:
    def decorate(function: Any) -> Any:
        function._tf_deprecated_api_names = args
        return function

    return decorate


def deprecated_argument_lookup(new_name: str, new_value: Any, old_name: str, old_value: Any) -> Any:
    if old_value is not None and new_value is not None:
        raise ValueError(f"Cannot specify both '{old_name}' and '{new_name}'")
    return new_value if old_value is None else old_value


def rewrite_argument_docstring(old_doc: str, old_argument: str, new_argument: str) -> str:
    for form in ("`{}`", "{}:"):
        old_doc = old_doc.replace(form.format(old_argument), form.format(new_argument))
    return old_doc
