"""The ops that make, fill and read tables."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.framework import errors, specs
from tfcompat.framework.call import Array, Call, Handle
from tfcompat.framework.dtypes import DType
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.lookup.tables import DenseTable, StaticTable, Table
from tfcompat.ops.strings.conversions import parse_number
from tfcompat.ops.strings.files import lines_of
from tfcompat.ops.strings.tools import as_bytes, host_op, packed, scalars, shown

WHOLE_LINE, LINE_NUMBER = -2, -1
_TABLE = (
    "container: string = ''; shared_name: string = ''; use_node_name_sharing: bool = False;"
    " key_dtype: type; value_dtype: type"
)
_VALUE_SHAPE = "; value_shape: shape = ()"
_PAIRS = "table_handle: resource, keys: Tin, values: Tout -> "
_TYPES = "Tin: type; Tout: type"


def _cell(node: Any) -> tuple[str, str]:
    return node.attrs["container"], node.attrs["shared_name"] or node.name


def _check_types(k: Call, table: Table, key_dtype: DType | None, value_dtype: DType | None) -> None:
    for what, held, given in (("Key", table.key_dtype, key_dtype), ("Value", table.value_dtype, value_dtype)):
        if given is not None and given != held:
            k.fail(f"{what} must be type {held.name} but got {given.name}")


def _opened(k: Call, kind: type[Table], make: Callable[[], Table]) -> Handle:
    """The handle of the op's table, which is made on first use."""
    table = k.peek(k.own.key)
    if table is None:
        k.write(k.own, make())
    elif type(table) is not kind:
        k.fail(f"The name {k.own.key[1]} is in use for another kind of resource")
    else:
        _check_types(k, table, k.op.attrs["key_dtype"], k.op.attrs["value_dtype"])
    return Handle(k.own.key)


def _table(
    k: Call, handle: Handle, key_dtype: DType | None = None, value_dtype: DType | None = None
) -> Table:
    table = k.peek(handle.key)
    if not isinstance(table, Table):
        k.fail(f"The table {handle.key[1]} does not exist.", errors.NotFoundError)
    _check_types(k, table, key_dtype, value_dtype)
    return table


def _table_op(name: str, inputs: str = "", attrs: str = "") -> Any:
    return host_op(
        name, f"{inputs} -> table_handle: resource", _TABLE + attrs, specs.scalar, cell=_cell, effect="other"
    )


@_table_op("HashTableV2")
def _static(k: Call, *, key_dtype: DType, value_dtype: DType) -> Handle:
    return _opened(k, StaticTable, lambda: StaticTable(key_dtype, value_dtype))


@_table_op("MutableHashTableV2")
def _mutable(k: Call, *, key_dtype: DType, value_dtype: DType) -> Handle:
    return _opened(k, Table, lambda: Table(key_dtype, value_dtype))


@_table_op("MutableHashTableOfTensorsV2", attrs=_VALUE_SHAPE)
def _of_vectors(k: Call, *, key_dtype: DType, value_dtype: DType, value_shape: Any) -> Handle:
    if value_shape is None or len(value_shape) != 1:
        k.fail(f"Default value must be a vector, got shape {specs.show(value_shape)}")
    return _opened(k, Table, lambda: Table(key_dtype, value_dtype, value_shape))


@_table_op(
    "MutableDenseHashTableV2",
    "empty_key: key_dtype, deleted_key: key_dtype",
    f"{_VALUE_SHAPE}; initial_num_buckets: int = 131072; max_load_factor: float = 0.8",
)
def _dense(k: Call, empty_key: Array, deleted_key: Array) -> Handle:
    return _opened(k, DenseTable, lambda: DenseTable(k, empty_key, deleted_key))


@host_op(
    "LookupTableFindV2",
    "table_handle: resource, keys: Tin, default_value: Tout -> values: Tout",
    _TYPES,
    lambda *_: None,  # Only the table knows whether its keys are vectors.
    effect="read",
)
def _find(k: Call, handle: Handle, keys: Array, default: Array, *, Tin: DType, Tout: DType) -> Array:
    return _table(k, handle, Tin, Tout).find(k, keys, default)


@host_op("LookupTableInsertV2", _PAIRS, _TYPES, effect="assign")
def _insert(k: Call, handle: Handle, keys: Array, values: Array, *, Tin: DType, Tout: DType) -> None:
    _table(k, handle, Tin, Tout).insert(k, keys, values)


def _check_pairs(handle: Spec, keys: Spec, values: Spec) -> None:
    if keys.shape and values.shape:
        specs.merge_sizes(keys.shape[0], values.shape[0])


@host_op("LookupTableImportV2", _PAIRS, _TYPES, _check_pairs, effect="assign")
def _import(k: Call, handle: Handle, keys: Array, values: Array, *, Tin: DType, Tout: DType) -> None:
    _table(k, handle, Tin, Tout).load(k, keys, values)


@host_op(
    "InitializeTableV2",
    "table_handle: resource, keys: Tkey, values: Tval -> ",
    "Tkey: type; Tval: type",
    effect="assign",
)
def _initialize(k: Call, handle: Handle, keys: Array, values: Array, *, Tkey: DType, Tval: DType) -> None:
    _table(k, handle, Tkey, Tval).load(k, keys, values)


@host_op("LookupTableRemoveV2", "table_handle: resource, keys: Tin -> ", "Tin: type", effect="assign")
def _remove(k: Call, handle: Handle, keys: Array, *, Tin: DType) -> None:
    _table(k, handle, Tin).remove(k, keys)


@host_op("LookupTableSizeV2", "table_handle: resource -> size: int64", "", specs.scalar, effect="read")
def _size(k: Call, handle: Handle) -> Array:
    return np.int64(len(_table(k, handle).entries))


def _export_shape(handle: Spec) -> list[Shape]:
    return [None, None]


@host_op(
    "LookupTableExportV2",
    "table_handle: resource -> keys: Tkeys, values: Tvalues",
    "Tkeys: type; Tvalues: type",
    _export_shape,
    effect="read",
)
def _export(k: Call, handle: Handle, *, Tkeys: DType, Tvalues: DType) -> list[Array]:
    return _table(k, handle, Tkeys, Tvalues).export(k)


def _column(k: Call, path: str, lines: list[bytes], index: int, delimiter: bytes, dtype: np.dtype) -> Array:
    if index == LINE_NUMBER:
        if dtype != np.int64:
            k.fail("A column of line numbers requires the dtype int64")
        return np.arange(len(lines), dtype=dtype)
    items: list[Any] = []
    for number, line in enumerate(lines):
        fields = [line] if index == WHOLE_LINE else line.split(delimiter)
        if index >= len(fields):
            k.fail(
                f"Invalid number of columns in {path} line {number} ({shown(line)}) : expected {index + 1}"
                f" got {len(fields)}"
            )
        field = fields[max(index, 0)]
        items.append(field if dtype.kind == "O" else parse_number(field, dtype))
        if items[-1] is None:
            k.fail(f"Field {shown(field)} in line {number} of {path} is not a valid {dtype}.")
    return packed(items, dtype=dtype)


@host_op(
    "InitializeTableFromTextFileV2",
    "table_handle: resource, filename: string -> ",
    r"key_index: int; value_index: int; vocab_size: int = -1; delimiter: string = '\t'",
    scalars,
    effect="assign",
)
def _from_file(
    k: Call,
    handle: Handle,
    filename: Array,
    *,
    key_index: int,
    value_index: int,
    vocab_size: int,
    delimiter: str,
) -> None:
    table, path, mark = _table(k, handle), shown(filename.item(), 4096), as_bytes(delimiter)
    if len(mark) != 1:
        k.fail(f"delimiter should be only 1 char, got {delimiter!r}")
    if not path:
        k.fail("filename cannot be empty.")
    if getattr(table, "initialized", False):  # Tables on one file share a name, and each has an initializer.
        return
    lines = lines_of(k, filename.item())[: vocab_size if vocab_size >= 0 else None]
    if b"" in lines:
        k.fail(f"Invalid content in {path}: line {lines.index(b'') + 1} is empty")
    if len(lines) < vocab_size:
        k.fail(f"Invalid vocab_size in {path}: expected {vocab_size} but got {len(lines)}")
    if not lines:
        k.fail(f"{path} is empty", errors.OutOfRangeError)
    keys = _column(k, path, lines, key_index, mark, table.key_dtype.numpy)
    table.load(k, keys, _column(k, path, lines, value_index, mark, table.value_dtype.numpy))
