"""Where an iterator stands, in a form that a checkpoint can hold.

That is the count of elements given, and what made the pass random. It is restored by reading that far again.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

from tfcompat.ops.datasets.base import Dataset
from tfcompat.ops.datasets.shuffling import RandomNumbers, Shuffle

_SEEDS_AT: dict[type, int] = {Shuffle: 2, RandomNumbers: 0}


def _rebuilt(value: Any, change: Callable[[Dataset], tuple[Any, ...]]) -> Any:
    """The same steps, each random one with the `args` that `change` gives for it."""
    if isinstance(value, list) and value and isinstance(value[0], Dataset):
        return [_rebuilt(item, change) for item in value]
    if not isinstance(value, Dataset):
        return value
    args = change(value) if value.kind in _SEEDS_AT else value.args
    return dataclasses.replace(value, args=tuple(_rebuilt(arg, change) for arg in args))


def _passes(step: Dataset) -> list[int]:
    """The cell in which a random step counts its passes over all iterators."""
    return step.args[-1] or [0]


def randomness(dataset: Dataset) -> list[list[int]]:
    """For each random step, its two seeds and the passes made so far."""
    found = []

    def note(step: Dataset) -> tuple[Any, ...]:
        found.append([*step.args[_SEEDS_AT[step.kind]], *_passes(step)])
        return step.args

    _rebuilt(dataset, note)
    return found


def with_randomness(dataset: Dataset, noted: list[list[int]]) -> Dataset:
    rest: Iterator[list[int]] = iter(noted)

    def change(step: Dataset) -> tuple[Any, ...]:
        at = _SEEDS_AT[step.kind]
        *seeds, _passes(step)[0] = next(rest)
        return (*step.args[:at], tuple(seeds), *step.args[at + 1 :])

    return _rebuilt(dataset, change)
