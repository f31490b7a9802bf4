"""`tf.FIFOQueue` and the other queues."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Sequence
from typing import Any

from tfcompat.builders import array
from tfcompat.builders.random.seeds import get_seed
from tfcompat.framework import context, specs
from tfcompat.framework import dtypes as types_
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import emit
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape, as_shape
from tfcompat.framework.static_values import constant_value

_eager_numbers = itertools.count()


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def shape_list(
    shapes: Any, unknown_sizes: bool = False, unknown_rank: bool = False
) -> list[TensorShape] | None:
    """`shapes` is one shape or a list of them."""
    if shapes is None and not unknown_sizes:
        return None
    if unknown_sizes and (
        not isinstance(shapes, list | tuple)
        or not shapes
        or any(s is None or isinstance(s, int) for s in shapes)
    ):
        raise ValueError("When providing partial shapes, a list of shapes must be provided.")
    if not isinstance(shapes, TensorShape | list | tuple):
        raise TypeError("shapes must be a TensorShape or a list or tuple of TensorShapes.")
    if isinstance(shapes, TensorShape) or all(size is None or isinstance(size, int) for size in shapes):
        shapes = [shapes]
    settled = list(map(as_shape, shapes))
    if not unknown_sizes and not all(shape.is_fully_defined() for shape in settled):
        raise ValueError(f"All shapes must be fully defined: {settled}")
    if not unknown_rank and any(shape.ndims is None for shape in settled):
        raise ValueError(f"All shapes must have a defined rank: {settled}")
    return settled


def handle_form(op_type: str, handle: Any) -> str:
    """An imported graph may hold the older ops, whose handles are references to strings."""
    return f"{op_type}V2" if handle.dtype is types_.resource else op_type


def unique_when_eager(shared_name: str | None = None) -> str | None:
    """Eager ops have no names of their own to tell their objects apart."""
    return f"eager_{next(_eager_numbers)}" if context.executing_eagerly() and not shared_name else shared_name


class QueueBase:
    def __init__(self, dtypes: Any, shapes: Any, names: Any, queue_ref: Any) -> None:
        for what, given in (("shapes", shapes), ("names", names)):
            if given is not None and len(given) != len(dtypes):
                raise ValueError(f"Queue {what} must have the same length as dtypes")
        self._dtypes, self._names, self._queue_ref = dtypes, names, queue_ref
        self._shapes = [TensorShape(shape) for shape in ([None] * len(dtypes) if shapes is None else shapes)]
        self._name = "queue" if context.executing_eagerly() else queue_ref.op.name.rpartition("/")[2]

    @staticmethod
    def from_list(index: Any, queues: Any) -> QueueBase:
        """The queue at `index`, which may be a tensor."""
        if not isinstance(queues, list) or not queues or not all(isinstance(q, QueueBase) for q in queues):
            raise TypeError("A list of queues expected")
        first = queues[0]
        for what in ("dtypes", "names"):
            if any(getattr(queue, what) != getattr(first, what) for queue in queues):
                raise TypeError(f"Queues do not have matching component {what}.")
        shapes = [shape.sizes for shape in first.shapes]
        for queue in queues:
            shapes = [specs.common(ours, theirs.sizes) for ours, theirs in zip(shapes, queue.shapes)]
        chosen = array.gather(array.stack([queue.queue_ref for queue in queues]), index)
        return QueueBase(first.dtypes, shapes, first.names, chosen)

    queue_ref = property(lambda self: self._queue_ref)
    dtypes = property(lambda self: self._dtypes)
    shapes = property(lambda self: self._shapes)
    names = property(lambda self: self._names)

    @property
    def name(self) -> str:
        return self._name if context.executing_eagerly() else self._queue_ref.op.name

    def _emit(self, op_type: str, *inputs: Any, **attrs: Any) -> Any:
        return emit(handle_form(op_type, self._queue_ref), self._queue_ref, *inputs, **attrs)

    def _components(self, vals: Any) -> list[Any]:
        if isinstance(vals, dict):
            if not self._names:
                raise ValueError("Queue must have names to enqueue a dictionary")
            if sorted(self._names, key=str) != sorted(vals, key=str):
                raise ValueError(
                    "Keys in dictionary to enqueue do not match names of Queue. "
                    f" Dictionary: {sorted(vals, key=str)}, Queue: {sorted(self._names, key=str)}"
                )
            vals = [vals[name] for name in self._names]
        elif self._names:
            raise ValueError("You must enqueue a dictionary in a Queue with names")
        pairs = enumerate(zip(as_list(vals), self._dtypes))
        return [convert(value, dtype, f"component_{index}") for index, (value, dtype) in pairs]

    def _scope(self, name: str | None, suffix: str, vals: Any) -> name_scope:
        members = list(vals.values()) if isinstance(vals, dict) else as_list(vals)
        return name_scope(name, f"{self._name}_{suffix}", members)

    def enqueue(self, vals: Any, name: str | None = None) -> Any:
        with self._scope(name, "enqueue", vals) as scope:
            components = self._components(vals)
            for component, shape in zip(components, self._shapes):
                component.shape.assert_is_compatible_with(shape)
            return self._emit("QueueEnqueue", components, name=scope)

    def enqueue_many(self, vals: Any, name: str | None = None) -> Any:
        with self._scope(name, "EnqueueMany", vals) as scope:
            components, batch = self._components(vals), TensorShape([None])
            for component, shape in zip(components, self._shapes):
                batch = batch.merge_with(component.shape.with_rank_at_least(1)[:1])
                component.shape[1:].assert_is_compatible_with(shape)
            return self._emit("QueueEnqueueMany", components, name=scope)

    def _dequeue(self, verb: str, inputs: Sequence[Any], leading: list[Any], name: str | None) -> Any:
        name = f"{self._name}_{verb}" if name is None else name
        tensors = self._emit(f"Queue{verb}", *inputs, component_types=self._dtypes, name=name)
        if not context.executing_eagerly():
            if verb == "DequeueMany":
                count = constant_value(tensors[0].op.inputs[1])
                leading = [None if count is None else int(count)]
            for tensor, shape in zip(tensors, self._shapes):
                tensor.set_shape(TensorShape(leading).concatenate(shape))
        return self._dequeue_return_value(tensors)

    def _dequeue_return_value(self, tensors: list[Any]) -> Any:
        if self._names:
            return dict(zip(self._names, tensors))
        return tensors[0] if len(tensors) == 1 else tensors

    def dequeue(self, name: str | None = None) -> Any:
        return self._dequeue("Dequeue", [], [], name)

    def dequeue_many(self, n: Any, name: str | None = None) -> Any:
        return self._dequeue("DequeueMany", [n], [None], name)

    def dequeue_up_to(self, n: Any, name: str | None = None) -> Any:
        """Like `dequeue_many`, but once the queue is closed the last batch may be smaller."""
        return self._dequeue("DequeueUpTo", [n], [None], name)

    def close(self, cancel_pending_enqueues: bool = False, name: str | None = None) -> Any:
        name = name or f"{self._name}_Close"
        return self._emit("QueueClose", cancel_pending_enqueues=cancel_pending_enqueues, name=name)

    def is_closed(self, name: str | None = None) -> Any:
        return self._emit("QueueIsClosed", name=name or f"{self._name}_Is_Closed")

    def size(self, name: str | None = None) -> Any:
        return self._emit("QueueSize", name=name or f"{self._name}_Size")


def _create(
    op_type: str, dtypes: Any, shapes: Any, names: Any, shared_name: Any, **attrs: Any
) -> tuple[Any, ...]:
    """Makes the node, and returns the arguments of `QueueBase`."""
    if dtypes is None:
        raise TypeError("A queue needs the dtypes of its components")
    dtypes, names = as_list(dtypes), None if names is None else as_list(names)
    if names is not None and len(names) != len(dtypes):
        raise ValueError("List of names must have the same length as the list of dtypes")
    shared_name = unique_when_eager(shared_name)
    handle = emit(op_type, component_types=dtypes, shapes=shapes or [], shared_name=shared_name, **attrs)
    return dtypes, shapes, names, handle


class FIFOQueue(QueueBase):
    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "fifo_queue",
    ) -> None:
        super().__init__(
            *_create(
                "FIFOQueueV2", dtypes, shape_list(shapes), names, shared_name, capacity=capacity, name=name
            )
        )


class PaddingFIFOQueue(QueueBase):
    """A batch is padded with zeros, or empty strings, along each axis whose size is None."""

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "padding_fifo_queue",
    ) -> None:
        shapes = shape_list(shapes, unknown_sizes=True)
        super().__init__(
            *_create("PaddingFIFOQueueV2", dtypes, shapes, names, shared_name, capacity=capacity, name=name)
        )


class RandomShuffleQueue(QueueBase):
    def __init__(
        self,
        capacity: int,
        min_after_dequeue: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        seed: int | None = None,
        shared_name: str | None = None,
        name: str = "random_shuffle_queue",
    ) -> None:
        first, second = get_seed(seed)
        if first is not None and seed is None and shared_name is not None:
            # Ops that share a queue must agree on its seeds, wherever they stand in the graph.
            digest = hashlib.md5(f"{first}{shared_name}".encode(), usedforsecurity=False).digest()
            second = int.from_bytes(digest[:4], "big") % 2**31
        attrs = {"capacity": capacity, "min_after_dequeue": min_after_dequeue, "seed": first, "seed2": second}
        super().__init__(
            *_create(
                "RandomShuffleQueueV2", dtypes, shape_list(shapes), names, shared_name, name=name, **attrs
            )
        )


class PriorityQueue(QueueBase):
    """Each element starts with an int64 priority, which `types` and `shapes` leave out. Lowest is first."""

    def __init__(
        self,
        capacity: int,
        types: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "priority_queue",
    ) -> None:
        types, shapes, _, handle = _create(
            "PriorityQueueV2", types, shape_list(shapes), None, shared_name, capacity=capacity, name=name
        )
        super().__init__([types_.int64, *types], shapes and [(), *shapes], names, handle)
