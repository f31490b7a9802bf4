"""Replaces the variables of a GraphDef by their values, also in the functions that read them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.builders.importing.function_nodes import returns_of
from tfcompat.framework import dtypes, protos
from tfcompat.framework.emit import raw
from tfcompat.framework.graph_defs import marks, op_defs
from tfcompat.framework.graph_defs.nodes import Function, Library, Nodes
from tfcompat.framework.tensor_protos import make_tensor_proto
from tfcompat.training.graphs.rewriting import extract_sub_graph, with_nodes

_REFERENCES = ("Variable", "VariableV2")
# Ops that pass a handle or a reference on, and what each is called once it passes a value.
_PASSING = {name: name for name in ("Identity", "Switch", "Enter", "Exit")}
_PASSING |= {f"Ref{name}": name for name in _PASSING}
Values = dict[
    str, int
]  # Outputs that were handles or references, with the type of the value that they now are.


def _become(node: Any, op_type: str, inputs: Sequence[str], **attrs: Any) -> None:
    kept = {key: value for key, value in node.attr.items() if key in ("_class", "_output_shapes")}
    controls = [text for text in node.input if text[:1] == "^"]
    node.CopyFrom(
        protos.NodeDef(
            name=node.name, op=op_type, input=[*inputs, *controls], device=node.device, attr=kept | attrs
        )
    )


def _type(enum: int) -> Any:
    return protos.AttrValue(type=enum)


def _become_constant(node: Any, value: Any, enum: int) -> None:
    attrs = {"dtype": _type(enum), "value": protos.AttrValue(tensor=make_tensor_proto(value, enum))}
    node.CopyFrom(protos.NodeDef(name=node.name, op="Const", attr=attrs))


class _Freezer:
    def __init__(self, graph_def: Any) -> None:
        self.functions = {function.signature.name: function for function in graph_def.library.function}
        self.library = Library(graph_def.library)
        self._has_frames = any(node.op == "Enter" for node in graph_def.node)

    def spread(self, nodes: Nodes, values: Values) -> None:
        """Rewrites every node that used one of `values` as a variable."""
        in_function, users = isinstance(nodes, Function), dict[str, list[Any]]()
        for node in nodes.nodes:
            for text in node.input:
                users.setdefault(_key(text), []).append(node)
        pending, seen, renamed = list(values), set(), {}
        owners: dict[str, Any] = {}
        while pending or owners:
            if not pending:  # By now, as many of an owner's inputs as possible are values.
                node = owners.pop(next(iter(owners)))
                found = self._owner(node, values)
            else:
                found = {}
                for node in users.get(pending.pop(), ()):
                    if node.op in op_defs.functional() or node.op in self.functions:
                        owners[node.name] = node
                    elif node.name not in seen:
                        seen.add(node.name)
                        was = node.op
                        found |= self._plain(nodes, node, values)
                        if in_function and was != node.op:
                            renamed[node.name] = op_defs.find(node.op).outputs  # type: ignore[union-attr]
            pending += [key for key in found if key not in values]
            values |= found
        if isinstance(nodes, Function):
            _rename_outputs(
                nodes.proto, {name: outputs[0].name for name, outputs in renamed.items() if len(outputs) == 1}
            )

    def _plain(self, nodes: Nodes, node: Any, values: Values) -> Values:
        first, op_def = node.input[0], op_defs.find(node.op)
        enum = values.get(_key(first))
        if enum is None or op_def is None or not op_def.inputs:
            return {}
        was_handle = "T" in node.attr and node.attr["T"].type == dtypes.resource.as_datatype_enum
        if node.op in _PASSING and (was_handle or node.op.startswith("Ref")):
            node.op, node.attr["T"].type = _PASSING[node.op], enum
            node.attr.pop("_output_shapes", None)
            return {f"{node.name}:{index}": enum for index in range(len(op_def.outputs))}
        if node.op == "ReadVariableOp":
            _become(node, "Identity", [first], T=_type(enum))
        elif node.op == "VariableShape":
            _become(node, "Shape", [first], T=_type(enum), **_copied(node, "out_type"))
        elif node.op == "ResourceGatherNd":
            _become(node, "GatherNd", node.input[:2], Tparams=_type(enum), **_copied(node, "Tindices"))
        elif node.op == "ResourceGather":
            attrs = _copied(node, "Tindices", "batch_dims")
            axis = attrs["batch_dims"].i if "batch_dims" in attrs else 0
            value = make_tensor_proto(axis, dtypes.int32)
            # A control input puts the constant in the same Enter/Exit loop as its user.
            after = [f"^{node.input[1].partition(':')[0]}"] * self._has_frames
            axis = nodes.add("Const", *after, name=f"{node.name}/axis", value=value, dtype=dtypes.int32)
            del nodes.nodes[-1].attr[marks.GLUE]
            _become(
                node,
                "GatherV2",
                [*node.input[:2], axis],
                Tparams=_type(enum),
                Taxis=_type(dtypes.int32.as_datatype_enum),
                **attrs,
            )
        elif node.op in ("VarIsInitializedOp", "IsVariableInitialized") and isinstance(nodes, Function):
            _become_constant(node, True, dtypes.bool.as_datatype_enum)
        elif op_def.inputs[0].dtype is dtypes.resource and isinstance(nodes, Function):
            raise ValueError(
                f"Cannot freeze a variable that '{node.name}' ({node.op}) needs as a variable."
                " Put it in variable_names_blacklist."
            )
        return {}

    def _owner(self, node: Any, values: Values) -> Values:
        """Makes the node call versions of its functions that take values."""
        skipped = int(node.op in op_defs.functional() and node.op.endswith(("If", "Case")))
        changed = {
            i: values[_key(text)] for i, text in enumerate(node.input[skipped:]) if _key(text) in values
        }
        if node.op in self.functions:
            node.op, results = self._version(node.op, changed)
        else:
            results = {}
            for named in op_defs.named_functions(node):
                named.name, found = self._version(named.name, changed)
                results |= found
            for key, types in (("T", changed), ("Tin", changed), ("Tout", results)):
                for position, enum in types.items() if key in node.attr else ():
                    node.attr[key].list.type[position] = enum
        for key in ("output_shapes", "_output_shapes"):
            for position in results if key in node.attr and node.attr[key].list.shape else ():
                node.attr[key].list.shape[position].CopyFrom(protos.TensorShapeProto(unknown_rank=True))
        return {f"{node.name}:{position}": enum for position, enum in results.items()}

    def _version(self, name: str, changed: dict[int, int]) -> tuple[str, dict[int, int]]:
        """The function for values in place of these arguments, and the results that are then values too."""
        original = self.functions[name]
        f, values = Function({node.name for node in original.node_def}), {}
        f.proto.MergeFrom(original)
        for position, enum in changed.items():
            argument = f.proto.signature.input_arg[position]
            if argument.type == dtypes.resource.as_datatype_enum:
                argument.type = values[f"{argument.name}:0"] = enum
                del argument.handle_data[:]
                f.proto.arg_attr.pop(position, None)
                f.proto.attr.pop("_input_shapes", None)
        if not values:
            return name, {}
        self.spread(f, values)
        results = {
            i: values[_key(text)] for i, text in enumerate(returns_of(f.proto)) if _key(text) in values
        }
        for position, enum in results.items():
            f.proto.signature.output_arg[position].type = enum
        name = self.library.add(f.proto, "frozen")
        self.functions[name] = f.proto
        return name, results


def _key(text: str) -> str:
    """An input of a graph or of a function, as `node:index`."""
    name, *rest = text.split(":")
    is_second = rest[:1] == ["output_true"]
    return f"{name}:{1 if is_second else rest[-1] if rest and rest[-1].isdigit() else 0}"


def _copied(node: Any, *names: str) -> dict[str, Any]:
    return {
        name: protos.AttrValue.FromString(node.attr[name].SerializeToString())
        for name in names
        if name in node.attr
    }


def _rename_outputs(function: Any, outputs: dict[str, str]) -> None:
    """A function's nodes refer to an output by a name that depends on the op."""

    def renamed(text: str) -> str:
        name = text.partition(":")[0]
        return f"{name}:{outputs[name]}:0" if name in outputs else text

    for node in function.node_def:
        node.input[:] = [renamed(text) for text in node.input]
    for key, text in list(function.ret.items()):
        function.ret[key] = renamed(text)


def _drop_uncalled(graph_def: Any) -> None:
    nodes = list(op_defs.reachable_nodes(graph_def))
    called = {node.op for node in nodes} | {
        named.name for node in nodes for named in op_defs.named_functions(node)
    }
    if not graph_def.library.gradient:
        kept = [function for function in graph_def.library.function if function.signature.name in called]
        graph_def.library.CopyFrom(protos.FunctionDefLibrary(function=kept))


def _read(sess: Any, nodes: list[Any]) -> list[np.ndarray]:
    fetches = []
    for node in nodes:
        tensor = sess.graph.get_tensor_by_name(f"{node.name}:0")
        if node.op == "VarHandleOp":
            reads = (op for op in tensor.consumers() if op.type == "ReadVariableOp" and not op.control_inputs)
            read = next((op for op in reads if op.body is sess.graph.body), None)
            tensor = read.outputs[0] if read else raw.ReadVariableOp(tensor, dtype=node.attr["dtype"].type)
        fetches.append(tensor)
    return sess.run(fetches) if fetches else []


def convert_variables_to_constants(
    sess: Any,
    input_graph_def: Any,
    output_node_names: Any,
    variable_names_whitelist: Any = None,
    variable_names_blacklist: Any = None,
) -> Any:
    """Keeps only what the outputs need."""
    graph_def = extract_sub_graph(input_graph_def, output_node_names)
    variables = [
        node
        for node in graph_def.node
        if node.op in (*_REFERENCES, "VarHandleOp")
        and (variable_names_whitelist is None or node.name in variable_names_whitelist)
        and (variable_names_blacklist is None or node.name not in variable_names_blacklist)
    ]
    _refuse_changed(graph_def, variables)
    values = {f"{node.name}:0": node.attr["dtype"].type for node in variables}
    for node, value in zip(variables, _read(sess, variables), strict=True):
        _become_constant(node, value, node.attr["dtype"].type)
    _Freezer(graph_def).spread(Nodes(graph_def.node, {node.name for node in graph_def.node}), values)
    _drop_uncalled(graph_def)
    return with_nodes(graph_def, graph_def.node)


def _refuse_changed(graph_def: Any, variables: list[Any]) -> None:
    """A function that opens a variable's storage would find it empty once the variable is a constant."""
    cells = {node.attr[marks.CELL].s: node.name for node in variables if marks.CELL in node.attr}
    for node in op_defs.reachable_nodes(graph_def) if cells else ():
        if marks.GLUE in node.attr and marks.CELL in node.attr and node.attr[marks.CELL].s in cells:
            raise ValueError(
                f"Cannot freeze '{cells[node.attr[marks.CELL].s]}': a cond or a loop that the outputs need"
                " changes it. Put it in variable_names_blacklist, or freeze a graph built for inference."
            )
