"""Converts between the attrs of our nodes and AttrValue."""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from tfcompat.framework import dtypes, protos
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.tensor_protos import make_ndarray, make_tensor_proto
from tfcompat.framework.text import as_bytes


@dataclasses.dataclass(frozen=True)
class FunctionName:
    """A `func` attr read from a proto. `proto` is its NameAttrList, which may bind the function's attrs."""

    name: str
    proto: Any = dataclasses.field(default=None, hash=False, repr=False)


@dataclasses.dataclass(frozen=True)
class AttrPlaceholder:
    """Inside a FunctionDef, stands for the function's own attr of this name."""

    name: str


def _original_bytes(value: Any) -> bytes:
    """An op holds a string attr as text, in which bytes that are not UTF-8 are surrogates."""
    return value.encode("utf-8", "surrogateescape") if isinstance(value, str) else as_bytes(value)


def _text_if_utf8(value: bytes) -> str | bytes:
    try:
        return value.decode("utf-8")
    except UnicodeDecodeError:
        return value


def _write_function(value: Any) -> Any:
    if isinstance(value, FunctionName) and value.proto is not None:
        return value.proto
    if isinstance(value, protos.NameAttrList):
        return value
    return protos.NameAttrList(name=value if isinstance(value, str) else value.name)


def _read_function(proto: Any) -> FunctionName:
    return FunctionName(proto.name, protos.NameAttrList(name=proto.name, attr=proto.attr))


class _Kind(NamedTuple):
    field: str
    write: Callable[[Any], Any]
    read: Callable[[Any], Any]


_KINDS = {
    "int": _Kind("i", operator.index, int),
    "float": _Kind("f", float, float),
    "bool": _Kind("b", bool, bool),
    "string": _Kind("s", _original_bytes, _text_if_utf8),
    "type": _Kind("type", lambda value: dtypes.as_dtype(value).as_datatype_enum, dtypes.as_dtype),
    "shape": _Kind(
        "shape", lambda value: TensorShape(value).as_proto(), lambda proto: TensorShape(proto).sizes
    ),
    "tensor": _Kind("tensor", make_tensor_proto, make_ndarray),
    "func": _Kind("func", _write_function, _read_function),
}
_NAME_OF_FIELD = {kind.field: name for name, kind in _KINDS.items()}


def to_attr_value(kind: str, value: Any) -> Any:
    """The AttrValue of `value`, whose `kind` is written as in an OpDef: "int", "list(shape)" and so on."""
    if isinstance(value, AttrPlaceholder):
        return protos.AttrValue(placeholder=value.name)
    element = kind.removeprefix("list(").removesuffix(")")
    if element not in _KINDS:
        raise ValueError(f"Unknown kind of attr: {kind!r}")
    field, write, _ = _KINDS[element]
    if element == kind:
        return protos.AttrValue(**{field: write(value)})
    result = protos.AttrValue()
    result.list.SetInParent()  # An empty list is still a list.
    getattr(result.list, field).extend([write(item) for item in value])
    return result


def from_attr_value(attr_value: Any) -> Any:
    """The Python value of an AttrValue. Lists are tuples, and nothing set means an empty one."""
    field = attr_value.WhichOneof("value")
    if field == "placeholder":
        return AttrPlaceholder(attr_value.placeholder)
    if field in _NAME_OF_FIELD:
        return _KINDS[_NAME_OF_FIELD[field]].read(getattr(attr_value, field))
    lists = attr_value.list.ListFields()
    return tuple(_KINDS[_NAME_OF_FIELD[each.name]].read(item) for each, items in lists for item in items)


def kind_of(attr_value: Any) -> str:
    """A kind with which `to_attr_value` gives this AttrValue back, for attrs that no op declares."""
    field = attr_value.WhichOneof("value")
    if field in _NAME_OF_FIELD:
        return _NAME_OF_FIELD[field]
    fields = [each.name for each, _ in attr_value.list.ListFields()]
    return f"list({_NAME_OF_FIELD[fields[0]] if fields else 'int'})"
