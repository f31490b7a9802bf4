"""Datasets that read records from files, and the op that writes them."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Generator, Iterable
from typing import Any

import numpy as np

from tfcompat.formats import filesystem, records, streams
from tfcompat.framework import errors
from tfcompat.framework.call import Call, op_error
from tfcompat.framework.registry import no_gradient, op
from tfcompat.ops.datasets.base import Cursor, Element, Run, dataset_op, positive, scalar
from tfcompat.ops.datasets.iterators import one_pass

_READ = "filenames: string, compression_type: string, buffer_size: int64"


def settle_files(
    k: Call, filenames: np.ndarray, compression: np.ndarray, buffer_size: np.ndarray
) -> tuple[Any, ...]:
    """The size of the buffer changes no record."""
    if filenames.ndim > 1:
        k.fail("`filenames` must be a scalar or a vector.")
    if scalar(k, buffer_size, "buffer_size") < 0:
        k.fail("`buffer_size` must be >= 0")
    return filenames.ravel().tolist(), records.check_compression(scalar(k, compression, "compression_type"))


class FileCursor(Cursor):
    """An error from a file's reader ends that file. One that it yields spoils a single record."""

    settle = staticmethod(settle_files)

    def start(self, paths: list[bytes], compression: str, *options: Any) -> None:
        self._paths, self._compression, self._options = paths[::-1], compression, options
        self._records: Any = None

    def read(self, path: str, compression: str, *options: Any) -> Any:
        """Opens the file, and returns an iterator with a `close`, over bytes, elements or errors."""
        raise NotImplementedError

    def next(self, run: Run) -> Element | None:
        while self._records is not None or self._paths:
            try:
                reader = self._records or self._open_next()
                record = next(reader, None)
            except errors.OpError as error:
                self.close()
                raise op_error(self.op, error.message, type(error)) from None
            if type(record) is bytes:
                return (np.array(record, object),)
            if isinstance(record, errors.OpError):
                raise op_error(self.op, record.message, type(record))
            if record is not None:
                return record
            self.close()
        return None

    def _open_next(self) -> Any:
        try:
            self._records = self.read(
                filesystem.path_text(self._paths[-1]), self._compression, *self._options
            )
        finally:
            # TensorFlow tries a file that does not open again and again, which would hang `ignore_errors`.
            if self._records is not None or self.place.ignores_errors:
                self._paths.pop()
        return self._records

    def close(self) -> None:
        reader, self._records = self._records, None
        with contextlib.suppress(ValueError):  # Another thread is inside it, and will drop it.
            if reader is not None:
                reader.close()


def open_chunks(path: str, compression: str) -> Generator[bytes, None, None]:
    return streams.chunks(filesystem.open_binary(path, "rb", buffering=0), path, compression)


@dataset_op("TFRecordDataset", _READ, structure="")
class Records(FileCursor):
    def read(self, path: str, compression: str, *options: Any) -> Any:
        return records.RecordReader(path, compression)


def _lines(chunks: Iterable[bytes]) -> Generator[bytes, None, None]:
    """TensorFlow drops every carriage return, and keeps a byte-order mark."""
    unfinished: list[bytes] = []
    for chunk in chunks:
        first, *others = chunk.replace(b"\r", b"").split(b"\n")
        unfinished.append(first)
        if others:
            yield b"".join(unfinished)
            yield from others[:-1]
            unfinished = others[-1:]
    if last := b"".join(unfinished):
        yield last


@dataset_op("TextLineDataset", _READ, structure="")
class Lines(FileCursor):
    def read(self, path: str, compression: str, *options: Any) -> Any:
        return _lines(open_chunks(path, compression))


def _settle_fixed(
    k: Call, names: Any, header: Any, record: Any, footer: Any, buffer: Any, compression: Any = None
) -> Any:
    if min(scalar(k, header, "header_bytes"), scalar(k, footer, "footer_bytes")) < 0:
        k.fail("`header_bytes` and `footer_bytes` must be >= 0")
    files = settle_files(k, names, np.array(b"", object) if compression is None else compression, buffer)
    return *files, int(header), positive(k, record, "`record_bytes`"), int(footer)


def _pieces(
    path: str, chunks: Iterable[bytes], header: int, size: int, footer: int
) -> Generator[bytes, None, None]:
    held = bytearray()
    for chunk in chunks:
        held += chunk[header:]
        header = max(0, header - len(chunk))
        count = max(0, len(held) - footer) // size
        whole = bytes(held[: count * size])
        del held[: count * size]
        yield from (whole[start : start + size] for start in range(0, len(whole), size))
    if len(held) > footer:
        message = f"The last record of {path} has {len(held) - footer} bytes in place of {size}."
        raise errors.DataLossError(None, None, message)


_FIXED = (
    "filenames: string, header_bytes: int64, record_bytes: int64, footer_bytes: int64, buffer_size: int64"
)


@dataset_op("FixedLengthRecordDataset", _FIXED, settle=_settle_fixed, structure="")
@dataset_op(
    "FixedLengthRecordDatasetV2", f"{_FIXED}, compression_type: string", settle=_settle_fixed, structure=""
)
class FixedLengthRecords(FileCursor):
    def read(self, path: str, compression: str, *options: Any) -> Any:
        header, size, footer = options
        with filesystem.translated(path) as local:
            body = os.path.getsize(local) - header - footer
        if not compression and (body < 0 or body % size):
            raise errors.InvalidArgumentError(
                None,
                None,
                f"Excluding the header ({header} bytes) and footer ({footer} bytes), "
                f'input file "{path}" has body'
                f" length {body} bytes, which is not an exact multiple of the record length ({size} bytes).",
            )
        return _pieces(path, open_chunks(path, compression), *options)


@op(
    "DatasetToTFRecord",
    "input_dataset: variant, filename: string, compression_type: string ->",
    on="host",
    effect="other",
)
def _write(k: Call, dataset: Any, filename: np.ndarray, compression: np.ndarray) -> None:
    writer = records.RecordWriter(scalar(k, filename, "filename"), scalar(k, compression, "compression_type"))
    with contextlib.closing(writer), one_pass(k, dataset) as (elements, _):
        for (record,) in elements:
            writer.write(record.item())


no_gradient("DatasetToTFRecord")
