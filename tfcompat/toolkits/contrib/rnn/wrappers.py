"""Cells that put an embedding, a projection, a highway or attention around another cell."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, initializers, math, nn
from tfcompat.builders import state as variables
from tfcompat.framework import nest
from tfcompat.models.rnn.base import RNNCell, assert_like_rnncell, depth_of
from tfcompat.models.rnn.linear import _linear, affine
from tfcompat.models.rnn.wrappers import Wrapper, combine_alike


class EmbeddingWrapper(Wrapper):
    def __init__(
        self,
        cell: Any,
        embedding_classes: int,
        embedding_size: int,
        initializer: Any = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        if embedding_classes <= 0 or embedding_size <= 0:
            raise ValueError(
                f"embedding_classes and embedding_size must be > 0: {embedding_classes}, {embedding_size}."
            )
        self._table_shape, self._initializer = [embedding_classes, embedding_size], initializer

    def call(self, inputs: Any, state: Any) -> Any:
        unit_variance = initializers.RandomUniform(-(3**0.5), 3**0.5)
        start = self._initializer or variables.get_variable_scope().initializer or unit_variance
        table = variables.get_variable("embedding", self._table_shape, nest.flatten(state)[0].dtype, start)
        return self._cell(nn.embedding_lookup(table, array.reshape(inputs, [-1])), state)


def _project(x: Any, size: Any, activation: Any) -> Any:
    projected = _linear(x, size, True)
    return activation(projected) if activation else projected


class InputProjectionWrapper(Wrapper):
    """`input_size` is obsolete: the inputs show their size."""

    def __init__(
        self, cell: Any, num_proj: Any, activation: Any = None, input_size: Any = None, reuse: Any = None
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        self._num_proj, self._activation = num_proj, activation

    def call(self, inputs: Any, state: Any) -> Any:
        return self._cell(_project(inputs, self._num_proj, self._activation), state)


class OutputProjectionWrapper(Wrapper):
    def __init__(self, cell: Any, output_size: Any, activation: Any = None, reuse: Any = None) -> None:
        super().__init__(cell, _reuse=reuse)
        if output_size < 1:
            raise ValueError(f"Parameter output_size must be > 0: {output_size}.")
        self._output_size, self._activation = output_size, activation

    output_size = property(lambda self: self._output_size)

    def call(self, inputs: Any, state: Any) -> Any:
        output, state = self._cell(inputs, state)
        return _project(output, self._output_size, self._activation), state


class HighwayWrapper(Wrapper):
    def __init__(
        self, cell: Any, couple_carry_transform_gates: bool = True, carry_bias_init: float = 1.0
    ) -> None:
        super().__init__(cell)
        self._coupled, self._carry_bias_init = couple_carry_transform_gates, carry_bias_init

    def _highway(self, inp: Any, out: Any) -> Any:
        def gate(name: str, start: float) -> Any:
            size = depth_of(inp.shape)
            kernel = variables.get_variable(f"{name}_w", [size, size])
            bias = variables.get_variable(f"{name}_b", [size], initializer=initializers.Constant(start))
            return math.sigmoid(affine([inp], kernel, bias))

        carry = gate("carry", self._carry_bias_init)
        return inp * carry + out * (1 - carry if self._coupled else gate("transform", -self._carry_bias_init))

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        outputs, state = self._cell(inputs, state, scope=scope)
        return combine_alike(self._highway, inputs, outputs), state


class CompiledWrapper(Wrapper):
    """Asks for XLA, which compiles every cell here anyway."""

    def __init__(self, cell: Any, compile_stateful: bool = False) -> None:
        super().__init__(cell)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        return self._cell(inputs, state, scope=scope)


class AttentionCellWrapper(RNNCell):
    """Attends to the cell's own last `attn_length` outputs."""

    def __init__(
        self,
        cell: Any,
        attn_length: int,
        attn_size: Any = None,
        attn_vec_size: Any = None,
        input_size: Any = None,
        state_is_tuple: bool = True,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        assert_like_rnncell("cell", cell)
        if nest.is_nested(cell.state_size) and not state_is_tuple:
            raise ValueError(
                f"Cell returns tuple of states, but state_is_tuple is not set: {cell.state_size}"
            )
        if attn_length <= 0:
            raise ValueError(f"attn_length should be greater than zero, got {attn_length}")
        self._cell, self._attn_length, self._input_size = cell, attn_length, input_size
        self._attn_size = cell.output_size if attn_size is None else attn_size
        self._attn_vec_size = self._attn_size if attn_vec_size is None else attn_vec_size
        self._state_is_tuple = state_is_tuple

    @property
    def _part_sizes(self) -> tuple[Any, ...]:
        return self._cell.state_size, self._attn_size, self._attn_size * self._attn_length

    state_size = property(lambda self: self._part_sizes if self._state_is_tuple else sum(self._part_sizes))
    output_size = property(lambda self: self._attn_size)

    def _read(self, query: Any, window: Any) -> Any:
        size = self._attn_vec_size
        with variables.variable_scope("attention"):
            kernel = variables.get_variable("attn_w", [1, 1, self._attn_size, size])
            vector = variables.get_variable("attn_v", [size])
            features = math.tensordot(window, kernel[0, 0], 1) + _linear(query, size, True)[:, None]
            weights = nn.softmax(math.reduce_sum(vector * math.tanh(features), 2))
            return math.reduce_sum(weights[:, :, None] * window, 1)

    def call(self, inputs: Any, state: Any) -> Any:
        inner, context, recent = (
            state if self._state_is_tuple else array.split(state, list(self._part_sizes), 1)
        )
        window = array.reshape(recent, [-1, self._attn_length, self._attn_size])
        output, inner = self._cell(
            _linear([inputs, context], self._input_size or depth_of(inputs.shape), True), inner
        )
        context = self._read(nest.flatten(inner), window)
        with variables.variable_scope("attn_output_projection"):
            output = _linear([output, context], self._attn_size, True)
        state = inner, context, array.concat([recent[:, self._attn_size :], output], 1)
        return output, state if self._state_is_tuple else array.concat(state, 1)
