"""The plain, GRU and LSTM cells, and a stack of cells."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, initializers, math
from tfcompat.builders import state as variables
from tfcompat.framework import dtypes, nest
from tfcompat.framework.conversion import constant
from tfcompat.framework.trackable.base import Trackable
from tfcompat.models.layers import identifiers
from tfcompat.models.layers.base import Layer
from tfcompat.models.layers.input_spec import InputSpec
from tfcompat.models.rnn.base import (
    LayerRNNCell,
    LSTMSized,
    LSTMStateTuple,
    RNNCell,
    Sized,
    depth_of,
    zero_state_scope,
)
from tfcompat.models.rnn.linear import affine


def clipped(x: Any, limit: Any) -> Any:
    return x if limit is None else math.clip_by_value(x, -limit, limit)


class UnitCell(Sized, LayerRNNCell):
    """A cell of `num_units` units that takes matrices."""

    _config: tuple[str, ...] = ("num_units", "activation", "reuse")

    def _set_up(self, num_units: Any, activation: Any, reuse: Any, **options: Any) -> None:
        LayerRNNCell.__init__(self, _reuse=reuse, **options)
        self._check_dtype()
        self.input_spec = InputSpec(ndim=2)
        self._num_units = num_units
        self._activation = identifiers.activation(activation) if activation else math.tanh

    def _check_dtype(self) -> None:
        dtype = dtypes.as_dtype(self.dtype or dtypes.float32)
        if not (dtype.is_floating or dtype.is_complex):
            raise ValueError(f"RNN cell only supports floating point inputs, but saw dtype: {dtype.name}")

    def _input_depth(self, inputs_shape: Any) -> int:
        self._check_dtype()
        return depth_of(inputs_shape)

    def _add_bias(self, name: str, size: Any, initializer: Any = None, start: float = 0.0) -> Any:
        if initializer is None:
            initializer = initializers.Constant(start) if start else initializers.Zeros()
        return self.add_weight(name, [size], initializer=initializer)

    def get_config(self) -> dict[str, Any]:
        own = {key: identifiers.serialize(getattr(self, f"_{key}")) for key in self._config}
        return {**super().get_config(), **own}


class BasicRNNCell(UnitCell):
    def __init__(
        self,
        num_units: Any,
        activation: Any = None,
        reuse: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        self._set_up(num_units, activation, reuse, name=name, dtype=dtype, **kwargs)

    def build(self, inputs_shape: Any) -> None:
        units = self._num_units
        self._kernel = self.add_weight("kernel", [self._input_depth(inputs_shape) + units, units])
        self._bias = self._add_bias("bias", units)
        self.built = True

    def call(self, inputs: Any, state: Any) -> Any:
        output = self._activation(affine([inputs, state], self._kernel, self._bias))
        return output, output


class GRUCell(UnitCell):
    _config = (*UnitCell._config, "kernel_initializer", "bias_initializer")
    _weight_names = ("gates/kernel", "gates/bias", "candidate/kernel", "candidate/bias")

    def __init__(
        self,
        num_units: Any,
        activation: Any = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        self._set_up(num_units, activation, reuse, name=name, dtype=dtype, **kwargs)
        self._kernel_initializer = identifiers.initializer(kernel_initializer)
        self._bias_initializer = identifiers.initializer(bias_initializer)

    def build(self, inputs_shape: Any) -> None:
        units, names, start = self._num_units, self._weight_names, self._kernel_initializer
        rows = self._input_depth(inputs_shape) + units
        self._gate_kernel = self.add_weight(names[0], [rows, 2 * units], initializer=start)
        self._gate_bias = self._add_bias(names[1], 2 * units, self._bias_initializer, 1.0)
        self._candidate_kernel = self.add_weight(names[2], [rows, units], initializer=start)
        self._candidate_bias = self._add_bias(names[3], units, self._bias_initializer)
        self.built = True

    def _propose(self, inputs: Any, state: Any, reset: Any) -> Any:
        return affine([inputs, reset * state], self._candidate_kernel, self._candidate_bias)

    def call(self, inputs: Any, state: Any) -> Any:
        gates = math.sigmoid(affine([inputs, state], self._gate_kernel, self._gate_bias))
        reset, keep = array.split(gates, 2, axis=1)
        proposal = self._activation(self._propose(inputs, state, reset))
        output = keep * state + (1 - keep) * proposal
        return output, output


class BasicLSTMCell(LSTMSized, UnitCell):
    _config = (*UnitCell._config, "forget_bias", "state_is_tuple")

    def __init__(
        self,
        num_units: Any,
        forget_bias: Any = 1.0,
        state_is_tuple: bool = True,
        activation: Any = None,
        reuse: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        self._set_up(num_units, activation, reuse, name=name, dtype=dtype, **kwargs)
        self._forget_bias, self._state_is_tuple = forget_bias, state_is_tuple

    def build(self, inputs_shape: Any) -> None:
        units = self._num_units
        self._kernel = self.add_weight("kernel", [self._input_depth(inputs_shape) + units, 4 * units])
        self._bias = self._add_bias("bias", 4 * units)
        self.built = True

    def _gates(self, inputs: Any, h: Any) -> Any:
        return affine([inputs, h], self._kernel, self._bias)

    def call(self, inputs: Any, state: Any) -> Any:
        one = constant(1)
        c, h = self._unpacked(state)
        admit, proposal, forget, emit = array.split(self._gates(inputs, h), 4, axis=one)
        kept = math.multiply(c, math.sigmoid(math.add(forget, self._forget_bias)))
        c = math.add(kept, math.multiply(math.sigmoid(admit), self._activation(proposal)))
        h = math.multiply(self._activation(c), math.sigmoid(emit))
        return h, self._packed(c, h)


class LSTMCell(LSTMSized, UnitCell):
    _config = (
        *BasicLSTMCell._config,
        *"use_peepholes cell_clip initializer num_proj proj_clip num_unit_shards num_proj_shards".split(),
    )

    def __init__(
        self,
        num_units: Any,
        use_peepholes: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_proj: Any = None,
        proj_clip: Any = None,
        num_unit_shards: Any = None,
        num_proj_shards: Any = None,
        forget_bias: Any = 1.0,
        state_is_tuple: bool = True,
        activation: Any = None,
        reuse: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        self._set_up(num_units, activation, reuse, name=name, dtype=dtype, **kwargs)
        self._forget_bias, self._state_is_tuple = forget_bias, state_is_tuple
        self._use_peepholes, self._initializer = use_peepholes, identifiers.initializer(initializer)
        self._cell_clip, self._proj_clip, self._num_proj = cell_clip, proj_clip, num_proj
        self._num_unit_shards, self._num_proj_shards = num_unit_shards, num_proj_shards
        self._output_size = num_proj or num_units  # Subclasses read these two.
        sizes = LSTMStateTuple(num_units, self._output_size)
        self._state_size = sizes if state_is_tuple else sum(sizes)

    def _add_kernel(self, name: str, shape: list[Any], shards: int | None = None) -> Any:
        partitioner = None if shards is None else variables.fixed_size_partitioner(shards)
        return self.add_weight(name, shape, initializer=self._initializer, partitioner=partitioner)

    def build(self, inputs_shape: Any) -> None:
        units = self._num_units
        rows = self._input_depth(inputs_shape) + (self._num_proj or units)
        self._kernel = self._add_kernel("kernel", [rows, 4 * units], self._num_unit_shards)
        self._bias = self._add_bias("bias", 4 * units)
        if self._use_peepholes:
            self._w_f_diag, self._w_i_diag, self._w_o_diag = (
                self._add_kernel(f"w_{gate}_diag", [units]) for gate in "fio"
            )
        if self._num_proj is not None:
            shape = [units, self._num_proj]
            self._proj_kernel = self._add_kernel("projection/kernel", shape, self._num_proj_shards)
        self.built = True

    def _limit(self, c: Any) -> Any:
        return clipped(c, self._cell_clip)

    def call(self, inputs: Any, state: Any) -> Any:
        c, h = self._unpacked(state)
        admit, proposal, forget, emit = array.split(affine([inputs, h], self._kernel, self._bias), 4, axis=1)
        forget += self._forget_bias
        if self._use_peepholes:
            forget, admit = forget + self._w_f_diag * c, admit + self._w_i_diag * c
        c = self._limit(math.sigmoid(forget) * c + math.sigmoid(admit) * self._activation(proposal))
        if self._use_peepholes:
            emit += self._w_o_diag * c
        h = math.sigmoid(emit) * self._activation(c)
        if self._num_proj is not None:
            h = clipped(math.matmul(h, self._proj_kernel), self._proj_clip)
        return h, self._packed(c, h)


class MultiRNNCell(RNNCell):
    """Feeds each cell the output of the one before."""

    def __init__(self, cells: Any, state_is_tuple: bool = True) -> None:
        super().__init__()
        if not cells:
            raise ValueError("Must specify at least one cell for MultiRNNCell.")
        if not nest.is_nested(cells):
            raise TypeError(f"cells must be a list or tuple, but saw: {cells}.")
        if not state_is_tuple and any(nest.is_nested(cell.state_size) for cell in cells):
            raise ValueError(
                "Some cells return tuples of states, but the flag state_is_tuple is not set."
                f" State sizes are: {[cell.state_size for cell in cells]}"
            )
        self._cells, self._state_is_tuple = cells, state_is_tuple
        for number, cell in enumerate(cells):
            if isinstance(cell, Trackable):
                self._track_trackable(cell, f"cell-{number}")
        self._layers = [cell for cell in cells if isinstance(cell, Layer)]

    @property
    def state_size(self) -> Any:
        sizes = tuple(cell.state_size for cell in self._cells)
        return sizes if self._state_is_tuple else sum(sizes)

    @property
    def output_size(self) -> Any:
        return self._cells[-1].output_size

    def _track(self, variable: Any, trainable: bool) -> None:
        """The weights are the cells' own to list."""

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        with zero_state_scope(self, batch_size):
            if not self._state_is_tuple:
                return super().zero_state(batch_size, dtype)
            return tuple(cell.zero_state(batch_size, dtype) for cell in self._cells)

    def call(self, inputs: Any, state: Any) -> Any:
        if self._state_is_tuple and not nest.is_nested(state):
            raise ValueError(
                f"Expected state to be a tuple of length {len(self._cells)}, but received: {state}"
            )
        column, states = 0, []
        for index, cell in enumerate(self._cells):
            with variables.variable_scope(f"cell_{index}"):
                if self._state_is_tuple:
                    own = state[index]
                else:
                    own = array.slice(state, [0, column], [-1, cell.state_size])
                    column += cell.state_size
                inputs, own = cell(inputs, own)
                states.append(own)
        return inputs, tuple(states) if self._state_is_tuple else array.concat(states, 1)
