"""Cells with other gatings than the LSTM's and the GRU's, and the independently recurrent ones."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, initializers, math, nn
from tfcompat.builders import state as variables
from tfcompat.models.layers import identifiers
from tfcompat.models.rnn.base import LayerRNNCell, LSTMSized, LSTMStateTuple, RNNCell, Sized, depth_of
from tfcompat.models.rnn.cells import BasicLSTMCell, UnitCell
from tfcompat.models.rnn.linear import _linear, affine
from tfcompat.toolkits.contrib.rnn.lstms import initializing_with


def _blend(share: Any, old: Any, new: Any) -> Any:
    return share * old + (1 - share) * new


class NASCell(LSTMSized, LayerRNNCell):
    """The cell that Zoph and Le's architecture search found: a tree over eight gates."""

    def __init__(
        self, num_units: Any, num_proj: Any = None, use_bias: bool = False, reuse: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(_reuse=reuse, **kwargs)
        self._num_units, self._num_proj, self._use_bias = num_units, num_proj, use_bias

    def build(self, inputs_shape: Any) -> None:
        size = 8 * self._num_units
        self.recurrent_kernel = self.add_weight("recurrent_kernel", [self.output_size, size])
        self.kernel = self.add_weight("kernel", [depth_of(inputs_shape), size])
        self.bias = self.add_weight("bias", [size], initializer="zeros") if self._use_bias else None
        if self._num_proj is not None:
            self.projection_weights = self.add_weight("projection_weights", [self._num_units, self._num_proj])
        self.built = True

    def call(self, inputs: Any, state: Any) -> Any:
        (c, h), sigmoid, tanh = state, math.sigmoid, math.tanh
        fed = array.split(math.matmul(inputs, self.kernel), 8, axis=1)
        recurrent = array.split(affine([h], self.recurrent_kernel, self.bias), 8, axis=1)
        squashes = (sigmoid, nn.relu, sigmoid, nn.relu, tanh, sigmoid, tanh, sigmoid)
        leaf = [f(x * r if i == 3 else x + r) for i, (f, x, r) in enumerate(zip(squashes, fed, recurrent))]
        c = tanh(tanh(leaf[0] * leaf[1]) + c) * tanh(leaf[2] + leaf[3])
        h = tanh(c * tanh(tanh(leaf[4] * leaf[5]) + sigmoid(leaf[6] + leaf[7])))
        if self._num_proj is not None:
            h = math.matmul(h, self.projection_weights)
        return h, LSTMStateTuple(c, h)


class UGRNNCell(Sized, RNNCell):
    """A plain recurrence with one gate, which updates."""

    def __init__(
        self,
        num_units: Any,
        initializer: Any = None,
        forget_bias: Any = 1.0,
        activation: Any = math.tanh,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._initializer = num_units, initializer
        self._forget_bias, self._activation = forget_bias, activation

    def call(self, inputs: Any, state: Any) -> Any:
        with initializing_with(self._initializer):
            gate, proposal = array.split(_linear([inputs, state], 2 * self._num_units, True), 2, axis=1)
        output = _blend(math.sigmoid(gate + self._forget_bias), state, self._activation(proposal))
        return output, output


class IntersectionRNNCell(Sized, RNNCell):
    """Gates both the path through time and the path through a stack of cells."""

    def __init__(
        self,
        num_units: Any,
        num_in_proj: Any = None,
        initializer: Any = None,
        forget_bias: Any = 1.0,
        y_activation: Any = nn.relu,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._num_input_proj, self._initializer = num_units, num_in_proj, initializer
        self._forget_bias, self._y_activation = forget_bias, y_activation

    def call(self, inputs: Any, state: Any) -> Any:
        with initializing_with(self._initializer):
            if depth_of(inputs.shape) != self._num_units:
                if not self._num_input_proj:
                    raise ValueError(
                        "Must have input size == output size for Intersection RNN. Set num_in_proj."
                    )
                with variables.variable_scope("in_projection"):
                    inputs = _linear(inputs, self._num_units, True)
            hold, h, skip, y = array.split(_linear([inputs, state], 4 * self._num_units, True), 4, axis=1)
        output = _blend(math.sigmoid(skip + self._forget_bias), inputs, self._y_activation(y))
        return output, _blend(math.sigmoid(hold + self._forget_bias), state, math.tanh(h))


class SRUCell(UnitCell):
    """The simple recurrent unit, whose gates see only the inputs."""

    def __init__(
        self, num_units: Any, activation: Any = None, reuse: Any = None, name: Any = None, **kwargs: Any
    ) -> None:
        self._set_up(num_units, activation, reuse, name=name, **kwargs)

    def build(self, inputs_shape: Any) -> None:
        self._kernel = self.add_weight("kernel", [self._input_depth(inputs_shape), 4 * self._num_units])
        self._bias = self._add_bias("bias", 2 * self._num_units)
        self.built = True

    def call(self, inputs: Any, state: Any) -> Any:
        units = int(self._num_units)
        proposal, gates, direct = array.split(math.matmul(inputs, self._kernel), [units, 2 * units, units], 1)
        keep, show = array.split(math.sigmoid(gates + self._bias), 2, axis=1)
        state = _blend(keep, state, proposal)
        return _blend(show, self._activation(state), direct), state


class _Independent(UnitCell):
    """A cell in which each unit sees only its own state."""

    _kernel_initializer: Any = None
    _bias_initializer: Any = None

    def _add_map(self, prefix: str, inputs_shape: Any, gates: int, bias_start: float = 0.0) -> Any:
        size, depth = gates * self._num_units, self._input_depth(inputs_shape)
        kernel = "kernel" if prefix == "candidate/" else "kernel_w"  # As TensorFlow's checkpoints have it.
        return (
            self.add_weight(prefix + kernel, [depth, size], initializer=self._kernel_initializer),
            self.add_weight(f"{prefix}kernel_u", [1, size], initializer=initializers.RandomUniform(-1, 1)),
            self._add_bias(f"{prefix}bias", size, self._bias_initializer, bias_start),
        )

    def _apply_map(self, weights: Any, inputs: Any, state: Any) -> Any:
        kernel, own, bias = weights
        copies = array.tile(state, [1, depth_of(own.shape) // int(self._num_units)])
        return nn.bias_add(math.matmul(inputs, kernel) + copies * own, bias)


class IndRNNCell(_Independent):
    def __init__(
        self, num_units: Any, activation: Any = None, reuse: Any = None, name: Any = None, dtype: Any = None
    ) -> None:
        self._set_up(num_units, activation, reuse, name=name, dtype=dtype)

    def build(self, inputs_shape: Any) -> None:
        self._map, self.built = self._add_map("", inputs_shape, 1), True

    def call(self, inputs: Any, state: Any) -> Any:
        output = self._activation(self._apply_map(self._map, inputs, state))
        return output, output


class IndyGRUCell(_Independent):
    def __init__(
        self,
        num_units: Any,
        activation: Any = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: Any = None,
        dtype: Any = None,
    ) -> None:
        self._set_up(num_units, activation, reuse, name=name, dtype=dtype)
        self._kernel_initializer, self._bias_initializer = kernel_initializer, bias_initializer

    def build(self, inputs_shape: Any) -> None:
        self._gate_map = self._add_map("gates/", inputs_shape, 2, 1.0)
        self._candidate_map, self.built = self._add_map("candidate/", inputs_shape, 1), True

    def call(self, inputs: Any, state: Any) -> Any:
        reset, keep = array.split(math.sigmoid(self._apply_map(self._gate_map, inputs, state)), 2, axis=1)
        output = _blend(
            keep, state, self._activation(self._apply_map(self._candidate_map, inputs, reset * state))
        )
        return output, output


class IndyLSTMCell(BasicLSTMCell, _Independent):
    def __init__(
        self,
        num_units: Any,
        forget_bias: Any = 1.0,
        activation: Any = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(num_units, forget_bias, True, activation, reuse, name, dtype)
        self._kernel_initializer, self._bias_initializer = kernel_initializer, bias_initializer

    def build(self, inputs_shape: Any) -> None:
        self._map, self.built = self._add_map("", inputs_shape, 4), True

    def _gates(self, inputs: Any, h: Any) -> Any:
        return self._apply_map(self._map, inputs, h)


class _KerasSpelled(UnitCell):
    _config = ("num_units", "activation")

    def __init__(
        self,
        units: Any,
        activation: Any = "tanh",
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "ones",
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        self._set_up(
            units, activation or "linear", kwargs.pop("_reuse", None), name=name, dtype=dtype, **kwargs
        )
        self.units, self.activation = units, self._activation
        self.kernel_initializer = identifiers.initializer(kernel_initializer)
        self.bias_initializer = identifiers.initializer(bias_initializer)


class MinimalRNNCell(_KerasSpelled):
    def build(self, inputs_shape: Any) -> None:
        shape = [self._input_depth(inputs_shape) + 2 * self.units, self.units]
        self.kernel = self.add_weight("kernel", shape, initializer=self.kernel_initializer)
        self.bias, self.built = self._add_bias("bias", self.units, self.bias_initializer), True

    def call(self, inputs: Any, state: Any) -> Any:
        encoder, gate = array.split(self.kernel, [depth_of(inputs.shape), 2 * self.units])
        encoded = self.activation(math.matmul(inputs, encoder))
        output = _blend(math.sigmoid(affine([encoded, state], gate, self.bias)), state, encoded)
        return output, output


class CFNCell(_KerasSpelled):
    """The chaos-free network."""

    def build(self, inputs_shape: Any) -> None:
        units, start = self.units, self.kernel_initializer
        self.kernel = self.add_weight(
            "kernel", [self._input_depth(inputs_shape), 3 * units], initializer=start
        )
        self.recurrent_kernel = self.add_weight("recurrent_kernel", [units, 2 * units], initializer=start)
        self.bias, self.built = self._add_bias("bias", 2 * units, self.bias_initializer), True

    def call(self, inputs: Any, state: Any) -> Any:
        fed, proposal = array.split(math.matmul(inputs, self.kernel), [2 * self.units, self.units], 1)
        keep, refuse = array.split(
            math.sigmoid(fed + affine([state], self.recurrent_kernel, self.bias)), 2, 1
        )
        output = keep * self.activation(state) + (1 - refuse) * self.activation(proposal)
        return output, output
