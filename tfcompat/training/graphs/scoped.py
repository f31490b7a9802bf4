"""MetaGraphDefs of a whole graph or of one name scope, without regard to savers."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from tfcompat.builders.importing import import_graph_def
from tfcompat.builders.state.options import strip_scope
from tfcompat.formats import filesystem, proto_files
from tfcompat.framework import context, node_defs, protos
from tfcompat.framework.graph import Graph, get_default_graph
from tfcompat.framework.graph_defs import op_defs
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.signatures import REQUIRED
from tfcompat.framework.text import as_bytes, as_str
from tfcompat.training.graphs.collection_defs import add_collection_def, is_in_scope, restore_collection

_UNBOUND = "$unbound_inputs_"
_WRITER_VERSION = "1.15.5"
_SAVER_OPS = ("SaveV2", "Save", "SaveSlices", "RestoreV2", "Restore", "RestoreSlice")


def write_graph(graph_or_graph_def: Any, logdir: Any, name: Any, as_text: bool = True) -> str:
    graph_def = (
        graph_or_graph_def.as_graph_def() if isinstance(graph_or_graph_def, Graph) else graph_or_graph_def
    )
    path = os.path.join(filesystem.path_text(logdir), filesystem.path_text(name))
    proto_files.write_proto(graph_def, path, as_text)
    return path


def read_meta_graph_file(filename: Any) -> Any:
    meta_graph_def = proto_files.read_proto(protos.MetaGraphDef, filename)
    if not meta_graph_def.HasField("graph_def"):
        raise OSError(f"Cannot parse file {filesystem.path_text(filename)}: it holds no graph.")
    return meta_graph_def


def all_nodes(graph_def: Any) -> list[Any]:
    return [*graph_def.node, *[node for function in graph_def.library.function for node in function.node_def]]


def clear_devices_of(graph_def: Any) -> None:
    for node in all_nodes(graph_def):
        node.device = ""


def strip_graph_default_valued_attrs(meta_graph_def: Any) -> None:
    for node in all_nodes(meta_graph_def.graph_def):
        op_def = op_defs.find(node.op)
        for name, attr in op_def.attrs.items() if op_def else ():
            if name in node.attr and attr.default is not REQUIRED and attr.kind not in ("object", "tensor"):
                if node.attr[name] == node_defs.to_attr_value(attr.kind, attr.default):
                    del node.attr[name]
    meta_graph_def.meta_info_def.stripped_default_attrs = True


def create_meta_graph_def(
    meta_info_def: Any = None,
    graph_def: Any = None,
    saver_def: Any = None,
    collection_list: Any = None,
    graph: Any = None,
    export_scope: str | None = None,
    exclude_nodes: Any = None,
    clear_extraneous_savers: bool = False,
    strip_default_attrs: bool = False,
) -> Any:
    for name, value, kind in (
        ("graph", graph, Graph),
        ("meta_info_def", meta_info_def, protos.MetaGraphDef.MetaInfoDef),
        ("graph_def", graph_def, protos.GraphDef),
        ("saver_def", saver_def, protos.SaverDef),
    ):
        if value and not isinstance(value, kind):
            raise TypeError(f"{name} must be of type {kind.__name__}, not {type(value)}")
    graph = graph or get_default_graph()
    result = protos.MetaGraphDef(
        meta_info_def=meta_info_def or None,
        graph_def=graph_def or graph.as_graph_def(add_shapes=True),
        saver_def=saver_def or None,
    )
    info = result.meta_info_def
    info.tensorflow_version, info.tensorflow_git_version = _WRITER_VERSION, "tfcompat"
    if not info.stripped_op_list.op:
        info.stripped_op_list.CopyFrom(op_defs.stripped_op_list_for_graph(result.graph_def))
    if strip_default_attrs:
        strip_graph_default_valued_attrs(result)
    for key in graph.get_all_collection_keys() if collection_list is None else collection_list:
        if clear_extraneous_savers and key == GraphKeys.SAVERS and saver_def:
            result.collection_def[key].bytes_list.value.append(saver_def.SerializeToString())
        else:
            add_collection_def(result, key, graph, export_scope, exclude_nodes)
    return result


def _other_savers_nodes(graph_def: Any, saver_def: Any) -> set[str]:
    """A saver's nodes are those in the scope of its save and restore ops."""
    ours = (
        [name.rpartition("/")[0] for name in (saver_def.save_tensor_name, saver_def.restore_op_name)]
        if saver_def
        else []
    )
    scopes = {node.name.rpartition("/")[0] for node in graph_def.node if node.op in _SAVER_OPS} - {"", *ours}
    prefixes = tuple(f"{scope}/" for scope in scopes)
    return {node.name for node in graph_def.node if node.name.startswith(prefixes)}


def _cut_out(graph_def: Any, scope: str | None, excluded: set[str]) -> tuple[Any, list[str]]:
    """The nodes in `scope` without its name, and the names under which they use nodes outside it."""
    result, unbound = protos.GraphDef(versions=graph_def.versions, library=graph_def.library), []

    def renamed(text: str) -> str:
        control, name = "^" * text.startswith("^"), text.lstrip("^")
        if is_in_scope(name, scope):
            return control + strip_scope(name, scope)
        unbound.append(f"{control}{_UNBOUND}{name}")
        return unbound[-1]

    for original in graph_def.node:
        if original.name in excluded or not is_in_scope(original.name, scope):
            continue
        result.node.append(original)
        node = result.node[-1]
        node.name = strip_scope(node.name, scope)
        node.input[:] = [renamed(text) for text in node.input]
        if "_class" in node.attr:
            groups = node.attr["_class"].list.s
            others = [as_str(group).removeprefix("loc:@") for group in groups]
            groups[:] = [
                as_bytes(f"loc:@{strip_scope(name, scope)}") for name in others if is_in_scope(name, scope)
            ]
        if "frame_name" in node.attr:
            node.attr["frame_name"].s = as_bytes(strip_scope(as_str(node.attr["frame_name"].s), scope))
    return result, list(dict.fromkeys(unbound))


def _debug_info(graph: Graph) -> Any:
    info, files = protos.GraphDebugInfo(), dict[str, int]()
    for op in graph.get_operations():
        file, line, function = op.location
        info.traces[op.name].file_line_cols.add(
            file_index=files.setdefault(file, len(files)), line=line, func=function
        )
    info.files.extend(files)
    return info


def _variables_in(graph: Graph, scope: str | None) -> dict[str, Any]:
    variables = graph.get_collection(GraphKeys.GLOBAL_VARIABLES)
    return {strip_scope(v.name, scope): v for v in variables if is_in_scope(v.name, scope)}


def export_scoped_meta_graph(
    filename: Any = None,
    graph_def: Any = None,
    graph: Any = None,
    export_scope: str | None = None,
    as_text: bool = False,
    unbound_inputs_col_name: str | None = "unbound_inputs",
    clear_devices: bool = False,
    saver_def: Any = None,
    clear_extraneous_savers: bool = False,
    strip_default_attrs: bool = False,
    save_debug_info: bool = False,
    **kwargs: Any,
) -> tuple[Any, dict[str, Any]]:
    """Returns the MetaGraphDef, and the scope's variables by their names within it."""
    if context.executing_eagerly() and (graph_def is None or graph is None):
        raise ValueError("Exporting/importing meta graphs is not supported when eager execution is enabled.")
    graph, excluded, unbound = graph or get_default_graph(), set(), list[str]()
    if export_scope or clear_extraneous_savers:
        graph_def = graph_def or graph.as_graph_def(add_shapes=True)
        excluded = _other_savers_nodes(graph_def, saver_def) if clear_extraneous_savers else set()
        graph_def, unbound = _cut_out(graph_def, export_scope, excluded)
    result = create_meta_graph_def(
        graph_def=graph_def,
        graph=graph,
        export_scope=export_scope,
        exclude_nodes=excluded,
        clear_extraneous_savers=clear_extraneous_savers,
        saver_def=saver_def,
        strip_default_attrs=strip_default_attrs,
        **kwargs,
    )
    if unbound and unbound_inputs_col_name:
        result.collection_def[unbound_inputs_col_name].bytes_list.value[:] = map(as_bytes, unbound)
    if clear_devices:
        clear_devices_of(result.graph_def)
    if filename:
        proto_files.write_proto(result, filename, as_text)
        if save_debug_info:
            stem = os.path.splitext(filesystem.path_text(filename))[0]
            proto_files.write_proto(_debug_info(graph), f"{stem}.debug", as_text)
    return result, _variables_in(graph, export_scope)


def _check_bound(meta_graph_def: Any, key: str | None, input_map: Any) -> None:
    if key and key in meta_graph_def.collection_def:
        names = map(as_str, meta_graph_def.collection_def[key].bytes_list.value)
        given = {as_str(name).removesuffix(":0") for name in input_map or ()}
        if missing := [name for name in names if name.removesuffix(":0") not in given]:
            raise ValueError(
                f"Graph contains unbound inputs: {', '.join(missing)}. Provide them through input_map."
            )


def scope_of_import(graph: Graph, import_scope: str | None) -> str:
    """The full name of the scope that the next import under `import_scope` will get."""
    name = (import_scope or "").rstrip("/")
    return graph.unique_name(name, mark_as_used=False) if name else graph.get_name_scope()


def _every_collection(key: str) -> bool:
    return True


def import_scoped_meta_graph_with_return_elements(
    meta_graph_or_file: Any,
    clear_devices: bool = False,
    graph: Any = None,
    import_scope: str | None = None,
    input_map: Any = None,
    unbound_inputs_col_name: str | None = "unbound_inputs",
    restore_collections_predicate: Callable[[str], bool] = _every_collection,
    return_elements: Any = None,
) -> tuple[dict[str, Any], Any]:
    if context.executing_eagerly():
        raise ValueError("Exporting/importing meta graphs is not supported when eager execution is enabled.")
    is_proto = isinstance(meta_graph_or_file, protos.MetaGraphDef)
    meta = meta_graph_or_file if is_proto else read_meta_graph_file(meta_graph_or_file)
    _check_bound(meta, unbound_inputs_col_name, input_map)
    graph, graph_def = graph or get_default_graph(), meta.graph_def
    if clear_devices:
        graph_def = protos.GraphDef()
        graph_def.CopyFrom(meta.graph_def)
        clear_devices_of(graph_def)
    with graph.as_default():
        name = (import_scope or "").rstrip("/")
        scope = scope_of_import(graph, name)
        elements = import_graph_def(
            graph_def,
            input_map,
            return_elements,
            name or (scope and f"{scope}/"),
            producer_op_list=meta.meta_info_def.stripped_op_list,
        )
        variables: dict[bytes, Any] = {}
        for key in sorted(meta.collection_def):
            if key != unbound_inputs_col_name and restore_collections_predicate(key):
                restore_collection(graph, key, meta.collection_def[key], scope, variables)
    return _variables_in(graph, scope), elements


def import_scoped_meta_graph(
    meta_graph_or_file: Any,
    clear_devices: bool = False,
    graph: Any = None,
    import_scope: str | None = None,
    input_map: Any = None,
    unbound_inputs_col_name: str | None = "unbound_inputs",
    restore_collections_predicate: Callable[[str], bool] = _every_collection,
) -> dict[str, Any]:
    """Returns the variables by their names within the scope."""
    return import_scoped_meta_graph_with_return_elements(
        meta_graph_or_file,
        clear_devices,
        graph,
        import_scope,
        input_map,
        unbound_inputs_col_name,
        restore_collections_predicate,
    )[0]


def copy_scoped_meta_graph(
    from_scope: str, to_scope: str, from_graph: Any = None, to_graph: Any = None
) -> dict[str, Any]:
    from_graph, to_graph = from_graph or get_default_graph(), to_graph or get_default_graph()
    if from_graph is to_graph and from_scope == to_scope:
        raise ValueError(
            "'from_scope' and 'to_scope' need to be different when performing copy in the same graph."
        )
    meta_graph_def, _ = export_scoped_meta_graph(export_scope=from_scope, graph=from_graph)
    return import_scoped_meta_graph(meta_graph_def, graph=to_graph, import_scope=to_scope)
