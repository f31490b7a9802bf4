"""Variations on the LSTM that get their variables as they are called."""

from __future__ import annotations

import numbers
from typing import Any

from tfcompat.builders import array, initializers, math, nn, random
from tfcompat.builders import state as variables
from tfcompat.framework.shapes import TensorShape
from tfcompat.models.rnn.base import LSTMSized, LSTMStateTuple, RNNCell, depth_of
from tfcompat.models.rnn.cells import clipped
from tfcompat.models.rnn.linear import _Linear, _linear, affine

_GATE_SCOPES = ("input", "transform", "forget", "output")


def _norm(g: float, b: float, inp: Any, scope: str) -> Any:
    """Layer normalization, whose scale starts at `g` and whose shift starts at `b`."""
    shape, dtype = [depth_of(inp.shape)], inp.dtype
    with variables.variable_scope(scope):
        gamma = variables.get_variable("gamma", shape, dtype, initializers.Constant(g))
        beta = variables.get_variable("beta", shape, dtype, initializers.Constant(b))
        mean, variance = nn.moments(inp, [1], keep_dims=True)
        return nn.batch_normalization(inp, mean, variance, beta, gamma, 1e-12)


def _get_concat_variable(name: str, shape: list[int], dtype: Any, num_shards: int) -> Any:
    """A matrix whose rows are kept in the variables `name_0`, `name_1` and so on."""
    if num_shards > shape[0]:
        raise ValueError(f"Too many shards: shape={shape}, num_shards={num_shards}")
    rows, longer = divmod(shape[0], num_shards)
    shards = [
        variables.get_variable(f"{name}_{index}", [rows + (index < longer), *shape[1:]], dtype)
        for index in range(num_shards)
    ]
    return shards[0] if num_shards == 1 else array.concat(shards, 0)


def initializing_with(initializer: Any) -> Any:
    return variables.variable_scope(variables.get_variable_scope(), initializer=initializer)


def _width(*parts: Any) -> int:
    return sum(depth_of(part.shape) for part in parts)


class _Variant(LSTMSized, RNNCell):
    _layer_norm = _use_peepholes = False
    _norm_gain, _norm_shift = 1.0, 0.0
    _cell_clip: Any = None

    def _set_up(self, num_units: Any, forget_bias: Any, activation: Any, reuse: Any) -> None:
        RNNCell.__init__(self, _reuse=reuse)
        self._num_units, self._forget_bias, self._activation = num_units, forget_bias, activation or math.tanh

    def _normed(self, x: Any, scope: str) -> Any:
        return _norm(self._norm_gain, self._norm_shift, x, scope) if self._layer_norm else x

    def _advance(self, c: Any, gates: Any) -> tuple[Any, Any]:
        """The next memory and output, from the four gates before their activations."""
        admit, proposal, forget, emit = map(self._normed, gates, _GATE_SCOPES)
        if self._use_peepholes:
            peep = {g: variables.get_variable(f"w_{g}_diag", [self._num_units], c.dtype) for g in "fio"}
            forget, admit = forget + peep["f"] * c, admit + peep["i"] * c
        c = c * math.sigmoid(forget + self._forget_bias) + math.sigmoid(admit) * self._propose(proposal)
        c = clipped(self._normed(c, "state"), self._cell_clip)
        if self._use_peepholes:
            emit += peep["o"] * c
        return c, self._activation(c) * math.sigmoid(emit)

    def _propose(self, proposal: Any) -> Any:
        return self._activation(proposal)


class LayerNormBasicLSTMCell(_Variant):
    """`input_size` is obsolete: the inputs show their size."""

    def __init__(
        self,
        num_units: Any,
        forget_bias: Any = 1.0,
        input_size: Any = None,
        activation: Any = math.tanh,
        layer_norm: bool = True,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
        dropout_keep_prob: Any = 1.0,
        dropout_prob_seed: Any = None,
        reuse: Any = None,
    ) -> None:
        self._set_up(num_units, forget_bias, activation, reuse)
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift
        self._keep_prob, self._seed = dropout_keep_prob, dropout_prob_seed

    def _propose(self, proposal: Any) -> Any:
        proposal = self._activation(proposal)
        if isinstance(self._keep_prob, numbers.Real) and self._keep_prob == 1:
            return proposal
        return nn.dropout(proposal, self._keep_prob, seed=self._seed)

    def call(self, inputs: Any, state: Any) -> Any:
        (c, h), size = state, 4 * self._num_units
        kernel = variables.get_variable("kernel", [_width(inputs, h), size], inputs.dtype)
        bias = None if self._layer_norm else variables.get_variable("bias", [size], inputs.dtype)
        c, h = self._advance(c, array.split(affine([inputs, h], kernel, bias), 4, axis=1))
        return h, LSTMStateTuple(c, h)


class _Projecting(_Variant):
    """An LSTMCell whose affine maps are `_map`."""

    def _keep(
        self, use_peepholes: bool, cell_clip: Any, initializer: Any, num_proj: Any, proj_clip: Any
    ) -> None:
        self._use_peepholes, self._cell_clip, self._initializer = use_peepholes, cell_clip, initializer
        self._num_proj, self._proj_clip = num_proj, proj_clip

    def _map(self, parts: list[Any], size: int, biased: bool) -> Any:
        raise NotImplementedError

    def call(self, inputs: Any, state: Any) -> Any:
        c, h = state
        with initializing_with(self._initializer):
            c, h = self._advance(c, array.split(self._map([inputs, h], 4 * self._num_units, True), 4, axis=1))
            if self._num_proj is not None:
                with variables.variable_scope("projection"):
                    h = clipped(self._map([h], self._num_proj, False), self._proj_clip)
        return h, LSTMStateTuple(c, h)


class LayerNormLSTMCell(_Projecting):
    def __init__(
        self,
        num_units: Any,
        use_peepholes: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_proj: Any = None,
        proj_clip: Any = None,
        forget_bias: Any = 1.0,
        activation: Any = None,
        layer_norm: bool = False,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
        reuse: Any = None,
    ) -> None:
        self._set_up(num_units, forget_bias, activation, reuse)
        self._keep(use_peepholes, cell_clip, initializer, num_proj, proj_clip)
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift

    def _map(self, parts: list[Any], size: int, biased: bool) -> Any:
        linear = _Linear(parts, size, biased)
        # With layer normalization the bias is still a variable, but goes unused.
        return affine(parts, linear._weights) if self._layer_norm else linear(parts)


class WeightNormLSTMCell(_Projecting):
    def __init__(
        self,
        num_units: Any,
        norm: bool = True,
        use_peepholes: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_proj: Any = None,
        proj_clip: Any = None,
        forget_bias: Any = 1,
        activation: Any = None,
        reuse: Any = None,
    ) -> None:
        self._set_up(num_units, forget_bias, activation, reuse)
        self._keep(use_peepholes, cell_clip, initializer, num_proj, proj_clip)
        self._norm = norm
        self._init_set_name("wn_lstm_cell")

    def call(self, inputs: Any, state: Any) -> Any:
        with variables.variable_scope("wn_lstm_cell"):  # The name is twice in those of the variables.
            return super().call(inputs, state)

    def _map(self, parts: list[Any], size: int, biased: bool) -> Any:
        dtype = parts[0].dtype
        kernel = variables.get_variable("kernel", [_width(*parts), size], dtype)
        if self._norm:  # The rows that meet each part are normalized by themselves.
            blocks = array.split(kernel, [_width(part) for part in parts])
            gains = [variables.get_variable(f"norm_{index}", [size], dtype) for index in range(len(parts))]
            kernel = array.concat([nn.l2_normalize(x, 0) * gain for x, gain in zip(blocks, gains)], 0)
        bias = variables.get_variable("bias", [size], dtype, initializers.Zeros()) if biased else None
        return affine(parts, kernel, bias)


class CoupledInputForgetGateLSTMCell(_Variant):
    """What the cell forgets is replaced by input. As in TensorFlow, `initializer` has no effect."""

    def __init__(
        self,
        num_units: Any,
        use_peepholes: bool = False,
        initializer: Any = None,
        num_proj: Any = None,
        proj_clip: Any = None,
        num_unit_shards: int = 1,
        num_proj_shards: int = 1,
        forget_bias: Any = 1.0,
        state_is_tuple: bool = True,
        activation: Any = math.tanh,
        reuse: Any = None,
        layer_norm: bool = False,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
    ) -> None:
        self._set_up(num_units, forget_bias, activation, reuse)
        self._use_peepholes, self._state_is_tuple = use_peepholes, state_is_tuple
        self._num_proj, self._proj_clip = num_proj, proj_clip
        self._num_unit_shards, self._num_proj_shards = num_unit_shards, num_proj_shards
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift

    def call(self, inputs: Any, state: Any) -> Any:
        (c, h), units, dtype = self._unpacked(state), self._num_units, inputs.dtype
        kernel = _get_concat_variable("W", [_width(inputs, h), 3 * units], dtype, self._num_unit_shards)
        bias = variables.get_variable("B", [3 * units], dtype, initializers.Zeros())
        gates = array.split(affine([inputs, h], kernel, None if self._layer_norm else bias), 3, axis=1)
        proposal, forget, emit = map(self._normed, gates, _GATE_SCOPES[1:])
        if self._use_peepholes:
            peep = {gate: variables.get_variable(f"W_{gate}_diag", [units], dtype) for gate in "FO"}
            forget += peep["F"] * c
        keep = math.sigmoid(forget + self._forget_bias)
        c = self._normed(keep * c + (1 - keep) * self._activation(proposal), "state")
        h = math.sigmoid(emit + peep["O"] * c if self._use_peepholes else emit) * self._activation(c)
        if self._num_proj is not None:
            projection = _get_concat_variable("W_P", [units, self._num_proj], dtype, self._num_proj_shards)
            h = clipped(math.matmul(h, projection), self._proj_clip)
        return h, self._packed(c, h)


class GLSTMCell(_Variant):
    """An LSTM whose inputs and outputs are divided into groups, each with a smaller kernel of its own."""

    def __init__(
        self,
        num_units: Any,
        initializer: Any = None,
        num_proj: Any = None,
        number_of_groups: int = 1,
        forget_bias: Any = 1.0,
        activation: Any = math.tanh,
        reuse: Any = None,
    ) -> None:
        self._set_up(num_units, forget_bias, activation, reuse)
        self._initializer, self._num_proj, self._number_of_groups = initializer, num_proj, number_of_groups
        if num_units % number_of_groups or (num_proj or 0) % number_of_groups:
            raise ValueError("num_units and num_proj must be divisible by number_of_groups")

    def call(self, inputs: Any, state: Any) -> Any:
        (c, h), groups, units = state, self._number_of_groups, self._num_units
        if _width(inputs) % groups:
            raise ValueError(
                f"input size ({_width(inputs)}) must be divisible by number_of_groups ({groups})"
            )
        with initializing_with(self._initializer):
            pieces = []
            for index, parts in enumerate(zip(array.split(inputs, groups, 1), array.split(h, groups, 1))):
                with variables.variable_scope(f"group{index}"):
                    pieces.append(array.split(_linear(parts, 4 * units // groups, False), 4, axis=1))
            gates = [
                array.concat(parts, 1)
                + variables.get_variable(f"bias_{gate}", [units], c.dtype, initializers.Zeros())
                for gate, parts in zip("ijfo", zip(*pieces))
            ]
        c, h = self._advance(c, gates)
        if self._num_proj is not None:
            with variables.variable_scope("projection"):
                h = _linear(h, self._num_proj, False)
        return h, LSTMStateTuple(c, h)


class PhasedLSTMCell(LSTMSized, RNNCell):
    """Takes (time, features). Each unit changes only during a short part of its own period."""

    def __init__(
        self,
        num_units: Any,
        use_peepholes: bool = False,
        leak: float = 0.001,
        ratio_on: float = 0.1,
        trainable_ratio_on: bool = True,
        period_init_min: float = 1.0,
        period_init_max: float = 1000.0,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._use_peepholes, self._leak = num_units, use_peepholes, leak
        self._ratio_on, self._trainable_ratio_on = ratio_on, trainable_ratio_on
        self._period_range = period_init_min, period_init_max

    def _draw_periods(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        low, high = map(math.log, self._period_range)
        return math.exp(random.random_uniform(shape, low, high, dtype))

    def _openness(self, time: Any) -> Any:
        shape = [self._num_units]
        period = variables.get_variable("period", shape, initializer=self._draw_periods)
        within_period = initializers.RandomUniform(0.0, period.initial_value)
        phase = variables.get_variable("phase", shape, initializer=within_period)
        on = variables.get_variable(
            "ratio_on",
            shape,
            initializer=initializers.Constant(self._ratio_on),
            trainable=self._trainable_ratio_on,
        )
        phase, period = math.cast(phase, time.dtype), math.cast(period, time.dtype)
        shifted = time - phase
        remainder = array.stop_gradient(math.floormod(shifted, period) - shifted) + shifted
        progress = math.cast(remainder / period, on.dtype.base_dtype)
        rising = 2 * progress / on
        return array.where(
            progress < 0.5 * on, rising, array.where(progress < on, 2 - rising, self._leak * progress)
        )

    def call(self, inputs: Any, state: Any) -> Any:
        (time, x), (c, h), units = inputs, state, self._num_units

        def gate(name: str, size: int, memory: Any = None) -> Any:
            with variables.variable_scope(name):
                return _linear(
                    [x, h, memory] if self._use_peepholes and memory is not None else [x, h], size, True
                )

        admit, keep = array.split(math.sigmoid(gate("mask_gates", 2 * units, c)), 2, axis=1)
        next_c = c * keep + admit * math.tanh(gate("new_input", units))
        next_h = math.tanh(next_c) * math.sigmoid(gate("output_gate", units, next_c))
        share = self._openness(time)
        state = LSTMStateTuple(share * next_c + (1 - share) * c, share * next_h + (1 - share) * h)
        return state.h, state


class ConvLSTMCell(RNNCell):
    """An LSTM over images. As in TensorFlow, `initializers` has no effect."""

    def __init__(
        self,
        conv_ndims: int,
        input_shape: Any,
        output_channels: int,
        kernel_shape: Any,
        use_bias: bool = True,
        skip_connection: bool = False,
        forget_bias: Any = 1.0,
        initializers: Any = None,
        name: Any = "conv_lstm_cell",
    ) -> None:
        super().__init__(name=name)
        if conv_ndims != len(input_shape) - 1:
            raise ValueError(f"Invalid input_shape {input_shape} for conv_ndims={conv_ndims}.")
        self._kernel_shape, self._output_channels, self._use_bias = (
            list(kernel_shape),
            output_channels,
            use_bias,
        )
        self._skip_connection, self._forget_bias = skip_connection, forget_bias
        *extent, channels = input_shape
        self._state_size = LSTMStateTuple(*[TensorShape([*extent, output_channels])] * 2)
        self._output_size = TensorShape([*extent, output_channels + (channels if skip_connection else 0)])

    state_size = property(lambda self: self._state_size)
    output_size = property(lambda self: self._output_size)

    def call(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        (c, h), size = state, 4 * self._output_channels
        kernel = variables.get_variable(
            "kernel", [*self._kernel_shape, _width(inputs, h), size], inputs.dtype
        )
        gates = nn.convolution(array.concat([inputs, h], -1), kernel, "SAME")
        if self._use_bias:
            gates += variables.get_variable("biases", [size], inputs.dtype, initializers.Zeros())
        admit, proposal, forget, emit = array.split(gates, 4, axis=-1)
        c = math.sigmoid(forget + self._forget_bias) * c + math.sigmoid(admit) * math.tanh(proposal)
        h = math.tanh(c) * math.sigmoid(emit)
        h = array.concat([h, inputs], -1) if self._skip_connection else h
        return h, LSTMStateTuple(c, h)


class Conv1DLSTMCell(ConvLSTMCell):
    def __init__(self, name: Any = "conv_1d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(1, name=name, **kwargs)


class Conv2DLSTMCell(ConvLSTMCell):
    def __init__(self, name: Any = "conv_2d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(2, name=name, **kwargs)


class Conv3DLSTMCell(ConvLSTMCell):
    def __init__(self, name: Any = "conv_3d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(3, name=name, **kwargs)
