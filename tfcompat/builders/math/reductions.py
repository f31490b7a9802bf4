"""Reductions and running totals along axes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.builders.arguments import renamed
from tfcompat.builders.math import sequences
from tfcompat.builders.math.casts import cast
from tfcompat.builders.math.elementwise import named
from tfcompat.framework import dtypes, specs
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.tensor import Tensor


def _all_axes(x: Any) -> Any:
    if isinstance(x, Tensor) and x.sizes is not None:
        return constant(np.arange(len(x.sizes), dtype=np.int32))
    with name_scope("Rank", values=[x]) as scope:
        sizes = (x := convert_to_tensor(x)).sizes
        rank = raw.Rank(x, name=scope) if sizes is None else constant(len(sizes), name=scope)
    return sequences.range(0, rank)


def _reduce(op_type: str, x: Any, axis: Any, keepdims: Any, name: str | None) -> Any:
    result = emit(op_type, x, _all_axes(x) if axis is None else axis, keep_dims=bool(keepdims), name=name)
    if axis is None and not keepdims:
        result.set_shape(())
    return result


def _reduction(op_type: str, public: str) -> Callable[..., Any]:
    def build(
        input_tensor: Any,
        axis: Any = None,
        keepdims: bool | None = None,
        name: str | None = None,
        reduction_indices: Any = None,
        keep_dims: bool | None = None,
    ) -> Any:
        axis = renamed(axis=axis, reduction_indices=reduction_indices)
        return _reduce(op_type, input_tensor, axis, renamed(keepdims=keepdims, keep_dims=keep_dims), name)

    return named(build, op_type, public)


reduce_sum = _reduction("Sum", "reduce_sum")
reduce_mean = _reduction("Mean", "reduce_mean")
reduce_prod = _reduction("Prod", "reduce_prod")
reduce_max = _reduction("Max", "reduce_max")
reduce_min = _reduction("Min", "reduce_min")
reduce_all = _reduction("All", "reduce_all")
reduce_any = _reduction("Any", "reduce_any")


def reduce_euclidean_norm(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Any:
    """As in TensorFlow 1.15, no gradient flows through it; one does through `tf.norm`."""
    return _reduce("EuclideanNorm", raw.StopGradient(input_tensor), axis, keepdims, name)


def reduce_variance(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Any:
    with name_scope(name or "reduce_variance"):
        mean = reduce_mean(input_tensor, axis, True)
        return reduce_mean(raw.Square(input_tensor - mean), axis, keepdims)


def reduce_std(input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None) -> Any:
    with name_scope(name or "reduce_std"):
        return raw.Sqrt(reduce_variance(input_tensor, axis, keepdims))


def _zeros_like(x: Any) -> Any:
    if specs.is_known(x.sizes):
        return constant(np.zeros(x.sizes, x.dtype.numpy), name="zeros_like")
    return raw.ZerosLike(x, name="zeros_like")


def reduce_logsumexp(
    input_tensor: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
) -> Any:
    axis = renamed(axis=axis, reduction_indices=reduction_indices)
    keepdims = renamed(keepdims=keepdims, keep_dims=keep_dims)
    x = convert_to_tensor(input_tensor)
    with name_scope(name, "ReduceLogSumExp", [x]):
        peak = reduce_max(x, axis, True)
        shift = raw.StopGradient(raw.Select(raw.IsFinite(peak), peak, _zeros_like(peak)))
        result = raw.Log(reduce_sum(raw.Exp(raw.Sub(x, shift)), axis, keepdims))
        if not keepdims:
            known = specs.is_known(result.sizes)
            shape = constant(result.sizes, dtypes.int32, name="Shape") if known else raw.Shape(result)
            shift = raw.Reshape(shift, shape)
        return raw.Add(result, shift)


def count_nonzero(
    input_tensor: Any = None,
    axis: Any = None,
    keepdims: bool | None = None,
    dtype: Any = dtypes.int64,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
    input: Any = None,
) -> Any:
    """Of strings, the empty one counts as zero."""
    x = renamed(input=input, input_tensor=input_tensor)
    axis = renamed(axis=axis, reduction_indices=reduction_indices)
    keepdims = renamed(keepdims=keepdims, keep_dims=keep_dims)
    with name_scope(name, "count_nonzero", [x]):
        x = convert_to_tensor(x, name="input")
        blank = b"" if x.dtype.base_dtype is dtypes.string else np.zeros((), x.dtype.numpy)
        nonzero = raw.NotEqual(x, constant(blank, x.dtype, name="zeros"))
        return cast(reduce_sum(cast(nonzero, dtypes.int64), axis, keepdims), dtype)


def _arg_reduction(op_type: str, public: str) -> Callable[..., Any]:
    def build(
        input: Any,
        axis: Any = None,
        name: str | None = None,
        dimension: Any = None,
        output_type: Any = dtypes.int64,
    ) -> Any:
        axis = renamed(axis=axis, dimension=dimension)
        return emit(op_type, input, 0 if axis is None else axis, output_type=output_type, name=name)

    return named(build, op_type, public)


argmax = _arg_reduction("ArgMax", "argmax")
argmin = _arg_reduction("ArgMin", "argmin")


def arg_max(input: Any, dimension: Any, output_type: Any = dtypes.int64, name: str | None = None) -> Any:
    return raw.ArgMax(input, dimension, output_type=output_type, name=name)


def arg_min(input: Any, dimension: Any, output_type: Any = dtypes.int64, name: str | None = None) -> Any:
    return raw.ArgMin(input, dimension, output_type=output_type, name=name)


def _running(op_type: str) -> Callable[..., Any]:
    def build(
        x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
    ) -> Any:
        return emit(op_type, x, axis, exclusive=exclusive, reverse=reverse, name=name)

    return named(build, op_type)


cumsum = _running("Cumsum")
cumprod = _running("Cumprod")
cumulative_logsumexp = _running("CumulativeLogsumexp")


def reduced_shape(input_shape: Any, axes: Any) -> Any:
    """The shape that a reduction with `keepdims` gives."""
    shape, axes = cast(input_shape, dtypes.int32), raw.Reshape(cast(axes, dtypes.int32), [-1])
    rank = raw.Size(shape)
    hits = raw.UnsortedSegmentSum(raw.OnesLike(axes), axes % rank, rank)
    return raw.SelectV2(hits > 0, 1, shape)
