"""Strings and serialization, as TensorFlow 2 spells them."""

from __future__ import annotations

from tfcompat.builders import sparse, strings
from tfcompat.builders.v2.signatures import REQUIRED, resigned

length = resigned(strings.string_length, "input unit name")
reduce_join = resigned(strings.reduce_join, "inputs axis keepdims separator name", keepdims=False)
substr = resigned(strings.substr, "input pos len unit name")
to_hash_bucket = resigned(
    strings.string_to_hash_bucket, "input num_buckets name", input=REQUIRED, num_buckets=REQUIRED
)
to_number = resigned(strings.string_to_number, "input out_type name", input=REQUIRED)
serialize_sparse = resigned(sparse.serialize_sparse, "sp_input out_type name")
serialize_many_sparse = resigned(sparse.serialize_many_sparse, "sp_input out_type name")
