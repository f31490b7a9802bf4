"""Decoders, and the loop that runs one until every row has ended."""

from __future__ import annotations

import abc
import collections
import contextlib
from typing import Any

from tfcompat.builders import array, control, math
from tfcompat.builders import state as variables
from tfcompat.framework import dtypes, nest, scopes
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.static_values import constant_value
from tfcompat.models.layers.base import Layer
from tfcompat.models.rnn import steps
from tfcompat.models.rnn.base import _zero_state_tensors, assert_like_rnncell
from tfcompat.toolkits.contrib.seq2seq import helpers

_KNOWN_ENDINGS = [
    kind.next_inputs
    for kind in (
        helpers.TrainingHelper,
        helpers.ScheduledEmbeddingTrainingHelper,
        helpers.ScheduledOutputTrainingHelper,
    )
]


class Decoder(abc.ABC):
    @property
    def batch_size(self) -> Any:
        raise NotImplementedError

    @property
    def output_size(self) -> Any:
        raise NotImplementedError

    @property
    def output_dtype(self) -> Any:
        raise NotImplementedError

    @abc.abstractmethod
    def initialize(self, name: str | None = None) -> Any:
        """Returns (finished, first inputs, first state)."""

    @abc.abstractmethod
    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> Any:
        """Returns (outputs, next state, next inputs, finished)."""

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> Any:
        raise NotImplementedError

    @property
    def tracks_own_finished(self) -> bool:
        """True if rows move between steps, so that one that had finished may hold one that has not."""
        return False


class BasicDecoderOutput(collections.namedtuple("BasicDecoderOutput", ("rnn_output", "sample_id"))):
    pass


def check_cell_and_layer(cell: Any, output_layer: Any) -> None:
    assert_like_rnncell("cell", cell)
    if output_layer is not None and not all(
        hasattr(output_layer, x) for x in ("build", "compute_output_shape")
    ):
        raise TypeError(f"output_layer must be a Layer, received: {type(output_layer)}")


class BasicDecoder(Decoder):
    def __init__(self, cell: Any, helper: Any, initial_state: Any, output_layer: Layer | None = None) -> None:
        check_cell_and_layer(cell, output_layer)
        if not isinstance(helper, helpers.Helper):
            raise TypeError(f"helper must be a Helper, received: {type(helper)}")
        self._cell, self._helper = cell, helper
        self._initial_state, self._output_layer = initial_state, output_layer

    @property
    def batch_size(self) -> Any:
        return self._helper.batch_size

    def _rnn_output_size(self) -> Any:
        if self._output_layer is None:
            return self._cell.output_size
        batched = nest.map_structure(
            lambda size: TensorShape([None]).concatenate(size), self._cell.output_size
        )
        return nest.map_structure(lambda shape: shape[1:], self._output_layer.compute_output_shape(batched))

    @property
    def output_size(self) -> Any:
        return BasicDecoderOutput(self._rnn_output_size(), self._helper.sample_ids_shape)

    @property
    def output_dtype(self) -> Any:
        dtype = nest.flatten(self._initial_state)[0].dtype
        return BasicDecoderOutput(
            nest.map_structure(lambda _: dtype, self._rnn_output_size()), self._helper.sample_ids_dtype
        )

    def initialize(self, name: str | None = None) -> Any:
        return *self._helper.initialize(), self._initial_state

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> Any:
        with scopes.name_scope(name, "BasicDecoderStep"):
            outputs, state = self._cell(inputs, state)
            if self._output_layer is not None:
                outputs = self._output_layer(outputs)
            seen = {"time": time, "outputs": outputs, "state": state}
            ids = self._helper.sample(**seen)
            finished, inputs, state = self._helper.next_inputs(**seen, sample_ids=ids)
        return BasicDecoderOutput(outputs, ids), state, inputs, finished


def _step_count(decoder: Any, limit: Any) -> Any:
    """How many steps there will be, where that follows from the lengths given to a training helper.

    With it the outputs have a fixed size, so the loop and its gradient compile as a whole.
    """
    kind, helper = type(decoder), getattr(decoder, "_helper", None)
    if (kind.step, kind.initialize) != (
        BasicDecoder.step,
        BasicDecoder.initialize,
    ) or decoder.tracks_own_finished:
        return None
    if not isinstance(helper, helpers.TrainingHelper) or {"next_inputs", "initialize"} & vars(helper).keys():
        return None
    if (
        type(helper).next_inputs not in _KNOWN_ENDINGS
        or type(helper).initialize != helpers.TrainingHelper.initialize
    ):
        return None
    longest = math.cast(math.reduce_max(helper.sequence_length), dtypes.int32)
    return math.maximum(longest if limit is None else math.minimum(longest, limit), 0)


def _output_arrays(decoder: Any, count: Any) -> Any:
    known = constant_value(convert_to_tensor(decoder.batch_size))
    batch = TensorShape([None if known is None else int(known)])

    def empty(size: Any, dtype: Any) -> Any:
        shape = batch.concatenate(steps.static_shape(size))
        length, grows = (0, True) if count is None else (count, False)
        sink = control.TensorArray(dtype, length, grows, infer_shape=False, element_shape=shape)
        sink._length = None  # TensorFlow leaves the length of the outputs unknown.
        return sink

    return nest.map_structure(empty, decoder.output_size, decoder.output_dtype)


def _create_zero_outputs(size: Any, dtype: Any, batch_size: Any) -> Any:
    return nest.map_structure(lambda s, d: _zero_state_tensors(s, batch_size, d), size, dtype)


def dynamic_decode(
    decoder: Any,
    output_time_major: bool = False,
    impute_finished: bool = False,
    maximum_iterations: Any = None,
    parallel_iterations: int = 32,
    swap_memory: bool = False,
    scope: Any = None,
    **kwargs: Any,
) -> Any:
    """Returns (outputs, last state, lengths). `kwargs` are for Keras decoders, and mean nothing to these."""
    if not isinstance(decoder, Decoder):
        raise TypeError(f"Expected decoder to be type Decoder, but saw: {type(decoder)}")

    def goes_on(time: Any, finished: Any, *_: Any) -> Any:
        if count is not None:
            return time < array.size(positions)
        unfinished = math.logical_not(math.reduce_all(finished))
        return unfinished if limit is None else math.logical_and(time < limit, unfinished)

    def advance(time: Any, finished: Any, lengths: Any, sinks: Any, state: Any, inputs: Any) -> Any:
        outputs, following, next_inputs, ends = decoder.step(time, inputs, state)
        for old, new in ((state, following), (sinks, outputs), (inputs, next_inputs)):
            nest.assert_same_structure(old, new)
        if impute_finished:
            outputs, following = (
                steps.zero_ended(finished, outputs),
                steps.hold_ended(finished, state, following),
            )
        return (
            time + 1,
            ends if decoder.tracks_own_finished else math.logical_or(ends, finished),
            array.where(finished, lengths, array.fill(array.shape(lengths), time + 1)),
            nest.map_structure(lambda sink, output: sink.write(time, output), sinks, outputs),
            following,
            next_inputs,
        )

    with variables.variable_scope(scope, "decoder"):
        limit = (
            None
            if maximum_iterations is None
            else helpers.integers(maximum_iterations, "maximum_iterations", 0)
        )
        finished, inputs, state = decoder.initialize()
        count = _step_count(decoder, limit)
        # Read from a shape, the count is known while tracing.
        positions = None if count is None else math.range(count)
        lengths, sinks = array.zeros_like(finished, dtypes.int32), _output_arrays(decoder, count)
        _, _, lengths, sinks, state, _ = control.while_loop(
            goes_on,
            advance,
            (constant(0), finished, lengths, sinks, state, inputs),
            parallel_iterations=parallel_iterations,
            swap_memory=swap_memory,
        )
        outputs = nest.map_structure(lambda sink: sink.stack(), sinks)
        with contextlib.suppress(NotImplementedError):
            outputs, state = decoder.finalize(outputs, state, lengths)
        if not output_time_major:
            outputs = nest.map_structure(steps._transpose_batch_time, outputs)
    return outputs, state, lengths
