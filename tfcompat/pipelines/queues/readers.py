"""`tf.TextLineReader` and the other readers."""

from __future__ import annotations

from typing import Any

from tfcompat.formats.record_io import TFRecordOptions
from tfcompat.framework import context, dtypes
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.tensor import Tensor
from tfcompat.pipelines.queues.queues import handle_form


class ReaderBase:
    def __init__(self, reader_ref: Any, supports_serialize: bool = False) -> None:
        if context.executing_eagerly():
            raise RuntimeError(
                "Readers are not supported when eager execution is enabled. Use tf.data instead."
            )
        self._reader_ref, self._supports_serialize = reader_ref, supports_serialize

    reader_ref = property(lambda self: self._reader_ref)
    supports_serialize = property(lambda self: self._supports_serialize)

    def _emit(self, op_type: str, name: str | None, *inputs: Any) -> Any:
        return emit(handle_form(op_type, self._reader_ref), self._reader_ref, *inputs, name=name)

    def _handle_of(self, queue: Any) -> Any:
        handle = queue if isinstance(queue, Tensor) else queue.queue_ref
        return handle if self._reader_ref.dtype is dtypes.resource else raw.FakeQueue(handle)

    def read(self, queue: Any, name: str | None = None) -> Any:
        """The next key and record. A new file name is taken from `queue` when a file ends."""
        return self._emit("ReaderRead", name, self._handle_of(queue))

    def read_up_to(self, queue: Any, num_records: Any, name: str | None = None) -> Any:
        return self._emit("ReaderReadUpTo", name, self._handle_of(queue), num_records)

    def num_records_produced(self, name: str | None = None) -> Any:
        return self._emit("ReaderNumRecordsProduced", name)

    def num_work_units_completed(self, name: str | None = None) -> Any:
        return self._emit("ReaderNumWorkUnitsCompleted", name)

    def serialize_state(self, name: str | None = None) -> Any:
        return self._emit("ReaderSerializeState", name)

    def restore_state(self, state: Any, name: str | None = None) -> Any:
        return self._emit("ReaderRestoreState", name, state)

    def reset(self, name: str | None = None) -> Any:
        return self._emit("ReaderReset", name)


class WholeFileReader(ReaderBase):
    def __init__(self, name: str | None = None) -> None:
        super().__init__(raw.WholeFileReaderV2(name=name), supports_serialize=True)


class IdentityReader(ReaderBase):
    def __init__(self, name: str | None = None) -> None:
        super().__init__(raw.IdentityReaderV2(name=name), supports_serialize=True)


class TextLineReader(ReaderBase):
    def __init__(self, skip_header_lines: int | None = None, name: str | None = None) -> None:
        super().__init__(raw.TextLineReaderV2(skip_header_lines=skip_header_lines, name=name))


class TFRecordReader(ReaderBase):
    def __init__(self, name: str | None = None, options: Any = None) -> None:
        compression = TFRecordOptions.get_compression_type_string(options)
        super().__init__(raw.TFRecordReaderV2(compression_type=compression, name=name))


class FixedLengthRecordReader(ReaderBase):
    def __init__(
        self,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        hop_bytes: int | None = None,
        name: str | None = None,
        encoding: str | None = None,
    ) -> None:
        handle = raw.FixedLengthRecordReaderV2(
            record_bytes=record_bytes,
            header_bytes=header_bytes,
            footer_bytes=footer_bytes,
            hop_bytes=hop_bytes,
            encoding=encoding,
            name=name,
        )
        super().__init__(handle)
