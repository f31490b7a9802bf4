"""Ops that run bodies, and the Switch and Merge of hand-made control flow.

The inputs of an op that runs bodies end with the tensors that they capture, which `captured` lists.
Their gradients register from `builders.gradients`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, op
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.control.values import ABSENT
from tfcompat.ops.gradient_tools import takes_none


def _run_bodies(k: Call, inputs: list[Any]) -> list[Any]:
    return k.run_bodies(inputs)


_LISTS = "Tin: list(type); Tout: list(type); captured: object"
# The first input of If and Case chooses the branch. A call has one branch, and starts with its arguments.
for _name in ("If", "Case", "PartitionedCall"):
    op(_name, "input: Tin -> output: Tout", f"{_LISTS}; branches: object")(_run_bodies)
# The first inputs are the loop variables. The outputs are those, the count of iterations, and one list for
# each result of the body past the loop variables.
op("While", "input: Tin -> output: Tout", f"{_LISTS}; cond: object; body: object")(_run_bodies)


@op("BranchValue", "value: T, taken: bool -> output: T", "T: type", shape=lambda value, taken: value)
def _branch_value(k: Call, value: Array, taken: Array) -> Array:
    k.check(taken, "this value was made in a branch of tf.cond that was not taken")
    return value


@gradient("BranchValue")
def _branch_value_gradient(node: Any, grad: Any) -> list[Any]:
    return [grad, None]


def switch_shape(data: Spec, pred: Spec) -> list[Spec]:
    specs.with_rank(pred.shape, 0, "the predicate")
    return [data, data]


@op(
    "Switch",
    "data: T, pred: bool -> output_false: T, output_true: T",
    "T: type",
    shape=switch_shape,
    on="host",
)
def switch(k: Call, data: Array, pred: Array) -> list[Any]:
    return [ABSENT, data] if pred else [data, ABSENT]


def merge_shape(inputs: Sequence[Spec]) -> list[Shape]:
    shape = inputs[0].shape
    for other in inputs[1:]:
        shape = specs.common(shape, other.shape)
    return [shape, ()]


@op("Merge", "inputs: N*T -> output: T, value_index: int32", "T: type; N: int", shape=merge_shape, on="host")
def merge(k: Call, inputs: list[Any]) -> list[Any]:
    return next(([x, index] for index, x in enumerate(inputs) if x is not ABSENT), [ABSENT, ABSENT])


@gradient("Switch", "RefSwitch")
@takes_none
def _switch_gradient(node: Any, *grads: Any) -> list[Any]:
    sides = [
        raw.ZerosLike(side) if grad is None else grad for side, grad in zip(node.outputs, grads, strict=True)
    ]
    return [raw.Merge(sides)[0], None]


@gradient("Merge")
def _merge_gradient(node: Any, grad: Any, _: Any) -> list[Any]:
    return [raw.Switch(grad, raw.Equal(node.outputs[1], index))[1] for index in range(len(node.inputs))]
