"""Connectionist temporal classification (Graves et al., 2006). The blank is the last class.

It runs on the host, since the number of labels changes from batch to batch.
"""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from tfcompat.framework import errors, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.backend import check_indices, special
from tfcompat.ops.gradient_tools import takes_none


def batch_size(inputs: Spec, sequence_length: Spec) -> int | None:
    (count,) = specs.with_rank(sequence_length.shape, 1, "sequence_length")
    return specs.merge_sizes(specs.with_rank(inputs.shape, 3, "inputs")[1], count)


def check_lengths(
    k: Call, inputs: Array, lengths: Array, error: Any = errors.FailedPreconditionError
) -> None:
    if not inputs.shape[0] or not inputs.shape[2]:
        k.fail(f"max_time and num_classes must not be 0, got inputs of shape {specs.show(inputs.shape)}")
    for row, length in enumerate(lengths.tolist()):
        if not 0 <= length <= len(inputs):
            k.fail(f"sequence_length({row}) <= {len(inputs)} must hold, and it is {length}", error)


def _shape(inputs: Spec, indices: Spec, values: Spec, sequence_length: Spec) -> list[Shape]:
    (count,) = specs.with_rank(values.shape, 1, "labels_values")
    specs.merge(specs.with_rank(indices.shape, 2, "labels_indices"), (count, 2))
    batch = batch_size(inputs, sequence_length)
    return [(batch,), specs.merge(inputs.shape, (None, batch, None))]


def _label_rows(k: Call, indices: Array, values: Array, lengths: Array, blank: int) -> dict[int, list[int]]:
    """The labels of each example that has a loss."""
    attrs, rows = k.op.attrs, {}
    check_indices(k, indices[:, 0], len(lengths), "the batch index of labels")
    if (np.diff(indices[:, 0] * (indices[:, 1].max(initial=0) + 1) + indices[:, 1]) <= 0).any():
        k.fail("the indices of labels are out of order or repeated. Use tf.sparse.reorder.")
    for row, length in enumerate(lengths.tolist()):
        given = values[indices[:, 0] == row].tolist()
        if attrs["preprocess_collapse_repeated"]:
            given = [label for label, _ in itertools.groupby(given)]
        labels = list(itertools.takewhile(lambda label: label < blank, given))  # Blanks may pad the end.
        if length and (min(labels, default=0) < 0 or min(given[len(labels) :], default=blank) < blank):
            k.fail(
                f"All labels must be nonnegative integers below num_classes - 1 = {blank}, which is the"
                f" blank. Batch {row} has labels: {given[:100]}"
            )
        if length < len(given) and not attrs["ignore_longer_outputs_than_inputs"]:
            k.fail(
                f"Not enough time for target transition sequence (required: {len(given)},"
                f" available: {length}) in batch {row}. ignore_longer_outputs_than_inputs skips such rows."
            )
        if length and length >= len(given):
            rows[row] = labels
    return rows


def _arrivals(emitted: Array, may_stay: Array, may_skip: Array) -> Array:
    """For each time and state, the log probability of all the paths that come to it, before it emits."""
    steps, batch, states = emitted.shape
    arrivals = np.full(emitted.shape, -np.inf)
    arrivals[0, :, :2] = 0
    before = np.full((batch, states + 2), -np.inf)
    for t in range(1, steps):
        before[:, 2:] = arrivals[t - 1] + emitted[t - 1]
        moved = np.logaddexp(before[:, 1:-1], np.where(may_skip, before[:, :-2], -np.inf))
        arrivals[t] = np.logaddexp(moved, np.where(may_stay, before[:, 2:], -np.inf))
    return arrivals


def _sweep(log_p: Array, labels: list[list[int]], merge: bool) -> tuple[Array, Array]:
    """The class of each state, which is the labels with blanks around each, and the arrivals there."""
    blank = log_p.shape[2] - 1
    classes = np.full((len(labels), 2 * max(map(len, labels)) + 1), blank)
    for row, sequence in zip(classes, labels, strict=True):
        row[1 : 2 * len(sequence) : 2] = sequence
    may_skip = (classes != blank) & ((classes != np.roll(classes, 2, 1)) | (not merge))
    return classes, _arrivals(
        np.take_along_axis(log_p, classes[None], 2), (classes == blank) | merge, may_skip
    )


def _loss_and_gradient(log_p: Array, labels: list[list[int]], lengths: Array, merge: bool) -> list[Array]:
    rows, times = np.arange(len(labels)), np.arange(len(log_p))[:, None]
    classes, forward = _sweep(log_p, labels, merge)
    # The backward pass is the forward pass of the mirrored problem.
    back_times = lengths - 1 - times
    _, mirrored = _sweep(log_p[back_times, rows], [sequence[::-1] for sequence in labels], merge)
    back_states = 2 * np.array(list(map(len, labels)))[:, None] - np.arange(classes.shape[1])
    backward = mirrored[back_times[..., None], rows[:, None], back_states]
    through = forward + np.take_along_axis(log_p, classes[None], 2) + backward
    through = np.where((back_times[..., None] >= 0) & (back_states >= 0), through, -np.inf)
    total = np.logaddexp.reduce(through[0], -1)
    shares = np.exp(through - np.where(np.isneginf(total), 0, total)[:, None])
    places = np.arange(back_times.size).reshape(*back_times.shape, 1) * log_p.shape[2] + classes
    expected = np.bincount(places.ravel(), shares.ravel(), log_p.size).reshape(log_p.shape)
    return [-total, np.where(back_times[..., None] >= 0, np.exp(log_p) - expected, 0)]


@op(
    "CTCLoss",
    "inputs: T, labels_indices: int64, labels_values: int32, sequence_length: int32 -> loss: T, gradient: T",
    "preprocess_collapse_repeated: bool = False; ctc_merge_repeated: bool = True;"
    " ignore_longer_outputs_than_inputs: bool = False; T: float32|float64 = float32",
    shape=_shape,
    on="host",
)
def _ctc_loss(
    k: Call, inputs: Array, indices: Array, values: Array, lengths: Array, *, ctc_merge_repeated: bool
) -> list[Array]:
    check_lengths(k, inputs, lengths, errors.InvalidArgumentError)
    labels = _label_rows(k, indices, values, lengths, inputs.shape[2] - 1)
    loss, slope, rows = np.zeros(len(lengths)), np.zeros_like(inputs), list(labels)
    if rows:
        with np.errstate(invalid="ignore"):
            log_p = special(k).log_softmax(inputs[:, rows].astype(np.float64), -1)
            loss[rows], slope[:, rows] = _loss_and_gradient(
                log_p, list(labels.values()), lengths[rows], ctc_merge_repeated
            )
    return [loss, slope]


@gradient("CTCLoss")
@takes_none
def _ctc_loss_gradient(node: Any, grad: Any, _: Any) -> list[Any]:
    slope = raw.PreventGradient(node.outputs[1], message="ctc_loss has no second derivative")
    return [None if grad is None else raw.ExpandDims(grad, -1) * slope, None, None, None]
