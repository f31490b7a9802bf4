"""while_loop."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders.control import bodies
from tfcompat.builders.control.tensor_array import TensorArray
from tfcompat.framework import context, dtypes, nest, numbering, specs
from tfcompat.framework.body import Body
from tfcompat.framework.composite import CompositeTensor
from tfcompat.framework.conversion import constant, convert
from tfcompat.framework.emit import raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.shapes import as_shape
from tfcompat.framework.specs import Shape
from tfcompat.framework.tensor import Tensor


def _part_invariants(value: Any, invariant: Any) -> list[Shape]:
    """The shapes that the tensors of one loop variable keep. A composite's number of entries may change."""
    parts = bodies.flatten(value)
    if isinstance(value, TensorArray):
        return [()]
    if hasattr(value, "row_splits") and not hasattr(invariant, "_component_specs"):
        invariant = value._shape_invariant_to_type_spec(value.shape if invariant is None else invariant)
    if hasattr(invariant, "_component_specs"):
        if not isinstance(value, invariant.value_type):
            raise TypeError(f"The shape invariant {invariant!r} does not suit the loop variable {value!r}")
        return [spec.shape.sizes for spec in nest.flatten(invariant, expand_composites=True)]
    if not isinstance(value, CompositeTensor):
        return [value.sizes if invariant is None else as_shape(invariant).sizes]
    if invariant is None:
        free = 0 if isinstance(value, IndexedSlices) else 2
        return [p.sizes and (None, *p.sizes[1:]) for p in parts[:free]] + [p.sizes for p in parts[free:]]
    sizes = as_shape(invariant).sizes
    if isinstance(value, IndexedSlices):
        return [sizes, sizes[:1] if sizes else (None,), (len(sizes) if sizes else None,)][: len(parts)]
    rank = sizes[0] if sizes else None
    return [(None, rank), (None,), (rank,)]


def _covers(invariant: Shape, shape: Shape) -> bool:
    return specs.common(invariant, shape) == invariant


def _invariants(variables: Any, shape_invariants: Any) -> list[Shape]:
    values = nest.flatten(variables)
    given = (
        [None] * len(values)
        if shape_invariants is None
        else nest.flatten_up_to(variables, shape_invariants, False)
    )
    invariants = [shape for pair in zip(values, given, strict=True) for shape in _part_invariants(*pair)]
    for tensor, invariant in zip(bodies.flatten(variables), invariants, strict=True):
        if not _covers(invariant, tensor.sizes):
            raise ValueError(
                f"The shape invariant specified for {tensor.name} is not compatible with the initial shape"
                f" of the loop variable. It enters the loop as {tensor.shape}, not {specs.show(invariant)}."
            )
    return invariants


def _next_variables(variables: Any, result: Any) -> Any:
    """What the body returned, as a sequence like the loop variables."""
    if not nest.is_sequence(result) or (
        len(variables) == 1 and len(nest.flatten(result)) == len(nest.flatten(variables)) and len(result) != 1
    ):
        result = [result]
    nest.assert_same_structure(list(variables), list(result), check_types=False)
    return result


def _check_result(start: Tensor, parameter: Tensor, result: Tensor) -> None:
    if result.dtype.base_dtype is not parameter.dtype:
        raise ValueError(
            f"Input tensor '{start.name}' enters the loop with type {parameter.dtype.name}, but has type"
            f" {result.dtype.name} after one iteration."
        )


def _eager_loop(cond: Callable[..., Any], body: Callable[..., Any], variables: Any, limit: Any) -> Any:
    done = 0
    while (limit is None or done < int(limit)) and cond(*variables):
        variables, done = bodies.as_tensors(_next_variables(variables, body(*variables))), done + 1
    return variables


def _enter(body: Body, start: list[Tensor], invariants: list[Shape]) -> list[Any]:
    """Each parameter stands for two nodes: Enter and Merge, or Switch and Identity."""
    numbering.skip(len(start))
    for tensor, shape in zip(start, invariants, strict=True):
        body.initial_values[body.add_parameter(tensor.dtype, shape, tensor.content)] = tensor
    return body.parameters


def _graph_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    variables: Any,
    shape_invariants: Any,
    limit: Any,
    back_prop: bool,
) -> Any:
    variables = bodies.as_tensors(variables)
    start, invariants = bodies.flatten(variables), _invariants(variables, shape_invariants)
    if any(tensor is None for tensor in start):
        raise ValueError("None values not supported as loop variables.")
    size = len(start)
    for tensor in start:
        numbering.cross(tensor)
    if limit is not None:
        start, invariants = [*start, constant(0, limit.dtype, name="iteration_counter")], [*invariants, ()]

    with bodies.new_body("loop") as test:
        parameters = _enter(test, start, invariants)
        goes_on = convert(cond(*bodies.pack(variables, parameters[:size])))
        if goes_on.dtype.base_dtype is not dtypes.bool:
            raise TypeError(f"The condition of a loop must have type bool, but has type {goes_on.dtype.name}")
        goes_on = bodies.scalar_predicate(goes_on)
        test.results = [
            test.adopt(goes_on if limit is None else raw.LogicalAnd(parameters[size] < limit, goes_on))
        ]
    with bodies.new_body("loop") as step:
        parameters, step.entered = _enter(step, start, invariants), test.entered
        # The body gets copies, so that its `set_shape` cannot tighten what the loop promises.
        with numbering.counted_as(1):  # LoopCond
            inputs = bodies.pack(variables, [raw.Identity(parameter) for parameter in parameters[:size]])
        counters = [counter + 1 for counter in parameters[size:]]
        result = _next_variables(variables, body(*inputs))
        plain = [
            convert(new, preferred_dtype=old.dtype) if isinstance(old, Tensor) else new
            for old, new in zip(nest.flatten(variables), nest.flatten(result), strict=True)
        ]
        result = nest.pack_sequence_as(result, plain)
        flat = bodies.flatten(result) + counters
        step.results = [step.adopt(tensor) for tensor in flat]
    for first, parameter, last in zip(start, parameters, flat, strict=True):
        _check_result(first, parameter, last)
        if not _covers(parameter.sizes, last.sizes):
            raise ValueError(
                f"Input tensor '{first.name}' enters the loop with shape {parameter.shape}, but has shape"
                f" {last.shape} after one iteration. To allow the shape to vary across iterations, use the"
                " `shape_invariants` argument of tf.while_loop to specify a less-specific shape."
            )
    leave = raw.Identity if back_prop else raw.StopGradient
    with numbering.counted_as(2 * len(start)):  # NextIteration and Exit
        outputs = bodies.add_loop(start, test, step).outputs[:size]
        return bodies.pack(result, [leave(tensor, name="Exit") for tensor in outputs])


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
    maximum_iterations: Any = None,
    return_same_structure: bool = False,
) -> Any:
    """Iterations run in order, in one memory: `parallel_iterations` and `swap_memory` change nothing."""
    if not callable(cond) or not callable(body):
        raise TypeError("cond and body must be callable.")
    if not isinstance(parallel_iterations, int) or parallel_iterations < 1:
        raise TypeError("parallel_iterations must be a positive integer.")
    if not nest.is_sequence(loop_vars):
        raise TypeError(f"loop_vars must be a list or a tuple, but is {loop_vars!r}")
    if not loop_vars:
        raise ValueError("No loop variables provided")
    with name_scope(name, "while", nest.flatten(loop_vars)):
        limit = None if maximum_iterations is None else convert(maximum_iterations, name="maximum_iterations")
        if limit is not None and limit.sizes != ():
            raise ValueError(f"maximum_iterations must be a scalar, saw shape: {limit.shape}")
        if context.executing_eagerly():
            result = _eager_loop(cond, body, bodies.as_tensors(loop_vars), limit)
        else:
            result = _graph_loop(cond, body, loop_vars, shape_invariants, limit, back_prop)
    flat = nest.flatten(result)
    return flat[0] if len(flat) == 1 and not return_same_structure else result


def while_v2(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    maximum_iterations: Any = None,
    name: str | None = None,
    return_same_structure: bool = True,
    back_prop: bool = True,
) -> Any:
    arguments = dict(locals())
    arguments["cond"] = lambda *values: bodies.scalar_predicate(convert(cond(*values)), True)
    return while_loop(**arguments)
