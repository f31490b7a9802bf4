"""Softmax over the last axis, and the cross entropies that are fused with it."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.gradient_tools import takes_none, unbroadcast
from tfcompat.ops.nn.precision import widened


def _softmax_shape(logits: Spec) -> Shape:
    return specs.with_rank_at_least(logits.shape, 1, "the logits")


def _parts(k: Call, logits: Array) -> tuple[Array, Array, Array]:
    """The logits less their maximum, the exponentials of those, and their sum."""
    logits = widened(logits)
    shifted = logits - logits.max(-1, keepdims=True, initial=-np.inf)
    exponentials = k.xp.exp(shifted)
    return shifted, exponentials, exponentials.sum(-1, keepdims=True)


@op("Softmax", "logits: T -> softmax: T", "T: floating", shape=_softmax_shape)
def _softmax(k: Call, logits: Array) -> Array:
    _, exponentials, total = _parts(k, logits)
    return exponentials / total


@op("LogSoftmax", "logits: T -> logsoftmax: T", "T: floating", shape=_softmax_shape)
def _log_softmax(k: Call, logits: Array) -> Array:
    shifted, _, total = _parts(k, logits)
    return shifted - k.xp.log(total)


def _through_softmax(grad: Any, probabilities: Any) -> Any:
    return (grad - raw.Sum(grad * probabilities, -1, keep_dims=True)) * probabilities


@gradient("Softmax")
def _softmax_gradient(node: Any, grad: Any) -> list[Any]:
    return [_through_softmax(grad, node.outputs[0])]


@gradient("LogSoftmax")
def _log_softmax_gradient(node: Any, grad: Any) -> list[Any]:
    return [grad - raw.Sum(grad, -1, keep_dims=True) * raw.Exp(node.outputs[0])]


def _dense_shape(logits: Spec, labels: Spec) -> list[Shape]:
    both = specs.broadcast(logits.shape, labels.shape)
    shape = specs.with_rank(both, 2, "the logits and labels")
    return [shape[:1], shape]


@op(
    "SoftmaxCrossEntropyWithLogits",
    "features: T, labels: T -> loss: T, backprop: T",
    "T: floating",
    shape=_dense_shape,
)
def _dense_cross_entropy(k: Call, logits: Array, labels: Array) -> list[Array]:
    logits, labels = k.xp.broadcast_arrays(logits, widened(labels))
    shifted, exponentials, total = _parts(k, logits)
    # As in TensorFlow, this is the true gradient only where a row of labels sums to one.
    return [(labels * (k.xp.log(total) - shifted)).sum(-1), exponentials / total - labels]


def _sparse_shape(logits: Spec, labels: Spec) -> list[Shape]:
    rows, classes = specs.with_rank(logits.shape, 2, "the logits")
    rows = specs.merge_sizes(rows, specs.with_rank(labels.shape, 1, "the labels")[0])
    return [(rows,), (rows, classes)]


@op(
    "SparseSoftmaxCrossEntropyWithLogits",
    "features: T, labels: Tlabels -> loss: T, backprop: T",
    "T: floating; Tlabels: index = int64",
    shape=_sparse_shape,
)
def _sparse_cross_entropy(k: Call, logits: Array, labels: Array) -> list[Array]:
    classes = logits.shape[1]
    if not classes:
        k.fail(f"Must have at least one class, but got logits shape {specs.show(logits.shape)}")

    def message(given: np.ndarray) -> str:
        bad = given[(given < 0) | (given >= classes)][0]
        return f"Received a label value of {bad} which is outside the valid range of [0, {classes})."

    k.check(((labels >= 0) & (labels < classes)).all(), message, labels)
    shifted, exponentials, total = _parts(k, logits)
    chosen = labels[:, None] == k.xp.arange(classes, dtype=labels.dtype)
    loss = k.xp.log(total[:, 0]) - k.xp.where(chosen, shifted, 0).sum(-1)
    return [loss, exponentials / total - chosen.astype(total.dtype)]


def _logits_gradient(node: Any, loss_grad: Any, backprop_grad: Any) -> Any:
    """The second output brings a gradient only when a gradient is differentiated again."""
    first = None if loss_grad is None else raw.ExpandDims(loss_grad, -1) * node.outputs[1]
    if backprop_grad is None:
        return first
    second = _through_softmax(backprop_grad, raw.Softmax(node.inputs[0]))
    return second if first is None else first + second


@gradient("SoftmaxCrossEntropyWithLogits")
@takes_none
def _dense_gradient(node: Any, loss_grad: Any, backprop_grad: Any) -> list[Any]:
    logits, labels = node.inputs
    if loss_grad is None:
        loss_grad = raw.ZerosLike(node.outputs[0])
    return [
        unbroadcast(_logits_gradient(node, loss_grad, backprop_grad), logits, labels),
        unbroadcast(raw.ExpandDims(loss_grad, -1) * -raw.LogSoftmax(logits), labels, logits),
    ]


@gradient("SparseSoftmaxCrossEntropyWithLogits")
@takes_none
def _sparse_gradient(node: Any, loss_grad: Any, backprop_grad: Any) -> list[Any]:
    return [_logits_gradient(node, loss_grad, backprop_grad), None]
