"""Splits a call's arguments into tensors and a pattern that decides whether a trace can serve it."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any

import numpy as np

from tfcompat.framework import context, nest
from tfcompat.framework.composite import CompositeTensor, TypeSpec
from tfcompat.framework.conversion import convert
from tfcompat.framework.tensor import EagerTensor, Tensor
from tfcompat.framework.tensor_spec import TensorSpec

_PLAIN = (int, bool, str, bytes, complex, type(None))
Rebuild = Callable[[Iterator[Any]], Any]


class _Identity:
    """An object as part of a pattern. It does not keep the object alive if it need not."""

    def __init__(self, value: Any) -> None:
        try:
            self._get: Callable[[], Any] = weakref.ref(value)
        except TypeError:
            self._get = lambda: value
        self._by_value = isinstance(value, Hashable) and not hasattr(value, "handle")
        try:
            self._hash = hash(value) if self._by_value else id(value)
        except TypeError:
            self._by_value, self._hash = False, id(value)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Identity):
            return False
        ours, theirs = self._get(), other._get()
        return ours is not None and (ours is theirs or (self._by_value and (ours == theirs) is True))


def _is_array(value: Any) -> bool:
    if hasattr(value, "handle") or isinstance(value, type):
        return False
    return isinstance(value, np.ndarray | np.generic) or hasattr(type(value), "__array__")


def _parts(value: Any) -> tuple[Any, Any]:
    """The spec and the components of a composite, or of its spec."""
    if isinstance(value, TypeSpec):
        return value, value._component_specs
    spec = value._type_spec
    return spec, spec._to_components(value)


def _without_sizes(part: Any) -> Any:
    """Sizes are compared through a composite's tensors, so that a more general trace can serve it."""
    if hasattr(part, "_row_lengths"):  # A ragged tensor's tensors do not show these.
        return type(part), part._row_lengths
    return type(part) if hasattr(part, "dtype") and hasattr(part, "shape") else part


def pattern(value: Any, tensors: list[Any]) -> Hashable:
    """Appends the tensors and tensor specs in `value` to `tensors`, and describes the rest."""
    kind: Any = type(value)
    if kind is EagerTensor or kind is Tensor or isinstance(value, Tensor | TensorSpec):
        tensors.append(value)
        return None
    if kind in _PLAIN:
        return kind, value
    if kind is float:
        return kind, repr(value)  # So that NaN equals itself.
    if isinstance(value, list | tuple):
        return (
            kind if hasattr(value, "_fields") else isinstance(value, list),
            *[pattern(x, tensors) for x in value],
        )
    if isinstance(value, CompositeTensor | TypeSpec):
        spec, components = _parts(value)
        return _without_sizes(spec), pattern(components, tensors)
    if nest.is_sequence(value):
        keys = tuple(sorted(value, key=str)) if isinstance(value, Mapping) else kind
        return (keys, *[pattern(x, tensors) for x in _children(value)])
    if _is_array(value):
        tensors.append(convert(value))
        return None
    return _Identity(value)


def _children(value: Any) -> list[Any]:
    return [child for _, child in nest._yield_sorted_items(value)]


def substitute(value: Any, replace: Callable[[Any, str], Any], name: str) -> Any:
    """`value` with each tensor that `pattern` would list replaced, in the same order."""
    if isinstance(value, Tensor | TensorSpec) or _is_array(value):
        return replace(value, name)
    if isinstance(value, CompositeTensor | TypeSpec):
        spec, components = _parts(value)
        return spec._from_components(substitute(components, replace, name))
    if nest.is_sequence(value):
        return nest.sequence_like(value, [substitute(child, replace, name) for child in _children(value)])
    return value


def conform(values: Any, signature: Any) -> Any:
    """The arguments as the `input_signature` describes them, or an error that says how they differ."""

    def one(spec: Any, value: Any) -> Any:
        if isinstance(spec, TensorSpec) and not isinstance(value, TypeSpec):
            value = convert(value, preferred_dtype=spec.dtype)
        if not spec.is_compatible_with(value):
            raise TypeError(f"got {value!r} for {spec}")
        return value

    try:
        flat = nest.flatten_up_to(signature, values, check_types=False)
        return nest.pack_sequence_as(
            signature, [one(*pair) for pair in zip(nest.flatten(signature), flat, strict=True)]
        )
    except (TypeError, ValueError) as error:
        raise (TypeError if context.process.v2_behavior else ValueError)(
            f"Binding inputs to tf.function failed. Python inputs incompatible with input_signature: {error}"
        ) from None
