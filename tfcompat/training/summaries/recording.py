"""The summary ops of `tf.contrib.summary` and TensorFlow 2, which write to the default writer as they run."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import Any

from tfcompat.builders import control, math
from tfcompat.builders import summary as v1
from tfcompat.framework import context, dtypes, protos
from tfcompat.framework.conversion import constant, convert
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.graph import Graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.scopes import (
    add_to_collection,
    control_dependencies,
    device,
    get_collection,
    get_name_scope,
    name_scope,
)
from tfcompat.framework.tensor import Tensor
from tfcompat.training.global_step import get_or_create_global_step
from tfcompat.training.summaries.resource_writers import (
    defaults,
    summary_writer_initializer_op,
    with_defaults,
)

Scope = contextlib.AbstractContextManager[None]


def record_if(condition: Any) -> Scope:
    """`condition` is a bool, a boolean tensor, or a function that gives one for each summary."""
    return with_defaults(is_recording=condition)


def always_record_summaries() -> Scope:
    return record_if(True)


def never_record_summaries() -> Scope:
    return record_if(False)


def record_summaries_every_n_global_steps(n: Any, global_step: Any = None) -> Scope:
    step = get_or_create_global_step() if global_step is None else global_step

    def is_due() -> Any:
        return math.equal(step % n, 0)

    with device("cpu:0"):
        return record_if(is_due if context.executing_eagerly() else is_due())


def _is_recording(unless_set: bool) -> Any:
    condition = defaults.is_recording() if callable(defaults.is_recording) else defaults.is_recording
    return math.logical_and(True, unless_set if condition is None else condition)


def should_record_summaries() -> Any:
    return _is_recording(False)


def _should_record_summaries_v2() -> Any:
    return _is_recording(True)


def get_step() -> Any:
    return defaults.step


def set_step(step: Any) -> None:
    defaults.step = step


def all_v2_summary_ops() -> list[Any] | None:
    return None if context.executing_eagerly() else get_collection(GraphKeys._SUMMARY_COLLECTION)


def _value_now(value: Any, dtype: Any = None) -> Any:
    """Reads a variable with the step's other reads. Read by the writing op, it would delay the updates."""
    tensor = convert(value, dtype)
    return raw.Snapshot(tensor) if tensor.is_alias else tensor


def _choose_step(step: Any) -> Any:
    step = get_or_create_global_step() if step is None else step
    return _value_now(math.cast(step, dtypes.int64))


def _when(condition: Any, write_op: Callable[[], Any]) -> Any:
    """A tensor that tells whether `write_op` ran."""

    def record() -> Any:
        with control_dependencies([write_op()]):
            return constant(True)

    written = control.smart_cond(condition, record, lambda: constant(False), name="summary_cond")
    if not context.executing_eagerly():
        add_to_collection(GraphKeys._SUMMARY_COLLECTION, written)
    return written


def summary_writer_function(
    name: str, tensor: Any, function: Callable[[str, str], Any], family: Any = None
) -> Any:
    """Calls `function(tag, scope)` to make the writing op, under the condition for recording."""
    if defaults.writer is None:
        return raw.NoOp()
    outer = get_name_scope()

    def write_op() -> Any:
        # The tag must not take the conditional's scope.
        with (
            name_scope(outer and f"{outer}/"),
            v1.summary_scope(name, family, values=[tensor]) as (tag, scope),
        ):
            return function(tag, scope)

    with device("cpu:0"):
        return _when(should_record_summaries(), write_op)


def _typed(op_type: str, name: str, tensor: Any, family: Any, step: Any, key: str, **others: Any) -> Any:
    if defaults.writer is None:
        return raw.NoOp()
    if context.executing_eagerly() and not should_record_summaries():
        return constant(False)
    handle, step, others[key] = defaults.writer._resource, _choose_step(step), _value_now(tensor)
    return summary_writer_function(
        name,
        others[key],
        lambda tag, scope: emit(op_type, handle, step, tag=tag, name=scope, **others),
        family,
    )


def _serialized(metadata: Any) -> Any:
    if metadata is None:
        return b""
    return metadata.SerializeToString() if hasattr(metadata, "SerializeToString") else metadata


def generic(name: str, tensor: Any, metadata: Any = None, family: Any = None, step: Any = None) -> Any:
    return _typed(
        "WriteSummary", name, tensor, family, step, "tensor", summary_metadata=_serialized(metadata)
    )


def scalar(name: str, tensor: Any, family: Any = None, step: Any = None) -> Any:
    return _typed("WriteScalarSummary", name, tensor, family, step, "value")


def histogram(name: str, tensor: Any, family: Any = None, step: Any = None) -> Any:
    return _typed("WriteHistogramSummary", name, tensor, family, step, "values")


def image(
    name: str, tensor: Any, bad_color: Any = None, max_images: int = 3, family: Any = None, step: Any = None
) -> Any:
    v1.check_count(max_images=max_images)
    color = [255, 0, 0, 255] if bad_color is None else bad_color
    return _typed(
        "WriteImageSummary", name, tensor, family, step, "tensor", bad_color=color, max_images=max_images
    )


def audio(
    name: str, tensor: Any, sample_rate: Any, max_outputs: int, family: Any = None, step: Any = None
) -> Any:
    v1.check_count(max_outputs=max_outputs)
    return _typed(
        "WriteAudioSummary",
        name,
        tensor,
        family,
        step,
        "tensor",
        sample_rate=sample_rate,
        max_outputs=max_outputs,
    )


@contextlib.contextmanager
def summary_scope(name: Any, default_name: str = "summary", values: Any = None) -> Iterator[tuple[str, str]]:
    """Gives (tag, scope). The tag keeps every character and is not made unique."""
    name, outer = name or default_name, get_name_scope()
    with name_scope(re.sub(r"[^-_/.A-Za-z0-9]", "", name) or None, default_name, values) as scope:
        yield f"{outer}/{name}" if outer else name, scope


def _write(op_type: str, scope_name: str, step: Any, tensor: Any, **others: Any) -> Any:
    with name_scope(scope_name) as scope:
        if defaults.writer is None:
            return constant(False)
        step = get_step() if step is None else step
        if step is None:
            raise ValueError("No step set via 'step' argument or tf.summary.experimental.set_step()")
        with device("cpu:0"):
            handle, step = defaults.writer._resource, _value_now(step, dtypes.int64)
            # A function puts off work that is wasted unless the summary is recorded.
            value = tensor if callable(tensor) else _value_now(tensor)
            return _when(
                _should_record_summaries_v2(),
                lambda: emit(
                    op_type, handle, step, value() if callable(value) else value, name=scope, **others
                ),
            )


def write(tag: Any, tensor: Any, step: Any = None, metadata: Any = None, name: str | None = None) -> Any:
    return _write(
        "WriteSummary", name or "write_summary", step, tensor, tag=tag, summary_metadata=_serialized(metadata)
    )


def write_raw_pb(tensor: Any, step: Any = None, name: str | None = None) -> Any:
    return _write("WriteRawProtoSummary", name or "write_raw_pb", step, tensor)


def _plugin_blob(plugin: str, name: str, serialized: bytes, step: Any) -> Any:
    metadata = protos.SummaryMetadata(plugin_data={"plugin_name": plugin, "content": b"1"})
    with summary_scope(name, f"{plugin}_summary") as (tag, _):
        return write(tag, serialized, step, metadata)


def run_metadata(name: str, data: Any, step: Any = None) -> Any:
    return _plugin_blob("graph_run_metadata", name, data.SerializeToString(), step)


def run_metadata_graphs(name: str, data: Any, step: Any = None) -> Any:
    graphs = protos.RunMetadata(function_graphs=data.function_graphs, partition_graphs=data.partition_graphs)
    return _plugin_blob("graph_run_metadata_graph", name, graphs.SerializeToString(), step)


def keras_model(name: str, data: Any, step: Any = None) -> Any:
    """False if the model has no JSON form, as a subclassed model has none."""
    try:
        serialized = data.to_json().encode()
    except (NotImplementedError, TypeError, ValueError):
        return False
    return _plugin_blob("graph_keras_model", name, serialized, step)


def _graph_bytes(param: Any) -> bytes:
    return (param.as_graph_def(add_shapes=True) if isinstance(param, Graph) else param).SerializeToString()


def graph(param: Any, step: Any = None, name: str | None = None) -> Any:
    """`param` is a string tensor that holds a `GraphDef`; in eager mode also a `Graph` or a `GraphDef`."""
    if not context.executing_eagerly() and not isinstance(param, Tensor):
        raise TypeError(
            f"graph() needs a tf.Tensor (e.g. tf.placeholder) in graph mode, but was: {type(param)}"
        )
    if defaults.writer is None:
        return raw.NoOp()
    with device("cpu:0"):
        serialized = _graph_bytes(param) if isinstance(param, Graph | protos.GraphDef) else param
        return raw.WriteGraphSummary(defaults.writer._resource, _choose_step(step), serialized, name=name)


_graph_op = graph


def import_event(tensor: Any, name: str | None = None) -> Any:
    if defaults.writer is None:
        return raw.NoOp()
    return raw.ImportEvent(defaults.writer._resource, tensor, name=name)


def initialize(graph: Any = None, session: Any = None) -> None:
    """Opens every writer of the default graph, and writes `graph` to the default writer."""
    if context.executing_eagerly():
        return
    if defaults.writer is None:
        raise RuntimeError("No default tf.contrib.summary.SummaryWriter found")
    session = session or context.get_default_session()
    if session is None:
        raise ValueError("session must be passed if no default session exists")
    session.run(summary_writer_initializer_op())
    if graph is not None:
        serialized, fed = _graph_bytes(graph), raw.Placeholder(dtype=dtypes.string, shape=())
        session.run(_graph_op(fed, 0), {fed: serialized})
