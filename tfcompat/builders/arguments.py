"""Settles arguments that have had more than one name."""

from __future__ import annotations

from typing import Any


def renamed(**spellings: Any) -> Any:
    """The value of whichever spelling was given, or None: `renamed(axis=axis, dim=dim)`."""
    given = {name: value for name, value in spellings.items() if value is not None}
    if len(given) > 1:
        raise ValueError(f"Cannot specify both {' and '.join(map(repr, given))}")
    return next(iter(given.values()), None)
