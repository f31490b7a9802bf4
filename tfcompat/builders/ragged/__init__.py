"""Ragged tensors, and the functions of `tf.ragged`."""

# ruff: noqa: F401

from tfcompat.builders.ragged import dispatching, indexing, joining
from tfcompat.builders.ragged.elementwise import map_flat_values
from tfcompat.builders.ragged.factories import constant, constant_value, placeholder, range
from tfcompat.builders.ragged.indexing import boolean_mask
from tfcompat.builders.ragged.joining import stack, stack_dynamic_partitions
from tfcompat.builders.ragged.mapping import map_rows
from tfcompat.builders.ragged.partitions import row_splits_to_segment_ids, segment_ids_to_row_splits
from tfcompat.builders.ragged.specs import RaggedTensorSpec, ragged_tensor_structure
from tfcompat.builders.ragged.strings import ngrams, per_string
from tfcompat.builders.ragged.tensor import RaggedTensor, convert_to_tensor_or_ragged_tensor, is_ragged
from tfcompat.builders.ragged.value import RaggedTensorValue
