"""What `==` means for tensors and variables: identity in TensorFlow 1, and elementwise equality in 2."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from tfcompat.framework import context, dispatch, operator_dispatch, scopes
from tfcompat.framework.emit import emit
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.tensor import EagerTensor, Tensor

_classes: list[Any] = [Tensor]
_is_enabled = False


class Reference:
    """Stands for a tensor or a variable in a set or as a key, whatever `==` means for it."""

    def __init__(self, wrapped: Any) -> None:
        self._wrapped = wrapped

    def deref(self) -> Any:
        return self._wrapped

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and self._wrapped is other._wrapped

    def __hash__(self) -> int:
        return id(self._wrapped)


def _compares_elements(x: Any) -> bool:
    """Our own code keeps tensors in lists and dicts, so for it they keep their identity."""
    if sys._getframe(2).f_globals.get("__name__", "").startswith("tfcompat."):
        return False
    if isinstance(x, Tensor) and not isinstance(x, EagerTensor):
        return x.graph.building_function and get_default_graph().building_function
    return context.executing_eagerly() or scopes.executing_eagerly_outside_functions()


def _comparison(op_type: str, if_different: bool) -> Callable[[Any, Any], Any]:
    def compare(x: Any, y: Any) -> Any:
        if y is None or not _compares_elements(x):
            return (x is not y) == if_different
        if hasattr(y, "row_splits"):  # A ragged tensor has its own rules.
            return NotImplemented
        try:
            return emit(op_type, x, y, incompatible_shape_error=False)
        except TypeError:
            result = dispatch.dispatch(
                operator_dispatch.ne if if_different else operator_dispatch.eq, (x, y), {}
            )
            if result is not dispatch.OpDispatcher.NOT_SUPPORTED:
                return result
            if isinstance(y, int | float | list | tuple) or hasattr(y, "dtype"):
                raise
        return if_different

    return compare


def _hash(x: Any) -> int:
    if _compares_elements(x):
        raise TypeError(f"{type(x).__name__} is unhashable. Instead, use its .ref() as the key.")
    return object.__hash__(x)


def _apply(cls: Any) -> None:
    cls.ref = cls.experimental_ref = lambda self: Reference(self)
    cls._USE_EQUALITY = _is_enabled
    cls.__eq__ = _comparison("Equal", False) if _is_enabled else object.__eq__
    cls.__ne__ = _comparison("NotEqual", True) if _is_enabled else object.__ne__
    hashed = EagerTensor if cls is Tensor else cls  # Plans are keyed by the tensors of graphs.
    cls.__hash__ = object.__hash__
    hashed.__hash__ = _hash if _is_enabled else object.__hash__  # type: ignore[method-assign,assignment]


def follow_tensor_equality(cls: type) -> None:
    _classes.append(cls)
    _apply(cls)


def _switch(enabled: bool) -> None:
    global _is_enabled
    _is_enabled = enabled
    for cls in _classes:
        _apply(cls)


def enable_tensor_equality() -> None:
    _switch(True)


def disable_tensor_equality() -> None:
    _switch(False)


def tensor_equality_enabled() -> bool:
    return _is_enabled


_apply(Tensor)
