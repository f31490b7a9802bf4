"""The ops that a Saver is made of."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tfcompat.formats.checkpoints import bundle_writer, legacy, slices
from tfcompat.formats.checkpoints.opening import open_checkpoint
from tfcompat.formats.checkpoints.reader import Item
from tfcompat.formats.filesystem import local_path
from tfcompat.framework import errors, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.dtypes import DType
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec

_ON_FILES: dict[str, Any] = {"on": "host", "effect": "other"}


@contextlib.contextmanager
def _reporting(k: Call) -> Iterator[None]:
    """Adds the op and the user's line to an error about a file."""
    try:
        yield
    except errors.OpError as error:
        k.fail(error.message, type(error))


def _texts(strings: np.ndarray) -> list[str]:
    return [slices.decode_name(text) for text in strings.flat]


def _check_lists(path: Spec, lists: Sequence[Spec], count: int) -> None:
    specs.with_rank(path.shape, 0, "the path")
    for strings in lists:
        specs.merge(specs.with_rank(strings.shape, 1, "a list of names or slices"), (count,))


def _items(names: Array, parts: Array, values: list[Array], dtypes: Sequence[DType]) -> list[Item]:
    return [Item(*row) for row in zip(_texts(names), map(slices.parse, _texts(parts)), dtypes, values)]


def _save_shape(path: Spec, *inputs: Any) -> None:
    _check_lists(path, inputs[:-1], len(inputs[-1]))


@op(
    "SaveV2",
    "prefix: string, tensor_names: string, shape_and_slices: string, tensors: dtypes ->",
    "dtypes: list(type)",
    shape=_save_shape,
    **_ON_FILES,
)
def _save_v2(k: Call, prefix: Array, names: Array, parts: Array, values: list[Array], *, dtypes: Any) -> None:
    with _reporting(k):
        bundle_writer.write(local_path(prefix.item()), _items(names, parts, values, dtypes))


@op(
    "SaveSlices",
    "filename: string, tensor_names: string, shapes_and_slices: string, data: T ->",
    "T: list(type)",
    shape=_save_shape,
    **_ON_FILES,
)
def _save_slices(k: Call, path: Array, names: Array, parts: Array, values: list[Array], *, T: Any) -> None:  # noqa: N803
    with _reporting(k):
        legacy.write(local_path(path.item()), _items(names, parts, values, T))


@op(
    "Save",
    "filename: string, tensor_names: string, data: T ->",
    "T: list(type)",
    shape=_save_shape,
    **_ON_FILES,
)
def _save(k: Call, path: Array, names: Array, values: list[Array], *, T: Any) -> None:  # noqa: N803
    _save_slices(k, path, names, np.full(names.shape, b"", object), values, T=T)


def _part_shapes(parts: Spec, count: int) -> list[Shape]:
    if parts.value is None:
        return [None] * count
    try:
        return [part and part.shape for part in map(slices.parse, _texts(parts.value))]
    except errors.InvalidArgumentError as error:
        raise ShapeError(error.message) from None


def _restore_v2_shape(prefix: Spec, names: Spec, parts: Spec, *, dtypes: Any) -> list[Shape]:
    _check_lists(prefix, [names, parts], len(dtypes))
    return _part_shapes(parts, len(dtypes))


@op(
    "RestoreV2",
    "prefix: string, tensor_names: string, shape_and_slices: string -> tensors: dtypes",
    "dtypes: list(type)",
    shape=_restore_v2_shape,
    **_ON_FILES,
)
def _restore_v2(k: Call, prefix: Array, names: Array, parts: Array, *, dtypes: Any) -> list[Array]:
    with _reporting(k):
        reader = open_checkpoint(prefix.item())
        wanted = list(zip(_texts(names), dtypes, map(slices.parse, _texts(parts))))
        for request in wanted:  # A wrong key is reported before the long part starts.
            reader.find(*request)
        return [reader.read_sealed(*request) for request in wanted]


def _restore_shape(*strings: Spec) -> Shape:
    for each in strings:
        specs.with_rank(each.shape, 0)
    return _part_shapes(strings[2], 1)[0] if len(strings) == 3 else None


def _restore(k: Call, pattern: Array, name: Array, part: Array = None, *, dt: DType) -> Array:
    """`preferred_shard` only says which file to try first."""
    return _restore_v2(k, pattern, name, np.array(b"", object) if part is None else part, dtypes=[dt])[0]


for _name, _more in {"Restore": "", "RestoreSlice": ", shape_and_slice: string"}.items():
    op(
        _name,
        f"file_pattern: string, tensor_name: string{_more} -> tensor: dt",
        "dt: type; preferred_shard: int = -1",
        shape=_restore_shape,
        **_ON_FILES,
    )(_restore)


def _merge_shape(sources: Spec, prefix: Spec) -> None:
    specs.with_rank(sources.shape, 1, "checkpoint_prefixes")
    specs.with_rank(prefix.shape, 0, "destination_prefix")


@op(
    "MergeV2Checkpoints",
    "checkpoint_prefixes: string, destination_prefix: string ->",
    "delete_old_dirs: bool = True",
    shape=_merge_shape,
    **_ON_FILES,
)
def _merge(k: Call, sources: Array, prefix: Array, *, delete_old_dirs: bool) -> None:
    with _reporting(k):
        paths = [local_path(source) for source in sources]
        bundle_writer.merge(paths, local_path(prefix.item()), delete_old_dirs)


def _scalars(*inputs: Spec) -> Shape:
    return specs.merge((), *[each.shape for each in inputs])


@op(
    "ShardedFilename",
    "basename: string, shard: int32, num_shards: int32 -> filename: string",
    shape=_scalars,
    on="host",
)
def _sharded_filename(k: Call, basename: Array, shard: Array, shards: Array) -> Array:
    return b"%s-%05d-of-%05d" % (basename.item(), shard.item(), shards.item())


@op("ShardedFilespec", "basename: string, num_shards: int32 -> filename: string", shape=_scalars, on="host")
def _sharded_filespec(k: Call, basename: Array, shards: Array) -> Array:
    return b"%s-?????-of-%05d" % (basename.item(), shards.item())


# TensorFlow 2's savers hold this hint about copying. Our reads never copy.
op("DisableCopyOnRead", "resource: resource ->", effect="read")(lambda k, handle: None)

no_gradient("Save", "SaveSlices", "ShardedFilename", "ShardedFilespec", "Restore", "RestoreSlice")
