"""Candidate samplers, which draw TensorFlow's seeded sequence. They run on the host."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call, Ref
from tfcompat.framework.specs import Shape, ShapeError, Spec
from tfcompat.ops.backend import check_indices
from tfcompat.ops.random import philox
from tfcompat.ops.random.philox import SEEDS, STATEFUL
from tfcompat.ops.random.words import WordReader
from tfcompat.ops.strings.conversions import parse_number
from tfcompat.ops.strings.files import lines_of
from tfcompat.ops.strings.tools import as_bytes, host_op, shown

_BLOCKS_PER_SAMPLE = 512
_ARGUMENTS = (
    "true_classes: int64 -> sampled_candidates: int64, true_expected_count: float32,"
    " sampled_expected_count: float32"
)
_COUNTS = f"num_true: int; num_sampled: int; unique: bool; {SEEDS}"


def _shape(true_classes: Spec, *, num_true: int, num_sampled: int) -> list[Shape]:
    if min(num_true, num_sampled) < 1:
        raise ShapeError(f"num_true and num_sampled must be at least 1, got {num_true} and {num_sampled}")
    return [
        (num_sampled,),
        (specs.with_rank(true_classes.shape, 2, "true_classes")[0], num_true),
        (num_sampled,),
    ]


def _check_columns(k: Call, true_classes: Array) -> None:
    wanted, given = k.op.attrs["num_true"], true_classes.shape[1]
    if given != wanted:
        k.fail(f"true_classes must have num_true columns, expected: {wanted} was: {given}")


def _sampler(name: str, attrs: str = "", **options: Any) -> Any:
    return host_op(name, _ARGUMENTS, f"{_COUNTS}; range_max: int; {attrs}", _shape, **STATEFUL | options)


def _sample(
    k: Call,
    true_classes: Array,
    possible: int,
    draw: Callable[[WordReader], int],
    probability: Callable[[Array], Array],
) -> list[Array]:
    """`possible` counts the classes that `draw` can give."""
    _check_columns(k, true_classes)
    count, unique = k.op.attrs["num_sampled"], k.op.attrs["unique"]
    if possible < (count if unique else 1):
        k.fail(f"Sampler's range is too small: {count} samples are wanted from {possible} classes")
    reader, tries = WordReader(philox.reserve(k, count * _BLOCKS_PER_SAMPLE), count), count
    drawn = [draw(reader) for _ in range(count)]
    if unique:
        distinct = dict.fromkeys(drawn)
        while len(distinct) < count:
            distinct[draw(reader)] = None
            tries += 1
        drawn = list(distinct)

    def expected(classes: Array) -> Array:
        with np.errstate(all="ignore"):
            p = probability(classes).astype(np.float32)
            return p * count if tries == count else -np.expm1(tries * np.log1p(-p))

    sampled = np.array(drawn, np.int64)
    return [sampled, expected(true_classes), expected(sampled)]


@_sampler("UniformCandidateSampler")
def _uniform(k: Call, true_classes: Array, *, range_max: int) -> list[Array]:
    return _sample(
        k,
        true_classes,
        range_max,
        lambda reader: reader.below64(range_max),
        lambda classes: np.full(classes.shape, 1 / range_max),
    )


@_sampler("LogUniformCandidateSampler")
def _log_uniform(k: Call, true_classes: Array, *, range_max: int) -> list[Array]:
    span = math.log1p(max(range_max, 0))
    return _sample(
        k,
        true_classes,
        range_max,
        lambda reader: (int(math.exp(reader.float64() * span)) - 1) % range_max,
        lambda classes: np.log((classes + 2.0) / (classes + 1.0)) / span,
    )


def _learned(k: Call, true_classes: Array, *, range_max: int) -> list[Array]:
    """Every class starts with a count of one, and gains one each time that it is a true class."""
    check_indices(k, true_classes, range_max, "true_classes")
    cell = Ref((philox.CONTAINER, (k.op.identity, "counts")))
    if not k.holds(cell):
        k.write(k.own, STATEFUL["initial"](k.op))
        k.write(cell, np.ones(max(range_max, 1), np.int64))
    counts = np.asarray(k.read(cell))
    ends = np.cumsum(counts)
    total = int(ends[-1])
    results = _sample(
        k,
        true_classes,
        range_max,
        lambda reader: int(ends.searchsorted(reader.below(total), "right")),
        lambda classes: counts[classes] / total,
    )
    k.write(cell, counts + np.bincount(true_classes.ravel(), minlength=range_max))
    return results


# They fill their two cells themselves, since `initial` would give both the same value.
_sampler("LearnedUnigramCandidateSampler", initial=None)(_learned)
_sampler("ThreadUnsafeUnigramCandidateSampler", initial=None)(_learned)


class _AliasTable:
    """Draws from fixed weights in constant time, by the method of Walker and Vose."""

    def __init__(self, weights: np.ndarray) -> None:
        self.probabilities = weights / np.cumsum(weights)[-1]
        self.possible = int(np.count_nonzero(weights))
        size, wide = len(weights), weights.astype(np.float64)
        shares = (wide * size / wide.sum()).tolist()
        self._own_share, self._other = np.ones(size, np.float32), list(range(size))
        small, large = ([i for i in range(size) if (shares[i] < 1) == side] for side in (True, False))
        while small and large:
            taker, giver = small.pop(), large.pop()
            self._own_share[taker], self._other[taker] = shares[taker], giver
            shares[giver] -= 1 - shares[taker]
            (small if shares[giver] < 1 else large).append(giver)

    def draw(self, reader: WordReader) -> int:
        chance, index = reader.float32(), reader.below(len(self._other))
        return index if chance < self._own_share[index] else self._other[index]


_alias_tables: weakref.WeakKeyDictionary[Any, _AliasTable] = weakref.WeakKeyDictionary()


def _fixed_weights(k: Call) -> np.ndarray:
    attrs = k.op.attrs
    if bool(attrs["vocab_file"]) == bool(attrs["unigrams"]):
        k.fail("Must provide exactly one of vocab_file and unigrams.")
    counts = list(attrs["unigrams"])
    for line in filter(None, lines_of(k, as_bytes(attrs["vocab_file"]))) if attrs["vocab_file"] else ():
        counts.append(parse_number(line.rpartition(b",")[2], np.dtype(np.float32)))
        if counts[-1] is None:
            k.fail(f"Wrong vocabulary format at line: {shown(line)}")
    if not 0 <= attrs["shard"] < attrs["num_shards"]:
        k.fail(f"shard {attrs['shard']} is not in [0, {attrs['num_shards']})")
    with np.errstate(invalid="ignore"):
        distorted = np.array(counts, np.float32) ** np.float32(attrs["distortion"])
    weights = np.pad(distorted, (attrs["num_reserved_ids"], 0))[attrs["shard"] :: attrs["num_shards"]]
    if len(weights) != attrs["range_max"]:
        k.fail(f"range_max is {attrs['range_max']}, but there are weights for {len(weights)} classes")
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        k.fail("the weights must be finite, not negative and not all zero")
    return weights


@_sampler(
    "FixedUnigramCandidateSampler",
    "vocab_file: string = ''; distortion: float = 1; num_reserved_ids: int = 0; num_shards: int = 1;"
    " shard: int = 0; unigrams: list(float) = []",
)
def _fixed(k: Call, true_classes: Array, *, range_max: int) -> list[Array]:
    table = _alias_tables.get(k.op) or _alias_tables.setdefault(k.op, _AliasTable(_fixed_weights(k)))

    def probability(classes: Array) -> Array:
        return np.where(
            (classes >= 0) & (classes < range_max), table.probabilities.take(classes, mode="clip"), 0
        )

    return _sample(k, true_classes, table.possible, table.draw, probability)


@host_op("AllCandidateSampler", _ARGUMENTS, _COUNTS, _shape)
def _all(k: Call, true_classes: Array, *, num_sampled: int) -> list[Array]:
    _check_columns(k, true_classes)
    return [np.arange(num_sampled), np.ones(true_classes.shape), np.ones(num_sampled)]


def _hits_shape(true_classes: Spec, sampled: Spec) -> list[Shape]:
    specs.with_rank(true_classes.shape, 2, "true_classes")
    specs.with_rank(sampled.shape, 1, "sampled_candidates")
    return [(None,)] * 3


@host_op(
    "ComputeAccidentalHits",
    "true_classes: int64, sampled_candidates: int64 -> indices: int32, ids: int64, weights: float32",
    f"num_true: int; {SEEDS}",
    _hits_shape,
)
def _accidental_hits(k: Call, true_classes: Array, sampled: Array) -> list[Array]:
    _check_columns(k, true_classes)
    last_place = {candidate: place for place, candidate in enumerate(sampled.tolist())}
    rows, columns = np.nonzero(np.isin(true_classes, sampled))
    places = np.array([last_place[hit] for hit in true_classes[rows, columns].tolist()], np.int64)
    return [rows, places, np.full(rows.size, np.finfo(np.float32).min)]
