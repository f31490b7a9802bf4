"""Arithmetic that settles its arguments or takes several ops."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.framework import dtypes, operators
from tfcompat.framework.conversion import (
    constant,
    convert_n_to_tensor,
    convert_n_to_tensor_or_composite,
    convert_to_tensor,
)
from tfcompat.framework.emit import raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import as_shape
from tfcompat.framework.sparse_tensor import SparseTensor


def abs(x: Any, name: str | None = None) -> Any:
    if isinstance(x, SparseTensor):
        return SparseTensor(x.indices, operators.absolute(x.values, name), x.dense_shape)
    return operators.absolute(x, name)


def round(x: Any, name: str | None = None) -> Any:
    """Rounds halves to even."""
    x = convert_to_tensor(x, name="x")
    return x if x.dtype.is_integer else raw.Round(x, name=name)


def _like_first(build: Callable[..., Any], x: Any, y: Any, name: str | None, default_name: str) -> Any:
    with name_scope(name, default_name, [x, y]) as scope:
        x = convert_to_tensor(x, name="x")
        return build(x, convert_to_tensor(y, x.dtype, "y"), name=scope)


def truediv(x: Any, y: Any, name: str | None = None) -> Any:
    with name_scope(name, "truediv", [x, y]) as scope:
        return operators.true_divide(convert_to_tensor(x, name="x"), convert_to_tensor(y, name="y"), scope)


def divide(x: Any, y: Any, name: str | None = None) -> Any:
    """Without a name this is `x / y`, so two Python numbers give a Python number."""
    return x / y if name is None else truediv(x, y, name)


def div(x: Any, y: Any, name: str | None = None) -> Any:
    """Python 2's division: integers are floored."""
    return _like_first(operators.python2_divide, x, y, name, "div")


def floordiv(x: Any, y: Any, name: str | None = None) -> Any:
    return raw.FloorDiv(x, y, name=name or "floordiv")


def div_no_nan(x: Any, y: Any, name: str | None = None) -> Any:
    return _like_first(raw.DivNoNan, x, y, name, "div_no_nan")


def multiply_no_nan(x: Any, y: Any, name: str | None = None) -> Any:
    return _like_first(raw.MulNoNan, x, y, name, "multiply_no_nan")


def reciprocal_no_nan(x: Any, name: str | None = None) -> Any:
    with name_scope(name, "reciprocal_no_nan", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        return raw.DivNoNan(constant(1, x.dtype, name="one"), x, name=scope)


def logical_xor(x: Any, y: Any, name: str | None = "LogicalXor") -> Any:
    return operators.logical_xor(x, y, name)


def log_sigmoid(x: Any, name: str | None = None) -> Any:
    with name_scope(name, "LogSigmoid", [x]) as scope:
        return raw.Neg(raw.Softplus(-convert_to_tensor(x, name="x")), name=scope)


def scalar_mul(scalar: Any, x: Any, name: str | None = None) -> Any:
    scalar = convert_to_tensor(scalar, x.dtype, "scalar")
    if scalar.sizes != ():
        raise ValueError(f"Only scalar multiply works, got shape {scalar.shape}")
    if isinstance(x, IndexedSlices):
        return IndexedSlices(raw.Mul(scalar, x.values, name=name), x.indices, x.dense_shape)
    return raw.Mul(scalar, x, name=name)


def _summands(inputs: Any) -> list[Any]:
    if not isinstance(inputs, list | tuple) or not inputs or any(x is None for x in inputs):
        raise ValueError("inputs must be a list of at least one Tensor with the same dtype and shape")
    return convert_n_to_tensor_or_composite(inputs)


def add_n(inputs: Any, name: str | None = None) -> Any:
    """Indexed slices are made dense."""
    inputs = _summands(inputs)
    if any(isinstance(x, SparseTensor) for x in inputs):
        raise ValueError("inputs must be a list of Tensors or IndexedSlices; use tf.sparse.add")
    if len(inputs) > 1:
        return raw.AddN(inputs, name=name)
    only = convert_to_tensor(inputs[0])
    return raw.Identity(only, name=name) if name else only


def accumulate_n(inputs: Any, shape: Any = None, tensor_dtype: Any = None, name: str | None = None) -> Any:
    inputs = _summands(inputs)
    dtype = inputs[0].dtype.base_dtype
    if any(isinstance(x, IndexedSlices | SparseTensor) or x.dtype.base_dtype is not dtype for x in inputs):
        raise ValueError("inputs must be a list of at least one Tensor with the same dtype and shape")
    shape = as_shape(shape)
    for x in inputs:
        shape = shape.merge_with(x.shape)
    if tensor_dtype is not None and dtypes.as_dtype(tensor_dtype).base_dtype is not dtype:
        raise TypeError(f"tensor_dtype is {tensor_dtype}, but input is of type {dtype}")
    if len(inputs) == 1:
        return add_n(inputs, name)
    return raw.AccumulateNV2(inputs, shape=shape, name=name)


def polyval(coeffs: Any, x: Any, name: str | None = None) -> Any:
    """The coefficient of the highest power comes first."""
    with name_scope(name, "polyval", [*coeffs, x]) as scope:
        x = convert_to_tensor(x, name="x")
        if not len(coeffs):
            return raw.ZerosLike(x, name=scope)
        result, *rest = convert_n_to_tensor(coeffs, name="coeff")
        for coefficient in rest:
            result = coefficient + result * x
        return result


def lbeta(x: Any, name: str | None = None) -> Any:
    """The logarithm of the multivariate beta function, over the last axis."""
    with name_scope(name, "lbeta", [x]):
        x = convert_to_tensor(x, name="x")
        return raw.Sum(raw.Lgamma(x), [-1]) - raw.Lgamma(raw.Sum(x, [-1]))


def bessel_i0(x: Any, name: str | None = None) -> Any:
    with name_scope(name, "bessel_i0", [x]):
        return raw.Exp(abs(x)) * raw.BesselI0e(x)


def bessel_i1(x: Any, name: str | None = None) -> Any:
    with name_scope(name, "bessel_i1", [x]):
        return raw.Exp(abs(x)) * raw.BesselI1e(x)
