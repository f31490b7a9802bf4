"""Runs a cell over a list of inputs, with one copy of its nodes for each."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math
from tfcompat.builders import state as variables
from tfcompat.framework import dtypes, nest, scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.tensor import Tensor
from tfcompat.models.rnn import steps
from tfcompat.models.rnn.base import assert_like_rnncell
from tfcompat.models.rnn.dynamic import reverse_time


def _check_inputs(inputs: Any) -> None:
    if not nest.is_nested(inputs):
        raise TypeError("inputs must be a sequence")
    if not inputs:
        raise ValueError("inputs must not be empty")


def _batch_size(inputs: Any) -> Any:
    flat, batch = nest.flatten(inputs), TensorShape([None])
    if flat[0].shape.rank == 1:  # Ids, for a cell that embeds them.
        batch = flat[0].shape
    else:
        for tensor in flat:
            shape = tensor.shape.with_rank_at_least(2)
            batch = batch.merge_with(shape[:1])
            if shape.rank is not None and not shape[1:].is_fully_defined():
                raise ValueError(
                    f"Input size (depth of inputs) must be accessible via shape inference, but saw {shape}."
                )
    return batch.as_list()[0] or array.shape(flat[0])[0]


def _hold_scalars(lengths: Any, time: int, old: Any, new: Any) -> Any:
    """A state without rows, such as a counter, stops when the longest row does."""

    def choose(before: Any, after: Any) -> Any:
        if isinstance(after, Tensor) and after.shape.rank == 0:
            return array.where(time >= math.reduce_max(lengths), before, after)
        return after

    return nest.map_structure(choose, old, new)


def static_rnn(
    cell: Any,
    inputs: Any,
    initial_state: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> Any:
    assert_like_rnncell("cell", cell)
    _check_inputs(inputs)
    step, outputs = steps.stepper(cell), []
    with variables.variable_scope(scope or "rnn") as opened:
        state = steps.first_state(cell, initial_state, _batch_size(inputs), dtype)
        if sequence_length is not None:
            lengths = convert_to_tensor(sequence_length, name="sequence_length")
            if lengths.shape.rank not in (None, 1):
                raise ValueError("sequence_length must be a vector of length batch_size")
            lengths = math.cast(lengths, dtypes.int32)
        for time, item in enumerate(inputs):
            if time:
                opened.reuse_variables()
            output, following = step(item, state)
            if sequence_length is not None:
                ended = time >= lengths
                output = steps.zero_ended(ended, output)
                following = _hold_scalars(lengths, time, state, steps.hold_ended(ended, state, following))
            outputs.append(output)
            state = following
    return outputs, state


def static_state_saving_rnn(
    cell: Any, inputs: Any, state_saver: Any, state_name: Any, sequence_length: Any = None, scope: Any = None
) -> Any:
    """Starts from `state_saver.state(name)`. Running the last output or the state saves that state."""
    sizes, names = cell.state_size, nest.flatten(state_name)
    if nest.is_nested(sizes) != nest.is_nested(state_name) or len(nest.flatten(sizes)) != len(names):
        raise ValueError(f"state_name should be the same type as cell.state_size: {state_name}, {sizes}")
    start = nest.pack_sequence_as(sizes, [state_saver.state(name) for name in names])
    outputs, state = static_rnn(cell, inputs, start, sequence_length=sequence_length, scope=scope)
    saves = [state_saver.save_state(*pair) for pair in zip(names, nest.flatten(state), strict=True)]
    with scopes.control_dependencies(saves):
        outputs[-1], state = nest.map_structure(array.identity, (outputs[-1], state))
    return outputs, state


def _reverse_seq(input_seq: Any, lengths: Any) -> list[Any]:
    if lengths is None:
        return list(reversed(input_seq))
    columns = [
        array.unstack(reverse_time(array.stack(list(column)), lengths, time_major=True), len(input_seq))
        for column in zip(*map(nest.flatten, input_seq), strict=True)
    ]
    return [nest.pack_sequence_as(like, flat) for like, *flat in zip(input_seq, *columns, strict=True)]


def static_bidirectional_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Any,
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> Any:
    assert_like_rnncell("cell_fw", cell_fw)
    assert_like_rnncell("cell_bw", cell_bw)
    _check_inputs(inputs)
    with variables.variable_scope(scope or "bidirectional_rnn"):
        with variables.variable_scope("fw") as own:
            ahead, last = static_rnn(cell_fw, inputs, initial_state_fw, dtype, sequence_length, own)
        with variables.variable_scope("bw") as own:
            mirrored = _reverse_seq(inputs, sequence_length)
            back, first = static_rnn(cell_bw, mirrored, initial_state_bw, dtype, sequence_length, own)
    back = _reverse_seq(back, sequence_length)
    return nest.map_structure(lambda *pair: array.concat(pair, 1), ahead, back), last, first
