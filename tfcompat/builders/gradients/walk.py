"""The walk from outputs back to inputs that every gradient is built by."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from tfcompat.builders.gradients.sums import dense, is_differentiable, total, zeros_for
from tfcompat.framework import dtypes, registry, specs
from tfcompat.framework.body import Body
from tfcompat.framework.conversion import convert
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.operation import Operation
from tfcompat.framework.recording import Recorded
from tfcompat.framework.scopes import colocate_with, name_scope
from tfcompat.framework.tensor import EagerTensor, Tensor
from tfcompat.ops.control.list_gradients import ItemGradient


def takes_wanted(rule: Callable[..., Any]) -> Callable[..., Any]:
    """The rule is called as `rule(op, output gradients, whether each input needs one)`."""
    rule.takes_wanted = rule.takes_none = True  # type: ignore[attr-defined]
    return rule


def blocks_gradient(op: Operation) -> bool:
    name = op.attrs.get("_gradient_op_type", op.type)
    return registry.GRADIENTS.get(name, True) is None and "_gradient_rule" not in op.attrs


def upstream(
    ys: Iterable[Tensor],
    within: Body | None = None,
    stops: Collection[Operation] = (),
    past_blocks: bool = False,
) -> list[Operation]:
    """The ops that a gradient of `ys` may pass through, each after those that feed it."""
    order, seen = [], set()
    pending = [(y.op, False) for y in ys]
    while pending:
        op, is_expanded = pending.pop()
        if is_expanded:
            order.append(op)
        elif op not in seen and op not in stops and within in (None, op.body):
            seen.add(op)
            pending.append((op, True))
            if past_blocks or not blocks_gradient(op):
                pending += [(tensor.op, False) for tensor in op.inputs if is_differentiable(tensor)]
    return order


def downstream(order: Sequence[Operation], xs: Iterable[Tensor]) -> set[Tensor]:
    """`xs` and the tensors of these ops that depend on them."""
    reached = set(xs)
    for op in order:
        if any(tensor in reached and is_differentiable(tensor) for tensor in op.inputs):
            reached.update(op.outputs)
    return reached


def _refuse_paths_through_loop_variables(order: Sequence[Operation], xs: Sequence[Tensor]) -> None:
    """Inside a loop, a gradient cannot go back through earlier iterations to the initial value."""
    for op in order:
        start = op.body.initial_values.get(op.outputs[0]) if op.type == "Placeholder" else None
        if start is not None and op.outputs[0] not in xs and is_differentiable(start):
            earlier = upstream([start])
            for x in xs:
                if x.op in earlier and start in downstream(earlier, [x]):
                    raise ValueError(
                        f"Cannot compute gradient inside while loop with respect to op '{x.op.name}'."
                        " It feeds the initial value of a loop variable."
                    )


def _apply_rule(op: Operation, rule: Any, grads: list[Any], wanted: list[bool]) -> list[Any]:
    keeps_slices = getattr(rule, "takes_slices", False) or op.type in ("ReadVariableOp", "IdentityN")
    # A user's rule gets slices as TensorFlow would give them.
    keeps_slices |= not getattr(rule, "__module__", "").startswith("tfcompat.")
    grads = [grad if keeps_slices and not isinstance(grad, ItemGradient) else dense(grad) for grad in grads]
    if not getattr(rule, "takes_none", False):
        grads = [
            zeros_for(y) if grad is None and is_differentiable(y) and y.dtype is not dtypes.resource else grad
            for y, grad in zip(op.outputs, grads, strict=True)
        ]
    if "_gradient_rule" in op.attrs and op.attrs["_gradient_rule"] and "branches" in op.attrs:
        grads = grads[: op.attrs["branches"][0].result_count]
    if isinstance(op, Recorded):
        op.wanted = wanted
    results = rule(op, grads, wanted) if getattr(rule, "takes_wanted", False) else rule(op, *grads)
    results = (
        list(results)
        if isinstance(results, list | tuple) and not isinstance(results, ItemGradient)
        else [results]
    )
    if len(results) != len(op.inputs):
        raise ValueError(
            f"Num gradients {len(results)} for op {op.name} do not match num inputs {len(op.inputs)}"
        )
    return results


def _checked(op: Operation, tensor: Tensor, grad: Any) -> Any:
    if isinstance(grad, ItemGradient | IndexedSlices):
        return grad
    grad = convert(grad)
    if type(grad) is not EagerTensor and tensor.dtype not in (dtypes.resource, dtypes.variant):
        if not specs.compatible(grad.sizes, tensor.sizes):
            raise ValueError(
                f"Incompatible shapes between op input and calculated input gradient of {op.name}."
                f" Original input shape: {tensor.shape}. Calculated input gradient shape: {grad.shape}"
            )
        grad.sizes = specs.merge(grad.sizes, tensor.sizes)
    return grad


def backpropagate(
    seeds: Sequence[tuple[Tensor, Any]],
    xs: Sequence[Tensor],
    within: Body | None = None,
    stops: Collection[Operation] = (),
    colocate: bool = False,
) -> list[list[Any]]:
    """The parts of each x's gradient, given those of some outputs. Only ops of `within` are crossed."""
    order = upstream([y for y, _ in seeds], within, stops)
    if within is None:
        _refuse_paths_through_loop_variables(order, xs)
    return propagate(order, seeds, xs, colocate)


def propagate(
    order: Sequence[Any], seeds: Sequence[tuple[Tensor, Any]], xs: Sequence[Tensor], colocate: bool = False
) -> list[list[Any]]:
    """Applies the rules of these ops, last to first. They may be a tape's record of eager ops."""
    reached = downstream(order, xs)
    parts: dict[Tensor, list[Any]] = {}
    for y, grad in seeds:
        parts.setdefault(y, []).append(grad)
    for op in reversed(order):
        wanted = [tensor in reached and is_differentiable(tensor) for tensor in op.inputs]
        if not any(wanted) or not any(y in parts for y in op.outputs):
            continue
        rule = registry.get_gradient_function(op)
        if rule is None:
            continue
        with name_scope(f"{op.name}_grad"), colocate_with(op) if colocate else contextlib.nullcontext():
            for y in op.outputs:
                if y in parts:
                    parts[y] = [total(parts[y])]
            grads = [parts[y][0] if y in parts else None for y in op.outputs]
            for tensor, grad, is_wanted in zip(
                op.inputs, _apply_rule(op, rule, grads, wanted), wanted, strict=True
            ):
                if grad is not None and is_wanted:
                    parts.setdefault(tensor, []).append(_checked(op, tensor, grad))
    return [parts.get(x, []) for x in xs]
