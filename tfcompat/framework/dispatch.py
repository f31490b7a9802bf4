"""Lets values that are not tensors, such as ragged or Keras ones, go through the public functions.

A function is first tried as it is. Dispatchers are asked only once it has refused its arguments.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from tfcompat.framework import nest

Function = Callable[..., Any]
_GLOBAL: list[Any] = []
_BY_FUNCTION: dict[Function, list[Any]] = {}
filters_tracebacks = False  # Whether an error from a public function leaves out the frames below it.


class OpDispatcher:
    """Handles calls of one public function."""

    NOT_SUPPORTED = object()

    def handle(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self.NOT_SUPPORTED

    def register(self, op: Function) -> None:
        _BY_FUNCTION.setdefault(op, []).append(self)


class GlobalOpDispatcher:
    """Handles calls of any public function."""

    NOT_SUPPORTED = OpDispatcher.NOT_SUPPORTED

    def handle(self, op: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self.NOT_SUPPORTED

    def register(self) -> None:
        _GLOBAL.append(self)


def dispatch(op: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The result of the first dispatcher that takes the call, or `NOT_SUPPORTED`."""
    for dispatcher in _BY_FUNCTION.get(op, ()):
        if (result := dispatcher.handle(args, kwargs)) is not OpDispatcher.NOT_SUPPORTED:
            return result
    for dispatcher in _GLOBAL:
        if (result := dispatcher.handle(op, args, kwargs)) is not OpDispatcher.NOT_SUPPORTED:
            return result
    return OpDispatcher.NOT_SUPPORTED


def add_dispatch_list(target: Function) -> Function:
    _BY_FUNCTION.setdefault(target, [])
    return target


@functools.cache
def dispatching(function: Function) -> Function:
    """The one public form of a function."""

    @functools.wraps(function)
    def public(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            if isinstance(error, TypeError | ValueError):
                result = dispatch(public, args, kwargs)
                if result is not OpDispatcher.NOT_SUPPORTED:
                    return result
            if filters_tracebacks:
                error.__traceback__ = None
            raise

    public.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]  # Keras does not unwrap.
    return add_dispatch_list(public)


def add_dispatch_support(target: Function | None = None, iterable_parameters: Any = None) -> Any:
    return dispatching if target is None else dispatching(target)


class _ByType(OpDispatcher):
    def __init__(self, function: Callable[..., Any], types: tuple[type, ...]) -> None:
        self._function, self._types = function, types

    def handle(self, args: Any, kwargs: Any) -> Any:
        if any(isinstance(item, self._types) for item in nest.flatten([args, kwargs])):
            return self._function(*args, **kwargs)
        return self.NOT_SUPPORTED


def dispatch_for_types(op: Any, *types: type) -> Callable[[Any], Any]:
    """Decorates the function to call in place of `op` when an argument has one of `types`."""

    def decorate(function: Any) -> Any:
        _ByType(function, types).register(op)
        return function

    return decorate
