"""Reads a stream one word at a time, for the host ops whose next draw depends on the last."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from tfcompat.ops.random.philox import Stream


def _words(stream: Stream, chunk: int) -> Iterator[int]:
    for first in itertools.count(0, chunk):
        blocks = stream.blocks(np.arange(first, first + chunk, dtype=np.uint64))
        yield from np.stack(blocks, -1).ravel().tolist()


def _below(limit: int, draw: Callable[[], int], bits: int) -> int:
    """Draws again where a remainder would favour the small numbers."""
    least = (2**bits - 1) % limit + 1 if limit & limit - 1 else 0
    while (value := draw()) < least:
        pass
    return value % limit


class WordReader:
    def __init__(self, stream: Stream, blocks_at_once: int = 16) -> None:
        self._word = _words(stream, blocks_at_once).__next__

    def float32(self) -> np.float32:
        return np.float32(self._word() % 2**23 / 2**23)

    def float64(self) -> float:
        return (self._word() % 2**20 << 32 | self._word()) / 2**52

    def below(self, limit: int) -> int:
        return _below(limit, self._word, 32)

    def below64(self, limit: int) -> int:
        return _below(limit, lambda: self._word() | self._word() << 32, 64)
