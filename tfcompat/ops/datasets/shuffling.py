"""Shuffling and random numbers, in TensorFlow's order for the same seeds."""

from __future__ import annotations

import collections
import itertools
import secrets
from collections.abc import Iterator
from typing import Any

import numpy as np

from tfcompat.framework.call import Call
from tfcompat.ops.datasets.base import (
    INFINITE,
    UNKNOWN,
    Cursor,
    Dataset,
    Element,
    Run,
    dataset_op,
    positive,
    scalar,
)
from tfcompat.ops.random.philox import Stream

_SHUFFLED = "input_dataset: variant, buffer_size: int64, seed: int64, seed2: int64"
_MOST_EPOCHS_BUFFERED = 3
_MOST_WORDS_AT_ONCE = 1 << 14

Seeds = tuple[int, int]


def _seeds(k: Call, seed: np.ndarray, seed2: np.ndarray) -> Seeds:
    pair = scalar(k, seed, "seed") % 2**64, scalar(k, seed2, "seed2") % 2**64
    return pair if any(pair) else (secrets.randbits(64), secrets.randbits(64))


def _words(seeds: Seeds) -> Iterator[int]:
    def chunks() -> Iterator[list[int]]:
        drawn, count = 0, 256
        while True:
            yield Stream(np, *map(np.uint64, (*seeds, drawn // 4))).words(count).tolist()
            drawn, count = drawn + count, min(4 * count, _MOST_WORDS_AT_ONCE)

    return itertools.chain.from_iterable(chunks())


def _seeds_of_next_pass(seeds: Seeds, epochs: list[int]) -> Seeds:
    """The op's seeds give a stream, of which each pass takes two words as its own seeds."""
    block, second = divmod(epochs[0], 2)
    words = Stream(np, *map(np.uint64, (*seeds, block))).words(4).tolist()
    epochs[0] += 1
    return words[2 * second], words[2 * second + 1]


def repeated_cardinality(source: Dataset, count: int) -> int:
    size = source.cardinality()
    if not count or not size:
        return 0
    return INFINITE if count < 0 or size == INFINITE else UNKNOWN if size == UNKNOWN else size * count


def _settle_once(k: Call, source: Dataset, size: np.ndarray, *seeds: np.ndarray) -> tuple[Any, ...]:
    # In TensorFlow 2's eager mode the dataset itself counts the epochs, so each new iterator reshuffles.
    epochs = [0] if k.op.attrs["across_iterators"] else None
    return (
        source,
        positive(k, size, "buffer_size"),
        _seeds(k, *seeds),
        1,
        k.op.attrs["reshuffle_each_iteration"],
        epochs,
    )


def _settle_repeated(
    k: Call, source: Dataset, size: np.ndarray, seed: Any, seed2: Any, count: Any
) -> tuple[Any, ...]:
    if not scalar(k, count, "count") or count < -1:
        k.fail(f"count must be greater than zero or equal to -1, but is {count}.")
    return source, positive(k, size, "buffer_size"), _seeds(k, seed, seed2), int(count), False, None


@dataset_op(
    "ShuffleDataset",
    _SHUFFLED,
    "reshuffle_each_iteration: bool = True; across_iterators: object = None",
    _settle_once,
)
@dataset_op("ShuffleAndRepeatDataset", f"{_SHUFFLED}, count: int64", settle=_settle_repeated)
class Shuffle(Cursor):
    """The buffer is a ring that may hold the start of later epochs; only the earliest one is drawn from."""

    only_picks = True

    @staticmethod
    def fused(shuffled: Dataset, count: int) -> Dataset | None:
        """What TensorFlow runs in place of a shuffle and a repeat, if it joins them."""
        source, size, seeds, _, reshuffles, epochs = shuffled.args
        if not reshuffles or epochs or not count:
            return None
        return Dataset(Shuffle, shuffled.op, (source, size, seeds, count, False, None))

    @staticmethod
    def cardinality(source: Dataset, size: int, seeds: Seeds, count: int, *_: Any) -> int:
        return repeated_cardinality(source, count)

    def start(
        self, source: Dataset, size: int, seeds: Seeds, count: int, reshuffles: bool, epochs: list[int] | None
    ) -> None:
        if reshuffles:
            epochs = epochs or self.place.kept.setdefault(("epochs", self.place.path), [0])
            seeds = _seeds_of_next_pass(seeds, epochs)
        self._source, self._size, self._left, self._words = source, size, count, _words(seeds)
        self._input: Cursor | None = self.child(source)
        self._ring: dict[int, Element] = {}  # By the count of elements read before.
        self._first = self._read = 0
        self._ends = collections.deque[int]()  # Of the finished epochs that are still buffered.

    def _fill(self, run: Run) -> None:
        ring = self._ring
        while self._input is not None and len(ring) < self._size:
            element = self._input.next(run)
            if element is None:
                self._end_epoch(self._input)
                run.check_alive()
            else:
                ring[self._read] = element
                self._read += 1
                if not self._read % 1024:
                    run.check_alive()
                if len(self._ends) >= _MOST_EPOCHS_BUFFERED:
                    return

    def _end_epoch(self, finished: Cursor) -> None:
        self.drop(finished)
        self._ends.append(self._read)
        self._left -= 1
        is_over = not self._left or (self._left < 0 and not self._read)
        self._input = None if is_over else self.child(self._source)

    def next(self, run: Run) -> Element | None:
        self._fill(run)
        ring, first, ends = self._ring, self._first, self._ends
        if not ring:
            return None
        while ends and ends[0] == first:
            ends.popleft()
        chosen = first + next(self._words) % ((ends[0] if ends else self._read) - first)
        element, ring[chosen] = ring[chosen], ring[first]
        del ring[first]
        self._first = first + 1
        return element


@dataset_op(
    "RandomDataset",
    "seed: int64, seed2: int64",
    "rerandomize: bool = False",
    settle=lambda k, *seeds: (_seeds(k, *seeds), [0] if k.op.attrs["rerandomize"] else None),
)
class RandomNumbers(Cursor):
    @staticmethod
    def cardinality(*_: Any) -> int:
        return INFINITE

    def start(self, seeds: Seeds, epochs: list[int] | None) -> None:
        self._words = _words(_seeds_of_next_pass(seeds, epochs) if epochs else seeds)

    def next(self, run: Run) -> Element | None:
        return (np.array(next(self._words), np.int64),)
