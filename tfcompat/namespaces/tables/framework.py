"""Graphs, tensors, scopes, sessions and the generated op functions."""

from tfcompat.namespaces.table import computed, export, export_all

OPS = "python.framework.ops"
export("framework.graph", "Graph", to=f"tf {OPS}")
export("framework.graph", "get_default_graph reset_default_graph", to=f"tf {OPS}", api=1)
export("framework.graph", "_get_graph_from_inputs=graph_of", to=OPS)
export(
    "framework.defaults",
    "_default_graph_stack=graphs _default_session_stack=sessions has_default_graph",
    to=OPS,
)
export_all("framework.common_shapes", to="python.framework.common_shapes")
export("framework.scopes", "device", to="python.eager.context")
export("framework.context", "shared_name", to="python.eager.context")
export("framework.graph_keys", "GraphKeys", to=f"tf {OPS}", api=1)
export("framework.operation", "Operation", to=f"tf {OPS}")
export("framework.tensor", "Tensor", to=f"tf {OPS}")
export("framework.tensor", "EagerTensor _TensorLike=TensorLike", to=OPS)
export("framework.tensor", "is_tensor", to="tf python.framework.tensor_util")
export("framework.tensor_spec", "TensorSpec", to="tf python.framework.tensor_spec")
export("framework.tensor_spec", "BoundedTensorSpec", to="python.framework.tensor_spec")
export("framework.indexed_slices", "IndexedSlices", to=f"tf {OPS} python.framework.indexed_slices")
export("framework.indexed_slices", "IndexedSlicesValue", to=f"{OPS} python.framework.indexed_slices")
export("framework.sparse_tensor", "SparseTensor", to="tf sparse python.framework.sparse_tensor")
export(
    "framework.sparse_tensor",
    "SparseTensorValue convert_to_tensor_or_sparse_tensor",
    to="tf python.framework.sparse_tensor",
    api=1,
)
export("framework.sparse_tensor", "is_sparse", to="python.framework.sparse_tensor")

export("framework.scopes", "control_dependencies init_scope", to=f"tf {OPS}")
export(
    "framework.scopes",
    """name_scope op_scope device colocate_with container add_to_collection add_to_collections get_collection
    get_collection_ref enable_eager_execution disable_eager_execution""",
    to=f"tf {OPS}",
    api=1,
)
export(
    "framework.scopes",
    """get_name_scope name_from_scope_name get_all_collection_keys executing_eagerly_outside_functions
    inside_function""",
    to=OPS,
)
export("framework.context", "get_default_session", to=f"tf {OPS}", api=1)
export("framework.context", "executing_eagerly", to="tf python.eager.context")
export(
    "framework.context",
    "eager_mode graph_mode in_graph_mode in_eager_mode=executing_eagerly GRAPH_MODE EAGER_MODE",
    to="python.eager.context",
)

export("framework.conversion", "constant=constant_v1", to="tf", api=1)
export("framework.conversion", "constant=constant_v2 constant_v1", to="python.framework.constant_op")
export("framework.conversion", "register_tensor_conversion_function", to=f"tf {OPS}")
export(
    "framework.conversion",
    "convert_to_tensor convert_to_tensor_or_indexed_slices=convert_to_tensor_or_composite",
    to=f"tf {OPS}",
    api=1,
)
export(
    "framework.conversion",
    """internal_convert_to_tensor=convert convert_n_to_tensor convert_to_tensor_or_composite
    convert_n_to_tensor_or_composite
    convert_n_to_tensor_or_indexed_slices=convert_n_to_tensor_or_composite""",
    to=OPS,
)
export("framework.static_values", "get_static_value=constant_value", to="tf")
export("framework.static_values", "constant_value constant_value_as_shape", to="python.framework.tensor_util")

export("framework.registry", "RegisterGradient no_gradient=NotDifferentiable", to=f"tf {OPS}")
export("framework.registry", "NotDifferentiable NoGradient=NotDifferentiable", to=f"tf {OPS}", api=1)
export("framework.registry", "get_gradient_function", to=OPS)

export("runtime.session", "Session InteractiveSession", to="tf python.client.session", api=1)
export("runtime.session", "BaseSession SessionInterface", to="python.client.session")
export("builders.control.branches", "_as_indexed_slices=as_indexed_slices", to="python.ops.math_ops")
export("runtime.fetches", "register_session_run_conversion_functions", to="python.client.session")

export(
    "builders.array.in_place",
    "inplace_update inplace_add inplace_sub empty empty_like",
    to="python.ops.inplace_ops",
)
computed("raw_ops python.ops.gen_*_ops", "builders.raw_ops:members")
# A hand-written module also holds the generated ops of its family.
for _family in "array control_flow data_flow io linalg logging math parsing random sparse string".split():
    computed(f"python.ops.{_family}_ops", "builders.raw_ops:members")
    computed(f"python.ops.{_family}_ops.gen_{_family}_ops", "builders.raw_ops:members")
