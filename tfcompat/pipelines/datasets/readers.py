"""Datasets of the records in files."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import array
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.pipelines.datasets import arguments, transforms
from tfcompat.pipelines.datasets.arguments import optional_param_to_tensor as optional
from tfcompat.pipelines.datasets.dataset import DatasetV2, VariantDataset
from tfcompat.pipelines.datasets.dataset_v1 import DatasetV1

_TEXT = TensorSpec([], dtypes.string)
DEFAULT_BUFFER_BYTES = 256 * 1024


def compression_tensor(compression_type: Any) -> Any:
    return optional("compression_type", compression_type, "", dtypes.string)


def _file_names(filenames: Any) -> DatasetV2:
    if not isinstance(filenames, DatasetV2):
        names = array.reshape(convert(arguments.paths(filenames), dtypes.string), [-1], name="flat_filenames")
        return DatasetV2._make("TensorSliceDataset", [names], spec=_TEXT)
    spec = filenames.element_spec
    if not isinstance(spec, TensorSpec) or spec.dtype is not dtypes.string:
        raise TypeError("`filenames` must be a `tf.data.Dataset` of `tf.string` elements.")
    if not spec.is_compatible_with(_TEXT):
        raise TypeError("`filenames` must be a `tf.data.Dataset` of scalar `tf.string` elements.")
    return filenames


class _Files(VariantDataset):
    def __init__(
        self, op_type: str, filenames: Any, settings: Callable[[], list[Any]], num_parallel_reads: Any
    ) -> None:
        def read(name: Any) -> Any:
            return DatasetV2._make(op_type, name, *settings(), spec=_TEXT)

        self._filenames = names = _file_names(filenames)
        if num_parallel_reads is None:
            records = names.flat_map(read)
        else:
            records = names.apply(transforms.parallel_interleave(read, num_parallel_reads))
        super().__init__(records._variant_tensor, _TEXT, [records])


class _Records(_Files):
    _OP: str

    def __init__(
        self,
        filenames: Any,
        compression_type: Any = None,
        buffer_size: Any = None,
        num_parallel_reads: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(
            self._OP,
            filenames,
            lambda: [
                compression_tensor(compression_type),
                optional("buffer_size", buffer_size, DEFAULT_BUFFER_BYTES),
            ],
            num_parallel_reads,
        )


class TextLineDatasetV2(_Records):
    _OP = "TextLineDataset"


class TFRecordDatasetV2(_Records):
    _OP = "TFRecordDataset"


class FixedLengthRecordDatasetV2(_Files):
    def __init__(
        self,
        filenames: Any,
        record_bytes: Any,
        header_bytes: Any = None,
        footer_bytes: Any = None,
        buffer_size: Any = None,
        compression_type: Any = None,
        num_parallel_reads: Any = None,
        name: str | None = None,
    ) -> None:
        def settings() -> list[Any]:
            return [
                optional("header_bytes", header_bytes),
                arguments.int64(record_bytes, "record_bytes"),
                optional("footer_bytes", footer_bytes),
                optional("buffer_size", buffer_size, DEFAULT_BUFFER_BYTES),
                compression_tensor(compression_type),
            ]

        super().__init__("FixedLengthRecordDatasetV2", filenames, settings, num_parallel_reads)


class TextLineDatasetV1(TextLineDatasetV2, DatasetV1):
    pass


class TFRecordDatasetV1(TFRecordDatasetV2, DatasetV1):
    pass


class FixedLengthRecordDatasetV1(FixedLengthRecordDatasetV2, DatasetV1):
    pass
