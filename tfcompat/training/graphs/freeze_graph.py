"""python.tools.freeze_graph: a graph file and a checkpoint become one GraphDef."""

from __future__ import annotations

from typing import Any

from tfcompat.builders.importing import import_graph_def
from tfcompat.formats import proto_files
from tfcompat.framework import protos
from tfcompat.framework.graph import Graph
from tfcompat.runtime.session import Session
from tfcompat.training.checkpoints import reading, state_file
from tfcompat.training.checkpoints.saver import Saver
from tfcompat.training.graphs import freezing, meta_graphs, scoped
from tfcompat.training.saved_model import loader


def _names(text: str | None) -> list[str]:
    return [name for name in (text or "").replace(" ", "").split(",") if name]


def _saver_by_names(graph: Graph, checkpoint: Any, version: int) -> Saver:
    """Restores each tensor of the checkpoint into the variable node of the same name."""
    stored = reading.NewCheckpointReader(checkpoint).get_variable_to_shape_map()
    ops = [op for op in graph.get_operations() if op.type in ("Variable", "VariableV2", "VarHandleOp")]
    found = {op.name: op.outputs[0] for op in ops if op.name in stored}
    if not found:
        raise ValueError(
            "No variables were found in this model. It is likely the model was frozen previously."
        )
    return Saver(var_list=found, write_version=version)


def freeze_graph_with_def_protos(
    input_graph_def: Any,
    input_saver_def: Any,
    input_checkpoint: Any,
    output_node_names: str,
    restore_op_name: Any,
    filename_tensor_name: Any,
    output_graph: Any,
    clear_devices: bool,
    initializer_nodes: str,
    variable_names_whitelist: str = "",
    variable_names_blacklist: str = "",
    input_meta_graph_def: Any = None,
    input_saved_model_dir: Any = None,
    saved_model_tags: Any = None,
    checkpoint_version: int = 2,
) -> Any:
    """`restore_op_name` and `filename_tensor_name` have no effect, as in TensorFlow."""
    if not input_saved_model_dir and not state_file.checkpoint_exists(input_checkpoint):
        raise ValueError(f"Input checkpoint '{input_checkpoint}' doesn't exist!")
    if not output_node_names:
        raise ValueError("You need to supply the name of a node to --output_node_names.")
    with Graph().as_default() as graph, Session() as sess:
        if input_saved_model_dir:
            graph_def = loader.load(
                sess, saved_model_tags or [], input_saved_model_dir, clear_devices=True
            ).graph_def
        else:
            graph_def = input_meta_graph_def.graph_def if input_meta_graph_def else input_graph_def
            if input_meta_graph_def:
                saver = meta_graphs.import_meta_graph(input_meta_graph_def, clear_devices=True)
            else:
                placeless = protos.GraphDef.FromString(graph_def.SerializeToString())
                scoped.clear_devices_of(placeless)
                import_graph_def(placeless, name="")
                saver = None
            if input_saver_def:
                saver = Saver(saver_def=input_saver_def, write_version=checkpoint_version)
            (saver or _saver_by_names(graph, input_checkpoint, checkpoint_version)).restore(
                sess, input_checkpoint
            )
            sess.run(_names(initializer_nodes))
        frozen = freezing.convert_variables_to_constants(
            sess,
            graph_def,
            _names(output_node_names),
            _names(variable_names_whitelist) or None,
            _names(variable_names_blacklist) or None,
        )
    if clear_devices:
        scoped.clear_devices_of(frozen)
    if output_graph:
        proto_files.write_proto(frozen, output_graph, as_text=False)
    return frozen


def freeze_graph(
    input_graph: Any,
    input_saver: Any,
    input_binary: bool,
    input_checkpoint: Any,
    output_node_names: str,
    restore_op_name: Any,
    filename_tensor_name: Any,
    output_graph: Any,
    clear_devices: bool,
    initializer_nodes: str,
    variable_names_whitelist: str = "",
    variable_names_blacklist: str = "",
    input_meta_graph: Any = None,
    input_saved_model_dir: Any = None,
    saved_model_tags: str = "serve",
    checkpoint_version: int = 2,
) -> Any:
    def read(message_type: Any, path: Any) -> Any:
        return proto_files.read_proto(message_type, path, not input_binary) if path else None

    return freeze_graph_with_def_protos(
        read(protos.GraphDef, input_graph),
        read(protos.SaverDef, input_saver),
        input_checkpoint,
        output_node_names,
        restore_op_name,
        filename_tensor_name,
        output_graph,
        clear_devices,
        initializer_nodes,
        variable_names_whitelist,
        variable_names_blacklist,
        read(protos.MetaGraphDef, input_meta_graph),
        input_saved_model_dir,
        _names(saved_model_tags),
        checkpoint_version,
    )
