"""Assertions about values, ranks and dtypes."""

from __future__ import annotations

from typing import Any

from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope


def Assert(condition: Any, data: Any, summarize: int | None = None, name: str | None = None) -> Any:
    with name_scope(name, "Assert", [condition, data]):
        return raw.Assert(condition, list(data), summarize=summarize, name="Assert")


def check_numerics(tensor: Any, message: str, name: str | None = None) -> Any:
    return raw.CheckNumerics(tensor, message=message, name=name)
