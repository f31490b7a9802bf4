"""ParseExample and ParseSingleExample."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfcompat.framework import protos, specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.parsing import columns
from tfcompat.ops.parsing.columns import Column


def parse_features(
    k: Call,
    maps: Sequence[Any],
    names: Sequence[bytes],
    sparse: tuple[Sequence[str], Sequence[Any]],
    dense: tuple[Sequence[str], Sequence[Any], Sequence[Shape], Sequence[Array]],
    batched: bool = True,
) -> list[Array]:
    """The outputs for `sparse` (keys, dtypes), then `dense` (keys, dtypes, shapes, defaults)."""
    if len(names) and len(names) != len(maps):
        k.fail(f"Expected len(names) == len(serialized), but got: {len(names)} vs. {len(maps)}")
    results = columns.by_part(
        [
            Column(k, key, dtype, [m.get(key) for m in maps], names).sparse(batched)
            for key, dtype in zip(*sparse)
        ]
    )
    for key, dtype, shape, default in zip(*dense):
        if not batched and (alone := columns.exact(maps[0].get(key), dtype, shape, default)) is not None:
            results.append(alone)
            continue
        array = Column(k, key, dtype, [m.get(key) for m in maps], names).dense(shape, default)
        results.append(array if batched else array[0, ...])
    return results


def _maps(k: Call, records: Sequence[bytes]) -> list[Any]:
    return [message.features.feature for message in columns.parse_messages(k, protos.Example, records)]


def parse_dense_rows(k: Call, serialized: Array, *defaults: Array) -> list[Array]:
    """A ParseSingleExample with only dense features, applied to a vector of records."""
    attrs = k.op.attrs
    dense = (attrs["dense_keys"], attrs["Tdense"], attrs["dense_shapes"], defaults)
    return parse_features(k, _maps(k, serialized.tolist()), (), ((), ()), dense)


def _batch_shapes(
    serialized: Spec, names: Spec, *_: Any, sparse_types: Any, Tdense: Any, dense_shapes: Any
) -> list[Shape]:
    columns.check_types(sparse_types, Tdense)
    batch = specs.with_rank(serialized.shape, 1, "serialized")
    specs.with_rank(names.shape, 1, "names")
    return columns.sparse_shapes(len(sparse_types), 2) + columns.dense_shapes(
        batch, dense_shapes, len(Tdense)
    )


@op(
    "ParseExample",
    "serialized: string, names: string, sparse_keys: Nsparse*string, dense_keys: Ndense*string,"
    " dense_defaults: Tdense -> sparse_indices: Nsparse*int64, sparse_values: sparse_types,"
    " sparse_shapes: Nsparse*int64, dense_values: Tdense",
    "Nsparse: int; Ndense: int; sparse_types: list(type); Tdense: list(type); dense_shapes: list(shape)",
    shape=_batch_shapes,
    on="host",
)
def _parse_example(
    k: Call,
    serialized: Array,
    names: Array,
    sparse_keys: list[Array],
    dense_keys: list[Array],
    defaults: list[Array],
    *,
    sparse_types: Any,
    Tdense: Any,
    dense_shapes: Any,
) -> list[Array]:
    sparse = (columns.texts(sparse_keys), sparse_types)
    dense = (columns.texts(dense_keys), Tdense, dense_shapes, defaults)
    return parse_features(k, _maps(k, serialized.tolist()), names, sparse, dense)


def _single_shapes(
    serialized: Spec, _: Any, *, sparse_types: Any, Tdense: Any, dense_shapes: Any
) -> list[Shape]:
    columns.check_types(sparse_types, Tdense)
    specs.with_rank(serialized.shape, 0, "serialized")
    return columns.sparse_shapes(len(sparse_types), 1) + columns.dense_shapes((), dense_shapes, len(Tdense))


@op(
    "ParseSingleExample",
    "serialized: string, dense_defaults: Tdense -> sparse_indices: num_sparse*int64,"
    " sparse_values: sparse_types, sparse_shapes: num_sparse*int64, dense_values: Tdense",
    "num_sparse: int; sparse_keys: list(string); dense_keys: list(string); sparse_types: list(type);"
    " Tdense: list(type); dense_shapes: list(shape)",
    shape=_single_shapes,
    on="host",
)
def _parse_single_example(
    k: Call,
    serialized: Array,
    defaults: list[Array],
    *,
    sparse_keys: Any,
    dense_keys: Any,
    sparse_types: Any,
    Tdense: Any,
    dense_shapes: Any,
) -> list[Array]:
    sparse, dense = (sparse_keys, sparse_types), (dense_keys, Tdense, dense_shapes, defaults)
    return parse_features(k, _maps(k, [serialized.item()]), (), sparse, dense, batched=False)


no_gradient("ParseExample", "ParseSingleExample")
