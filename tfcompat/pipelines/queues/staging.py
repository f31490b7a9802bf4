"""`tf.contrib.staging.StagingArea`."""

from __future__ import annotations

from typing import Any

from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import emit
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape
from tfcompat.pipelines.queues.queues import as_list, unique_when_eager


class StagingArea:
    """A queue without batches. A `capacity` or `memory_limit` of 0 sets no limit."""

    def __init__(
        self,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        capacity: int = 0,
        memory_limit: int = 0,
    ) -> None:
        if not isinstance(shared_name, str | None):
            raise ValueError("shared_name must be a string")
        self._dtypes, self._names = as_list(dtypes), names
        for what, given in (("shapes", shapes), ("names", names)):
            if given is not None and len(given) != len(self._dtypes):
                raise ValueError(f"StagingArea {what} must be the same length as dtypes")
        self._shapes = [TensorShape(shape) for shape in shapes or [None] * len(self._dtypes)]
        self._name = unique_when_eager(shared_name) or get_default_graph().unique_name(type(self).__name__)
        self._capacity, self._memory_limit = capacity, memory_limit
        with name_scope(f"{self._name}_root"):
            emit("NoOp")  # TensorFlow has this node to place the area by, and seeds count nodes.

    name = property(lambda self: self._name)
    dtypes = property(lambda self: self._dtypes)
    shapes = property(lambda self: self._shapes)
    names = property(lambda self: self._names)
    capacity = property(lambda self: self._capacity)
    memory_limit = property(lambda self: self._memory_limit)

    def _emit(self, op_type: str, name: str, *inputs: Any) -> Any:
        limits = {"capacity": self._capacity, "memory_limit": self._memory_limit}
        return emit(op_type, *inputs, dtypes=self._dtypes, shared_name=self._name, name=name, **limits)

    def put(self, values: Any, name: str | None = None) -> Any:
        if isinstance(values, dict) != bool(self._names):
            raise ValueError("A staging area takes a dictionary if it has names, and only then")
        if self._names and set(values) != set(self._names):
            raise ValueError(
                f"Keys in dictionary to put do not match names of staging area: {sorted(values)}"
            )
        given = [values[key] for key in self._names] if self._names else as_list(values)
        if len(given) != len(self._dtypes):
            raise ValueError(f"Unexpected number of inputs {len(given)} vs {len(self._dtypes)}")
        with name_scope(name, f"{self._name}_put", given) as scope:
            tensors = [convert(value, dtype) for value, dtype in zip(given, self._dtypes)]
            for tensor, shape in zip(tensors, self._shapes):
                tensor.shape.assert_is_compatible_with(shape)
            return self._emit("Stage", scope, tensors)

    def _shaped(self, tensors: list[Any]) -> Any:
        emit("NoOp")  # As in the constructor.
        for tensor, shape in zip(tensors, self._shapes):
            tensor.set_shape(shape)
        return dict(zip(self._names, tensors)) if self._names else tensors

    def get(self, name: str | None = None) -> Any:
        return self._shaped(self._emit("Unstage", name or f"{self._name}_get"))

    def peek(self, index: Any, name: str | None = None) -> Any:
        return self._shaped(self._emit("StagePeek", name or f"{self._name}_peek", index))

    def size(self, name: str | None = None) -> Any:
        return self._emit("StageSize", name or f"{self._name}_size")

    def clear(self, name: str | None = None) -> Any:
        return self._emit("StageClear", name or f"{self._name}_clear")
