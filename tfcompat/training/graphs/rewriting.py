"""Cuts a GraphDef down: to what some nodes need, or to what inference needs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tfcompat.builders.importing.nodes import parse_source
from tfcompat.framework import dtypes, protos

_VARIABLE_OPS = """Assign AssignAdd AssignSub Queue ScatterAdd ScatterSub ScatterUpdate TruncatedNormal
    Variable VariableV2""".split()


def node_name(text: str) -> str:
    return parse_source(text)[0]


def _colocated(node: Any) -> list[str]:
    groups = node.attr["_class"].list.s if "_class" in node.attr else ()
    return [group.decode().removeprefix("loc:@") for group in groups]


def with_nodes(graph_def: Any, nodes: Iterable[Any]) -> Any:
    """A GraphDef like this one, but of these nodes. None is left colocated with one that is gone."""
    result = protos.GraphDef(
        node=nodes, **{field.name: x for field, x in graph_def.ListFields() if field.name != "node"}
    )
    names = {node.name for node in result.node}
    for node in result.node:
        if not names.issuperset(others := _colocated(node)):
            del node.attr["_class"]
            if kept := [f"loc:@{name}".encode() for name in others if name in names]:
                node.attr["_class"].list.s.extend(kept)
    return result


def extract_sub_graph(graph_def: Any, dest_nodes: Any) -> Any:
    if not isinstance(graph_def, protos.GraphDef):
        raise TypeError("graph_def must be a graph_pb2.GraphDef proto.")
    if isinstance(dest_nodes, str):
        raise TypeError("dest_nodes must be a list.")
    nodes, pending, kept = {node.name: node for node in graph_def.node}, list(dest_nodes), set()
    for name in pending:
        if name not in nodes:
            raise AssertionError(f"{name} is not in graph")
    while pending:
        if (name := pending.pop()) not in kept and name in nodes:
            kept.add(name)
            pending += [*map(node_name, nodes[name].input), *_colocated(nodes[name])]
    return with_nodes(graph_def, (node for node in graph_def.node if node.name in kept))


def remove_training_nodes(input_graph: Any, protected_nodes: Any = None) -> Any:
    """Bypasses CheckNumerics, and each Identity that has no part in a control edge."""
    protected = set(protected_nodes or ())
    ordered = {node.name for node in input_graph.node if any(text[:1] == "^" for text in node.input)}
    ordered |= {text[1:] for node in input_graph.node for text in node.input if text[:1] == "^"}
    bypassed = {
        node.name: node.input[0]
        for node in input_graph.node
        if node.name not in protected
        and node.input
        and (node.op == "CheckNumerics" or (node.op == "Identity" and node.name not in ordered))
    }
    result = with_nodes(input_graph, (node for node in input_graph.node if node.name not in bypassed))
    for node in result.node:
        inputs = [text for text in node.input if text[:1] != "^" or text[1:] not in bypassed]
        for position, text in enumerate(inputs):
            seen = set()
            while (name := node_name(text)) in bypassed and name not in seen:
                seen.add(name)
                text = inputs[position] = bypassed[name]
        node.input[:] = inputs
    return result


def strip_unused(
    input_graph_def: Any, input_node_names: Any, output_node_names: Any, placeholder_type_enum: Any
) -> Any:
    """Makes placeholders of the input nodes, and keeps what the outputs then need."""
    names = list(input_node_names)
    for name in names:
        if ":" in name:
            raise ValueError(f"Name '{name}' appears to refer to a Tensor, not a Operation.")
    if missing := set(names) - {node.name for node in input_graph_def.node}:
        raise KeyError(f"The following input nodes were not found: {missing}")
    kinds = (
        placeholder_type_enum
        if isinstance(placeholder_type_enum, list)
        else [placeholder_type_enum] * len(names)
    )

    def replaced(node: Any) -> Any:
        if node.name not in names:
            return node
        attrs = {key: node.attr[key] for key in ("shape", "_output_shapes") if key in node.attr}
        attrs["dtype"] = protos.AttrValue(type=kinds[names.index(node.name)])
        return protos.NodeDef(name=node.name, op="Placeholder", attr=attrs)

    return extract_sub_graph(
        with_nodes(input_graph_def, map(replaced, input_graph_def.node)), output_node_names
    )


def tensor_shape_from_node_def_name(graph: Any, input_name: str) -> Any:
    return graph.get_tensor_by_name(input_name if ":" in input_name else f"{input_name}:0").shape


def must_run_on_cpu(node: Any, pin_variables_on_cpu: bool = False) -> bool:
    node = getattr(node, "node_def", node)
    if pin_variables_on_cpu and node.op in _VARIABLE_OPS:
        return True
    key, kinds = {
        "Const": ("dtype", (dtypes.string, dtypes.int32)),
        "DynamicStitch": ("T", (dtypes.int32,)),
        "ParallelDynamicStitch": ("T", (dtypes.int32,)),
        "Cast": ("SrcT", (dtypes.int32,)),
    }.get(node.op, ("", ()))
    return key in node.attr and node.attr[key].type in [kind.as_datatype_enum for kind in kinds]
