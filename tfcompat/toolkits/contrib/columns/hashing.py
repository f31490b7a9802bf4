"""Crosses and embeddings that go by the hash of a feature."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math, nn, sparse, state
from tfcompat.builders.math import elementwise
from tfcompat.builders.sparse.arithmetic import crossed
from tfcompat.framework import dtypes, scopes
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.sparse_tensor import SparseTensor


def bucketize(input_tensor: Any, boundaries: Any, name: str | None = None) -> Any:
    return elementwise.bucketize(input_tensor, [float(edge) for edge in boundaries], name=name)


def sparse_feature_cross(
    inputs: Any,
    hashed_output: bool = False,
    num_buckets: int = 0,
    name: str | None = None,
    hash_key: int | None = None,
) -> SparseTensor:
    """Without a `hash_key` it uses an older hash than tf.sparse.cross_hashed."""
    if not hashed_output:
        return sparse.sparse_cross(inputs, name)
    if hash_key:
        return sparse.sparse_cross_hashed(inputs, num_buckets, hash_key, name)
    return crossed("SparseFeatureCross", inputs, name, hashed_output=True, num_buckets=num_buckets)


def scattered_embedding_lookup(
    params: Any, values: Any, dimension: int, name: str | None = None, hash_key: int | None = None
) -> Any:
    """Each component of each value's embedding is an entry of `params` of its own."""
    if dimension is None or dimension <= 0:
        raise ValueError(f"Dimension must be >0. Given is {dimension}")
    parts = list(params) if isinstance(params, list | state.PartitionedVariable) else [params]
    with scopes.name_scope(name, "scattered_embedding_lookup", [*parts, values]):
        values = convert_to_tensor(values)
        sizes = {convert_to_tensor(part).shape.with_rank(1).num_elements() for part in parts}
        size = sum(convert_to_tensor(part).shape.num_elements() for part in parts)
        if max(sizes) - min(sizes) > 1:
            raise ValueError(
                f"The parts of params must be of equal size, to within 1, but have sizes {sizes}."
            )
        column = array.reshape(values, [-1, 1])
        components = array.tile(constant([list(range(dimension))], dtypes.int64), [array.shape(column)[0], 1])
        ids = sparse_feature_cross([components, column], True, size, hash_key=hash_key).values
        found = nn.embedding_lookup(parts, ids, partition_strategy="div")
        found = array.reshape(found, array.concat([array.shape(values), [dimension]], 0))
        found.set_shape(values.shape.concatenate([dimension]))
        return found


def scattered_embedding_lookup_sparse(
    params: Any,
    sparse_values: Any,
    dimension: int,
    combiner: str | None = None,
    default_value: Any = None,
    name: str | None = None,
    hash_key: int | None = None,
) -> Any:
    combiners = {
        "sum": math.sparse_segment_sum,
        "mean": math.sparse_segment_mean,
        "sqrtn": math.sparse_segment_sqrt_n,
    }
    if not isinstance(sparse_values, SparseTensor):
        raise TypeError("sparse_values must be SparseTensor")
    if (combiner or "mean") not in combiners:
        raise ValueError("Combiner must be one of 'mean', 'sqrtn' or 'sum'.")
    if default_value is None:
        # TensorFlow's stand-ins for an empty row, whose embeddings are trained like any other.
        default_value = "6ZxWzWOHxZ" if sparse_values.dtype == dtypes.string else 1288896567
    with scopes.name_scope(name, "scattered_embedding_lookup_sparse", [sparse_values]):
        filled, _ = sparse.sparse_fill_empty_rows(sparse_values, default_value)
        values, places = array.unique(filled.values)
        table = scattered_embedding_lookup(params, values, dimension, hash_key=hash_key)
        return combiners[combiner or "mean"](table, places, math.cast(filled.indices[:, 0], dtypes.int32))


def embedding_lookup_sparse_with_distributed_aggregation(
    params: Any,
    sp_ids: Any,
    sp_weights: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    combiner: str | None = None,
    max_norm: Any = None,
) -> Any:
    return nn.embedding_lookup_sparse(**locals())
