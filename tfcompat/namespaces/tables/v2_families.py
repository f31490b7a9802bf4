"""What TensorFlow 2 changed or added for strings, sparse tensors, images, math and linear algebra."""

import functools

from tfcompat.namespaces import table

export = functools.partial(table.export, api=2)

export("builders.v2.strings", "length reduce_join substr to_hash_bucket to_number", to="strings")
export("builders.v2.strings", "serialize_many_sparse serialize_sparse", to="io")
export("builders.sparse", "deserialize_many_sparse", to="io")
