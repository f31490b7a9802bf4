"""Softmax along any axis, and losses computed from logits."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np

from tfcompat.builders import array, checks, math
from tfcompat.builders.arguments import renamed
from tfcompat.framework import dtypes, errors, specs
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.locations import user_location
from tfcompat.framework.scopes import control_dependencies, name_scope
from tfcompat.framework.tensor import is_tensor


def _swap_with_last(x: Any, axis: Any, rank: Any, name: str | None = None) -> Any:
    last = math.subtract(rank, 1)
    order = array.concat([math.range(axis), [last], math.range(axis + 1, last), [axis]], 0)
    return array.transpose(x, order, name=name)


def _along_axis(op_type: str, logits: Any, axis: Any, name: str | None) -> Any:
    logits = convert_to_tensor(logits)
    ndims = logits.shape.ndims
    if axis is None or (not is_tensor(axis) and (axis == -1 or axis + 1 == ndims)):
        return emit(op_type, logits, name=name)
    if is_tensor(axis) or ndims is None:
        # The axis may turn out to be the last, which a swap written as ranges cannot express.
        rank = array.rank(logits)
        axis, last, axes = math.cast(axis, dtypes.int32), rank - 1, math.range(rank)
        axis = array.gather(axes, array.where_v2(axis < 0, axis + rank, axis))
        order = array.where_v2(
            math.equal(axes, axis), last, array.where_v2(math.equal(axes, last), axis, axes)
        )
        result = array.transpose(emit(op_type, array.transpose(logits, order)), order, name=name)
    elif -ndims <= axis < ndims:
        rank = array.rank(logits)
        # The second rank and the remainder change nothing, but keep TensorFlow's count of nodes.
        axis, rank = axis + rank if axis < 0 else axis, array.rank(logits)
        axis %= ndims
        result = _swap_with_last(emit(op_type, _swap_with_last(logits, axis, rank)), axis, rank, name)
    else:
        where = user_location().describe("called")
        message = f"Dimension ({axis}) must be in the range [{-ndims}, {ndims}){where}"
        raise errors.InvalidArgumentError(None, None, message)
    result.set_shape(logits.shape)
    return result


def softmax(logits: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Any:
    return _along_axis("Softmax", logits, renamed(axis=axis, dim=dim), name)


def log_softmax(logits: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Any:
    return _along_axis("LogSoftmax", logits, renamed(axis=axis, dim=dim), name)


def _require_keywords(function: str, sentinel: Any, labels: Any, logits: Any) -> None:
    if sentinel is not None:
        raise ValueError(f"Only call `{function}` with named arguments (labels=..., logits=..., ...)")
    if labels is None or logits is None:
        raise ValueError("Both labels and logits must be provided.")


def _as_rows(x: Any) -> Any:
    rank, sizes = array.rank(x), x.sizes
    width = array.slice(array.shape(x), [math.subtract(rank, 1)], [1])
    rows = array.reshape(x, array.concat([[-1], width], 0))
    if sizes and specs.is_known(sizes[:-1]):
        rows.set_shape([specs.size(sizes[:-1]), sizes[-1]])
    return rows


def _move_to_end(x: Any, axis: Any, rank: Any) -> Any:
    return array.transpose(x, array.concat([math.range(axis), math.range(axis + 1, rank), [axis]], 0))


def softmax_cross_entropy_with_logits_v2(
    labels: Any, logits: Any, axis: Any = None, name: str | None = None, dim: Any = None
) -> Any:
    """Gradients flow to the labels too."""
    axis = renamed(axis=axis, dim=dim)
    with name_scope(name, "softmax_cross_entropy_with_logits", [logits, labels]) as scope:
        logits, labels = convert_to_tensor(logits, name="logits"), convert_to_tensor(labels, name="labels")
        dtype, sizes = logits.dtype.base_dtype, logits.sizes
        if dtype in (dtypes.float16, dtypes.bfloat16):
            logits = math.cast(logits, dtypes.float32)
        labels = math.cast(labels, logits.dtype.base_dtype)
        rank = array.rank(logits)
        axis = -1 if axis is None else axis
        if is_tensor(axis) or axis != -1:
            position = axis % rank if is_tensor(axis) else axis + rank if axis < 0 else axis
            logits, labels = _move_to_end(logits, position, rank), _move_to_end(labels, position, rank)
        shape = array.shape(logits)
        loss, _ = raw.SoftmaxCrossEntropyWithLogits(_as_rows(logits), _as_rows(labels), name=scope)
        loss = array.reshape(loss, array.slice(shape, [0], [math.subtract(rank, 1)]))
        if sizes is not None and not is_tensor(axis):
            loss.set_shape([size for i, size in enumerate(sizes) if i != axis % len(sizes)])
        return math.cast(loss, dtype)


def softmax_cross_entropy_with_logits(
    _sentinel: Any = None,
    labels: Any = None,
    logits: Any = None,
    dim: Any = -1,
    name: str | None = None,
    axis: Any = None,
) -> Any:
    """No gradient flows to the labels."""
    _require_keywords("softmax_cross_entropy_with_logits", _sentinel, labels, logits)
    axis = renamed(axis=axis, dim=None if not is_tensor(dim) and dim == -1 else dim)
    with name_scope(name, "softmax_cross_entropy_with_logits_sg", [logits, labels]) as scope:
        labels = array.stop_gradient(labels, name="labels_stop_gradient")
    return softmax_cross_entropy_with_logits_v2(labels, logits, axis, scope)


def _check_class_ids(labels: specs.Shape, logits: specs.Shape) -> None:
    if logits == ():
        raise ValueError("Logits cannot be scalars - received shape ().")
    if labels is None or logits is None:
        return
    shapes = f"The shape of labels is {specs.show(labels)} and that of logits {specs.show(logits)}."
    if len(labels) != len(logits) - 1:
        raise ValueError(f"Rank mismatch: labels must have one axis fewer than logits. {shapes}")
    if specs.is_known(labels) and specs.is_known(logits[:-1]) and labels != logits[:-1]:
        raise ValueError(f"Shape mismatch: labels must match all but the last axis of logits. {shapes}")


def sparse_softmax_cross_entropy_with_logits(
    _sentinel: Any = None, labels: Any = None, logits: Any = None, name: str | None = None
) -> Any:
    _require_keywords("sparse_softmax_cross_entropy_with_logits", _sentinel, labels, logits)
    with name_scope(name, "SparseSoftmaxCrossEntropyWithLogits", [labels, logits]):
        labels, logits = convert_to_tensor(labels), convert_to_tensor(logits)
        dtype = logits.dtype.base_dtype
        precise = math.cast(logits, dtypes.float32) if dtype is dtypes.float16 else logits
        shape = array.shape(labels)
        _check_class_ids(labels.sizes, logits.sizes)
        if logits.shape.ndims == 2:
            loss, _ = raw.SparseSoftmaxCrossEntropyWithLogits(precise, labels, name=name)
            return math.cast(loss, dtype)
        guard: Any = contextlib.nullcontext()
        if not (specs.is_known(labels.sizes) and logits.sizes and specs.is_known(logits.sizes[:-1])):
            guard = control_dependencies([checks.assert_equal(array.shape(labels), array.shape(logits)[:-1])])
        with guard:
            classes = array.shape(logits)[array.rank(logits) - 1]
            rows, flat_labels = array.reshape(precise, [-1, classes]), array.reshape(labels, [-1])
            loss, _ = raw.SparseSoftmaxCrossEntropyWithLogits(rows, flat_labels, name=name)
            loss = array.reshape(loss, shape)
            loss.set_shape(labels.shape)
            return math.cast(loss, dtype)


def _same_shaped(**values: Any) -> list[Any]:
    first, second = tensors = [convert_to_tensor(value, name=name) for name, value in values.items()]
    if not specs.compatible(first.sizes, second.sizes):
        raise ValueError(f"{' and '.join(values)} must have the same shape ({first.shape} vs {second.shape})")
    return tensors


def sigmoid_cross_entropy_with_logits(
    _sentinel: Any = None, labels: Any = None, logits: Any = None, name: str | None = None
) -> Any:
    _require_keywords("sigmoid_cross_entropy_with_logits", _sentinel, labels, logits)
    with name_scope(name, "logistic_loss", [logits, labels]) as scope:
        x, z = _same_shaped(logits=logits, labels=labels)
        # Selections, not relu and abs, whose slopes at zero would give the wrong gradient there.
        zeros = array.zeros_like(x, x.dtype.base_dtype)
        is_positive = x >= zeros
        hinge, minus_size = array.where(is_positive, x, zeros), array.where(is_positive, -x, x)
        return math.add(hinge - x * z, math.log1p(math.exp(minus_size)), name=scope)


def weighted_cross_entropy_with_logits(
    labels: Any = None,
    logits: Any = None,
    pos_weight: Any = None,
    name: str | None = None,
    targets: Any = None,
) -> Any:
    labels = renamed(labels=labels, targets=targets)
    with name_scope(name, "logistic_loss", [logits, labels]) as scope:
        x, z = _same_shaped(logits=logits, labels=labels)
        weight = 1 + (pos_weight - 1) * z
        linear = (1 - z) * x
        return math.add(linear, weight * (math.log1p(math.exp(-abs(x))) + raw.Relu(-x)), name=scope)


def log_poisson_loss(
    targets: Any, log_input: Any, compute_full_loss: bool = False, name: str | None = None
) -> Any:
    """The full loss adds Stirling's approximation of `log(targets!)` where the targets exceed one."""
    with name_scope(name, "log_poisson_loss", [log_input, targets]):
        x, z = _same_shaped(log_input=log_input, targets=targets)
        loss = math.exp(x) - x * z
        if not compute_full_loss:
            return loss
        half, turn = constant(0.5, z.dtype), constant(2 * np.pi, z.dtype)
        stirling = z * math.log(z) - z + half * math.log(turn * z)
        zeros, ones = array.zeros_like(z), array.ones_like(z)
        return loss + array.where(math.logical_and(z >= zeros, z <= ones), zeros, stirling)
