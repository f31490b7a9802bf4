"""Fills a run's `RunMetadata`. A compiled function has no time for each op, so a trace times segments."""

from __future__ import annotations

import time
from typing import Any

from tfcompat.runtime import xla
from tfcompat.runtime.executables import every_step
from tfcompat.runtime.programs import Program
from tfcompat.runtime.store import Run

_DEVICE = "/job:localhost/replica:0/task:0/device:{}:0"


def run_traced(program: Program, run: Run, values: dict[Any, Any], step_stats: Any) -> None:
    """Each segment appears under the name of its last op."""
    devices: dict[str, Any] = {}

    def device(kind: str) -> Any:
        if kind not in devices:
            devices[kind] = step_stats.dev_stats.add(device=_DEVICE.format(kind))
        return devices[kind]

    device("CPU")
    values.update(program.first_values)
    for segment in program.segments:
        started, clock = time.time_ns() // 1000, time.perf_counter_ns()
        segment.run(run, values)
        _wait_for_state(run)
        micros, name = (time.perf_counter_ns() - clock) // 1000, segment.steps[-1].op.name
        kind = "Segment" if segment.is_compiled else "HostSegment"
        device("GPU" if segment.is_compiled and not xla.on_cpu() else "CPU").node_stats.add(
            node_name=name,
            all_start_micros=started,
            op_end_rel_micros=micros,
            all_end_rel_micros=micros,
            timeline_label=f"{name} = {kind}()",
        )


def _wait_for_state(run: Run) -> None:
    with run.store.lock:
        for cell in list(run.store.cells.values()):
            if cell.buffer is not None:
                cell.buffer.block_until_ready()


def add_partition_graph(program: Program, graph: Any, run_metadata: Any) -> None:
    """There is one partition: the ops that the run needs, without those that were fed."""
    ops = {step.op for segment in program.segments for step in every_step(segment.steps)}
    names = {op.name for op in ops | {tensor.op for tensor in program.constants}}
    whole, part = graph.as_graph_def(), run_metadata.partition_graphs.add()
    part.node.extend(node for node in whole.node if node.name in names)
    part.versions.CopyFrom(whole.versions)
    part.library.CopyFrom(whole.library)
