"""Makes JAX's derivative of an op agree with TensorFlow's, or refuses it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.builders.gradients.sums import dense, total
from tfcompat.builders.gradients.walk import backpropagate
from tfcompat.framework import errors, registry
from tfcompat.framework.call import Array, Call, Untraceable, op_error
from tfcompat.framework.graph import Graph
from tfcompat.ops.backend import jax, jnp, lax
from tfcompat.runtime.demands import Demands
from tfcompat.runtime.lowering import Trace, tracing_scope
from tfcompat.runtime.plans import plan_steps
from tfcompat.runtime.steps import Step

# Their kernels have no derivative in JAX, or another than TensorFlow's at a tie, a zero or a step.
_BY_RULE = re.compile(
    r"Abs|Acosh|ClipByValue|\w+NoNan|FakeQuant\w+|\w*Relu6?|(Fractional)?MaxPool(V2|3D|WithArgmax)?|M(ax|in)imum"
    r"|Ndtri|NextAfter|Polygamma|Pow|\w*SegmentProd|Softplus|\w*SoftmaxCrossEntropyWithLogits|Xdivy|Xlog\w+|Zeta"
    r"|Dilation2D|[LD]i?gamma|Igammac?|Betainc|Bessel\w+|CTCLoss"
)


def _is_inexact(value: Any) -> bool:
    return isinstance(value, jax.Array) and jnp.issubdtype(value.dtype, np.inexact)


def _own_rule(op: Any) -> str | None:
    if op.type == "PreventGradient":
        return f"its gradient is disabled: {op.attrs['message']}"
    if op.attrs.get("_gradient_rule") or op.attrs.get("_gradient_op_type", op.type) != op.type:
        return "it has a custom gradient, which JAX cannot apply. Fetch tf.gradients(...) instead"
    return None


def _refusing(op: Any, reason: str, value: Array) -> Array:
    def refuse(*_: Any) -> None:
        raise op_error(op, reason, errors.UnimplementedError)

    same = jax.custom_jvp(lambda x: x)
    same.defjvp(refuse)
    return same(value)


def _pull_back(op: Any, inputs: Sequence[Array], moving: Sequence[int], seed: Array) -> tuple[Array, ...]:
    """Traces the gradient that TensorFlow's rule gives, from a copy of the op in a graph of its own."""
    with Graph().as_default() as graph:
        body = graph.body
        xs = [body.add_parameter(t.dtype, x.shape) for t, x in zip(op.inputs, inputs, strict=True)]
        y = graph.add_op(op.type, xs, dict(op.attrs), "copy").outputs[0]
        seeds = [(y, body.add_parameter(y.dtype, seed.shape))]
        grads = [dense(total(parts)) for parts in backpropagate(seeds, [xs[i] for i in moving])]
    pruned = plan_steps(body, grads, (), set(body.parameters))
    values = dict(zip(body.parameters, [*inputs, seed], strict=True))
    try:
        Trace({}).run_steps(pruned.steps, Demands(pruned.steps, (), pruned.sources).folded, values)
    except Untraceable as error:
        raise op_error(op, f"JAX cannot trace its gradient: {error}", errors.UnimplementedError) from None
    return tuple(
        jnp.zeros_like(inputs[i]) if grad is None else jnp.asarray(values[grad])
        for i, grad in zip(moving, grads, strict=True)
    )


def _deriving_by_rule(op: Any, value: Array, inputs: Sequence[Array]) -> Array:
    """A rule is linear in the gradient that it is given, so its transpose is the forward derivative."""
    moving = [i for i, x in enumerate(inputs) if _is_inexact(x)]
    traced = [i for i, x in enumerate(inputs) if isinstance(x, jax.Array)]
    known = {i: x for i, x in enumerate(inputs) if i not in traced}

    def derivative(primals: Sequence[Array], tangents: Sequence[Array]) -> tuple[Array, Array]:
        given, moved = known | dict(zip(traced, primals[1:])), dict(zip(traced, tangents[1:]))
        at = [given[i] for i in range(len(given))]
        with tracing_scope():
            _, transposed = jax.vjp(lambda seed: _pull_back(op, at, moving, seed), jnp.ones_like(primals[0]))
            return same(*primals), transposed(tuple(moved[i] for i in moving))[0]

    same = jax.custom_jvp(lambda y, *_: y)
    same.defjvp(derivative)
    return same(value, *[inputs[i] for i in traced])


class DifferentiableTrace(Trace):
    is_differentiable = True

    def apply(self, step: Step, call: Call, inputs: list[Any]) -> Sequence[Any]:
        op = step.op
        if reason := _own_rule(op):
            return [_refusing(op, reason, x) if _is_inexact(x) else x for x in step.apply(call, inputs)]
        rule = registry.GRADIENTS.get(op.type, False)
        by_rule = rule and _BY_RULE.fullmatch(op.type) and not any(t.dtype.is_complex for t in op.inputs)
        if not (by_rule or (rule is None and step.is_pure)) or not any(map(_is_inexact, inputs)):
            return step.apply(call, inputs)
        first, *rest = step.apply(call, [lax.stop_gradient(x) if _is_inexact(x) else x for x in inputs])
        if by_rule and _is_inexact(first):
            first = _deriving_by_rule(op, first.astype(step.dtypes[0]), inputs)
            rest = list(step.apply(call, inputs)[1:]) if rest else rest
        return [first, *rest]
