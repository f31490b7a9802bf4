"""Batches of like elements: a queue for each bucket, and one more for the finished batches."""

from __future__ import annotations

import functools
from typing import Any

from tfcompat.builders import array, control, math, summary
from tfcompat.framework import dtypes, errors
from tfcompat.framework.conversion import convert
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.static_values import constant_value
from tfcompat.pipelines.queues.elements import Elements, flat_values
from tfcompat.pipelines.queues.producers import report_fullness
from tfcompat.pipelines.queues.queues import FIFOQueue, PaddingFIFOQueue
from tfcompat.pipelines.queues.runner import QueueRunner, add_queue_runner


def _for_each_bucket(value: Any, count: int, what: str) -> list[Any]:
    if not isinstance(value, list | tuple):
        return [value] * count
    if len(value) != count:
        raise ValueError(f"If {what} is a list it must have num_buckets ({count}) elements, not {len(value)}")
    return list(value)


def _feed(named: Any, enqueue_ops: list[Any], targets: list[Any]) -> None:
    """Adds a runner that closes `targets` when its input ends."""
    close, cancel = (control.group(*[queue.close(at_once) for queue in targets]) for at_once in (False, True))
    add_queue_runner(
        QueueRunner(named, enqueue_ops, close, cancel, (errors.OutOfRangeError, errors.CancelledError))
    )


def bucket(
    tensors: Any,
    which_bucket: Any,
    batch_size: Any,
    num_buckets: int,
    num_threads: int = 1,
    capacity: int = 32,
    bucket_capacities: Any = None,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    keep_input: Any = True,
    shared_name: str | None = None,
    name: str | None = None,
) -> tuple[Any, Any]:
    """Returns the number of a bucket and a batch from it."""
    sizes = _for_each_bucket(batch_size, num_buckets, "batch_size")
    capacities = _for_each_bucket(
        capacity if bucket_capacities is None else bucket_capacities, num_buckets, "bucket_capacities"
    )
    with name_scope(name, "bucket", flat_values(tensors)):
        elements, which = Elements([tensors], keep_input, many=False), convert(which_bucket)
        shapes, kind = elements.shapes(shapes), PaddingFIFOQueue if dynamic_pad else FIFOQueue
        buckets = [
            kind(
                room,
                elements.dtypes,
                shapes,
                shared_name=shared_name and f"{shared_name}_{i}",
                name=f"bucket_queue_{i}",
            )
            for i, room in enumerate(capacities)
        ]
        known = [constant_value(convert(size)) for size in sizes]
        is_fixed = not allow_smaller_final_batch and all(n is not None and n == known[0] for n in known)
        batch = TensorShape([known[0] if is_fixed else None])
        top = PaddingFIFOQueue(
            capacity,
            [dtypes.int32, *elements.dtypes],
            [TensorShape([]), *map(batch.concatenate, shapes)],
            shared_name=shared_name,
            name="top_queue",
        )

        def route(row: list[Any]) -> Any:
            branches = [
                control.cond(math.equal(which, i), functools.partial(queue.enqueue, row), control.no_op)
                for i, queue in enumerate(buckets)
            ]
            return control.group(*branches, name="group_enqueues")

        routing, moves = elements.enqueue_ops(route), []
        for i, (queue, size) in enumerate(zip(buckets, sizes)):
            taken = (queue.dequeue_up_to if allow_smaller_final_batch else queue.dequeue_many)(size)
            moves.append(top.enqueue([i, *(taken if isinstance(taken, list) else [taken])]))
        _feed(buckets[0], moves, [top])
        _feed(top, routing * num_threads, buckets)
        for queue in buckets:
            summary.scalar(f"bucket/{queue.name}/size", math.cast(queue.size(), dtypes.float32))
        report_fullness(top, f"bucket/{top.name}/fraction_of_{capacity}_full", capacity)
        number, *dequeued = top.dequeue(name="dequeue_top")
        return number, elements.restore(dequeued)


def bucket_by_sequence_length(
    input_length: Any,
    tensors: Any,
    batch_size: Any,
    bucket_boundaries: Any,
    num_threads: int = 1,
    capacity: int = 32,
    bucket_capacities: Any = None,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    keep_input: Any = True,
    shared_name: str | None = None,
    name: str | None = None,
) -> tuple[Any, Any]:
    """Returns the lengths in a batch, and the batch. A length equal to a boundary goes above it."""
    bounds, values = bucket_boundaries, flat_values(tensors)
    if not isinstance(bounds, list | tuple) or not all(isinstance(bound, int) for bound in bounds):
        raise TypeError(f"bucket_boundaries must be a list or tuple of integers, but received: {bounds}")
    if not bounds or any(low >= high for low, high in zip(bounds, bounds[1:])):
        raise ValueError(f"bucket_boundaries must be increasing and not empty, but received: {bounds}")
    with name_scope(name, "bucket_by_sequence_length", [input_length, *values]):
        length = convert(input_length, dtypes.int32, "input_length")
        which = math.reduce_sum(
            math.cast(math.greater_equal(array.reshape(length, []), bounds), dtypes.int32)
        )
        _, (lengths, *batch) = bucket(
            [length, *values],
            which,
            batch_size,
            len(bounds) + 1,
            num_threads,
            capacity,
            bucket_capacities,
            None if shapes is None else [TensorShape([]), *shapes],
            dynamic_pad,
            allow_smaller_final_batch,
            keep_input,
            shared_name,
        )
    if not isinstance(tensors, dict):
        return lengths, batch
    # In TensorFlow the only entry of a dict comes back inside a list.
    return lengths, dict(zip(sorted(tensors, key=str), batch if len(batch) > 1 else [batch]))
