"""Calling the user's Python from a graph."""

from __future__ import annotations

import contextlib
import traceback
from collections.abc import Iterator
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, errors
from tfcompat.framework.arrays import string_array
from tfcompat.framework.call import Call, op_error
from tfcompat.framework.dtypes import DType
from tfcompat.framework.registry import no_gradient, op

_ERRORS: dict[Any, type[errors.OpError]] = {
    (ValueError, TypeError): errors.InvalidArgumentError,
    StopIteration: errors.OutOfRangeError,
    MemoryError: errors.ResourceExhaustedError,
    NotImplementedError: errors.UnimplementedError,
}


def _result(k: Call, value: Any, position: int, wanted: DType) -> np.ndarray:
    try:
        array = np.array(value)  # A copy, since the function may change its own array later.
        if array.dtype.kind in "OSU":
            array = string_array(array)
        found = dtypes.string if array.dtype == object else dtypes.as_dtype(array.dtype.newbyteorder("="))
    except (TypeError, ValueError) as error:
        if isinstance(value, np.ndarray) and value.dtype != object:
            k.fail(f"Unsupported numpy data type {value.dtype}", errors.InternalError)
        k.fail(f"Unsupported object type {type(value).__name__}: {error}", errors.InternalError)
    if found is not wanted:
        k.fail(f"{position}-th value returned by the function is {found.name}, but expects {wanted.name}")
    return array


@contextlib.contextmanager
def calling_python(k: Call) -> Iterator[None]:
    """Turns what the user's function raises into TensorFlow's exception, with its traceback."""
    try:
        yield
    except Exception as error:
        kind = next(
            (kind for raised, kind in _ERRORS.items() if isinstance(error, raised)), errors.UnknownError
        )
        raise op_error(
            k.op, f"{type(error).__name__}: {error}\n{traceback.format_exc().rstrip()}", kind
        ) from None


def _call(k: Call, inputs: list[np.ndarray], *, token: str, function: Any, Tout: Any) -> list[np.ndarray]:
    if function is None:
        k.fail(f"callback {token} is not found: a saved graph does not hold Python functions")
    with calling_python(k):
        returned = function(*[x.copy() if x.ndim else x[()] for x in inputs])
    values = () if returned is None else returned if isinstance(returned, list | tuple) else [returned]
    if len(values) != len(Tout):
        k.fail(f"the function returns {len(values)} values, but expects to see {len(Tout)} values.")
    return [_result(k, value, position, Tout[position]) for position, value in enumerate(values)]


for _name, _effect in {"PyFunc": "other", "PyFuncStateless": None}.items():
    op(
        _name,
        "input: Tin -> output: Tout",
        "token: string; Tin: list(type); Tout: list(type); function: object = None",
        shape=lambda inputs, *, Tout: [None] * len(Tout),
        on="host",
        effect=_effect,
    )(_call)
no_gradient("PyFunc", "PyFuncStateless")
