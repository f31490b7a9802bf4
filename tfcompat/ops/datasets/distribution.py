"""Datasets that share their elements out among workers and replicas."""

from __future__ import annotations

import collections
from typing import Any

import numpy as np

from tfcompat.framework.call import Call
from tfcompat.ops.collectives.workers import joined
from tfcompat.ops.datasets.base import (
    Cursor,
    Dataset,
    Element,
    Function,
    Run,
    dataset_op,
    positive,
    scalar,
)
from tfcompat.ops.datasets.sequences import Shard

_READERS = ("TFRecordDataset", "TextLineDataset", "FixedLengthRecordDataset", "CSVDataset")
# Each worker would shuffle the file names in its own way, so they are shared out before these.
_REORDERING = ("ShuffleDataset", "ShuffleAndRepeatDataset", "RepeatDataset", "PrefetchDataset")
_AUTO, _FILE, _DATA = 0, 1, 2


@dataset_op("RebatchDataset", "input_dataset: variant, num_replicas: int64", "use_fallback: bool = True")
class Rebatch(Cursor):
    """Cuts each batch into as many pieces as there are replicas. The last ones may be short or empty."""

    @staticmethod
    def settle(k: Call, source: Dataset, count: np.ndarray) -> tuple[Any, ...]:
        return source, positive(k, count, "num_replicas")

    @staticmethod
    def cardinality(source: Dataset, count: int) -> int:
        size = source.cardinality()
        return size if size < 0 else size * count

    def start(self, source: Dataset, count: int) -> None:
        self._input, self._count, self._pieces = self.child(source), count, collections.deque[Element]()

    def next(self, run: Run) -> Element | None:
        if not self._pieces and (batch := self._input.next(run)) is not None:
            if not all(getattr(x, "ndim", 0) for x in batch):
                self.fail("Cannot split an element with a scalar in it. Perhaps the dataset is not batched?")
            sizes = [-(-len(x) // self._count) for x in batch]
            self._pieces.extend(
                tuple(x[i * size : (i + 1) * size] for x, size in zip(batch, sizes, strict=True))
                for i in range(self._count)
            )
        return self._pieces.popleft() if self._pieces else None


def _reads_files(function: Function) -> bool:
    seen, pending = set(), [tensor.op for tensor in function.body.results]
    while pending:
        if (op := pending.pop()) not in seen:
            seen.add(op)
            pending += [tensor.op for tensor in op.inputs if tensor.op.body is function.body]
            if "f" in op.attrs and op.type.endswith("Dataset") and _reads_files(Function(op.attrs["f"], {})):
                return True
    return any(op.type.startswith(_READERS) for op in seen)


def _sharded_names(k: Call, names: Dataset, op: Any, count: int, index: int) -> Dataset:
    if names.op.type.startswith(_REORDERING):
        return names.over(_sharded_names(k, names.args[0], op, count, index))
    if 0 <= (files := names.cardinality()) < count:
        k.fail(
            f"There aren't enough files ({files}) for each of {count} workers to have one."
            " Set options.experimental_distribute.auto_shard_policy to DATA."
        )
    return Dataset(Shard, op, (names, count, index, True))


def _by_file(k: Call, dataset: Any, op: Any, count: int, index: int) -> Any:
    """The dataset over this worker's files, or None unless all its elements come from files."""
    if isinstance(dataset, list):
        parts = [_by_file(k, each, op, count, index) for each in dataset]
        return None if any(part is None for part in parts) else parts
    if "FlatMap" in dataset.op.type or "Interleave" in dataset.op.type:
        if any(isinstance(x, Function) and _reads_files(x) for x in dataset.args):
            return dataset.over(_sharded_names(k, dataset.args[0], op, count, index))
    sources = {
        position: _by_file(k, x, op, count, index)
        for position, x in enumerate(dataset.args)
        if isinstance(x, Dataset) or (isinstance(x, list) and x and isinstance(x[0], Dataset))
    }
    if not sources or any(source is None for source in sources.values()):
        return None
    return Dataset(dataset.kind, dataset.op, tuple(sources.get(i, x) for i, x in enumerate(dataset.args)))


@dataset_op(
    "AutoShardDataset",
    "input_dataset: variant, num_workers: int64, index: int64",
    "auto_shard_policy: int = 0",
)
class AutoShard(Shard):
    """Gives a worker its share of the files, or where there are none, of the elements."""

    @staticmethod
    def settle(k: Call, source: Dataset, num_workers: np.ndarray, index: np.ndarray) -> tuple[Any, ...]:
        count, mine = positive(k, num_workers, "num_workers"), scalar(k, index, "index")
        if not 0 <= mine < count:
            k.fail(f"index must be between 0 and {count - 1}, but is {mine}.")
        policy = k.op.attrs["auto_shard_policy"]
        if policy != _DATA and (own := _by_file(k, source, source.op, count, mine)) is not None:
            return own, 1, 0, False
        if policy == _FILE:
            k.fail(
                "The dataset cannot be sharded by file: it does not read its elements from a list of files."
            )
        return source, count, mine, False


@dataset_op("DealDataset", "input_dataset: variant", "replicas: int; pads: bool; across_workers: bool")
class Deal(Cursor):
    """An element holds the next for each replica. If it `pads`, those left without get empty batches."""

    @staticmethod
    def settle(k: Call, source: Dataset) -> tuple[Any, ...]:
        return source, k.op.attrs["replicas"]

    @staticmethod
    def cardinality(source: Dataset, count: int) -> int:
        size = source.cardinality()
        return size if size < 0 else -(-size // count)

    def start(self, source: Dataset, count: int) -> None:
        self._input, self._count = self.child(source), count
        self._hand: list[Element] = []  # Outlasts an error, so that no element is lost.

    def _empty(self) -> Element:
        attrs = self.op.attrs
        described = list(zip(attrs["output_shapes"], attrs["output_types"], strict=True))
        described = described[: len(described) // self._count]
        if not all(shape and dtype.name != "variant" for shape, dtype in described):
            self.fail("A replica has run out of input, and an empty batch needs dense tensors of known rank.")
        return tuple(np.empty([0, *[n or 0 for n in shape[1:]]], dtype.numpy) for shape, dtype in described)

    def next(self, run: Run) -> Element | None:
        while len(self._hand) < self._count and (element := self._input.next(run)) is not None:
            self._hand.append(element)
        hand, self._hand = self._hand, []
        counts = [len(hand)]
        if self.op.attrs["across_workers"]:  # All stop together, or one would wait for another's gradients.
            counts = joined().numbers("the next batch", len(hand))
        if not (any(counts) if self.op.attrs["pads"] else min(counts) == self._count):
            return None
        hand += [self._empty() for _ in range(self._count - len(hand))]
        return tuple(x for element in hand for x in element)
