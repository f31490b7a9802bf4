"""contrib.testing: looks at the summaries that the code under test wrote."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from tfcompat.formats.events import summary_iterator
from tfcompat.framework import protos
from tfcompat.toolkits.testing.graph_defs import assert_meta_graph_protos_equal
from tfcompat.training.summaries.file_writer import FileWriterCache


def to_summary_proto(summary_str: bytes) -> Any:
    return protos.Summary.FromString(summary_str)


def _simple_values(summaries: Iterable[Any]) -> dict[str, float]:
    return {value.tag: value.simple_value for summary in summaries for value in summary.value}


def assert_summary(
    expected_tags: Any, expected_simple_values: Mapping[str, float], summary_proto: Any
) -> None:
    found = _simple_values([summary_proto])
    for tag in found.keys() & expected_simple_values.keys():
        np.testing.assert_almost_equal(found[tag], expected_simple_values[tag], decimal=2, err_msg=tag)
    if found.keys() != set(expected_tags):
        raise ValueError(f"Expected the tags {sorted(expected_tags)}, but found {sorted(found)}")


def latest_event_file(base_dir: Any) -> str | None:
    return max(glob.glob(os.path.join(glob.escape(os.fspath(base_dir)), "events.*")), default=None)


def latest_events(base_dir: Any) -> Iterable[Any]:
    path = latest_event_file(base_dir)
    return summary_iterator(path) if path else []


def latest_summaries(base_dir: Any) -> list[Any]:
    """The events that hold a summary."""
    return [event for event in latest_events(base_dir) if event.HasField("summary")]


def simple_values_from_events(events: Iterable[Any], tags: Any) -> dict[str, float]:
    """For each of `tags` that occurs, its value at the highest step."""
    latest = {}
    for event in sorted(events, key=lambda event: event.step):
        for value in event.summary.value:
            if value.tag in tags:
                if not value.HasField("simple_value"):
                    raise ValueError(f"The summary '{value.tag}' is not a simple value")
                latest[value.tag] = value.simple_value
    return latest


class FakeSummaryWriter:
    """Keeps in memory what a `FileWriter` would write."""

    def __init__(self, logdir: Any, graph: Any = None) -> None:
        self._logdir, self._graph = logdir, graph
        self._summaries: dict[Any, list[Any]] = {}
        self._added_graphs: list[Any] = []
        self._added_meta_graphs: list[Any] = []
        self._added_session_logs: list[Any] = []
        self._added_run_metadata: dict[str, Any] = {}

    @classmethod
    def install(cls) -> None:
        """Has `FileWriterCache`, from which hooks get their writers, make fakes."""
        if FileWriterCache.make is not None:
            raise ValueError("FakeSummaryWriter is already installed.")
        FileWriterCache.make = cls

    @classmethod
    def uninstall(cls) -> None:
        if FileWriterCache.make is None:
            raise ValueError("FakeSummaryWriter is not installed.")
        FileWriterCache.make = None

    @property
    def summaries(self) -> dict[Any, list[Any]]:
        return self._summaries

    def assert_summaries(
        self,
        test_case: Any,
        expected_logdir: Any = None,
        expected_graph: Any = None,
        expected_summaries: Any = None,
        expected_added_graphs: Any = None,
        expected_added_meta_graphs: Any = None,
        expected_session_logs: Any = None,
    ) -> None:
        """Checks whichever expectations are given."""
        for expected, found in [
            (expected_logdir, self._logdir),
            (expected_graph, self._graph),
            (expected_added_graphs, self._added_graphs),
            (expected_session_logs, self._added_session_logs),
        ]:
            if expected is not None:
                test_case.assertEqual(expected, found)
        for step, expected in (expected_summaries or {}).items():
            test_case.assertIn(step, self._summaries)
            values = _simple_values(self._summaries[step])
            values.pop("global_step/sec", None)  # It depends on the clock.
            test_case.assertEqual(expected, values)
        if expected_added_meta_graphs is not None:
            test_case.assertEqual(len(expected_added_meta_graphs), len(self._added_meta_graphs))
            for pair in zip(expected_added_meta_graphs, self._added_meta_graphs, strict=True):
                assert_meta_graph_protos_equal(test_case, *pair)

    def add_summary(self, summ: Any, current_global_step: Any) -> None:
        summary = to_summary_proto(summ) if isinstance(summ, bytes) else summ
        self._summaries.setdefault(current_global_step, []).append(summary)

    def add_graph(self, graph: Any, global_step: Any = None, graph_def: Any = None) -> None:
        _check_step(global_step)
        if graph_def is not None:
            raise ValueError("FakeSummaryWriter takes a graph, not a graph_def.")
        self._added_graphs.append(graph)

    def add_meta_graph(self, meta_graph_def: Any, global_step: Any = None) -> None:
        _check_step(global_step)
        self._added_meta_graphs.append(meta_graph_def)

    def add_session_log(self, session_log: Any, global_step: Any = None) -> None:
        self._added_session_logs.append(session_log)

    def add_run_metadata(self, run_metadata: Any, tag: str, global_step: Any = None) -> None:
        _check_step(global_step)
        self._added_run_metadata[tag] = run_metadata

    def flush(self) -> None:
        """There is no file to flush, reopen or close."""

    reopen = close = flush


def _check_step(step: Any) -> None:
    if step is not None and step < 0:
        raise ValueError(f"global_step must not be negative, but is {step}")
