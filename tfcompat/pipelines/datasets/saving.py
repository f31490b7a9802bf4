"""`Dataset.save` and `Dataset.load`, in TensorFlow's layout.

dataset_spec.pb                          the structure of an element
snapshot.metadata                        names the run that finished last
RUN/NNNNNNNN.shard/NNNNNNNN.snapshot     a record for each tensor of each element
"""

from __future__ import annotations

import contextlib
import os
import re
import secrets
import time
from collections.abc import Callable
from typing import Any

from google.protobuf.message import DecodeError

from tfcompat.formats import file_io, filesystem, records
from tfcompat.framework import context, dtypes, errors, protos
from tfcompat.framework.conversion import constant
from tfcompat.framework.emit import raw
from tfcompat.framework.locations import unsupported
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.pipelines import structured_values
from tfcompat.pipelines.datasets import additions, nest, structure
from tfcompat.pipelines.datasets.dataset import DatasetV2
from tfcompat.pipelines.datasets.readers import TFRecordDatasetV2

_SPEC, _METADATA, _VERSION = "dataset_spec.pb", "snapshot.metadata", 2


def _checked(spec: Any, compression: str | None) -> str:
    if not all(isinstance(x, TensorSpec) and x.dtype != dtypes.variant for x in nest.flatten(spec)):
        raise unsupported(f"a saved dataset whose elements are not dense tensors: {spec}")
    if compression not in (None, "", "NONE", "GZIP"):
        raise unsupported(f"a saved dataset with compression={compression!r}; use 'GZIP'")
    return "GZIP" if compression == "GZIP" else ""


def _write_shards(dataset: Any, folder: str, compression: str, shard_func: Any) -> int:
    """Returns the number of elements."""

    def with_shard(*parts: Any) -> tuple[Any, ...]:
        return 0 if shard_func is None else shard_func(*parts), *map(raw.SerializeTensor, nest.flatten(parts))

    count, writers = 0, dict[int, records.RecordWriter]()
    with contextlib.ExitStack() as stack:
        for number, *tensors in dataset.map(with_shard):
            if (shard := int(number)) not in writers:
                place = os.path.join(folder, f"{shard:08d}.shard")
                file_io.recursive_create_dir(place)
                writers[shard] = records.RecordWriter(os.path.join(place, "00000000.snapshot"), compression)
                stack.callback(writers[shard].close)
            for tensor in tensors:
                writers[shard].write(tensor.numpy())
            count += 1
    return count


def save(
    dataset: Any, path: Any, compression: Any = None, shard_func: Any = None, checkpoint_args: Any = None
) -> None:
    """What was saved at `path` before stays readable until the new copy is whole."""
    if not context.executing_eagerly() or checkpoint_args:
        raise unsupported("saving a dataset in a graph, or with `checkpoint_args`")
    path, run = filesystem.path_text(path), str(secrets.randbits(63))
    compression = _checked(dataset.element_spec, compression)
    file_io.recursive_create_dir(folder := os.path.join(path, run))
    try:
        count = _write_shards(dataset, folder, compression, shard_func)
    except BaseException:
        file_io.delete_recursively(folder)
        raise
    metadata = protos.SnapshotMetadataRecord(
        run_id=run,
        creation_timestamp=time.time_ns() // 1000,
        version=_VERSION,
        dtype=[dtype.as_datatype_enum for dtype in dataset._flat_types],
        num_elements=count,
        finalized=True,
    )
    for name, proto in {
        _SPEC: structured_values.encode_structure(dataset.element_spec),
        _METADATA: metadata,
    }.items():
        file_io.atomic_write_string_to_file(os.path.join(path, name), proto.SerializeToString())


def _read(kind: Any, path: str) -> Any:
    try:
        return kind.FromString(file_io.read_file_to_string(path, binary_mode=True))
    except DecodeError as error:
        raise errors.DataLossError(None, None, f"{path} is corrupt: {error}") from None


def load(
    path: Any,
    element_spec: Any = None,
    compression: Any = None,
    reader_func: Callable[[Any], Any] | None = None,
) -> Any:
    path = filesystem.path_text(path)
    metadata = _read(protos.SnapshotMetadataRecord, os.path.join(path, _METADATA))
    if not (metadata.finalized and metadata.run_id.isdecimal() and metadata.version == _VERSION):
        raise errors.DataLossError(None, None, f"{path} holds no finished dataset of version {_VERSION}")
    spec = element_spec
    if spec is None:
        spec = structured_values.decode_proto(_read(protos.StructuredValue, os.path.join(path, _SPEC)))
    compression, kinds = _checked(spec, compression), structure.get_flat_tensor_types(spec)
    if [dtype.as_datatype_enum for dtype in kinds] != list(metadata.dtype):
        raise errors.InvalidArgumentError(
            None, None, f"The dataset in {path} does not have the types of {spec}"
        )

    def parsed(texts: Any) -> Any:
        flat = [raw.ParseTensor(texts[i], out_type=dtype) for i, dtype in enumerate(kinds)]
        return structure.from_tensor_list(spec, flat)

    def shard(folder: Any) -> Any:
        files = raw.MatchingFiles(folder + "/*.snapshot")
        return TFRecordDatasetV2(files, compression).batch(len(kinds), drop_remainder=True).map(parsed)

    run = os.path.join(path, metadata.run_id)
    folders = [os.path.join(run, name) for name in sorted(file_io.list_directory(run))]
    patterns = [re.sub(r"([\\*?\[])", r"[\1]", folder.rstrip("/")) for folder in folders]
    shards = DatasetV2.from_tensor_slices(constant(patterns, dtypes.string)).map(shard)
    if reader_func is not None:
        return reader_func(shards)
    whole = shards.interleave(lambda each: each, cycle_length=os.cpu_count() or 1)
    return whole.apply(additions.assert_cardinality(metadata.num_elements))
