"""The variable that counts training steps."""

from __future__ import annotations

import logging
from typing import Any

from tfcompat.builders import initializers, state
from tfcompat.framework import context, dtypes
from tfcompat.framework.graph import Graph, get_default_graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.scopes import control_dependencies, device
from tfcompat.framework.tensor import Tensor

GLOBAL_STEP_READ_KEY = "global_step_read_op_cache"


def global_step(sess: Any, global_step_tensor: Any) -> int:
    if context.executing_eagerly():
        return int(global_step_tensor.numpy())
    return int(sess.run(global_step_tensor))


def assert_global_step(global_step_tensor: Any) -> None:
    step = global_step_tensor
    if not isinstance(step, state.VariableV2 | Tensor):
        raise TypeError(f'Existing "global_step" must be a Variable or Tensor: {step!r}.')
    if not step.dtype.base_dtype.is_integer:
        raise TypeError(f'Existing "global_step" does not have integer type: {step.dtype}')
    if step.shape.is_fully_defined() and step.shape.ndims != 0:
        raise TypeError(f'Existing "global_step" is not scalar: {step.shape}')


def get_global_step(graph: Graph | None = None) -> Any:
    """The one member of its collection, else the tensor named `global_step:0`, else None."""
    graph = graph or get_default_graph()
    steps = graph.get_collection(GraphKeys.GLOBAL_STEP)
    if len(steps) > 1:
        logging.getLogger("tensorflow").error("Multiple tensors in global_step collection.")
        return None
    try:
        step = steps[0] if steps else graph.get_tensor_by_name("global_step:0")
    except KeyError:
        return None
    assert_global_step(step)
    return step


def create_global_step(graph: Graph | None = None) -> Any:
    graph = graph or get_default_graph()
    if get_global_step(graph) is not None:
        raise ValueError('"global_step" already exists.')
    eager = context.executing_eagerly()
    with device("cpu:0") if eager else graph.as_default(), graph.name_scope(None):
        return state.get_variable(
            GraphKeys.GLOBAL_STEP,
            shape=[],
            dtype=dtypes.int64,
            initializer=initializers.Zeros(),
            trainable=False,
            aggregation=state.VariableAggregation.ONLY_FIRST_REPLICA,
            collections=[GraphKeys.GLOBAL_VARIABLES, GraphKeys.GLOBAL_STEP],
        )


def get_or_create_global_step(graph: Graph | None = None) -> Any:
    step = get_global_step(graph)
    return create_global_step(graph) if step is None else step


def _get_global_step_read(graph: Graph | None = None) -> Any:
    reads = (graph or get_default_graph()).get_collection(GLOBAL_STEP_READ_KEY)
    if len(reads) > 1:
        raise RuntimeError(f"There are multiple items in collection {GLOBAL_STEP_READ_KEY}.")
    return reads[0] if reads else None


def _get_or_create_global_step_read(graph: Graph | None = None) -> Any:
    """A copy of the step from before this run's increment, or None without a global step."""
    graph = graph or get_default_graph()
    read, step = _get_global_step_read(graph), get_global_step(graph)
    if read is None and step is not None:
        with graph.as_default(), graph.name_scope(f"{step.op.name}/"):
            # Adding zero makes a value of what would otherwise be an alias of the variable.
            read = (step.initialized_value() if isinstance(step, state.VariableV2) else step) + 0
        graph.add_to_collection(GLOBAL_STEP_READ_KEY, read)
    return read


def _increment_global_step(increment: Any, graph: Graph | None = None) -> Any:
    graph = graph or get_default_graph()
    step = get_global_step(graph)
    if step is None:
        raise ValueError("There is no global step. Call tf.train.get_or_create_global_step first.")
    read = _get_or_create_global_step_read(graph)
    with graph.as_default(), graph.name_scope(f"{step.op.name}/"), control_dependencies([read]):
        return state.assign_add(step, increment)
