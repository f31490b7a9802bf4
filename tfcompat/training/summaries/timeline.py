"""Turns the `StepStats` of a run into a trace for Chrome's viewer or Perfetto."""

from __future__ import annotations

import collections
import itertools
import json
import logging
import re
from typing import Any, NamedTuple

_LABEL = re.compile(r".* = (.*?)\((.*)\)")


class AllocationMaximum(NamedTuple):
    timestamp: int
    num_bytes: int
    tensors: set[str]


class StepStatsAnalysis(NamedTuple):
    chrome_trace: Any
    allocator_maximums: dict[str, AllocationMaximum]


class _Span(NamedTuple):
    """One op's time, on a row of its device."""

    stats: Any
    pid: int
    tid: int
    op: str
    inputs: list[str]

    @property
    def end(self) -> int:
        return self.stats.all_start_micros + self.stats.all_end_rel_micros


class _Trace:
    def __init__(self) -> None:
        self.events: list[dict[str, Any]] = []

    def add(self, phase: str, category: str, name: str, pid: int, tid: int, time: int, **more: Any) -> None:
        self.events.append(
            {"ph": phase, "cat": category, "name": name, "pid": pid, "tid": tid, "ts": time} | more
        )

    def name_process(self, pid: int, name: str) -> None:
        self.events.append({"name": "process_name", "ph": "M", "pid": pid, "args": {"name": name}})

    def format_to_string(self, pretty: bool = False) -> str:
        return json.dumps({"traceEvents": self.events}, indent=4 if pretty else None)


def _spans(device: Any, pid: int) -> list[_Span]:
    """Each op takes the first row that is free when it starts."""
    busy_until: dict[int, int] = {}
    spans = []
    for stats in device.node_stats:
        row = next(n for n in itertools.count() if busy_until.get(n, -1) < stats.all_start_micros)
        label = _LABEL.match(stats.timeline_label)
        op, inputs = label.groups() if label else ("unknown", "")
        spans.append(_Span(stats, pid, row, op, inputs.split(", ") if inputs else []))
        busy_until[row] = spans[-1].end
    return spans


def _tensor_name(name: str) -> str:
    return name.removesuffix(":0")


def _add_arrows(trace: _Trace, spans: list[_Span]) -> None:
    """An arrow marks each value that crosses to another row."""
    makers, numbers = {span.stats.node_name: span for span in spans}, itertools.count()
    for span in spans:
        for name in span.inputs:
            maker = makers.get(name.partition(":")[0])
            if maker is not None and (maker.pid, maker.tid) != (span.pid, span.tid):
                number = next(numbers)
                trace.add("s", "DataFlow", name, maker.pid, maker.tid, maker.end, id=number)
                trace.add("t", "DataFlow", name, span.pid, span.tid, span.stats.all_start_micros, id=number)


def _add_memory(trace: _Trace, spans: list[_Span]) -> dict[str, AllocationMaximum]:
    """A tensor holds its memory from the start of its op to the end of its last consumer."""
    last_use: dict[str, int] = collections.defaultdict(int)
    for span in spans:
        for name in map(_tensor_name, span.inputs):
            last_use[name] = max(last_use[name], span.end)
    changes = []
    for span in spans:
        for output in span.stats.output:
            name = _tensor_name(f"{span.stats.node_name}:{output.slot}")
            held = output.tensor_description.allocation_description
            changes.append(
                (span.stats.all_start_micros, False, name, held.allocator_name, held.requested_bytes)
            )
            changes.append((max(span.end, last_use[name]), True, name, held.allocator_name, 0))
    live: dict[str, dict[str, int]] = collections.defaultdict(dict)
    maximums: dict[str, AllocationMaximum] = {}
    for time, is_freed, name, allocator, size in sorted(changes):
        live[allocator][name] = size
        if is_freed:
            del live[allocator][name]
        total = sum(live[allocator].values())
        if allocator not in maximums or total > maximums[allocator].num_bytes:
            maximums[allocator] = AllocationMaximum(time, total, set(live[allocator]))
        trace.add("C", "Memory", allocator, 0, 0, time, args={allocator: total})
    return maximums


class Timeline:
    """`graph` adds nothing to the trace, in TensorFlow either."""

    def __init__(self, step_stats: Any, graph: Any = None) -> None:
        self._step_stats = step_stats
        if not step_stats.dev_stats:
            logging.getLogger("tensorflow").warning(
                "This timeline is empty. Give Session.run `options` with a `trace_level`."
            )

    def analyze_step_stats(self, show_dataflow: bool = True, show_memory: bool = True) -> StepStatsAnalysis:
        trace, spans = _Trace(), []
        trace.name_process(0, "Allocators")
        for index, device in enumerate(self._step_stats.dev_stats):
            trace.name_process(2 * index + 1, f"{device.device} Compute")
            trace.name_process(2 * index + 2, f"{device.device} Tensors")
            spans += _spans(device, 2 * index + 1)
        for stats, pid, tid, op, inputs in spans:
            args = {"name": stats.node_name, "op": op} | {f"input{n}": name for n, name in enumerate(inputs)}
            trace.add(
                "X", "Op", op, pid, tid, stats.all_start_micros, dur=stats.all_end_rel_micros, args=args
            )
        if show_dataflow:
            _add_arrows(trace, spans)
        return StepStatsAnalysis(trace, _add_memory(trace, spans) if show_memory else {})

    def generate_chrome_trace_format(self, show_dataflow: bool = True, show_memory: bool = False) -> str:
        return self.analyze_step_stats(show_dataflow, show_memory).chrome_trace.format_to_string(pretty=True)
