"""The names that layers give themselves."""

from __future__ import annotations

import collections
import contextlib
import re
import weakref
from collections.abc import Container, Iterator
from typing import Any

from tfcompat.framework.graph import get_default_graph

_counts: weakref.WeakKeyDictionary[Any, collections.Counter[Any]] = weakref.WeakKeyDictionary()
_keras_style = False


def to_snake_case(name: str) -> str:
    """`Conv2DTranspose` gives `conv2d_transpose`; a scope cannot start with an underscore."""
    snake = re.sub(r"(?<=.)(?=[A-Z][a-z0-9])|(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return f"private{snake}" if snake.startswith("_") else snake


def unique_name(
    base: str,
    counts: Any = None,
    avoid: Container[str] | None = None,
    namespace: str = "",
    zero_based: bool = False,
) -> str:
    """Numbers the layers of one kind in the default graph."""
    if counts is None:
        counts = _counts.setdefault(get_default_graph(), collections.Counter())
    while True:
        number = counts[namespace, base] + (not zero_based)
        counts[namespace, base] += 1
        name = f"{base}_{number}" if number else base
        if name not in (avoid or ()):
            return name


def in_keras_style() -> bool:
    return _keras_style


def set_keras_style() -> None:
    """Layers made from now on own their variables, and ignore variable scopes and collections."""
    global _keras_style
    _keras_style = True


@contextlib.contextmanager
def keras_style_scope() -> Iterator[None]:
    """Layers made inside own their variables, and ignore variable scopes and collections."""
    global _keras_style
    before, _keras_style = _keras_style, True
    try:
        yield
    finally:
        _keras_style = before
