"""The TensorArrays and stacks of a graph that TensorFlow 1.x wrote: objects that live for one run."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.dtypes import DType
from tfcompat.framework.registry import op
from tfcompat.framework.specs import Shape, Spec

_ON_HOST: dict[str, Any] = {"on": "host", "effect": "other"}


@dataclasses.dataclass
class _Array:
    dtype: DType
    items: list[Any]
    grows: bool
    element_shape: Shape
    forward: _Array | None = None  # Set in a gradient array, whose writes add up.
    gradients: dict[str, _Array] = dataclasses.field(default_factory=dict)

    def _check(self, k: Call, index: int) -> None:
        if not 0 <= index < len(self.items):
            k.fail(f"Tried to use index {index} of a TensorArray, but its size is {len(self.items)}")

    def write(self, k: Call, index: int, value: np.ndarray) -> None:
        if self.grows:
            self.items += [None] * (index + 1 - len(self.items))
        self._check(k, index)
        old = self.items[index]
        if old is not None and self.forward is None:
            k.fail(f"Could not write to TensorArray index {index} because it has already been written to.")
        self.items[index] = value if old is None else np.asarray(old + value)

    def read(self, k: Call, index: int) -> np.ndarray:
        self._check(k, index)
        if self.items[index] is not None:
            return self.items[index]
        examples = [self.forward.items[index]] if self.forward else self.items
        return self.zeros(k, next((x.shape for x in examples if x is not None), self.element_shape))

    def zeros(self, k: Call, shape: Any) -> np.ndarray:
        if not specs.is_known(shape):
            k.fail("A TensorArray item has not been written, and the element shape is not fully defined.")
        return np.full(shape, b"" if self.dtype.numpy.kind == "O" else 0, self.dtype.numpy)


def _two_scalars(*_: Spec) -> list[Shape]:
    return [None, ()]


@op(
    "TensorArrayV3",
    "size: int32 -> handle: resource, flow: float32",
    "dtype: type; element_shape: shape = None; dynamic_size: bool = False; clear_after_read: bool = True;"
    " identical_element_shapes: bool = False; tensor_array_name: string = ''",
    shape=_two_scalars,
    **_ON_HOST,
)
def _create(k: Call, size: Array, *, dtype: DType, element_shape: Shape, dynamic_size: bool) -> Any:
    if size.ndim or size < 0:
        k.fail(f"The size of a TensorArray must be a scalar that is not negative, got {size}")
    return _Array(dtype, [None] * int(size), dynamic_size, element_shape), 0


@op(
    "TensorArrayGradV3",
    "handle: resource, flow_in: float32 -> grad_handle: resource, flow_out: float32",
    "source: string",
    shape=_two_scalars,
    **_ON_HOST,
)
def _gradient_array(k: Call, array: _Array, flow: Array, *, source: str) -> Any:
    if source not in array.gradients:
        array.gradients[source] = _Array(
            array.dtype, [None] * len(array.items), False, array.element_shape, array
        )
    return array.gradients[source], flow


def _writer(name: str, arguments: str) -> Any:
    signature = f"handle: resource, {arguments}, flow_in: float32 -> flow_out: float32"
    return op(name, signature, "T: type", shape=specs.scalar, **_ON_HOST)


@_writer("TensorArrayWriteV3", "index: int32, value: T")
def _write(k: Call, array: _Array, index: Array, value: Array, flow: Array) -> Array:
    array.write(k, int(index), value)
    return flow


@_writer("TensorArrayScatterV3", "indices: int32, value: T")
def _scatter(k: Call, array: _Array, indices: Array, value: Array, flow: Array) -> Array:
    if value.shape[:1] != indices.shape:
        k.fail(
            f"Expected one index for each row of {specs.show(value.shape)}, got {specs.show(indices.shape)}"
        )
    array.element_shape = value.shape[1:]
    for row, index in enumerate(indices.tolist()):
        array.write(k, index, value[row, ...])
    return flow


@_writer("TensorArraySplitV3", "value: T, lengths: int64")
def _split(k: Call, array: _Array, value: Array, lengths: Array, flow: Array) -> Array:
    if lengths.sum() != len(value):
        k.fail(f"The lengths sum to {lengths.sum()}, but the value has shape {specs.show(value.shape)}")
    for index, part in enumerate(np.split(value, np.cumsum(lengths))[:-1]):
        array.write(k, index, part)
    return flow


@op(
    "TensorArrayReadV3",
    "handle: resource, index: int32, flow_in: float32 -> value: dtype",
    "dtype: type",
    **_ON_HOST,
)
def _read(k: Call, array: _Array, index: Array, flow: Array) -> Array:
    return array.read(k, int(index))


@op(
    "TensorArrayGatherV3",
    "handle: resource, indices: int32, flow_in: float32 -> value: dtype",
    "dtype: type; element_shape: shape = None",
    shape=lambda handle, indices, flow, *, element_shape: specs.concatenate(indices.shape, element_shape),
    **_ON_HOST,
)
def _gather(k: Call, array: _Array, indices: Array, flow: Array, *, element_shape: Shape) -> Array:
    if not indices.size:
        return array.zeros(k, specs.concatenate((0,), specs.merge(array.element_shape, element_shape)))
    return np.stack([array.read(k, index) for index in indices.tolist()])


@op(
    "TensorArrayConcatV3",
    "handle: resource, flow_in: float32 -> value: dtype, lengths: int64",
    "dtype: type; element_shape_except0: shape = None",
    shape=lambda handle, flow: [None, (None,)],
    **_ON_HOST,
)
def _concat(k: Call, array: _Array, flow: Array, *, element_shape_except0: Shape) -> Any:
    parts = [array.read(k, index) for index in range(len(array.items))]
    whole = np.concatenate(parts) if parts else array.zeros(k, specs.concatenate((0,), element_shape_except0))
    return whole, [len(part) for part in parts]


op("TensorArraySizeV3", "handle: resource, flow_in: float32 -> size: int32", shape=specs.scalar, **_ON_HOST)(
    lambda k, array, flow: len(array.items)
)
op("TensorArrayCloseV3", "handle: resource ->", **_ON_HOST)(lambda k, array: array.items.clear())

op("StackV2", "max_size: int32 -> handle: resource", "elem_type: type; stack_name: string = ''", **_ON_HOST)(
    lambda k, max_size: []
)
op("StackCloseV2", "handle: resource ->", **_ON_HOST)(lambda k, stack: stack.clear())


@op(
    "StackPushV2",
    "handle: resource, elem: T -> output: T",
    "T: type; swap_memory: bool = False",
    shape=lambda handle, elem: elem,
    **_ON_HOST,
)
def _push(k: Call, stack: list[Any], value: Any) -> Any:
    stack.append(value)
    return value


@op("StackPopV2", "handle: resource -> elem: elem_type", "elem_type: type", **_ON_HOST)
def _pop(k: Call, stack: list[Any]) -> Any:
    if not stack:
        k.fail("The stack is empty when calling Pop().")
    return stack.pop()
