"""What the loops over a sequence share: layouts, first states, and rows that have ended."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, control, math
from tfcompat.framework import nest, numbering
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.tensor import Tensor


def _transpose_batch_time(x: Any) -> Any:
    """Swaps the first two axes, if there are two."""
    x = convert_to_tensor(x)
    rank = x.shape.rank
    if rank is None:
        return array.transpose(x, array.concat([[1, 0], math.range(2, array.rank(x))], 0))
    if rank < 2:
        return x
    with numbering.counted_as(8):  # TensorFlow computes the order as above.
        return array.transpose(x, [1, 0, *range(2, rank)])


def _best_effort_input_batch_size(flat_input: Any) -> Any:
    """The batch size of time-major tensors: a number if any of them knows it."""
    for tensor in flat_input:
        if tensor.shape.rank is not None:
            if tensor.shape.rank < 2:
                raise ValueError(f"Expected input tensor {tensor} to have rank at least 2")
            if (size := tensor.shape.as_list()[1]) is not None:
                return size
    return array.shape(flat_input[0])[1]


def _infer_state_dtype(explicit_dtype: Any, state: Any) -> Any:
    if explicit_dtype is not None:
        return explicit_dtype
    found = {part.dtype.base_dtype for part in nest.flatten(state)}
    if not found:
        raise ValueError("Unable to infer dtype from empty state.")
    if len(found) > 1:
        raise ValueError(
            "State has tensors of different inferred_dtypes. Pass `dtype` to say that of the outputs."
        )
    return found.pop()


def static_shape(size: Any) -> TensorShape:
    """What is known of a cell's size, which may be a number, a shape or a tensor."""
    return TensorShape(None if isinstance(size, Tensor) else size)


def first_state(cell: Any, given: Any, batch_size: Any, dtype: Any) -> Any:
    if given is not None:
        return given
    if not dtype:
        raise ValueError("If there is no initial_state, you must give a dtype.")
    if getattr(cell, "get_initial_state", None) is not None:
        return cell.get_initial_state(inputs=None, batch_size=batch_size, dtype=dtype)
    return cell.zero_state(batch_size, dtype)


def as_tensors(structure: Any) -> Any:
    return nest.map_structure(
        lambda x: x if isinstance(x, control.TensorArray) else convert_to_tensor(x), structure
    )


def stepper(cell: Any) -> Callable[[Any, Any], Any]:
    """The cell as a function of inputs and state. A Keras cell wants even a single state in a list."""
    is_keras = not getattr(cell, "_is_tf_rnn_cell", False) and not hasattr(cell, "zero_state")

    def step(inputs: Any, state: Any) -> Any:
        if not is_keras or nest.is_nested(state):
            output, following = cell(inputs, state)
            if is_keras:
                following = nest.pack_sequence_as(state, nest.flatten(following))
            return output, following
        output, following = cell(inputs, [state])
        return output, nest.flatten(following)[0]

    return step


def hold_ended(ended: Any, old: Any, new: Any) -> Any:
    """`new`, with the rows of `old` where `ended`. Scalars and TensorArrays have no rows to hold."""

    def choose(before: Any, after: Any) -> Any:
        if isinstance(after, control.TensorArray):
            return after
        after = convert_to_tensor(after)
        return after if after.shape.rank == 0 else array.where(ended, before, after)

    nest.assert_same_structure(old, new)
    return nest.map_structure(choose, old, new)


def zero_ended(ended: Any, outputs: Any) -> Any:
    return hold_ended(ended, nest.map_structure(array.zeros_like, outputs), outputs)
