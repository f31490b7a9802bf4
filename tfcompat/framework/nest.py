"""Nested structures: sequences, mappings (in the order of their sorted keys) and attrs classes."""

from __future__ import annotations

import collections
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView, MutableMapping, Sequence
from typing import Any

from tfcompat.framework.composite import CompositeTensor, TypeSpec

Path = tuple[Any, ...]

# Kinds up to _ATTRS are always structures; the last two only under `expand_composites`.
_LEAF, _SEQUENCE, _MAPPING, _VIEW, _ATTRS, _COMPOSITE, _SPEC = range(7)


@functools.lru_cache(maxsize=4096)
def _class_kind(cls: type) -> int:
    if issubclass(cls, (str, bytes)):
        return _LEAF
    if issubclass(cls, CompositeTensor):
        return _COMPOSITE
    if issubclass(cls, TypeSpec):
        return _SPEC
    if issubclass(cls, Mapping):
        return _MAPPING
    if issubclass(cls, MappingView):
        return _VIEW
    if hasattr(cls, "__attrs_attrs__"):
        return _ATTRS
    return _SEQUENCE if issubclass(cls, Sequence) else _LEAF


def _kind(value: Any, expand: bool = False) -> int:
    # __class__ rather than type(), so that proxies count as what they wrap.
    kind = _class_kind(value.__class__)
    if kind < _COMPOSITE:
        return kind
    # A TensorSpec is its own only component.
    if not expand or (kind == _SPEC and value._component_specs is value):
        return _LEAF
    return kind


def is_nested(seq: Any) -> bool:
    return _kind(seq) != _LEAF


def is_nested_or_composite(seq: Any) -> bool:
    return _kind(seq, True) != _LEAF


def is_mapping(obj: Any) -> bool:
    return _kind(obj) == _MAPPING


def is_attrs(obj: Any) -> bool:
    return _kind(obj) == _ATTRS


def is_namedtuple(instance: Any, strict: bool = False) -> bool:
    """With `strict`, only tuples count, not other classes that have `_fields`."""
    fields = getattr(instance, "_fields", None)
    if not isinstance(fields, Sequence) or (strict and not isinstance(instance, tuple)):
        return False
    return all(isinstance(field, str) for field in fields)


def same_namedtuples(first: Any, second: Any) -> bool:
    return type(first).__name__ == type(second).__name__ and first._fields == second._fields


is_sequence = is_nested
is_sequence_or_composite = is_nested_or_composite


def _sorted(mapping: Any) -> list[Any]:
    try:
        return sorted(mapping)
    except TypeError as error:
        raise TypeError(f"nest only supports dicts with sortable keys: {error}") from None


def _spec_of(value: Any) -> Any:
    return value if isinstance(value, TypeSpec) else value._type_spec


def _children(value: Any, kind: int) -> Iterable[Any]:
    if kind in (_SEQUENCE, _VIEW):
        return value
    if kind == _MAPPING:
        return [value[key] for key in _sorted(value)]
    if kind == _ATTRS:
        return [getattr(value, field.name) for field in value.__attrs_attrs__]
    return [value._component_specs if kind == _SPEC else value._type_spec._to_components(value)]


def _items(value: Any, kind: int) -> Iterable[tuple[Any, Any]]:
    """Each child with its step in a path."""
    if kind == _MAPPING:
        keys = _sorted(value)
    elif kind == _ATTRS:
        keys = [field.name for field in value.__attrs_attrs__]
    elif kind >= _COMPOSITE:
        keys = [_spec_of(value).value_type.__name__]
    elif is_namedtuple(value):
        keys = value._fields
    else:
        return enumerate(value)
    return zip(keys, _children(value, kind), strict=True)


def _yield_value(iterable: Any) -> Iterator[Any]:
    return iter(_children(iterable, _kind(iterable, True)))


def _yield_sorted_items(iterable: Any) -> Iterator[tuple[Any, Any]]:
    return iter(_items(iterable, _kind(iterable, True)))


def sequence_like(instance: Any, args: Any) -> Any:
    """A structure of `instance`'s class whose children, in flattening order, are `args`."""
    cls = type(instance)
    if cls is list or cls is tuple:
        return cls(args)
    kind = _kind(instance, True)
    if kind == _MAPPING:
        values = dict(zip(_sorted(instance), args, strict=True))
        ordered = [(key, values[key]) for key in instance]
        if isinstance(instance, collections.defaultdict):
            result = instance.copy()
        elif isinstance(instance, MutableMapping) and cls is not dict:
            try:
                result = cls()
            except TypeError:
                return cls(dict(ordered))
        else:
            return cls(dict(ordered))
        for key, value in ordered:
            result[key] = value
        return result
    if kind >= _COMPOSITE:
        return _spec_of(instance)._from_components(args[0])
    if kind == _VIEW or cls is range:
        return list(args)
    if cls is not instance.__class__ and hasattr(instance, "__wrapped__"):
        return cls(sequence_like(instance.__wrapped__, args))
    return cls(*args) if kind == _ATTRS or is_namedtuple(instance) else cls(args)


def _collect(value: Any, expand: bool, leaves: list[Any]) -> None:
    kind = _kind(value, expand)
    if kind == _LEAF:
        leaves.append(value)
        return
    for child in _children(value, kind):
        _collect(child, expand, leaves)


def flatten(structure: Any, expand_composites: bool = False) -> list[Any]:
    """The leaves of `structure`. Anything that is no structure, None included, is one leaf."""
    leaves: list[Any] = []
    _collect(structure, expand_composites, leaves)
    return leaves


def _rebuild(value: Any, take: Callable[[], Any], expand: bool, make: Callable[[Any, Any], Any]) -> Any:
    kind = _kind(value, expand)
    if kind == _LEAF:
        return take()
    return make(value, [_rebuild(child, take, expand, make) for child in _children(value, kind)])


def _pack(structure: Any, leaves: Iterable[Any], expand: bool, make: Any = None) -> Any:
    return _rebuild(structure, iter(leaves).__next__, expand, make or sequence_like)


def pack_sequence_as(structure: Any, flat_sequence: Any, expand_composites: bool = False) -> Any:
    """The inverse of `flatten`: `structure` with its leaves replaced."""
    return _pack_sequence_as(structure, flat_sequence, expand_composites)


def _pack_sequence_as(
    structure: Any, flat_sequence: Any, expand_composites: bool, sequence_fn: Any = None
) -> Any:
    if not _kind(flat_sequence, expand_composites):
        raise TypeError(f"flat_sequence must be a sequence, got {type(flat_sequence).__name__}")
    wanted, got = len(flatten(structure, expand_composites)), len(flat_sequence)
    if wanted == got:
        return _pack(structure, flat_sequence, expand_composites, sequence_fn)
    if not _kind(structure, expand_composites):
        raise ValueError(f"Structure is a scalar but len(flat_sequence) == {got} > 1")
    raise ValueError(
        f"Could not pack sequence. Structure had {wanted} elements, but flat_sequence had {got} elements.  "
        f"Structure: {structure}, flat_sequence: {flat_sequence}."
    )


def list_to_tuple(structure: Any) -> Any:
    def make(instance: Any, args: Any) -> Any:
        return tuple(args) if isinstance(instance, list) else sequence_like(instance, args)

    return _pack(structure, flatten(structure), False, make)


def _describe(value: Any) -> str:
    return f"type={type(value).__name__} str={value}"


def _same_type(a: Any, b: Any) -> bool:
    """Lists match lists and mappings match mappings, since tracking wraps both in subclasses."""
    if a.__class__ is b.__class__:
        return True
    if is_namedtuple(a, True) and is_namedtuple(b, True):
        return same_namedtuples(a, b)
    return any(
        isinstance(a, family) and isinstance(b, family)
        for family in (list, Mapping, (CompositeTensor, TypeSpec))
    )


def _check_specs(a: Any, b: Any) -> None:
    first, second = _spec_of(a), _spec_of(b)
    if first.most_specific_common_supertype([second]) is None:
        raise ValueError(f"Incompatible CompositeTensor TypeSpecs: {first} vs. {second}")


def _compare(a: Any, b: Any, check_types: bool, expand: bool) -> None:
    kind_a, kind_b = _kind(a, expand), _kind(b, expand)
    if not kind_a and not kind_b:
        return
    if not kind_a or not kind_b:
        nested, leaf = (a, b) if kind_a else (b, a)
        raise ValueError(
            f'Substructure "{_describe(nested)}" is a sequence, while substructure "{_describe(leaf)}" is not'
        )
    if check_types and not _same_type(a, b):
        raise TypeError(
            f"The two namedtuples don't have the same sequence type. First structure {_describe(a)} has type "
            f"{type(a).__name__}, while second structure {_describe(b)} has type {type(b).__name__}"
        )
    if check_types and kind_a == kind_b == _MAPPING and set(a) != set(b):
        raise ValueError(
            "The two dictionaries don't have the same set of keys. First structure has keys "
            f"{_describe(list(a))}, while second structure has keys {_describe(list(b))}"
        )
    if kind_a >= _COMPOSITE and kind_b >= _COMPOSITE:
        _check_specs(a, b)
        return
    first, second = list(_children(a, kind_a)), list(_children(b, kind_b))
    if len(first) != len(second):
        raise ValueError(
            "The two structures don't have the same number of elements. "
            f"First structure: {_describe(a)}. Second structure: {_describe(b)}"
        )
    for x, y in zip(first, second, strict=True):
        _compare(x, y, check_types, expand)


class _Dot:
    def __repr__(self) -> str:
        return "."


def assert_same_structure(
    nest1: Any, nest2: Any, check_types: bool = True, expand_composites: bool = False
) -> None:
    """Raises ValueError if the nesting differs, and TypeError if only the containers' classes do."""
    try:
        _compare(nest1, nest2, check_types, expand_composites)
    except (TypeError, ValueError) as error:
        first, second = (_rebuild(nest, _Dot, False, sequence_like) for nest in (nest1, nest2))
        raise type(error)(
            "The two structures don't have the same nested structure.\n\n"
            f"First structure: {_describe(nest1)}\n\nSecond structure: {_describe(nest2)}\n\n"
            f"More specifically: {error}\n"
            f"Entire first structure:\n{first}\nEntire second structure:\n{second}"
        ) from None


def flatten_dict_items(dictionary: Any) -> dict[Any, Any]:
    """Pairs each leaf of a nested key with the matching leaf of its value."""
    if not isinstance(dictionary, Mapping):
        raise TypeError("input must be a dictionary")
    flat: dict[Any, Any] = {}
    for key, value in dictionary.items():
        keys, values = (flatten(key), flatten(value)) if is_nested(key) else ([key], [value])
        if len(keys) != len(values):
            raise ValueError(
                f"Could not flatten dictionary. Key had {len(keys)} elements, but value had "
                f"{len(values)} elements. Key: {keys}, value: {values}."
            )
        for leaf_key, leaf in zip(keys, values, strict=True):
            if leaf_key in flat:
                raise ValueError(f"Could not flatten dictionary: key {leaf_key} is not unique.")
            flat[leaf_key] = leaf
    return flat


def map_structure(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    """Calls `func` on matching leaves. The keywords are `check_types` and `expand_composites`."""
    if not callable(func):
        raise TypeError(f"func must be callable, got: {func}")
    if not structure:
        raise ValueError("Must provide at least one structure")
    check_types, expand = kwargs.pop("check_types", True), kwargs.pop("expand_composites", False)
    if kwargs:
        raise ValueError(
            "Only valid keyword arguments are `check_types` and `expand_composites`, "
            f"not: `{'`, `'.join(kwargs)}`"
        )
    for other in structure[1:]:
        assert_same_structure(structure[0], other, check_types, expand)
    columns = [flatten(each, expand) for each in structure]
    return _pack(structure[0], [func(*row) for row in zip(*columns, strict=True)], expand)


def assert_shallow_structure(
    shallow_tree: Any,
    input_tree: Any,
    check_types: bool = True,
    expand_composites: bool = False,
    check_subtrees_length: bool = True,
) -> None:
    """Checks that `input_tree` is `shallow_tree` with any subtrees in place of its leaves."""
    flatten_with_tuple_paths_up_to(
        shallow_tree, input_tree, check_types, expand_composites, check_subtrees_length
    )


def _matching_children(
    shallow: Any, tree: Any, check_types: bool, expand: bool, check_length: bool
) -> list[tuple[Any, Any, Any]]:
    """Checks one level of a shallow tree against a full one, and gives (key, shallow child, child)."""
    shallow_kind, kind = _kind(shallow, expand), _kind(tree, expand)
    if not kind:
        raise TypeError(
            "If shallow structure is a sequence, input must also be a sequence. "
            f"Input has type: {type(tree)}."
        )
    wrong_type = check_types and not (isinstance(tree, shallow.__class__) or _same_type(shallow, tree))
    if wrong_type or (shallow_kind >= _COMPOSITE) != (kind >= _COMPOSITE):
        raise TypeError(
            "The two structures don't have the same sequence type. Input structure has type "
            f"{type(tree)}, while shallow structure has type {type(shallow)}."
        )
    if kind >= _COMPOSITE:
        _check_specs(shallow, tree)
    wanted, items = list(_items(shallow, shallow_kind)), dict(_items(tree, kind))
    if len(items) < len(wanted) or (check_length and len(items) != len(wanted)):
        raise ValueError(
            "The two structures don't have the same sequence length. Input structure has length "
            f"{len(items)}, while shallow structure has length {len(wanted)}."
        )
    if missing := [key for key, _ in wanted if key not in items]:
        if _MAPPING not in (shallow_kind, kind):  # A tuple against a namedtuple: pair them by position.
            return [(key, child, found) for (key, child), found in zip(wanted, items.values())]
        raise ValueError(
            "The shallow_tree's keys are not a subset of the input_tree's keys. "
            f"The shallow_tree has the following keys that are not in the input_tree: {missing}."
        )
    return [(key, child, items[key]) for key, child in wanted]


def flatten_with_tuple_paths_up_to(
    shallow_tree: Any,
    input_tree: Any,
    check_types: bool = True,
    expand_composites: bool = False,
    check_subtrees_length: bool = True,
) -> list[tuple[Path, Any]]:
    """The subtrees of `input_tree` at the leaves of `shallow_tree`, each with its path."""

    def walk(path: Path, shallow: Any, tree: Any) -> Iterator[tuple[Path, Any]]:
        if not _kind(shallow, expand_composites):
            yield path, tree
            return
        children = _matching_children(shallow, tree, check_types, expand_composites, check_subtrees_length)
        for key, shallow_child, child in children:
            yield from walk((*path, key), shallow_child, child)

    return list(walk((), shallow_tree, input_tree))


def flatten_up_to(
    shallow_tree: Any,
    input_tree: Any,
    check_types: bool = True,
    expand_composites: bool = False,
    check_subtrees_length: bool = True,
) -> list[Any]:
    """The subtrees of `input_tree` at the leaves of `shallow_tree`."""
    pairs = flatten_with_tuple_paths_up_to(
        shallow_tree, input_tree, check_types, expand_composites, check_subtrees_length
    )
    return [value for _, value in pairs]


def map_structure_with_tuple_paths_up_to(
    shallow_tree: Any, func: Callable[..., Any], *inputs: Any, **kwargs: Any
) -> Any:
    """Calls `func(path, *subtrees)` at each leaf of `shallow_tree`, passing on other keywords."""
    if not inputs:
        raise ValueError("Cannot map over no sequences")
    check_types, expand = kwargs.pop("check_types", True), kwargs.pop("expand_composites", False)
    check_length = kwargs.pop("check_subtrees_length", True)
    columns = [flatten_up_to(shallow_tree, tree, check_types, expand, check_length) for tree in inputs]
    rows = zip(yield_flat_paths(shallow_tree, expand), *columns, strict=True)
    return _pack(shallow_tree, [func(*row, **kwargs) for row in rows], expand)


def map_structure_up_to(shallow_tree: Any, func: Callable[..., Any], *inputs: Any, **kwargs: Any) -> Any:
    def call(_: Path, *values: Any, **keywords: Any) -> Any:
        return func(*values, **keywords)

    return map_structure_with_tuple_paths_up_to(shallow_tree, call, *inputs, **kwargs)


def map_structure_with_tuple_paths(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    if not structure:
        raise ValueError("Must provide at least one structure")
    return map_structure_with_tuple_paths_up_to(structure[0], func, *structure, **kwargs)


def map_structure_with_paths(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    def call(path: Path, *values: Any, **keywords: Any) -> Any:
        return func("/".join(map(str, path)), *values, **keywords)

    return map_structure_with_tuple_paths(call, *structure, **kwargs)


def flatten_with_tuple_paths(structure: Any, expand_composites: bool = False) -> list[tuple[Path, Any]]:
    kind = _kind(structure, expand_composites)
    if kind == _LEAF:
        return [((), structure)]
    return [
        ((key, *path), leaf)
        for key, child in _items(structure, kind)
        for path, leaf in flatten_with_tuple_paths(child, expand_composites)
    ]


def flatten_with_joined_string_paths(
    structure: Any, separator: str = "/", expand_composites: bool = False
) -> list[tuple[str, Any]]:
    pairs = flatten_with_tuple_paths(structure, expand_composites)
    return [(separator.join(map(str, path)), leaf) for path, leaf in pairs]


def yield_flat_paths(nest: Any, expand_composites: bool = False) -> Iterator[Path]:
    return (path for path, _ in flatten_with_tuple_paths(nest, expand_composites))


def get_traverse_shallow_structure(
    traverse_fn: Callable[[Any], Any], structure: Any, expand_composites: bool = False
) -> Any:
    """A shallow tree of bools. `traverse_fn` says whether to enter a subtree, or each of its children."""
    enter, kind = traverse_fn(structure), _kind(structure, expand_composites)
    if kind == _LEAF or not _kind(enter, expand_composites):
        if not isinstance(enter, bool):
            problem = "a non-bool scalar" if kind else "structure"
            suffix = "input" if kind else "non-structure"
            raise TypeError(f"traverse_fn returned {problem}: {enter} for {suffix}: {structure}")
        if kind == _LEAF or not enter:
            return enter
        choices = [(True, child) for child in _children(structure, kind)]
    else:
        choices = [row[1:] for row in _matching_children(enter, structure, True, expand_composites, True)]
    if not all(isinstance(choice, bool) for choice, _ in choices):
        raise TypeError(f"traverse_fn didn't return a depth=1 structure of bools: {enter} for {structure}")
    results = [
        choice and get_traverse_shallow_structure(traverse_fn, child, expand_composites)
        for choice, child in choices
    ]
    return sequence_like(structure, results)
