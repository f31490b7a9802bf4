"""The cell that reads from attention mechanisms after each step."""

from __future__ import annotations

import collections
from typing import Any

from tfcompat.builders import array, checks, control, math
from tfcompat.framework import dtypes, nest, scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.tensor import Tensor
from tfcompat.models.layers.core import Dense
from tfcompat.models.rnn.base import (
    RNNCell,
    _zero_state_tensors,
    assert_like_rnncell,
    depth_of,
    size_of,
    zero_state_scope,
)
from tfcompat.toolkits.contrib.seq2seq.attention import AttentionMechanism

_BATCH_MISMATCH = (
    "Non-matching batch sizes between the memory (encoder output) and {}. With a BeamSearchDecoder, tile the"
    " memory and the initial state with tile_batch, and give zero_state batch_size * beam_width."
)


def _shaped_like(old: Any, new: Any) -> Any:
    if not isinstance(old, Tensor) or not isinstance(new, Tensor):
        return new
    if not old.shape.is_compatible_with(new.shape):
        raise ValueError(f"Invalid shape for a part of the state, expected {old.shape}, got {new.shape}.")
    if old.shape.is_fully_defined() and new.shape.is_fully_defined():
        return new
    with scopes.control_dependencies([checks.assert_equal(array.shape(old), array.shape(new))]):
        result = array.identity(new)
    result.set_shape(old.shape)
    return result


class AttentionWrapperState(
    collections.namedtuple(
        "AttentionWrapperState", "cell_state attention time alignments alignment_history attention_state"
    )
):
    def clone(self, **kwargs: Any) -> Any:
        """A copy with some fields replaced, by tensors of the same shapes."""
        return nest.map_structure(_shaped_like, self, self._replace(**kwargs))


def _compute_attention(
    attention_mechanism: Any, cell_output: Any, attention_state: Any, attention_layer: Any
) -> Any:
    weights, attention_state = attention_mechanism(cell_output, state=attention_state)
    read = math.matmul(weights[:, None], attention_mechanism.values)[:, 0]
    if attention_layer is not None:
        read = attention_layer(array.concat([cell_output, read], 1))
    return read, weights, attention_state


def _listed(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


class AttentionWrapper(RNNCell):
    """Given a list of mechanisms, the state's last three fields are tuples."""

    def __init__(
        self,
        cell: Any,
        attention_mechanism: Any,
        attention_layer_size: Any = None,
        alignment_history: bool = False,
        cell_input_fn: Any = None,
        output_attention: bool = True,
        initial_cell_state: Any = None,
        name: Any = None,
        attention_layer: Any = None,
        attention_fn: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(name=name, dtype=dtype)
        assert_like_rnncell("cell", cell)
        self._cell, self._is_multi = cell, isinstance(attention_mechanism, list | tuple)
        self._attention_mechanisms = _listed(attention_mechanism)
        for mechanism in self._attention_mechanisms:
            if not isinstance(mechanism, AttentionMechanism):
                raise TypeError(
                    f"attention_mechanism must be an AttentionMechanism, saw {type(mechanism).__name__}"
                )
        if cell_input_fn is not None and not callable(cell_input_fn):
            raise TypeError(f"cell_input_fn must be callable, saw type: {type(cell_input_fn).__name__}")
        self._cell_input_fn = cell_input_fn or (
            lambda inputs, attention: array.concat([inputs, attention], -1)
        )
        self._attention_fn = attention_fn or _compute_attention
        self._output_attention, self._alignment_history = output_attention, alignment_history
        self._set_layers(attention_layer_size, attention_layer)
        self._initial_cell_state = None
        if initial_cell_state is not None:
            with scopes.name_scope(name, "AttentionWrapperInit"):
                batch_size = size_of(convert_to_tensor(nest.flatten(initial_cell_state)[-1]), 0)
                self._initial_cell_state = self._checked(initial_cell_state, batch_size, "initial_cell_state")

    def _set_layers(self, sizes: Any, layers: Any) -> None:
        mechanisms: Any = self._attention_mechanisms
        if sizes is not None and layers is not None:
            raise ValueError("Only one of attention_layer_size and attention_layer should be set")
        given = layers if sizes is None else sizes
        if given is not None and len(_listed(given)) != len(mechanisms):
            raise ValueError(
                f"Each attention_mechanism needs one layer: {len(mechanisms)} vs {len(_listed(given))}"
            )
        self._attention_layers = None if layers is None else _listed(layers)
        if sizes is not None:
            sizes, dtype = _listed(sizes), mechanisms[0].dtype
            self._attention_layers = tuple(
                Dense(n, name="attention_layer", use_bias=False, dtype=dtype) for n in sizes
            )
        else:
            sizes = [depth_of(mechanism.values.shape) for mechanism in mechanisms]
            for index, layer in enumerate(self._attention_layers or ()):
                sizes[index] = depth_of(
                    layer.compute_output_shape([None, self._cell.output_size + sizes[index]])
                )
        self._attention_layer_size = sum(sizes)

    def _batch_size_checks(self, batch_size: Any, error_message: str) -> list[Any]:
        return [
            checks.assert_equal(batch_size, m.batch_size, message=error_message)
            for m in self._attention_mechanisms
        ]

    def _checked(self, tensors: Any, batch_size: Any, what: str) -> Any:
        with scopes.control_dependencies(self._batch_size_checks(batch_size, _BATCH_MISMATCH.format(what))):
            return nest.map_structure(array.identity, tensors)

    def _item_or_tuple(self, seq: Any) -> Any:
        return tuple(seq) if self._is_multi else tuple(seq)[0]

    @property
    def output_size(self) -> Any:
        return self._attention_layer_size if self._output_attention else self._cell.output_size

    @property
    def state_size(self) -> Any:
        each, mechanisms = self._item_or_tuple, self._attention_mechanisms
        return AttentionWrapperState(
            self._cell.state_size,
            self._attention_layer_size,
            TensorShape([]),
            each(m.alignments_size for m in mechanisms),
            each(m.alignments_size if self._alignment_history else () for m in mechanisms),
            each(m.state_size for m in mechanisms),
        )

    def _new_history(self, alignments: Any) -> Any:
        if not self._alignment_history:
            return ()
        return control.TensorArray(alignments.dtype, 0, dynamic_size=True, element_shape=alignments.shape)

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        each, mechanisms, inner = self._item_or_tuple, self._attention_mechanisms, self._initial_cell_state
        with zero_state_scope(self, batch_size):
            inner = self._cell.zero_state(batch_size, dtype) if inner is None else inner
            alignments = [m.initial_alignments(batch_size, dtype) for m in mechanisms]
            return AttentionWrapperState(
                self._checked(inner, batch_size, "the requested batch size"),
                _zero_state_tensors(self._attention_layer_size, batch_size, dtype),
                array.zeros([], dtypes.int32),
                each(alignments),
                each(map(self._new_history, alignments)),
                each(m.initial_state(batch_size, dtype) for m in mechanisms),
            )

    def call(self, inputs: Any, state: Any) -> Any:
        if not isinstance(state, AttentionWrapperState):
            raise TypeError(f"Expected state to be instance of AttentionWrapperState, not {type(state)}.")
        output, inner = self._cell(self._cell_input_fn(inputs, state.attention), state.cell_state)
        output = self._checked(output, size_of(output, 0), "the query (decoder output)")
        histories, befores = (
            x if self._is_multi else [x] for x in (state.alignment_history, state.attention_state)
        )
        layers = self._attention_layers or [None] * len(befores)
        reads, alignments, afters = zip(
            *(
                self._attention_fn(m, output, *own)
                for m, *own in zip(self._attention_mechanisms, befores, layers)
            )
        )
        if self._alignment_history:
            histories = [history.write(state.time, row) for history, row in zip(histories, alignments)]
        attention, per_mechanism = (
            array.concat(reads, 1),
            map(self._item_or_tuple, (alignments, histories, afters)),
        )
        state = AttentionWrapperState(inner, attention, state.time + 1, *per_mechanism)
        return attention if self._output_attention else output, state
