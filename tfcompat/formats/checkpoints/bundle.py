"""Reads a tensor bundle: `PREFIX.index`, a table of entries, and the raw bytes in `PREFIX.data-*`."""

from __future__ import annotations

import functools
import io
import itertools
import os
import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from tfcompat.formats import crc
from tfcompat.formats.checkpoints import files, reader, slices, table, wire
from tfcompat.formats.checkpoints.slices import Slice
from tfcompat.formats.checkpoints.wire import CorruptError
from tfcompat.framework import dtypes, errors, protos

VERSION = 1
CHUNK_BYTES = 1 << 19  # Small enough to be still in the processor's cache when its checksum is taken.


def _index_bytes(prefix: str) -> bytes:
    with files.blamed_on(f"{prefix}.index"), open(f"{prefix}.index", "rb") as file:
        return file.read()


def read_index(prefix: str, contents: bytes | None = None) -> tuple[Any, dict[bytes, Any]]:
    """The header, and the entries by key."""
    path, file = f"{prefix}.index", io.BytesIO(_index_bytes(prefix) if contents is None else contents)
    with files.blamed_on(path):
        values = dict(item for _, handle in table.read_index(file) for item in table.read_block(file, handle))
        if b"" not in values:
            raise CorruptError("it has no header")
        header = wire.parse(protos.BundleHeaderProto, values.pop(b""))
        entries = {key: wire.parse(protos.BundleEntryProto, value) for key, value in values.items()}
    if header.endianness != header.LITTLE:
        raise errors.UnimplementedError(None, None, f"{path} was written on a big-endian machine")
    if header.version.min_consumer > VERSION or VERSION in header.version.bad_consumers:
        raise errors.InvalidArgumentError(
            None, None, f"{path} needs a reader of a later bundle format than version {VERSION}"
        )
    return header, entries


def lengths_crc(lengths: Sequence[int]) -> int:
    """String lengths are stored as varints, but checksummed as fixed-width numbers."""
    return crc.crc32c(b"".join(n.to_bytes(4 if n < 1 << 32 else 8, "little") for n in lengths))


def chunks(data: np.ndarray) -> Iterator[np.ndarray]:
    return (data[start : start + CHUNK_BYTES] for start in range(0, len(data), CHUNK_BYTES))


class BundleReader(reader.Reader):
    def __init__(self, prefix: str, index: bytes) -> None:
        self.path = prefix
        self._header, self._entries = read_index(prefix, index)
        with files.blamed_on(f"{prefix}.index"):
            named = {slices.decode_name(k): e for k, e in self._entries.items() if not k.startswith(b"\0")}
            self.tensors = {
                name: reader.describe(name, e.dtype, e.shape, e.slices) for name, e in named.items()
            }
            self._check_no_bytes_are_shared()

    def _check_no_bytes_are_shared(self) -> None:
        """Otherwise a small file could describe a huge tensor, as many slices of the same bytes."""
        spans = sorted((e.shard_id, e.offset, e.size) for e in self._entries.values() if e.size)
        for (shard, offset, size), following in itertools.pairwise(spans):
            if following[:2] < (shard, offset + size):
                raise CorruptError("two tensors claim the same bytes")

    def _locate(self, name: str, part: Slice) -> tuple[str, Any]:
        whole = self._entries[slices.encode_name(name)]
        entry = self._entries.get(part.key(name)) if whole.slices else whole
        dtype = self.tensors[name].dtype
        with files.blamed_on(f"{self.path}.index"):
            if entry is None:
                raise CorruptError(f"a slice of {name} is listed but absent")
            fits = entry.size > part.size if dtype is dtypes.string else entry.size == part.size * dtype.size
            if not fits or entry.offset < 0 or not 0 <= entry.shard_id < self._header.num_shards:
                raise CorruptError(f"the size or place of {name} does not fit its shape and dtype")
        return files.data_file(self.path, entry.shard_id, self._header.num_shards), entry

    def _check_part(self, name: str, part: Slice) -> None:
        path, entry = self._locate(name, part)
        with files.blamed_on(path):
            size = os.path.getsize(path)
        if entry.offset + entry.size > size:
            raise errors.OutOfRangeError(
                None,
                None,
                f"Read less bytes than requested: {path} is cut short. It has {size} bytes, and {name} ends"
                f" at byte {entry.offset + entry.size}",
            )

    def _fill(self, path: str, entry: Any, buffers: Iterable[np.ndarray]) -> int:
        """Reads the entry's bytes into the buffers, and returns their CRC."""
        checksum = 0
        with files.blamed_on(path), open(path, "rb") as file:
            file.seek(entry.offset)
            for buffer in buffers:
                if file.readinto(buffer.data) != len(buffer):
                    raise CorruptError("it shrank while it was being read")
                checksum = crc.crc32c(buffer, checksum)
        return checksum

    def _compare(self, name: str, path: str, entry: Any, checksum: int) -> None:
        if crc.mask(checksum) != entry.crc32c:
            raise errors.DataLossError(
                None,
                None,
                f"Checksum does not match for {name}: {path} is damaged, or belongs to another checkpoint"
                f" than {self.path}.index",
            )

    def _read_part(self, name: str, part: Slice) -> np.ndarray:
        path, entry = self._locate(name, part)
        dtype = self.tensors[name].dtype
        if dtype is dtypes.string:
            return self._read_strings(name, path, entry, part.size).reshape(part.shape)
        value = np.empty(part.shape, dtype.numpy)
        self._compare(name, path, entry, self._fill(path, entry, chunks(value.reshape(-1).view(np.uint8))))
        return value

    def _verify_part(self, name: str, part: Slice) -> None:
        if self.tensors[name].dtype is dtypes.string:
            return super()._verify_part(name, part)
        path, entry = self._locate(name, part)
        scratch = np.empty(min(CHUNK_BYTES, entry.size), np.uint8)
        buffers = (scratch[:left] for left in range(entry.size, 0, -CHUNK_BYTES))
        self._compare(name, path, entry, self._fill(path, entry, buffers))

    def _read_strings(self, name: str, path: str, entry: Any, count: int) -> np.ndarray:
        with files.blamed_on(path), open(path, "rb") as file:
            file.seek(entry.offset)
            data, position, lengths = file.read(entry.size), 0, []
            for _ in range(count):
                length, position = wire.read_varint(data, position)
                lengths.append(length)
            if position + 4 + sum(lengths) != len(data):
                raise CorruptError(f"the lengths of the strings in {name} do not add up")
            checksum = lengths_crc(lengths)
            if struct.unpack_from("<I", data, position)[0] != crc.mask(checksum):
                raise CorruptError(f"the checksum of the lengths of the strings in {name} does not match")
        self._compare(name, path, entry, crc.crc32c(memoryview(data)[position:], checksum))
        ends = itertools.accumulate(lengths, initial=position + 4)
        return np.array([data[start:stop] for start, stop in itertools.pairwise(ends)], object)


# `init_from_checkpoint` opens a checkpoint once for each variable.
# The key is the index itself, so an entry is never stale.
_parsed = functools.lru_cache(maxsize=2)(BundleReader)


def open_bundle(prefix: str) -> BundleReader:
    return _parsed(prefix, _index_bytes(prefix))
