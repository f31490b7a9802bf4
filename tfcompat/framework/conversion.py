"""Turns values into tensors."""

from __future__ import annotations

import bisect
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from tfcompat.framework import arrays, context, dtypes
from tfcompat.framework.composite import CompositeTensor
from tfcompat.framework.dtypes import DType
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import Dimension, TensorShape, as_shape
from tfcompat.framework.tensor import EagerTensor, Tensor, TensorLike, TensorMarker

_CONVERTERS: list[tuple[int, Any, Callable[..., Any]]] = []
_PLAIN = frozenset([int, float, bool, str, bytes, np.ndarray])


def register_tensor_conversion_function(
    base_type: Any, conversion_func: Callable[..., Any], priority: int = 100
) -> None:
    """`conversion_func(value, dtype, name, as_ref)` returns a tensor, or NotImplemented to pass."""
    if not all(
        isinstance(kind, type) for kind in (base_type if isinstance(base_type, tuple) else [base_type])
    ):
        raise TypeError("base_type must be a type or a tuple of types.")
    if not callable(conversion_func):
        raise TypeError("conversion_func must be callable.")
    bisect.insort(_CONVERTERS, (priority, base_type, conversion_func), key=lambda entry: entry[0])


def _constant_of(array: np.ndarray, dtype: DType, name: str | None) -> Tensor:
    array.flags.writeable = False
    if context.executing_eagerly():
        return EagerTensor(array, dtype)
    graph = get_default_graph()
    return graph.add_op(
        "Const", (), {"value": array, "dtype": dtype}, graph.scope_named(name or "Const")
    ).outputs[0]


def constant(
    value: Any, dtype: Any = None, shape: Any = None, name: str | None = "Const", verify_shape: bool = False
) -> Tensor:
    if not isinstance(value, EagerTensor) and first_tensor(value, symbolic=True) is not None:
        raise TypeError(
            f"List of Tensors when single Tensor expected: tf.constant takes no tensors, got {value!r}"
        )
    array, dtype = arrays.to_array(value, None if dtype is None else dtypes.as_dtype(dtype).base_dtype)
    if shape is not None:
        given: Any = shape.as_list() if isinstance(shape, TensorShape) else shape
        sizes = tuple(map(int, given))
        if verify_shape and array.shape != sizes:
            raise TypeError(f"Expected Tensor's shape: {sizes}, got {array.shape}.")
        array = arrays.reshaped(array, sizes)
    return _constant_of(array, dtype, name)


def constant_v1(
    value: Any, dtype: Any = None, shape: Any = None, name: str | None = "Const", verify_shape: bool = False
) -> Tensor:
    """`constant` as programs call it: eager mode has the stricter rules of TensorFlow 2."""
    if context.executing_eagerly() and not verify_shape:
        return constant_v2(value, dtype, shape, name)
    return constant(value, dtype, shape, name, verify_shape)


def constant_v2(value: Any, dtype: Any = None, shape: Any = None, name: str | None = "Const") -> Tensor:
    """Unlike `constant`, it fills `shape` only from a single value or from exactly enough of them."""
    if isinstance(value, TensorLike) and context.executing_eagerly():
        if not isinstance(value, Tensor):
            value = np.asarray(convert(value))  # A variable is read as an array would be.
        elif dtype is not None and (asked := dtypes.as_dtype(dtype).base_dtype) is not value.dtype:
            raise TypeError(f"Expected tensor with type {asked!r} not {value.dtype!r}. Use tf.cast.")
    if shape is not None and first_tensor(value, symbolic=True) is None:
        given, wanted = (
            arrays.to_array(value, dtype and dtypes.as_dtype(dtype).base_dtype)[0],
            as_shape(shape),
        )
        if given.size not in (1, wanted.num_elements()):
            raise TypeError(f"Expected Tensor's shape: {wanted}, got {given.shape}.")
    return constant(value, dtype, shape, name)


def first_tensor(value: Any, symbolic: bool = False) -> Any:
    """The first tensor or variable in a nested list, if any."""
    if isinstance(value, TensorLike):
        return None if symbolic and isinstance(value, EagerTensor) else value
    if isinstance(value, TensorMarker):
        return convert(value)
    if isinstance(value, list | tuple):
        for item in value:
            if type(item) not in _PLAIN and (found := first_tensor(item, symbolic)) is not None:
                return found
    return None


def _packed(items: Any, dtype: DType, name: str) -> Tensor:
    from tfcompat.framework.emit import emit

    with name_scope(name) as scope:
        # Nested lists are packed before the constants beside them are made, as node counts require.
        parts = [
            _packed(item, dtype, str(index))
            if isinstance(item, list | tuple) and first_tensor(item) is not None
            else item
            for index, item in enumerate(items)
        ]
        for index, part in enumerate(parts):
            if isinstance(part, list | tuple):
                with name_scope(str(index)):  # TensorFlow uses up this name, so the constant gets a suffix.
                    pass
            elif isinstance(part, TensorLike) and (found := part.dtype.base_dtype) is not dtype:  # type: ignore[attr-defined]
                raise TypeError(f"Cannot convert a list containing a tensor of dtype {found!r} to {dtype!r}")
        return emit(
            "Pack", [convert(part, dtype, str(index)) for index, part in enumerate(parts)], name=scope
        )


def _cast_tensors(items: Any, dtype: DType) -> Any:
    from tfcompat.framework.emit import emit

    if isinstance(items, list | tuple):
        return [_cast_tensors(item, dtype) for item in items]
    differs = isinstance(items, TensorLike) and items.dtype.base_dtype is not dtype  # type: ignore[attr-defined]
    return emit("Cast", items, DstT=dtype) if differs else items


def _check_shape_dtype(shape: TensorShape, dtype: DType | None) -> None:
    if dtype not in (None, dtypes.int32, dtypes.int64):
        raise TypeError(f"Cannot convert a TensorShape to dtype: {dtype!r}")
    largest = max((size or 0 for size in shape.sizes or ()), default=0)
    if dtype is dtypes.int32 and largest >= 2**31:
        raise ValueError(f"Cannot convert a TensorShape to dtype int32; a dimension is too large ({largest})")


def _from_other(value: Any, dtype: DType | None, name: str | None, as_ref: bool) -> Tensor:
    if type(value) not in _PLAIN:
        for _, kind, function in _CONVERTERS:
            if isinstance(value, kind):
                result = function(value, dtype=dtype, name=name, as_ref=as_ref)
                if result is NotImplemented:
                    continue
                if not isinstance(result, Tensor):
                    raise RuntimeError(
                        f"The conversion function for {kind} returned a non-Tensor: {result!r}"
                    )
                return result
        if hasattr(type(value), "__tf_tensor__"):
            return value.__tf_tensor__(dtype, name)
        if isinstance(value, list | tuple) and (first := first_tensor(value)) is not None:
            if dtype is not None and first.dtype.base_dtype is not dtype:
                value = _cast_tensors(value, dtype)
            return _packed(value, dtype or first.dtype.base_dtype, name or "packed")
        if isinstance(value, TensorShape):
            _check_shape_dtype(value, dtype)
            name, dtype = name or "shape_as_tensor", dtype or (None if value.ndims else dtypes.int32)
        if isinstance(value, Dimension) and value.value is None:
            raise ValueError("Cannot convert an unknown Dimension to a Tensor. Use tf.shape for its size.")
    return _constant_of(*arrays.to_array(value, dtype), name)


def convert(
    value: Any, dtype: Any = None, name: str | None = None, as_ref: bool = False, preferred_dtype: Any = None
) -> Tensor:
    if dtype is not None:
        dtype = dtypes.as_dtype(dtype).base_dtype
    if isinstance(value, Tensor):
        tensor = value
        if isinstance(value, EagerTensor) and not context.executing_eagerly():
            tensor = get_default_graph().scopes.body.adopt(value)
    else:
        if dtype is None and preferred_dtype is not None and first_tensor(value) is None:
            try:
                return convert(value, preferred_dtype, name, as_ref)
            except (TypeError, ValueError):
                pass
        tensor = _from_other(value, dtype, name, as_ref)
    if dtype is not None and tensor.dtype.base_dtype is not dtype:
        raise ValueError(
            f"Tensor conversion requested dtype {dtype.name} for Tensor with dtype {tensor.dtype.name}:"
            f" {tensor!r}"
        )
    return tensor


def convert_to_tensor(
    value: Any,
    dtype: Any = None,
    name: str | None = None,
    preferred_dtype: Any = None,
    dtype_hint: Any = None,
) -> Any:
    """Typed as Any so that the result's operators, which are added at run time, can be used."""
    return convert(value, dtype, name, False, dtype_hint if preferred_dtype is None else preferred_dtype)


def convert_n_to_tensor(
    values: Iterable[Any], dtype: Any = None, name: str | None = None, preferred_dtype: Any = None
) -> list[Any]:
    return [
        convert(value, dtype, name and f"{name}_{i}", False, preferred_dtype)
        for i, value in enumerate(values)
    ]


def convert_to_tensor_or_composite(value: Any, dtype: Any = None, name: str | None = None) -> Any:
    """Leaves indexed slices and sparse tensors as they are."""
    if not isinstance(value, CompositeTensor):
        return convert(value, dtype, name)
    found: Any = getattr(value, "dtype", None)  # An Optional or a dataset has none.
    if dtype is not None and not dtypes.as_dtype(dtype).is_compatible_with(found):
        raise ValueError(
            f"Tensor conversion requested dtype {dtypes.as_dtype(dtype).name} for dtype {found.name}"
        )
    return value


def convert_n_to_tensor_or_composite(
    values: Iterable[Any], dtype: Any = None, name: str | None = None
) -> list[Any]:
    return [
        None if value is None else convert_to_tensor_or_composite(value, dtype, name and f"{name}_{i}")
        for i, value in enumerate(values)
    ]
