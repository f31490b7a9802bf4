"""What a SavedModel needs to know of one trace."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.framework import nest
from tfcompat.framework.composite import CompositeTensor
from tfcompat.framework.tensor import Tensor
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.tracing.concrete import ConcreteFunction
from tfcompat.tracing.function import Function


def plain_function(function: Callable[..., Any], name: str, input_signature: Any = None) -> Function:
    return Function(function, name, input_signature, autograph=False)


def file_arguments(trace: ConcreteFunction) -> list[Tensor]:
    """The parameters in the file's order, in which keywords are sorted."""
    flat = nest.flatten(trace.graph.structured_inputs, expand_composites=True)
    return [x for x in flat if isinstance(x, Tensor)]


def _spec(value: Any, name: str | None) -> Any:
    if isinstance(value, Tensor):
        return TensorSpec(value.shape, value.dtype.base_dtype, name)
    return value._type_spec if isinstance(value, CompositeTensor) else value


def input_specs(trace: ConcreteFunction) -> Any:
    return nest.map_structure(
        lambda x: _spec(x, x.op.name if isinstance(x, Tensor) else None), trace.graph.structured_inputs
    )


def output_specs(trace: ConcreteFunction) -> Any:
    outputs = trace.structured_outputs
    if isinstance(outputs, dict) and all(isinstance(x, Tensor) for x in outputs.values()):
        return {key: _spec(x, str(key)) for key, x in outputs.items()}
    return nest.map_structure(lambda x: _spec(x, None), outputs)
