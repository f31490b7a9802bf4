"""tf.random.Generator, and the stateless functions as TensorFlow 2 has them."""

from __future__ import annotations

import enum
import secrets
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.builders import array, math
from tfcompat.builders.random import draws
from tfcompat.builders.state.base import Variable
from tfcompat.framework import context, dtypes, scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.locations import unsupported
from tfcompat.framework.trackable.tracking import AutoTrackable

_STATE_SIZE = 3
_global_generator: Generator | None = None


class Algorithm(enum.Enum):
    PHILOX = 1
    THREEFRY = 2
    AUTO_SELECT = 3


def _philox(alg: Any) -> int:
    names = {member.name.lower().replace("_", ""): member for member in Algorithm}
    known = (
        names.get(alg.lower().replace("_", "").replace("-", ""))
        if isinstance(alg, str)
        else Algorithm(getattr(alg, "value", alg or 1))
    )
    if known is None:
        raise ValueError(f"Argument `alg` got unsupported string value {alg}. Use 'philox' or 'auto_select'.")
    if known is Algorithm.THREEFRY:
        raise unsupported("the ThreeFry algorithm; use 'philox'")
    return Algorithm.PHILOX.value


def _shape_tensor(shape: Any) -> Any:
    return convert_to_tensor(
        shape, dtypes.int32 if isinstance(shape, list | tuple) and not shape else None, "shape"
    )


def stateless_uniform(
    shape: Any,
    seed: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Any:
    algorithm = _philox(alg)
    if minval is None and maxval is None and dtypes.as_dtype(dtype).is_integer:
        key, counter = raw.StatelessRandomGetKeyCounter(seed)
        return raw.StatelessRandomUniformFullIntV2(
            _shape_tensor(shape), key, counter, algorithm, dtype=dtype, name=name
        )
    return draws.stateless_random_uniform(shape, seed, minval, maxval, dtype, name)


def _with_algorithm(draw: Callable[..., Any]) -> Callable[..., Any]:
    def stateless(
        shape: Any,
        seed: Any,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        dtype: Any = dtypes.float32,
        name: str | None = None,
        alg: Any = "auto_select",
    ) -> Any:
        _philox(alg)
        return draw(shape, seed, mean, stddev, dtype, name)

    return stateless


stateless_normal = _with_algorithm(draws.stateless_random_normal)
stateless_truncated_normal = _with_algorithm(draws.stateless_truncated_normal)


def split(seed: Any, num: Any = 2, alg: Any = "auto_select") -> Any:
    seed = convert_to_tensor(seed)
    return stateless_uniform([num, 2], seed, None, None, seed.dtype, alg=alg)


def fold_in(seed: Any, data: Any, alg: Any = "auto_select") -> Any:
    data = convert_to_tensor(data)
    return array.stack([stateless_uniform((), seed, None, None, data.dtype, alg=alg), data])


def create_rng_state(seed: Any, alg: Any) -> np.ndarray:
    """An integer is cut into 64-bit words, lowest first. A short list is padded on the left."""
    _philox(alg)
    words = (
        [int(seed) >> 64 * i for i in range(_STATE_SIZE)]
        if isinstance(seed, int)
        else np.asarray(seed, object).tolist()
    )
    if not isinstance(words, list) or any(isinstance(word, list) for word in words):
        raise ValueError(f"seed should only have one dimension; got {seed!r}")
    words = [0] * (_STATE_SIZE - len(words)) + words[:_STATE_SIZE]
    return np.array([int(word) % 2**64 for word in words], np.uint64).astype(np.int64)


class Generator(AutoTrackable):
    def __init__(self, copy_from: Generator | None = None, state: Any = None, alg: Any = None) -> None:
        if copy_from is not None:
            state, alg = copy_from.state.read_value(), copy_from.algorithm
        self._alg = _philox(alg)
        if not isinstance(state, Variable):
            values = state if hasattr(state, "sizes") else create_rng_state(np.asarray(state, object), alg)
            if (state.sizes if hasattr(state, "sizes") else np.shape(state)) != (_STATE_SIZE,):
                raise ValueError(f"A Philox state has {_STATE_SIZE} values, got {state!r}")
            state = Variable(values, trainable=False, dtype=dtypes.int64, name="StateVar")
        self._state_var = state

    @classmethod
    def from_state(cls, state: Any, alg: Any) -> Generator:
        return cls(state=state, alg=alg)

    @classmethod
    def from_seed(cls, seed: Any, alg: Any = None) -> Generator:
        return cls(state=create_rng_state(seed, alg), alg=alg)

    @classmethod
    def from_non_deterministic_state(cls, alg: Any = None) -> Generator:
        return cls.from_seed(secrets.randbits(64 * _STATE_SIZE), alg)

    @classmethod
    def from_key_counter(cls, key: Any, counter: Any, alg: Any) -> Generator:
        return cls(state=_state_of(key, counter), alg=alg)

    state = property(lambda self: self._state_var)
    algorithm = property(lambda self: self._alg)
    key = property(lambda self: self._state_var[-1])

    def reset(self, state: Any) -> None:
        self._state_var.assign(state)

    def reset_from_seed(self, seed: Any) -> None:
        self.reset(create_rng_state(seed, self._alg))

    def reset_from_key_counter(self, key: Any, counter: Any) -> None:
        self.reset(_state_of(key, counter))

    def skip(self, delta: Any) -> Any:
        def advance(state: Any) -> Any:
            return raw.RngReadAndSkip(state.handle, self._alg, math.cast(delta, dtypes.uint64))

        strategy = self._state_var._distribute_strategy
        if strategy is None or self._replica_context() is not None:
            return advance(self._state_var)
        return convert_to_tensor(strategy.extended.update(self._state_var, advance))

    def _replica_context(self) -> Any:
        """That of the strategy which mirrors the state, if we are in one of its replicas."""
        modes = context.local.strategies
        is_ours = modes and modes[-1].strategy is self._state_var._distribute_strategy
        return modes[-1].replica_context if is_ours else None

    def _draw(self, op_type: str, shape: Any, *limits: Any, **attrs: Any) -> Any:
        shape = _shape_tensor(shape)
        words = array.bitcast(self.skip(math.reduce_prod(shape)), dtypes.uint64)
        key = words[2:]
        if (replica := self._replica_context()) is not None:  # The copies are equal; the draws must not be.
            counter = math.cast([replica.replica_id_in_sync_group, 0], dtypes.uint64)
            key = raw.StatelessRandomUniformFullIntV2([1], key, counter, self._alg, dtype=dtypes.uint64)
        return emit(op_type, shape, key, words[:2], self._alg, *limits, **attrs)

    def _scaled(self, op_type: str, shape: Any, offset: Any, scale: Any, dtype: Any, name: str) -> Any:
        with scopes.name_scope(name):
            return self._draw(op_type, shape, dtype=dtype) * convert_to_tensor(
                scale, dtype
            ) + convert_to_tensor(offset, dtype)

    def normal(
        self, shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = dtypes.float32, name: Any = None
    ) -> Any:
        return self._scaled("StatelessRandomNormalV2", shape, mean, stddev, dtype, name or "stateful_normal")

    def truncated_normal(
        self, shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = dtypes.float32, name: Any = None
    ) -> Any:
        return self._scaled(
            "StatelessTruncatedNormalV2", shape, mean, stddev, dtype, name or "truncated_normal"
        )

    def uniform(
        self, shape: Any, minval: Any = 0, maxval: Any = None, dtype: Any = dtypes.float32, name: Any = None
    ) -> Any:
        dtype = dtypes.as_dtype(dtype)
        if dtype.is_integer and (minval is None) != (maxval is None):
            raise ValueError(
                f"For integer dtype {dtype.name}, minval and maxval must be both `None` or both given."
            )
        if minval is None:
            return self.uniform_full_int(shape, dtype, name)
        low, high = (convert_to_tensor(x, dtype) for x in (minval, 1 if maxval is None else maxval))
        if dtype.is_integer:
            return self._draw("StatelessRandomUniformIntV2", shape, low, high, name=name)
        return self._scaled(
            "StatelessRandomUniformV2", shape, low, high - low, dtype, name or "stateful_uniform"
        )

    def binomial(
        self, shape: Any, counts: Any, probs: Any, dtype: Any = dtypes.int32, name: str | None = None
    ) -> Any:
        counts, probs = convert_to_tensor(counts), convert_to_tensor(probs)
        return raw.StatefulRandomBinomial(
            self.state.handle, self.algorithm, _shape_tensor(shape), counts, probs, dtype=dtype, name=name
        )

    def uniform_full_int(self, shape: Any, dtype: Any = dtypes.uint64, name: str | None = None) -> Any:
        return self._draw("StatelessRandomUniformFullIntV2", shape, dtype=dtype, name=name)

    def make_seeds(self, count: int = 1) -> Any:
        keys = self.uniform_full_int([count], dtypes.int64)
        return array.stack([keys, array.zeros_like(keys)])

    def split(self, count: int = 1) -> list[Generator]:
        keys = array.unstack(self.uniform_full_int([count], dtypes.int64), count)
        return [Generator.from_key_counter(key, [0, 0], self._alg) for key in keys]


def _state_of(key: Any, counter: Any) -> Any:
    return array.concat([convert_to_tensor(counter, dtypes.int64), [convert_to_tensor(key, dtypes.int64)]], 0)


def get_global_generator() -> Generator:
    global _global_generator
    if _global_generator is None:
        with scopes.init_scope():
            _global_generator = Generator.from_non_deterministic_state()
    return _global_generator


def set_global_generator(generator: Generator) -> None:
    global _global_generator
    _global_generator = generator
