"""tf.gradients and tf.hessians."""

from __future__ import annotations

import enum
from typing import Any

from tfcompat.builders import control
from tfcompat.builders.gradients.sums import dense, total, zeros_for
from tfcompat.builders.gradients.walk import backpropagate
from tfcompat.framework import context, dtypes
from tfcompat.framework.conversion import constant, convert, convert_to_tensor_or_composite
from tfcompat.framework.emit import raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.tensor import Tensor
from tfcompat.ops.gradient_tools import shape_of


class AggregationMethod:
    ADD_N = DEFAULT = 0
    EXPERIMENTAL_TREE = 1
    EXPERIMENTAL_ACCUMULATE_N = 2


class UnconnectedGradients(enum.Enum):
    NONE = "none"
    ZERO = "zero"


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def source_of(x: Any) -> Tensor:
    """The tensor at which every use of a variable starts."""
    if getattr(x, "_is_distributed", False) is True:
        x._require_one_copy()
    return x.handle if hasattr(x, "_handle") else convert(x, name="x", as_ref=True)


def _seed(y: Tensor, grad: Any, position: int) -> Any:
    if grad is None:
        if y.dtype.is_complex:
            raise TypeError(f"Gradients of complex tensors must set grad_ys (y.dtype = {y.dtype!r})")
        return raw.Fill(shape_of(y), constant(1, y.dtype.base_dtype, name=f"grad_ys_{position}"))
    numeric = y.dtype.is_floating or y.dtype.is_complex
    grad = (
        grad
        if isinstance(grad, IndexedSlices)
        else convert(grad, name="grad_y", preferred_dtype=y.dtype if numeric else None)
    )
    if (y.dtype.is_complex, y.dtype is dtypes.variant) != (
        grad.dtype.is_complex,
        grad.dtype is dtypes.variant,
    ):
        raise TypeError(
            f"Gradient type {grad.dtype.name} does not suit the tensor {y.name} of type {y.dtype.name}"
        )
    if isinstance(grad, Tensor) and y.sizes == () and grad.sizes and set(grad.sizes) == {1}:
        return raw.Reshape(grad, [], name=f"grad_ys_{position}")
    # A copy, so that what is learnt about its shape stays out of the user's tensor.
    return grad if isinstance(grad, IndexedSlices) else raw.Identity(grad, name=f"grad_ys_{position}")


def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str = "gradients",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: int | None = None,
    stop_gradients: Any = None,
    unconnected_gradients: Any = UnconnectedGradients.NONE,
) -> list[Any]:
    """Reads always come before updates, and XLA orders sums, so gating and aggregation change nothing."""
    if context.executing_eagerly():
        raise RuntimeError(
            "tf.gradients is not supported when eager execution is enabled. Use tf.GradientTape."
        )
    if aggregation_method not in (None, 0, 1, 2):
        raise ValueError(f"Invalid aggregation_method specified {aggregation_method}.")
    try:
        wants_zeros = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
    except ValueError:
        raise ValueError(f"Unknown value for unconnected_gradients: {unconnected_gradients!r}") from None
    ys, xs = _as_list(ys), _as_list(xs)
    grad_ys = [None] * len(ys) if grad_ys is None else _as_list(grad_ys)
    if len(grad_ys) != len(ys):
        raise ValueError(f"Passed {len(grad_ys)} grad_ys for {len(ys)} ys")
    stopped = [] if stop_gradients is None else _as_list(stop_gradients)
    with name_scope(name, "gradients", ys + xs + stopped + grad_ys):
        ys = [convert_to_tensor_or_composite(y, name="y") for y in ys]
        ys = [convert(y) for y in ys]
        sources = [source_of(x) for x in xs]
        seeds = [(y, _seed(y, grad, i)) for i, (y, grad) in enumerate(zip(ys, grad_ys, strict=True))]
        parts = backpropagate(
            seeds, sources, stops={x.op for x in stopped}, colocate=colocate_gradients_with_ops
        )
        grads = [total(part) for part in parts]
        grads = [grad if isinstance(grad, IndexedSlices) else dense(grad) for grad in grads]
        return [
            zeros_for(x) if grad is None and wants_zeros else grad
            for x, grad in zip(sources, grads, strict=True)
        ]


def hessians(
    ys: Any,
    xs: Any,
    name: str = "hessians",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: int | None = None,
) -> list[Any]:
    def hessian(x: Any, slope: Any) -> Any:
        flat, shape = raw.Reshape(convert(slope), [-1]), raw.Shape(x)
        rows = control.map_fn(
            lambda i: convert(gradients(flat[i], x)[0]),
            raw.Range(0, raw.Size(x), 1),
            dtype=x.dtype.base_dtype,
        )
        return raw.Reshape(rows, raw.ConcatV2([shape, shape], 0))

    xs = _as_list(xs)
    slopes = gradients(ys, xs, name=name, aggregation_method=aggregation_method)
    return [hessian(x, slope) for x, slope in zip(xs, slopes, strict=True)]


def hessian_vector_product(ys: Any, xs: Any, v: Any) -> list[Any]:
    if len(v) != len(xs):
        raise ValueError("xs and v must have the same length.")
    slopes = zip(gradients(ys, xs), v, strict=True)
    return gradients([convert(slope) * raw.StopGradient(u) for slope, u in slopes if slope is not None], xs)
