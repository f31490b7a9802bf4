"""Ragged tensors."""

from tfcompat.namespaces.table import export

_RAGGED, _HOME = "builders.ragged", "python.ops.ragged"
export(_RAGGED, "RaggedTensor RaggedTensorSpec", to=f"tf {_HOME}.ragged_tensor")
export(_RAGGED, "convert_to_tensor_or_ragged_tensor is_ragged", to=f"{_HOME}.ragged_tensor")
for _names, _module in {
    "constant": "ragged_factory_ops",
    "range": "ragged_math_ops",
    "map_flat_values": "ragged_functional_ops",
    "boolean_mask stack_dynamic_partitions": "ragged_array_ops",
    "stack": "ragged_concat_ops",
    "row_splits_to_segment_ids segment_ids_to_row_splits": "segment_id_ops",
}.items():
    export(_RAGGED, _names, to=f"ragged {_HOME}.{_module}")
export(_RAGGED, "constant_value placeholder", to=f"ragged {_HOME}.ragged_factory_ops", api=1)
export(_RAGGED, "RaggedTensorValue", to=f"ragged {_HOME}.ragged_tensor_value", api=1)
export(_RAGGED, "RaggedTensorStructure=ragged_tensor_structure", to="data.experimental", api=1)
export("builders.ragged.joining", "concat", to=f"{_HOME}.ragged_concat_ops")
export(
    _RAGGED,
    """from_tensor=RaggedTensor.from_tensor to_tensor=RaggedTensor.to_tensor
    from_sparse=RaggedTensor.from_sparse to_sparse=RaggedTensor.to_sparse""",
    to=f"{_HOME}.ragged_conversion_ops",
)
export(_RAGGED, "ngrams", to=f"strings {_HOME}.ragged_string_ops")
