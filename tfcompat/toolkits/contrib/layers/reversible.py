"""Reversible blocks and recomputation.

In TensorFlow these save memory by running parts of the forward pass again. Here the compiler decides
what to keep, so the arguments that steer the recomputation have no effect; the gradients are the same.
"""

from __future__ import annotations

import functools
import inspect
from typing import Any

from tfcompat.builders import state
from tfcompat.models.layers.base import Layer


def recompute_grad(fn: Any = None, use_data_dep: Any = None, tupleize_grads: bool = False) -> Any:
    if fn is None:
        return recompute_grad
    if "is_recomputing" not in inspect.signature(fn).parameters:
        return fn
    return functools.wraps(fn)(lambda *args: fn(*args, is_recomputing=False))


class RevBlock(Layer):
    """`num_layers` times `y1 = x1 + f(x2)`, `y2 = x2 + g(y1)`."""

    def __init__(
        self,
        f: Any,
        g: Any,
        num_layers: int = 1,
        f_side_input: Any = None,
        g_side_input: Any = None,
        use_efficient_backprop: bool = True,
        name: Any = "revblock",
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        self.num_layers, self.f_side_input, self.g_side_input = (
            num_layers,
            f_side_input or [],
            g_side_input or [],
        )
        self.f, self.g = (each if isinstance(each, list) else [each] * num_layers for each in (f, g))
        if not len(self.f) == len(self.g) == num_layers:
            raise ValueError(f"f and g must be functions, or lists of {num_layers} functions")

    def build(self, input_shape: Any) -> None:
        """The variables are made by `f` and `g`, in the first call."""

    def _residual(self, which: str, index: int, x: Any) -> Any:
        function, side = getattr(self, which)[index], getattr(self, f"{which}_side_input")
        with state.variable_scope(f"revlayer_{index}/{which}", use_resource=True):
            return function(x, side) if side else function(x)

    def call(self, inputs: Any, forward: bool = True) -> Any:  # type: ignore[override]
        (one, two), before = inputs, len(state.global_variables())
        for index in range(self.num_layers):
            if forward:
                one = one + self._residual("f", index, two)
                two = two + self._residual("g", index, one)
            else:
                two = two - self._residual("g", self.num_layers - 1 - index, one)
                one = one - self._residual("f", self.num_layers - 1 - index, two)
        for variable in state.global_variables()[before:]:
            self._track(variable, variable.trainable)
        return one, two

    def forward(self, x1: Any, x2: Any) -> Any:
        return self.apply([x1, x2])

    def backward(self, y1: Any, y2: Any) -> Any:
        return self.apply([y1, y2], forward=False)


def rev_block(
    x1: Any,
    x2: Any,
    f: Any,
    g: Any,
    num_layers: int = 1,
    f_side_input: Any = None,
    g_side_input: Any = None,
    is_training: bool = True,
) -> Any:
    block = RevBlock(f, g, num_layers, f_side_input, g_side_input, _reuse=state.get_variable_scope().reuse)
    return block.forward(x1, x2)
