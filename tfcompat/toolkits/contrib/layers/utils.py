"""End points, static conditions and size arguments."""

from __future__ import annotations

import collections
from typing import Any

from tfcompat.builders import control, state
from tfcompat.framework import scopes, static_values
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.tensor import Tensor

NamedOutputs = collections.namedtuple("NamedOutputs", ["name", "outputs"])


def append_tensor_alias(tensor: Any, alias: str) -> Any:
    tensor.aliases = [*getattr(tensor, "aliases", ()), alias.removesuffix("/")]
    return tensor


def collect_named_outputs(collections: Any, alias: str, outputs: Any) -> Any:
    if collections:
        scopes.add_to_collections(collections, append_tensor_alias(outputs, alias))
    return outputs


def get_tensor_aliases(tensor: Any) -> list[str]:
    return tensor.aliases if hasattr(tensor, "aliases") else [tensor.name.removesuffix(":0")]


def gather_tensors_aliases(tensors: Any) -> list[str]:
    return [alias for tensor in tensors for alias in get_tensor_aliases(tensor)]


def convert_collection_to_dict(collection: Any, clear_collection: bool = False) -> Any:
    tensors = scopes.get_collection(collection)
    if clear_collection:
        scopes.get_default_graph().clear_collection(collection)
    return collections.OrderedDict((alias, each) for each in tensors for alias in get_tensor_aliases(each))


def constant_value(value_or_tensor_or_var: Any, dtype: Any = None) -> Any:
    value = value_or_tensor_or_var
    if value is None:
        raise ValueError("value_or_tensor_or_var cannot be None")
    if not isinstance(value, Tensor | state.VariableV2):
        return value
    if dtype and value.dtype != dtype:
        raise ValueError(f"It has the wrong type {value.dtype} instead of {dtype}")
    return static_values.constant_value(value) if isinstance(value, Tensor) else None


def static_cond(pred: Any, fn1: Any, fn2: Any) -> Any:
    if not (callable(fn1) and callable(fn2)):
        raise TypeError("fn1 and fn2 must be callable.")
    return fn1() if pred else fn2()


def smart_cond(pred: Any, fn1: Any, fn2: Any, name: str | None = None) -> Any:
    known = constant_value(pred)
    return control.cond(pred, fn1, fn2, name=name) if known is None else static_cond(known, fn1, fn2)


def get_variable_collections(variables_collections: Any, name: str) -> Any:
    return (
        variables_collections.get(name) if isinstance(variables_collections, dict) else variables_collections
    )


def _known_size(shape: Any, axis: int, min_rank: int) -> int:
    shape = TensorShape(shape)
    if shape.ndims is None or shape.ndims < min_rank:
        raise ValueError(f"rank of shape must be known and at least {min_rank}, got shape {shape}")
    size = shape.as_list()[axis]
    if size is None:
        raise ValueError(f"dimension {axis} of shape {shape} must be known but is None")
    return size


def last_dimension(shape: Any, min_rank: int = 1) -> int:
    return _known_size(shape, -1, min_rank)


def channel_dimension(shape: Any, data_format: str, min_rank: int = 1) -> int:
    if data_format not in ("channels_first", "channels_last"):
        raise ValueError(f"data_format must be channels_first or channels_last, not {data_format!r}")
    return _known_size(shape, 1 if data_format == "channels_first" else -1, min_rank)


def two_element_tuple(int_or_tuple: Any) -> tuple[Any, Any]:
    sizes = [int_or_tuple] * 2 if isinstance(int_or_tuple, int) else int_or_tuple
    if not isinstance(sizes, list | tuple | TensorShape) or len(sizes) != 2:
        raise ValueError(f"Must be an int, or a list or TensorShape with 2 elements: {int_or_tuple}")
    return int(sizes[0]), int(sizes[1])


def n_positive_integers(n: int, value: Any) -> tuple[int, ...]:
    if int(n) != n or n < 1:
        raise ValueError(f"n must be a positive integer, got {n!r}")
    items = list(value) if hasattr(value, "__len__") else [value] * int(n)
    items = [getattr(item, "value", item) or 0 for item in items]  # A Dimension may be unknown.
    if len(items) != n or any(int(item) != item or int(item) < 1 for item in items):
        raise ValueError(f"Expected a positive integer or a sequence of {n} of them, got {value!r}")
    return tuple(map(int, items))
