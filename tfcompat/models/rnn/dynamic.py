"""Runs a cell over a sequence in a `while_loop`."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, checks, control, math
from tfcompat.builders import state as variables
from tfcompat.framework import dtypes, nest, numbering, scopes
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.shapes import TensorShape
from tfcompat.models.rnn import steps
from tfcompat.models.rnn.base import assert_like_rnncell, size_of


def as_array(sequence: Any) -> control.TensorArray:
    """The steps of a time-major tensor."""
    empty = control.TensorArray(sequence.dtype, size_of(sequence, 0), element_shape=sequence.shape[1:])
    return empty.unstack(sequence)


def _known_sizes(sequences: list[Any]) -> list[Any]:
    """The number of steps and the batch size, each None if unknown."""
    shapes = [sequence.shape.with_rank_at_least(3) for sequence in sequences]
    known = shapes[0][:2]
    for shape in shapes:
        if not shape[2:].is_fully_defined():
            raise ValueError(
                "Input size (depth of inputs) must be accessible via shape inference, but saw value None."
            )
        for axis, what in enumerate(["Time steps", "Batch_size"]):
            if not shape[axis : axis + 1].is_compatible_with(known[axis : axis + 1]):
                raise ValueError(f"{what} is not the same for all the elements in the input in a batch.")
        known = known.merge_with(shape[:2])
    return known.as_list()


def _checked_lengths(lengths: Any, batch_size: Any) -> Any:
    lengths = math.cast(lengths, dtypes.int32)
    numbering.skip(1)  # An Identity.
    if lengths.shape.rank not in (None, 1):
        raise ValueError(
            f"sequence_length must be a vector of length batch_size, but saw shape: {lengths.shape}"
        )
    found, wanted = array.shape(lengths), array.stack([batch_size])
    message = ["Expected shape for Tensor sequence_length is ", wanted, " but saw shape: ", found]
    with scopes.control_dependencies([checks.Assert(math.reduce_all(math.equal(found, wanted)), message)]):
        return array.identity(lengths, name="CheckSeqLen")


def _nodes_before_loop(inputs: int, outputs: int, batch_size: int | None, lengths: Any) -> int:
    """How many nodes TensorFlow makes for sizes, zero outputs, TensorArrays and the loop's bound."""
    sizes, zeros = (10, 7) if batch_size is None else (5, 6)
    return sizes + (zeros + 1) * outputs + 10 * inputs + 3 + (0 if lengths is None else 4)


def _dynamic_rnn_loop(
    cell: Any,
    inputs: Any,
    initial_state: Any,
    parallel_iterations: int,
    swap_memory: bool,
    sequence_length: Any = None,
    dtype: Any = None,
) -> Any:
    """Takes and returns time-major tensors."""
    sequences, state = nest.flatten(inputs), steps.as_tensors(initial_state)
    known_steps, known_batch = _known_sizes(sequences)
    outputs = len(nest.flatten(cell.output_size))
    with numbering.counted_as(_nodes_before_loop(len(sequences), outputs, known_batch, sequence_length)):
        count = array.shape(sequences[0])[0] if known_steps is None else known_steps
        sources, dtype = [as_array(x) for x in sequences], steps._infer_state_dtype(dtype, state)
        sinks = [
            control.TensorArray(
                dtype, count, element_shape=TensorShape([known_batch]).concatenate(steps.static_shape(size))
            )
            for size in nest.flatten(cell.output_size)
        ]
        # One step always runs: it shows the outputs' shape, and the steps that never run read as zeros.
        longest = None if sequence_length is None else math.maximum(math.reduce_max(sequence_length), 1)
    step = steps.stepper(cell)

    def goes_on(spare: Any, time: Any, *_: Any) -> Any:
        # The bound that follows from shapes stands alone, so that the loop and its gradient compile.
        with numbering.counted_as(5, with_crossings=False):
            return time < count if longest is None else math.logical_and(time < count, time < longest)

    def advance(spare: Any, time: Any, sinks: Any, state: Any) -> Any:
        numbering.skip(2)  # TensorFlow steps the spare variable.
        current = nest.pack_sequence_as(inputs, [x.read(time) for x in sources])
        ended = None if sequence_length is None else time >= sequence_length
        output, following = step(current, state)
        if sequence_length is not None:
            with numbering.counted_as(2 * outputs):
                output = steps.zero_ended(ended, output)
            following = steps.hold_ended(ended, state, following)
        written = [sink.write(time, x) for sink, x in zip(sinks, nest.flatten(output), strict=True)]
        return spare, time + 1, written, following

    # The spare variable gives the state the names that programs look it up by: "while/Exit_3" and on.
    _, _, sinks, state = control.while_loop(
        goes_on,
        advance,
        (0, constant(0, name="time"), sinks, state),
        None,
        parallel_iterations,
        True,
        swap_memory,
    )
    # For each output, TensorFlow makes constants of the known parts of its shape.
    numbering.skip(outputs * (1 if None in (known_steps, known_batch) else 2))
    return nest.pack_sequence_as(cell.output_size, [sink.stack() for sink in sinks]), state


def dynamic_rnn(
    cell: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> Any:
    """Past a row's `sequence_length`, its outputs are zero and its state stays."""
    assert_like_rnncell("cell", cell)
    with variables.variable_scope(scope or "rnn"):
        inputs = nest.map_structure(convert_to_tensor if time_major else steps._transpose_batch_time, inputs)
        batch_size = steps._best_effort_input_batch_size(nest.flatten(inputs))
        if sequence_length is not None:
            sequence_length = _checked_lengths(sequence_length, batch_size)
        state = steps.first_state(cell, initial_state, batch_size, dtype)
        outputs, state = _dynamic_rnn_loop(
            cell, inputs, state, parallel_iterations or 32, swap_memory, sequence_length, dtype
        )
        return outputs if time_major else nest.map_structure(steps._transpose_batch_time, outputs), state


def reverse_time(sequences: Any, lengths: Any, time_major: bool) -> Any:
    """Reverses each row within its length, leaving the padding at the end."""
    time_axis, batch_axis = (0, 1) if time_major else (1, 0)

    def reverse(x: Any) -> Any:
        if lengths is None:
            return array.reverse(x, [time_axis])
        return array.reverse_sequence(x, lengths, seq_axis=time_axis, batch_axis=batch_axis)

    return nest.map_structure(reverse, sequences)


def bidirectional_dynamic_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> Any:
    assert_like_rnncell("cell_fw", cell_fw)
    assert_like_rnncell("cell_bw", cell_bw)
    options = dtype, parallel_iterations, swap_memory, time_major
    with variables.variable_scope(scope or "bidirectional_rnn"):
        with variables.variable_scope("fw") as own:
            ahead, last = dynamic_rnn(cell_fw, inputs, sequence_length, initial_state_fw, *options, own)
        with variables.variable_scope("bw") as own:
            mirrored = reverse_time(inputs, sequence_length, time_major)
            back, first = dynamic_rnn(cell_bw, mirrored, sequence_length, initial_state_bw, *options, own)
    return (ahead, reverse_time(back, sequence_length, time_major)), (last, first)


def _emit_arrays(cell: Any, example: Any, state: Any, batch: TensorShape) -> Any:
    """Empty arrays for what `raw_rnn` emits, which is like `example`, or else the cell's output."""

    def empty(dtype: Any, shape: TensorShape) -> Any:
        return control.TensorArray(dtype, 0, dynamic_size=True, element_shape=batch.concatenate(shape))

    if example is not None:
        return nest.map_structure(lambda x: empty(x.dtype, x.shape), example)
    dtype = nest.flatten(state)[0].dtype
    return nest.map_structure(lambda size: empty(dtype, steps.static_shape(size)), cell.output_size)


def raw_rnn(
    cell: Any,
    loop_fn: Any,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    scope: Any = None,
) -> Any:
    """`loop_fn(time, output, state, loop_state)` gives: finished, inputs, state, what to emit, loop state."""
    assert_like_rnncell("cell", cell)
    if not callable(loop_fn):
        raise TypeError("loop_fn must be a callable")

    def advance(time: Any, ended: Any, inputs: Any, sinks: Any, state: Any, extra: Any) -> Any:
        output, proposed = cell(inputs, state)
        nest.assert_same_structure(state, proposed)
        nest.assert_same_structure(cell.output_size, output)
        ends, next_inputs, following, emitted, next_extra = loop_fn(time + 1, output, proposed, extra)
        nest.assert_same_structure(inputs, next_inputs)
        sinks = nest.map_structure(
            lambda sink, x: sink.write(time, x), sinks, steps.zero_ended(ended, emitted)
        )
        following = steps.hold_ended(ended, state, following)
        extra = extra if next_extra is None else next_extra
        return time + 1, math.logical_or(ended, ends), next_inputs, sinks, following, extra

    with variables.variable_scope(scope or "rnn"):
        time = constant(0)
        ended, inputs, state, example, extra = loop_fn(time, None, None, None)
        nest.assert_same_structure(state, cell.state_size)
        state, batch = steps.as_tensors(state), TensorShape([None])
        for tensor in nest.flatten(inputs):
            batch = batch.merge_with(tensor.shape[:1])
        start = (
            time,
            ended,
            inputs,
            _emit_arrays(cell, example, state, batch),
            state,
            0 if extra is None else extra,
        )
        *_, sinks, state, last_extra = control.while_loop(
            lambda time, ended, *_: math.logical_not(math.reduce_all(ended)),
            advance,
            start,
            parallel_iterations=parallel_iterations or 32,
            swap_memory=swap_memory,
        )
        return sinks, state, None if extra is None else last_extra
