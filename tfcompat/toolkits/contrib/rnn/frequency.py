"""LSTMs that also recur along overlapping windows of each input, as for the bands of a spectrogram."""

from __future__ import annotations

import collections
from typing import Any

from tfcompat.builders import array, initializers, math
from tfcompat.builders import state as variables
from tfcompat.models.rnn.base import RNNCell, depth_of
from tfcompat.models.rnn.cells import clipped
from tfcompat.models.rnn.linear import affine
from tfcompat.toolkits.contrib.rnn.lstms import _get_concat_variable, initializing_with


class _Windowed(RNNCell):
    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_unit_shards: int = 1,
        forget_bias: float = 1.0,
        feature_size: Any = None,
        frequency_skip: Any = 1,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._use_peepholes, self._cell_clip = num_units, use_peepholes, cell_clip
        self._initializer, self._shards, self._forget_bias = initializer, num_unit_shards, forget_bias
        self._feature_size, self._skip = feature_size, frequency_skip

    def _windows(self, inputs: Any, start: int, stop: int) -> list[Any]:
        return [
            inputs[:, at : at + self._feature_size]
            for at in range(start, stop - self._feature_size + 1, self._skip)
        ]

    def _weights(self, kernel: str, bias: str, gates: int, dtype: Any) -> tuple[Any, Any]:
        shape = [self._feature_size + 2 * self._num_units, gates * self._num_units]
        matrix = _get_concat_variable(kernel, shape, dtype, self._shards)
        return matrix, variables.get_variable(bias, shape[1:], dtype, initializers.Zeros())

    def _peephole(self, name: str, dtype: Any) -> Any:
        return variables.get_variable(name, [self._num_units], dtype) if self._use_peepholes else 0.0

    def _zeros(self, inputs: Any) -> Any:
        return array.zeros([array.shape(inputs)[0], self._num_units], inputs.dtype)


class TimeFreqLSTMCell(_Windowed):
    """As in TensorFlow the sizes are those of one window, though state and output hold all of them."""

    state_size = property(lambda self: 2 * self._num_units)
    output_size = property(lambda self: self._num_units)

    def call(self, inputs: Any, state: Any) -> Any:
        size, dtype = self._num_units, inputs.dtype
        kernel, bias = self._weights("W", "B", 4, dtype)
        peep = {gate: self._peephole(f"W_{gate}_diag", dtype) for gate in "FIO"}
        below, states = self._zeros(inputs), []
        for index, window in enumerate(self._windows(inputs, 0, depth_of(inputs.shape))):
            c, m = (array.slice(state, [0, (2 * index + half) * size], [-1, size]) for half in (0, 1))
            admit, proposal, forget, emit = array.split(affine([window, m, below], kernel, bias), 4, 1)
            kept = math.sigmoid(forget + self._forget_bias + peep["F"] * c) * c
            c = clipped(kept + math.sigmoid(admit + peep["I"] * c) * math.tanh(proposal), self._cell_clip)
            below = math.sigmoid(emit + peep["O"] * c) * math.tanh(c)
            states += [c, below]
        return array.concat(states[1::2], 1), array.concat(states, 1)


class GridLSTMCell(_Windowed):
    _DIRECTIONS: tuple[str, ...] = ("",)

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        share_time_frequency_weights: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_unit_shards: int = 1,
        forget_bias: float = 1.0,
        feature_size: Any = None,
        frequency_skip: Any = None,
        num_frequency_blocks: Any = None,
        start_freqindex_list: Any = None,
        end_freqindex_list: Any = None,
        couple_input_forget_gates: bool = False,
        state_is_tuple: bool = True,
        reuse: Any = None,
    ) -> None:
        super().__init__(
            num_units,
            use_peepholes,
            cell_clip,
            initializer,
            num_unit_shards,
            forget_bias,
            feature_size,
            frequency_skip,
            reuse,
        )
        if num_frequency_blocks is None:
            raise ValueError("Must specify num_frequency_blocks")
        self._counts, self._is_shared = num_frequency_blocks, share_time_frequency_weights
        self._starts, self._stops = start_freqindex_list, end_freqindex_list
        self._is_coupled, self._state_is_tuple = couple_input_forget_gates, state_is_tuple
        fields = [
            f"{direction}state_f{window:02d}_b{block:02d}_{part}"
            for direction in self._DIRECTIONS
            for block, count in enumerate(num_frequency_blocks)
            for window in range(count)
            for part in "cm"
        ]
        kind = "BidirectionalGridLSTMStateTuple" if self._DIRECTIONS[0] else "GridLSTMStateTuple"
        self._parts = len(fields)
        self.state_tuple_type: Any = collections.namedtuple(kind, fields) if state_is_tuple else None

    output_size = property(lambda self: self._parts * self._num_units)

    @property
    def state_size(self) -> Any:
        return (
            self.state_tuple_type(*[self._num_units] * self._parts)
            if self._state_is_tuple
            else self.output_size
        )

    def _blocks(self, inputs: Any, offset: int = 0) -> list[list[Any]]:
        width = depth_of(inputs.shape)
        if offset:
            inputs = array.pad(inputs, [[0, 0], [max(-offset, 0), max(offset, 0)]])
        spans = zip(self._starts, self._stops, strict=True) if self._starts else [(0, width)]
        blocks = [
            self._windows(inputs, start + max(offset, 0), stop + max(offset, 0)) for start, stop in spans
        ]
        if list(map(len, blocks)) != list(self._counts):
            raise ValueError(
                f"Invalid num_frequency_blocks {self._counts} for {list(map(len, blocks))} windows."
            )
        return blocks

    def _sweep(self, windows: list[Any], block: int, states: Any) -> tuple[list[Any], list[Any]]:
        """`states` yields the memory and the output that each window had at the step before."""
        dtype, gates = windows[0].dtype, "IO" if self._is_coupled else "FIO"
        axes = ["freq"] if self._is_shared else ["freq", "time"]
        weights = [
            self._weights(f"W_{a[0]}_{block}", f"B_{a[0]}_{block}", len(gates) + 1, dtype) for a in axes
        ]
        peepholes = [
            {g: [self._peephole(f"W_{g}_diag_{a}{of}_{block}", dtype) for of in "ft"] for g in gates}
            for a in axes
        ]

        def gate(axis: int, kind: str, value: Any, memories: list[Any]) -> Any:
            along_frequency, along_time = peepholes[axis][kind]
            return math.sigmoid(value + along_frequency * memories[0] + along_time * memories[1])

        c_below = m_below = self._zeros(windows[0])
        outputs, new_states = [], []
        for window in windows:
            old, m_before = [c_below, next(states)], next(states)
            sums = [
                array.split(affine([window, m_before, m_below], *pair), len(gates) + 1, 1) for pair in weights
            ]
            new = []
            for axis in (0, -1):
                admit = gate(axis, "I", sums[axis][0], old)
                keep = (
                    1 - admit if self._is_coupled else gate(axis, "F", sums[axis][2] + self._forget_bias, old)
                )
                new.append(clipped(keep * old[axis] + admit * math.tanh(sums[axis][1]), self._cell_clip))
            m_below, m_now = (gate(axis, "O", sums[axis][-1], new) * math.tanh(new[axis]) for axis in (0, -1))
            c_below = new[0]
            outputs += [m_now, m_below]
            new_states += [new[1], m_now]
        return outputs, new_states

    def _sweeps(self, inputs: Any, states: Any) -> list[Any]:
        return [self._sweep(windows, block, states) for block, windows in enumerate(self._blocks(inputs))]

    def call(self, inputs: Any, state: Any) -> Any:
        with initializing_with(self._initializer):
            sweeps = self._sweeps(
                inputs, iter(state if self._state_is_tuple else array.split(state, self._parts, 1))
            )
        outputs, states = ([tensor for sweep in sweeps for tensor in sweep[part]] for part in (0, 1))
        return array.concat(outputs, 1), self.state_tuple_type(
            *states
        ) if self._state_is_tuple else array.concat(states, 1)


class BidirectionalGridLSTMCell(GridLSTMCell):
    _DIRECTIONS = ("fwd_", "bwd_")

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        share_time_frequency_weights: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_unit_shards: int = 1,
        forget_bias: float = 1.0,
        feature_size: Any = None,
        frequency_skip: Any = None,
        num_frequency_blocks: Any = None,
        start_freqindex_list: Any = None,
        end_freqindex_list: Any = None,
        couple_input_forget_gates: bool = False,
        backward_slice_offset: int = 0,
        reuse: Any = None,
    ) -> None:
        super().__init__(
            num_units,
            use_peepholes,
            share_time_frequency_weights,
            cell_clip,
            initializer,
            num_unit_shards,
            forget_bias,
            feature_size,
            frequency_skip,
            num_frequency_blocks,
            start_freqindex_list,
            end_freqindex_list,
            couple_input_forget_gates,
            True,
            reuse,
        )
        self._offset = int(backward_slice_offset)

    def _sweeps(self, inputs: Any, states: Any) -> list[Any]:
        with variables.variable_scope("fwd"):
            forward = super()._sweeps(inputs, states)
        with variables.variable_scope("bwd"):
            blocks = enumerate(self._blocks(inputs, self._offset))
            return forward + [self._sweep(windows[::-1], block, states) for block, windows in blocks]
