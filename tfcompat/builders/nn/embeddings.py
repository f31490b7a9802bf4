"""Looks up rows of a table, which may be split into shards, and combines bags of them."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, math, state
from tfcompat.framework import dtypes, specs
from tfcompat.framework.conversion import constant, convert_to_tensor
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.scopes import colocate_with, name_scope
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.sparse_tensor import SparseTensor

_SEGMENT_OPS = {"sum": "SparseSegmentSum", "mean": "SparseSegmentMean", "sqrtn": "SparseSegmentSqrtN"}


def _shards(params: Any) -> list[Any]:
    if params is None or (isinstance(params, list | tuple) and not params):
        raise ValueError("Need at least one param")
    return list(params) if isinstance(params, list | state.PartitionedVariable) else [params]


def _clipped(rows: Any, ids: Any, max_norm: Any) -> Any:
    if max_norm is None:
        return rows
    first, last = ids.shape.ndims, rows.shape.ndims
    if first is None or last is None:
        return math.clip_by_norm(rows, max_norm, math.range(array.rank(ids), array.rank(rows)))
    return math.clip_by_norm(rows, max_norm, list(range(first, last)))


def _row_count(shards: list[Any], dtype: dtypes.DType) -> Any:
    counts = [shard.shape.with_rank_at_least(1)[:1].num_elements() for shard in shards]
    if None not in counts:
        return constant(sum(counts), dtype)
    counts = [array.shape(shard)[0] if count is None else count for shard, count in zip(shards, counts)]
    return math.reduce_sum(math.cast(array.stack(counts), dtype))


def _locate(shards: list[Any], ids: Any, strategy: str) -> tuple[Any, Any]:
    """The shard of each id, and its row there."""
    if strategy == "mod":
        return ids % len(shards), ids // len(shards)
    if strategy != "div":
        raise ValueError(f"Unrecognized partition strategy: {strategy}")
    # The first `longer` shards hold one row more than the others.
    total = _row_count(shards, ids.dtype)
    size, longer = total // len(shards), total % len(shards)
    shard = math.maximum(ids // (size + 1), (ids - longer) // size)
    return shard, array.where(shard < longer, ids % (size + 1), (ids - longer) % size)


def _lookup_in_shards(shards: list[Any], ids: Any, strategy: str, scope: str) -> Any:
    flat = array.reshape(ids, [-1])
    places = math.range(array.size(flat))
    owners, rows = _locate(shards, flat, strategy)
    owners = math.cast(owners, dtypes.int32)
    rows, places = (array.dynamic_partition(values, owners, len(shards)) for values in (rows, places))
    parts = []
    for shard, wanted in zip(shards, rows):
        with colocate_with(shard):
            parts.append(array.gather(shard, wanted))
    found = array.parallel_dynamic_stitch(places, parts, name=scope)
    row_shape = TensorShape(None)
    for shard in shards:
        row_shape = row_shape.merge_with(shard.shape[1:])
    row_sizes = row_shape if row_shape.is_fully_defined() else array.shape(found)[1:]
    result = array.reshape(found, array.concat([array.shape(ids), row_sizes], 0))
    result.set_shape(ids.shape.concatenate(row_shape))
    return result


def embedding_lookup(
    params: Any,
    ids: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    validate_indices: bool = True,
    max_norm: Any = None,
) -> Any:
    """`params` is a table, a list of shards or a partitioned variable. Ids are always validated."""
    shards = _shards(params)
    with name_scope(name, "embedding_lookup", [*shards, ids]) as scope:
        # A resource variable gathers its own rows, without being read whole.
        shards = [
            shard if state.is_resource_variable(shard) else convert_to_tensor(shard, name=f"params_{number}")
            for number, shard in enumerate(shards)
        ]
        ids = convert_to_tensor(ids, name="ids")
        if len(shards) > 1:
            return _clipped(_lookup_in_shards(shards, ids, partition_strategy, scope), ids, max_norm)
        with colocate_with(shards[0]):
            rows = _clipped(array.gather(shards[0], ids, name=scope), ids, max_norm)
        return array.identity(rows)


def _weighted_bags(rows: Any, weights: Any, bags: Any, combiner: str, scope: str) -> Any:
    weights = math.cast(weights, rows.dtype)
    trailing = array.fill(array.expand_dims(array.rank(rows) - 1, 0), 1)
    shaped = array.reshape(weights, array.concat([array.shape(weights), trailing], 0))
    if rows.sizes is not None:
        shaped.set_shape(weights.shape.concatenate([1] * (len(rows.sizes) - 1)))
    if combiner == "sum":
        return math.segment_sum(rows * shaped, bags, name=scope)
    totals = math.segment_sum(rows * shaped, bags)
    if combiner == "mean":
        return raw.RealDiv(totals, math.segment_sum(shaped, bags), name=scope)
    return raw.RealDiv(totals, math.sqrt(math.segment_sum(math.pow(shaped, 2), bags)), name=scope)


def embedding_lookup_sparse(
    params: Any,
    sp_ids: Any,
    sp_weights: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    combiner: str | None = None,
    max_norm: Any = None,
) -> Any:
    """Combines the rows named in each row of `sp_ids`. The combiner is "mean" unless given."""
    combiner, shards = "mean" if combiner is None else combiner, _shards(params)
    if combiner not in _SEGMENT_OPS:
        raise ValueError(f"combiner must be one of 'mean', 'sqrtn' or 'sum', got {combiner!r}")
    if not isinstance(sp_ids, SparseTensor):
        raise TypeError("sp_ids must be SparseTensor")
    if sp_weights is not None:
        if not isinstance(sp_weights, SparseTensor):
            raise TypeError("sp_weights must be either None or SparseTensor")
        for part in ("values", "indices", "dense_shape"):
            getattr(sp_ids, part).shape.assert_is_compatible_with(getattr(sp_weights, part).shape)
    with name_scope(name, "embedding_lookup_sparse", [*shards, sp_ids]) as scope:
        bags = math.cast(sp_ids.indices[:, 0], dtypes.int32)
        ids, places = raw.Unique(sp_ids.values)
        rows = embedding_lookup(shards, ids, partition_strategy, max_norm=max_norm)
        if rows.dtype in (dtypes.float16, dtypes.bfloat16):
            rows = math.cast(rows, dtypes.float32)
        if sp_weights is None:
            return emit(_SEGMENT_OPS[combiner], rows, places, bags, name=scope)
        return _weighted_bags(array.gather(rows, places), sp_weights.values, bags, combiner, scope)


def safe_embedding_lookup_sparse(
    embedding_weights: Any,
    sparse_ids: Any,
    sparse_weights: Any = None,
    combiner: str | None = "mean",
    default_id: Any = None,
    name: str | None = None,
    partition_strategy: str = "div",
    max_norm: Any = None,
) -> Any:
    """Negative ids are dropped, and an empty bag gives the row of `default_id`, or else zeros."""
    dtype = None if sparse_weights is None else sparse_weights.dtype
    shards = [
        shard
        if state.is_resource_variable(shard) and dtype in (None, shard.dtype)
        else convert_to_tensor(shard, dtype)
        for shard in _shards(embedding_weights)
    ]
    with name_scope(name, "embedding_lookup", [*shards, sparse_ids, sparse_weights]) as scope:
        shape, ids = sparse_ids.dense_shape, sparse_ids.values
        known_rank = specs.size(shape.sizes)
        last = (array.size(shape) if known_rank is None else known_rank) - 1
        as_matrix = [math.reduce_prod(array.slice(shape, [0], [last])), array.gather(shape, last)]
        indices, matrix_shape = raw.SparseReshape(sparse_ids.indices, shape, as_matrix)

        is_valid = ids >= 0
        if sparse_weights is not None and combiner != "sum":
            is_valid = math.logical_and(is_valid, sparse_weights.values > 0)
        kept = array.reshape(array.where(is_valid), [-1])
        indices = array.gather(indices, kept)

        def filled(values: Any, default: Any) -> tuple[SparseTensor, Any]:
            result = raw.SparseFillEmptyRows(indices, array.gather(values, kept), matrix_shape, default)
            return SparseTensor(result[0], result[1], matrix_shape), result[2]

        full_ids, is_empty = filled(ids, 0 if default_id is None else default_id)
        weights = None if sparse_weights is None else filled(sparse_weights.values, 1.0)[0]
        inner_name = None if default_id is None else scope
        bags = embedding_lookup_sparse(
            shards, full_ids, weights, partition_strategy, inner_name, combiner, max_norm
        )
        if default_id is None:
            bags = array.where(is_empty, array.zeros_like(bags), bags, name=scope)

        leading = array.slice(math.cast(shape, dtypes.int32), [0], [last])
        result = array.reshape(bags, array.concat([leading, array.shape(bags)[1:]], 0))
        if known_rank is not None:
            result.set_shape(TensorShape([None] * last).concatenate(bags.shape[1:]))
        return result
