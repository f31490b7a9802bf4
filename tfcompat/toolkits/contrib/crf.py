"""tf.contrib.crf: a linear-chain conditional random field over [batch, step, tag] scores."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.builders import state as variables
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.models.rnn.base import RNNCell, Sized, depth_of, size_of
from tfcompat.models.rnn.dynamic import dynamic_rnn, reverse_time


def _masked_sum(scores: Any, lengths: Any) -> Any:
    return math.reduce_sum(scores * array.sequence_mask(lengths, size_of(scores, 1), scores.dtype), 1)


def crf_unary_score(tag_indices: Any, sequence_lengths: Any, inputs: Any) -> Any:
    batch, count, tags = array.unstack(array.shape(inputs), 3)
    starts = array.reshape(math.range(batch * count) * tags, [batch, count])
    chosen = array.gather(array.reshape(inputs, [-1]), starts + math.cast(tag_indices, dtypes.int32))
    return _masked_sum(chosen, sequence_lengths)


def crf_binary_score(tag_indices: Any, sequence_lengths: Any, transition_params: Any) -> Any:
    tags, transitions = math.cast(tag_indices, dtypes.int32), convert_to_tensor(transition_params)
    moves = tags[:, :-1] * size_of(transitions, 0) + tags[:, 1:]
    return _masked_sum(
        array.gather(array.reshape(transitions, [-1]), moves), convert_to_tensor(sequence_lengths) - 1
    )


def crf_sequence_score(inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any) -> Any:
    moves = crf_binary_score(tag_indices, sequence_lengths, transition_params)
    return crf_unary_score(tag_indices, sequence_lengths, inputs) + moves


class _Lattice(Sized, RNNCell):
    def __init__(self, transition_params: Any) -> None:
        super().__init__()
        self._transition_params = array.expand_dims(transition_params, 0)
        self._num_units = depth_of(self._transition_params.shape)

    def _moves(self, state: Any) -> Any:
        """The scores of reaching each tag (last axis) from each tag."""
        return array.expand_dims(state, 2) + self._transition_params


class CrfForwardRnnCell(_Lattice):
    """Sums over the paths that end in each tag."""

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        return (inputs + math.reduce_logsumexp(self._moves(state), [1]),) * 2


class CrfDecodeForwardRnnCell(_Lattice):
    """Keeps the score of the best path to each tag, and outputs the tag that it came from."""

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        moves = self._moves(state)
        return math.argmax(moves, 1, output_type=dtypes.int32), inputs + math.reduce_max(moves, [1])


class CrfDecodeBackwardRnnCell(Sized, RNNCell):
    """Follows those outputs back."""

    def __init__(self, num_tags: Any) -> None:
        super().__init__()
        self._num_units = 1

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        return (array.batch_gather(inputs, state),) * 2


def _sweep(cell: Any, inputs: Any, moves: Any, dtype: Any) -> Any:
    """Runs `cell` over the steps after the first. A spare last step spares the loop from being empty."""
    rest = array.concat([inputs[:, 1:], array.zeros_like(inputs[:, :1])], 1)
    return dynamic_rnn(cell, rest, moves, inputs[:, 0], dtype)


def _move_counts(inputs: Any, lengths: Any) -> Any:
    return math.maximum(math.minimum(math.cast(lengths, dtypes.int32), size_of(inputs, 1)) - 1, 0)


def crf_log_norm(inputs: Any, sequence_lengths: Any, transition_params: Any) -> Any:
    inputs, lengths = convert_to_tensor(inputs), convert_to_tensor(sequence_lengths)
    _, ends = _sweep(
        CrfForwardRnnCell(transition_params), inputs, _move_counts(inputs, lengths), inputs.dtype
    )
    total = math.reduce_logsumexp(ends, [1])
    return array.where(lengths > 0, total, array.zeros_like(total))


def crf_multitag_sequence_score(
    inputs: Any, tag_bitmap: Any, sequence_lengths: Any, transition_params: Any
) -> Any:
    """The log of the summed scores of all paths through the tags that `tag_bitmap` allows."""
    allowed = array.where(tag_bitmap, inputs, array.zeros_like(inputs) - np.inf)
    return crf_log_norm(allowed, sequence_lengths, transition_params)


def crf_log_likelihood(
    inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any = None
) -> Any:
    if transition_params is None:
        transition_params = variables.get_variable("transitions", [depth_of(inputs.shape)] * 2)
    score = crf_sequence_score(inputs, tag_indices, sequence_lengths, transition_params)
    return score - crf_log_norm(inputs, sequence_lengths, transition_params), transition_params


def crf_decode(potentials: Any, transition_params: Any, sequence_length: Any) -> Any:
    """The best tags, zero past each row's length, and their score."""
    potentials = convert_to_tensor(potentials)
    moves = _move_counts(potentials, sequence_length)
    origins, ends = _sweep(CrfDecodeForwardRnnCell(transition_params), potentials, moves, dtypes.int32)
    last, cell = math.argmax(ends, 1, output_type=dtypes.int32)[:, None], CrfDecodeBackwardRnnCell(None)
    earlier, _ = dynamic_rnn(cell, reverse_time(origins, moves, False), moves, last)
    lengths = math.cast(sequence_length, dtypes.int32)
    if potentials.shape[1:2].is_compatible_with([1]):  # With a single step, TensorFlow ignores the lengths.
        lengths = array.where(math.equal(size_of(potentials, 1), 1), array.ones_like(lengths), lengths)
    tags = reverse_time(array.concat([last, earlier[:, :-1, 0]], 1), lengths, False)
    tags.set_shape(potentials.shape[:2])
    return tags, math.reduce_max(ends, 1)


def viterbi_decode(score: Any, transition_params: Any) -> tuple[list[Any], Any]:
    """`crf_decode` for one sequence, in NumPy."""
    score = np.asarray(score)
    best, origins = score[0], []
    for row in score[1:]:
        moves = best[:, None] + transition_params
        origins.append(moves.argmax(0).astype(np.int32))
        best = (row + moves.max(0)).astype(score.dtype)
    path = [best.argmax()]
    for origin in reversed(origins):
        path.append(origin[path[-1]])
    return path[::-1], best.max()
