"""GraphDefs, MetaGraphs and SavedModels."""

from tfcompat.namespaces.table import computed, export, export_all

export("builders.importing", "import_graph_def", to="tf graph_util python.framework.importer")
export(
    "framework.proto_functions",
    "register_proto_function get_collection_proto_type get_to_proto_function get_from_proto_function",
    to="python.framework.ops",
)
TRAIN = "train python.training.training"
export(
    "training.graphs.scoped",
    "write_graph",
    to=f"{TRAIN} python.framework.graph_io python.training.training_util",
    api=1,
)
export("training.graphs.scoped", "write_graph", to="io")
export(
    "training.graphs.meta_graphs",
    "export_meta_graph import_meta_graph",
    to=f"{TRAIN} python.training.saver",
    api=1,
)

META_GRAPH = "python.framework.meta_graph"
export(
    "training.graphs.scoped",
    """copy_scoped_meta_graph create_meta_graph_def export_scoped_meta_graph import_scoped_meta_graph
    import_scoped_meta_graph_with_return_elements read_meta_graph_file strip_graph_default_valued_attrs""",
    to=META_GRAPH,
)
export("training.graphs.collection_defs", "add_collection_def", to=META_GRAPH)
export(
    "framework.graph_defs.op_defs",
    "ops_used_by_graph_def stripped_op_list_for_graph",
    to=f"{META_GRAPH} contrib.util",
    api=1,
)

GRAPH_UTIL = "graph_util python.framework.graph_util python.framework.graph_util_impl"
export("training.graphs.freezing", "convert_variables_to_constants", to=GRAPH_UTIL, api=1)
export(
    "training.graphs.rewriting",
    "extract_sub_graph must_run_on_cpu remove_training_nodes tensor_shape_from_node_def_name",
    to=GRAPH_UTIL,
    api=1,
)
export("training.graphs.rewriting", "strip_unused", to="python.tools.strip_unused_lib")
export(
    "training.graphs.freeze_graph",
    "freeze_graph freeze_graph_with_def_protos",
    to="python.tools.freeze_graph",
)


def _saved_model(module: str, public: str, home: str, others: str = "", package: str = "") -> None:
    """`public` names are in tf.saved_model and its `package`; `others` only in their home."""
    source, homes = (
        f"training.saved_model.{module}",
        " ".join(f"python.saved_model.{x}" for x in home.split()),
    )
    export(source, f"{public} {others}", to=homes)
    export(source, public, to="saved_model" + (package and f" saved_model.{package}"), api=1)


_saved_model("builder", "", "builder builder_impl", "SavedModelBuilder")
export("training.saved_model.builder", "SavedModelBuilder", to="saved_model.builder", api=1)
export("training.saved_model.builder", "Builder=SavedModelBuilder", to="saved_model", api=1)
_saved_model("builder", "simple_save", "simple_save")
_saved_model("builder", "main_op_with_restore", "main_op main_op_impl", "main_op", "main_op")
export("training.saved_model.builder", "main_op", to="saved_model.main_op", api=1)
_saved_model("assets", "", "builder_impl", "copy_assets_to_destination_dir get_asset_filename_to_add")
_saved_model("assets", "", "loader_impl", "get_asset_tensors")
_saved_model(
    "loader",
    "load maybe_saved_model_directory",
    "loader loader_impl",
    """SavedModelLoader contains_saved_model=maybe_saved_model_directory get_init_op get_train_op
    parse_saved_model""",
    "loader",
)
export("training.saved_model.loader", "contains_saved_model=maybe_saved_model_directory", to="saved_model")
export(
    "training.saved_model.loader",
    "get_meta_graph_def get_saved_model_tag_sets read_saved_model=parse_saved_model",
    to="python.tools.saved_model_utils",
)
_saved_model(
    "signatures",
    """build_signature_def classification_signature_def is_valid_signature predict_signature_def
    regression_signature_def""",
    "signature_def_utils signature_def_utils_impl",
    """load_op_from_signature_def op_signature_def supervised_eval_signature_def
    supervised_train_signature_def""",
    "signature_def_utils",
)
_saved_model(
    "utils",
    "build_tensor_info get_tensor_from_tensor_info",
    "utils utils_impl",
    """build_tensor_info_from_op build_tensor_info_internal get_assets_dir get_element_from_tensor_info
    get_or_create_assets_dir get_or_create_variables_dir get_variables_dir get_variables_path""",
    "utils",
)
for _module, _public in {
    "constants": """ASSETS_DIRECTORY ASSETS_KEY LEGACY_INIT_OP_KEY MAIN_OP_KEY SAVED_MODEL_FILENAME_PB
        SAVED_MODEL_FILENAME_PBTXT SAVED_MODEL_SCHEMA_VERSION VARIABLES_DIRECTORY VARIABLES_FILENAME""",
    "signature_constants": """CLASSIFY_INPUTS CLASSIFY_METHOD_NAME CLASSIFY_OUTPUT_CLASSES
        CLASSIFY_OUTPUT_SCORES DEFAULT_SERVING_SIGNATURE_DEF_KEY PREDICT_INPUTS PREDICT_METHOD_NAME
        PREDICT_OUTPUTS REGRESS_INPUTS REGRESS_METHOD_NAME REGRESS_OUTPUTS""",
    "tag_constants": "GPU SERVING TPU TRAINING",
}.items():
    export_all(f"training.saved_model.{_module}", to=f"python.saved_model.{_module}")
    export(f"training.saved_model.{_module}", _public, to=f"saved_model.{_module}", api=1)
    export(f"training.saved_model.{_module}", _public, to="saved_model")

for _module in ("constants", "exporter", "gc"):
    export_all(f"toolkits.contrib.session_bundle.{_module}", to=f"contrib.session_bundle.{_module}", api=1)
computed("contrib.session_bundle.manifest_pb2", "framework.protos:module_at", api=1)

export_all("builders.nn.fake_quantization", to="quantization python.ops.array_ops")
export_all("builders.nn.fake_quantization", to="tf", api=1)
