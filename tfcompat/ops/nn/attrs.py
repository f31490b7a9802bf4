"""Passes an op's settings on to the ops that make up its gradient."""

from __future__ import annotations

from typing import Any

from tfcompat.framework import registry
from tfcompat.framework.emit import emit


def emit_like(node: Any, op_type: str, *inputs: Any) -> Any:
    """Adds an op with whichever of `node`'s attrs it takes. Its dtypes come from its own inputs."""
    wanted = registry.lookup(op_type).attrs.values()
    attrs = {a.name: node.attrs[a.name] for a in wanted if a.kind != "type" and a.name in node.attrs}
    return emit(op_type, *inputs, **attrs)
