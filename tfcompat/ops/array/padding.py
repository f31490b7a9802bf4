"""Padding with a constant or with a mirror image."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.array.tools import (
    product,
    shaped_like,
    total,
    zero,
)
from tfcompat.ops.backend import lax
from tfcompat.ops.gradient_tools import shape_of

_ATTRS = "T: type; Tpaddings: index = int32"
_MIRROR_ATTRS = f"{_ATTRS}; mode: 'REFLECT'|'SYMMETRIC'"


def _resized(x: Spec, paddings: Spec, sign: int) -> Shape:
    rank, width = specs.with_rank(paddings.shape, 2, "paddings")
    specs.merge_sizes(width, 2)
    if rank is None:
        return specs.unknown(x.rank)
    sizes, entries = specs.with_rank(x.shape, rank), paddings.integers() or (None,) * (2 * rank)
    if any(n is not None and n < 0 for n in entries):
        raise ShapeError(f"Paddings must be non-negative, got {specs.show(entries)}")
    changes = [product(sign, total(pair)) for pair in zip(entries[::2], entries[1::2])]
    result = tuple(map(total, zip(sizes, changes)))
    if any(n is not None and n < 0 for n in result):
        raise ShapeError(f"paddings {specs.show(entries)} are larger than the shape {specs.show(sizes)}")
    return result


def _padded_shape(x: Spec, paddings: Spec, *value: Spec) -> Shape:
    for scalar in value:
        specs.with_rank(scalar.shape, 0, "constant_values")
    return _resized(x, paddings, 1)


def pad(k: Call, x: Array, paddings: Any, value: Array = None) -> Array:
    pairs = np.asarray(paddings).tolist()
    value = zero(x.dtype) if value is None else value
    if k.traced:
        return lax.pad(x, value, [(before, after, 0) for before, after in pairs])
    result: Array = np.full([size + sum(pair) for size, pair in zip(x.shape, pairs)], value, x.dtype)
    result[(*[slice(before, before + size) for size, (before, _) in zip(x.shape, pairs)], ...)] = x
    return result


_ARGUMENTS = "input: T, paddings: Tpaddings"
op("Pad", f"{_ARGUMENTS} -> output: T", _ATTRS, shape=_padded_shape, static=["paddings"])(pad)
op(
    "PadV2",
    f"{_ARGUMENTS}, constant_values: T -> output: T",
    _ATTRS,
    shape=_padded_shape,
    static=["paddings"],
)(pad)


@gradient("Pad", "PadV2")
def _pad_gradient(node: Any, grad: Any) -> list[Any]:
    x, paddings, *value = node.inputs
    inner = raw.Slice(grad, paddings[:, 0], shape_of(x, paddings.dtype.base_dtype))
    return [shaped_like(inner, x), None, *[None] * len(value)]


def _mirror_sources(k: Call, size: int, pair: Sequence[int], mode: str) -> np.ndarray:
    """The entry of the input that each entry along a padded axis copies."""
    if max(pair) > max(size - (mode == "REFLECT"), 0):
        bound = "less than" if mode == "REFLECT" else "no greater than"
        k.fail(f"paddings must be {bound} the dimension size: {list(pair)} for a size of {size}")
    return np.pad(np.arange(size), pair, mode.lower())  # type: ignore[call-overload]


@op("MirrorPad", f"{_ARGUMENTS} -> output: T", _MIRROR_ATTRS, shape=_padded_shape, static=["paddings"])
def _mirror_pad(k: Call, x: Array, paddings: np.ndarray, *, mode: str) -> Array:
    pairs = paddings.tolist()
    for size, pair in zip(x.shape, pairs):
        _mirror_sources(k, size, pair, mode)
    return k.xp.pad(x, pairs, mode.lower()) if paddings.any() else x


@op(
    "MirrorPadGrad",
    f"{_ARGUMENTS} -> output: T",
    _MIRROR_ATTRS,
    shape=lambda x, paddings: _resized(x, paddings, -1),
    static=["paddings"],
)
def _mirror_pad_grad(k: Call, x: Array, paddings: np.ndarray, *, mode: str) -> Array:
    edge = int(mode == "REFLECT")
    for axis, (before, after) in enumerate(paddings.tolist()):
        if not before + after:
            continue
        size = x.shape[axis] - before - after
        _mirror_sources(k, size, (before, after), mode)
        head, x, tail = k.xp.split(x, [before, before + size], axis)
        # Each margin folds back onto the entries that it copied.
        for margin, start in ((head, edge), (tail, size - edge - after)):
            if length := margin.shape[axis]:
                place = np.zeros((x.ndim, 2), int)
                place[axis] = start, size - start - length
                x = x + pad(k, k.xp.flip(margin, axis), place)
    return x


@gradient("MirrorPad", "MirrorPadGrad")
def _mirror_gradient(node: Any, grad: Any) -> list[Any]:
    opposite = "MirrorPadGrad" if node.type == "MirrorPad" else "MirrorPad"
    return [emit(opposite, grad, node.inputs[1], mode=node.attrs["mode"]), None]
