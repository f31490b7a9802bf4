"""LevelDB's table file: sorted keys in checksummed blocks, then an index of the blocks and a footer."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from tfcompat.formats import crc
from tfcompat.formats.checkpoints.wire import CorruptError, read_varint, take, varint

_MAGIC = struct.pack("<Q", 0xDB4775248B80FB57)
_FOOTER_BYTES, _TRAILER_BYTES = 48, 5
_BLOCK_BYTES, _KEYS_PER_RESTART = 256 * 1024, 16
_PLAIN, _SNAPPY = 0, 1

Handle = tuple[int, int]  # A block's offset and size.


class _Block:
    def __init__(self, keys_per_restart: int) -> None:
        self.data, self.last_key = bytearray(), b""
        self._restarts, self._count, self._interval = [0], 0, keys_per_restart

    def add(self, key: bytes, value: bytes) -> None:
        shared = 0
        if self._count % self._interval:
            shared = len(os.path.commonprefix([self.last_key, key]))
        elif self._count:
            self._restarts.append(len(self.data))
        self.data += varint(shared) + varint(len(key) - shared) + varint(len(value)) + key[shared:]
        self.data += value
        self.last_key, self._count = key, self._count + 1

    @property
    def size(self) -> int:
        return len(self.data) + 4 * len(self._restarts) + 4

    def write(self, file: BinaryIO) -> bytes:
        """Returns the encoded handle."""
        handle = varint(file.tell()) + varint(self.size)
        self.data += struct.pack(
            f"<{len(self._restarts) + 1}IB", *self._restarts, len(self._restarts), _PLAIN
        )
        file.write(self.data)
        file.write(struct.pack("<I", crc.masked_crc32c(self.data)))
        return handle


def _short_key_from(key: bytes, limit: bytes | None) -> bytes:
    """The key under which the index lists a block: not below the block's last, and below the next block's."""
    if limit is None:
        at = len(key) - len(key.lstrip(b"\xff"))
        fits = at < len(key)
    else:
        at = len(os.path.commonprefix([key, limit]))
        fits = at < len(key) and key[at] + 1 < limit[at]
    return key[:at] + bytes([key[at] + 1]) if fits else key


def write(file: BinaryIO, sorted_items: Iterable[tuple[bytes, bytes]]) -> None:
    index, block = _Block(1), _Block(_KEYS_PER_RESTART)
    for key, value in sorted_items:
        if block.size >= _BLOCK_BYTES:
            index.add(_short_key_from(block.last_key, key), block.write(file))
            block = _Block(_KEYS_PER_RESTART)
        block.add(key, value)
    if block.data:
        index.add(_short_key_from(block.last_key, None), block.write(file))
    handles = _Block(1).write(file) + index.write(file)  # The first block would list filters.
    file.write(handles.ljust(_FOOTER_BYTES - len(_MAGIC), b"\0") + _MAGIC)


def _read_handle(data: bytes | memoryview, position: int = 0) -> tuple[Handle, int]:
    offset, position = read_varint(data, position)
    size, position = read_varint(data, position)
    return (offset, size), position


def _unsnappy(data: memoryview) -> memoryview:
    size, position = read_varint(data, 0)
    result = bytearray()
    while position < len(data):
        tag, position = data[position], position + 1
        kind, length = tag & 3, (tag >> 2) + 1
        width = max(length - 60, 0) if kind == 0 else 1 << (kind - 1)
        extra, position = take(data, position, width)
        number = int.from_bytes(extra, "little")
        if kind == 0:
            literal, position = take(data, position, number + 1 if width else length)
            result += literal
            continue
        if kind == 1:
            length, number = (tag >> 2 & 7) + 4, number | (tag >> 5) << 8
        if not 0 < number <= len(result):
            raise CorruptError("a compressed block points before its start")
        start = len(result) - number
        result += (result[start : start + length] * -(-length // number))[:length]
    if len(result) != size:
        raise CorruptError("a compressed block has the wrong length")
    return memoryview(result)


def read_block(file: BinaryIO, handle: Handle) -> Iterator[tuple[bytes, memoryview]]:
    offset, size = handle
    if offset + size + _TRAILER_BYTES > file.seek(0, os.SEEK_END):
        raise CorruptError("a block lies past the end of the file")
    file.seek(offset)
    stored = memoryview(file.read(size + _TRAILER_BYTES))
    if crc.masked_crc32c(stored[:-4]) != int.from_bytes(stored[-4:], "little"):
        raise CorruptError("block checksum mismatch")
    if stored[size] not in (_PLAIN, _SNAPPY):
        raise CorruptError(f"a block has the unknown compression {stored[size]}")
    block = stored[:size] if stored[size] == _PLAIN else _unsnappy(stored[:size])
    end = len(block) - 4 - 4 * int.from_bytes(block[-4:], "little")
    if end < 0:
        raise CorruptError("a block is too short for its list of restarts")
    block, position, key = block[:end], 0, b""
    while position < end:
        shared, position = read_varint(block, position)
        unshared, position = read_varint(block, position)
        value_size, position = read_varint(block, position)
        if shared > len(key):
            raise CorruptError("a key shares more than the key before it holds")
        ending, position = take(block, position, unshared)
        value, position = take(block, position, value_size)
        key = key[:shared] + ending
        yield key, value


def read_index(file: BinaryIO) -> list[tuple[bytes, Handle]]:
    """For each block of data, in order, a key that none in it exceeds and its handle."""
    size = file.seek(0, os.SEEK_END)
    if size < _FOOTER_BYTES:
        raise CorruptError("file is too short to be an sstable")
    file.seek(size - _FOOTER_BYTES)
    footer = file.read(_FOOTER_BYTES)
    if not footer.endswith(_MAGIC):
        raise CorruptError("not an sstable (bad magic number), so it is cut short or is another kind of file")
    handle, _ = _read_handle(footer, _read_handle(footer)[1])
    blocks = [(key, _read_handle(value)[0]) for key, value in read_block(file, handle)]
    if sum(block_size for _, (_, block_size) in blocks) > size:
        raise CorruptError("its blocks overlap")
    return blocks
