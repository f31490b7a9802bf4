"""Turns arguments into tensors of one dtype, by NumPy's rules."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.builders import math
from tfcompat.framework import dtypes, nest
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.tensor import is_tensor

prefers_float32 = False  # For Python's floats.


def _kind(x: Any) -> Any:
    """A NumPy dtype, or a Python number, which yields to any dtype of its kind."""
    if type(x) in (bool, int, float, complex):
        return x
    if isinstance(x, dtypes.DType) or is_tensor(x):
        return getattr(x, "dtype", x).base_dtype.numpy
    return np.dtype(x) if isinstance(x, type | str | np.dtype) else np.asarray(x).dtype


def result_type(*arrays_and_dtypes: Any) -> dtypes.DType:
    kinds = [_kind(x) for x in nest.flatten(arrays_and_dtypes)]
    if prefers_float32:
        kinds = [np.dtype(np.float32) if type(x) is float else x for x in kinds]
    return dtypes.as_dtype(np.result_type(*kinds or [np.float64]))


def promote_types(type1: Any, type2: Any) -> np.dtype:
    return np.promote_types(_kind(type1), _kind(type2))


def asarray(a: Any, dtype: Any = None) -> Any:
    wanted = None if dtype is None else result_type(dtype)
    if is_tensor(a):
        return convert_to_tensor(a) if wanted is None else math.cast(convert_to_tensor(a), wanted)
    if any(map(is_tensor, leaves := nest.flatten(a))):
        return convert_to_tensor(
            nest.pack_sequence_as(a, [asarray(x, wanted or result_type(a)) for x in leaves])
        )
    if np.asarray(a).dtype.kind in "SUO":
        return convert_to_tensor(a)
    return convert_to_tensor(np.asarray(a).astype((wanted or result_type(a)).numpy))


def promoted(*arrays: Any) -> list[Any]:
    dtype = result_type(*arrays)
    return [asarray(x, dtype) for x in arrays]


def inexact(x: Any) -> Any:
    x = asarray(x)
    return x if x.dtype.is_floating or x.dtype.is_complex else math.cast(x, dtypes.float64)


def rank(x: Any) -> int:
    if x.shape.rank is None:
        raise ValueError("This function of tf.experimental.numpy needs the rank of its argument to be known.")
    return x.shape.rank


def axis_of(x: Any, axis: int, added: int = 0) -> int:
    count = rank(x) + added
    if not -count <= axis < count:
        raise ValueError(f"axis {axis} is out of bounds for an array of dimension {count}")
    return axis % count


def no_out(out: Any) -> None:
    if out is not None:
        raise ValueError("Setting `out` is not supported.")


def unary(function: Callable[[Any], Any], prepare: Callable[[Any], Any] = inexact) -> Callable[..., Any]:
    return lambda x: function(prepare(x))


def binary(function: Callable[..., Any], for_bools: Callable[..., Any] | None = None) -> Callable[..., Any]:
    def apply(x1: Any, x2: Any) -> Any:
        x1, x2 = promoted(x1, x2)
        if x1.dtype != dtypes.bool:
            return function(x1, x2)
        return for_bools(x1, x2) if for_bools else function(asarray(x1, np.int8), asarray(x2, np.int8))

    return apply


def inexact_binary(function: Callable[..., Any]) -> Callable[..., Any]:
    return binary(lambda x1, x2: function(inexact(x1), inexact(x2)))


as_bool = functools.partial(asarray, dtype=np.bool_)
