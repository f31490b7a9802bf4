"""A graph's collections as CollectionDefs, and back."""

from __future__ import annotations

import logging
import operator
from collections.abc import Container
from typing import Any

from tfcompat.builders.state import creators
from tfcompat.builders.state.options import prepend_scope, strip_scope
from tfcompat.framework import proto_functions
from tfcompat.framework.graph import Graph, get_default_graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor
from tfcompat.framework.text import as_bytes, as_str
from tfcompat.pipelines.queues.runner import QueueRunner
from tfcompat.training.checkpoints.saver import Saver

_log = logging.getLogger("tensorflow")
_VARIABLES = (
    GraphKeys.GLOBAL_VARIABLES,
    GraphKeys.TRAINABLE_VARIABLES,
    GraphKeys.MOVING_AVERAGE_VARIABLES,
    GraphKeys.LOCAL_VARIABLES,
    GraphKeys.MODEL_VARIABLES,
    GraphKeys.METRIC_VARIABLES,
    GraphKeys.GLOBAL_STEP,
)
# These describe TensorFlow's Python objects for Switch and Merge, which we have no use for.
_SKIPPED = (GraphKeys.COND_CONTEXT, GraphKeys.WHILE_CONTEXT)

for _key in _VARIABLES:
    proto_functions.register_proto_function(
        _key, "VariableDef", creators._to_proto_fn, creators._from_proto_fn
    )
proto_functions.register_proto_function(GraphKeys.SAVERS, "SaverDef", Saver.to_proto, Saver.from_proto)
proto_functions.register_proto_function(
    GraphKeys.QUEUE_RUNNERS, "QueueRunnerDef", QueueRunner.to_proto, QueueRunner.from_proto
)


def is_in_scope(name: str, scope: str | None) -> bool:
    return not scope or name.startswith(f"{scope.rstrip('/')}/")


def _is_written(item: Any, graph: Graph, scope: str | None, excluded: Container[str]) -> bool:
    """An op inside a cond or a loop is in a function, where no name reaches it."""
    name = item if isinstance(item, str) else getattr(item, "name", None)
    if isinstance(item, Tensor | Operation) and getattr(item, "op", item).body is not graph.body:
        return False
    if not isinstance(name, str):
        return True
    return (
        name not in excluded
        and name.partition(":")[0] not in excluded
        and (isinstance(item, str) or is_in_scope(name, scope))
    )


def _fill(collection: Any, key: str, items: list[Any], graph: Graph, scope: str | None) -> None:
    if to_proto := proto_functions.get_to_proto_function(key):
        written = [to_proto(item, export_scope=scope) for item in items]
        collection.bytes_list.value.extend(proto.SerializeToString() for proto in written if proto)
    elif isinstance(items[0], str | bytes):
        collection.bytes_list.value.extend(map(as_bytes, items))
    elif isinstance(items[0], int):
        collection.int64_list.value.extend(map(operator.index, items))
    elif isinstance(items[0], float):
        collection.float_list.value.extend(items)
    elif getattr(getattr(items[0], "DESCRIPTOR", None), "full_name", None) == "google.protobuf.Any":
        for item in items:
            collection.any_list.value.add(type_url=item.type_url, value=item.value)
    else:
        collection.node_list.value.extend(strip_scope(item.name, scope) for item in items)
        for item in items:
            graph.as_graph_element(item.name)  # A name that is not a node's would spoil the import.


def add_collection_def(
    meta_graph_def: Any,
    key: Any,
    graph: Any = None,
    export_scope: str | None = None,
    exclude_nodes: Any = None,
    override_contents: Any = None,
) -> None:
    """As in TensorFlow, a collection that cannot be written is left out with a warning."""
    if graph and not isinstance(graph, Graph):
        raise TypeError(f"graph must be of type Graph, not {type(graph)}")
    if not isinstance(key, str | bytes):
        return
    graph = graph or get_default_graph()
    given = override_contents or graph.get_collection(key)
    items = [item for item in given if _is_written(item, graph, export_scope, exclude_nodes or ())]
    if not items:
        return
    key = as_str(key)
    try:
        _fill(meta_graph_def.collection_def[key], key, items, graph, export_scope)
    except Exception as error:
        _log.warning(
            "The collection '%s' cannot be serialized, and is left out of the MetaGraph: %s", key, error
        )
        del meta_graph_def.collection_def[key]


def _in_scope(name: bytes, scope: str) -> str | bytes:
    try:
        return prepend_scope(name.decode(), scope)
    except UnicodeDecodeError:
        return name


def restore_collection(
    graph: Graph, key: str, collection: Any, scope: str, variables: dict[bytes, Any]
) -> None:
    """`variables` holds those made so far, since one variable is in several collections."""
    kind = collection.WhichOneof("kind")
    if kind is None or key in _SKIPPED:
        return
    values = list(getattr(collection, kind).value)
    from_proto = proto_functions.get_from_proto_function(key)
    if from_proto and kind == "bytes_list":
        proto_type, made = (
            proto_functions.get_collection_proto_type(key),
            variables if key in _VARIABLES else {},
        )
        for value in values:
            if value not in made:
                made[value] = from_proto(proto_type.FromString(value), import_scope=scope)
        values = [made[value] for value in values]
    elif kind == "node_list":
        values = [graph.as_graph_element(prepend_scope(name, scope)) for name in values]
    elif kind == "bytes_list" and scope:  # TensorFlow takes these for names.
        values = [_in_scope(value, scope) for value in values]
    for value in values:
        graph.add_to_collection(key, value)
