"""What a layer expects of its inputs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tfcompat.framework import dtypes, nest
from tfcompat.framework.shapes import TensorShape

_FIELDS = ("dtype", "shape", "ndim", "max_ndim", "min_ndim", "axes")


class InputSpec:
    def __init__(
        self,
        dtype: Any = None,
        shape: Any = None,
        ndim: int | None = None,
        max_ndim: int | None = None,
        min_ndim: int | None = None,
        axes: Any = None,
    ) -> None:
        self.dtype = None if dtype is None else dtypes.as_dtype(dtype).name
        self.shape, self.ndim = shape, ndim if shape is None else len(shape)
        self.max_ndim, self.min_ndim = max_ndim, min_ndim
        try:
            self.axes = {int(axis): size for axis, size in (axes or {}).items()}
        except (TypeError, ValueError):
            raise TypeError(f"The keys in axes must be integers: {axes!r}") from None
        rank = self.ndim or self.max_ndim
        if rank and self.axes and max(self.axes) >= rank:
            raise ValueError(f"Axis {max(self.axes)} is greater than the maximum allowed value: {rank - 1}")

    def __repr__(self) -> str:
        given = (f"{key}={value}" for key, value in self.get_config().items() if value)
        return f"InputSpec({', '.join(given)})"

    def get_config(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in _FIELDS}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> InputSpec:
        return cls(**config)


def _mismatches(spec: InputSpec, tensor: Any) -> Iterator[str]:
    rank = tensor.shape.ndims
    if rank is None:
        if any(limit is not None for limit in (spec.ndim, spec.min_ndim, spec.max_ndim)):
            yield "its rank is undefined, but the layer requires a defined rank"
    else:
        if spec.ndim is not None and rank != spec.ndim:
            yield f"expected ndim={spec.ndim}, found ndim={rank}"
        if spec.max_ndim is not None and rank > spec.max_ndim:
            yield f"expected max_ndim={spec.max_ndim}, found ndim={rank}"
        if spec.min_ndim is not None and rank < spec.min_ndim:
            yield f"expected min_ndim={spec.min_ndim}, found ndim={rank}"
        sizes = tensor.shape.as_list()
        for axis, size in spec.axes.items():
            size = getattr(size, "value", size)
            if size is not None and sizes[axis] not in (size, None):
                yield f"expected axis {axis} of input shape to have value {size}"
        if spec.shape is not None and not TensorShape(spec.shape).is_compatible_with(sizes):
            yield f"expected shape={spec.shape}"
    if spec.dtype is not None and tensor.dtype.base_dtype != spec.dtype:
        yield f"expected dtype={spec.dtype}, found dtype={tensor.dtype.name}"


def assert_input_compatibility(input_spec: Any, inputs: Any, layer_name: str) -> None:
    if not input_spec:
        return
    specs, tensors = nest.flatten(input_spec), nest.flatten(inputs)
    if len(specs) != len(tensors):
        raise ValueError(
            f"Layer {layer_name} expects {len(specs)} inputs, but it received {len(tensors)} input tensors."
        )
    for index, (spec, tensor) in enumerate(zip(specs, tensors)):
        if spec is not None and (problem := next(_mismatches(spec, tensor), None)):
            raise ValueError(
                f"Input {index} of layer {layer_name} is incompatible with the layer: {problem}."
                f" Full shape received: {tensor.shape}"
            )
