"""Gives a TensorFlow 1 function its TensorFlow 2 signature."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from tfcompat.framework.locations import unsupported


def resigned(function: Callable[..., Any], names: str, **defaults: Any) -> Callable[..., Any]:
    """`names` lists the new parameters in order: `same`, `new:old` or `new:`.

    A parameter keeps its old default unless `defaults` has one. `new:` is one that we have no use for, and is
    refused unless it has its default. A default for an old parameter that is not listed is always passed.
    """
    old = inspect.signature(function).parameters
    targets = {
        name: rest if colon else name for name, colon, rest in (x.partition(":") for x in names.split())
    }
    values = {
        name: defaults.pop(name) if name in defaults else old[to].default for name, to in targets.items()
    }
    required = max(
        (i + 1 for i, value in enumerate(values.values()) if value is inspect.Parameter.empty), default=0
    )
    signature = inspect.Signature(
        [
            inspect.Parameter(
                name,
                inspect.Parameter.POSITIONAL_OR_KEYWORD,
                default=inspect.Parameter.empty if i < required else value,
            )
            for i, (name, value) in enumerate(values.items())
        ]
    )
    order, first = list(targets), list(targets)[:required]
    always = defaults | {to: values[name] for name, to in targets.items() if to and name not in first}

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        given = dict(zip(order, args, strict=False), **kwargs)
        if (
            len(given) != len(args) + len(kwargs)
            or not all(map(targets.__contains__, given))
            or not all(map(given.__contains__, first))
        ):
            signature.bind(*args, **kwargs)  # Raises Python's own TypeError.
        passed = always.copy()
        for name, value in given.items():
            if targets[name]:
                passed[targets[name]] = value
            elif value is not values[name] and value != values[name]:
                raise unsupported(f"`{name}={value!r}` in {function.__name__}")
        return function(**passed)

    call.__signature__ = signature  # type: ignore[attr-defined]
    return call


REQUIRED: Any = inspect.Parameter.empty
