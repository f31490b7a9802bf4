"""tf.train.export_meta_graph and import_meta_graph."""

from __future__ import annotations

from typing import Any

from tfcompat.framework import context, protos
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.training.checkpoints.saver import Saver
from tfcompat.training.graphs import scoped

_NOT_EAGER = (
    "Exporting/importing meta graphs is not supported when eager execution is enabled. No graph exists then."
)


def export_meta_graph(
    filename: Any = None,
    meta_info_def: Any = None,
    graph_def: Any = None,
    saver_def: Any = None,
    collection_list: Any = None,
    as_text: bool = False,
    graph: Any = None,
    export_scope: str | None = None,
    clear_devices: bool = False,
    clear_extraneous_savers: bool = False,
    strip_default_attrs: bool = False,
    save_debug_info: bool = False,
    **kwargs: Any,
) -> Any:
    if context.executing_eagerly() and (graph_def is None or graph is None):
        raise RuntimeError(_NOT_EAGER)
    return scoped.export_scoped_meta_graph(
        filename=filename,
        meta_info_def=meta_info_def,
        graph_def=graph_def,
        saver_def=saver_def,
        collection_list=collection_list,
        as_text=as_text,
        graph=graph,
        export_scope=export_scope,
        clear_devices=clear_devices,
        clear_extraneous_savers=clear_extraneous_savers,
        strip_default_attrs=strip_default_attrs,
        save_debug_info=save_debug_info,
        **kwargs,
    )[0]


def import_with_return_elements(
    meta_graph_or_file: Any,
    clear_devices: bool = False,
    import_scope: str | None = None,
    return_elements: Any = None,
    **kwargs: Any,
) -> tuple[Any, Any]:
    if context.executing_eagerly():
        raise RuntimeError(_NOT_EAGER)
    is_proto = isinstance(meta_graph_or_file, protos.MetaGraphDef)
    meta = meta_graph_or_file if is_proto else scoped.read_meta_graph_file(meta_graph_or_file)
    graph = kwargs.get("graph") or get_default_graph()
    scope = scoped.scope_of_import(graph, import_scope)
    _, elements = scoped.import_scoped_meta_graph_with_return_elements(
        meta, clear_devices, import_scope=import_scope, return_elements=return_elements, **kwargs
    )
    with graph.as_default():
        if meta.HasField("saver_def"):
            return Saver.from_proto(meta.saver_def, import_scope=scope or None), elements
        keys = (GraphKeys.GLOBAL_VARIABLES, GraphKeys.SAVEABLE_OBJECTS)
        return Saver() if any(graph.get_collection(key, scope or None) for key in keys) else None, elements


def import_meta_graph(
    meta_graph_or_file: Any, clear_devices: bool = False, import_scope: str | None = None, **kwargs: Any
) -> Any:
    """Adds the graph and its collections to the default graph. Returns its Saver, if it needs one."""
    return import_with_return_elements(meta_graph_or_file, clear_devices, import_scope, **kwargs)[0]
