"""Builds the user's function of an element as a body."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

from tfcompat.builders.control.defun import function_body
from tfcompat.framework import context
from tfcompat.framework.errors import OperatorNotAllowedInGraphError
from tfcompat.framework.scopes import executing_eagerly_outside_functions
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.pipelines.datasets import nest, structure
from tfcompat.tracing.autograph.conversion import converted
from tfcompat.tracing.python_function import py_function

_is_debugging = False


class Function:
    """`func` gets the items of a plain tuple as separate arguments. A list that it returns is a tuple."""

    def __init__(self, func: Callable[..., Any], input_spec: Any, caller: str) -> None:
        if not executing_eagerly_outside_functions():
            # TensorFlow 1.15 uses AutoGraph here too, but few of its programs need the cost of that.
            with contextlib.suppress(OperatorNotAllowedInGraphError):
                self._build(func, input_spec, caller)
                return
        self._build(converted(func), input_spec, caller)

    def _build(self, func: Callable[..., Any], input_spec: Any, caller: str) -> None:
        is_eager = context.executing_eagerly()
        with function_body(caller.replace(".", "_")) as body:
            if is_eager:
                body.graph.seed = context.process.eager_seed
                body.graph.seeds_given = 0  # type: ignore[attr-defined]  # Numbered as in a tf.function.
            flat = structure.get_flat_tensor_specs(input_spec)
            parameters = [body.add_parameter(spec.dtype, spec.shape.sizes) for spec in flat]
            element = structure.from_compatible_tensor_list(input_spec, parameters)
            result = func(*element) if type(element) is tuple else func(element)
            result = tuple(result) if isinstance(result, list) else result
            try:
                result = structure.normalize_element(result)
            except (TypeError, ValueError) as error:
                raise TypeError(
                    f"Unsupported return value from function passed to {caller}(): {result!r}. {error}"
                ) from None
            self.output_spec = structure.type_spec_from_value(result)
            body.results = [body.adopt(x) for x in structure.to_tensor_list(self.output_spec, result)]
        body.result_count = len(body.results)
        self.body, self.captured = body, list(body.captured)

    def returns_scalar(self, dtype: Any) -> bool:
        return isinstance(self.output_spec, TensorSpec) and self.output_spec.is_compatible_with(
            TensorSpec([], dtype)
        )


def enable_debug_mode() -> None:
    global _is_debugging
    if not context.executing_eagerly():
        raise ValueError("`enable_debug_mode() is only supported in eager mode.")
    _is_debugging = True


def element_function(func: Callable[..., Any], input_spec: Any, caller: str) -> Function:
    """In debug mode a function of dense tensors is traced for its structure, and then runs eagerly."""
    traced = Function(func, input_spec, caller)
    spec = traced.output_spec
    if not _is_debugging or not all(isinstance(x, TensorSpec) for x in nest.flatten((input_spec, spec))):
        return traced

    def run(*flat: Any) -> list[Any]:
        element = structure.from_compatible_tensor_list(input_spec, flat)
        result = func(*element) if type(element) is tuple else func(element)
        return nest.flatten(
            structure.normalize_element(tuple(result) if isinstance(result, list) else result)
        )

    def call(*parts: Any) -> Any:
        flat = py_function(run, nest.flatten(parts), structure.get_flat_tensor_types(spec))
        for tensor, part in zip(flat, nest.flatten(spec), strict=True):
            tensor.set_shape(part.shape)
        return structure.from_compatible_tensor_list(spec, flat)

    return Function(call, input_spec, caller)


def stateful_function(
    func: Callable[..., Any],
    state_spec: Any,
    element_spec: Any,
    caller: str,
    new_state: Callable[[Any], Any] = lambda s: s,
) -> tuple[Function, Any]:
    """Builds `func(state, element)` again, with looser shapes, until the state fits its own result."""
    while True:
        function = Function(func, (state_spec, element_spec), caller)
        looser = structure.common_spec(
            state_spec, new_state(function.output_spec), "The initial state and the new state"
        )
        if nest.flatten(looser) == nest.flatten(state_spec):
            return function, state_spec
        state_spec = looser
