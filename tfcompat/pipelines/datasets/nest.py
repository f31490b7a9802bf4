"""The structures of dataset elements: tuples and dicts. A list is a value, since it may become a tensor."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from tfcompat.framework import nest as general
from tfcompat.framework.sparse_tensor import SparseTensorValue
from tfcompat.framework.tensor_spec import TensorSpec


def is_sequence(o: Any) -> bool:
    if type(o) is tuple or type(o) is TensorSpec:  # Asked for each batch, and abstract classes answer slowly.
        return type(o) is tuple
    return isinstance(o, Mapping | Sequence) and not isinstance(o, list | str | bytes | SparseTensorValue)


def _children(value: Any) -> list[Any]:
    if not isinstance(value, Mapping):
        return list(value)
    try:
        return [value[key] for key in sorted(value)]
    except TypeError:
        raise TypeError("nest only supports dicts with sortable keys.") from None


def flatten(nested: Any) -> list[Any]:
    return (
        [leaf for child in _children(nested) for leaf in flatten(child)] if is_sequence(nested) else [nested]
    )


def _rebuild(structure: Any, leaves: Iterator[Any]) -> Any:
    if not is_sequence(structure):
        return next(leaves)
    return general.sequence_like(structure, [_rebuild(child, leaves) for child in _children(structure)])


def pack_sequence_as(structure: Any, flat_sequence: Any) -> Any:
    if not (is_sequence(flat_sequence) or isinstance(flat_sequence, list)):
        raise TypeError("flat_sequence must be a sequence")
    if (count := len(flatten(structure))) != len(flat_sequence):
        raise ValueError(
            f"Could not pack sequence. Structure had {count} elements, but flat_sequence had"
            f" {len(flat_sequence)} elements. Structure: {structure}, flat_sequence: {flat_sequence}."
        )
    return _rebuild(structure, iter(flat_sequence))


def _outline(structure: Any) -> Any:
    return pack_sequence_as(structure, [None] * len(flatten(structure)))


def assert_same_structure(nest1: Any, nest2: Any, check_types: bool = True) -> None:
    general.assert_same_structure(_outline(nest1), _outline(nest2), check_types)


def map_structure(func: Callable[..., Any], *structure: Any, **check_types_dict: Any) -> Any:
    if not callable(func):
        raise TypeError(f"func must be callable, got: {func}")
    if not structure:
        raise ValueError("Must provide at least one structure")
    if set(check_types_dict) - {"check_types"}:
        raise ValueError("Only valid keyword argument is check_types")
    for other in structure[1:]:
        assert_same_structure(structure[0], other, **check_types_dict)
    return pack_sequence_as(structure[0], list(map(func, *map(flatten, structure))))


def assert_shallow_structure(shallow_tree: Any, input_tree: Any, check_types: bool = True) -> None:
    if not is_sequence(shallow_tree):
        return
    if not is_sequence(input_tree):
        raise TypeError(
            f"If shallow structure is a sequence, input must also be a sequence."
            f" Input has type: {type(input_tree)}."
        )
    problem = "The two structures don't have the same"
    if check_types and not isinstance(input_tree, type(shallow_tree)):
        raise TypeError(
            f"{problem} sequence type: {type(input_tree)} stands in place of {type(shallow_tree)}."
        )
    if len(input_tree) != len(shallow_tree):
        raise ValueError(
            f"{problem} sequence length: got {len(input_tree)} items in place of {len(shallow_tree)}."
        )
    if check_types and isinstance(shallow_tree, Mapping) and set(input_tree) != set(shallow_tree):
        raise ValueError(f"{problem} keys: got {list(input_tree)} in place of {list(shallow_tree)}.")
    for pair in zip(_children(shallow_tree), _children(input_tree), strict=True):
        assert_shallow_structure(*pair, check_types=check_types)


def _cut_at(shallow: Any, value: Any) -> list[Any]:
    if not is_sequence(shallow):
        return [value]
    return [x for pair in zip(_children(shallow), _children(value), strict=True) for x in _cut_at(*pair)]


def flatten_up_to(shallow_tree: Any, input_tree: Any) -> list[Any]:
    assert_shallow_structure(shallow_tree, input_tree)
    return _cut_at(shallow_tree, input_tree)


def map_structure_up_to(shallow_tree: Any, func: Callable[..., Any], *inputs: Any) -> Any:
    if not inputs:
        raise ValueError("Cannot map over no sequences")
    return pack_sequence_as(shallow_tree, list(map(func, *[flatten_up_to(shallow_tree, x) for x in inputs])))
