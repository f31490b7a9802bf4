"""What the arithmetic kernels and gradient rules share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.ops.gradient_tools import conjugate, unbroadcast

# A kernel, or the name of the function that NumPy and jax.numpy both have for it.
Kernel: TypeAlias = str | Callable[..., Array]


def _kernel(kernel: Kernel) -> Callable[..., Array]:
    if not isinstance(kernel, str):
        return kernel
    return lambda k, *inputs: getattr(k.xp, kernel)(*inputs)


def unary(name: str, types: str, kernel: Kernel, result: str = "T") -> None:
    op(name, f"x: T -> y: {result}", f"T: {types}", shape=specs.like_first)(_kernel(kernel))


def binary(name: str, types: str, kernel: Kernel, result: str = "T", inputs: str = "x: T, y: T") -> None:
    op(name, f"{inputs} -> z: {result}", f"T: {types}", shape=specs.broadcasting)(_kernel(kernel))


def unary_gradient(name: str, rule: Callable[[Any, Any], Any]) -> None:
    """`rule(grad, x)` gets the conjugate of the input."""
    gradient(name)(lambda node, grad: [rule(grad, conjugate(node.inputs[0]))])


def binary_gradient(names: str, *rules: Callable[[Any, Any, Any, Any], Any] | None) -> None:
    """One `rule(grad, x, y, result)` for each input, given conjugates. Broadcasting is undone here."""

    def both(node: Any, grad: Any) -> list[Any]:
        values = [conjugate(value) for value in (*node.inputs, node.outputs[0])]
        return [
            None
            if rule is None
            else unbroadcast(rule(grad, *values), node.inputs[side], node.inputs[1 - side])
            for side, rule in enumerate(rules)
        ]

    gradient(*names.split())(both)


def masked(condition: Any, x: Any) -> Any:
    """`x` where the condition holds and zero elsewhere, even if `x` is not finite there."""
    return raw.SelectV2(condition, x, np.zeros((), x.dtype.numpy))


def is_integer(x: Array) -> bool:
    return x.dtype.kind in "iu"


def widened(x: Array) -> Array:
    """Half precision as float32, for sums and for functions that would round at each step."""
    return x.astype(np.float32) if x.dtype.itemsize == 2 and not is_integer(x) else x


def extreme(dtype: np.dtype, highest: bool) -> Any:
    """The value that no other exceeds, or that none is below."""
    if dtype.kind in "iu":
        return dtype.type(np.iinfo(dtype).max if highest else np.iinfo(dtype).min)
    return dtype.type(np.inf if highest else -np.inf)


def truncated_quotient(k: Call, x: Array, y: Array) -> Array:
    """Integer division that rounds towards zero."""
    return k.xp.floor_divide(x - k.xp.fmod(x, y), y)
