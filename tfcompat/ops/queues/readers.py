"""Readers, which take file names from a queue and give out the records of those files."""

from __future__ import annotations

import functools
import threading
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, errors, protos, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.specs import Spec
from tfcompat.ops.queues import sources, waiting
from tfcompat.ops.queues.buffers import Fifo
from tfcompat.ops.queues.objects import find, handle_op, method_op
from tfcompat.ops.queues.queues import layout


class Reader:
    def __init__(self, source: Any, op: Any) -> None:
        self._open = functools.partial(source, attrs=op.attrs)
        self.one_per_file = source in (sources.whole_file, sources.name_itself)
        self.lock = threading.Lock()
        self.restore(0, 0, 0, b"")

    def restore(self, started: int, finished: int, produced: int, name: bytes) -> None:
        self.started, self.finished, self.produced, self.name = started, finished, produced, name
        self._records: Any = self._open(name) if started > finished else None
        self._failure: Exception | None = None

    def close(self) -> None:
        self._records = None  # The file closes with its generator, which another thread may be running.

    def _start(self, k: Call, names: Fifo) -> Any:
        self.name = b""
        if layout(names)[0] != (dtypes.string,):
            k.fail("Expected single string component in the queue of file names")
        (name,) = names.dequeue(k, 1)[0]
        if np.size(name) != 1:
            k.fail("Expected to dequeue a one-element string tensor")
        self.name = name.item() if isinstance(name, np.ndarray) else name
        records = self._records = self._open(self.name)
        self.started += 1
        return records

    def read(self, k: Call, names: Fifo, count: int) -> list[tuple[bytes, bytes]]:
        """Between one and `count` keys and records, all from one file."""
        if self._failure is not None:  # Going on would skip a record without a word.
            raise self._failure
        found: list[tuple[bytes, bytes]] = []
        while not found:
            records = self._records or self._start(k, names)
            try:
                for suffix, record in records:
                    found.append((self.name + suffix, record))
                    self.produced += 1
                    if len(found) == count and not self.one_per_file:
                        return found
            except errors.OpError as error:
                self._failure = error
                raise
            self._records, self.finished = None, self.finished + 1
            waiting.check(k)  # The names of empty files may come for ever.
        return found


_FIXED = "header_bytes: int = 0; record_bytes: int; footer_bytes: int = 0; hop_bytes: int = 0"
for _name, _source, _attrs, _newer in [
    ("TextLineReader", sources.text_lines, "skip_header_lines: int = 0", ""),
    ("TFRecordReader", sources.tf_records, "compression_type: string = ''", ""),
    ("FixedLengthRecordReader", sources.fixed_length, _FIXED, "encoding: string = ''"),
    ("WholeFileReader", sources.whole_file, "", ""),
    ("IdentityReader", sources.name_itself, "", ""),
]:
    handle_op(_name, "reader_handle", _attrs, "reader", functools.partial(Reader, _source), v2_attrs=_newer)


def _read(k: Call, handle: Any, queue: Any, count: int) -> list[tuple[bytes, bytes]]:
    reader = find(k, handle, Reader)
    with waiting.holding(k, reader.lock):
        return reader.read(k, find(k, queue, Fifo), count)


_FROM_QUEUE = "reader_handle: HANDLE, queue_handle: HANDLE"


@method_op("ReaderRead", f"{_FROM_QUEUE} -> key: string, value: string", shape=lambda *_: [(), ()])
def _read_one(k: Call, handle: Any, queue: Any) -> tuple[bytes, bytes]:
    return _read(k, handle, queue, 1)[0]


@method_op(
    "ReaderReadUpTo",
    f"{_FROM_QUEUE}, num_records: int64 -> keys: string, values: string",
    shape=lambda *_: [(None,), (None,)],
)
def _read_up_to(k: Call, handle: Any, queue: Any, count: Array) -> list[Array]:
    if count < 0:
        k.fail(f"num_records must not be negative, got {count}")
    found = _read(k, handle, queue, int(count)) if count else []
    return list(np.array(found, object).reshape(-1, 2).T)


@method_op("ReaderNumRecordsProduced", "reader_handle: HANDLE -> records_produced: int64", shape=specs.scalar)
def _produced(k: Call, handle: Any) -> int:
    return find(k, handle, Reader).produced


@method_op(
    "ReaderNumWorkUnitsCompleted", "reader_handle: HANDLE -> units_completed: int64", shape=specs.scalar
)
def _completed(k: Call, handle: Any) -> int:
    return find(k, handle, Reader).finished


@method_op("ReaderReset", "reader_handle: HANDLE -> ")
def _reset(k: Call, handle: Any) -> None:
    reader = find(k, handle, Reader)
    with waiting.holding(k, reader.lock):
        reader.restore(0, 0, 0, b"")


def _serializable(k: Call, handle: Any) -> Reader:
    reader = find(k, handle, Reader)
    if not reader.one_per_file:
        k.fail(
            "As in TensorFlow, this kind of reader has no state to save or restore", errors.UnimplementedError
        )
    return reader


@method_op("ReaderSerializeState", "reader_handle: HANDLE -> state: string", shape=specs.scalar)
def _serialize(k: Call, handle: Any) -> bytes:
    reader = _serializable(k, handle)
    return protos.ReaderBaseState(
        work_started=reader.started,
        work_finished=reader.finished,
        num_records_produced=reader.produced,
        current_work=reader.name,
    ).SerializeToString()


def _check_state(handle: Spec, state: Spec) -> None:
    specs.with_rank(state.shape, 0)


@method_op("ReaderRestoreState", "reader_handle: HANDLE, state: string -> ", shape=_check_state)
def _restore(k: Call, handle: Any, serialized: Array) -> None:
    from google.protobuf.message import DecodeError

    reader = _serializable(k, handle)
    try:
        state = protos.ReaderBaseState.FromString(serialized.item())
    except DecodeError:
        k.fail(f"Could not parse state for the reader: {serialized.item()[:80]!r}")
    if not 0 <= state.work_finished <= state.work_started or state.num_records_produced < 0:
        k.fail(f"Inconsistent counts in the state of the reader: {state}")
    with waiting.holding(k, reader.lock):
        reader.restore(
            state.work_started, state.work_finished, state.num_records_produced, state.current_work
        )
