"""GraphDefs, MetaGraphs and SavedModels."""

from tfcompat.namespaces.table import export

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
