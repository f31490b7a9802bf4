"""A view names some ops of a graph, and the tensors that count as their inputs and outputs."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import Any

from tfcompat.framework.tensor import Tensor
from tfcompat.toolkits.contrib.graph_editor import selecting


def _place(tensor: Any, tensors: list[Any]) -> int:
    if not isinstance(tensor, Tensor):
        return tensor
    if id(tensor) not in map(id, tensors):
        raise ValueError(f"Can't find {tensor.name} at the border of the subgraph.")
    return list(map(id, tensors)).index(id(tensor))


class SubGraphView:
    def __init__(self, inside_ops: Any = (), passthrough_ts: Any = ()) -> None:
        self.ops = selecting.make_list_of_op(inside_ops)
        inputs, outputs, inside = selecting.compute_boundary_ts(self.ops)
        known = set(map(id, inputs + outputs + inside))
        self.passthroughs = [x for x in selecting.make_list_of_t(passthrough_ts) if id(x) not in known]
        self.inputs, self.outputs = inputs + self.passthroughs, outputs + self.passthroughs

    graph = property(lambda self: next((item.graph for item in self.ops + self.passthroughs), None))
    connected_inputs = property(lambda self: [x for x in self.inputs if not self.is_passthrough(x)])
    connected_outputs = property(lambda self: [x for x in self.outputs if not self.is_passthrough(x)])

    def __bool__(self) -> bool:
        return self.graph is not None

    def __iter__(self) -> Iterator[Any]:
        return iter(self.ops)

    def __enter__(self) -> SubGraphView:
        return self

    def __exit__(self, *_: Any) -> None:
        """A view holds nothing to release."""

    def op(self, op_id: int) -> Any:
        return self.ops[op_id]

    def is_passthrough(self, t: Any) -> bool:
        return id(t) in map(id, self.passthroughs)

    def input_index(self, t: Any) -> int:
        return _place(t, self.inputs)

    def output_index(self, t: Any) -> int:
        return _place(t, self.outputs)

    def find_op_by_name(self, op_name: str) -> Any:
        for op in self.ops:
            if op.name == op_name:
                return op
        raise ValueError(f"{op_name} not in subgraph.")

    def consumers(self) -> list[Any]:
        return [op for op in selecting.get_consuming_ops(self.outputs) if op not in self.ops]

    def copy(self) -> SubGraphView:
        return self.remap()

    def remap(self, new_input_indices: Any = None, new_output_indices: Any = None) -> SubGraphView:
        def picked(tensors: list[Any], places: Any) -> list[Any]:
            return list(tensors) if places is None else [tensors[_place(x, tensors)] for x in places]

        view = copy.copy(self)
        view.inputs, view.outputs = (
            picked(self.inputs, new_input_indices),
            picked(self.outputs, new_output_indices),
        )
        return view

    def remap_inputs(self, new_input_indices: Any) -> SubGraphView:
        return self.remap(new_input_indices)

    def remap_outputs(self, new_output_indices: Any) -> SubGraphView:
        return self.remap(None, new_output_indices)


def make_view(*args: Any, **kwargs: Any) -> SubGraphView:
    if len(args) == 1 and isinstance(args[0], SubGraphView):
        return args[0]
    return SubGraphView(*selecting.select_ops_and_ts(*args, **kwargs))


def make_view_from_scope(scope: str, graph: Any) -> SubGraphView:
    return SubGraphView(selecting.get_name_scope_ops(graph, scope))
