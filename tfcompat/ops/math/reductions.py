"""Reductions and running totals along axes."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, no_gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.framework.static_values import constant_value
from tfcompat.ops.backend import lax, total
from tfcompat.ops.gradient_tools import conjugate, shape_of, size_of
from tfcompat.ops.kernel_gradient import gradient_from_kernel
from tfcompat.ops.math.common import extreme, is_integer, truncated_quotient, widened

Axes = tuple[int, ...]


def _axes(given: np.ndarray, rank: int) -> Axes:
    listed = given.ravel().tolist()
    for axis in listed:
        if not -rank <= axis < rank:
            raise ShapeError(f"Invalid reduction dimension {axis} for input with {rank} dimensions")
    return tuple({axis % rank for axis in listed})


def _reduced_shape(x: Spec, axes: Spec, *, keep_dims: bool) -> Shape:
    if axes.rank is not None and axes.rank > 1:
        raise ShapeError(f"Shape must be at most rank 1 but is rank {axes.rank} for the axes")
    if x.shape is None or (value := axes.value) is None:
        return specs.unknown(x.rank) if keep_dims else None
    reduced = _axes(value, len(x.shape))
    return tuple(1 if i in reduced else n for i, n in enumerate(x.shape) if keep_dims or i not in reduced)


def _reduction(name: str, types: str, reduce: Callable[[Call, Array, Axes, bool], Array]) -> None:
    dtype, attr = ("bool", "") if types == "bool" else ("T", f"T: {types};")

    @op(
        name,
        f"input: {dtype}, reduction_indices: Tidx -> output: {dtype}",
        f"keep_dims: bool = False; {attr} Tidx: index = int32",
        shape=_reduced_shape,
        static=["reduction_indices"],
    )
    def kernel(k: Call, x: Array, axes: np.ndarray, *, keep_dims: bool) -> Array:
        if not axes.size and name != "EuclideanNorm":
            return x
        return reduce(k, x, _axes(axes, x.ndim), keep_dims)


def _sum(k: Call, x: Array, axes: Axes, keep: bool) -> Array:
    return total(widened(x), axes, keep)


def _product(k: Call, x: Array, axes: Axes, keep: bool) -> Array:
    return x.prod(axes, dtype=x.dtype, keepdims=keep)


def _mean(k: Call, x: Array, axes: Axes, keep: bool) -> Array:
    count = math.prod(x.shape[axis] for axis in axes)
    if not is_integer(x):
        return _sum(k, x, axes, keep) / count
    whole = _sum(k, x.astype(f"{x.dtype.kind}8"), axes, keep)
    return truncated_quotient(k, whole, whole.dtype.type(max(count, 1)))


def _norm(k: Call, x: Array, axes: Axes, keep: bool) -> Array:
    x = widened(x)
    return k.xp.sqrt(_sum(k, (x * x.conj()).real, axes, keep))


_reduction("Sum", "number", _sum)
_reduction("Prod", "number", _product)
_reduction("Mean", "number", _mean)
_reduction("EuclideanNorm", "number", _norm)
_reduction(
    "Max", "real", lambda k, x, axes, keep: x.max(axes, keepdims=keep, initial=extreme(x.dtype, False))
)
_reduction("Min", "real", lambda k, x, axes, keep: x.min(axes, keepdims=keep, initial=extreme(x.dtype, True)))
_reduction("All", "bool", lambda k, x, axes, keep: x.all(axes, keepdims=keep))
_reduction("Any", "bool", lambda k, x, axes, keep: x.any(axes, keepdims=keep))
no_gradient("All", "Any")
gradient_from_kernel("Prod")


def _with_kept_axes(node: Any, reduced: Any) -> Any:
    """Reshapes something like the node's output so that it broadcasts against the input."""
    x, axes = node.inputs
    if node.attrs["keep_dims"] or node.outputs[0].sizes == ():
        return reduced
    known = None if x.sizes is None else constant_value(axes)
    if known is None:
        return raw.Reshape(reduced, shape_of(raw.Sum(x, axes, keep_dims=True)))
    for axis in sorted(_axes(np.asarray(known), len(x.sizes))):
        reduced = raw.ExpandDims(reduced, axis)
    return reduced


@gradient("Sum")
def _sum_gradient(node: Any, grad: Any) -> list[Any]:
    x = node.inputs[0]
    result = raw.BroadcastTo(_with_kept_axes(node, grad), shape_of(x))
    result.set_shape(x.shape)
    return [result, None]


@gradient("Mean")
def _mean_gradient(node: Any, grad: Any) -> list[Any]:
    before, after = (size_of(x, dtypes.int64) for x in (node.inputs[0], node.outputs[0]))
    count = before // raw.Maximum(after, 1)
    if grad.dtype.size == 2:  # The count may not fit half precision.
        share = raw.Cast(grad, DstT=dtypes.float32) / raw.Cast(count, DstT=dtypes.float32)
        return _sum_gradient(node, raw.Cast(share, DstT=grad.dtype))
    return _sum_gradient(node, grad / raw.Cast(count, DstT=grad.dtype))


@gradient("Max", "Min")
def _extremum_gradient(node: Any, grad: Any) -> list[Any]:
    """Ties share the gradient equally."""
    x, axes = node.inputs
    winners = raw.Cast(raw.Equal(x, _with_kept_axes(node, node.outputs[0])), DstT=grad.dtype)
    result = winners / raw.Sum(winners, axes, keep_dims=True) * _with_kept_axes(node, grad)
    result.set_shape(x.shape)
    return [result, None]


@gradient("EuclideanNorm")
def _norm_gradient(node: Any, grad: Any) -> list[Any]:
    return [node.inputs[0] * _with_kept_axes(node, grad / node.outputs[0]), None]


def _arg_shape(x: Spec, dimension: Spec) -> Shape:
    axis = dimension.integer()
    if x.shape is None:
        return None
    if x.shape == ():
        return ()  # TensorFlow objects only when it runs.
    if axis is None:
        return specs.unknown(len(x.shape) - 1)
    axis = specs.positive_axis(axis, len(x.shape))
    return x.shape[:axis] + x.shape[axis + 1 :]


def _arg_reduction(name: str, highest: bool) -> None:
    @op(
        name,
        "input: T, dimension: Tidx -> output: output_type",
        "T: real|bool; Tidx: index = int32; output_type: index = int64",
        shape=_arg_shape,
        static=["dimension"],
    )
    def kernel(k: Call, x: Array, dimension: np.ndarray) -> Array:
        if not x.ndim:
            k.fail(f"Expected dimension in the range [0, 0), but got {dimension}")
        axis = dimension.item()
        if not x.shape[axis]:
            k.fail(f"Reduction axis {axis} is empty in shape {specs.show(x.shape)}")
        if x.dtype.kind not in "iub":  # NaN never wins in TensorFlow, and always does in NumPy.
            x = (k.xp.fmax if highest else k.xp.fmin)(x, extreme(x.dtype, not highest))
        return x.argmax(axis) if highest else x.argmin(axis)

    no_gradient(name)


_arg_reduction("ArgMax", True)
_arg_reduction("ArgMin", False)


def _running(
    name: str, types: str, accumulate: Callable[[Call, Array, int], Array], start: int | None
) -> None:
    """An exclusive total begins with `start`, or with the lowest finite value if that is None."""

    @op(
        name,
        "x: T, axis: Tidx -> out: T",
        f"exclusive: bool = False; reverse: bool = False; T: {types}; Tidx: index = int32",
        shape=specs.like_first,
        static=["axis"],
    )
    def kernel(k: Call, x: Array, axis: np.ndarray, *, exclusive: bool, reverse: bool) -> Array:
        if axis.ndim:
            k.fail(f"axis must be a scalar, not {specs.show(axis.shape)}")
        if not -x.ndim <= axis < x.ndim:
            k.fail(f"Expected scan axis in the range [{-x.ndim}, {x.ndim}), but got {axis}")
        if not x.size:
            return x
        along = axis.item() % x.ndim
        x = widened(k.xp.flip(x, along) if reverse else x)
        if exclusive:
            before = (slice(None),) * along
            first = k.xp.full_like(
                x[(*before, slice(1))], k.op.output_dtypes[0].min if start is None else start
            )
            x = k.xp.concatenate([first, x[(*before, slice(-1))]], along)
        result = accumulate(k, x, along)
        return k.xp.flip(result, along) if reverse else result


def _running_logsumexp(k: Call, x: Array, axis: int) -> Array:
    return lax.cumlogsumexp(x, axis) if k.traced else np.logaddexp.accumulate(x, axis)


_running("Cumsum", "number", lambda k, x, axis: x.cumsum(axis, dtype=x.dtype), 0)
_running("Cumprod", "number", lambda k, x, axis: x.cumprod(axis, dtype=x.dtype), 1)
_running("CumulativeLogsumexp", "floating", _running_logsumexp, None)
gradient_from_kernel("CumulativeLogsumexp")


@gradient("Cumsum")
def _cumsum_gradient(node: Any, grad: Any) -> list[Any]:
    exclusive, reverse = node.attrs["exclusive"], node.attrs["reverse"]
    return [raw.Cumsum(grad, node.inputs[1], exclusive=exclusive, reverse=not reverse), None]


@gradient("Cumprod")
def _cumprod_gradient(node: Any, grad: Any) -> list[Any]:
    """As in TensorFlow 1.15, it is NaN at a zero."""
    total, _ = _cumsum_gradient(node, grad * conjugate(node.outputs[0]))
    return [total / conjugate(node.inputs[0]), None]
