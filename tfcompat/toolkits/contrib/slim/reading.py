"""slim's helpers around queues and readers."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Any

from tfcompat.builders import math
from tfcompat.formats import filesystem
from tfcompat.framework import dtypes as types
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.scopes import get_collection, name_scope
from tfcompat.pipelines.queues.coordinator import Coordinator
from tfcompat.pipelines.queues.producers import report_fullness, string_input_producer
from tfcompat.pipelines.queues.queues import FIFOQueue, PaddingFIFOQueue, RandomShuffleQueue
from tfcompat.pipelines.queues.readers import ReaderBase
from tfcompat.pipelines.queues.runner import QueueRunner, add_queue_runner

_running = threading.Lock()


class NestedQueueRunnerError(Exception):
    pass


@contextlib.contextmanager
def QueueRunners(session: Any) -> Iterator[Coordinator]:
    """Runs the graph's queue runners during the block."""
    if not _running.acquire(blocking=False):
        raise NestedQueueRunnerError("QueueRunners cannot be nested")
    coord = Coordinator()
    try:
        for runner in get_collection(GraphKeys.QUEUE_RUNNERS):
            runner.create_threads(session, coord, daemon=True, start=True)
        yield coord
    finally:
        _running.release()
        coord.request_stop()
        coord.join(ignore_live_threads=True)


def prefetch_queue(
    tensors: Any,
    capacity: int = 8,
    num_threads: int = 1,
    dynamic_pad: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    names = list(tensors) if isinstance(tensors, dict) else None
    values = list(tensors.values()) if names else tensors
    with name_scope(name, "prefetch_queue", values):
        kind = PaddingFIFOQueue if dynamic_pad else FIFOQueue
        queue = kind(capacity, [x.dtype for x in values], [x.shape for x in values], names, shared_name)
        add_queue_runner(QueueRunner(queue, [queue.enqueue(tensors)] * num_threads))
        report_fullness(queue, f"fraction_of_{capacity}_full", capacity)
        return queue


class ParallelReader(ReaderBase):
    """Several readers, each in a thread of its own, that fill one queue."""

    def __init__(
        self, reader_class: Any, common_queue: Any, num_readers: int = 4, reader_kwargs: Any = None
    ) -> None:
        if [dtype.base_dtype for dtype in common_queue.dtypes] != [types.string] * 2:
            raise TypeError("common_queue.dtypes must be [tf.string, tf.string]")
        self._readers = [reader_class(**(reader_kwargs or {})) for _ in range(num_readers)]
        self._common_queue, self._supports_serialize = common_queue, False

    num_readers = property(lambda self: len(self._readers))
    common_queue = property(lambda self: self._common_queue)

    def _filled_from(self, queue: Any) -> Any:
        common = self._common_queue
        add_queue_runner(
            QueueRunner(common, [common.enqueue(reader.read(queue)) for reader in self._readers])
        )
        return common

    def read(self, queue: Any, name: str | None = None) -> Any:
        return self._filled_from(queue).dequeue(name)

    def read_up_to(self, queue: Any, num_records: Any, name: str | None = None) -> Any:
        return self._filled_from(queue).dequeue_up_to(num_records, name)

    def _total(self, count: Callable[[Any], Any], name: str | None) -> Any:
        return math.add_n([count(reader) for reader in self._readers], name=name)

    def num_records_produced(self, name: str | None = None) -> Any:
        return self._total(lambda reader: reader.num_records_produced(), name)

    def num_work_units_completed(self, name: str | None = None) -> Any:
        return self._total(lambda reader: reader.num_work_units_completed(), name)


def get_data_files(data_sources: Any) -> list[str]:
    if isinstance(data_sources, list | tuple):
        files = [file for source in data_sources for file in get_data_files(source)]
    else:
        source = filesystem.path_text(data_sources)
        files = filesystem.matching_files(source, missing_ok=True) if set(source) & set("*?[") else [source]
    if not files:
        raise ValueError(f"No data files found in {data_sources}")
    return files


def parallel_read(
    data_sources: Any,
    reader_class: Any,
    num_epochs: int | None = None,
    num_readers: int = 4,
    reader_kwargs: Any = None,
    shuffle: bool = True,
    dtypes: Any = None,
    capacity: int = 256,
    min_after_dequeue: int = 128,
    seed: int | None = None,
    scope: str | None = None,
) -> Any:
    files, dtypes = get_data_files(data_sources), dtypes or [types.string] * 2
    with name_scope(scope, "parallel_read"):
        names = string_input_producer(files, num_epochs, shuffle, seed, name="filenames")
        common = (
            RandomShuffleQueue(capacity, min_after_dequeue, dtypes, seed=seed, name="common_queue")
            if shuffle
            else FIFOQueue(capacity, dtypes, name="common_queue")
        )
        report_fullness(common, f"fraction_of_{capacity}_full", capacity)
        return ParallelReader(reader_class, common, num_readers, reader_kwargs).read(names)


def single_pass_read(
    data_sources: Any, reader_class: Any, reader_kwargs: Any = None, scope: str | None = None
) -> Any:
    files = get_data_files(data_sources)
    with name_scope(scope, "single_pass_read"):
        names = string_input_producer(files, 1, shuffle=False, capacity=1, name="filenames")
        return reader_class(**(reader_kwargs or {})).read(names)
