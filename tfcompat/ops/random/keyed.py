"""Draws from an explicit key and counter, and the op that moves a generator's counter on."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.framework import errors
from tfcompat.framework.call import Array, Call, Handle
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.random import philox, samplers
from tfcompat.ops.random.philox import Stream

_PHILOX, _AUTO_SELECT = 1, 3
_KEYED = "shape: Tshape, key: uint64, counter: uint64, alg: int32"


def _require_philox(k: Call, alg: np.ndarray) -> None:
    if int(alg) not in (_PHILOX, _AUTO_SELECT):
        k.fail(f"Unsupported algorithm id: {int(alg)}. Only Philox is available.", errors.UnimplementedError)


def _shape(shape: Spec, *_: Spec) -> Shape:
    return shape.as_shape()


def _register(name: str, dtype: str, sampler: Callable[..., Array], bounds: str = "") -> None:
    def kernel(
        k: Call, shape: np.ndarray, key: Array, counter: Array, alg: np.ndarray, *limits: Array
    ) -> Array:
        _require_philox(k, alg)
        if limits:
            k.check(limits[0] < limits[1], "Need minval < maxval, got {} >= {}", *limits)
        stream, sizes = Stream(k.xp, key[0], counter[1], counter[0]), shape.tolist()
        return sampler(stream, math.prod(sizes), *(limits or [k.dtype()])).reshape(sizes)

    attrs = f"dtype: {dtype}; Tshape: index = int32"
    op(name, f"{_KEYED}{bounds} -> output: dtype", attrs, shape=_shape, static=["shape", "alg"])(kernel)
    no_gradient(name)


def _whole_words(stream: Stream, count: int, dtype: Any) -> Array:
    if dtype.itemsize == 4:
        return stream.words(count)
    words = stream.words(2 * count)
    return philox.joined(words[::2], words[1::2])


_register("StatelessRandomUniformV2", "floating = float32", samplers.uniform)
_register("StatelessRandomNormalV2", "floating = float32", samplers.normal)
_register("StatelessTruncatedNormalV2", "floating = float32", samplers.truncated_normal)
_register("StatelessRandomUniformIntV2", "index", samplers.uniform_integers, ", minval: dtype, maxval: dtype")
_register("StatelessRandomUniformFullIntV2", "index|uint32|uint64 = uint64", _whole_words)


@op(
    "StatelessRandomGetKeyCounter",
    "seed: Tseed -> key: uint64, counter: uint64",
    "Tseed: index = int64",
    shape=lambda seed: [(1,), (2,)],
)
def _key_and_counter(k: Call, seed: Array) -> list[Array]:
    stream = philox.seeded(k, seed)
    return [k.xp.stack([stream.key]), k.xp.stack([stream.start, stream.counter_high])]


@op(
    "RngReadAndSkip",
    "resource: resource, alg: int32, delta: uint64 -> value: int64",
    shape=lambda *_: (3,),
    static=["alg"],
    effect="update",
)
def read_and_skip(k: Call, handle: Handle, alg: np.ndarray, delta: Array) -> Array:
    """The state is the counter's low and high halves, then the key."""
    _require_philox(k, alg)
    state = k.read(handle)
    if state.shape != (3,) or state.dtype != np.int64:
        k.fail(
            f"The state of a generator must be three int64 values, got {state.dtype} of shape {state.shape}"
        )
    words = k.xp.asarray(state).astype(np.uint64)
    low = words[0] + delta * np.uint64(philox.BLOCKS_PER_VALUE)
    k.write(
        handle, k.xp.stack([low, words[1] + (low < words[0]).astype(np.uint64), words[2]]).astype(np.int64)
    )
    return state


no_gradient("StatelessRandomGetKeyCounter", "RngReadAndSkip")
