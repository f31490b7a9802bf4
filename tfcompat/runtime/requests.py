"""One form of `Session.run` call, ready to be repeated."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework.call import Handle, Ref, op_error
from tfcompat.framework.graph import Graph
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor
from tfcompat.ops.control.values import ABSENT
from tfcompat.runtime.fetches import feed_tensor, feed_value, flatten_fetches
from tfcompat.runtime.host import HostCall
from tfcompat.runtime.programs import Program
from tfcompat.runtime.shortcuts import Shortcut
from tfcompat.runtime.store import Run


class Request:
    program: Program
    shortcut: Shortcut | None = None

    def __init__(self, graph: Graph, fetches: Any, feed_keys: Sequence[Any]) -> None:
        self._leaves: list[Tensor | Operation] = []
        self._rebuild = flatten_fetches(graph, fetches, self._leaves)
        self.results = [leaf for leaf in self._leaves if isinstance(leaf, Tensor)]
        self.targets = [leaf for leaf in self._leaves if isinstance(leaf, Operation)]
        self.fed = [feed_tensor(graph, key) for key in feed_keys]
        if len(set(self.fed)) < len(self.fed):
            raise ValueError("A tensor is fed more than once. Keys of a feed_dict must be unique.")

    def feed(self, given: Any) -> dict[Any, Any]:
        return {tensor: feed_value(tensor, value) for tensor, value in zip(self.fed, given, strict=True)}

    def answer(self, run: Run | None, values: dict[Any, Any]) -> Any:
        return self._rebuild(
            iter([_fetched(run, x, values[x]) if type(x) is Tensor else None for x in self._leaves])
        )


def _fetched(run: Any, tensor: Tensor, value: Any) -> Any:
    """The caller's own copy. A reference is read now, after everything else has run."""
    if type(value) is Ref:
        call = HostCall(run)
        call.op = tensor.op
        value = call.read(value)
    if type(value) is np.ndarray:
        return value.copy() if value.ndim else value[()]
    if type(value) is Handle:
        return np.frombuffer("/".join(map(str, value.key)).encode(), np.uint8).copy()
    if value is ABSENT:
        raise op_error(
            tensor.op, "Retval[0] does not have value: the tensor is in a branch that was not taken"
        )
    return np.float32(0)  # A TensorArray's flow is fetched only to make it run.
