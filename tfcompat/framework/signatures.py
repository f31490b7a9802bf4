"""Parses an op's signature, and checks attr values against it.

    arguments   "ref: Ref(T), values: N*T, axis: int32 -> output: T"
    attrs       "T: floating|int32; N: int; padding: 'SAME'|'VALID'; strides: list(int) = [1, 1]"

An argument's type is a dtype or the name of an attr of kind `type` or `list(type)`.
"""

from __future__ import annotations

import ast
import functools
import operator
from typing import Any, NamedTuple

import numpy as np

from tfcompat.framework import dtypes
from tfcompat.framework.dtypes import DType
from tfcompat.framework.shapes import as_shape

REQUIRED: Any = object()
_FLOATING = "float16 bfloat16 float32 float64"
_SIGNED = "int8 int16 int32 int64"
_INTEGER = f"{_SIGNED} uint8 uint16 uint32 uint64"
TYPE_SETS = {
    "floating": _FLOATING,
    "complex": "complex64 complex128",
    "inexact": f"{_FLOATING} complex64 complex128",
    "signed": _SIGNED,
    "integer": _INTEGER,
    "index": "int32 int64",
    "real": f"{_FLOATING} {_INTEGER}",
    "number": f"{_FLOATING} {_INTEGER} complex64 complex128",
}
_KINDS = {"int", "float", "bool", "string", "type", "shape", "tensor", "func", "object"}


class Attr(NamedTuple):
    name: str
    kind: str
    allowed: frozenset[Any] | None
    default: Any


class Argument(NamedTuple):
    name: str
    dtype: DType | None  # Set when the dtype is fixed,
    type_attr: str  # else the attr that holds it.
    count_attr: str
    is_list: bool
    is_ref: bool

    def dtypes(self, attrs: dict[str, Any]) -> list[DType]:
        given: Any = self.dtype or attrs[self.type_attr]
        if self.count_attr:
            given = [given] * attrs[self.count_attr]
        elif not self.is_list:
            given = [given]
        return [dtype.ref for dtype in given] if self.is_ref else list(given)


@functools.cache
def _parse_attr(text: str) -> Attr:
    name, _, rest = (part.strip() for part in text.partition(":"))
    kind, _, default = (part.strip() for part in rest.partition("="))
    allowed: frozenset[Any] | None = None
    if kind.startswith("'"):
        kind, allowed = "string", frozenset(map(ast.literal_eval, kind.split("|")))
    elif kind not in _KINDS and not kind.startswith("list("):
        names = (name for part in kind.split("|") for name in TYPE_SETS.get(part, part).split())
        kind, allowed = "type", frozenset(map(dtypes.as_dtype, names))
    attr = Attr(name, kind, allowed, REQUIRED)
    if not default:
        return attr
    return attr._replace(default=settle(attr, default if kind == "type" else ast.literal_eval(default)))


def parse_attrs(text: str) -> dict[str, Attr]:
    return {attr.name: attr for attr in (_parse_attr(part) for part in text.split(";") if part.strip())}


def parse_arguments(text: str, attrs: dict[str, Attr]) -> tuple[Argument, ...]:
    arguments = []
    for part in filter(str.strip, text.split(",")):
        name, _, kind = (word.strip() for word in part.partition(":"))
        is_ref = kind.startswith("Ref(")
        count, _, kind = (kind[4:-1] if is_ref else kind).rpartition("*")
        if kind in attrs:
            is_list = bool(count) or attrs[kind].kind == "list(type)"
            arguments.append(Argument(name, None, kind, count, is_list, is_ref))
        else:
            arguments.append(Argument(name, dtypes.as_dtype(kind), "", count, bool(count), is_ref))
    return tuple(arguments)


def _as_int(value: Any) -> int:
    return int(value) if isinstance(value, float | np.floating) else operator.index(value)


def _as_bool(value: Any) -> bool:
    if not isinstance(value, int | np.bool_):
        raise TypeError
    return bool(value)


def _as_string(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode("utf-8", "surrogateescape")
    if not isinstance(value, str):
        raise TypeError
    return value


_CONVERTERS: dict[str, Any] = {
    "int": _as_int,
    "float": lambda value: float(np.float32(float(value))),  # A GraphDef holds single precision.
    "bool": _as_bool,
    "string": _as_string,
    "type": lambda value: dtypes.as_dtype(value).base_dtype,
    "shape": lambda value: as_shape(value).sizes,
}


def settle(attr: Attr, value: Any) -> Any:
    """Returns the value in the one form that rules and kernels receive."""
    is_list = attr.kind.startswith("list(")
    convert = _CONVERTERS.get(attr.kind[5:-1] if is_list else attr.kind, lambda same: same)
    try:
        settled: Any = tuple(map(convert, value)) if is_list else convert(value)
    except TypeError:
        raise TypeError(f"Expected {attr.kind} for argument '{attr.name}', not {value!r}") from None
    if attr.allowed is not None and settled not in attr.allowed:
        if attr.kind == "type":
            names = ", ".join(sorted(dtype.name for dtype in attr.allowed))
            raise TypeError(
                f"'{attr.name}' has DataType {settled.name} not in list of allowed values: {names}"
            )
        raise ValueError(f"Attr '{attr.name}' is {settled!r}, not one of {sorted(attr.allowed)}")
    return settled
