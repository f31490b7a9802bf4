"""Feature crosses: for each row, every way of taking one value from each input."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from tfcompat.formats.farmhash import fingerprint64, fingerprint_cat64
from tfcompat.formats.hashes import combine64
from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.backend import check_indices
from tfcompat.ops.sparse import entries


def _shapes(*_: list[Spec]) -> list[Shape]:
    return entries.parts_shapes(None, 2)


def _rows(k: Call, indices: np.ndarray, values: np.ndarray, shape: np.ndarray) -> list[list[Any]]:
    if shape.shape != (2,) or values.ndim != 1 or indices.shape != (len(values), 2):
        k.fail(f"a sparse input must be a matrix, but has indices of shape {specs.show(indices.shape)}")
    check_indices(k, indices[:, 0], int(shape[0]), "the row of indices")
    rows: list[list[Any]] = [[] for _ in range(shape[0])]
    for row, value in zip(indices[:, 0].tolist(), values.tolist(), strict=True):
        rows[row].append(value)
    return rows


def _as_number(value: int | bytes) -> int:
    return fingerprint64(value) if isinstance(value, bytes) else value % 2**64


def _old_mix(first: int, second: int) -> int:
    """The state is a signed number here, so its shift to the right brings in ones."""
    return combine64(first - (first >> 63 << 64), second)


def _as_text(value: int | bytes) -> bytes:
    return value if isinstance(value, bytes) else b"%d" % value


_SIGNATURE = (
    "indices: N*int64, values: sparse_types, shapes: N*int64, dense_inputs: dense_types"
    " -> output_indices: int64, output_values: out_type, output_shape: int64"
)
_ATTRS = (
    "N: int; hashed_output: bool; num_buckets: int; hash_key: int; sparse_types: list(type);"
    " dense_types: list(type); out_type: int64|string; internal_type: int64|string"
)


@op("SparseCross", _SIGNATURE, _ATTRS, shape=_shapes, on="host")
def _cross(
    k: Call,
    indices: list[Array],
    values: list[Array],
    shapes: list[Array],
    dense: list[Array],
    *,
    hashed_output: bool,
    num_buckets: int,
    hash_key: int,
) -> list[Array]:
    return _crossed(
        k, indices, values, shapes, dense, hashed_output, num_buckets, hash_key, fingerprint_cat64
    )


@op("SparseFeatureCross", _SIGNATURE, _ATTRS.replace(" hash_key: int;", ""), shape=_shapes, on="host")
def _old_cross(k: Call, *inputs: list[Array], hashed_output: bool, num_buckets: int) -> list[Array]:
    indices, values, shapes, dense = inputs
    return _crossed(k, indices, values, shapes, dense, hashed_output, num_buckets, 0xDECAFCAFFE, _old_mix)


def _crossed(
    k: Call,
    indices: list[Array],
    values: list[Array],
    shapes: list[Array],
    dense: list[Array],
    hashed_output: bool,
    num_buckets: int,
    hash_key: int,
    mix: Callable[[int, int], int],
    separator: bytes = b"_X_",
) -> list[Array]:
    if any(x.ndim != 2 for x in dense):
        k.fail(f"Dense inputs should be matrices, got shapes {[list(x.shape) for x in dense]}")
    columns = [_rows(k, *parts) for parts in zip(indices, values, shapes, strict=True)]
    columns += [x.tolist() for x in dense]
    if len(set(map(len, columns))) > 1:
        k.fail(f"Expected batch size to be the same for all inputs, got {list(map(len, columns))}")

    def hashed(features: tuple[int, ...]) -> int:
        return functools.reduce(mix, features, hash_key % 2**64) % (num_buckets or 2**63 - 1)

    convert, combine = (_as_number, hashed) if hashed_output else (_as_text, separator.join)
    places, crossed = [], []
    for row, features in enumerate(zip(*columns, strict=True)):
        for i, choice in enumerate(itertools.product(*[map(convert, options) for options in features])):
            places.append((row, i))
            crossed.append(combine(choice))  # type: ignore[arg-type]
    result = np.array(places, np.int64).reshape(-1, 2)
    shape = [len(columns[0]) if columns else 0, result[:, 1].max(initial=-1) + 1]
    return [result, np.array(crossed, k.dtype(1)), np.array(shape)]


@op(
    "SparseCrossV2",
    "indices: N*int64, values: sparse_types, shapes: N*int64, dense_inputs: dense_types, sep: string"
    " -> output_indices: int64, output_values: string, output_shape: int64",
    "N: int; sparse_types: list(type); dense_types: list(type)",
    shape=_shapes,
    on="host",
)
def _cross_v2(k: Call, *inputs: Any) -> list[Array]:
    indices, values, shapes, dense, separator = inputs
    return _crossed(k, indices, values, shapes, dense, False, 0, 0, fingerprint_cat64, separator.item())


no_gradient("SparseCross", "SparseCrossV2", "SparseFeatureCross")
