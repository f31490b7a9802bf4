"""Small helpers on tensors, graphs and names."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from tfcompat.builders import array, checks, control, math, python_calls
from tfcompat.framework import dtypes, nest
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.graph import Graph, graph_of
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.framework.static_values import constant_value
from tfcompat.framework.tensor import is_tensor
from tfcompat.framework.tensor_spec import TensorSpec


def assert_scalar_int(tensor: Any, name: str | None = None) -> Any:
    with name_scope(name, "assert_scalar_int", [tensor]):
        tensor = convert_to_tensor(tensor)
    if not tensor.dtype.base_dtype.is_integer or tensor.shape.ndims != 0:
        raise ValueError(f"Expected a scalar of an integer type, got {tensor}")
    return tensor


def reduce_sum_n(tensors: Any, name: str | None = None) -> Any:
    if not tensors:
        raise ValueError("No tensors provided.")
    with name_scope(name, "reduce_sum_n", tensors) as scope:
        sums = [math.reduce_sum(tensor) for tensor in tensors]
        return sums[0] if len(sums) == 1 else math.add_n(sums, name=scope)


def with_shape(expected_shape: Any, tensor: Any) -> Any:
    """Returns `tensor`, checked now where its shape is known and when it runs otherwise."""
    if isinstance(tensor, SparseTensor):
        raise ValueError("SparseTensor not supported.")
    if is_tensor(expected_shape) and expected_shape.dtype.base_dtype != dtypes.int32:
        raise ValueError(
            f"Invalid dtype {expected_shape.dtype.name} for the shape expected of {tensor.name}."
        )
    sizes = constant_value(expected_shape) if is_tensor(expected_shape) else np.asarray(expected_shape)
    if sizes is not None:
        if sizes.ndim > 1 or (sizes.size and sizes.dtype.kind not in "iu"):
            raise ValueError(
                f"Invalid shape {sizes} expected of {tensor.name}: it must be a list of integers."
            )
        expected_shape = sizes.reshape(-1).astype(np.int32)
        if not tensor.shape.is_compatible_with(expected_shape.tolist()):
            raise ValueError(f"Invalid shape for tensor {tensor.name}, expected {sizes}, got {tensor.shape}.")
        if tensor.shape.is_fully_defined():
            return tensor
    with name_scope("assert_shape", values=[tensor]):
        actual = array.shape(tensor)
        # With the rank in front and as many entries on both sides, nothing broadcasts.
        left, right = (
            array.concat([[array.size(one)], one, other], 0)
            for one, other in ((actual, expected_shape), (expected_shape, actual))
        )
        message = [f"Wrong shape for {tensor.name} [expected] [actual].", expected_shape, actual]
        checked = control.with_dependencies(
            [checks.Assert(math.reduce_all(math.equal(left, right)), message)], tensor
        )
    if sizes is not None:
        checked.set_shape(expected_shape.tolist())
    return checked


def with_same_shape(expected_tensor: Any, tensor: Any) -> Any:
    known = expected_tensor.shape
    return with_shape(known.as_list() if known.is_fully_defined() else array.shape(expected_tensor), tensor)


def remove_squeezable_dimensions(predictions: Any, labels: Any, name: str | None = None) -> tuple[Any, Any]:
    labels, predictions = math.remove_squeezable_dimensions(labels, predictions, name=name)
    return predictions, labels


def py_func(
    func: Any,
    args: Any = (),
    kwargs: Any = None,
    output_types: Any = None,
    output_shapes: Any = None,
    stateful: bool = True,
    name: str | None = None,
) -> Any:
    """`tf.py_func` for nested arguments and results. Types and shapes may be functions of the arguments."""
    kwargs = {} if kwargs is None else kwargs
    if not isinstance(args, list | tuple) or not isinstance(kwargs, dict):
        raise TypeError(f"args must be a list and kwargs a dict, got {type(args)} and {type(kwargs)}")
    types, shapes = (
        each(*args, **kwargs) if callable(each) else each for each in (output_types, output_shapes)
    )
    types = () if types is None else types

    def flat_func(*values: Any) -> Any:
        positional, named = nest.pack_sequence_as((args, kwargs), values)
        result = func(*positional, **named)
        return nest.flatten_up_to(types, result) if nest.flatten(types) else []

    outputs = python_calls.py_func(
        flat_func, nest.flatten((args, kwargs)), nest.flatten(types), stateful, name
    )
    if not nest.flatten(types):
        return outputs
    if shapes is not None:
        for output, shape in zip(outputs, nest.flatten_up_to(types, shapes)):
            output.set_shape(shape)
    return nest.pack_sequence_as(types, outputs)


def get_graph_from_inputs(op_input_list: Any, graph: Any = None) -> Graph:
    items = list(op_input_list)
    if graph is not None and not isinstance(graph, Graph):
        raise TypeError(f"Input graph needs to be a Graph: {graph}")
    owners = {id(item.graph): item.graph for item in items if hasattr(item, "graph")}
    if len(owners.keys() | ({id(graph)} if graph else set())) > 1:
        raise ValueError(f"{items} must all be from the same graph.")
    return graph or graph_of(items)


def get_placeholders(graph: Graph) -> list[Any]:
    if not isinstance(graph, Graph):
        raise TypeError(f"Input graph needs to be a Graph: {graph}")
    return [op.outputs[0] for op in graph.get_operations() if op.type == "Placeholder"]


def _split_marker(name: str) -> tuple[str, str]:
    """Sets apart what marks a name as a control input or a colocation group."""
    marker = next((each for each in ("^", "loc:@") if name.startswith(each)), "")
    return marker, name[len(marker) :]


def prepend_name_scope(name: Any, import_scope: str | None) -> Any:
    if not import_scope:
        return name
    marker, rest = _split_marker(name.decode() if isinstance(name, bytes) else name)
    return f"{marker}{import_scope.removesuffix('/')}/{rest}"


def strip_name_scope(name: Any, export_scope: str | None) -> Any:
    if not export_scope:
        return name
    marker, rest = _split_marker(name.decode() if isinstance(name, bytes) else name)
    return marker + re.sub(f"^{re.escape(export_scope.removesuffix('/'))}/+", "", rest)


class BoundedTensorSpec(TensorSpec):
    """A `TensorSpec` with inclusive bounds, which broadcast to its shape."""

    def __init__(self, shape: Any, dtype: Any, minimum: Any, maximum: Any, name: str | None = None) -> None:
        super().__init__(shape, dtype, name)
        if minimum is None or maximum is None:
            raise ValueError("minimum and maximum must be provided")
        self.minimum, self.maximum = (
            np.array(each, self.dtype.as_numpy_dtype) for each in (minimum, maximum)
        )
        for bound in (self.minimum, self.maximum):
            bound.setflags(write=False)
            if self.shape.ndims is not None:
                np.broadcast_shapes(bound.shape, tuple(size or 1 for size in TensorShape(shape).as_list()))

    @classmethod
    def from_spec(cls, spec: Any, name: str | None = None) -> BoundedTensorSpec:
        bounds = getattr(spec, "minimum", spec.dtype.min), getattr(spec, "maximum", spec.dtype.max)
        return cls(spec.shape, spec.dtype, *bounds, name or spec.name)

    def _serialize(self) -> tuple[Any, ...]:
        return self.shape, self.dtype, self.minimum, self.maximum, self.name

    def __eq__(self, other: Any) -> bool:
        return (
            isinstance(other, BoundedTensorSpec)
            and (self.shape, self.dtype) == (other.shape, other.dtype)
            and np.allclose(self.minimum, other.minimum)
            and np.allclose(self.maximum, other.maximum)
        )

    def __hash__(self) -> int:
        return hash(self.dtype)

    def __repr__(self) -> str:
        return (
            f"BoundedTensorSpec(shape={self.shape}, dtype={self.dtype!r}, name={self.name!r},"
            f" minimum={self.minimum!r}, maximum={self.maximum!r})"
        )
