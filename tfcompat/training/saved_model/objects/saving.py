"""tf.saved_model.save."""

from __future__ import annotations

import logging
import os
from typing import Any

from tfcompat.builders import state
from tfcompat.formats import proto_files
from tfcompat.framework import context, protos, scopes
from tfcompat.framework.graph_defs import marks, op_defs
from tfcompat.framework.graph_defs.export import FunctionWriter
from tfcompat.framework.locations import unsupported
from tfcompat.framework.tensor import EagerTensor
from tfcompat.framework.trackable.base import OBJECT_GRAPH_PROTO_KEY, Trackable
from tfcompat.framework.trackable.containers import DictWrapper, ListWrapper, TupleView
from tfcompat.framework.trackable.python_state import PythonStringStateSaveable
from tfcompat.pipelines.structured_values import NotEncodableError, encode_structure
from tfcompat.tracing.concrete import ConcreteFunction
from tfcompat.tracing.function import Function
from tfcompat.training.checkpoints import object_graph
from tfcompat.training.checkpoints.builder import BulkSaverBuilder
from tfcompat.training.saved_model import assets, constants, tag_constants, utils
from tfcompat.training.saved_model.objects import function_specs, resources, staging, traces
from tfcompat.training.saved_model.objects.asset import Asset
from tfcompat.training.saved_model.objects.contents import Contents
from tfcompat.training.saved_model.objects.options import SaveOptions
from tfcompat.training.saved_model.objects.serving_graph import ServingGraph

_log = logging.getLogger("tensorflow")
_CONTAINERS = {
    ListWrapper: "trackable_list_wrapper",
    DictWrapper: "trackable_dict_wrapper",
    TupleView: "trackable_tuple_wrapper",
}


def _asset_files(contents: Contents) -> tuple[dict[int, str], dict[str, str]]:
    """The file name of each asset, and where each file comes from."""
    names, sources = {}, dict[str, str]()
    for at, value in enumerate(contents.objects):
        if isinstance(value, Asset):
            path = os.fsdecode(value.asset_path.numpy())
            names[at] = assets.get_asset_filename_to_add(path, sources)
            sources.setdefault(names[at], path)
    return names, sources


def _write_traces(contents: Contents, meta: Any) -> dict[ConcreteFunction, str]:
    writer, names = FunctionWriter(meta.graph_def), {}
    for index, (trace, bound) in enumerate(contents.bound.items()):
        try:
            inputs, outputs = map(encode_structure, (traces.input_specs(trace), traces.output_specs(trace)))
        except NotEncodableError as error:
            raise ValueError(f"The function {trace.name} cannot be saved: {error}") from None
        parameters = [*traces.file_arguments(trace), *[inner for _, inner in trace.graph.captures]]
        names[trace] = writer.add(trace.graph.body, parameters, f"{trace.name}_{index}")
        meta.object_graph_def.concrete_functions[names[trace]].CopyFrom(
            protos.SavedConcreteFunction(
                bound_inputs=bound, canonicalized_input_signature=inputs, output_signature=outputs
            )
        )
    return names


def _describe_variable(proto: Any, variable: Any) -> None:
    proto.dtype, proto.trainable = variable.dtype.as_datatype_enum, variable.trainable
    proto.name = variable.name.rpartition(":")[0]
    proto.synchronization, proto.aggregation = variable.synchronization.value, variable.aggregation.value
    proto.shape.CopyFrom(variable.shape.as_proto())


def _describe_trace(proto: Any, trace: ConcreteFunction, name: str, is_signature: bool) -> None:
    keywords = [x.op.name for x in traces.file_arguments(trace)]
    proto.concrete_function_name = name
    proto.argument_keywords.extend(keywords)
    proto.allowed_positional_arguments = int(len(keywords) == 1) if is_signature else len(keywords)
    if trace.graph.python_signature is not None and not is_signature:
        proto.function_spec.CopyFrom(function_specs.encode(trace.graph.python_signature))


def _describe_objects(contents: Contents, meta: Any, tensors: dict[int, Any], names: dict[Any, str]) -> None:
    assets_seen, served = 0, set(contents.signatures.values())
    for at, value in enumerate(contents.objects):
        proto = meta.object_graph_def.nodes.add()
        for name, child in contents.nodes[at].children if at < len(contents.nodes) else ():
            proto.children.add(node_id=child, local_name=name)
        if isinstance(value, state.VariableV2):
            _describe_variable(proto.variable, value)
        elif isinstance(value, EagerTensor):
            proto.constant.operation = tensors[at].op.name
        elif isinstance(value, Asset):
            proto.asset.asset_file_def_index, assets_seen = assets_seen, assets_seen + 1
        elif isinstance(value, Function):
            proto.function.concrete_functions.extend(names[trace] for trace in contents.traces[at])
            proto.function.function_spec.CopyFrom(
                function_specs.encode(value._signature, value.input_signature)
            )
        elif isinstance(value, ConcreteFunction):
            _describe_trace(proto.bare_concrete_function, value, names[value], value in served)
        elif resources.is_resource(value):
            proto.resource.SetInParent()
            for name, pair in contents.save_functions[at].items():
                entry = proto.saveable_objects[name]
                entry.save_function, entry.restore_function = pair
        else:
            kind = _CONTAINERS.get(type(value)) or getattr(
                value, "_object_identifier", "_generic_user_object"
            )
            proto.user_object.identifier = kind
            proto.user_object.version.producer = proto.user_object.version.min_consumer = 1


def _warn_of_our_ops(graph_def: Any) -> None:
    ours = {
        node.attr[marks.OP].s.decode() if marks.OP in node.attr else node.op
        for function in graph_def.library.function
        for node in function.node_def
    }
    if python := sorted(name for name in ours if "PyFunc" in name or name == "PyGeneratorDataset"):
        _log.warning("The Python code behind %s is not saved; only this process can run it.", python)
    if "KernelGradient" in ours:
        _log.warning("A saved function computes a gradient that only tfcompat can run.")


def save(obj: Any, export_dir: Any, signatures: Any = None, options: SaveOptions | None = None) -> None:
    """A save that fails leaves `export_dir` as it was."""
    save_and_return_nodes(obj, export_dir, signatures, options)


def save_and_return_nodes(
    obj: Any, export_dir: Any, signatures: Any = None, options: SaveOptions | None = None
) -> tuple[list[Any], object_graph.Paths]:
    """Returns the objects in the order of the file, and the references that lead to each."""
    if scopes.inside_function():
        raise AssertionError("`tf.saved_model.save` is not supported inside a traced @tf.function.")
    if not isinstance(obj, Trackable):
        raise ValueError(f"Expected an object of type `Trackable`, such as `tf.Module`, for export: {obj!r}")
    if not context.executing_eagerly():
        raise unsupported("tf.saved_model.save without eager execution; simple_save saves a session's graph")
    options = options or SaveOptions()
    with context.pushed(context.local.tapes, None):
        contents = Contents(obj, signatures)
        _save(contents, export_dir, options)
    return contents.objects, object_graph.Paths(contents.nodes)


def _save(contents: Contents, export_dir: Any, options: SaveOptions) -> None:
    saveables = [
        each
        for _, _, key, factory in object_graph.attributes(contents.nodes)
        for each in object_graph.saveables_for(factory, key)
    ]
    optional = {each.name for each in saveables if each.optional_restore}
    description = object_graph.to_proto(contents.nodes, optional).SerializeToString()
    saveables.append(PythonStringStateSaveable(OBJECT_GRAPH_PROTO_KEY, lambda: description))

    model = protos.SavedModel(saved_model_schema_version=constants.SAVED_MODEL_SCHEMA_VERSION)
    meta, (asset_names, asset_sources) = model.meta_graphs.add(), _asset_files(contents)
    serving = ServingGraph(
        contents, meta, asset_names, None if options.experimental_skip_saver else description
    )
    names = _write_traces(contents, meta)
    _describe_objects(contents, meta, serving.tensors, names)
    info = meta.meta_info_def
    info.tags.extend(dict.fromkeys([tag_constants.SERVING, *(options.extra_tags or ())]))
    info.stripped_op_list.CopyFrom(op_defs.stripped_op_list_for_graph(meta.graph_def))
    for alias, function in (options.function_aliases or {}).items():
        listed = function.concrete_functions if isinstance(function, Function) else function
        for trace in listed if isinstance(listed, list) else [listed]:
            if trace in names:
                info.function_aliases[names[trace]] = alias
    _warn_of_our_ops(meta.graph_def)

    with staging.staged(export_dir) as folder:
        utils.get_or_create_variables_dir(folder)
        BulkSaverBuilder().save_op(os.fsencode(utils.get_variables_path(folder)), saveables)
        assets.copy_assets_to_destination_dir(asset_sources, folder)
        proto_files.write_proto(model, os.path.join(folder, constants.SAVED_MODEL_FILENAME_PB), False)
