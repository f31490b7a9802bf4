"""The affine map that cells written with `tf.get_variable` are made of."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import array, initializers, math, nn, state
from tfcompat.framework import nest


def affine(parts: list[Any], kernel: Any, bias: Any = None) -> Any:
    """Multiplies the matrices, side by side, by `kernel`."""
    product = math.matmul(parts[0] if len(parts) == 1 else array.concat(parts, 1), kernel)
    return product if bias is None else nn.bias_add(product, bias)


def _parts(args: Any) -> list[Any]:
    parts = list(args) if nest.is_nested(args) else [args]
    if args is None or not parts:
        raise ValueError("`args` must be specified")
    return parts


class _Linear:
    """Gets `kernel` and `bias` in the current variable scope, for inputs shaped like `args`."""

    def __init__(
        self,
        args: Any,
        output_size: Any,
        build_bias: bool,
        bias_initializer: Any = None,
        kernel_initializer: Any = None,
    ) -> None:
        parts = _parts(args)
        shapes = [part.shape for part in parts]
        if any(shape.rank != 2 or shape.as_list()[1] is None for shape in shapes):
            raise ValueError(f"linear is expecting 2D arguments whose shape[1] is known: {shapes}")
        depth, dtype = sum(shape.as_list()[1] for shape in shapes), parts[0].dtype.base_dtype
        self._biases = None
        with state.variable_scope(state.get_variable_scope()) as scope:
            self._weights = state.get_variable("kernel", [depth, output_size], dtype, kernel_initializer)
            if build_bias:
                with state.variable_scope(scope) as whole:
                    whole.set_partitioner(None)
                    start = initializers.Zeros() if bias_initializer is None else bias_initializer
                    self._biases = state.get_variable("bias", [output_size], dtype, start)

    def __call__(self, args: Any) -> Any:
        return affine(_parts(args), self._weights, self._biases)


def _linear(
    args: Any, output_size: Any, bias: bool, bias_initializer: Any = None, kernel_initializer: Any = None
) -> Any:
    return _Linear(args, output_size, bias, bias_initializer, kernel_initializer)(args)
