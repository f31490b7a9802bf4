"""Lets a graph that is exported and imported in one process keep its Python functions."""

from __future__ import annotations

import uuid
import weakref
from typing import Any

# Tokens count from zero in every process, so one from elsewhere would name the wrong function.
PROCESS = uuid.uuid4().hex.encode()
_exported: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()


def remember(op: Any) -> None:
    _exported[op.attrs["token"]] = op


def function_of(process: bytes, token: str) -> Any:
    op = _exported.get(token) if process == PROCESS else None
    return None if op is None else op.attrs["function"]
