"""Dtypes, shapes, errors, nested structures, device names and the helpers of `tf.compat`."""

from tfcompat.namespaces.table import alias, export, export_all

export(
    "framework.dtypes",
    """DType as_dtype bfloat16 bool complex64 complex128 double float16 float32 float64 half int8 int16 int32
    int64 qint8 qint16 qint32 quint8 quint16 resource string uint8 uint16 uint32 uint64 variant""",
    to="tf dtypes",
)
export("framework.dtypes", "QUANTIZED_DTYPES", to="dtypes")
export("framework.dtypes", "QUANTIZED_DTYPES", to="tf", api=1)
export_all("framework.dtypes", to="python.framework.dtypes")

export("framework.shapes", "TensorShape", to="tf")
export("framework.shapes", "dimension_at_index dimension_value", to="compat")
export(
    "framework.shapes",
    "Dimension dimension_at_index dimension_value disable_v2_tensorshape enable_v2_tensorshape",
    to="tf",
    api=1,
)
export_all("framework.shapes", to="python.framework.tensor_shape")

export_all("framework.errors", to="errors python.framework.errors python.framework.errors_impl")
export("framework.errors", "_make_specific_exception", to="python.framework.errors_impl")
export("framework.errors", "OpError", to="tf", api=1)

export("framework.nest", "assert_same_structure flatten is_nested map_structure pack_sequence_as", to="nest")
export_all("framework.nest", to="python.util.nest")
export(
    "framework.nest",
    """_is_attrs=is_attrs _is_mapping=is_mapping _is_namedtuple=is_namedtuple _pack_sequence_as
    _same_namedtuples=same_namedtuples _sequence_like=sequence_like _sorted _yield_sorted_items
    _yield_value""",
    to="python.util.nest",
)
alias("contrib.framework.nest", "python.util.nest", api=1)

export("framework.composite", "TypeSpec type_spec_from_value", to="tf python.framework.type_spec")
export(
    "framework.composite",
    "BatchableTypeSpec _type_spec_from_value register_type_spec_from_value_converter",
    to="python.framework.type_spec",
)
export(
    "framework.composite",
    "CompositeTensor replace_composites_with_components",
    to="python.framework.composite_tensor",
)

export("framework.devices", "DeviceSpec", to="tf", api=1)
export("framework.devices", "DeviceSpec=DeviceSpecV2", to="tf", api=2)
export("framework.devices", "DeviceSpecV1=DeviceSpec DeviceSpecV2", to="python.framework.device_spec")
export(
    "framework.devices",
    "DeviceSpec MergeDevice canonical_name check_valid is_device_spec merge_device",
    to="python.framework.device",
)

export(
    "framework.text",
    """as_bytes as_str as_str_any as_text bytes_or_text_types complex_types integral_types path_to_str
    real_types""",
    to="compat python.util.compat",
)
export("framework.text", "collections_abc path_to_bytes", to="python.util.compat")
export("framework.text", "forward_compatibility_horizon forward_compatible", to="compat python.compat.compat")
