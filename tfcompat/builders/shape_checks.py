"""Assertions about shapes, ranks and dtypes. They fail while building wherever that is already certain."""

from __future__ import annotations

import functools
import operator
from typing import Any

import numpy as np

from tfcompat.builders import array
from tfcompat.builders.checks import Assert, describe
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.scopes import control_dependencies, name_scope
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.framework.static_values import constant_value
from tfcompat.framework.tensor import Tensor, is_tensor


def assert_proper_iterable(values: Any) -> None:
    if isinstance(values, Tensor | SparseTensor | np.ndarray | bytes | str):
        raise TypeError(f'Expected argument "values" to be a "proper" iterable.  Found: {type(values)}')
    if not hasattr(values, "__iter__"):
        raise TypeError(f'Expected argument "values" to be iterable.  Found: {type(values)}')


def assert_integer(x: Any, message: str | None = None, name: str | None = None) -> Any:
    with name_scope(name, "assert_integer", [x]):
        x = convert(x, name="x")
        if not x.dtype.is_integer:
            raise TypeError(
                f'{message or ""}  Expected "x" to be integer type.  Found: {describe(x)} of {x.dtype!r}'
            )
        return raw.NoOp(name="statically_determined_was_integer")


def assert_type(tensor: Any, tf_type: Any, message: str | None = None, name: str | None = None) -> Any:
    with name_scope(name, "assert_type", [tensor]):
        tensor = convert(tensor, name="tensor")
        if tensor.dtype != tf_type:
            raise TypeError(f"{message or ''}  {describe(tensor)} must be of type {tf_type!s}")
        return raw.NoOp(name="statically_determined_correct_type")


def assert_same_float_dtype(tensors: Any = None, dtype: Any = None) -> Any:
    for tensor in tensors or ():
        if tensor is not None:
            own = tensor.dtype.base_dtype
            if dtype is not None and own != dtype:
                raise ValueError(f"{tensor}, type={own!r}, must be of the same type ({dtype!r}).")
            dtype = own
    if dtype is not None and not dtype.is_floating:
        raise ValueError(f"Expected floating point type, got {dtype!r}.")
    return dtypes.float32 if dtype is None else dtype


def assert_scalar(tensor: Any, name: str | None = None, message: str | None = None) -> Any:
    with name_scope(name, "assert_scalar", [tensor]) as scope:
        tensor = convert(tensor, name=scope)
        if tensor.sizes != ():
            raise ValueError(
                f"{message or ''}Expected scalar shape for {describe(tensor)}, saw shape: {tensor.shape}."
            )
        return tensor


def _assert_rank(
    x: Any, ranks: Any, relation: str, data: Any, summarize: int | None, message: str | None
) -> Any:
    """`relation` is how the message words it: "", " at least" or " in"."""
    x, ranks = convert(x, name="x"), [convert(rank, name="rank") for rank in ranks]
    for rank in ranks:
        assert_type(rank, dtypes.int32)
        if rank.sizes:
            raise ValueError("Rank must be a scalar.")
    at_least, wanted = relation == " at least", [constant_value(rank) for rank in ranks]
    demand = f"Tensor {describe(x)} must have rank{relation}"
    if x.sizes is not None and all(rank is not None for rank in wanted):
        if not any(len(x.sizes) >= rank if at_least else len(x.sizes) == rank for rank in wanted):
            listed = ", ".join(map(str, wanted))
            raise ValueError(
                f"{message or ''}.  {demand} {listed}.  Received rank {len(x.sizes)}, shape {x.shape}"
            )
        return raw.NoOp(name="static_checks_determined_all_ok")
    scalars = [
        Assert(raw.Equal(array.rank(rank), 0), ["Rank must be a scalar. Received rank:", rank])
        for rank in ranks
        if rank.sizes is None
    ]
    with control_dependencies(scalars):
        matches = [emit("GreaterEqual" if at_least else "Equal", array.rank(x), rank) for rank in ranks]
        if data is None:
            data = [message or "", demand, *ranks, "Received shape: ", array.shape(x)]
        return Assert(functools.reduce(operator.or_, matches), data, summarize)


def assert_rank(
    x: Any,
    rank: Any,
    data: Any = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Any:
    with name_scope(name, "assert_rank", [x, rank]):
        return _assert_rank(x, [rank], "", data, summarize, message)


def assert_rank_at_least(
    x: Any,
    rank: Any,
    data: Any = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Any:
    with name_scope(name, "assert_rank_at_least", [x, rank]):
        return _assert_rank(x, [rank], " at least", data, summarize, message)


def assert_rank_in(
    x: Any,
    ranks: Any,
    data: Any = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Any:
    with name_scope(name, "assert_rank_in", [x, *ranks]):
        return _assert_rank(x, ranks, " in", data, summarize, message)


def _is_any_rank(symbol: Any) -> bool:
    return symbol is Ellipsis or (isinstance(symbol, str) and symbol == "*")


def _symbols(x: Any, shape: Any) -> tuple[list[Any], bool]:
    """The sizes that a specification lists, and whether it allows more axes before them."""
    if not hasattr(shape, "__iter__"):
        raise ValueError(f"Tensor {describe(x)}.  Specified shape must be an iterable, got {shape}")
    symbols = shape.as_list() if isinstance(shape, TensorShape) else list(shape)
    if any(map(_is_any_rank, symbols[1:])):
        raise ValueError(f"Tensor {describe(x)}.  Symbol `...` or `*` is only allowed as the first entry")
    is_open = bool(symbols) and _is_any_rank(symbols[0])
    return symbols[is_open:], is_open


def _explicit_size(symbol: Any) -> int | None:
    try:
        return int(symbol)
    except (TypeError, ValueError):
        return None


def assert_shapes(
    shapes: Any,
    data: Any = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Any:
    """`shapes` pairs tensors with sizes. A size that is not a number is a symbol for one value."""
    pairs = [
        (convert(x), shape)
        for x, shape in (shapes.items() if isinstance(shapes, dict) else shapes)
        if shape is not None
    ]
    named: dict[Any, tuple[Any, str]] = {}  # Each symbol's size, and where it came from.
    checks = []
    with name_scope(name, "assert_shapes", [x for x, _ in pairs]):
        for x, shape in pairs:
            symbols, is_open = _symbols(x, shape)
            # A scalar counts as a vector of one entry.
            if is_open:
                ranks, relation = [len(symbols) * (len(symbols) > 1)], " at least"
            else:
                ranks, relation = ([len(symbols)], "") if len(symbols) > 1 else ([0, 1], " in")
            checks.append(_assert_rank(x, ranks, relation, data, summarize, message))
            for axis, symbol in enumerate(symbols or [1] * (not is_open), -max(len(symbols), 1)):
                if symbol is None or (isinstance(symbol, str) and symbol == "."):
                    continue
                size = None if x.sizes is None else (1, *x.sizes)[axis]
                if size is None:
                    with control_dependencies(checks):
                        size = array.concat([[1], array.shape(x)], 0)[axis]
                place = f"tensor {describe(x)} dimension {axis if is_open else axis + max(len(symbols), 1)}"
                if (wanted := _explicit_size(symbol)) is not None:
                    source = "Specified explicitly"
                else:
                    wanted, source = named.setdefault(symbol, (size, f"Specified by {place}"))
                demand = f"{message or ''}.  {source}.  T{place[1:]} must have size"
                if is_tensor(size) or is_tensor(wanted):
                    shown = [demand, wanted, "Received shape: ", array.shape(x)] if data is None else data
                    checks.append(Assert(raw.Equal(size, wanted), shown, summarize))
                elif size != wanted:
                    raise ValueError(f"{demand} {wanted}.  Received size {size}, shape {x.shape}")
        with control_dependencies(checks):
            return raw.NoOp(name="group_deps")
