"""Datasets of the rows of CSV files and of SQLite queries."""

from __future__ import annotations

import itertools
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from tfcompat.formats import csv_records, filesystem
from tfcompat.framework import dtypes, errors
from tfcompat.framework.call import Call
from tfcompat.ops.datasets.base import Cursor, Element, Run, dataset_op, positive, scalar
from tfcompat.ops.datasets.files import FileCursor, open_chunks, settle_files
from tfcompat.ops.strings.conversions import parse_number

_CSV_TYPES = (dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64, dtypes.string)


def _settle_csv(
    k: Call,
    names: Any,
    compression: Any,
    buffer_size: Any,
    header: Any,
    delimiter: Any,
    use_quotes: Any,
    missing: Any,
    selected: np.ndarray,
    defaults: list[np.ndarray],
) -> tuple[Any, ...]:
    positive(k, buffer_size, "buffer_size")
    if len(scalar(k, delimiter, "field_delim")) != 1:
        k.fail("field_delim should be only 1 char")
    for position, (default, dtype) in enumerate(zip(defaults, k.op.attrs["output_types"], strict=True)):
        if default.ndim > 1 or default.size > 1:
            k.fail(f"There should only be 1 default per field but field {position} has {default.size}")
        if dtype not in _CSV_TYPES:
            k.fail(f"csv: data type {dtype.name} not supported in field {position}")
    columns = selected.ravel().tolist()
    if columns and len(columns) != len(defaults):
        k.fail("select_cols should match output size")
    if any(a >= b for a, b in itertools.pairwise(columns)):
        k.fail("select_cols should be strictly increasing indices")
    if columns and columns[0] < 0:
        k.fail("select_cols should be non-negative indices")
    options = scalar(k, header, "header"), delimiter.item(), scalar(k, use_quotes, "use_quote_delim")
    kept = [default.copy() for default in defaults]
    return (
        *settle_files(k, names, compression, buffer_size),
        *options,
        scalar(k, missing, "na_value"),
        columns,
        kept,
    )


def _field(position: int, text: bytes, missing: bytes, default: np.ndarray) -> np.ndarray:
    if not text or text == missing:
        if not default.size:
            raise ValueError(f"Field {position} is required but missing in record!")
        return default.reshape(())
    value = text if default.dtype == object else parse_number(text, default.dtype)
    if value is None:
        kind = {"float32": "float", "float64": "double"}.get(default.dtype.name, default.dtype.name)
        raise ValueError(
            f"Field {position} in record is not a valid {kind}: {text[:80].decode(errors='replace')}"
        )
    return np.array(value, default.dtype)


@dataset_op(
    "CSVDataset",
    """filenames: string, compression_type: string, buffer_size: int64, header: bool, field_delim: string,
    use_quote_delim: bool, na_value: string, select_cols: int64, record_defaults: output_types""",
    settle=_settle_csv,
)
class Csv(FileCursor):
    def read(self, path: str, compression: str, *options: Any) -> Any:
        header, delimiter, use_quotes, *rest = options
        return self._rows(
            path, csv_records.records(open_chunks(path, compression), delimiter, use_quotes), header, *rest
        )

    def _rows(
        self,
        path: str,
        records: Iterator[Any],
        header: bool,
        missing: bytes,
        columns: list[int],
        defaults: list[Any],
    ) -> Generator[Any, None, None]:
        if header and isinstance(next(records, "no header"), str):
            raise errors.InvalidArgumentError(None, None, f"Can't read header of file {path}")
        for number, fields in enumerate(records, 1 + header):
            try:
                if isinstance(fields, str):
                    raise ValueError(fields)
                fields = [fields[i] for i in columns if i < len(fields)] if columns else fields
                if len(fields) != len(defaults):
                    raise ValueError(f"Expect {len(defaults)} fields but have {len(fields)} in record")
                result: Any = tuple(
                    map(_field, itertools.count(), fields, itertools.repeat(missing), defaults)
                )
            except ValueError as error:
                result = errors.InvalidArgumentError(None, None, f"{error} (row {number} of {path})")
            yield result


def _settle_sql(k: Call, driver: np.ndarray, source: np.ndarray, query: np.ndarray) -> tuple[Any, ...]:
    if scalar(k, driver, "driver_name") != b"sqlite":
        k.fail(f"The driver {driver.item().decode()!r} is not supported by SqlDataset; only 'sqlite' is.")
    return filesystem.local_path(scalar(k, source, "data_source_name")), scalar(k, query, "query").decode()


def _cell(value: Any, dtype: dtypes.DType) -> np.ndarray:
    if dtype is dtypes.string:
        return np.array(
            value if isinstance(value, bytes) else b"" if value is None else str(value).encode(), object
        )
    if isinstance(value, str | bytes):
        raise ValueError(f"the text {value!r:.80} is in a column of type {dtype.name}")
    return np.array(value or 0).astype(dtype.numpy)


@dataset_op("SqlDataset", "driver_name: string, data_source_name: string, query: string", settle=_settle_sql)
class Sql(Cursor):
    def start(self, path: str, query: str) -> None:
        self._path, self._query = path, query
        self._rows: Any = None

    def next(self, run: Run) -> Element | None:
        import sqlite3

        types = self.op.attrs["output_types"]
        try:
            if self._rows is None:
                self._rows = iter(())  # A query that fails has no rows.
                self._rows = sqlite3.connect(self._path, check_same_thread=False).execute(self._query)
            row = next(self._rows, None)
            if row is not None and len(row) != len(types):
                raise ValueError(f"the query gives {len(row)} columns, and output_types has {len(types)}.")
            return row and tuple(map(_cell, row, types))
        except (sqlite3.Error, ValueError) as error:
            kind = errors.InvalidArgumentError if isinstance(error, ValueError) else errors.UnknownError
            self.fail(f"{self._path}: {error}", kind)

    def close(self) -> None:
        rows, self._rows = self._rows, iter(())
        if hasattr(rows, "connection"):
            rows.connection.close()
