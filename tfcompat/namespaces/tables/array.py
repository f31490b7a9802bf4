"""Shapes, slices, joins and gathers."""

from tfcompat.namespaces.table import export, export_all

export(
    "builders.array",
    """bitcast broadcast_dynamic_shape broadcast_static_shape broadcast_to concat dynamic_partition
    dynamic_stitch ensure_shape fill gather_nd guarantee_const identity identity_n newaxis one_hot ones
    parallel_stack rank reshape reverse roll scatter_nd sequence_mask shape_n slice split stack stop_gradient
    strided_slice tile unstack zeros tensor_scatter_nd_add=tensor_scatter_add
    tensor_scatter_nd_sub=tensor_scatter_sub tensor_scatter_nd_update=tensor_scatter_update""",
    to="tf",
)
export(
    "builders.array",
    """batch_gather boolean_mask expand_dims gather invert_permutation matrix_transpose ones_like pad placeholder
    placeholder_with_default reverse_sequence reverse_v2=reverse shape size squeeze tensor_scatter_add
    tensor_scatter_sub tensor_scatter_update transpose where where_v2 zeros_like pack unpack select""",
    to="tf",
    api=1,
)
export_all("builders.array", to="python.ops.array_ops")
export("builders.checks", "Assert", to="tf debugging python.ops.control_flow_ops")
