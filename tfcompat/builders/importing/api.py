"""import_graph_def."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from tfcompat.builders.importing.functions import Library
from tfcompat.builders.importing.nodes import CONTROL, RENAMED, Nodes, Source, parse_source
from tfcompat.framework import errors, protos
from tfcompat.framework.conversion import convert
from tfcompat.framework.graph import Graph, graph_of
from tfcompat.framework.graph_defs import op_defs
from tfcompat.framework.locations import user_location
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor
from tfcompat.framework.text import as_str

_NEWEST_VERSION = 2474  # TensorFlow 2's. Whether we can read a graph depends on its ops, not on this.


def _as_graph_def(given: Any) -> Any:
    if isinstance(given, protos.GraphDef):
        return given
    if getattr(getattr(given, "DESCRIPTOR", None), "name", None) == "GraphDef":  # Another library's class.
        return protos.GraphDef.FromString(given.SerializeToString())
    raise TypeError("graph_def must be a GraphDef proto.")


def _check_versions(versions: Any) -> None:
    if versions.producer < 0:
        raise ValueError(
            f"GraphDef producer version {versions.producer} below min producer 0 supported by TensorFlow"
        )
    if versions.min_consumer > _NEWEST_VERSION:
        raise ValueError(
            f"GraphDef min consumer version {versions.min_consumer} above current version {_NEWEST_VERSION}"
        )


def _check_ops(graph_def: Any) -> None:
    missing = [
        name
        for name in op_defs.ops_used_by_graph_def(graph_def)
        if op_defs.find(RENAMED.get(name, name)) is None
    ]
    if missing:
        raise errors.NotFoundError(
            None,
            None,
            f"Op type not registered {', '.join(map(repr, missing))}. tfcompat.register_op adds an op"
            f" from a JAX function.{user_location().describe('imported')}",
        )


@contextlib.contextmanager
def _all_or_nothing(graph: Graph) -> Iterator[None]:
    count, last_id, names = len(graph._nodes_by_name), graph._last_id, dict(graph._names_in_use)
    try:
        yield
    except Exception:
        for op in graph.get_operations()[count:]:
            del graph._nodes_by_name[op.name]
            for tensor in op.inputs:
                tensor._consumers.remove(op)
        graph._last_id, graph._names_in_use = last_id, names
        raise


def _mapped(graph: Graph, input_map: dict[Any, Any], prefix: str) -> dict[Source, Any]:
    found = {parse_source(as_str(key)): value for key, value in input_map.items()}
    plain = [
        source
        for source, value in found.items()
        if not isinstance(value, Tensor) and not (source[1] == CONTROL and isinstance(value, Operation))
    ]
    if plain and not prefix:
        raise ValueError(
            "tf.import_graph_def() requires a non-empty `name` if `input_map` contains non-Tensor values."
        )
    if plain:
        with graph.name_scope(f"{prefix}_inputs/"):
            found |= {source: convert(found[source]) for source in plain}
    return found


def _scopes_in(graph: Graph) -> set[str]:
    """The name scopes that hold an op. As in TensorFlow, no imported node gets such a name."""
    found: set[str] = set()
    for name in graph._nodes_by_name:
        while (name := name.rpartition("/")[0]) and name not in found:
            found.add(name)
    return found


def _colocate(nodes: Nodes) -> None:
    for name, op in nodes.ops.items():
        node = nodes.nodes[name]
        if "_class" not in node.attr:
            continue
        groups = [group.decode() for group in node.attr["_class"].list.s]
        others = [group[5:] for group in groups if group.startswith("loc:@")]
        for other in others:
            if other not in nodes.ops:
                raise ValueError(f"Node '{name}' expects to be colocated with unknown node '{other}'")
        groups = [
            f"loc:@{nodes.names[group[5:]]}" if group.startswith("loc:@") else group for group in groups
        ]
        op.attrs["_class"] = tuple(sorted({*groups, *op.attrs.get("_class", ())}))
        if beside := [nodes.ops[other] for other in others if other != name]:
            op.device = next((other.device for other in beside if other.device), "")


def _element(nodes: Nodes, text: str) -> Any:
    name, index = parse_source(text)
    if ":" in name:
        raise ValueError(f"Cannot convert '{text}' to a tensor name.")
    if ":" not in text:
        if text not in nodes.ops:
            raise ValueError(f"Requested return node '{text}' not found in graph def")
        return nodes.ops[text]
    if (name, index) in nodes.mapped:
        return nodes.mapped[name, index]
    if name not in nodes.ops:
        raise ValueError(f"Requested return tensor '{text}' not found in graph def")
    if index >= len(nodes.outputs[name]):
        raise ValueError(
            f"Invalid return output {index} of node '{name}', which has {len(nodes.outputs[name])} output(s)"
        )
    return nodes.outputs[name][index]


def _check_mapped(nodes: Nodes, input_map: dict[Any, Any], graph_def: Any) -> None:
    unmatched = []
    for key in map(as_str, input_map):
        name, index = source = parse_source(key)
        if index >= len(nodes.outputs.get(name, ())) or name not in nodes.ops:
            if not any(parse_source(text) == source for node in graph_def.node for text in node.input):
                unmatched.append(key)
    if unmatched:
        raise ValueError(
            f"Attempted to map inputs that were not found in graph_def: [{', '.join(unmatched)}]"
        )


def import_graph_def(
    graph_def: Any,
    input_map: Any = None,
    return_elements: Any = None,
    name: str | None = None,
    op_dict: Any = None,
    producer_op_list: Any = None,
) -> Any:
    """Adds the nodes to the default graph. An import that fails leaves the graph as it was.

    `op_dict` has no effect, as in TensorFlow.
    """
    graph_def, input_map = _as_graph_def(graph_def), {} if input_map is None else input_map
    if not isinstance(input_map, dict) or not all(isinstance(key, str | bytes) for key in input_map):
        raise TypeError("input_map must be a dictionary mapping strings to Tensor objects.")
    wanted = None if return_elements is None else list(return_elements)
    if not all(isinstance(element, str | bytes) for element in wanted or ()):
        raise TypeError("return_elements must be a list of strings.")
    _check_versions(graph_def.versions)
    _check_ops(graph_def)
    graph = graph_of(input_map.values())
    with graph.as_default(), _all_or_nothing(graph):
        scope = graph.scope_named("import" if name is None else name)
        with graph.name_scope(None):
            nodes = Nodes(Library(graph_def, producer_op_list), graph_def.node, scope and f"{scope}/")
            nodes.library.reserved[graph] = _scopes_in(graph)
            nodes.mapped = _mapped(graph, input_map, nodes.prefix)
            nodes.make_all()
        _check_mapped(nodes, input_map, graph_def)
        _colocate(nodes)
        return None if wanted is None else [_element(nodes, as_str(text)) for text in wanted]
