"""Decoding CTC outputs into labels, and the edit distance that scores them."""

from __future__ import annotations

import collections
import heapq
import itertools
import math
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.backend import special
from tfcompat.ops.nn.ctc_loss import batch_size, check_lengths
from tfcompat.ops.strings.tools import as_sparse, host_op

_FLOAT = "T: float32|float64 = float32"
_NEVER = -math.inf


def _decoded_shapes(inputs: Spec, lengths: Spec, paths: int) -> list[Shape]:
    parts: list[Shape] = [(None, 2), (None,), (2,)]
    return [*(part for part in parts for _ in range(paths)), (batch_size(inputs, lengths), paths)]


def _merged(labels: list[int], merge: bool) -> list[int]:
    return [label for label, _ in itertools.groupby(labels)] if merge else labels


@host_op(
    "CTCGreedyDecoder",
    "inputs: T, sequence_length: int32 -> decoded_indices: int64, decoded_values: int64,"
    " decoded_shape: int64, log_probability: T",
    f"merge_repeated: bool = False; {_FLOAT}",
    lambda inputs, lengths: _decoded_shapes(inputs, lengths, 1),
)
def _greedy(k: Call, inputs: Array, lengths: Array, *, merge_repeated: bool) -> list[Array]:
    check_lengths(k, inputs, lengths)
    best, blank = inputs.argmax(2).T.tolist(), inputs.shape[2] - 1
    rows = [_merged(row[:length], merge_repeated) for row, length in zip(best, lengths, strict=True)]
    scores = np.where(np.arange(len(inputs))[:, None] < lengths, -inputs.max(2), 0).sum(0)
    return [
        *as_sparse([[label for label in row if label != blank] for row in rows], np.int64),
        scores[:, None],
    ]


def _log_add(a: float, b: float) -> float:
    high, low = (a, b) if a > b else (b, a)
    return high if low == _NEVER else high + math.log1p(math.exp(low - high))


class _Prefix:
    """A sequence of labels, with the log probabilities of its paths that end in a blank and in a label."""

    __slots__ = ("children", "in_beam", "label", "on_blank", "on_label", "parent", "total")

    def __init__(self, parent: _Prefix | None, label: int) -> None:
        self.parent, self.label, self.in_beam = parent, label, False
        self.on_blank = self.on_label = self.total = _NEVER
        self.children: dict[int, _Prefix] = {}

    def labels(self) -> list[int]:
        labels, prefix = [], self
        while prefix.parent is not None:
            labels.append(prefix.label)
            prefix = prefix.parent
        return labels[::-1]


def _advance(beam: list[_Prefix], log_p: Array, width: int) -> list[_Prefix]:
    """The beam after one more frame, best first."""
    scores, order = log_p.tolist(), itertools.count()
    before = {prefix: (prefix.total, prefix.on_blank) for prefix in beam}

    def reach(parent: _Prefix, label: int) -> float:
        return before[parent][label == parent.label] + scores[label]  # A repeat needs a blank between.

    for prefix in beam:
        if prefix.parent is not None:
            prefix.on_label += scores[prefix.label]
            if prefix.parent in before:
                prefix.on_label = _log_add(prefix.on_label, reach(prefix.parent, prefix.label))
        prefix.on_blank = prefix.total + scores[-1]
        prefix.total = _log_add(prefix.on_blank, prefix.on_label)
    heap = sorted((prefix.total, next(order), prefix) for prefix in beam)
    barred = set()

    def bar() -> float:
        return heap[0][0] if len(heap) == width else _NEVER

    for parent in beam:
        if parent in barred or not before[parent][0] > bar():
            continue
        promising = np.flatnonzero(log_p[:-1] + before[parent][0] > bar()).tolist()
        for label in sorted({*promising, *parent.children}):
            child, score = parent.children.get(label), reach(parent, label)
            if child is not None and child.in_beam:
                continue
            if not score > bar():
                barred.add(child)  # In TensorFlow, a prefix that is turned away here grows no children.
                continue
            child = parent.children[label] = child or _Prefix(parent, label)
            child.on_blank, child.on_label, child.total, child.in_beam = _NEVER, score, score, True
            if len(heap) == width:
                heapq.heappop(heap)[2].in_beam = False
            heapq.heappush(heap, (score, next(order), child))
    return [prefix for _, _, prefix in sorted(heap, key=lambda entry: (-entry[0], entry[1]))]


def _beam_shape(inputs: Spec, lengths: Spec, *, beam_width: int, top_paths: int) -> list[Shape]:
    if min(beam_width, top_paths) < 1:
        raise ShapeError(f"beam_width and top_paths must be at least 1, got {beam_width} and {top_paths}")
    return _decoded_shapes(inputs, lengths, top_paths)


@host_op(
    "CTCBeamSearchDecoder",
    "inputs: T, sequence_length: int32 -> decoded_indices: top_paths*int64, decoded_values: top_paths*int64,"
    " decoded_shape: top_paths*int64, log_probability: T",
    f"beam_width: int; top_paths: int; merge_repeated: bool = True; {_FLOAT}",
    _beam_shape,
)
def _beam_search(
    k: Call, inputs: Array, lengths: Array, *, beam_width: int, top_paths: int, merge_repeated: bool
) -> list[Array]:
    check_lengths(k, inputs, lengths)
    log_p, found = special(k).log_softmax(inputs.astype(np.float64), -1), []
    for row, length in enumerate(lengths):
        beam = [_Prefix(None, -1)]
        beam[0].on_blank = beam[0].total = 0.0
        for frame in log_p[:length, row]:
            beam = _advance(beam, frame, beam_width)
        if len(beam) < top_paths:
            k.fail(f"top_paths is {top_paths}, but the beam of batch {row} holds {len(beam)} paths")
        found.append(beam[:top_paths])
    paths = [
        as_sparse([_merged(beam[i].labels(), merge_repeated) for beam in found], np.int64)
        for i in range(top_paths)
    ]
    scores = np.array([[prefix.total for prefix in beam] for beam in found]).reshape(-1, top_paths)
    return [*(path[part] for part in range(3) for path in paths), scores]


def _levenshtein(first: list[Any], second: list[Any]) -> int:
    others = np.array(second, object)
    steps = costs = np.arange(len(second) + 1)
    for count, item in enumerate(first, 1):
        costs = np.append(count, np.minimum(costs[1:] + 1, costs[:-1] + (others != np.array(item, object))))
        costs = np.minimum.accumulate(costs - steps) + steps  # Insertions.
    return int(costs[-1])


def _distance_shape(*parts: Spec) -> Shape:
    for indices, values, shape in (parts[:3], parts[3:]):
        sizes = specs.with_rank(values.shape, 1, "values") + specs.with_rank(shape.shape, 1, "the shape")
        specs.merge(specs.with_rank(indices.shape, 2, "indices"), sizes)
    specs.merge(parts[2].shape, parts[5].shape)
    if parts[2].value is None or parts[5].value is None:
        return None
    return tuple(np.maximum(parts[2].value, parts[5].value)[:-1].tolist())


@host_op(
    "EditDistance",
    "hypothesis_indices: int64, hypothesis_values: T, hypothesis_shape: int64, truth_indices: int64,"
    " truth_values: T, truth_shape: int64 -> output: float32",
    "normalize: bool = True; T: type",
    _distance_shape,
)
def _edit_distance(k: Call, *parts: Array, normalize: bool) -> Array:
    shape = np.maximum(parts[2], parts[5])[:-1]
    if not shape.size:
        k.fail("Input SparseTensors must have rank at least 2")
    pairs: dict[Any, tuple[list[Any], list[Any]]] = collections.defaultdict(lambda: ([], []))
    for side, (indices, values) in enumerate((parts[:2], parts[3:5])):
        if ((indices[:, :-1] < 0) | (indices[:, :-1] >= shape)).any():
            k.fail(f"an index is outside the shape {shape.tolist()}")
        for index, value in zip(indices.tolist(), values.tolist(), strict=True):
            pairs[tuple(index[:-1])][side].append(value)
    result = np.zeros(shape, np.float32)
    for place, (hypothesis, truth) in pairs.items():
        distance = _levenshtein(hypothesis, truth)
        result[place] = distance if not normalize else distance / len(truth) if truth else np.inf
    return result
