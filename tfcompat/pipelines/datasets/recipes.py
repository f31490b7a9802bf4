"""make_csv_dataset: from a pattern of CSV files to batches of named columns."""

from __future__ import annotations

import codecs
import collections
import contextlib
import csv
import functools
import gzip
import io
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tfcompat.formats import filesystem
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import constant
from tfcompat.framework.locations import unsupported
from tfcompat.pipelines.datasets import transforms
from tfcompat.pipelines.datasets.dataset import DatasetV2
from tfcompat.pipelines.datasets.dataset_v1 import DatasetV1Adapter
from tfcompat.pipelines.datasets.tables import CsvDatasetV2

# From the narrowest to the widest. A column gets the first that holds all its sampled values.
_INFERRED = (dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64, dtypes.string)


def as_v1(make: Callable[..., DatasetV2]) -> Callable[..., Any]:
    return functools.wraps(make)(lambda *args, **kwargs: DatasetV1Adapter(make(*args, **kwargs)))


def file_names(file_pattern: Any, shuffle: bool) -> list[str]:
    if isinstance(file_pattern, list) and not file_pattern:
        raise ValueError("File pattern is empty.")
    patterns = file_pattern if isinstance(file_pattern, list) else [file_pattern]
    names = [name for pattern in patterns for name in filesystem.matching_files(pattern)]
    if not names:
        raise ValueError(f"No files match {file_pattern}.")
    return names if shuffle else sorted(names)


def shuffled_epochs(dataset: Any, num_epochs: Any, shuffle: bool, buffer_size: Any, seed: Any) -> Any:
    dataset = dataset.shuffle(buffer_size, seed) if shuffle else dataset
    return dataset if num_epochs == 1 else dataset.repeat(num_epochs)


def _rows(name: str, compression: Any, delimiter: str, use_quotes: bool) -> Iterator[list[str]]:
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(filesystem.open_binary(name))
        file = stack.enter_context(gzip.open(file)) if compression else file
        text = io.TextIOWrapper(file, "utf-8", "surrogateescape", newline="")
        yield from csv.reader(
            text, delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if use_quotes else csv.QUOTE_NONE
        )


def _header(names: Sequence[str], rows_of: Callable[[str], Iterator[list[str]]]) -> list[str]:
    headers = [next(rows_of(name), None) for name in names]
    for name, header in zip(names, headers, strict=True):
        if header is None:
            raise ValueError(f"Received StopIteration when reading the header line of {name}. Empty file?")
        if header != headers[0]:
            raise ValueError(f"Files have different column names in the header row: {names[0]} and {name}.")
    return headers[0] or []


def _column_numbers(selected: Sequence[Any], names: Sequence[str]) -> list[int]:
    numbers = []
    for column in selected:
        if column not in (range(len(names)) if isinstance(column, int) else names):
            raise ValueError(
                f"The column {column!r} in select_columns is not one of the {len(names)} columns {names}."
            )
        numbers.append(column if isinstance(column, int) else names.index(column))
    if len(set(numbers)) < len(numbers):
        raise ValueError("select_columns contains duplicate columns")
    return sorted(numbers)


def _fits(text: str, dtype: dtypes.DType) -> bool:
    try:
        if dtype.is_integer:
            return bool(dtype.min <= int(text) <= dtype.max)
        with np.errstate(over="ignore"):
            return dtype is dtypes.string or bool(np.array(float(text), dtype.numpy) < np.inf)
    except ValueError:
        return False


def _inferred_defaults(
    rows: Iterator[list[str]], width: int, columns: Sequence[int], missing: str
) -> list[Any]:
    ranks: dict[int, int] = {}
    for row in rows:
        if len(row) != width:
            raise ValueError(
                f"Problem inferring types: CSV row has {len(row)} fields, and there are {width} columns."
            )
        for column in columns:
            if row[column] not in ("", missing):
                wider = range(ranks.get(column, 0), len(_INFERRED))
                ranks[column] = next(rank for rank in wider if _fits(row[column], _INFERRED[rank]))
    types = [_INFERRED[ranks.get(column, -1)] for column in columns]
    return [constant(["" if dtype is dtypes.string else 0], dtype) for dtype in types]


def make_csv_dataset_v2(
    file_pattern: Any,
    batch_size: Any,
    column_names: Any = None,
    column_defaults: Any = None,
    label_name: Any = None,
    select_columns: Any = None,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    header: bool = True,
    num_epochs: Any = None,
    shuffle: bool = True,
    shuffle_buffer_size: Any = 10000,
    shuffle_seed: Any = None,
    prefetch_buffer_size: Any = None,
    num_parallel_reads: Any = None,
    sloppy: bool = False,
    num_rows_for_inference: Any = 100,
    compression_type: Any = None,
    ignore_errors: bool = False,
    encoding: str = "utf-8",
) -> Any:
    if codecs.lookup(encoding).name not in ("utf-8", "ascii"):
        raise unsupported(f"`encoding={encoding!r}` in make_csv_dataset")
    names = file_names(file_pattern, False)
    files = DatasetV2.from_tensor_slices(names)
    files = files.shuffle(len(names), shuffle_seed) if shuffle else files
    if (column_names is None or column_defaults is None) and compression_type not in (None, "", "GZIP"):
        raise ValueError(f"compression_type ({compression_type}) is not supported for probing columns.")
    rows_of = functools.partial(
        _rows, compression=compression_type, delimiter=field_delim, use_quotes=use_quote_delim
    )
    if column_names is None and not header:
        raise ValueError("Cannot infer column names without a header line.")
    column_names = _header(names, rows_of) if column_names is None else list(column_names)
    if len(set(column_names)) < len(column_names):
        raise ValueError("Cannot have duplicate column names.")
    selected = None if select_columns is None else _column_numbers(select_columns, column_names)
    columns = range(len(column_names)) if selected is None else selected
    if column_defaults is None:
        rows = itertools.chain.from_iterable(
            itertools.islice(rows_of(name), int(header), None) for name in names
        )
        column_defaults = _inferred_defaults(
            itertools.islice(rows, num_rows_for_inference), len(column_names), columns, na_value
        )
    else:
        column_defaults = [constant([], x) if isinstance(x, dtypes.DType) else x for x in column_defaults]
    if selected is not None and len(column_defaults) != len(selected):
        raise ValueError("If specified, column_defaults and select_columns must have same length.")
    keys = [column_names[column] for column in columns]
    if label_name is not None and label_name not in keys:
        raise ValueError("`label_name` provided must be one of the columns.")

    def read(name: Any) -> Any:
        dataset = CsvDatasetV2(
            name,
            column_defaults,
            compression_type,
            None,
            header,
            field_delim,
            use_quote_delim,
            na_value,
            selected,
        )
        return dataset.apply(transforms.ignore_errors()) if ignore_errors else dataset

    def named(*values: Any) -> Any:
        features = collections.OrderedDict(zip(keys, values, strict=False))
        return features if label_name is None else (features, features.pop(label_name))

    reads = 1 if num_parallel_reads is None else num_parallel_reads
    dataset = files.apply(transforms.parallel_interleave(read, reads, sloppy=sloppy))
    dataset = shuffled_epochs(dataset, num_epochs, shuffle, shuffle_buffer_size, shuffle_seed)
    return (
        dataset.batch(batch_size, drop_remainder=num_epochs is None).map(named).prefetch(prefetch_buffer_size)
    )


make_csv_dataset_v1 = as_v1(make_csv_dataset_v2)
