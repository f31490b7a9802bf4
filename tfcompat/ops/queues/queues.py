"""The ops that make and use queues."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, specs
from tfcompat.framework.call import Array, Call, Ref
from tfcompat.framework.registry import op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.queues.buffers import Element, Fifo, PaddingFifo, Prioritized, Shuffled
from tfcompat.ops.queues.objects import find, handle_op, method_op

_LAYOUT = "component_types: list(type); shapes: list(shape) = []; capacity: int = -1"
_KINDS = {
    Fifo: _LAYOUT,
    PaddingFifo: _LAYOUT,
    Shuffled: f"{_LAYOUT}; min_after_dequeue: int = 0; seed: int = 0; seed2: int = 0",
    Prioritized: "component_types: list(type) = []; shapes: list(shape); capacity: int = -1",
}
_SHARED = {
    "capacity": "capacity",
    "min_after_dequeue": "min_after_dequeue",
    "component_types": "component types",
    "shapes": "component shapes",
}


def _check_sharing(k: Call, queue: Fifo) -> None:
    attrs = k.op.attrs
    if attrs is queue.attrs:
        return
    if not k.op.type.startswith(queue.kind):
        k.fail(f"Shared queue '{queue.name}' is a {queue.kind}")
    for attr, words in _SHARED.items():
        if attrs.get(attr) != queue.attrs.get(attr):
            k.fail(f"Shared queue '{queue.name}' has {words} {queue.attrs[attr]}, not {attrs[attr]}")
    seeds = [(each.get("seed", 0), each.get("seed2", 0)) for each in (queue.attrs, attrs)]
    if any(seeds[1]) and seeds[0] != seeds[1]:
        k.fail(f"Shared queue '{queue.name}' has random seeds {seeds[0]} but requested seeds are {seeds[1]}")


for _kind, _attrs in _KINDS.items():
    handle_op(_kind.kind, "handle", _attrs, "queue", _kind, _check_sharing)


def layout(queue: Fifo) -> tuple[tuple[Any, ...], tuple[Shape, ...]]:
    """The dtype and the shape of each component. There are no shapes if they are free."""
    types, shapes = queue.attrs["component_types"], queue.attrs["shapes"]
    if isinstance(queue, Prioritized):
        return (dtypes.int64, *types), shapes and ((), *shapes)
    return types, shapes


def _checked(k: Call, queue: Fifo, components: Sequence[Array], leading: int) -> list[np.ndarray]:
    """Copies of the components, since one may be the user's feed."""
    (types, shapes), arrays = layout(queue), [np.array(component) for component in components]
    if k.op.attrs["Tcomponents"] != types:
        k.fail(f"Type mismatch in tuple: expected {types}, got {k.op.attrs['Tcomponents']}")
    batch = arrays[0].shape[:leading]
    for index, array in enumerate(arrays):
        own = shapes[index] if shapes else array.shape[leading:]
        wanted = specs.concatenate(batch, own)
        if array.shape != wanted and not specs.compatible(array.shape, wanted) or array.ndim < leading:
            k.fail(
                f"Shape mismatch in tuple component {index}."
                f" Expected {specs.show(wanted)}, got {specs.show(array.shape)}"
            )
    if isinstance(queue, Prioritized) and arrays[0].ndim != leading:
        k.fail("Expected the priority element to be a scalar")
    return arrays


_ENQUEUE = "handle: HANDLE, components: Tcomponents -> ", "Tcomponents: list(type); timeout_ms: int = -1"
_DEQUEUED = "component_types: list(type); timeout_ms: int = -1"


def _queue(k: Call, handle: Any) -> Fifo:
    if k.op.attrs.get("timeout_ms", -1) != -1:
        k.fail("Timeout not supported yet. Use RunOptions(timeout_in_ms=...).")
    return find(k, handle, Fifo)


@method_op("QueueEnqueue", *_ENQUEUE)
def _enqueue(k: Call, handle: Any, components: list[Array]) -> None:
    queue = _queue(k, handle)
    queue.enqueue(k, [tuple([array[()] for array in _checked(k, queue, components, 0)])])


@method_op("QueueEnqueueMany", *_ENQUEUE)
def _enqueue_many(k: Call, handle: Any, components: list[Array]) -> None:
    queue = _queue(k, handle)
    queue.enqueue(k, zip(*_checked(k, queue, components, 1)))


def _source(k: Call, handle: Any) -> Fifo:
    queue = _queue(k, handle)
    if k.op.attrs["component_types"] != layout(queue)[0]:
        k.fail(f"The queue holds {layout(queue)[0]}, not {k.op.attrs['component_types']}")
    return queue


def _unknown_shapes(*_: Spec, component_types: Any) -> list[Shape]:
    return [None] * len(component_types)


@method_op("QueueDequeue", "handle: HANDLE -> components: component_types", _DEQUEUED, _unknown_shapes)
def _dequeue(k: Call, handle: Any) -> Element:
    return _source(k, handle).dequeue(k, 1)[0]


def _stacked(rows: Sequence[Any], shape: Any, dtype: dtypes.DType) -> np.ndarray:
    if None not in shape:
        return np.array(rows, dtype.numpy).reshape(len(rows), *shape)
    sizes = [
        max((row.shape[axis] for row in rows), default=0) if n is None else n for axis, n in enumerate(shape)
    ]
    batch = np.full((len(rows), *sizes), b"" if dtype is dtypes.string else 0, dtype.numpy)
    for index, row in enumerate(rows):
        batch[index][tuple(map(slice, row.shape))] = row
    return batch


def _dequeue_batch(k: Call, handle: Any, n: Array) -> list[Array]:
    queue, count = _source(k, handle), int(n)
    types, shapes = layout(queue)
    if count < 0:
        k.fail(f"DequeueMany requested {count} < 0 elements")
    if not shapes:
        k.fail(f"{queue.kind}'s DequeueMany and DequeueUpTo require the components to have specified shapes.")
    elements = queue.dequeue(k, count, or_fewer="UpTo" in k.op.type) if count else []
    return list(map(_stacked, list(zip(*elements)) or [()] * len(types), shapes, types))


for _name in ("QueueDequeueMany", "QueueDequeueUpTo"):
    method_op(_name, "handle: HANDLE, n: int32 -> components: component_types", _DEQUEUED, _unknown_shapes)(
        _dequeue_batch
    )


@method_op("QueueClose", "handle: HANDLE -> ", "cancel_pending_enqueues: bool = False")
def _close(k: Call, handle: Any, *, cancel_pending_enqueues: bool) -> None:
    queue = _queue(k, handle)
    if cancel_pending_enqueues:
        queue.close_at_once()
    else:
        queue.close_after_enqueues(k)


@method_op("QueueIsClosed", "handle: HANDLE -> is_closed: bool", shape=specs.scalar)
def _is_closed(k: Call, handle: Any) -> bool:
    return _queue(k, handle).is_closed


@method_op("QueueSize", "handle: HANDLE -> size: int32", shape=specs.scalar)
def _size(k: Call, handle: Any) -> int:
    queue = _queue(k, handle)
    with queue.lock:
        return len(queue.items)


@op("FakeQueue", "resource: resource -> handle: Ref(string)", shape=lambda _: (2,), on="host", effect="other")
def _fake_queue(k: Call, resource: Any) -> Ref:
    return Ref(resource.key)
