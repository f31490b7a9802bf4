"""Statistics of a dataset, gathered where the program asks for them."""

from __future__ import annotations

from typing import Any

from tfcompat.framework import dtypes
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.locations import unsupported
from tfcompat.pipelines.queues.queues import unique_when_eager


class StatsAggregator:
    def __init__(self) -> None:
        self._resource = raw.StatsAggregatorHandle(shared_name=unique_when_eager() or "")

    def get_summary(self) -> Any:
        return raw.StatsAggregatorSummary(self._resource)

    def _watch(self, dataset: Any, options: Any) -> Any:
        if options.latency_all_edges:
            raise unsupported("the option latency_all_edges; apply latency_stats where you want it")
        prefixes = (convert(prefix, dtypes.string) for prefix in (options.prefix, options.counter_prefix))
        return dataset._then("SetStatsAggregatorDataset", self._resource, *prefixes)


def latency_stats(tag: Any) -> Any:
    """In microseconds."""
    return lambda dataset: dataset._then("LatencyStatsDataset", convert(tag, dtypes.string))


def bytes_produced_stats(tag: Any) -> Any:
    return lambda dataset: dataset._then("BytesProducedStatsDataset", convert(tag, dtypes.string))
