"""Builds bodies and the ops that run them, and carries structures across their borders."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from tfcompat.builders.control.tensor_array import TensorArray
from tfcompat.framework import context, dtypes, nest, specs
from tfcompat.framework.body import Body, Kind
from tfcompat.framework.conversion import convert_to_tensor_or_composite
from tfcompat.framework.emit import raw
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor


@contextlib.contextmanager
def new_body(kind: Kind) -> Iterator[Body]:
    graph = get_default_graph()
    scope = graph.get_name_scope()
    with graph.inside(Body(graph, graph.scopes.body, kind, scope and f"{scope}/")) as body:
        yield body


def add_owner(
    op_type: str, leading: Sequence[Tensor], bodies: Sequence[Body], name: str, **attrs: Any
) -> Operation:
    """Adds the op that runs `bodies`, with no outputs yet."""
    graph = get_default_graph()
    captured = tuple(dict.fromkeys(tensor for body in bodies for tensor in body.captured))
    inputs = [*leading, *captured]
    attrs |= {"Tin": tuple(tensor.dtype.base_dtype for tensor in inputs), "Tout": (), "captured": captured}
    op = graph.add_op(op_type, inputs, attrs, graph.unique_name(name))
    for body in bodies:
        body.owner = op
    return op


def add_branches(
    op_type: str, leading: Sequence[Tensor], bodies: Sequence[Body], name: str | None = None
) -> Operation:
    """Adds an If, a Case or a call, with one output for each result."""
    op = add_owner(op_type, leading, bodies, name or op_type, branches=tuple(bodies))
    for column in zip(*[body.results for body in bodies], strict=True):
        present = [tensor for tensor in column if tensor is not None]
        shape = present[0].sizes
        for tensor in present[1:]:
            shape = specs.common(shape, tensor.sizes)
        op.add_output(present[0].dtype, shape, present[0].content)
    return op


def add_loop(start: Sequence[Tensor], cond: Body, body: Body) -> Operation:
    op = add_owner("While", start, [cond, body], "While", cond=cond, body=body)
    for parameter in body.parameters:
        op.add_output(parameter.dtype, parameter.sizes, parameter.content)
    op.add_output(dtypes.int32, ())
    return op


def as_tensors(structure: Any) -> Any:
    """The structure with plain values and variables turned into tensors. None stays."""
    return nest.map_structure(
        lambda x: (
            x if x is None or isinstance(x, TensorArray | Operation) else convert_to_tensor_or_composite(x)
        ),
        structure,
    )


def flatten(structure: Any) -> list[Any]:
    return [
        x.flow if isinstance(x, TensorArray) else x for x in nest.flatten(structure, expand_composites=True)
    ]


def pack(structure: Any, tensors: Sequence[Any]) -> Any:
    """The inverse of `flatten`."""
    old = nest.flatten(structure, expand_composites=True)
    new = [x.with_flow(t) if isinstance(x, TensorArray) else t for x, t in zip(old, tensors, strict=True)]
    return nest.pack_sequence_as(structure, new, expand_composites=True)


def scalar_predicate(pred: Any, squeezes: bool = False) -> Any:
    """TensorFlow 2's control flow, which functions always use, takes any tensor with one element."""
    chosen = context.process.control_flow_v2
    is_v2 = get_default_graph().building_function or (
        context.process.v2_behavior if chosen is None else chosen
    )
    if (squeezes or is_v2) and pred.sizes:
        pred = raw.Squeeze(pred)
    pred.shape.assert_has_rank(0)
    return pred
