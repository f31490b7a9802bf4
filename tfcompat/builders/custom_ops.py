"""tfcompat.register_op: an op of the user's own, from a JAX function."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.builders import raw_ops
from tfcompat.framework import registry, specs
from tfcompat.framework.call import Call
from tfcompat.framework.graph_defs import op_defs
from tfcompat.framework.shapes import TensorShape, as_shape
from tfcompat.framework.specs import Spec
from tfcompat.ops.kernel_gradient import gradient_from_kernel


def register_op(
    name: str,
    function: Callable[..., Any],
    arguments: str,
    attrs: str = "",
    shape: Callable[..., Any] | None = None,
    static: tuple[str, ...] = (),
    differentiable: bool = True,
) -> Callable[..., Any]:
    """Adds the op `name`, for imported graphs that hold it. Returns a function that builds one.

        register_op("Scale", lambda x, *, factor: x * factor, "x: T -> y: T", "T: type; factor: float = 1")

    `function` gets one JAX array for each input, and the attrs that it names as keyword-only parameters.
    It returns an array, or a sequence of them if there are several outputs. The inputs named in `static`
    arrive as NumPy arrays. `shape` gets TensorShapes in the same way and returns the outputs'; without it
    they are unknown until the op runs. The gradient is JAX's derivative of `function`.
    """
    if op_defs.find(name) is not None:
        raise ValueError(f"An op named {name} is registered already.")
    if not callable(function) or not (shape is None or callable(shape)):
        raise TypeError("function and shape must be callable.")

    def kernel(k: Call, *inputs: Any, **values: Any) -> Any:
        return function(*inputs, **values)

    def rule(*inputs: Any, **values: Any) -> Any:
        assert shape is not None
        given = [
            TensorShape.of(x.shape) if isinstance(x, Spec) else [TensorShape.of(y.shape) for y in x]
            for x in inputs
        ]
        try:
            result = shape(*given, **values)
        except ValueError as error:
            raise specs.ShapeError(str(error)) from None
        return as_shape(result).sizes if op_def.has_one_output else [as_shape(each).sizes for each in result]

    try:
        registry.op(name, arguments, attrs, shape=shape and rule, static=tuple(static), on="jax")(kernel)
    except (TypeError, ValueError, SyntaxError) as error:
        raise ValueError(
            f"Cannot read the signature of {name}, {arguments!r} with attrs {attrs!r}: {error}"
        ) from None
    op_def = registry.OPS[name]
    op_def.kernel_attrs, op_def.shape_attrs = registry.wanted_attrs(function), registry.wanted_attrs(shape)
    unknown = {*op_def.kernel_attrs, *op_def.shape_attrs} - set(op_def.attrs)
    if unknown := unknown | (set(static) - {argument.name for argument in op_def.inputs}):
        del registry.OPS[name]
        raise ValueError(f"The signature of {name} does not declare {', '.join(sorted(unknown))}.")
    if name not in registry.GRADIENTS:  # The user may have given it one with tf.RegisterGradient.
        (gradient_from_kernel if differentiable else registry.no_gradient)(name)
    return raw_ops.op_function(op_def, raw_ops.snake_case(name), False)
