"""Fractional pooling (Graham, 2014): windows of two neighbouring sizes, in a random order."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfcompat.framework import dtypes, errors, specs
from tfcompat.framework.call import Call
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.gradient_tools import shape_of
from tfcompat.ops.nn.attrs import emit_like
from tfcompat.ops.random import philox

_TYPES = "overlapping: bool = False; T: index|float32|float64"
_BOUNDS = "row_pooling_sequence: int64, col_pooling_sequence: int64"


def _pooled_size(length: int, ratio: float) -> int:
    return math.floor(np.float32(length) / np.float32(ratio))


def _pooled_shape(x: Spec, *, pooling_ratio: Sequence[float]) -> list[Shape]:
    if len(pooling_ratio) != 4 or min(pooling_ratio) < 1:
        raise ShapeError(f"pooling_ratio must hold 4 values of at least 1, got {list(pooling_ratio)}")
    lengths = specs.with_rank(x.shape, 4)
    return [tuple(n and _pooled_size(n, ratio) for n, ratio in zip(lengths, pooling_ratio)), (None,), (None,)]


def _bounds(length: int, count: int, words: np.ndarray, pseudo_random: bool) -> np.ndarray:
    """Where each of `count` windows starts, and then `length`."""
    size, longer = divmod(length, count)
    if pseudo_random:
        ratio = length / count
        fraction = ((int(words[0]) & 0xFFFFF) << 32 | int(words[1])) / 2**52
        offset = fraction * min((size + 2) / ratio - 1, (length + 1 - size) / ratio - (count - 1))
        return np.array([0, *[math.ceil(ratio * (i + offset)) - 1 for i in range(1, count)], length])
    sizes = [size + 1] * longer + [size] * (count - longer)
    for i in range(count - 1):
        j = i + int(words[i]) % (count - i)
        sizes[i], sizes[j] = sizes[j], sizes[i]
    return np.cumsum([0, *sizes])


def _windows(rows: np.ndarray, columns: np.ndarray, overlapping: bool) -> Any:
    """Each place in the result, with the part of the input that it pools."""
    for i, j in np.ndindex(len(rows) - 1, len(columns) - 1):
        part = np.s_[:, rows[i] : rows[i + 1] + overlapping, columns[j] : columns[j + 1] + overlapping]
        yield np.s_[:, i, j], part


def _fractional_pool(name: str, combine: Callable[..., np.ndarray]) -> None:
    @op(
        name,
        f"value: T -> output: T, {_BOUNDS}",
        "pooling_ratio: list(float); pseudo_random: bool = False; deterministic: bool = False;"
        f" {philox.SEEDS}; {_TYPES}",
        shape=_pooled_shape,
        on="host",
        **philox.STATEFUL,
    )
    def _(
        k: Call,
        x: np.ndarray,
        *,
        pooling_ratio: Sequence[float],
        pseudo_random: bool,
        overlapping: bool,
        deterministic: bool,
        seed: int,
        seed2: int,
    ) -> list[np.ndarray]:
        if pooling_ratio[0] != 1 or pooling_ratio[3] != 1:
            k.fail("Fractional pooling works on rows and columns only", errors.UnimplementedError)
        if not deterministic and (seed or seed2):
            k.fail("Both seed and seed2 should be 0 if deterministic is false.")
        counts = [_pooled_size(x.shape[axis], pooling_ratio[axis]) for axis in (1, 2)]
        if 0 in counts:
            k.fail(f"pooling_ratio {list(pooling_ratio)} leaves nothing of shape {specs.show(x.shape)}")
        blocks = [1 if pseudo_random else -(-count // 4) for count in counts]
        words = philox.reserve(k, 0 if deterministic else sum(blocks)).words(4 * sum(blocks))
        rows = _bounds(x.shape[1], counts[0], words, pseudo_random)
        columns = _bounds(x.shape[2], counts[1], words[4 * blocks[0] :], pseudo_random)
        y = np.empty((len(x), *counts, x.shape[3]), x.dtype)
        for place, part in _windows(rows, columns, overlapping):
            y[place] = combine(x[part], (1, 2))
        return [y, rows, columns]


_fractional_pool("FractionalMaxPool", np.max)
_fractional_pool("FractionalAvgPool", np.mean)


@op(
    "FractionalMaxPoolGrad",
    f"orig_input: T, orig_output: T, out_backprop: T, {_BOUNDS} -> output: T",
    _TYPES,
    shape=lambda x, *_: specs.with_rank(x.shape, 4),
    on="host",
)
def _max_grad(
    k: Call, x: np.ndarray, y: np.ndarray, grad: np.ndarray, *bounds: np.ndarray, overlapping: bool
) -> np.ndarray:
    result = np.zeros_like(x)
    for place, part in _windows(bounds[0], bounds[1], overlapping):
        batch, height, width, depth = x[part].shape
        winners = x[part].reshape(batch, height * width, depth).argmax(1)
        is_winner = np.arange(height * width).reshape(height, width, 1) == winners[:, None, None]
        result[part] += np.where(is_winner, grad[place][:, None, None], 0)
    return result


@op(
    "FractionalAvgPoolGrad",
    f"orig_input_tensor_shape: int64, out_backprop: T, {_BOUNDS} -> output: T",
    _TYPES,
    shape=lambda sizes, *_: specs.with_rank(sizes.as_shape(), 4),
    on="host",
)
def _avg_grad(
    k: Call, sizes: np.ndarray, grad: np.ndarray, *bounds: np.ndarray, overlapping: bool
) -> np.ndarray:
    result = np.zeros(sizes.tolist())
    for place, part in _windows(bounds[0], bounds[1], overlapping):
        result[part] += grad[place][:, None, None] / math.prod(result[part].shape[1:3])
    return result


@gradient("FractionalMaxPool")
def _max_gradient(node: Any, grad: Any, *_: Any) -> list[Any]:
    y, *bounds = node.outputs
    return [emit_like(node, "FractionalMaxPoolGrad", node.inputs[0], y, grad, *bounds)]


@gradient("FractionalAvgPool")
def _avg_gradient(node: Any, grad: Any, *_: Any) -> list[Any]:
    sizes = shape_of(node.inputs[0], dtypes.int64)
    return [emit_like(node, "FractionalAvgPoolGrad", sizes, grad, *node.outputs[1:])]
