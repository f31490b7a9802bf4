"""The forms that fetches and feeds take, reduced to tensors and ops."""

from __future__ import annotations

import collections
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any

import numpy as np

from tfcompat.framework import arrays, dtypes, specs
from tfcompat.framework.graph import Graph
from tfcompat.framework.indexed_slices import IndexedSlices, IndexedSlicesValue
from tfcompat.framework.operation import Operation
from tfcompat.framework.sparse_tensor import SparseTensor, SparseTensorValue
from tfcompat.framework.tensor import Tensor

Rebuild = Callable[[Iterator[Any]], Any]


def _slice_parts(value: Any) -> list[Any]:
    return [value.values, value.indices] + ([] if value.dense_shape is None else [value.dense_shape])


# By class: how to fetch one (its parts, and what joins their values), how to feed one, and its parts to feed.
_EXPANSIONS: list[tuple[type, Any, Any, Any]] = [
    (
        SparseTensor,
        lambda x: ([x.indices, x.values, x.dense_shape], lambda parts: SparseTensorValue(*parts)),
        lambda x, value: zip([x.indices, x.values, x.dense_shape], value, strict=False),
        lambda x: [x.indices, x.values, x.dense_shape],
    ),
    (
        IndexedSlices,
        lambda x: (_slice_parts(x), lambda parts: IndexedSlicesValue(*[*parts, None][:3])),
        lambda x, value: zip(_slice_parts(x), value, strict=False),
        _slice_parts,
    ),
]


def register_session_run_conversion_functions(
    tensor_type: type,
    fetch_function: Any,
    feed_function: Any = None,
    feed_function_for_partial_run: Any = None,
) -> None:
    if any(issubclass(known, tensor_type) for known, *_ in _EXPANSIONS):
        raise ValueError(f"{tensor_type} has already been registered so ignore it.")
    _EXPANSIONS.insert(0, (tensor_type, fetch_function, feed_function, feed_function_for_partial_run))


def _expansion(value: Any) -> Any:
    return next((entry for entry in _EXPANSIONS if isinstance(value, entry[0])), None)


def _attrs_fields(value: Any) -> list[str]:
    return [field.name for field in getattr(type(value), "__attrs_attrs__", ())]


def signature(fetches: Any) -> Any:
    """Equal for fetches that have the same leaves in the same containers."""
    kind = type(fetches)
    if kind is Tensor or kind is Operation:
        return fetches
    if isinstance(fetches, list | tuple):
        return (kind, *map(signature, fetches))
    if isinstance(fetches, Mapping):
        return (
            kind,
            getattr(fetches, "default_factory", None),
            tuple(fetches),
            *map(signature, fetches.values()),
        )
    if fields := _attrs_fields(fetches):
        return (kind, *[signature(getattr(fetches, name)) for name in fields])
    if expansion := _expansion(fetches):
        return fetches, *map(signature, expansion[1](fetches)[0])
    return fetches if isinstance(fetches, Hashable) else id(fetches)


def _container(fetches: Any) -> tuple[list[Any], Callable[[list[Any]], Any]] | None:
    """The children of a fetch that has some, and what builds its result from theirs."""
    kind: Any = type(fetches)
    if isinstance(fetches, list | tuple):
        plain = kind if kind in (list, tuple) else list if isinstance(fetches, list) else tuple
        return list(fetches), (lambda items: kind(*items)) if hasattr(fetches, "_fields") else plain
    if isinstance(fetches, Mapping):
        keys = list(fetches)
        first = [fetches.default_factory] if isinstance(fetches, collections.defaultdict) else []
        return list(fetches.values()), lambda items: kind(*first, zip(keys, items, strict=True))
    if fields := _attrs_fields(fetches):
        return [getattr(fetches, name) for name in fields], lambda items: kind(*items)
    expansion = _expansion(fetches)
    return expansion and expansion[1](fetches)


def flatten_fetches(graph: Graph, fetches: Any, leaves: list[Tensor | Operation]) -> Rebuild:
    """Appends to `leaves`, and returns what builds the result from one value for each."""
    if container := _container(fetches):
        children, build = container
        parts = [flatten_fetches(graph, child, leaves) for child in children]
        return lambda values: build([part(values) for part in parts])
    try:
        element = graph.as_graph_element(fetches)
    except TypeError as error:
        raise TypeError(
            f"Fetch argument {fetches!r} has invalid type {type(fetches)}, must be a string or Tensor."
            f" ({error})"
        ) from None
    except (ValueError, KeyError) as error:
        raise ValueError(f"Fetch argument {fetches!r} cannot be interpreted as a Tensor. ({error})") from None
    if not graph.is_fetchable(element):
        raise ValueError(
            f"Operation '{element.name}' has been marked as not fetchable: it is in a cond or a loop."
        )
    leaves.append(element)
    return next


def is_simple_key(key: Any) -> bool:
    return not isinstance(key, tuple | list) and _expansion(key) is None


def feed_pairs(key: Any, value: Any) -> Iterator[tuple[Any, Any]]:
    """Breaks one item of a feed_dict into single tensors and their values."""
    if isinstance(key, tuple | list):
        if not isinstance(value, tuple | list | np.ndarray) or len(key) != len(value):
            raise ValueError(
                f"Could not flatten dictionary: the key {key} does not match its value's structure."
            )
        for pair in zip(key, value, strict=True):
            yield from feed_pairs(*pair)
    elif expansion := _expansion(key):
        yield from expansion[2](key, value)
    else:
        yield key, value


def feed_parts(key: Any) -> list[Any]:
    expansion = _expansion(key)
    return expansion[3](key) if expansion else [key]


def feed_tensor(graph: Graph, key: Any) -> Tensor:
    try:
        tensor = graph.as_graph_element(key, allow_operation=False)
    except (TypeError, ValueError, KeyError) as error:
        raise TypeError(f"Cannot interpret feed_dict key as Tensor: {error.args[0]}") from None
    if not graph.is_feedable(tensor):
        raise ValueError(f"Tensor {tensor} may not be fed.")
    return tensor


def feed_value(tensor: Tensor, value: Any) -> np.ndarray:
    dtype = tensor.dtype.numpy
    if type(value) is not np.ndarray or value.dtype != dtype or dtype.kind == "O":
        if isinstance(value, Tensor):
            raise TypeError(
                f"The value of a feed cannot be a tf.Tensor object. '{tensor.name}' was fed {value!r}."
            )
        try:
            is_string = tensor.dtype.base_dtype is dtypes.string
            if is_string and isinstance(value, int):
                raise TypeError(
                    f"Type of feed value {value} with type {type(value)} is not compatible with a string"
                )
            value = arrays.string_array(value) if is_string else np.asarray(value, dtype)
        except OverflowError as error:
            if isinstance(value, int):
                raise TypeError(
                    f"The value {value} is not compatible with Tensor type {dtype}: {error}"
                ) from None
            value = np.asarray(value).astype(dtype)
    if not specs.compatible(value.shape, tensor.sizes):
        raise ValueError(
            f"Cannot feed value of shape {value.shape} for Tensor '{tensor.name}', which has shape"
            f" '{tensor.shape}'"
        )
    return value
