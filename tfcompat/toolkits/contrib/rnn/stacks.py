"""Layers of bidirectional RNNs, each of which reads both directions of the one below."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import array
from tfcompat.builders import state as variables
from tfcompat.models.rnn.dynamic import bidirectional_dynamic_rnn
from tfcompat.models.rnn.static import static_bidirectional_rnn


def _stack(layer: Callable[..., Any], cells: Any, inputs: Any, states: Any, scope: Any) -> Any:
    """`cells` and `states` are pairs: forward, backward."""
    for side, own, start in zip(("fw", "bw"), cells, states):
        if not own or not isinstance(own, list):
            raise ValueError(f"cells_{side} must be a list of RNNCells, one per layer.")
        if start is not None and (not isinstance(start, list) or len(start) != len(own)):
            raise ValueError(f"initial_states_{side} must be a list of state tensors (one per layer).")
    if len(cells[0]) != len(cells[1]):
        raise ValueError("Forward and Backward cells must have the same depth.")
    ends = []
    with variables.variable_scope(scope or "stack_bidirectional_rnn"):
        for index, (forward, backward) in enumerate(zip(*cells)):
            with variables.variable_scope(f"cell_{index}"):
                inputs, *end = layer(forward, backward, inputs, *(start and start[index] for start in states))
            ends.append(end)
    return inputs, *zip(*ends)


def stack_bidirectional_rnn(
    cells_fw: Any,
    cells_bw: Any,
    inputs: Any,
    initial_states_fw: Any = None,
    initial_states_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> Any:
    def layer(forward: Any, backward: Any, below: Any, start_fw: Any, start_bw: Any) -> Any:
        options = dtype, sequence_length, variables.get_variable_scope()
        return static_bidirectional_rnn(forward, backward, below, start_fw, start_bw, *options)

    return _stack(layer, (cells_fw, cells_bw), inputs, (initial_states_fw, initial_states_bw), scope)


def stack_bidirectional_dynamic_rnn(
    cells_fw: Any,
    cells_bw: Any,
    inputs: Any,
    initial_states_fw: Any = None,
    initial_states_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    parallel_iterations: int | None = None,
    time_major: bool = False,
    scope: Any = None,
    swap_memory: bool = False,
) -> Any:
    def layer(forward: Any, backward: Any, below: Any, start_fw: Any, start_bw: Any) -> Any:
        options = dtype, parallel_iterations, swap_memory, time_major
        outputs, ends = bidirectional_dynamic_rnn(
            forward, backward, below, sequence_length, start_fw, start_bw, *options
        )
        return array.concat(outputs, 2), *ends

    return _stack(layer, (cells_fw, cells_bw), inputs, (initial_states_fw, initial_states_bw), scope)
