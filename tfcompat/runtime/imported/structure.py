"""A plan without Switches and Enters: nodes that know their loop and the conditions for them to run."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor
from tfcompat.runtime.steps import Step

# The predicates, each with its value, that must hold within the current loop's iteration.
Guard = frozenset[tuple[Tensor, bool]]
ALWAYS: Guard = frozenset()


class Unstructured(Exception):  # noqa: N818
    """The plan has no If and While that surely do the same, so it is interpreted."""


def kind_of(op: Operation) -> str:
    return op.type.removeprefix("Ref")


@dataclasses.dataclass(eq=False)
class Node:
    """One op, or one whole loop. `kind` is the op's type, or the type that it is to be planned as."""

    kind: str
    step: Step
    frame: Frame
    guard: Guard
    inputs: list[Tensor]
    needs: list[Node]  # What runs first, for its values or its effects.
    priority: int = 0
    predicate: Tensor | None = None  # Of a Merge, whose inputs are in the order false, true.
    loop: Frame | None = None

    @property
    def op(self) -> Operation:
        return self.step.op

    @property
    def has_effects(self) -> bool:
        if self.loop is not None:
            return any(node.has_effects for node in self.loop.nodes)
        return self.op.op_def.is_stateful or self.step.bodies is not None


class Value(NamedTuple):
    """What a tensor stands for, once the ops that only pass it on are left out."""

    tensor: Tensor
    needs: tuple[Node, ...] = ()


class Variable(NamedTuple):
    start: Value
    next: Value


class Frame:
    """A loop, or for the outermost frame the plan."""

    predicate: Tensor  # The LoopCond's output.
    test: Value
    node: Node  # The loop as one node of its parent.

    def __init__(self, parent: Frame | None) -> None:
        self.parent = parent
        self.depth: int = 0 if parent is None else parent.depth + 1
        self.guard = ALWAYS  # Of the whole loop, in its parent.
        self.nodes: list[Node] = []
        self.merges: list[Operation] = []
        self.exits: list[Operation] = []
        self.results: dict[Operation, Value] = {}  # By Exit.
        self.variables: dict[Tensor, Variable] = {}  # By the output of the Merge.

    def lineage(self) -> list[Frame]:
        return [self, *(self.parent.lineage() if self.parent else ())]


def every_node(nodes: Iterable[Node]) -> Iterator[Node]:
    """The nodes and those of their loops."""
    for node in nodes:
        yield node
        if node.loop is not None:
            yield from every_node(node.loop.nodes)


def upstream(nodes: Iterable[Node], frame: Frame) -> set[Node]:
    """These nodes and all that they need, as far as they lie in `frame`."""
    found, pending = set(), list(nodes)
    while pending:
        node = pending.pop()
        if node.frame is frame and node not in found:
            found.add(node)
            pending += node.needs
    return found
