"""Values made of several tensors, and the specs that describe and rebuild them."""

from __future__ import annotations

import abc
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from tfcompat.framework import dtypes
from tfcompat.framework.shapes import TensorShape


class CompositeTensor(abc.ABC):
    """A value that `nest` can expand into tensors and rebuild through its `_type_spec`."""

    @property
    @abc.abstractmethod
    def _type_spec(self) -> Any:
        """The TypeSpec of this value."""

    def _shape_invariant_to_type_spec(self, shape: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} takes a TypeSpec as its shape invariant.")

    def _consumers(self) -> list[Any]:
        parts = _flatten(self)
        ops = (op for part in parts if getattr(part, "graph", None) is not None for op in part.consumers())
        return list(dict.fromkeys(ops))


class TypeSpec(abc.ABC):
    """The static part of a value. Equality, hashing and compatibility all follow from `_serialize`."""

    __slots__ = ()

    @property
    @abc.abstractmethod
    def value_type(self) -> Any:
        """The Python class of the values described."""

    @abc.abstractmethod
    def _serialize(self) -> Any:
        """The constructor's arguments, as a tuple."""

    @property
    @abc.abstractmethod
    def _component_specs(self) -> Any:
        """The specs of `_to_components`, in the same structure."""

    @abc.abstractmethod
    def _to_components(self, value: Any) -> Any:
        """A structure of the tensors, or smaller composites, that hold `value`."""

    @abc.abstractmethod
    def _from_components(self, components: Any) -> Any:
        """The inverse of `_to_components`."""

    @classmethod
    def _deserialize(cls, serialization: Any) -> Any:
        return cls(*serialization)

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        other = spec_or_value
        if not isinstance(other, TypeSpec):
            other = type_spec_from_value(other)
        return type(self) is type(other) and _compatible(self._serialize(), other._serialize())

    def most_specific_compatible_type(self, other: Any) -> Any:
        if type(self) is not type(other):
            raise ValueError(f"No TypeSpec is compatible with both {self} and {other}")
        return self._deserialize(_relax(self._serialize(), other._serialize()))

    def most_specific_common_supertype(self, others: Iterable[Any]) -> Any:
        result = self
        try:
            for other in others:
                result = result.most_specific_compatible_type(other)
        except ValueError:
            return None
        return result

    def is_subtype_of(self, other: Any) -> bool:
        common = self.most_specific_common_supertype([other])
        return common is not None and _key(common._without_tensor_names()) == _key(
            other._without_tensor_names()
        )

    def _without_tensor_names(self) -> Any:
        return self._deserialize(_map_specs(lambda spec: spec._without_tensor_names(), self._serialize()))

    def _with_tensor_ranks_only(self) -> Any:
        from tfcompat.framework import nest

        def relax(part: Any) -> Any:
            if isinstance(part, TensorShape) and part.ndims is not None:
                return TensorShape([None] * part.ndims)
            return part._with_tensor_ranks_only() if isinstance(part, TypeSpec) else part

        return self._deserialize(nest.map_structure(relax, self._serialize()))

    @property
    def _flat_tensor_specs(self) -> list[Any]:
        return _flatten(self._component_specs)

    def _to_tensor_list(self, value: Any) -> list[Any]:
        return _flatten(self._to_components(value))

    def _from_tensor_list(self, tensor_list: list[Any]) -> Any:
        specs = self._flat_tensor_specs
        if len(specs) != len(tensor_list):
            raise ValueError(f"Incompatible input: {self} needs {len(specs)} tensors, got {len(tensor_list)}")
        for spec, tensor in zip(specs, tensor_list, strict=True):
            if not spec.is_compatible_with(tensor):
                raise ValueError(f"Incompatible input: {tensor} does not match {spec}")
        return self._from_compatible_tensor_list(tensor_list)

    def _from_compatible_tensor_list(self, tensor_list: list[Any]) -> Any:
        from tfcompat.framework import nest

        return self._from_components(nest.pack_sequence_as(self._component_specs, tensor_list, True))

    def _to_legacy_output_types(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no output_types.")

    def _to_legacy_output_shapes(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no output_shapes.")

    def _to_legacy_output_classes(self) -> Any:
        return self.value_type

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and _key(self) == _key(other)

    def __hash__(self) -> int:
        return hash(_key(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}{self._serialize()!r}"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self._serialize())


class BatchableTypeSpec(TypeSpec):
    """A spec whose values can be stacked along a new first axis."""

    __slots__ = ()

    @abc.abstractmethod
    def _batch(self, batch_size: int | None) -> Any:
        """The spec of a stack of these values."""

    @abc.abstractmethod
    def _unbatch(self) -> Any:
        """The spec of one row of these values."""

    def _to_batched_tensor_list(self, value: Any) -> list[Any]:
        tensors = self._to_tensor_list(value)
        if any(tensor.shape.ndims == 0 for tensor in tensors):
            raise ValueError(f"Value {value} has insufficient rank for batching.")
        return tensors


def _flatten(structure: Any) -> list[Any]:
    from tfcompat.framework import nest  # nest imports this module.

    return nest.flatten(structure, expand_composites=True)


def _map_specs(function: Callable[[TypeSpec], Any], structure: Any) -> Any:
    from tfcompat.framework import nest

    return nest.map_structure(lambda part: function(part) if isinstance(part, TypeSpec) else part, structure)


def _key(value: Any) -> Any:
    """A hashable stand-in for part of a serialization, in which unknown sizes equal each other."""
    if isinstance(value, TypeSpec):
        return type(value), _key(value._serialize())
    if isinstance(value, TensorShape):
        return TensorShape, value.sizes
    if isinstance(value, Mapping):
        return dict, tuple((name, _key(value[name])) for name in sorted(value))
    if isinstance(value, (tuple, list)):
        return list if isinstance(value, list) else tuple, tuple(map(_key, value))
    if isinstance(value, np.ndarray):
        return np.ndarray, value.shape, tuple(value.ravel().tolist())
    return value


def _pairs(a: Any, b: Any) -> list[tuple[Any, Any]] | None:
    """The matching children of two containers of the same form, else None."""
    if isinstance(a, Mapping) and isinstance(b, Mapping) and a.keys() == b.keys():
        return [(a[name], b[name]) for name in a]
    if isinstance(a, (tuple, list)) and type(a).__name__ == type(b).__name__ and len(a) == len(b):
        return list(zip(a, b, strict=True))
    return None


def _compatible(a: Any, b: Any) -> bool:
    if isinstance(a, (TypeSpec, TensorShape, dtypes.DType)):
        return type(a) is type(b) and a.is_compatible_with(b)
    pairs = _pairs(a, b)
    return _key(a) == _key(b) if pairs is None else all(_compatible(*pair) for pair in pairs)


def _relax(a: Any, b: Any) -> Any:
    if isinstance(a, TypeSpec):
        return a.most_specific_compatible_type(b)
    if isinstance(a, TensorShape) and isinstance(b, TensorShape):
        return a.most_specific_compatible_shape(b)
    pairs = _pairs(a, b)
    if pairs is None:
        if _key(a) != _key(b):
            raise ValueError(f"Types are not compatible: {a!r} vs {b!r}")
        return a
    children = [_relax(*pair) for pair in pairs]
    kind = type(a)
    if isinstance(a, Mapping):
        return kind(zip(a, children, strict=True))
    return kind(*children) if hasattr(a, "_fields") else kind(children)


_CONVERTERS: list[tuple[type, Callable[[Any], Any], bool]] = []


def register_type_spec_from_value_converter(
    type_object: type, converter_fn: Callable[[Any], Any], allow_subclass: bool = False
) -> None:
    """Teaches `type_spec_from_value` a class. The latest registration that matches wins."""
    _CONVERTERS.append((type_object, converter_fn, allow_subclass))


def _type_spec_from_value(value: Any) -> Any:
    if isinstance(value, CompositeTensor):
        return value._type_spec
    for cls, convert, allow_subclass in reversed(_CONVERTERS):
        if type(value) is cls or (allow_subclass and isinstance(value, cls)):
            return convert(value)
    return None


def type_spec_from_value(value: Any) -> Any:
    """The spec of a composite, of a value of a registered class, or of the tensor that `value` would give."""
    spec = _type_spec_from_value(value)
    if spec is None and isinstance(value, (bool, int, float, complex, str, bytes, list, tuple, np.generic)):
        array = np.asarray(value)
        if not isinstance(value, np.generic):
            array = narrow_python_numbers(array)
        if array.dtype != object:
            spec = _type_spec_from_value(array)
    if spec is None:
        raise TypeError(f"Could not build a TypeSpec for {value!r} with type {type(value).__name__}")
    return spec


def narrow_python_numbers(array: np.ndarray) -> np.ndarray:
    """Gives Python floats, and ints that fit, the 32 bits that TensorFlow infers for them."""
    if array.dtype == np.float64:
        with np.errstate(over="ignore"):
            return array.astype(np.float32)
    if array.dtype == np.int64 and np.array_equal(narrow := array.astype(np.int32), array):
        return narrow
    return array


def replace_composites_with_components(structure: Any) -> Any:
    from tfcompat.framework import nest

    def expand(value: Any) -> Any:
        if isinstance(value, CompositeTensor):
            return replace_composites_with_components(value._type_spec._to_components(value))
        return value

    return nest.map_structure(expand, structure)
