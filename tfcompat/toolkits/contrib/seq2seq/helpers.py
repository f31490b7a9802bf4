"""Helpers: what a BasicDecoder samples from its outputs, and what it is fed next."""

from __future__ import annotations

import abc
import functools
from typing import Any

from tfcompat.builders import array, control, math, nn, random
from tfcompat.framework import dtypes, nest, scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.shapes import TensorShape
from tfcompat.models.rnn.base import size_of
from tfcompat.models.rnn.dynamic import as_array
from tfcompat.models.rnn.steps import _transpose_batch_time


def embedder(embedding: Any) -> Any:
    return embedding if callable(embedding) else functools.partial(nn.embedding_lookup, embedding)


def integers(value: Any, name: str, rank: int) -> Any:
    tensor = convert_to_tensor(value, dtypes.int32, name)
    if tensor.shape.rank != rank:
        raise ValueError(f"{name} must be a {'vector' if rank else 'scalar'}, but has shape {tensor.shape}")
    return tensor


def bernoulli_sample(
    probs: Any = None, logits: Any = None, dtype: Any = dtypes.int32, sample_shape: Any = (), seed: Any = None
) -> Any:
    if (probs is None) == (logits is None):
        raise ValueError("Exactly one of `probs` and `logits` must be given.")
    probs = math.sigmoid(logits) if probs is None else convert_to_tensor(probs)
    shape = array.concat([array.reshape(math.cast(sample_shape, dtypes.int32), [-1]), array.shape(probs)], 0)
    return math.cast(random.random_uniform(shape, seed=seed, dtype=probs.dtype) < probs, dtype)


def categorical_sample(
    logits: Any, dtype: Any = dtypes.int32, sample_shape: Any = (), seed: Any = None
) -> Any:
    logits, leading = convert_to_tensor(logits), array.reshape(math.cast(sample_shape, dtypes.int32), [-1])
    draws = random.multinomial(
        array.reshape(logits, [-1, size_of(logits, -1)]), math.reduce_prod(leading), seed
    )
    shape = array.concat([leading, array.shape(logits)[:-1]], 0)
    return math.cast(array.reshape(array.transpose(draws), shape), dtype)


class Helper(abc.ABC):
    @property
    @abc.abstractmethod
    def batch_size(self) -> Any: ...

    @property
    @abc.abstractmethod
    def sample_ids_shape(self) -> Any: ...

    @property
    @abc.abstractmethod
    def sample_ids_dtype(self) -> Any: ...

    @abc.abstractmethod
    def initialize(self, name: str | None = None) -> Any:
        """Returns (finished, first inputs)."""

    @abc.abstractmethod
    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any: ...

    @abc.abstractmethod
    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Any:
        """Returns (finished, next inputs, next state)."""


class _Described(Helper):
    """A helper that keeps its sizes in attributes; by default it samples one id for each row."""

    _batch_size: Any = None
    _sample_ids_shape, _sample_ids_dtype = TensorShape([]), dtypes.int32
    sample_ids_shape = property(lambda self: self._sample_ids_shape)
    sample_ids_dtype = property(lambda self: self._sample_ids_dtype)

    @property
    def batch_size(self) -> Any:
        if self._batch_size is None:
            raise ValueError("batch_size accessed before initialize was called")
        return self._batch_size


class CustomHelper(_Described):
    def __init__(
        self,
        initialize_fn: Any,
        sample_fn: Any,
        next_inputs_fn: Any,
        sample_ids_shape: Any = None,
        sample_ids_dtype: Any = None,
    ) -> None:
        self._initialize_fn, self._sample_fn, self._next_inputs_fn = initialize_fn, sample_fn, next_inputs_fn
        self._sample_ids_shape = TensorShape(sample_ids_shape or [])
        self._sample_ids_dtype = sample_ids_dtype or dtypes.int32

    def initialize(self, name: str | None = None) -> Any:
        finished, inputs = self._initialize_fn()
        if self._batch_size is None:
            self._batch_size = array.size(finished)
        return finished, inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return self._sample_fn(time=time, outputs=outputs, state=state)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Any:
        return self._next_inputs_fn(time=time, outputs=outputs, state=state, sample_ids=sample_ids)


class TrainingHelper(_Described):
    """Feeds the true inputs, and samples the largest output."""

    def __init__(
        self, inputs: Any, sequence_length: Any, time_major: bool = False, name: str | None = None
    ) -> None:
        with scopes.name_scope(name, "TrainingHelper", [inputs, sequence_length]):
            self._inputs = inputs = convert_to_tensor(inputs, name="inputs")
            inputs = inputs if time_major else _transpose_batch_time(inputs)
            self._sequence_length = convert_to_tensor(sequence_length, name="sequence_length")
            if self._sequence_length.shape.rank != 1:
                raise ValueError(
                    f"Expected sequence_length to be a vector, but saw: {self._sequence_length.shape}"
                )
            self._input_tas = as_array(inputs)
            self._zero_inputs = array.zeros_like(inputs[0])
            self._batch_size = array.size(sequence_length)

    inputs = property(lambda self: self._inputs)
    sequence_length = property(lambda self: self._sequence_length)

    def _at(self, time: Any) -> Any:
        """Which rows have ended by `time`, and the inputs there. Once all have, the inputs are zeros."""
        finished = math.cast(time, self._sequence_length.dtype) >= self._sequence_length
        done = math.reduce_all(finished)
        return finished, array.where(
            done, self._zero_inputs, self._input_tas.read(array.where(done, 0, time))
        )

    def initialize(self, name: str | None = None) -> Any:
        with scopes.name_scope(name, "TrainingHelperInitialize"):
            return self._at(0)

    def sample(self, time: Any, outputs: Any, name: str | None = None, **unused_kwargs: Any) -> Any:  # type: ignore[override]
        with scopes.name_scope(name, "TrainingHelperSample"):
            return math.argmax(outputs, -1, output_type=dtypes.int32)

    def next_inputs(  # type: ignore[override]
        self, time: Any, outputs: Any, state: Any, name: str | None = None, **unused_kwargs: Any
    ) -> Any:
        with scopes.name_scope(name, "TrainingHelperNextInputs"):
            return *self._at(time + 1), state


def _chance(value: Any) -> Any:
    tensor = convert_to_tensor(value, name="sampling_probability")
    if tensor.shape.rank not in (0, 1):
        raise ValueError(
            f"sampling_probability must be either a scalar or a vector. saw shape: {tensor.shape}"
        )
    return tensor


def _replace_rows(finished: Any, chosen: Any, true_inputs: Any, replacements: Any) -> Any:
    return array.where(
        math.logical_and(chosen, math.logical_not(math.reduce_all(finished))), replacements, true_inputs
    )


class ScheduledEmbeddingTrainingHelper(TrainingHelper):
    """Sometimes feeds the embedding of a sampled id. The sample is -1 where the true input is fed."""

    def __init__(
        self,
        inputs: Any,
        sequence_length: Any,
        embedding: Any,
        sampling_probability: Any,
        time_major: bool = False,
        seed: Any = None,
        scheduling_seed: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(inputs, sequence_length, time_major, name)
        self._embedding_fn, self._sampling_probability = embedder(embedding), _chance(sampling_probability)
        self._seed, self._scheduling_seed = seed, scheduling_seed

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:  # type: ignore[override]
        chosen = bernoulli_sample(
            self._sampling_probability, None, dtypes.bool, self.batch_size, self._scheduling_seed
        )
        return array.where(
            chosen, categorical_sample(outputs, seed=self._seed), array.fill([self.batch_size], -1)
        )

    def next_inputs(  # type: ignore[override]
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Any:
        finished, true_inputs, state = super().next_inputs(time, outputs, state, name)
        sampled = self._embedding_fn(math.maximum(sample_ids, 0))
        return finished, _replace_rows(finished, sample_ids > -1, true_inputs, sampled), state


class ScheduledOutputTrainingHelper(TrainingHelper):
    """Sometimes feeds the outputs back. The sample is 1 where it does."""

    def __init__(
        self,
        inputs: Any,
        sequence_length: Any,
        sampling_probability: Any,
        time_major: bool = False,
        seed: Any = None,
        next_inputs_fn: Any = None,
        auxiliary_inputs: Any = None,
        name: str | None = None,
    ) -> None:
        self._auxiliary_depth = None
        if auxiliary_inputs is not None:
            auxiliary_inputs = convert_to_tensor(auxiliary_inputs, name="auxiliary_inputs")
            self._auxiliary_depth = size_of(auxiliary_inputs, -1)
            inputs = array.concat([inputs, auxiliary_inputs], -1)
        super().__init__(inputs, sequence_length, time_major, name)
        self._sampling_probability, self._seed, self._next_inputs_fn = (
            _chance(sampling_probability),
            seed,
            next_inputs_fn,
        )

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:  # type: ignore[override]
        return bernoulli_sample(self._sampling_probability, sample_shape=self.batch_size, seed=self._seed)

    def next_inputs(  # type: ignore[override]
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Any:
        finished, true_inputs, state = super().next_inputs(time, outputs, state, name)
        chosen = math.cast(sample_ids, dtypes.bool)
        if self._next_inputs_fn is not None:  # It sees only the chosen rows, which matters if it is random.
            rows = math.cast(array.where(chosen), dtypes.int32)
            mapped = self._next_inputs_fn(array.gather_nd(outputs, rows))
            outputs = array.scatter_nd(
                rows, mapped, array.concat([[self.batch_size], array.shape(mapped)[1:]], 0)
            )
        if self._auxiliary_depth is not None:
            outputs = array.concat([outputs, true_inputs[..., -self._auxiliary_depth :]], -1)
        inputs = _replace_rows(finished, chosen, true_inputs, outputs)
        inputs.set_shape(true_inputs.shape)
        return finished, inputs, state


class GreedyEmbeddingHelper(_Described):
    """Feeds the embedding of the likeliest id."""

    def __init__(self, embedding: Any, start_tokens: Any, end_token: Any) -> None:
        self._embedding_fn = embedder(embedding)
        self._start_tokens, self._end_token = (
            integers(start_tokens, "start_tokens", 1),
            integers(end_token, "end_token", 0),
        )
        self._batch_size = array.size(self._start_tokens)
        self._start_inputs = self._embedding_fn(self._start_tokens)

    def initialize(self, name: str | None = None) -> Any:
        return array.tile([False], [self._batch_size]), self._start_inputs

    @staticmethod
    def _single(outputs: Any) -> Any:
        if nest.is_nested(outputs):
            raise TypeError(f"Expected outputs to be a single Tensor, got: {type(outputs)}")
        return outputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return math.argmax(self._single(outputs), -1, output_type=dtypes.int32)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Any:
        finished = math.equal(sample_ids, self._end_token)
        # A branch, since the end token need not have an embedding.
        inputs = control.cond(
            math.reduce_all(finished), lambda: self._start_inputs, lambda: self._embedding_fn(sample_ids)
        )
        return finished, inputs, state


class SampleEmbeddingHelper(GreedyEmbeddingHelper):
    def __init__(
        self,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        softmax_temperature: Any = None,
        seed: Any = None,
    ) -> None:
        super().__init__(embedding, start_tokens, end_token)
        self._softmax_temperature, self._seed = softmax_temperature, seed

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        logits, temperature = self._single(outputs), self._softmax_temperature
        return categorical_sample(logits if temperature is None else logits / temperature, seed=self._seed)


class InferenceHelper(_Described):
    def __init__(
        self,
        sample_fn: Any,
        sample_shape: Any,
        sample_dtype: Any,
        start_inputs: Any,
        end_fn: Any,
        next_inputs_fn: Any = None,
    ) -> None:
        self._sample_fn, self._end_fn, self._next_inputs_fn = sample_fn, end_fn, next_inputs_fn
        self._sample_ids_shape, self._sample_ids_dtype = TensorShape(sample_shape), sample_dtype
        self._start_inputs = convert_to_tensor(start_inputs, name="start_inputs")
        self._batch_size = array.shape(self._start_inputs)[0]

    def initialize(self, name: str | None = None) -> Any:
        return array.tile([False], [self._batch_size]), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return self._sample_fn(outputs)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Any:
        inputs = sample_ids if self._next_inputs_fn is None else self._next_inputs_fn(sample_ids)
        return self._end_fn(sample_ids), inputs, state
