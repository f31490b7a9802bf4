"""The cuDNN layers, on ordinary ops.

TensorFlow keeps their weights in one opaque buffer and converts it when it saves. Here the variables are
those of the checkpoint, so the compatible cells and TensorFlow's own layers can both read it.
"""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, initializers, math, nn
from tfcompat.builders import state as variables
from tfcompat.framework import dtypes
from tfcompat.framework.shapes import TensorShape
from tfcompat.models.layers.base import Layer
from tfcompat.models.layers.input_spec import InputSpec
from tfcompat.models.rnn.base import LSTMStateTuple, depth_of, size_of
from tfcompat.models.rnn.cells import BasicRNNCell, GRUCell
from tfcompat.models.rnn.dynamic import dynamic_rnn, reverse_time
from tfcompat.models.rnn.linear import affine
from tfcompat.toolkits.contrib.rnn.block import LSTMBlockCell

CUDNN_RNN_UNIDIRECTION, CUDNN_RNN_BIDIRECTION = "unidirectional", "bidirectional"
CUDNN_LSTM, CUDNN_GRU, CUDNN_RNN_RELU, CUDNN_RNN_TANH = "lstm", "gru", "rnn_relu", "rnn_tanh"
CUDNN_INPUT_LINEAR_MODE, CUDNN_INPUT_SKIP_MODE, CUDNN_INPUT_AUTO_MODE = (
    "linear_input",
    "skip_input",
    "auto_select",
)


class CudnnCompatibleLSTMCell(LSTMBlockCell):
    def __init__(self, num_units: Any, reuse: Any = None) -> None:
        super().__init__(num_units, forget_bias=0, reuse=reuse, name="cudnn_compatible_lstm_cell")


class CudnnCompatibleGRUCell(GRUCell):
    """A GRU that resets after the recurrent product, not before it."""

    def __init__(self, num_units: Any, reuse: Any = None, kernel_initializer: Any = None) -> None:
        super().__init__(num_units, reuse=reuse, kernel_initializer=kernel_initializer)

    def build(self, inputs_shape: Any) -> None:
        units, depth, start = self._num_units, self._input_depth(inputs_shape), self._kernel_initializer
        self._gate_kernel = self.add_weight("gates/kernel", [depth + units, 2 * units], initializer=start)
        self._gate_bias = self._add_bias("gates/bias", 2 * units, start=1.0)
        rows = {"candidate/input_projection": depth, "candidate/hidden_projection": units}
        kernels = [self.add_weight(f"{name}/kernel", [rows[name], units], initializer=start) for name in rows]
        self._from_input, self._from_state = zip(
            kernels, [self._add_bias(f"{name}/bias", units) for name in rows]
        )
        self.built = True

    def _propose(self, inputs: Any, state: Any, reset: Any) -> Any:
        return affine([inputs], *self._from_input) + reset * affine([state], *self._from_state)


class _CudnnRNN(Layer):
    rnn_mode: str
    _state_parts = 1

    def __init__(
        self,
        num_layers: int,
        num_units: int,
        input_mode: str = CUDNN_INPUT_LINEAR_MODE,
        direction: str = CUDNN_RNN_UNIDIRECTION,
        dropout: Any = 0.0,
        seed: Any = None,
        dtype: Any = dtypes.float32,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: Any = None,
    ) -> None:
        super().__init__(dtype=dtype, name=name)
        if direction not in (CUDNN_RNN_UNIDIRECTION, CUDNN_RNN_BIDIRECTION):
            raise ValueError(f"Invalid direction: {direction}, expecting 'unidirectional' or 'bidirectional'")
        if input_mode in (CUDNN_INPUT_SKIP_MODE, CUDNN_INPUT_AUTO_MODE):
            raise NotImplementedError(f"tfcompat's {type(self).__name__} lacks input_mode={input_mode!r}")
        if input_mode != CUDNN_INPUT_LINEAR_MODE:
            raise ValueError(f"Invalid input_mode: {input_mode}")
        if dtypes.as_dtype(dtype) not in (dtypes.float16, dtypes.float32, dtypes.float64):
            raise ValueError(f"Only support float16, float32, float64, provided {dtype}")
        self.num_layers, self.num_units, self.input_mode = num_layers, num_units, input_mode
        self.direction, self.num_dirs = direction, 1 + (direction == CUDNN_RNN_BIDIRECTION)
        self._dropout, self._seed = dropout, seed
        self._kernel_initializer = kernel_initializer or initializers.GlorotUniform(seed=seed)
        self._bias_initializer = bias_initializer or initializers.Zeros()
        self.input_spec = InputSpec(ndim=3)

    def _new_cell(self) -> Any:
        raise NotImplementedError

    def _start(self, name: str, shape: list[Any], dtype: Any) -> Any:
        """cuDNN initializes each gate's matrices apart, and two biases whose sum is in the checkpoint."""
        units = self.num_units
        gates, is_projection = range(shape[-1] // units), "_projection/" in name
        if len(shape) == 1:
            draws = [
                array.concat([self._bias_initializer([units], dtype=dtype) for _ in gates], 0) for _ in "ih"
            ]
            return draws[0] if is_projection else draws[0] + draws[1]
        bands = [
            array.concat([self._kernel_initializer([units, rows], dtype=dtype) for _ in gates], 0)
            for rows in ([shape[0]] if is_projection else [shape[0] - units, units])
        ]
        return array.transpose(array.concat(bands, 1))

    def _get_weight(self, getter: Any, name: str, shape: Any, **options: Any) -> Any:
        sizes = TensorShape(shape).as_list()
        options["initializer"] = lambda shape, dtype, partition_info=None: self._start(name, sizes, dtype)
        options["trainable"], options["partitioner"] = self.trainable, None
        return getter(name, shape, **options)

    def build(self, input_shape: Any) -> None:
        if self.built:
            return
        self.input_size = depth = depth_of(input_shape)
        places = ["rnn/multi_rnn_cell/cell_{}"]
        if self.num_dirs == 2:
            places = [f"stack_bidirectional_rnn/cell_{{}}/bidirectional_rnn/{side}" for side in ("fw", "bw")]
        with self._entered():
            for layer in range(self.num_layers):
                for place in places:
                    cell = self._new_cell()
                    cell._dtype = self.dtype
                    with variables.variable_scope(place.format(layer), custom_getter=self._get_weight):
                        cell.build(TensorShape([None, depth]))
                    self._layers.append(cell)
                depth = self.num_dirs * self.num_units
        self.built = True

    def state_shape(self, batch_size: Any) -> tuple[list[Any], ...]:
        return tuple(
            [self.num_layers * self.num_dirs, batch_size, self.num_units] for _ in range(self._state_parts)
        )

    def _zero_state(self, batch_size: Any) -> tuple[Any, ...]:
        return tuple(array.zeros(shape, self.dtype) for shape in self.state_shape(batch_size))

    def call(
        self,
        inputs: Any,
        initial_state: Any = None,
        sequence_lengths: Any = None,
        time_major: bool = True,
        training: Any = True,
    ) -> Any:
        """The state is (h,) or (h, c), each with a row for every layer and direction."""
        if initial_state is not None and not isinstance(initial_state, tuple):
            raise TypeError(f"Invalid initial_state type: {initial_state}, expecting tuple.")
        if not isinstance(training, bool | int):
            raise TypeError(f"Expected bool for argument 'is_training' not {training!r}.")
        axis, count = 0 if time_major else 1, len(self._layers)
        if initial_state is None:
            parts = [array.unstack(part, count) for part in self._zero_state(size_of(inputs, 1 - axis))]
        else:
            parts = [array.unstack(part, count, axis) for part in initial_state]
        if len(parts) != self._state_parts:
            raise ValueError(f"initial_state must have {self._state_parts} parts, but has {len(parts)}")
        ends: list[Any] = []
        for layer in range(self.num_layers):
            if layer and training and self._dropout:
                seed = None if self._seed is None else self._seed + layer
                inputs = nn.dropout(inputs, rate=self._dropout, seed=seed)
            outputs = []
            for backward in range(self.num_dirs):
                start = [part[len(ends)] for part in parts]
                output, end = self._sweep(
                    self._layers[len(ends)], inputs, start, sequence_lengths, time_major, backward
                )
                outputs.append(output)
                ends.append(end)
            inputs = array.concat(outputs, 2)
        return inputs, tuple(array.stack(list(part), axis) for part in zip(*ends))

    def _sweep(
        self, cell: Any, inputs: Any, start: list[Any], lengths: Any, time_major: bool, backward: int
    ) -> Any:
        def oriented(sequence: Any) -> Any:
            return reverse_time(sequence, lengths, time_major) if backward else sequence

        state = LSTMStateTuple(*reversed(start)) if len(start) == 2 else start[0]
        outputs, state = dynamic_rnn(cell, oriented(inputs), lengths, state, time_major=time_major)
        return oriented(outputs), (state.h, state.c) if len(start) == 2 else (state,)


class CudnnLSTM(_CudnnRNN):
    rnn_mode, _state_parts = CUDNN_LSTM, 2

    def _new_cell(self) -> Any:
        return CudnnCompatibleLSTMCell(self.num_units)


class CudnnGRU(_CudnnRNN):
    rnn_mode = CUDNN_GRU

    def _new_cell(self) -> Any:
        return CudnnCompatibleGRUCell(self.num_units)


class CudnnRNNTanh(_CudnnRNN):
    rnn_mode = CUDNN_RNN_TANH

    def _new_cell(self) -> Any:
        return BasicRNNCell(self.num_units, math.tanh)


class CudnnRNNRelu(_CudnnRNN):
    rnn_mode = CUDNN_RNN_RELU

    def _new_cell(self) -> Any:
        return BasicRNNCell(self.num_units, nn.relu)
