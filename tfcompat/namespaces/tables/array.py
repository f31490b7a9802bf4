"""Shapes, slices, joins and gathers; assertions, printing and calls to Python."""

from tfcompat.namespaces.table import export, export_all

_ARRAY = "builders.array"
_SCATTERS = """tensor_scatter_nd_add=tensor_scatter_add tensor_scatter_nd_sub=tensor_scatter_sub
    tensor_scatter_nd_update=tensor_scatter_update"""
_MANIP = "batch_to_space_nd gather_nd reshape reverse roll scatter_nd space_to_batch_nd tile"

export(
    _ARRAY,
    f"""bitcast broadcast_dynamic_shape broadcast_static_shape broadcast_to concat dynamic_partition
    dynamic_stitch ensure_shape extract_volume_patches fill gather_nd guarantee_const identity identity_n
    meshgrid newaxis one_hot ones parallel_stack rank repeat required_space_to_batch_paddings reshape reverse
    roll scatter_nd searchsorted sequence_mask shape_n slice space_to_batch_nd split stack stop_gradient
    strided_slice tile unique unique_with_counts unravel_index unstack zeros {_SCATTERS}""",
    to="tf",
)
export(
    _ARRAY,
    """batch_gather batch_to_space batch_to_space_nd boolean_mask depth_to_space diag diag_part expand_dims
    extract_image_patches gather invert_permutation matrix_band_part matrix_diag matrix_diag_part
    matrix_set_diag matrix_transpose ones_like pad placeholder placeholder_with_default reverse_sequence
    reverse_v2=reverse setdiff1d shape size space_to_batch space_to_depth sparse_mask squeeze
    tensor_scatter_add tensor_scatter_sub tensor_scatter_update transpose where where_v2 zeros_like""",
    to="tf",
    api=1,
)
export(_ARRAY, "listdiff pack select unpack", to="tf", api=1)  # Names from before TensorFlow 1.0.
export(_ARRAY, _MANIP, to="manip", api=1)
export(_ARRAY, "band_part=matrix_band_part matrix_transpose tensor_diag=diag", to="linalg")
export(_ARRAY, "tensor_diag_part=diag_part", to="linalg")
export(
    _ARRAY,
    "diag=matrix_diag diag_part=matrix_diag_part set_diag=matrix_set_diag transpose=matrix_transpose",
    to="linalg",
    api=1,
)
export(_ARRAY, "depth_to_space space_to_batch space_to_depth", to="nn", api=1)
export(_ARRAY, "extract_image_patches", to="image", api=1)
export(_ARRAY, "extract_patches=extract_image_patches_v2", to="image")
export(_ARRAY, "invert_permutation", to="math")
export(_ARRAY, "mask=sparse_mask", to="sparse")
export_all(_ARRAY, to="python.ops.array_ops")
export(_ARRAY, f"reverse_v2=reverse {_SCATTERS}", to="python.ops.array_ops")
export("framework.conversion", "constant=constant_v2", to="python.ops.array_ops")
export(_ARRAY, "roll", to="python.ops.manip_ops")
export(_ARRAY, "dynamic_partition dynamic_stitch parallel_dynamic_stitch", to="python.ops.data_flow_ops")

export(
    "builders.checks",
    """assert_equal assert_greater assert_greater_equal assert_less assert_less_equal assert_near
    assert_negative assert_non_negative assert_non_positive assert_none_equal assert_positive""",
    to="tf debugging python.ops.check_ops",
    api=1,
)
export(
    "builders.shape_checks",
    "assert_integer assert_rank assert_rank_at_least assert_rank_in assert_scalar assert_type",
    to="tf debugging python.ops.check_ops",
    api=1,
)
export("builders.shape_checks", "assert_shapes", to="debugging python.ops.check_ops", api=1)
for _places, _api in {"tf": 1, "debugging python.ops.check_ops": None}.items():
    export("builders.shape_checks", "assert_proper_iterable assert_same_float_dtype", to=_places, api=_api)
    export("builders.checks", "is_numeric_tensor", to=_places, api=_api)
export("builders.shape_checks", "assert_same_float_dtype assert_scalar", to="contrib.framework", api=1)
export("builders.checks", "is_non_decreasing is_strictly_increasing", to="math python.ops.check_ops")
export("builders.checks", "is_non_decreasing is_strictly_increasing", to="tf debugging", api=1)
export(_ARRAY, "ensure_shape", to="python.ops.check_ops")
export("builders.checks", "Assert", to="tf debugging python.ops.control_flow_ops")
export("builders.checks", "check_numerics", to="debugging python.ops.array_ops")
export("builders.checks", "check_numerics", to="tf", api=1)
export(
    "builders.checks", "add_check_numerics_ops verify_tensor_all_finite", to="tf python.ops.numerics", api=1
)
export("builders.checks", "assert_all_finite=verify_tensor_all_finite", to="debugging", api=1)

export("builders.printing", "Print", to="tf python.ops.logging_ops", api=1)
export("builders.printing", "print=print_v2", to="tf")
export("builders.printing", "print_v2", to="python.ops.logging_ops")
export("builders.python_calls", "py_func", to="tf python.ops.script_ops", api=1)
export("builders.python_calls", "numpy_function", to="tf python.ops.script_ops")
