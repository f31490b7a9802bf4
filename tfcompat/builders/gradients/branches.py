"""Gradients of If, Case and calls: the same choice, among the gradients of the branches."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from tfcompat.builders.control import bodies
from tfcompat.builders.control.defun import function_body
from tfcompat.builders.gradients.sums import as_int, dense, total, value_shape, zeros_for
from tfcompat.builders.gradients.walk import backpropagate, takes_wanted
from tfcompat.framework import dtypes
from tfcompat.framework.body import Body
from tfcompat.framework.emit import raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.operation import Operation
from tfcompat.framework.registry import gradient
from tfcompat.framework.tensor import Tensor


def _recall(op: Operation, forward: Body, backward: Body, tensor: Tensor) -> Tensor:
    """A forward value is handed out by the forward op, so nothing with an effect runs twice."""
    if tensor.op.type == "Const":
        return backward.add_constant(tensor.op.attrs["value"], tensor.dtype)
    for parameter, argument in zip(forward.parameters, op.inputs, strict=False):
        if parameter is tensor:
            return argument
    return forward.export(tensor, op)


def _parts(grad: Any, source: Tensor, others: Sequence[Any]) -> list[Any]:
    """One branch's results for one input, in the form that suits all the branches' gradients, `others`."""
    if not all(isinstance(other, IndexedSlices) for other in others):
        return [
            zeros_for(source, others[0].dtype if isinstance(others[0], Tensor) else None)
            if grad is None
            else dense(grad)
        ]
    if grad is not None:
        return [grad.values, as_int(grad.indices, dtypes.int64)]
    # TensorFlow gives a zero slice for every row, to each of which an optimizer then applies its momentum.
    rows = raw.Range(0, value_shape(source)[0], 1)
    return [zeros_for(source, others[0].dtype), as_int(rows, dtypes.int64)]


@gradient("If", "Case", "PartitionedCall")
@takes_wanted
def _branches_gradient(op: Operation, grads: list[Any], wanted: list[bool]) -> list[Any]:
    is_call, captured = op.type == "PartitionedCall", op.attrs["captured"]
    forwards = op.attrs["branches"]
    sources = [*(forwards[0].parameters if is_call else [None]), *captured]
    positions = [position for position, is_wanted in enumerate(wanted) if is_wanted]
    backwards, columns = [], []
    for forward in forwards:
        # A function's tensors are in a graph of their own, and only a function may use those of another.
        with function_body("gradient") if is_call else bodies.new_body("branch") as backward:
            backward.forward, backward.recall = (
                forward,
                functools.cache(functools.partial(_recall, op, forward, backward)),
            )
            seeds = [
                (y, grad)
                for y, grad in zip(forward.results, grads, strict=False)
                if y is not None and grad is not None
            ]
            columns.append(
                [total(part) for part in backpropagate(seeds, [sources[i] for i in positions], forward)]
            )
        backwards.append(backward)

    found = {
        p: [grad for grad in row if grad is not None]
        for p, row in zip(positions, zip(*columns, strict=True), strict=True)
    }
    for backward, column in zip(backwards, columns, strict=True):
        with backward.graph.as_default(), backward.graph.inside(backward):
            for position, grad in zip(positions, column, strict=True):
                if found[position]:
                    backward.results += map(
                        backward.adopt, _parts(grad, op.inputs[position], found[position])
                    )
    outputs = iter(bodies.add_branches(op.type, [] if is_call else op.inputs[:1], backwards).outputs)
    results: list[Any] = [None] * len(op.inputs)
    for position, others in found.items():
        if others and all(isinstance(other, IndexedSlices) for other in others):
            results[position] = IndexedSlices(next(outputs), next(outputs), value_shape(op.inputs[position]))
        elif others:
            results[position] = next(outputs)
        elif forwards[0].has_zero_gradients:
            results[position] = zeros_for(op.inputs[position])
    return results
