"""Sparse tensors and sets."""

from tfcompat.namespaces.table import export

_SPARSE, _HOME = "builders.sparse", "python.ops.sparse_ops"
# Each is tf.sparse.NAME, and in TensorFlow 1 also tf.sparse_NAME.
_BOTH_APIS = (
    "fill_empty_rows maximum minimum reorder reset_shape reshape retain slice softmax to_indicator transpose"
)
_FIRST_API = "add concat merge reduce_max reduce_max_sparse reduce_sum reduce_sum_sparse split"
for _names, _api in ((_BOTH_APIS, None), (_FIRST_API, 1)):
    for _name in _names.split():
        export(_SPARSE, f"{_name}=sparse_{_name}", to="sparse", api=_api)
        export(_SPARSE, f"sparse_{_name}", to=f"tf {_HOME}", api=1)

export(
    _SPARSE,
    "cross=sparse_cross cross_hashed=sparse_cross_hashed expand_dims=sparse_expand_dims eye=sparse_eye "
    "from_dense sparse_dense_matmul=sparse_tensor_dense_matmul to_dense=sparse_tensor_to_dense",
    to="sparse",
)
export(_SPARSE, "matmul=sparse_tensor_dense_matmul placeholder=sparse_placeholder", to="sparse", api=1)
export(_SPARSE, "sparse_placeholder", to="tf python.ops.array_ops", api=1)
export(_SPARSE, "sparse_tensor_dense_matmul sparse_tensor_to_dense sparse_to_dense", to=f"tf {_HOME}", api=1)
export(_SPARSE, "deserialize_many_sparse serialize_many_sparse serialize_sparse", to=f"tf io {_HOME}", api=1)
export(
    _SPARSE,
    "deserialize_sparse from_dense sparse_cross sparse_cross_hashed sparse_dense_cwise_add "
    "sparse_expand_dims sparse_eye _sparse_cross=sparse_cross _sparse_cross_hashed=sparse_cross_hashed "
    "_DEFAULT_HASH_KEY=DEFAULT_HASH_KEY _convert_to_sparse_tensor=as_sparse",
    to=_HOME,
)

for _name in ("difference", "intersection", "size", "union"):
    export("builders.sets", f"{_name}=set_{_name}", to="sets")
    export(
        "builders.sets", f"set_{_name}", to="sets python.ops.sets python.ops.sets_impl contrib.metrics", api=1
    )
