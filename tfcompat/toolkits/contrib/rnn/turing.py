"""The Neural Turing Machine of Graves, Wayne and Danihelka (2014)."""

from __future__ import annotations

from typing import Any, NamedTuple

from tfcompat.builders import array, initializers, linalg, math, nn
from tfcompat.framework import dtypes, nest
from tfcompat.framework.shapes import TensorShape
from tfcompat.models.rnn.base import LayerRNNCell


class NTMControllerState(NamedTuple):
    controller_state: Any
    read_vector_list: Any
    w_list: Any
    M: Any
    time: Any


class NTMCell(LayerRNNCell):
    """Its first step, the one whose `time` is 0, starts from a learned state."""

    def __init__(
        self,
        controller: Any,
        memory_size: int,
        memory_vector_dim: int,
        read_head_num: int,
        write_head_num: int,
        shift_range: int = 1,
        output_dim: Any = None,
        clip_value: Any = 20,
        dtype: Any = dtypes.float32,
        name: str | None = None,
    ) -> None:
        super().__init__(dtype=dtype, name=name)
        self.controller, self.memory_size, self.memory_vector_dim = controller, memory_size, memory_vector_dim
        self.read_head_num, self.write_head_num = read_head_num, write_head_num
        self.shift_range, self.output_dim, self.clip_value = shift_range, output_dim, clip_value
        self.num_heads = read_head_num + write_head_num
        self._head_sizes = [memory_vector_dim, 1, 1, 2 * shift_range + 1, 1]
        self._sizes = [sum(self._head_sizes)] * self.num_heads + [memory_vector_dim] * 2 * write_head_num

    output_size = property(lambda self: self.output_dim)

    @property
    def state_size(self) -> NTMControllerState:
        reads, weights = [self.memory_vector_dim] * self.read_head_num, [self.memory_size] * self.num_heads
        memory = TensorShape([self.memory_size * self.memory_vector_dim])
        return NTMControllerState(self.controller.state_size, reads, weights, memory, TensorShape([]))

    def zero_state(self, batch_size: Any, dtype: Any) -> NTMControllerState:
        reads = [array.zeros([batch_size, self.memory_vector_dim], dtype)] * self.read_head_num
        weights = [array.zeros([batch_size, self.memory_size], dtype)] * self.num_heads
        memory = array.zeros([batch_size, self.memory_size, self.memory_vector_dim], dtype)
        return NTMControllerState(self.controller.zero_state(batch_size, dtype), reads, weights, memory, 0)

    def build(self, inputs_shape: Any) -> None:
        if self.output_dim is None:
            self.output_dim = TensorShape(inputs_shape).as_list()[1]

        def dense(name: str, rows: int, columns: int) -> tuple[Any, Any]:
            kernel = self.add_variable(
                f"{name}_kernel", [rows, columns], initializer=initializers.TruncatedNormal(stddev=rows**-0.5)
            )
            return kernel, self.add_variable(f"{name}_bias", [columns], initializer=initializers.Zeros())

        def rows(name: str, count: int, size: int) -> list[Any]:
            return [
                self.add_variable(f"{name}_{i}", [1, size], initializer=initializers.GlorotUniform())
                for i in range(count)
            ]

        width = self.controller.output_size
        self._to_parameters = dense("parameters", width, sum(self._sizes))
        self._to_output = dense(
            "output", width + self.memory_vector_dim * self.read_head_num, self.output_dim
        )
        self._first_reads = rows("initial_read_vector", self.read_head_num, self.memory_vector_dim)
        self._first_weights = rows("initial_address_weights", self.num_heads, self.memory_size)
        self._first_memory = self.add_variable(
            "memory", [self.memory_size, self.memory_vector_dim], initializer=initializers.Constant(1e-6)
        )
        self.built = True

    def _dense(self, x: Any, weights: tuple[Any, Any]) -> Any:
        return math.clip_by_value(nn.xw_plus_b(x, *weights), -self.clip_value, self.clip_value)

    def _address(self, parameters: Any, memory: Any, before: Any) -> Any:
        key, strength, gate, shifts, sharpness = array.split(parameters, self._head_sizes, 1)
        key, gate, shifts = math.tanh(key), math.sigmoid(gate), nn.softmax(shifts)
        norms = linalg.norm(memory, axis=2) * linalg.norm(key, axis=1, keepdims=True)
        by_content = nn.softmax(nn.softplus(strength) * math.matvec(memory, key) / (norms + 1e-8))
        mixed = gate * by_content + (1 - gate) * before
        steps = [*range(self.shift_range + 1), *range(-self.shift_range, 0)]
        moved = math.add_n(
            [shifts[:, i : i + 1] * array.roll(mixed, step, 1) for i, step in enumerate(steps)]
        )
        sharp = moved ** (nn.softplus(sharpness) + 1)
        return sharp / math.reduce_sum(sharp, 1, keepdims=True)

    def call(self, inputs: Any, state: Any) -> Any:
        def started(first: Any, given: Any) -> Any:
            return array.where_v2(math.equal(state.time, 0), first, given)

        reads = [started(math.tanh(first), x) for first, x in zip(self._first_reads, state.read_vector_list)]
        weights = [started(nn.softmax(first), x) for first, x in zip(self._first_weights, state.w_list)]
        memory = started(
            self._first_memory, array.reshape(state.M, [-1, self.memory_size, self.memory_vector_dim])
        )
        inner = nest.map_structure(lambda x: started(array.zeros_like(x), x), state.controller_state)
        output, inner = self.controller(array.concat([inputs, *reads], 1), inner)
        parameters = array.split(self._dense(output, self._to_parameters), self._sizes, 1)
        weights = [self._address(own, memory, before) for own, before in zip(parameters, weights)]
        reads = [math.reduce_sum(w[:, :, None] * memory, 1) for w in weights[: self.read_head_num]]
        edits = parameters[self.num_heads :]
        for w, erased, added in zip(weights[self.read_head_num :], edits[::2], edits[1::2]):
            w = w[:, :, None]
            memory = memory * (1 - w * math.sigmoid(erased)[:, None]) + w * math.tanh(added)[:, None]
        output = self._dense(array.concat([output, *reads], 1), self._to_output)
        return output, NTMControllerState(inner, reads, weights, memory, state.time + 1)
