"""A gradient for any op whose kernel JAX can differentiate."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from tfcompat.framework.call import Array, Call
from tfcompat.framework.conversion import convert
from tfcompat.framework.dtypes import DType
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import OpDef, gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.backend import jax, jnp
from tfcompat.ops.gradient_tools import takes_none


class Forward(NamedTuple):
    """The op being differentiated. Its kernel sees this as `k.op`."""

    op_def: OpDef
    attrs: dict[str, Any]
    output_dtypes: list[DType]
    static: list[int]
    varied: list[int]  # The inputs that get a gradient,
    seeded: list[int]  # and the outputs that bring one.
    type: str
    name: str
    location: Any


class Unchecked(Call):
    """The forward op has made its checks already."""

    traced = True

    def __init__(self, outer: Call, forward: Forward) -> None:
        self.xp, self.op = outer.xp, forward
        self.entries = outer.entries  # type: ignore[method-assign]

    def check(self, *_: Any, **__: Any) -> None:
        pass


def static_positions(node: Any) -> list[int]:
    static = node.op_def.static
    if node.type == "KernelGradient":
        return node.attrs["forward"].static
    return node.op_def.positions(static(node) if callable(static) else static, node.attrs) if static else []


def _is_inexact(dtype: DType) -> bool:
    return dtype.is_floating or dtype.is_complex


@takes_none
def _rule(node: Any, *grads: Any) -> list[Any]:
    static = static_positions(node)
    varied = [i for i, x in enumerate(node.inputs) if _is_inexact(x.dtype) and i not in static]
    seeded = [i for i, y in enumerate(node.outputs) if _is_inexact(y.dtype) and grads[i] is not None]
    forward = Forward(
        node.op_def,
        node.attrs,
        node.output_dtypes,
        static,
        varied,
        seeded,
        node.type,
        node.name,
        node.location,
    )
    results = raw.KernelGradient(
        [*node.inputs, *[convert(grads[i]) for i in seeded]],
        forward=forward,
        Tout=[node.inputs[i].dtype for i in varied],
    )
    by_position = dict(zip(varied, results, strict=True))
    return [by_position.get(i) for i in range(len(node.inputs))]


def gradient_from_kernel(*op_types: str) -> None:
    """Differentiates these ops, to any order, with `jax.vjp` of their kernels."""
    gradient(*op_types)(_rule)


def _shape(inputs: Sequence[Spec], *, forward: Forward) -> list[Shape]:
    return [inputs[i].shape for i in forward.varied]


@op(
    "KernelGradient",
    "input: Tin -> output: Tout",
    "Tin: list(type); Tout: list(type); forward: object",
    shape=_shape,
    on="jax",
)
def _kernel_gradient(k: Call, inputs: list[Array], *, forward: Forward) -> list[Array]:
    count, op_def = len(inputs) - len(forward.seeded), forward.op_def
    attrs = {name: forward.attrs[name] for name in op_def.kernel_attrs}

    def function(*varied: Array) -> list[Array]:
        flat = inputs[:count]
        for position, value in zip(forward.varied, varied, strict=True):
            flat[position] = value
        results = op_def.ungroup(
            op_def.kernel(Unchecked(k, forward), *op_def.group(flat, forward.attrs), **attrs)
        )
        return [jnp.asarray(results[i]).astype(forward.output_dtypes[i].numpy) for i in forward.seeded]

    # TensorFlow's complex gradients are the conjugates of JAX's.
    _, pull_back = jax.vjp(function, *[jnp.asarray(inputs[i]) for i in forward.varied])
    return [jnp.conj(grad) for grad in pull_back([jnp.conj(grad) for grad in inputs[count:]])]


gradient_from_kernel("KernelGradient")
