"""Lets values that are not tensors, such as ragged or Keras ones, go through the public functions.

A function is first tried as it is. Dispatchers are asked only once it has refused its arguments.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]
_GLOBAL: list[Any] = []
_BY_FUNCTION: dict[Function, list[Any]] = {}


class OpDispatcher:
    """Handles calls of one public function."""

    NOT_SUPPORTED = object()

    def handle(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self.NOT_SUPPORTED

    def register(self, op: Function) -> None:
        if op not in _BY_FUNCTION:
            raise AssertionError(f"Dispatching not enabled for {op}")
        _BY_FUNCTION[op].append(self)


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
        except (TypeError, ValueError):
            result = dispatch(public, args, kwargs)
            if result is OpDispatcher.NOT_SUPPORTED:
                raise
            return result

    return add_dispatch_list(public)


def add_dispatch_support(target: Function | None = None, iterable_parameters: Any = None) -> Any:
    return dispatching if target is None else dispatching(target)
