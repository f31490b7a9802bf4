"""Sets, which lie along the last axis of a dense or a sparse tensor."""

from __future__ import annotations

import collections
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.registry import no_gradient, op
from tfcompat.framework.specs import Shape, Size, Spec
from tfcompat.ops.sparse import entries

_ATTRS = "validate_indices: bool = True; T: signed|string|uint16|uint8"
_OPERATIONS: dict[str, Callable[[set[Any], set[Any]], set[Any]]] = {
    "a-b": set.difference,
    "b-a": lambda a, b: b - a,
    "intersection": set.intersection,
    "union": set.union,
}


class _Sets(NamedTuple):
    shape: list[int]
    members: collections.defaultdict[tuple[int, ...], set[Any]]


def _read(k: Call, parts: tuple[np.ndarray, ...], validate: bool) -> _Sets:
    """`parts` is one dense array or the three of a sparse tensor."""
    if len(parts) == 1:
        values, sizes = parts[0].ravel(), list(parts[0].shape)
        indices = np.argwhere(np.ones(sizes, bool))
    else:
        indices, values, sizes = parts[0], parts[1], parts[2].tolist()
        if validate:
            entries.check_bounds(k, indices, sizes)
            entries.check_order(k, indices)
    if len(sizes) < 2:
        k.fail(f"Invalid rank {len(sizes)}: sets need at least two dimensions")
    entries.check_bounds(k, indices[:, :-1], sizes[:-1])
    sets = _Sets(sizes[:-1], collections.defaultdict(set))
    for place, value in zip(indices[:, :-1].tolist(), values.tolist(), strict=True):
        sets.members[tuple(place)].add(value)
    return sets


@op(
    "SetSize",
    "set_indices: int64, set_values: T, set_shape: int64 -> size: int32",
    _ATTRS,
    shape=lambda *parts: _rank(parts) and None,
    on="host",
)
def _size(k: Call, *parts: np.ndarray, validate_indices: bool) -> Array:
    sets = _read(k, parts, validate_indices)
    sizes = np.zeros(sets.shape, np.int32)
    for place, members in sets.members.items():
        sizes[place] = len(members)
    return sizes


def _rank(parts: tuple[Spec, ...]) -> Size:
    rank = parts[0].rank if len(parts) == 1 else entries.count_and_rank(*parts)[1]
    specs.with_rank_at_least(specs.unknown(rank), 2, "a tensor of sets")
    return rank


def _register(name: str, first_is_sparse: bool, second_is_sparse: bool) -> None:
    cut = 3 if first_is_sparse else 1
    inputs = [
        f"{side}_indices: int64, {side}_values: T, {side}_shape: int64" if is_sparse else f"{side}: T"
        for side, is_sparse in (("set1", first_is_sparse), ("set2", second_is_sparse))
    ]

    def shapes(*parts: Spec) -> list[Shape]:
        if not second_is_sparse:
            specs.merge(*[side.shape and side.shape[:-1] for side in parts])
        return entries.parts_shapes(None, specs.merge_sizes(_rank(parts[:cut]), _rank(parts[cut:])))

    @op(
        name,
        f"{', '.join(inputs)} -> result_indices: int64, result_values: T, result_shape: int64",
        f"set_operation: {'|'.join(map(repr, _OPERATIONS))}; {_ATTRS}",
        shape=shapes,
        on="host",
    )
    def _kernel(k: Call, *parts: np.ndarray, set_operation: str, validate_indices: bool) -> list[Array]:
        a, b = _read(k, parts[:cut], validate_indices), _read(k, parts[cut:], validate_indices)
        if a.shape != b.shape:
            k.fail(f"Mismatched shapes {specs.show(a.shape)} vs {specs.show(b.shape)} before the last axis")
        rows, values = [], []
        for place in sorted({*a.members, *b.members}):
            members = sorted(_OPERATIONS[set_operation](a.members[place], b.members[place]))
            rows += [(*place, i) for i in range(len(members))]
            values += members
        indices = np.array(rows, np.int64).reshape(-1, len(a.shape) + 1)
        return [
            indices,
            np.array(values, k.dtype(1)),
            np.array([*a.shape, indices[:, -1].max(initial=-1) + 1]),
        ]

    no_gradient(name)


_register("DenseToDenseSetOperation", False, False)
_register("DenseToSparseSetOperation", False, True)
_register("SparseToSparseSetOperation", True, True)
no_gradient("SetSize")
