"""`tf.train.batch`, `shuffle_batch`, and their `_join` and `maybe_` forms."""

from __future__ import annotations

from typing import Any

from tfcompat.framework import context
from tfcompat.framework.scopes import name_scope
from tfcompat.pipelines.queues.elements import Elements
from tfcompat.pipelines.queues.producers import NOT_EAGER, report_fullness
from tfcompat.pipelines.queues.queues import FIFOQueue, PaddingFIFOQueue, RandomShuffleQueue
from tfcompat.pipelines.queues.runner import QueueRunner, add_queue_runner


def _batched(
    default_name: str,
    sources: Any,
    batch_size: Any,
    capacity: int,
    enqueue_many: bool,
    shapes: Any,
    allow_smaller_final_batch: bool,
    shared_name: str | None,
    name: str | None,
    *,
    keep_input: Any = True,
    num_threads: int = 1,
    dynamic_pad: bool = False,
    min_after_dequeue: int | None = None,
    seed: int | None = None,
) -> Any:
    if context.executing_eagerly():
        raise ValueError(NOT_EAGER)
    if min_after_dequeue is not None and capacity <= min_after_dequeue:
        raise ValueError(f"capacity {capacity} must be bigger than min_after_dequeue {min_after_dequeue}.")
    members = [x for source in sources for x in (source.values() if isinstance(source, dict) else source)]
    with name_scope(name, default_name, members) as scope:
        elements = Elements(sources, keep_input, enqueue_many)
        layout = {"dtypes": elements.dtypes, "shapes": elements.shapes(shapes), "shared_name": shared_name}
        queue: Any
        if min_after_dequeue is None:
            queue = (PaddingFIFOQueue if dynamic_pad else FIFOQueue)(capacity, **layout)
            room, fullness = capacity, "fraction"
        else:
            queue = RandomShuffleQueue(capacity, min_after_dequeue, seed=seed, **layout)
            room, fullness = capacity - min_after_dequeue, f"fraction_over_{int(min_after_dequeue)}"
        enqueue = queue.enqueue_many if enqueue_many else queue.enqueue
        add_queue_runner(QueueRunner(queue, elements.enqueue_ops(enqueue) * num_threads))
        report_fullness(queue, f"{fullness}_of_{int(room)}_full", room, min_after_dequeue)
        dequeue = queue.dequeue_up_to if allow_smaller_final_batch else queue.dequeue_many
        return elements.restore(dequeue(batch_size, name=scope))


def batch(
    tensors: Any,
    batch_size: Any,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    common = batch_size, capacity, enqueue_many, shapes, allow_smaller_final_batch, shared_name, name
    return _batched("batch", [tensors], *common, num_threads=num_threads, dynamic_pad=dynamic_pad)


def batch_join(
    tensors_list: Any,
    batch_size: Any,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    common = batch_size, capacity, enqueue_many, shapes, allow_smaller_final_batch, shared_name, name
    return _batched("batch_join", tensors_list, *common, dynamic_pad=dynamic_pad)


def maybe_batch(
    tensors: Any,
    keep_input: Any,
    batch_size: Any,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    common = batch_size, capacity, enqueue_many, shapes, allow_smaller_final_batch, shared_name, name
    return _batched(
        "batch", [tensors], *common, keep_input=keep_input, num_threads=num_threads, dynamic_pad=dynamic_pad
    )


def maybe_batch_join(
    tensors_list: Any,
    keep_input: Any,
    batch_size: Any,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    common = batch_size, capacity, enqueue_many, shapes, allow_smaller_final_batch, shared_name, name
    return _batched("batch_join", tensors_list, *common, keep_input=keep_input, dynamic_pad=dynamic_pad)


def maybe_shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    keep_input: Any,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    common = batch_size, capacity, enqueue_many, shapes, allow_smaller_final_batch, shared_name, name
    return _batched(
        "shuffle_batch",
        [tensors],
        *common,
        keep_input=keep_input,
        num_threads=num_threads,
        min_after_dequeue=min_after_dequeue,
        seed=seed,
    )


def maybe_shuffle_batch_join(
    tensors_list: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    keep_input: Any,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    common = batch_size, capacity, enqueue_many, shapes, allow_smaller_final_batch, shared_name, name
    return _batched(
        "shuffle_batch_join",
        tensors_list,
        *common,
        keep_input=keep_input,
        min_after_dequeue=min_after_dequeue,
        seed=seed,
    )


def shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    common = batch_size, capacity, enqueue_many, shapes, allow_smaller_final_batch, shared_name, name
    return _batched(
        "shuffle_batch",
        [tensors],
        *common,
        num_threads=num_threads,
        min_after_dequeue=min_after_dequeue,
        seed=seed,
    )


def shuffle_batch_join(
    tensors_list: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    common = batch_size, capacity, enqueue_many, shapes, allow_smaller_final_batch, shared_name, name
    return _batched(
        "shuffle_batch_join", tensors_list, *common, min_after_dequeue=min_after_dequeue, seed=seed
    )
