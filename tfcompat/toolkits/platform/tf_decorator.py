"""Decorators that remember what they wrap, so that `tf_inspect` sees through them."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable
from inspect import Parameter, Signature, ismethod
from typing import Any


class TFDecorator:
    def __init__(
        self, decorator_name: str, target: Any, decorator_doc: str = "", decorator_argspec: Any = None
    ) -> None:
        self.decorator_name = decorator_name
        self.decorated_target = target
        self.decorator_doc = decorator_doc
        self.decorator_argspec = decorator_argspec
        for name in ("__name__", "__qualname__"):
            if hasattr(target, name):
                setattr(self, name, getattr(target, name))
        self.__doc__ = decorator_doc or getattr(target, "__doc__", None) or ""

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self.decorated_target.__get__(instance, owner)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.decorated_target(*args, **kwargs)


def _signature_of(spec: Any, is_bound: bool) -> Signature:
    parts: list[Any] = [*spec, None, None]  # An ArgSpec has nothing that is keyword-only.
    names, varargs, varkw, defaults, only_names, only_defaults = parts[:6]
    values = dict(zip(reversed(names), reversed(defaults or ()))) | (only_defaults or {})
    groups = {
        Parameter.POSITIONAL_OR_KEYWORD: names[1:] if is_bound and names[:1] == ["self"] else names,
        Parameter.VAR_POSITIONAL: [varargs] if varargs else [],
        Parameter.KEYWORD_ONLY: only_names or [],
        Parameter.VAR_KEYWORD: [varkw] if varkw else [],
    }
    return Signature(
        [
            Parameter(name, kind, default=values.get(name, Parameter.empty))
            for kind, group in groups.items()
            for name in group
        ]
    )


def make_decorator(
    target: Any,
    decorator_func: Any,
    decorator_name: str | None = None,
    decorator_doc: str = "",
    decorator_argspec: Any = None,
) -> Any:
    """Marks `decorator_func` as a wrapper of `target`, and gives it the target's name and attributes."""
    name = decorator_name or sys._getframe(1).f_code.co_name
    record = TFDecorator(name, target, decorator_doc, decorator_argspec)
    own = dict(vars(decorator_func))
    functools.update_wrapper(decorator_func, target, updated=() if isinstance(target, type) else ["__dict__"])
    vars(decorator_func).update(own, _tf_decorator=record, __wrapped__=target)
    if decorator_argspec is not None:
        decorator_func.__signature__ = _signature_of(decorator_argspec, ismethod(unwrap(target)[1]))
    decorator_func.__doc__ = record.__doc__
    return decorator_func


def unwrap(maybe_tf_decorator: Any) -> tuple[list[TFDecorator], Any]:
    """Returns the decorators, outermost first, and the object inside them all."""
    decorators: list[TFDecorator] = []
    inner = maybe_tf_decorator
    while True:
        record = inner if isinstance(inner, TFDecorator) else getattr(inner, "_tf_decorator", None)
        if not isinstance(record, TFDecorator):
            return decorators, inner
        decorators.append(record)
        inner = record.decorated_target


def rewrap(decorator_func: Any, previous_target: Any, new_target: Any) -> Any:
    """Swaps the wrapped function, for wrappers that call it through their `__wrapped__`."""
    holder = decorator_func
    for record in unwrap(decorator_func)[0]:
        if record.decorated_target is previous_target:
            record.decorated_target = new_target
            getattr(holder, "__func__", holder).__wrapped__ = new_target
            return decorator_func
        holder = record.decorated_target
    raise ValueError(f"{decorator_func!r} does not wrap {previous_target!r}")


def contextmanager(target: Callable[..., Any]) -> Any:
    return make_decorator(target, contextlib.contextmanager(target), "contextmanager")


def should_use_result(fn: Callable[..., Any]) -> Any:
    """Gives results `mark_used`. TensorFlow's log line about a result that is never used is left out."""

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        result = fn(*args, **kwargs)
        if not hasattr(result, "mark_used"):
            with contextlib.suppress(AttributeError):  # Built-in values take no attributes.
                result.mark_used = lambda: None
        return result

    return make_decorator(fn, wrapper, "should_use_result")
