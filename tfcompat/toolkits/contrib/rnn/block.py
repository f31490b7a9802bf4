"""The "block" and "fused" cells. XLA does the fusing, so they are made of ordinary ops."""

from __future__ import annotations

import abc
from typing import Any

from tfcompat.builders import array, math
from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.models.layers.base import Layer
from tfcompat.models.layers.input_spec import InputSpec
from tfcompat.models.rnn.base import LayerRNNCell, LSTMSized, LSTMStateTuple, RNNCell, depth_of, size_of
from tfcompat.models.rnn.cells import GRUCell, clipped
from tfcompat.models.rnn.dynamic import dynamic_rnn, reverse_time
from tfcompat.models.rnn.linear import affine
from tfcompat.models.rnn.static import _reverse_seq, static_rnn


class BlockStep:
    """The weights and the step that LSTMBlockCell and LSTMBlockFusedCell share."""

    add_weight: Any

    def _keep(self, num_units: Any, forget_bias: float, cell_clip: float | None, use_peephole: bool) -> None:
        self._num_units, self._forget_bias, self._use_peephole = num_units, forget_bias, use_peephole
        self._cell_clip = -1 if cell_clip is None else cell_clip

    def build(self, inputs_shape: Any) -> None:
        units = self._num_units
        self._kernel = self.add_weight("kernel", [depth_of(inputs_shape) + units, 4 * units])
        self._bias = self.add_weight("bias", [4 * units], initializer="zeros")
        if self._use_peephole:
            self._w_i_diag, self._w_f_diag, self._w_o_diag = (
                self.add_weight(f"w_{gate}_diag", [units]) for gate in "ifo"
            )
        self.built = True

    def _step(self, inputs: Any, state: Any) -> LSTMStateTuple:
        if len(state) != 2:
            raise ValueError("Expecting state to be a tuple with length 2.")
        c, h = state
        admit, proposal, forget, emit = array.split(affine([inputs, h], self._kernel, self._bias), 4, axis=1)
        if self._use_peephole:
            admit, forget = admit + c * self._w_i_diag, forget + c * self._w_f_diag
        c = math.sigmoid(admit) * math.tanh(proposal) + math.sigmoid(forget + self._forget_bias) * c
        if self._cell_clip > 0:  # TensorFlow's gradient kernel takes no notice of the clipping.
            c = array.stop_gradient(clipped(c, self._cell_clip)) + (c - array.stop_gradient(c))
        if self._use_peephole:
            emit += c * self._w_o_diag
        return LSTMStateTuple(c, math.tanh(c) * math.sigmoid(emit))


class LSTMBlockCell(BlockStep, LSTMSized, LayerRNNCell):
    def __init__(
        self,
        num_units: Any,
        forget_bias: float = 1.0,
        cell_clip: float | None = None,
        use_peephole: bool = False,
        dtype: Any = None,
        reuse: Any = None,
        name: Any = "lstm_cell",
    ) -> None:
        super().__init__(_reuse=reuse, dtype=dtype, name=name)
        self._keep(num_units, forget_bias, cell_clip, use_peephole)
        self.input_spec = InputSpec(ndim=2)

    def call(self, inputs: Any, state: Any) -> Any:
        state = self._step(inputs, state)
        return state.h, state


class GRUBlockCellV2(GRUCell):
    def __init__(
        self, num_units: Any = None, cell_size: Any = None, reuse: Any = None, name: Any = "gru_cell"
    ) -> None:
        if (cell_size is None) == (num_units is None):
            raise ValueError("Exactly one of num_units or cell_size must be provided.")
        super().__init__(cell_size if num_units is None else num_units, reuse=reuse, name=name)


class GRUBlockCell(GRUBlockCellV2):
    _weight_names = ("w_ru", "b_ru", "w_c", "b_c")


class _StateRecorder(RNNCell):
    """Presents a function from inputs and state to state as a cell whose output is its whole state."""

    def __init__(self, step: Any, units: Any) -> None:
        super().__init__()
        self._step, self._sizes = step, LSTMStateTuple(units, units)

    state_size = output_size = property(lambda self: self._sizes)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        state = self._step(inputs, state)
        return state, state


class LSTMBlockWrapper(Layer, metaclass=abc.ABCMeta):
    """An LSTM over a whole time-major sequence. `_call_cell` gives every step's memory and output."""

    @property
    @abc.abstractmethod
    def num_units(self) -> Any: ...

    @abc.abstractmethod
    def _call_cell(
        self, inputs: Any, initial_cell_state: Any, initial_output: Any, dtype: Any, sequence_length: Any
    ) -> Any: ...

    def call(
        self, inputs: Any, initial_state: Any = None, dtype: Any = None, sequence_length: Any = None
    ) -> Any:
        is_list = isinstance(inputs, list)
        inputs = array.stack(inputs) if is_list else inputs
        inputs.shape.assert_has_rank(3)
        count, batch_size = size_of(inputs, 0), size_of(inputs, 1)
        if initial_state is None:
            if dtype is None:
                raise ValueError("Either initial_state or dtype needs to be specified")
            initial_state = [array.zeros([batch_size, self.num_units], dtype)] * 2
        elif len(initial_state) != 2:
            raise ValueError("Expecting initial_state to be a tuple with length 2 or None")
        c, h = map(convert_to_tensor, initial_state)
        memories, outputs = self._call_cell(inputs, c, h, dtype or c.dtype, sequence_length)
        if sequence_length is None:
            state = LSTMStateTuple(memories[-1], outputs[-1])
        else:
            lengths = math.cast(sequence_length, dtypes.int32)
            outputs *= array.transpose(array.sequence_mask(lengths, count, outputs.dtype))[:, :, None]
            last = array.stack([lengths, math.range(batch_size)], 1)
            histories = (array.concat([[c], memories], 0), array.concat([[h], outputs], 0))
            state = LSTMStateTuple(*(array.gather_nd(history, last) for history in histories))
        return array.unstack(outputs) if is_list else outputs, state


class LSTMBlockFusedCell(BlockStep, LSTMBlockWrapper):
    def __init__(
        self,
        num_units: Any,
        forget_bias: float = 1.0,
        cell_clip: float | None = None,
        use_peephole: bool = False,
        reuse: Any = None,
        dtype: Any = None,
        name: Any = "lstm_fused_cell",
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype)
        self._keep(num_units, forget_bias, cell_clip, use_peephole)
        self.input_spec = InputSpec(ndim=3)

    @property
    def num_units(self) -> Any:
        return self._num_units

    def _call_cell(
        self,
        inputs: Any,
        initial_cell_state: Any = None,
        initial_output: Any = None,
        dtype: Any = None,
        sequence_length: Any = None,
    ) -> Any:
        cell, start = (
            _StateRecorder(self._step, self._num_units),
            LSTMStateTuple(initial_cell_state, initial_output),
        )
        return dynamic_rnn(cell, inputs, sequence_length, start, dtype, time_major=True)[0]


class FusedRNNCell(abc.ABC):
    """From a whole time-major sequence, as a tensor or a list, to the outputs and the last state."""

    @abc.abstractmethod
    def __call__(
        self,
        inputs: Any,
        initial_state: Any = None,
        dtype: Any = None,
        sequence_length: Any = None,
        scope: Any = None,
    ) -> Any: ...


class FusedRNNCellAdaptor(FusedRNNCell):
    def __init__(self, cell: Any, use_dynamic_rnn: bool = False) -> None:
        self._cell, self._use_dynamic_rnn = cell, use_dynamic_rnn

    def __call__(
        self,
        inputs: Any,
        initial_state: Any = None,
        dtype: Any = None,
        sequence_length: Any = None,
        scope: Any = None,
    ) -> Any:
        options = dict(initial_state=initial_state, dtype=dtype, sequence_length=sequence_length, scope=scope)
        is_list = isinstance(inputs, list)
        if self._use_dynamic_rnn:
            whole = array.stack(inputs) if is_list else inputs
            outputs, state = dynamic_rnn(self._cell, whole, time_major=True, **options)
            return array.unstack(outputs) if is_list else outputs, state
        outputs, state = static_rnn(self._cell, inputs if is_list else array.unstack(inputs), **options)
        return outputs if is_list else array.stack(outputs), state


def _reversed(sequence: Any, lengths: Any) -> Any:
    if isinstance(sequence, list):
        return _reverse_seq(sequence, lengths)
    return reverse_time(sequence, lengths, time_major=True)


class TimeReversedFusedRNN(FusedRNNCell):
    def __init__(self, cell: Any) -> None:
        self._cell = cell

    def __call__(
        self,
        inputs: Any,
        initial_state: Any = None,
        dtype: Any = None,
        sequence_length: Any = None,
        scope: Any = None,
    ) -> Any:
        options = dict(initial_state=initial_state, dtype=dtype, sequence_length=sequence_length, scope=scope)
        outputs, state = self._cell(_reversed(inputs, sequence_length), **options)
        return _reversed(outputs, sequence_length), state
