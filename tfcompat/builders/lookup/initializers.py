"""What fills a static table: tensors or a text file."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import control
from tfcompat.framework import context, dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.locations import unsupported
from tfcompat.framework.scopes import add_to_collection, get_collection, init_scope, name_scope
from tfcompat.framework.tensor import Tensor
from tfcompat.ops.lookup import access


def tables_initializer(name: str = "init_all_tables") -> Any:
    initializers = get_collection(GraphKeys.TABLE_INITIALIZERS)
    return control.group(*initializers, name=name) if initializers else control.no_op(name=name)


def initialize_all_tables(name: str = "init_all_tables") -> Any:
    return tables_initializer(name)


class TableInitializerBase:
    def __init__(self, key_dtype: Any, value_dtype: Any) -> None:
        self._key_dtype, self._value_dtype = dtypes.as_dtype(key_dtype), dtypes.as_dtype(value_dtype)

    @property
    def key_dtype(self) -> dtypes.DType:
        return self._key_dtype

    @property
    def value_dtype(self) -> dtypes.DType:
        return self._value_dtype

    @property
    def _shared_name(self) -> str:
        """Tables whose initializers give the same name are one table."""
        return ""

    def initialize(self, table: Any) -> Any:
        raise NotImplementedError

    def _check_fits(self, table: Any) -> None:
        for what, ours, theirs in (
            ("key", self.key_dtype, table.key_dtype),
            ("value", self.value_dtype, table.value_dtype),
        ):
            if ours.base_dtype != theirs:
                raise TypeError(f"Invalid {what} dtype, expected {theirs.name} but got {ours.name}.")


def _collected(op: Any) -> Any:
    if not context.executing_eagerly():
        add_to_collection(GraphKeys.TABLE_INITIALIZERS, op)
    return op


class KeyValueTensorInitializer(TableInitializerBase):
    def __init__(
        self, keys: Any, values: Any, key_dtype: Any = None, value_dtype: Any = None, name: str | None = None
    ) -> None:
        with init_scope():
            self._keys = convert(keys, key_dtype and dtypes.as_dtype(key_dtype), "keys")
            self._values = convert(values, value_dtype and dtypes.as_dtype(value_dtype), "values")
        self._name = name or "key_value_init"
        super().__init__(self._keys.dtype, self._values.dtype)

    def initialize(self, table: Any) -> Any:
        self._check_fits(table)
        with name_scope(self._name, values=[table.resource_handle, self._keys, self._values]):
            return _collected(raw.LookupTableImportV2(table.resource_handle, self._keys, self._values))


class TextFileIndex:
    """Stand in for the number of a column."""

    WHOLE_LINE = access.WHOLE_LINE
    LINE_NUMBER = access.LINE_NUMBER


def _check_column(what: str, index: int, dtype: dtypes.DType) -> None:
    if index < TextFileIndex.WHOLE_LINE:
        raise ValueError(f"Invalid {what} index {index}.")
    if index == TextFileIndex.LINE_NUMBER and dtype != dtypes.int64:
        raise ValueError(f"Signature mismatch. Line numbers as {what}s must be int64, got {dtype.name}.")
    if (
        index == TextFileIndex.WHOLE_LINE
        and dtype != dtypes.string
        and not (what == "key" and dtype.is_integer)
    ):
        raise ValueError(f"Signature mismatch. Whole lines as {what}s cannot be {dtype.name}.")


class TextFileInitializer(TableInitializerBase):
    """Makes an entry of each line. A key or a value is a column, the whole line, or the line's number."""

    def __init__(
        self,
        filename: Any,
        key_dtype: Any,
        key_index: int,
        value_dtype: Any,
        value_index: int,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str | None = None,
        value_index_offset: int = 0,
    ) -> None:
        if value_index_offset:
            raise unsupported("`value_index_offset` in TextFileInitializer")
        if not isinstance(filename, Tensor) and not filename:
            raise ValueError(f"Filename required for {name or 'a table'}.")
        super().__init__(key_dtype, value_dtype)
        _check_column("key", key_index, self.key_dtype)
        _check_column("value", value_index, self.value_dtype)
        if vocab_size is not None and vocab_size <= 0:
            raise ValueError(f"Invalid vocab_size {vocab_size}.")
        self._filename, self._key_index, self._value_index = filename, key_index, value_index
        self._vocab_size, self._delimiter, self._name = vocab_size, delimiter, name

    @property
    def _shared_name(self) -> str:
        parts = [
            self._filename,
            *([self._vocab_size] if self._vocab_size else []),
            self._key_index,
            self._value_index,
        ]
        return "_".join(map(str, ["hash_table", *parts]))

    def initialize(self, table: Any) -> Any:
        self._check_fits(table)
        with name_scope(self._name, "text_file_init", [table.resource_handle]):
            path = convert(self._filename, dtypes.string, "asset_filepath")
            op = raw.InitializeTableFromTextFileV2(
                table.resource_handle,
                path,
                key_index=self._key_index,
                value_index=self._value_index,
                vocab_size=self._vocab_size,
                delimiter=self._delimiter,
            )
        if not context.executing_eagerly() and path.op.type == "Const":
            add_to_collection(GraphKeys.ASSET_FILEPATHS, path)
        return _collected(op)


class TextFileStringTableInitializer(TextFileInitializer):
    def __init__(
        self,
        filename: Any,
        key_column_index: int = TextFileIndex.LINE_NUMBER,
        value_column_index: int = TextFileIndex.WHOLE_LINE,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str = "text_file_string_table_init",
    ) -> None:
        super().__init__(
            filename,
            dtypes.int64,
            key_column_index,
            dtypes.string,
            value_column_index,
            vocab_size,
            delimiter,
            name,
        )


class TextFileIdTableInitializer(TextFileInitializer):
    def __init__(
        self,
        filename: Any,
        key_column_index: int = TextFileIndex.WHOLE_LINE,
        value_column_index: int = TextFileIndex.LINE_NUMBER,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str = "text_file_id_table_init",
        key_dtype: Any = dtypes.string,
    ) -> None:
        super().__init__(
            filename,
            key_dtype,
            key_column_index,
            dtypes.int64,
            value_column_index,
            vocab_size,
            delimiter,
            name,
        )
