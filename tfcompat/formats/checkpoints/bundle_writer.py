"""Writes and merges tensor bundles so that, at every moment, the prefix names a whole checkpoint."""

from __future__ import annotations

import contextlib
import os
import shutil
import struct
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np

from tfcompat.formats import crc, filesystem
from tfcompat.formats.checkpoints import bundle, files, slices, table, wire
from tfcompat.formats.checkpoints.reader import Item, check_item
from tfcompat.framework import dtypes, errors, protos

Entries = dict[bytes, Any]


def _entry(item: Item, shape: Sequence[int]) -> Any:
    dims = [{"size": size} for size in shape]
    return protos.BundleEntryProto(dtype=item.dtype.as_datatype_enum, shape=protos.TensorShapeProto(dim=dims))


def _add(entries: Entries, key: bytes, entry: Any) -> None:
    """Entries that list slices of the same tensor are joined. Any other key may appear only once."""
    known: Any = entries.setdefault(key, entry)
    if known is entry:
        return
    if not (known.slices and entry.slices and (known.dtype, known.shape) == (entry.dtype, entry.shape)):
        raise errors.InvalidArgumentError(None, None, f"Adding duplicate key: {slices.decode_name(key)!r}")
    known.slices.extend(entry.slices)


def _write_value(file: BinaryIO, item: Item) -> int:
    """Returns the CRC."""
    if item.dtype is dtypes.string:
        lengths = [len(text) for text in item.value.flat]
        checksum = bundle.lengths_crc(lengths)
        file.write(b"".join(map(wire.varint, lengths)))
        pieces: Any = [struct.pack("<I", crc.mask(checksum)), b"".join(item.value.flat)]
    else:
        checksum, pieces = 0, bundle.chunks(np.ascontiguousarray(item.value).reshape(-1).view(np.uint8))
    for piece in pieces:
        checksum = crc.crc32c(piece, checksum)
        file.write(piece)
    return checksum


def _write_index(path: str, entries: Entries, shards: int) -> None:
    header = protos.BundleHeaderProto(num_shards=shards, version={"producer": bundle.VERSION})
    items = sorted({**entries, b"": header}.items())
    with open(path, "wb") as file:
        table.write(file, ((key, message.SerializeToString()) for key, message in items))


def _shards_in_use(prefix: str) -> int | None:
    try:
        return bundle.read_index(prefix)[0].num_shards
    except errors.OpError:
        return None


def _second_name(source: str, target: str) -> None:
    files.remove(target)
    try:
        os.link(source, target)
    except OSError:  # The file system has no hard links.
        with files.temporary(target) as name:
            shutil.copyfile(source, name)
            os.replace(name, target)


def _publish(prefix: str, entries: Entries, data: Sequence[str]) -> None:
    """Makes the complete files `data` the checkpoint at `prefix`. Only renaming an index changes what loads.

    The names of data files follow from the count of shards in the index. If the old index uses the names
    that we need, a passing index that claims one shard more points at the new data while they change hands.
    """
    index, shards = f"{prefix}.index", len(data)
    final = [files.data_file(prefix, shard, shards) for shard in range(shards)]
    in_use = _shards_in_use(prefix)
    with files.temporary(index) as new_index, files.temporary(index) as passing_index:
        _write_index(new_index, entries, shards)
        if in_use == shards:
            _write_index(passing_index, entries, shards + 1)
            passing = [files.data_file(prefix, shard, shards + 1) for shard in range(shards)]
            try:
                for source, target in zip(data, passing):
                    _second_name(source, target)
            except BaseException:
                for target in passing:
                    files.remove(target)
                raise
            os.replace(passing_index, index)
        for source, target in zip(data, final):
            os.replace(source, target)
        os.replace(new_index, index)
    if in_use is not None:
        for path in files.with_ending(prefix, files.DATA_PATTERN):
            if not path.endswith(f"-of-{shards:05d}"):
                files.remove(path)


def write(prefix: str, items: Sequence[Item]) -> None:
    entries: Entries = {}
    own = []
    for item in items:
        check_item(item)
        key = slices.encode_name(item.name)
        if not key or key.startswith(b"\0"):
            raise errors.InvalidArgumentError(None, None, f"A tensor cannot be saved as {item.name!r}")
        if item.part is not None and item.part.shape != item.part.full_shape:
            whole = _entry(item, item.part.full_shape)
            whole.slices.append(item.part.to_proto())
            _add(entries, key, whole)
            key = item.part.key(item.name)
        own.append(_entry(item, item.value.shape))
        _add(entries, key, own[-1])
    filesystem.make_directories(os.path.dirname(prefix))
    with files.temporary(files.data_file(prefix, 0, 1)) as name:
        with open(name, "wb") as file:
            for item, entry in zip(items, own):
                entry.offset = file.tell()
                entry.crc32c = crc.mask(_write_value(file, item))
                entry.size = file.tell() - entry.offset
        _publish(prefix, entries, [name])


def merge(sources: Sequence[str], prefix: str, delete_old_dirs: bool) -> None:
    """Moves the data files of several bundles under one index."""
    entries: Entries = {}
    data: list[str] = []
    for source in sources:
        header, found = bundle.read_index(source)
        for key, entry in found.items():
            if not entry.slices:
                entry.shard_id += len(data)
            _add(entries, key, entry)
        for shard in range(header.num_shards):
            data.append(files.data_file(source, shard, header.num_shards))
            with files.blamed_on(data[-1]):
                os.stat(data[-1])
    filesystem.make_directories(os.path.dirname(prefix))
    _publish(prefix, entries, data)
    for source in sources:
        if os.path.abspath(source) != os.path.abspath(prefix):
            files.remove(f"{source}.index")
        if delete_old_dirs:
            with contextlib.suppress(OSError):  # Only an empty folder goes.
                os.rmdir(os.path.dirname(source))
