"""`tf.train.string_input_producer` and its relatives, which fill a queue from a tensor."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, checks, math, random, state, summary
from tfcompat.framework import context, dtypes
from tfcompat.framework.conversion import constant, convert
from tfcompat.framework.emit import raw
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.scopes import control_dependencies, name_scope
from tfcompat.framework.tensor import Tensor
from tfcompat.pipelines.queues.queues import FIFOQueue
from tfcompat.pipelines.queues.runner import QueueRunner, add_queue_runner

NOT_EAGER = "Input pipelines based on Queues are not supported when eager execution is enabled. Use tf.data."


def _local_variable(value: Any, name: str, **options: Any) -> Any:
    return state.VariableV1(
        value, trainable=False, collections=[GraphKeys.LOCAL_VARIABLES], name=name, **options
    )


def report_fullness(queue: Any, name: str, room: int, reserve: int | None = None) -> None:
    size = queue.size() if reserve is None else math.maximum(0, queue.size() - reserve)
    summary.scalar(name, math.cast(size, dtypes.float32) * (1.0 / room))


def match_filenames_once(pattern: Any, name: str | None = None) -> Any:
    with name_scope(name, "matching_filenames", [pattern]) as scope:
        return _local_variable(raw.MatchingFiles(pattern), scope, validate_shape=False)


def limit_epochs(tensor: Any, num_epochs: int | None = None, name: str | None = None) -> Any:
    """`tensor`, which raises OutOfRangeError after `num_epochs` runs. The counter is a local variable."""
    if num_epochs is None:
        return tensor
    if num_epochs <= 0:
        raise ValueError(f"num_epochs must be > 0 not {num_epochs}.")
    with name_scope(name, "limit_epochs", [tensor]) as scope:
        counted = _local_variable(constant(0, dtypes.int64), "epochs").count_up_to(num_epochs)
        with control_dependencies([counted]):
            return array.identity(tensor, name=scope)


def input_producer(
    input_tensor: Any,
    element_shape: Any = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    summary_name: str | None = None,
    name: str | None = None,
    cancel_op: Any = None,
) -> FIFOQueue:
    if context.executing_eagerly():
        raise RuntimeError(NOT_EAGER)
    with name_scope(name, "input_producer", [input_tensor]):
        rows = convert(input_tensor, None, "input_tensor")
        shape = rows.shape[1:].merge_with(element_shape)
        if not shape.is_fully_defined():
            raise ValueError(
                "Either `input_tensor` must have a fully defined shape or `element_shape` must be specified"
            )
        rows = limit_epochs(random.random_shuffle(rows, seed=seed) if shuffle else rows, num_epochs)
        queue = FIFOQueue(capacity, [rows.dtype.base_dtype], [shape], shared_name=shared_name, name=name)  # type: ignore[arg-type]
        add_queue_runner(QueueRunner(queue, [queue.enqueue_many([rows])], cancel_op=cancel_op))
        if summary_name is not None:
            report_fullness(queue, summary_name, capacity)
        return queue


def string_input_producer(
    string_tensor: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
    cancel_op: Any = None,
) -> FIFOQueue:
    complaint = "string_input_producer requires a non-null input tensor"
    if not isinstance(string_tensor, Tensor | state.VariableV2) and not len(string_tensor):
        raise ValueError(complaint)
    with name_scope(name, "input_producer", [string_tensor]) as scope:
        strings = convert(string_tensor, dtypes.string)
        with control_dependencies([checks.Assert(math.greater(array.size(strings), 0), [complaint])]):
            strings = array.identity(strings)
        fullness = f"fraction_of_{int(capacity)}_full"
        return input_producer(
            strings, [], num_epochs, shuffle, seed, capacity, shared_name, fullness, scope, cancel_op
        )


def range_input_producer(
    limit: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> FIFOQueue:
    with name_scope(name, "input_producer", [limit]) as scope:
        fullness = f"fraction_of_{int(capacity)}_full"
        return input_producer(
            math.range(limit), [], num_epochs, shuffle, seed, capacity, shared_name, fullness, scope
        )


def slice_input_producer(
    tensor_list: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> list[Any]:
    with name_scope(name, "input_producer", tensor_list):
        tensors = [convert(value) for value in tensor_list]
        if not tensors:
            raise ValueError("Expected at least one tensor in slice_input_producer().")
        numbers = range_input_producer(
            array.shape(tensors[0])[0], num_epochs, shuffle, seed, capacity, shared_name
        )
        row = numbers.dequeue()
        return [array.gather(tensor, row) for tensor in tensors]
