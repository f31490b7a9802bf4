"""The gradient of While: a loop that runs backwards over the values that the forward loop saved."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.builders.control import bodies
from tfcompat.builders.gradients.sums import dense, is_differentiable, total, value_shape, zeros_for
from tfcompat.builders.gradients.walk import backpropagate, downstream, takes_wanted, upstream
from tfcompat.framework import dtypes
from tfcompat.framework.body import Body
from tfcompat.framework.conversion import constant
from tfcompat.framework.emit import raw
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.operation import Operation
from tfcompat.framework.registry import gradient
from tfcompat.framework.specs import Spec
from tfcompat.framework.tensor import Tensor
from tfcompat.ops.control.list_gradients import item_of


def history(loop: Operation, tensor: Tensor) -> Tensor:
    """An output of the loop that lists the value that `tensor` had in each iteration."""
    body = loop.attrs["body"]
    body.results.append(tensor)
    return loop.add_output(
        dtypes.variant, (), Spec(tensor.dtype.base_dtype, tensor.sizes, content=tensor.content)
    )


def _unwrapped(tensor: Tensor) -> Tensor:
    while tensor.op.type == "Identity":
        tensor = tensor.op.inputs[0]
    return tensor


def _recall(loop: Operation, backward: Body, tensor: Tensor) -> Tensor:
    forward, origin = loop.attrs["body"], _unwrapped(tensor)
    if origin.op.type == "Const":
        return backward.add_constant(origin.op.attrs["value"], origin.dtype)
    for parameter, result, first in zip(forward.parameters, forward.results, loop.inputs, strict=False):
        if parameter is origin is _unwrapped(result):  # A variable that the loop only passes on.
            return first
    inputs = [history(loop, tensor), backward.parameters[0], backward.add_constant(-1, dtypes.int32)]
    return backward.add("TensorListGetItem", inputs, "saved", element_dtype=tensor.dtype.base_dtype).outputs[
        0
    ]


def _active_variables(body: Body, changed: list[Tensor], seeded: set[int]) -> list[int]:
    """The loop variables that both depend on `changed` and lead to one of the `seeded` results."""
    results: list[Any] = body.results
    variables = [i for i, parameter in enumerate(body.parameters) if is_differentiable(parameter)]
    order, reached = upstream(results, body), set(changed)
    while True:
        reached = downstream(order, reached)
        more = [
            body.parameters[i]
            for i in variables
            if results[i] in reached and body.parameters[i] not in reached
        ]
        if not more:
            break
        reached.update(more)
    return [i for i in _leading_variables(body, seeded) if body.parameters[i] in reached]


def _leading_variables(body: Body, seeded: set[int], past_blocks: bool = False) -> list[int]:
    results: list[Any] = body.results
    variables = [i for i, parameter in enumerate(body.parameters) if is_differentiable(parameter)]
    while True:
        ops = set(upstream([results[i] for i in seeded], body, past_blocks=past_blocks))
        leading = seeded | {i for i in variables if body.parameters[i].op in ops}
        if leading == seeded:
            return [i for i in variables if i in seeded]
        seeded = leading


def _joined(loop: Operation, saved: Sequence[Tensor], source: Tensor) -> IndexedSlices:
    """Every iteration's slices as one, so that a sparse update stays sparse."""
    shape, unset = value_shape(source), np.zeros(0, np.int64)
    values, indices = (
        raw.TensorListConcatV2(history(loop, tensor), item_shape, unset, element_dtype=tensor.dtype)[0]
        for tensor, item_shape in zip(saved, [raw.ConcatV2([[-1], shape[1:]], 0), [-1]], strict=True)
    )
    # TensorFlow starts from a zero slice for row 0, to which an optimizer then applies its momentum.
    first = raw.Fill(raw.ConcatV2([[1], shape[1:]], 0), constant(0, values.dtype))
    return IndexedSlices(raw.ConcatV2([first, values], 0), raw.ConcatV2([[0], indices], 0), shape)


@gradient("While")
@takes_wanted
def _while_gradient(op: Operation, grads: list[Any], wanted: list[bool]) -> list[Any]:
    forward = op.attrs["body"]
    size = len(forward.parameters)
    sources = [*forward.parameters, *op.attrs["captured"]]
    result_grads = grads[:size] + grads[size + 1 :]
    seeded = {i for i, grad in enumerate(result_grads) if grad is not None}
    active = _active_variables(
        forward, [x for x, is_wanted in zip(sources, wanted, strict=True) if is_wanted], seeded
    )
    outer = [position for position in range(size, len(sources)) if wanted[position]]

    with bodies.new_body("loop") as backward:
        backward.forward, backward.recall = forward, functools.cache(functools.partial(_recall, op, backward))
        index: Any = backward.add_parameter(dtypes.int32, ())
        carried = [_gradient_parameter(backward, sources[i]) for i in active]
        seeds = [(forward.results[i], grad) for i, grad in zip(active, carried, strict=True)]
        seeds += [
            (forward.results[i], item_of(result_grads[i], index, forward.results[i]))
            for i in sorted(seeded)
            if i >= size
        ]
        parts = backpropagate(seeds, [sources[i] for i in active + outer], forward)
        results = [index - 1]
        results += [
            dense(total(part)) if part else zeros_for(sources[i])
            for i, part in zip(active, parts, strict=False)
        ]
        summed, sliced = [], {}
        for position, part in zip(outer, parts[len(active) :], strict=True):
            if part and all(isinstance(grad, IndexedSlices) for grad in part):
                slices = total(part)
                sliced[position] = [backward.adopt(slices.values), backward.adopt(slices.indices)]
            elif part:
                summed.append(position)
                results.append(total([_gradient_parameter(backward, sources[position], part[0]), *part]))
        backward.results = [backward.adopt(tensor) for tensor in results]
    with bodies.new_body("loop") as test:
        parameters: list[Any] = [test.add_parameter(p.dtype, p.sizes) for p in backward.parameters]
        test.results = [parameters[0] >= 0]

    start = [raw.Sub(op.outputs[size], 1)]
    start += [zeros_for(op.outputs[i]) if grads[i] is None else grads[i] for i in active]
    totals = backward.parameters[len(start) :]
    start += [
        zeros_for(op.inputs[i], None if p.dtype is dtypes.variant else p.dtype)
        for i, p in zip(summed, totals, strict=True)
    ]
    loop = bodies.add_loop(start, test, backward)
    found: dict[int, Any] = dict(zip(active + summed, loop.outputs[1:], strict=False))
    found |= {position: _joined(loop, saved, op.inputs[position]) for position, saved in sliced.items()}
    # TensorFlow gives zeros, not None, for a loop variable whose only path is stopped.
    stopped = [i for i in _leading_variables(forward, seeded, True) if wanted[i] and i not in found]
    found |= {i: zeros_for(op.inputs[i]) for i in stopped}
    return [found.get(position) for position in range(len(op.inputs))]


def _gradient_parameter(body: Body, source: Tensor, example: Any = None) -> Tensor:
    if source.dtype is not dtypes.resource:
        return body.add_parameter(source.dtype, source.sizes)
    content = source.content
    return body.add_parameter(content.dtype if content else example.dtype, content.shape if content else None)
