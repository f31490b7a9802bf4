"""Histograms of how large a dataset's elements are and how long they take."""

from __future__ import annotations

import array
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.framework import protos, specs
from tfcompat.framework.call import Call, Handle
from tfcompat.framework.registry import no_gradient, op
from tfcompat.ops.datasets.base import (
    Cursor,
    Dataset,
    Element,
    Place,
    Run,
    dataset_op,
    same_cardinality,
    scalar,
)
from tfcompat.ops.queues.objects import SHARING, cell_in, find
from tfcompat.ops.summary.encoding import histogram

_BYTES_OF_A_POINTER = 8  # TensorFlow counts one with each string.


class _Aggregator:
    def __init__(self, node: Any) -> None:
        self.lock = threading.Lock()
        self.values: dict[bytes, array.array[float]] = {}

    def record(self, tag: bytes, value: float) -> None:
        with self.lock:
            self.values.setdefault(tag, array.array("d")).append(value)


@op(
    "StatsAggregatorHandle",
    " -> handle: resource",
    SHARING,
    shape=specs.scalar,
    on="host",
    effect="other",
    cell=cell_in("statistics"),
    initial=_Aggregator,
)
def _handle(k: Call) -> Handle:
    k.read(k.own)
    return Handle(k.own.key)


@op(
    "StatsAggregatorSummary",
    "iterator: resource -> summary: string",
    shape=specs.scalar,
    on="host",
    effect="other",
)
def _summary(k: Call, handle: Any) -> bytes:
    aggregator, summary = find(k, handle, _Aggregator), protos.Summary()
    with aggregator.lock:
        for tag, values in sorted(aggregator.values.items()):
            summary.MergeFrom(histogram(tag, np.array(values)))
    return summary.SerializeToString()


no_gradient("StatsAggregatorHandle")
no_gradient("StatsAggregatorSummary")


@dataset_op(
    "SetStatsAggregatorDataset",
    "input_dataset: variant, stats_aggregator: resource, tag: string, counter_prefix: string",
)
class Watched(Cursor):
    cardinality = staticmethod(same_cardinality)

    @staticmethod
    def settle(k: Call, source: Dataset, handle: Any, tag: np.ndarray, _: np.ndarray) -> tuple[Any, ...]:
        aggregator, prefix = find(k, handle, _Aggregator), scalar(k, tag, "tag")
        return source, lambda tag, value: aggregator.record(prefix + b"::" + tag if prefix else tag, value)

    @classmethod
    def open(cls, dataset: Dataset, place: Place) -> Cursor:
        source, record = dataset.args
        return source.open(place._replace(record=record))


class _Measured(Cursor):
    cardinality = staticmethod(same_cardinality)
    measure: Callable[[Element, float], float]

    @staticmethod
    def settle(k: Call, source: Dataset, tag: np.ndarray) -> tuple[Any, ...]:
        return source, scalar(k, tag, "tag")

    def start(self, source: Dataset, tag: bytes) -> None:
        self._input, self._tag = self.child(source), tag

    def next(self, run: Run) -> Element | None:
        began = time.perf_counter()
        element = self._input.next(run)
        if element is not None and self.place.record:
            self.place.record(self._tag, self.measure(element, time.perf_counter() - began))
        return element


@dataset_op("LatencyStatsDataset", "input_dataset: variant, tag: string")
class Latency(_Measured):
    @staticmethod
    def measure(element: Element, seconds: float) -> float:
        return round(seconds * 1e6)


@dataset_op("BytesProducedStatsDataset", "input_dataset: variant, tag: string")
class BytesProduced(_Measured):
    @staticmethod
    def measure(element: Element, seconds: float) -> float:
        return sum(map(_size, element))


def _size(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return sum(map(_size, value.flat)) if value.dtype == object else value.nbytes
    return _BYTES_OF_A_POINTER + (len(value) if isinstance(value, bytes) else 0)
