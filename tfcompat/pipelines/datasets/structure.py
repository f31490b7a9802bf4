"""An element's spec, and the flat list of tensors that ops see in the element's place."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfcompat.builders import ragged
from tfcompat.builders.control.tensor_array import TensorArray
from tfcompat.framework.composite import CompositeTensor, TypeSpec
from tfcompat.framework.conversion import convert
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.sparse_tensor import SparseTensor, SparseTensorSpec, SparseTensorValue, is_sparse
from tfcompat.framework.tensor import Tensor
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.pipelines.datasets import nest
from tfcompat.pipelines.datasets.specs import TensorArraySpec


def _normalized(value: Any, name: str) -> Any:
    if isinstance(value, SparseTensorValue):
        return SparseTensor.from_value(value)
    if ragged.is_ragged(value):
        return ragged.convert_to_tensor_or_ragged_tensor(value)
    if isinstance(value, CompositeTensor | TensorArray):
        return value
    if isinstance(value, list) and value and all(isinstance(item, CompositeTensor) for item in value):
        spec = value[0]._type_spec
        if hasattr(spec, "stack"):
            return spec.stack(value, name)
    return convert(value, name=name)


def normalize_element(element: Any) -> Any:
    """The element with each plain value turned into a tensor."""
    with name_scope("normalize_element"):
        leaves = [_normalized(x, f"component_{i}") for i, x in enumerate(nest.flatten(element))]
    return nest.pack_sequence_as(element, leaves)


def _leaf_spec(value: Any, use_fallback: bool) -> Any:
    if is_sparse(value):
        return SparseTensorSpec.from_value(value)
    if isinstance(value, TensorArray):
        return TensorArraySpec.from_value(value)
    if isinstance(value, CompositeTensor):
        return value._type_spec
    try:
        tensor = convert(value) if use_fallback else value
    except (TypeError, ValueError):
        tensor = None
    if not isinstance(tensor, Tensor):
        raise TypeError(f"Could not build a TypeSpec for {value!r} with type {type(value).__name__}")
    return TensorSpec(tensor.shape, tensor.dtype.base_dtype)


def type_spec_from_value(element: Any, use_fallback: bool = True) -> Any:
    return nest.map_structure(lambda value: _leaf_spec(value, use_fallback), element)


def _legacy_spec(dtype: Any, shape: Any, kind: Any) -> Any:
    if isinstance(kind, TypeSpec):
        return kind
    if issubclass(kind, SparseTensor):
        return SparseTensorSpec(shape, dtype)
    if issubclass(kind, Tensor):
        return TensorSpec(shape, dtype)
    if issubclass(kind, TensorArray):
        return TensorArraySpec(shape[2:], dtype, bool(int(shape[0])), bool(int(shape[1])))
    raise TypeError(f"Could not build a structure for output class {kind!r}")


def convert_legacy_structure(output_types: Any, output_shapes: Any, output_classes: Any) -> Any:
    flat = map(nest.flatten, (output_types, output_shapes, output_classes))
    return nest.pack_sequence_as(output_classes, list(map(_legacy_spec, *flat)))


def legacy(element_spec: Any, what: str) -> Any:
    """The "types", "shapes" or "classes" of the components."""
    return nest.map_structure(lambda spec: getattr(spec, f"_to_legacy_output_{what}")(), element_spec)


def get_flat_tensor_specs(element_spec: Any) -> list[Any]:
    return [
        part
        for spec in nest.flatten(element_spec)
        for part in ([spec] if type(spec) is TensorSpec else spec._flat_tensor_specs)
    ]


def get_flat_tensor_shapes(element_spec: Any) -> list[Any]:
    return [spec.shape for spec in get_flat_tensor_specs(element_spec)]


def get_flat_tensor_types(element_spec: Any) -> list[Any]:
    return [spec.dtype for spec in get_flat_tensor_specs(element_spec)]


def attrs(element_spec: Any) -> dict[str, list[Any]]:
    flat = get_flat_tensor_specs(element_spec)
    return {"output_types": [spec.dtype for spec in flat], "output_shapes": [spec.shape for spec in flat]}


def _from_tensors(element_spec: Any, tensors: Sequence[Any], method: str) -> Any:
    if (count := len(get_flat_tensor_specs(element_spec))) != len(tensors):
        raise ValueError(f"Expected {count} tensors but got {len(tensors)}.")
    rest = iter(tensors)
    values = [
        getattr(spec, method)([next(rest) for _ in get_flat_tensor_specs(spec)])
        for spec in nest.flatten(element_spec)
    ]
    return nest._rebuild(element_spec, iter(values))


def from_compatible_tensor_list(element_spec: Any, tensor_list: Sequence[Any]) -> Any:
    return _from_tensors(element_spec, tensor_list, "_from_compatible_tensor_list")


def from_tensor_list(element_spec: Any, tensor_list: Sequence[Any]) -> Any:
    return _from_tensors(element_spec, tensor_list, "_from_tensor_list")


def _to_tensors(element_spec: Any, element: Any, method: str) -> list[Any]:
    nest.assert_same_structure(element_spec, element)
    pairs = zip(nest.flatten(element_spec), nest.flatten(element), strict=True)
    return [tensor for spec, value in pairs for tensor in getattr(spec, method)(value)]


def to_tensor_list(element_spec: Any, element: Any) -> list[Any]:
    return _to_tensors(element_spec, element, "_to_tensor_list")


def to_batched_tensor_list(element_spec: Any, element: Any) -> list[Any]:
    return _to_tensors(element_spec, element, "_to_batched_tensor_list")


def are_compatible(spec1: Any, spec2: Any) -> bool:
    try:
        nest.assert_same_structure(spec1, spec2)
    except (TypeError, ValueError):
        return False
    pairs = zip(nest.flatten(spec1), nest.flatten(spec2), strict=True)
    return all(type(a) is type(b) and a.is_compatible_with(b) for a, b in pairs)


def batched(element_spec: Any, size: int | None) -> Any:
    for spec in nest.flatten(element_spec):
        if not hasattr(spec, "_batch"):
            raise TypeError(f"Components of type {spec.value_type.__name__} cannot be batched.")
    return nest.map_structure(lambda spec: spec._batch(size), element_spec)


def unbatched(element_spec: Any) -> Any:
    return nest.map_structure(lambda spec: spec._unbatch(), element_spec)


def common_spec(first: Any, second: Any, problem: str) -> Any:
    """The spec that covers both, which may differ only in their shapes."""
    for what in ("classes", "types"):
        sides = legacy(first, what), legacy(second, what)
        try:
            same = all(nest.flatten(nest.map_structure(lambda a, b: a == b, *sides)))
        except (TypeError, ValueError):
            same = False
        if not same:
            raise TypeError(f"{problem} have different {what}: {sides[0]} and {sides[1]}")
    return nest.map_structure(lambda a, b: a.most_specific_compatible_type(b), first, second)
