"""Builds a variable's initial value, and lets it use variables that are initialised in the same run."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Iterator
from typing import Any

from tfcompat.framework import context
from tfcompat.framework.conversion import convert
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor

# The nodes that TensorFlow's `initialized_value` adds, by the type of the variable's op.
_GUARD_NODES = {"VariableV2": 9, "Variable": 9, "VarHandleOp": 10}
_COPIED_GUARD_NODES = 3
_reference_guards: weakref.WeakSet[Operation] = weakref.WeakSet()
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

    # The initializer's own input is guarded already, so a chain of variables can start in one run.
    assigns = getattr(variable.initializer, "type", None) in ("Assign", "AssignVariableOp")
    first = variable.initializer.inputs[1] if assigns else variable.initial_value
    with _counting_as(variable.graph, _GUARD_NODES.get(variable.op.type, 0)):
        value = control.cond(variable.is_initialized(), variable.read_value, lambda: first)
    if variable.dtype.is_ref:
        _reference_guards.add(value.op)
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
    return runs_bodies or node.type in _QUERIES or any(argument.is_ref for argument in node.op_def.inputs)


def _upstream(tensor: Tensor) -> list[Operation] | None:
    """The ops behind a tensor, inputs first. None if they form a cycle, as an imported loop does."""
    done: dict[Operation, None] = {}
    entered, pending = set(), [tensor.op]
    while pending:
        node = pending[-1]
        waiting = [] if _is_opaque(node) else [x.op for x in reversed(node.inputs) if x.op not in done]
        if not waiting:
            done[pending.pop()] = None
        elif node in entered:
            return None
        else:
            entered.add(node)
            pending += waiting
    return list(done)


def _copy(node: Operation, inputs: list[Tensor], suffix: str) -> list[Tensor]:
    with node.graph.name_scope(None):
        name = node.graph.unique_name(f"{node.name}_{suffix}")
    outputs = node.graph.add_op(node.type, inputs, dict(node.attrs), name).outputs
    for new, old in zip(outputs, node.outputs, strict=True):
        new.set_shape(old.shape)
    return outputs


def guarded(initial_value: Tensor, name: str) -> Tensor:
    """A copy of the computation in which each variable is replaced by its `initialized_value`."""
    graph = initial_value.graph
    replaced: dict[Tensor, Tensor] = {}
    # The ops that TensorFlow would copy. It copies its own guards again, and leaves resources to a race.
    counted: set[Operation] = set()
    for node in _upstream(initial_value) or ():
        if node.type in ("VariableV2", "Variable") and (variable := _variable_of(node)) is not None:
            replaced[node.outputs[0]] = variable.initialized_value()
            counted.add(node)
        elif node.type == "ReadVariableOp" and (variable := _variable_of(node.inputs[0].op)) is not None:
            with _counting_as(graph, 0):
                replaced[node.outputs[0]] = variable.initialized_value()
        elif node in _reference_guards:
            graph._last_id += _GUARD_NODES["VariableV2"] + _COPIED_GUARD_NODES
            counted.add(node)
        elif not _is_opaque(node):
            if any(x.op in counted for x in node.inputs):
                counted.add(node)
            with _counting_as(graph, int(node in counted)):
                if any(x in replaced for x in node.inputs):
                    inputs = [replaced.get(x, x) for x in node.inputs]
                    replaced.update(zip(node.outputs, _copy(node, inputs, name), strict=True))
    return replaced.get(initial_value, initial_value)
