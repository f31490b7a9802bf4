"""Loads the SavedModel of a session as an object, whose signatures are functions."""

from __future__ import annotations

import os
import weakref
from typing import Any

from tfcompat.builders.control import bodies
from tfcompat.builders.importing import import_graph_def
from tfcompat.builders.state.resource_variable import UninitializedVariable
from tfcompat.framework import context, dtypes, nest, protos, scopes
from tfcompat.framework.composite import CompositeTensor
from tfcompat.framework.conversion import constant
from tfcompat.framework.graph import Graph
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.locations import unsupported
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.framework.trackable.tracking import AutoTrackable
from tfcompat.runtime import eager
from tfcompat.tracing.concrete import set_results
from tfcompat.tracing.wrapped import WrappedFunction, WrappedGraph, import_part
from tfcompat.training.saved_model import assets, constants, loader, utils
from tfcompat.training.saved_model.objects.signatures import SignatureMap

_SPECIAL = (constants.INIT_OP_SIGNATURE_KEY, constants.TRAIN_OP_SIGNATURE_KEY)


def _variables(meta: Any) -> dict[str, Any]:
    """By the name of its handle, a new variable for each resource variable. Others stay in the graph."""
    listed = meta.collection_def[GraphKeys.TRAINABLE_VARIABLES].bytes_list.value
    trainable = {protos.VariableDef.FromString(each).variable_name for each in listed}
    return {
        f"{node.name}:0": UninitializedVariable(
            trainable=f"{node.name}:0" in trainable,
            name=node.name,
            shape=TensorShape(node.attr["shape"].shape),
            dtype=dtypes.as_dtype(node.attr["dtype"].type),
        )
        for node in meta.graph_def.node
        if node.op == "VarHandleOp"
    }


def _free(keys: list[Any]) -> None:
    for key in keys:
        eager.store.cells.pop(key, None)


class _SessionModel:
    def __init__(self, export_dir: str, meta: Any) -> None:
        self.meta, self.variables = meta, _variables(meta)
        paths = assets.get_asset_tensors(os.path.abspath(export_dir), meta)
        self.given = self.variables | {name: constant(path) for name, path in paths.items()}
        with Graph().as_default() as self.graph:  # It is there to be looked at, and never runs.
            import_graph_def(meta.graph_def, name="")
            self.init_op = loader.get_init_op(meta)
        shared = [op.attrs for op in self.graph.get_operations() if op.attrs.get("shared_name")]
        weakref.finalize(self, _free, [(x.get("container"), x["shared_name"]) for x in shared]).atexit = False

    def _element(self, item: Any) -> Any:
        if isinstance(item, protos.TensorInfo):
            return utils.get_tensor_from_tensor_info(item, self.graph)
        return item if isinstance(item, CompositeTensor) else self.graph.as_graph_element(item)

    def function(self, feeds: list[tuple[str, Any]], fetches: Any, name: str) -> WrappedFunction:
        """`feeds` pairs each argument's name with the tensor that it stands for."""
        fetches, given = nest.map_structure(self._element, fetches), dict(self.given)
        with scopes.init_scope():
            graph = WrappedGraph(name)
            graph.keep(self)
            with graph.tracing():
                for label, x in feeds:
                    label = "".join(c if c.isascii() and c.isalnum() else "_" for c in label).lstrip("_")
                    given[x.name] = graph.body.add_parameter(x.dtype, x.sizes, name=label or "input")
                graph.structured_inputs = ((), {x.op.name: x for x in graph.inputs})
                found = import_part(self.meta.graph_def, given, [x.name for x in bodies.flatten(fetches)])
                set_results(graph, bodies.pack(fetches, found))
        specs = {label: TensorSpec(x.shape, x.dtype, label) for label, x in feeds}
        graph.structured_input_signature = ((), specs)
        return _Part(graph, [label for label, _ in feeds])

    def prune(self, feeds: Any, fetches: Any, name: str | None = None) -> WrappedFunction:
        fed = bodies.flatten(nest.map_structure(self._element, feeds))
        return self.function([(x.op.name, x) for x in fed], fetches, name or "pruned")

    def signature(self, key: str, proto: Any) -> WrappedFunction:
        feeds = []
        for name in sorted(proto.inputs):
            value = self._element(proto.inputs[name])
            if isinstance(value, SparseTensor):
                feeds += [(f"{name}_{x}", getattr(value, x)) for x in ("indices", "values", "dense_shape")]
            elif isinstance(value, CompositeTensor):
                feeds += [(f"{name}_component_{i}", x) for i, x in enumerate(bodies.flatten(value))]
            else:
                feeds.append((name, value))
        return self.function(feeds, dict(proto.outputs), key)


class _Part(WrappedFunction):
    """Its keywords need not be valid names of ops."""

    def __init__(self, graph: WrappedGraph, keywords: list[str]) -> None:
        super().__init__(graph)
        self._names = {keyword: x.op.name for keyword, x in zip(keywords, self.arguments, strict=True)}

    def _bind_flat(self, args: Any, kwargs: dict[str, Any]) -> list[Any]:
        return super()._bind_flat(args, {self._names.get(key, key): x for key, x in kwargs.items()})


def load(export_dir: str, meta: Any, restores: bool) -> Any:
    if not context.executing_eagerly():
        raise unsupported(
            "load_v2 of a session's SavedModel in graph mode; tf.saved_model.loader.load does it"
        )
    model, saver = _SessionModel(export_dir, meta), meta.saver_def
    if restores and saver.restore_op_name:
        restore = model.prune(saver.filename_tensor_name, saver.restore_op_name)
        restore(os.fsencode(utils.get_variables_path(export_dir)))
    tables = meta.collection_def[GraphKeys.TABLE_INITIALIZERS].node_list.value
    model.prune([], list(tables) if model.init_op is None else model.init_op)()
    root = AutoTrackable()
    root.signatures = SignatureMap(
        {key: model.signature(key, each) for key, each in meta.signature_def.items() if key not in _SPECIAL}
    )
    root.variables, root.graph, root.prune = list(model.variables.values()), model.graph, model.prune
    return root
