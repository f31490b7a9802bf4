"""Datasets of the rows of CSV files and of SQLite queries."""

from __future__ import annotations

from typing import Any

from tfcompat.framework import dtypes, errors
from tfcompat.framework.conversion import constant, convert, convert_n_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.pipelines.datasets import arguments, nest, structure
from tfcompat.pipelines.datasets.arguments import optional_param_to_tensor as optional
from tfcompat.pipelines.datasets.dataset import VariantDataset
from tfcompat.pipelines.datasets.dataset_v1 import DatasetV1
from tfcompat.pipelines.datasets.readers import DEFAULT_BUFFER_BYTES, compression_tensor


class CsvDatasetV2(VariantDataset):
    def __init__(
        self,
        filenames: Any,
        record_defaults: Any,
        compression_type: Any = None,
        buffer_size: Any = None,
        header: Any = False,
        field_delim: Any = ",",
        use_quote_delim: Any = True,
        na_value: Any = "",
        select_cols: Any = None,
        exclude_cols: Any = None,
    ) -> None:
        if exclude_cols is not None and len(exclude_cols):
            left_out = set(map(int, exclude_cols))
            count = len(record_defaults) + len(left_out)
            if select_cols is not None or not left_out <= set(range(count)):
                message = f"exclude_cols must be in [0, {count}), and select_cols must not be given with it"
                raise errors.InvalidArgumentError(None, None, message)
            select_cols = [column for column in range(count) if column not in left_out]
        names = convert(arguments.paths(filenames), dtypes.string, "filenames")
        compression = compression_tensor(compression_type)
        given = [constant([], x) if isinstance(x, dtypes.DType) else x for x in record_defaults]
        defaults = convert_n_to_tensor(given, name="record_defaults")
        spec = tuple(TensorSpec([], default.dtype) for default in defaults)
        variant = raw.CSVDataset(
            names,
            compression,
            optional("buffer_size", buffer_size, DEFAULT_BUFFER_BYTES),
            convert(header, dtypes.bool, "header"),
            convert(field_delim, dtypes.string, "field_delim"),
            convert(use_quote_delim, dtypes.bool, "use_quote_delim"),
            convert(na_value, dtypes.string, "na_value"),
            optional("select_cols", select_cols, []),
            defaults,
            output_shapes=structure.get_flat_tensor_shapes(spec),
        )
        super().__init__(variant, spec)


class SqlDatasetV2(VariantDataset):
    def __init__(self, driver_name: Any, data_source_name: Any, query: Any, output_types: Any) -> None:
        spec = nest.map_structure(lambda dtype: TensorSpec([], dtype), output_types)
        texts = {
            "driver_name": driver_name,
            "data_source_name": arguments.paths(data_source_name),
            "query": query,
        }
        inputs = [convert(text, dtypes.string, name) for name, text in texts.items()]
        super().__init__(raw.SqlDataset(*inputs, **structure.attrs(spec)), spec)


class CsvDatasetV1(CsvDatasetV2, DatasetV1):
    pass


class SqlDatasetV1(SqlDatasetV2, DatasetV1):
    pass
