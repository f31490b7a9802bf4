"""Makes ops from the nodes of a graph or of one function, each after its inputs."""

from __future__ import annotations

import functools
import heapq
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tfcompat.builders.importing import attrs as node_attrs
from tfcompat.framework import devices, dtypes, registry
from tfcompat.framework.emit import raw
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_defs import marks, op_defs, python_objects, translations
from tfcompat.framework.operation import Operation
from tfcompat.framework.registry import OpDef
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.tensor import Tensor

if TYPE_CHECKING:
    from tfcompat.builders.importing.functions import Library

CONTROL = -1
Source = tuple[str, int]
# Names that TensorFlow has retired, for ops that it still has.
RENAMED = {
    "PlaceholderV2": "Placeholder",
    **{
        f"Experimental{name}Dataset": f"{name}Dataset"
        for name in """DenseToSparseBatch DirectedInterleave GroupByReducer GroupByWindow IgnoreErrors Map
        MapAndBatch ParallelInterleave Random Scan SlidingWindow TakeWhile Unbatch Unique""".split()
    },
    **{
        f"Batch{name}": name
        for name in """Cholesky MatrixDeterminant MatrixDiag MatrixDiagPart MatrixInverse MatrixSetDiag
        MatrixSolve MatrixSolveLs MatrixTriangularSolve SelfAdjointEigV2 Svd""".split()
    },
}
_LAST_VERSION_WITHOUT_SCALAR_PLACEHOLDERS = 21
_BATCH_NORMS = ("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
_C_NAMES = {"float16": "half", "float32": "float", "float64": "double"}


def parse_source(text: str) -> Source:
    if text.startswith("^"):
        return text[1:], CONTROL
    name, _, index = text.rpartition(":")
    return (name, int(index)) if name and index.isascii() and index.isdigit() else (text, 0)


def _type_name(dtype: dtypes.DType) -> str:
    return _C_NAMES.get(dtype.base_dtype.name, dtype.base_dtype.name) + "_ref" * dtype.is_ref


def check_inputs(name: str, inputs: Sequence[Tensor], expected: Sequence[dtypes.DType]) -> None:
    if len(inputs) != len(expected):
        wanted = ", ".join(map(_type_name, expected))
        raise ValueError(
            f"NodeDef expected inputs '{wanted}' do not match {len(inputs)} inputs specified;"
            f" NodeDef: '{name}'"
        )
    for position, (tensor, dtype) in enumerate(zip(inputs, expected, strict=True)):
        if tensor.dtype is not dtype and tensor.dtype.base_dtype is not dtype:
            raise ValueError(
                f"Input {position} of node {name} was passed {_type_name(tensor.dtype)} from {tensor.name}"
                f" incompatible with expected {_type_name(dtype)}."
            )


class Nodes:
    """The nodes of a GraphDef, on their way into the current body of the default graph."""

    def __init__(self, library: Library, nodes: Iterable[Any], prefix: str) -> None:
        self.library, self.prefix, self.graph = library, prefix, get_default_graph()
        self.nodes: dict[str, Any] = {}
        for node in nodes:
            if self.nodes.setdefault(node.name, node) is not node:
                raise ValueError(f"Node '{node.name}' is not unique")
        self.mapped: dict[Source, Any] = {}
        self.ops: dict[str, Operation] = {}
        self.outputs: dict[str, list[Tensor]] = {}
        self.names = {name: prefix + name for name in self.nodes}
        self._back_edges: list[tuple[Operation, int, Any]] = []

    def values(self, node: Any) -> dict[str, Any]:
        return dict(node.attr.items())

    def source(self, text: str) -> Source:
        return parse_source(text)

    def tensors(self, text: str, user: str) -> list[Tensor]:
        source = name, index = self.source(text)
        if source in self.mapped:
            return [self.mapped[source]]
        if index >= len(self.outputs[name]):
            raise ValueError(
                f"Node '{user}': Connecting to invalid output {index} of source node {name} which has"
                f" {len(self.outputs[name])} outputs."
            )
        return [self.outputs[name][index]]

    def reserve_names(self) -> None:
        """Gives a node whose name is taken another, and keeps every name from the ops that bodies add."""
        graph, wanted = self.graph, set(self.names.values())
        for key, name in self.names.items():
            count, free = 0, name
            while (
                free in graph._nodes_by_name
                or free in self.library.reserved[graph]
                or (count and free in wanted)
            ):
                count += 1
                free = f"{name}_{count}"
            self.names[key] = free
            if marks.GLUE not in self.nodes[key].attr:
                self.library.reserved[graph].add(free)
                graph._names_in_use.setdefault(free.lower(), 1)

    # Order

    def _used_inputs(self, node: Any) -> Sequence[str]:
        if marks.SAVED not in node.attr or marks.LEADING not in node.attr:
            return node.input
        first = node.attr[marks.LEADING].i
        return [*node.input[:first], *node.input[first + 1 + node.attr[marks.SAVED].i :]]

    def _is_back_edge(self, node: Any, text: str) -> bool:
        if node.op not in ("Merge", "RefMerge") or text[:1] == "^" or self.source(text) in self.mapped:
            return False
        earlier = self.nodes.get(self.source(text)[0])
        return earlier is not None and earlier.op in ("NextIteration", "RefNextIteration")

    def _before(self, node: Any) -> set[str]:
        found = set()
        for text in self._used_inputs(node):
            source = self.source(text)
            if source in self.mapped or source[0] in self.outputs or self._is_back_edge(node, text):
                continue
            if source[0] not in self.nodes:
                raise ValueError(f"Node '{node.name}': Unknown input node '{text}'")
            found.add(source[0])
        return found

    def make_all(self, also: Iterable[str] = ()) -> None:
        """Keeps the nodes' order where edges allow. Glue is made only where something needs it."""
        self.reserve_names()
        pending = [name for name, node in self.nodes.items() if marks.GLUE not in node.attr]
        pending += [name for name in also if name in self.nodes]
        before: dict[str, set[str]] = {}
        while pending:
            if (name := pending.pop()) not in before:
                before[name] = self._before(self.nodes[name])
                pending += before[name]
        place = {name: index for index, name in enumerate(self.nodes)}
        after: dict[str, list[str]] = {name: [] for name in before}
        for name, earlier in before.items():
            for other in earlier:
                after[other].append(name)
        ready = sorted((place[name], name) for name, earlier in before.items() if not earlier)
        while ready:
            _, name = heapq.heappop(ready)
            self._make(self.nodes[name])
            for later in after[name]:
                before[later].remove(name)
                if not before[later]:
                    heapq.heappush(ready, (place[later], later))
        if stuck := [name for name, earlier in before.items() if earlier]:
            raise ValueError(f"{len(stuck)} nodes in a cycle or behind one, such as '{min(stuck)}'")
        for op, position, text in self._back_edges:
            (tensor,) = self.tensors(text, op.name)
            check_inputs(op.name, [tensor], [op.outputs[0].dtype])
            op._update_input(position, tensor)

    # One node

    def _make(self, node: Any) -> None:
        values, name = self.values(node), self.names[node.name]
        cell = values[marks.CELL].s if marks.CELL in values else None
        if marks.GLUE in values and cell in self.library.cells:
            self.outputs[node.name] = [self.library.cells[cell]]
            return
        texts = self._used_inputs(node)
        data = [text for text in texts if text[:1] != "^"]
        if any(text[:1] != "^" for text in texts[len(data) :]):
            raise ValueError(f"Node '{node.name}': Control dependencies must come after regular dependencies")
        back = {i: text for i, text in enumerate(data) if self._is_back_edge(node, text)}
        if back and len(back) == len(data):
            raise ValueError(f"Node '{node.name}': a Merge needs an input from outside its loop")
        data = [
            next(t for t in data if t not in back.values()) if i in back else text
            for i, text in enumerate(data)
        ]
        inputs = [tensor for text in data for tensor in self.tensors(text, node.name)]
        op, outputs = self.make_op(node, values, name, inputs)
        self.ops[node.name], self.outputs[node.name] = op, outputs
        named = [self.mapped.get((text[1:], CONTROL), self.ops.get(text[1:])) for text in texts[len(data) :]]
        controls = [op.body.await_op(getattr(x, "op", x)) for x in named if x is not None]
        op.control_inputs = list(dict.fromkeys([*controls, *op.control_inputs]))
        if back:
            op.outputs[0].sizes = None
            self._back_edges += [(op, position, text) for position, text in back.items()]
        if "_output_shapes" in values:
            _set_shapes(op, op.outputs[: len(outputs)], values["_output_shapes"].list.shape)
        if cell is not None:
            self.library.cells[cell] = self.mapped.get((node.name, 0), outputs[0])

    def make_op(
        self, node: Any, values: dict[str, Any], name: str, inputs: list[Tensor]
    ) -> tuple[Operation, list[Tensor]]:
        """The op, and the tensors that its consumers use."""
        scopes = self.graph.scopes
        outer = scopes.devices
        scopes.devices = (*outer, devices.canonical_name(node.device)) if node.device else outer
        try:
            if node_attrs.can_rebuild(values):
                op = self._plain(node, registry.OPS[values[marks.OP].s.decode()], values, name, inputs)
            elif node.op in op_defs.functional() or node.op in self.library.functions:
                return self.library.make_owner(self, node, values, name, inputs)
            elif node.op in _BATCH_NORMS and "exponential_avg_factor" in values:
                return self._batch_norm(node, values, name, inputs)
            else:
                op = self._plain(node, registry.lookup(RENAMED.get(node.op, node.op)), values, name, inputs)
        finally:
            scopes.devices = outer
        return op, op.outputs

    def _plain(
        self, node: Any, op_def: OpDef, values: Mapping[str, Any], name: str, inputs: list[Tensor]
    ) -> Operation:
        attrs = node_attrs.declared(node, op_def, values, self.library.producer_ops.get(node.op))
        if any(not 0 <= attrs[x.count_attr] <= len(inputs) for x in op_def.inputs if x.count_attr):
            raise ValueError(f"Node '{node.name}': its attrs do not match {len(inputs)} inputs specified")
        check_inputs(name, inputs, [dtype for argument in op_def.inputs for dtype in argument.dtypes(attrs)])
        if op_def.name in ("AddN", "ZerosLike") and attrs["T"] is dtypes.variant:
            return self._list_arithmetic(op_def.name, name, inputs)
        if node.op == "Placeholder" and self.library.version <= _LAST_VERSION_WITHOUT_SCALAR_PLACEHOLDERS:
            attrs["shape"] = attrs["shape"] or None
        if marks.PINNED in values:
            attrs["shared_name"] = ""
        if marks.PROCESS in values:
            attrs["function"] = python_objects.function_of(values[marks.PROCESS].s, attrs["token"])
        inputs = self.library.bind_functions(op_def, attrs, values, name, inputs)
        op = self.graph.add_op(op_def.name, inputs, attrs, name)
        if not self.graph.scopes.colocated:  # The node says where it belongs.
            op.attrs.pop("_class", None)
        node_attrs.keep_private(op, values)
        return op

    def _batch_norm(
        self, node: Any, values: dict[str, Any], name: str, inputs: list[Tensor]
    ) -> tuple[Operation, list[Tensor]]:
        """TensorFlow 2's op also moves the given moments towards the batch's, which ours leaves to others."""
        factor = values.pop("exponential_avg_factor").f
        op = self._plain(node, registry.OPS[node.op], values, name, inputs)
        outputs = list(op.outputs)
        if op.attrs["is_training"] and factor != 1:
            with self.graph.name_scope(f"{name}/running/"):
                for at in (1, 2):
                    outputs[at] = raw.AddV2(raw.Mul(inputs[at + 2], 1 - factor), raw.Mul(outputs[at], factor))
        return op, outputs

    def _list_arithmetic(self, op_type: str, name: str, inputs: list[Tensor]) -> Operation:
        if op_type == "ZerosLike":
            return self.graph.add_op("TensorListZerosLike", inputs, {}, name)

        def add(x: Tensor, y: Tensor) -> Tensor:
            return self.graph.add_op(
                "TensorListAdd", [x, y], {}, self.graph.unique_name(f"{name}/part")
            ).outputs[0]

        return self.graph.add_op("Identity", [functools.reduce(add, inputs)], {"T": dtypes.variant}, name)


def _set_shapes(op: Operation, outputs: list[Tensor], shapes: Sequence[Any]) -> None:
    if len(shapes) < len(outputs):
        raise ValueError(
            f"Node '{op.name}' has {len(outputs)} outputs but the _output_shapes attribute"
            f" specifies shapes for {len(shapes)} outputs"
        )
    for tensor, shape in zip(outputs, shapes, strict=False):
        if tensor.value_index in translations.UNSURE_SHAPES.get(op.type, ()):
            tensor.sizes = None
            continue
        try:
            tensor.set_shape(TensorShape(shape))
        except ValueError as error:
            raise ValueError(
                f"Node '{op.name}' has an _output_shapes attribute inconsistent with the GraphDef for output"
                f" #{tensor.value_index}: {error}"
            ) from None
