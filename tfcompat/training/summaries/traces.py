"""The graphs of `tf.function`s, as summaries for TensorBoard."""

from __future__ import annotations

import logging
from typing import Any

from tfcompat.builders.v2 import hosting
from tfcompat.framework import context, protos
from tfcompat.framework.conversion import constant
from tfcompat.framework.graph import Graph
from tfcompat.training.summaries import recording
from tfcompat.training.summaries.resource_writers import defaults

_log = logging.getLogger("tensorflow")
_wants_graphs = _is_profiling = False


def graph(graph_data: Any) -> Any:
    if not context.executing_eagerly():
        raise ValueError("graph() cannot be invoked inside a graph context.")
    if defaults.writer is None or not recording._should_record_summaries_v2():
        return constant(False)
    if not isinstance(graph_data, Graph | protos.GraphDef) and not hasattr(graph_data, "as_graph_def"):
        raise ValueError(f"'graph_data' is not a tf.Graph or a GraphDef, but {type(graph_data).__name__}")
    recording.graph(graph_data if isinstance(graph_data, protos.GraphDef) else graph_data.as_graph_def(), 0)
    return constant(True)


def trace_on(graph: bool = True, profiler: bool = False, profiler_outdir: Any = None) -> None:
    """The profile is JAX's, which TensorBoard also reads."""
    global _wants_graphs, _is_profiling
    if not context.executing_eagerly() or context.process.called_functions is not None:
        _log.warning("A trace starts only in eager mode, and only if none is running.")
        return
    if profiler and profiler_outdir is None:
        _log.warning("No `profiler_outdir` passed to trace_on(). Profiler won't be enabled.")
    elif profiler:
        hosting.start(profiler_outdir)
        _is_profiling = True
    _wants_graphs, context.process.called_functions = graph, {}


def trace_off() -> None:
    global _is_profiling
    was_profiling, _is_profiling, context.process.called_functions = _is_profiling, False, None
    if was_profiling:
        hosting.stop()


def trace_export(name: str, step: Any = None, profiler_outdir: Any = None) -> None:
    """As in TensorFlow, only `trace_on` chooses where a profile goes."""
    if not context.executing_eagerly():
        _log.warning("A trace can be exported only in eager mode.")
        return
    if (called := context.process.called_functions) is None:
        raise ValueError("Must enable trace before export through tf.summary.trace_on.")
    data = protos.RunMetadata()
    for function in called.values() if _wants_graphs else ():
        data.function_graphs.add(pre_optimization_graph=function.graph.as_graph_def())
    (recording.run_metadata_graphs if _wants_graphs and not _is_profiling else recording.run_metadata)(
        name, data, step
    )
    trace_off()
