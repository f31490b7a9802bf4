"""Builds a variable's initial value, and lets it use variables that are initialised in the same run."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from tfcompat.framework import context
from tfcompat.framework.conversion import convert
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor

# The nodes that TensorFlow's `initialized_value` adds, by the type of the variable's op.
_GUARD_NODES = {"VariableV2": 9, "Variable": 9, "VarHandleOp": 11}
_QUERIES = ("IsVariableInitialized", "VarIsInitializedOp")


@contextlib.contextmanager
def placed_with(name: str, keep_device: bool = False) -> Iterator[None]:
    """Colocates new ops with the variable `name`, whose op may not exist yet."""
    if context.executing_eagerly():
        yield
        return

    def mark(node: Operation) -> str:
        node.attrs["_class"] = (f"loc:@{name}",)
        return node.device

    graph = get_default_graph()
    with contextlib.nullcontext() if keep_device else graph.device(None), graph.device(mark):
        yield


def as_tensor(initial_value: Any, dtype: Any, name: str) -> Tensor:
    if initial_value is None:
        raise ValueError("initial_value must be specified.")
    value = convert(initial_value() if callable(initial_value) else initial_value, dtype, "initial_value")
    if not context.executing_eagerly() and value.op.body is not get_default_graph().body:
        raise ValueError(
            f"Initializer for variable {name} is from inside a control-flow construct, such as a loop or"
            " conditional, or from a function or another graph. Use a lambda as the initializer."
        )
    return value


@contextlib.contextmanager
def _counting_as(graph: Any, nodes: int) -> Iterator[None]:
    """Later random ops are seeded by the count of nodes, so it must move as it does in TensorFlow."""
    before = graph._last_id
    yield
    graph._last_id = before + nodes


def initialized_value(variable: Any) -> Any:
    from tfcompat.builders import control

    with _counting_as(variable.graph, _GUARD_NODES.get(variable.op.type, 0)):
        value = control.cond(variable.is_initialized(), variable.read_value, lambda: variable.initial_value)
    return value


def _variable_of(node: Operation) -> Any:
    for key in (GraphKeys.GLOBAL_VARIABLES, GraphKeys.LOCAL_VARIABLES):
        for variable in reversed(node.graph.get_collection_ref(key)):
            if (
                getattr(variable, "op", None) is node
                and getattr(variable, "_initial_value", None) is not None
            ):
                return variable
    return None


def _is_opaque(node: Operation) -> bool:
    """An op that runs bodies cannot be copied, since those use its inputs directly."""
    runs_bodies = any(attr.kind in ("func", "object", "list(func)") for attr in node.op_def.attrs.values())
    return runs_bodies or node.type in _QUERIES


def _replacement(node: Operation, inputs: list[Tensor], suffix: str) -> list[Tensor]:
    graph = node.graph
    if node.type in ("VariableV2", "Variable") and (variable := _variable_of(node)) is not None:
        return [variable.initialized_value()]
    if node.type == "ReadVariableOp" and (variable := _variable_of(node.inputs[0].op)) is not None:
        with _counting_as(graph, 0):  # TensorFlow leaves this read to race with the initializer.
            return [variable.initialized_value()]
    if all(new is old for new, old in zip(inputs, node.inputs, strict=True)):
        return node.outputs
    if any(argument.is_ref for argument in node.op_def.inputs):
        return node.outputs
    with graph.name_scope(None):
        name = graph.unique_name(f"{node.name}_{suffix}")
    copy = graph.add_op(node.type, inputs, dict(node.attrs), name)
    for new, old in zip(copy.outputs, node.outputs, strict=True):
        new.set_shape(old.shape)
    return copy.outputs


def guarded(initial_value: Tensor, name: str) -> Tensor:
    """A copy of the computation in which each variable is replaced by its `initialized_value`."""
    outputs: dict[Operation, list[Tensor]] = {}
    entered, pending = set(), [initial_value.op]
    while pending:
        node = pending[-1]
        if node not in entered:
            entered.add(node)
            if _is_opaque(node):
                outputs[node] = node.outputs
            else:
                pending += [tensor.op for tensor in reversed(node.inputs) if tensor.op not in outputs]
            continue
        pending.pop()
        if node not in outputs:
            if any(tensor.op not in outputs for tensor in node.inputs):
                return initial_value  # The graph has a cycle, as an imported loop does.
            inputs = [outputs[tensor.op][tensor.value_index] for tensor in node.inputs]
            outputs[node] = _replacement(node, inputs, name)
    return outputs[initial_value.op][initial_value.value_index]
