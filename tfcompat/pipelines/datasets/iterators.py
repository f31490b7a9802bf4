"""Iterators over datasets, in a graph and in eager mode, and optional values."""

from __future__ import annotations

import functools
import weakref
from typing import Any

from tfcompat.framework import context, dtypes, errors
from tfcompat.framework.composite import CompositeTensor, TypeSpec
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import add_to_collection, colocate_with, name_scope
from tfcompat.framework.shapes import as_shape
from tfcompat.framework.tensor import Tensor
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.framework.trackable.base import Trackable
from tfcompat.framework.trackable.python_state import PythonStringStateSaveable
from tfcompat.pipelines.datasets import nest, positions, structure
from tfcompat.pipelines.datasets.specs import HeldInVariant
from tfcompat.runtime.eager import store

GLOBAL_ITERATORS = "iterators"


class _Described:
    element_spec: Any
    _iterator_resource: Any
    _attrs: dict[str, Any]

    output_types = property(lambda self: structure.legacy(self.element_spec, "types"))
    output_shapes = property(lambda self: structure.legacy(self.element_spec, "shapes"))
    output_classes = property(lambda self: structure.legacy(self.element_spec, "classes"))

    def get_next(self, name: str | None = None) -> Any:
        flat = raw.IteratorGetNext(self._iterator_resource, name=name, **self._attrs)
        return structure.from_compatible_tensor_list(self.element_spec, flat)


def _settled(output_types: Any, output_shapes: Any, output_classes: Any) -> tuple[Any, Any, Any]:
    types = nest.map_structure(dtypes.as_dtype, output_types)
    if output_shapes is None:
        output_shapes = nest.map_structure(lambda _: None, types)
    shapes = nest.map_structure_up_to(types, as_shape, output_shapes)
    return (
        types,
        shapes,
        nest.map_structure(lambda _: Tensor, types) if output_classes is None else output_classes,
    )


class Iterator(_Described):
    def __init__(
        self,
        iterator_resource: Any,
        initializer: Any,
        output_types: Any,
        output_shapes: Any,
        output_classes: Any,
    ) -> None:
        if output_types is None or output_shapes is None or output_classes is None:
            raise ValueError("An Iterator needs `output_types`, `output_shapes` and `output_classes`.")
        self._iterator_resource, self._initializer = iterator_resource, initializer
        self.element_spec = structure.convert_legacy_structure(output_types, output_shapes, output_classes)
        self._attrs = structure.attrs(self.element_spec)
        self._string_handle = raw.IteratorToStringHandle(iterator_resource)
        add_to_collection(GLOBAL_ITERATORS, iterator_resource)

    @staticmethod
    def from_structure(
        output_types: Any,
        output_shapes: Any = None,
        shared_name: str | None = None,
        output_classes: Any = None,
    ) -> Iterator:
        legacy = _settled(output_types, output_shapes, output_classes)
        attrs = structure.attrs(structure.convert_legacy_structure(*legacy))
        return Iterator(raw.IteratorV2(shared_name=shared_name, **attrs), None, *legacy)

    @staticmethod
    def from_string_handle(
        string_handle: Any, output_types: Any, output_shapes: Any = None, output_classes: Any = None
    ) -> Iterator:
        legacy = _settled(output_types, output_shapes, output_classes)
        attrs = structure.attrs(structure.convert_legacy_structure(*legacy))
        return Iterator(
            raw.IteratorFromStringHandleV2(convert(string_handle, dtypes.string), **attrs), None, *legacy
        )

    @property
    def initializer(self) -> Any:
        if self._initializer is None:
            raise ValueError("Iterator does not have an initializer.")
        return self._initializer

    def make_initializer(self, dataset: Any, name: str | None = None) -> Any:
        with name_scope(name, "make_initializer") as scope:
            nest.assert_same_structure(self.element_spec, dataset.element_spec)
            for what in ("classes", "types", "shapes"):
                ours, theirs = (structure.legacy(x.element_spec, what) for x in (self, dataset))
                for a, b in zip(nest.flatten(ours), nest.flatten(theirs), strict=True):
                    if not (a.is_compatible_with(b) if what == "shapes" else a == b):
                        raise TypeError(
                            f"Expected output {what} {ours!r} but got dataset with output {what} {theirs!r}."
                        )
        with colocate_with(self._iterator_resource):
            return raw.MakeIterator(dataset._variant_tensor, self._iterator_resource, name=scope)

    def string_handle(self, name: str | None = None) -> Any:
        return (
            self._string_handle
            if name is None
            else raw.IteratorToStringHandle(self._iterator_resource, name=name)
        )


def _release(key: Any) -> None:
    if cell := store.cells.pop(key, None):
        store.empty([cell])


class IteratorV2(_Described, CompositeTensor, Trackable):
    """In eager mode its resource, and so its threads, end when it is dropped."""

    def __init__(self, dataset: Any) -> None:
        self.element_spec = dataset.element_spec
        self._attrs = structure.attrs(self.element_spec)
        self._iterator_resource = resource = raw.AnonymousIterator(**self._attrs)
        if context.executing_eagerly():
            weakref.finalize(resource, _release, resource.value.key)
        raw.MakeIterator(dataset._apply_options()._variant_tensor, resource)

    def __iter__(self) -> IteratorV2:
        return self

    def __next__(self) -> Any:
        try:
            return self.get_next()
        except errors.OutOfRangeError:
            raise StopIteration from None

    next = __next__
    _next_internal = _Described.get_next

    def get_next_as_optional(self) -> Optional:
        return get_next_as_optional(self)

    def _gather_saveables_for_checkpoint(self) -> dict[str, Any]:
        read, write = (functools.partial(f, self) for f in (positions.position, positions.go_to))
        return {"ITERATOR_POSITION": lambda name: PythonStringStateSaveable(name, read, write)}

    def _iterate_in_graph(self) -> Any:
        return self.get_next_as_optional

    @property
    def _type_spec(self) -> IteratorSpec:
        return IteratorSpec(self.element_spec)


class IteratorSpec(TypeSpec):
    value_type = IteratorV2

    def __init__(self, element_spec: Any) -> None:
        self.element_spec = element_spec

    @property
    def _component_specs(self) -> TensorSpec:
        return TensorSpec([], dtypes.resource)

    def _serialize(self) -> tuple[Any, ...]:
        return (self.element_spec,)

    def _to_components(self, value: Any) -> Any:
        return value._iterator_resource

    def _from_components(self, components: Any) -> IteratorV2:
        iterator = IteratorV2.__new__(IteratorV2)
        iterator.element_spec, iterator._attrs = self.element_spec, structure.attrs(self.element_spec)
        iterator._iterator_resource = components
        return iterator


class Optional(CompositeTensor):
    def __init__(self, variant_tensor: Any, value_structure: Any) -> None:
        self._variant_tensor, self._element_spec = variant_tensor, value_structure

    element_spec = value_structure = property(lambda self: self._element_spec)

    @staticmethod
    def from_value(value: Any) -> Optional:
        with name_scope("optional") as scope:
            with name_scope("value"):
                value = structure.normalize_element(value)
                spec = structure.type_spec_from_value(value)
                flat = structure.to_tensor_list(spec, value)
            return Optional(raw.OptionalFromValue(flat, name=scope), spec)

    @staticmethod
    def none_from_structure(value_structure: Any) -> Optional:
        return Optional(raw.OptionalNone(), value_structure)

    @staticmethod
    def empty(element_spec: Any) -> Optional:
        return Optional.none_from_structure(element_spec)

    def has_value(self, name: str | None = None) -> Any:
        return raw.OptionalHasValue(self._variant_tensor, name=name)

    def get_value(self, name: str | None = None) -> Any:
        flat = raw.OptionalGetValue(self._variant_tensor, name=name, **structure.attrs(self.value_structure))
        return structure.from_compatible_tensor_list(self.value_structure, flat)

    @property
    def _type_spec(self) -> OptionalSpec:
        return OptionalSpec(self.value_structure)


class OptionalSpec(HeldInVariant):
    def __init__(self, element_spec: Any = None, value_structure: Any = None) -> None:
        """`value_structure` is the name in TensorFlow 1."""
        self._value_structure = value_structure if element_spec is None else element_spec

    @staticmethod
    def from_value(value: Optional) -> OptionalSpec:
        return OptionalSpec(value.value_structure)

    @property
    def value_type(self) -> type:
        return Optional

    def _serialize(self) -> tuple[Any, ...]:
        return (self._value_structure,)

    def _to_components(self, value: Any) -> Any:
        return value._variant_tensor

    def _from_components(self, components: Any) -> Optional:
        return Optional(components, self._value_structure)


def get_next_as_optional(iterator: Any) -> Optional:
    return Optional(
        raw.IteratorGetNextAsOptional(iterator._iterator_resource, **iterator._attrs), iterator.element_spec
    )
