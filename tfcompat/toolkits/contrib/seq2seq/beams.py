"""Beam search."""

from __future__ import annotations

import collections
from typing import Any

import numpy as np

from tfcompat.builders import array, control, math, nn
from tfcompat.framework import dtypes, nest, scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.static_values import constant_value
from tfcompat.models.rnn.base import size_of
from tfcompat.toolkits.contrib.seq2seq.attention_wrapper import AttentionWrapperState
from tfcompat.toolkits.contrib.seq2seq.decoders import Decoder, check_cell_and_layer
from tfcompat.toolkits.contrib.seq2seq.helpers import embedder, integers


class BeamSearchDecoderState(
    collections.namedtuple(
        "BeamSearchDecoderState", "cell_state log_probs finished lengths accumulated_attention_probs"
    )
):
    pass


class BeamSearchDecoderOutput(
    collections.namedtuple("BeamSearchDecoderOutput", "scores predicted_ids parent_ids")
):
    pass


class FinalBeamSearchDecoderOutput(
    collections.namedtuple("FinalBeamDecoderOutput", "predicted_ids beam_search_decoder_output")  # type: ignore[name-match]
):
    pass


def gather_tree(
    step_ids: Any, parent_ids: Any, max_sequence_lengths: Any, end_token: Any, name: str | None = None
) -> Any:
    """Follows the parents back from the last step, giving each beam's whole sequence."""
    return raw.GatherTree(step_ids, parent_ids, max_sequence_lengths, end_token, name=name)


def _reshape_head(tensor: Any, head: list[Any], replaced: int) -> Any:
    """Replaces the first `replaced` axes by axes of the sizes in `head`."""
    return array.reshape(
        tensor, head + [size_of(tensor, axis) for axis in range(replaced, tensor.shape.rank)]
    )


def tile_batch(t: Any, multiplier: Any, name: str | None = None) -> Any:
    """Repeats each row `multiplier` times, the copies side by side."""

    def tile(tensor: Any) -> Any:
        tensor = convert_to_tensor(tensor, name="t")
        if not tensor.shape.rank:
            raise ValueError("t must have statically known rank of at least 1")
        copies = array.tile(array.expand_dims(tensor, 1), [1, multiplier] + [1] * (tensor.shape.rank - 1))
        return _reshape_head(copies, [size_of(tensor, 0) * multiplier], 2)

    with scopes.name_scope(name, "tile_batch", nest.flatten(t)):
        return nest.map_structure(tile, t)


def gather_tree_from_array(t: Any, parent_ids: Any, sequence_length: Any) -> Any:
    """Reorders what each beam recorded at each step, so that it lies along the final beams."""
    t, (count, batch, width) = convert_to_tensor(t), array.unstack(array.shape(parent_ids), 3)
    unmoved = array.tile(math.range(width)[None, None], [count, batch, 1])
    longest = math.cast(math.reduce_max(sequence_length, 1), dtypes.int32)
    alive = array.transpose(array.sequence_mask(sequence_length, count), [2, 0, 1])
    beams = array.where(alive, gather_tree(unmoved, parent_ids, longest, width + 1), unmoved)
    rows = array.reshape(math.range(count * batch), [count, batch, 1]) * width + beams
    return array.reshape(array.gather(array.reshape(t, [count * batch * width, -1]), rows), array.shape(t))


def _is_zero(weight: Any) -> bool:
    known = constant_value(convert_to_tensor(weight))
    return known is not None and not known


def _attention_weights(cell_state: Any) -> Any:
    """The alignments in a state, averaged over its mechanisms and layers."""
    layers = [cell_state] if isinstance(cell_state, AttentionWrapperState) else cell_state
    found = [
        math.reduce_mean(array.stack(nest.flatten(layer.alignments)), 0)
        for layer in (layers if isinstance(layers, tuple | list) else ())
        if isinstance(layer, AttentionWrapperState)
    ]
    if not found:
        raise ValueError("coverage_penalty_weight must be 0.0 if no cell is attentional.")
    return math.reduce_mean(array.stack(found), 0)


def _length_penalty(sequence_lengths: Any, penalty_factor: Any) -> Any:
    if _is_zero(penalty_factor):
        return 1.0
    return (5.0 + math.cast(sequence_lengths, dtypes.float32)) ** penalty_factor / 6.0**penalty_factor


def _mask_probs(probs: Any, eos_token: Any, finished: Any) -> Any:
    """A finished beam goes on only with the end token, at no cost."""
    only_end = (1 - array.one_hot(eos_token, size_of(probs, 2), dtype=probs.dtype)) * probs.dtype.min
    return array.where_v2(finished[:, :, None], only_end, probs)


def _map_batched(function: Any, state: Any, rank: int) -> Any:
    """Applies `function` to the parts of a state that have a batch axis, which have at least this rank."""

    def apply(part: Any) -> Any:
        if isinstance(part, control.TensorArray):
            return part
        part = convert_to_tensor(part)
        if part.shape.rank is None:
            raise ValueError(f"Expected tensor ({part}) to have known rank, but ndims == None.")
        return function(part) if part.shape.rank >= rank else part

    return nest.map_structure(apply, state)


class BeamSearchDecoder(Decoder):
    """The cell sees batch_size * beam_width rows: tile its memory and `initial_state` with `tile_batch`."""

    def __init__(
        self,
        cell: Any,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        initial_state: Any,
        beam_width: Any,
        output_layer: Any = None,
        length_penalty_weight: Any = 0.0,
        coverage_penalty_weight: Any = 0.0,
        reorder_tensor_arrays: bool = True,
    ) -> None:
        check_cell_and_layer(cell, output_layer)
        self._cell, self._output_layer, self._embedding_fn = cell, output_layer, embedder(embedding)
        self._beam_width, self._reorder_tensor_arrays = beam_width, reorder_tensor_arrays
        self._length_penalty_weight, self._coverage_penalty_weight = (
            length_penalty_weight,
            coverage_penalty_weight,
        )
        tokens, self._end_token = (
            integers(start_tokens, "start_tokens", 1),
            integers(end_token, "end_token", 0),
        )
        self._batch_size = array.size(tokens)
        self._initial_cell_state = _map_batched(self._split_batch_beams, initial_state, 1)
        self._start_tokens = array.tile(tokens[:, None], [1, beam_width])
        self._start_inputs = self._embedding_fn(self._start_tokens)

    batch_size = property(lambda self: self._batch_size)
    tracks_own_finished = property(lambda self: True)

    @property
    def output_size(self) -> Any:
        return BeamSearchDecoderOutput(*[TensorShape([self._beam_width])] * 3)

    @property
    def output_dtype(self) -> Any:
        return BeamSearchDecoderOutput(
            nest.flatten(self._initial_cell_state)[0].dtype, dtypes.int32, dtypes.int32
        )

    def _split_batch_beams(self, t: Any) -> Any:
        return _reshape_head(t, [self._batch_size, self._beam_width], 1)

    def _merge_batch_beams(self, t: Any) -> Any:
        return _reshape_head(t, [self._batch_size * self._beam_width], 2)

    def initialize(self, name: str | None = None) -> Any:
        """Only the first beam starts alive, or all would pick the same token."""
        first, dtype = array.zeros([self._batch_size], dtypes.int32), self.output_dtype.scores
        finished = array.one_hot(first, self._beam_width, False, True, dtype=dtypes.bool)
        covered: Any = ()
        if not _is_zero(self._coverage_penalty_weight):
            covered = _attention_weights(self._initial_cell_state)
        state = BeamSearchDecoderState(
            self._initial_cell_state,
            math.cast(array.one_hot(first, self._beam_width, 0.0, -np.inf), dtype),
            finished,
            array.zeros([self._batch_size, self._beam_width], dtypes.int64),
            covered,
        )
        return finished, self._start_inputs, state

    def _scores(self, totals: Any, state: Any, covered: Any) -> Any:
        """Ranks every continuation of every beam."""
        grows = 1 - array.one_hot(self._end_token, size_of(totals, 2), dtype=dtypes.int64)
        lengths = state.lengths[:, :, None] + grows * math.cast(~state.finished, dtypes.int64)[:, :, None]
        scores = totals / math.cast(_length_penalty(lengths, self._length_penalty_weight), totals.dtype)
        if isinstance(covered, tuple):
            return scores
        # Padding gets no attention at all, and is not held against a beam.
        shares = array.where(math.equal(covered, 0.0), array.ones_like(covered), math.minimum(covered, 1.0))
        penalty = math.reduce_sum(math.log(shares), 2) * math.cast(state.finished, totals.dtype)
        return scores + (penalty * self._coverage_penalty_weight)[:, :, None]

    def _choose(self, logits: Any, cell_state: Any, state: Any) -> Any:
        vocabulary, covered = size_of(logits, 2), state.accumulated_attention_probs
        totals = state.log_probs[:, :, None] + _mask_probs(
            nn.log_softmax(logits), self._end_token, state.finished
        )
        if not isinstance(covered, tuple):
            covered += _attention_weights(cell_state) * math.cast(~state.finished, covered.dtype)[:, :, None]
        flat = [self._batch_size, self._beam_width * vocabulary]
        scores, best = nn.top_k(array.reshape(self._scores(totals, state, covered), flat), self._beam_width)
        tokens, parents = best % vocabulary, best // vocabulary
        rows = parents + math.range(self._batch_size)[:, None] * self._beam_width
        cell_state, had_finished, lengths, covered = _map_batched(
            lambda part: array.gather(self._merge_batch_beams(part), rows),
            (cell_state, state.finished, state.lengths, covered),
            2,
        )
        state = BeamSearchDecoderState(
            cell_state,
            array.gather(array.reshape(totals, [-1]), rows * vocabulary + tokens),
            had_finished | math.equal(tokens, self._end_token),
            lengths + math.cast(~had_finished, dtypes.int64),
            covered,
        )
        return BeamSearchDecoderOutput(scores, tokens, parents), state

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> Any:
        with scopes.name_scope(name, "BeamSearchDecoderStep"):
            results = self._cell(*_map_batched(self._merge_batch_beams, (inputs, state.cell_state), 2))
            logits, cell_state = _map_batched(self._split_batch_beams, results, 1)
            if self._output_layer is not None:
                logits = self._output_layer(logits)
            output, state = self._choose(logits, cell_state, state)
            inputs = control.cond(
                math.reduce_all(state.finished),
                lambda: self._start_inputs,
                lambda: self._embedding_fn(output.predicted_ids),
            )
        return output, state, inputs, state.finished

    def _reorders(self, item: TensorShape) -> bool:
        """Whether TensorFlow stacks and reorders an array of these items. Programs rely on which it is."""
        if not item.rank:
            return False
        batch, (rows, columns) = constant_value(self._batch_size), [*item.as_list(), None][:2]
        if batch is None or rows is None:
            return True
        fits = columns is None or (rows, columns) == (batch, self._beam_width)
        return bool(fits and rows == batch * self._beam_width)

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> Any:
        lengths = final_state.lengths

        def reordered(part: Any) -> Any:
            if not isinstance(part, control.TensorArray) or not self._reorders(part.element_shape):
                return part
            return gather_tree_from_array(part.stack(), outputs.parent_ids, lengths)

        longest = math.cast(math.reduce_max(lengths, 1), dtypes.int32)
        ids = gather_tree(outputs.predicted_ids, outputs.parent_ids, longest, self._end_token)
        if self._reorder_tensor_arrays:
            final_state = final_state._replace(
                cell_state=nest.map_structure(reordered, final_state.cell_state)
            )
        return FinalBeamSearchDecoderOutput(ids, outputs), final_state
