"""Attention mechanisms: from a query to weights over the steps of a memory."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from tfcompat.builders import array, checks, control, initializers, math, nn, random
from tfcompat.builders import state as variables
from tfcompat.framework import dtypes, nest, scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.models.layers.base import Layer
from tfcompat.models.layers.core import Dense
from tfcompat.models.rnn.base import _zero_state_tensors, depth_of, size_of


class AttentionMechanism:
    @property
    def alignments_size(self) -> Any:
        raise NotImplementedError

    @property
    def state_size(self) -> Any:
        raise NotImplementedError


def _prepare_memory(
    memory: Any,
    memory_sequence_length: Any = None,
    memory_mask: Any = None,
    check_inner_dims_defined: bool = True,
) -> Any:
    """Zeroes the steps past each row's length."""
    if memory_sequence_length is not None and memory_mask is not None:
        raise ValueError("memory_sequence_length and memory_mask can't be provided at same time.")

    def prepare(part: Any) -> Any:
        part = convert_to_tensor(part, name="memory")
        if check_inner_dims_defined and not part.shape[2:].is_fully_defined():
            raise ValueError(f"Expected memory to have fully defined inner dims, but saw shape: {part.shape}")
        mask = memory_mask
        if memory_sequence_length is not None:
            mask = array.sequence_mask(memory_sequence_length, size_of(part, 1))
        if mask is None:
            return part
        extra = array.ones([array.rank(part) - 2], dtypes.int32)
        masked = part * array.reshape(
            math.cast(mask, part.dtype), array.concat([array.shape(mask), extra], 0)
        )
        masked.set_shape(part.shape)
        return masked

    return nest.map_structure(prepare, memory)


def _maybe_mask_score(
    score: Any, memory_sequence_length: Any = None, memory_mask: Any = None, score_mask_value: Any = None
) -> Any:
    if memory_sequence_length is not None:
        if memory_mask is not None:
            raise ValueError("memory_sequence_length and memory_mask can't be provided at same time.")
        message = "All values in memory_sequence_length must greater than zero."
        with scopes.control_dependencies([checks.assert_positive(memory_sequence_length, message=message)]):
            memory_mask = array.sequence_mask(memory_sequence_length, size_of(score, 1))
    if memory_mask is None:
        return score
    return array.where(memory_mask, score, score_mask_value * array.ones_like(score))


class _BaseAttentionMechanism(AttentionMechanism):
    """Holds the memory as `values`, and its image under `memory_layer` as `keys`."""

    def __init__(
        self,
        query_layer: Any,
        memory: Any,
        probability_fn: Any,
        memory_sequence_length: Any = None,
        memory_layer: Any = None,
        check_inner_dims_defined: bool = True,
        score_mask_value: Any = None,
        custom_key_value_fn: Any = None,
        name: str | None = None,
    ) -> None:
        for role, layer in (("query_layer", query_layer), ("memory_layer", memory_layer)):
            if layer is not None and not isinstance(layer, Layer):
                raise TypeError(f"{role} is not a Layer: {type(layer).__name__}")
        if not callable(probability_fn):
            raise TypeError(f"probability_fn must be callable, saw type: {type(probability_fn).__name__}")
        self._query_layer, self._memory_layer = query_layer, memory_layer
        filler = -np.inf if score_mask_value is None else score_mask_value
        self._probability_fn = lambda score, previous: probability_fn(
            _maybe_mask_score(score, memory_sequence_length, None, filler), previous
        )
        with scopes.name_scope(name, "BaseAttentionMechanismInit", nest.flatten(memory)):
            self._values = _prepare_memory(memory, memory_sequence_length, None, check_inner_dims_defined)
            self._keys = memory_layer(self._values) if memory_layer else self._values
            if custom_key_value_fn is not None:
                self._keys, self._values = custom_key_value_fn(self._keys, self._values)
            self._batch_size, self._alignments_size = size_of(self._keys, 0), size_of(self._keys, 1)
        self.dtype = memory_layer.dtype if memory_layer else self._keys.dtype.name

    memory_layer = property(lambda self: self._memory_layer)
    query_layer = property(lambda self: self._query_layer)
    values = property(lambda self: self._values)
    keys = property(lambda self: self._keys)
    batch_size = property(lambda self: self._batch_size)
    alignments_size = state_size = property(lambda self: self._alignments_size)

    def initial_alignments(self, batch_size: Any, dtype: Any) -> Any:
        return _zero_state_tensors(self._alignments_size, batch_size, dtype)

    def initial_state(self, batch_size: Any, dtype: Any) -> Any:
        return self.initial_alignments(batch_size, dtype)


def _luong_score(query: Any, keys: Any, scale: Any) -> Any:
    """`scale` is a tensor or None; in older code, whether to get the variable for it."""
    if depth_of(query.shape) != depth_of(keys.shape):
        raise ValueError(
            f"Incompatible inner dimensions between query and keys: {query.shape} and {keys.shape}."
            " Perhaps you need to set num_units to the query's size?"
        )
    score = math.matmul(query[:, None], keys, transpose_b=True)[:, 0]
    if scale is True:
        scale = variables.get_variable("attention_g", (), query.dtype, initializers.Ones())
    return score if scale is None or scale is False else scale * score


def _bahdanau_score(
    processed_query: Any, keys: Any, attention_v: Any, attention_g: Any = None, attention_b: Any = None
) -> Any:
    """In older code `attention_v` says whether to normalize, and the variables are got here."""
    if isinstance(attention_v, bool):
        normalize, units, dtype = attention_v, depth_of(keys.shape), processed_query.dtype
        attention_v = variables.get_variable("attention_v", [units], dtype)
        if normalize:
            attention_g = variables.get_variable("attention_g", (), dtype, initializers.Constant(units**-0.5))
            attention_b = variables.get_variable("attention_b", [units], dtype, initializers.Zeros())
    features = keys + processed_query[:, None]
    if attention_g is not None and attention_b is not None:
        attention_v = attention_g * attention_v * math.rsqrt(math.reduce_sum(math.square(attention_v)))
        features += attention_b
    return math.reduce_sum(attention_v * math.tanh(features), [2])


def _projection(role: str, num_units: int, dtype: Any) -> Dense:
    return Dense(num_units, name=f"{role}_layer", use_bias=False, dtype=dtype or dtypes.float32)


def _stateless(probability_fn: Any) -> Any:
    return lambda score, _: (probability_fn or nn.softmax)(score)


class LuongAttention(_BaseAttentionMechanism):
    """Scores are products of the query and the keys."""

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        probability_fn: Any = None,
        score_mask_value: Any = None,
        dtype: Any = None,
        custom_key_value_fn: Any = None,
        name: str = "LuongAttention",
    ) -> None:
        layer, lengths = _projection("memory", num_units, dtype), memory_sequence_length
        super().__init__(
            None,
            memory,
            _stateless(probability_fn),
            lengths,
            layer,
            True,
            score_mask_value,
            custom_key_value_fn,
            name,
        )
        self._num_units, self._scale, self._name = num_units, scale, name

    def __call__(self, query: Any, state: Any) -> Any:
        with variables.variable_scope(None, "luong_attention", [query]):
            score = _luong_score(query, self._keys, bool(self._scale))
        return (self._probability_fn(score, state),) * 2


class BahdanauAttention(_BaseAttentionMechanism):
    """Scores come from a hidden layer over the sum of the query and the keys."""

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        probability_fn: Any = None,
        score_mask_value: Any = None,
        dtype: Any = None,
        custom_key_value_fn: Any = None,
        name: str = "BahdanauAttention",
    ) -> None:
        query, layer = _projection("query", num_units, dtype), _projection("memory", num_units, dtype)
        weigh, lengths = _stateless(probability_fn), memory_sequence_length
        super().__init__(
            query, memory, weigh, lengths, layer, True, score_mask_value, custom_key_value_fn, name
        )
        self._num_units, self._normalize, self._name = num_units, normalize, name

    def __call__(self, query: Any, state: Any) -> Any:
        with variables.variable_scope(None, "bahdanau_attention", [query]):
            score = _bahdanau_score(self.query_layer(query), self._keys, bool(self._normalize))
        return (self._probability_fn(score, state),) * 2


def safe_cumprod(x: Any, *args: Any, **kwargs: Any) -> Any:
    """A running product of probabilities, taken in logarithms so that a zero leaves its gradient finite."""
    with scopes.name_scope(None, "SafeCumprod", [x]):
        x = convert_to_tensor(x, name="x")
        logs = math.log(math.clip_by_value(x, np.finfo(x.dtype.as_numpy_dtype).tiny, 1))
        return math.exp(math.cumsum(logs, *args, **kwargs))


def monotonic_attention(p_choose_i: Any, previous_attention: Any, mode: str) -> Any:
    """Where a scan stops, if it starts from `previous_attention` and stops at each step with `p_choose_i`."""
    stop, start = convert_to_tensor(p_choose_i), convert_to_tensor(previous_attention)
    if mode == "recursive":
        passed = array.concat([array.ones_like(stop[:, :1]), 1 - stop[:, :-1]], 1)
        columns = array.transpose(passed), array.transpose(start)
        reached = control.scan(lambda last, x: x[0] * last + x[1], columns, array.zeros_like(stop[:, 0]))
        return stop * array.transpose(reached)
    if mode == "parallel":
        unstopped = safe_cumprod(1 - stop, axis=1, exclusive=True)
        return stop * unstopped * math.cumsum(start / math.clip_by_value(unstopped, 1e-10, 1.0), axis=1)
    if mode == "hard":
        stop *= math.cumsum(start, axis=1)
        return stop * math.cumprod(1 - stop, axis=1, exclusive=True)
    raise ValueError("mode must be 'recursive', 'parallel', or 'hard'.")


def _monotonic_probability_fn(
    score: Any, previous_alignments: Any, sigmoid_noise: float, mode: str, seed: Any = None
) -> Any:
    if sigmoid_noise > 0:
        score += sigmoid_noise * random.random_normal(array.shape(score), dtype=score.dtype, seed=seed)
    stop = math.cast(score > 0, score.dtype) if mode == "hard" else math.sigmoid(score)
    return monotonic_attention(stop, previous_alignments, mode)


class _BaseMonotonicAttentionMechanism(_BaseAttentionMechanism):
    _score_bias_init: Any

    def initial_alignments(self, batch_size: Any, dtype: Any) -> Any:
        return array.one_hot(array.zeros([batch_size], dtypes.int32), self._alignments_size, dtype=dtype)

    def _biased(self, score: Any) -> Any:
        start = self._score_bias_init
        start = start if callable(start) else convert_to_tensor(start, score.dtype)
        shape = () if callable(start) else None
        return score + variables.get_variable("attention_score_bias", shape, score.dtype, start)


class BahdanauMonotonicAttention(_BaseMonotonicAttentionMechanism):
    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        score_mask_value: Any = None,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: Any = None,
        score_bias_init: Any = 0.0,
        mode: str = "parallel",
        dtype: Any = None,
        name: str = "BahdanauMonotonicAttention",
    ) -> None:
        query, layer = _projection("query", num_units, dtype), _projection("memory", num_units, dtype)
        weigh = functools.partial(
            _monotonic_probability_fn, sigmoid_noise=sigmoid_noise, mode=mode, seed=sigmoid_noise_seed
        )
        super().__init__(
            query, memory, weigh, memory_sequence_length, layer, True, score_mask_value, None, name
        )
        self._num_units, self._normalize, self._score_bias_init = num_units, normalize, score_bias_init

    def __call__(self, query: Any, state: Any) -> Any:
        with variables.variable_scope(None, "bahdanau_monotonic_attention", [query]):
            score = self._biased(_bahdanau_score(self.query_layer(query), self._keys, bool(self._normalize)))
        return (self._probability_fn(score, state),) * 2


class LuongMonotonicAttention(_BaseMonotonicAttentionMechanism):
    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        score_mask_value: Any = None,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: Any = None,
        score_bias_init: Any = 0.0,
        mode: str = "parallel",
        dtype: Any = None,
        name: str = "LuongMonotonicAttention",
    ) -> None:
        layer = _projection("memory", num_units, dtype)
        weigh = functools.partial(
            _monotonic_probability_fn, sigmoid_noise=sigmoid_noise, mode=mode, seed=sigmoid_noise_seed
        )
        super().__init__(
            None, memory, weigh, memory_sequence_length, layer, True, score_mask_value, None, name
        )
        self._num_units, self._scale, self._score_bias_init = num_units, scale, score_bias_init

    def __call__(self, query: Any, state: Any) -> Any:
        with variables.variable_scope(None, "luong_monotonic_attention", [query]):
            score = self._biased(_luong_score(query, self._keys, bool(self._scale)))
        return (self._probability_fn(score, state),) * 2


def hardmax(logits: Any, name: str | None = None) -> Any:
    """One at the first largest entry along the last axis, and zero elsewhere."""
    with scopes.name_scope(name, "Hardmax", [logits]):
        logits = convert_to_tensor(logits, name="logits")
        return array.one_hot(math.argmax(logits, -1), size_of(logits, -1), dtype=logits.dtype)
