"""Keeps a graph's count of nodes where TensorFlow 1.15 would have it, though our nodes differ.

Under a graph-level seed, that count seeds each random op, and so decides the initial weights.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from tfcompat.framework import context
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.tensor import EagerTensor


def skip(nodes: int) -> None:
    """Counts nodes that TensorFlow makes here and we do not."""
    if not context.executing_eagerly():
        get_default_graph()._last_id += nodes


def cross(tensor: Any, key: Any = None) -> None:
    """Counts now the passage into the current body of a tensor, or of what `key` names beside it."""
    if not context.executing_eagerly() and not isinstance(tensor, EagerTensor):
        get_default_graph().scopes.body.count_crossing(tensor if key is None else key, tensor.op.body)


@contextlib.contextmanager
def counted_as(nodes: int, with_crossings: bool = True) -> Iterator[None]:
    """What the block makes counts as `nodes`, and one more for each tensor that it brings into a body."""
    if context.executing_eagerly():
        yield
        return
    graph = get_default_graph()
    before, crossings = graph._last_id, graph.crossings
    yield
    graph._last_id = before + nodes + (graph.crossings - crossings if with_crossings else 0)
